//! The Marchenko–Pastur law.

use std::f64::consts::PI;

use ddcheck_lang::integrate;

/// The limit of the mean of `f` over the `d` eigenvalues of `XᵀX/n` at `ratio = d/n`, or `None`
/// if the integral does not settle. Past a ratio of 1, a share `1 − 1/ratio` of them is zero.
pub fn marchenko_pastur_mean<E>(mut f: impl FnMut(f64) -> Result<f64, E>, ratio: f64) -> Result<Option<f64>, E> {
    let atom = if ratio > 1.0 { (1.0 - ratio.recip()) * f(0.0)? } else { 0.0 };
    let root = ratio.sqrt();
    // In this angle the density is smooth at both edges, and x has no cancellation near zero.
    let weighted = |angle: f64| {
        let x = (1.0 - root).powi(2) + 4.0 * root * (angle / 2.0).sin().powi(2);
        Ok(f(x)? * 2.0 * angle.sin().powi(2) / (PI * x))
    };
    Ok(integrate(weighted, 0.0, PI)?.map(|bulk| bulk + atom))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean(f: fn(f64) -> f64, ratio: f64) -> Option<f64> {
        marchenko_pastur_mean(|x| Ok::<_, ()>(f(x)), ratio).unwrap()
    }

    #[test]
    fn moments_are_narayana_polynomials() {
        for c in [0.01, 0.5, 0.999, 1.0, 2.0, 50.0] {
            assert!((mean(|_| 1.0, c).unwrap() - 1.0).abs() < 1e-10);
            assert!((mean(|x| x.powi(3), c).unwrap() / (1.0 + 3.0 * c + c * c) - 1.0).abs() < 1e-10);
        }
    }

    #[test]
    fn a_divergent_mean_is_not_a_number() {
        assert!((mean(f64::recip, 0.99).unwrap() - 100.0).abs() < 1e-7);
        assert_eq!(mean(f64::recip, 1.0), None);
    }
}
