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

fn lowest(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(f64::INFINITY, f64::min)
}

/// The place that stands highest above the lowest points on both of its sides, and by what factor.
fn bump(errors: &[f64]) -> Option<(usize, f64)> {
    // An exact fit leaves round-off, in which there are no bumps.
    let height = |at: usize| (at, errors[at] / lowest(&errors[..at]).max(lowest(&errors[at + 1..])).max(1e-12));
    let heights = (1..errors.len().saturating_sub(1)).map(height);
    heights.max_by(|left, right| left.1.total_cmp(&right.1)).filter(|(_, height)| *height > LEAST_BUMP)
}

impl Pilot {
    pub fn run(claim: Claim, layout: &Layout, options: &Options) -> Result<Self, Error> {
        let assertions = vec![Assertion::showing(Term::name("test_error", Span::default()))];
        let record = Claim { assertions, first_trials: Some(FIRST_TRIALS), ..claim }.verify_with(options)?;
        if record.readings.iter().any(|reading| reading.estimate.is_nan()) {
            return Err(Error::new("the pilot run did not finish in its time; use fewer --rows or --columns"));
        }
        let at = |ridge: f64| record.readings.iter().filter(move |reading| reading.point["lambda"] == ridge);
        Ok(Self {
            sizes: at(0.0).map(|reading| layout.along().map_or(0.0, |along| reading.point[along])).collect(),
            errors: RIDGES.iter().map(|&ridge| at(ridge).map(|reading| reading.estimate).collect()).collect(),
        })
    }

    /// The position of the least ridge from which on no curve has a bump.
    fn removing(&self) -> Option<usize> {
        Some(self.errors.iter().rposition(|errors| bump(errors).is_some())? + 1).filter(|ridge| *ridge < RIDGES.len())
    }

    /// The position of the best ridge at one size.
    fn best_at(&self, size: usize) -> usize {
        (0..RIDGES.len()).min_by(|&a, &b| self.errors[a][size].total_cmp(&self.errors[b][size])).unwrap_or(0)
    }

    pub fn ridges_to_show(&self, layout: &Layout) -> Vec<f64> {
        if layout.along().is_none() {
            return RIDGES.into_iter().filter(|ridge| *ridge >= 1e-3).collect();
        }
        let heavy = RIDGES[self.removing().unwrap_or(self.best_at(self.sizes.len() / 2))];
        let mut ridges = vec![0.0, LIGHT_RIDGE.min(heavy), LIGHT_RIDGE.max(heavy)];
        ridges.dedup();
        ridges
    }

    /// The place of a sharp peak, and a distance from it that stays within the sweep.
    pub fn peak_to_check(&self) -> Option<(f64, f64)> {
        let at = self.sizes[bump(&self.errors[0]).filter(|(_, height)| *height > SHARP_BUMP)?.0];
        Some((at, (0.4 * at).round().max(1.0).min(at - self.sizes[0]).min(self.sizes[self.sizes.len() - 1] - at)))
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
        let Some((peak, _)) = bump(&self.errors[0]) else {
            let (first, last) = (self.sizes[0], self.sizes[self.sizes.len() - 1]);
            return vec![format!("Without ridge, the median test error has no peak from {along} = {first} to {last}.")];
        };
        let (place, best) = (format!("{along} = {}", self.sizes[peak]), self.best_at(peak));
        let removal = match self.removing() {
            Some(ridge) => format!("A ridge of {} or more removes the peak", RIDGES[ridge]),
            None => format!("No ridge up to {} removes the peak", RIDGES[RIDGES.len() - 1]),
        };
        vec![
            format!(
                "Without ridge, the median test error peaks at {place} ({}), at about {}.",
                layout.fixed_size(),
                error(0, peak)
            ),
            format!(
                "{removal}. At {place} the best ridge tried is {}, with an error of about {}.",
                RIDGES[best],
                error(best, peak)
            ),
        ]
    }
}
