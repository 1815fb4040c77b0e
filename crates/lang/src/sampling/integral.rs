//! An integral that is right to eight digits, or the reason why there is none.

use super::gap::Sample;
use super::panels::{panels, segments};
use super::quadrature::{Stretch, UNDERFLOW, integrate};
use super::range::{Grid, Range};
use super::survey::Survey;
use crate::{Call, Error};

/// Relative to the integral of |f|.
const ACCEPTED_ERROR: f64 = 1e-8;
/// The same, for x·f(x) at the far end of an infinite range.
const SPENT_TAIL: f64 = 1e-13;

/// An integral, and the parts into which its range was cut.
#[derive(Debug)]
pub struct Integral {
    /// The integral of f.
    pub value: f64,
    /// The integral of |f|.
    pub magnitude: f64,
    /// On each of these, a rule of 20 nodes integrates f.
    pub stretches: Vec<Stretch>,
}

impl Call<'_, '_, '_> {
    /// The integral of w·f(x) over t, where f is the first argument, and `substitution` gives x and
    /// a smooth weight w from t.
    pub fn integrate(&mut self, range: Range, substitution: &dyn Fn(f64) -> (f64, f64)) -> Result<Integral, Error> {
        let mut survey = Survey::new(self, substitution, range.width());
        let Grid { samples, tails } = range.grid(&mut survey)?;
        let samples = survey.refine(samples)?;
        survey.report_to_outer(&samples)?;

        let mut inherited = 0.0_f64;
        let mut finite_value = |place: f64| {
            let outer = survey.call.machine.inner_error.replace(0.0);
            let value = survey.value(place);
            let inner_error = std::mem::replace(&mut survey.call.machine.inner_error, outer).unwrap_or(0.0);
            let value = value?;
            inherited = inherited.max(inner_error * value.abs());
            if value.is_finite() {
                return Ok(value);
            }
            let x = substitution(place).0;
            Err(survey.call.failure(format!("the integral did not converge: the function is {value} at {x:e}")))
        };
        let panels = panels(&samples, range.origin());
        let estimate = integrate(&mut finite_value, &panels)?;
        let width: f64 = panels.iter().filter(|panel| panel.matters).map(|panel| (panel.far - panel.near).abs()).sum();
        let unresolved = survey.unresolved + misplaced(&survey, &samples) + inherited * width;

        for (rest, stop) in tails {
            if rest.is_nan() || rest > SPENT_TAIL * estimate.magnitude + UNDERFLOW {
                let endless = || self.failure("the integral did not converge: its tail does not vanish");
                return Err(stop.unwrap_or_else(endless));
            }
        }
        let allowed = ACCEPTED_ERROR * estimate.magnitude + UNDERFLOW;
        if !(estimate.error <= allowed && allowed.is_finite()) {
            return Err(self.failure("the integral did not converge").with_help(
                "it may be infinite, or round-off in the function may be larger than its eighth digit".to_string(),
            ));
        }
        let is_resolved = unresolved <= allowed;
        if !is_resolved && let Some(inner_error) = &mut self.machine.inner_error {
            // A window that closes to a point loses its digits only where it hardly counts. The outer integral judges that.
            *inner_error = inner_error.max(unresolved / estimate.magnitude.max(unresolved));
        } else if !is_resolved {
            return Err(self
                .failure("the function has a feature that is too narrow for 64-bit numbers")
                .with_help("measure the variable from that feature, in units of its width".to_string()));
        }
        Ok(Integral { value: estimate.value, magnitude: estimate.magnitude, stretches: estimate.stretches })
    }
}

/// What the integral gains or loses as each switch moves by one float.
fn misplaced(survey: &Survey, samples: &[Sample]) -> f64 {
    let (start, end) = (samples[0].place, samples[samples.len() - 1].place);
    let mut total = 0.0;
    for (from, to, segment) in segments(samples) {
        // A segment of one float at an end of the range, as in `x <= 1` from 1, is truly empty.
        if from == to && (from == start || to == end) {
            continue;
        }
        // The guards, as the ends themselves may be singular.
        let inner = [(from, &segment[1.min(segment.len() - 1)]), (to, &segment[segment.len().saturating_sub(2)])];
        for (switch, sample) in inner {
            if switch != start && switch != end && switch != 0.0 && sample.value.is_finite() {
                total += 0.5 * sample.value.abs() * survey.spacing(switch);
            }
        }
    }
    total
}
