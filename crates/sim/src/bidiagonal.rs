//! Recurrences on an upper bidiagonal matrix B, from its last row to its first.
//!
//! A row is `(a², b²)`: the squares of its diagonal entry and of the entry to the right. The last
//! row's `b` lies in one more column, and is zero for a square matrix.

use crate::Generator;
use crate::chi_squared::{BATCH, batch};

/// A square bidiagonal matrix with the singular values of a Gaussian one.
pub(crate) fn draw_gaussian(height: usize, width: usize, generator: &mut Generator, rows: &mut Vec<(f64, f64)>) {
    let gap = height.abs_diff(width);
    rows.clear();
    for row in (0..height.min(width)).step_by(BATCH) {
        rows.extend(batch(generator, gap + row + 1).into_iter().zip(batch(generator, row)));
    }
    rows.truncate(height.min(width));
}

/// A wide Gaussian matrix, made bidiagonal by rotations that keep its first axis.
pub(crate) fn draw_wide(height: usize, width: usize, generator: &mut Generator, rows: &mut Vec<(f64, f64)>) {
    rows.clear();
    for row in (0..height).step_by(BATCH) {
        rows.extend(batch(generator, row + 1).into_iter().zip(batch(generator, width - height + row)));
    }
    rows.truncate(height);
}

/// The pivots of `BBᵀ + shift·I`, with two derivatives by the shift. No step subtracts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RowChain {
    shift: f64,
    /// One less `a²` over the last pivot, and its derivatives.
    pub remainder: [f64; 3],
    /// One over the last pivot.
    pub inverse_pivot: f64,
    /// The trace of the inverse, over the rows so far.
    pub trace: f64,
    /// The trace of the squared inverse.
    pub trace_of_square: f64,
}

impl RowChain {
    pub fn new(shift: f64) -> Self {
        Self { shift, remainder: [1.0, 0.0, 0.0], inverse_pivot: 0.0, trace: 0.0, trace_of_square: 0.0 }
    }

    #[inline]
    pub fn step(&mut self, (a2, b2): (f64, f64)) {
        let [remainder, slope, curvature] = self.remainder;
        let excess = self.shift + b2 * remainder;
        let inverse = (a2 + excess).recip();
        let (slope, curvature) = ((1.0 + b2 * slope) * inverse, b2 * curvature * inverse);
        self.remainder = [excess * inverse, a2 * inverse * slope, a2 * inverse * (curvature - 2.0 * slope * slope)];
        self.inverse_pivot = inverse;
        self.trace += slope;
        self.trace_of_square += slope * slope - curvature;
    }

    pub fn over(rows: &[(f64, f64)], shift: f64) -> Self {
        let mut chain = Self::new(shift);
        rows.iter().for_each(|&row| chain.step(row));
        chain
    }
}

/// One over the first diagonal entry of `(BᵀB + shift·I)⁻¹`, with its derivative by the shift.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ColumnChain {
    shift: f64,
    pub value: f64,
    pub slope: f64,
    /// How much the value still depends on where the chain began.
    pub memory: f64,
}

impl ColumnChain {
    pub fn new(shift: f64) -> Self {
        Self { shift, value: shift, slope: 1.0, memory: 1.0 }
    }

    #[inline]
    pub fn step(&mut self, (a2, b2): (f64, f64)) {
        let inverse = (self.value + b2).recip();
        let gain = a2 * inverse * b2 * inverse;
        self.value = self.shift + a2 * self.value * inverse;
        self.slope = 1.0 + gain * self.slope;
        self.memory *= gain;
    }
}

/// The determinant of `BBᵀ + shift·I` over the rows so far, with `ORDER − 1` derivatives by the
/// shift, all to a common positive scale. It is [`RowChain`] with the divisions multiplied out,
/// which makes a step three times as fast.
struct Minors<const ORDER: usize> {
    determinant: [f64; ORDER],
    /// The part of it that does not involve the last `a²`.
    remainder: [f64; ORDER],
}

impl<const ORDER: usize> Minors<ORDER> {
    /// Hands each determinant to `see`.
    #[inline(always)]
    fn over(rows: &[(f64, f64)], shift: f64, mut see: impl FnMut(f64)) -> [f64; ORDER] {
        let start = std::array::from_fn(|order| f64::from(order == 0));
        let mut minors = Self { determinant: start, remainder: start };
        // Eight steps cannot leave the range of floats.
        for stretch in rows.chunks(8) {
            for &(a2, b2) in stretch {
                let Self { determinant, remainder } = &mut minors;
                for order in (0..ORDER).rev() {
                    let carried =
                        b2 * remainder[order] + if order > 0 { order as f64 * determinant[order - 1] } else { -0.0 };
                    remainder[order] = shift * determinant[order] + carried;
                    determinant[order] = a2 * determinant[order] + remainder[order];
                }
                see(determinant[0]);
            }
            if !(1e-100..1e100).contains(&minors.determinant[0].abs()) {
                let scale = minors.determinant[0].abs().recip();
                [minors.determinant, minors.remainder] =
                    [minors.determinant, minors.remainder].map(|part| part.map(|x| scale * x));
            }
        }
        minors.determinant
    }
}

/// The smallest eigenvalue of `BBᵀ`.
pub(crate) fn smallest_eigenvalue(rows: &[(f64, f64)]) -> f64 {
    extreme_eigenvalue(rows, 1.0)
}

/// The largest eigenvalue of `BBᵀ`.
pub(crate) fn largest_eigenvalue(rows: &[(f64, f64)]) -> f64 {
    extreme_eigenvalue(rows, -1.0)
}

/// A point just below the spectrum if `direction` is 1, and just above it if −1. The singular values
/// lie within a ± (b + b′)/2 of some row, b′ being the entry above a (Johnson, 1989), or at the top
/// within the larger of a + b and a + b′ (Qi, 1984).
fn outside_spectrum(rows: &[(f64, f64)], direction: f64) -> f64 {
    let above = rows.iter().skip(1).map(|row| row.1).chain([0.0]);
    let neighbours = rows.iter().zip(above).map(|(&(a2, b2), above)| (a2.sqrt(), b2, above));
    if direction > 0.0 {
        // The root of a mean square is at least the mean.
        let least = neighbours.map(|(a, b2, above)| a - (0.5 * (b2 + above)).sqrt()).fold(f64::INFINITY, f64::min);
        0.999 * least.max(0.0).powi(2)
    } else {
        1.001 * neighbours.map(|(a, b2, above)| a + b2.max(above).sqrt()).fold(0.0, f64::max).powi(2)
    }
}

/// An extreme eigenvector of a random matrix in this form lives on its first rows. Their eigenvalue
/// bounds the true one from inside, and one pass over the signs of all pivots bounds it from outside.
fn extreme_eigenvalue(rows: &[(f64, f64)], direction: f64) -> f64 {
    let mut depth = 10 * (rows.len() as f64).cbrt() as usize;
    while 2 * depth < rows.len() {
        let candidate = nearest_eigenvalue(&rows[rows.len() - depth..], direction);
        let (mut sign, mut keeps_sign) = (1.0, true);
        Minors::<1>::over(rows, -candidate * (1.0 - direction * 1e-10), |minor| {
            sign *= direction;
            keeps_sign &= sign * minor > 0.0;
        });
        if keeps_sign {
            return candidate;
        }
        depth *= 2;
    }
    nearest_eigenvalue(rows, direction)
}

/// Laguerre's iteration, which from outside the spectrum converges cubically and never overshoots.
fn nearest_eigenvalue(rows: &[(f64, f64)], direction: f64) -> f64 {
    let (degree, mut point) = (rows.len() as f64, outside_spectrum(rows, direction));
    for _ in 0..200 {
        let [value, slope, curvature] = Minors::over(rows, -point, |_| ());
        // The traces of the inverse and of its square.
        let (sum, squares) = (direction * slope / value, (slope / value).powi(2) - curvature / value);
        // Only round-off carries the point onto or past the eigenvalue.
        if !(sum > 0.0 && squares.is_finite()) {
            return point;
        }
        let step = degree / (sum + ((degree - 1.0) * (degree * squares - sum * sum)).max(0.0).sqrt());
        // The distance to the eigenvalue lies between the step and this.
        let farthest = sum / squares;
        point += direction * step;
        if farthest - step <= 1e-11 * point {
            return point;
        }
    }
    f64::NAN
}

#[cfg(test)]
mod tests {
    use ddcheck_linalg::{Matrix, singular_values};

    use super::*;
    use crate::Stream;
    use crate::chi_squared::chi_squared;

    #[test]
    fn extreme_eigenvalues_match_the_singular_values() {
        let mut generator = Stream::new(1).generator();
        for size in [1, 2, 3, 10, 60, 400] {
            for extra in [0, 1, 40, 900] {
                let mut draw = |freedom| chi_squared(&mut generator, freedom);
                let rows: Vec<_> = (0..size).map(|index| (draw(index + 1 + extra), draw(index))).collect();
                let entry = |i: usize, j: usize| match j.wrapping_sub(i) {
                    0 => rows[size - 1 - i].0.sqrt(),
                    1 => rows[size - 1 - i].1.sqrt(),
                    _ => 0.0,
                };
                let values = singular_values(Matrix::from_fn(size, size, entry).view()).unwrap();
                assert!((largest_eigenvalue(&rows).sqrt() / values[0] - 1.0).abs() < 1e-9);
                assert!((smallest_eigenvalue(&rows).sqrt() / values[size - 1] - 1.0).abs() < 1e-9);
            }
        }
    }
}
