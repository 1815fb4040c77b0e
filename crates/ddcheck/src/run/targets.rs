//! What the theory says of each check, and the unit in which its gap is measured.

use std::collections::BTreeMap;
use std::rc::Rc;

use ddcheck_lang::{Context, Stop};
use ddcheck_verdict::record::Kind;
use ddcheck_verdict::{PERTURBATIONS, Stage, Statistic, Target, Unit, round_off_bound};
use rayon::prelude::*;

use super::Run;
use super::formula::Formula;
use super::plan::Item;
use super::slips::Slip;
use crate::Point;
use crate::claim::Shape;
use crate::error::Fault;

/// A prediction this near to 0 or 1, as a share of the largest, is evaluated again to find its round-off.
const NEAR: f64 = 1e-6;

/// The theory's values at one stage.
pub(super) struct Predictions {
    /// One for each item.
    values: Vec<Result<f64, Fault>>,
    /// The nominal nanoseconds that they took.
    pub work: f64,
}

impl Predictions {
    pub fn of(&self, item: usize) -> Result<f64, Fault> {
        self.values[item].clone()
    }
}

pub(super) struct Targets<'a> {
    run: &'a Run<'a>,
    slip: Option<&'a Slip>,
    /// The largest size of each statement's predictions.
    largest: BTreeMap<(usize, Option<Stage>), f64>,
}

impl Run<'_> {
    fn formula_of(&self, item: usize) -> Option<&Formula> {
        self.plan.statements[self.plan.items[item].statement].prediction.as_ref()
    }

    /// All items of a stage are evaluated together, and once.
    pub(super) fn predictions(&self, stage: Option<Stage>) -> Rc<Predictions> {
        let stage = self.stage_or_only(stage);
        let evaluate_all = || {
            let points = self.points(stage);
            let work_limit = self.space.context().work_limit;
            let stop = Stop::watched();
            let task = |item: usize| Some((self.formula_of(item)?, &points[self.plan.items[item].cells[0]]));
            let tasks: Vec<_> = self.all_items().into_iter().map(task).collect();
            let evaluate = |task: &Option<(&Formula, &Result<Point, Fault>)>| {
                let mut context = Context { work_limit, ..Context::default() };
                let value = task.map_or(Ok(0.0), |(formula, point)| {
                    stop.watch(|| formula.number(point.as_ref().map_err(Fault::clone)?, &mut context))
                });
                (value, context.work)
            };
            let (values, work): (Vec<_>, Vec<f64>) = tasks.par_iter().map(evaluate).unzip();
            let located = |(value, item): (Result<f64, Fault>, &Item)| match &points[item.cells[0]] {
                Ok(point) => value.map_err(|fault| self.space.locate(fault, point)),
                Err(_) => value,
            };
            Predictions {
                values: values.into_iter().zip(&self.plan.items).map(located).collect(),
                work: work.into_iter().sum(),
            }
        };
        self.predictions.borrow_mut().entry(stage).or_insert_with(|| evaluate_all().into()).clone()
    }

    /// The stated sizes of an exact claim are those of its only stage.
    fn stage_or_only(&self, stage: Option<Stage>) -> Option<Stage> {
        let has_one_size = self.space.claim.limit.is_none() && self.survey.is_none();
        stage.or(has_one_size.then(Stage::default))
    }

    /// The nominal nanoseconds that the theory takes at all points.
    pub(super) fn theory_work(&self) -> f64 {
        self.predictions(Some(Stage::default())).work
    }

    fn theory_round_off(&self, item: usize, stage: Option<Stage>, value: f64) -> Option<f64> {
        let points = self.points(self.stage_or_only(stage));
        let point = points[self.plan.items[item].cells[0]].as_ref().ok()?;
        let formula = self.formula_of(item)?;
        let perturbed =
            |perturbation| formula.number(point, &mut Context { perturbation, ..self.space.context() }).ok();
        // A jump in a formula is meant, as is the side of it on which its point falls.
        round_off_bound(&[[value, perturbed(PERTURBATIONS[1])?, perturbed(PERTURBATIONS[2])?]])
            .filter(|bound| bound.is_finite())
    }
}

impl<'a> Targets<'a> {
    pub fn new(run: &'a Run<'a>, slip: Option<&'a Slip>) -> Self {
        Self { run, slip, largest: BTreeMap::new() }
    }

    fn prediction(&self, item: usize, stage: Option<Stage>) -> Result<f64, Fault> {
        let plain = || self.run.predictions(stage).of(item);
        let (Some(slip), Some(formula)) = (self.slip, self.run.formula_of(item)) else { return plain() };
        let points = self.run.points(stage);
        let point = points[self.run.plan.items[item].cells[0]].as_ref().map_err(Fault::clone)?;
        slip.apply(point, &plain, &|changed| formula.number(changed, &mut Context::default()))
    }

    fn largest(&mut self, statement: usize, stage: Option<Stage>) -> f64 {
        if let Some(largest) = self.largest.get(&(statement, stage)) {
            return *largest;
        }
        let items = (0..self.run.plan.items.len()).filter(|&item| self.run.plan.items[item].statement == statement);
        let sizes = items.filter_map(|item| self.prediction(item, stage).ok()).map(f64::abs);
        let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
        *self.largest.entry((statement, stage)).or_insert(largest)
    }

    /// At a stage, or with `None` at the stated sizes.
    pub fn target(&mut self, item: usize, stage: Option<Stage>) -> Result<Target, Fault> {
        let target = self.undisplaced(item, stage)?;
        let index = self.run.plan.items[item].statement;
        let assertion = &self.run.plan.statements[index].assertion;
        let tolerance = match assertion.shape {
            _ if assertion.displacement == 0.0 => return Ok(target),
            Shape::Compare { statistic, .. } => {
                let scale = target.scale(statistic == Statistic::Share && target.is_near_one());
                let largest = self.largest(index, stage);
                self.run.space.claim.tolerance * scale.filter(|scale| scale.max(largest) > 0.0).unwrap_or(1.0)
            }
            Shape::Exponent { within, .. } => within,
            _ => 0.0,
        };
        Ok(Target { value: target.value + assertion.displacement * tolerance, ..target })
    }

    /// The same, before a mutant moves it.
    pub fn undisplaced(&mut self, item: usize, stage: Option<Stage>) -> Result<Target, Fault> {
        let claim = self.run.space.claim;
        let index = self.run.plan.items[item].statement;
        let statement = &self.run.plan.statements[index];
        let value = self.prediction(item, stage)?;
        Ok(match statement.kind {
            Kind::Equals | Kind::AtMost | Kind::AtLeast => {
                let magnitude = self.largest(index, stage).max(1.0);
                let is_near = |whole: f64| (value - whole).abs() < NEAR * magnitude;
                let may_be_round_off = self.slip.is_none() && (is_near(0.0) || is_near(1.0));
                let round_off = may_be_round_off.then(|| self.run.theory_round_off(item, stage, value)).flatten();
                let unit = Unit::Relative { least: claim.absolute_tolerance.unwrap_or(0.0) / claim.tolerance };
                Target { unit, round_off: round_off.unwrap_or(0.0), magnitude, ..Target::absolute(value) }
            }
            Kind::Exponent => Target::absolute(value),
            Kind::Pole if !statement.is_divergence => Target::absolute(0.5),
            Kind::Pole | Kind::Always | Kind::Shown => Target::absolute(0.0),
            Kind::Increasing | Kind::Decreasing | Kind::Peak => Target { unit: Unit::Sides, ..Target::absolute(0.0) },
        })
    }
}
