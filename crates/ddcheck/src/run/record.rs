//! Assembles the result record.

use ddcheck_verdict::record::{CheckRecord, ClaimRecord, Flag, Kind, Point, Reading, RungRecord, Side};
use ddcheck_verdict::{
    Basis, Check, Estimate, Interval, Judgement, Level, Outcome, Reason, Role, Sizes, Stage, Statistic, Tally, Verdict,
};

use super::Run;
use super::description::symbols;
use super::plan::Item;
use super::reasons::claim_reason;
use super::targets::Targets;
use crate::error::Fault;

/// For the median that stands in where a mean has no interval.
const MEDIAN_TRIALS: u64 = 1024;
/// No such median is worth more nominal nanoseconds than this.
const MEDIAN_WORK: f64 = 1e10;

impl Run<'_> {
    pub(super) fn values<'n>(
        &self,
        cell: usize,
        stage: Option<Stage>,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Point {
        let points = self.points(stage);
        points[cell].as_ref().map_or_else(
            |_| Point::new(),
            |point| names.into_iter().map(|name| (name.clone(), point.number(name))).collect(),
        )
    }

    fn median(&self, item: usize) -> Option<f64> {
        if self.survey.is_some() || self.cost(&[item], Stage::default()).ok()? * MEDIAN_TRIALS as f64 > MEDIAN_WORK {
            return None;
        }
        let mut tally = Tally::new(&Check { statistic: Statistic::Quantile(0.5), ..self.plan.checks[item].clone() });
        let finished = self.sample_law(item, MEDIAN_TRIALS, &mut tally).ok()?;
        finished.then(|| tally.estimate(Level::of_claim(1)).value).filter(|median| median.is_finite())
    }

    /// The prediction and the unit of the gap. Points may end on different rungs, so a limit is
    /// shown at the sizes that they share.
    fn shown_target(&self, index: usize, outcome: &Outcome, targets: &mut Targets) -> Result<(f64, f64), Fault> {
        let stated = targets.target(index, None).ok();
        let Some(top) = outcome.rungs.last() else {
            let target = stated.map_or_else(|| targets.target(index, Some(Stage::default())), Ok)?;
            return Ok((target.value, target.scale(false).filter(|scale| *scale > 0.0).unwrap_or(1.0)));
        };
        let stated = stated.filter(|_| self.space.claim.limit.is_some() && top.basis != Basis::Zero);
        let stated = stated.and_then(|target| Some((target.value, target.scale(top.basis == Basis::Complement)?)));
        // Where the prediction does not change with the size, the rung knows its unit best.
        let is_usable = |&(value, scale): &(f64, f64)| value.is_finite() && scale > 0.0 && value != top.target;
        Ok(stated.filter(is_usable).unwrap_or((top.target, top.scale)))
    }

    fn flags(&self, index: usize, kind: Kind, outcome: &Outcome, own_verdict: Verdict) -> Vec<String> {
        let check = &self.plan.checks[index];
        let Some(top) = outcome.rungs.last() else { return Vec::new() };
        let Interval { low, high } = outcome.gap.interval;
        let is_offset = low.max(-high) > (1e-3 * check.tolerance).max(1e-10);
        let is_constant = outcome.verdict != Verdict::Inconclusive && outcome.rungs.iter().all(|rung| rung.is_constant);
        let flags = [
            (kind == Kind::Equals && outcome.verdict == Verdict::Confirmed && is_offset, Flag::Offset),
            (top.basis == Basis::Complement, Flag::Complement),
            (kind.compares_with_theory() && is_constant, Flag::Constant),
            (outcome.is_costly, Flag::OneLadder),
            (check.sizes == Sizes::Growth && own_verdict == Verdict::Confirmed, Flag::Diverges),
            (check.sizes == Sizes::Growth && own_verdict == Verdict::Refuted, Flag::Settles),
        ];
        flags.into_iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag.name().into()).collect()
    }

    /// A witness of a peak or pole may have its `item` turned round, and another verdict than its own.
    fn check_record(
        &self,
        (index, item, outcome): &(usize, Item, Outcome),
        own_verdict: Verdict,
        targets: &mut Targets,
    ) -> Result<CheckRecord, Fault> {
        let claim = self.space.claim;
        let check = &self.plan.checks[*index];
        let statement = &self.plan.statements[item.statement];
        let top = outcome.rungs.last();
        let (theory, scale) = self.shown_target(*index, outcome, targets)?;
        let is_measured =
            matches!(check.sizes, Sizes::Fixed(_)) && claim.limit.is_none() && !outcome.gap.value.is_nan();
        let estimate = top.filter(|_| is_measured).map_or(outcome.gap.mapped(theory, scale), |top| top.estimate);
        let Interval { low, high } = outcome.gap.interval;
        let lacks_mean =
            matches!(outcome.reason, Some(Reason::NoVariance(_) | Reason::InfiniteTheory | Reason::HeavyTail(_)));
        let shown = self.survey.iter().flat_map(|survey| survey.independent.iter().chain(&survey.repeated));
        let shown = shown.chain(&self.plan.swept).chain(statement.assertion.along().map(|along| &along.text));
        let growing = || claim.limit.iter().flat_map(|limit| &limit.grow).map(|name| &name.text);
        let rungs = outcome.rungs.iter().filter(|_| claim.limit.is_some()).map(|rung| RungRecord {
            sizes: self.values(item.cells[0], Some(rung.stage), growing()),
            trials: rung.trials,
            gap: rung.gap.value,
            low: rung.gap.interval.low,
            high: rung.gap.interval.high,
        });
        let unknown = vec![Estimate::NONE; if item.cells.len() == 2 { 2 } else { 0 }];
        let sides = top.map_or(&unknown, |top| &top.sides).iter().zip(item.at);
        Ok(CheckRecord {
            quantity: statement.assertion.quantity.text.clone(),
            point: self.values(item.cells[0], None, shown),
            theory: if statement.is_divergence { f64::NAN } else { theory },
            estimate: estimate.value,
            low: if low.is_finite() { estimate.interval.low } else { low },
            high: if high.is_finite() { estimate.interval.high } else { high },
            trials: top.map_or(0, |top| top.trials),
            verdict: outcome.verdict,
            reason: self.check_reason(*index, outcome),
            statement: item.statement,
            accept_low: theory + check.accept.low * scale,
            accept_high: theory + check.accept.high * scale,
            scale,
            standard_error: estimate.standard_error,
            bias_allowance: if matches!(check.sizes, Sizes::Limit(_)) { outcome.bias_allowance * scale } else { 0.0 },
            round_off: top.map_or(0.0, |top| top.round_off * scale),
            skewness: estimate.skewness,
            median: (statement.kind.compares_with_theory() && lacks_mean).then(|| self.median(*index)).flatten(),
            flags: self.flags(*index, statement.kind, outcome, own_verdict),
            sides: sides
                .map(|(side, at)| Side { at, estimate: side.value, low: side.interval.low, high: side.interval.high })
                .collect(),
            rungs: rungs.collect(),
        })
    }

    /// Every required check, and of the probes those on which a finding rests.
    fn check_records(&self, judgement: &Judgement) -> Result<Vec<CheckRecord>, Fault> {
        let required = self.all_items().into_iter().filter(|&index| self.plan.checks[index].role == Role::Required);
        let mut rows: Vec<_> =
            required.map(|index| (index, self.plan.items[index].clone(), judgement.outcomes[index].clone())).collect();
        rows.extend(judgement.findings.iter().flat_map(|finding| self.witnesses(finding, judgement)));
        rows.sort_by_key(|(_, item, _)| item.statement);
        let mut targets = Targets::new(self, None);
        rows.iter().map(|row| self.check_record(row, judgement.outcomes[row.0].verdict, &mut targets)).collect()
    }

    pub(super) fn record(&self, judgement: &Judgement) -> Result<ClaimRecord, Fault> {
        let claim = self.space.claim;
        let mut record = claim.description(self.options.seed);
        let checks = self.check_records(judgement)?;
        for (index, statement) in record.statements.iter_mut().enumerate() {
            statement.along = statement.along.take().or_else(|| self.busiest_name(index, &checks));
            statement.curves.extend(statement.along.iter().flat_map(|along| self.curves(index, along, &checks)));
        }
        for (claimed, finding) in self.plan.claimed.iter().zip(&judgement.findings) {
            let statement = self.plan.items[claimed.item].statement;
            record.statements[statement].summits.push(self.summit_record(claimed, finding));
        }
        let (shown, checks): (Vec<_>, Vec<_>) =
            checks.into_iter().partition(|check| record.statements[check.statement].kind == Kind::Shown);
        let reading = |CheckRecord { statement, point, estimate, low, high, trials, round_off, .. }| Reading {
            statement,
            point,
            estimate,
            low,
            high,
            round_off,
            trials,
        };
        record.readings = shown.into_iter().map(reading).collect();
        record.verdict = Verdict::of_all(checks.iter().map(|check| check.verdict));
        record.checks = checks;
        let arrays = claim.data.as_ref().map(|data| data.arrays()).transpose()?;
        record.notes.splice(..0, arrays.into_iter().flat_map(|arrays| arrays.notes.clone()));
        if let Some(survey) = &self.survey {
            record.notes.splice(..0, survey.notes.iter().cloned());
            record.series = survey.series_names();
        }
        if self.is_redrawn() {
            record.notes.push("[setup] draws, so each trial of this limit has a setup of its own, and the verdict is about their average.".into());
        }
        if self.plan.statements.iter().any(|statement| statement.has_own_predictions) {
            record.notes.push("The formula depends on the setup's draws. Its gaps are judged, and shown against one draw at the stated sizes.".into());
        }
        record.swept = self.plan.swept.clone();
        record.symbols = symbols(&self.space.parameters);
        record.model.engines = self.simulations.engines();
        record.model.provenance = self.provenance();
        record.reason = claim_reason(&record);
        Ok(record)
    }
}
