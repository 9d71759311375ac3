//! Lists the indicators of a model.

use std::path::PathBuf;

use super::corpus::{CorpusScanner, SearchOptions};
use crate::Result;
use crate::model::indicators::IndicatorSummary;
use crate::model::ranker::IndicatorCensus;
use crate::pipeline::Parser;

impl Parser {
    /// Returns the user's indicators, and then the induced ones with the largest weights, with
    /// their counts in the training corpus. For a model that records no counts, it returns only the
    /// user's.
    pub fn list_indicators(&self) -> Result<Vec<IndicatorSummary>> {
        self.ranker().list_indicators(None)
    }

    /// Returns the user's indicators, and then each induced one that has a weight and occurs in
    /// `corpus`, with their counts there. The corpus is read as in [`Parser::search`].
    pub fn count_indicators(
        &self,
        corpus: &[PathBuf],
        options: &SearchOptions,
    ) -> Result<Vec<IndicatorSummary>> {
        let (ranker, reranker) = (self.ranker(), self.ranker().require_reranker()?);
        let has_weight = |key| ranker.get_indicator_weight(key) != 0.0;
        let scanner = CorpusScanner {
            parser: self,
            options,
            is_relevant: &|_| true,
            visit: &|_, saved| {
                Ok(reranker.find_occurrences(&saved.input, &saved.arguments, has_weight))
            },
        };
        let mut census = IndicatorCensus::new(reranker);
        scanner.scan(corpus, &mut |occurrences| {
            census.add_sentence(occurrences.unwrap_or_default());
            Ok(())
        })?;
        ranker.list_indicators(Some(census))
    }
}
