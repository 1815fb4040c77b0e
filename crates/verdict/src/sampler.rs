//! What the rounds ask of a source of trials.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Check, Sizes, Stage, Tally, Target};

/// Trials at each rung, in multiples of the top rung's.
const RUNG_TRIALS: [u64; 3] = [64, 16, 1];
/// The same where a large trial costs little more than a small one. The lower rungs would otherwise
/// take nine tenths of the work, and give a third of the variance.
const LINEAR_TRIALS: [u64; 3] = [8, 4, 1];
/// The same for telling whether a median grows, which takes far less precision.
const GROWTH_TRIALS: [u64; 3] = [4, 4, 1];

/// Trials that some checks need at one stage.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Demand {
    /// The stage.
    pub stage: Stage,
    /// The trials.
    pub trials: Range<u64>,
    /// The checks, by their position in the claim.
    pub checks: Vec<usize>,
}

/// The stages of a check at one height, each with its trials as a multiple of the top rung's.
pub fn stages(check: &Check, height: u8) -> Vec<(Stage, u64)> {
    let multiples = match check.sizes {
        Sizes::Fixed(stage) => return vec![(stage, 1)],
        Sizes::Limit(_) if check.has_linear_cost => LINEAR_TRIALS,
        Sizes::Limit(_) => RUNG_TRIALS,
        Sizes::Growth => GROWTH_TRIALS,
    };
    (0..).zip(multiples).map(|(rung, times)| (Stage { height, rung }, times)).collect()
}

/// The source of trials. Checks are named by their position in the claim.
pub trait Sampler {
    /// A fault that ends the run.
    type Error;

    /// What the theory says of a check at a stage.
    fn target(&mut self, check: usize, stage: Stage) -> Result<Target, Self::Error>;

    /// The nominal nanoseconds of one trial for these checks together; infinite if it cannot run.
    fn cost(&mut self, checks: &[usize], stage: Stage) -> Result<f64, Self::Error>;

    /// Adds these trials to each check's tally, or returns false if time ran out.
    fn sample(&mut self, stage: Stage, trials: Range<u64>, tallies: &mut [(usize, Tally)])
    -> Result<bool, Self::Error>;

    /// The largest stage above `top` at which these many trials of a check take at most `work`.
    fn farthest(&mut self, _check: usize, _top: Stage, _trials: u64, _work: f64) -> Result<Option<Stage>, Self::Error> {
        Ok(None)
    }

    /// Whether the run was interrupted, or has reached its time limit.
    fn is_stopped(&self) -> bool {
        false
    }

    /// Hears what a round will ask for, so that it can have all of it run at once elsewhere.
    fn prepare(&mut self, _round: &[Demand]) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Hears, before each round, how much more work is expected.
    fn forecast(&mut self, _work: f64) {}
}
