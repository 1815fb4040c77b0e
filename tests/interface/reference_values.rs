//! The catalogue's formulas, and the designs without randomness, against values computed elsewhere.

use crate::sandbox::{evaluate, verify};

/// The id of a claim, its parameters, an expression in its theory's names, and the value.
const FORMULAS: &[(&str, &str, &str, &str)] = &[
    ("isotropic/pole", "c = 1.025, r = 'sqrt(2)', sigma = 0.5", "risk", "10.04878049"),
    ("isotropic/pole", "c = 0.9, r = 1, sigma = 0.5", "risk", "2.250000000"),
    ("isotropic/exact", "n = 40, d = 20, r = 'sqrt(2)', sigma = 0.5", "risk", "0.2631578947"),
    ("isotropic/exact", "n = 40, d = 80, r = 'sqrt(2)', sigma = 0.5", "risk", "1.256410256"),
    ("isotropic/median-at-pole", "n = 40, d = 36, r = 'sqrt(2)', sigma = 0.5", "median", "2.029693581"),
    ("isotropic/median-at-pole", "n = 40, d = 40, r = 'sqrt(2)', sigma = 0.5", "median", "21.58357163"),
    ("isotropic/median-at-pole", "n = 40, d = 41, r = 'sqrt(2)', sigma = 0.5", "median", "7.138384492"),
    ("isotropic/ridge", "c = 0.5, lambda = 0.1, r = 'sqrt(2)', sigma = 0.5", "risk", "0.2113062096"),
    ("isotropic/ridge", "c = 1, lambda = 0.1, r = 'sqrt(2)', sigma = 0.5", "squared_norm", "1.516678801"),
    ("isotropic/ridge", "c = 2, lambda = 0.25, r = 'sqrt(2)', sigma = 0.5", "train_error", "0.04384763242"),
    ("isotropic/optimal-ridge", "c = 2, lambda = 0.25, r = 'sqrt(2)', sigma = 0.5", "risk", "1.175390530"),
    ("mixture/pole", "c = '40/78', pi = 0.5, sigma = 1, C = 1", "risk", "19.51250000"),
    ("mixture/exact", "n = 160, d = 40, pi = 0.5, sigma = 1, C = 1", "risk", "0.4941373377"),
    ("mixture/exact", "n = 100, d = 40, pi = 0.5, sigma = 1, C = 1", "risk", "1.961623318"),
    ("mixture/exact", "n = 60, d = 40, pi = 0.5, sigma = 1, C = 1", "risk", "2.010362294"),
    ("denoising/peak", "c = 0.8, mu = 0.5", "F", "1.618033989"),
    ("denoising/peak", "c = 1, mu = 2", "F", "1.030330086"),
    ("denoising/risk", "c = 0.5, mu = 1, d = 100, t = 200, s = 1", "d*risk", "1.200932087"),
    ("denoising/risk", "c = 2, mu = 1, d = 100, t = 50, s = 1", "squared_norm", "1.032153691"),
    ("denoising/bias", "c = 0.2, mu = 2, d = 100, n = 500, t = 500, s = 1", "train_error", "0.008452887366"),
    ("denoising/best-signal", "c = 0.5, mu = 1, d = 1000, n = 2000, t = 1, s = 1", "t_best(1)/n", "1.657"),
    ("aliasing/operator-norm", "n = 40, m = 36, u = 60", "aliasing_norm", "24.247"),
    ("aliasing/operator-norm", "n = 40, m = 120, u = 10", "aliasing_norm", "1.1830"),
    ("aliasing/pseudoinverse-norm", "n = 40, m = 20, u = 60", "pseudoinverse_norm", "0.5398"),
    ("aliasing/tracy-widom", "n = 80, m = 40, u = 120", "centre", "1.4014"),
    ("aliasing/frobenius", "n = 160, m = 80, u = 240", "aliasing_squared_frobenius", "243.038"),
    ("aliasing/median-at-threshold", "n = 1, u = 1", "x", "0.5448"),
    ("aliasing/fourier", "n = 8, m = 24, D = 32", "aliasing_norm^2", "0.333333333"),
    ("aliasing/chebyshev", "n = 7, m = 15, D = 32", "aliasing_norm^2", "1.500000000"),
    ("aliasing/legendre-threshold", "n = 8", "aliasing_norm", "1.000411438"),
];

/// Samples, modeled and unmodeled columns, further keys, a quantity and its value.
const DESIGNS: &[([usize; 3], &str, &str, &str)] = &[
    ([8, 4, 10], "basis = 'legendre', nodes = 'weighted_gauss'", "aliasing_norm", "1.015578"),
    ([8, 4, 9], "basis = 'legendre'", "aliasing_norm", "0.616412"),
    ([16, 16, 16], "basis = 'legendre'", "aliasing_norm", "1.11571"),
    ([8, 8, 8], "basis = 'legendre', nodes = 'chebyshev'", "aliasing_norm", "0.998736"),
    ([32, 32, 32], "basis = 'legendre', nodes = 'equispaced'", "aliasing_norm/1e6", "4.80306"),
    ([22, 8, 122], "basis = 'cluster'", "aliasing_norm", "13.9132"),
    ([22, 62, 68], "basis = 'cluster'", "pseudoinverse_norm", "0.8950"),
    ([22, 31, 99], "basis = 'cluster', noise_variance = 0.01", "risk", "2.3089"),
    ([22, 98, 32], "basis = 'cluster'", "rank", "21.000"),
];

#[track_caller]
fn assert_printed_as(value: f64, reference: &str, what: &str) {
    let decimals = reference.split_once('.').unwrap().1.len();
    assert_eq!(format!("{value:.decimals$}"), reference, "{what}");
}

#[test]
fn formulas_give_their_reference_values() {
    for (id, parameters, expression, reference) in FORMULAS {
        assert_printed_as(
            evaluate(&format!("params = {{ {parameters} }}\ntheory.include = '{id}'"), expression),
            reference,
            id,
        );
    }
}

#[test]
fn fixed_designs_give_their_reference_values() {
    for ([n, m, u], keys, quantity, reference) in DESIGNS {
        let model = format!("simulate.aliasing = {{ samples = {n}, modeled = {m}, unmodeled = {u}, {keys} }}");
        let record = verify(&format!("{model}\n[[check]]\nquantity = '{quantity}'\nat_most = 100"));
        assert_printed_as(record.checks[0].estimate, reference, &model);
    }
}
