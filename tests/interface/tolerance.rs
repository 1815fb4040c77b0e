//! The tolerance is relative at every point, and round-off decides nothing.

use ddcheck::Verdict::{self, Confirmed, Inconclusive, Refuted};
use ddcheck::record::Flag;

use crate::sandbox::{EXACT, LINEAR, assert_verdict, program, verify, with_theory};

const DECAY: &str = "sweep.t = [0, 10, 20, 30, 60]\ntolerance = 0.02";

#[test]
fn a_tiny_prediction_is_judged_like_any_other() {
    for (factor, verdict) in [("1", Confirmed), ("2", Refuted), ("0.1", Refuted), ("0", Refuted)] {
        let formula = format!("exp(-t) * if(t > 50, {factor}, 1)");
        assert_verdict(&program(DECAY, "(1 + randn()/10) * exp(-t)", &formula), verdict);
    }
}

#[test]
fn so_is_the_small_branch_of_a_limit() {
    let claim = |below: &str| {
        format!(
            "params = {{ n = 40, d = 'c*n' }}\nsweep.c = [0.2, 2, 3]\nlimit.grow = ['n', 'd']\ntolerance = 0.02
            simulate.linear = {{ samples = 'n', features = 'd', noise_variance = 1e-5 }}
            theory.program = 'risk = if(c < 1, 1e-5 * {below}, 1 - 1/c + 1e-5/(c - 1))'"
        )
    };
    assert_verdict(&claim("c/(1 - c)"), Confirmed);
    assert_verdict(&claim("c"), Refuted);
}

#[test]
fn zero_is_confirmed_only_by_round_off_or_an_absolute_tolerance() {
    let noiseless = "X = randn(9, 4); b = randn(4); risk = sumsq(lstsq(X, X @ b) - b)";
    let exact = format!("simulate.program = '{noiseless}'\ntheory.program = 'risk = 0'");
    let check = &assert_verdict(&exact, Confirmed).checks[0];
    assert!(check.low <= 0.0 && check.high < 1e-12, "{check:?}");

    let tiny = assert_verdict(&program("", "1e-20 * (1 + randn()/10)", "0"), Refuted);
    assert!(tiny.to_string().contains("e-20") || tiny.to_string().contains("e-21"), "{tiny}");
    let scattered = assert_verdict(&program("sweep.c = [0, 1]", "c + randn()/100", "c"), Inconclusive);
    assert!(scattered.reason.unwrap().contains("absolute_tolerance"));
    assert_verdict(&program("sweep.c = [0, 1]\nabsolute_tolerance = 1e-3", "c + randn()/100", "c"), Confirmed);
}

#[test]
fn round_off_on_either_side_refutes_nothing() {
    let descent = "x = 1 + uniform(); w = 0; for k in 1:200 { w = w + (x - w)/3 }; risk = abs(w - x)/x";
    let claims = [
        format!("simulate.program = '{descent}'\ntheory.program = 'risk = (2/3)^200'\nbudget = 0.5"),
        program("", "sumsq(eye(3) - eye(3))", "0.1 + 0.2 - 0.3"),
        program("budget = 0.5", "svdvals(rademacher(4, 2) @ rademacher(2, 4))[4]", "0"),
        "compare = ['train_error']\nengine = 'literal'\nsimulate.linear = { samples = 5, features = 9 }
        theory.program = 'train_error = 1e-40'\nbudget = 0.5"
            .into(),
    ];
    for claim in claims {
        assert_ne!(verify(&claim).verdict, Refuted, "{claim}");
    }
}

#[test]
fn chaos_is_not_taken_for_round_off() {
    let logistic_map = "x = uniform(); for k in 1:200 { x = 4*x*(1 - x) }; risk = x";
    let claim =
        |mean| format!("tolerance = 0.05\nsimulate.program = '{logistic_map}'\ntheory.program = 'risk = {mean}'");
    assert_verdict(&claim(0.5), Confirmed);
    assert_verdict(&claim(0.0), Refuted);
}

#[test]
fn round_off_does_not_hide_an_unseen_event() {
    let trial = "b = sphere(3); risk = if(uniform() < 1e-8, 1, sumsq(lstsq(eye(3)/3, b/3) - b))";
    let claim = format!("budget = 0.5\nsimulate.program = '{trial}'\ntheory.program = 'risk = 1e-8'");
    assert_verdict(&claim, Inconclusive);
}

#[test]
fn a_share_near_one_is_judged_on_its_complement() {
    let judge = |statistic: &str, statement: &str, verdict: Verdict| {
        let check = format!("check = [{{ statistic = '{statistic}', {statement} }}]\ntolerance = 0.2");
        assert_verdict(&program(&check, "uniform() > 0.004", "0"), verdict)
    };
    for statistic in ["share", "mean"] {
        assert!(judge(statistic, "equals = 0.996", Confirmed).checks[0].is(Flag::Complement));
        judge(statistic, "equals = 0.999", Refuted);
        judge(statistic, "at_least = 0.999", Refuted);
        judge(statistic, "at_least = 0.99", Confirmed);
        judge(statistic, "equals = 1", Refuted);
    }
    assert_verdict(&program("check = [{ statistic = 'share', equals = 1 }]", "uniform() < 2", "0"), Confirmed);
}

#[test]
fn a_constant_is_not_presented_as_monte_carlo_evidence() {
    let record = assert_verdict(&program("", "0.3 + 0*randn()", "0.3"), Confirmed);
    assert!(record.checks[0].is(Flag::Constant) && !record.sentence().contains("confidence"), "{record}");
    let record = assert_verdict(&program("", "0.3 + randn()/1e3", "0.3"), Confirmed);
    assert!(!record.checks[0].is(Flag::Constant) && record.sentence().contains("confidence"), "{record}");
}

#[test]
fn the_record_says_what_was_drawn() {
    let model = verify(&with_theory(LINEAR, EXACT)).model.remarks().concat();
    assert!(model.contains("draws the design") && model.contains("averages exactly over the noise"), "{model}");
    let drawn = |risk| verify(&program("", risk, "1")).model.provenance.remove(0).drawn;
    assert_eq!([drawn("1 + randn()/100"), drawn("1")], ["the values of randn", "nothing"]);
}

#[test]
fn the_typical_values_of_a_very_heavy_tail_are_no_constant() {
    assert_verdict(&program("budget = 0.3", "exp(sum(randn(200)) - 100)", "1"), Inconclusive);
    assert_verdict(
        &program("budget = 0.3\ncheck = [{ at_most = 0.01 }]", "exp(sum(randn(200)) - 100)", "0"),
        Inconclusive,
    );
}

#[test]
fn a_prediction_that_cancellation_has_emptied_decides_nothing() {
    for (truth, claimed) in [(9.0, 9.0), (8.2, 8.2), (9.0, 10.0)] {
        let risk = format!("normal_cdf(-{truth}) * (1 + randn()/10)");
        let record = assert_verdict(&program("", &risk, &format!("1 - normal_cdf({claimed})")), Inconclusive);
        assert!(record.reason.unwrap().contains("cancellation"));
    }
}

#[test]
fn nor_does_a_value_that_round_off_decides() {
    let descent = "b = randn(2); w = zeros(2); for k in 1:200 { w = w + 0.3*(b - w) }; risk = log(sumsq(w - b)/sumsq(b) + 1e-300)";
    let variances = "x = 1e5 + randn(10); risk = mean(x^2) - mean(x)^2; other = mean((x - mean(x))^2)";
    for (trial, check) in [
        (descent, "equals = '400 * log(0.7)'"),
        ("X = randn(4, 8); y = randn(4); risk = sumsq(X @ lstsq(X, y) - y)", "statistic = 'share', equals = 0"),
        ("X = randn(3, 6); risk = min(eigvalsh(X.T @ X)) >= 0", "equals = 1"),
        (variances, "always = 'other'"),
    ] {
        assert_verdict(&format!("simulate.program = '{trial}'\ncheck = [{{ {check} }}]"), Inconclusive);
    }
    let picks = "x = randn(9)/3; risk = sum(abs(x) >= sort(abs(x))[7]) + sum(x == max(x))";
    assert_verdict(&format!("simulate.program = '{picks}'\ncheck = [{{ equals = 4 }}]"), Confirmed);
}
