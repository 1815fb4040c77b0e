//! Peaks, poles and trends mean what a reader takes them to mean.

use ddcheck::ClaimRecord;
use ddcheck::Verdict::{Confirmed, Inconclusive, Refuted};
use ddcheck::rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, assert_verdict, program, refusal, verify};

fn peak(curve: &str, keys: &str) -> String {
    program(&format!("params.x = 1\ncheck = [{{ peak = {{ along = 'x', {keys} }} }}]"), curve, "0")
}

fn bracket(record: &ClaimRecord) -> [f64; 2] {
    record.statements[0].summits[0].bracket.unwrap()
}

fn pole(model: &str, keys: &str) -> String {
    format!(
        "params = {{ n = 40, c = 1, d = 'c*n' }}\nlimit.grow = ['n', 'd']\ncheck = [{{ pole = {{ along = 'c', {keys} }} }}]
        simulate.linear = {{ samples = 'n', features = 'd', {model} }}"
    )
}

#[test]
fn a_peak_is_refuted_only_if_none_lies_in_its_window() {
    for hundredths in (50..=150).step_by(3) {
        let top = f64::from(hundredths) / 100.0;
        let record = verify(&peak(&format!("randn() - (x - {top})^2"), "at = 1, within = 0.3"));
        match (top - 1.0).abs() {
            ..0.26 => assert!(record.verdict == Confirmed && (bracket(&record)[0]..bracket(&record)[1]).contains(&top)),
            ..0.3 => assert_ne!(record.verdict, Refuted, "{record}"),
            ..0.34 => assert_ne!(record.verdict, Confirmed, "{record}"),
            _ => assert_eq!(record.verdict, Refuted, "{record}"),
        }
    }
}

#[test]
fn a_valley_or_a_plain_has_no_peak() {
    assert_verdict(&peak("randn() + (x - 1.03)^2", "at = 1, within = 0.3"), Refuted);
    assert_verdict(&peak("randn() + 0*x", "at = 1, within = 0.3"), Refuted);
}

#[test]
fn without_a_window_the_bracket_is_narrowed() {
    let on_a_slope = "randn() + x + exp(-(100*(x - 1))^2)";
    let [low, high] = bracket(&assert_verdict(&peak(on_a_slope, "at = 1"), Confirmed));
    assert!(0.995 <= low && high <= 1.005, "{low} to {high}");
    assert_verdict(&peak("randn() - (x - 1.03)^2", "at = 1"), Refuted);
}

#[test]
fn a_noisy_peak_says_how_far_it_was_narrowed() {
    // Each place reads another draw, so that pairing does not remove the noise.
    let unpaired = "randn(40)[1 + sum(seq(39) < 20 + 19*sin(1e3*x))]/100 - (x - 1)^2";
    let record = verify(&format!("budget = 1\n{}", peak(unpaired, "at = 1")));
    let [low, high] = bracket(&record);
    assert!(record.verdict == Confirmed && high - low > 0.02 && low < 1.0 && 1.0 < high, "{record}");
    assert!(record.to_string().contains("has a peak between x = "));
}

#[test]
fn a_size_has_its_peak_at_a_whole_number() {
    let curve = "randn() - (sum(ones(x)) - 11)^2";
    for (keys, verdict) in
        [("at = 11", Confirmed), ("at = 10.6", Confirmed), ("at = 10", Refuted), ("at = 10, within = 1", Confirmed)]
    {
        assert_verdict(&peak(curve, keys), verdict);
    }
}

#[test]
fn a_global_peak_need_not_be_highest_at_its_claimed_place() {
    let curve = "randn() + max(-(x - 1.2)^2, -0.02 - (x - 3)^2)";
    let claim = peak(curve, "at = 1, within = 0.3, global = true").replace("params.x = 1", "sweep.x = [0, 3]");
    assert_verdict(&claim, Confirmed);
}

#[test]
fn in_a_limit_a_pole_is_a_divergence() {
    assert_verdict(&pole("noise_variance = 1e-5", "at = 1"), Confirmed);
    assert_verdict(&pole("noise_variance = 1e-4", "at = 1.025, within = 0.1"), Confirmed);
    assert_verdict(&pole("ridge = 0", "at = 1.1"), Refuted);
    assert_verdict(&pole("ridge = 0", "at = 1.2, within = 0.1"), Refuted);
    assert_verdict(&pole("ridge = 0.01", "at = 1"), Refuted);
}

#[test]
fn growth_that_ends_far_above_the_ladder_is_no_pole() {
    let bounded = "(1 + uniform())/(abs(c - 1) + 1/n + 1e-5)";
    let keys =
        "params = { n = 20, c = 1 }\nlimit.grow = ['n']\ncheck = [{ pole = { along = 'c', at = 1 } }]\nbudget = 2";
    assert_ne!(verify(&program(keys, bounded, "0")).verdict, Confirmed);
    assert_verdict(&program(keys, &bounded.replace(" + 1e-5", ""), "0"), Confirmed);
}

#[test]
fn a_pole_between_the_places_tried_is_not_refuted() {
    let keys =
        "params = { n = 20, c = 1 }\nlimit.grow = ['n']\ncheck = [{ pole = { along = 'c', at = 1, within = 0.2 } }]";
    assert_verdict(&program(keys, "(1 + uniform())/(abs(c - 1.0731) + 1/n)", "0"), Inconclusive);
}

#[test]
fn at_a_fixed_size_the_verdict_speaks_of_a_spike() {
    let fixed = |model| pole(model, "at = 1, within = 0.1").replace("limit.grow = ['n', 'd']", "");
    let text = assert_verdict(&fixed("ridge = 0"), Confirmed).to_string();
    assert!(text.contains("only a spike can be shown"), "{text}");
    assert_ne!(verify(&fixed("noise_variance = 1e-6")).verdict, Refuted);
}

#[test]
fn a_trend_of_medians_is_about_the_medians() {
    // A longer maximum is the same as a shorter one in most draws.
    let trend = |keys: &str| program(&format!("sweep.n = [20, 30]\ncheck = [{{ {keys} }}]"), "max(randn(n))", "0");
    assert_verdict(&trend("statistic = 'median', increasing = 'n'"), Confirmed);
    assert_verdict(&trend("statistic = 'median', decreasing = 'n', strict = false"), Refuted);
    assert_verdict(&trend("statistic = 'most draws', decreasing = 'n', strict = false"), Confirmed);
}

#[test]
fn a_trend_of_shares_is_about_the_chance() {
    let claim = program(
        "sweep.p = [0.2, 0.4]\ncheck = [{ statistic = 'share', increasing = 'p' }]",
        "(uniform() < p)/p^2",
        "0",
    );
    assert_verdict(&claim, Confirmed);
}

#[test]
fn a_step_lost_in_round_off_decides_nothing() {
    let falling = |risk| program("sweep.t = [1, 100, 1000]\ncheck = [{ decreasing = 't' }]", risk, "0");
    for risk in ["uniform() + exp(-t)", "exp(-t) + abs(sin(pi * t))"] {
        assert_verdict(&falling(risk), Inconclusive);
    }
    assert_verdict(&falling("(1 + uniform()) * exp(-t/2)"), Confirmed);
}

#[test]
fn a_file_s_peak_is_judged_on_its_own_grid() {
    let rows = |width: u32| {
        let top = -(f64::from(width).log2() - 6.0).powi(2);
        let mut generator = ddcheck::Generator::seed_from_u64(width.into());
        (0..200).map(move |_| format!("{width},{:.9}\n", top + generator.random::<f64>()))
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "runs.csv",
        "width,risk\n".to_owned() + &[8, 16, 32, 64, 128, 256].into_iter().flat_map(rows).collect::<String>(),
    );
    for (at, status) in [(64, 0), (32, 1)] {
        let check = format!("check = [{{ peak = {{ along = 'width', at = {at} }} }}]");
        sandbox.write("claim.toml", format!("simulate = {{ file = 'runs.csv', by = ['width'] }}\n{check}"));
        sandbox.expect(status, "verify claim.toml");
    }
}

#[test]
fn a_count_has_its_peak_at_a_whole_number() {
    assert_verdict(&peak("binomial(20, 0.3) == x", "at = 6"), Confirmed);
    assert_verdict(&peak("binomial(20, 0.3) == x", "at = 7"), Refuted);
    assert_verdict(&peak("binomial(20, 0.3) == x", "at = 9.3, within = 1"), Refuted);
    assert!(refusal(&peak("binomial(20, 0.3) == 20*x", "at = 0.45")).contains("the count itself"));
}

#[test]
fn a_weak_pole_under_a_large_bounded_part_is_not_refuted() {
    let keys =
        "params = { n = 20, c = 1 }\nlimit.grow = ['n']\ncheck = [{ pole = { along = 'c', at = 1 } }]\nbudget = 2";
    assert_verdict(&program(keys, "1 + 1e-9 * (1 + uniform())/(abs(c - 1) + 1/n)", "0"), Confirmed);
    let norm = pole("noise_variance = 1e-8", "at = 1")
        .replace("check = [{", "budget = 2\ncheck = [{ quantity = 'squared_norm',");
    assert_ne!(verify(&norm).verdict, Refuted);
}
