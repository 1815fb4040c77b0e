//! Trials from a file.

use ddcheck::Verdict;

use crate::sandbox::{EXACT, LINEAR, Sandbox, with_theory};

const CLAIM: &str = "tolerance = 0.03\nparams.sigma = 0.5\n[simulate]\nfile = 'runs.csv'\nby = ['n', 'd']";

fn simulated(sandbox: &Sandbox, options: &str) -> String {
    sandbox
        .write("model.toml", with_theory(LINEAR, EXACT))
        .expect(0, &format!("simulate model.toml --averaged {options}"))
        .stdout
}

/// A sandbox with the claim and its file in a folder of their own, and the file's text.
fn prepared(trials: u32) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let rows = simulated(&sandbox, &format!("--trials {trials}"));
    sandbox.write("study/claim.toml", with_theory(CLAIM, EXACT)).write("study/runs.csv", &rows);
    (sandbox, rows)
}

#[test]
fn simulated_rows_read_back_however_they_are_saved() {
    let (sandbox, rows) = prepared(3000);
    let clean = sandbox.expect(0, "verify --json study/claim.toml");
    assert!(clean.claim().checks.iter().all(|check| check.trials == 3000 && check.point["n"] == 30.0));
    let indexed: String = rows
        .lines()
        .enumerate()
        .map(|(index, line)| format!("{},{line}\n", if index == 0 { "".into() } else { index.to_string() }))
        .collect();
    for saved in [
        rows.replace(',', ";").replace('.', ","),
        rows.replace(',', "\t").replace('\n', "\r\n"),
        format!("\u{feff}{rows}"),
        indexed,
        rows.to_uppercase(),
        rows.replace('\n', "\n\n,,,\n"),
        format!("Risk by n, d\n{rows}"),
    ] {
        assert_eq!(
            sandbox.write("study/runs.csv", saved).expect(0, "verify --json study/claim.toml").stdout,
            clean.stdout
        );
    }
    let wrong = sandbox
        .write("study/claim.toml", with_theory(CLAIM, &format!("{EXACT} + sigma^2")))
        .expect(1, "verify study/claim.toml");
    assert!(wrong.stdout.contains("test error"));
}

#[test]
fn nothing_is_dropped_in_silence() {
    let (sandbox, rows) = prepared(3000);
    let with_row = |row: &str, status| {
        sandbox.write("study/runs.csv", format!("{rows}{row},0,0,0,0,0\n")).expect(status, "verify study/claim.toml")
    };
    for missing in ["NaN", "", "NA", "inf"] {
        assert!(with_row(&format!("30,0.5,5,1,{missing}"), 3).stdout.contains("line 6002"));
    }
    assert!(with_row("30,0.5,5,1,diverged", 2).stderr.contains("line 6002"));
    assert!(with_row("30,0.5,,1,0.1", 2).stderr.contains("line 6002"));
    assert!(with_row("30,0.7,5,1,0.1", 2).stderr.contains("sigma = 0.7"));
}

#[test]
fn copied_rows_are_refused_and_chance_ties_are_not() {
    let (sandbox, rows) = prepared(3000);
    assert!(
        sandbox
            .write("study/runs.csv", rows.repeat(2))
            .expect(2, "verify study/claim.toml")
            .stderr
            .contains("lines 2 and 6003")
    );
    // Any other column would show that these ties are copies.
    let up_to_risk: String =
        rows.lines().map(|line| line.split(',').take(5).collect::<Vec<_>>().join(",") + "\n").collect();
    sandbox.write("study/runs.csv", up_to_risk.repeat(2));
    let tied = with_theory(&format!("{CLAIM}\nties = true\nignore = ['trial']"), EXACT);
    assert_eq!(
        sandbox.write("study/tied.toml", tied).expect(0, "verify --json study/tied.toml").claim().checks[0].trials,
        6000
    );
    let coarse = rows.lines().map(|line| {
        line.split(',').take(5).map(|field| &field[..field.len().min(6)]).collect::<Vec<_>>().join(",") + "\n"
    });
    sandbox.write("study/runs.csv", coarse.collect::<String>()).expect(0, "verify study/claim.toml");
}

#[test]
fn too_few_rows_say_how_many_are_needed() {
    assert!(prepared(5).0.expect(3, "verify study/claim.toml").stdout.contains("rows per point"));
    let output = prepared(300).0.expect(3, "verify study/claim.toml").stdout;
    assert!(output.contains("too few rows: about") && output.contains("agree to within"), "{output}");
}

#[test]
fn a_limit_uses_the_sizes_that_the_file_has() {
    let sandbox = Sandbox::new();
    let rows = |sizes: &[u32]| {
        sizes
            .iter()
            .map(|n| simulated(&sandbox, &format!("--trials 4000 --set n={n} --set d=round(n/3),n/2")))
            .collect::<String>()
    };
    let claim = |factor: f64| {
        with_theory(&format!("{CLAIM}\n[limit]\ngrow = ['n', 'd']"), &format!("risk = {factor} * sigma^2 * d/(n - d)"))
    };
    sandbox
        .write("runs.csv", rows(&[50, 110, 200, 700]))
        .write("right.toml", claim(1.0))
        .write("wrong.toml", claim(1.07));
    let record = sandbox.expect(0, "verify --json right.toml").claim();
    assert_eq!(record.checks.len(), 2);
    assert_eq!(record.checks[0].rungs.iter().map(|rung| rung.sizes["n"]).collect::<Vec<_>>(), [50.0, 200.0, 700.0]);
    sandbox.expect(1, "verify wrong.toml");
    assert!(sandbox.write("runs.csv", rows(&[50, 700])).expect(3, "verify right.toml").stdout.contains("three sizes"));
}

#[test]
fn shapes_and_identities_are_judged_too() {
    let (sandbox, _) = prepared(2000);
    let verdict = |check: &str| {
        sandbox
            .write("study/claim.toml", format!("{CLAIM}\n[[check]]\n{check}"))
            .run("verify --json study/claim.toml")
            .claim()
            .verdict
    };
    assert_eq!(verdict("increasing = 'd'"), Verdict::Confirmed);
    assert_eq!(verdict("decreasing = 'd'"), Verdict::Refuted);
    assert_eq!(verdict("exponent = { along = 'd', equals = 1.35, within = 0.1 }"), Verdict::Confirmed);
    assert_eq!(verdict("always = 'test_error - sigma^2'"), Verdict::Confirmed);
    assert_eq!(verdict("always = 'test_error'"), Verdict::Refuted);
}
