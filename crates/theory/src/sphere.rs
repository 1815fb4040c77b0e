//! The spectrum of a function of the cosine between two points of a sphere.

use std::f64::consts::FRAC_PI_2;

use ddcheck_lang::{Call, Error, Range};

use crate::quadrature::panels;

/// How far the highest polynomial turns over one panel of 24 nodes.
const RADIANS_PER_PANEL: f64 = 12.0;
/// A coefficient below this share of the mean of |f·Pₗ| cannot be told from zero.
const ROUND_OFF: f64 = 2e-14;

/// The number of independent harmonics of this degree on the unit sphere in `dimension` dimensions.
pub fn multiplicity(dimension: f64, degree: usize) -> f64 {
    let l = degree as f64;
    let choices = (1..degree).map(|k| (dimension - 2.0 + k as f64) / k as f64).product::<f64>();
    if degree == 0 { 1.0 } else { (2.0 * l + dimension - 2.0) / l * choices }
}

/// `E f(ρ)Pₗ(ρ)` for l from 0 to `degree`, where f is the call's function, ρ is one coordinate of a
/// uniform unit vector and `Pₗ` the Gegenbauer polynomial with `Pₗ(1) = 1`.
pub fn coefficients(call: &mut Call, dimension: f64, degree: usize) -> Result<Vec<f64>, Error> {
    // In the latitude the density is a power of the cosine, and it underflows past 37 deviations.
    let reach = FRAC_PI_2.min(37.0 / (dimension - 2.0).sqrt());
    let cosine_and_density = |latitude: f64| {
        let log_cosine = (-2.0 * (latitude / 2.0).sin().powi(2)).max(f64::EPSILON - 1.0).ln_1p();
        (latitude.sin(), ((dimension - 2.0) * log_cosine).exp())
    };
    // The integral of f finds its kinks and peaks. The polynomials then need panels of a few waves each.
    let stretches = call.integrate(Range::Between(-reach, reach), &cosine_and_density)?.stretches;
    let frequency = (degree as f64 + 1.0).sqrt() * (degree as f64 + dimension).sqrt() + dimension.sqrt();

    let mut sums = vec![0.0; degree + 1];
    let mut magnitudes = vec![0.0; degree + 1];
    let mut mass = 0.0;
    for stretch in stretches {
        let count = 1 + (stretch.at(1.0).1 * frequency / RADIANS_PER_PANEL) as usize;
        call.charge(200.0 * (count * (degree + 8)) as f64)?;
        for (share, width) in panels(0.0, 1.0, count) {
            let (latitude, speed) = stretch.at(share);
            let (rho, density) = cosine_and_density(latitude);
            let weight = width * speed * density;
            mass += weight;
            let value = weight * call.unwatched(|call| call.evaluate(0, rho))?;
            let (mut polynomial, mut next) = (1.0, rho);
            for ((l, sum), magnitude) in (1..).map(f64::from).zip(&mut sums).zip(&mut magnitudes) {
                *sum += value * polynomial;
                *magnitude += (value * polynomial).abs();
                (polynomial, next) =
                    (next, ((2.0 * l + dimension - 2.0) * rho * next - l * polynomial) / (l + dimension - 2.0));
            }
        }
    }
    // Round-off would count as an eigenvalue, with a multiplicity that may be 10²⁰.
    let coefficient = |(sum, magnitude): (f64, f64)| if sum.abs() <= ROUND_OFF * magnitude { 0.0 } else { sum / mass };
    Ok(sums.into_iter().zip(magnitudes).map(coefficient).collect())
}
