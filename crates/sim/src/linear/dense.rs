//! A ridgeless sweep over the number of features, on one design.
//!
//! Below the pole the Cholesky factor of the widest design contains those of all narrower ones.
//! Above it, columns join the inverse Gram matrix by Woodbury updates. A sweep that passes the pole
//! closely factors only the square design, whose transpose is the design below the pole.

use ddcheck_linalg::{Error, InverseGram, View, dot, sum_of_squares};
use ddcheck_model::Linear;

use super::ridge_path::{Spectrum, draw};
use super::{Cells, FittedNoise, Ridgeless};
use crate::batch::{Batch, Failure, Scratch};
use crate::cost::{Cost, dense_cost};
use crate::{Fidelity, Rows, Stream, Wanted};

/// Past this estimate of the Gram matrix's condition number, a point is solved by SVD.
const GRAM_LIMIT: f64 = 1e9;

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
        let noise = draw(stream, (self.samples, first_width.max(width(wide))), self.fidelity, scratch);
        let (design, noise) = (&scratch.design, noise.as_deref());
        let (x, probes) = (design.view(), Probes { signal: design.column(0), noise });
        let first = x.subcols(0, first_width);
        let below = if self.shares_square { first.transpose() } else { first };
        let (mut narrow, mut square) = (BelowPole::new(tall, noise), Ridgeless::NOTHING);
        let goes_on = self.shares_square && !wide.is_empty();
        let inverse = InverseGram::new(below.transpose(), &mut |row| {
            narrow.add(row);
            if goes_on {
                probes.add(&mut square, row, 1.0);
            }
        });
        for (index, (cell, model)) in tall.iter().enumerate() {
            let fit = narrow.fits.get(index).map(|fit| (*fit, fit.trace));
            rows.set(*cell, measure(below, model, fit, noise)?);
        }
        let start = inverse.filter(|_| goes_on).map(|inverse| Start { inverse, fit: square, columns: self.samples });
        for ((cell, model), fit) in wide.iter().zip(above_pole(x, wide, start, probes)) {
            rows.set(*cell, measure(x, model, fit, noise)?);
        }
        Ok(())
    }
}

/// A fit for each cell: from `square` as far as that reaches, and then from new starts.
fn above_pole(x: View, cells: &[(usize, Linear)], square: Option<Start>, probes: Probes) -> Vec<Option<Traced>> {
    let from_square = square.and_then(|start| start.widen(x, cells, probes));
    let mut fits: Vec<_> = from_square.into_iter().flatten().map(Some).collect();
    while let left @ [(_, next), ..] = &cells[fits.len()..] {
        match Start::new(x.subcols(0, next.features), probes).and_then(|start| start.widen(x, left, probes)) {
            Some(reached) => fits.extend(reached.into_iter().map(Some)),
            None => fits.push(None),
        }
    }
    fits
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
struct BelowPole<'a> {
    cells: &'a [(usize, Linear)],
    noise: Option<&'a [f64]>,
    trace: f64,
    fitted: Vec<f64>,
    /// Of the cells that the rows so far have reached.
    fits: Vec<Ridgeless>,
}

impl<'a> BelowPole<'a> {
    fn new(cells: &'a [(usize, Linear)], noise: Option<&'a [f64]>) -> Self {
        Self { cells, noise, trace: 0.0, fitted: vec![0.0; width(cells)], fits: Vec::with_capacity(cells.len()) }
    }

    /// Takes the next row of `L⁻¹`.
    fn add(&mut self, row: &[f64]) {
        let features = row.len();
        self.trace += sum_of_squares(row);
        if let Some(z) = self.noise {
            self.fitted.iter_mut().zip(row).for_each(|(fitted, entry)| *fitted += z[features - 1] * entry);
        }
        while self.cells.get(self.fits.len()).is_some_and(|(_, model)| model.features == features) {
            let noise = self.noise.map(|z| FittedNoise {
                energy: sum_of_squares(&self.fitted),
                along_signal: self.fitted[0],
                squared_residual: sum_of_squares(&z[features..]),
            });
            self.fits.push(Ridgeless { lost: 0.0, trace: self.trace, noise });
        }
    }
}

/// Above the pole, a fit is made of the quadratic forms of `(XXᵀ)⁻¹` in these.
#[derive(Clone, Copy)]
struct Probes<'a> {
    signal: &'a [f64],
    noise: Option<&'a [f64]>,
}

impl Probes<'_> {
    /// Follows a change of the inverse by `sign` times the outer product of `vector`, whose missing entries are zero.
    fn add(&self, fit: &mut Ridgeless, vector: &[f64], sign: f64) {
        let along = |probe: &[f64]| dot(vector, &probe[..vector.len()]);
        let along_signal = along(self.signal);
        fit.trace += sign * sum_of_squares(vector);
        fit.lost -= sign * along_signal * along_signal;
        if let Some(along_noise) = self.noise.map(along) {
            let fitted = fit.noise.get_or_insert_default();
            fitted.energy += sign * along_noise * along_noise;
            fitted.along_signal += sign * along_noise * along_signal;
        }
    }
}

/// The fit of a design's first `columns`, from which updates go on.
struct Start {
    inverse: InverseGram,
    fit: Ridgeless,
    columns: usize,
}

impl Start {
    fn new(x: View, probes: Probes) -> Option<Self> {
        let mut fit = Ridgeless::NOTHING;
        let inverse = InverseGram::new(x, &mut |row| probes.add(&mut fit, row, 1.0))?;
        Some(Self { inverse, fit, columns: x.ncols() })
    }

    /// The fits of the leading cells, up to where starting afresh is cheaper or more accurate; `None` for no cell.
    fn widen(self, x: View, cells: &[(usize, Linear)], probes: Probes) -> Option<Vec<Traced>> {
        let Self { inverse, mut fit, columns } = self;
        let (rows, first_trace, mut last) = (x.nrows(), fit.trace, columns);
        let is_reached = |(_, model): &&(usize, Linear)| {
            let step = model.features - std::mem::replace(&mut last, model.features);
            is_near(rows, step) && condition(rows, model.features, first_trace) < GRAM_LIMIT
        };
        let reached = &cells[..cells.iter().take_while(is_reached).count()];
        fit.lost = fit.lost.max(0.0);
        let mut by_width = vec![fit];
        inverse.widen(x.subcols(columns, reached.last()?.1.features - columns), &mut |update| {
            probes.add(&mut fit, update, -1.0);
            by_width.push(fit);
        })?;
        Some(reached.iter().map(|(_, model)| (by_width[model.features - columns], first_trace)).collect())
    }
}
