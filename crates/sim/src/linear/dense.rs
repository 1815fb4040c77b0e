//! A ridgeless sweep over the number of features, on one design.
//!
//! Below the pole the Cholesky factor of the widest design contains those of all narrower ones.
//! Above it, columns join the inverse Gram matrix by Woodbury updates.

use ddcheck_linalg::{Cholesky, Error, Matrix, View, add_gram, apply, dot, gram, product, sum_of_squares};
use ddcheck_model::Linear;

use super::ridge_path::{Spectrum, draw};
use super::{Cells, FittedNoise, Ridgeless};
use crate::batch::{Batch, Failure, Scratch, dense_cost};
use crate::{Fidelity, Rows, Stream, Wanted};

/// Past this estimate of the Gram matrix's condition number, a point is solved by SVD.
const GRAM_LIMIT: f64 = 1e9;
/// Updates keep the absolute error of the first inverse, so one that has shrunk this much is redone.
const SHRINKAGE_LIMIT: f64 = 1e3;

/// Cells with the same number of samples, each side sorted by features.
pub(super) struct Sweep {
    samples: usize,
    tall: Cells,
    wide: Cells,
    fidelity: Fidelity,
}

impl Sweep {
    pub fn new(mut cells: Cells, fidelity: Fidelity) -> Self {
        cells.sort_by_key(|(_, model)| model.features);
        let samples = cells[0].1.samples;
        let (tall, wide) = cells.into_iter().partition(|(_, model)| model.features <= samples);
        Self { samples, tall, wide, fidelity }
    }

    /// The cells to compute. Those on the way are included, so that no bit depends on `wanted`.
    fn needed(&self, wanted: &Wanted) -> [&[(usize, Linear)]; 2] {
        let last = |cells: &Cells| cells.iter().rposition(|(cell, _)| wanted.includes(*cell));
        [last(&self.tall).map_or(&[], |_| &self.tall), last(&self.wide).map_or(&[], |last| &self.wide[..=last])]
    }
}

fn width(cells: &[(usize, Linear)]) -> usize {
    cells.last().map_or(0, |(_, model)| model.features)
}

impl Batch for Sweep {
    fn cells(&self) -> Vec<usize> {
        self.tall.iter().chain(&self.wide).map(|(cell, _)| *cell).collect()
    }

    fn cost(&self, wanted: &Wanted) -> f64 {
        let [tall, wide] = self.needed(wanted);
        let updates = wide.len() as f64 * (500.0 + (self.samples as f64).powi(2));
        dense_cost(self.samples, width(tall), 2.0) + dense_cost(self.samples, width(wide), 2.5) + updates
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let [tall, wide] = self.needed(wanted);
        let noise = draw(stream, (self.samples, width(tall).max(width(wide))), self.fidelity, scratch);
        let (x, noise) = (&scratch.design, noise.as_deref());
        let fits = below_pole(x, tall, noise).into_iter().chain(above_pole(x, wide, noise));
        for ((cell, model), fit) in tall.iter().chain(wide).zip(fits) {
            rows.set(*cell, measure(x.view(), model, fit, noise)?);
        }
        Ok(())
    }
}

/// An upper estimate of the Gram matrix's condition number, from the trace of its inverse.
fn condition(rows: usize, columns: usize, trace: f64) -> f64 {
    2.0 * (rows + columns) as f64 * trace
}

fn measure(x: View, model: &Linear, fit: Option<Ridgeless>, noise: Option<&[f64]>) -> Result<([f64; 6], f64), Error> {
    match fit.map(|fit| (fit, condition(model.samples, model.features, fit.trace))) {
        Some((fit, condition)) if condition < GRAM_LIMIT => Ok((fit.fit(model).quantities(model), condition)),
        _ => Ok(Spectrum::by_svd(x.subcols(0, model.features))?.measure(model, noise)),
    }
}

/// With `XᵀX = LLᵀ`, the fitted noise is `L⁻ᵀz`, where `z` is again standard normal.
fn below_pole(x: &Matrix, cells: &[(usize, Linear)], noise: Option<&[f64]>) -> Vec<Option<Ridgeless>> {
    let Some(factor) = (!cells.is_empty()).then(|| Cholesky::new(gram(x.view().subcols(0, width(cells))))).flatten()
    else {
        return vec![None; cells.len()];
    };
    let inverse = factor.inverse_factor();
    let start = |(_, model): &(usize, Linear)| Ridgeless {
        noise: noise
            .map(|z| FittedNoise { squared_residual: sum_of_squares(&z[model.features..]), ..Default::default() }),
        ..Ridgeless::default()
    };
    let mut fits: Vec<Ridgeless> = cells.iter().map(start).collect();
    for coordinate in 0..width(cells) {
        let (mut from, mut squares, mut fitted) = (coordinate, 0.0, 0.0);
        for ((_, model), fit) in cells.iter().zip(&mut fits).skip_while(|((_, model), _)| model.features <= coordinate)
        {
            let stretch = std::mem::replace(&mut from, model.features)..model.features;
            let entries = &inverse.column(coordinate)[stretch.clone()];
            squares += sum_of_squares(entries);
            fit.trace += squares;
            if let (Some(z), Some(noise)) = (noise, &mut fit.noise) {
                fitted += dot(entries, &z[stretch]);
                noise.energy += fitted * fitted;
                if coordinate == 0 {
                    noise.along_signal = fitted;
                }
            }
        }
    }
    fits.into_iter().map(Some).collect()
}

/// `(XXᵀ)⁻¹` for the first `columns` of a design.
struct InverseGram {
    matrix: Matrix,
    columns: usize,
    first_trace: f64,
}

impl InverseGram {
    fn new(x: View) -> Option<Self> {
        let matrix = Cholesky::new(gram(x.transpose()))?.inverse();
        let first_trace = matrix.diagonal().sum();
        (condition(x.nrows(), x.ncols(), first_trace) < GRAM_LIMIT).then_some(Self {
            matrix,
            columns: x.ncols(),
            first_trace,
        })
    }

    /// `None` when starting afresh is cheaper or more accurate.
    fn widened(mut self, x: View) -> Option<Self> {
        let added = x.subcols(self.columns, x.ncols() - self.columns);
        if added.ncols() == 0 {
            return Some(self);
        }
        if 2 * added.ncols() > x.nrows() {
            return None;
        }
        let mut solved = product(self.matrix.view(), added);
        let mut capacitance = product(added.transpose(), solved.view());
        capacitance.add_to_diagonal(1.0);
        Cholesky::new(capacitance)?.whiten_rows(&mut solved);
        add_gram(&mut self.matrix, solved.view().transpose(), -1.0);
        self.columns = x.ncols();
        (self.matrix.diagonal().sum::<f64>() * SHRINKAGE_LIMIT > self.first_trace).then_some(self)
    }
}

fn above_pole(x: &Matrix, cells: &[(usize, Linear)], noise: Option<&[f64]>) -> Vec<Option<Ridgeless>> {
    let mut state: Option<InverseGram> = None;
    let fit = |(_, model): &(usize, Linear)| {
        let design = x.view().subcols(0, model.features);
        state = state.take().and_then(|inverse| inverse.widened(design)).or_else(|| InverseGram::new(design));
        let inverse = &state.as_ref()?.matrix;
        let dual_signal = apply(inverse.view(), x.column(0));
        Some(Ridgeless {
            lost: (1.0 - dot(&dual_signal, x.column(0))).max(0.0),
            trace: inverse.diagonal().sum(),
            noise: noise.map(|noise| FittedNoise {
                energy: dot(&apply(inverse.view(), noise), noise),
                along_signal: dot(&dual_signal, noise),
                squared_residual: 0.0,
            }),
        })
    };
    cells.iter().map(fit).collect()
}
