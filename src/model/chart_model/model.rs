//! A trained chart model, and its sections of a model file.

use serde::{Deserialize, Serialize};

use super::network::{ChartNetwork, NetworkShape, NetworkWeights};
use super::vocabulary::{ChartVocabulary, ClassNames};
use crate::engine::grammar::Grammar;
use crate::error::{Error, Result};
use crate::files::SharedBytes;
use crate::ml::neural::{EmbeddingTable, quantize_embeddings};
use crate::model::encoder::EncoderIdentity;

/// The JSON header, the keys of the embeddings, the other parameters followed by the step of each
/// embedding, and the embeddings as multiples of those steps.
pub type ChartSections<T> = [T; 4];

/// The choices that were made before training.
#[derive(Clone, Serialize, Deserialize)]
pub struct ChartSettings {
    /// Whether the chart is pruned by the probabilities of phrases, and not only of supertags.
    #[serde(rename = "beam")]
    pub prunes_phrases: bool,
    /// Whether the network predicts the head of each token.
    #[serde(rename = "arcs")]
    pub has_arcs: bool,
    #[serde(rename = "encoder")]
    pub encoder: Option<EncoderIdentity>,
}

impl ChartSettings {
    pub fn to_shape(&self) -> NetworkShape {
        let encoder_size = self.encoder.as_ref().map_or(0, |encoder| encoder.vector_size);
        NetworkShape { has_arcs: self.has_arcs, encoder_size }
    }
}

#[derive(Serialize, Deserialize)]
struct ChartModelHeader {
    #[serde(rename = "classes")]
    class_names: ClassNames,
    #[serde(rename = "settings")]
    settings: ChartSettings,
}

pub struct ChartModel {
    pub(super) vocabulary: ChartVocabulary,
    pub(super) network: ChartNetwork,
    pub settings: ChartSettings,
    parameters: Vec<f32>,
    embeddings: SharedBytes,
    embedding_steps: Vec<f32>,
}

impl ChartModel {
    /// Returns the sections for [`Self::open`].
    pub fn serialize(
        vocabulary: &ChartVocabulary,
        settings: &ChartSettings,
        parameters: &[f32],
    ) -> Result<ChartSections<Vec<u8>>> {
        let network = ChartNetwork::new(vocabulary, settings.to_shape());
        let (parameters, embeddings) = parameters.split_at(network.embeddings.range().start);
        let (embeddings, steps) = quantize_embeddings(embeddings, network.embeddings.column_count);
        let (class_names, settings) = (vocabulary.names.clone(), settings.clone());
        let header = ChartModelHeader { class_names, settings };
        Ok([
            serde_json::to_vec(&header).map_err(Error::new)?,
            bytemuck::cast_slice(&vocabulary.keys).to_vec(),
            bytemuck::cast_slice(&[parameters, &steps].concat()).to_vec(),
            bytemuck::cast_vec(embeddings),
        ])
    }

    /// Returns `None` if the sections are inconsistent. The embeddings are not copied.
    pub fn open(grammar: &Grammar, sections: ChartSections<SharedBytes>) -> Option<Self> {
        let [header, keys, parameters, embeddings] = sections;
        let ChartModelHeader { class_names, settings } = serde_json::from_slice(&header).ok()?;
        let mut parameters: Vec<f32> = bytemuck::pod_collect_to_vec(&parameters);
        let shape = Some(settings.to_shape()).filter(|shape| shape.encoder_size < parameters.len());
        let vocabulary = ChartVocabulary::resolve_names(grammar, class_names)
            .with_keys(bytemuck::pod_collect_to_vec(&keys));
        let network = ChartNetwork::new(&vocabulary, shape?);
        let embedding_steps =
            parameters.split_off(parameters.len().checked_sub(vocabulary.keys.len())?);
        (network.embeddings.range() == (parameters.len()..parameters.len() + embeddings.len()))
            .then_some(Self {
                vocabulary,
                network,
                settings,
                parameters,
                embeddings,
                embedding_steps,
            })
    }

    pub(super) fn weights(&self) -> NetworkWeights<'_> {
        let embeddings = bytemuck::cast_slice(&self.embeddings);
        NetworkWeights {
            parameters: &self.parameters,
            embeddings: EmbeddingTable::Quantized(embeddings, &self.embedding_steps),
        }
    }
}
