//! The statistics of a verdict, and the record that holds it. It takes any [`Sampler`].
//!
//! A claim is a list of [`Check`]s. Each gets an interval for its gap to the theory, and all the
//! intervals hold together, over all looks at the data, with probability 1 − [`ERROR_RATE`].

mod assess;
mod binomial;
mod check;
mod format;
mod growth;
mod judge;
mod ladder;
mod level;
mod limit;
mod moments;
mod reason;
pub mod record;
mod round_off;
mod rung;
mod sampler;
mod sketch;
mod summit;
mod tally;
mod target;
mod track;

pub use assess::{FEWEST_ROWS, judge_once};
pub use check::{Check, Estimate, Interval, Outcome, Role, Sizes, Stage, Statistic, Verdict};
pub use format::{aligned, count, percent, significant};
pub use judge::{Judgement, judge};
pub use ladder::Rate;
pub use level::{ERROR_RATE, Level};
pub use reason::Reason;
pub use round_off::{DRAWS_TO_TELL_CHAOS, PERTURBATIONS, round_off_bound};
pub use rung::{Basis, Evidence, Rung};
pub use sampler::{Demand, Sampler, stages};
pub use summit::{Comparison, Finding, Peak, Place, Pole, Shown, Summit, Witness};
pub use tally::Tally;
pub use target::{Target, Unit};
pub use track::{FEWEST_TRIALS, FIRST_TRIALS, MOST_TRIALS};
