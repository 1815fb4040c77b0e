//! All eigenvalues of a symmetric tridiagonal matrix.

use crate::Error;

const MAX_SWEEPS: usize = 60;

/// The eigenvalues, in no order, from the diagonal and the squares of the entries beside it.
///
/// This is the QL iteration in the form of Pal, Walker and Kahan, which takes no roots.
pub fn tridiagonal_eigenvalues(mut diagonal: Vec<f64>, mut squares: Vec<f64>) -> Result<Vec<f64>, Error> {
    let size = diagonal.len();
    squares.resize(size, 0.0);
    for top in 0..size {
        for sweep in 0.. {
            let is_negligible =
                |&at: &usize| squares[at] <= f64::EPSILON.powi(2) * (diagonal[at] * diagonal[at + 1]).abs();
            let bottom = (top..size - 1).find(is_negligible).unwrap_or(size - 1);
            if bottom == top {
                break;
            }
            if sweep == MAX_SWEEPS {
                return Err(Error::NoConvergence);
            }
            // Wilkinson's shift.
            let half_gap = 0.5 * (diagonal[top + 1] - diagonal[top]);
            let shift = diagonal[top]
                - squares[top] / (half_gap + (half_gap * half_gap + squares[top]).sqrt().copysign(half_gap));
            let (mut cosine, mut sine, mut gamma) = (1.0, 0.0, diagonal[bottom] - shift);
            let mut pivot = gamma * gamma;
            for at in (top..bottom).rev() {
                let (square, entry, earlier) = (squares[at], diagonal[at], (cosine, gamma));
                let length = pivot + square;
                squares[at + 1] = sine * length;
                (cosine, sine) = (pivot / length, square / length);
                gamma = cosine * (entry - shift) - sine * gamma;
                diagonal[at + 1] = earlier.1 + (entry - gamma);
                pivot = if pivot > 0.0 { gamma * gamma * (length / pivot) } else { earlier.0 * square };
            }
            (squares[top], diagonal[top]) = (sine * pivot, shift + gamma);
        }
    }
    Ok(diagonal)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn the_second_difference_has_its_known_spectrum() {
        for size in [1, 2, 3, 8, 501] {
            let mut values = tridiagonal_eigenvalues(vec![2.0; size], vec![1.0; size - 1]).unwrap();
            values.sort_by(f64::total_cmp);
            let expected = |index: usize| 2.0 - 2.0 * (PI * (index + 1) as f64 / (size + 1) as f64).cos();
            assert!(values.iter().enumerate().all(|(index, value)| (value - expected(index)).abs() < 1e-13));
        }
    }
}
