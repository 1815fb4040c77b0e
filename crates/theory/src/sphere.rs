//! The spectrum of a function of the cosine between two points of a sphere.

use std::f64::consts::FRAC_PI_2;

use crate::quadrature::panels;

/// The number of independent harmonics of this degree on the unit sphere in `dimension` dimensions.
pub fn multiplicity(dimension: f64, degree: usize) -> f64 {
    let l = degree as f64;
    let choices = (1..degree).map(|k| (dimension - 2.0 + k as f64) / k as f64).product::<f64>();
    if degree == 0 { 1.0 } else { (2.0 * l + dimension - 2.0) / l * choices }
}

/// `E f(ρ)Pₗ(ρ)` for l from 0 to `degree`, where ρ is one coordinate of a uniform unit vector and
/// `Pₗ` the Gegenbauer polynomial with `Pₗ(1) = 1`. `f` may have a kink at ρ = 0 and at ±1.
pub fn coefficients<E>(mut f: impl FnMut(f64) -> Result<f64, E>, dimension: f64, degree: usize) -> Result<Vec<f64>, E> {
    // In the latitude the density is a power of the cosine, and nothing past 12 deviations counts.
    let reach = FRAC_PI_2.min((12.0 + 2.0 * (degree as f64).sqrt()) / (dimension - 2.0).sqrt());
    let (mut sums, mut mass) = (vec![0.0; degree + 1], 0.0);
    for (latitude, weight) in panels(-reach, reach, 2 * (3 + degree / 8)) {
        let (rho, weight) = (latitude.sin(), weight * latitude.cos().powf(dimension - 2.0));
        mass += weight;
        let value = weight * f(rho)?;
        let (mut polynomial, mut next) = (1.0, rho);
        for (l, sum) in (1..).map(f64::from).zip(&mut sums) {
            *sum += value * polynomial;
            (polynomial, next) =
                (next, ((2.0 * l + dimension - 2.0) * rho * next - l * polynomial) / (l + dimension - 2.0));
        }
    }
    Ok(sums.into_iter().map(|sum| sum / mass).collect())
}
