//! Trains networks. Cells that differ only in their steps are stops on one run.

mod layers;

use std::sync::{Arc, OnceLock};

use ddcheck_lang::MAX_ENTRIES;
use ddcheck_linalg::Matrix;
use ddcheck_model::{Network, Training};
use rand::RngExt;

use crate::batch::{Batch, Failure, Scratch, same, sets};
use crate::cost::Cost;
use crate::stream::normal;
use crate::table::leading_shuffle;
use crate::{Engine, Rows, Simulation, Stream, Wanted};
use layers::{Pass, Patches, Shape};

const STEPS_TO_GOAL: u64 = 1 << 5;

pub(crate) fn add_batches(simulation: &mut Simulation, cells: Vec<(usize, Network)>) {
    let alike = |left: &[Arc<Matrix>; 2], right: &[Arc<Matrix>; 2]| {
        left.iter().zip(right).all(|(left, right)| same(left, right))
    };
    let is_one_run = |left: &Network, right: &Network| {
        left.training == right.training && alike(&left.pool, &right.pool) && alike(&left.test, &right.test)
    };
    for mut cells in sets(cells, is_one_run) {
        cells.sort_by_key(|(_, model)| model.steps);
        simulation.add((Engine::Literal, Box::new(Run { cells, test: OnceLock::new() })));
    }
}

struct Run {
    /// Ascending in steps.
    cells: Vec<(usize, Network)>,
    test: OnceLock<Patches>,
}

/// The labels of these rows with their noise. Each row takes the same draws at any level of noise,
/// and the moved ones are evenly spaced, so that every first part of the rows has its exact share.
fn noisy_labels(labels: &Matrix, rows: &[usize], training: &Training, stream: Stream) -> Matrix {
    let (classes, generator) = (labels.columns(), &mut stream.generator());
    let moved_among = |count: usize| (count as f64 * training.label_noise + 0.5).floor();
    let mut noisy = Matrix::zeros(rows.len(), classes);
    for (index, &row) in rows.iter().enumerate() {
        let shift =
            generator.random_range(1..classes.max(2)) * usize::from(moved_among(index + 1) > moved_among(index));
        for class in 0..classes {
            noisy[(index, class)] =
                labels[(row, (class + shift) % classes)] + training.noise_variance.sqrt() * normal(generator);
        }
    }
    noisy
}

/// The mean squared error and the share of mistakes; NaN if training diverged.
fn score(outputs: &Matrix, labels: &Matrix) -> [f64; 2] {
    let (rows, pairs) = (labels.rows() as f64, || outputs.entries().iter().zip(labels.entries()));
    let error = pairs().map(|(output, label)| (output - label).powi(2)).sum::<f64>() / rows;
    let mistakes = match labels.columns() {
        1 => pairs().filter(|(output, label)| *output * *label <= 0.0).count(),
        _ => outputs.row_argmax().into_iter().zip(labels.row_argmax()).filter(|(said, class)| said != class).count(),
    };
    if error.is_finite() { [error, mistakes as f64 / rows] } else { [f64::NAN; 2] }
}

impl Run {
    fn stops<'a>(&'a self, wanted: &'a Wanted) -> impl Iterator<Item = &'a (usize, Network)> {
        self.cells.iter().filter(|(cell, _)| wanted.includes(*cell))
    }
}

impl Batch for Run {
    fn cells(&self) -> Vec<usize> {
        self.cells.iter().map(|(cell, _)| *cell).collect()
    }

    fn cells_interact(&self) -> bool {
        false
    }

    fn cost(&self, wanted: &Wanted) -> Cost {
        let model = &self.cells[0].1;
        let (shape, rows) = (Shape::of(model), [model.training.samples, model.test[0].rows()].map(|rows| rows as f64));
        let entries = shape.entries_per_row() * (rows[0] + rows[1] + shape.outputs as f64);
        if entries > MAX_ENTRIES as f64 {
            return f64::INFINITY.into();
        }
        let steps = self.stops(wanted).last().map_or(0, |(_, model)| model.steps) as f64 + 1.0;
        let testing = self.stops(wanted).count() as f64 * rows[1] * (50.0 + shape.cost_per_row());
        Cost { work: steps * (500.0 + 2.0 * rows[0] * shape.cost_per_row()) + testing, bytes: 12.0 * entries }
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, _: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let model = &self.cells[0].1;
        let Network { pool: [inputs, labels], test: [test_inputs, test_labels], training, .. } = model;
        let (shape, chosen) =
            (Shape::of(model), leading_shuffle(&mut stream.child(0).generator(), inputs.rows(), training.samples));
        let (patches, labels) =
            (Patches::new(&shape, inputs, &chosen), noisy_labels(labels, &chosen, training, stream.child(1)));
        let test = self.test.get_or_init(|| Patches::new(&shape, test_inputs, &Vec::from_iter(0..test_inputs.rows())));
        let (mut weights, mut pass) = (shape.initial_weights(training, stream.child(2)), Pass::new(&shape, &patches));
        let (mut velocity, mut gradient) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        let targets = layers::targets(&labels);
        let only_waits = self.stops(wanted).all(|(cell, _)| wanted.of(*cell) == STEPS_TO_GOAL);

        let (mut step, mut reached) = (0, f64::INFINITY);
        let mut error = pass.forward(&weights).compare(&targets);
        for (cell, stop) in self.stops(wanted) {
            loop {
                reached = if error <= training.goal { reached.min(step as f64) } else { reached };
                if step == stop.steps || !error.is_finite() || only_waits && reached.is_finite() {
                    break;
                }
                ddcheck_lang::Stop::check()?;
                pass.backward(&weights, &mut gradient);
                layers::descend(training, &mut weights, &mut velocity, &gradient);
                (step, error) = (step + 1, pass.forward(&weights).compare(&targets));
            }
            let mut quantities = [f64::NAN; 6];
            if error.is_finite() && !only_waits {
                let outputs = Pass::new(&shape, test).forward(&weights).outputs();
                [quantities[0], quantities[2]] = score(&outputs, test_labels);
                [quantities[1], quantities[3]] = score(&pass.outputs(), &labels);
                quantities[4] = outputs[(0, 0)];
            }
            if error.is_finite() || reached.is_finite() {
                quantities[5] = reached;
            }
            // Single precision has this many times the round-off of double.
            rows.set(*cell, (quantities, 5e8));
        }
        Ok(())
    }
}
