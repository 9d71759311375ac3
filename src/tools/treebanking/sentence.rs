//! The forest of one sentence while decisions narrow it.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;

use super::decisions::{Discriminant, DiscriminantChoice, narrow_forest};
use super::discriminants::{list_chains, list_discriminants, list_steps};
use crate::Result;
use crate::engine::forest::Forest;
use crate::formats::tsdb::UdfNode;
use crate::pipeline::{Analysis, FullForest, Limits, Options, Parser, Reading, Status};

/// A forest is made exact if that takes at most this many unifications, about a tenth of a second.
const MAX_EXACT_UNIFICATIONS: usize = 6000;

/// The trees that satisfy `choices`.
pub struct NarrowedForest {
    pub choices: Vec<DiscriminantChoice>,
    forest: Forest,
    /// Whether every tree is a reading. Otherwise `tree_count` is an upper bound on the readings.
    pub is_exact: bool,
    pub tree_count: BigUint,
}

pub struct TreebankSentence {
    full: FullForest,
    /// The chart has no phrase that crosses one of these.
    constituents: Vec<Range<u32>>,
    /// The choices of each forest are a prefix of those of the next.
    narrowed_forests: Vec<Arc<NarrowedForest>>,
}

fn list_required_spans(choices: &[DiscriminantChoice]) -> Vec<Range<u32>> {
    choices.iter().filter_map(DiscriminantChoice::get_required_span).unique().collect()
}

fn accept_discriminant(discriminant: Discriminant) -> DiscriminantChoice {
    DiscriminantChoice { discriminant, is_accepted: true }
}

impl TreebankSentence {
    /// Parses `sentence`. `choices` prune the chart, unless no reading satisfies them.
    pub fn parse(
        parser: &Parser,
        sentence: &str,
        options: &Options,
        choices: &[DiscriminantChoice],
    ) -> Result<Self> {
        let parse_within = |constituents: Vec<Range<u32>>| Self {
            full: FullForest::new(parser, sentence, options, &constituents),
            constituents,
            narrowed_forests: Vec::new(),
        };
        let mut parsed = parse_within(list_required_spans(choices));
        if !parsed.constituents.is_empty()
            && parsed.analysis().status != Status::Limit
            && !parsed.has_reading(choices)?
        {
            drop(parsed);
            parsed = parse_within(Vec::new());
        }
        Ok(parsed)
    }

    /// The sentence's tokens and status, without readings.
    pub fn analysis(&self) -> &Analysis {
        &self.full.analysis
    }

    /// Sets the limits of each later operation.
    pub fn set_limits(&mut self, limits: &Limits) {
        self.full.set_limits(limits);
    }

    /// Returns whether the chart has every tree that satisfies `choices`.
    pub fn covers_choices(&self, choices: &[DiscriminantChoice]) -> bool {
        let required_spans = list_required_spans(choices);
        self.constituents.iter().all(|span| required_spans.contains(span))
    }

    /// Returns the tokens that `discriminant` spans, if its vertices exist.
    pub fn find_tokens(&self, discriminant: &Discriminant) -> Option<Range<u32>> {
        self.full.find_vertices(&discriminant.span())
    }

    pub fn narrow(&mut self, choices: &[DiscriminantChoice]) -> Result<Arc<NarrowedForest>> {
        self.narrowed_forests.retain(|narrowed| choices.starts_with(&narrowed.choices));
        let (base, mut is_exact, new_choices) = match self.narrowed_forests.last() {
            Some(last) if last.choices.len() == choices.len() => return Ok(last.clone()),
            Some(last) => (&last.forest, last.is_exact, &choices[last.choices.len()..]),
            None => (&self.full.packed, false, choices),
        };
        let mut forest = match new_choices {
            [] => base.clone(),
            _ => narrow_forest(&self.full, base, new_choices),
        };
        if !is_exact
            && let Some(exact) = self.full.try_make_exact(&forest, MAX_EXACT_UNIFICATIONS)?
        {
            (forest, is_exact) = (exact, true);
        }
        let (choices, tree_count) = (choices.to_vec(), forest.count_trees());
        let narrowed = Arc::new(NarrowedForest { choices, forest, is_exact, tree_count });
        self.narrowed_forests.push(narrowed.clone());
        Ok(narrowed)
    }

    /// Returns an analysis with the best `max_count` readings of `narrowed`.
    pub fn rank_readings(
        &mut self,
        narrowed: &NarrowedForest,
        max_count: usize,
    ) -> Result<Analysis> {
        let mut analysis =
            self.full.rank_readings(&narrowed.forest, narrowed.is_exact, max_count)?;
        let listed_count = analysis.readings().len();
        analysis.count = match narrowed.is_exact {
            true => Some(narrowed.tree_count.clone()),
            false => (listed_count < max_count).then(|| listed_count.into()),
        };
        Ok(analysis)
    }

    /// Returns an analysis whose only reading is the derivation `top`, if `narrowed` has it.
    pub fn find_reading(
        &mut self,
        narrowed: &NarrowedForest,
        top: &UdfNode,
    ) -> Result<Option<Analysis>> {
        let matches = self.analysis().select_derivation(&narrowed.forest, top);
        let analysis = self.full.rank_readings(&matches, narrowed.is_exact, 1)?;
        Ok(Some(analysis).filter(|analysis| analysis.best().is_some()))
    }

    /// Returns each discriminant of `narrowed` with the number of trees that have it.
    pub fn list_discriminants(&self, narrowed: &NarrowedForest) -> Vec<(Discriminant, BigUint)> {
        list_discriminants(&self.full, &narrowed.forest)
    }

    /// Returns the rules and lexical types of `reading` as discriminants.
    pub fn list_steps(&self, reading: Reading) -> Vec<Discriminant> {
        list_steps(&self.full, reading.derivation())
    }

    fn has_reading(&mut self, choices: &[DiscriminantChoice]) -> Result<bool> {
        let narrowed = self.narrow(choices)?;
        match narrowed.is_exact {
            true => Ok(!narrowed.forest.is_empty()),
            false => Ok(self.rank_readings(&narrowed, 1)?.best().is_some()),
        }
    }

    /// Returns the index of the first of `choices` after which no reading remains. Returns `None`
    /// if one does remain, or if the sentence has none.
    pub fn find_conflict(&mut self, choices: &[DiscriminantChoice]) -> Result<Option<usize>> {
        // A binary search for the shortest prefix without a reading.
        let (mut low, mut high) = (0, choices.len() + 1);
        while low < high {
            let length = low.midpoint(high);
            match self.has_reading(&choices[..length])? {
                true => low = length + 1,
                false => high = length,
            }
        }
        Ok(low.checked_sub(1).filter(|&index| index < choices.len()))
    }

    /// Returns further choices that rule out the other trees of `narrowed` in favour of `reading`.
    /// It is empty if they differ from `reading` only in entries of the same lexical types.
    pub fn infer_choices(
        &self,
        narrowed: &NarrowedForest,
        reading: Reading,
    ) -> Vec<DiscriminantChoice> {
        let count_remaining = |choices: &[DiscriminantChoice]| {
            narrow_forest(&self.full, &narrowed.forest, choices).count_trees()
        };
        let chains = list_chains(&self.full, reading.derivation());
        let all_choices = chains.into_iter().map(accept_discriminant).collect_vec();
        let min_count = count_remaining(&all_choices);
        if min_count == narrowed.tree_count {
            return Vec::new();
        }
        // A decision on a span without ambiguity would only make the item fragile in an update.
        let discriminants = self.list_discriminants(narrowed);
        let ambiguous_spans =
            discriminants.iter().map(|(other, _)| other.span()).unique().collect_vec();
        let mut choices = all_choices.clone();
        choices.retain(|choice| ambiguous_spans.contains(&choice.discriminant.span()));
        if count_remaining(&choices) == min_count { choices } else { all_choices }
    }
}
