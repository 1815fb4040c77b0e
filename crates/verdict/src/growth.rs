//! Whether a median grows without bound, from three sizes.
//!
//! A curve that has a limit rises by less and less for each doubling of the size. One that rises
//! by as much or more, as a logarithm or a power does, diverges.

use crate::assess::{Decision, Remedy};
use crate::limit::{ASSUMED_SLOWEST, SETTLED};
use crate::{Interval, Reason, Rung, Verdict};

/// A median has settled once its rises shrink as fast as size to this power.
const SETTLING_RATE: f64 = ASSUMED_SLOWEST;
/// It has also settled if its last rise is a small share of itself. Where a pole is claimed, that must be
/// this share of the trials' scatter too, or any pole could hide under a large enough constant.
const FLAT_IN_SCATTER: f64 = 0.25;
/// Neither counts while the trials scatter this many times as widely at the top as at the bottom. Under
/// a large bounded part, a weak pole shows in that long before it moves the median.
const WIDENING: f64 = 2.5;
/// The interval of a median spans about this many standard errors of a mean.
const ERRORS_IN_INTERVAL: f64 = 13.0;
/// At a far larger size, a median that diverges has kept this share of its estimated exponent, and
/// nearly all that the ladder has shown of it.
const KEPT_OF_ESTIMATE: f64 = 0.75;
const KEPT_OF_SHOWN: f64 = 0.9;

/// The rise from one rung to the next.
fn rise(lower: &Rung, upper: &Rung) -> Interval {
    upper.gap.interval.less(lower.gap.interval)
}

/// Roughly the standard deviation of trials that are normal, from the width of their median's interval.
fn scatter(rung: &Rung) -> f64 {
    let Interval { low, high } = rung.gap.interval;
    (high - low - 2.0 * (rung.round_off + rung.rounding)).max(0.0) * (rung.trials as f64).sqrt() / ERRORS_IN_INTERVAL
}

/// *Confirmed* if the median diverges, and *refuted* if it settles.
///
/// A place that `is_suspect` lies where the pole is claimed, so it must show more to count as flat.
pub(crate) fn decide(rungs: &[Rung], sizes: [f64; 3], is_suspect: bool) -> Decision {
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
    let widens = !top.is_constant && scatter(top) > WIDENING * scatter(&rungs[0]);
    let beside_scatter = if is_suspect { FLAT_IN_SCATTER * scatter(top) } else { f64::INFINITY };
    let negligible = (SETTLED * top.gap.value.abs()).min(beside_scatter) + 4.0 * (top.round_off + top.rounding);
    let is_flat = !persists && second.high <= negligible;
    if first.low > 0.0 && second.low > ratio_of_rises(f64::ln) * first.high {
        Ok(Verdict::Confirmed)
    } else if (shrinks || is_flat) && !widens {
        Ok(Verdict::Refuted)
    } else {
        let is_precise = second.high - second.low < SETTLED * second.low;
        Err((Reason::UnclearGrowth, if is_precise { Remedy::LargerSizes } else { Remedy::MoreTrials }))
    }
}

/// Where the median lies at `times` the top size, if the ladder's verdict is right.
pub(crate) fn expected_far(rungs: &[Rung], verdict: Verdict, times: f64) -> Interval {
    let [low, middle, top] = [0, 1, 2].map(|rung| rungs[rung].gap.value);
    if verdict == Verdict::Refuted {
        // Rises that shrink as fast as size^−0.3 add up to twice the last. A fall may also turn back.
        let last = rise(&rungs[1], &rungs[2]);
        let still_to_come = 2.0 * last.high.max(-last.low);
        return Interval { high: rungs[2].gap.interval.high + still_to_come, ..Interval::ALL };
    }
    let spacing = rungs[2].stage.factor() / rungs[1].stage.factor();
    let estimated = ((top - middle) / (middle - low)).log(spacing);
    let shown = (rise(&rungs[1], &rungs[2]).low / rise(&rungs[0], &rungs[1]).high).log(spacing);
    let exponent = (KEPT_OF_ESTIMATE * estimated).max(KEPT_OF_SHOWN * shown);
    Interval { low: top + (top - middle) * (times.powf(exponent) - 1.0), ..Interval::ALL }
}
