//! The layers of small recurrent networks, with their gradients and an optimiser.
//!
//! A network's parameters are one slice of `f32`. A layer holds only offsets into that slice, which
//! also index the gradient.

mod adam;
mod dropout;
mod embeddings;
mod linear;
mod lstm;
mod parameters;
mod vector;

pub use adam::Adam;
pub use dropout::Dropout;
pub use embeddings::{EmbeddingTable, quantize_embeddings};
pub use linear::Linear;
pub use lstm::{BiLstm, BiLstmTrace, PackedBatch};
pub use parameters::{ParameterBlock, ParameterLayout};
#[cfg(feature = "encoder")]
pub use vector::apply_gelu;
pub use vector::{add_scaled, apply_relu, compute_dot_product, get_row, get_row_mut, log_softmax};
