//! After a refutation, tries the usual slips on the same samples and names those that fit.

use ddcheck_lang::{Expression, Span, Use, is_whole};
use ddcheck_verdict::record::{ClaimRecord, Kind};
use ddcheck_verdict::{Basis, Check, Interval, Outcome, Rate, Sizes, Stage, Statistic, Verdict, percent, significant};

use super::Run;
use super::formula::Formula;
use super::targets::Targets;
use crate::claim::{Limit, Term, Trials};
use crate::error::Fault;
use crate::language::is_draw;
use crate::{Claim, Point};

/// A slip fits when it removes all but this share of the worst gap…
const LEFT_OVER: f64 = 1.0 / 6.0;
/// …and leaves no more than this.
const LOOSEST_FIT: f64 = 0.05;
/// Each try may take this many nominal seconds, or a quarter of what the refutation took.
const BUDGET: f64 = 1.0;
/// A theory that takes more nominal nanoseconds over the sweep is not evaluated again for each slip.
const COSTLY_THEORY: f64 = 5e7;
const MOST_TRIES: usize = 3;
/// How the names of penalties and of noise levels begin.
const PENALTIES: [&str; 8] = ["lam", "λ", "ridge", "alpha", "α", "reg", "pen", "mu"];
const NOISES: [&str; 4] = ["sig", "σ", "noise", "s2"];

/// A change that may turn the formula into the one that was meant.
pub(super) enum Slip {
    Power(String, f64),
    /// The first name times the second to a power.
    Rescale(String, String, f64),
    Swap(String, String),
    /// Adds this multiple of the noise variance.
    Noise(f64, Formula),
    Factor(f64),
}

impl Slip {
    /// `plain` is the theory at `point` itself.
    pub fn apply(
        &self,
        point: &Point,
        plain: &dyn Fn() -> Result<f64, Fault>,
        theory: &dyn Fn(&Point) -> Result<f64, Fault>,
    ) -> Result<f64, Fault> {
        let with = |changes: &[(&String, f64)]| {
            let mut changed = point.clone();
            changed.0.extend(changes.iter().map(|(name, value)| (name.to_string(), (*value).into())));
            theory(&changed)
        };
        match self {
            Slip::Power(name, power) => with(&[(name, point.number(name).powf(*power))]),
            Slip::Rescale(name, size, power) => with(&[(name, point.number(name) * point.number(size).powf(*power))]),
            Slip::Swap(first, second) => with(&[(first, point.number(second)), (second, point.number(first))]),
            Slip::Noise(sign, variance) => Ok(plain()? + sign * variance.number(point, &mut Default::default())?),
            Slip::Factor(factor) => Ok(factor * plain()?),
        }
    }
}

/// The checks of a refuted claim that set a statistic against the formula.
struct Search<'a> {
    run: &'a Run<'a>,
    items: Vec<usize>,
    outcomes: &'a [Outcome],
    tolerance: f64,
    budget: f64,
    tries: usize,
}

impl Search<'_> {
    /// What the intervals already in hand say of a slip.
    fn first_impression(&self, slip: &Slip) -> Verdict {
        let mut targets = Targets::new(self.run, Some(slip));
        Verdict::of_all(self.items.iter().map(|&item| {
            let outcome = &self.outcomes[item];
            let Some(top) = outcome.rungs.last() else { return Verdict::Inconclusive };
            let Some(target) = targets.target(item, Some(top.stage)).ok().filter(|target| target.value.is_finite())
            else {
                return Verdict::Refuted;
            };
            let scale = target.scale(top.basis == Basis::Complement).filter(|scale| *scale > 0.0).unwrap_or(top.scale);
            let accept = Interval::around(target.value, self.tolerance * scale);
            outcome.gap.mapped(top.target, top.scale).interval.verdict(accept)
        }))
    }

    fn judge(&mut self, slip: &Slip) -> Option<Vec<Outcome>> {
        self.tries = self.tries.checked_sub(1)?;
        let loosened = |&item: &usize| Check {
            accept: Interval::around(0.0, self.tolerance),
            refuting_trials: 0,
            looks_far: false,
            ..self.run.plan.checks[item].clone()
        };
        let checks: Vec<Check> = self.items.iter().map(loosened).collect();
        Some(self.run.judge(&self.items, &checks, &[], Targets::new(self.run, Some(slip)), self.budget).ok()?.outcomes)
    }

    fn fits(&mut self, slip: &Slip) -> bool {
        match self.first_impression(slip) {
            Verdict::Inconclusive => self.judge(slip).is_some_and(|outcomes| all_confirmed(&outcomes)),
            verdict => verdict == Verdict::Confirmed,
        }
    }

    /// Any one point fits some factor, so this needs several.
    fn constant_factor(&mut self) -> Option<f64> {
        let weighted_gap = |outcomes: &mut dyn Iterator<Item = &Outcome>| {
            let usable =
                outcomes.filter(|outcome| outcome.rungs.last().is_some_and(|top| top.scale == top.target.abs()));
            let terms = usable.map(|Outcome { gap, rungs, .. }| {
                (gap.value * rungs[0].target.signum(), (gap.interval.high - gap.interval.low + 1e-9).powi(-2))
            });
            let (sum, weight) = terms
                .filter(|(_, weight)| *weight > 0.0)
                .fold((0.0, 0.0), |total, (gap, weight)| (total.0 + gap * weight, total.1 + weight));
            sum / weight
        };
        let mut factor = Some(1.0 + weighted_gap(&mut self.items.iter().map(|&item| &self.outcomes[item])))
            .filter(|_| self.items.len() > 1)?;
        match self.first_impression(&Slip::Factor(factor)) {
            Verdict::Confirmed => return Some(factor),
            Verdict::Refuted => return None,
            Verdict::Inconclusive => self.tries = 2,
        }
        loop {
            let outcomes = self.judge(&Slip::Factor(factor))?;
            factor *= 1.0 + weighted_gap(&mut outcomes.iter());
            if all_confirmed(&outcomes) {
                return Some(factor);
            }
        }
    }
}

fn all_confirmed(outcomes: &[Outcome]) -> bool {
    Verdict::of_all(outcomes.iter().map(|outcome| outcome.verdict)) == Verdict::Confirmed
}

impl Run<'_> {
    /// The parameters that look like sizes at every point.
    fn size_names(&self) -> Vec<&String> {
        let points = self.points(Some(Stage::default()));
        let values = |name: &String| points.iter().flatten().map(|point| point.number(name)).collect::<Vec<_>>();
        let is_size =
            |values: Vec<f64>| values.iter().all(|value| is_whole(*value)) && values.iter().any(|value| *value >= 6.0);
        self.space.parameters.iter().filter(|name| is_size(values(name))).collect()
    }

    /// Each slip, with what to say if it fits.
    fn usual_slips(&self) -> Vec<(Slip, String)> {
        let uses: std::collections::BTreeSet<_> = self
            .plan
            .statements
            .iter()
            .filter_map(|statement| statement.assertion.prediction())
            .flat_map(Term::uses)
            .collect();
        let (read, sizes) = (self.space.claim.theory_for(uses.clone()).inputs_of(uses), self.size_names());
        let is_read = |name: &&String| read.iter().any(|used| used.name == **name);
        let begins = |name: &str, starts: &[&str]| starts.iter().any(|start| name.to_lowercase().starts_with(start));
        let variances: Vec<Term> = match &self.space.claim.trials {
            Some(Trials::Model { family, settings, .. })
                if family.keys.iter().any(|key| key.name == "noise_variance") =>
            {
                vec![settings.get("noise_variance").cloned().unwrap_or(Term::number(1.0, Span::default()))]
            }
            _ => (self.space.parameters.iter().filter(|name| begins(name, &NOISES)))
                .flat_map(|name| [format!("{name}^2"), name.clone()])
                .filter_map(|text| Some(Term { expression: Expression::parse(&text, 0).ok()?, text }))
                .collect(),
        };
        let mut slips = Vec::new();
        for variance in &variances {
            let text = &variance.text;
            let changes = [
                (
                    -1.0,
                    format!("less {text}: it seems to give the test error, where the simulation gives the excess risk"),
                ),
                (
                    1.0,
                    format!("plus {text}: it seems to give the excess risk, where the simulation gives the test error"),
                ),
            ];
            slips.extend(
                changes
                    .into_iter()
                    .filter_map(|(sign, words)| Some((Slip::Noise(sign, self.space.formula(variance).ok()?), words))),
            );
        }
        if self.theory_work() > COSTLY_THEORY {
            return slips;
        }
        for name in self.space.parameters.iter().filter(is_read).filter(|name| !sizes.contains(name)) {
            for (power, shown) in
                [(-1.0, format!("1/{name}")), (2.0, format!("{name}^2")), (0.5, format!("sqrt({name})"))]
            {
                slips.push((Slip::Power(name.clone(), power), format!("with {shown} in place of {name}")));
            }
            for size in sizes.iter().filter(|_| begins(name, &PENALTIES)) {
                for (power, sign) in [(1.0, '*'), (-1.0, '/')] {
                    let words = format!(
                        "with {name}{sign}{size} in place of {name}: the two sides scale the penalty differently"
                    );
                    slips.push((Slip::Rescale(name.clone(), size.to_string(), power), words));
                }
            }
        }
        let sizes: Vec<&String> = sizes.into_iter().filter(is_read).collect();
        for (index, first) in sizes.iter().enumerate() {
            let swap = |second: &&String| {
                (
                    Slip::Swap(first.to_string(), second.to_string()),
                    format!("with {first} and {second} swapped: the ratio seems to be upside down"),
                )
            };
            slips.extend(sizes[index + 1..].iter().map(swap));
        }
        slips
    }

    /// Whether the worst gap of an exact claim falls by more than half at four times the sizes.
    fn holds_in_the_limit(&self, item: usize, gap: f64, budget: f64) -> Option<String> {
        let claim = self.space.claim;
        let is_root =
            |name: &&String| claim.definitions.get(*name).is_some_and(|definition| definition.uses().is_empty());
        let grow: Vec<Term> =
            self.size_names().into_iter().filter(is_root).map(|name| Term::name(name, Span::default())).collect();
        if claim.limit.is_some() || self.survey.is_some() || claim.data.is_some() || grow.is_empty() {
            return None;
        }
        let names = grow.iter().map(|name| format!("{:?}", name.text)).collect::<Vec<_>>().join(", ");
        let larger = Claim { limit: Some(Limit { grow, rate: Rate { power: 1.0, proven: false } }), ..claim.clone() };
        let options = self.options.apart();
        let run = Run::new(&larger, &options).ok()?;
        let ends = [-claim.tolerance.copysign(gap), 0.5 * gap];
        let accept = Interval { low: ends[0].min(ends[1]), high: ends[0].max(ends[1]) };
        let check = Check {
            accept,
            refuting_trials: 0,
            looks_far: false,
            sizes: Sizes::Fixed(Stage { height: 0, rung: 1 }),
            ..run.plan.checks.get(item)?.clone()
        };
        let outcomes = run.judge(&[item], &[check], &[], Targets::new(&run, None), budget).ok()?.outcomes;
        all_confirmed(&outcomes).then(|| {
            let (before, after) = (percent(gap), percent(outcomes[0].gap.value));
            format!("the gap falls from {before} to {after} at larger sizes, so the formula may hold only in the limit; to claim that, add [limit] with grow = [{names}]")
        })
    }

    /// A verdict is conditional on the setup's draws, which a theory that averages over them is not.
    pub(super) fn setup_hint(&self, verdict: Verdict) -> Option<String> {
        let names = self.space.visible.iter().map(|name| Use { name: name.clone(), rounded: false }).collect();
        let draws = self.space.claim.setup.inputs_of(names).iter().any(|used| is_draw(&used.name));
        (draws && !self.is_redrawn() && verdict != Verdict::Confirmed)
            .then(|| "[setup] draws once per point, so the formula must hold for that draw; to average over it, draw in [simulate]".into())
    }

    /// `spent` is the nominal seconds that the verdict took.
    pub(super) fn hints(&self, record: &ClaimRecord, outcomes: &[Outcome], spent: f64) -> Vec<String> {
        let statement = |item: usize| &self.plan.statements[self.plan.items[item].statement];
        let is_refuted = |item: &usize| outcomes[*item].verdict == Verdict::Refuted;
        let refuted: std::collections::BTreeSet<usize> =
            self.all_items().into_iter().filter(is_refuted).map(|item| self.plan.items[item].statement).collect();
        let is_suspect = |item: &usize| {
            let is_testable = self.plan.checks[*item].statistic != Statistic::Share
                && self.plan.checks[*item].obstacle.is_none()
                && statement(*item).assertion.displacement == 0.0;
            refuted.contains(&self.plan.items[*item].statement) && statement(*item).kind == Kind::Equals && is_testable
        };
        let items: Vec<usize> = self.all_items().into_iter().filter(is_suspect).collect();
        let size = |item: &usize| outcomes[*item].gap.value.abs();
        let Some(worst) =
            items.iter().copied().filter(is_refuted).max_by(|left, right| size(left).total_cmp(&size(right)))
        else {
            return Vec::new();
        };
        let tolerance = (LEFT_OVER * size(&worst)).min(LOOSEST_FIT).max(record.tolerance);
        let mut search =
            Search { run: self, items, outcomes, tolerance, budget: BUDGET.max(spent / 4.0), tries: MOST_TRIES };
        let caution = if search.items.len() == 1 { " (at one point, this may be chance)" } else { "" };
        let fitting = |words: String| {
            format!("the same samples fit, to within {}, the formula {words}{caution}", percent(tolerance))
        };

        let named = self.usual_slips().into_iter().filter(|(slip, _)| search.fits(slip));
        let hints: Vec<String> = named.take(3).map(|(_, words)| fitting(words)).collect();
        if !hints.is_empty() {
            return hints;
        }
        let limit = self.holds_in_the_limit(worst, outcomes[worst].gap.value, search.budget);
        limit
            .or_else(|| Some(fitting(format!("times {}", significant(search.constant_factor()?, 3)))))
            .into_iter()
            .collect()
    }
}
