//! Effective model complexity: the most samples that a procedure fits to a given training error.
//!
//! The mean training error is taken to rise with the samples. Doubling brackets the crossing, and
//! bisection then finds it for the estimates and for both ends of their intervals.

use std::collections::BTreeMap;

use ddcheck_lang::{Span, Use};
use ddcheck_verdict::record::{Kind, Point};
use ddcheck_verdict::{Estimate, Evidence, FEWEST_ROWS, Level, Stage, Statistic, Tally, judge_once};
use serde::Serialize;

use super::space::{Site, Space};
use super::targets::Targets;
use super::{Options, Run};
use crate::claim::{Assertion, Definition, Shape, Term, Theory, Trials};
use crate::error::Fault;
use crate::{Claim, Error};

/// With three bisections below this, there are fewer sizes than the 64 looks that a level allows.
const LARGEST_CAP: u64 = 1 << 15;

/// What to estimate.
#[derive(Debug, Clone)]
pub struct ComplexityQuery {
    /// The simulated quantity that is the training error.
    pub quantity: String,
    /// The mean of it that still counts as fitting.
    pub threshold: f64,
    /// For a program, the parameter that is the number of samples.
    pub along: Option<String>,
    /// The trials at each size.
    pub trials: u64,
    /// The most samples to try.
    pub cap: u64,
}

/// The effective model complexity at one point of a sweep.
#[derive(Debug, Clone, Serialize)]
pub struct Complexity {
    /// The swept names.
    pub point: Point,
    /// The most samples at which the mean training error is within the threshold; `None` past the cap.
    pub estimate: Option<u64>,
    /// The lower end of its 99.9% interval.
    pub low: u64,
    /// The upper end; `None` if no size up to the cap surely exceeds the threshold.
    pub high: Option<u64>,
}

struct Search<'a> {
    claim: Claim,
    query: &'a ComplexityQuery,
    options: &'a Options,
    /// The relative gap of the training error above the threshold, by samples.
    gaps: BTreeMap<u64, Estimate>,
}

impl Search<'_> {
    fn measure(&mut self, samples: u64) -> Result<(), Fault> {
        let (mut claim, size) = (self.claim.clone(), Term::number(samples as f64, Span::default()));
        match (&self.query.along, &mut claim.trials) {
            (Some(along), _) => claim.definitions[along] = Definition::Fixed(size),
            (None, Some(Trials::Model { settings, .. })) => settings["samples"] = size,
            _ => {
                return Err(Fault::new(Span::default(), "this is no built-in model, so --along must name the samples"));
            }
        }
        let help = (samples > 1).then(|| format!("the search reached {samples} samples; a lower --cap ends it sooner"));
        let (run, stage) = (Run::new(&claim, self.options).map_err(|fault| fault.with_help(help))?, Stage::default());
        let mut tally = Tally::new(&run.plan.checks[0]);
        if !run.sample(&[0], stage, 0..self.query.trials, &mut [&mut tally])? {
            return Err(Fault::new(Span::default(), "the run was interrupted, or reached its time limit"));
        }
        let evidence = Evidence {
            stage,
            size: 1.0,
            target: Targets::new(&run, None).target(0, Some(stage))?,
            tally,
            rounding: 0.0,
        };
        let outcome = judge_once(&run.plan.checks[0], Level::of_claim(1), &[evidence]);
        if outcome.gap.value.is_nan() {
            let reason = run.check_reason(0, &outcome).unwrap_or_default();
            return Err(Fault::new(Span::default(), format!("with {samples} samples: {reason}")));
        }
        self.gaps.insert(samples, outcome.gap);
        Ok(())
    }

    /// Adjacent sizes of which only the larger `exceeds`, starting from what is already known.
    fn crossing(&mut self, exceeds: fn(&Estimate) -> bool) -> Result<Option<u64>, Fault> {
        loop {
            let below = self.gaps.iter().rfind(|(_, gap)| !exceeds(gap)).map_or(0, |(samples, _)| *samples);
            match self.gaps.range(below + 1..).next().map(|(samples, _)| *samples) {
                Some(above) if above == below + 1 => return Ok(Some(below)),
                Some(above) => self.measure(below.midpoint(above))?,
                None if below == self.query.cap => return Ok(None),
                None => self.measure((2 * below).clamp(1, self.query.cap))?,
            }
        }
    }

    fn run(mut self, point: Point) -> Result<Complexity, Fault> {
        // A mean that is exact but for round-off may lie on the threshold itself.
        let estimate = self.crossing(|gap| gap.value > 1e-12)?;
        let low = self.crossing(|gap| gap.interval.high > 1e-12)?.unwrap_or(self.query.cap);
        let high = self.crossing(|gap| gap.interval.low > 1e-12)?;
        Ok(Complexity { point, estimate, low, high })
    }
}

impl Claim {
    /// Estimates the effective model complexity of the claim's simulation, at each point of its
    /// sweep. Other parameters keep their stated values as the samples vary.
    pub fn complexity(&self, query: &ComplexityQuery, options: &Options) -> Result<Vec<Complexity>, Error> {
        self.running(options, || self.search_complexity(query, options))
    }

    fn search_complexity(&self, query: &ComplexityQuery, options: &Options) -> Result<Vec<Complexity>, Fault> {
        let name = |text: &str| Term::name(text, Span::default());
        let faults = [
            (!(query.threshold > 0.0 && query.threshold.is_finite()), "the threshold must be positive".into()),
            (!(1..=LARGEST_CAP).contains(&query.cap), format!("the cap must be from 1 to {LARGEST_CAP}")),
            (query.trials < FEWEST_ROWS, format!("an interval needs at least {FEWEST_ROWS} trials")),
            (matches!(self.trials, Some(Trials::File { .. })), "a file of trials cannot be run at other sizes".into()),
        ];
        if let Some((_, message)) = faults.into_iter().find(|(holds, _)| *holds) {
            return Err(Fault::new(Span::default(), message));
        }
        let value = Term::number(query.threshold, Span::default());
        let shape = Shape::Compare { kind: Kind::AtMost, statistic: Statistic::Mean, value };
        let assertions = vec![Assertion { shape, ..Assertion::comparison(name(&query.quantity)) }];
        let claim = Claim {
            assertions,
            shown: Vec::new(),
            limit: None,
            exclude: None,
            theory: Theory::default(),
            ..self.clone()
        };
        let space = Space::new(&claim, options.seed, &[])?;
        query.along.iter().try_for_each(|along| space.require_parameter(&name(along)))?;
        // A swept name that only sets the samples would give the same search at each of its values.
        let read = match &claim.trials {
            Some(Trials::Model { settings, .. }) => {
                let kept = settings.iter().filter(|(key, _)| query.along.is_some() || **key != "samples");
                kept.flat_map(|(_, term)| term.uses()).collect()
            }
            _ => space.visible.iter().map(|name| Use { name: name.clone(), rounded: false }).collect(),
        };
        let read = space.reach(read, None);
        let matters = |name: &String| query.along.as_ref() != Some(name) && read.iter().any(|used| used.name == *name);
        let is_distinct =
            |site: &Site| space.axes.iter().zip(&site.choice).all(|((name, _), choice)| *choice == 0 || matters(name));
        let estimate = |site| {
            let stated = space.stated(&site)?;
            let point = space
                .axes
                .iter()
                .filter(|(name, _)| matters(name))
                .map(|(name, _)| (name.clone(), stated.number(name)))
                .collect();
            let claim =
                space.parameters.iter().fold(claim.clone(), |claim, name| claim.param(name, stated.number(name)));
            Search { claim, query, options, gaps: BTreeMap::new() }.run(point)
        };
        space.grid().into_iter().filter(is_distinct).map(estimate).collect()
    }
}
