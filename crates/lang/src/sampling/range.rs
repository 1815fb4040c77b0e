//! The first samples of a range, which may be infinite.

use super::gap::Sample;
use super::signal::Kind;
use super::survey::Survey;
use crate::Error;

const GRID_GAPS: u32 = 64;
/// An infinite range is followed this far.
const FURTHEST: f64 = 1e100;
/// The bisections that approach the place where a tail overflows.
const APPROACHES: usize = 8;

/// Where a function is integrated.
#[derive(Debug, Clone, Copy)]
pub enum Range {
    /// From the lower end to the upper; either may be infinite.
    Between(f64, f64),
    /// Up to this far on each side of zero, with most of the mass near zero.
    Around(f64),
}

/// The first samples, ascending.
pub(super) struct Grid {
    pub samples: Vec<Sample>,
    /// For each infinite end, |x·f(x)| at the last sample, and why the samples stop there.
    pub tails: Vec<(f64, Option<Error>)>,
}

impl Range {
    pub(super) fn width(self) -> f64 {
        match self {
            Range::Between(from, to) => to - from,
            Range::Around(reach) => 2.0 * reach,
        }
    }

    /// The place from which an infinite range extends.
    pub(super) fn origin(self) -> Option<f64> {
        match self {
            Range::Between(from, to) if from.is_finite() && to.is_finite() => None,
            Range::Between(from, to) => Some([from, to].into_iter().find(|end| end.is_finite()).unwrap_or(0.0)),
            Range::Around(_) => None,
        }
    }

    pub(super) fn grid(self, survey: &mut Survey) -> Result<Grid, Error> {
        let mut grid = match (self, self.origin()) {
            (Range::Around(reach), _) => finite(survey, |share| ((2.0 * share - 1.0) * reach.asinh()).sinh())?,
            (Range::Between(from, to), None) => finite(survey, |share| from * (1.0 - share) + to * share)?,
            (Range::Between(from, to), Some(origin)) => {
                let mut grid = Grid { samples: vec![survey.sample(origin)?], tails: Vec::new() };
                for end in [from, to].into_iter().filter(|end| end.is_infinite()) {
                    add_tail(survey, origin, end.signum(), &mut grid)?;
                }
                grid
            }
        };
        grid.samples.sort_by(|a, b| a.place.total_cmp(&b.place));
        grid.samples.dedup_by_key(|sample| sample.place);
        grid.samples.iter_mut().for_each(|sample| sample.is_on_grid = true);
        Ok(grid)
    }
}

fn finite(survey: &mut Survey, place_at: impl Fn(f64) -> f64) -> Result<Grid, Error> {
    let mut samples = vec![survey.sample(place_at(0.0))?];
    for index in (1..GRID_GAPS).map(f64::from) {
        // Uneven gaps keep the grid off round numbers, and off the zeros of a periodic function.
        let shift = 0.25 * ((index * 0.618_033_988_75).fract() - 0.5);
        match survey.attempt(place_at((index + shift) / f64::from(GRID_GAPS)))? {
            (_, Some(error)) => return Err(error),
            (sample, None) => samples.push(sample),
        }
    }
    samples.push(survey.sample(place_at(1.0))?);
    Ok(Grid { samples, tails: Vec::new() })
}

/// Goes outward for as long as the function has a value: x⁴·exp(−x) is ∞·0 long after it is spent.
fn add_tail(survey: &mut Survey, origin: f64, direction: f64, grid: &mut Grid) -> Result<(), Error> {
    let further = |angle: &f64| Some(angle + (0.15 * angle).max(0.25)).filter(|_| angle.sinh() < FURTHEST);
    let places =
        std::iter::successors(Some(0.25), further).map(|angle| origin + direction * angle.sinh().min(FURTHEST));
    let mut places = places.filter(|&place| place != origin);
    let mut last = survey.sample(origin)?;
    let mut stop = None;
    while let Some(place) = places.next() {
        let (mut beyond, error) = survey.attempt(place)?;
        if beyond.value.is_finite() {
            grid.samples.push(std::mem::replace(&mut last, beyond));
            continue;
        }
        let undefined = survey.call.failure(format!("the function is {} at {place:e}", beyond.value));
        let mut is_eventful = is_event_between(&last, &beyond);
        if error.is_none() {
            let mut previous = survey.sample(place)?;
            for place in places.by_ref() {
                let next = survey.sample(place)?;
                is_eventful |= is_event_between(&previous, &next) || next.value.is_normal();
                previous = next;
            }
        }
        let reason = error.unwrap_or(undefined);
        if is_eventful {
            return Err(reason);
        }
        for _ in 0..if last.value == 0.0 { 0 } else { APPROACHES } {
            match survey.sample(last.place.midpoint(beyond.place))? {
                sample if sample.value.is_finite() => grid.samples.push(std::mem::replace(&mut last, sample)),
                sample => beyond = sample,
            }
        }
        stop = Some(reason);
        break;
    }
    let rest = if last.place == origin { f64::INFINITY } else { (last.value * (last.place - origin)).abs() };
    grid.tails.push((rest, stop));
    grid.samples.push(last);
    Ok(())
}

/// Whether a signal switches or an exponent comes back towards zero, so that the function is not just overflowing.
fn is_event_between(near: &Sample, far: &Sample) -> bool {
    near.shared(far).take_while(|(_, near, _)| !near.is_periodic()).any(|(_, near, far)| match near.kind {
        Kind::Exponent => near.value * far.value < 0.0 || far.clearance() < 0.9 * near.clearance(),
        _ => !near.is_noise && !far.is_noise && near.is_across_from(far),
    })
}
