//! Finds the matches of a query in one reading.

use std::cell::OnceCell;
use std::ops::Range;

use serde::Serialize;

use super::corpus::SentenceOrigin;
use super::query::{GroupPath, SearchPattern, SearchQuery};
use super::saved_reading::SavedReading;
use crate::formats::tsdb::{OutlineNode, read_outline};
use crate::ml::SymbolTable;
use crate::model::indicators::{
    AnnotatedArguments, LabelledStructure, count_acyclic_paths, split_sentence,
};
use crate::{Error, Result};

/// A sentence with its matches. It serialises as a line of `headward search --json`.
#[derive(Clone, Debug, Serialize)]
pub struct SentenceMatches {
    /// The sentence.
    pub input: String,
    /// The sum of the counts of `matches`.
    pub count: u64,
    /// The file or profile that has the sentence.
    pub file: String,
    /// The sentence's line number, or its item id in a profile.
    pub number: i64,
    /// From left to right.
    pub matches: Vec<SearchMatch>,
}

/// A predicate that unifies with an indicator, or a node that has a rule or a lexical type.
#[derive(Clone, Debug, Serialize)]
pub struct SearchMatch {
    /// The name of the pattern.
    pub name: String,
    /// For an indicator, the number of acyclic paths to the predicate. Otherwise, and under
    /// [`SearchQuery::count_once`], 1.
    pub count: u64,
    /// The offset of the first matched character in the sentence.
    pub from: usize,
    /// The offset after the last matched character.
    pub to: usize,
    /// The value at each path of [`SearchQuery::group_by`]. It is empty where there is none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub group: Vec<String>,
}

impl SearchMatch {
    /// Returns the text of `sentence` before, in and after the match.
    pub fn split_sentence<'a>(&self, sentence: &'a str) -> [&'a str; 3] {
        split_sentence(sentence, self.from..self.to)
    }
}

/// What a pattern matched in a reading.
struct MatchedPart {
    words: Range<usize>,
    predicate: Option<usize>,
    count: u64,
}

/// A reading with the forms of it that are built on demand.
struct ReadingSearch<'a> {
    query: &'a SearchQuery,
    reading: &'a SavedReading<'a>,
    structure: OnceCell<LabelledStructure>,
    path_counts: OnceCell<Vec<f32>>,
}

impl SearchQuery {
    pub(super) fn find_matches(
        &self,
        origin: SentenceOrigin,
        reading: &SavedReading,
    ) -> Result<Option<SentenceMatches>> {
        let (structure, path_counts) = Default::default();
        let search = ReadingSearch { query: self, reading, structure, path_counts };
        let mut matches = Vec::new();
        for (name, pattern) in &self.patterns {
            for MatchedPart { words, predicate, count } in search.find_parts(pattern)? {
                let Range { start: from, end: to } = reading.arguments.get_character_range(words);
                let get_value = |path: &GroupPath| match predicate {
                    Some(index) => get_label(&reading.arguments, index, path).unwrap_or("").into(),
                    None if path.roles.is_empty() && matches!(&*path.label, "WORD" | "NAME") => {
                        split_sentence(&reading.input, from..to)[1].to_lowercase()
                    }
                    None => String::new(),
                };
                let group = self.group_paths.iter().map(get_value).collect();
                matches.push(SearchMatch { name: name.clone(), count, from, to, group });
            }
        }
        matches.sort_by_key(|found| found.from);
        Ok((!matches.is_empty()).then(|| SentenceMatches {
            input: reading.input.to_string(),
            count: matches.iter().fold(0, |sum, found| found.count.saturating_add(sum)),
            file: origin.file.to_owned(),
            number: origin.number,
            matches,
        }))
    }
}

fn follow_roles(arguments: &AnnotatedArguments, index: usize, roles: &[String]) -> Option<usize> {
    roles.iter().try_fold(index, |index, role| arguments.predicates[index].find_argument(role))
}

fn get_label<'a>(
    arguments: &'a AnnotatedArguments,
    index: usize,
    path: &GroupPath,
) -> Option<&'a str> {
    let predicate = &arguments.predicates[follow_roles(arguments, index, &path.roles)?];
    match &*path.label {
        "NAME" => Some(&predicate.name),
        "TAG" => Some(predicate.tag_label()),
        "TYPE" => predicate.lexical_type.as_deref(),
        "SENSE" => predicate.sense.as_deref(),
        _ => Some(predicate.word_label()),
    }
}

impl ReadingSearch<'_> {
    fn find_parts(&self, pattern: &SearchPattern) -> Result<Vec<MatchedPart>> {
        let (grammar, arguments) = (&self.query.grammar, &self.reading.arguments);
        let hierarchy = grammar.hierarchy();
        let (indicator, long_distance_paths) = match pattern {
            SearchPattern::Indicator { indicator, long_distance_paths } => {
                (indicator, long_distance_paths)
            }
            SearchPattern::Rule(name) => {
                return self.find_nodes(|node| {
                    node.daughter_count > 0 && node.name.eq_ignore_ascii_case(name)
                });
            }
            SearchPattern::LexicalType(type_id) => {
                return self.find_nodes(|node| {
                    node.daughter_count == 0
                        && grammar.find_entry(node.name).is_some_and(|entry| {
                            hierarchy.subsumes(*type_id, grammar.entry(entry).lexical_type())
                        })
                });
            }
        };
        let structure = self
            .structure
            .get_or_init(|| arguments.to_labelled(hierarchy, &SymbolTable::default()));
        let mut predicates = Vec::new();
        indicator.for_each_match(structure, hierarchy, |_, index| predicates.push(index));
        if !long_distance_paths.is_empty() && !predicates.is_empty() {
            let phrases =
                self.with_outline(|nodes| self.query.gap_rules.list_gapped_phrases(nodes))?;
            predicates.retain(|&index| {
                long_distance_paths.iter().all(|path| self.is_long_distance(index, path, &phrases))
            });
        }
        let describe_predicate = |index: usize| MatchedPart {
            words: arguments.find_word(index).map_or(0..0, |word| word..word + 1),
            predicate: Some(index),
            count: match self.query.counts_paths {
                true => {
                    self.path_counts.get_or_init(|| count_acyclic_paths(structure))[index] as u64
                }
                false => 1,
            },
        };
        Ok(predicates.into_iter().map(describe_predicate).collect())
    }

    /// Returns whether the last role of `path` from the predicate at `index`, or any of its roles
    /// if `path` is empty, leads out of one of `gapped_phrases`.
    fn is_long_distance(
        &self,
        index: usize,
        path: &[String],
        gapped_phrases: &[Range<usize>],
    ) -> bool {
        let arguments = &self.reading.arguments;
        let (last_role, prefix) = path.split_last().unzip();
        let head = follow_roles(arguments, index, prefix.unwrap_or_default());
        let Some(head) = head.map(|index| &arguments.predicates[index]) else { return false };
        let roles =
            head.roles.iter().filter(|(role, _)| last_role.is_none_or(|last| **role == **last));
        roles.filter_map(|&(_, argument)| head.word.zip(arguments.find_word(argument))).any(
            |(head_word, argument_word)| {
                let mut phrases = gapped_phrases.iter();
                phrases.any(|words| words.contains(&head_word) && !words.contains(&argument_word))
            },
        )
    }

    /// Returns the nodes of the derivation that pass `is_match`.
    fn find_nodes(&self, is_match: impl Fn(&OutlineNode) -> bool) -> Result<Vec<MatchedPart>> {
        let describe_node = |OutlineNode { words, .. }: &OutlineNode| {
            let mut predicates = self.reading.arguments.predicates.iter();
            let predicate =
                predicates.position(|other| words.len() == 1 && other.word == Some(words.start));
            MatchedPart { words: words.clone(), predicate, count: 1 }
        };
        self.with_outline(|nodes| {
            nodes.iter().filter(|node| is_match(node)).map(describe_node).collect()
        })
    }

    fn with_outline<T>(&self, inspect: impl FnOnce(&[OutlineNode]) -> T) -> Result<T> {
        let derivation = self.reading.decode_derivation()?;
        let nodes = read_outline(&derivation);
        Ok(inspect(
            &nodes.ok_or_else(|| Error::new("the derivation has an unmatched bracket or quote"))?,
        ))
    }
}
