//! The entry point of a search.

use std::path::PathBuf;

use super::corpus::{CorpusScanner, SearchOptions};
use super::matches::SentenceMatches;
use super::query::SearchQuery;
use super::summary::{MatchTally, SearchSummary};
use crate::Result;
use crate::pipeline::Parser;

impl Parser {
    /// Searches the best reading of each sentence of `corpus`, and passes those that match `query`
    /// to `consume` in order. Stops at the first error of `consume`, and returns it.
    ///
    /// Text is parsed, one sentence a line. The output of `--format jsonl` and profiles are not.
    pub fn search(
        &self,
        query: &SearchQuery,
        corpus: &[PathBuf],
        options: &SearchOptions,
        mut consume: impl FnMut(SentenceMatches) -> Result<()> + Send,
    ) -> Result<SearchSummary> {
        let (mut summary, mut tally) = (SearchSummary::default(), MatchTally::new(query));
        let mut foreign_count = 0;
        let scanner = CorpusScanner {
            parser: self,
            options,
            is_relevant: &|record| query.may_match_record(record),
            visit: &|origin, reading| {
                Ok((query.find_matches(origin, reading)?, reading.has_unknown_entry))
            },
        };
        scanner.scan(corpus, &mut |result| {
            summary.sentence_count += 1;
            summary.unparsed_count += usize::from(result.is_none());
            let (matches, has_unknown_entry) = result.unwrap_or_default();
            foreign_count += usize::from(has_unknown_entry);
            let Some(matches) = matches else { return Ok(()) };
            summary.matching_count += 1;
            tally.add_sentence(&matches);
            consume(matches)
        })?;
        if foreign_count > 0 {
            summary.warnings.push(format!(
                "readings with an entry that the grammar lacks: {foreign_count}; its TAG and TYPE \
                 are unknown, so use the grammar that parsed the corpus"
            ));
        }
        Ok(tally.finish(summary))
    }
}
