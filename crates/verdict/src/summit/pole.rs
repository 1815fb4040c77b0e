//! Whether a median diverges, as sizes grow, at a place in a window and not beside it.

use std::ops::Range;

use super::{Finding, Shown, Witness, has_had_its_turn};
use crate::track::Track;
use crate::{Interval, Reason, Verdict};

/// A pole between two places of the grid lifts one of them above the line through its neighbours,
/// by over this share of the grid's range. A smooth hill gives a few hundredths.
const SPIKE_IN_RANGE: f64 = 0.25;
/// A lift by less than this share of the value is no spike, however flat the rest.
const SPIKE_IN_VALUE: f64 = 0.05;

/// A probe that is confirmed if the median diverges at a place, and refuted if it settles.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    /// Its position among the claim's checks.
    pub check: usize,
    /// The place.
    pub at: f64,
}

/// The probes of a claimed pole.
#[derive(Debug, Clone)]
pub struct Pole {
    /// The claimed place.
    pub centre: Place,
    /// A place on either side of it, where there are such.
    pub beside: Vec<Place>,
    /// A grid that reaches past the window where it can, ascending.
    pub grid: Vec<Place>,
    /// The places of the grid that lie in the window.
    pub inner: Range<usize>,
    /// Distant places at which the median must settle too.
    pub distant: Vec<Place>,
}

impl Place {
    fn diverges(&self, tracks: &[Track]) -> bool {
        tracks[self.check].verdict() == Verdict::Confirmed
    }

    fn settles(&self, tracks: &[Track]) -> bool {
        tracks[self.check].verdict() == Verdict::Refuted
    }

    fn witness(&self) -> Witness {
        Witness { check: self.check, is_reversed: false }
    }
}

impl Pole {
    pub(super) fn first_probes(&self) -> Vec<usize> {
        [&self.centre].into_iter().chain(&self.beside).chain(&self.distant).map(|place| place.check).collect()
    }

    fn confirmation(&self, tracks: &[Track]) -> Option<Finding> {
        let candidates = [&self.centre].into_iter().chain(&self.grid[self.inner.clone()]);
        let settled = || self.beside.iter().chain(&self.grid).filter(|place| place.settles(tracks));
        let by_place = |left: &&Place, right: &&Place| left.at.total_cmp(&right.at);
        candidates.filter(|place| place.diverges(tracks)).find_map(|pole| {
            let left = settled().filter(|place| place.at < pole.at).max_by(by_place)?;
            let right = settled().filter(|place| place.at > pole.at).min_by(by_place)?;
            let shown = Shown::PoleAt(pole.at, Interval { low: left.at, high: right.at });
            let witnesses = [pole, left, right].into_iter().chain(&self.distant).map(Place::witness).collect();
            self.distant.iter().all(|place| place.settles(tracks)).then_some(Finding { shown, witnesses })
        })
    }

    /// For each three neighbours of the grid: *confirmed* if the middle one is no spike.
    fn smoothness<'a>(&'a self, tracks: &'a [Track]) -> impl Iterator<Item = (&'a [Place], Verdict)> {
        let median = |place: &Place| tracks[place.check].outcome.gap;
        let values = || self.grid.iter().map(move |place| median(place).value);
        let range = values().fold(f64::NEG_INFINITY, f64::max) - values().fold(f64::INFINITY, f64::min);
        self.grid.windows(3).map(move |three| {
            let [left, middle, right] = [0, 1, 2].map(|position| median(&three[position]));
            let share = (three[1].at - three[0].at) / (three[2].at - three[0].at);
            let line = Interval {
                low: (1.0 - share) * left.interval.low + share * right.interval.low,
                high: (1.0 - share) * left.interval.high + share * right.interval.high,
            };
            let round_off = tracks[three[1].check].outcome.rungs.last().map_or(0.0, |top| top.round_off);
            let most = (SPIKE_IN_RANGE * range).max(SPIKE_IN_VALUE * middle.value.abs()) + 4.0 * round_off;
            (three, middle.interval.less(line).verdict(Interval { high: most, ..Interval::ALL }))
        })
    }

    fn all_settle(&self, tracks: &[Track]) -> bool {
        self.grid.len() >= 3 && self.grid[self.inner.clone()].iter().all(|place| place.settles(tracks))
    }

    fn refutation(&self, tracks: &[Track]) -> Option<Finding> {
        let is_smooth = self.smoothness(tracks).all(|(_, verdict)| verdict == Verdict::Confirmed);
        let inner = &self.grid[self.inner.clone()];
        let span = Interval { low: inner.first()?.at, high: inner.last()?.at };
        let witnesses = inner.iter().map(Place::witness).collect();
        (self.all_settle(tracks) && is_smooth).then_some(Finding { shown: Shown::NoPole(span), witnesses })
    }

    pub(super) fn finding(&self, tracks: &[Track]) -> Finding {
        self.confirmation(tracks).or_else(|| self.refutation(tracks)).unwrap_or_else(|| {
            let otherwise = if self.all_settle(tracks) { Reason::UnplacedSpike } else { Reason::GrowsBesideToo };
            Finding::undecided(tracks, self.wanted(tracks), self.first_probes(), otherwise)
        })
    }

    pub(super) fn wanted(&self, tracks: &[Track]) -> Vec<usize> {
        if self.confirmation(tracks).is_some() {
            return Vec::new();
        }
        let is_undecided = |check: &usize| tracks[*check].verdict() == Verdict::Inconclusive;
        let mut wanted = self.first_probes();
        let is_going_well = !self.centre.settles(tracks)
            && !self.beside.iter().any(|place| place.diverges(tracks))
            && wanted.iter().any(|&check| tracks[check].is_open());
        if !is_going_well || wanted.iter().all(|&check| has_had_its_turn(&tracks[check])) && is_undecided(&wanted[0]) {
            wanted.extend(self.grid.iter().map(|place| place.check));
        }
        if self.all_settle(tracks) {
            let unclear = self.smoothness(tracks).filter(|(_, verdict)| *verdict == Verdict::Inconclusive);
            return unclear.flat_map(|(three, _)| three).map(|place| place.check).collect();
        }
        wanted.retain(is_undecided);
        wanted
    }
}
