//! Whether a local maximum lies in a window.
//!
//! A rise followed by a fall brackets one. That there is none takes a grid over the whole window,
//! on which no place is higher than both its neighbours.

use std::ops::Range;

use super::{Finding, Shown, Witness, has_had_its_turn};
use crate::track::Track;
use crate::{Interval, Reason, Verdict};

/// Two values that agree to this share of themselves are level.
const FLAT: f64 = 1e-10;

/// A probe that is confirmed if the first place is higher than the second, and refuted if lower.
#[derive(Debug, Clone, Copy)]
pub struct Comparison {
    /// Its position among the claim's checks.
    pub check: usize,
    /// The two places.
    pub places: [f64; 2],
}

/// The probes of a claimed peak.
#[derive(Debug, Clone, Default)]
pub struct Peak {
    /// The claimed place against one on its left and one on its right, from the widest to the narrowest.
    pub brackets: Vec<[Comparison; 2]>,
    /// Whether the narrowest bracket holds nothing outside the window.
    pub brackets_window: bool,
    /// Each place of a grid against the one before it. The grid reaches past the window where it can.
    pub steps: Vec<Comparison>,
    /// The steps that hold nothing outside the window.
    pub inner_steps: Range<usize>,
    /// For each end, whether the grid stops short of a place past the window.
    pub stops_short: [bool; 2],
    /// Why the grid cannot show that there is no peak, if that is known beforehand.
    pub objection: Option<Reason>,
    /// For each distant place that must be lower: the claimed place against it, and then the window's others.
    pub distant: Vec<Vec<Comparison>>,
}

/// Two places, of which one was shown to be higher.
#[derive(Debug, Clone, Copy)]
struct Order {
    higher: f64,
    lower: f64,
    witness: Witness,
}

impl Comparison {
    fn verdict(&self, tracks: &[Track]) -> Verdict {
        tracks[self.check].verdict()
    }

    fn order(&self, tracks: &[Track]) -> Option<Order> {
        let [first, second] = self.places;
        let witness = |is_reversed| Witness { check: self.check, is_reversed };
        match self.verdict(tracks) {
            Verdict::Confirmed => Some(Order { higher: first, lower: second, witness: witness(false) }),
            Verdict::Refuted => Some(Order { higher: second, lower: first, witness: witness(true) }),
            Verdict::Inconclusive => None,
        }
    }

    /// Whether the two places agree in all the digits that count.
    fn is_flat(&self, tracks: &[Track]) -> bool {
        tracks[self.check].outcome.gap.interval.verdict(Interval::around(0.0, FLAT)) == Verdict::Confirmed
    }

    /// Whether the first place seems lower, if only by half of what would show it.
    fn leans_against(&self, tracks: &[Track]) -> bool {
        let gap = tracks[self.check].outcome.gap;
        gap.value + 0.5 * gap.radius() < 0.0
    }
}

fn undecided<'a>(comparisons: impl IntoIterator<Item = &'a Comparison>, tracks: &[Track]) -> Vec<usize> {
    let is_undecided = |comparison: &&Comparison| comparison.verdict(tracks) == Verdict::Inconclusive;
    comparisons.into_iter().filter(is_undecided).map(|comparison| comparison.check).collect()
}

/// The narrowest stretch whose ends are both below a place within it.
fn narrowest_bracket<'a>(comparisons: impl IntoIterator<Item = &'a Comparison>, tracks: &[Track]) -> Option<Finding> {
    let orders = comparisons.into_iter().filter_map(|comparison| comparison.order(tracks));
    let (rises, falls): (Vec<Order>, Vec<Order>) = orders.partition(|order| order.lower < order.higher);
    let pairs = rises.iter().flat_map(|rise| falls.iter().map(move |fall| (rise, fall)));
    let width = |(rise, fall): &(&Order, &Order)| fall.lower - rise.lower;
    let (rise, fall) = pairs
        .filter(|(rise, fall)| rise.higher < fall.lower && rise.lower < fall.higher)
        .min_by(|left, right| width(left).total_cmp(&width(right)))?;
    let shown = Shown::PeakBetween(Interval { low: rise.lower, high: fall.lower });
    Some(Finding { shown, witnesses: vec![rise.witness, fall.witness] })
}

impl Peak {
    pub(super) fn first_probes(&self) -> Vec<usize> {
        let first = self.brackets.first().map_or(&self.steps[..], |bracket| bracket);
        first.iter().chain(self.distant.iter().map(|against| &against[0])).map(|comparison| comparison.check).collect()
    }

    fn in_window(&self, tracks: &[Track]) -> Option<Finding> {
        let own_bracket = self.brackets.last().filter(|_| self.brackets_window);
        narrowest_bracket(own_bracket.into_iter().flatten().chain(&self.steps[self.inner_steps.clone()]), tracks)
    }

    /// A wider bracket stands in for the window, unless a narrower one speaks against the claimed place.
    fn in_wider_bracket(&self, tracks: &[Track]) -> Option<Finding> {
        let is_against = |bracket: &[Comparison; 2]| bracket.iter().any(|side| side.leans_against(tracks));
        let unopposed = self.brackets.iter().rev().take_while(|bracket| !is_against(bracket));
        unopposed.into_iter().find_map(|bracket| narrowest_bracket(bracket, tracks))
    }

    /// The steps beside each place of the grid that may still be a local maximum.
    fn possible_tops(&self, tracks: &[Track]) -> Vec<&[Comparison]> {
        let last = self.steps.len();
        let verdict = |step: usize| self.steps.get(step).map(|step| step.verdict(tracks));
        let has_higher_neighbour = |place: usize| {
            place.checked_sub(1).and_then(verdict) == Some(Verdict::Refuted)
                || verdict(place) == Some(Verdict::Confirmed)
        };
        // A level stretch is one place. It is no peak if it has a higher neighbour, or is all that there is.
        let is_flat = |step: &usize| self.steps[*step].is_flat(tracks);
        let is_cleared = |place: usize| {
            let first = place - (0..place).rev().take_while(is_flat).count();
            let end = place + (place..last).take_while(is_flat).count();
            has_higher_neighbour(first) || has_higher_neighbour(end) || end - first == last
        };
        let matters = |place: usize| (place > 0 || self.stops_short[0]) && (place < last || self.stops_short[1]);
        let open = (0..=last).filter(|&place| matters(place) && !is_cleared(place));
        open.map(|place| &self.steps[place.saturating_sub(1)..last.min(place + 1)]).collect()
    }

    fn refutation(&self, tracks: &[Track]) -> Option<Finding> {
        let turned_down = |comparison: &Comparison| {
            let verdict = comparison.verdict(tracks);
            let is_shown = verdict != Verdict::Inconclusive || comparison.is_flat(tracks);
            is_shown.then_some(Witness { check: comparison.check, is_reversed: verdict == Verdict::Confirmed })
        };
        let is_higher = |against: &&Vec<Comparison>| against.iter().all(|own| own.verdict(tracks) == Verdict::Refuted);
        if let Some(against) = self.distant.iter().find(is_higher) {
            let witnesses = against.iter().filter_map(turned_down).collect();
            return Some(Finding { shown: Shown::HigherAt(against[0].places[1]), witnesses });
        }
        let span = Interval { low: self.steps.first()?.places[1], high: self.steps.last()?.places[0] };
        let witnesses = self.steps.iter().filter_map(turned_down).collect();
        let has_none = self.objection.is_none() && self.possible_tops(tracks).is_empty();
        has_none.then_some(Finding { shown: Shown::NoPeak(span), witnesses })
    }

    /// For each distant place, a probe that shows it to be lower.
    fn distant_witnesses(&self, tracks: &[Track]) -> Vec<Option<Witness>> {
        let witness = |against: &Vec<Comparison>| {
            let higher = against.iter().find(|own| own.verdict(tracks) == Verdict::Confirmed)?;
            Some(Witness { check: higher.check, is_reversed: false })
        };
        self.distant.iter().map(witness).collect()
    }

    pub(super) fn finding(&self, tracks: &[Track]) -> Finding {
        let in_window = self.in_window(tracks);
        let refutation = self.refutation(tracks);
        let is_outdone = matches!(refutation, Some(Finding { shown: Shown::HigherAt(_), .. }));
        if let Some(refutation) = refutation.filter(|_| is_outdone || in_window.is_none()) {
            return refutation;
        }
        let local = in_window.or_else(|| self.in_wider_bracket(tracks));
        match (local, self.distant_witnesses(tracks).into_iter().collect::<Option<Vec<_>>>()) {
            (Some(local), Some(distant)) => Finding { witnesses: [local.witnesses, distant].concat(), ..local },
            _ => {
                let otherwise = self.objection.clone().unwrap_or(Reason::PeakAtEdge);
                Finding::undecided(tracks, self.wanted(tracks), self.first_probes(), otherwise)
            }
        }
    }

    pub(super) fn wanted(&self, tracks: &[Track]) -> Vec<usize> {
        let mut wanted = if self.in_window(tracks).is_some() { Vec::new() } else { self.wanted_near(tracks) };
        for (against, witness) in self.distant.iter().zip(self.distant_witnesses(tracks)) {
            let count = if has_had_its_turn(&tracks[against[0].check]) { against.len() } else { 1 };
            wanted.extend(undecided(against.iter().take(count).filter(|_| witness.is_none()), tracks));
        }
        wanted
    }

    /// Each bracket has its turn after the wider ones, and the grid after all, or once a side is higher.
    fn wanted_near(&self, tracks: &[Track]) -> Vec<usize> {
        let is_shown = |bracket: &[Comparison; 2], verdict| bracket.iter().any(|side| side.verdict(tracks) == verdict);
        let holds = |bracket: &[Comparison; 2]| narrowest_bracket(bracket, tracks).is_some();
        let first_open = self.brackets.iter().rposition(holds).map_or(0, |held| held + 1);
        let mut wanted = Vec::new();
        let mut needs_grid = true;
        for (position, bracket) in self.brackets.iter().enumerate().skip(first_open) {
            if is_shown(bracket, Verdict::Refuted) {
                continue;
            }
            wanted.extend(undecided(bracket, tracks));
            if !bracket.iter().all(|side| has_had_its_turn(&tracks[side.check])) {
                needs_grid = self.brackets[first_open..position].iter().any(|wider| is_shown(wider, Verdict::Refuted));
                break;
            }
        }
        if needs_grid {
            wanted.extend(undecided(self.possible_tops(tracks).into_iter().flatten(), tracks));
        }
        wanted
    }
}
