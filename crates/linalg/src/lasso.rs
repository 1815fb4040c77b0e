//! The lasso, by coordinate descent.

use crate::matrix::require_finite;
use crate::{Cholesky, Error, Matrix, apply, dot, gram, sum_of_squares};

const MAX_ROUNDS: usize = 2000;
const SWEEPS_PER_ROUND: usize = 8;

/// Minimises `½‖y − Xb‖² + penalty·‖b‖₁` for a positive penalty, and counts the sweeps it took.
///
/// Descent finds the support and signs, a linear solve then gives the exact minimiser on them,
/// and the answer is returned only when it meets the optimality conditions.
pub fn lasso(x: &Matrix, y: &[f64], penalty: f64) -> Result<(Vec<f64>, usize), Error> {
    require_finite(x.view())?;
    if !y.iter().all(|label| label.is_finite()) {
        return Err(Error::NotFinite);
    }
    let energies: Vec<f64> = (0..x.columns()).map(|j| sum_of_squares(x.column(j))).collect();
    let steepest = (0..x.columns()).map(|j| dot(x.column(j), y).abs()).fold(0.0, f64::max);
    let slack = 1e-9 * penalty + 1e-13 * steepest;
    let mut b = vec![0.0; x.columns()];
    let mut residual = y.to_vec();
    // Approaching a small penalty from above keeps the support small on the way.
    let mut level = steepest;
    for round in 1..=MAX_ROUNDS {
        level = (0.5 * level).max(penalty);
        for _ in 0..SWEEPS_PER_ROUND {
            for j in (0..x.columns()).filter(|&j| energies[j] > 0.0) {
                let pull = dot(x.column(j), &residual) + energies[j] * b[j];
                let step = (pull.abs() - level).max(0.0).copysign(pull) / energies[j] - b[j];
                if step != 0.0 {
                    b[j] += step;
                    residual.iter_mut().zip(x.column(j)).for_each(|(r, entry)| *r -= step * entry);
                }
            }
        }
        move_within_signs(x, y, level, &mut b);
        residual = y.iter().zip(apply(x.view(), &b)).map(|(label, fitted)| label - fitted).collect();
        let optimal = b.iter().enumerate().all(|(j, &coefficient)| {
            let pull = dot(x.column(j), &residual);
            if coefficient == 0.0 {
                pull.abs() <= penalty + slack
            } else {
                (pull - penalty.copysign(coefficient)).abs() <= slack
            }
        });
        if optimal {
            return Ok((b, round * SWEEPS_PER_ROUND));
        }
    }
    Err(Error::NoConvergence)
}

/// Moves `b` towards the minimiser with its present signs, as far as those signs last.
fn move_within_signs(x: &Matrix, y: &[f64], penalty: f64, b: &mut [f64]) {
    let support: Vec<usize> = (0..b.len()).filter(|&j| b[j] != 0.0).collect();
    let active = Matrix::from_fn(x.rows(), support.len(), |i, k| x[(i, support[k])]);
    let Some((factor, _)) = Cholesky::if_conditioned(gram(active.view()), 1e12) else { return };
    let mut target: Vec<f64> = support.iter().map(|&j| dot(x.column(j), y) - penalty.copysign(b[j])).collect();
    factor.solve_vector(&mut target);
    let reach = |now: f64, goal: f64| if now * goal < 0.0 { now / (now - goal) } else { f64::INFINITY };
    let step = support.iter().zip(&target).map(|(&j, &goal)| reach(b[j], goal)).fold(1.0, f64::min);
    for (&j, &goal) in support.iter().zip(&target) {
        b[j] = if reach(b[j], goal) == step { 0.0 } else { b[j] + step * (goal - b[j]) };
    }
}
