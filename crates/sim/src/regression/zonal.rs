//! Averages over a test point, for functions ψ(w·x) of one projection of it.
//!
//! Let Zₗ be the orthonormal polynomials of the law of w·x, and μₗ the coefficients of ψ in them.
//! For unit vectors at cosine ρ, E Zₗ(w·x)·Zₖ(v·x) is Pₗ(ρ) if l = k and 0 otherwise. Pₗ is ρˡ for
//! Gaussian inputs (Mehler), and the Gegenbauer polynomial with Pₗ(1) = 1 on the sphere.

use std::f64::consts::FRAC_PI_2;
use std::num::NonZeroUsize;

use ddcheck_linalg::{Matrix, vectorised};
use ddcheck_model::{Design, FeatureMap, Function, Inputs};
use gauss_quad::GaussLegendre;

/// What the series leaves out is added to its last term, which keeps the diagonal exact.
const DEGREES: usize = 200;
/// Cubic pieces on each side of ρ = 0.
const PIECES: usize = 512;
const PANELS: usize = 48;
/// The relative error of the splines.
pub(super) const TABLE_ERROR: f64 = 1e-12;

pub(super) fn function(design: &Design) -> Option<&Function> {
    match &design.map {
        FeatureMap::Activation(function, _) | FeatureMap::Kernel(function) => Some(function),
        FeatureMap::Identity | FeatureMap::Projection(_) => None,
    }
}

/// A function of the cosine, as cubics in √(1 − |ρ|), in which the usual kinks at ±1 are smooth.
struct Spline(Box<[[f64; 4]; 2 * PIECES]>);

impl Spline {
    fn new(values_at: impl Fn(Vec<f64>) -> Vec<f64>) -> Self {
        let side = |sign: f64| {
            let knots = (0..=3 * PIECES).map(|knot| sign * (1.0 - (knot as f64 / (3 * PIECES) as f64).powi(2)));
            let values = values_at(knots.collect());
            let cubic = |piece: usize| {
                let [a, b, c, d] = std::array::from_fn(|knot| values[3 * piece + knot]);
                let [b, c, d] = [b - a, c - a, d - a];
                [a, 9.0 * b - 4.5 * c + d, -22.5 * b + 18.0 * c - 4.5 * d, 13.5 * (b - c) + 4.5 * d]
            };
            (0..PIECES).map(cubic).collect::<Vec<_>>()
        };
        Self([side(1.0), side(-1.0)].concat().try_into().expect("each side has its pieces"))
    }

    /// Replaces each cosine by `factor` times the function of it.
    fn apply(&self, cosines: &mut [f64], factor: f64) {
        // A pass of its own lets the roots vectorise. It ends just inside the last piece.
        let place = |cosine: f64| {
            ((1.0 - cosine.abs()).abs().sqrt().min(1.0 - 1e-15) + f64::from(cosine < 0.0)) * PIECES as f64
        };
        vectorised(
            #[inline(always)]
            || cosines.iter_mut().for_each(|cosine| *cosine = place(*cosine)),
        );
        for place in cosines {
            let piece = *place as i32;
            let ([a, b, c, d], x) = (self.0[piece as usize % (2 * PIECES)], *place - f64::from(piece));
            *place = factor * ((a + x * b) + x * x * (c + x * d));
        }
    }
}

/// The polynomials of one input law, by their three-term recurrences.
struct Polynomials {
    /// t·Zₗ = linkₗ₊₁·Zₗ₊₁ + linkₗ·Zₗ₋₁.
    links: Vec<f64>,
    /// Pₗ₊₁ = ρ·Pₗ + bendₗ·(ρ·Pₗ − Pₗ₋₁).
    bends: Vec<f64>,
}

impl Polynomials {
    /// Gaussian inputs are a sphere of infinite dimension.
    fn new(dimension: f64) -> Self {
        let over = |shift: f64| 1.0 + shift / dimension;
        let degrees = || (0..=DEGREES + 1).map(|degree| degree as f64);
        Self {
            links: degrees().map(|l| (l * over(l - 3.0) / over(2.0 * l - 2.0) / over(2.0 * l - 4.0)).sqrt()).collect(),
            bends: degrees().map(|l| l / (l + dimension - 2.0)).collect(),
        }
    }

    fn orthonormal(&self, t: f64) -> impl Iterator<Item = f64> {
        self.links.windows(2).scan((0.0, 1.0), move |(earlier, last), links| {
            (*earlier, *last) = (*last, (t * *last - links[0] * *earlier) / links[1]);
            Some(*earlier)
        })
    }

    fn zonal(&self, cosine: f64) -> impl Iterator<Item = f64> {
        self.bends.iter().scan((0.0, 1.0), move |(earlier, last), bend| {
            (*earlier, *last) = (*last, cosine * *last + bend * (cosine * *last - *earlier));
            Some(*earlier)
        })
    }
}

/// The nodes t, weights and values ψ(t) of a rule for the law of w·x. A panel is halved until it
/// resolves ψ, so a kink or a jump may lie anywhere.
fn quadrature(dimension: f64, psi: impl Fn(Vec<f64>) -> Vec<f64>) -> Vec<[f64; 3]> {
    let rule = GaussLegendre::new(NonZeroUsize::new(24).expect("not zero"));
    let radius = dimension.sqrt();
    // On the sphere the variable is the distance from the equator, in which the density is smooth.
    let place_and_density = |arc: f64| match dimension {
        f64::INFINITY => (arc, (-0.5 * arc * arc).exp()),
        _ => (radius * (arc / radius).sin(), (arc / radius).cos().powf(dimension - 2.0)),
    };
    let panel = |from: f64, to: f64| -> Vec<[f64; 3]> {
        let node = |&(node, weight): &(f64, f64)| {
            let (place, density) = place_and_density(from.midpoint(to) + 0.5 * (to - from) * node);
            (place, weight * (to - from) * density)
        };
        let (places, weights): (Vec<f64>, Vec<f64>) = rule.as_node_weight_pairs().iter().map(node).unzip();
        psi(places.clone())
            .into_iter()
            .zip(places)
            .zip(weights)
            .map(|((value, t), weight)| [t, weight, value])
            .collect()
    };
    let sum =
        |nodes: &[[f64; 3]], term: fn(f64) -> f64| nodes.iter().map(|[_, w, value]| w * term(*value)).sum::<f64>();
    let reach = (FRAC_PI_2 * radius).min(13.0);
    let edge = |index: usize| reach * (2.0 * index as f64 / PANELS as f64 - 1.0);
    let mut waiting: Vec<_> = (0..PANELS).map(|index| (edge(index), edge(index + 1))).collect();
    let (size, mut nodes) =
        (waiting.iter().map(|&(from, to)| sum(&panel(from, to), f64::abs)).sum::<f64>(), Vec::new());
    while let Some((from, to)) = waiting.pop() {
        let (whole, middle) = (panel(from, to), from.midpoint(to));
        let halves = [panel(from, middle), panel(middle, to)].concat();
        if (sum(&whole, |x| x) - sum(&halves, |x| x)).abs() > 1e-13 * size && nodes.len() + 24 * waiting.len() < 50_000
        {
            waiting.extend([(from, middle), (middle, to)]);
        } else {
            nodes.extend(whole);
        }
    }
    let mass = sum(&nodes, |_| 1.0);
    nodes.into_iter().map(|[t, weight, value]| [t, weight / mass, value]).collect()
}

/// An activation or kernel in the polynomials of its input law.
pub(super) struct Expansion {
    polynomials: Polynomials,
    coefficients: Vec<f64>,
    /// E ψ(w·x)·ψ(v·x).
    moments: Spline,
    kernel: Option<Spline>,
}

impl Expansion {
    pub fn new(design: &Design) -> Self {
        let (function, is_kernel) =
            (function(design).expect("it is nonlinear"), matches!(design.map, FeatureMap::Kernel(_)));
        let dimension = if design.inputs == Inputs::Sphere { design.features() as f64 } else { f64::INFINITY };
        let (polynomials, unit) = (Polynomials::new(dimension), if is_kernel { dimension.sqrt() } else { 1.0 });
        let (mut coefficients, mut energy) = (vec![0.0; DEGREES + 1], 0.0);
        for [t, weight, value] in
            quadrature(dimension, |places| function.apply(places.iter().map(|t| t / unit).collect()))
        {
            energy += weight * value * value;
            coefficients.iter_mut().zip(polynomials.orthonormal(t)).for_each(|(sum, z)| *sum += weight * value * z);
        }
        let mut squares: Vec<f64> = coefficients.iter().map(|coefficient| coefficient * coefficient).collect();
        squares[DEGREES] += (energy - squares.iter().sum::<f64>()).max(0.0);
        let series = |cosine: f64| polynomials.zonal(cosine).zip(&squares).map(|(p, square)| p * square).sum();
        let moments = Spline::new(|cosines| cosines.into_iter().map(series).collect());
        let kernel = is_kernel.then(|| Spline::new(|cosines| function.apply(cosines)));
        Self { polynomials, coefficients, moments, kernel }
    }

    /// `factor` times E ψ(w·x)·ψ(v·x), from the cosines between directions.
    pub fn moments(&self, cosines: Matrix, factor: f64) -> Matrix {
        cosines.map_symmetric(|cosines| self.moments.apply(cosines, factor))
    }

    /// The kernel matrix, from the cosines between samples.
    pub fn kernel(&self, cosines: Matrix) -> Matrix {
        let kernel = self.kernel.as_ref().expect("it is a kernel");
        cosines.map_symmetric(|cosines| kernel.apply(cosines, 1.0))
    }

    /// The target Σ amplitudeₗ·Zₗ(t), from degree 1 on, at each coordinate t.
    pub fn target(&self, amplitudes: &[f64], coordinates: Matrix) -> Matrix {
        series(amplitudes, coordinates, |t| self.polynomials.orthonormal(t))
    }

    /// E ψ(w·x) times that target, for each cosine between w and the target's direction.
    pub fn overlap(&self, amplitudes: &[f64], cosines: Matrix, factor: f64) -> Matrix {
        let terms = amplitudes.iter().zip(&self.coefficients[1..]).map(|(amplitude, own)| factor * amplitude * own);
        series(&terms.collect::<Vec<_>>(), cosines, |cosine| self.polynomials.zonal(cosine))
    }
}

/// In both families the polynomial of degree 1 is the argument itself.
fn series<P: Iterator<Item = f64>>(terms: &[f64], arguments: Matrix, polynomials: impl Fn(f64) -> P) -> Matrix {
    match *terms {
        [slope] => arguments.map(|x| slope * x),
        _ => arguments.map(|x| terms.iter().zip(polynomials(x).skip(1)).map(|(term, value)| term * value).sum()),
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{PI, TAU};

    use super::*;

    fn moment(inputs: Inputs, activation: fn(f64) -> f64, cosine: f64) -> f64 {
        let function = Function::new(String::new(), move |values| values.into_iter().map(activation).collect());
        let groups = vec![ddcheck_model::Group { eigenvalue: 1.0, count: 12, energy: 1.0 }];
        let design =
            Design { samples: 1, inputs, map: FeatureMap::Activation(function, 1), groups, nonlinear_energy: vec![] };
        Expansion::new(&design).moments(Matrix::from_column(vec![cosine]), 1.0)[(0, 0)]
    }

    #[test]
    fn moments_match_the_closed_forms() {
        for cosine in [-0.8_f64, -0.3, 0.0, 0.5, 0.8, 1.0] {
            let arc_cosine = (cosine * (-cosine).acos() + (1.0 - cosine * cosine).sqrt()) / TAU;
            for inputs in [Inputs::Gaussian, Inputs::Sphere] {
                assert!((moment(inputs, |z| z.max(0.0), cosine) - arc_cosine).abs() < 1e-11, "relu at {cosine}");
                assert!(
                    (moment(inputs, f64::signum, cosine) - 2.0 * cosine.asin() / PI).abs() < 1e-8,
                    "sign at {cosine}"
                );
            }
        }
    }

    #[test]
    fn a_jump_may_lie_anywhere() {
        let above = 0.382_088_577_811_047_4;
        assert!((moment(Inputs::Gaussian, |z| f64::from(z > 0.3), 0.0) - above * above).abs() < 1e-10);
    }
}
