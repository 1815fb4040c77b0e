//! What nearly every simulator closure needs, on nalgebra's types.

use ddcheck_linalg::View;
use ddcheck_sim::Generator;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;

/// A vector of standard normal draws.
pub fn normal_vector(generator: &mut Generator, length: usize) -> DVector<f64> {
    DVector::from_vec((0..length).map(|_| generator.sample(StandardNormal)).collect())
}

/// A matrix of standard normal draws.
pub fn normal_matrix(generator: &mut Generator, rows: usize, columns: usize) -> DMatrix<f64> {
    DMatrix::from_vec(rows, columns, normal_vector(generator, rows * columns).data.into())
}

/// The least-squares solution of least norm, as `lstsq` in a claim file gives it.
///
/// Prefer it to nalgebra's SVD, which can be wrong on a rank-deficient matrix. If `x` is not
/// finite the solution is NaN, which a verdict reports as a failed trial.
///
/// # Panics
///
/// If `x` and `y` differ in their number of rows.
pub fn least_squares(x: &DMatrix<f64>, y: &DVector<f64>) -> DVector<f64> {
    assert_eq!(x.nrows(), y.len(), "the design and the labels differ in their number of rows");
    let design = View::from_column_major_slice(x.as_slice(), x.nrows(), x.ncols());
    match ddcheck_linalg::least_squares(design, View::from_column_major_slice(y.as_slice(), y.len(), 1)) {
        Ok(solution) => DVector::from_vec(solution.matrix.into_entries()),
        Err(_) => DVector::repeat(x.ncols(), f64::NAN),
    }
}
