//! Awkward claims: rounded sizes, poles, extreme scales and rare events.

use ddcheck::Verdict::{Confirmed, Inconclusive, Refuted};
use ddcheck::{Claim, ClaimRecord};

use crate::sandbox::{EXACT, LINEAR, refusal, verify, with_theory};

const MODEL: &str = "[simulate.linear]\nsamples = 'n'\nfeatures = 'd'";
const PROGRAM: &str = "[simulate]\nprogram = 'risk = sum(ones(round(c*n)))/n'";
const LIMIT: &str = "[limit]\ngrow = ['n']";

fn reason(record: &ClaimRecord) -> &str {
    assert_eq!(record.verdict, Inconclusive, "{record}");
    record.reason.as_deref().unwrap()
}

#[test]
fn a_limit_moves_to_whole_sizes() {
    for (size, grow) in [("c*n", "'n', 'd'"), ("round(c*n)", "'n', 'd'"), ("floor(c*n)", "'n'")] {
        let claim = format!("[params]\nn = 32\nc = 0.83\nd = '{size}'\n[limit]\ngrow = [{grow}]\n{MODEL}");
        let record = verify(&with_theory(&claim, "risk = c/(1 - c)"));
        assert_eq!((record.verdict, record.checks[0].rungs[0].sizes["n"]), (Confirmed, 100.0), "{record}");
    }
    let in_program = verify(&with_theory(&format!("[params]\nn = 32\nc = 0.83\n{LIMIT}\n{PROGRAM}"), "risk = c"));
    assert_eq!((in_program.verdict, in_program.checks[0].rungs[0].sizes["n"]), (Confirmed, 100.0));
}

#[test]
fn rounding_that_would_decide_is_refused_and_other_rounding_is_not() {
    let claim = |c: &str, limit: &str| format!("[params]\nn = 32\nc = '{c}'\nd = 'round(c*n)'\n{limit}\n{MODEL}");
    assert!(refusal(&with_theory(&claim("0.52", ""), "risk = c*n/(n - c*n - 1)")).contains("through a rounded size"));
    assert!(refusal(&with_theory(&claim("1/pi", LIMIT), "risk = c/(1 - c)")).contains("through a rounded size"));
    assert!(
        refusal(&with_theory(&format!("[params]\nn = 32\nc = 0.83\n{PROGRAM}"), "risk = c"))
            .contains("through a rounded size")
    );
    assert_eq!(verify(&with_theory(&claim("0.52", ""), "risk = d/(n - d - 1)")).verdict, Confirmed);
    assert_eq!(verify(&with_theory(&claim("1/pi", LIMIT), "risk = d/(n - d)")).verdict, Confirmed);
    let quantised =
        "tolerance = 0.05\nparams.h = 0.1\nsimulate.program = '''\nx = randn()\nrisk = (h*round(x/h) - x)^2'''";
    assert_eq!(verify(&with_theory(quantised, "risk = h^2/12")).verdict, Confirmed);
}

#[test]
fn a_point_without_moments_is_neither_judged_nor_skipped() {
    let claim = LINEAR.replace("[5, 10]", "[5, 28, 29]");
    let record = verify(&with_theory(&claim, EXACT));
    assert!(
        reason(&record).contains("heavy tail") && record.checks[1..].iter().all(|check| check.median.is_some()),
        "{record}"
    );
    let json = ddcheck::Record::new(vec![record]).to_json();
    assert_eq!(ddcheck::Record::from_json(&json).unwrap().claims[0].checks[2].theory, f64::INFINITY);
    assert_eq!(verify(&with_theory(&format!("exclude = 'd > 26'\n{claim}"), EXACT)).verdict, Confirmed);
}

#[test]
fn the_gate_finds_a_program_s_hidden_pole() {
    let record = verify(&with_theory("budget = 0.1\nsimulate.program = 'risk = 1 + 1e-6/randn()^2'", "risk = 1"));
    assert!(reason(&record).contains("heavy tail"));
}

#[test]
fn scale_does_not_matter() {
    for sigma in ["1e-6", "1e6"] {
        let claim = LINEAR.replace("0.5", sigma);
        assert_eq!(verify(&with_theory(&claim, EXACT)).verdict, Confirmed);
        assert_eq!(verify(&with_theory(&claim, &format!("{EXACT} * 0.99"))).verdict, Refuted);
    }
}

#[test]
fn rare_outliers_do_not_refute_a_true_mean() {
    let claim = with_theory(
        "budget = 0.02\nsimulate.program = 'risk = 1 + 0.01*randn() + 200*(uniform() < 0.001)'",
        "risk = 1.2",
    );
    for seed in 0..10 {
        let options = ddcheck::Options { seed, ..Default::default() };
        assert_ne!(Claim::parse("outliers", &claim).unwrap().verify_with(&options).unwrap().verdict, Refuted);
    }
}

#[test]
fn quantiles_shares_and_exponents_go_through_the_ladder() {
    let base = format!(
        "tolerance = 0.05\nparams.n = 10\n{LIMIT}\n[simulate]\nprogram = 'risk = (n + 0.3) * (1 + uniform())'\n[[check]]\n"
    );
    for check in [
        "quantile = { level = 0.25, equals = '1.25 * n' }",
        "quantity = 'risk > 1.5*n'\nstatistic = 'share'\nequals = 0.5",
        "exponent = { along = 'n', equals = 1 }",
    ] {
        let claim = Claim::parse("ladder", &format!("{base}{check}")).unwrap();
        claim.assert();
        claim.mutants().iter().for_each(Claim::assert);
    }
}

#[test]
fn a_global_peak_must_top_every_swept_point() {
    let claim = |global| {
        let peak = format!("[[check]]\npeak = {{ along = 'x', at = 1, within = 0.2, global = {global} }}");
        verify(&format!("sweep.x = [0, 5]\nsimulate.program = 'risk = (x - 2)^3 - 3*x + randn()'\n{peak}")).verdict
    };
    assert_eq!((claim(false), claim(true)), (Confirmed, Refuted));
}

#[test]
fn a_bias_that_does_not_shrink_fast_enough_gives_no_verdict() {
    let record =
        verify(&with_theory(&format!("params.n = 10\n{LIMIT}\n[simulate]\nprogram = 'risk = 1 + n^-0.1'"), "risk = 1"));
    assert!(reason(&record).contains("slow convergence"));
}

#[test]
fn rivals_are_judged_on_the_same_samples() {
    let rivals =
        format!("[[rival]]\nname = 'limit'\nprogram = 'risk = sigma^2 * d/(n - d)'\n[[rival]]\nprogram = '{EXACT}'");
    let record = verify(&format!("{}{rivals}", with_theory(LINEAR, EXACT)));
    assert_eq!((record.verdict, record.rivals[0].verdict, record.rivals[1].verdict), (Confirmed, Refuted, Confirmed));
}

#[test]
fn a_flat_mean_is_shown_to_be_monotone_only_if_not_strictly() {
    let claim = "sweep.c = [2, 3]\nsimulate.program = 'risk = min(c, 1) + randn()'\n[[check]]\nincreasing = 'c'";
    assert_eq!((verify(claim).verdict, verify(&format!("{claim}\nstrict = false")).verdict), (Inconclusive, Confirmed));
}

#[test]
fn an_event_that_has_not_occurred_decides_nothing() {
    let claim = "budget = 0.05\nsimulate.program = 'risk = randn() > 5.5'\n[[check]]";
    assert_eq!(verify(&format!("{claim}\nequals = 'normal_cdf(-5.5)'")).verdict, Inconclusive);
    assert_eq!(verify(&format!("{claim}\nat_most = 1e-12")).verdict, Inconclusive);
    assert_eq!(verify(&format!("{claim}\nequals = 0.1")).verdict, Refuted);
}

#[test]
fn cancellation_does_not_refute_an_identity() {
    for sides in [
        "x = 2*randn()\nrisk = 1 - normal_cdf(x)\nv = normal_cdf(-x)",
        "x = 1000 + randn(9)\nrisk = mean(x^2) - mean(x)^2\nv = mean((x - mean(x))^2)",
    ] {
        assert_ne!(verify(&format!("simulate.program = '''{sides}'''\n[[check]]\nalways = 'v'")).verdict, Refuted);
    }
}

#[test]
fn a_logarithmic_limit_is_not_refuted() {
    for (program, theory) in [("sum(1/seq(n))", "log(n)"), ("max(randn(n))", "sqrt(2*log(n))")] {
        let claim = format!("budget = 2\nparams.n = 20\n{LIMIT}\n[simulate]\nprogram = 'risk = {program}'");
        assert_eq!(verify(&with_theory(&claim, &format!("risk = {theory}"))).verdict, Inconclusive, "{program}");
    }
}

#[test]
fn a_size_cannot_grow_without_the_one_it_is_defined_from() {
    let claim = format!("[params]\nn = 40\nd = 'n/2'\n[limit]\ngrow = ['d']\n{MODEL}");
    assert!(refusal(&with_theory(&claim, "risk = 1")).contains("add `n` to `grow`"));
}
