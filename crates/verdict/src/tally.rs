//! What is kept of a check's trials. Its size does not grow with their number.

use crate::moments::Moments;
use crate::sketch::Sketch;
use crate::{Check, Estimate, Interval, Level, Sizes, Statistic, binomial};

/// A mean more skewed than this gets no interval.
pub(crate) const TAIL_GATE: f64 = 0.1;

/// The least relative width of a histogram's buckets, and the same for a check with few trials.
const FINE: f64 = 1e-6;
const FINEST: f64 = 1e-13;

/// How two sides of an identity compared.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Agreement {
    slack: f64,
    pub violations: u64,
    /// Trials in which round-off could hide a violation, or pass for one.
    pub unclear: u64,
    pub worst: f64,
    /// The most by which the sides differed in a violation.
    pub largest_violation: f64,
}

impl Agreement {
    fn add(&mut self, left: f64, right: f64, condition: f64) {
        let allowed = (100.0 * f64::EPSILON * condition).max(1e-10);
        let (excess, size) = ((left - right).abs() - self.slack, left.abs() + right.abs());
        let discrepancy = if excess > 0.0 { excess / size } else { 0.0 };
        // Relative error means nothing beside an exact zero, or where few digits were printed.
        let is_coarse = left == 0.0 || right == 0.0 || allowed > 1e-6;
        // What is left when large numbers cancel has only a few bits.
        let is_remnant = right == 0.0 && left.fract() != 0.0 && left.to_bits().trailing_zeros() >= 40;
        let has_no_scale = self.slack == 0.0 && (is_remnant || excess < if is_coarse { 1e-3 } else { 1e-14 });
        // Cancellation in either side's own arithmetic, which no solver reports, may cost this much.
        let may_be_cancellation = discrepancy < (1e4 * allowed).min(1e-3);
        if allowed > 1e-4 || discrepancy > allowed && (has_no_scale || may_be_cancellation) {
            self.unclear += 1;
        } else {
            if discrepancy > allowed {
                self.violations += 1;
                self.largest_violation = self.largest_violation.max(excess);
            }
            self.worst = self.worst.max(discrepancy);
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Summary {
    Mean(Moments),
    Quantile(f64, Sketch),
    Share {
        hits: u64,
        /// The least size of a value that is not zero.
        least_hit: f64,
    },
    Identity(Agreement),
    /// Nothing, as the statistic follows from the two sides.
    OfSides,
}

impl Summary {
    fn new(statistic: Statistic, resolution: f64) -> Self {
        match statistic {
            Statistic::Mean => Summary::Mean(Moments::EMPTY),
            Statistic::Quantile(level) => Summary::Quantile(level, Sketch::new(resolution)),
            Statistic::Share => Summary::Share { hits: 0, least_hit: f64::INFINITY },
            Statistic::MedianDifference => Summary::OfSides,
            Statistic::Identity(slack) => Summary::Identity(Agreement { slack, ..Agreement::default() }),
        }
    }

    /// Tells whether the value could be used.
    #[inline]
    fn add(&mut self, value: f64) -> bool {
        match self {
            Summary::Mean(moments) if value.is_finite() => moments.add(value),
            Summary::Quantile(_, sketch) if !value.is_nan() => sketch.add(value),
            Summary::Share { .. } if value == 0.0 => {}
            Summary::Share { hits, least_hit } if !value.is_nan() => {
                *hits += 1;
                *least_hit = least_hit.min(value.abs());
            }
            Summary::OfSides => {}
            _ => return false,
        }
        true
    }

    fn merge(&mut self, other: &Self) {
        match (self, other) {
            (Summary::Mean(own), Summary::Mean(other)) => own.merge(other),
            (Summary::Quantile(_, own), Summary::Quantile(_, other)) => own.merge(other),
            (Summary::Share { hits, least_hit }, Summary::Share { hits: more, least_hit: other }) => {
                *hits += more;
                *least_hit = least_hit.min(*other);
            }
            (Summary::Identity(own), Summary::Identity(other)) => {
                own.violations += other.violations;
                own.unclear += other.unclear;
                own.largest_violation = own.largest_violation.max(other.largest_violation);
                own.worst = own.worst.max(other.worst);
            }
            (Summary::OfSides, Summary::OfSides) => {}
            _ => unreachable!("only tallies of one check are merged"),
        }
    }

    pub fn estimate(&self, trials: u64, level: Level, round_off: f64) -> Estimate {
        let exact = |(value, interval)| Estimate { value, interval, ..Estimate::NONE };
        match self {
            // A mean of zeros and ones is a share, whose interval holds however skewed it is.
            Summary::Mean(moments) if moments.is_indicator && moments.range() == (Interval { low: 0.0, high: 1.0 }) => {
                let interval = binomial::chances(moments.mean, trials, level);
                Estimate { value: moments.mean, interval, standard_error: moments.standard_error(), skewness: 0.0 }
            }
            Summary::Mean(moments) => {
                let (standard_error, skewness) = (moments.standard_error(), moments.skewness(round_off));
                let radius = level.multiplier(trials, skewness) * standard_error;
                let trusted = skewness <= TAIL_GATE && radius.is_finite();
                let interval = if trusted { Interval::around(moments.mean, radius) } else { Interval::ALL };
                Estimate { value: moments.mean, interval, standard_error, skewness }
            }
            Summary::Quantile(share, sketch) => exact(sketch.quantile(*share, trials, level)),
            Summary::Share { hits, .. } => {
                let share = *hits as f64 / trials as f64;
                exact((share, binomial::chances(share, trials, level)))
            }
            Summary::Identity(Agreement { worst, .. }) => exact((*worst, Interval::around(*worst, 0.0))),
            Summary::OfSides => Estimate::NONE,
        }
    }
}

/// The running summary of one check at one stage.
#[derive(Debug, Clone)]
pub struct Tally {
    pub(crate) summary: Summary,
    pub(crate) sides: Vec<Summary>,
    pub(crate) trials: u64,
    /// The first trial that gave no value, and how many did not.
    pub(crate) failures: Option<(u64, u64)>,
}

impl Tally {
    /// An empty tally for this check.
    pub fn new(check: &Check) -> Self {
        // A pole may be weak beside the rest of its quantity.
        let resolution = if check.sizes == Sizes::Growth { FINEST } else { (check.tolerance / 32.0).max(FINE) };
        // Sides that are only drawn need no more than the coarsest histogram.
        let of_sides = if check.statistic == Statistic::MedianDifference { resolution } else { 1.0 };
        let sides = check.sides.map_or_else(Vec::new, |statistic| vec![Summary::new(statistic, of_sides); 2]);
        Self { summary: Summary::new(check.statistic, resolution), sides, trials: 0, failures: None }
    }

    /// The number of trials, failed ones included.
    pub fn trials(&self) -> u64 {
        self.trials
    }

    /// How many histograms it keeps. Each grows with the first trials, up to its number of buckets.
    pub fn histograms(&self) -> usize {
        self.sides.iter().chain([&self.summary]).filter(|summary| matches!(summary, Summary::Quantile(..))).count()
    }

    #[inline]
    fn count(&mut self, trial: u64, succeeded: bool) {
        self.trials += 1;
        if !succeeded {
            self.failures.get_or_insert((trial, 0)).1 += 1;
        }
    }

    /// Adds the value of a trial.
    #[inline]
    pub fn add(&mut self, trial: u64, value: f64) {
        let succeeded = self.summary.add(value);
        self.count(trial, succeeded);
    }

    /// Adds a value that was made from two others.
    #[inline]
    pub fn add_paired(&mut self, trial: u64, value: f64, sides: [f64; 2]) {
        let mut succeeded = self.summary.add(value);
        self.sides.iter_mut().zip(sides).for_each(|(summary, side)| succeeded &= summary.add(side));
        self.count(trial, succeeded);
    }

    /// Adds the two sides of an identity, and the condition number behind them.
    pub fn add_identity(&mut self, trial: u64, [left, right]: [f64; 2], condition: f64) {
        let succeeded = left.is_finite() && right.is_finite();
        if let (Summary::Identity(agreement), true) = (&mut self.summary, succeeded) {
            agreement.add(left, right, condition);
        }
        self.sides.iter_mut().zip([left, right]).for_each(|(summary, side)| _ = summary.add(side));
        self.count(trial, succeeded);
    }

    /// Adds a symmetric batch of a mean's trials by its sample mean and variance.
    pub fn add_batch(&mut self, trials: u64, mean: f64, variance: f64) {
        self.summary.merge(&Summary::Mean(Moments::of_batch(trials as f64, mean, variance)));
        self.trials += trials;
    }

    /// Adds the later trials of the same check.
    pub fn merge(&mut self, later: &Tally) {
        self.summary.merge(&later.summary);
        self.sides.iter_mut().zip(&later.sides).for_each(|(own, later)| own.merge(later));
        self.trials += later.trials;
        if let Some((first, count)) = later.failures {
            self.failures.get_or_insert((first, 0)).1 += count;
        }
    }

    /// The statistic so far, with its interval at this level.
    pub fn estimate(&self, level: Level) -> Estimate {
        self.estimate_above(level, 0.0)
    }

    /// Likewise, where a sample that spans no more than `noise_floor` has no shape to speak of.
    pub(crate) fn estimate_above(&self, level: Level, noise_floor: f64) -> Estimate {
        let Summary::OfSides = self.summary else { return self.summary.estimate(self.trials, level, noise_floor) };
        let sides = self.side_estimates(level.shared_by(2));
        Estimate {
            value: sides[0].value - sides[1].value,
            interval: sides[0].interval.less(sides[1].interval),
            ..Estimate::NONE
        }
    }

    pub(crate) fn side_estimates(&self, level: Level) -> Vec<Estimate> {
        self.sides.iter().map(|side| side.estimate(self.trials, level, 0.0)).collect()
    }

    /// The least and the greatest value, where they are kept.
    pub(crate) fn range(&self) -> Interval {
        match &self.summary {
            Summary::Mean(moments) => moments.range(),
            Summary::Quantile(_, sketch) => sketch.range,
            Summary::Share { .. } | Summary::Identity(_) | Summary::OfSides => Interval::ALL,
        }
    }

    /// Whether this is a mean of zeros and ones.
    pub(crate) fn is_indicator(&self) -> bool {
        matches!(&self.summary, Summary::Mean(moments) if moments.is_indicator)
    }
}
