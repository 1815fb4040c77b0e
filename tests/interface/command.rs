//! Commands, options and exit statuses.

use std::process::Stdio;

use ddcheck::{Claim, Verdict, catalogue};

use crate::sandbox::{EXACT, LINEAR, Sandbox, with_theory};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("claims/right.toml", with_theory(LINEAR, EXACT))
        .write("claims/wrong.toml", with_theory(LINEAR, &format!("{EXACT} * 1.01")));
    sandbox
}

#[test]
fn the_exit_status_tells_the_outcome() {
    let sandbox = sandbox();
    assert_eq!(sandbox.expect(0, "verify claims/right.toml").stderr, "");
    sandbox.expect(1, "verify claims/wrong.toml");
    sandbox.expect(0, "verify claims/wrong.toml --tolerance 3%");
    sandbox.expect(1, "verify claims");
    assert!(sandbox.expect(3, "verify claims/right.toml --budget 1ms").stdout.contains("would settle it"));
    assert!(sandbox.expect(3, "verify claims/right.toml --max-time 0").stdout.contains("time limit"));
    for arguments in [
        "verify absent.toml",
        "verify isotropic/pool",
        "verify --tolerance 5",
        "verify mixture --set z=1",
        "show x",
        "verify --width page",
    ] {
        assert_eq!(sandbox.expect(2, arguments).stdout, "");
    }
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1, "nothing is written without --out");
}

#[test]
fn one_bad_file_hides_no_other() {
    let output = sandbox().write("claims/bad.toml", "title = ").expect(2, "verify claims");
    assert!(
        output.stderr.contains("bad.toml") && output.stdout.contains("1 confirmed, 1 refuted, 1 in error"),
        "{output:?}"
    );
}

#[cfg(unix)]
#[test]
fn a_broken_link_hides_no_other() {
    let sandbox = sandbox();
    for (target, link) in [("absent", "claims/a.toml"), ("absent", "claims/b.txt"), (".", "claims/loop")] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    let output = sandbox.expect(2, "verify claims");
    assert!(output.stderr.contains("a.toml") && output.stdout.contains("1 confirmed, 1 refuted, 1 in error"));
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_any_trial() {
    for option in ["--out", "--store"] {
        let output = sandbox().expect(2, &format!("verify claims {option} claims/right.toml/folder"));
        assert!(output.stdout.is_empty() && output.stderr.contains("right.toml"), "{output:?}");
    }
}

#[test]
fn threads_change_no_byte() {
    let sandbox = sandbox();
    for command in [
        "verify --json claims isotropic/growth-at-pole denoising/norm-with-n-fixed aliasing/sweep programs/weak-features",
        "simulate claims/right.toml --trials 3000 --engine dense",
    ] {
        let [one, two, five] = [1, 2, 5].map(|threads| sandbox.run(&format!("{command} --threads {threads}")).stdout);
        assert!(one.len() > 1000 && one == two && one == five, "{command}");
        assert_ne!(one, sandbox.run(&format!("{command} --seed 1")).stdout);
    }
}

#[test]
fn the_recorded_command_repeats_the_run() {
    let sandbox = sandbox();
    sandbox.write("it's $(a) claim.toml", with_theory(LINEAR, EXACT));
    let first = sandbox.expect(
        0,
        r#"verify "it's \$(a) claim.toml" --json --seed 7 --tolerance 2% --set "d=3, n/3" --engine literal"#,
    );
    let claim = first.claim();
    assert_eq!((claim.checks[1].point["d"], &claim.model.engines[..]), (10.0, &["literal".to_owned()][..]));
    assert_eq!(sandbox.expect(0, &claim.command.replace("ddcheck verify", "verify --json")).stdout, first.stdout);
}

#[test]
fn raw_trials_have_the_law_of_the_quantity() {
    let variance = |options: &str| {
        let text =
            sandbox().expect(0, &format!("simulate claims/right.toml --trials 20000 --set d=10 {options}")).stdout;
        assert!(
            text.starts_with("n,sigma,d,trial,risk,bias,variance,test_error,train_error,squared_norm\n30,0.5,10,1,")
        );
        let risks = text.lines().skip(1).map(|line| line.split(',').nth(4).unwrap().parse::<f64>().unwrap());
        risks.map(|risk| (risk - 2.5 / 19.0).powi(2)).sum::<f64>() / 20000.0
    };
    let exact = 2.0 * 0.0625 * 10.0 * 29.0 / (19.0 * 19.0 * 17.0);
    assert!((variance("") / exact - 1.0).abs() < 0.15);
    assert!(variance("--averaged") < 0.2 * exact);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = sandbox();
    let mut child = sandbox
        .command("simulate claims/right.toml --trials 1000000000000")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn a_shown_claim_stands_alone() {
    for id in catalogue::ids() {
        let source = catalogue::source(id).unwrap();
        assert!(!source.contains("include =") && Claim::parse(id, &source).is_ok(), "{source}");
    }
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.expect(0, "list").stdout.lines().count(), catalogue::ids().count());
    sandbox.write("copy.toml", sandbox.expect(0, "show denoising/best-signal").stdout);
    let [copy, original] = ["copy.toml", "denoising/best-signal"]
        .map(|claim| sandbox.expect(0, &format!("verify --json {claim}")).claim());
    assert_eq!((copy.table(9), copy.formula), (original.table(9), original.formula));
}

#[test]
fn new_and_init_make_claims_that_verify_and_replace_nothing() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "new mine.toml");
    sandbox.expect(0, "init checks");
    assert_eq!(sandbox.expect(0, "verify --json checks").claim().verdict, Verdict::Confirmed);
    assert!(sandbox.read("checks/claims/example.toml").ends_with(&sandbox.read("mine.toml")));
    sandbox.write("mine.toml", "my work");
    sandbox.expect(2, "new mine.toml");
    sandbox.expect(2, "init checks");
    assert_eq!(sandbox.read("mine.toml"), "my work");
}

#[test]
fn help() {
    let sandbox = Sandbox::new();
    let help =
        |command| String::from_utf8(sandbox.command(command).env("COLUMNS", "100").output().unwrap().stdout).unwrap();
    insta::assert_snapshot!(["--help", "verify --help"].map(help).join("\n"));
}

#[test]
fn completions_name_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Sandbox::new().expect(0, &format!("completions {shell}")).stdout.contains("max-time"));
    }
}
