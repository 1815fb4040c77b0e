//! Extreme scales, signs and NaN.

use crate::{assert_agree, assert_refused, evaluate};

#[test]
fn squares_may_leave_the_range_of_floats() {
    assert_agree(&[
        ("norm([3e-200, 4e-200])", "5e-200"),
        ("norm([3e200, 4e200])", "5e200"),
        ("chol(4e-200*eye(2))[1, 1]", "2e-100"),
        ("max_margin(1e-160*[[2, 1], [1, 2]])[1]", "1e160/3"),
    ]);
    assert_refused(&[("max_margin([[1e7, 0], [0, 1], [-1e7, 1.5]])", "only by a margin")]);
}

#[test]
fn fractions_and_signs_are_kept() {
    assert_agree(&[
        ("floor(1e12 + 0.7) - 1e12", "0"),
        ("ceil(0.07*1e12) - 7e10", "0"),
        ("mod(1, -3)", "-2"),
        ("argsort([0, -0])[1]", "1"),
        ("beta_cdf(1 - 2^-52, 1, 0.01)", "1 - 2^-0.52"),
    ]);
}

#[test]
fn nothing_turns_nan_into_a_number() {
    for text in
        ["nan^0", "1^nan", "nan < 1", "nan and 0", "max(nan, 1)", "min([1, nan])", "if(nan, 1, 2)", "digamma(-2)"]
    {
        assert!(evaluate(&format!("nan = sqrt(-1)\n{text}"))[0].is_nan(), "{text}");
    }
}

#[test]
fn underflow_is_not_a_root() {
    assert_agree(&[("root(x -> (x - 5)*exp(-x), 0, 1000)", "5"), ("root(x -> relu(x - 1), 0, 3)", "0")]);
    assert_refused(&[("root(x -> exp(-x), 0, 1000)", "underflows")]);
}
