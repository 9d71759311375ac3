//! A table of embeddings: floats in training, and one byte for each element in a model file.

#[derive(Clone, Copy)]
pub enum EmbeddingTable<'a, const SIZE: usize> {
    Float(&'a [f32]),
    /// The elements, and for each row the value of the integer 1.
    Quantized(&'a [i8], &'a [f32]),
}

impl<const SIZE: usize> EmbeddingTable<'_, SIZE> {
    #[inline]
    pub fn get_row(self, index: u32) -> [f32; SIZE] {
        match self {
            Self::Float(values) => values.as_chunks().0[index as usize],
            Self::Quantized(values, steps) => {
                let step = steps[index as usize];
                let row: &[i8; SIZE] = &values.as_chunks().0[index as usize];
                std::array::from_fn(|column| step * f32::from(row[column]))
            }
        }
    }
}

/// Returns the fields of [`EmbeddingTable::Quantized`] for `values`.
pub fn quantize_embeddings(values: &[f32], row_size: usize) -> (Vec<i8>, Vec<f32>) {
    let (mut integers, mut steps) = (Vec::with_capacity(values.len()), Vec::new());
    for row in values.chunks(row_size) {
        let step = row.iter().fold(1e-6, |max, value| value.abs().max(max)) / f32::from(i8::MAX);
        integers.extend(row.iter().map(|value| (value / step).round() as i8));
        steps.push(step);
    }
    (integers, steps)
}
