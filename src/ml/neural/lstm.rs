//! A bidirectional LSTM layer over a batch of sequences. Its input gate is the complement of its
//! forget gate, which saves a quarter of the work.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, s};

use super::linear::{Linear, add_vector_product};
use super::parameters::{ParameterBlock, ParameterLayout};
use super::vector::{approximate_tanh, get_row, get_row_mut};

/// The forget gate, the output gate and the candidate value.
const GATE_COUNT: usize = 3;
/// For fewer rows, packing the weights for a matrix product costs more than it saves.
const MIN_MATRIX_PRODUCT_ROWS: usize = 3;

/// Assigns a matrix row to each position of each sequence. The rows of a position are consecutive.
pub struct PackedBatch {
    /// The first row of each position, followed by the row count.
    offsets: Vec<usize>,
}

/// The rows of one position, and the rows of the position that a direction reads before it.
struct LstmStep {
    rows: Range<usize>,
    /// They correspond to the first of `rows`. The sequences of the other rows start here.
    previous_rows: Range<usize>,
}

impl LstmStep {
    fn get_continued_rows(&self) -> Range<usize> {
        self.rows.start..self.rows.start + self.previous_rows.len()
    }
}

impl PackedBatch {
    /// `lengths` must be in descending order.
    pub fn new(lengths: &[usize]) -> Self {
        let mut offsets = vec![0];
        for position in 0..lengths.first().copied().unwrap_or(0) {
            offsets.push(offsets[position] + lengths.partition_point(|&length| length > position));
        }
        Self { offsets }
    }

    pub fn row_count(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    pub fn get_row_index(&self, sequence: usize, position: usize) -> usize {
        self.offsets[position] + sequence
    }

    fn list_steps(&self, is_reversed: bool) -> Vec<LstmStep> {
        let mut positions = Vec::from_iter(self.offsets.array_windows().map(|&[a, b]| a..b));
        if is_reversed {
            positions.reverse();
        }
        let mut previous = 0..0;
        let create_step = |rows: Range<usize>| {
            let previous = std::mem::replace(&mut previous, rows.clone());
            let previous_rows = previous.start..previous.start + previous.len().min(rows.len());
            LstmStep { rows, previous_rows }
        };
        positions.into_iter().map(create_step).collect()
    }
}

#[derive(Clone, Copy)]
struct LstmDirection {
    input: Linear,
    recurrent: ParameterBlock,
    is_reversed: bool,
}

/// The activations of one direction, with one row per row of the batch.
struct DirectionTrace {
    gates: Array2<f32>,
    cells: Array2<f32>,
    outputs: Array2<f32>,
}

#[derive(Clone, Copy)]
pub struct BiLstm([LstmDirection; 2]);

/// What [`BiLstm::backward`] needs of the forward pass.
pub struct BiLstmTrace([DirectionTrace; 2]);

impl BiLstm {
    pub fn new(layout: &mut ParameterLayout, input_size: usize, state_size: usize) -> Self {
        let (gate_size, magnitude) = (GATE_COUNT * state_size, (state_size as f32).powf(-0.5));
        Self([false, true].map(|is_reversed| LstmDirection {
            input: Linear::new(layout, input_size, gate_size),
            recurrent: layout.allocate_block(state_size, gate_size, magnitude),
            is_reversed,
        }))
    }

    /// Returns, for each row of `inputs`, the left-to-right state and then the right-to-left one.
    pub fn forward(
        &self,
        parameters: &[f32],
        batch: &PackedBatch,
        inputs: ArrayView2<f32>,
    ) -> (Array2<f32>, BiLstmTrace) {
        let traces = self.0.map(|direction| direction.forward(parameters, batch, inputs));
        let state_size = self.0[0].recurrent.row_count;
        let mut outputs = Array2::zeros((inputs.nrows(), 2 * state_size));
        outputs.slice_mut(s![.., ..state_size]).assign(&traces[0].outputs);
        outputs.slice_mut(s![.., state_size..]).assign(&traces[1].outputs);
        (outputs, BiLstmTrace(traces))
    }

    /// Adds to `gradient`, and returns the derivatives with respect to `inputs`.
    pub fn backward(
        &self,
        parameters: &[f32],
        gradient: &mut [f32],
        batch: &PackedBatch,
        (inputs, BiLstmTrace(traces)): (ArrayView2<f32>, BiLstmTrace),
        output_derivatives: &Array2<f32>,
    ) -> Array2<f32> {
        let mut input_derivatives = Array2::zeros(inputs.raw_dim());
        for (index, (direction, trace)) in self.0.iter().zip(traces).enumerate() {
            let state_size = direction.recurrent.row_count;
            let derivatives =
                output_derivatives.slice(s![.., index * state_size..(index + 1) * state_size]);
            let mut state_derivatives = Array2::zeros(derivatives.raw_dim());
            state_derivatives.assign(&derivatives);
            let gates = direction.backward(parameters, gradient, batch, trace, state_derivatives);
            input_derivatives += &direction.input.backward(parameters, gradient, inputs, &gates);
        }
        input_derivatives
    }
}

fn split_gates(gates: &mut [f32], size: usize) -> [&mut [f32]; GATE_COUNT] {
    let (forget, rest) = gates.split_at_mut(size);
    let (output, candidate) = rest.split_at_mut(size);
    [forget, output, &mut candidate[..size]]
}

impl LstmDirection {
    fn forward(
        self,
        parameters: &[f32],
        batch: &PackedBatch,
        inputs: ArrayView2<f32>,
    ) -> DirectionTrace {
        let size = self.recurrent.row_count;
        let mut gates = self.input.forward(parameters, inputs);
        let [mut cells, mut outputs] = [(); 2].map(|()| Array2::zeros((inputs.nrows(), size)));
        let mut previous_cell = vec![0.0; size];
        for step in batch.list_steps(self.is_reversed) {
            if step.previous_rows.len() >= MIN_MATRIX_PRODUCT_ROWS {
                let states = outputs.slice(s![step.previous_rows.clone(), ..]);
                let mut gates = gates.slice_mut(s![step.get_continued_rows(), ..]);
                general_mat_mul(1.0, &states, &self.recurrent.view(parameters), 1.0, &mut gates);
            } else {
                for (row, previous) in step.rows.clone().zip(step.previous_rows.clone()) {
                    let (gates, state) =
                        (get_row_mut(&mut gates, row), get_row(&outputs, previous));
                    add_vector_product(gates, state, self.recurrent, parameters);
                }
            }
            let mut previous_rows = step.previous_rows;
            for row in step.rows {
                match previous_rows.next() {
                    Some(previous) => previous_cell.copy_from_slice(get_row(&cells, previous)),
                    None => previous_cell.fill(0.0),
                }
                let (cell, state) = (get_row_mut(&mut cells, row), get_row_mut(&mut outputs, row));
                update_cell(get_row_mut(&mut gates, row), &previous_cell, cell, state);
            }
        }
        DirectionTrace { gates, cells, outputs }
    }

    /// Adds to the gradient of the recurrent weights, and returns the derivatives with respect to
    /// the gates before their activation.
    fn backward(
        self,
        parameters: &[f32],
        gradient: &mut [f32],
        batch: &PackedBatch,
        DirectionTrace { mut gates, cells, outputs }: DirectionTrace,
        mut state_derivatives: Array2<f32>,
    ) -> Array2<f32> {
        let size = self.recurrent.row_count;
        let mut transposed = Array2::zeros((GATE_COUNT * size, size));
        transposed.assign(&self.recurrent.view(parameters).t());
        let mut previous_states = Array2::zeros(outputs.raw_dim());
        // One row per sequence, which each step updates to the derivative of the previous cell.
        let mut cell_derivatives = Array2::zeros(outputs.raw_dim());
        let zeros = vec![0.0; size];
        for step in batch.list_steps(self.is_reversed).into_iter().rev() {
            let mut previous_rows = step.previous_rows.clone();
            for (sequence, row) in step.rows.clone().enumerate() {
                let previous_cell =
                    previous_rows.next().map_or(&*zeros, |row| get_row(&cells, row));
                differentiate_cell(
                    get_row_mut(&mut gates, row),
                    [previous_cell, get_row(&cells, row)],
                    get_row(&state_derivatives, row),
                    get_row_mut(&mut cell_derivatives, sequence),
                );
            }
            let (rows, previous_rows) =
                (s![step.get_continued_rows(), ..], s![step.previous_rows, ..]);
            let mut derivatives = state_derivatives.slice_mut(previous_rows);
            general_mat_mul(1.0, &gates.slice(rows), &transposed, 1.0, &mut derivatives);
            previous_states.slice_mut(rows).assign(&outputs.slice(previous_rows));
        }
        let mut weight_gradient = self.recurrent.view_mut(gradient);
        general_mat_mul(1.0, &previous_states.t(), &gates, 1.0, &mut weight_gradient);
        gates
    }
}

/// Activates `gates` in place, and computes `cell` and `state`.
fn update_cell(gates: &mut [f32], previous_cell: &[f32], cell: &mut [f32], state: &mut [f32]) {
    let size = cell.len();
    let (sigmoid_gates, candidates) = gates.split_at_mut(2 * size);
    sigmoid_gates.iter_mut().for_each(|gate| *gate = 0.5 + 0.5 * approximate_tanh(0.5 * *gate));
    candidates.iter_mut().for_each(|value| *value = approximate_tanh(*value));
    let [forget, output, candidate] = split_gates(gates, size);
    let (previous_cell, state) = (&previous_cell[..size], &mut state[..size]);
    for index in 0..size {
        cell[index] = candidate[index] + forget[index] * (previous_cell[index] - candidate[index]);
        state[index] = output[index] * approximate_tanh(cell[index]);
    }
}

/// Replaces the activated `gates` by the derivatives with respect to their inputs, and
/// `cell_derivative` by the derivative with respect to the previous cell.
fn differentiate_cell(
    gates: &mut [f32],
    [previous_cell, cell]: [&[f32]; 2],
    state_derivative: &[f32],
    cell_derivative: &mut [f32],
) {
    let size = cell.len();
    let [forgets, outputs, candidates] = split_gates(gates, size);
    let (previous_cell, state_derivative) = (&previous_cell[..size], &state_derivative[..size]);
    let cell_derivative = &mut cell_derivative[..size];
    for index in 0..size {
        let (forget, output) = (forgets[index], outputs[index]);
        let (candidate, activation) = (candidates[index], approximate_tanh(cell[index]));
        let derivative = cell_derivative[index]
            + state_derivative[index] * output * (1.0 - activation * activation);
        forgets[index] = derivative * (previous_cell[index] - candidate) * forget * (1.0 - forget);
        outputs[index] = state_derivative[index] * activation * output * (1.0 - output);
        candidates[index] = derivative * (1.0 - forget) * (1.0 - candidate * candidate);
        cell_derivative[index] = derivative * forget;
    }
}
