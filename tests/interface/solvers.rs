//! The solvers of the theory crate, against values computed elsewhere in high precision.

use crate::sandbox::{evaluate, refusal};

const DEFINITIONS: &str = "
[theory]
program = '''
iso(d) = spectrum(1, d, 1)
two = spectrum([1, 0.1], [50, 150], [0.8, 0.2])
steep = spectrum([1, 1e-6, 1e-12], [40, 40, 120], [1, 0, 0])
blocks = spectrum([1, 1e-3, 1e-6], [30, 30, 140], [1, 0, 0])
spiked = spectrum([10, 0.1], [2, 798], [1, 0])
scales = spectrum([1, 0.001], [70, 10], [1, 1])
tangent(rho) = (2*rho*acos(-rho) + sqrt(1 - rho^2))/(2*pi)
s = max(0, sphere_coefficients(tangent, 20, 8))
m = sphere_multiplicities(20, 8)
sphere = spectrum(s, m, vcat(0, 1, 0.5, zeros(6)))
relus = sphere_coefficients(rho -> relu(sqrt(40)*rho), 40, 8)^2
seen(c) = 100 * (0.6*min(c/0.05, 1) + 0.4*max(c - 0.05, 0)/0.95)
error(c) = logistic_error(c, sqrt(seen(c)), sqrt(100 - seen(c)))
'''";

/// Each value must match to one unit of its last digit, or to 1e-8.
#[track_caller]
fn assert_values(definitions: &str, cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let (found, value): (f64, f64) = (evaluate(definitions, expression), expected.parse().unwrap());
        let (digits, exponent) = expected.split_once('e').unwrap_or((expected, "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
        let unit = if decimals == 0 { 1e-12 } else { 10_f64.powi(exponent.parse::<i32>().unwrap() - decimals) };
        let allowed = unit.max(1e-8 * value.abs());
        assert!(found == value || (found - value).abs() <= allowed, "{expression} is {found}, not {expected}");
    }
}

#[test]
fn the_spectral_solver_matches_its_table() {
    for (problem, ridge, width, values) in [
        ("iso(50)", 0.0, "inf", ["0", "0.250000000", "0.125000000", "1.25000000"]),
        ("iso(200)", 0.0, "inf", ["0.500000000", "0.250000000", "0", "0.750000000"]),
        ("iso(100)", 0.01, "inf", ["0.0499376169", "1.12968263", "0.0129362773", "1.98937040"]),
        ("iso(25)", -0.1, "inf", ["0.0407890861", "0.128129636", "0.210550060", "1.49735538"]),
        ("two", 0.0, "inf", ["0.223810241", "0.354286145", "0", "2.98072999"]),
        ("two", 0.1, "inf", ["0.266600171", "0.136201085", "0.0550698371", "1.22067382"]),
        ("two", -0.01, "inf", ["0.226640190", "0.472958579", "0.00506899358", "3.88147638"]),
        ("two", 0.0, "50", ["0.981413452", "0.250000000", "0.370353363", "1.68730898"]),
        ("two", 0.01, "100", ["0.789377966", "0.524503744", "0.0589560648", "5.03498212"]),
        ("two", 0.0, "150", ["0.696150401", "0.854286145", "0", "8.94218998"]),
        ("steep", 0.0, "inf", ["1.499934e-22", "1.24997000", "0", "5.00006000e10"]),
    ] {
        for (name, value) in ["bias", "variance", "train_error", "squared_norm"].into_iter().zip(values) {
            assert_values(DEFINITIONS, &[(&format!("spectral_{name}({problem}, 100, {ridge}, 0.25, {width})"), value)]);
        }
    }
}

#[test]
fn it_matches_the_special_cases() {
    assert_values(
        DEFINITIONS,
        &[
            ("effective_ridge(ones(100), 100, 0.01)", "0.105124922"),
            ("effective_ridge(ones(25), 100, -0.1)", "-0.141054583"),
            ("effective_ridge(vcat(ones(50), ones(150)/10), 100, 0)", "0.163104367"),
            ("effective_ridge(ones(3, 3), 2, 0)", "0"),
            ("spectral_risk(blocks, 30, 0, 0.25)", "3.96224333"),
            ("spectral_risk(blocks, 60, 0, 0.25)", "3.71842875"),
            ("spectral_risk(spiked, 50, -0.5, 0.01)", "0.0116987753"),
            ("spectral_risk(spectrum([11, 1, 0], [20, 180, 1], [10, 0, 1]/11), 100, 0, 0.25)", "0.503398767"),
            ("spectral_ensemble_bias(two, 100, 0, 0.25, 150)", "0.0925928233"),
            ("spectral_variance(spectrum(exp(-seq(600)/10), 1, 0), 100, 0, 1)", "9.00045383"),
            ("s[3]", "0.00112858489"),
            ("m[5]", "8645"),
            ("1 - sum(m*s)", "0.0377667607"),
            ("spectral_bias(sphere, 100, 0, 0.25, inf, 1 - sum(m*s))", "0.416985361"),
            ("spectral_variance(sphere, 100, 0.01, 0.25, inf, 1 - sum(m*s))", "0.0265613712"),
            (
                "spectral_risk(spectrum(relus, sphere_multiplicities(40, 8), seq(9) == 2), 120, 0, 0.25, 240, \
                 0.5 - dot(relus, sphere_multiplicities(40, 8)))",
                "0.524600731",
            ),
        ],
    );
}

#[test]
fn it_keeps_its_digits_next_to_the_pole_and_is_infinite_on_it() {
    assert_values(
        DEFINITIONS,
        &[
            ("spectral_risk(iso(100), 99, 0, 0.25)", "24.7600000"),
            ("spectral_risk(iso(100), 100, 1e-30, 0.25)", "1.25000000e14"),
            ("spectral_risk(iso(1e12), 1e12 - 1, 0, 1)", "9.99999999999e11"),
            ("spectral_risk(iso(100), 100, 0, 0.25)", "inf"),
            ("spectral_risk(iso(100), 100, 0, 0)", "0"),
            ("spectral_bias(two, 100, 0, 0, 100)", "inf"),
            ("spectral_squared_norm(iso(50), 100, 0, 0.25, 50)", "inf"),
        ],
    );
}

#[test]
fn no_solution_is_an_error_and_never_a_number() {
    for (expression, cause) in [
        ("spectral_risk(two, 100, -0.03, 0.25)", "must be above -0.02461180"),
        ("spectral_risk(two, 100, -0.01, 0.25, 300)", "negative ridge"),
        ("spectral_risk(spectrum([1e300, 1e-300], [10, 90], 1), 50, 0, 1)", "did not converge"),
        ("spectral_risk(spectrum([1, -1], 1, 1), 50, 0, 1)", "zero or more"),
        ("spectrum([1, 2], [1, 2, 3], 1)[1, 1]", "a vector of length 3"),
    ] {
        let error =
            refusal(&format!("simulate.program = 'risk = 1'\n{DEFINITIONS}\n[[check]]\nequals = '{expression}'"));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn gradient_flow_matches_its_table() {
    assert_values(
        DEFINITIONS,
        &[
            ("flow_risk(iso(50), 100, 1, 0.25)", "0.30793"),
            ("flow_risk(iso(100), 100, 10, 0.25)", "0.53056"),
            ("flow_train_error(iso(200), 100, 1, 0.25)", "0.07168"),
            ("flow_risk(scales, 100, 0.1, 0.1)", "1.83607"),
            ("flow_risk(scales, 100, 100, 0.1)", "3.34338"),
            ("flow_risk(scales, 100, 1e6, 0.1)", "0.40000"),
            ("flow_train_error(scales, 100, 1e4, 0.1)", "0.02465"),
            ("flow_risk(iso(100), 100, 1e6, 1)/mp_integral(x -> exp(-2e6*x) + expm1(-1e6*x)^2/x, 1)", "1.000000"),
        ],
    );
}

#[test]
fn gradient_flow_keeps_its_digits_at_long_times() {
    assert_values(
        DEFINITIONS,
        &[
            ("flow_train_error(iso(200), 100, 300, 0.25)", "8.65820e-50"),
            ("flow_train_error(iso(50), 100, 300, 0)", "1.42825e-27"),
            ("flow_risk(iso(50), 100, 300, 0)", "1.61859e-26"),
            ("flow_risk(iso(1e4), 100, 1e12, 0.25)", "0.99252525"),
        ],
    );
}

#[test]
fn round_off_is_not_an_eigenvalue() {
    assert_values(
        DEFINITIONS,
        &[
            ("spectral_variance(spectrum([1, 1e-17, -1e-17], 10, 0), 20, 0, 1)", "1.00000000"),
            ("effective_ridge([1, 1, 1e-17, -1e-17], 2, 0) == 0", "1"),
            ("effective_ridge(diag([1e20, 1, 1, 1]), 2, 0)", "2.00000000"),
            ("sphere_coefficients(tangent, 20, 8)[4] == 0", "1"),
            ("dot(sphere_coefficients(rho -> rho^3, 1e6, 12), sphere_multiplicities(1e6, 12))", "1.00000000"),
        ],
    );
}

#[test]
fn a_narrow_window_counts_under_each_law() {
    assert_values(
        "",
        &[
            ("mp_integral(x -> abs(x - 2) < 1e-5, 1)*pi", "1.00000000e-5"),
            ("sphere_coefficients(rho -> abs(rho - 0.3) < 1e-3, 3, 4)[2]", "3.00000000e-4"),
        ],
    );
}

#[test]
fn the_columns_of_a_table_may_be_in_any_units() {
    let definitions = "
[theory]
program = '''
W = sin(outer(seq(20), seq(30))^2)
y = W[:, 1] + W[:, 2] + W[:, 3] + cos(seq(20)^3)/4
W[:, 2] = 1e9*W[:, 2]
X = W[:, 1:5]
'''";
    assert_values(
        definitions,
        &[
            ("omniscient_error(X, y, 10, 0.001)", "0.049336733"),
            ("finite_table_error(X, y, 10, 0.001)", "0.065912678"),
            ("omniscient_error(W, y, 10, 0.001)", "0.38606546"),
            ("finite_table_error(W, y, 10, 0.001)", "0.77231446"),
            // A copy of a column that the ridge does not shrink changes nothing.
            ("row_wise_error(hcat(X, X[:, 2]), y, 10, 0.001)/row_wise_error(X, y, 10, 0.001)", "1.00000"),
        ],
    );
}

#[test]
fn logistic_regression_matches_its_table() {
    assert_values(
        DEFINITIONS,
        &[
            ("separability_threshold(0, 0)", "0.500000"),
            ("separability_threshold(1, 0)", "0.438939"),
            ("separability_threshold(5, 0)", "0.185052"),
            ("error(0.02)", "0.3493"),
            ("error(0.05)", "0.2390"),
            ("error(0.2)", "0.2613"),
            ("error(0.3)", "0.2975"),
            ("error(0.6)", "0.2938"),
            ("error(1)", "0.2770"),
            ("logistic_margin(1, 10, 0)", "0.7719"),
            ("logistic_margin(0.1, 1, 0)", "0"),
            ("logistic_error(0.2, 0, 1)", "0.500000"),
            // With ample samples it is the Bayes error.
            ("logistic_error(1e-9, 1, 0)", "0.325143"),
            // At the threshold, the error equals the threshold.
            ("logistic_error(separability_threshold(2, 0), 2, 0)", "0.344930"),
        ],
    );
}

#[test]
fn table_predictions_match_their_table() {
    let definitions = "
data.dataset = 'diabetes'
[theory]
program = '''
Z = standardize(X)
t = standardize(y)
F = Z
for i in 1:10 { F = hcat(F, Z[:, i:10] * outer(Z[:, i], ones(11 - i))) }
F = standardize(hcat(F[:, 1:20], F[:, 22:65]))/8
'''";
    assert_values(
        definitions,
        &[
            ("sum(X)", "276404.2336"),
            ("omniscient_error(Z/sqrt(10), t, 20, 1e-3/20)", "0.9419"),
            ("finite_table_error(Z/sqrt(10), t, 20, 1e-3/20)", "0.9641"),
            ("row_wise_error(Z/sqrt(10), t, 20, 1e-3/20)", "1.050"),
            ("omniscient_error(F, t, 64, 1e-3/64)", "1.9993"),
            ("finite_table_error(F, t, 64, 1e-3/64)", "2.3680"),
            ("row_wise_error(F, t, 64, 1e-3/64)", "3.517"),
            ("row_wise_error(F, t, 32, 1e-3/32)", "2.938"),
            ("row_wise_error(F, t, 64, 1/64)", "0.6408"),
            // Columns of zeros change nothing, but take the route for wide tables.
            (
                "row_wise_error(hcat(Z[1:30, :], zeros(30, 25)), t[1:30], 9, 0.1)/row_wise_error(Z[1:30, :], t[1:30], 9, 0.1)",
                "1.00000",
            ),
        ],
    );
    assert_values(
        "data.dataset = 'mtcars'",
        &[("sum(y)", "642.900"), ("sum(X[:, 2])", "7383.100"), ("length(X)", "320")],
    );
}

#[test]
fn polynomial_risks_match_their_table() {
    let definitions = "
[theory]
program = '''
f(x) = 2*x + cos(25*x)
even = (seq(15) - 8)/7
q = gauss_nodes(300)
bias(Q, X, nodes, cutoff) = sum(gauss_weights(300)/2 * (Q @ (pinv(X, cutoff) @ f(nodes)) - f(q))^2)
'''";
    assert_values(
        definitions,
        &[
            ("bias(legendre(q, 15), legendre(even, 15), even, 1e-15)", "2158.7"),
            ("bias(legendre(q, 30), legendre(even, 30), even, 1e-15)", "0.40903"),
            ("bias(chebyshev(q, 200), chebyshev(even, 200), even, 1e-15)", "1.7156"),
            ("bias(monomials(q, 30), monomials(even, 30), even, 1e-15)", "3.1744e5"),
            ("bias(monomials(q, 15), monomials(even, 15), even, 1e-6)", "2.07"),
            ("bias(legendre(q, 15), legendre(gauss_nodes(15), 15), gauss_nodes(15), 1e-15)", "0.77892"),
            ("rank(legendre(even, 16)[:, 2:16], 1e-12)", "14"),
        ],
    );
}
