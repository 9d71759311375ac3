//! The affine layer.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2};

use super::parameters::{ParameterBlock, ParameterLayout};
use super::vector::{add_scaled, get_row};

#[derive(Clone, Copy)]
pub struct Linear {
    /// One row per input.
    weights: ParameterBlock,
    bias: ParameterBlock,
}

impl Linear {
    pub fn new(layout: &mut ParameterLayout, input_size: usize, output_size: usize) -> Self {
        let magnitude = (2.0 / input_size as f32).sqrt();
        Self {
            weights: layout.allocate_block(input_size, output_size, magnitude),
            bias: layout.allocate_block(1, output_size, 0.0),
        }
    }

    /// Returns one row of outputs for each row of `inputs`.
    pub fn forward(self, parameters: &[f32], inputs: ArrayView2<f32>) -> Array2<f32> {
        let values = self.bias.get_row(parameters, 0).repeat(inputs.nrows());
        let mut outputs = Array2::from_shape_vec((inputs.nrows(), self.bias.column_count), values)
            .expect("each row is a copy of the bias");
        general_mat_mul(1.0, &inputs, &self.weights.view(parameters), 1.0, &mut outputs);
        outputs
    }

    /// Adds the gradient of the weights and the bias to `gradient`.
    pub fn add_gradient(
        self,
        gradient: &mut [f32],
        inputs: ArrayView2<f32>,
        output_derivatives: &Array2<f32>,
    ) {
        let mut weight_gradient = self.weights.view_mut(gradient);
        general_mat_mul(1.0, &inputs.t(), output_derivatives, 1.0, &mut weight_gradient);
        for index in 0..output_derivatives.nrows() {
            add_scaled(self.bias.get_row_mut(gradient, 0), 1.0, get_row(output_derivatives, index));
        }
    }

    /// Adds to `gradient`, and returns the derivatives with respect to `inputs`.
    pub fn backward(
        self,
        parameters: &[f32],
        gradient: &mut [f32],
        inputs: ArrayView2<f32>,
        output_derivatives: &Array2<f32>,
    ) -> Array2<f32> {
        self.add_gradient(gradient, inputs, output_derivatives);
        let (weights, mut derivatives) =
            (self.weights.view(parameters), Array2::zeros(inputs.raw_dim()));
        general_mat_mul(1.0, output_derivatives, &weights.t(), 0.0, &mut derivatives);
        derivatives
    }

    /// Returns the outputs for one `input`. It is fast if most of `input` is 0.
    pub fn forward_sparse(self, parameters: &[f32], input: &[f32]) -> Vec<f32> {
        let mut output = self.bias.get_row(parameters, 0).to_vec();
        add_vector_product(&mut output, input, self.weights, parameters);
        output
    }

    /// Adds to `gradient`. `input` is the output of a ReLU, and the result is the derivative with
    /// respect to that ReLU's input. It is fast if most of `output_derivative` is 0.
    pub fn backward_sparse(
        self,
        parameters: &[f32],
        gradient: &mut [f32],
        input: &[f32],
        output_derivative: &[f32],
    ) -> Vec<f32> {
        add_scaled(self.bias.get_row_mut(gradient, 0), 1.0, output_derivative);
        let outputs = output_derivative.iter().copied().enumerate();
        let outputs = Vec::from_iter(outputs.filter(|&(_, derivative)| derivative != 0.0));
        let mut derivative = vec![0.0; input.len()];
        for index in (0..input.len()).filter(|&index| input[index] != 0.0) {
            let weights = self.weights.get_row(parameters, index);
            let weight_gradient = self.weights.get_row_mut(gradient, index);
            for &(column, output_derivative) in &outputs {
                weight_gradient[column] += input[index] * output_derivative;
                derivative[index] += weights[column] * output_derivative;
            }
        }
        derivative
    }
}

/// Adds the product of the row vector `input` and the matrix `weights` to `output`.
pub(super) fn add_vector_product(
    output: &mut [f32],
    input: &[f32],
    weights: ParameterBlock,
    parameters: &[f32],
) {
    // Four rows at a time save most of the loads and stores of `output`.
    let length = output.len();
    let (mut rows, mut values, mut count) = ([&parameters[..0]; 4], [0.0; 4], 0);
    for (index, &value) in input.iter().enumerate() {
        (rows[count], values[count]) = (weights.get_row(parameters, index), value);
        count += usize::from(value != 0.0);
        if count == rows.len() {
            let (first, second) = (&rows[0][..length], &rows[1][..length]);
            let (third, fourth) = (&rows[2][..length], &rows[3][..length]);
            for column in 0..length {
                output[column] += (values[0] * first[column] + values[1] * second[column])
                    + (values[2] * third[column] + values[3] * fourth[column]);
            }
            count = 0;
        }
    }
    (0..count).for_each(|index| add_scaled(output, values[index], rows[index]));
}
