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

/// Chaos moves a value the same way in this many draws once in two thousand times.
pub const DRAWS_TO_TELL_CHAOS: u64 = 12;

/// Chaos changes a trial and leaves its law alone. Not so a count that turns on the sign of an error,
/// nor the logarithm of an error that has reached its floor, which moves one way with the noise.
fn is_decided_by_round_off(draws: &[[f64; 3]]) -> bool {
    let is_count = draws.iter().flatten().all(|value| value.fract() == 0.0);
    let rises = draws.iter().all(|runs| runs[2] > runs[1]);
    let falls = draws.iter().all(|runs| runs[2] < runs[1]);
    is_count || draws.len() as u64 >= DRAWS_TO_TELL_CHAOS && (rises || falls)
}

/// A bound on the round-off in a value, given for some draws what it is under each of the
/// [`PERTURBATIONS`]. It is infinite if round-off decides the value, and `None` if they do not tell.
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
    if slight.max(strong).max(value) == 0.0 {
        return None;
    }
    if slight > last_digits && strong < LEAST_GROWTH * slight {
        return is_decided_by_round_off(draws).then_some(f64::INFINITY);
    }
    let bound = MARGIN * slight + last_digits;
    Some(if bound >= value { bound.max(LARGEST_ZERO.min(MARGIN_OF_ZERO * slight)) } else { bound })
}
