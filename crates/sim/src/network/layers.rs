//! The forward and backward pass.
//!
//! A dense layer is a convolution with one window, so both are one product: the first weights meet
//! a matrix with a column for each position of each example. Stored column by column, the result is
//! also the matrix of hidden values with one column per example.

use ddcheck_linalg::single::{multiply, view};
use ddcheck_linalg::{Matrix, vectorised};
use ddcheck_model::{Network, Training, WINDOW};

use crate::Stream;
use crate::stream::normal;

/// Loops over the outputs take this many examples at once, so that they vectorise.
const STRIDE: usize = 16;

/// The sizes of a network. Its weights are one list: the first layer's, input by input with the
/// biases last; the second layer's, output by output; and the outputs' biases.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    image_side: Option<usize>,
    positions: usize,
    fan_in: usize,
    biases: bool,
    width: usize,
    pub outputs: usize,
    output_scale: f32,
}

impl Shape {
    pub fn of(model: &Network) -> Self {
        let Training { image_side, biases, width, output_scale, .. } = model.training;
        let (positions, fan_in) =
            image_side.map_or((1, model.pool[0].columns()), |side| ((side + 1 - WINDOW).pow(2), WINDOW * WINDOW));
        Self {
            image_side,
            positions,
            fan_in,
            biases,
            width,
            outputs: model.pool[1].columns(),
            output_scale: output_scale as f32,
        }
    }

    fn inputs(&self) -> usize {
        self.fan_in + usize::from(self.biases)
    }

    fn hidden(&self) -> usize {
        self.positions * self.width
    }

    /// The numbers held for each example.
    pub fn entries_per_row(&self) -> f64 {
        self.positions as f64 * (self.width + self.inputs()) as f64
    }

    /// The nominal nanoseconds of a forward pass, for each example.
    pub fn cost_per_row(&self) -> f64 {
        self.positions as f64 * (self.width + 2) as f64 * (4 + self.inputs() + self.outputs) as f64 / 35.0
    }

    fn parts<'w>(&self, weights: &'w [f32]) -> [&'w [f32]; 3] {
        let (first, rest) = weights.split_at(self.inputs() * self.width);
        let (second, biases) = rest.split_at(self.hidden() * self.outputs);
        [first, second, biases]
    }

    /// Drawn unit by unit, so that a wider layer starts from a narrower one.
    pub fn initial_weights(&self, training: &Training, stream: Stream) -> Vec<f32> {
        let (generator, deviation) = (&mut stream.generator(), training.gain / (self.fan_in as f64).sqrt());
        let (mut first, mut second) =
            (vec![0.0; self.inputs() * self.width], vec![0.0; (self.hidden() + 1) * self.outputs]);
        for unit in 0..self.width {
            let is_twin = training.is_mirrored && unit % 2 == 1;
            for at in (unit..self.fan_in * self.width).step_by(self.width) {
                first[at] = if is_twin { first[at - 1] } else { (deviation * normal(generator)) as f32 };
            }
            for at in (unit..self.hidden() * self.outputs).step_by(self.width).filter(|_| training.is_mirrored) {
                second[at] = if is_twin { -second[at - 1] } else { normal(generator) as f32 };
            }
        }
        [first, second].concat()
    }
}

/// What the first layer sees of some examples.
pub(super) struct Patches {
    examples: usize,
    entries: Vec<f32>,
}

impl Patches {
    pub fn new(shape: &Shape, inputs: &Matrix, rows: &[usize]) -> Self {
        let pixel = |input: usize, position: usize| match shape.image_side.map(|side| (side, side + 1 - WINDOW)) {
            Some((side, across)) => (position / across + input / WINDOW) * side + position % across + input % WINDOW,
            None => input,
        };
        let mut entries = Vec::with_capacity(rows.len() * shape.positions * shape.inputs());
        for (row, position) in rows.iter().flat_map(|&row| (0..shape.positions).map(move |position| (row, position))) {
            entries.extend((0..shape.fan_in).map(|input| inputs[(row, pixel(input, position))] as f32));
            entries.extend(shape.biases.then_some(1.0));
        }
        Self { examples: rows.len(), entries }
    }
}

/// Labels in the order of a pass's outputs.
pub(super) fn targets(labels: &Matrix) -> Vec<f32> {
    Matrix::from_view(labels.view().transpose()).entries().iter().map(|&label| label as f32).collect()
}

/// The values and derivatives of a network on fixed examples.
pub(super) struct Pass<'a> {
    shape: &'a Shape,
    patches: &'a Patches,
    hidden: Vec<f32>,
    outputs: Vec<f32>,
    residuals: Vec<f32>,
    hidden_gradient: Vec<f32>,
}

impl<'a> Pass<'a> {
    pub fn new(shape: &'a Shape, patches: &'a Patches) -> Self {
        let [hidden, outputs] = [shape.hidden(), shape.outputs].map(|rows| vec![0.0; rows * patches.examples]);
        Self { shape, patches, hidden, residuals: outputs.clone(), outputs, hidden_gradient: Vec::new() }
    }

    pub fn forward(&mut self, weights: &[f32]) -> &mut Self {
        let (shape, [first, second, biases]) = (self.shape, self.shape.parts(weights));
        multiply(&mut self.hidden, view(first, shape.width), view(&self.patches.entries, shape.inputs()));
        vectorised(|| self.hidden.iter_mut().for_each(|value| *value = if *value < 0.0 { 0.0 } else { *value }));
        multiply(&mut self.outputs, view(second, shape.hidden()).transpose(), view(&self.hidden, shape.hidden()));
        let (biases, scale) = (biases.repeat(STRIDE), shape.output_scale);
        for outputs in self.outputs.chunks_mut(biases.len()) {
            outputs.iter_mut().zip(&biases).for_each(|(output, bias)| *output = scale * *output + bias);
        }
        self
    }

    /// One row per example.
    pub fn outputs(&self) -> Matrix {
        let outputs = view(&self.outputs, self.shape.outputs);
        Matrix::from_fn(outputs.ncols(), outputs.nrows(), |example, output| outputs[(output, example)].into())
    }

    /// Keeps the residuals for the backward pass, and returns the mean squared error.
    pub fn compare(&mut self, targets: &[f32]) -> f64 {
        let pairs = self.outputs.iter().zip(targets);
        vectorised(|| {
            self.residuals.iter_mut().zip(pairs).for_each(|(residual, (output, target))| *residual = output - target)
        });
        let squares = striped_sums(&self.residuals, 8 * STRIDE, |residual| residual * residual);
        f64::from(squares.into_iter().sum::<f32>()) / self.patches.examples as f64
    }

    /// The gradient of half that error.
    pub fn backward(&mut self, weights: &[f32], gradient: &mut [f32]) {
        let (shape, share, [first, second, _]) =
            (self.shape, (self.patches.examples as f32).recip(), self.shape.parts(weights));
        let (first_gradient, rest) = gradient.split_at_mut(first.len());
        let (second_gradient, bias_gradient) = rest.split_at_mut(second.len());
        if shape.biases {
            let sums = striped_sums(&self.residuals, STRIDE * shape.outputs, |residual| residual);
            bias_gradient.copy_from_slice(&striped_sums(&sums, shape.outputs, |sum| share * sum));
        }
        let (residuals, factor) = (view(&self.residuals, shape.outputs), share * shape.output_scale);
        multiply(second_gradient, view(&self.hidden, shape.hidden()), residuals.transpose());
        self.hidden_gradient.resize(self.hidden.len(), 0.0);
        multiply(&mut self.hidden_gradient, view(second, shape.hidden()), residuals);
        let pairs = self.hidden_gradient.iter_mut().zip(&self.hidden);
        vectorised(|| pairs.for_each(|(slope, value)| *slope = if *value > 0.0 { *slope } else { 0.0 }));
        let patches = view(&self.patches.entries, shape.inputs());
        multiply(first_gradient, view(&self.hidden_gradient, shape.width), patches.transpose());
        first_gradient.iter_mut().chain(second_gradient).for_each(|slope| *slope *= factor);
    }
}

/// The sums of `term` over the values at each position modulo `period`.
fn striped_sums(values: &[f32], period: usize, term: impl Fn(f32) -> f32) -> Vec<f32> {
    let mut sums = vec![0.0; period];
    vectorised(|| {
        for stripe in values.chunks(period) {
            sums.iter_mut().zip(stripe).for_each(|(sum, value)| *sum += term(*value));
        }
    });
    sums
}

pub(super) fn descend(training: &Training, weights: &mut [f32], velocity: &mut [f32], gradient: &[f32]) {
    let [step_size, momentum, decay] = [training.step_size, training.momentum, training.weight_decay].map(|x| x as f32);
    // A dead unit's velocity and weights decay into subnormal numbers, which are slow.
    let flushed = |value: f32| if value.abs() < 1e-20 { 0.0 } else { value };
    vectorised(|| {
        for ((weight, velocity), slope) in weights.iter_mut().zip(velocity).zip(gradient) {
            *velocity = flushed(momentum * *velocity + slope + decay * *weight);
            *weight = flushed(*weight - step_size * *velocity);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::normal_matrix;

    /// Half the mean squared error from its definition, in double precision.
    fn loss(shape: &Shape, weights: &[f64], inputs: &Matrix, targets: &Matrix) -> f64 {
        let (first, rest) = weights.split_at(shape.inputs() * shape.width);
        let hidden = |example: usize, unit: usize, position: usize| {
            let pixel = |input: usize| match shape.image_side {
                Some(side) => (position / (side - 2) + input / 3) * side + position % (side - 2) + input % 3,
                None => input,
            };
            let value = |input: usize| if input == shape.fan_in { 1.0 } else { inputs[(example, pixel(input))] };
            (0..shape.inputs()).map(|input| first[input * shape.width + unit] * value(input)).sum::<f64>().max(0.0)
        };
        let residual = |example: usize, output: usize| {
            let term =
                |at: usize| rest[output * shape.hidden() + at] * hidden(example, at % shape.width, at / shape.width);
            let bias = if shape.biases { rest[shape.outputs * shape.hidden() + output] } else { 0.0 };
            f64::from(shape.output_scale) * (0..shape.hidden()).map(term).sum::<f64>() + bias
                - targets[(example, output)]
        };
        let residuals = Matrix::from_fn(targets.rows(), targets.columns(), residual);
        0.5 * residuals.inner(&residuals) / targets.rows() as f64
    }

    #[test]
    fn gradients_match_finite_differences() {
        for (image_side, positions, fan_in, biases, width, outputs) in
            [(None, 1, 25, true, 7, 3), (None, 1, 25, false, 37, 1), (Some(5), 9, 9, true, 4, 11)]
        {
            let shape = Shape { image_side, positions, fan_in, biases, width, outputs, output_scale: 0.5 };
            let (generator, count) =
                (&mut Stream::new(1).generator(), shape.inputs() * width + (shape.hidden() + 1) * outputs);
            let [inputs, targets, start] =
                [(21, 25), (21, outputs), (count, 1)].map(|(rows, columns)| normal_matrix(generator, rows, columns));
            let single = |matrix: &Matrix| matrix.entries().iter().map(|&entry| entry as f32).collect::<Vec<_>>();
            let (mut weights, mut gradient) = (single(&start), vec![0.0; count]);
            weights[count - outputs..].iter_mut().filter(|_| !biases).for_each(|bias| *bias = 0.0);
            let patches = Patches::new(&shape, &inputs, &Vec::from_iter(0..21));
            let mut pass = Pass::new(&shape, &patches);
            let error = pass.forward(&weights).compare(&super::targets(&targets));
            pass.backward(&weights, &mut gradient);

            let moved = |index: usize, by: f64| {
                let mut weights = start.entries().to_vec();
                weights[index] += by;
                loss(&shape, &weights, &inputs, &targets)
            };
            assert!((error / moved(0, 0.0) - 2.0).abs() < 1e-5);
            for (index, slope) in gradient.into_iter().enumerate() {
                let expected = (moved(index, 1e-6) - moved(index, -1e-6)) / 2e-6;
                assert!(
                    (f64::from(slope) - expected).abs() < 1e-4 * (1.0 + expected.abs()),
                    "{shape:?}: weight {index}"
                );
            }
        }
    }
}
