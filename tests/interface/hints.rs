//! A slip is named only if it fits.

use crate::sandbox::{EXACT, LINEAR, verify, with_theory};

fn hints(claim: &str, theory: &str) -> String {
    let record = verify(&with_theory(claim, theory));
    assert_eq!(record.verdict, ddcheck::Verdict::Refuted, "{record}");
    record.hints.join("\n")
}

#[test]
fn each_usual_slip_is_named() {
    let program = "params = { n = 30, sigma = 0.5 }\nsweep.d = [5, 10]\nsimulate.program = 'risk = sumsq(lstsq(randn(n, d), sigma*randn(n)))'";
    let ratio = LINEAR.replace("n = 30", "n = 3000\nc = 'd/n'").replace("[5, 10]", "[500, 1000]");
    let ridge = format!("{}ridge = 'lam'", ratio.replace("n = 3000", "n = 3000\nlam = 0.2"));
    let ridge_risk = "risk = mp_integral(x -> (L^2 + sigma^2*c*x)/(x + L)^2, c)";
    for (claim, theory, words) in [
        (LINEAR, format!("{EXACT} + sigma^2"), "test error"),
        (program, format!("{EXACT} + sigma^2"), "test error"),
        (LINEAR, EXACT.replace("sigma^2", "sigma"), "sigma^2 in place of sigma"),
        (&ratio, "risk = sigma^2/abs(c - 1)".into(), "1/c in place of c"),
        (LINEAR, "risk = sigma^2 * n/abs(d - n - 1)".into(), "swapped"),
        (&ridge, format!("L = lam/n\n{ridge_risk}"), "lam*n in place of lam"),
        (LINEAR, format!("{EXACT} * 3"), "times 0.33"),
        (LINEAR, "risk = sigma^2 * d/(n - d)".into(), "only in the limit"),
        (program, "risk = sigma^2 * d/(n - d + 2)".into(), "only in the limit"),
    ] {
        let hints = hints(claim, &theory);
        assert!(hints.contains(words), "{theory}: {hints}");
    }
}

#[test]
fn a_formula_that_is_simply_wrong_gets_no_hint() {
    assert_eq!(hints(LINEAR, "risk = sigma^2 * (d/n)^3 * 7"), "");
    assert_eq!(hints(&LINEAR.replace("[5, 10]", "[5]"), "risk = 0.0777"), "");
}
