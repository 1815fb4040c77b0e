//! What is checked, and what comes of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Rate, Reason, Rung};

/// The answer, for one check or a whole claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every interval lies inside its region.
    Confirmed,
    /// Some interval lies wholly outside its region.
    Refuted,
    /// Neither.
    Inconclusive,
}

impl Verdict {
    /// The verdict on a claim with these checks. With none, nothing is confirmed.
    pub fn of_all(checks: impl IntoIterator<Item = Verdict>) -> Verdict {
        let worse = |left, right| if left == Verdict::Refuted || right == Verdict::Confirmed { left } else { right };
        checks.into_iter().reduce(worse).unwrap_or(Verdict::Inconclusive)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(["confirmed", "refuted", "inconclusive"][*self as usize])
    }
}

/// A closed interval; its ends may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// Every number.
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// Every positive number.
    pub const POSITIVE: Self = Self { low: f64::MIN_POSITIVE, high: f64::INFINITY };

    /// `centre ± radius`.
    pub fn around(centre: f64, radius: f64) -> Self {
        Self { low: centre - radius, high: centre + radius }
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub(crate) fn widened(self, by: f64) -> Self {
        Self { low: self.low - by, high: self.high + by }
    }

    /// All differences between a number in this and one in `other`.
    pub(crate) fn less(self, other: Self) -> Self {
        Self { low: self.low - other.high, high: self.high - other.low }
    }

    /// Whether this lies inside `accept`, outside it, or across an edge.
    pub fn verdict(self, accept: Self) -> Verdict {
        if accept.low <= self.low && self.high <= accept.high {
            Verdict::Confirmed
        } else if self.high < accept.low || accept.high < self.low {
            Verdict::Refuted
        } else {
            Verdict::Inconclusive
        }
    }
}

/// The feature of a per-trial value that a check is about.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Statistic {
    /// Its mean.
    Mean,
    /// Its quantile at this level.
    Quantile(f64),
    /// The median of one of its two sides, less that of the other.
    MedianDifference,
    /// The chance that it is not zero.
    Share,
    /// Whether two values agree in every trial, up to round-off and this absolute slack.
    Identity(f64),
}

impl Statistic {
    /// Whether its interval rests on counting alone, and so holds at any number of trials.
    pub fn holds_at_any_count(self) -> bool {
        matches!(self, Statistic::Share | Statistic::Quantile(_) | Statistic::MedianDifference)
    }
}

/// A place on the ladder of sizes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stage {
    /// Each height doubles all sizes.
    pub height: u8,
    /// Each rung has four times the sizes of the one below.
    pub rung: u8,
}

impl Stage {
    /// The sizes here, over those of the first stage.
    pub fn factor(self) -> f64 {
        2_f64.powi((self.height + 2 * self.rung).into())
    }
}

/// The sizes at which a check is made.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sizes {
    /// Those of one stage.
    Fixed(Stage),
    /// The limit of ever larger ones.
    Limit(Rate),
    /// Ever larger ones, to tell whether the statistic diverges (confirmed) or settles (refuted).
    Growth,
}

/// What a check's verdict counts for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The claim stands or falls with it.
    Required,
    /// It runs only when a peak or pole needs it, and decides nothing alone.
    Probe,
}

/// One statistic and where its gap to the target may lie.
#[derive(Debug, Clone)]
pub struct Check {
    /// What is estimated.
    pub statistic: Statistic,
    /// The region for `(statistic − target) / scale`.
    pub accept: Interval,
    /// The gap that matters; it sets what counts as round-off.
    pub tolerance: f64,
    /// Where it is estimated.
    pub sizes: Sizes,
    /// The trials of the first look.
    pub first_trials: u64,
    /// A refutation stands only once it has survived this many trials, a power of two.
    pub refuting_trials: u64,
    /// Whether a ladder's verdict is tried at far larger sizes before it stands.
    pub looks_far: bool,
    /// Whether a trial's tail is known, and its cost grows no faster than the size.
    pub has_linear_cost: bool,
    /// What its verdict counts for.
    pub role: Role,
    /// For a value made from two others, the statistic of those that is kept for the picture.
    pub sides: Option<Statistic>,
    /// Why it cannot be tested, if that is known beforehand.
    pub obstacle: Option<Reason>,
}

impl Check {
    /// Whether it asks for a strict rise, which a flat step neither passes nor fails.
    pub(crate) fn is_strict_step(&self) -> bool {
        self.accept == Interval::POSITIVE
    }

    /// The verdict that an interval for the gap gives.
    pub(crate) fn decide(&self, gap: Interval) -> Verdict {
        match gap.verdict(self.accept) {
            Verdict::Refuted if self.is_strict_step() && gap.high >= 0.0 => Verdict::Inconclusive,
            verdict => verdict,
        }
    }

    /// Whether this interval for a limit could refute the claim. Either verdict of a probe could.
    pub(crate) fn needs_asymptotic_sizes(&self, gap: Interval) -> bool {
        match self.decide(gap) {
            Verdict::Refuted => true,
            Verdict::Confirmed => self.role == Role::Probe,
            Verdict::Inconclusive => false,
        }
    }
}

/// An estimate with its interval, which is everything when there is none.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// The simultaneous interval.
    pub interval: Interval,
    /// The Monte Carlo standard error of a mean; NaN for other statistics.
    pub standard_error: f64,
    /// The skewness of a mean, which the tail gate looks at.
    pub skewness: f64,
}

impl Estimate {
    /// No estimate at all.
    pub const NONE: Self = Self { value: f64::NAN, interval: Interval::ALL, standard_error: f64::NAN, skewness: 0.0 };

    /// The farther end of the interval from the estimate.
    pub(crate) fn radius(&self) -> f64 {
        (self.value - self.interval.low).max(self.interval.high - self.value)
    }

    fn negated(self) -> Self {
        Self { value: -self.value, interval: Interval { low: -self.interval.high, high: -self.interval.low }, ..self }
    }

    /// The estimate of `offset + factor · x`, for a positive factor.
    pub fn mapped(self, offset: f64, factor: f64) -> Self {
        Self {
            value: offset + factor * self.value,
            interval: Interval { low: offset + factor * self.interval.low, high: offset + factor * self.interval.high },
            standard_error: factor * self.standard_error,
            skewness: self.skewness,
        }
    }
}

/// What came of a check.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// Why it is inconclusive.
    pub reason: Option<Reason>,
    /// The gap; for a limit, extrapolated.
    pub gap: Estimate,
    /// The part of the interval that allows for finite-size bias.
    pub bias_allowance: f64,
    /// Every stage that was run; the largest of the last height comes last.
    pub rungs: Vec<Rung>,
    /// Whether a limit was confirmed on one costly ladder, with the narrower allowance for bias.
    pub is_costly: bool,
}

impl Outcome {
    /// The same comparison of two values, read the other way round.
    pub fn reversed(mut self) -> Self {
        self.gap = self.gap.negated();
        for rung in &mut self.rungs {
            rung.gap = rung.gap.negated();
            rung.estimate = rung.gap.mapped(rung.target, rung.scale);
            rung.sides.reverse();
        }
        self
    }

    /// No evidence, for this reason.
    pub fn untested(reason: Reason) -> Self {
        Self {
            verdict: Verdict::Inconclusive,
            reason: Some(reason),
            gap: Estimate::NONE,
            bias_allowance: 0.0,
            rungs: Vec::new(),
            is_costly: false,
        }
    }
}
