//! The sections of a model file. All names in this file's string literals are stored.

use serde::{Deserialize, Serialize};

use super::fingerprint::GrammarFingerprint;
use crate::ml::FeatureKey;
use crate::model::chart_model::{ChartSections, ScoreTerms};
use crate::model::conversion::ConversionModel;
use crate::model::indicators::{IndicatorShapes, IndicatorSummary};

#[derive(Clone, Copy)]
pub enum SectionId {
    Header,
    ForestWeights,
    SpanWeights,
    IndicatorWeights,
    UserIndicators,
    IndicatorSummaries,
    SenseLists,
    Supertagger,
    Conversion,
    ChartHeader,
    ChartKeys,
    ChartParameters,
    ChartEmbeddings,
    WordClasses,
}

impl SectionId {
    /// The sections of a chart model, in the order in which it reads them.
    pub const CHART_MODEL: ChartSections<Self> =
        [Self::ChartHeader, Self::ChartKeys, Self::ChartParameters, Self::ChartEmbeddings];

    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "header",
            Self::ForestWeights => "forest",
            Self::SpanWeights => "spans",
            Self::IndicatorWeights => "indicators",
            Self::UserIndicators => "written-indicators",
            Self::IndicatorSummaries => "indicator-summaries",
            Self::SenseLists => "senses",
            Self::Supertagger => "lexicon",
            Self::Conversion => "preferences",
            Self::ChartHeader => "chart-header",
            Self::ChartKeys => "chart-keys",
            Self::ChartParameters => "chart-parameters",
            Self::ChartEmbeddings => "chart-embeddings",
            Self::WordClasses => "word-classes",
        }
    }
}

/// The JSON content of [`SectionId::Header`].
#[derive(Clone, Serialize, Deserialize)]
pub struct ModelHeader {
    #[serde(rename = "grammar")]
    pub fingerprint: GrammarFingerprint,
    #[serde(rename = "method")]
    pub method: RankingMethod,
    #[serde(rename = "credit")]
    pub credit: String,
}

/// How a model assigns probabilities to readings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RankingMethod {
    /// `p(reading | sentence)` over the packed forest, with the n-best list reranked by indicators.
    /// Forest scores are multiplied by `inverse_temperature`.
    #[serde(rename = "forest")]
    Forest {
        #[serde(rename = "sharpness")]
        inverse_temperature: f64,
    },
    /// Miyao and Tsujii's `p(B | s)` for each argument structure, over indicators of these shapes.
    #[serde(rename = "paper")]
    Paper(IndicatorShapes),
    /// The chart model's n-best list, reranked by features of whole trees and by indicators. The
    /// terms of the chart model's scores are multiplied by `factors`.
    #[serde(rename = "chart")]
    Chart {
        #[serde(rename = "factors")]
        factors: ScoreTerms,
    },
    /// Like `Forest`, but the forest's score is one of the terms of a chart model.
    #[serde(rename = "combined")]
    Combined {
        #[serde(rename = "factors")]
        factors: ScoreTerms,
    },
}

impl RankingMethod {
    pub fn has_chart_model(self) -> bool {
        matches!(self, Self::Chart { .. } | Self::Combined { .. })
    }
}

impl Default for RankingMethod {
    fn default() -> Self {
        Self::Forest { inverse_temperature: 1.0 }
    }
}

/// The results of training, before they are serialised.
#[derive(Default)]
pub struct ModelSections {
    pub method: RankingMethod,
    pub forest_weights: Vec<(FeatureKey, f32)>,
    pub span_weights: Vec<(FeatureKey, f32)>,
    pub indicator_weights: Vec<(FeatureKey, f32)>,
    /// The TDL text of the user's indicators.
    pub user_indicators: String,
    pub indicator_summaries: Vec<IndicatorSummary>,
    /// The text of the decision lists that label predicates with senses.
    pub sense_lists: String,
    /// The serialised supertag model, including the acquired entries.
    pub supertagger: Vec<u8>,
    pub conversion: ConversionModel,
    /// The contents of [`SectionId::CHART_MODEL`], if the method has a chart model.
    pub chart_model: ChartSections<Vec<u8>>,
    /// The text of the word classes that indicators test.
    pub word_classes: String,
    /// An attribution of the training data.
    pub credit: String,
}
