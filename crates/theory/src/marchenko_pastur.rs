//! The Marchenko–Pastur law.

use std::f64::consts::PI;

use ddcheck_lang::{Call, Error, Range};

/// The limit of the mean of the call's function over the `d` eigenvalues of `XᵀX/n` at `ratio = d/n`.
/// Past a ratio of 1, a share `1 − 1/ratio` of them is zero.
pub fn marchenko_pastur_mean(call: &mut Call, ratio: f64) -> Result<f64, Error> {
    let atom = if ratio > 1.0 { (ratio - 1.0) / ratio * call.evaluate(0, 0.0)? } else { 0.0 };
    let root = ratio.sqrt();
    let lower_edge = ((1.0 - ratio) / (1.0 + root)).powi(2);
    // In this angle the density is smooth at both edges, and x has no cancellation near zero.
    let eigenvalue_and_density = |angle: f64| {
        let x = lower_edge + 4.0 * root * (angle / 2.0).sin().powi(2);
        (x, 2.0 * angle.sin().powi(2) / (PI * x))
    };
    Ok(atom + call.integrate(Range::Between(0.0, PI), &eigenvalue_and_density)?.value)
}
