//! Singular values that keep their digits when the columns are in very different units.
//!
//! The eigenvalues of XᵀX are accurate only relative to the largest, so one column in units of 10⁷
//! buries the others. One-sided Jacobi rotations find each to its own precision.

use nalgebra::DMatrix;

use crate::spectrum::{MayWork, Unsolvable};

const MAX_SWEEPS: usize = 60;
/// What rotations leave of a column is round-off below this share of the largest norm that it had.
const ROUND_OFF: f64 = 1e-14;

/// The same columns, the longest first.
pub(crate) fn longest_first(x: &DMatrix<f64>) -> DMatrix<f64> {
    let norms: Vec<f64> = x.column_iter().map(|column| column.norm()).collect();
    let mut order: Vec<usize> = (0..x.ncols()).collect();
    order.sort_by(|&a, &b| norms[b].total_cmp(&norms[a]));
    x.select_columns(&order)
}

fn rotate(x: &mut DMatrix<f64>, first: usize, second: usize, tangent: f64) {
    let cosine = tangent.hypot(1.0).recip();
    let sine = tangent * cosine;
    let (mut a, mut b) = x.columns_range_pair_mut(first, second);
    for (a, b) in a.as_mut_slice().iter_mut().zip(b.as_mut_slice()) {
        (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
    }
}

/// XV and V, for an orthogonal V that makes the columns orthogonal. Their norms are the singular values.
pub(crate) fn orthogonal_columns(
    mut x: DMatrix<f64>,
    may_work: MayWork,
) -> Result<(DMatrix<f64>, DMatrix<f64>), Unsolvable> {
    let mut rotation = DMatrix::identity(x.ncols(), x.ncols());
    let tolerance = f64::EPSILON * (4 + x.nrows()) as f64;
    let mut peaks: Vec<f64> = x.column_iter().map(|column| column.norm()).collect();
    for _ in 0..MAX_SWEEPS {
        let mut is_settled = true;
        let mut squares: Vec<f64> = x.column_iter().map(|column| column.norm_squared()).collect();
        for second in 1..x.ncols() {
            may_work((second * (x.nrows() + 20)) as f64).then_some(()).ok_or(Unsolvable::NoConvergence)?;
            for first in 0..second {
                let overlap = x.column(first).dot(&x.column(second));
                if overlap.abs() <= tolerance * squares[first].sqrt() * squares[second].sqrt() {
                    continue;
                }
                is_settled = false;
                let cotangent = (squares[second] - squares[first]) / (2.0 * overlap);
                let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
                rotate(&mut x, first, second, tangent);
                rotate(&mut rotation, first, second, tangent);
                for index in [first, second] {
                    let mut column = x.column_mut(index);
                    squares[index] = column.norm_squared();
                    peaks[index] = peaks[index].max(squares[index].sqrt());
                    if squares[index].sqrt() <= ROUND_OFF * peaks[index] {
                        column.fill(0.0);
                    }
                }
            }
        }
        if is_settled {
            return Ok((x, rotation));
        }
    }
    Err(Unsolvable::NoConvergence)
}
