//! A ridgeless sweep over the number of features, on one design.
//!
//! Below the pole the Cholesky factor of the widest design contains those of all narrower ones.
//! Above it, columns join the inverse Gram matrix by Woodbury updates. A sweep that passes the pole
//! closely factors only the square design, whose transpose is the design below the pole.

use ddcheck_linalg::{
    Cholesky, Error, Matrix, View, add_gram, apply, dot, gram, lower_gram, product_into, sum_of_squares,
    symmetric_product,
};
use ddcheck_model::Linear;

use super::ridge_path::{Spectrum, draw};
use super::{Cells, FittedNoise, Ridgeless};
use crate::batch::{Batch, Failure, Scratch};
use crate::cost::{Cost, dense_cost};
use crate::{Fidelity, Rows, Stream, Wanted};

/// Past this estimate of the Gram matrix's condition number, a point is solved by SVD.
const GRAM_LIMIT: f64 = 1e9;
/// The columns in one update are a multiple of this, which fills the tiles of the product kernel.
const BLOCK: usize = 48;

/// Cells with the same number of samples, each side sorted by features.
pub(super) struct Sweep {
    samples: usize,
    tall: Cells,
    wide: Cells,
    shares_square: bool,
    fidelity: Fidelity,
}

impl Sweep {
    pub fn new(mut cells: Cells, fidelity: Fidelity) -> Self {
        cells.sort_by_key(|(_, model)| model.features);
        let samples = cells[0].1.samples;
        let (tall, wide): (Cells, Cells) = cells.into_iter().partition(|(_, model)| model.features <= samples);
        let shares_square = is_near(samples, samples - width(&tall))
            && wide.first().is_some_and(|(_, model)| is_near(samples, model.features - samples));
        Self { samples, tall, wide, shares_square, fidelity }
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

/// Whether updates cross this many columns more cheaply than a new factorisation.
fn is_near(samples: usize, columns: usize) -> bool {
    2 * columns <= samples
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
        let first_width = if self.shares_square { self.samples } else { width(tall) };
        // The last block may reach past the last cell that is needed.
        let reach = if wide.is_empty() { first_width } else { width(&self.wide).min(width(wide) + self.samples) };
        let noise = draw(stream, (self.samples, reach), self.fidelity, scratch);
        let (x, noise) = (&scratch.design, noise.as_deref());
        let first = x.view().subcols(0, first_width);
        let below = if self.shares_square { first.transpose() } else { first };
        let inverse_factor = Cholesky::new(gram(below)).map(|factor| factor.inverse_factor());
        let tall_fits = inverse_factor.as_ref().map(|inverse| below_pole(inverse, tall, noise)).unwrap_or_default();
        for (index, (cell, model)) in tall.iter().enumerate() {
            let fit = tall_fits.get(index).map(|fit| (*fit, fit.trace));
            rows.set(*cell, measure(below, model, fit, noise)?);
        }
        let mut inverse = inverse_factor
            .filter(|_| self.shares_square && !wide.is_empty())
            .map(|factor| InverseGram::new(lower_gram(&factor), (x, self.samples), noise));
        for (cell, model) in wide {
            let features = model.features;
            let fit = inverse.as_mut().and_then(|inverse| inverse.widen_to(features)).or_else(|| {
                let factor = Cholesky::new(gram(x.view().subcols(0, features).transpose()));
                inverse = factor.map(|factor| InverseGram::new(factor.inverse(), (x, features), noise));
                inverse.as_mut()?.widen_to(features)
            });
            rows.set(*cell, measure(x.view(), model, fit, noise)?);
        }
        Ok(())
    }
}

/// A fit, and the trace of the inverse whose round-off it carries.
type Traced = (Ridgeless, f64);

/// An upper estimate of the Gram matrix's condition number, from the trace of its inverse.
fn condition(rows: usize, columns: usize, trace: f64) -> f64 {
    2.0 * (rows + columns) as f64 * trace
}

fn measure(x: View, model: &Linear, fit: Option<Traced>, noise: Option<&[f64]>) -> Result<([f64; 6], f64), Error> {
    match fit.map(|(fit, trace)| (fit, condition(model.samples, model.features, trace))) {
        Some((fit, condition)) if condition < GRAM_LIMIT => Ok((fit.fit(model).quantities(model), condition)),
        _ => Ok(Spectrum::by_svd(x.subcols(0, model.features))?.measure(model, noise)),
    }
}

/// With `XᵀX = LLᵀ`, the fitted noise is `L⁻ᵀz`, where `z` is again standard normal.
fn below_pole(inverse: &Matrix, cells: &[(usize, Linear)], noise: Option<&[f64]>) -> Vec<Ridgeless> {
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
    fits
}

/// `(XXᵀ)⁻¹` for the first `columns` of a design, less the outer product of `pending`.
struct InverseGram<'a> {
    design: &'a Matrix,
    noise: Option<&'a [f64]>,
    matrix: Matrix,
    /// Subtracted only when the next block needs it.
    pending: Matrix,
    columns: usize,
    /// The fit at each of the latest widths.
    fits: Vec<Ridgeless>,
    /// Updates keep the absolute error of the first inverse.
    first_trace: f64,
}

impl<'a> InverseGram<'a> {
    fn new(matrix: Matrix, (design, columns): (&'a Matrix, usize), noise: Option<&'a [f64]>) -> Self {
        let signal = design.column(0);
        let (dual_signal, trace) = (apply(matrix.view(), signal), matrix.diagonal().sum());
        let fitted = |noise| FittedNoise {
            energy: dot(&apply(matrix.view(), noise), noise),
            along_signal: dot(&dual_signal, noise),
            squared_residual: 0.0,
        };
        let fit = Ridgeless { lost: (1.0 - dot(&dual_signal, signal)).max(0.0), trace, noise: noise.map(fitted) };
        let pending = Matrix::zeros(design.rows(), 0);
        Self { design, noise, matrix, pending, columns, fits: vec![fit], first_trace: trace }
    }

    /// `None` when starting afresh is cheaper or more accurate. The widths asked for must not fall.
    fn widen_to(&mut self, columns: usize) -> Option<Traced> {
        let rows = self.design.rows();
        if !(is_near(rows, columns.saturating_sub(self.columns))
            && condition(rows, columns, self.first_trace) < GRAM_LIMIT)
        {
            return None;
        }
        while self.columns < columns {
            // A long block runs faster, but costs its square.
            self.widen((BLOCK * rows.div_ceil(400)).min(rows).min(self.design.columns() - self.columns))?;
        }
        Some((self.fits[self.fits.len() - 1 - (self.columns - columns)], self.first_trace))
    }

    fn widen(&mut self, count: usize) -> Option<()> {
        let (added, signal) = (self.design.view().subcols(self.columns, count), self.design.column(0));
        if self.pending.columns() > 0 {
            add_gram(&mut self.matrix, self.pending.view().transpose(), -1.0);
        }
        product_into(&mut self.pending, self.matrix.view(), added);
        let mut capacitance = symmetric_product(added.transpose(), self.pending.view());
        capacitance.add_to_diagonal(1.0);
        Cholesky::new(capacitance)?.whiten_rows(&mut self.pending);
        // The leading columns of that factor are the update for the leading added columns.
        let mut fit = self.fits[self.fits.len() - 1];
        let after = |column: usize| {
            let update = self.pending.column(column);
            let along_signal = dot(update, signal);
            (fit.trace, fit.lost) = (fit.trace - sum_of_squares(update), fit.lost + along_signal * along_signal);
            if let (Some(fitted), Some(along_noise)) = (&mut fit.noise, self.noise.map(|noise| dot(update, noise))) {
                fitted.energy -= along_noise * along_noise;
                fitted.along_signal -= along_noise * along_signal;
            }
            fit
        };
        (self.fits, self.columns) = ((0..count).map(after).collect(), self.columns + count);
        Some(())
    }
}
