//! How much round-off a computed value holds, from runs whose arithmetic was perturbed.

/// The relative noise of the runs: none, about that of the arithmetic itself, and a thousand times that.
pub const PERTURBATIONS: [f64; 3] = [0.0, 2.0 * f64::EPSILON, 2048.0 * f64::EPSILON];
/// Round-off grows with the noise by at least this. The effect of a jump, or of chaos, does not.
const LEAST_GROWTH: f64 = 100.0;
/// A few runs show the typical round-off. A bound is this many times that.
const MARGIN: f64 = 16.0;
/// What is all round-off scatters over many powers of ten, with the condition number of the draw.
/// Such a value counts as zero up to this many times what was seen…
const MARGIN_OF_ZERO: f64 = 1e12;
/// …or up to this, if that is less.
const LARGEST_ZERO: f64 = 1e-12;

/// A bound on the round-off in a value, given for some draws what it is under each of the
/// [`PERTURBATIONS`]. `None` if they do not tell.
pub fn round_off_bound(draws: &[[f64; 3]]) -> Option<f64> {
    if draws.is_empty() || draws.iter().flatten().any(|value| !value.is_finite()) {
        return None;
    }
    let largest = |size: fn(&[f64; 3]) -> f64| draws.iter().map(size).fold(0.0, f64::max);
    let value = largest(|runs| runs[0].abs());
    let slight = largest(|runs| (runs[1] - runs[0]).abs());
    let strong = largest(|runs| (runs[2] - runs[0]).abs());
    let last_digits = MARGIN * f64::EPSILON * value;
    // Exact zeros say nothing of the draws that give something else.
    if strong == 0.0 && value == 0.0 || slight > last_digits && strong < LEAST_GROWTH * slight {
        return None;
    }
    let bound = MARGIN * slight + last_digits;
    Some(if bound >= value { bound.max(LARGEST_ZERO.min(MARGIN_OF_ZERO * slight)) } else { bound })
}
