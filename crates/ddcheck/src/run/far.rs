//! The largest sizes at which a few trials are still cheap.

use ddcheck_lang::MAX_WORK;
use ddcheck_verdict::Stage;

use super::Run;
use super::simulator::Simulator;

/// Each try has four times the sizes of the one before, which is two heights.
const HEIGHTS_PER_TRY: u8 = 2;
const MOST_TRIES: usize = 6;
/// The setup's arrays are kept for every point, so its work counts this many times.
const WEIGHT_OF_SETUP: f64 = 8.0;

impl Run<'_> {
    /// The nominal nanoseconds that these trials take, with all that a stage needs first.
    fn work_at(&self, item: usize, stage: Stage, trials: u64) -> Option<f64> {
        let of_trials = self.cost(&[item], stage).ok()? * trials as f64;
        self.predictions(Some(stage)).of(item).ok().filter(|value| value.is_finite())?;
        let work = of_trials + WEIGHT_OF_SETUP * self.space.setup_work(stage) + self.predictions(Some(stage)).work;
        work.is_finite().then_some(work)
    }

    /// A program may refuse sizes that its claim never needed.
    fn runs_at(&self, item: usize, stage: Stage) -> bool {
        let points = self.points(Some(stage));
        let runs = |point| self.simulator.probe(&self.space, point, MAX_WORK, &mut false).is_ok();
        self.plan.items[item].cells.iter().all(|&cell| points[cell].as_ref().is_ok_and(runs))
    }

    /// Even to find the cost of a stage may take long, so it is foreseen from the two below.
    pub(super) fn farthest(&self, item: usize, top: Stage, trials: u64, allowed: f64) -> Option<Stage> {
        // The cost of a closure is known only from a clock, which must not choose its trials.
        if matches!(*self.simulator, Simulator::Function { .. }) {
            return None;
        }
        let mut below = self.work_at(item, Stage { rung: top.rung - 1, ..top }, trials)?;
        let mut here = self.work_at(item, top, trials)?;
        let mut reached = top;
        for _ in 0..MOST_TRIES {
            let next = Stage { height: reached.height + HEIGHTS_PER_TRY, ..top };
            let is_foreseen_cheap = here * (here / below).max(1.0) <= allowed;
            match is_foreseen_cheap.then(|| self.work_at(item, next, trials)).flatten() {
                Some(work) if work <= allowed && self.runs_at(item, next) => {
                    (below, here, reached) = (here, work, next)
                }
                _ => break,
            }
        }
        (reached != top).then_some(reached)
    }
}
