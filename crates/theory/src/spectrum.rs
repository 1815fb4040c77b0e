//! The self-consistent ridge of a covariance spectrum.

use nalgebra::DMatrix;

const MAX_STEPS: usize = 2000;

/// The eigenvalues of a symmetric matrix, with round-off around zero removed.
pub(crate) fn eigenvalues(size: usize, entries: &[f64]) -> Vec<f64> {
    if size == 0 {
        return Vec::new();
    }
    let values = DMatrix::from_column_slice(size, size, entries).symmetric_eigenvalues();
    let noise = size as f64 * f64::EPSILON * values.amax();
    values.iter().map(|&value| if value.abs() <= noise { 0.0 } else { value }).collect()
}

/// The `κ ≥ 0` with `κ − ridge = (κ/samples)·Σ sᵢ/(sᵢ + κ)`, continuous at `ridge = 0`.
///
/// The difference of the two sides is convex in κ, so Newton's steps from above fall
/// monotonically onto the largest root. They end when they stop falling, not when they are small:
/// next to the pole a small step is no sign of convergence.
pub fn effective_ridge(spectrum: &[f64], samples: f64, ridge: f64) -> Option<f64> {
    let positive = || spectrum.iter().filter(|&&value| value > 0.0);
    if ridge == 0.0 && positive().count() as f64 <= samples {
        return Some(0.0);
    }
    let mut kappa = ridge + positive().sum::<f64>() / samples;
    for _ in 0..MAX_STEPS {
        let (mut squares, mut products) = (0.0, 0.0);
        for value in positive() {
            let inverse = (value + kappa).recip();
            squares += (value * inverse).powi(2);
            products += value * kappa * inverse * inverse;
        }
        let next = (samples * ridge + kappa * products) / (samples - squares);
        if next >= kappa {
            return Some(kappa);
        }
        if next.is_nan() || next < 0.0 {
            return None;
        }
        kappa = next;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_isotropic_spectrum_solves_a_quadratic() {
        for (samples, ridge) in [(999.0, 0.0), (10.0, 0.0), (1000.0, 1e-9), (3000.0, 0.1), (500.0, 1e6)] {
            let b: f64 = 1000.0 / samples - 1.0 + ridge;
            let expected = (b + (b * b + 4.0 * ridge).sqrt()) / 2.0;
            let found = effective_ridge(&[1.0; 1000], samples, ridge).unwrap();
            assert!((found / expected - 1.0).abs() < 1e-8, "{found} against {expected}");
        }
    }

    #[test]
    fn zero_eigenvalues_do_not_count_as_features() {
        assert_eq!(effective_ridge(&eigenvalues(3, &[1.0; 9]), 2.0, 0.0), Some(0.0));
    }
}
