//! The report of a training run. Its serialised names are those of `train --json`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::formats::corpus::prm::{EvalbParameters, compute_scored_offsets};
use crate::formats::corpus::{GoldSentence, Tree};
use crate::model::file::Model;

/// The statistics of a training run. They serialise as the JSON of `headward train --json`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TrainingReport {
    /// The number of sentences in the corpus.
    #[serde(rename = "sentences")]
    pub sentence_count: usize,
    /// The sentences with a complete reading that does not contradict their gold.
    #[serde(rename = "derived")]
    pub derived_count: usize,
    /// The sentences on which the ranker was trained.
    #[serde(rename = "used")]
    pub used_count: usize,
    /// The file locations of the other sentences.
    #[serde(rename = "unused")]
    pub unused_locations: Vec<String>,
    /// The number of features of the ranker.
    #[serde(rename = "features")]
    pub feature_count: usize,
    /// The fraction of held-out sentences whose best reading was an oracle reading.
    pub held_out_accuracy: Option<f64>,
    /// The constructions that the grammar could not derive, most frequent first.
    pub underived: Vec<UnderivedConstruction>,
    /// The treebanked derivations that could not be rebuilt, by cause, most frequent first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unusable_trees: Vec<UnusableTreeGroup>,
    /// The problems with the user's indicators and, if training read the files, what it skipped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

pub struct TrainingResult {
    pub model: Model,
    pub report: TrainingReport,
}

/// Why a treebanked derivation is not a reading of the grammar.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum UnusableCause {
    /// The sentence cannot be tokenised, or exceeds a limit.
    InvalidInput,
    /// The grammar has no entry of this name.
    UndefinedEntry,
    /// The grammar has no rule of this name.
    UndefinedRule,
    /// The entry, with its affixes, does not match the sentence's tokens at its position.
    TokenMismatch,
    /// The rule does not unify with its daughters.
    RuleFailure,
    /// No parsing root accepts the tree, which has this rule at its top.
    NoRoot,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct UnusableTree {
    pub cause: UnusableCause,
    pub name: String,
}

/// The treebanked derivations that fail for one cause at one rule or entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnusableTreeGroup {
    /// The kind of failure.
    pub cause: UnusableCause,
    /// The rule or entry or, for invalid input, the error message.
    pub name: String,
    /// The profile and item of each derivation.
    pub locations: Vec<String>,
}

impl fmt::Display for UnusableTreeGroup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.cause {
            UnusableCause::InvalidInput => write!(formatter, "{name}"),
            UnusableCause::UndefinedEntry => write!(formatter, "the entry `{name}` is undefined"),
            UnusableCause::UndefinedRule => write!(formatter, "the rule `{name}` is undefined"),
            UnusableCause::TokenMismatch => write!(formatter, "no tokens match the entry `{name}`"),
            UnusableCause::RuleFailure => write!(formatter, "`{name}` does not unify"),
            UnusableCause::NoRoot => write!(formatter, "no root accepts `{name}`"),
        }
    }
}

/// Groups `trees`, which are paired with their locations. The largest group is first.
pub fn group_unusable_trees(trees: Vec<(String, UnusableTree)>) -> Vec<UnusableTreeGroup> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (location, UnusableTree { cause, name }) in trees {
        groups.entry((cause, name)).or_default().push(location);
    }
    let groups = groups.into_iter();
    let groups =
        groups.map(|((cause, name), locations)| UnusableTreeGroup { cause, name, locations });
    groups.sorted_by_key(|group| Reverse(group.locations.len())).collect()
}

/// A gold local tree whose daughters the grammar derives, but whose mother it does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnderivedConstruction {
    /// The local tree, in the form `A -> B C`.
    pub construction: String,
    /// The number of occurrences.
    pub count: usize,
    /// The file location of the first occurrence.
    #[serde(rename = "place")]
    pub location: String,
    /// The words of the first occurrence.
    pub words: String,
}

/// Compares each gold tree with its oracle tree, and returns the missing constructions in
/// descending order of frequency.
pub fn find_underived_constructions<'a>(
    oracle_trees: impl Iterator<Item = (&'a GoldSentence, Tree)>,
) -> Vec<UnderivedConstruction> {
    let parameters = EvalbParameters::default();
    let mut constructions = BTreeMap::<String, UnderivedConstruction>::new();
    for (gold, oracle_tree) in oracle_trees {
        let Some(gold_tree) = &gold.tree else { continue };
        let is_scored = parameters.mark_scored_words(gold_tree);
        let word_offsets = compute_scored_offsets(&is_scored);
        let derived: FxHashSet<_> =
            parameters.list_canonical_brackets(&oracle_tree, &is_scored).into_iter().collect();
        let mut missing = gold_tree.spans();
        missing.retain(|(node, tokens)| {
            let (label, words) =
                (node.category(), word_offsets[tokens.start]..word_offsets[tokens.end]);
            let is_evaluated =
                !words.is_empty() && !label.is_empty() && !parameters.deletes_label(label);
            is_evaluated && !derived.contains(&(parameters.canonicalize_label(label), words))
        });
        let is_missing =
            |node: &Tree| missing.iter().any(|(missing_node, _)| std::ptr::eq(*missing_node, node));
        for (node, _) in missing.iter().filter(|(node, _)| !node.children.iter().any(is_missing)) {
            let overt_children =
                node.children.iter().filter(|child| child.tagged_words().next().is_some());
            let construction = format!(
                "{} -> {}",
                node.category(),
                overt_children.map(Tree::category).format(" ")
            );
            let entry = constructions.entry(construction.clone()).or_insert_with(|| {
                UnderivedConstruction {
                    construction,
                    count: 0,
                    location: gold.location.clone(),
                    words: node.words().join(" "),
                }
            });
            entry.count += 1;
        }
    }
    constructions.into_values().sorted_by_key(|entry| Reverse(entry.count)).collect()
}
