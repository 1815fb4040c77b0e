//! The least value of a function over a range.

use super::gap::Sample;
use super::panels::segments;
use super::range::Range;
use super::survey::Survey;
use crate::{Call, Error};

/// Minima that differ by less than this share are tied.
const TIED: f64 = 1e-10;
/// Each step halves the gaps around a minimum.
const MAX_STEPS: usize = 64;

#[derive(Clone, Copy)]
struct Point {
    place: f64,
    height: f64,
    /// Points of different smooth segments are not neighbours.
    segment: usize,
}

/// Where the first argument is smallest. Every dip of a survey is narrowed while it may hold the least value.
pub(crate) fn argmin(call: &mut Call, from: f64, to: f64) -> Result<f64, Error> {
    let range = Range::Between(from, to);
    let mut survey = Survey::new(call, &|x| (x, 1.0), range.width());
    let grid = range.grid(&mut survey)?.samples;
    let samples = survey.refine(grid)?;
    survey.report_to_outer(&samples)?;

    let mut points = Vec::new();
    for (segment, (_, _, samples)) in segments(&samples).enumerate() {
        // A guard is so close to its end that round-off decides which of the two is lower.
        for sample in samples.iter().filter(|sample| !sample.is_guard) {
            let Sample { place, value: height, .. } = *sample;
            if !height.is_nan() {
                points.push(Point { place, height, segment });
            } else if sample.opens.or(sample.closes).is_none() || place == from || place == to {
                // Only a switch itself may lack a value, as in sin(x)/x.
                points.push(point(&mut survey, place, segment)?);
            }
        }
    }

    for _ in 0..MAX_STEPS + 16 * dips(&points).count() {
        survey.call.charge(2.0 * points.len() as f64)?;
        let least = points[lowest(&points)].height;
        let open = dips(&points).filter(|&(index, hope)| hope < least - TIED * least.abs() && is_wide(&points, index));
        let Some((index, _)) = open.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        narrow(&mut survey, &mut points, index)?;
    }
    for _ in 0..MAX_STEPS {
        let best = lowest(&points);
        points = around(&points, best).to_vec();
        let best = lowest(&points);
        if !is_wide(&points, best) {
            break;
        }
        narrow(&mut survey, &mut points, best)?;
    }
    Ok(points[lowest(&points)].place)
}

fn point(survey: &mut Survey, place: f64, segment: usize) -> Result<Point, Error> {
    match survey.value(place)? {
        height if height.is_nan() => Err(survey.call.failure(format!("the function is not a number at {place}"))),
        height => Ok(Point { place, height, segment }),
    }
}

/// Of equal points, the first.
fn lowest(points: &[Point]) -> usize {
    (1..points.len()).fold(0, |best, index| if points[index].height < points[best].height { index } else { best })
}

fn around(points: &[Point], index: usize) -> &[Point] {
    let is_neighbour = |other: usize| points.get(other).is_some_and(|point| point.segment == points[index].segment);
    &points[index - usize::from(is_neighbour(index.wrapping_sub(1)))..=index + usize::from(is_neighbour(index + 1))]
}

fn is_wide(points: &[Point], index: usize) -> bool {
    let near = around(points, index);
    near[near.len() - 1].place - near[0].place > 1e-12 * points[index].place.abs()
}

/// The points that are no higher than their neighbours, each with a low guess at the minimum beside it.
fn dips(points: &[Point]) -> impl Iterator<Item = (usize, f64)> {
    (0..points.len()).filter_map(|index| {
        let (near, height) = (around(points, index), points[index].height);
        let rim = near.iter().map(|point| point.height).fold(height, f64::max);
        (rim > height && near.iter().all(|point| point.height >= height))
            .then_some((index, height - 4.0 * (rim - height)))
    })
}

fn narrow(survey: &mut Survey, points: &mut Vec<Point>, index: usize) -> Result<(), Error> {
    for right in [index + 1, index] {
        if (1..points.len()).contains(&right) && points[right - 1].segment == points[right].segment {
            let (low, high) = (points[right - 1].place, points[right].place);
            let middle = low.midpoint(high);
            if high - low > 4.0 * survey.spacing(middle) {
                points.insert(right, point(survey, middle, points[right].segment)?);
            }
        }
    }
    Ok(())
}
