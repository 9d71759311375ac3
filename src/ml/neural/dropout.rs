//! Dropout with a mask that is recomputed from its seed.

use fastrand::Rng;
use ndarray::Array2;

#[derive(Clone, Copy, Default)]
pub struct Dropout {
    /// The probability that a value is masked. The default, 0, changes nothing.
    pub rate: f32,
    pub seed: u64,
}

impl Dropout {
    /// Masks and rescales `values`. An equal `layer_index` gives an equal mask, so the same call
    /// serves for activations and for their derivatives.
    pub fn apply_mask(self, layer_index: usize, values: &mut Array2<f32>) {
        if self.rate > 0.0 {
            let mut random_bytes = vec![0; values.len()];
            Rng::with_seed(self.seed.wrapping_add(layer_index as u64)).fill(&mut random_bytes);
            let (threshold, scale) = ((self.rate * 256.0) as u8, 1.0 / (1.0 - self.rate));
            let values = values.as_slice_mut().expect("the matrix is in row-major order");
            for (value, byte) in values.iter_mut().zip(random_bytes) {
                *value *= if byte < threshold { 0.0 } else { scale };
            }
        }
    }
}
