//! Parses `brackets.txt`.

use super::punctuation::PunctuationRules;
use super::template::BracketTemplate;
use crate::error::Result;
use crate::model::conversion::case_table::CaseTable;
use crate::model::conversion::context::DeclarationContext;
use crate::model::conversion::flags::FlagInventory;
use crate::model::conversion::notation::{
    DeclarationLine, create_unknown_setting_error, parse_lines,
};

const SETTING_KEYWORDS: &str = "root-label, ignored-labels, default-tag, punctuation, \
    outermost-punctuation, paired-punctuation, holds-punctuation";

#[derive(Debug, Default)]
pub struct BracketRules {
    pub(super) templates: CaseTable<BracketTemplate>,
    pub(super) punctuation: PunctuationRules,
    pub(super) root_label: String,
    /// The labels of gold brackets that conversion never writes.
    pub(super) ignored_labels: Vec<String>,
    /// The tag of a token to which the grammar gives none.
    pub(super) default_tag: String,
}

impl BracketRules {
    pub fn parse(context: &mut DeclarationContext, inventory: &FlagInventory) -> Result<Self> {
        let mut rules = Self::default();
        for line in parse_lines(context.source)? {
            let (keyword, words) = match line {
                DeclarationLine::Setting { keyword, words } => {
                    (keyword, words.into_iter().map(String::from))
                }
                DeclarationLine::Case(case) => {
                    rules.templates.add_case(context, inventory, &case)?;
                    continue;
                }
            };
            match keyword {
                "root-label" => rules.root_label = words.collect(),
                "ignored-labels" => rules.ignored_labels.extend(words),
                "default-tag" => rules.default_tag = words.collect(),
                "punctuation" => rules.punctuation.tags.extend(words),
                "outermost-punctuation" => rules.punctuation.outermost_tags.extend(words),
                "paired-punctuation" => rules.punctuation.paired_tags.extend(words),
                "holds-punctuation" => rules.punctuation.enclosing_labels.extend(words),
                _ => {
                    return Err(create_unknown_setting_error(
                        context.source,
                        keyword,
                        SETTING_KEYWORDS,
                    ));
                }
            }
        }
        Ok(rules)
    }
}
