//! Input past a limit is refused, under a cap on memory and processor time.

use std::process::Command;

use crate::sandbox::Sandbox;

const SWEEP: &str = "sweep.k = { from = 1, to = 10000, step = 1 }\n";

fn claim(keys: &str, trial: &str, theory: &str) -> String {
    format!("{keys}\nsimulate.program = '''\n{trial}'''\ntheory.program = '''\n{theory}'''\n")
}

fn trial(program: &str) -> String {
    claim("", program, "risk = 1")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|index| line(index) + "\n").collect()
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, arguments: &str, cause: &str) {
    let capped = format!("ulimit -v 8000000 -t 60; exec \"$0\" {arguments}");
    let mut command = Command::new("bash");
    let output =
        command.args(["-c", &capped, env!("CARGO_BIN_EXE_ddcheck")]).current_dir(sandbox.path("")).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && message.contains(cause), "{cause}: {}\n{message:.600}", output.status);
}

fn assert_claims_refused(claims: &[(String, &str)]) {
    let sandbox = Sandbox::new();
    claims
        .iter()
        .for_each(|(toml, cause)| assert_refused(sandbox.write("claim.toml", toml), "verify claim.toml", cause));
}

#[test]
fn deep_nesting() {
    let chain = lines(1500, |index| format!("f{index}(x) = f{}(x)", index - 1));
    assert_claims_refused(&[
        (trial(&format!("risk = {}1", "(".repeat(100_000))), "200 levels"),
        (trial(&format!("risk = {}1", "1 + ".repeat(100_000))), "200 levels"),
        (trial(&"for i in 1:2 {".repeat(1000)), "200 levels"),
        (trial("f(g) = g(g)\nrisk = f(f)"), "no recursion"),
        (trial(&format!("f0(x) = x\n{chain}risk = f1500(1)")), "nested too deeply"),
        (format!("a = {}", "[".repeat(100_000)), "recursion depth"),
    ]);
}

#[test]
fn endless_work() {
    let slow = "risk = 0\nfor i in 1:1e8 { risk = risk + k }";
    assert_claims_refused(&[
        (trial("for t in 1:1e14 { risk = t }"), "limit of 20 s"),
        (trial(&format!("{}risk = 1{}", "for i in 1:1e4 {".repeat(3), "}".repeat(3))), "limit of 20 s"),
        (trial(&format!("{}risk = 1{}", "for i in 1:10 {".repeat(30), "}".repeat(30))), "limit of 20 s"),
        (
            trial(&format!(
                "f0(x) = x\n{}risk = f60(1)",
                lines(60, |index| format!("f{index}(x) = f{0}(f{0}(x))", index - 1))
            )),
            "limit of 20 s",
        ),
        (claim("", "risk = 1", "risk = chi2_cdf(1e18, 1e18)"), "at most 1e7"),
        (claim("", "risk = 1", "risk = beta_cdf(0.5, 1e18, 1e18)"), "at most 1e7"),
        (claim(SWEEP, slow, "risk = 1"), "points also share"),
        (claim(SWEEP, "risk = k", slow), "points also share"),
        (claim(&format!("{SWEEP}params.a = 'sum(seq(1e8 + k))'"), "risk = a", "risk = 1"), "points also share"),
    ]);
}

#[test]
fn too_much_memory() {
    let spectrum =
        "simulate.regression = { samples = 10, features = 1e5, spectrum = 'k/seq(1e5)' }\ntheory.program = 'risk = 1'";
    assert_claims_refused(&[
        (trial("risk = sum(randn(1e5, 1e5))"), "past the limit"),
        (trial(&format!("A = ones(2^24)\n{}risk = 1", lines(200, |index| format!("A{index} = A + 1")))), "held here"),
        (trial(&format!("risk = sum({}1{})", "(ones(2^25) + ".repeat(50), ")".repeat(50))), "held here"),
        (
            claim(&format!("{SWEEP}setup.program = 'A = k * ones(1e6)'"), "risk = A[1]", "risk = 1"),
            "at each of 10000 points",
        ),
        (format!("{SWEEP}{spectrum}"), "at each of 10000 points"),
        (
            "engine = 'dense'\nsimulate.linear = { samples = 1e9, features = 5 }\ntheory.program = 'risk = 1'".into(),
            "past the limit",
        ),
    ]);
}

#[test]
fn too_many_parts() {
    let swept = claim(SWEEP, "risk = k", "risk = k");
    assert_claims_refused(&[
        (trial(&lines(3000, |index| format!("a{index} = 1"))), "2000 statements"),
        (lines(300, |index| format!("params.a{index} = 1")), "200 parameters"),
        (format!("sweep.k = [{}]", "1,".repeat(20_000)), "may have 10000"),
        (
            claim(&lines(150, |index| SWEEP.replace('k', &format!("k{index}"))), "risk = 1", "risk = 1"),
            "may have 10000",
        ),
        (swept.clone() + &"[[check]]\nequals = 'k'\n".repeat(5000), "100000 checks"),
        (swept + &"[[rival]]\nprogram = 'risk = k'\n".repeat(5000), "20 rivals"),
    ]);
}

#[test]
fn endless_files() {
    let sandbox = Sandbox::new();
    let reading = |file| sandbox.write("claim.toml", format!("simulate.file = '{file}'\ntheory.program = 'risk = 1'"));
    for beginning in ["risk\n1\n", "risk\n1\n\""] {
        let file = std::fs::File::options().append(true).open(sandbox.write("runs.csv", beginning).path("runs.csv"));
        file.unwrap().set_len(20 << 30).unwrap();
        assert_refused(reading("runs.csv"), "verify claim.toml", "from line 3 on is longer than 16 MiB");
        assert_refused(&sandbox, "explore runs.csv --target risk", "longer than 16 MiB");
    }
    assert_refused(reading("/dev/zero"), "verify claim.toml", "not a plain file");
    assert_refused(&sandbox, "verify runs.csv", "at most 1 MiB");
    assert_refused(&sandbox, "report runs.csv --out report", "at most 512 MiB");
}
