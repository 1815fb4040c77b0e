//! Descent, images, networks and effective model complexity.

use std::io::Write;

use ddcheck::{ClaimRecord, Verdict};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, refusal, verify};

const IMAGES: &str = r#"
data = { dataset = "images", pool = 2 }
sweep.steps = [0, 50]

[simulate.network]
inputs = "X"
labels = "y"
test_inputs = "X_test"
test_labels = "y_test"
samples = 20
layer = "convolution"
width = 4
steps = "steps"
step_size = 0.01

[[check]]
quantity = "test_mistakes"
statistic = "median"
decreasing = "steps"
"#;

fn idx(shape: &[u32], entry: fn(u32) -> u8) -> Vec<u8> {
    let header = [0, 0, 8, shape.len() as u8].into_iter().chain(shape.iter().flat_map(|size| size.to_be_bytes()));
    header.chain((0..shape.iter().product()).map(entry)).collect()
}

/// Images of 8 × 8 pixels, bright at the top or at the bottom as their class is.
fn write_images(sandbox: &Sandbox, folder: &str, is_packed: bool) {
    let pixel = |at| (at / 32 % 2 == at / 64 % 2) as u8 * 200 + (at % 7) as u8;
    let class = |at| (at % 2) as u8;
    for (part, count) in [("train", 60), ("t10k", 10)] {
        for (name, bytes) in [("images-idx3", idx(&[count, 8, 8], pixel)), ("labels-idx1", idx(&[count], class))] {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packer.write_all(&bytes).unwrap();
            let (end, bytes) = if is_packed { (".gz", packer.finish().unwrap()) } else { ("", bytes) };
            sandbox.write(&format!("{folder}/{part}-{name}-ubyte{end}"), bytes);
        }
    }
}

#[test]
fn images_are_read_packed_or_not_and_their_absence_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("claim.toml", IMAGES);
    write_images(&sandbox, "plain", false);
    write_images(&sandbox, "packed", true);
    let [plain, packed] = ["plain", "packed"]
        .map(|folder| sandbox.expect(0, &format!("verify claim.toml --json --images {folder}")).claim());
    assert_eq!(plain.table(9), packed.table(9));
    assert!(plain.notes[0].contains("60 training and 10 test images in 2 classes"));
    assert!(sandbox.command("verify claim.toml").env("DDCHECK_IMAGES", "plain").output().unwrap().status.success());

    assert!(sandbox.expect(2, "verify networks/epoch-wise --images nowhere").stderr.contains("dataset-fashion-mnist"));
    for (bytes, cause) in [
        (idx(&[9], |_| 0), "10 images but 9 labels"),
        (idx(&[10], |_| 0)[..12].into(), "length"),
        (b"<html>".into(), "no IDX"),
    ] {
        sandbox.write("plain/t10k-labels-idx1-ubyte", bytes);
        let error = sandbox.expect(2, "verify claim.toml --images plain").stderr;
        assert!(error.contains(cause), "{error}");
    }
}

const DIVERGING: &str = "
setup.program = 'Z = randn(20, 3)'
check = [{ quantity = 'test_mistakes', statistic = 'median', at_most = 1 }]
[simulate.network]
inputs = 'Z'
labels = 'Z[:, 1]'
test_inputs = 'Z'
test_labels = 'Z[:, 1]'
samples = 10
width = 8
steps = 100
step_size = 100
";

#[test]
fn training_that_diverges_is_a_failed_trial() {
    assert!(verify(DIVERGING).reason.unwrap().contains("failed trials"));
    assert!(refusal(&DIVERGING.replace("samples = 10", "samples = 21")).contains("only 20 rows"));
}

/// The claim that a quantity of a regression has a mean of at most 100, as the typical trial has.
fn bounded(settings: &str, quantity: &str) -> ClaimRecord {
    verify(&format!("simulate.regression = {{ {settings} }}\ncheck = [{{ quantity = '{quantity}', at_most = 100 }}]"))
}

#[track_caller]
fn assert_unjudged(record: ClaimRecord, cause: &str) {
    assert!(record.verdict == Verdict::Inconclusive && record.to_string().contains(cause), "{record}");
}

#[test]
fn descent_that_diverges_on_rare_designs_has_no_judged_mean() {
    // Under the first step size a few designs in a thousand diverge, or fewer; the second is safe.
    let designs = [
        ("samples = 30, features = 3", [0.85, 0.03]),
        ("samples = 30, features = 3, ridge = 8", [0.19, 0.03]),
        ("samples = 12, features = '[2, 20]', spectrum = '[4, 0.1]'", [0.13, 0.004]),
        ("samples = 30, features = 6, inputs = 'rademacher'", [0.8, 0.3]),
        ("samples = 60, features = 8, width = 40", [0.6, 0.005]),
        ("samples = 20, features = 8, width = 12, activation = 'tanh'", [7.0, 1.5]),
        ("samples = 16, features = 8, inputs = 'sphere', kernel = 'exp(rho)'", [1.5, 0.7]),
    ];
    for (design, [rash, safe]) in designs {
        let record = |step_size| bounded(&format!("{design}, steps = 300, step_size = {step_size}"), "risk");
        assert_unjudged(record(rash), "descent diverges");
        assert_eq!(record(safe).verdict, Verdict::Confirmed, "{design}");
    }
}

#[test]
fn a_median_and_a_limit_ignore_rare_divergence() {
    let model = "simulate.regression = { samples = 'n', features = 'n/10', steps = 200, step_size = 0.5 }";
    let claim = |rest: &str| verify(&format!("tolerance = '5%'\nparams.n = 40\n{model}\n{rest}"));
    assert_unjudged(claim("check = [{ equals = '4/35' }]"), "descent diverges");
    assert_eq!(claim("check = [{ statistic = 'median', at_most = '4/35' }]").verdict, Verdict::Confirmed);
    assert_eq!(claim("limit.grow = ['n']\ncheck = [{ equals = '1/9' }]").verdict, Verdict::Confirmed);
}

#[test]
fn a_step_that_overshoots_on_most_designs_has_its_mean() {
    let claim = "
tolerance = '2%'
params = { n = 20, d = 30, eta = 1 }
simulate.regression = { samples = 'n', features = 'd', steps = 1, step_size = 'eta' }
theory.program = 'risk = (1 - eta)^2 + eta^2 * (2*d + 1)/n'";
    assert_eq!(verify(claim).verdict, Verdict::Confirmed);
}

#[test]
fn a_negative_ridge_has_a_pole_or_grows_with_time() {
    let design = "samples = 30, features = 3, ridge = -0.2";
    assert_unjudged(bounded(design, "risk"), "no finite mean");
    assert_unjudged(bounded(&format!("{design}, inputs = 'rademacher'"), "risk"), "negative ridge");
    assert_unjudged(bounded(&format!("{design}, time = 500"), "risk"), "negative ridge");
    assert_eq!(bounded(&format!("{design}, time = 1"), "risk").verdict, Verdict::Confirmed);
}

#[test]
fn heavy_tailed_inputs_leave_descent_few_moments() {
    // After two steps these are polynomials in an input, of degrees 8, 6 and 10.
    for (quantity, index) in [("risk", "1.5"), ("variance", "2"), ("train_error", "1.2")] {
        for inputs in ["student", "elliptical"] {
            let settings = format!("samples = 50, features = 2, inputs = '{inputs}', degrees_of_freedom = 12");
            let record = bounded(&format!("{settings}, steps = 2, step_size = 0.1"), quantity);
            assert_unjudged(record, &format!("(tail index {index})"));
            assert_eq!(bounded(&format!("{settings}, time = 0.2"), quantity).verdict, Verdict::Confirmed);
        }
    }
}

#[test]
fn the_pole_of_least_squares_is_known_for_any_inputs_with_a_density() {
    for inputs in ["'sphere'", "'student', degrees_of_freedom = 9"] {
        assert_unjudged(bounded(&format!("samples = 10, features = 9, inputs = {inputs}"), "risk"), "no finite mean");
    }
}

#[test]
fn a_costly_trend_in_most_draws_starts_at_32_trials() {
    let claim = "
sweep.k = [1, 2]
simulate.program = 'risk = k + student_t(1)/1e6 + 0*sum(randn(1500, 1500))'
check = [{ statistic = 'median', increasing = 'k' }]";
    let record = verify(claim);
    assert!(record.is_as_expected() && record.checks[0].trials <= 64, "{record}");
    assert_eq!(verify(&format!("first_trials = 32\n{}", claim.replace("1500", "1"))).checks[0].trials, 32);
}

#[test]
fn the_complexity_of_least_squares_has_its_closed_form() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "claim.toml",
        "sweep = { p = [30, 60], n = [5, 9] }\nsimulate.linear = { samples = 'n', features = 'p', noise_variance = 0.25 }",
    );
    let estimate = |options: &str| {
        serde_json::from_str::<Value>(&sandbox.expect(0, &format!("complexity claim.toml --json {options}")).stdout)
            .unwrap()
    };
    assert_eq!(estimate("")[1], json!({ "point": { "p": 60.0 }, "estimate": 100, "low": 100, "high": 100 }));
    let literal = &estimate("--engine literal --trials 1000")[1];
    assert!(
        ["low", "high"]
            .map(|end| literal[end].as_u64().unwrap())
            .into_iter()
            .zip([90..=100, 100..=110])
            .all(|(end, range)| range.contains(&end)),
        "{literal}"
    );
    assert_eq!(
        estimate("--threshold 0.3 --cap 500")[0],
        json!({ "point": { "p": 30.0 }, "estimate": null, "low": 500, "high": null })
    );
    assert!(sandbox.expect(0, "complexity claim.toml --threshold 0.3").stdout.contains("at least 2,048"));
}
