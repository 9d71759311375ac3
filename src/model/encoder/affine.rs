//! The transformer's affine layers and sums. They work in place, because candle's own element-wise
//! operations allocate their results and occupy every core.

use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Tensor, bail};

use crate::ml::neural::{add_scaled, apply_gelu};

/// Adds a second tensor, repeated as often as needed, and then applies an activation.
struct CyclicSum {
    activate: fn(&mut [f32]),
}

impl InplaceOp2 for CyclicSum {
    fn name(&self) -> &'static str {
        "cyclic-sum"
    }

    fn cpu_fwd(
        &self,
        sum: &mut CpuStorage,
        sum_layout: &Layout,
        term: &CpuStorage,
        term_layout: &Layout,
    ) -> Result<()> {
        let offsets = sum_layout.contiguous_offsets().zip(term_layout.contiguous_offsets());
        let (CpuStorage::F32(sum), Some(((sum_start, sum_end), (start, end)))) = (sum, offsets)
        else {
            bail!("the tensors must be contiguous and of type f32")
        };
        for chunk in sum[sum_start..sum_end].chunks_mut((end - start).max(1)) {
            add_scaled(chunk, 1.0, &term.as_slice()?[start..end]);
            (self.activate)(chunk);
        }
        Ok(())
    }
}

/// `sum` must not share its storage with another tensor that is still needed.
pub fn add_in_place(sum: Tensor, term: &Tensor) -> Result<Tensor> {
    sum.inplace_op2(term, &CyclicSum { activate: |_| {} }).map(|()| sum)
}

pub struct AffineLayer {
    /// One row per output.
    pub weights: Tensor,
    pub bias: Tensor,
}

impl AffineLayer {
    pub fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        add_in_place(inputs.matmul(&self.weights.t()?)?, &self.bias)
    }

    pub fn forward_with_gelu(&self, inputs: &Tensor) -> Result<Tensor> {
        let outputs = inputs.matmul(&self.weights.t()?)?;
        outputs.inplace_op2(&self.bias, &CyclicSum { activate: apply_gelu }).map(|()| outputs)
    }
}
