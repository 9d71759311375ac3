//! Counts the indicators of a model in a corpus, and lists them with their weights.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ranking::Ranker;
use super::rerank::{Reranker, USER_TEMPLATE, compute_user_key, format_feature};
use crate::error::{Error, Result};
use crate::ml::{FeatureKey, SymbolTable};
use crate::model::indicators::{AnnotatedArguments, IndicatorSummary, format_excerpt};

const MAX_EXAMPLES: usize = 3;

/// The indicators of one sentence.
#[derive(Default)]
pub struct IndicatorOccurrences {
    /// The key, the name, the index of the predicate and its path count.
    matches: Vec<(FeatureKey, String, usize, f32)>,
    /// By predicate.
    excerpts: Vec<String>,
}

impl Reranker {
    /// Returns the user's indicators that occur in `arguments`, a reading of `sentence`, and the
    /// induced ones that pass `is_listed`.
    pub fn find_occurrences(
        &self,
        sentence: &str,
        arguments: &AnnotatedArguments,
        is_listed: impl Fn(FeatureKey) -> bool,
    ) -> IndicatorOccurrences {
        let (symbols, mut matches) = (SymbolTable::recording(), Vec::new());
        self.for_each_indicator(arguments, &symbols, |template, values, index, path_count| {
            let key = template.compute_key(values);
            if let Some(index) = index
                && (template.name == USER_TEMPLATE.name || is_listed(key))
            {
                matches.push((key, format_feature(template, values, &symbols), index, path_count));
            }
        });
        let format_predicate = |index| {
            let words = arguments.find_word(index).map_or(0..0, |word| word..word + 1);
            format_excerpt(sentence, arguments.get_character_range(words))
        };
        let excerpts = (0..arguments.predicates.len()).map(format_predicate).collect();
        IndicatorOccurrences { matches, excerpts }
    }
}

/// The counts and examples of indicators.
pub struct IndicatorCensus(IndexMap<FeatureKey, IndicatorSummary, FxBuildHasher>);

impl IndicatorCensus {
    /// Starts with the user's indicators of `reranker`, so that they are listed even if absent.
    pub fn new(reranker: &Reranker) -> Self {
        let create_summary = |name: &str| {
            let summary = IndicatorSummary {
                name: name.to_owned(),
                is_user_defined: true,
                count: Some(0),
                ..IndicatorSummary::default()
            };
            (compute_user_key(name), summary)
        };
        Self(reranker.user_indicators().names().map(create_summary).collect())
    }

    pub fn add_sentence(
        &mut self,
        IndicatorOccurrences { matches, excerpts }: IndicatorOccurrences,
    ) {
        for (key, name, index, path_count) in matches {
            let summary = self
                .0
                .entry(key)
                .or_insert_with(|| IndicatorSummary { name, ..Default::default() });
            let count = summary.count.get_or_insert(0);
            *count = count.saturating_add(path_count as u64);
            if summary.examples.len() < MAX_EXAMPLES && !summary.examples.contains(&excerpts[index])
            {
                summary.examples.push(excerpts[index].clone());
            }
        }
    }

    /// Returns the user's indicators in the order of their file, and then the others by decreasing
    /// magnitude of weight. `add_estimates` sets the weight and the standard error.
    pub fn into_summaries(
        self,
        add_estimates: impl Fn(FeatureKey, &mut IndicatorSummary),
    ) -> Vec<IndicatorSummary> {
        let mut summaries = Vec::from_iter(self.0.into_iter().map(|(key, mut summary)| {
            add_estimates(key, &mut summary);
            summary
        }));
        let user_count = summaries.partition_point(|summary| summary.is_user_defined);
        summaries[user_count..]
            .sort_by(|left, right| right.weight.abs().total_cmp(&left.weight.abs()));
        summaries
    }
}

impl Ranker {
    /// Returns an error unless the model is one that `train` wrote.
    pub fn require_reranker(&self) -> Result<&Reranker> {
        self.reranker.as_ref().ok_or_else(|| {
            Error::new("there is no trained model, so there are no indicators")
                .with_help("name one that `headward train` wrote with --model")
        })
    }

    /// Lists the indicators of `census` or else, from the model's file, of its training corpus.
    pub fn list_indicators(
        &self,
        census: Option<IndicatorCensus>,
    ) -> Result<Vec<IndicatorSummary>> {
        let stored = self.model.as_ref().map(|model| model.decode_indicator_summaries());
        let stored = stored.transpose()?.unwrap_or_default();
        let has_counts = census.is_some();
        if !has_counts && !stored.is_empty() {
            return Ok(stored);
        }
        let errors_by_name: FxHashMap<_, _> =
            stored.into_iter().map(|summary| (summary.name, summary.standard_error)).collect();
        let census = census.unwrap_or(IndicatorCensus::new(self.require_reranker()?));
        Ok(census.into_summaries(|key, summary| {
            summary.weight = self.get_indicator_weight(key);
            summary.standard_error = errors_by_name.get(&summary.name).copied().flatten();
            summary.count.take_if(|_| !has_counts);
        }))
    }
}
