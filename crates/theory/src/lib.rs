//! Analytic results that need a solver, as functions of the claim language.
//!
//! Closed forms live in `formulas/`. Nothing here is random, and no factorisation is shared with
//! the simulator.

mod marchenko_pastur;
mod spectrum;

use ddcheck_lang::{Builtin, Call, Error, Value};

pub use marchenko_pastur::marchenko_pastur_mean;
pub use spectrum::effective_ridge;

/// The functions that only a theory may call.
pub const FUNCTIONS: &[Builtin] = &[
    Builtin::new(
        "mp_integral(f, c)",
        "The mean of f over the Marchenko-Pastur law of XᵀX/n at c = d/n, the atom at zero included",
        |call| {
            let ratio = call.positive(1)?;
            let mean = marchenko_pastur_mean(|x| call.evaluate(0, x), ratio)?;
            mean.map(Value::Scalar).ok_or_else(|| call.failure("the integral did not converge; it may be infinite"))
        },
    ),
    Builtin::new(
        "effective_ridge(s, n, λ)",
        "The κ ≥ 0 with κ − λ = (κ/n)·Σ sᵢ/(sᵢ + κ), for the eigenvalues s of a covariance (or the matrix itself) \
         and a ridge λ ≥ 0 on the mean loss",
        solve_effective_ridge,
    ),
];

fn solve_effective_ridge(call: &mut Call) -> Result<Value, Error> {
    let (samples, ridge) = (call.positive(1)?, call.scalar(2)?);
    if !(0.0..f64::INFINITY).contains(&ridge) {
        return Err(call.mismatch(2, "a ridge of zero or more"));
    }
    let eigenvalues = match call.value(0)? {
        Value::Matrix(matrix) if matrix.is_symmetric(1e-10) => {
            call.charge((matrix.rows() as f64).powi(3))?;
            spectrum::eigenvalues(matrix.rows(), matrix.entries())
        }
        Value::Vector(vector) => vector.entries().to_vec(),
        _ => return Err(call.mismatch(0, "a vector of eigenvalues or a symmetric matrix")),
    };
    if !eigenvalues.iter().all(|value| (0.0..f64::INFINITY).contains(value)) {
        return Err(call.mismatch(0, "finite eigenvalues of zero or more"));
    }
    call.charge(40.0 * eigenvalues.len() as f64)?;
    effective_ridge(&eigenvalues, samples, ridge)
        .map(Value::Scalar)
        .ok_or_else(|| call.failure("the solver did not converge"))
}
