//! Regression on the Golub–Kahan form of the design.
//!
//! Rotations that keep the first axis, and so the signal, turn an n × d Gaussian matrix into an
//! upper bidiagonal one with independent entries: χ with n, n − 1, … degrees of freedom on the
//! diagonal and d − 1, d − 2, … beside it. Noise stays standard normal. The fit is then solved in
//! O(min(n, d)).

use std::collections::{BTreeMap, BTreeSet};

use ddcheck_model::Linear;

use super::{Cells, Fit, FittedNoise, Ridgeless};
use crate::batch::{Batch, Failure, Scratch};
use crate::bidiagonal::{ColumnChain, RowChain};
use crate::chi_squared::chi_squared;
use crate::chi_table::{Chi, ChiTable, Window, lay_out};
use crate::cost::{Cost, chain_cost};
use crate::null_space::ExtraDesigns;
use crate::stream::fill_normal;
use crate::{Fidelity, Rows, Stream, Wanted};

/// Where one design's entries lie in the two tables.
pub(crate) struct Placement([Window; 2]);

impl Placement {
    /// Places designs of these shapes so that they share their draws.
    pub fn of(shapes: &[(usize, usize)]) -> Vec<Self> {
        let ranges = |last: fn(usize, usize) -> usize| -> Vec<_> {
            shapes.iter().map(|&(n, d)| last(n, d) - n.min(d)..last(n, d)).collect()
        };
        let (diagonals, besides) = (lay_out(&ranges(|n, _| n + 1)), lay_out(&ranges(|_, d| d)));
        diagonals.into_iter().zip(besides).map(|(diagonal, beside)| Self([diagonal, beside])).collect()
    }

    pub fn draw<'a>(&self, stream: Stream, [diagonal, beside]: &'a mut [ChiTable; 2]) -> Design<'a> {
        Design {
            diagonal: diagonal.draws(stream.child(0), &self.0[0]),
            beside: beside.draws(stream.child(1), &self.0[1]),
        }
    }
}

/// A bidiagonal design, listed from its last row to its first.
pub(crate) struct Design<'a> {
    diagonal: &'a [Chi],
    beside: &'a [Chi],
}

impl Design<'_> {
    fn rows(&self) -> impl DoubleEndedIterator<Item = (&Chi, &Chi)> + ExactSizeIterator {
        self.diagonal.iter().zip(self.beside)
    }

    fn is_wide(&self) -> bool {
        self.beside.first().is_none_or(|last| last.value > 0.0)
    }

    pub fn ridgeless(&self) -> Ridgeless {
        let mut trace = 0.0;
        if !self.is_wide() {
            let mut row_norm = 0.0;
            for (a, b) in self.rows() {
                row_norm = a.inverse.powi(2) + (b.value * a.inverse).powi(2) * row_norm;
                trace += row_norm;
            }
            return Ridgeless { lost: 0.0, trace, noise: None };
        }
        // `tail` is the squared norm of the null vector from this entry on, over this entry's square.
        let (mut tail, mut correction) = (1.0, 0.0);
        for (a, b) in self.rows() {
            let (ratio, term) = ((a.value * b.inverse).powi(2), tail * b.inverse.powi(2));
            trace += term;
            correction = ratio * (correction + term * tail);
            tail = 1.0 + ratio * tail;
        }
        Ridgeless { lost: tail.recip(), trace: trace - correction / tail, noise: None }
    }

    /// The minimum-norm fit to `noise`, given one entry per row; the residual is left at zero.
    pub fn fit_noise(&self, noise: &[f64]) -> FittedNoise {
        let (mut entry, mut energy) = (0.0, 0.0);
        if !self.is_wide() {
            for ((a, b), noise) in self.rows().zip(noise) {
                entry = noise * a.inverse - b.value * a.inverse * entry;
                energy += entry * entry;
            }
            return FittedNoise { energy, along_signal: entry, squared_residual: 0.0 };
        }
        // Interpolate without the first column, then project the null vector out.
        let (mut null, mut null_energy, mut overlap) = (1.0_f64, 1.0, 0.0);
        for ((a, b), noise) in self.rows().zip(&noise[..self.diagonal.len()]).rev() {
            let ratio = a.value * b.inverse;
            entry = noise * b.inverse - ratio * entry;
            energy += entry * entry;
            // Stopping here keeps subnormal numbers, which are slow, out of the loop.
            if null.abs() > 1e-100 {
                null *= -ratio;
                null_energy += null * null;
                overlap += null * entry;
            }
        }
        let along_signal = -overlap / null_energy;
        FittedNoise { energy: energy + along_signal * overlap, along_signal, squared_residual: 0.0 }
    }

    /// The means of a ridge fit, given the signal's share in the null space. The rest of the signal
    /// is as likely to lie along any singular vector, and is averaged over those.
    fn averaged_ridge(&self, model: &Linear, lost: f64) -> Fit {
        let Linear { signal_energy, noise_variance, .. } = *model;
        let penalty = model.penalty();
        let mut rows = RowChain::new(penalty);
        self.rows().for_each(|(a, b)| rows.step((a.value.powi(2), b.value.powi(2))));
        let rank = self.diagonal.len();
        let shrunk = penalty * penalty * rows.trace_of_square;
        let damped = rows.trace - penalty * rows.trace_of_square;
        let per_mode = signal_energy * (1.0 - lost) / rank as f64;
        let bias = signal_energy * lost + per_mode * shrunk;
        let variance = noise_variance * damped;
        // The null space adds nothing to the residual, so that may be averaged over all directions.
        let per_direction = signal_energy / model.features as f64;
        Fit {
            risk: bias + variance,
            bias,
            variance,
            squared_residual: per_direction * penalty * penalty * damped
                + noise_variance * (shrunk + (model.samples - rank) as f64),
            squared_norm: per_mode * (rank as f64 - penalty * (rows.trace + damped)) + variance,
        }
    }

    /// Solves `(BBᵀ + penalty·I)x = y` and takes `w = Bᵀx`. `squared_residual` is that of the noise in the spare rows.
    fn ridge(&self, model: &Linear, noise: &[f64], squared_residual: f64) -> Fit {
        let Linear { signal_energy, noise_variance, .. } = *model;
        let (penalty, amplitude, deviation) = (model.penalty(), signal_energy.sqrt(), noise_variance.sqrt());
        let (mut rows, mut columns) = (RowChain::new(penalty), ColumnChain::new(penalty));
        let mut eliminated = Vec::with_capacity(self.diagonal.len());
        let mut carried = 0.0;
        for (index, (a, b)) in self.rows().enumerate() {
            let squares = (a.value.powi(2), b.value.powi(2));
            rows.step(squares);
            columns.step(squares);
            let dual = (deviation * noise[index] - b.value * carried) * rows.inverse_pivot;
            carried = a.value * dual;
            eliminated.push((dual, rows.inverse_pivot, rows.remainder[0]));
        }
        let variance = noise_variance * (rows.trace - penalty * rows.trace_of_square);
        let bias = signal_energy * (penalty / columns.value).powi(2) * columns.slope;
        let (first, unfitted) = (self.diagonal[self.diagonal.len() - 1].value, rows.remainder[0]);
        let fitted = first * first * rows.inverse_pivot;
        let mut dual = eliminated[eliminated.len() - 1].0 + amplitude * first * rows.inverse_pivot;
        let (mut dual_energy, mut energy) = (dual * dual, 0.0);
        let mut spill = self.beside[self.beside.len() - 1].value * dual;
        for ((a, b), &(own, inverse_pivot, remainder)) in self.rows().zip(&eliminated).rev().skip(1) {
            energy += (a.value * own + spill * remainder).powi(2);
            dual = own - a.value * inverse_pivot * spill;
            dual_energy += dual * dual;
            spill = b.value * dual;
        }
        energy += spill * spill;
        Fit {
            risk: energy + (carried - amplitude * unfitted).powi(2),
            bias,
            variance,
            squared_residual: penalty * penalty * dual_energy + noise_variance * squared_residual,
            squared_norm: energy + (carried + amplitude * fitted).powi(2),
        }
    }
}

/// Any cells; those with degrees of freedom in common share their draws.
pub(super) struct Sweep {
    cells: Vec<Cell>,
    fidelity: Fidelity,
}

struct Cell {
    index: usize,
    model: Linear,
    placement: Placement,
    extra: Option<ExtraDesigns>,
}

impl Sweep {
    pub fn new(cells: Cells, fidelity: Fidelity) -> Self {
        let shapes: Vec<_> = cells.iter().map(|(_, model)| (model.samples, model.features)).collect();
        let placed = cells.into_iter().zip(Placement::of(&shapes));
        let cell = |((index, model), placement): ((usize, Linear), Placement)| {
            let extra = ExtraDesigns::of(model.samples, model.features, model.samples / 2);
            Cell { index, model, placement, extra: extra.filter(|_| fidelity == Fidelity::Mean) }
        };
        Self { cells: placed.map(cell).collect(), fidelity }
    }

    fn wanted<'a>(&'a self, wanted: &'a Wanted) -> impl Iterator<Item = &'a Cell> {
        self.cells.iter().filter(|cell| wanted.includes(cell.index))
    }
}

fn rank(model: &Linear) -> usize {
    model.samples.min(model.features)
}

impl Batch for Sweep {
    fn cells(&self) -> Vec<usize> {
        self.cells.iter().map(|cell| cell.index).collect()
    }

    fn cells_interact(&self) -> bool {
        false
    }

    fn cost(&self, wanted: &Wanted) -> Cost {
        let mut ends: Vec<_> = self.wanted(wanted).map(|cell| (cell.model.features, rank(&cell.model))).collect();
        ends.sort_unstable();
        let fresh = |pair: &[(usize, usize)]| (pair[1].0 - pair[0].0).min(pair[1].1);
        let draws = 32
            + ends[0].1
            + ends.windows(2).map(fresh).sum::<usize>()
            + ends.iter().fold(0, |most, end| end.1.max(most));
        let passes = if self.fidelity == Fidelity::Law { 2.0 } else { 1.0 };
        let solve = |model: &Linear| chain_cost(rank(model), passes * if model.ridge == 0.0 { 1.5 } else { 7.0 });
        let tables = Cost { work: 7.0 * draws as f64, bytes: 16.0 * draws as f64 };
        let extras: BTreeSet<_> = self.wanted(wanted).filter_map(|cell| cell.extra).collect();
        let extra_work: f64 = extras.iter().map(ExtraDesigns::work).sum();
        tables + extra_work + self.wanted(wanted).map(|cell| solve(&cell.model)).sum::<Cost>()
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let law = self.fidelity == Fidelity::Law;
        if law {
            scratch.noise.resize(self.wanted(wanted).map(|cell| rank(&cell.model)).max().unwrap_or(0), 0.0);
            fill_normal(&mut stream.child(2).generator(), &mut scratch.noise);
        }
        // Cells that differ only in their ridge or noise share these.
        let mut shares = BTreeMap::new();
        for Cell { index, model, placement, extra } in self.wanted(wanted) {
            let design = placement.draw(stream, &mut scratch.tables);
            let unfitted = || chi_squared(&mut stream.child(3).generator(), model.samples - rank(model));
            let mut with_extras = |own: f64| {
                extra
                    .map_or(own, |extra| *shares.entry(extra).or_insert_with(|| extra.mean_share(own, stream.child(4))))
            };
            let fit = match (model.ridge == 0.0, law) {
                (true, true) => {
                    let noise = FittedNoise { squared_residual: unfitted(), ..design.fit_noise(&scratch.noise) };
                    Ridgeless { noise: Some(noise), ..design.ridgeless() }.fit(model)
                }
                (true, false) => {
                    let fit = design.ridgeless();
                    Ridgeless { lost: with_extras(fit.lost), ..fit }.fit(model)
                }
                (false, true) => design.ridge(model, &scratch.noise, unfitted()),
                (false, false) => design.averaged_ridge(model, with_extras(design.ridgeless().lost)),
            };
            // The size stands in for the condition number, which a recurrence does not reveal.
            rows.set(*index, (fit.quantities(model), (model.samples + model.features) as f64));
        }
        Ok(())
    }
}
