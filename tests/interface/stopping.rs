//! A stop reaches every part of a run. Each of these would otherwise take minutes, and `ulimit` ends that.

#![cfg(target_os = "linux")]

use std::process::Command;

use crate::sandbox::Sandbox;

const SLOW: &str = "x = k\nfor i in 1:3e8 { x = x + 1/i }";

#[track_caller]
fn assert_stops(sandbox: &Sandbox, arguments: &str) {
    let capped = format!("ulimit -t 10; exec \"$0\" {arguments}");
    let mut command = Command::new("bash");
    command.args(["-c", &capped, env!("CARGO_BIN_EXE_ddcheck")]).current_dir(sandbox.path(""));
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(3), "{arguments}\n{text}");
    assert!(text.contains("time limit"), "{arguments}\n{text}");
}

fn claim(setup: &str, trial: &str, theory: &str) -> String {
    format!(
        "sweep.k = {{ from = 1, to = 20, step = 1 }}\nsetup.program = '''{setup}'''
        simulate.program = '''{trial}\nrisk = x + randn()'''\ntheory.program = '''{theory}\nrisk = x'''"
    )
}

#[test]
fn in_a_theory_a_setup_or_a_trial() {
    let sandbox = Sandbox::new();
    for toml in [claim("", "x = k", SLOW), claim(SLOW, "", ""), claim("", SLOW, "x = k")] {
        assert_stops(sandbox.write("claim.toml", toml), "verify claim.toml --max-time 0.2 --out report");
    }
}

#[test]
fn in_every_command() {
    let sandbox = Sandbox::new();
    sandbox.write("claim.toml", claim("", SLOW, "x = k"));
    sandbox.write("cars.csv", std::fs::read("crates/ddcheck/data/mtcars.csv").unwrap());
    for command in [
        "verify claim.toml --dry-run",
        "simulate claim.toml --trials 9",
        "complexity claim.toml --along k --quantity risk",
    ] {
        assert_stops(&sandbox, &format!("{command} --max-time 0.2"));
    }
    assert_stops(&sandbox, "explore cars.csv --target mpg --max-time 0");
}
