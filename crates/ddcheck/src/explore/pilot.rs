//! A first run over many ridges, which finds the peak and the ridge that removes it.

use ddcheck_lang::Span;
use ddcheck_verdict::{FIRST_TRIALS, significant};

use super::layout::Layout;
use crate::claim::{Assertion, Term};
use crate::{Claim, Error, Options};

pub(super) const RIDGES: [f64; 12] = [0.0, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0];
/// The least ridge at which the test error's mean settles quickly, also at the peak.
const LIGHT_RIDGE: f64 = 0.01;
/// A bump lower than this multiple of its sides may be the pilot's noise.
const LEAST_BUMP: f64 = 1.05;
/// A peak this high is above its neighbours in most draws, which the study then checks.
const SHARP_BUMP: f64 = 3.0;

pub(super) struct Pilot {
    sizes: Vec<f64>,
    /// The median test error, by ridge and then by size.
    errors: Vec<Vec<f64>>,
}

/// A local maximum, by positions in the sweep.
struct Bump {
    at: usize,
    /// On each side, the lowest place before the curve rises above the bump again.
    valleys: [usize; 2],
    /// Its multiple of the higher valley.
    height: f64,
}

fn bumps(errors: &[f64]) -> impl Iterator<Item = Bump> {
    let bump = |at: usize| {
        let valley = |side: &mut dyn Iterator<Item = usize>| {
            side.take_while(|&place| errors[place] < errors[at]).min_by(|&a, &b| errors[a].total_cmp(&errors[b]))
        };
        let valleys = [valley(&mut (0..at).rev())?, valley(&mut (at + 1..errors.len()))?];
        // An exact fit leaves round-off, in which there are no bumps.
        Some(Bump { at, valleys, height: errors[at] / errors[valleys[0]].max(errors[valleys[1]]).max(1e-12) })
    };
    (0..errors.len()).filter_map(bump).filter(|bump| bump.height > LEAST_BUMP)
}

impl Pilot {
    pub fn run(claim: Claim, layout: &Layout, options: &Options) -> Result<Self, Error> {
        let assertions = vec![Assertion::showing(Term::name("test_error", Span::default()))];
        let record = Claim { assertions, first_trials: Some(FIRST_TRIALS), ..claim }.verify_with(options)?;
        if options.monitor.is_stopped() {
            return Err(Error::stopped());
        }
        if record.readings.iter().any(|reading| reading.estimate.is_nan()) {
            return Err(Error::new("the pilot run did not finish in its time; use fewer --rows or --columns"));
        }
        let at = |ridge: f64| record.readings.iter().filter(move |reading| reading.point["lambda"] == ridge);
        Ok(Self {
            sizes: at(0.0).map(|reading| layout.along().map_or(0.0, |along| reading.point[along])).collect(),
            errors: RIDGES.iter().map(|&ridge| at(ridge).map(|reading| reading.estimate).collect()).collect(),
        })
    }

    /// Of the peaks without ridge, the nearest to n = p.
    fn peak(&self, layout: &Layout) -> Option<Bump> {
        let distance = |bump: &Bump| (self.sizes[bump.at] / layout.threshold()).ln().abs();
        bumps(&self.errors[0]).min_by(|left, right| distance(left).total_cmp(&distance(right)))
    }

    /// The position of the least ridge from which on no curve has a bump between the peak's valleys.
    fn removing(&self, Bump { valleys: [from, to], .. }: &Bump) -> Option<usize> {
        let last = self.errors.iter().rposition(|errors| bumps(&errors[*from..=*to]).next().is_some())?;
        Some(last + 1).filter(|ridge| *ridge < RIDGES.len())
    }

    /// The position of the best ridge at one size.
    fn best_at(&self, size: usize) -> usize {
        (0..RIDGES.len()).min_by(|&a, &b| self.errors[a][size].total_cmp(&self.errors[b][size])).unwrap_or(0)
    }

    pub fn ridges_to_show(&self, layout: &Layout) -> Vec<f64> {
        if layout.along().is_none() {
            return RIDGES.into_iter().filter(|ridge| *ridge >= 1e-3).collect();
        }
        let removing = self.peak(layout).and_then(|peak| self.removing(&peak));
        let heavy = RIDGES[removing.unwrap_or(self.best_at(self.sizes.len() / 2))];
        let mut ridges = vec![0.0, LIGHT_RIDGE.min(heavy), LIGHT_RIDGE.max(heavy)];
        ridges.dedup();
        ridges
    }

    /// The place of a sharp peak, and a distance from it that stays on its slopes.
    pub fn peak_to_check(&self, layout: &Layout) -> Option<(f64, f64)> {
        let Bump { at, .. } = self.peak(layout).filter(|peak| peak.height > SHARP_BUMP)?;
        let (errors, place) = (&self.errors[0], self.sizes[at]);
        let from = (1..at).rfind(|&size| errors[size - 1] > errors[size]).unwrap_or(0);
        let to = (at + 1..errors.len() - 1).find(|&size| errors[size + 1] > errors[size]).unwrap_or(errors.len() - 1);
        Some((place, (0.4 * place).round().max(1.0).min(place - self.sizes[from]).min(self.sizes[to] - place)))
    }

    pub fn findings(&self, layout: &Layout) -> Vec<String> {
        let error = |ridge: usize, size: usize| significant(self.errors[ridge][size], 2);
        let Some(along) = layout.along() else {
            let best = self.best_at(0);
            return vec![format!(
                "Of the ridges tried, {} is best: the median test error is about {} with it, and {} without ridge.",
                RIDGES[best],
                error(best, 0),
                error(0, 0)
            )];
        };
        let Some(peak) = self.peak(layout) else {
            let (first, last) = (self.sizes[0], self.sizes[self.sizes.len() - 1]);
            return vec![format!("Without ridge, the median test error has no peak from {along} = {first} to {last}.")];
        };
        let place = |bump: &Bump| format!("{along} = {}", self.sizes[bump.at]);
        let others = bumps(&self.errors[0]).filter(|other| other.at != peak.at);
        let others: String = others.map(|other| format!(", and also at {}", place(&other))).collect();
        let removal = match self.removing(&peak) {
            Some(ridge) => format!("A ridge of {} or more removes the peak", RIDGES[ridge]),
            None => format!("No ridge up to {} removes the peak", RIDGES[RIDGES.len() - 1]),
        };
        let (place, best) = (place(&peak), self.best_at(peak.at));
        vec![
            format!("Without ridge, the median test error peaks at {place} ({}){others}.", layout.fixed_size()),
            format!(
                "{removal} at {place}. There the best ridge tried is {}, with an error of about {}.",
                RIDGES[best],
                error(best, peak.at)
            ),
        ]
    }
}
