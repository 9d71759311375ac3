//! The forward pass of BERT, RoBERTa, XLM-RoBERTa and DistilBERT.
//!
//! The sequences of a batch are concatenated without padding, because only attention mixes rows.
//! The upper third of the layers is not run: it encodes less syntax than the middle.

use candle_core::safetensors::SliceSafetensors;
use candle_core::{DType, Device, Module, Result, Tensor, bail};
use candle_nn::LayerNorm;
use candle_nn::ops::softmax_last_dim;
use serde::Deserialize;

use super::affine::{AffineLayer, add_in_place};

/// The fields of `config.json`. The aliases are DistilBERT's.
#[derive(Deserialize)]
pub struct TransformerConfig {
    model_type: String,
    #[serde(alias = "dim")]
    pub hidden_size: usize,
    #[serde(alias = "n_layers")]
    num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    num_attention_heads: usize,
    #[serde(alias = "activation")]
    hidden_act: String,
    layer_norm_eps: Option<f64>,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
}

/// The prefix of a layer's tensors, and the names of the query, the key, the value, the attention's
/// output and norm, and the feed-forward network's two layers and norm.
type LayerNames = [&'static str; 9];

const BERT_NAMES: LayerNames = [
    "encoder.layer",
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
];

const DISTILBERT_NAMES: LayerNames = [
    "transformer.layer",
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
];

struct TransformerLayer {
    /// For the query, the key and the value.
    projections: [AffineLayer; 3],
    attention_output: AffineLayer,
    attention_norm: LayerNorm,
    expansion: AffineLayer,
    contraction: AffineLayer,
    output_norm: LayerNorm,
}

pub struct Transformer {
    piece_embeddings: Tensor,
    /// Row 0 is for the first piece. They include the embedding of the first segment.
    position_embeddings: Tensor,
    embedding_norm: LayerNorm,
    layers: Vec<TransformerLayer>,
    head_count: usize,
}

struct WeightReader<'a> {
    tensors: SliceSafetensors<'a>,
    /// A checkpoint with a task's head has the model's type before each name.
    prefix: String,
    norm_epsilon: f64,
}

impl WeightReader<'_> {
    fn read_tensor(&self, name: &str) -> Result<Tensor> {
        self.tensors.load(&format!("{}{name}", self.prefix), &Device::Cpu)?.to_dtype(DType::F32)
    }

    fn read_affine_layer(&self, name: &str) -> Result<AffineLayer> {
        let bias = self.read_tensor(&format!("{name}.bias"))?;
        Ok(AffineLayer { weights: self.read_tensor(&format!("{name}.weight"))?, bias })
    }

    /// The original BERT checkpoints have the names `gamma` and `beta`.
    fn read_norm(&self, name: &str) -> Result<LayerNorm> {
        let [weight, bias] = [["weight", "gamma"], ["bias", "beta"]].map(|[usual, original]| {
            let tensor = self.read_tensor(&format!("{name}.{original}"));
            tensor.or_else(|_| self.read_tensor(&format!("{name}.{usual}")))
        });
        Ok(LayerNorm::new(weight?, bias?, self.norm_epsilon))
    }

    fn read_layer(&self, names: LayerNames, index: usize) -> Result<TransformerLayer> {
        let [_, query, key, value, output, attention_norm, expansion, contraction, output_norm] =
            names.map(|name| format!("{}.{index}.{name}", names[0]));
        let read = |name: String| self.read_affine_layer(&name);
        Ok(TransformerLayer {
            projections: [read(query)?, read(key)?, read(value)?],
            attention_output: read(output)?,
            attention_norm: self.read_norm(&attention_norm)?,
            expansion: read(expansion)?,
            contraction: read(contraction)?,
            output_norm: self.read_norm(&output_norm)?,
        })
    }
}

impl Transformer {
    /// `weights` is the content of a safetensors file.
    pub fn load(config: &TransformerConfig, weights: &[u8]) -> Result<Self> {
        let (prefix, names, first_position) = match &*config.model_type {
            "bert" => ("bert.", BERT_NAMES, 0),
            "distilbert" => ("distilbert.", DISTILBERT_NAMES, 0),
            "roberta" | "xlm-roberta" | "camembert" => {
                ("roberta.", BERT_NAMES, config.pad_token_id.unwrap_or(1).saturating_add(1))
            }
            other => bail!(
                "model_type is `{other}`, but must be bert, distilbert, roberta, xlm-roberta or \
                 camembert"
            ),
        };
        let position_type = config.position_embedding_type.as_deref().unwrap_or("absolute");
        if (&*config.hidden_act, position_type) != ("gelu", "absolute") {
            bail!("the activation must be `gelu`, and the position embeddings `absolute`");
        }
        if config.num_hidden_layers == 0 || config.num_attention_heads == 0 {
            bail!("the layer count and the head count must be positive");
        }
        let tensors = SliceSafetensors::new(weights)?;
        let has_prefix = tensors.tensors().iter().any(|(name, _)| name.starts_with(prefix));
        let reader = WeightReader {
            tensors,
            prefix: if has_prefix { prefix.to_owned() } else { String::new() },
            norm_epsilon: config.layer_norm_eps.unwrap_or(1e-12),
        };
        let positions = reader.read_tensor("embeddings.position_embeddings.weight")?;
        let position_count = positions.dim(0)?.saturating_sub(first_position);
        let mut position_embeddings = positions.narrow(0, first_position, position_count)?;
        if names == BERT_NAMES {
            let segments = reader.read_tensor("embeddings.token_type_embeddings.weight")?;
            position_embeddings = add_in_place(position_embeddings, &segments.get(0)?)?;
        }
        let layer_indices = 0..config.num_hidden_layers - config.num_hidden_layers / 3;
        Ok(Self {
            piece_embeddings: reader.read_tensor("embeddings.word_embeddings.weight")?,
            position_embeddings,
            embedding_norm: reader.read_norm("embeddings.LayerNorm")?,
            layers: layer_indices
                .map(|index| reader.read_layer(names, index))
                .collect::<Result<_>>()?,
            head_count: config.num_attention_heads,
        })
    }

    pub fn max_length(&self) -> usize {
        self.position_embeddings.dims()[0]
    }

    /// Returns a vector for each piece of each of `sequences`, in order: the mean of its states in
    /// the upper half of the layers that are run.
    pub fn forward(&self, sequences: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let lengths = Vec::from_iter(sequences.iter().map(Vec::len));
        let positions = lengths.iter().flat_map(|&length| 0..length as u32);
        let look_up = |table: &Tensor, ids| table.index_select(&Tensor::new(ids, &Device::Cpu)?, 0);
        let pieces = look_up(&self.piece_embeddings, sequences.concat())?;
        let embeddings =
            add_in_place(pieces, &look_up(&self.position_embeddings, positions.collect())?)?;
        let mut states = self.embedding_norm.forward(&embeddings)?;
        let (mut sum, first_summed) = (states.zeros_like()?, self.layers.len() / 2);
        for (index, layer) in self.layers.iter().enumerate() {
            let context = self.apply_attention(layer, &states, &lengths)?;
            states = add_in_place(layer.attention_output.forward(&context)?, &states)?;
            states = layer.attention_norm.forward(&states)?;
            let hidden = layer.expansion.forward_with_gelu(&states)?;
            states = add_in_place(layer.contraction.forward(&hidden)?, &states)?;
            states = layer.output_norm.forward(&states)?;
            if index >= first_summed {
                sum = add_in_place(sum, &states)?;
            }
        }
        (sum / (self.layers.len() - first_summed) as f64)?.to_vec2()
    }

    /// Attends within each sequence. Adjacent sequences of equal length are one batched product.
    fn apply_attention(
        &self,
        layer: &TransformerLayer,
        states: &Tensor,
        lengths: &[usize],
    ) -> Result<Tensor> {
        let [queries, keys, values] =
            layer.projections.each_ref().map(|projection| projection.forward(states));
        let head_size = states.dim(1)? / self.head_count;
        let (queries, keys, values) = ((queries? / (head_size as f64).sqrt())?, keys?, values?);
        let (mut contexts, mut first_row) = (Vec::new(), 0);
        for group in lengths.chunk_by(PartialEq::eq) {
            let row_count = group.len() * group[0];
            let split_heads = |rows: &Tensor| {
                let shape = (group.len(), group[0], self.head_count, head_size);
                rows.narrow(0, first_row, row_count)?.reshape(shape)?.transpose(1, 2)?.contiguous()
            };
            let scores = split_heads(&queries)?.matmul(&split_heads(&keys)?.t()?)?;
            let context = softmax_last_dim(&scores)?.matmul(&split_heads(&values)?)?;
            contexts.push(context.transpose(1, 2)?.reshape((row_count, ()))?);
            first_row += row_count;
        }
        Tensor::cat(&contexts, 0)
    }
}
