//! Solvers and decompositions.

use std::sync::Arc;

use ddcheck_linalg::{self as linalg, Cholesky, Matrix, Solution, Svd};

use crate::{Builtin, Call, Error, Value};

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::new(
        "lstsq(X, y)",
        "The least-squares solution of least norm; y may be a matrix. Singular values below max(n, d)·2⁻⁵² of the largest count as zero",
        |call| {
            let x = call.matrix(0)?;
            with_labels(call, &x, 0.02, |y| linalg::least_squares(x.view(), y.view()))
        },
    ),
    Builtin::new("solve(A, b)", "A⁻¹b for a square A; b may be a matrix. A singular A fails the trial", |call| {
        let a = square(call)?;
        with_labels(call, &a, 0.008, |b| linalg::solve(&a, b.view()))
    }),
    Builtin::new("inv(A)", "A⁻¹, likewise", |call| {
        let a = square(call)?;
        charge(call, &a, 0.04)?;
        Ok(solved(call, linalg::solve(&a, Matrix::identity(a.rows()).view()))?.into())
    }),
    Builtin::new(
        "pinv(X, [cutoff])",
        "The pseudo-inverse. Singular values up to `cutoff` times the largest count as zero; by default, as in lstsq",
        |call| {
            let x = call.matrix(0)?;
            charge(call, &x, if call.count() == 1 { 0.06 } else { 0.3 })?;
            let cut = |svd: Svd| Solution { matrix: svd.filtered_inverse(f64::recip), condition: svd.condition() };
            let inverse = match call.count() {
                1 => linalg::ridge_operator(x.view(), 0.0),
                _ => Svd::with_cutoff(x.view(), cutoff(call, &x)?).map(cut),
            };
            Ok(solved(call, inverse)?.into())
        },
    ),
    Builtin::new("lasso(X, y, λ)", "The minimiser of ½‖y − Xb‖² + λ‖b‖₁, for λ > 0", |call| {
        let (x, y, penalty) = (call.matrix(0)?, call.vector(1)?, call.positive(2)?);
        if y.rows() != x.rows() {
            return Err(call.mismatch(1, &format!("a vector of length {}", x.rows())));
        }
        let solution = call.metered(|may_work| linalg::lasso(&x, y.entries(), penalty, may_work))?;
        Ok(solution.map_err(|error| call.failure(error))?.into())
    }),
    Builtin::new(
        "max_margin(A)",
        "The shortest w with A @ w ≥ 1. Rows that are not separable fail the trial",
        max_margin,
    ),
    Builtin::new("svdvals(X)", "The singular values, descending", |call| Ok(singular_values(call)?.into())),
    Builtin::new("rank(X, [cutoff])", "The number of singular values that pinv keeps", |call| {
        let (x, values) = (call.matrix(0)?, singular_values(call)?);
        let cutoff = cutoff(call, &x)?;
        Ok((values.iter().filter(|&&value| value > cutoff * values[0]).count() as f64).into())
    }),
    Builtin::new("opnorm(X)", "The largest singular value", |call| {
        let value = call.value(0)?;
        let x = value.as_array().ok_or_else(|| call.mismatch(0, "a matrix"))?;
        charge(call, x, 0.08)?;
        Ok(linalg::spectral_norm(x.view()).map_err(|error| call.failure(error))?.into())
    }),
    Builtin::new("eigvalsh(A)", "The eigenvalues of a symmetric matrix, ascending", |call| {
        let a = symmetric(call, 0.12)?;
        Ok(linalg::symmetric_eigenvalues(a.view()).map_err(|error| call.failure(error))?.into())
    }),
    Builtin::new(
        "top_eigvecs(A, k)",
        "A matrix whose k columns are the eigenvectors of the k largest eigenvalues of a symmetric matrix, largest first",
        |call| {
            let (a, count) = (symmetric(call, 0.22)?, call.size(1)?);
            if count > a.rows() {
                return Err(call.mismatch(1, &format!("at most {}", a.rows())));
            }
            let (_, vectors) = linalg::symmetric_eigen(a.view()).map_err(|error| call.failure(error))?;
            Ok(Matrix::from_view(vectors.view().reverse_cols().subcols(0, count)).into())
        },
    ),
    Builtin::new("chol(A)", "The lower triangular L with L @ L.T = A, for a positive definite A", |call| {
        let a = symmetric(call, 0.006)?;
        let unit = unit_of(&a);
        let factor = Cholesky::new(Matrix::clone(&a).map(|entry| entry / unit));
        let factor = factor.ok_or_else(|| call.failure("the matrix is not positive definite"))?.factor();
        Ok(factor.map(|entry| entry * unit.sqrt()).into())
    }),
    Builtin::new("logdet(A)", "The logarithm of the absolute determinant", |call| {
        let a = square(call)?;
        charge(call, &a, 0.012)?;
        Ok(linalg::log_determinant(&a).map_err(|error| call.failure(error))?.into())
    }),
];

/// A power of four near the largest entry. Dividing by it is exact, and keeps squares within range.
fn unit_of(x: &Matrix) -> f64 {
    let largest = x.entries().iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    if largest.is_normal() { (2.0 * (largest.log2() / 2.0).floor()).exp2() } else { 1.0 }
}

fn max_margin(call: &mut Call) -> Result<Value, Error> {
    /// The solver works on products of rows, so its relative error is ε·(length of a row / margin)².
    const LARGEST_ERROR: f64 = 1e-5;
    let rows = call.matrix(0)?;
    call.allocate(rows.rows(), rows.rows())?;
    charge(call, &rows, 0.5)?;
    let unit = unit_of(&rows);
    let rows = Matrix::clone(&rows).map(|entry| entry / unit);
    let weights = linalg::max_margin(rows.view()).map_err(|error| call.failure(error))?;
    let mean_square = rows.inner(&rows) / rows.rows() as f64;
    let is_accurate =
        |weights: &Vec<f64>| f64::EPSILON * mean_square * linalg::sum_of_squares(weights) <= LARGEST_ERROR;
    let weights = weights
        .filter(is_accurate)
        .ok_or_else(|| call.failure("the rows are not separable, or only by a margin below 5e-6 of their length"))?;
    Ok(Value::from(weights).map(|weight| weight / unit))
}

/// Charges for a factorisation whose cubic term is `rate` nanoseconds per unit.
fn charge(call: &mut Call, x: &Matrix, rate: f64) -> Result<(), Error> {
    let (entries, short_side) = (x.entries().len() as f64, x.rows().min(x.columns()) as f64);
    call.charge(500.0 + entries * rate * (short_side + 150.0))
}

/// The second argument, or else the usual cut-off.
fn cutoff(call: &Call, x: &Matrix) -> Result<f64, Error> {
    if call.count() == 1 {
        return Ok(x.rows().max(x.columns()) as f64 * f64::EPSILON);
    }
    Some(call.scalar(1)?)
        .filter(|cutoff| (0.0..f64::INFINITY).contains(cutoff))
        .ok_or_else(|| call.mismatch(1, "a cut-off of zero or more"))
}

pub(super) fn square(call: &Call) -> Result<Arc<Matrix>, Error> {
    Some(call.matrix(0)?).filter(|a| a.rows() == a.columns()).ok_or_else(|| call.mismatch(0, "a square matrix"))
}

fn symmetric(call: &mut Call, rate: f64) -> Result<Arc<Matrix>, Error> {
    let a = square(call)?;
    charge(call, &a, rate)?;
    if !a.entries().iter().all(|entry| entry.is_finite()) {
        return Err(call.failure(linalg::Error::NotFinite));
    }
    if a.is_symmetric(1e-8) { Ok(a) } else { Err(Error::new(call.codes[0].span, "this matrix is not symmetric")) }
}

fn singular_values(call: &mut Call) -> Result<Vec<f64>, Error> {
    let x = call.matrix(0)?;
    charge(call, &x, 0.15)?;
    linalg::singular_values(x.view()).map_err(|error| call.failure(error))
}

fn solved(call: &mut Call, outcome: Result<Solution, linalg::Error>) -> Result<Matrix, Error> {
    let solution = outcome.map_err(|error| call.failure(error))?;
    call.context().condition = call.context().condition.max(solution.condition);
    Ok(solution.matrix)
}

/// Solves for the second argument, a vector or a matrix with the rows of `x`.
fn with_labels(
    call: &mut Call,
    x: &Matrix,
    rate: f64,
    solver: impl FnOnce(&Matrix) -> Result<Solution, linalg::Error>,
) -> Result<Value, Error> {
    let value = call.value(1)?;
    let labels = value.as_array().filter(|labels| labels.rows() == x.rows());
    let labels = labels.ok_or_else(|| call.mismatch(1, &format!("a vector or matrix with {} rows", x.rows())))?;
    charge(call, x, rate)?;
    call.allocate(x.columns(), labels.columns())?;
    call.charge(0.03 * x.entries().len() as f64 * labels.columns() as f64)?;
    Ok(value.like(solved(call, solver(labels))?))
}
