//! A folder in which to run the command, and claims that several tests share.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ddcheck::{Claim, ClaimRecord, Record, Verdict};

/// Least squares at n = 30, without its theory.
pub const LINEAR: &str = r#"
[params]
n = 30
sigma = 0.5

[sweep]
d = [5, 10]

[simulate.linear]
samples = "n"
features = "d"
noise_variance = "sigma^2"
"#;

pub const EXACT: &str = "risk = sigma^2 * d/(n - d - 1)";

pub fn with_theory(claim: &str, theory: &str) -> String {
    format!("{claim}\n[theory]\nprogram = '''\n{theory}\n'''\n")
}

pub fn verify(toml: &str) -> ClaimRecord {
    Claim::parse("claim.toml", toml).unwrap().verify().unwrap()
}

#[track_caller]
pub fn assert_verdict(toml: &str, verdict: Verdict) -> ClaimRecord {
    let record = verify(toml);
    assert_eq!(record.verdict, verdict, "{toml}\n{record}");
    record
}

/// A claim with these keys whose trial and theory are one expression each.
pub fn program(keys: &str, risk: &str, formula: &str) -> String {
    format!("{keys}\nsimulate.program = 'risk = {risk}'\ntheory.program = 'risk = {formula}'")
}

pub fn refusal(toml: &str) -> String {
    Claim::parse("claim.toml", toml)
        .and_then(|claim| claim.verify())
        .map(|record| record.to_string())
        .unwrap_err()
        .to_string()
}

/// The value of an expression, after these lines of a claim.
pub fn evaluate(theory: &str, expression: &str) -> f64 {
    let toml = format!(
        "absolute_tolerance = 1\nsimulate.program = 'zero = 0'\n{theory}\n[[check]]\nquantity = 'zero'\nat_most = '{expression}'"
    );
    verify(&toml).checks[0].theory
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn claim(&self) -> ClaimRecord {
        Record::from_json(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}")).claims.remove(0)
    }
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ddcheck"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs a command that must exit with this status.
    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &str) -> Output {
        let output = self.run(arguments);
        assert_eq!(output.status, status, "{arguments}\n{}{}", output.stdout, output.stderr);
        output
    }
}
