//! Measures how often the procedure is wrong, and how often it decides. Run with `--nocapture` to
//! see the counts, and with `CALIBRATION_RUNS=2000` for the figures in the manual.

mod beds;

use beds::{Bed, Counts, EXACT, Generator, TOLERANCE, check, chi_squared, limit, normal, runs};
use ddcheck_verdict::{Check, Evidence, Interval, Level, Reason, Stage, Statistic, Tally, Target, Verdict, judge_once};
use rand::SeedableRng;
use rayon::prelude::*;

/// One wrong verdict in a thousand, rounded up.
fn assert_rare(what: &str, wrong: u64, runs: u64) {
    println!("{what}: {wrong} wrong of {runs}");
    assert!(wrong <= runs.div_ceil(1000), "{what}: {wrong} wrong of {runs}");
}

/// Right and decisive at 0 and ±1%; on the edge of the tolerance any decision counts as wrong.
fn calibrate(name: &str, bed: &Bed, wrong_points: impl Fn(usize) -> bool + Sync, decisive: bool) {
    let runs = runs();
    for error in [0.0, 0.01, -0.01, TOLERANCE, -TOLERANCE] {
        let Counts { confirmed, refuted, inconclusive } =
            bed.count(runs, |check| if wrong_points(check) { error } else { 0.0 });
        let (right, wrong) = match error.abs() {
            0.0 => (confirmed, refuted),
            TOLERANCE => (inconclusive, confirmed + refuted),
            _ => (refuted, confirmed),
        };
        assert_rare(&format!("{name}, error {error} ({confirmed}/{refuted}/{inconclusive})"), wrong, runs);
        assert!(!decisive || 100 * right >= 99 * runs, "{name}, error {error}: only {right} of {runs} right");
    }
}

#[test]
fn quantiles_have_their_golden_values() {
    for (checks, z) in [(1, 4.320), (5, 4.662), (20, 4.940), (200, 5.371)] {
        assert!((Level::of_claim(checks).normal() - z).abs() < 5e-4);
    }
    assert!((Level::of_claim(5).student(256) - 4.7685).abs() < 1e-4);
    assert!((Level::with_tail(0.025).student(10_000_001) - 1.959964).abs() < 1e-6);
}

/// The union bound's slack would hide a wrong standard error from every other test.
#[test]
fn one_look_has_sharp_coverage() {
    let misses = |seed: &u64| {
        let (mut generator, mut tally) = (Generator::seed_from_u64(*seed), Tally::new(&check(EXACT)));
        let mut later = tally.clone();
        (0..100).for_each(|trial| tally.add(trial, normal(&mut generator)));
        (100..256).for_each(|trial| later.add(trial, normal(&mut generator)));
        tally.merge(&later);
        let Interval { low, high } = tally.estimate(Level::with_tail(0.025)).interval;
        low > 0.0 || high < 0.0
    };
    let missed = (0..100_000).into_par_iter().filter(misses).count();
    assert!((4300..=5200).contains(&missed), "{missed} misses");
}

#[test]
fn exact_formulas() {
    let mut bed = beds::exact();
    calibrate("exact", &bed, |_| true, true);
    calibrate("exact, one point wrong", &bed, |check| check == 12, true);
    bed.shared = true;
    calibrate("exact, shared draws", &bed, |_| true, true);
}

#[test]
fn limits() {
    let mut bed = beds::proportional(EXACT);
    for (name, sizes, decisive) in [
        ("proven", limit(1.0, true), true),
        ("assumed", limit(1.0, false), true),
        ("wrong rate", limit(0.5, false), false),
    ] {
        bed.checks.fill(check(sizes));
        calibrate(&format!("limit, {name}"), &bed, |_| true, decisive);
    }
    for (name, proven) in [("proven", true), ("assumed", false)] {
        bed.checks.fill(Check { has_linear_cost: true, ..check(limit(1.0, proven)) });
        calibrate(&format!("limit, linear cost, {name}"), &bed, |_| true, true);
    }
    bed.checks.fill(check(limit(1.0, false)));
    calibrate("limit, costly", &Bed { cost: 1e9, ..bed }, |_| true, true);
}

#[test]
fn spectral_edges() {
    for (name, sizes) in
        [("proven", limit(2.0 / 3.0, true)), ("assumed", limit(2.0 / 3.0, false)), ("wrong rate", limit(1.0, false))]
    {
        calibrate(&format!("edge, {name}"), &beds::edge(sizes), |_| true, true);
    }
}

/// A bias `size^-power + weight·size^-second`, as those three numbers.
type Bias = [f64; 3];

/// At several amplitudes: false refutations of a true formula, false confirmations of one that is 1%
/// off, and the runs of the first kind.
fn wrong_under_bias(biases: &[Bias], cost: f64) -> (u64, u64, u64) {
    let (runs, mut counts) = (runs() / 10, (0, 0, 0));
    for &[power, weight, second] in biases {
        for amplitude in
            [0.005, 0.01, 0.02, 0.03, 0.045, 0.06, 0.1, 0.15, 0.3].into_iter().flat_map(|size| [size, -size])
        {
            let bed =
                Bed { cost, ..beds::biased(move |size| amplitude * (size.powf(-power) + weight * size.powf(-second))) };
            let confirmed = bed.count(runs, |_| 0.01).confirmed + bed.count(runs, |_| -0.01).confirmed;
            counts = (counts.0 + bed.count(runs, |_| 0.0).refuted, counts.1 + confirmed, counts.2 + runs);
        }
    }
    println!("rate {:.2} at cost {cost:e}: {counts:?}", biases[0][0]);
    counts
}

/// A rate alone and under faster terms, the last of which cancels it in the ladder's difference.
fn mixes(power: f64) -> Vec<Bias> {
    let difference = |power: f64| (1.0 - 4_f64.powf(-power)) * (1.0 - 4_f64.powf(1.0 - power));
    let squares = [0.0, 1.0, 3.0, -1.0, -difference(power) / difference(2.0)].map(|weight| [power, weight, 2.0]);
    [1.0, 3.0, -1.0].map(|weight| [power, weight, 1.0]).into_iter().chain(squares).collect()
}

/// Fails without the safety factor, and without the rule that a decision must repeat.
#[test]
fn bias_at_other_rates() {
    for power in [2.0, 1.0, 2.0 / 3.0, 0.5, 1.0 / 3.0] {
        for cost in [1.0, 1e9] {
            assert!(matches!(wrong_under_bias(&mixes(power), cost), (0, 0, _)));
        }
    }
}

/// These rates are below what the ladder assumes. Fails without the wider allowance for a closing gap.
#[test]
fn slow_bias() {
    for power in [0.25, 0.2, 0.1, 0.05] {
        let [cheap, _] = [1.0, 1e9].map(|cost| wrong_under_bias(&mixes(power), cost));
        if power >= 0.2 {
            assert_rare(&format!("rate {power}"), cheap.0 + cheap.1, 3 * cheap.2);
        }
    }
}

fn ratio(generator: &mut Generator, gap: f64) -> f64 {
    chi_squared(generator, 20.0) / chi_squared(generator, gap + 1.0)
}

/// At tolerance zero a refutation is a miss. Fails without the tail gate.
#[test]
fn heavy_tails() {
    let runs = runs().max(2000);
    for gap in [2.0, 3.0, 4.0] {
        let pinpoint = Check { accept: Interval::around(0.0, 0.0), ..check(EXACT) };
        let bed = Bed {
            budget: 4096.0,
            ..Bed::live(pinpoint, vec![20.0 / (gap - 1.0)], move |_, generator| ratio(generator, gap))
        };
        assert_rare(&format!("tail at n - d = {gap}"), bed.count(runs, |_| 0.0).refuted, runs);
    }
    let hidden_pole = |_, generator: &mut _| 1.0 + 1e-6 * chi_squared(generator, 100.0) / chi_squared(generator, 1.0);
    assert_eq!(
        Bed { budget: 4096.0, ..Bed::live(check(EXACT), vec![1.0], hidden_pole) }.count(runs, |_| 0.0).confirmed,
        0
    );
}

fn look_once(check: &Check, target: f64, values: impl Iterator<Item = f64>) -> (Verdict, Option<Reason>) {
    let mut tally = Tally::new(check);
    (0..).zip(values).for_each(|(trial, value)| tally.add(trial, value));
    let evidence =
        Evidence { stage: Stage::default(), size: 1.0, target: Target::absolute(target), tally, rounding: 0.0 };
    let outcome = judge_once(check, Level::of_claim(1), &[evidence]);
    (outcome.verdict, outcome.reason)
}

/// A file may have far fewer rows than a first look has trials.
#[test]
fn short_skewed_files() {
    let (runs, pinpoint) = (20 * runs(), Check { accept: Interval::around(0.0, 0.0), ..check(EXACT) });
    for rows in [30, 50, 100] {
        for gap in [4.0, 8.0, 20.0] {
            let refutes = |seed: &u64| {
                let mut generator = Generator::seed_from_u64(*seed);
                look_once(&pinpoint, 20.0 / (gap - 1.0), (0..rows).map(|_| ratio(&mut generator, gap))).0
                    == Verdict::Refuted
            };
            assert_rare(
                &format!("{rows} rows at n - d = {gap}"),
                (0..runs).into_par_iter().filter(refutes).count() as u64,
                runs,
            );
        }
    }
}

#[test]
fn quantiles_need_no_moments() {
    let median = Check {
        statistic: Statistic::Quantile(0.5),
        accept: Interval::around(0.0, 0.2),
        tolerance: 0.2,
        ..check(EXACT)
    };
    let bed =
        Bed { budget: 32768.0, ..Bed::live(median, vec![2.198109338], |_, generator| normal(generator).powi(-2)) };
    assert_eq!(bed.count(100, |_| 0.0).confirmed, 100);
    assert_eq!(bed.count(100, |_| 0.5).refuted, 100);
    assert_eq!(bed.count(100, |_| 0.2).inconclusive, 100);
}

#[test]
fn degenerate_samples_have_defined_outcomes() {
    let constant = |value: f64| std::iter::repeat_n(value, 256);
    assert_eq!(look_once(&check(EXACT), 0.0, constant(0.0)).0, Verdict::Confirmed);
    assert_eq!(look_once(&check(EXACT), 2.0, constant(2.1)).0, Verdict::Refuted);
    let (verdict, reason) = look_once(&check(EXACT), 2.0, constant(2.0).chain([f64::NAN]));
    assert!(
        verdict == Verdict::Inconclusive && matches!(reason, Some(Reason::FailedTrials { count: 1, first: 256, .. }))
    );
    assert_eq!(look_once(&check(EXACT), 2.0, constant(2.0).take(3)).1, Some(Reason::TooFewRows(30)));
    assert_eq!(Verdict::of_all([]), Verdict::Inconclusive);
}
