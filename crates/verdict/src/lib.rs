//! The statistics of a verdict, and the record that holds it. It takes any [`Sampler`].
//!
//! A claim is a list of [`Check`]s. Each gets an interval for its gap to the theory, and all the
//! intervals hold together, over all looks at the data, with probability 1 − [`ERROR_RATE`].

mod assess;
mod binomial;
mod check;
mod format;
mod judge;
mod ladder;
mod level;
mod limit;
mod moments;
mod reason;
pub mod record;
mod sampler;
mod sketch;
mod tally;

pub use assess::{Evidence, FEWEST_ROWS, judge_once};
pub use check::{Check, Estimate, Interval, Outcome, Rung, Sizes, Stage, Statistic, Target, Verdict};
pub use format::{aligned, count, percent, significant};
pub use judge::{FEWEST_TRIALS, FIRST_TRIALS, MOST_TRIALS, judge};
pub use ladder::Rate;
pub use level::{ERROR_RATE, Level};
pub use reason::Reason;
pub use sampler::{Demand, Sampler, stages};
pub use tally::Tally;
