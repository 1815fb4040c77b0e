//! The Cholesky factorisation, with an estimate of the digits it loses.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::{triangular_inverse, triangular_solve};

use crate::matrix::inverse_norm;
use crate::product::lower_gram;
use crate::{Matrix, dot};

/// `A = LLᵀ` for a positive definite `A`.
#[derive(Debug)]
pub struct Cholesky {
    /// Only the lower triangle is meaningful.
    lower: Matrix,
    norm: f64,
}

impl Cholesky {
    /// Factors a symmetric matrix; `None` unless it is positive definite and safely scaled.
    pub fn new(mut symmetric: Matrix) -> Option<Self> {
        let norm = symmetric.one_norm();
        // Outside this range the squares in `condition` overflow or lose digits.
        if !(1e-120..1e120).contains(&norm) {
            return None;
        }
        let scratch = cholesky_in_place_scratch::<f64>(symmetric.rows(), Par::Seq, Default::default());
        let mut buffer = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut buffer);
        cholesky_in_place(symmetric.view_mut(), Default::default(), Par::Seq, stack, Default::default()).ok()?;
        Some(Self { lower: symmetric, norm })
    }

    /// The factorisation and the condition number of `symmetric`, if that is below `limit`.
    pub fn if_conditioned(symmetric: Matrix, limit: f64) -> Option<(Self, f64)> {
        let factor = Self::new(symmetric)?;
        let condition = factor.norm * inverse_norm(factor.lower.rows(), |probe| factor.solve_vector(probe));
        (condition < limit).then_some((factor, condition))
    }

    /// Overwrites `b` with `A⁻¹b`.
    pub fn solve_vector(&self, b: &mut [f64]) {
        for j in 0..b.len() {
            let column = &self.lower.column(j)[j..];
            // The reciprocal does not wait for the step before, as a division would.
            let solved = b[j] * column[0].recip();
            b[j] = solved;
            b[j + 1..].iter_mut().zip(&column[1..]).for_each(|(entry, l)| *entry -= l * solved);
        }
        for j in (0..b.len()).rev() {
            let column = &self.lower.column(j)[j..];
            // Summing from the far end leaves the newest entry for last.
            let near = column.len().min(5);
            let far = b[j] - dot(&column[near..], &b[j + near..]);
            b[j] = (1..near).rev().fold(far, |rest, i| rest - column[i] * b[j + i]) * column[0].recip();
        }
    }

    /// Overwrites `b` with `A⁻¹b`.
    pub fn solve(&self, b: &mut Matrix) {
        if b.columns() == 1 {
            return self.solve_vector(b.entries_mut());
        }
        let lower = self.lower.view();
        triangular_solve::solve_lower_triangular_in_place(lower, b.view_mut(), Par::Seq);
        triangular_solve::solve_upper_triangular_in_place(lower.transpose(), b.view_mut(), Par::Seq);
    }

    /// Overwrites `b` with `bL⁻ᵀ`.
    pub fn whiten_rows(&self, b: &mut Matrix) {
        triangular_solve::solve_lower_triangular_in_place(self.lower.view(), b.view_mut().transpose_mut(), Par::Seq);
    }

    /// `L`, with zeros above the diagonal.
    pub fn factor(&self) -> Matrix {
        Matrix::from_fn(self.lower.rows(), self.lower.rows(), |i, j| if i >= j { self.lower[(i, j)] } else { 0.0 })
    }

    /// `A⁻¹`.
    pub fn inverse(&self) -> Matrix {
        let mut inverse = Matrix::zeros(self.lower.rows(), self.lower.rows());
        triangular_inverse::invert_lower_triangular(inverse.view_mut(), self.lower.view(), Par::Seq);
        lower_gram(&inverse)
    }
}
