//! Measures the round-off in a program's trials.

use std::rc::Rc;

use ddcheck_sim::Stream;
use ddcheck_verdict::{PERTURBATIONS, Stage, round_off_bound};

use super::Run;

/// The draws on which it is measured. No seed affects them.
const DRAWS: u64 = 2;

/// For each draw, a cell's quantities under each perturbation.
pub(super) type Perturbed = Rc<Vec<[Vec<f64>; 3]>>;

impl Run<'_> {
    fn perturbed(&self, cell: usize, stage: Stage) -> Perturbed {
        let run_all = || {
            let points = self.points(Some(stage));
            let point = points[cell].as_ref().ok()?;
            let of_draw = |draw| {
                let runs = PERTURBATIONS.map(|size| self.simulator.perturbed_trial(point, Stream::new(draw), size));
                let [plain, slight, strong] = runs;
                Some([plain?, slight?, strong?])
            };
            (0..DRAWS).map(of_draw).collect::<Option<Vec<_>>>()
        };
        self.perturbed
            .borrow_mut()
            .entry((cell, stage))
            .or_insert_with(|| Rc::new(run_all().unwrap_or_default()))
            .clone()
    }

    /// How far round-off may have moved an item's value, or the difference of its two, if that can be measured.
    pub(super) fn trial_round_off(&self, item: usize, stage: Stage) -> Option<f64> {
        let gauges = self.gauges(&self.plan.items[item], stage).ok()?;
        let of_side = |(cell, mut gauge): (usize, super::quantity::Gauge)| {
            let mut read = |values: &Vec<f64>| gauge.read(values).unwrap_or(f64::NAN);
            let draws: Vec<_> = self.perturbed(cell, stage).iter().map(|runs| runs.each_ref().map(&mut read)).collect();
            round_off_bound(&draws)
        };
        gauges.into_iter().map(of_side).sum()
    }
}
