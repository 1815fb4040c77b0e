//! Logistic regression and the maximum margin on Gaussian inputs, as n and d grow in proportion.
//!
//! Everything depends on the law of U, the label times the input along the visible signal. A
//! classifier whose other coordinates have norm 1/b of that one errs with chance `E Φ(−bU)`.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use nalgebra::{Matrix3, Vector3};

use crate::quadrature::panels;
use crate::spectrum::{Unsolvable, bisect};

/// The standard deviations within which a normal law is integrated.
const REACH: f64 = 8.0;
/// Past this norm, the rule for the normal law does not resolve the sigmoid.
pub const LARGEST_SIGNAL: f64 = 1000.0;

fn density(x: f64) -> f64 {
    (-0.5 * x * x).exp() / TAU.sqrt()
}

fn distribution(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// `E(m + Z)₊²` and half its derivative.
fn hinge(m: f64) -> (f64, f64) {
    ((1.0 + m * m) * distribution(m) + m * density(m), m * distribution(m) + density(m))
}

/// A rule for the standard normal law, with panels that halve towards zero, where a steep sigmoid turns.
fn normal_rule() -> Vec<(f64, f64)> {
    let edges = [0.0, 0.01, 0.05, 0.25, 1.0, 3.0, REACH];
    let half = edges.windows(2).flat_map(|ends| panels(ends[0], ends[1], 1));
    half.flat_map(|(x, weight)| [x, -x].map(|x| (x, weight * density(x)))).collect()
}

/// Labels with `P(y = 1) = sigmoid(visible·x₁ + hidden·w)`, where w is not observed.
pub struct Teacher {
    /// The law of U, as nodes and weights.
    law: Vec<(f64, f64)>,
}

impl Teacher {
    /// From the norms of the two parts of the signal.
    pub fn new(visible: f64, hidden: f64) -> Self {
        let rule = normal_rule();
        // Over the logistic variable, Φ is smooth when the hidden part is large; over w, the sigmoid when it is small.
        let agreement = |u: f64| -> f64 {
            if hidden <= 1.0 {
                return rule.iter().map(|(w, weight)| weight * sigmoid(visible * u + hidden * w)).sum();
            }
            let logistic = panels(-36.0, 36.0, 12).map(|(l, weight)| (l, weight * sigmoid(l) * sigmoid(-l)));
            logistic.map(|(l, weight)| weight * distribution((visible * u + l) / hidden)).sum()
        };
        Self { law: rule.iter().map(|&(u, weight)| (u, 2.0 * weight * agreement(u))).collect() }
    }

    fn mean(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.law.iter().map(|&(u, weight)| weight * f(u)).sum()
    }

    /// The least d/n at which this margin is reached, and the slope b that reaches it.
    fn capacity(&self, margin: f64) -> (f64, f64) {
        let shift = |slope: f64, u: f64| margin * slope.hypot(1.0) - slope * u;
        let derivative = |angle: f64| self.mean(|u| hinge(shift(angle.tan(), u)).1 * (margin * angle.sin() - u));
        let slope = bisect(1e-9, 1.57, derivative).tan();
        (self.mean(|u| hinge(shift(slope, u)).0), slope)
    }

    /// The d/n above which the samples are separable.
    pub fn threshold(&self) -> f64 {
        self.capacity(0.0).0
    }

    /// The maximum margin, which is zero up to the threshold.
    pub fn margin(&self, ratio: f64) -> f64 {
        if ratio <= self.threshold() {
            return 0.0;
        }
        // The capacity is convex in the margin, so the secant method falls onto the root from above.
        let excess = |margin: f64| (margin, self.capacity(margin).0 - ratio);
        let (mut last, mut next) = (excess(ratio.sqrt() + 3.0), excess(ratio.sqrt() + 2.0));
        while next.1 > 1e-13 * ratio && next.1 < last.1 {
            (last, next) = (next, excess(next.0 - next.1 * (next.0 - last.0) / (next.1 - last.1)));
        }
        next.0
    }

    /// The three stationarity conditions of maximum likelihood, in the weight of the signal's direction
    /// and in the logarithms of the norm of the rest and of the proximal step.
    fn conditions(&self, ratio: f64, unknowns: Vector3<f64>) -> Vector3<f64> {
        let (alignment, noise, step) = (unknowns.x, unknowns.y.exp(), unknowns.z.exp());
        // In the fitted logit P, the input V = P − step·sigmoid(−P) is explicit. P is sampled evenly
        // in asinh, which resolves both the sigmoid and the wide normal law.
        let input_of = |logit: f64| logit - step * sigmoid(-logit);
        let angle_of = |input: f64| bisect(input, input + step, |logit| input_of(logit) - input).asinh();
        let mut sums = Vector3::zeros();
        for &(u, weight) in &self.law {
            let [from, to] = [-REACH, REACH].map(|reach| angle_of(alignment * u + reach * noise));
            for (angle, width) in panels(from, to, 2 + (0.75 * (to - from)) as usize) {
                let logit = angle.sinh();
                let pull = sigmoid(-logit);
                let (stiffness, offset) = (step * pull * (1.0 - pull), (logit - step * pull - alignment * u) / noise);
                let mass = weight * density(offset) * width * (1.0 + logit * logit).sqrt() / noise;
                sums += mass * Vector3::new(u * pull * (1.0 + stiffness), pull * pull * (1.0 + stiffness), stiffness);
            }
        }
        let scale = step / noise / ratio.sqrt();
        Vector3::new(scale * sums.x, (scale * scale * sums.y).ln(), (sums.z / ratio).ln())
    }

    /// Damped Newton steps, from the classical solution at small d/n.
    fn likelihood_slope(&self, ratio: f64) -> Result<f64, Unsolvable> {
        let (threshold, slope) = self.capacity(0.0);
        let smallness = (ratio / threshold).ln();
        let mut unknowns = Vector3::new(slope, smallness / 2.0, smallness);
        for _ in 0..100 {
            let residual = self.conditions(ratio, unknowns);
            if residual.amax() < 1e-10 {
                return Ok(unknowns.x / unknowns.y.exp());
            }
            let nudged = |axis| (self.conditions(ratio, unknowns + Vector3::ith(axis, 1e-6)) - residual) / 1e-6;
            let step = Matrix3::from_columns(&[0, 1, 2].map(nudged)).lu().solve(&residual);
            let step = step.ok_or(Unsolvable::NoConvergence)?;
            let step = step / step.yz().amax().max(1.0);
            let mut tries = (0..20).map(|halvings| unknowns - step * 0.5_f64.powi(halvings));
            unknowns = tries
                .find(|next| self.conditions(ratio, *next).norm() < residual.norm())
                .ok_or(Unsolvable::NoConvergence)?;
        }
        Err(Unsolvable::NoConvergence)
    }

    /// The test error at this d/n: of maximum likelihood below the threshold, of the maximum margin above.
    pub fn error(&self, ratio: f64) -> Result<f64, Unsolvable> {
        let slope =
            if ratio < self.threshold() { self.likelihood_slope(ratio)? } else { self.capacity(self.margin(ratio)).1 };
        Ok(self.mean(|u| distribution(-slope * u)))
    }
}
