//! Scores complete readings by the indicators that unify with their argument structures.

use std::sync::Arc;

use crate::engine::chart::ChartParser;
use crate::engine::forest::Derivation;
use crate::engine::grammar::Grammar;
use crate::engine::lexical::Lattice;
use crate::engine::semantics::ArgumentStructure;
use crate::error::{Result, Source};
use crate::ml::decision_list::{DecisionList, label_words, read_plain_text_lists};
use crate::ml::{FeatureKey, FeatureSink, NamedTemplate, Symbol, SymbolTable, log_sum_exp};
use crate::model::feature_group::FeatureGroup;
use crate::model::indicators::{
    AnnotatedArguments, IndicatorShapes, LabelledStructure, UserIndicators, WordClasses,
    add_class_indicators, add_induced_indicators, count_acyclic_paths,
};

/// Builds the argument structure of a reading, or of the fragments of a partial analysis.
pub type ArgumentReader<'a> =
    dyn FnMut(&mut ChartParser, &Arc<Derivation>) -> Option<ArgumentStructure> + 'a;

/// The maximum number of readings that are reranked.
pub const RERANK_N_BEST: usize = 8;
/// A reading is reranked only if its log odds against the best reading are at least this.
const MIN_LOG_ODDS: f64 = -3.0;
/// The maximum number of a chart model's readings that tree features rerank.
pub const CHART_N_BEST: usize = 48;
/// The bias feature: the indicator that unifies only with the root.
const ROOT_TEMPLATE: NamedTemplate = FeatureGroup::Indicators.template("root");
pub(super) const USER_TEMPLATE: NamedTemplate = FeatureGroup::Indicators.template("indicator");

/// The indicators of one reading, with their values.
pub type IndicatorVector = Vec<(FeatureKey, f32)>;

/// Returns how many readings to rerank, given their `scores` in descending order.
pub fn count_rerank_candidates(scores: impl Iterator<Item = f64> + Clone) -> usize {
    let min_score = scores.clone().next().unwrap_or(0.0) + MIN_LOG_ODDS;
    scores.take(RERANK_N_BEST).take_while(|&score| score >= min_score).count()
}

/// Adds `score_deltas` to the log `scores`, and shifts them so that their log-sum-exp is unchanged.
pub(super) fn renormalize_scores(scores: &mut [f64], score_deltas: &[f64]) {
    let original_total = log_sum_exp(scores.iter().copied());
    scores.iter_mut().zip(score_deltas).for_each(|(score, delta)| *score += delta);
    let shift = log_sum_exp(scores.iter().copied()) - original_total;
    scores.iter_mut().for_each(|score| *score -= shift);
}

/// Extracts a model's indicators. It does not hold their weights.
pub struct Reranker {
    grammar: Grammar,
    shapes: IndicatorShapes,
    user_indicators: UserIndicators,
    sense_lists: Vec<DecisionList>,
    word_classes: Option<WordClasses>,
}

/// A sink that passes each feature to a function.
struct CallbackSink<F>(F);

impl<F: FnMut(NamedTemplate, &[Symbol])> FeatureSink for CallbackSink<F> {
    fn add_feature(&mut self, template: NamedTemplate, values: &[Symbol]) {
        (self.0)(template, values);
    }
}

/// Returns the key of the user's indicator `name`.
pub fn compute_user_key(name: &str) -> FeatureKey {
    USER_TEMPLATE.compute_key(&[Symbol::from_text(name)])
}

pub(super) fn format_feature(
    template: NamedTemplate,
    values: &[Symbol],
    symbols: &SymbolTable,
) -> String {
    let values = values.iter().map(|&value| symbols.format_symbol(value));
    format!("{}: {}", template.name.trim_end(), itertools::join(values, " "))
}

impl Reranker {
    /// `user_indicators` is TDL and `sense_lists` holds decision lists. Either may be empty.
    pub fn new(
        grammar: &Grammar,
        shapes: IndicatorShapes,
        user_indicators: &Source,
        sense_lists: &Source,
    ) -> Result<Self> {
        let sense_lists = if sense_lists.text.is_empty() {
            Vec::new()
        } else {
            read_plain_text_lists(sense_lists)?
        };
        Ok(Self {
            grammar: grammar.clone(),
            shapes,
            user_indicators: UserIndicators::read(user_indicators, grammar)?,
            sense_lists,
            word_classes: None,
        })
    }

    /// Adds the indicators that test `word_classes`, and the deeper ones that come with them.
    pub fn with_word_classes(self, word_classes: WordClasses) -> Self {
        Self { word_classes: Some(word_classes), ..self }
    }

    /// Returns `arguments`, the argument structure of `reading`, with its labels.
    pub fn label_reading(
        &self,
        lattice: &Lattice,
        reading: &Derivation,
        arguments: Option<ArgumentStructure>,
    ) -> LabelledStructure {
        let senses = self.predict_senses(lattice);
        let arguments =
            self.annotate_arguments(&arguments.unwrap_or_default(), reading, lattice, &senses);
        arguments.to_labelled(self.grammar.hierarchy(), &SymbolTable::default())
    }

    pub fn list_indicators(&self, structure: &LabelledStructure) -> IndicatorVector {
        let mut vector = Vec::new();
        self.visit_indicators(structure, &SymbolTable::default(), |template, values, _, count| {
            vector.push((template.compute_key(values), count));
        });
        vector
    }

    /// Returns the indicators of each of `readings`.
    pub fn extract_indicators(
        &self,
        lattice: &Lattice,
        readings: &[Arc<Derivation>],
        mut read_arguments: impl FnMut(&Arc<Derivation>) -> Option<ArgumentStructure>,
    ) -> Vec<IndicatorVector> {
        let symbols = SymbolTable::default();
        let senses = self.predict_senses(lattice);
        let extract_vector = |reading: &Arc<Derivation>| {
            let arguments = read_arguments(reading).unwrap_or_default();
            let arguments = self.annotate_arguments(&arguments, reading, lattice, &senses);
            self.list_indicators(&arguments.to_labelled(self.grammar.hierarchy(), &symbols))
        };
        readings.iter().map(extract_vector).collect()
    }

    pub fn user_indicators(&self) -> &UserIndicators {
        &self.user_indicators
    }

    /// Returns the sense of each token. It is empty if the model has no decision lists.
    pub fn predict_senses(&self, lattice: &Lattice) -> Vec<Option<&str>> {
        label_words(&self.sense_lists, lattice.tokens.iter().map(|token| token.text.as_str()))
    }

    /// Labels each predicate of `structure` from the word of `reading` that introduced it.
    pub fn annotate_arguments<'a>(
        &'a self,
        structure: &ArgumentStructure,
        reading: &Derivation,
        lattice: &Lattice,
        senses: &[Option<&'a str>],
    ) -> AnnotatedArguments<'a> {
        AnnotatedArguments::new(&self.grammar, structure, reading, lattice, senses)
    }

    /// Calls `visit` for each pair of an indicator and a predicate that unify, with the index of
    /// the predicate and the number of acyclic paths to it. The bias feature has no index.
    pub(super) fn for_each_indicator(
        &self,
        arguments: &AnnotatedArguments,
        symbols: &SymbolTable,
        visit: impl FnMut(NamedTemplate, &[Symbol], Option<usize>, f32),
    ) {
        self.visit_indicators(
            &arguments.to_labelled(self.grammar.hierarchy(), symbols),
            symbols,
            visit,
        );
    }

    fn visit_indicators(
        &self,
        structure: &LabelledStructure,
        symbols: &SymbolTable,
        mut visit: impl FnMut(NamedTemplate, &[Symbol], Option<usize>, f32),
    ) {
        visit(ROOT_TEMPLATE, &[], None, 1.0);
        let path_counts = count_acyclic_paths(structure);
        self.user_indicators.for_each_match(structure, self.grammar.hierarchy(), |name, index| {
            visit(USER_TEMPLATE, &[symbols.intern(name)], Some(index), path_counts[index]);
        });
        let classes = self
            .word_classes
            .as_ref()
            .map(|classes| classes.classify_predicates(structure, symbols));
        for (index, path_count) in path_counts.into_iter().enumerate() {
            let mut sink = CallbackSink(|template, values: &[Symbol]| {
                visit(template, values, Some(index), path_count);
            });
            add_induced_indicators(self.shapes, structure, index, &mut sink);
            if let Some(classes) = &classes {
                add_class_indicators(structure, classes, index, &mut sink);
            }
        }
    }
}
