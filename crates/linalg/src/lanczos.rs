//! The largest eigenvalue of an operator that is known only by its action.

use crate::matrix::irregular_vector;
use crate::{Error, Matrix, dot, sum_of_squares, symmetric_eigen};

/// The error of the eigenvalue is about the square of this relative residual.
const RESIDUAL: f64 = 1e-8;
const STEPS_PER_LOOK: usize = 4;

/// The largest eigenvalue of a positive semi-definite operator on vectors of length `size`, by
/// Lanczos iteration with full reorthogonalisation.
pub fn top_eigenvalue(size: usize, mut operator: impl FnMut(&[f64]) -> Vec<f64>) -> Result<f64, Error> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    let (mut diagonal, mut beside) = (Vec::new(), Vec::new());
    let mut next = irregular_vector(size);
    let mut length = sum_of_squares(&next).sqrt();
    for steps in 1..=size {
        next.iter_mut().for_each(|entry| *entry /= length);
        let mut image = operator(&next);
        diagonal.push(dot(&image, &next));
        basis.push(next);
        for earlier in basis.iter().rev().chain(&basis) {
            let overlap = dot(&image, earlier);
            image.iter_mut().zip(earlier).for_each(|(entry, unit)| *entry -= overlap * unit);
        }
        length = sum_of_squares(&image).sqrt();
        let exhausted = steps == size || length <= f64::EPSILON * diagonal.iter().sum::<f64>();
        if exhausted || steps % STEPS_PER_LOOK == 0 {
            let entry = |i: usize, j: usize| match i.abs_diff(j) {
                0 => diagonal[i],
                1 => beside[i.min(j)],
                _ => 0.0,
            };
            let (values, vectors) = symmetric_eigen(Matrix::from_fn(steps, steps, entry).view())?;
            let top = values[steps - 1];
            if exhausted || length * vectors[(steps - 1, steps - 1)].abs() <= RESIDUAL * top {
                return Ok(top);
            }
        }
        beside.push(length);
        next = image;
    }
    Ok(0.0)
}
