//! Chart dependencies: a word that has a type at one path requires that some word of the sentence
//! has a compatible type at another.

use itertools::Itertools;

use crate::engine::forest::SignId;
use crate::engine::grammar::Grammar;
use crate::engine::tfs::Feature;
use crate::engine::types::TypeId;
use crate::engine::unify::SignTable;

pub(super) struct ChartDependencies {
    path_pairs: Vec<(Vec<Feature>, Vec<Feature>)>,
    /// Whether they are checked on bare entries, and not on the results of lexical rules.
    pub precede_lexical_rules: bool,
    /// Whether an unconstrained value satisfies no requirement, instead of every requirement.
    ignores_default_values: bool,
}

impl ChartDependencies {
    pub fn new(grammar: &Grammar) -> Self {
        let config = grammar.config();
        let pairs = config.chart_dependencies.value.iter().tuples();
        // Grammars from before token mapping were written for PET, which differs from ACE here.
        let follows_pet = config.chart_dependencies_first.location.is_none()
            && !config.token_mapping.value
            && !config.is_written_for_ace();
        Self {
            path_pairs: pairs
                .filter_map(|(required, provided)| {
                    grammar.parse_path(required).zip(grammar.parse_path(provided))
                })
                .collect(),
            precede_lexical_rules: follows_pet || config.chart_dependencies_first.value,
            ignores_default_values: follows_pet,
        }
    }

    /// Removes the `words` that have an unsatisfied requirement.
    pub fn filter_words<T>(
        &self,
        words: &mut Vec<T>,
        get_sign: impl Fn(&T) -> SignId,
        sign_table: &SignTable,
    ) {
        let grammar = &sign_table.grammar;
        let get_type = |word: &T, path: &[Feature]| {
            Some(grammar.get_root_node(sign_table.get(get_sign(word))).follow_path(path)?.type_id())
        };
        let collect_provided_types = |path: &[Feature]| {
            let ignored_type = path
                .last()
                .filter(|_| self.ignores_default_values)
                .map(|&last| grammar.signature().value_type(last));
            let provided_types = words.iter().filter_map(|word| get_type(word, path));
            provided_types
                .filter(|&type_id| Some(type_id) != ignored_type)
                .sorted()
                .dedup()
                .collect()
        };
        let provided_types: Vec<Vec<TypeId>> =
            self.path_pairs.iter().map(|(_, path)| collect_provided_types(path)).collect();
        words.retain(|word| {
            self.path_pairs.iter().zip(&provided_types).all(|((path, _), provided_types)| {
                let is_satisfied = |required| {
                    provided_types
                        .iter()
                        .any(|&provided| grammar.hierarchy().glb(required, provided).is_some())
                };
                get_type(word, path).is_none_or(is_satisfied)
            })
        });
    }
}
