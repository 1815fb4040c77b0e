//! Matrix products.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower, TriangularUpper};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatRef, Par};

use crate::{Matrix, View};

/// `left · right`.
pub fn product(left: View, right: View) -> Matrix {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    matmul(result.view_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

/// Adds `left · right`.
pub fn add_product(sum: &mut Matrix, left: View, right: View) {
    matmul(sum.view_mut(), Accum::Add, left, right, 1.0, Par::Seq);
}

/// `left` times the upper triangle of `right`.
pub fn times_upper(left: View, right: View) -> Matrix {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    triangular::matmul(
        result.view_mut(),
        Rectangular,
        Accum::Replace,
        left,
        Rectangular,
        right,
        TriangularUpper,
        1.0,
        Par::Seq,
    );
    result
}

/// Adds `factor` times the symmetric part of `left · right`.
pub fn add_symmetric_part(symmetric: &mut Matrix, left: View, right: View, factor: f64) {
    let term = product(left, right);
    symmetric.add_scaled(&term, 0.5 * factor);
    symmetric.add_scaled(&Matrix::from_view(term.view().transpose()), 0.5 * factor);
}

/// `matrix · vector`.
pub fn apply(matrix: View, vector: &[f64]) -> Vec<f64> {
    product(matrix, MatRef::from_column_major_slice(vector, vector.len(), 1)).into_entries()
}

/// `xᵀx`, at half the cost of a general product.
pub fn gram(x: View) -> Matrix {
    let mut result = Matrix::zeros(x.ncols(), x.ncols());
    add_gram(&mut result, x, 1.0);
    result
}

/// `LᵀL` for a lower triangular `L`, at a third of the cost of [`gram`].
pub(crate) fn lower_gram(lower: &Matrix) -> Matrix {
    let (mut result, lower) = (Matrix::zeros(lower.rows(), lower.rows()), lower.view());
    let (target, upper) = (result.view_mut(), lower.transpose());
    triangular::matmul(
        target,
        TriangularLower,
        Accum::Add,
        upper,
        TriangularUpper,
        lower,
        TriangularLower,
        1.0,
        Par::Seq,
    );
    result.mirror_lower();
    result
}

/// The smaller of `xᵀx` and `xxᵀ`; for a square matrix, `xᵀx`.
pub fn small_gram(x: View) -> Matrix {
    gram(if x.nrows() >= x.ncols() { x } else { x.transpose() })
}

/// `left · right`, where that is known to be symmetric, at half the cost.
pub fn symmetric_product(left: View, right: View) -> Matrix {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    add_symmetric(&mut result, left, right, 1.0);
    result
}

/// Adds `factor · xᵀx` to a symmetric matrix.
pub fn add_gram(symmetric: &mut Matrix, x: View, factor: f64) {
    add_symmetric(symmetric, x.transpose(), x, factor);
}

fn add_symmetric(symmetric: &mut Matrix, left: View, right: View, factor: f64) {
    let target = symmetric.view_mut();
    triangular::matmul(target, TriangularLower, Accum::Add, left, Rectangular, right, Rectangular, factor, Par::Seq);
    symmetric.mirror_lower();
}
