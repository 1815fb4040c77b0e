//! Polynomial bases at given nodes, one column per degree from 0.

use crate::Matrix;

/// Runs a three-term recurrence `step(degree, x, last, earlier)` at each node.
fn recurrence(nodes: &[f64], columns: usize, step: impl Fn(f64, f64, f64, f64) -> f64) -> Matrix {
    let (mut entries, rows) = (vec![1.0; nodes.len() * columns], nodes.len());
    for degree in 1..columns {
        for (at, &x) in (degree * rows..).zip(nodes) {
            let earlier = if degree == 1 { 0.0 } else { entries[at - 2 * rows] };
            entries[at] = step(degree as f64, x, entries[at - rows], earlier);
        }
    }
    Matrix::new(rows, columns, entries)
}

/// Legendre polynomials, with the value 1 at 1.
pub fn legendre(nodes: &[f64], columns: usize) -> Matrix {
    recurrence(nodes, columns, |k, x, last, earlier| ((2.0 * k - 1.0) * x * last - (k - 1.0) * earlier) / k)
}

/// Chebyshev polynomials of the first kind.
pub fn chebyshev(nodes: &[f64], columns: usize) -> Matrix {
    recurrence(nodes, columns, |degree, x, last, earlier| if degree == 1.0 { x } else { 2.0 * x * last - earlier })
}

/// Powers.
pub fn monomials(nodes: &[f64], columns: usize) -> Matrix {
    recurrence(nodes, columns, |_, x, last, _| x * last)
}
