//! Parses each sentence of a suite, generates from its best reading, and compares the realisations
//! with the sentence and with a saved run.

use std::num::NonZeroUsize;

use itertools::Itertools;

use super::comparison::ItemChange;
use super::suite::SuiteBaseline;
use crate::engine::generator::{Realization, have_same_words};
use crate::error::Result;
use crate::formats::tsdb::{Parse, ProfileItem, ResultRecord};
use crate::pipeline::{Generation, GenerationOptions, Generator, parallel_map_ordered};

#[derive(Default)]
pub struct RoundTrip {
    /// The grammatical items, with their realisations as results.
    pub items: Vec<ProfileItem>,
    pub regenerated_count: usize,
    /// The items that do not regenerate themselves, and did not in the saved run.
    pub known_failures: Vec<ItemChange>,
    /// The other items that do not regenerate themselves.
    pub failures: Vec<ItemChange>,
    /// The items with strings that their saved run lacks.
    pub new_strings: Vec<ItemChange>,
}

impl RoundTrip {
    /// Skips the ungrammatical items of `suite`. Calls `on_item` after each other one.
    pub fn run(
        generator: &Generator,
        suite: &[ProfileItem],
        baseline: &SuiteBaseline,
        options: &GenerationOptions,
        job_count: NonZeroUsize,
        on_item: impl Fn() + Sync,
    ) -> Result<Self> {
        let indices = (0..suite.len()).filter(|&index| suite[index].is_grammatical != Some(false));
        let generate = |(): &mut (), index: usize| {
            let generation = generator.paraphrase(&suite[index].input, options);
            on_item();
            (index, generation)
        };
        let mut round_trip = Self::default();
        parallel_map_ordered(
            job_count,
            indices,
            || (),
            generate,
            |(index, generation): (usize, Generation)| {
                let saved = baseline.items[index].and_then(|item| item.parse.as_ref());
                round_trip.add_item(&suite[index], saved, &generation);
                Ok(())
            },
        )?;
        Ok(round_trip)
    }

    fn add_item(&mut self, item: &ProfileItem, saved: Option<&Parse>, generation: &Generation) {
        let describe =
            |description| ItemChange { item_id: item.id, input: item.input.clone(), description };
        let texts = || generation.realizations.iter().map(|realization| realization.text.as_str());
        let saved_texts = saved
            .map(|parse| parse.results.iter().map(|result| result.surface.as_str()).collect_vec());
        let is_input = |text: &str| have_same_words(text, &item.input);
        if texts().any(is_input) {
            self.regenerated_count += 1;
        } else {
            let describe_others = || format!("it generates only {}", format_texts(texts()));
            let change = describe(generation.describe_problem().unwrap_or_else(describe_others));
            let is_known =
                saved_texts.as_ref().is_some_and(|saved| !saved.iter().copied().any(is_input));
            if is_known { &mut self.known_failures } else { &mut self.failures }.push(change);
        }
        if let Some(saved_texts) = saved_texts {
            let saved_texts = rustc_hash::FxHashSet::from_iter(saved_texts);
            let new_texts = texts().filter(|text| !saved_texts.contains(text)).collect_vec();
            if !new_texts.is_empty() {
                self.new_strings
                    .push(describe(format!("new: {}", format_texts(new_texts.into_iter()))));
            }
        }
        self.items.push(ProfileItem { parse: Some(record_generation(generation)), ..item.clone() });
    }
}

/// Quotes the first few of `texts`.
fn format_texts<'a>(mut texts: impl Iterator<Item = &'a str>) -> String {
    const MAX_LISTED_COUNT: usize = 10;
    let listed = texts.by_ref().take(MAX_LISTED_COUNT).map(|text| format!("`{text}`")).join(", ");
    match texts.count() {
        0 => listed,
        count => format!("{listed} and {count} more"),
    }
}

fn record_generation(generation: &Generation) -> Parse {
    let record = |realization: &Realization| ResultRecord {
        derivation: realization.derivation.to_string(),
        surface: realization.text.clone(),
        mrs: realization.mrs.to_string(),
        ..ResultRecord::default()
    };
    Parse {
        readings: generation.error.is_none().then_some(generation.realizations.len() as u64),
        milliseconds: Some(generation.time.as_millis() as u64),
        edges: Some(generation.edge_count as u64),
        error: generation.describe_problem().unwrap_or_default(),
        results: generation.realizations.iter().map(record).collect(),
        ..Parse::default()
    }
}
