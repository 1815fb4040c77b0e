//! Why a check is inconclusive, and what would settle it.

use std::fmt;

use crate::{Stage, Verdict, count, significant};

/// Why a check is inconclusive.
#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    /// The interval is still too wide; about this many trials would settle it.
    Noise(f64),
    /// The mean is this skewed, so it has no trustworthy interval.
    HeavyTail(f64),
    /// The model is known to have this tail index, which leaves no variance.
    NoVariance(f64),
    /// The formula is infinite.
    InfiniteTheory,
    /// The bias that may remain at the largest sizes covers an edge of the region.
    FiniteSize,
    /// The gap does not shrink as fast as the ladder must assume.
    SlowConvergence,
    /// This verdict was reached at one height of the ladder and not repeated at another.
    Unrepeated(Verdict),
    /// A refutation has yet to survive this many trials, which may show a rare event.
    Unscrutinised(u64),
    /// The sizes that were run are not shown to be large enough for a limit.
    NotAsymptotic,
    /// A median is shown neither to diverge nor to settle.
    UnclearGrowth,
    /// A median diverges, but not at one place alone.
    GrowsBesideToo,
    /// A median settles at every place tried, but may diverge between two of them.
    UnplacedSpike,
    /// A peak may lie on either side of an end of its window.
    PeakAtEdge,
    /// A step is zero, or too small to be told from round-off.
    Flat,
    /// Round-off is as large as the gap that matters.
    RoundOff,
    /// Cancellation leaves no digit of the prediction.
    LostPrediction,
    /// A file's numbers are rounded too coarsely.
    TooFewDigits,
    /// The prediction is zero, of which no share is a tolerance.
    ZeroTheory,
    /// Trials gave no finite value.
    FailedTrials {
        /// How many.
        count: u64,
        /// The number of the first, from 0.
        first: u64,
        /// Where it ran.
        stage: Stage,
    },
    /// Round-off hides whether an identity holds in this many trials.
    UnclearTrials(u64),
    /// The sizes are past a limit of the simulator.
    TooLarge,
    /// Even the first look costs about this many seconds of work.
    TooCostly(f64),
    /// A file has too few rows for any interval, which needs this many.
    TooFewRows(u64),
    /// The run was interrupted, or reached its time limit.
    OutOfTime,
    /// Another check refuted the claim first.
    NotNeeded,
    /// A reason known to the caller.
    Other(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Reason::Noise(needed) if *needed < 1e12 => {
                format!(
                    "too few trials: about {} would settle it",
                    count(significant(*needed, 2).parse().unwrap_or(*needed) as u64)
                )
            }
            Reason::Noise(_) => {
                "no number of trials would settle it: it lies on the edge of what is accepted, or is far too noisy"
                    .into()
            }
            Reason::HeavyTail(skewness) if !skewness.is_finite() => {
                "the values are too large or too small for their moments to be computed; rescale the quantity".into()
            }
            Reason::HeavyTail(skewness) => format!(
                "heavy tail: the mean's skewness is {}, above the 0.1 that an interval needs; more trials help only if \
                 the variance is finite, and a `quantile` check needs none",
                significant(*skewness, 2)
            ),
            Reason::NoVariance(index) => format!(
                "heavy tail: the model has no finite {} here (tail index {index}); check a `quantile`, or `exclude` the point",
                if *index <= 1.0 { "mean" } else { "variance" }
            ),
            Reason::InfiniteTheory => {
                "the formula is infinite here, which no mean can show; use a `pole` check, and `exclude` the point"
                    .into()
            }
            Reason::FiniteSize => {
                "finite-size bias: it may still exceed the tolerance at the largest sizes; use larger sizes".into()
            }
            Reason::SlowConvergence => {
                "slow convergence: the gap does not yet close as fast as a limit needs; use larger sizes, and check \
                 `grow` and `rate`"
                    .into()
            }
            Reason::Unrepeated(verdict) => {
                format!("{verdict} on one ladder of sizes, but that must repeat on a larger one; raise the `budget`")
            }
            Reason::Unscrutinised(trials) => format!(
                "refuted so far, but a rare event could undo that, so it must survive {} trials; raise the `budget`",
                count(*trials)
            ),
            Reason::NotAsymptotic => {
                "the sizes are not shown to be large enough for a limit, since the value still moves with them; \
                 start from larger sizes"
                    .into()
            }
            Reason::UnclearGrowth => {
                "the median is shown neither to diverge with the size nor to settle; raise the `budget`, or start \
                 from larger sizes"
                    .into()
            }
            Reason::GrowsBesideToo => {
                "the median diverges beside the claimed pole too; divide the quantity by its usual growth".into()
            }
            Reason::UnplacedSpike => {
                "the median diverges at none of the places tried, but may do so between two of them; give the exact \
                 place as `at`"
                    .into()
            }
            Reason::PeakAtEdge => {
                "the places tried do not tell on which side of the window's end the highest value lies; move `at`, \
                 or change `within`"
                    .into()
            }
            Reason::Flat => {
                "the step is zero, or lost in round-off, and the two cannot be told apart; `strict = false` allows a \
                 flat step in a trend"
                    .into()
            }
            Reason::RoundOff => {
                "round-off may decide the values; `exclude` the point, or say what may be ignored with \
                 `absolute_tolerance`, or with a threshold in a count"
                    .into()
            }
            Reason::LostPrediction => {
                "cancellation leaves no digit of the formula's value; write it without the subtraction, as in \
                 normal_cdf(-x) for 1 - normal_cdf(x)"
                    .into()
            }
            Reason::TooFewDigits => {
                "too few digits: the rounding of the file's numbers hides the answer; save them with more".into()
            }
            Reason::ZeroTheory => {
                "the formula is zero here (or, for a chance, one), so a relative tolerance allows no gap at all; \
                 `absolute_tolerance` says what may be ignored"
                    .into()
            }
            Reason::FailedTrials { count, first, .. } => {
                format!(
                    "failed trials: {count} gave no finite value, the first being trial {}; none is dropped",
                    first + 1
                )
            }
            Reason::UnclearTrials(trials) => format!(
                "round-off hides the answer in {trials} trials, which are ill-conditioned, cancel or compare with \
                 zero; `absolute_tolerance` says what may be ignored"
            ),
            Reason::TooLarge => {
                "the sizes that it needs are past the simulator's limit; start from smaller ones".into()
            }
            Reason::TooCostly(seconds) => {
                format!(
                    "its first trials need about {} s of work; raise the `budget` or use smaller sizes",
                    significant(*seconds, 2)
                )
            }
            Reason::TooFewRows(least) => format!("too few rows: an interval needs at least {least}"),
            Reason::OutOfTime => "the run was interrupted, or reached its time limit".into(),
            Reason::NotNeeded => "not needed, as another check refuted the claim".into(),
            Reason::Other(text) => text.clone(),
        };
        formatter.write_str(&text)
    }
}
