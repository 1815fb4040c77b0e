//! Groups the gaps of a survey into panels, over each of which every signal changes little.

use super::gap::Sample;
use super::quadrature::Panel;
use super::survey::least_mass;

/// The steps of a signal, or the gaps of the first grid, that one panel takes. Its rule has 20 nodes.
const STEPS: f64 = 8.0;
/// A panel whose samples show less than this share of the integral is left out.
const NEGLIGIBLE: f64 = 1e-22;
/// In an infinite range, a panel ends at most this many times as far out as it starts.
const MAX_RATIO: f64 = 8.0;

/// The smooth segments of a survey, each with its exact ends.
pub(super) fn segments(samples: &[Sample]) -> impl Iterator<Item = (f64, f64, &[Sample])> {
    samples.split_inclusive(|sample| sample.closes.is_some()).map(|segment| {
        let from = segment[0].opens.expect("a segment opens where the last one closed");
        let to = segment[segment.len() - 1].closes.expect("the last sample closes a segment");
        (from, to, segment)
    })
}

/// `origin` is the place from which an infinite range extends.
pub(super) fn panels(samples: &[Sample], origin: Option<f64>) -> Vec<Panel> {
    let negligible = NEGLIGIBLE * least_mass(samples);
    let is_nonzero = |sample: &&Sample| sample.value.abs() > 0.0;
    let innermost = samples.iter().filter(is_nonzero).map(|sample| sample.place.abs()).reduce(f64::min);
    // exp(−1/x)/x⁴ is 0/0 next to zero, long after it is spent.
    let has_underflowed =
        |sample: &Sample| sample.value.is_nan() && innermost.is_some_and(|place| sample.place.abs() < 1e-6 * place);
    let mut panels = Vec::new();
    for (from, to, segment) in segments(samples).filter(|(from, to, _)| from < to) {
        let mut edges = vec![from];
        let mut matters = Vec::new();
        let cuts = cuts(segment);
        for ends in cuts.windows(2) {
            let start = edges[edges.len() - 1];
            let end = if ends[1] == segment.len() - 1 { to } else { segment[ends[1]].place };
            let is_small =
                |sample: &Sample| sample.value.abs() * (end - start) <= negligible || has_underflowed(sample);
            let is_wanted = !segment[ends[0]..=ends[1]].iter().all(is_small);
            if let Some(origin) = origin.filter(|_| is_wanted) {
                edges.extend(geometric_cuts(start - origin, end - origin).map(|cut| origin + cut));
            }
            edges.push(end);
            matters.resize(edges.len() - 1, is_wanted);
        }
        // Each end of a segment may be singular, and needs a panel of its own.
        if let [is_wanted] = matters[..] {
            edges.insert(1, from.midpoint(to));
            matters.push(is_wanted);
        }
        panels.extend(edges.windows(2).zip(&matters).enumerate().map(|(index, (ends, &matters))| {
            let is_last = index == edges.len() - 2;
            let (near, far) = if is_last { (ends[1], ends[0]) } else { (ends[0], ends[1]) };
            Panel { near, far, is_at_an_end: index == 0 || is_last, matters }
        }));
    }
    panels
}

/// The indices of the samples at which panels start or end.
fn cuts(segment: &[Sample]) -> Vec<usize> {
    let mut cuts = vec![0];
    let mut taken = 0.0;
    for (index, pair) in segment.windows(2).enumerate() {
        let of_signals = pair[0].shared(&pair[1]).map(|(_, left, right)| left.steps_to(right)).fold(0.0, f64::max);
        let steps = of_signals.max(f64::from(pair[1].is_on_grid));
        let may_cut = index > 0 && !pair[0].is_guard;
        if may_cut && taken + steps > STEPS {
            cuts.push(index);
            taken = 0.0;
        }
        taken += steps;
    }
    cuts.push(segment.len() - 1);
    cuts
}

/// Places strictly between two distances from the origin, in even ratios.
fn geometric_cuts(from: f64, to: f64) -> impl Iterator<Item = f64> {
    let ratio = to / from;
    let is_outward = ratio > 0.0 && ratio.is_finite() && from.abs().max(to.abs()) > 1.0;
    let count = if is_outward { ratio.log(MAX_RATIO).abs().ceil() as u32 } else { 1 };
    (1..count).map(move |index| from * ratio.powf(f64::from(index) / f64::from(count)))
}
