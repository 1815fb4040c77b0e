//! In a limit, what `[setup]` draws is noise like any other, so it is drawn anew for each trial.
//!
//! One draw for each size would move that size's gap by an amount that no interval knows of.

use std::sync::Arc;

use ddcheck_lang::Context;
use ddcheck_sim::{Redraw, Request, Stream};
use ddcheck_verdict::Target;

use super::formula::{Formula, Script};
use super::simulator::Simulator;
use crate::Point;
use crate::error::Fault;

/// The label of the setup's stream below that of a trial. Engines use small ones.
const SETUP_STREAM: u64 = u64::MAX;
/// The nominal nanoseconds that it takes to make a trial's own simulation.
pub(super) const REBUILDING_WORK: f64 = 3e3;

/// A point with the setup of the trial that has this stream.
pub(super) fn point_of_trial(setup: &Script, point: &Point, trial: Stream) -> Result<Point, Fault> {
    let mut generator = trial.child(SETUP_STREAM).generator();
    let frame = setup.run(point, &mut Context { host: Some(&mut generator), ..Context::default() })?;
    let mut redrawn = point.clone();
    redrawn.0.extend(setup.program.assigned().map(|(name, slot)| (name.into(), frame.get(slot).clone())));
    Ok(redrawn)
}

pub(super) fn cell(setup: &Arc<Script>, simulator: &Arc<Simulator>, point: &Point, request: Request) -> Redraw {
    let setup = setup.clone();
    let simulator = simulator.clone();
    let point = point.clone();
    Box::new(move |trial| simulator.simulation(&[Some(&point_of_trial(&setup, &point, trial)?)], request))
}

/// Where the theory reads the setup's draws, each trial has a prediction of its own.
#[derive(Clone, Copy)]
pub(super) struct OwnPrediction<'a> {
    pub formula: &'a Formula,
    /// The prediction under the one setup of the stage, against which all trials are judged.
    pub common: Target,
}

impl OwnPrediction<'_> {
    /// The value that has the same gap to the common prediction as `value` has to its own.
    pub fn restated(&self, value: f64, point: &Point) -> Result<f64, Fault> {
        let own = Target { value: self.formula.number(point, &mut Context::default())?, ..self.common };
        let ratio = self.common.scale(false).zip(own.scale(false)).map(|(common, own)| common / own);
        Ok(self.common.value + (value - own.value) * ratio.filter(|ratio| ratio.is_normal()).unwrap_or(1.0))
    }
}
