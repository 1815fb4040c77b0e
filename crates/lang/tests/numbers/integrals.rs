//! Integrals and minima of functions with features that a grid would miss.

use crate::{assert_agree, assert_refused};

#[test]
fn windows_steps_and_kinks_are_found() {
    assert_agree(&[
        ("gauss_expect(z -> abs(z - 1) < 1e-6)", "2e-6*normal_pdf(1)"),
        ("gauss_expect(z -> z^2 - 2*z + 1 < 1e-6)", "normal_cdf(1.001) - normal_cdf(0.999)"),
        ("gauss_expect(z -> z > 2 and z < 2.0001)", "normal_cdf(2.0001) - normal_cdf(2)"),
        ("gauss_expect(z -> relu(1e-5 - abs(z - 2)))", "1e-10*normal_pdf(2)"),
        ("gauss_expect(z -> z > 30)", "normal_cdf(-30)"),
        ("integral(x -> (x - 1000)*(x - 1001)*(x - 1002) < 0 and x > 1000.5, 0, 1e6)", "1"),
        ("integral(x -> sin(1000*x) > 0.9999, 0, 2*pi)", "2*acos(0.9999)"),
        ("integral(x -> mod(x, 1) < 1e-4, 0, 100)", "0.01"),
        ("integral(x -> floor(x)*exp(-x), 0, inf)", "1/expm1(1)"),
        ("gauss_expect(z -> root(t -> t - (abs(z - 1) < 1e-5), -1, 2))", "2e-5*normal_pdf(1)"),
    ]);
}

#[test]
fn a_second_mode_is_found_at_any_place_and_scale() {
    for (place, scale) in [(1e3, 1.0), (1e6, 1.0), (-1e4, 1e-2), (1e20, 1e18), (1e-20, 1e-22), (37.3, 1e-5)] {
        for (shape, mass) in [
            ("normal_pdf(u)", "1"),
            ("exp(-u^2)", "sqrt(pi)"),
            ("exp(-abs(u))", "2"),
            ("1/(1 + u^2)", "pi"),
            ("tanh(u) - tanh(u - 1)", "2"),
        ] {
            let density = format!("normal_pdf(x) + f((x - {place:e})/{scale:e})/{scale:e}");
            assert_agree(&[(&format!("f(u) = {shape}\nintegral(x -> {density}, -inf, inf)"), &format!("1 + {mass}"))]);
        }
    }
}

#[test]
fn ends_and_tails_are_followed() {
    assert_agree(&[
        ("integral(x -> 1 + 1e9*exp(-1e9*x), 0, 1)", "2"),
        ("integral(x -> 1 + 1e7*x^(1e7 - 1), 0, 1)", "2"),
        ("integral(x -> exp(-log(x)/2 - log1p(-x)/2), 0, 1)", "pi"),
        ("integral(x -> 1/sqrt(abs(x - 1)), 0, 2)", "4"),
        ("integral(x -> x^-1.2, 1, inf)", "5"),
        ("integral(x -> exp(x)/(1 + exp(x))^2, -inf, inf)", "1"),
        ("integral(x -> exp(-1/x)/x^4, 0, inf)", "2"),
        ("integral(x -> exp(x), 0, -inf)", "-1"),
    ]);
}

#[test]
fn round_off_is_not_taken_for_kinks() {
    assert_agree(&[
        ("integral(x -> 1 + max(0, 1 - sin(x)^2 - cos(x)^2), 0, 3)", "3"),
        ("integral(x -> abs(sigmoid(x) - 1 + sigmoid(-x - 1)), -40, 40)", "1"),
    ]);
}

#[test]
fn an_inner_integral_hides_nothing_from_the_outer_one() {
    assert_agree(&[
        ("integral(x -> integral(y -> (x - 1)^2 + (y - 2)^2 < 1e-4, -9, 9), -9, 9)", "pi*1e-4"),
        ("integral(x -> integral(y -> y < x and y < 2 - x and y > 0.999, -5, 5), -5, 5)", "1e-6"),
        ("integral(x -> integral(y -> normal_pdf(y - x)*normal_pdf(y - 1000), -inf, inf), -inf, inf)", "1"),
        ("gauss_expect(x -> gauss_expect(y -> abs(x - y)))", "2/sqrt(pi)"),
    ]);
}

#[test]
fn an_integral_without_eight_digits_says_why() {
    assert_refused(&[
        ("gauss_expect(z -> abs(z - 1) < 1e-13)", "too narrow"),
        ("gauss_expect(x -> gauss_expect(z -> abs(z - 1) < 1e-13))", "too narrow"),
        ("integral(x -> normal_pdf(x) + normal_pdf(x - 1e30), -inf, inf)", "too narrow"),
        ("integral(x -> exp(x)/(1 + exp(x))^2 + normal_pdf(x - 1000), -inf, inf)", "NaN"),
        ("integral(x -> 1/(x - 0.3), 0, 1)", "did not converge"),
        ("integral(x -> 1/x, 1, inf)", "does not vanish"),
        ("integral(x -> sin(x)/x, 0, inf)", "too often"),
        ("gauss_expect(z -> exp(z^2/2))", "did not converge"),
    ]);
}

#[test]
fn the_least_of_several_minima_is_found() {
    assert_agree(&[
        ("argmin(x -> (x - 1)^2/100 - exp(-1e8*(x - 7)^2), -10, 10)", "7"),
        ("argmin(x -> min((x - 1)^2, 1e6*(x - 3.3)^2 - 0.01), 0, 10)", "3.3"),
        ("argmin(x -> (x - 1)^2*((x + 1)^2 + 0.01), -1000, 1001)", "1"),
        ("argmin(x -> (x + 1)^2*((x - 1)^2 + 0.01), -1000, 1001)", "-1"),
        ("argmin(x -> (x - 3)^2/1000 - cos(50*(x - 3)), 0, 10)", "3"),
        ("argmin(x -> (x - 0.5001)^2 + 0*abs(x - 0.5), 0, 1)", "0.5001"),
        ("argmin(x -> -x, 1, 2)", "2"),
    ]);
}
