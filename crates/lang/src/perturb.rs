//! Monte Carlo arithmetic: a run with a little noise in every result shows how much of an answer is round-off.

use crate::Value;
use crate::compile::Instruction;
use crate::functions::is_linear_algebra;

/// These only move or pick values, so that a copy stays equal to its original.
const EXACT: [&str; 12] = ["abs", "relu", "min", "max", "sort", "rows", "cols", "diag", "hcat", "vcat", "map", "sign"];
/// These may give 1 for a value that is only near it.
const SATURATING: [&str; 10] =
    ["normal_cdf", "chi2_cdf", "beta_cdf", "erf", "exp", "tanh", "sigmoid", "cos", "integral", "gauss_expect"];

/// A number of size ½ to 1 that looks random. Equal values get equal noise, so that a symmetric
/// matrix stays symmetric.
fn noise(value: f64) -> f64 {
    let mixed = (value.to_bits() ^ value.to_bits() >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let uniform = mixed as i64 as f64 / i64::MAX as f64;
    0.5 * (uniform + uniform.signum())
}

/// The result of an instruction, with errors of this relative size. Whole numbers are exact.
#[cold]
pub(crate) fn perturbed(result: Value, instruction: &Instruction, size: f64) -> Value {
    let is_among =
        |names: &[&str]| matches!(instruction, Instruction::Builtin(builtin, _) if names.contains(&builtin.name()));
    let least = match instruction {
        _ if is_among(&EXACT) || matches!(result, Value::VectorMask(_) | Value::MatrixMask(_)) => return result,
        // A factorisation is accurate beside its largest entry, and not beside each one.
        Instruction::Builtin(builtin, _) if is_linear_algebra(builtin) => {
            result.entries().iter().fold(0.0, |most, entry| entry.abs().max(most))
        }
        Instruction::Builtin(..) | Instruction::Binary(..) | Instruction::Product(..) => 0.0,
        _ => return result,
    };
    let saturates = is_among(&SATURATING);
    let is_exact = |entry: f64| !saturates && entry.fract() == 0.0 || !entry.is_finite();
    result.map(|entry| if is_exact(entry) { entry } else { entry + size * entry.abs().max(least) * noise(entry) })
}
