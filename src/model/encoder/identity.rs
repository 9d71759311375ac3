//! What a model records of its encoder.

use serde::{Deserialize, Serialize};

/// The elements of a token's vector are multiples of this.
pub const VECTOR_STEP: f32 = 1.0 / 32.0;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderIdentity {
    /// A repository of the Hugging Face hub, or the absolute path of a directory.
    #[serde(rename = "name")]
    pub name: String,
    /// The repository's commit. `None` for a directory.
    #[serde(rename = "revision")]
    pub revision: Option<String>,
    /// The XXH3-128 hash of the configuration, the tokenizer and the weights.
    #[serde(rename = "checksum")]
    pub checksum: String,
    #[serde(rename = "size")]
    pub vector_size: usize,
}
