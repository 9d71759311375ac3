//! Parses `dependencies.txt`.

use rustc_hash::FxHashMap;

use super::arcs::ArcTemplate;
use crate::error::Result;
use crate::formats::corpus::conllu::strip_subtype;
use crate::model::conversion::annotation::AnnotationScheme;
use crate::model::conversion::case_table::CaseTable;
use crate::model::conversion::context::DeclarationContext;
use crate::model::conversion::flags::{CategoryFlags, FlagInventory, FlagPattern};
use crate::model::conversion::notation::{
    DeclarationLine, create_unknown_setting_error, parse_lines,
};

const SETTING_KEYWORDS: &str = "function-labels, inner-labels, list-labels, stranded-labels";

#[derive(Debug, Default)]
pub struct DependencyRules {
    /// The declarations of `annotation.txt`.
    pub scheme: AnnotationScheme,
    pub(super) templates: CaseTable<ArcTemplate>,
    /// The universal tags by flag pattern, for each grammar tag and for the wildcard `*`.
    universal_tags: FxHashMap<String, Vec<(FlagPattern, String)>>,
    /// The labels of function words, whose dependents are reattached to the function word's head.
    function_labels: Vec<String>,
    /// The labels of the dependents that a function word keeps.
    inner_labels: Vec<String>,
    /// The labels whose chains are flattened, so that every member depends on the first.
    list_labels: Vec<String>,
    /// The labels of function words that depend on the filler of their gap.
    stranded_labels: Vec<String>,
}

fn contains_label(labels: &[String], label: &str) -> bool {
    labels.iter().any(|listed| listed == strip_subtype(label))
}

impl DependencyRules {
    pub fn parse(context: &mut DeclarationContext, inventory: &FlagInventory) -> Result<Self> {
        let source = context.source;
        let mut rules = Self::default();
        for line in parse_lines(source)? {
            match line {
                DeclarationLine::Case(case) if case.names[0] == "tag" => {
                    let pattern =
                        inventory.parse_pattern(source, case.conditions.first().unwrap_or(&"_"))?;
                    for &tag in &case.names[1..] {
                        let cases = rules.universal_tags.entry(tag.to_owned()).or_default();
                        cases.push((pattern, case.choices[0].into()));
                    }
                }
                DeclarationLine::Case(case) => {
                    rules.templates.add_case(context, inventory, &case)?
                }
                DeclarationLine::Setting { keyword, words } => {
                    let labels = match keyword {
                        "function-labels" => &mut rules.function_labels,
                        "inner-labels" => &mut rules.inner_labels,
                        "list-labels" => &mut rules.list_labels,
                        "stranded-labels" => &mut rules.stranded_labels,
                        _ => {
                            return Err(create_unknown_setting_error(
                                source,
                                keyword,
                                SETTING_KEYWORDS,
                            ));
                        }
                    };
                    labels.extend(words.into_iter().map(String::from));
                }
            }
        }
        Ok(rules)
    }

    pub(super) fn find_universal_tag(&self, tag: &str, flags: CategoryFlags) -> &str {
        [tag, "*"]
            .into_iter()
            .filter_map(|tag| self.universal_tags.get(tag))
            .flatten()
            .find(|(pattern, _)| pattern.matches(flags))
            .map_or("", |(_, universal_tag)| universal_tag)
    }

    pub fn is_function_label(&self, label: &str) -> bool {
        contains_label(&self.function_labels, label)
    }

    pub(super) fn is_list_label(&self, label: &str) -> bool {
        contains_label(&self.list_labels, label)
    }

    pub(super) fn is_stranded_label(&self, label: &str) -> bool {
        contains_label(&self.stranded_labels, label)
    }

    /// Returns whether a dependent with `label` of a word with `head_label` is reattached to that
    /// word's head.
    pub(super) fn is_raised(&self, head_label: &str, label: &str) -> bool {
        self.is_function_label(head_label) && !contains_label(&self.inner_labels, label)
            || contains_label(&self.list_labels, label)
                && strip_subtype(head_label) == strip_subtype(label)
    }
}
