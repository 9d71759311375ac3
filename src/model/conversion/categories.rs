//! The rules of `categories.txt`, which compute the flags of each word and phrase bottom-up.

use smallvec::SmallVec;

use super::case_table::{CaseAction, CaseTable};
use super::context::DeclarationContext;
use super::flags::{CategoryFlags, FlagInventory, FlagPattern};
use super::notation::{
    DeclarationLine, create_unknown_setting_error, parse_daughter_index, parse_lines,
};
use super::steps::ConversionStep;
use super::words::{EntryProperties, WordCondition};
use crate::engine::grammar::Grammar;
use crate::engine::tfs::Node;
use crate::error::{Result, Source};

const SETTING_KEYWORDS: &str =
    "categories, marks, marks-from-any, marks-from-first, marks-from-last, interchangeable";

#[derive(Debug, Default)]
pub struct CategoryRules {
    pub inventory: FlagInventory,
    /// The marks that a phrase inherits from any, its first and its last daughter. It inherits all
    /// others from its head.
    inherited_from_any: CategoryFlags,
    inherited_from_first: CategoryFlags,
    inherited_from_last: CategoryFlags,
    word_cases: Vec<(Vec<WordCondition>, FlagUpdate)>,
    /// The indices of the `word_cases` that can match a token without an entry.
    entryless_word_cases: Vec<usize>,
    /// Features represent a word with one of these flags by its lexical type.
    pub interchangeable: CategoryFlags,
    phrase_cases: CaseTable<FlagUpdate>,
}

/// An action such as `2 NP+wh-bare`: the head daughter, and the changes to the inherited flags.
#[derive(Debug, Default)]
struct FlagUpdate {
    head: Option<usize>,
    changes: FlagPattern,
}

impl CaseAction for FlagUpdate {
    fn parse(source: &Source, inventory: &FlagInventory, text: &str) -> Result<Self> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let head = parse_daughter_index(words[0]);
        match words[usize::from(head.is_some())..] {
            [] => Ok(Self { head, ..Self::default() }),
            [changes] => Ok(Self { head, changes: inventory.parse_pattern(source, changes)? }),
            _ => Err(source.error_in(text, "expected a daughter's number, marks, or both")),
        }
    }

    fn is_valid_for(&self, arity: usize) -> bool {
        self.head.is_none_or(|head| head < arity)
    }
}

impl CategoryRules {
    pub fn parse(context: &mut DeclarationContext) -> Result<Self> {
        let source = context.source;
        let mut rules = Self::default();
        for line in parse_lines(source)? {
            match line {
                DeclarationLine::Setting { keyword: "interchangeable", words } => {
                    for word in words {
                        let pattern = rules.inventory.parse_pattern(source, word)?;
                        rules.interchangeable = rules.interchangeable | pattern.categories;
                    }
                }
                DeclarationLine::Setting { keyword, words } => {
                    rules.declare_flags(source, keyword, &words)?
                }
                DeclarationLine::Case(case) if case.choices.len() > 1 => {
                    return Err(source.error_in(case.choices[1], "a category cannot be a choice"));
                }
                DeclarationLine::Case(case) if case.names == ["word"] => {
                    let conditions =
                        case.conditions.iter().map(|text| WordCondition::parse(context, text));
                    let update = FlagUpdate::parse(source, &rules.inventory, case.choices[0])?;
                    rules.word_cases.push((conditions.collect(), update));
                }
                DeclarationLine::Case(case) => {
                    rules.phrase_cases.add_case(context, &rules.inventory, &case)?
                }
            }
        }
        rules.entryless_word_cases = rules.find_word_cases(context.grammar, None);
        Ok(rules)
    }

    fn declare_flags(&mut self, source: &Source, keyword: &str, names: &[&str]) -> Result<()> {
        let declared = self.inventory.declare_flags(source, names);
        let target = match keyword {
            "marks" => return declared.map(drop),
            "categories" => &mut self.inventory.categories,
            "marks-from-any" => &mut self.inherited_from_any,
            "marks-from-first" => &mut self.inherited_from_first,
            "marks-from-last" => &mut self.inherited_from_last,
            _ => return Err(create_unknown_setting_error(source, keyword, SETTING_KEYWORDS)),
        };
        *target = *target | declared?;
        Ok(())
    }

    /// Returns the indices of the `word` cases whose path conditions `entry` satisfies.
    pub fn find_word_cases(&self, grammar: &Grammar, entry: Option<Node>) -> Vec<usize> {
        let is_satisfied = |&index: &usize| {
            self.word_cases[index].0.iter().all(|condition| condition.allows_entry(grammar, entry))
        };
        (0..self.word_cases.len()).filter(is_satisfied).collect()
    }

    /// Returns the flags of a word whose tokens are `forms`.
    pub fn compute_word_flags(
        &self,
        entry: Option<&EntryProperties>,
        forms: &[String],
    ) -> CategoryFlags {
        let form = forms.join("_").to_lowercase();
        entry
            .map_or(&self.entryless_word_cases, |entry| &entry.word_cases)
            .iter()
            .map(|&index| &self.word_cases[index])
            .filter(|(conditions, _)| {
                conditions.iter().all(|condition| condition.allows_form(&form))
            })
            .fold(CategoryFlags::default(), |flags, (_, update)| self.apply_update(flags, update))
    }

    /// Returns the flags of a phrase and the index of its head daughter. All matching cases apply.
    pub fn compute_phrase_flags(
        &self,
        step: ConversionStep,
        daughters: &[CategoryFlags],
    ) -> (CategoryFlags, usize) {
        let updates: SmallVec<_, 8> = self
            .phrase_cases
            .find_matches(step, daughters)
            .map(|choices| &choices[0].action)
            .collect();
        let head = updates.iter().rev().find_map(|update| update.head).unwrap_or(0);
        let union = daughters.iter().fold(CategoryFlags::default(), |union, &flags| union | flags);
        let inherited = daughters[head]
            .difference(self.inherited_from_first | self.inherited_from_last)
            | union & self.inherited_from_any
            | daughters[0] & self.inherited_from_first
            | daughters[daughters.len() - 1] & self.inherited_from_last;
        (updates.iter().fold(inherited, |flags, update| self.apply_update(flags, update)), head)
    }

    fn apply_update(&self, flags: CategoryFlags, update: &FlagUpdate) -> CategoryFlags {
        let FlagPattern { categories, required, excluded } = update.changes;
        let kept =
            if categories.is_empty() { flags } else { flags.difference(self.inventory.categories) };
        kept.difference(excluded) | categories | required
    }
}
