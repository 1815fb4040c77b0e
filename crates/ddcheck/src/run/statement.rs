//! An assertion, compiled.

use ddcheck_lang::Use;
use ddcheck_sim::Fidelity;
use ddcheck_verdict::record::Kind;
use ddcheck_verdict::{Check, FEWEST_TRIALS, FIRST_TRIALS, Interval, Role, Sizes, Stage, Statistic, Tally};

use super::formula::Formula;
use super::quantity::Quantity;
use super::space::Space;
use crate::Claim;
use crate::claim::{Assertion, Shape, Term, Trend};
use crate::error::Fault;

pub(super) struct Statement {
    pub assertion: Assertion,
    pub kind: Kind,
    /// Whether it is a pole in a limit, where the quantity must grow with the size.
    pub is_divergence: bool,
    /// Whether its quantity or its prediction reads what the setup draws anew for each trial.
    pub reads_redrawn_setup: bool,
    /// Whether its prediction does.
    pub has_own_predictions: bool,
    pub quantity: Quantity,
    /// The other side of an identity.
    pub other: Option<Quantity>,
    pub prediction: Option<Formula>,
    pub only_where: Option<Formula>,
    /// For an identity, the factor and the offset that its displacement gives the other side.
    distortion: (f64, f64),
}

impl Statement {
    pub fn new(space: &Space, assertion: Assertion, simulated: &[String]) -> Result<Self, Fault> {
        let (claim, theory_names) = (space.claim, space.theory_names()?);
        let quantity = Quantity::measured(space, &assertion.quantity, simulated)?;
        if let Some(name) =
            assertion.prediction().filter(|value| value.expression.as_name() == Some(&assertion.quantity.text))
            && !theory_names.contains(&name.text)
            && !space.visible.contains(&name.text)
        {
            let help = ddcheck_lang::suggestion(&name.text, theory_names.iter().map(String::as_str));
            let help = help.unwrap_or(format!(
                "add a line `{} = ...` to the program of [theory], or say what to `compare`",
                name.text
            ));
            return Err(name.fault(format!("the theory does not assign `{}`", name.text)).with_help(help));
        }
        let other = match &assertion.shape {
            Shape::Always(term) => {
                // A quantity is never compared with itself: its own name means the theory's value.
                let simulated: Vec<_> = simulated
                    .iter()
                    .map(|name| Some(name.as_str()).filter(|name| *name != assertion.quantity.text))
                    .collect();
                Some(Quantity::new(space, term, &simulated, &[&space.visible[..], &theory_names].concat())?)
            }
            _ => None,
        };
        let formula = |term: Option<&_>| term.map(|term| space.formula(term)).transpose();
        let is_redrawn = |term: &Term| {
            let reads = claim.theory.syntax.inputs_of(term.uses());
            let has_closure = reads.iter().any(|used| claim.theory.functions.contains_key(&used.name));
            let everything = space.visible.iter().map(|name| Use { name: name.clone(), rounded: false });
            space.is_redrawn(if has_closure { everything.collect() } else { reads })
        };
        let has_own_predictions = assertion.prediction().is_some_and(is_redrawn);
        let reads_redrawn_setup = has_own_predictions
            || space.is_redrawn(assertion.quantity.uses())
            || assertion.other_side().is_some_and(is_redrawn);
        Ok(Self {
            is_divergence: assertion.kind() == Kind::Pole && claim.limit.is_some(),
            reads_redrawn_setup,
            has_own_predictions,
            kind: assertion.kind(),
            quantity,
            other,
            prediction: formula(assertion.prediction())?,
            only_where: formula(assertion.only_where.as_ref())?,
            distortion: (
                1.0 + assertion.displacement * claim.tolerance,
                assertion.displacement * claim.absolute_tolerance.unwrap_or(0.0),
            ),
            assertion,
        })
    }

    /// Whether the check is about a mean of the quantity itself, which its tail can spoil.
    pub fn needs_moments(&self) -> bool {
        use Shape::{Compare, Monotone};
        let shape = &self.assertion.shape;
        matches!(shape, Compare { statistic: Statistic::Mean, .. } | Monotone { trend: Trend::Mean, .. })
            || self.kind == Kind::Peak
    }

    pub fn fidelity(&self) -> Fidelity {
        if self.needs_moments() && self.quantity.is_linear { Fidelity::Mean } else { Fidelity::Law }
    }

    pub fn mask(&self) -> u64 {
        self.quantity.mask() | self.other.as_ref().map_or(0, Quantity::mask)
    }

    /// The check at one point. `steps` is the number of steps in a monotone run.
    pub fn check(&self, claim: &Claim, tolerance: f64, steps: usize) -> Check {
        let above = |low| Interval { low, high: f64::INFINITY };
        let (mean, median) = (Some(Statistic::Mean), Some(Statistic::Quantile(0.5)));
        // Against a prediction of its own, a trial's 0 or 1 becomes a number like any other.
        let of = |statistic| {
            if statistic == Statistic::Share && self.has_own_predictions { Statistic::Mean } else { statistic }
        };
        let (statistic, accept, sides) = match self.assertion.shape {
            Shape::Compare { kind: Kind::AtMost, statistic, .. } => {
                (of(statistic), Interval { high: tolerance, ..Interval::ALL }, None)
            }
            Shape::Compare { kind: Kind::AtLeast, statistic, .. } => (of(statistic), above(-tolerance), None),
            Shape::Compare { statistic, .. } => (of(statistic), Interval::around(0.0, tolerance), None),
            Shape::Monotone { strict, trend, .. } => {
                let accept = if strict { Interval::POSITIVE } else { above(-tolerance / steps as f64) };
                match trend {
                    Trend::Mean | Trend::Share => (Statistic::Mean, accept, mean),
                    Trend::Median => (Statistic::MedianDifference, accept, median),
                    Trend::MostDraws => (Statistic::Quantile(0.5), accept, median),
                }
            }
            Shape::Summit(_) if self.is_divergence => (Statistic::Quantile(0.5), Interval::ALL, None),
            Shape::Shown => (Statistic::Quantile(0.5), Interval::ALL, None),
            Shape::Summit(_) if self.kind == Kind::Pole => (Statistic::Share, Interval::POSITIVE, median),
            Shape::Summit(_) => (Statistic::Mean, Interval::POSITIVE, mean),
            Shape::Exponent { within, .. } => (Statistic::Mean, Interval::around(0.0, within), median),
            Shape::Always(_) => {
                (Statistic::Identity(claim.absolute_tolerance.unwrap_or(0.0)), Interval::around(0.0, 1e-10), mean)
            }
        };
        let sizes = match (&claim.limit, self.kind) {
            (None, _) | (_, Kind::Shown) => Sizes::Fixed(Stage::default()),
            (Some(_), Kind::Pole) => Sizes::Growth,
            // An identity has no bias to remove, so the top of the first ladder stands for large sizes.
            (Some(_), Kind::Always) => Sizes::Fixed(Stage { height: 0, rung: 2 }),
            (Some(limit), _) => Sizes::Limit(limit.rate),
        };
        let is_exact = statistic.holds_at_any_count() && matches!(sizes, Sizes::Fixed(_));
        let fewest = if is_exact { FEWEST_TRIALS } else { FIRST_TRIALS };
        let first_trials = claim.first_trials.unwrap_or(FIRST_TRIALS).max(fewest).next_power_of_two();
        // The tolerance also sets the resolution of a median, which for a reading is three digits.
        let tolerance = if self.kind == Kind::Shown { 0.005 } else { tolerance };
        let role = if matches!(self.assertion.shape, Shape::Summit(_)) { Role::Probe } else { Role::Required };
        let looks_far = sizes == Sizes::Growth || matches!(sizes, Sizes::Limit(_)) && role == Role::Required;
        Check {
            statistic,
            accept,
            tolerance,
            sizes,
            first_trials,
            refuting_trials: 0,
            looks_far,
            has_linear_cost: false,
            role,
            sides,
            obstacle: None,
        }
    }

    /// The value that is averaged: for a share, whether the quantity is not zero.
    #[inline]
    pub fn counted(&self, value: f64) -> f64 {
        use Shape::{Compare, Monotone};
        let is_share = matches!(
            self.assertion.shape,
            Compare { statistic: Statistic::Share, .. } | Monotone { trend: Trend::Share, .. }
        );
        if is_share && !value.is_nan() { f64::from(value != 0.0) } else { value }
    }

    /// Adds a trial in which the quantity took these values at the places `at`.
    #[inline]
    pub fn observe(&self, tally: &mut Tally, trial: u64, [first, second]: [f64; 2], at: [f64; 2], condition: f64) {
        match self.kind {
            Kind::Equals | Kind::AtMost | Kind::AtLeast | Kind::Shown => tally.add(trial, first),
            Kind::Pole if self.is_divergence => tally.add(trial, first),
            Kind::Always => {
                tally.add_identity(trial, [first, second * self.distortion.0 + self.distortion.1], condition)
            }
            Kind::Increasing | Kind::Decreasing | Kind::Peak => {
                let sides = [first, second].map(|side| self.counted(side));
                tally.add_paired(trial, sides[0] - sides[1], sides);
            }
            Kind::Pole => {
                // Ties count for each side in turn.
                let is_higher = if first == second { tally.trials() % 2 == 1 } else { first > second };
                tally.add_paired(trial, f64::from(is_higher), [first, second]);
            }
            Kind::Exponent => tally.add_paired(trial, (first / second).ln() / (at[0] / at[1]).ln(), [first, second]),
        }
    }
}
