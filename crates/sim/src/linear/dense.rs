//! A ridgeless sweep over the number of features, on one design.
//!
//! Below the pole the Cholesky factor of the widest design contains those of all narrower ones.
//! Above it, columns join the inverse Gram matrix by Woodbury updates.

use ddcheck_linalg::{
    Cholesky, Error, Matrix, View, add_gram, apply, dot, gram, product_into, sum_of_squares, symmetric_product,
};
use ddcheck_model::Linear;

use super::ridge_path::{Spectrum, draw};
use super::{Cells, FittedNoise, Ridgeless};
use crate::batch::{Batch, Failure, Scratch};
use crate::cost::{Cost, dense_cost};
use crate::{Fidelity, Rows, Stream, Wanted};

/// Past this estimate of the Gram matrix's condition number, a point is solved by SVD.
const GRAM_LIMIT: f64 = 1e9;
/// Updates keep the absolute error of the first inverse, so one that has shrunk this much is redone.
const SHRINKAGE_LIMIT: f64 = 1e3;
/// The columns in one update, at moderate sizes.
const BLOCK: usize = 64;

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

    fn cost(&self, wanted: &Wanted) -> Cost {
        let [tall, wide] = self.needed(wanted);
        let updates = 100.0 * wide.len() as f64;
        dense_cost(self.samples, width(tall), 2.0) + dense_cost(self.samples, width(wide), 2.5) + updates
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let [tall, wide] = self.needed(wanted);
        // The last block may reach past the last cell that is needed.
        let reach = if wide.is_empty() { width(tall) } else { width(&self.wide).min(width(wide) + self.samples) };
        let noise = draw(stream, (self.samples, reach), self.fidelity, scratch);
        let (x, noise) = (&scratch.design, noise.as_deref());
        let fits = below_pole(x, tall, noise).into_iter().chain(above_pole(x, (&self.wide, wide.len()), noise));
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

/// `(XXᵀ)⁻¹` for the first `columns` of a design, less the outer product of `pending`.
struct InverseGram {
    matrix: Matrix,
    /// Subtracted only when the next block needs it.
    pending: Matrix,
    columns: usize,
    fit: Ridgeless,
    first_trace: f64,
}

impl InverseGram {
    fn new(x: View, signal: &[f64], noise: Option<&[f64]>) -> Option<Self> {
        let matrix = Cholesky::new(gram(x.transpose()))?.inverse();
        let (dual_signal, trace) = (apply(matrix.view(), signal), matrix.diagonal().sum());
        let fitted = |noise| FittedNoise {
            energy: dot(&apply(matrix.view(), noise), noise),
            along_signal: dot(&dual_signal, noise),
            squared_residual: 0.0,
        };
        let fit = Ridgeless { lost: (1.0 - dot(&dual_signal, signal)).max(0.0), trace, noise: noise.map(fitted) };
        let (pending, is_conditioned) =
            (Matrix::zeros(x.nrows(), 0), condition(x.nrows(), x.ncols(), trace) < GRAM_LIMIT);
        is_conditioned.then_some(Self { matrix, pending, columns: x.ncols(), fit, first_trace: trace })
    }

    /// The fit after each further column of `x`; `None` when starting afresh is more accurate.
    fn widen(&mut self, x: View, signal: &[f64], noise: Option<&[f64]>) -> Option<Vec<Ridgeless>> {
        let added = x.subcols(self.columns, x.ncols() - self.columns);
        if self.pending.columns() > 0 {
            add_gram(&mut self.matrix, self.pending.view().transpose(), -1.0);
        }
        product_into(&mut self.pending, self.matrix.view(), added);
        let mut capacitance = symmetric_product(added.transpose(), self.pending.view());
        capacitance.add_to_diagonal(1.0);
        Cholesky::new(capacitance)?.whiten_rows(&mut self.pending);
        // The leading columns of that factor are the update for the leading added columns.
        let after = |column: usize| {
            let (update, fit) = (self.pending.column(column), &mut self.fit);
            let along_signal = dot(update, signal);
            (fit.trace, fit.lost) = (fit.trace - sum_of_squares(update), fit.lost + along_signal * along_signal);
            if let (Some(fitted), Some(along_noise)) = (&mut fit.noise, noise.map(|noise| dot(update, noise))) {
                fitted.energy -= along_noise * along_noise;
                fitted.along_signal -= along_noise * along_signal;
            }
            *fit
        };
        let fits = (0..added.ncols()).map(after).collect();
        self.columns = x.ncols();
        (self.fit.trace * SHRINKAGE_LIMIT > self.first_trace).then_some(fits)
    }
}

/// How many of these cells one update from `columns` reaches. A long block runs faster, but costs
/// its square.
fn block_length(samples: usize, columns: usize, cells: &[(usize, Linear)]) -> usize {
    let reach = (samples / 16).max(BLOCK.min(samples));
    let first = usize::from(2 * (cells[0].1.features - columns) <= samples);
    cells.partition_point(|(_, model)| model.features <= columns + reach).max(first)
}

/// The fits of the first `needed` cells, and maybe of more.
fn above_pole(
    x: &Matrix,
    (cells, needed): (&[(usize, Linear)], usize),
    noise: Option<&[f64]>,
) -> Vec<Option<Ridgeless>> {
    let (mut state, mut fits): (Option<InverseGram>, _) = (None, Vec::new());
    while fits.len() < needed {
        let (rest, leading) = (&cells[fits.len()..], |columns| x.view().subcols(0, columns));
        let widened = state.as_mut().and_then(|inverse| {
            let (start, before) = (inverse.columns, inverse.fit);
            let block = Some(&rest[..block_length(x.rows(), start, rest)]).filter(|block| !block.is_empty())?;
            let after = if width(block) > start {
                inverse.widen(leading(width(block)), x.column(0), noise)?
            } else {
                Vec::new()
            };
            Some(block.iter().map(move |(_, model)| {
                Some((model.features - start).checked_sub(1).map_or(before, |column| after[column]))
            }))
        });
        match widened {
            Some(block) => fits.extend(block),
            None => {
                state = InverseGram::new(leading(rest[0].1.features), x.column(0), noise);
                fits.push(state.as_ref().map(|inverse| inverse.fit));
            }
        }
    }
    fits
}
