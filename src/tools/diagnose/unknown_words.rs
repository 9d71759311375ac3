//! Describes tokens that have no lexical entry, and suggests similar stems.

use itertools::Itertools;
use serde::Serialize;

use super::definitions::{DefinitionIndex, SourceLine, list_terms};
use crate::engine::grammar::{Grammar, fold_case};
use crate::engine::lexical::MorphAnalysis;
use crate::formats::tdl::{Definition, Term};

const MAX_SUGGESTIONS: usize = 3;
/// Only this many of the shortest stems that remain after affix removal are looked up.
const MAX_CANDIDATE_STEMS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct UnknownWord {
    pub token: String,
    /// Whether a generic entry covers the token.
    #[serde(rename = "is_guessed")]
    pub has_generic_entry: bool,
    /// Entries that match the token, but that lexical filtering or a chart dependency removed.
    #[serde(rename = "removed")]
    pub removed_entries: Vec<String>,
    /// Entries for the token that have an error, and that the compiler therefore left out.
    #[serde(rename = "left_out", skip_serializing_if = "Vec::is_empty")]
    pub dropped_entries: Vec<(String, SourceLine)>,
    /// A stem at one end of the token, and the remainder, which no spelling rule adds.
    pub stem: Option<(String, String)>,
    /// Stems within a small edit distance of the token without its affixes.
    #[serde(rename = "similar")]
    pub similar_stems: Vec<String>,
}

impl UnknownWord {
    pub(super) fn new(
        grammar: &Grammar,
        definitions: &DefinitionIndex,
        token: &str,
        analyses: &[MorphAnalysis],
    ) -> Self {
        let (folded, count_characters) = (fold_case(token), |text: &str| text.chars().count());
        let shortest =
            analyses.iter().map(|analysis| analysis.stem.as_str()).sorted_by_key(|stem| stem.len());
        let candidate_stems =
            shortest.take(MAX_CANDIDATE_STEMS).chain([&*folded]).unique().collect_vec();
        let stems =
            grammar.entries().map(|entry| fold_case(&grammar.entry(entry).stem().join(" ")));
        let stems = stems.filter(|stem| !stem.is_empty() && *stem != folded).unique().collect_vec();
        let pairs = || stems.iter().cartesian_product(&candidate_stems);

        let contained_stems = pairs().filter_map(|(stem, candidate)| {
            let rest = candidate.strip_prefix(&**stem).or(candidate.strip_suffix(&**stem))?;
            let is_delimited =
                rest.trim_matches(|character: char| !character.is_alphanumeric()) != rest;
            let is_likely = is_delimited || 2 * count_characters(rest) < count_characters(&folded);
            (is_likely && !rest.is_empty()).then_some((stem, rest))
        });
        let stem = contained_stems.min_by_key(|(_, rest)| rest.len());
        let similar = pairs().filter_map(|(other, candidate)| {
            let max_distance = (count_characters(candidate) / 3).min(2);
            let is_comparable = count_characters(other).abs_diff(count_characters(candidate))
                <= max_distance
                && stem.is_none_or(|(stem, _)| stem != other);
            let distance = is_comparable.then(|| strsim::osa_distance(candidate, other))?;
            (1..=max_distance).contains(&distance).then_some((distance, other))
        });
        let closest = similar
            .min_set_by_key(|&(distance, _)| distance)
            .into_iter()
            .map(|pair| pair.1.clone());
        let has_stem = |entry: &&Definition| {
            let is_stem =
                |text: &str| analyses.iter().any(|analysis| analysis.stem == fold_case(text));
            list_terms(&entry.body)
                .any(|term| matches!(term, Term::String(text, _) if is_stem(text)))
        };
        let dropped_entries = definitions.list_dropped_entries(grammar).filter(has_stem);
        let locate_entry =
            |entry: &Definition| Some((entry.spelling.clone(), definitions.get_line(entry.span)?));
        Self {
            token: token.to_owned(),
            dropped_entries: dropped_entries.filter_map(locate_entry).collect(),
            stem: stem.map(|(stem, rest)| (stem.clone(), rest.to_owned())),
            similar_stems: closest.unique().take(MAX_SUGGESTIONS).collect(),
            ..Self::default()
        }
    }
}
