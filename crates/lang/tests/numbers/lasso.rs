//! The lasso at penalties where coordinate descent crawls.

use ddcheck_lang::ErrorKind;

use crate::{assert_agree, evaluate, evaluate_within};

const DATA: &str = "W = sin(outer(seq(20), seq(40))^1.5)\ny = cos(seq(20)^2)\n";

#[test]
fn the_optimality_conditions_hold_on_awkward_designs() {
    for design in ["W", "W[:, 1:12]", "hcat(W, W, zeros(20))", "sign(W)", "W[:, 1:5] @ W[1:5, :]", "1 + W/100"] {
        for penalty in [1e-1, 1e-3, 1e-5] {
            let found = evaluate(&format!(
                "{DATA}X = {design}\nb = lasso(X, y, {penalty})\npull = X.T @ (y - X @ b)/{penalty}
                [max(abs(pull)) - 1, max(abs((pull - sign(b))[b != 0]))]"
            ));
            assert!(found.iter().all(|excess| excess.abs() < 1e-5), "{design} at {penalty}: {found:?}");
        }
    }
}

#[test]
fn a_vanishing_penalty_gives_the_fit_of_least_absolute_norm() {
    let sparse = format!("{DATA}b = lasso(W, W[:, 3] - 2*W[:, 17], 1e-30)\n");
    assert_agree(&[(&format!("{sparse}sum(abs(b))"), "3"), (&format!("{sparse}b[17]"), "-2")]);
}

#[test]
fn its_work_is_charged_as_it_goes() {
    assert_eq!(evaluate_within(&format!("{DATA}lasso(W, y, 1e-9)"), 5e4).unwrap_err().kind(), ErrorKind::TooLarge);
}
