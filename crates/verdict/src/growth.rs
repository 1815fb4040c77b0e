//! Whether a median grows without bound, from three sizes.
//!
//! A curve that has a limit rises by less and less for each doubling of the size. One that rises
//! by as much or more, as a logarithm or a power does, diverges.

use crate::assess::{Decision, Remedy};
use crate::{Interval, Reason, Rung, Verdict};

/// A median has settled once its rises shrink as fast as size to this power.
const SETTLING_RATE: f64 = 0.5;
/// It has also settled if it cannot have risen by this share of itself, unless its rises are shown to persist.
const FLAT: f64 = 0.1;
/// At a far larger size, a median that diverges has kept this share of its exponent.
const KEPT_EXPONENT: f64 = 0.75;

/// The rise from one rung to the next.
fn rise(lower: &Rung, upper: &Rung) -> Interval {
    upper.gap.interval.less(lower.gap.interval)
}

/// *Confirmed* if the median diverges, and *refuted* if it settles.
pub(crate) fn decide(rungs: &[Rung], sizes: [f64; 3]) -> Decision {
    let first = rise(&rungs[0], &rungs[1]);
    let second = rise(&rungs[1], &rungs[2]);
    let ratio_of_rises = |curve: fn(f64) -> f64| {
        let [low, middle, high] = sizes.map(curve);
        (high - middle) / (middle - low)
    };
    let top = &rungs[2];
    let settling_ratio = ratio_of_rises(|size| size.powf(-SETTLING_RATE));
    let shrinks = second.high <= settling_ratio * first.low.max(0.0);
    let persists = first.low > 0.0 && second.low > settling_ratio * first.high;
    let is_flat = !persists && second.high <= FLAT * top.gap.value.abs() + 4.0 * top.round_off;
    if first.low > 0.0 && second.low > ratio_of_rises(f64::ln) * first.high {
        Ok(Verdict::Confirmed)
    } else if shrinks || is_flat {
        Ok(Verdict::Refuted)
    } else {
        let is_precise = second.high - second.low < FLAT * second.low;
        Err((Reason::UnclearGrowth, if is_precise { Remedy::LargerSizes } else { Remedy::MoreTrials }))
    }
}

/// Where the median lies at `times` the top size, if the ladder's verdict is right.
pub(crate) fn expected_far(rungs: &[Rung], verdict: Verdict, times: f64) -> Interval {
    let [low, middle, top] = [0, 1, 2].map(|rung| rungs[rung].gap.value);
    if verdict == Verdict::Refuted {
        let still_to_come = rise(&rungs[1], &rungs[2]).high.max(FLAT * top.abs());
        return Interval { high: rungs[2].gap.interval.high + still_to_come, ..Interval::ALL };
    }
    let spacing = rungs[2].stage.factor() / rungs[1].stage.factor();
    let exponent = ((top - middle) / (middle - low)).log(spacing);
    Interval { low: top + (top - middle) * (times.powf(KEPT_EXPONENT * exponent) - 1.0), ..Interval::ALL }
}
