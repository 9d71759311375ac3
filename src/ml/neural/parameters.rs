//! The positions of matrices in a network's parameter slice.

use std::ops::Range;

use fastrand::Rng;
use ndarray::{ArrayView2, ArrayViewMut2};

/// A row-major matrix within the parameters, or within their gradient.
#[derive(Clone, Copy, Debug)]
pub struct ParameterBlock {
    offset: usize,
    pub row_count: usize,
    pub column_count: usize,
}

impl ParameterBlock {
    pub fn range(self) -> Range<usize> {
        self.offset..self.offset + self.row_count * self.column_count
    }

    #[inline]
    pub fn get_row_range(self, index: usize) -> Range<usize> {
        let start = self.offset + index * self.column_count;
        start..start + self.column_count
    }

    #[inline]
    pub fn get_row(self, parameters: &[f32], index: usize) -> &[f32] {
        &parameters[self.get_row_range(index)]
    }

    #[inline]
    pub fn get_row_mut(self, parameters: &mut [f32], index: usize) -> &mut [f32] {
        &mut parameters[self.get_row_range(index)]
    }

    pub(super) fn view(self, parameters: &[f32]) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.row_count, self.column_count), &parameters[self.range()])
            .expect("the range has one element per cell")
    }

    pub(super) fn view_mut(self, parameters: &mut [f32]) -> ArrayViewMut2<'_, f32> {
        let shape = (self.row_count, self.column_count);
        ArrayViewMut2::from_shape(shape, &mut parameters[self.range()])
            .expect("the range has one element per cell")
    }
}

/// Assigns consecutive ranges to blocks. The order of allocation is part of a model's format.
#[derive(Clone, Default)]
pub struct ParameterLayout {
    /// Each block with the maximum magnitude of its initial values.
    blocks: Vec<(ParameterBlock, f32)>,
}

impl ParameterLayout {
    pub fn allocate_block(
        &mut self,
        row_count: usize,
        column_count: usize,
        initial_magnitude: f32,
    ) -> ParameterBlock {
        let block = ParameterBlock { offset: self.parameter_count(), row_count, column_count };
        self.blocks.push((block, initial_magnitude));
        block
    }

    pub fn parameter_count(&self) -> usize {
        self.blocks.last().map_or(0, |(block, _)| block.range().end)
    }

    /// Returns uniformly distributed initial values, which are the same on every call.
    pub fn initialize_parameters(&self) -> Vec<f32> {
        let mut rng = Rng::with_seed(1);
        let magnitudes = (self.blocks.iter())
            .flat_map(|&(block, magnitude)| block.range().map(move |_| magnitude));
        magnitudes.map(|magnitude| magnitude * (2.0 * rng.f32() - 1.0)).collect()
    }
}
