//! What the theory says of a check, and the unit in which the gap to it is measured.

use crate::Estimate;

/// Where round-off cannot be measured, it is taken to be this share of the magnitude: the square
/// of an error that keeps twelve digits.
const PRESUMED_ROUND_OFF: f64 = 1e-24;
/// There, a value below this share of the magnitude may also be what a cancellation left of zero.
const POSSIBLE_REMNANT: f64 = 1e-12;
/// And a step between two values may be off by this share of them.
const PRESUMED_IN_STEP: f64 = 1e-11;

/// The unit of a gap.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    /// The size of the prediction.
    Relative {
        /// The unit is never less than this, which expresses an absolute tolerance.
        least: f64,
    },
    /// The larger of the two values that are compared.
    Sides,
    /// One.
    Absolute,
}

/// What the theory says of a check at one stage.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    /// The predicted value.
    pub value: f64,
    /// The unit of the gap.
    pub unit: Unit,
    /// How far round-off may have moved the prediction.
    pub round_off: f64,
    /// The same for the value of a trial, where that was measured.
    pub trial_round_off: Option<f64>,
    /// Whether a trial may depend on a random draw.
    pub is_random: bool,
    /// The largest prediction of the statement at any point, or 1 if that is more.
    pub magnitude: f64,
}

impl Target {
    /// A value whose gap is measured as it is.
    pub fn absolute(value: f64) -> Self {
        Self { value, unit: Unit::Absolute, round_off: 0.0, trial_round_off: None, is_random: true, magnitude: 1.0 }
    }

    /// A value whose gap is measured as a share of it.
    pub fn relative(value: f64) -> Self {
        Self { unit: Unit::Relative { least: 0.0 }, ..Self::absolute(value) }
    }

    /// Whether a chance of this size is judged by the chance of the opposite event.
    pub fn is_near_one(&self) -> bool {
        matches!(self.unit, Unit::Relative { .. }) && self.value > 0.5 && self.value <= 1.0 + self.round_off
    }

    /// The unit of the gap, unless it depends on the trials. It is zero for a prediction of zero.
    pub fn scale(&self, on_complement: bool) -> Option<f64> {
        let size = if on_complement { 1.0 - self.value } else { self.value.abs() };
        match self.unit {
            Unit::Relative { least } if size <= self.round_off => Some(least),
            Unit::Relative { least } => Some(size.max(least)),
            Unit::Sides => None,
            Unit::Absolute => Some(1.0),
        }
    }

    /// How far round-off may have moved the value of a trial.
    pub(crate) fn trial_round_off(&self) -> f64 {
        self.trial_round_off.unwrap_or(PRESUMED_ROUND_OFF * self.magnitude)
    }

    /// What a step between these two values may have beside that.
    pub(crate) fn round_off_of_step(&self, sides: &[Estimate]) -> f64 {
        let is_presumed = self.unit == Unit::Sides && self.trial_round_off.is_none();
        let larger_side = sides.iter().map(|side| side.value.abs()).fold(0.0, f64::max);
        if is_presumed && larger_side.is_finite() { PRESUMED_IN_STEP * larger_side } else { 0.0 }
    }

    /// How far an unseen event of this size and at most this chance may move a mean. Where nothing
    /// is drawn there is none, but the prediction may be what a solver left of zero.
    pub(crate) fn unseen_shift(&self, size: f64, chance: f64) -> f64 {
        size * if self.is_random { chance } else { POSSIBLE_REMNANT }
    }

    /// Whether a simulated value of this size may be round-off as a whole.
    pub(crate) fn may_be_remnant(&self, size: f64) -> bool {
        self.trial_round_off.is_none() && size > 0.0 && size < POSSIBLE_REMNANT * self.magnitude
    }
}
