//! Test-beds whose truth is known. They need no matrices.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

use ddcheck_verdict::{
    Check, FIRST_TRIALS, Interval, Rate, Role, Sampler, Sizes, Stage, Statistic, Tally, Target, Verdict, judge,
};
use rand::{RngExt, SeedableRng};
use rand_distr::{ChiSquared, StandardNormal};
use rayon::prelude::*;

pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

pub const TOLERANCE: f64 = 0.005;

/// 200 by default; `CALIBRATION_RUNS` asks for more.
pub fn runs() -> u64 {
    std::env::var("CALIBRATION_RUNS").map_or(200, |text| text.parse().unwrap())
}

pub fn chi_squared(generator: &mut Generator, freedom: f64) -> f64 {
    ChiSquared::new(freedom).map_or(0.0, |law| generator.sample(law))
}

pub fn normal(generator: &mut Generator) -> f64 {
    generator.sample(StandardNormal)
}

pub fn check(sizes: Sizes) -> Check {
    let accept = Interval::around(0.0, TOLERANCE);
    Check {
        statistic: Statistic::Mean,
        accept,
        tolerance: TOLERANCE,
        sizes,
        first_trials: FIRST_TRIALS,
        refuting_trials: 0,
        looks_far: false,
        has_linear_cost: false,
        role: Role::Required,
        sides: None,
        obstacle: None,
    }
}

pub const EXACT: Sizes = Sizes::Fixed(Stage { height: 0, rung: 0 });

pub const fn limit(power: f64, proven: bool) -> Sizes {
    Sizes::Limit(Rate { power, proven })
}

/// Real draws, from which a cell's first trials are resampled. Later ones enter as Gaussian sums.
pub struct Pool {
    draws: Vec<f64>,
    mean: f64,
    deviation: f64,
}

impl Pool {
    /// Shifts the draws to the true mean, where that is known.
    pub fn new(size: usize, mean: Option<f64>, draw: impl Fn(&mut Generator) -> f64 + Sync) -> Arc<Self> {
        let mut draws: Vec<f64> =
            (0..size as u64).into_par_iter().map(|seed| draw(&mut Generator::seed_from_u64(seed))).collect();
        let seen = draws.iter().sum::<f64>() / size as f64;
        let deviation = (draws.iter().map(|draw| (draw - seen).powi(2)).sum::<f64>() / size as f64).sqrt();
        let mean = mean.unwrap_or(seen);
        draws.iter_mut().for_each(|draw| *draw += mean - seen);
        Arc::new(Self { draws, mean, deviation })
    }

    pub fn fill(&self, generator: &mut Generator, mut trials: Range<u64>, tally: &mut Tally) {
        while trials.start < FIRST_TRIALS {
            tally.add(trials.start, self.draws[generator.random_range(..self.draws.len())]);
            trials.start += 1;
        }
        fill_gaussian(generator, self.mean, self.deviation, trials, tally);
    }
}

pub fn fill_gaussian(generator: &mut Generator, mean: f64, deviation: f64, trials: Range<u64>, tally: &mut Tally) {
    let count = (trials.end - trials.start) as f64;
    if count > 0.0 {
        let variance = deviation.powi(2) * chi_squared(generator, count - 1.0) / (count - 1.0);
        tally.add_batch(count as u64, mean + deviation * normal(generator) / count.sqrt(), variance);
    }
}

type Fill = dyn Fn(usize, Stage, &mut Generator, Range<u64>, &mut Tally) + Sync;

pub struct Bed {
    pub checks: Vec<Check>,
    pub formulas: Vec<f64>,
    pub fill: Box<Fill>,
    /// Whether all checks use the same random numbers.
    pub shared: bool,
    /// In units of `cost`, summed over rounds.
    pub budget: f64,
    /// Of one trial.
    pub cost: f64,
}

struct Run<'a> {
    bed: &'a Bed,
    errors: &'a (dyn Fn(usize) -> f64 + Sync),
    generator: Generator,
}

impl Sampler for Run<'_> {
    type Error = Infallible;

    fn target(&mut self, check: usize, _: Stage) -> Result<Target, Infallible> {
        let value = self.bed.formulas[check] / (1.0 + (self.errors)(check));
        Ok(Target::relative(value))
    }

    fn cost(&mut self, _: &[usize], _: Stage) -> Result<f64, Infallible> {
        Ok(self.bed.cost)
    }

    fn sample(&mut self, stage: Stage, trials: Range<u64>, tallies: &mut [(usize, Tally)]) -> Result<bool, Infallible> {
        let common = self.generator.random();
        for (check, tally) in tallies {
            let mut generator =
                Generator::seed_from_u64(if self.bed.shared { common } else { self.generator.random() });
            (self.bed.fill)(*check, stage, &mut generator, trials.clone(), tally);
        }
        Ok(true)
    }
}

#[derive(Debug, Default)]
pub struct Counts {
    pub confirmed: u64,
    pub refuted: u64,
    pub inconclusive: u64,
}

impl Bed {
    pub fn new(
        check: Check,
        formulas: Vec<f64>,
        fill: impl Fn(usize, Stage, &mut Generator, Range<u64>, &mut Tally) + Sync + 'static,
    ) -> Self {
        Self {
            checks: vec![check; formulas.len()],
            formulas,
            fill: Box::new(fill),
            shared: false,
            budget: f64::INFINITY,
            cost: 1.0,
        }
    }

    /// Draws every trial.
    pub fn live(
        check: Check,
        formulas: Vec<f64>,
        draw: impl Fn(usize, &mut Generator) -> f64 + Sync + 'static,
    ) -> Self {
        Self::new(check, formulas, move |check, _, generator, trials, tally| {
            trials.for_each(|trial| tally.add(trial, draw(check, generator)))
        })
    }

    /// The truth is the formula times one plus the check's error.
    pub fn count(&self, runs: u64, errors: impl Fn(usize) -> f64 + Sync) -> Counts {
        let verdict = |seed| {
            let Ok(judgement) = judge(
                &self.checks,
                &[],
                self.budget,
                &mut Run { bed: self, errors: &errors, generator: Generator::seed_from_u64(seed) },
            );
            Verdict::of_all(judgement.outcomes.iter().map(|outcome| outcome.verdict))
        };
        let verdicts: Vec<Verdict> = (0..runs).into_par_iter().map(verdict).collect();
        let count = |wanted| verdicts.iter().filter(|verdict| **verdict == wanted).count() as u64;
        Counts {
            confirmed: count(Verdict::Confirmed),
            refuted: count(Verdict::Refuted),
            inconclusive: count(Verdict::Inconclusive),
        }
    }
}

fn inverse_trace(n: f64, d: f64) -> Arc<Pool> {
    let size = (2e6 / d).clamp(1e3, 5e4) as usize;
    Pool::new(size, Some(d / (n - d - 1.0)), |generator| {
        let (mut term, mut sum) = (0.0, 0.0);
        for row in (0..d as u32).map(f64::from) {
            term = (1.0 + chi_squared(generator, d - row) * term) / chi_squared(generator, n - row);
            sum += term;
        }
        sum
    })
}

/// The trace of the inverse Gram matrix at n = 100, against d/(n − d − 1) at 20 points.
pub fn exact() -> Bed {
    let widths = || (1..=20).map(|step| 4.0 * f64::from(step));
    let pools: Vec<_> = widths().map(|d| inverse_trace(100.0, d)).collect();
    let formulas = widths().map(|d| d / (99.0 - d)).collect();
    Bed::new(check(EXACT), formulas, move |check, _, generator, trials, tally| {
        pools[check].fill(generator, trials, tally)
    })
}

/// The same against c/(1 − c), at five ratios.
pub fn proportional(sizes: Sizes) -> Bed {
    let starts = [(20.0, 4.0), (25.0, 10.0), (30.0, 15.0), (40.0, 24.0), (75.0, 60.0)];
    let pools = starts.map(|(n, d): (f64, f64)| {
        (0..8).map(|doublings| f64::from(1 << doublings)).map(|by| inverse_trace(by * n, by * d)).collect::<Vec<_>>()
    });
    Bed::new(check(sizes), starts.map(|(n, d)| d / (n - d)).to_vec(), move |check, stage, generator, trials, tally| {
        pools[check][stage.factor().log2() as usize].fill(generator, trials, tally)
    })
}

/// The top eigenvalue at c = ½ from n = 64, in the Tracy–Widom form of Johnstone and Ma, with that
/// law taken as a shifted gamma of the same three moments.
pub fn edge(sizes: Sizes) -> Bed {
    let pool = |n: f64| {
        let (rows, columns) = ((n - 0.5).sqrt(), (n / 2.0 - 0.5).sqrt());
        let (centre, width) =
            ((rows + columns).powi(2) / n, (rows + columns) * (1.0 / rows + 1.0 / columns).cbrt() / n);
        Pool::new(20_000, Some(centre - 1.2065336 * width), |generator| {
            width * 0.186054 * chi_squared(generator, 2.0 * 46.446) / 2.0
        })
    };
    let pools: Vec<_> = (0..8).map(|doublings| pool(f64::from(64 << doublings))).collect();
    Bed::new(check(sizes), vec![(1.0 + 0.5_f64.sqrt()).powi(2)], move |_, stage, generator, trials, tally| {
        pools[stage.factor().log2() as usize].fill(generator, trials, tally)
    })
}

/// A limit of 1, approached with this bias as a function of the size.
pub fn biased(bias: impl Fn(f64) -> f64 + Sync + 'static) -> Bed {
    Bed::new(check(limit(1.0, false)), vec![1.0], move |_, stage, generator, trials, tally| {
        fill_gaussian(generator, 1.0 + bias(stage.factor()), 0.2 / stage.factor(), trials, tally)
    })
}
