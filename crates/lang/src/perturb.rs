//! Monte Carlo arithmetic: a run with a little noise in every result shows how much of an answer is round-off.

use crate::Value;
use crate::compile::Instruction;
use crate::functions::is_linear_algebra;

/// A number between −1 and 1 that looks random. Equal values get equal noise, so that a symmetric
/// matrix stays symmetric.
fn noise(value: f64) -> f64 {
    let mixed = (value.to_bits() ^ value.to_bits() >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed as i64 as f64 / i64::MAX as f64
}

/// The result of an instruction, with errors of this relative size. Whole numbers are exact.
#[cold]
pub(crate) fn perturbed(result: Value, instruction: &Instruction, size: f64) -> Value {
    let least = match instruction {
        // A factorisation is accurate beside its largest entry, and not beside each one.
        Instruction::Builtin(builtin, _) if is_linear_algebra(builtin) => {
            result.entries().iter().fold(0.0, |most, entry| entry.abs().max(most))
        }
        Instruction::Builtin(..) | Instruction::Binary(..) | Instruction::Product(..) => 0.0,
        _ => return result,
    };
    let is_exact = |entry: f64| entry.fract() == 0.0 || !entry.is_finite();
    result.map(|entry| if is_exact(entry) { entry } else { entry + size * entry.abs().max(least) * noise(entry) })
}
