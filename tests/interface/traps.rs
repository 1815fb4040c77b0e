//! Faults that well-known numerical tools have shipped, each with its right value.

use ddcheck::Verdict;
use ddcheck::nalgebra::{DMatrix, DVector};

use crate::sandbox::{self, LINEAR, Sandbox, verify, with_theory};

#[track_caller]
fn assert_value(expression: &str, expected: f64, relative_error: f64) {
    let found = sandbox::evaluate("", expression);
    assert!((found - expected).abs() <= relative_error * expected.abs(), "{expression} is {found}");
}

/// Asserts that a program sets `holds` in each of 1024 trials.
#[track_caller]
fn assert_always(program: &str) {
    let record = verify(&format!("[simulate]\nprogram = '''\n{program}'''\n[[check]]\nquantity = 'holds'\nalways = 1"));
    assert_eq!(record.verdict, Verdict::Confirmed, "{program}");
}

#[test]
fn the_svd_of_a_rank_deficient_matrix() {
    assert_value("svdvals(ones(5, 5))[1]", 5.0, 1e-14);
    assert_always(
        "X = randn(20, 3) @ randn(3, 10)\nholds = abs(sumsq(svdvals(X))/sumsq(X) - 1) < 1e-12 and norm(X @ pinv(X) @ X - X) < 1e-11",
    );
}

#[test]
fn the_cut_off_keeps_the_peak() {
    assert_value("lstsq(diag([1, 1e-7]), [1, 1])[2]", 1e7, 1e-12);
}

#[test]
fn the_cut_off_does_not_invert_round_off() {
    assert_always("X = (eye(8) - 1/8) @ randn(8, 30)\nholds = rank(X) == 7 and norm(lstsq(X, randn(8))) < 1e3");
}

#[test]
fn the_gram_route_loses_no_digits() {
    assert_value("lstsq(hcat([1, 1e-8, 0], [1, 0, 1e-8]), [3, 1e-8, 2e-8])[2]", 2.0, 1e-7);
    let solution = ddcheck::least_squares(
        &DMatrix::from_vec(3, 2, vec![1.0, 1e-8, 0.0, 1.0, 0.0, 1e-8]),
        &DVector::from_vec(vec![3.0, 1e-8, 2e-8]),
    );
    assert!((solution - DVector::from_vec(vec![1.0, 2.0])).norm() < 1e-7);
}

#[test]
fn the_gram_route_invents_no_rank() {
    let values = "svdvals(hcat([1, 2, 3], [2, 1, 1], [3, 3, 4]))";
    assert_value(&format!("{values}[1]"), 7.20971511, 1e-8);
    assert_value(&format!("{values}[2]"), 1.42126986, 1e-8);
    assert!(sandbox::evaluate("", &format!("{values}[3]")) < 1e-14);
}

#[test]
fn an_intercept_is_what_the_program_says_and_models_say_they_have_none() {
    let design = "hcat([1, 0], [0, 2], [0, 0])";
    assert_value(&format!("lstsq((eye(2) - 1/2) @ {design}, [-1, 1])[1]"), -0.4, 1e-12);
    assert_value(&format!("lstsq(hcat({design}, ones(2)), [1, 3])[4]"), 7.0 / 9.0, 1e-12);
    assert!(verify(&with_theory(LINEAR, sandbox::EXACT)).model.conventions.concat().contains("no intercept"));
}

#[test]
fn the_ridge_is_on_the_mean_loss() {
    // The constant polynomial is a column of four ones, and the norm of its map to w is w/2.
    let claim = "compare = ['pseudoinverse_norm']\nsimulate.aliasing = { samples = 4, modeled = 1, unmodeled = 0, basis = 'chebyshev', ridge = 1 }";
    assert_eq!(verify(&with_theory(claim, "pseudoinverse_norm = 0.5/2")).verdict, Verdict::Confirmed);
    assert_eq!(verify(&with_theory(claim, "pseudoinverse_norm = 0.8/2")).verdict, Verdict::Refuted);
}

#[test]
fn a_fixed_point_converges_next_to_the_pole() {
    let theory = "theory.program = '''\nK = effective_ridge(eye(100), 99, 0)\ng = 100/(1 + K)^2/99\n'''";
    assert!((sandbox::evaluate(theory, "(K^2/(1 + K)^2 + g/4)/(1 - g)") - 24.76).abs() < 1e-8);
}

#[test]
fn quantiles_at_large_degrees_of_freedom() {
    assert!((ddcheck_verdict::Level::with_tail(0.025).student(10_000_001) - 1.959964).abs() < 1e-6);
}

#[test]
fn far_quantiles() {
    assert_value("root(x -> chi2_cdf(x, 1) - 1e-6, 0, 1)", 1.5708e-12, 1e-4);
}

#[test]
fn the_atom_of_marchenko_pastur() {
    assert_value("mp_integral(x -> x == 0, 2)", 0.5, 1e-12);
    assert_value("mp_integral(x -> 1/x, 0.5)", 2.0, 1e-9);
}

#[test]
fn the_moments_of_marchenko_pastur_are_narayana_polynomials() {
    for c in [0.01, 0.999, 1.0, 2.0, 50.0] {
        assert_value(&format!("mp_integral(x -> x^3, {c})"), 1.0 + 3.0 * c + c * c, 1e-10);
    }
    assert_value("mp_integral(x -> 1/x, 0.99)", 100.0, 1e-9);
    let claim = "simulate.program = 'risk = 1'\ntheory.program = 'risk = mp_integral(x -> 1/x, 1)'";
    assert!(sandbox::refusal(claim).contains("did not converge"));
}

#[test]
fn a_mask_stays_one_from_the_setup_to_a_trial() {
    let claim = "setup.program = 'm = seq(3) > 0'\nsimulate.program = 'risk = sum(seq(3)[m])'";
    assert_eq!(verify(&with_theory(claim, "risk = 6")).verdict, Verdict::Confirmed);
}

#[test]
fn a_parallel_sum_does_not_depend_on_the_threads() {
    let sandbox = Sandbox::new();
    let [one, eight] =
        [1, 8].map(|threads| sandbox.expect(0, &format!("verify isotropic/exact --json --threads {threads}")).stdout);
    assert_eq!(one, eight);
}

#[test]
fn claims_verified_at_once_share_one_pool() {
    static THREADS: std::sync::Mutex<Vec<std::thread::ThreadId>> = std::sync::Mutex::new(Vec::new());
    let trial = |_: &_, _: &mut _| {
        let (mut seen, own) = (THREADS.lock().unwrap(), std::thread::current().id());
        if rayon::current_thread_index().is_some() && !seen.contains(&own) {
            seen.push(own);
        }
        [1.0]
    };
    let claim = ddcheck::Claim::new("threads").simulator(["risk"], trial).theory("risk", |_| 1.0);
    std::thread::scope(|scope| (0..16).for_each(|_| _ = scope.spawn(|| claim.assert())));
    assert!((1..=rayon::current_num_threads()).contains(&THREADS.lock().unwrap().len()));
}

#[cfg(target_os = "linux")]
#[test]
fn the_command_stays_within_its_allocation() {
    use std::io::Read;
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("simulate isotropic/exact --trials 1000000000");
    let mut child = command.env("SLURM_CPUS_PER_TASK", "1").stdout(std::process::Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 4096]).unwrap();
    let threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count();
    drop(child.stdout.take());
    child.wait().unwrap();
    assert_eq!(threads, 2, "the main thread, which waits, and one worker");
}

#[test]
fn a_failed_trial_is_named_and_never_dropped() {
    for (failure, cause) in [("sqrt(-1)", ""), ("root(x -> 1, 0, 1)", "does not change sign")] {
        let record = verify(&with_theory(
            &format!("simulate.program = 'risk = if(uniform() < 0.001, {failure}, 1)'"),
            "risk = 1",
        ));
        let reason = record.reason.unwrap();
        assert!(
            record.verdict == Verdict::Inconclusive
                && reason.contains("the first being trial")
                && reason.contains(cause),
            "{reason}"
        );
    }
}
