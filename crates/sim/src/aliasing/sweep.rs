//! The norms for every number of modeled columns, in one pass over a design.
//!
//! Gram–Schmidt in column order gives the rank of each leading block and the coordinates Z of all
//! columns. A triangular L with LLᵀ equal to the Gram matrix of the modeled part of Z then grows
//! by Givens rotations, so nothing is squared and nothing is downdated.

use std::cell::LazyCell;
use std::sync::OnceLock;

use ddcheck_linalg::{Error, Matrix, View, apply, dot, product, solve_lower, sum_of_squares, top_eigenvalue};
use ddcheck_model::Aliasing;

use super::coefficients::{Coefficients, DRAWN};
use super::{
    ALIASING_FROBENIUS, ALIASING_NORM, CUTOFF, Design, Norms, OF_DESIGN, PSEUDOINVERSE_NORM, UNMODELED_NORM, if_wanted,
    needs_fit,
};
use crate::batch::{Batch, Failure, Scratch};
use crate::cost::{Cost, dense_cost};
use crate::{Rows, Stream, Wanted};

/// Each cell with its values and its condition number.
type Measured = Vec<(usize, ([f64; 10], f64))>;

/// Cells on the same design, sorted by their modeled columns.
pub(super) struct Sweep {
    cells: Vec<(usize, Aliasing)>,
    design: Design,
    /// A design without randomness gives the same values in every trial: the norms alone, and all.
    fixed: [OnceLock<Result<Measured, Error>>; 2],
}

impl Sweep {
    pub fn new(mut cells: Vec<(usize, Aliasing)>) -> Self {
        cells.sort_by_key(|(_, model)| model.modeled);
        Self { design: Design::new(&cells[0].1), cells, fixed: Default::default() }
    }

    fn measure(&self, stream: Stream, wanted: impl Fn(usize) -> u64) -> Result<Measured, Error> {
        let design = self.design.draw(stream);
        let (basis, ranks) = orthonormalise(&design, self.cells[self.cells.len() - 1].1.modeled);
        let coordinates = product(basis.view().transpose(), design.view());
        let (mut factor, mut absorbed) = (Matrix::zeros(basis.columns(), basis.columns()), 0);
        let coefficients = LazyCell::new(|| match self.design.is_random() {
            true => Coefficients::draw(design.columns(), stream.child(1)),
            false => Coefficients::Axes,
        });
        let mut measured = Vec::new();
        for (cell, model) in self.cells.iter().filter(|(cell, _)| wanted(*cell) != 0) {
            for (column, &rank) in
                ranks[..model.modeled].iter().enumerate().skip(std::mem::replace(&mut absorbed, model.modeled))
            {
                absorb(&mut factor, coordinates.column(column)[..rank].to_vec());
            }
            let (rank, wanted) = (ranks[model.modeled - 1], wanted(*cell));
            let mut inverse = Matrix::identity(rank);
            solve_lower(factor.view().submatrix(0, 0, rank, rank), &mut inverse);
            let left_out = coordinates.view().submatrix(0, model.modeled, rank, model.unmodeled);
            let frobenius = || Ok(sum_of_squares(product(inverse.view(), left_out).entries()));
            let norms = Norms {
                aliasing: if_wanted(wanted, ALIASING_NORM, || norm_of_product(&[inverse.view(), left_out]))?,
                aliasing_frobenius: if_wanted::<Error>(wanted, ALIASING_FROBENIUS, frobenius)?,
                pseudoinverse: if_wanted(wanted, PSEUDOINVERSE_NORM, || norm_of_product(&[inverse.view()]))?,
                pseudoinverse_frobenius: sum_of_squares(inverse.entries()),
                unmodeled: if_wanted(wanted, UNMODELED_NORM, || {
                    norm_of_product(&[design.view().split_at_col(model.modeled).1])
                })?,
                rank,
            };
            let condition = (norms.pseudoinverse_frobenius * sum_of_squares(factor.entries())).sqrt();
            let values = if needs_fit(wanted) {
                let errors = coefficients.fit(coordinates.view().subrows(0, rank), model.modeled, inverse.view());
                norms.with_risk(errors.total + model.noise_variance * norms.pseudoinverse_frobenius, errors.terms)
            } else {
                norms.without_risk()
            };
            measured.push((*cell, (values, condition)));
        }
        Ok(measured)
    }
}

impl Batch for Sweep {
    fn cells(&self) -> Vec<usize> {
        self.cells.iter().map(|(cell, _)| *cell).collect()
    }

    fn cost(&self, wanted: &Wanted) -> Cost {
        let each = |(cell, model): &(usize, Aliasing)| {
            let rank = model.samples.min(model.modeled);
            let vectors = if self.design.is_random() { DRAWN } else { model.columns() };
            let fits = if needs_fit(wanted.of(*cell)) { vectors } else { 0 };
            dense_cost(rank, model.columns(), 4.0) + 2e4 + fits as f64 * (rank * model.columns()) as f64 / 10.0
        };
        let first = &self.cells[0].1;
        let cost = dense_cost(first.samples, first.columns(), 20.0)
            + self.cells.iter().filter(|(cell, _)| wanted.includes(*cell)).map(each).sum::<Cost>();
        if self.design.is_random() { cost } else { cost * (1.0 / 256.0) }
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, _: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let fresh = self.design.is_random().then(|| self.measure(stream, |cell| wanted.of(cell)));
        let measured = fresh.as_ref().unwrap_or_else(|| {
            let fits = self.cells.iter().any(|(cell, _)| needs_fit(wanted.of(*cell)));
            let quantities = if fits { u64::MAX } else { OF_DESIGN };
            self.fixed[usize::from(fits)].get_or_init(|| self.measure(stream, |_| quantities))
        });
        measured.as_ref().map_err(|error| *error)?.iter().for_each(|&(cell, values)| rows.set(cell, values));
        Ok(())
    }
}

/// An orthonormal basis that grows with the first `columns`, and the rank after each of them.
fn orthonormalise(design: &Matrix, columns: usize) -> (Matrix, Vec<usize>) {
    // A column that is zero but for round-off is small beside the others, not beside itself.
    let floor = CUTOFF * (0..design.columns()).map(|j| sum_of_squares(design.column(j))).fold(0.0, f64::max).sqrt();
    let (rows, mut basis, mut ranks) = (design.rows(), Vec::new(), Vec::new());
    for column in 0..columns {
        if basis.len() < rows * rows {
            let mut residual = design.column(column).to_vec();
            for unit in basis.chunks(rows).chain(basis.chunks(rows)) {
                let overlap = dot(&residual, unit);
                residual.iter_mut().zip(unit).for_each(|(entry, unit)| *entry -= overlap * unit);
            }
            let length = sum_of_squares(&residual).sqrt();
            if length > floor {
                basis.extend(residual.iter().map(|entry| entry / length));
            }
        }
        ranks.push(basis.len() / rows);
    }
    (Matrix::new(rows, basis.len() / rows, basis), ranks)
}

/// Rotates `column` into the lower triangular `factor`, which adds its outer product to LLᵀ.
fn absorb(factor: &mut Matrix, mut column: Vec<f64>) {
    for pivot in 0..column.len() {
        let target = &mut factor.column_mut(pivot)[pivot..column.len()];
        let length = target[0].hypot(column[pivot]);
        if length > 0.0 {
            let (cosine, sine) = (target[0] / length, column[pivot] / length);
            for (kept, removed) in target.iter_mut().zip(&mut column[pivot..]) {
                (*kept, *removed) = (cosine * *kept + sine * *removed, cosine * *removed - sine * *kept);
            }
        }
    }
}

/// The spectral norm of a product that is never formed.
fn norm_of_product(factors: &[View]) -> Result<f64, Error> {
    let gram = |vector: &[f64]| {
        let inward = factors.iter().fold(vector.to_vec(), |vector, factor| apply(factor.transpose(), &vector));
        factors.iter().rev().fold(inward, |vector, factor| apply(*factor, &vector))
    };
    Ok(top_eigenvalue(factors[0].nrows(), gram)?.sqrt())
}
