//! One decomposition of the design serves every ridge.

use ddcheck_linalg::{Error, Svd, View, apply, small_gram, sum_of_squares, symmetric_eigen};
use ddcheck_model::Linear;

use super::{Cells, Fit};
use crate::batch::{Batch, Failure, Scratch};
use crate::cost::{Cost, dense_cost};
use crate::stream::{fill_normal, normal_vector};
use crate::{Fidelity, Rows, Stream, Wanted};

/// Past this condition number the Gram matrix's small eigenvalues keep under eight digits.
const GRAM_LIMIT: f64 = 1e8;

/// Cells of one shape.
pub(super) struct Path {
    pub cells: Cells,
    pub fidelity: Fidelity,
}

impl Batch for Path {
    fn cells(&self) -> Vec<usize> {
        self.cells.iter().map(|(cell, _)| *cell).collect()
    }

    fn cells_interact(&self) -> bool {
        false
    }

    fn cost(&self, _: &Wanted) -> Cost {
        let Linear { samples, features, .. } = self.cells[0].1;
        let short = samples.min(features);
        dense_cost(samples, features, 1.0) + dense_cost(short, short, 14.0) + (4 * short * self.cells.len()) as f64
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let Linear { samples, features, .. } = self.cells[0].1;
        let noise = draw(stream, (samples, features), self.fidelity, scratch);
        let spectrum = Spectrum::new(scratch.design.view())?;
        for (cell, model) in self.cells.iter().filter(|(cell, _)| wanted.includes(*cell)) {
            rows.set(*cell, spectrum.measure(model, noise.as_deref()));
        }
        Ok(())
    }
}

/// Draws the design into the scratch space, and returns unit noise unless that is averaged out.
pub(super) fn draw(
    stream: Stream,
    shape: (usize, usize),
    fidelity: Fidelity,
    scratch: &mut Scratch,
) -> Option<Vec<f64>> {
    scratch.design.reshape(shape.0, shape.1);
    fill_normal(&mut stream.child(0).generator(), scratch.design.entries_mut());
    (fidelity == Fidelity::Law).then(|| normal_vector(&mut stream.child(1).generator(), shape.0, 1.0))
}

/// The squared singular values of a design, and the signal's coordinate along each.
pub(super) struct Spectrum {
    squares: Vec<f64>,
    signal: Vec<f64>,
    condition: f64,
}

impl Spectrum {
    fn new(x: View) -> Result<Self, Error> {
        let (squares, vectors) = symmetric_eigen(small_gram(x).view())?;
        let condition = squares[squares.len() - 1] / squares[0];
        if !(1.0..GRAM_LIMIT).contains(&condition) {
            return Self::by_svd(x);
        }
        let signal = if x.nrows() >= x.ncols() {
            vectors.view().row(0).iter().copied().collect()
        } else {
            let first_column: Vec<f64> = x.col(0).iter().copied().collect();
            let overlaps = apply(vectors.view().transpose(), &first_column);
            overlaps.iter().zip(&squares).map(|(overlap, square)| overlap / square.sqrt()).collect()
        };
        Ok(Self { squares, signal, condition })
    }

    pub fn by_svd(x: View) -> Result<Self, Error> {
        let svd = Svd::new(x)?;
        Ok(Self {
            squares: svd.values.iter().map(|value| value * value).collect(),
            signal: svd.right.view().row(0).iter().copied().collect(),
            condition: svd.condition(),
        })
    }

    /// Noise is isotropic, so its entries serve as its coordinates along the singular vectors.
    pub fn measure(&self, model: &Linear, noise: Option<&[f64]>) -> ([f64; 6], f64) {
        let (penalty, rank) = (model.penalty(), self.squares.len());
        let (amplitude, deviation) = (model.signal_energy.sqrt(), model.noise_variance.sqrt());
        let lost = if rank == model.features { 0.0 } else { (1.0 - sum_of_squares(&self.signal)).max(0.0) };
        let unfitted = noise.map_or((model.samples - rank) as f64, |noise| sum_of_squares(&noise[rank..]));
        let mut fit = Fit {
            risk: model.signal_energy * lost,
            bias: model.signal_energy * lost,
            squared_residual: model.noise_variance * unfitted,
            ..Fit::default()
        };
        for (index, (&square, &signal)) in self.squares.iter().zip(&self.signal).enumerate() {
            let squared_sum = |fixed: f64, spread: f64| match noise {
                Some(noise) => (fixed + spread * noise[index]).powi(2),
                None => fixed * fixed + spread * spread,
            };
            let (value, signal, inverse) = (square.sqrt(), amplitude * signal, (square + penalty).recip());
            let (shrinkage, spread) = (penalty * inverse, deviation * value * inverse);
            fit.bias += (shrinkage * signal).powi(2);
            fit.variance += spread * spread;
            fit.risk += squared_sum(-shrinkage * signal, spread);
            fit.squared_norm += squared_sum(square * inverse * signal, spread);
            fit.squared_residual += squared_sum(shrinkage * value * signal, shrinkage * deviation);
        }
        (fit.quantities(model), self.condition)
    }
}
