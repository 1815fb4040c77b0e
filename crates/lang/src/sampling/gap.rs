//! What two neighbouring samples may hide between them.

use super::signal::{Kind, Signal};

/// The function at one place.
#[derive(Debug, Default)]
pub(super) struct Sample {
    pub place: f64,
    /// NaN where the function has no value.
    pub value: f64,
    pub signals: Vec<Signal>,
    /// If a smooth segment starts here, its exact start.
    pub opens: Option<f64>,
    /// If one ends here, its exact end.
    pub closes: Option<f64>,
    /// It stands just inside an end of a segment, to show how signals behave at that end.
    pub is_guard: bool,
    /// It belongs to the first grid.
    pub is_on_grid: bool,
}

impl Sample {
    /// The signal at this position of the trace, if it comes from the same operation as `like`.
    pub fn signal(&self, position: usize, like: &Signal) -> Option<&Signal> {
        self.signals.get(position).filter(|signal| signal.site == like.site && signal.kind == like.kind)
    }

    /// The first position at which the two evaluations part ways.
    pub fn first_switch(&self, other: &Sample) -> Option<usize> {
        for (position, own) in self.signals.iter().enumerate().take(other.signals.len()) {
            match other.signal(position, own) {
                Some(theirs) if own.switches_before(theirs) => return Some(position),
                Some(_) => {}
                None => {
                    let mut earlier = self.signals.iter().zip(&other.signals).take(position);
                    let is_by_round_off = earlier.any(|(own, theirs)| own.is_across_from(theirs));
                    return (!is_by_round_off).then_some(position);
                }
            }
        }
        None
    }

    /// The signals that both evaluations have, with their positions.
    pub fn shared<'a>(&'a self, other: &'a Sample) -> impl Iterator<Item = (usize, &'a Signal, &'a Signal)> {
        let paired = |(position, own)| Some((position, own, other.signal(position, own)?));
        self.signals.iter().enumerate().map_while(paired)
    }
}

/// Why a gap needs another sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    /// The signal at this position switches.
    Switch(usize),
    /// A signal changes by more than a step.
    Steep,
    /// An exponent may pass or touch zero unseen.
    Spike,
    /// Another signal turns, and may reach zero unseen.
    Trough,
}

/// Two neighbouring samples, and the next ones of their segment.
pub(super) struct Gap<'a> {
    pub before: Option<&'a Sample>,
    pub left: &'a Sample,
    pub right: &'a Sample,
    pub after: Option<&'a Sample>,
}

impl Gap<'_> {
    pub fn width(&self) -> f64 {
        self.right.place - self.left.place
    }

    /// The size of the integral over the gap, going by its ends.
    pub fn mass(&self) -> f64 {
        (self.left.value.abs() + self.right.value.abs()) * self.width()
    }

    /// The first doubt, in the order of evaluation: a signal is smooth once the earlier ones are resolved.
    pub fn doubt(&self, negligible: f64) -> Option<Doubt> {
        // The periods of `floor(x)*exp(-x)` have no end, so they are left alone once they are damped.
        let is_aliased = self.is_spent(negligible)
            && (self.left.shared(self.right))
                .any(|(_, left, right)| left.is_periodic() && (left.value - right.value).abs() > 1.0);
        let switch = self.left.first_switch(self.right).filter(|_| !is_aliased);
        let unswitched = self.left.shared(self.right).take(switch.unwrap_or(usize::MAX));
        let mut followed = unswitched.filter(|(_, left, _)| !is_aliased || left.kind == Kind::Exponent);
        followed.find_map(|(position, left, right)| self.doubt_of(position, left, right)).or(switch.map(Doubt::Switch))
    }

    /// Whether the function is damped to nothing here, and not merely switched off.
    fn is_spent(&self, negligible: f64) -> bool {
        let is_damped = |sample: &Sample| sample.value != 0.0 || sample.signals.iter().any(Signal::is_saturated);
        self.mass() <= negligible && is_damped(self.left) && is_damped(self.right)
    }

    fn doubt_of(&self, position: usize, left: &Signal, right: &Signal) -> Option<Doubt> {
        let is_exponent = left.kind == Kind::Exponent;
        let crosses = left.value * right.value < 0.0;
        let is_flat = left.is_saturated() && right.is_saturated() && !crosses;
        if matches!(left.kind, Kind::Exponent | Kind::Phase) && !is_flat && left.steps_to(right) > 1.0 {
            return Some(if is_exponent && crosses { Doubt::Spike } else { Doubt::Steep });
        }
        let turns = self.turns_at(self.left, self.before, position, left, right)
            || self.turns_at(self.right, self.after, position, right, left);
        turns.then_some(if is_exponent { Doubt::Spike } else { Doubt::Trough })
    }

    /// Whether a signal comes closest to zero near `end`, too sharply for its least value to be known.
    fn turns_at(&self, end: &Sample, beyond: Option<&Sample>, position: usize, own: &Signal, inner: &Signal) -> bool {
        let Some((beyond, outer)) = beyond.and_then(|sample| Some((sample, sample.signal(position, own)?))) else {
            return false;
        };
        let least = own.clearance();
        let is_no_closer = |signal: &Signal| 1.1 * signal.clearance() >= least && !signal.is_across_from(own);
        // A convex signal falls no faster across this gap than it did across the one beyond.
        let fall = (outer.clearance() - least) * (self.width() / (beyond.place - end.place).abs());
        let is_sharp = inner.clearance() > 2.0 * least || fall > 0.3 * least && fall.is_finite();
        least > 0.0 && is_no_closer(inner) && is_no_closer(outer) && is_sharp
    }
}
