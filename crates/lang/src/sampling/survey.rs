//! Samples a function until its signals can hide nothing between the samples.

use super::gap::{Doubt, Gap, Sample};
use super::signal::{Kind, Trace};
use crate::{Call, Error, ErrorKind, MAX_ENTRIES};

const MAX_SAMPLES: usize = 100_000;
/// Places closer than this to zero, in a range of width 1 or more, are not told apart.
const NEAREST_TO_ZERO: f64 = 1e-100;
/// A guard stands this many floats inside its segment.
const GUARD_DEPTH: f64 = 1024.0;
/// Oscillations are not followed through a gap that holds less than this share of the integral.
const SPENT: f64 = 1e-13;
/// Nominal nanoseconds to record and examine one signal.
const SIGNAL_WORK: f64 = 15.0;

/// The first argument of a call, seen through a change of variable.
pub(super) struct Survey<'s, 'a, 'm, 'host> {
    pub call: &'s mut Call<'a, 'm, 'host>,
    /// From a place to the function's argument and a weight.
    substitution: &'s dyn Fn(f64) -> (f64, f64),
    finest: f64,
    samples_taken: usize,
    signals_taken: usize,
    /// The size of the integral over what floats cannot resolve.
    pub unresolved: f64,
}

enum Step {
    Pass,
    Split(f64),
    Guard(f64),
    Locate(usize),
}

impl<'s, 'a, 'm, 'host> Survey<'s, 'a, 'm, 'host> {
    pub fn new(call: &'s mut Call<'a, 'm, 'host>, substitution: &'s dyn Fn(f64) -> (f64, f64), width: f64) -> Self {
        let finest = (NEAREST_TO_ZERO * width.min(1.0)).max(f64::MIN_POSITIVE);
        Self { call, substitution, finest, samples_taken: 0, signals_taken: 0, unresolved: 0.0 }
    }

    /// The weighted function, without its signals.
    pub fn value(&mut self, place: f64) -> Result<f64, Error> {
        let (x, weight) = (self.substitution)(place);
        Ok(weight * self.call.unwatched(|call| call.evaluate(0, x))?)
    }

    /// A sample, and the reason if the function fails there. A survey goes to ends, poles and far tails,
    /// where a function may fail without harm.
    pub fn attempt(&mut self, place: f64) -> Result<(Sample, Option<Error>), Error> {
        let (x, weight) = (self.substitution)(place);
        let condition = self.call.context().condition;
        let outer = self.call.machine.trace.replace(Trace::default());
        // A sample only guides the search, so a rough inner integral will do.
        let inner_error = self.call.machine.inner_error.replace(0.0);
        let outcome = self.call.evaluate(0, x);
        self.call.machine.inner_error = inner_error;
        let signals = std::mem::replace(&mut self.call.machine.trace, outer).unwrap_or_default().signals;
        self.call.context().condition = condition;

        self.call.charge(SIGNAL_WORK * (signals.len() + 2) as f64)?;
        self.samples_taken += 1;
        self.signals_taken += signals.len();
        if self.samples_taken > MAX_SAMPLES || self.signals_taken > MAX_ENTRIES / 4 {
            let error = self.call.failure("the function switches or oscillates too often to be followed");
            return Err(error.with_help("give it a shorter range, or sum over its periods".to_string()));
        }
        let sample = |value| Sample { place, value, signals, ..Sample::default() };
        match outcome {
            Ok(value) => Ok((sample(weight * value), None)),
            Err(error) if matches!(error.kind(), ErrorKind::Numerical | ErrorKind::Invalid) => {
                Ok((sample(f64::NAN), Some(error)))
            }
            Err(error) => Err(error),
        }
    }

    pub fn sample(&mut self, place: f64) -> Result<Sample, Error> {
        Ok(self.attempt(place)?.0)
    }

    /// The least distance between two places near this one.
    pub fn spacing(&self, place: f64) -> f64 {
        (f64::EPSILON * place.abs()).max(self.finest)
    }

    /// Adds samples to an ascending grid, from left to right, until no gap is in doubt.
    pub fn refine(&mut self, mut grid: Vec<Sample>) -> Result<Vec<Sample>, Error> {
        let negligible = SPENT * least_mass(&grid);
        let last = grid.len() - 1;
        grid[0].opens = Some(grid[0].place);
        grid[last].closes = Some(grid[last].place);
        let mut done: Vec<Sample> = Vec::with_capacity(2 * grid.len());
        let mut ahead = grid;
        ahead.reverse();
        while let Some(right) = ahead.pop() {
            let step = match done.last() {
                Some(left) if left.closes.is_none() => {
                    let before = done.iter().nth_back(1).filter(|_| left.opens.is_none());
                    // An end may be singular, so only its guard looks at it.
                    let after =
                        ahead.last().filter(|next| right.closes.is_none() && (next.closes.is_none() || right.is_guard));
                    self.examine(&Gap { before, left, right: &right, after }, negligible)?
                }
                _ => Step::Pass,
            };
            match step {
                Step::Pass => {
                    done.push(right);
                    continue;
                }
                Step::Split(place) => ahead.extend([right, self.sample(place)?]),
                Step::Guard(place) => ahead.extend([right, Sample { is_guard: true, ..self.sample(place)? }]),
                Step::Locate(position) => {
                    let left = done.pop().expect("a gap has a left end");
                    ahead.extend(self.locate(left, right, position)?.into_iter().rev());
                }
            }
            // A new sample changes what its neighbour means for the gap before.
            ahead.extend(done.pop());
        }
        Ok(done)
    }

    fn examine(&mut self, gap: &Gap, negligible: f64) -> Result<Step, Error> {
        let Gap { left, right, .. } = *gap;
        let doubt = gap.doubt(negligible);
        if let Some(Doubt::Switch(position)) = doubt {
            return Ok(Step::Locate(position));
        }
        let depth = |sample: &Sample| GUARD_DEPTH * self.spacing(sample.place);
        if gap.width() <= 2.0 * depth(left).max(depth(right)) {
            return self.give_up(gap, doubt);
        }
        // No sample lies beyond an end to show a turn next to it, so the gap there has to be short.
        let outgrows = |end: &Sample, beyond: Option<&Sample>| {
            !end.is_on_grid && beyond.is_some_and(|beyond| gap.width() > 4.0 * (beyond.place - end.place).abs())
        };
        Ok(if left.opens.is_some() {
            Step::Guard(left.place + depth(left))
        } else if right.closes.is_some() {
            Step::Guard(right.place - depth(right))
        } else if doubt.is_some() {
            Step::Split(between(left.place, right.place))
        } else if left.is_guard && (right.is_guard || outgrows(right, gap.after))
            || right.is_guard && outgrows(left, gap.before)
        {
            Step::Split(left.place.midpoint(right.place))
        } else {
            Step::Pass
        })
    }

    /// Accounts for a gap that is too narrow to split.
    fn give_up(&mut self, gap: &Gap, doubt: Option<Doubt>) -> Result<Step, Error> {
        let Gap { left, right, .. } = *gap;
        let is_at_an_end = left.opens.is_some() || right.closes.is_some();
        match doubt {
            Some(Doubt::Spike) if !is_at_an_end => return Err(self.too_narrow(left.place)),
            Some(Doubt::Spike | Doubt::Steep) => {
                let is_singular = left.shared(right).any(|(_, left, right)| (left.value - right.value).is_infinite());
                if !is_singular && gap.mass().is_finite() {
                    self.unresolved += gap.mass();
                }
            }
            Some(Doubt::Switch(_) | Doubt::Trough) => {}
            None => return Ok(Step::Pass),
        }
        Ok(left.first_switch(right).map_or(Step::Pass, Step::Locate))
    }

    fn too_narrow(&self, place: f64) -> Error {
        let x = (self.substitution)(place).0;
        let error =
            self.call.failure(format!("the function has a feature at {x} that is too narrow for 64-bit numbers"));
        error.with_help("measure the variable from that place, in units of the feature's width".to_string())
    }

    /// Narrows a switch down to neighbouring floats, and ends one segment and starts the next there.
    /// Gives both ends, and the samples between them that may show a further switch, ascending.
    fn locate(&mut self, left: Sample, right: Sample, position: usize) -> Result<Vec<Sample>, Error> {
        let reference = left.signals[position];
        let margin = |sample: &Sample| sample.signal(position, &reference).map_or(f64::NAN, |signal| signal.value);
        let (mut below, mut above) = (vec![left], vec![right]);
        // Where the signal is straight it has no second zero, and its chord leads to the first.
        let mut straight_steps = 0;
        loop {
            let (low, high) = (&below[below.len() - 1], &above[above.len() - 1]);
            let (width, rise) = (high.place - low.place, margin(high) - margin(low));
            let spacing = self.spacing(low.place).min(self.spacing(high.place));
            let is_straight = straight_steps >= 2;
            let level =
                if reference.kind == Kind::Stairs { reference.value.floor() + f64::from(rise > 0.0) } else { 0.0 };
            let by_chord = low.place + width * ((level - margin(low)) / rise);
            let place = if is_straight && straight_steps % 4 != 1 && by_chord.is_finite() && width > 4.0 * spacing {
                by_chord.max(low.place + spacing).min(high.place - spacing)
            } else {
                f64::NAN
            };
            let is_inside = |place: f64| low.place < place && place < high.place;
            let place = if is_inside(place) { place } else { between(low.place, high.place) };
            if !is_inside(place) || width <= self.finest {
                break;
            }

            let sample = self.sample(place)?;
            let expected = margin(low) + rise * ((place - low.place) / width);
            let nearer_rise = (expected - margin(low)).abs().min((expected - margin(high)).abs());
            let is_on_chord = (margin(&sample) - expected).abs() <= 0.1 * nearer_rise;
            straight_steps = if is_straight || is_on_chord { straight_steps + 1 } else { 0 };
            let is_below = below[0].first_switch(&sample).is_none_or(|first| first > position)
                && sample.signal(position, &reference).is_some_and(|signal| !signal.is_across_from(&reference));
            let side = if is_below { &mut below } else { &mut above };
            if straight_steps > 4 && side.len() > 2 {
                side.pop();
            }
            side.push(sample);
        }
        let (low, high) = (below.len() - 1, above.len() - 1);
        let is_nearer = margin(&above[high]).abs() < margin(&below[low]).abs() && reference.kind != Kind::Stairs;
        let switch = if is_nearer { above[high].place } else { below[low].place };
        below[low].closes = Some(switch);
        above[high].opens = Some(switch);
        // Only the guards may stand within round-off of the switch.
        let reach = 2.0 * GUARD_DEPTH * self.spacing(switch);
        for side in [&mut below, &mut above] {
            let kept = [side[0].place, side[side.len() - 1].place];
            side.retain(|sample| kept.contains(&sample.place) || (sample.place - switch).abs() > reach);
        }
        below.extend(above.into_iter().rev());
        Ok(below)
    }
}

/// A low estimate of the integral of |f|.
pub(super) fn least_mass(samples: &[Sample]) -> f64 {
    let mass = |pair: &[Sample]| pair[0].value.abs().min(pair[1].value.abs()) * (pair[1].place - pair[0].place);
    let is_defined = |pair: &&[Sample]| pair.iter().all(|sample| sample.value.is_finite());
    samples.windows(2).filter(is_defined).map(mass).sum()
}

/// A place between two others, which halves their ratio when that is large.
fn between(low: f64, high: f64) -> f64 {
    let (near, far) = if low.abs() < high.abs() { (low, high) } else { (high, low) };
    if low < 0.0 && high > 0.0 {
        0.0
    } else if near == 0.0 {
        far / 1024.0
    } else if far / near > 16.0 {
        near.abs().sqrt().max(far.abs().sqrt() / 1024.0) * far.abs().sqrt() * far.signum()
    } else {
        low.midpoint(high)
    }
}
