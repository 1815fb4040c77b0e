//! True and slightly false claims that invite a wrong verdict. Run with `--nocapture` to see the
//! counts, and with `CALIBRATION_RUNS=1000` for the figures in the manual.

use ddcheck::rand::{RngExt, SeedableRng};
use ddcheck::rand_distr::StandardNormal;
use ddcheck::{Claim, Error, Generator, Options, Verdict};
use rayon::prelude::*;

use crate::sandbox::{Sandbox, program, refusal, verify};

/// Runs each case in turn, once true and once false, under a new seed every time. At least the share
/// `decisive` must get the right verdict, and at most one in a thousand the wrong one.
fn hunt(kind: &str, decisive: f64, judge: impl Fn(usize, bool, u64) -> Result<Verdict, Error> + Sync) {
    let runs: u64 = std::env::var("CALIBRATION_RUNS").map_or(48, |text| text.parse().unwrap());
    let outcome = |seed: u64| match (judge(seed as usize / 2, seed % 2 == 1, seed), seed % 2 == 1) {
        (Ok(Verdict::Confirmed), false) | (Ok(Verdict::Refuted), true) => "right",
        (Ok(Verdict::Inconclusive), _) => "inconclusive",
        (Ok(_), _) => "wrong",
        (Err(_), _) => "refused",
    };
    let outcomes: Vec<&str> = (0..runs).into_par_iter().map(outcome).collect();
    let counts = ["right", "wrong", "inconclusive", "refused"]
        .map(|wanted| (wanted, outcomes.iter().filter(|outcome| **outcome == wanted).count() as u64));
    println!("{kind}: {counts:?}");
    assert!(counts[1].1 <= runs / 1000 && counts[0].1 as f64 >= decisive * runs as f64, "{kind}: {counts:?}");
}

/// Each claim is true when its parameter `wrong` is 0, and false when it is 1 or −1.
fn hunt_claims(kind: &str, decisive: f64, claims: &[String]) {
    let claims: Vec<Claim> = claims.iter().map(|toml| Claim::parse(kind, toml).unwrap()).collect();
    hunt(kind, decisive, |case, is_false, seed| {
        let sign = [1, -1][case / claims.len() % 2];
        let claim = claims[case % claims.len()].clone().param("wrong", sign * i32::from(is_false));
        Ok(claim.verify_with(&Options { seed, ..Options::default() }).unwrap().verdict)
    });
}

#[test]
fn next_to_a_pole() {
    let model = "tolerance = 0.1\nsimulate.linear = { samples = 30, features = 25 }\ntheory.program = 'risk = 25/4 * (1 + wrong/4)'";
    let unknown_tail = program("tolerance = 0.1", "1/sumsq(randn(5))", "(1 + wrong/4)/3");
    hunt_claims("next to a pole", 0.95, &[model.into(), unknown_tail]);
}

#[test]
fn zero_or_changing_sign() {
    let claims = [
        program("sweep.c = [-1, 0, 1]\nabsolute_tolerance = 5e-5", "c + randn()/1000", "c + wrong/1e4 * (c == 0)"),
        program("sweep.c = [-1, 1e-3]", "c * (1 + randn()/100)", "c * (1 + wrong/100 * (c > 0))"),
        program("absolute_tolerance = 0.05", "randn()", "wrong/10"),
    ];
    hunt_claims("zero or changing sign", 1.0, &claims);
}

#[test]
fn tiny_and_huge_values() {
    let claims = [
        program("", "1e-12 * (1 + randn()/10)", "1e-12 * (1 + wrong/100)"),
        program("", "1e12 * (1 + randn()/10)", "1e12 * (1 + wrong/100)"),
        program("sweep.s = [1e-4, 1]", "s * (1 + randn()/100)", "s * (1 + wrong/100 * (s < 1))"),
        program("sweep.s = [1, 2]\ncheck = [{ increasing = 's' }]", "1e12 + s * (1 - 2*abs(wrong)) + randn()", "1"),
    ];
    hunt_claims("values near 1e-12 or 1e12", 0.85, &claims);
}

#[test]
fn constant_samples() {
    let claims = ["0.3", "2", "1e12"].map(|value| program("", value, &format!("{value} * (1 + wrong/100)")));
    hunt_claims("constant samples", 1.0, &claims);
}

/// The false formulas leave the outliers out, or count them twice.
#[test]
fn rare_outliers() {
    let with_chance = |chance: f64| {
        let risk = format!("1 + randn()/10 + 0.2/{chance} * (uniform() < {chance})");
        program("tolerance = 0.05\nbudget = 0.03", &risk, "1.2 + 0.2*wrong")
    };
    hunt_claims("rare outliers", 0.3, &[1e-2, 1e-3, 2e-4].map(with_chance));
}

/// Most of these cannot be settled at the sizes run.
#[test]
fn slow_convergence() {
    let with_bias = |bias| {
        let risk = format!("1 + {bias} + randn()/n");
        program("budget = 0.03\nparams.n = 10\nlimit.grow = ['n']", &risk, "1 + wrong/100")
    };
    let biases =
        ["0.1/n^(1/3) + 10/n^2", "0.05/n^0.25 + 1/n", "0.1/n^0.2", "0.1/log(n)", "0.03/sqrt(n)", "-log(n)/n/20"];
    hunt_claims("slow convergence", 0.05, &biases.map(with_bias));
}

#[test]
fn rounded_sizes() {
    let keys = |size| format!("params = {{ n = 32, c = 0.83, d = '{size}' }}\nlimit.grow = ['n', 'd']");
    let with_size = |size| program(&keys(size), "d/(n - d - 1) * (1 + randn()/n)", "c/(1 - c) * (1 + wrong/100)");
    let literal = program("params.n = 20\nlimit.grow = ['n']", "ceil(0.019*n)/n", "0.019 * (1 + wrong/100)");
    hunt_claims("rounded sizes", 1.0, &[with_size("round(c*n)"), with_size("floor(c*n)"), literal]);
    let irregular = program("params.n = 20\nlimit.grow = ['n']", "floor(sqrt(n))/sqrt(n)", "1");
    assert!(refusal(&irregular).contains("a size is rounded as `n` grows"));
}

#[test]
fn five_hundred_points() {
    let claim = "sweep.d = { from = 101, to = 600, step = 1 }\nsimulate.linear = { samples = 2000, features = 'd' }
        theory.program = 'risk = d/(1999 - d) * (1 + wrong/100 * (d == 333))'";
    hunt_claims("500 points", 1.0, &[claim.into()]);
}

/// Taken at their count, the rows of the first four files would often decide wrongly.
#[test]
fn duplicated_rows() {
    hunt("duplicated rows", 0.15, |case, is_false, seed| {
        let (mut generator, sandbox) = (Generator::seed_from_u64(seed), Sandbox::new());
        let (distinct, deviation) = [(1, 0.02), (5, 0.02), (40, 0.04), (300, 0.08), (2000, 0.02)][case % 5];
        let trials: Vec<f64> =
            (0..distinct).map(|_| 1.0 + deviation * generator.sample::<f64, _>(StandardNormal)).collect();
        let row = |index: usize| {
            format!("{:.7}\n", trials[if index < distinct { index } else { generator.random_range(..distinct) }])
        };
        sandbox.write("runs.csv", "risk\n".to_owned() + &(0..2040).map(row).collect::<String>());
        let formula = if is_false { 1.01 } else { 1.0 };
        sandbox.write("claim.toml", format!("simulate.file = 'runs.csv'\ntheory.program = 'risk = {formula}'"));
        Ok(Claim::load(sandbox.path("claim.toml"))?.verify()?.verdict)
    });
}

#[test]
fn a_refutation_that_cannot_be_repeated_says_so() {
    let record = verify(&program("budget = 0.005", "randn()", "1"));
    assert_eq!(record.verdict, Verdict::Inconclusive);
    assert!(record.reason.unwrap().contains("must survive 262,144 trials"));
}

#[test]
fn what_the_trials_cannot_show_refutes_nothing() {
    for claim in [
        program("budget = 0.1\nsweep.c = [7, 8]\ncheck = [{ increasing = 'c' }]", "abs(randn()) < c", "1"),
        "simulate.program = 'x = 1e12 * randn(5); risk = sum(x - mean(x))'\ncheck = [{ always = 0 }]".into(),
    ] {
        assert_eq!(verify(&claim).verdict, Verdict::Inconclusive, "{claim}");
    }
}
