//! `--store` and `--shard`: whatever happens, the record is that of a plain run.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::sandbox::{EXACT, LINEAR, Sandbox, with_theory};

const PROGRAM: &str = "
tolerance = '2%'
params = { n = 30, unused = 1 }
sweep.d = [5, 10]
setup.program = 'spread(x) = 0.5 * x'
simulate.program = 'risk = sumsq(lstsq(randn(n, d), spread(randn(n))))'
theory.program = 'risk = 0.25 * d/(n - d - 1)'
";

/// The values that a run takes from the store, and adds to it.
fn usage(sandbox: &Sandbox, arguments: &str) -> [u64; 2] {
    let text = sandbox.run(&format!("verify {arguments} --store store")).stdout.replace(',', "");
    let numbers = text.lines().last().unwrap().split(' ').filter_map(|word| word.parse().ok());
    numbers.collect::<Vec<u64>>().try_into().unwrap()
}

#[track_caller]
pub fn assert_plain(sandbox: &Sandbox, arguments: &str, options: &str) -> String {
    let [plain, stored] = ["", options].map(|options| sandbox.run(&format!("verify {arguments} --json {options}")));
    assert!(plain.stdout.len() > 500 && plain.stdout == stored.stdout, "{arguments}: {}", stored.stderr);
    stored.stderr
}

fn files(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path("store")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

#[test]
fn every_kind_of_claim_has_the_same_bytes_from_an_empty_and_a_full_store() {
    let claims = "isotropic/ridge-variance-peak isotropic/false-limit-is-exact aliasing/sweep aliasing/terms-add covariance/duplicates \
                  descent/epoch-wise features/bias-and-variance-drop tables/mtcars logistic/false-threshold-is-n networks/teacher";
    let sandbox = Sandbox::new();
    for options in ["--store store --threads 3", "--store store --threads 1"] {
        assert_eq!(assert_plain(&sandbox, claims, options), "");
    }
    assert_eq!((usage(&sandbox, claims)[1], files(&sandbox).len()), (0, 1));
}

#[test]
fn only_a_change_to_the_simulation_makes_new_trials() {
    let sandbox = Sandbox::new();
    let [_, all] = usage(sandbox.write("claim.toml", PROGRAM), "claim.toml");
    for (old, new) in [
        ("0.25 * d", "0.251 * d"),
        ("unused = 1", "unused = 2"),
        ("tolerance", "title = 'New'\ntolerance"),
        ("5, 10", "10"),
    ] {
        assert_eq!(usage(sandbox.write("claim.toml", PROGRAM.replace(old, new)), "claim.toml")[1], 0, "{new}");
    }
    for (old, new) in [("0.5 * x", "0.6 * x"), ("n = 30", "n = 31"), ("sumsq", "1 * sumsq")] {
        assert_eq!(usage(sandbox.write("claim.toml", PROGRAM.replace(old, new)), "claim.toml")[0], 0, "{new}");
    }
    sandbox.write("claim.toml", PROGRAM).write("model.toml", with_theory(LINEAR, EXACT));
    assert_eq!(usage(&sandbox, "claim.toml --seed 1")[0], 0);
    let [reused, added] = usage(&sandbox, "claim.toml --tolerance 1%");
    assert!(reused >= all && added > 0);
    assert_plain(&sandbox, "claim.toml --tolerance 1%", "--store store");
    for options in ["", "--engine dense", "--set sigma=0.6"] {
        assert_eq!(usage(&sandbox, &format!("model.toml --tolerance 5% {options}"))[0], 0, "{options}");
    }
}

#[test]
fn a_changed_data_file_is_a_changed_simulation() {
    let claim = "data = { file = 'd.csv', target = 'y' }\ntolerance = '9%'\nsimulate.program = 'risk = sum(X) + uniform()'\ntheory.program = 'risk = sum(X) + 0.5'";
    let sandbox = Sandbox::new();
    for (table, is_new) in [("a,y\n1,2\n", true), ("a;y\n1;2\n", false), ("a,y\n2,2\n", true)] {
        assert_eq!(usage(sandbox.write("claim.toml", claim).write("d.csv", table), "claim.toml")[0] == 0, is_new);
    }
}

#[test]
fn shards_may_be_missing_or_run_twice_and_at_once() {
    let sandbox = Sandbox::new();
    let shard = |index| {
        sandbox
            .command(&format!("simulate isotropic/pole --trials 512 --shard {index}/7 --store store"))
            .spawn()
            .unwrap()
    };
    [1, 2, 2, 4, 5, 7].map(shard).iter_mut().for_each(|child| assert!(child.wait().unwrap().success()));
    assert_eq!(assert_plain(&sandbox, "isotropic/pole", "--store store"), "");

    sandbox.write("claim.toml", PROGRAM);
    (1..=3).for_each(|index| {
        _ = sandbox.expect(0, &format!("simulate claim.toml --trials 70000 --shard {index}/3 --store store"))
    });
    assert_eq!(usage(&sandbox, "claim.toml")[1], 0);
    for bad in ["--shard 1/2", "--shard 0/2 --store store", "--shard 3/2 --store store"] {
        sandbox.expect(2, &format!("simulate claim.toml {bad}"));
    }
}

#[test]
fn damage_is_named_and_redone() {
    let sandbox = Sandbox::new();
    usage(sandbox.write("claim.toml", PROGRAM), "claim.toml");
    let file = files(&sandbox).remove(0);
    let mut bytes = fs::read(&file).unwrap();
    bytes[1000] ^= 1;
    fs::write(&file, &bytes[..bytes.len() - 9]).unwrap();
    let warnings = assert_plain(&sandbox, "claim.toml", "--store store");
    assert!(
        warnings.contains(file.file_name().unwrap().to_str().unwrap()) && warnings.contains("are redone"),
        "{warnings}"
    );
    assert_eq!(assert_plain(&sandbox, "claim.toml", "--store store"), "");
}

/// The file was written by the first version with this format.
#[test]
fn a_store_of_format_1_opens_whole() {
    let (sandbox, old) = (Sandbox::new(), include_bytes!("../fixtures/format-1.trials"));
    assert_eq!(assert_plain(sandbox.write("store/old.trials", old), "isotropic/more-data-hurts", "--store store"), "");
    assert_eq!(fs::read(sandbox.path("store/old.trials")).unwrap(), old);
}

/// A simulation for each engine, and whether its trials have changed since release 0.1.0.
const SIMULATIONS: [(&str, bool); 12] = [
    ("simulate.program = 'risk = uniform()'", false),
    ("simulate.linear = { samples = 20, features = 4, ridge = 0.1 }", false),
    ("simulate.linear = { samples = 4, features = 20 }", true),
    ("simulate.linear = { samples = 5, features = 20 }\nengine = 'dense'", false),
    ("simulate.mixture = { samples = 24, features = 40, isotropic_fraction = 0.5 }", false),
    ("simulate.denoising = { samples = 8, features = 4, mu = 1 }", false),
    ("simulate.aliasing = { samples = 20, modeled = 4, unmodeled = 3 }", true),
    ("simulate.regression = { samples = 20, features = 4, time = 1 }", false),
    ("simulate.regression = { samples = 4, features = 20, time = 1 }", true),
    ("simulate.regression = { samples = 4, features = '[2, 20]', spectrum = '[1, 0.1]' }", false),
    ("simulate.regression = { samples = 4, features = 6, width = 20, activation = 'relu', ridge = 1 }", false),
    ("simulate.regression = { samples = 4, features = 6, inputs = 'sphere', kernel = 'exp(rho)', ridge = 1 }", true),
];

/// Runs each simulation on a store of the first trials of all, and tells whether it took any from there.
fn reuses(store: &[u8]) -> Vec<bool> {
    let reuses = |(simulation, _): &(&str, bool)| {
        let sandbox = Sandbox::new();
        sandbox
            .write("store/old.trials", store)
            .write("claim.toml", format!("{simulation}\nfirst_trials = 256\ncheck = [{{ at_most = 99 }}]"));
        let [reused, _] = usage(&sandbox, "claim.toml");
        let [plain, stored] =
            ["", "--store store"].map(|options| sandbox.expect(0, &format!("verify claim.toml --json {options}")));
        assert_eq!(plain.claim().table(9), stored.claim().table(9), "raise the revision of {simulation}");
        reused > 0
    };
    SIMULATIONS.iter().map(reuses).collect()
}

#[test]
fn a_store_of_the_first_release_serves_the_engines_that_have_not_changed() {
    assert_eq!(
        reuses(include_bytes!("../fixtures/release-0.1.0.trials")),
        SIMULATIONS.map(|(_, has_changed)| !has_changed)
    );
}

/// After raising a revision, replace the file with the store of one run of `verify` on these claims.
#[test]
fn no_engine_has_changed_under_its_revision() {
    assert_eq!(reuses(include_bytes!("../fixtures/current-sampler.trials")), [true; SIMULATIONS.len()]);
}

#[cfg(unix)]
#[test]
fn a_run_killed_at_fifty_moments_resumes() {
    use ddcheck::rand::{RngExt, SeedableRng};
    let (sandbox, mut generator) = (Sandbox::new(), ddcheck::Generator::seed_from_u64(0));
    sandbox.write("claim.toml", PROGRAM);
    let (start, plain) = (Instant::now(), sandbox.expect(0, "verify claim.toml --tolerance 1% --json").stdout);
    let length = start.elapsed();
    // Five kills fall on each store, so that runs are also killed while they resume.
    for store in 0..10 {
        let arguments = format!("verify claim.toml --tolerance 1% --json --store store{store}");
        for _ in 0..5 {
            let mut child = sandbox.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(length.mul_f64(generator.random_range(0.0..0.5)));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        assert_eq!(sandbox.expect(0, &arguments).stdout, plain);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_costs_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("claim.toml", PROGRAM);
    let with_little_room = |arguments: &str| {
        let script = format!("trap '' XFSZ; ulimit -f 100; exec \"$0\" {arguments} --store store");
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_ddcheck")])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap()
    };
    let (verified, filled) =
        (with_little_room("verify claim.toml --json"), with_little_room("simulate claim.toml --trials 99999"));
    assert!(String::from_utf8_lossy(&verified.stderr).contains("later trials are not kept"));
    assert_eq!(
        (verified.stdout, filled.status.code()),
        (sandbox.expect(0, "verify claim.toml --json").stdout.into(), Some(2))
    );
    assert!(assert_plain(&sandbox, "claim.toml", "--store store").contains("cut short"));
}

#[cfg(unix)]
#[test]
fn a_signal_keeps_the_work_and_reports_what_is_known() {
    for name in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        sandbox.write("claim.toml", PROGRAM);
        let mut command = sandbox.command("verify claim.toml --tolerance 0.01% --budget 1h --store store");
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        wait_until("two looks are stored", || {
            files(&sandbox).iter().any(|file| file.metadata().unwrap().len() > 2_400_000)
        });
        signal(&child, name);
        let output = child.wait_with_output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.code() == Some(3) && text.contains("interrupted") && text.contains("risk is 0."),
            "{text}"
        );
        assert_eq!(usage(&sandbox, "claim.toml --tolerance 3%")[1], 0);
    }
}

#[test]
fn a_dry_run_forecasts_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("claim.toml", PROGRAM);
    let text =
        sandbox.expect(0, "verify claim.toml --dry-run --tolerance 0.2% --budget 0.5 --store store --slurm 8").stdout;
    assert!(text.contains("on 8") && text.contains(" MB") && text.contains("needs --budget"), "{text}");
    assert!(!sandbox.path("store").exists());
}
