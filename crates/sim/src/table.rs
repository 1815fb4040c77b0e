//! Regression on rows drawn from a table. One decomposition serves every ridge.

use std::sync::{Arc, OnceLock};

use ddcheck_linalg::{Matrix, Svd, apply, dot, gram, sum_of_squares};
use ddcheck_model::Table;
use rand::RngExt;

use crate::batch::{Batch, Failure, Scratch, same, sets};
use crate::cost::{Cost, dense_cost};
use crate::stream::normal_matrix;
use crate::{Engine, Generator, Request, Rows, Simulation, Stream, Wanted};

const ABSOLUTE_ERROR: u64 = 0b10;
/// A sum of squares from the table's moments is used if it is at least this share of its terms.
const LEAST_SHARE: f64 = 1e-7;
/// A leverage this close to one is one: the row alone fixes a direction of the fit.
const LEAST_FREEDOM: f64 = 1e-9;

pub(crate) fn add_batches(simulation: &mut Simulation, cells: Vec<(usize, Table)>, request: Request) {
    let shape =
        |model: &Table| (model.samples, model.features, model.random_columns, model.noise_columns, model.intercept);
    for cells in sets(cells, |left, right| same(&left.inputs, &right.inputs) && same(&left.labels, &right.labels)) {
        let moments = Arc::new(OnceLock::new());
        for cells in sets(cells, |left, right| shape(left) == shape(right)) {
            let Table { inputs, noise_columns, .. } = &cells[0].1;
            let is_long = inputs.rows() > 2 * inputs.columns() && *noise_columns == 0;
            let engine = request.choose(false, is_long && request.quantities & ABSOLUTE_ERROR == 0);
            if engine == Engine::Dense {
                simulation.available &= !ABSOLUTE_ERROR;
            }
            simulation
                .add((engine, Box::new(Path { cells, moments: (engine == Engine::Dense).then(|| moments.clone()) })));
        }
    }
}

/// The first `count` entries of a random order, so that a larger draw contains a smaller one.
pub(crate) fn leading_shuffle(generator: &mut Generator, size: usize, count: usize) -> Vec<usize> {
    let mut moved = std::collections::BTreeMap::new();
    let next = |place: usize| {
        let (other, own) = (generator.random_range(place..size), moved.remove(&place).unwrap_or(place));
        if other == place { own } else { moved.insert(other, own).unwrap_or(other) }
    };
    (0..count).map(next).collect()
}

/// Cells that differ only in the ridge.
struct Path {
    cells: Vec<(usize, Table)>,
    /// The Gram matrix of the columns, the labels and a column of ones, which gives the squared
    /// error on the whole table without a pass over it.
    moments: Option<Arc<OnceLock<Matrix>>>,
}

/// The rows and columns of one trial.
struct Split<'a> {
    model: &'a Table,
    rows: Vec<usize>,
    columns: Vec<usize>,
    noise: Matrix,
}

impl Split<'_> {
    fn column(&self, column: usize) -> &[f64] {
        let own = self.model.inputs.columns();
        if column < own { self.model.inputs.column(column) } else { self.noise.column(column - own) }
    }

    /// The training rows of a column, less their mean if there is an intercept, and that mean.
    fn centred(&self, column: &[f64]) -> (Vec<f64>, f64) {
        let mut values: Vec<f64> = self.rows.iter().map(|&row| column[row]).collect();
        let mut total = 0.0;
        // A second pass removes the first one's round-off, which could pass for one more rank.
        for _ in 0..2 * usize::from(self.model.intercept) {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter_mut().for_each(|value| *value -= mean);
            total += mean;
        }
        (values, total)
    }

    /// The summed squared and absolute errors on the other rows.
    fn test_errors(&self, weights: &[f64], intercept: f64) -> [f64; 2] {
        let mut errors: Vec<f64> = self.model.labels.entries().iter().map(|label| intercept - label).collect();
        for (&column, weight) in self.columns.iter().zip(weights) {
            errors.iter_mut().zip(self.column(column)).for_each(|(error, entry)| *error += weight * entry);
        }
        self.rows.iter().for_each(|&row| errors[row] = 0.0);
        [sum_of_squares(&errors), errors.iter().map(|error| error.abs()).sum()]
    }

    /// The first of those from the table's moments, unless too much of it cancels.
    fn quick_test_error(&self, moments: &OnceLock<Matrix>, weights: &[f64], intercept: f64, train: f64) -> Option<f64> {
        let Table { inputs, labels, .. } = self.model;
        let moments = moments.get_or_init(|| {
            let entries = [inputs.entries(), labels.entries(), &vec![1.0; inputs.rows()]].concat();
            gram(Matrix::new(inputs.rows(), inputs.columns() + 2, entries).view())
        });
        let mut combination = vec![0.0; inputs.columns()];
        self.columns.iter().zip(weights).for_each(|(&column, weight)| combination[column] = *weight);
        combination.extend([-1.0, intercept]);
        let used = || combination.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        let whole: f64 = used().map(|(column, weight)| weight * dot(moments.column(column), &combination)).sum();
        let terms: f64 = used().map(|(column, weight)| weight * weight * moments[(column, column)]).sum();
        (whole - train > LEAST_SHARE * terms).then_some(whole - train)
    }
}

impl Batch for Path {
    fn cells(&self) -> Vec<usize> {
        self.cells.iter().map(|(cell, _)| *cell).collect()
    }

    fn cells_interact(&self) -> bool {
        false
    }

    fn cost(&self, _: &Wanted) -> Cost {
        let Table { inputs, samples, features, noise_columns, .. } = &self.cells[0].1;
        let scored = if self.moments.is_some() { inputs.columns() } else { inputs.rows() };
        let (short, each) = (*samples.min(features), 1000 + (features * (scored + 2 * samples)) / 3);
        dense_cost(*samples, *features, 3.0)
            + dense_cost(short, short, 14.0)
            + dense_cost(inputs.rows(), *noise_columns, 0.0)
            + (self.cells.len() * each) as f64
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, _: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let model = &self.cells[0].1;
        let (size, samples, pool) = (model.inputs.rows(), model.samples, model.inputs.columns() + model.noise_columns);
        let split = Split {
            model,
            rows: leading_shuffle(&mut stream.child(0).generator(), size, samples),
            columns: match model.random_columns {
                true => leading_shuffle(&mut stream.child(1).generator(), pool, model.features),
                false => (0..model.features).collect(),
            },
            noise: normal_matrix(&mut stream.child(2).generator(), size, model.noise_columns),
        };
        let (columns, means): (Vec<_>, Vec<f64>) =
            split.columns.iter().map(|&column| split.centred(split.column(column))).unzip();
        let (labels, mean_label) = split.centred(model.labels.entries());
        let svd = Svd::quick(Matrix::new(samples, model.features, columns.concat()).view())?;
        let (coordinates, squares) =
            (apply(svd.left.view().transpose(), &labels), svd.left.clone().map(|entry| entry * entry));
        let (projected, leverages) =
            (apply(svd.left.view(), &coordinates), apply(squares.view(), &vec![1.0; coordinates.len()]));
        let (interpolates, own_leverage) =
            (svd.values.len() + usize::from(model.intercept) >= samples, f64::from(model.intercept) / samples as f64);

        for (cell, Table { ridge, .. }) in self.cells.iter().filter(|(cell, _)| wanted.includes(*cell)) {
            let penalty = ridge * samples as f64;
            let gains: Vec<f64> = svd.values.iter().map(|value| (value * value + penalty).recip()).collect();
            let duals: Vec<f64> = gains.iter().zip(&coordinates).map(|(gain, coordinate)| gain * coordinate).collect();
            let scaled: Vec<f64> = duals.iter().zip(&svd.values).map(|(dual, value)| dual * value).collect();
            let weights = apply(svd.right.view(), &scaled);
            // Where a row can be interpolated, the penalty cancels from its ratio and may be zero.
            let (mut residuals, mut spare) = (apply(svd.left.view(), &duals), apply(squares.view(), &gains));
            let mut left_out = 0.0;
            for row in 0..samples {
                let (cancelled, free) = (residuals[row] / spare[row], 1.0 - own_leverage - leverages[row]);
                if !interpolates {
                    residuals[row] = penalty * residuals[row] + labels[row] - projected[row];
                    spare[row] = penalty * spare[row] + free;
                }
                let error = if free < LEAST_FREEDOM { cancelled } else { residuals[row] / spare[row] };
                left_out += error * error / samples as f64;
            }
            let train = sum_of_squares(&residuals) * if interpolates { penalty * penalty } else { 1.0 };
            let (intercept, tested) = (mean_label - dot(&means, &weights), (size - samples) as f64);
            let quick =
                self.moments.as_ref().and_then(|moments| split.quick_test_error(moments, &weights, intercept, train));
            let [squared, absolute] =
                quick.map_or_else(|| split.test_errors(&weights, intercept), |squared| [squared, f64::NAN]);
            let gcv = samples as f64 * sum_of_squares(&residuals) / spare.iter().sum::<f64>().powi(2);
            let quantities =
                [squared / tested, absolute / tested, train / samples as f64, sum_of_squares(&weights), gcv, left_out];
            rows.set(*cell, (quantities, svd.condition().powi(2)));
        }
        Ok(())
    }
}
