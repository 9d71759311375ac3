//! A frozen pretrained transformer, which gives the chart model a vector for each token.

#[cfg(feature = "encoder")]
mod affine;
#[cfg(not(feature = "encoder"))]
mod disabled;
#[cfg(feature = "encoder")]
mod hub;
mod identity;
#[cfg(feature = "encoder")]
mod pretrained;
mod token_vectors;
#[cfg(feature = "encoder")]
mod transformer;
#[cfg(feature = "encoder")]
mod windows;

pub use identity::{EncoderIdentity, VECTOR_STEP};
pub use token_vectors::{ENCODER_BATCH_SIZE, Encoder, TokenVectors};
