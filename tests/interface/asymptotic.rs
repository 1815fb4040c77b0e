//! A limit is refuted only from sizes that are shown to be asymptotic.

use ddcheck::Verdict::{Confirmed, Refuted};
use ddcheck::{Claim, Options};

use crate::sandbox::{assert_verdict, program, refusal, verify};

fn limit(keys: &str, risk: &str, formula: &str) -> String {
    program(&format!("params.n = 20\nbudget = 1\nlimit = {{ grow = ['n'], {keys} }}"), risk, formula)
}

#[test]
fn a_gap_that_turns_refutes_nothing() {
    for turn in [100, 300, 1000, 3000, 10_000, 100_000] {
        for keys in ["proven = false", "proven = true"] {
            let risk = format!("1 + randn()/n + 5/n - ({turn}*n)^2/({turn} + n)^4 * 4");
            let record = verify(&limit(keys, &risk, "1"));
            assert_ne!(record.verdict, Refuted, "{risk}, {keys}\n{record}");
        }
    }
}

#[test]
fn nor_does_a_value_that_still_grows() {
    // The sum makes trials dear at large sizes, which leaves the ladder to itself.
    let risk = "sumsq(randn(2)) * n/(n + 1e6) + 0*sum(ones(n, n))";
    for keys in ["proven = false", "proven = true"] {
        let claim = limit(keys, risk, "2").replace("n = 20", "n = 4");
        assert_ne!(verify(&claim).verdict, Refuted, "{keys}");
    }
}

#[test]
fn a_plateau_is_left_for_larger_sizes_where_those_are_cheap() {
    let record = verify(&limit("proven = false", "1 + randn()/n + 0.2 * (n < 1e5)", "1"));
    assert_eq!(record.verdict, Confirmed, "{record}");
    assert_verdict(&limit("proven = false", "1 + randn()/n + 0.2 * (n < 1e5)", "1.2"), Refuted);
    let bounded = "1 + randn()/n + 0*[1, 2][1 + (n > 1e4)*2]";
    assert_verdict(&limit("proven = false", bounded, "1"), Confirmed);
}

#[test]
fn a_gap_that_opens_at_the_claimed_rate_does_refute() {
    for keys in ["proven = false", "proven = true"] {
        assert_verdict(&limit(keys, "1 + randn()/n + 2/n", "1.02"), Refuted);
    }
}

#[test]
fn what_the_setup_draws_is_noise() {
    let setup = "setup.program = 'teacher = 1 + randn()/sqrt(n)'\ntolerance = 0.1";
    let claim = |formula| format!("{setup}\n{}", limit("proven = false", "teacher + randn()/n", formula));
    for seed in 0..8 {
        let record = Claim::parse("setup", &claim("1")).unwrap().verify_with(&Options { seed, ..Options::default() });
        assert_eq!(record.unwrap().verdict, Confirmed);
    }
    assert_verdict(&claim("1.3"), Refuted);
    // A theory that reads the draw follows it from trial to trial, so the noise cancels.
    assert_verdict(&claim("teacher").replace("0.1", "0.005"), Confirmed);
    assert_verdict(&claim("1.02 * teacher").replace("0.1", "0.005"), Refuted);
}

#[test]
fn a_solver_cannot_reach_a_trial_through_the_setup() {
    let setup = "setup.program = 'f(x) = mp_integral(t -> t, x); moment = 2 * f(0.5)'";
    assert!(refusal(&program(setup, "moment", "2")).contains("a solver of the theory"));
    let model = format!("{setup}\nsimulate.linear = {{ samples = 9, features = 2, noise_variance = 'moment' }}");
    assert!(refusal(&format!("{model}\ntheory.program = 'risk = 1'")).contains("a solver of the theory"));
    assert_verdict(&program(setup, "2 + randn()/100", "moment"), Confirmed);
}

#[test]
fn a_draw_that_does_not_depend_on_the_size_is_made_once() {
    let claim = |formula| {
        format!("setup.program = 's = 1 + uniform(2)'\n{}", limit("proven = false", "s[1] + randn()/n", formula))
    };
    assert_verdict(&claim("s[1]"), Confirmed);
    assert_verdict(&claim("s[2]"), Refuted);
}
