//! Singular values and symmetric eigenvalues.

use faer::Side;

use crate::matrix::require_finite;
use crate::{Error, Matrix, View, product, small_gram};

/// The thin singular value decomposition `X = U·diag(values)·Vᵀ`, cut at the numerical rank.
#[derive(Debug)]
pub struct Svd {
    /// `U`, one column per kept value.
    pub left: Matrix,
    /// Descending, and all above `max(rows, columns)·ε` times the largest.
    pub values: Vec<f64>,
    /// `V`, one column per kept value.
    pub right: Matrix,
}

impl Svd {
    /// Decomposes `x`. A smaller cut-off would invert round-off, a larger one erase the peak.
    pub fn new(x: View) -> Result<Self, Error> {
        Self::with_cutoff(x, x.nrows().max(x.ncols()) as f64 * f64::EPSILON)
    }

    /// Goes through the smaller Gram matrix, at a third of the cost, where that keeps nine digits.
    pub fn quick(x: View) -> Result<Self, Error> {
        const GRAM_LIMIT: f64 = 1e7;
        let is_tall = x.nrows() >= x.ncols();
        let (squares, vectors) = symmetric_eigen(small_gram(x).view()).unwrap_or_default();
        if !squares.first().is_some_and(|&least| least > 1e-200 && least * GRAM_LIMIT > squares[squares.len() - 1]) {
            return Self::new(x);
        }
        let values: Vec<f64> = squares.iter().rev().map(|square| square.sqrt()).collect();
        let short = Matrix::from_view(vectors.view().reverse_cols());
        let mut long = product(if is_tall { x } else { x.transpose() }, short.view());
        long.scale_columns(&values.iter().map(|value| value.recip()).collect::<Vec<_>>());
        let (left, right) = if is_tall { (long, short) } else { (short, long) };
        Ok(Self { left, values, right })
    }

    /// Keeps the singular values above `cutoff` times the largest.
    pub fn with_cutoff(x: View, cutoff: f64) -> Result<Self, Error> {
        require_finite(x)?;
        let scale = x.norm_max();
        if scale == 0.0 {
            return Ok(Self {
                left: Matrix::zeros(x.nrows(), 0),
                values: Vec::new(),
                right: Matrix::zeros(x.ncols(), 0),
            });
        }
        let scaled = Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] / scale);
        let mut svd = Self::attempt(scaled.view(), cutoff).or_else(|_| {
            // Another order of rows takes the iteration along another path.
            let svd = Self::attempt(scaled.view().reverse_rows(), cutoff)?;
            Ok(Self { left: Matrix::from_view(svd.left.view().reverse_rows()), ..svd })
        })?;
        svd.values.iter_mut().for_each(|value| *value *= scale);
        Ok(svd)
    }

    fn attempt(x: View, cutoff: f64) -> Result<Self, Error> {
        let svd = x.thin_svd().map_err(|_| Error::NoConvergence)?;
        let mut values: Vec<f64> = svd.S().column_vector().iter().copied().collect();
        let floor = cutoff * values[0];
        if !(svd.U().is_all_finite() && svd.V().is_all_finite() && floor.is_finite()) {
            return Err(Error::NoConvergence);
        }
        values.retain(|&value| value > floor);
        let kept = |vectors: View| Matrix::from_view(vectors.subcols(0, values.len()));
        Ok(Self { left: kept(svd.U()), right: kept(svd.V()), values })
    }

    /// The ratio of the largest to the smallest kept value.
    pub fn condition(&self) -> f64 {
        self.values.last().map_or(1.0, |smallest| self.values[0] / smallest)
    }

    /// `V·diag(gain(values))·Uᵀ`.
    pub fn filtered_inverse(&self, gain: impl Fn(f64) -> f64) -> Matrix {
        let mut right = self.right.clone();
        right.scale_columns(&self.values.iter().map(|&value| gain(value)).collect::<Vec<_>>());
        product(right.view(), self.left.view().transpose())
    }
}

/// All `min(rows, columns)` singular values, descending.
pub fn singular_values(x: View) -> Result<Vec<f64>, Error> {
    require_finite(x)?;
    let count = x.nrows().min(x.ncols());
    let safely_scaled = (1e-100..1e100).contains(&x.norm_max());
    if let Some(Ok(values)) = safely_scaled.then(|| x.singular_values()) {
        return Ok(values);
    }
    let mut values = Svd::with_cutoff(x, 0.0)?.values;
    values.resize(count, 0.0);
    Ok(values)
}

/// The largest singular value, which the Gram route gives to full precision.
pub fn spectral_norm(x: View) -> Result<f64, Error> {
    require_finite(x)?;
    if !(1e-100..1e100).contains(&x.norm_max()) {
        return Ok(singular_values(x)?.first().copied().unwrap_or(0.0));
    }
    Ok(symmetric_eigenvalues(small_gram(x).view())?.last().map_or(0.0, |top| top.sqrt()))
}

/// The eigenvalues of a symmetric matrix, ascending.
pub fn symmetric_eigenvalues(symmetric: View) -> Result<Vec<f64>, Error> {
    require_finite(symmetric)?;
    if symmetric.nrows() == 0 {
        return Ok(Vec::new());
    }
    symmetric.self_adjoint_eigenvalues(Side::Lower).map_err(|_| Error::NoConvergence)
}

/// The eigenvalues of a symmetric matrix, ascending, and its eigenvectors as columns.
pub fn symmetric_eigen(symmetric: View) -> Result<(Vec<f64>, Matrix), Error> {
    require_finite(symmetric)?;
    if symmetric.nrows() == 0 {
        return Ok(Default::default());
    }
    let eigen = symmetric.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NoConvergence)?;
    Ok((eigen.S().column_vector().iter().copied().collect(), Matrix::from_view(eigen.U())))
}
