//! Works out why a pass has failed, and which settings a realisation has relaxed.

use itertools::Itertools;

use super::diagnosis::{GenerationFailure, Relaxation};
use super::input::{Coverage, GenerationInput};
use super::lookup::WordInstance;
use super::resources::GenerationGrammar;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::formats::mrs::Mrs;

/// Compares derivations with the grammar's settings for generation.
pub(super) struct SettingsCheck<'a> {
    pub resources: &'a GenerationGrammar,
    /// The configured ones.
    pub roots: &'a [usize],
    pub words: &'a [WordInstance],
}

impl SettingsCheck<'_> {
    /// Returns what the settings exclude of `tree`, which the instance named `root` accepts.
    pub fn list_relaxations(&self, tree: &Derivation, root: Option<&str>) -> Vec<Relaxation> {
        let instances = self.resources.grammar.instances();
        let root = root.filter(|name| !self.roots.iter().any(|&id| instances[id].is_named(name)));
        let nodes = tree.preorder().filter_map(|node| self.find_relaxation(node.label));
        nodes.chain(root.map(|name| Relaxation::Root(name.into()))).unique().collect()
    }

    fn find_relaxation(&self, label: EdgeLabel) -> Option<Relaxation> {
        let Self { resources, .. } = self;
        let grammar = &resources.grammar;
        match label {
            EdgeLabel::Rule(rule) if resources.ignored_rules.contains(&rule) => {
                Some(Relaxation::IgnoredSign(grammar.rule(rule).name().into()))
            }
            EdgeLabel::Word { index, entry } => {
                let name = grammar.entry(entry).name().to_owned();
                let candidate = &self.words[index as usize].candidate;
                if resources.ignored_entries.contains(&entry) {
                    Some(Relaxation::IgnoredSign(name))
                } else if candidate.template.relations.is_empty() && candidate.constraint.is_none()
                {
                    Some(Relaxation::UntriggeredEntry(name))
                } else {
                    let generic = candidate.template.get_generic();
                    let is_unlisted = generic.is_some_and(|generic| !generic.is_unknown_word)
                        && !resources.listed_generics.contains(&entry);
                    is_unlisted.then_some(Relaxation::GenericEntry(name))
                }
            }
            _ => None,
        }
    }
}

/// `largest` is the coverage of the largest phrase.
pub(super) fn explain_uncombined(input: &GenerationInput, largest: Coverage) -> GenerationFailure {
    let missing = list_missing(input, largest).map(|index| describe_predication(input.mrs, index));
    match missing.collect_vec() {
        missing if missing.is_empty() => GenerationFailure::NoRoot,
        missing => GenerationFailure::Uncombined(missing),
    }
}

/// Yields the indices of the predications outside `coverage`.
pub(super) fn list_missing(
    input: &GenerationInput,
    coverage: Coverage,
) -> impl Iterator<Item = usize> {
    (0..input.mrs.predications.len()).filter(move |index| coverage >> index & 1 == 0)
}

fn describe_predication(mrs: &Mrs, index: usize) -> String {
    let predication = &mrs.predications[index];
    let argument = predication.variables().next().map(|(_, id)| mrs.variables[id].to_string());
    let constant = predication.constant().map(|text| format!("{text:?}"));
    let arguments = argument.into_iter().chain(constant).join(", ");
    format!("{}:{}({arguments})", mrs.variables[predication.label], predication.predicate)
}

pub(super) fn explain_uncovered(
    resources: &GenerationGrammar,
    input: &GenerationInput,
    index: usize,
) -> GenerationFailure {
    let predicate = input.mrs.predications[index].predicate.clone();
    if input.extensions[index].types.is_empty() {
        let similar = resources.vocabulary.suggest_predicates(&predicate);
        GenerationFailure::UnknownPredicate { predicate, similar }
    } else {
        GenerationFailure::UncoveredPredication(describe_predication(input.mrs, index))
    }
}
