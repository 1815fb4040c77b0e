//! How sure each single interval must be.

use statrs::distribution::{ContinuousCDF, Normal};

/// The chance that any interval of a claim misses, at any look.
pub const ERROR_RATE: f64 = 0.001;

/// 16 trial counts at each of 4 heights of the ladder.
const LOOKS: f64 = 64.0;

/// The chance allowed for one side of one interval.
#[derive(Debug, Clone, Copy)]
pub struct Level {
    tail: f64,
    normal: f64,
}

impl Level {
    /// Allows this chance on each side.
    pub fn with_tail(tail: f64) -> Self {
        Self { tail, normal: -Normal::standard().inverse_cdf(tail) }
    }

    /// A union bound over checks and looks. It needs no independence, so checks may share their
    /// draws and stop whenever they like.
    pub fn of_claim(checks: usize) -> Self {
        Self::with_tail(ERROR_RATE / (2.0 * LOOKS * checks.max(1) as f64))
    }

    /// The level of each of `parts` intervals that must hold together.
    pub(crate) fn shared_by(self, parts: usize) -> Self {
        if parts == 1 { self } else { Self::with_tail(self.tail / parts as f64) }
    }

    pub(crate) fn surprise(self) -> f64 {
        -self.tail.ln()
    }

    /// The normal quantile.
    pub fn normal(self) -> f64 {
        self.normal
    }

    /// Student's quantile for a mean of this many trials, in a closed form that stays right at any
    /// number of them.
    pub fn student(self, trials: u64) -> f64 {
        let trials = trials as f64;
        ((trials - 1.0) * (self.normal.powi(2) / (trials - 1.5)).exp_m1()).sqrt()
    }

    /// Standard errors on each side of a mean. The term for skewness is twice that of Cornish and
    /// Fisher, since once is too little when the variance barely exists.
    pub(crate) fn multiplier(self, trials: u64, skewness: f64) -> f64 {
        let t = self.student(trials);
        t + (2.0 * t * t + 1.0) * skewness / 3.0
    }
}
