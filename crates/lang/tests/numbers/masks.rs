//! Comparisons as indices.

use ddcheck_lang::ErrorKind;

use crate::{assert_refused, evaluate, evaluate_within};

const ARRAYS: &str = "x = [3, -1, 2, -5]\nX = [[1, -2], [-3, 4], [5, 6]]\nm = x > 0\n";

#[track_caller]
fn assert_entries(cases: &[(&str, &[f64])]) {
    for (text, expected) in cases {
        assert_eq!(evaluate(&format!("{ARRAYS}{text}")), *expected, "{text}");
    }
}

#[test]
fn a_comparison_selects() {
    assert_entries(&[
        ("x[x > 0]", &[3.0, 2.0]),
        ("x[not m]", &[-1.0, -5.0]),
        ("x[m and x < 3 or x < -2]", &[2.0, -5.0]),
        ("X[X[:, 1] > 0, :]", &[1.0, 5.0, -2.0, 6.0]),
        ("X[:, X[1, :] < 0]", &[-2.0, 4.0, 6.0]),
        ("rows(cols(X, m[1:2]), X[:, 2] > 0)", &[-3.0, 5.0]),
        ("X[X > 0]", &[1.0, 4.0, 5.0, 6.0]),
        ("x[m] = 0\nx", &[0.0, -1.0, 0.0, -5.0]),
        ("x[m] = [7, 8]\nx", &[7.0, -1.0, 8.0, -5.0]),
        ("X[X < 0] = [7, 8]\nX", &[1.0, 8.0, 5.0, 7.0, 4.0, 6.0]),
    ]);
}

#[test]
fn a_mask_that_holds_everywhere_is_not_the_first_index() {
    for mask in [
        "all",
        "all*all",
        "max(m, not m)",
        "vcat(all[1:3], 1)",
        "hcat(all, m).T[1, :]",
        "if(m, m, all)",
        "same(all)",
        "map(t -> t < 9, x)",
        "[1 < 2, 2 < 3, 3 < 4, not 0]",
    ] {
        assert_entries(&[(&format!("all = x < 9\nsame(a) = a\nx[{mask}]"), &[3.0, -1.0, 2.0, -5.0])]);
    }
    assert_entries(&[("m[2] = 1\nx[m]", &[3.0, -1.0, 2.0])]);
}

#[test]
fn numbers_stay_indices_and_a_mask_counts_as_numbers() {
    assert_entries(&[
        ("x[ones(4)]", &[3.0; 4]),
        ("x[1 + m]", &[-1.0, 3.0, -1.0, 3.0]),
        ("m[1] = 3\nx[m[[1, 3]]]", &[2.0, 3.0]),
        ("[m @ x, sum(diag(m) @ x), sum(-m), mean(m)]", &[5.0, 5.0, -2.0, 0.5]),
    ]);
}

#[test]
fn an_empty_selection_has_a_sum_but_no_mean() {
    assert_entries(&[("[sum(x[x > 9]), length(x[x > 9])]", &[0.0, 0.0])]);
    for text in ["mean(x[x > 9])", "max(x[x > 9])", "x[sqrt(x) > 0]"] {
        assert_eq!(evaluate_within(&format!("{ARRAYS}{text}"), 1e6).unwrap_err().kind(), ErrorKind::Numerical);
    }
}

#[test]
fn a_mask_of_another_shape_is_refused() {
    assert_refused(&[
        ("seq(4)[seq(3) > 0]", "has 3 entries, but selects among 4"),
        ("ones(2, 3)[ones(3, 2) > 0]", "is 3 × 2"),
        ("seq(4)[2 > 1]", "one condition"),
        ("x = seq(4)\nx[x > 1] = [1, 2]\nx", "does not fit"),
    ]);
}
