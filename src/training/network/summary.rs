//! Collects the classes, features and words of the stored examples.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::records::{ExampleFile, TreebankExample};
use crate::engine::forest::Derivation;
use crate::engine::grammar::{Grammar, RuleId};
use crate::error::Result;
use crate::ml::Symbol;
use crate::model::chart_model::{ChartVocabulary, SupertagName, split_lexical_rules};

/// Rarer supertags and features teach the model what to do with unseen ones.
const MIN_COUNT: usize = 2;
const MIN_CLASSIFIED_WORD_COUNT: usize = 4;
/// The number of examples whose features are held at once, while they are counted.
const VOCABULARY_CHUNK_SIZE: usize = 1000;

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct CorpusSummary {
    pub supertags: Vec<SupertagName>,
    pub tags: Vec<String>,
    pub keys: Vec<Symbol>,
    /// The token count of each example.
    pub lengths: Vec<usize>,
    /// The words that get a class, most frequent first.
    pub frequent_words: Vec<String>,
}

impl CorpusSummary {
    /// Summarises the examples at `indices` of `file`.
    pub fn new(grammar: &Grammar, file: &ExampleFile, indices: &[usize]) -> Result<Self> {
        let (mut supertag_counts, mut tags) = (BTreeMap::new(), BTreeSet::new());
        let (mut lengths, mut word_counts) = (Vec::new(), FxHashMap::default());
        for &index in indices {
            let example = file.read_example(index)?;
            count_supertags(grammar, &example, &example.tree.to_derivation(), &mut |name, tag| {
                *supertag_counts.entry(name).or_insert(0) += 1;
                tags.extend(tag);
            });
            for token in &example.input.tokens {
                *word_counts.entry(token.text.to_lowercase()).or_insert(0) += 1;
            }
            lengths.push(example.input.tokens.len());
        }
        supertag_counts.retain(|_, count| *count >= MIN_COUNT);
        let (supertags, tags) = (Vec::from_iter(supertag_counts.into_keys()), Vec::from_iter(tags));
        let vocabulary = ChartVocabulary::new(grammar, supertags.clone(), tags.clone());
        let mut key_counts = FxHashMap::<Symbol, usize>::default();
        let list_keys = |&index: &usize| -> Result<FxHashSet<Symbol>> {
            let mut keys = FxHashSet::default();
            vocabulary.encode_with(&file.read_example(index)?.input, &mut |key| {
                keys.insert(key);
                None
            });
            Ok(keys)
        };
        for chunk in indices.chunks(VOCABULARY_CHUNK_SIZE) {
            for keys in chunk.par_iter().map(list_keys).collect::<Result<Vec<_>>>()? {
                keys.into_iter().for_each(|key| *key_counts.entry(key).or_default() += 1);
            }
        }
        key_counts.retain(|_, count| *count >= MIN_COUNT);
        word_counts.retain(|word: &String, count| {
            *count >= MIN_CLASSIFIED_WORD_COUNT && !word.contains(char::is_whitespace)
        });
        let words = word_counts.into_iter().map(|(word, count)| (Reverse(count), word)).sorted();
        let frequent_words = words.map(|(_, word)| word).collect();
        Ok(Self {
            supertags,
            tags,
            keys: key_counts.into_keys().sorted().collect(),
            lengths,
            frequent_words,
        })
    }
}

/// Calls `count` for each word of `tree`, with its supertag and the tag that its entry requires.
fn count_supertags(
    grammar: &Grammar,
    example: &TreebankExample,
    tree: &Derivation,
    count: &mut dyn FnMut(SupertagName, Option<String>),
) {
    let Some((index, entry, rules)) = split_lexical_rules(grammar, tree) else {
        tree.daughters.iter().for_each(|tree| count_supertags(grammar, example, tree, count));
        return;
    };
    let list_names = |rules: &[RuleId]| {
        rules.iter().map(|&rule| grammar.rule(rule).name().to_lowercase()).collect()
    };
    let word = &example.input.words[index as usize];
    let name = SupertagName {
        lexical_type: grammar.hierarchy().name(grammar.entry(entry).lexical_type()).to_owned(),
        orthographic_rules: list_names(&word.orthographic_rules),
        rules: list_names(&rules),
    };
    count(name, word.required_tag.clone());
}
