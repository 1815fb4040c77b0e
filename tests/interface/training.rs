//! Images, networks and effective model complexity.

use std::io::Write;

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
