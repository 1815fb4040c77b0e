//! Traces of a shifted inverse at many shifts, from one tridiagonal form and no eigenvectors.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Par};

use crate::{Matrix, View, product, vectorised};

/// Reflections are applied this many at a time.
const BLOCK: usize = 32;
/// Shifts that run side by side: enough vectors to hide the latency of each step.
const LANES: usize = 32;
type Lanes = [f64; LANES];

/// A symmetric pair (A, W), rotated so that A is tridiagonal.
#[derive(Debug)]
pub struct Resolvent {
    diagonal: Vec<f64>,
    beside: Vec<f64>,
    weights: Matrix,
}

/// With G = (A + shift·I)⁻¹: each pair is a trace of G and the same trace of G².
#[derive(Debug, Clone, Copy)]
pub struct Traces {
    /// tr G and tr G².
    pub plain: [f64; 2],
    /// tr WG and tr WG².
    pub weighted: [f64; 2],
    /// An upper bound on the condition number of G; infinite unless that is positive definite.
    pub condition: f64,
}

impl Resolvent {
    /// Both matrices must be symmetric, and of one size above zero.
    pub fn new(mut symmetric: Matrix, mut weights: Matrix) -> Self {
        let size = symmetric.rows();
        let mut factors = Matrix::zeros(BLOCK.min(size / 4).max(1), size - 1);
        let mut buffer = MemBuffer::new(tridiag_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut buffer);
        tridiag_in_place(symmetric.view_mut(), factors.view_mut(), Par::Seq, stack, Default::default());
        for first in (0..size - 1).step_by(factors.rows()) {
            let count = factors.rows().min(size - 1 - first);
            let stored = |i: usize, j: usize| symmetric[(first + 1 + i, first + j)];
            let basis =
                Matrix::from_fn(size - 1 - first, count, |i, j| if i > j { stored(i, j) } else { f64::from(i == j) });
            reflect(&mut weights, basis.view(), factors.view().submatrix(0, first, count, count));
        }
        let beside =
            (0..size).map(|index| if index + 1 < size { symmetric[(index + 1, index)] } else { 0.0 }).collect();
        Self { diagonal: symmetric.diagonal().collect(), beside, weights }
    }

    /// The traces at each shift.
    pub fn traces(&self, shifts: &[f64]) -> Vec<Traces> {
        let of_chunk = |chunk: &[f64]| {
            let shifts = std::array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)]);
            vectorised(
                #[inline(always)]
                || self.side_by_side(shifts),
            )
            .into_iter()
            .take(chunk.len())
        };
        shifts.chunks(LANES).flat_map(of_chunk).collect()
    }

    /// With A + shift·I = LDLᵀ, column j of G above the diagonal is Gⱼⱼ times products of −L's entries,
    /// so Horner's rule sums it against W. Each `slope` is a derivative by the shift, and G² = −G′.
    #[inline(always)]
    fn side_by_side(&self, shifts: Lanes) -> [Traces; LANES] {
        let size = self.diagonal.len();
        // For each row: one over its pivot, the ratio −L, and the slopes of both.
        let mut rows = vec![[[0.0; LANES]; 4]; size];
        let (mut carried, mut carried_slope, mut least) = ([0.0; LANES], [0.0; LANES], [f64::INFINITY; LANES]);
        for (([inverse, inverse_slope, ratio, ratio_slope], diagonal), beside) in
            rows.iter_mut().zip(&self.diagonal).zip(&self.beside)
        {
            for lane in 0..LANES {
                inverse[lane] = (diagonal + shifts[lane] + carried[lane]).recip();
                inverse_slope[lane] = -(1.0 + carried_slope[lane]) * inverse[lane] * inverse[lane];
                (ratio[lane], ratio_slope[lane]) = (-beside * inverse[lane], -beside * inverse_slope[lane]);
                (carried[lane], carried_slope[lane]) = (beside * ratio[lane], beside * ratio_slope[lane]);
                least[lane] = least[lane].min(inverse[lane]);
            }
        }
        let [mut own, mut own_slope, mut plain, mut plain_slope, mut weighted, mut weighted_slope] = [[0.0; LANES]; 6];
        for (column, [inverse, inverse_slope, ratio, ratio_slope]) in rows.iter().enumerate().rev() {
            let (mut sum, mut sum_slope) = ([0.0; LANES], [0.0; LANES]);
            for (weight, [_, _, ratio, ratio_slope]) in self.weights.column(column)[..column].iter().zip(&rows) {
                for lane in 0..LANES {
                    let term = sum[lane] + weight;
                    sum_slope[lane] = sum_slope[lane] * ratio[lane] + term * ratio_slope[lane];
                    sum[lane] = term * ratio[lane];
                }
            }
            for lane in 0..LANES {
                own_slope[lane] = inverse_slope[lane]
                    + ratio[lane] * (ratio[lane] * own_slope[lane] + 2.0 * ratio_slope[lane] * own[lane]);
                own[lane] = inverse[lane] + ratio[lane] * ratio[lane] * own[lane];
                let weight = self.weights[(column, column)] + 2.0 * sum[lane];
                plain[lane] += own[lane];
                plain_slope[lane] += own_slope[lane];
                weighted[lane] += weight * own[lane];
                weighted_slope[lane] += weight * own_slope[lane] + 2.0 * sum_slope[lane] * own[lane];
            }
        }
        let norm = self.diagonal.iter().zip(&self.beside).map(|(a, b)| a + 2.0 * b.abs()).fold(0.0, f64::max);
        std::array::from_fn(|lane| Traces {
            plain: [plain[lane], -plain_slope[lane]],
            weighted: [weighted[lane], -weighted_slope[lane]],
            condition: if least[lane] > 0.0 {
                (norm + shifts[lane]) * (-plain_slope[lane]).sqrt()
            } else {
                f64::INFINITY
            },
        })
    }
}

/// Replaces a symmetric S by QᵀSQ, where Q = I − VT⁻¹Vᵀ acts on the last rows, and T is upper triangular.
fn reflect(symmetric: &mut Matrix, basis: View, factor: View) {
    let (rows, kept) = (basis.nrows(), symmetric.rows() - basis.nrows());
    let mut image = product(symmetric.view().subcols(kept, rows), basis);
    solve_lower_triangular_in_place(factor.transpose(), image.view_mut().transpose_mut(), Par::Seq);
    let mut core = product(basis.transpose(), image.view().subrows(kept, rows));
    solve_lower_triangular_in_place(factor.transpose(), core.view_mut(), Par::Seq);
    matmul(image.view_mut().subrows_mut(kept, rows), Accum::Add, basis, core.view(), -0.5, Par::Seq);
    let (above, below) = image.view().split_at_row(kept);
    let (beside, mut corner) = symmetric.view_mut().subrows_mut(kept, rows).split_at_col_mut(kept);
    matmul(beside, Accum::Add, basis, above.transpose(), -1.0, Par::Seq);
    for (left, right) in [(basis, below), (below, basis)] {
        let (target, right) = (corner.as_mut(), right.transpose());
        triangular::matmul(target, TriangularLower, Accum::Add, left, Rectangular, right, Rectangular, -1.0, Par::Seq);
    }
    symmetric.mirror_lower();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::irregular_vector;
    use crate::{Cholesky, gram};

    #[test]
    fn the_traces_are_those_of_the_inverse() {
        for size in [1, 2, 3, 9, 40, 131, 200] {
            let entries =
                Matrix::new(3 * size, size, irregular_vector(3 * size * size)).map(|entry| (entry / 1e3).sin());
            let [symmetric, weights] = [0, size].map(|from| gram(entries.view().subrows(from, 2 * size)));
            let shifts: Vec<f64> = (0..37).map(|step| f64::from(step * step) / 10.0).collect();
            let resolvent = Resolvent::new(symmetric.clone(), weights.clone());
            for (traces, shift) in resolvent.traces(&shifts).into_iter().zip(shifts) {
                let mut shifted = symmetric.clone();
                shifted.add_to_diagonal(shift);
                let inverse = Cholesky::new(shifted).unwrap().inverse();
                for (power, matrix) in [inverse.clone(), gram(inverse.view())].into_iter().enumerate() {
                    assert!((traces.plain[power] / matrix.diagonal().sum::<f64>() - 1.0).abs() < 1e-12);
                    assert!((traces.weighted[power] / matrix.inner(&weights) - 1.0).abs() < 1e-12);
                }
            }
            assert_eq!(resolvent.traces(&[-1e6])[0].condition, f64::INFINITY);
        }
    }
}
