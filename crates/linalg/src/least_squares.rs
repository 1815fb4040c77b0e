//! Minimum-norm least squares and ridge.

use crate::{Cholesky, Error, Matrix, Svd, View, product, small_gram};

/// Below this condition number of the Gram matrix, its plain solution keeps eleven digits.
const PLAIN_LIMIT: f64 = 1e5;
/// Below this one, each step of refinement gains five digits or more.
const REFINED_LIMIT: f64 = 1e11;

/// The answer of a solver.
#[derive(Debug)]
pub struct Solution {
    /// The solution, one column per right-hand side.
    pub matrix: Matrix,
    /// Round-off in the solution is of the order of this number times ε.
    pub condition: f64,
}

/// `X⁺Y`: of all least-squares solutions, the one of least norm.
pub fn least_squares(x: View, y: View) -> Result<Solution, Error> {
    let Some((factor, condition)) = Cholesky::if_conditioned(small_gram(x), REFINED_LIMIT) else {
        let svd = Svd::new(x)?;
        let mut coordinates = product(svd.left.view().transpose(), y);
        coordinates.scale_rows(&svd.values.iter().map(|value| value.recip()).collect::<Vec<_>>());
        return Ok(Solution { matrix: product(svd.right.view(), coordinates.view()), condition: svd.condition() });
    };
    let through_gram = |target: View| {
        let tall = x.nrows() >= x.ncols();
        let mut small = if tall { product(x.transpose(), target) } else { Matrix::from_view(target) };
        factor.solve(&mut small);
        if tall { small } else { product(x.transpose(), small.view()) }
    };
    let mut matrix = through_gram(y);
    if condition < PLAIN_LIMIT {
        return Ok(Solution { matrix, condition });
    }
    // Residuals computed from X itself win back the digits that squaring lost.
    for _ in 0..2 {
        let fitted = product(x, matrix.view());
        let residual = Matrix::from_fn(y.nrows(), y.ncols(), |i, j| y[(i, j)] - fitted[(i, j)]);
        let correction = through_gram(residual.view());
        matrix.entries_mut().iter_mut().zip(correction.entries()).for_each(|(entry, step)| *entry += step);
    }
    Ok(Solution { matrix, condition: condition.sqrt() })
}

/// The map from labels to coefficients, `(XᵀX + penalty·I)⁻¹Xᵀ`; at penalty 0, `X⁺`.
pub fn ridge_operator(x: View, penalty: f64) -> Result<Solution, Error> {
    let mut gram = small_gram(x);
    gram.add_to_diagonal(penalty);
    if let Some((factor, condition)) = Cholesky::if_conditioned(gram, PLAIN_LIMIT) {
        let inverse = factor.inverse();
        let tall = x.nrows() >= x.ncols();
        let matrix = if tall { product(inverse.view(), x.transpose()) } else { product(x.transpose(), inverse.view()) };
        return Ok(Solution { matrix, condition });
    }
    let svd = Svd::new(x)?;
    Ok(Solution { matrix: svd.filtered_inverse(|value| (value + penalty / value).recip()), condition: svd.condition() })
}
