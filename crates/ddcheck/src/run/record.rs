//! Assembles the result record.

use ddcheck_lang::symbol;
use ddcheck_verdict::record::{
    CheckRecord, ClaimRecord, Kind, LimitRecord, ModelRecord, Point, Reading, RungRecord, Side, Statement,
};
use ddcheck_verdict::{
    Check, ERROR_RATE, Estimate, Interval, Level, Outcome, Reason, Sizes, Stage, Statistic, Tally, Verdict,
};

use super::Run;
use super::reasons::claim_reason;
use super::targets::Targets;
use crate::claim::{Definition, Spacing, Trials};
use crate::error::Fault;

/// For the median that stands in where a mean has no interval.
const MEDIAN_TRIALS: u64 = 1024;
/// No such median is worth more nominal nanoseconds than this.
const MEDIAN_WORK: f64 = 1e10;

impl Run<'_> {
    fn values<'n>(&self, cell: usize, stage: Option<Stage>, names: impl IntoIterator<Item = &'n String>) -> Point {
        let points = self.points(stage);
        points[cell].as_ref().map_or_else(
            |_| Point::new(),
            |point| names.into_iter().map(|name| (name.clone(), point.number(name))).collect(),
        )
    }

    fn median(&self, item: usize) -> Result<Option<f64>, Fault> {
        if self.survey.is_some() || self.cost(&[item], Stage::default())? * MEDIAN_TRIALS as f64 > MEDIAN_WORK {
            return Ok(None);
        }
        let mut tally = Tally::new(&Check { statistic: Statistic::Quantile(0.5), ..self.plan.checks[item].clone() });
        let finished = self.sample_law(item, MEDIAN_TRIALS, &mut tally)?;
        Ok(finished.then(|| tally.estimate(Level::of_claim(1)).value).filter(|median| median.is_finite()))
    }

    fn check_record(&self, index: usize, outcome: &Outcome, targets: &mut Targets) -> Result<CheckRecord, Fault> {
        let (claim, item, check) = (self.space.claim, &self.plan.items[index], &self.plan.checks[index]);
        let (statement, top) = (&self.plan.statements[item.statement], outcome.rungs.last());
        // Points may end on different rungs, so a limit is shown at the sizes that they share.
        let stated = targets.target(index, None).ok().filter(|target| target.value.is_finite() || top.is_none());
        let (theory, scale) = match (stated.and_then(|target| Some((target.value, target.scale?))), top) {
            (Some(stated), _) if claim.limit.is_some() || top.is_none() => stated,
            (_, Some(top)) => (top.target, top.scale),
            (_, None) => (targets.target(index, Some(Stage::default()))?.value, 1.0),
        };
        let (estimate, from_gap) = (outcome.gap.mapped(theory, scale), |gap: f64| theory + gap * scale);
        let compares = statement.kind.compares_with_theory();
        let Interval { low, high } = outcome.gap.interval;
        let flags = [
            (
                statement.kind == Kind::Equals
                    && outcome.verdict == Verdict::Confirmed
                    && low.max(-high) > (1e-3 * check.tolerance).max(1e-10),
                "offset",
            ),
            (compares && scale > theory.abs(), "floor"),
            (outcome.is_costly, "one ladder"),
        ];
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
            theory,
            estimate: estimate.value,
            low: if low.is_finite() { estimate.interval.low } else { low },
            high: if high.is_finite() { estimate.interval.high } else { high },
            trials: top.map_or(0, |top| top.trials),
            verdict: outcome.verdict,
            reason: self.check_reason(index, outcome),
            statement: item.statement,
            accept_low: from_gap(check.accept.low),
            accept_high: from_gap(check.accept.high),
            scale,
            standard_error: estimate.standard_error,
            bias_allowance: if matches!(check.sizes, Sizes::Limit(_)) { outcome.bias_allowance * scale } else { 0.0 },
            skewness: estimate.skewness,
            median: if compares && lacks_mean { self.median(index)? } else { None },
            flags: flags.iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag.to_string()).collect(),
            sides: sides
                .map(|(side, at)| Side { at, estimate: side.value, low: side.interval.low, high: side.interval.high })
                .collect(),
            rungs: rungs.collect(),
        })
    }

    fn model_record(&self) -> ModelRecord {
        let claim = self.space.claim;
        let (name, summary, code, conventions): (_, _, String, &[&str]) = match &claim.trials {
            Some(Trials::Model { family, settings, .. }) => {
                let lines: Vec<String> = settings.iter().map(|(key, term)| format!("{key} = {}", term.text)).collect();
                (family.name, family.summary, lines.join("\n"), family.conventions)
            }
            Some(Trials::Program { text, .. }) => (
                "program",
                "Each trial runs this program with fresh draws.",
                text.clone(),
                &["`lstsq` and `pinv` have minimum norm, with singular values cut at max(n, d)·ε of the largest."],
            ),
            Some(Trials::File { path, .. }) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into();
                (
                    "file",
                    "Each row of this file is one trial, and the rows of a point are taken to be independent.",
                    name,
                    &[],
                )
            }
            Some(Trials::Function { .. }) | None => {
                ("function", "Each trial calls a Rust function.", String::new(), &[])
            }
        };
        let setup = &claim.setup_text;
        ModelRecord {
            name: name.into(),
            summary: summary.into(),
            code: if setup.is_empty() {
                code
            } else {
                format!("# once per point and size\n{setup}\n# in each trial\n{code}")
            },
            conventions: conventions.iter().map(ToString::to_string).collect(),
            engines: self.simulations.engines(),
        }
    }

    /// The statements of the theory that the checks need.
    fn formula_lines(&self) -> Vec<String> {
        let assertions = self.plan.statements.iter().map(|statement| &statement.assertion);
        let mut lines = self
            .space
            .theory_for(
                assertions
                    .clone()
                    .flat_map(|assertion| assertion.theory_terms())
                    .flat_map(|term| term.uses())
                    .collect(),
            )
            .latex();
        for assertion in assertions {
            let relation = match assertion.kind() {
                Kind::AtMost => "\\le",
                Kind::AtLeast => "\\ge",
                Kind::Equals | Kind::Always => "=",
                Kind::Peak | Kind::Pole => {
                    lines.extend(assertion.along().map(|along| {
                        format!(
                            "{{{}}}^{{*}} = {}",
                            along.expression.latex(),
                            assertion.theory_terms()[0].expression.latex()
                        )
                    }));
                    continue;
                }
                Kind::Exponent | Kind::Increasing | Kind::Decreasing | Kind::Shown => continue,
            };
            let (quantity, value) = (&assertion.quantity, assertion.theory_terms()[0]);
            if value.text != quantity.text {
                let statistic = if assertion.kind() == Kind::Always {
                    String::new()
                } else {
                    format!("\\text{{{} of }}", assertion.statistic_name())
                };
                lines.push(format!(
                    "{statistic}{} {relation} {}",
                    quantity.expression.latex(),
                    value.expression.latex()
                ));
            }
        }
        indexmap::IndexSet::<String>::from_iter(lines).into_iter().collect()
    }

    pub(super) fn record(&self, outcomes: &[Outcome]) -> Result<ClaimRecord, Fault> {
        let (claim, mut targets, model) = (self.space.claim, Targets::new(self, None), self.model_record());
        let checks =
            outcomes.iter().enumerate().map(|(index, outcome)| self.check_record(index, outcome, &mut targets));
        let checks: Vec<CheckRecord> = checks.collect::<Result<_, _>>()?;
        let statement = |(index, statement): (usize, &super::statement::Statement)| {
            let along = statement
                .assertion
                .along()
                .map(|along| along.text.clone())
                .or_else(|| self.busiest_name(index, &checks));
            Statement {
                quantity: statement.assertion.quantity.text.clone(),
                kind: statement.kind,
                statistic: statement.assertion.statistic_name(),
                text: statement.assertion.words(),
                curves: along.as_ref().map_or_else(Vec::new, |along| self.curves(index, along, &checks)),
                along,
            }
        };
        let seed = self.options.seed.to_string();
        let id = if claim.id.starts_with('-') { format!("./{}", claim.id) } else { claim.id.clone() };
        let words =
            ["ddcheck", "verify", &id, "--seed", &seed].into_iter().chain(claim.options.iter().map(String::as_str));
        let statements: Vec<Statement> = self.plan.statements.iter().enumerate().map(statement).collect();
        let (shown, checks): (Vec<_>, Vec<_>) =
            checks.into_iter().partition(|check| statements[check.statement].kind == Kind::Shown);
        let reading = |CheckRecord { statement, point, estimate, low, high, trials, .. }| Reading {
            statement,
            point,
            estimate,
            low,
            high,
            trials,
        };
        let data_notes =
            claim.data.as_ref().map(|data| data.arrays()).transpose()?.into_iter().flat_map(|arrays| &arrays.notes);
        let file_notes = self.survey.iter().flat_map(|survey| &survey.notes);
        let mut record = ClaimRecord {
            id: claim.id.clone(),
            title: claim.title.clone(),
            source: claim.source.clone(),
            verdict: Verdict::of_all(checks.iter().map(|check| check.verdict)),
            expected: claim.expected,
            reason: None,
            hints: Vec::new(),
            notes: file_notes.chain(data_notes).chain(&claim.notes).cloned().collect(),
            tolerance: claim.tolerance,
            error_rate: ERROR_RATE,
            seed: self.options.seed,
            command: shlex::try_join(words).unwrap_or_default(),
            parameters: claim
                .definitions
                .iter()
                .map(|(name, definition)| (name.clone(), written(definition)))
                .collect(),
            swept: self.plan.swept.clone(),
            symbols: self
                .space
                .parameters
                .iter()
                .map(|name| (name.clone(), symbol(name)))
                .filter(|(name, symbol)| name != symbol)
                .collect(),
            limit: claim.limit.as_ref().map(|limit| LimitRecord {
                grow: limit.grow.iter().map(|name| name.text.clone()).collect(),
                rate: limit.rate.power,
                proven: limit.rate.proven,
            }),
            model,
            theory_name: claim.theory.name.clone(),
            formula: self.formula_lines(),
            statements,
            checks,
            readings: shown.into_iter().map(reading).collect(),
            rivals: Vec::new(),
        };
        record.reason = claim_reason(&record);
        Ok(record)
    }
}

fn written(definition: &Definition) -> String {
    match definition {
        Definition::Range([from, to, third], spacing) => {
            let (from, to, third) = (&from.text, &to.text, &third.text);
            match spacing {
                Spacing::Step => format!("{from} to {to} in steps of {third}"),
                Spacing::Points => format!("{third} points from {from} to {to}"),
                Spacing::LogPoints => format!("{third} points from {from} to {to}, evenly in the logarithm"),
            }
        }
        _ => definition.terms().iter().map(|term| term.text.as_str()).collect::<Vec<_>>().join(", "),
    }
}
