//! Measures the round-off in a program's trials.

use std::rc::Rc;

use ddcheck_sim::Stream;
use ddcheck_verdict::{DRAWS_TO_TELL_CHAOS, PERTURBATIONS, Stage, round_off_bound};

use super::Run;

/// The draws on which it is measured are this share of a first look, within these bounds. No seed affects them.
const TRIALS_PER_DRAW: u64 = 64;
const FEWEST_DRAWS: u64 = 2;
const MOST_DRAWS: u64 = 32;

/// For each draw, a cell's quantities under each perturbation.
pub(super) type Perturbed = Rc<Vec<[Vec<f64>; 3]>>;

impl Run<'_> {
    fn perturbed(&self, cell: usize, stage: Stage, draws: u64) -> Perturbed {
        let run_all = || {
            let points = self.points(Some(stage));
            let point = points[cell].as_ref().ok()?;
            let of_draw = |draw| {
                let runs = PERTURBATIONS.map(|size| self.simulator.perturbed_trial(point, Stream::new(draw), size));
                let [plain, slight, strong] = runs;
                Some([plain?, slight?, strong?])
            };
            (0..draws).map(of_draw).collect::<Option<Vec<_>>>()
        };
        self.perturbed
            .borrow_mut()
            .entry((cell, stage, draws))
            .or_insert_with(|| Rc::new(run_all().unwrap_or_default()))
            .clone()
    }

    /// How far round-off may have moved an item's value, or the difference of its two, if that can be measured.
    pub(super) fn trial_round_off(&self, item: usize, stage: Stage) -> Option<f64> {
        let gauges = self.gauges(&self.plan.items[item], stage).ok()?;
        let usual = (self.plan.checks[item].first_trials / TRIALS_PER_DRAW).clamp(FEWEST_DRAWS, MOST_DRAWS);
        let of_side = |(cell, mut gauge): (usize, super::quantity::Gauge)| {
            let mut read = |values: &Vec<f64>| gauge.read(values).unwrap_or(f64::NAN);
            let mut on = |draws: u64| -> Vec<[f64; 3]> {
                self.perturbed(cell, stage, draws).iter().map(|runs| runs.each_ref().map(&mut read)).collect()
            };
            let first = on(usual);
            let may_be_chaos = first.iter().any(|runs| runs[0] != runs[1]) && usual < DRAWS_TO_TELL_CHAOS;
            round_off_bound(&first).or_else(|| may_be_chaos.then(|| round_off_bound(&on(DRAWS_TO_TELL_CHAOS)))?)
        };
        gauges.into_iter().map(of_side).sum()
    }
}
