//! The options of training.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::engine::grammar::Grammar;
use crate::error::{Error, Result, Source};
use crate::ml::{
    AdaGradConfig, FeatureIndex, Loss, RareFeatureMethod, StructuredExample, train_adagrad,
};
use crate::model::chart_model::ChartSettings;
use crate::model::conversion::Converter;
use crate::model::encoder::Encoder;
use crate::model::feature_group::FeatureGroup;
use crate::model::file::ModelSections;
use crate::model::indicators::IndicatorShapes;
use crate::model::ranker::Reranker;
use crate::pipeline::{STACK_BYTES, all_cores};

pub(super) const DEFAULT_VARIANCE: f32 = 1.0;

/// The models of Miyao and Tsujii's paper, which differ in how indicators label predicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// p(B|s) with predicates named by part of speech
    PaperPos,
    /// p(B|s) with predicates named by surface word
    PaperSurface,
    /// p(B|s) with both kinds of indicator
    PaperBoth,
}

impl Preset {
    /// Each preset with its value of `--preset`.
    pub const NAMES: [(&str, Self); 3] = [
        ("paper-pos", Self::PaperPos),
        ("paper-surface", Self::PaperSurface),
        ("paper-both", Self::PaperBoth),
    ];
}

/// The options of training. The defaults are those of `headward train`.
#[derive(Clone, Debug)]
pub struct TrainingOptions {
    /// `None` trains the conditional model over the packed forest.
    pub preset: Option<Preset>,
    /// The TDL of user-defined indicators.
    pub indicators: Option<Source>,
    /// Decision lists that label predicates with senses.
    pub senses: Option<Source>,
    /// The variance of the Gaussian prior on weights. Each kind of model has its own default.
    pub variance: Option<f64>,
    /// It does not apply to a preset.
    pub rare_features: RareFeatureMethod,
    /// The groups of features to omit. It does not apply to a preset.
    pub excluded_groups: Vec<FeatureGroup>,
    /// Whether to train the span model that prunes the chart.
    pub train_span_model: bool,
    /// Whether to train a chart model's network. By default only treebanked profiles get one. An
    /// `encoder` implies it.
    pub network: Option<bool>,
    /// A pretrained transformer: a directory, or the name of a repository of the Hugging Face hub.
    pub encoder: Option<String>,
    /// The file of a model whose confident readings of `unlabelled` are added to the gold.
    pub teacher: Option<PathBuf>,
    /// Sentences for the `teacher`.
    pub unlabelled: Vec<String>,
    /// An attribution of the training data, which is stored in the model.
    pub credit: String,
    /// Where training a chart model keeps its progress, and resumes from. `None` uses a temporary
    /// directory.
    pub checkpoint_directory: Option<PathBuf>,
    /// The thread count. It does not affect the result.
    pub jobs: NonZeroUsize,
}

impl Default for TrainingOptions {
    fn default() -> Self {
        Self {
            preset: None,
            indicators: None,
            senses: None,
            variance: None,
            rare_features: RareFeatureMethod::default(),
            excluded_groups: Vec::new(),
            train_span_model: true,
            network: None,
            encoder: None,
            teacher: None,
            unlabelled: Vec::new(),
            credit: String::new(),
            checkpoint_directory: None,
            jobs: all_cores(),
        }
    }
}

impl TrainingOptions {
    /// Validates the options, and runs `train` on a pool of [`Self::jobs`] threads.
    pub(super) fn run_on_threads<T: Send>(
        &self,
        train: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        if let Some(variance) = self.variance
            && !(variance > 0.0 && variance.is_finite())
        {
            let message = format!("variance is {variance}, but must be positive and finite");
            return Err(Error::new(message));
        }
        if self.preset.is_some() && self.adds_network() {
            return Err(Error::new("a preset has no network, so it cannot have an encoder either"));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.get());
        pool.stack_size(STACK_BYTES).build().map_err(Error::new)?.install(train)
    }

    /// Returns whether treebanked derivations would train a chart model for `grammar`. The linear
    /// models remain for a grammar that acquires entries or learns a conversion.
    pub(super) fn allows_chart_model(&self, grammar: &Grammar) -> Result<bool> {
        Ok(self.preset.is_none()
            && self.allows_network()
            && grammar.open_entries().len() == 0
            && Converter::new(grammar)?.is_none())
    }

    fn allows_network(&self) -> bool {
        self.encoder.is_some() || self.network != Some(false)
    }

    /// Returns whether the linear models are combined with a chart model.
    pub(super) fn adds_network(&self) -> bool {
        self.encoder.is_some() || self.network == Some(true)
    }

    pub(super) fn create_chart_settings(
        &self,
        encoder: Option<&Encoder>,
        has_arcs: bool,
    ) -> ChartSettings {
        let encoder = encoder.map(|encoder| encoder.identity().clone());
        ChartSettings { prunes_phrases: self.train_span_model, has_arcs, encoder }
    }

    /// Returns the sections of a model that these options supply.
    pub(super) fn create_sections(&self) -> ModelSections {
        let [user_indicators, sense_lists] =
            self.list_sources().map(|source| source.text.to_string());
        let credit = self.credit.clone();
        ModelSections { user_indicators, sense_lists, credit, ..ModelSections::default() }
    }

    pub(super) fn create_reranker(&self, grammar: &Grammar) -> Result<Reranker> {
        let [user_indicators, sense_lists] = self.list_sources();
        Reranker::new(grammar, self.indicator_shapes(), &user_indicators, &sense_lists)
    }

    fn list_sources(&self) -> [Source; 2] {
        [&self.indicators, &self.senses].map(|source| source.clone().unwrap_or(Source::new("", "")))
    }

    /// Returns one weight per feature of `feature_index`, under the prior that the options select.
    pub(super) fn fit_weights<L: Loss>(
        &self,
        feature_index: &FeatureIndex,
        examples: &[&StructuredExample<L>],
        config: AdaGradConfig,
    ) -> Vec<f32> {
        let mut count_corrections =
            self.rare_features.compute_count_corrections(feature_index.keys(), examples);
        for (correction, &key) in count_corrections.iter_mut().zip(feature_index.keys()) {
            if self.excluded_groups.iter().any(|group| group.contains(key)) {
                *correction = None;
            }
        }
        let variance = match (self.variance, self.rare_features) {
            (Some(variance), _) => variance as f32,
            (None, RareFeatureMethod::Gaussian) => DEFAULT_VARIANCE,
            (None, _) => f32::INFINITY,
        };
        train_adagrad(examples, &count_corrections, variance, config)
    }

    pub(super) fn indicator_shapes(&self) -> IndicatorShapes {
        match self.preset {
            Some(Preset::PaperPos) => IndicatorShapes::Tags,
            Some(Preset::PaperSurface) => IndicatorShapes::Words,
            Some(Preset::PaperBoth) => IndicatorShapes::TagsAndWords,
            None => IndicatorShapes::Deep,
        }
    }
}
