//! AdaGrad with feature dropout. `optimizer` has the update rule and the epoch loop; `structured`
//! and `multiclass` compute the gradients of the two model types.

mod multiclass;
mod optimizer;
mod structured;

pub use multiclass::{ClassWeights, MulticlassExample};
pub use optimizer::AdaGradConfig;
pub use structured::train_adagrad;
