//! The values of a swept range.

use crate::claim::Spacing;
use crate::limits::MAX_POINTS;

/// From `from` to `to`, with `third` as the step or the number of points.
pub(super) fn range([from, to, third]: [f64; 3], spacing: Spacing) -> Result<Vec<f64>, String> {
    let steps = if spacing == Spacing::Step { ((to - from) / third + 1e-9).floor() } else { third - 1.0 };
    if !(from.is_finite() && to.is_finite() && steps >= 0.0 && steps.fract() == 0.0) {
        return Err(match spacing {
            Spacing::Step => format!("steps of {third} do not lead from {from} to {to}"),
            _ => format!("there are no {third} points from {from} to {to}"),
        });
    }
    if steps >= MAX_POINTS as f64 {
        return Err(format!("this range has {} points, and a sweep may have {MAX_POINTS}", steps + 1.0));
    }
    if spacing == Spacing::LogPoints && from.min(to) <= 0.0 {
        return Err("the ends of a logarithmic range must be positive".into());
    }
    let value = |index: f64| match spacing {
        Spacing::Step => from + index * third,
        Spacing::Points => from + (to - from) * index / steps.max(1.0),
        Spacing::LogPoints => from * (to / from).powf(index / steps.max(1.0)),
    };
    // 0.1 + 0.2 is meant to be 0.3, and −0.3 + 3·0.1 to be 0.
    let tidy = |value: f64| match spacing {
        Spacing::Step | Spacing::Points if value.abs() < 1e-14 * from.abs() => 0.0,
        _ => format!("{value:.13e}").parse().unwrap_or(value),
    };
    Ok((0..=steps as u32).map(|index| tidy(value(index.into()))).collect())
}
