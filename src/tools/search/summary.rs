//! The totals of a search.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::matches::SentenceMatches;
use super::query::SearchQuery;

/// The totals of [`crate::Parser::search`]. Each list of counts has one for each of
/// [`SearchQuery::names`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct SearchSummary {
    /// The number of sentences in the corpus.
    #[serde(rename = "sentences")]
    pub sentence_count: usize,
    /// The sentences that have no reading to search.
    #[serde(rename = "unparsed")]
    pub unparsed_count: usize,
    /// The sentences with a match.
    #[serde(rename = "matching")]
    pub matching_count: usize,
    /// The counts over the whole corpus.
    pub counts: Vec<u64>,
    /// The counts for each value of [`SearchQuery::group_by`], the most frequent first.
    pub groups: Vec<MatchGroup>,
    /// The problems that make the counts unreliable, one line each.
    pub warnings: Vec<String>,
}

/// The matches that have the same values at the paths of [`SearchQuery::group_by`].
#[derive(Clone, Debug, Serialize)]
pub struct MatchGroup {
    /// One value for each path.
    pub values: Vec<String>,
    /// One count for each of [`SearchQuery::names`].
    pub counts: Vec<u64>,
}

impl MatchGroup {
    /// Returns the sum of the counts.
    pub fn total(&self) -> u64 {
        self.counts.iter().fold(0, |sum, count| count.saturating_add(sum))
    }
}

/// Sums the counts of matches by group.
pub(super) struct MatchTally<'a> {
    query: &'a SearchQuery,
    counts: Vec<u64>,
    groups: FxHashMap<Vec<String>, Vec<u64>>,
}

impl<'a> MatchTally<'a> {
    pub fn new(query: &'a SearchQuery) -> Self {
        Self { query, counts: vec![0; query.patterns.len()], groups: FxHashMap::default() }
    }

    pub fn add_sentence(&mut self, sentence: &SentenceMatches) {
        for found in &sentence.matches {
            let index = self.query.names().position(|name| name == found.name).unwrap_or(0);
            self.counts[index] = self.counts[index].saturating_add(found.count);
            if !found.group.is_empty() {
                let counts = self.groups.entry(found.group.clone()).or_default();
                counts.resize(self.counts.len(), 0);
                counts[index] = counts[index].saturating_add(found.count);
            }
        }
    }

    /// Returns `summary` with the counts and the groups.
    pub fn finish(self, summary: SearchSummary) -> SearchSummary {
        let groups = self.groups.into_iter().map(|(values, counts)| MatchGroup { values, counts });
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_cached_key(|group| (Reverse(group.total()), group.values.clone()));
        SearchSummary { counts: self.counts, groups, ..summary }
    }
}
