//! `verify --slurm` on a real cluster. `.ci/with-slurm` starts one.

use std::process::{Command, Stdio};

use crate::sandbox::Sandbox;
use crate::store::{assert_plain, signal, wait_until};

/// A first round that takes some seconds, so that its tasks can be caught running.
const SLOW: &str = "
tolerance = '5%'
first_trials = 256
params = { n = 900, d = 450 }
simulate.program = 'risk = sumsq(lstsq(randn(n, d), randn(n)))'
theory.program = 'risk = d/(n - d - 1)'
";

fn queue(name: &str, states: &str) -> Vec<String> {
    let output =
        Command::new("squeue").args(["--noheader", "--format=%i", "--name", name, "--states", states]).output();
    String::from_utf8(output.unwrap().stdout).unwrap().lines().map(String::from).collect()
}

#[test]
#[ignore = "needs Slurm"]
fn a_killed_task_is_reported_and_redone_also_in_an_awkward_folder() {
    let (sandbox, folder) = (Sandbox::new(), "it's \"odd\" $HOME %j `x`");
    sandbox.write(&format!("{folder}/my claim.toml"), SLOW);
    let run = |options: &str| {
        let mut command = sandbox.command(&format!("verify 'my claim.toml' --json --set 'd=n/2' {options}"));
        command.current_dir(sandbox.path(folder)).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let child = run("--slurm 3 --store \"the 'store' %A\" --sbatch '--job-name=killed --time=5'");
    wait_until("a task runs", || !queue("killed", "running").is_empty());
    assert!(
        Command::new("scancel")
            .args(["--full", "--signal=KILL", &queue("killed", "running")[0]])
            .status()
            .unwrap()
            .success()
    );
    let [cluster, plain] = [child.wait_with_output(), run("").wait_with_output()].map(Result::unwrap);
    let warnings = String::from_utf8_lossy(&cluster.stderr);
    assert!(cluster.status.success() && cluster.stdout == plain.stdout, "{warnings}");
    assert_eq!(warnings.matches("did not finish, and is redone").count(), 1, "{warnings}");
}

#[test]
#[ignore = "needs Slurm"]
fn ladders_take_several_rounds_and_nothing_is_simulated_outside_them() {
    let (sandbox, claim) = (Sandbox::new(), "isotropic/ridge-variance-peak");
    assert!(sandbox.expect(0, &format!("verify {claim} --slurm 2 --store store")).stdout.contains("took 0 new ones"));
    // With everything stored, an option that sbatch would refuse is never tried.
    assert_eq!(assert_plain(&sandbox, claim, "--slurm 2 --store store --sbatch=--partition=absent"), "");
    let refusal =
        sandbox.expect(2, &format!("verify {claim} --slurm 2 --store other --sbatch=--partition=absent")).stderr;
    assert!(refusal.contains("sbatch submitted no job") && refusal.contains("partition"), "{refusal}");
}

#[test]
#[ignore = "needs Slurm"]
fn an_interrupt_cancels_its_own_jobs() {
    let sandbox = Sandbox::new();
    let mut command = sandbox
        .write("claim.toml", SLOW)
        .command("verify claim.toml --slurm 4 --store store --sbatch '-J stopped --hold'");
    let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the array is queued", || !queue("stopped", "pending").is_empty());
    signal(&child, "INT");
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(3) && String::from_utf8_lossy(&output.stderr).contains("was cancelled"));
    assert!(queue("stopped", "pending,running").is_empty());
}
