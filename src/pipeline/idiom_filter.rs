//! Applies the idiom filter to the readings that a search offers.
//!
//! If the best subtree of a phrase has an idiom's word without the rest of the idiom, millions of
//! trees in a row may be rejected. The search is then stopped, and repeated without that word.

use rustc_hash::FxHashSet;

use super::parser::Parser;
use crate::engine::chart::ChartParser;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::engine::lexical::Lattice;
use crate::engine::semantics::Sign;
use crate::engine::unify::LimitError;
use crate::error::{Error, Result};

/// The rejections that a search may have beyond one for each requested reading.
const MAX_EXTRA_REJECTIONS: usize = 40;

pub(super) struct IdiomFilter<'a> {
    parser: &'a Parser,
    lattice: &'a Lattice,
    max_rejected_count: usize,
    rejected_count: usize,
    /// The lattice indices of the idiomatic words of the accepted readings.
    licensed_words: FxHashSet<u32>,
    /// The same for the last rejected reading.
    rejected_words: Vec<u32>,
}

impl<'a> IdiomFilter<'a> {
    /// If `reading_count` is `None`, the search is never stopped.
    pub fn new(parser: &'a Parser, lattice: &'a Lattice, reading_count: Option<usize>) -> Self {
        Self {
            parser,
            lattice,
            max_rejected_count: reading_count
                .unwrap_or(usize::MAX)
                .saturating_add(MAX_EXTRA_REJECTIONS),
            rejected_count: 0,
            licensed_words: FxHashSet::default(),
            rejected_words: Vec::new(),
        }
    }

    /// Returns whether `reading` passes, or an error after too many rejections.
    pub fn check_reading(&mut self, chart: &ChartParser, reading: &Derivation) -> Result<bool> {
        let (parser, semantics) = (self.parser, self.parser.semantics());
        let is_idiomatic = |tree: &Derivation| {
            semantics.is_idiomatic(parser.grammar().get_root_node(chart.get_sign(tree.sign)))
        };
        if !is_idiomatic(reading) {
            return Ok(true);
        }
        let words = reading.preorder().filter_map(|node| match node.label {
            EdgeLabel::Word { index, .. } if is_idiomatic(node) => Some(index),
            _ => None,
        });
        let check_sign = |sign: &Sign| semantics.passes_idiom_filter(sign);
        if parser
            .with_sign(self.lattice, chart.strings(), reading, check_sign)
            .ok_or(LimitError::Structure)??
        {
            self.licensed_words.extend(words);
            return Ok(true);
        }
        (self.rejected_words, self.rejected_count) = (words.collect(), self.rejected_count + 1);
        match self.rejected_count > self.max_rejected_count {
            true => Err(Error::new("the idiom filter rejected too many readings")),
            false => Ok(false),
        }
    }

    /// If the last search was stopped, returns the words that the next one should do without.
    pub fn take_unlicensed_words(&mut self) -> Option<Vec<u32>> {
        let was_stopped = std::mem::take(&mut self.rejected_count) > self.max_rejected_count;
        self.rejected_words.retain(|word| !self.licensed_words.contains(word));
        was_stopped.then(|| std::mem::take(&mut self.rejected_words))
    }
}
