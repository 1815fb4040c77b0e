//! The lasso: by coordinate descent where that is quick, and else by an exact active-set method.

use crate::lasso_active_set::ActiveSet;
use crate::matrix::{largest_magnitude, require_finite};
use crate::{Cholesky, Error, Matrix, apply, dot, gram, sum_of_squares};

const SWEEPS_PER_ROUND: usize = 8;
/// The rounds that descent gets once it has come down to the penalty.
const FINAL_ROUNDS: usize = 12;
/// Below this share of the penalty at which b = 0, descent crawls and round-off blurs its conditions.
const SMALL_PENALTY: f64 = 1e-4;

/// Minimises `½‖y − Xb‖² + penalty·‖b‖₁` for a positive penalty. The answer is returned only when it
/// meets the optimality conditions.
///
/// `may_work` is told the nominal nanoseconds of each step, and stops the solver by giving `false`.
pub fn lasso(x: &Matrix, y: &[f64], penalty: f64, may_work: &mut dyn FnMut(f64) -> bool) -> Result<Vec<f64>, Error> {
    require_finite(x.view())?;
    let energies: Vec<f64> = (0..x.columns()).map(|j| sum_of_squares(x.column(j))).collect();
    let is_in_range =
        |entries: &[f64], energy: f64| energy.is_normal() || largest_magnitude(entries) == 0.0 && energy == 0.0;
    if !is_in_range(y, sum_of_squares(y)) || !(0..x.columns()).all(|j| is_in_range(x.column(j), energies[j])) {
        return Err(Error::NotFinite);
    }
    let steepest = (0..x.columns()).map(|j| dot(x.column(j), y).abs()).fold(0.0, f64::max);
    if penalty >= SMALL_PENALTY * steepest
        && let Some(b) = descend(x, y, &energies, steepest, penalty, may_work)
    {
        return Ok(b);
    }
    ActiveSet::new(x, y, &energies).solve(steepest, penalty, may_work).ok_or(Error::NoConvergence)
}

/// Descent finds the support and signs, and a linear solve then gives the exact minimiser on them.
fn descend(
    x: &Matrix,
    y: &[f64],
    energies: &[f64],
    steepest: f64,
    penalty: f64,
    may_work: &mut dyn FnMut(f64) -> bool,
) -> Option<Vec<f64>> {
    let slack = 1e-9 * penalty + 1e-13 * steepest;
    let mut b = vec![0.0; x.columns()];
    let mut residual = y.to_vec();
    // Approaching a small penalty from above keeps the support small on the way.
    let mut level = steepest;
    for _ in 0..(steepest / penalty).log2().ceil() as usize + FINAL_ROUNDS {
        level = (0.5 * level).max(penalty);
        for _ in 0..SWEEPS_PER_ROUND {
            may_work(x.columns() as f64 * (10.0 + 0.4 * x.rows() as f64)).then_some(())?;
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
            return Some(b);
        }
    }
    None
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
