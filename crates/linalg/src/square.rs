//! Square systems.

use faer::linalg::solvers::Solve;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{MatMut, Par};

use crate::matrix::{inverse_norm, largest_magnitude, require_finite};
use crate::{Cholesky, Error, Matrix, Solution, View};

/// `A⁻¹B` for a square `A`; a singular one is an error, never a large number.
pub fn solve(a: &Matrix, b: View) -> Result<Solution, Error> {
    let mut matrix = Matrix::from_view(b);
    if a.rows() == 0 {
        return Ok(Solution { matrix, condition: 1.0 });
    }
    if a.is_symmetric(0.0)
        && let Some((factor, condition)) = Cholesky::if_conditioned(a.clone(), 1e12)
    {
        factor.solve(&mut matrix);
        return Ok(Solution { matrix, condition });
    }
    require_finite(a.view())?;
    // Units of measurement must not make a matrix look singular.
    let mut balanced = a.clone();
    let column_factors: Vec<f64> = (0..a.columns()).map(|j| balancing(largest_magnitude(a.column(j)))).collect();
    balanced.scale_columns(&column_factors);
    let mut row_factors = vec![0.0; a.rows()];
    for j in 0..a.columns() {
        row_factors.iter_mut().zip(balanced.column(j)).for_each(|(top, entry)| *top = entry.abs().max(*top));
    }
    row_factors.iter_mut().for_each(|top| *top = balancing(*top));
    balanced.scale_rows(&row_factors);

    let lu = balanced.view().partial_piv_lu();
    let mut transposed = false;
    let inverse_norm = inverse_norm(a.rows(), |probe| {
        let probe = MatMut::from_column_major_slice_mut(probe, a.rows(), 1);
        if transposed {
            lu.solve_transpose_in_place(probe)
        } else {
            lu.solve_in_place(probe)
        }
        transposed = true;
    });
    let condition = balanced.one_norm() * inverse_norm;
    if condition.is_nan() || condition * f64::EPSILON >= 0.25 {
        return Err(Error::Singular);
    }
    matrix.scale_rows(&row_factors);
    lu.solve_in_place(matrix.view_mut());
    matrix.scale_rows(&column_factors);
    Ok(Solution { matrix, condition })
}

/// A power of two, so that scaling is exact.
fn balancing(magnitude: f64) -> f64 {
    if magnitude.is_normal() { (-magnitude.log2().round()).exp2() } else { 1.0 }
}

/// `ln |det A|`.
pub fn log_determinant(a: &Matrix) -> Result<f64, Error> {
    require_finite(a.view())?;
    let lu = a.view().partial_piv_lu();
    let pivots = || (0..a.rows()).map(|index| lu.U()[(index, index)].abs());
    // Elimination past a zero pivot leaves NaN.
    Ok(if pivots().any(|pivot| pivot == 0.0) { f64::NEG_INFINITY } else { pivots().map(f64::ln).sum() })
}

/// Overwrites `b` with `L⁻¹b` for a lower triangular `L`.
pub fn solve_lower(lower: View, b: &mut Matrix) {
    solve_lower_triangular_in_place(lower, b.view_mut(), Par::Seq);
}
