//! What the theory says of each check, and the unit in which its gap is measured.

use std::collections::BTreeMap;

use ddcheck_lang::Context;
use ddcheck_verdict::record::Kind;
use ddcheck_verdict::{Stage, Target};
use rayon::prelude::*;

use super::Run;
use super::formula::Formula;
use super::slips::Slip;
use crate::Point;
use crate::claim::Shape;
use crate::error::Fault;

/// Where noise swamps a small prediction, its gap is measured against this share of the sweep's median.
const FLOOR: f64 = 0.01;
/// Against less than this share of that floor, a gap may be a solver's round-off.
const SOLVED: f64 = 1e-6;

pub(super) struct Targets<'a> {
    run: &'a Run<'a>,
    slip: Option<&'a Slip>,
    /// Each statement's floor, and the prediction up to which it is zero.
    floors: BTreeMap<(usize, Option<Stage>), (f64, f64)>,
}

impl Run<'_> {
    fn formula_of(&self, item: usize) -> Option<&Formula> {
        self.plan.statements[self.plan.items[item].statement].prediction.as_ref()
    }

    /// The theory's value for an item. All items of a stage are evaluated together, and once.
    fn prediction(&self, item: usize, stage: Option<Stage>) -> Result<f64, Fault> {
        let has_one_size = self.space.claim.limit.is_none() && self.survey.is_none();
        let stage = stage.or(has_one_size.then(Stage::default));
        let evaluate_all = || {
            let (points, work_limit) = (self.points(stage), self.space.context().work_limit);
            let task = |item: usize| Some((self.formula_of(item)?, &points[self.plan.items[item].cells[0]]));
            let tasks: Vec<_> = self.all_items().into_iter().map(task).collect();
            let evaluate = |task: &Option<(&Formula, &Result<Point, Fault>)>| {
                let mut context = Context { work_limit, ..Context::default() };
                let value = task.map_or(Ok(0.0), |(formula, point)| {
                    formula.number(point.as_ref().map_err(Fault::clone)?, &mut context)
                });
                (value, context.work)
            };
            let (values, work): (Vec<_>, Vec<f64>) = tasks.par_iter().map(evaluate).unzip();
            self.theory_work.set(work.into_iter().sum());
            let located = |(value, task): (Result<f64, Fault>, _)| match task {
                Some((_, Ok(point))) => value.map_err(|fault| self.space.locate(fault, point)),
                _ => value,
            };
            values
                .into_iter()
                .zip(tasks.into_iter().map(|task| task.map(|(formula, point)| (formula, point.as_ref()))))
                .map(located)
                .collect()
        };
        self.predictions.borrow_mut().entry(stage).or_insert_with(evaluate_all)[item].clone()
    }
}

impl<'a> Targets<'a> {
    pub fn new(run: &'a Run<'a>, slip: Option<&'a Slip>) -> Self {
        Self { run, slip, floors: BTreeMap::new() }
    }

    fn prediction(&self, item: usize, stage: Option<Stage>) -> Result<f64, Fault> {
        let plain = || self.run.prediction(item, stage);
        let (Some(slip), Some(formula)) = (self.slip, self.run.formula_of(item)) else { return plain() };
        let points = self.run.points(stage);
        let point = points[self.run.plan.items[item].cells[0]].as_ref().map_err(Fault::clone)?;
        slip.apply(point, &plain, &|changed| formula.number(changed, &mut Context::default()))
    }

    fn floor(&mut self, statement: usize, stage: Option<Stage>) -> (f64, f64) {
        if let Some(floor) = self.floors.get(&(statement, stage)) {
            return *floor;
        }
        let items = (0..self.run.plan.items.len()).filter(|&item| self.run.plan.items[item].statement == statement);
        let mut sizes: Vec<f64> = items
            .filter_map(|item| self.prediction(item, stage).ok())
            .map(f64::abs)
            .filter(|size| size.is_finite())
            .collect();
        sizes.sort_by(f64::total_cmp);
        // A formula's round-off is a zero too, and zeros set no scale.
        let round_off = (1e-14 * sizes.last().unwrap_or(&0.0)).max(1e-15);
        let median = |sizes: &[f64]| {
            sizes.get(sizes.len() / 2).map_or(0.0, |upper| upper.midpoint(sizes[(sizes.len() - 1) / 2]))
        };
        let nonzero = &sizes[sizes.partition_point(|size| *size <= round_off)..];
        let floor = FLOOR * median(if median(&sizes) > round_off { &sizes } else { nonzero });
        *self.floors.entry((statement, stage)).or_insert((floor, round_off))
    }

    /// At a stage, or with `None` at the stated sizes.
    pub fn target(&mut self, item: usize, stage: Option<Stage>) -> Result<Target, Fault> {
        let (claim, index) = (self.run.space.claim, self.run.plan.items[item].statement);
        let statement = &self.run.plan.statements[index];
        let (value, displacement) = (self.prediction(item, stage)?, statement.assertion.displacement);
        Ok(match (&statement.assertion.shape, statement.kind) {
            (Shape::Compare { value: term, .. }, _) => {
                let (floor, round_off) = self.floor(index, stage);
                let stated = claim.absolute_tolerance.unwrap_or(0.0) / claim.tolerance;
                if floor.max(stated) == 0.0 && value.is_finite() {
                    let fault = term.fault(format!(
                        "`{}` is zero, or under 1e-15, at every point, so a relative tolerance has no meaning",
                        term.text
                    ));
                    return Err(fault.with_help(
                        "add `absolute_tolerance = 1e-6`, or what suits, above the first table; or rescale the quantity".to_string(),
                    ));
                }
                // Finite-size bias does not shrink with the prediction, so a limit always has the floor.
                let is_floored = value.abs() <= round_off || claim.limit.is_some();
                let scale = value.abs().max(stated).max(if is_floored { floor } else { SOLVED * floor });
                let shift = if displacement == 0.0 { 0.0 } else { displacement * claim.tolerance * scale.max(floor) };
                Target { value: value + shift, scale: Some(scale), floor }
            }
            (Shape::Exponent { within, .. }, _) => Target::absolute(value + displacement * within),
            (_, Kind::Pole) => Target::absolute(0.5),
            (_, Kind::Always | Kind::Shown) => Target::absolute(0.0),
            _ => Target { value: 0.0, scale: None, floor: 0.0 },
        })
    }
}
