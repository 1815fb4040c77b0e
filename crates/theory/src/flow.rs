//! The risk of gradient flow from zero at large sizes, for any spectrum.
//!
//! `exp(−tS)` is the inverse Laplace transform of the resolvent `(S + z)⁻¹`, whose limit the
//! effective ridge κ(z) gives at complex z. Weideman's parabolic contour turns one into the other.

use std::f64::consts::PI;

use nalgebra::Complex;

use crate::spectrum::{Group, Unsolvable};

type Number = Complex<f64>;

/// The error falls as 2.85^−N, and round-off grows with N.
const NODES: usize = 24;
const MAX_STEPS: usize = 2000;

/// A node of the contour.
struct Node {
    place: Number,
    weight: Number,
    kappa: Number,
}

/// Gradient flow on the mean loss, for a time `time`.
#[derive(Debug, Clone, Copy)]
pub struct Flow<'a> {
    /// The spectrum and the target.
    pub groups: &'a [Group],
    /// n.
    pub samples: f64,
    /// t.
    pub time: f64,
    /// σ².
    pub noise_variance: f64,
}

impl Flow<'_> {
    fn sum(&self, term: impl Fn(&Group) -> Number) -> Number {
        self.groups.iter().map(term).sum()
    }

    /// The plain iteration keeps to the branch with Im κ·Im z > 0 but crawls next to the pole, so
    /// Newton's step takes over wherever it stays on that branch and does better.
    fn kappa(&self, z: Number) -> Result<Number, Unsolvable> {
        let share = |group: &Group| group.count * group.eigenvalue / self.samples;
        let image = |kappa: Number| z + kappa * self.sum(|group| share(group) / (group.eigenvalue + kappa));
        let mut kappa = z + self.groups.iter().map(share).sum::<f64>();
        for _ in 0..MAX_STEPS {
            let residual = image(kappa) - kappa;
            let slope = 1.0 - self.sum(|group| share(group) * group.eigenvalue / (group.eigenvalue + kappa).powi(2));
            let newton = kappa + residual / slope;
            if residual.norm() <= 1e-14 * kappa.norm() {
                return Ok(newton);
            }
            let is_better = newton.im * z.im > 0.0 && (image(newton) - newton).norm() < residual.norm();
            kappa = if is_better { newton } else { kappa + residual };
        }
        Err(Unsolvable::NoConvergence)
    }

    fn contour(&self, time: f64) -> Result<Vec<Node>, Unsolvable> {
        let node = |index: usize| {
            let angle = (2.0 * index as f64 + 1.0 - NODES as f64) * PI / NODES as f64;
            let place = Number::new(0.1309 - 0.1194 * angle * angle, 0.25 * angle) * NODES as f64 / time;
            let weight = (place * time).exp() * Number::new(0.25, 0.2388 * angle) / time;
            Ok(Node { place, weight, kappa: self.kappa(place)? })
        };
        (0..NODES).map(node).collect()
    }

    fn invert(&self, time: f64, transform: impl Fn(&Node) -> Number) -> Result<f64, Unsolvable> {
        Ok(self.contour(time)?.iter().map(|node| (node.weight * transform(node)).re).sum())
    }

    fn energy(&self) -> f64 {
        self.groups.iter().map(|group| group.energy).sum()
    }

    /// The excess risk.
    pub fn risk(&self) -> Result<f64, Unsolvable> {
        if self.time == 0.0 {
            return Ok(self.energy());
        }
        let (nodes, mut bias) = (self.contour(self.time)?, 0.0);
        for (a, b) in nodes.iter().flat_map(|a| nodes.iter().map(move |b| (a, b))) {
            let both = |group: &Group| ((group.eigenvalue + a.kappa) * (group.eigenvalue + b.kappa)).inv();
            let feedback = self.sum(|group| group.count * group.eigenvalue.powi(2) * both(group)) / self.samples;
            let weight = a.weight * a.kappa / a.place * b.weight * b.kappa / b.place;
            bias += (weight * self.sum(|group| group.energy * both(group)) / (1.0 - feedback)).re;
        }
        let overfit = |node: &Node| (node.kappa / node.place - 1.0) / node.place;
        Ok(bias
            + self.noise_variance * (2.0 * self.invert(self.time, overfit)? - self.invert(2.0 * self.time, overfit)?))
    }

    /// The mean squared residual.
    pub fn train_error(&self) -> Result<f64, Unsolvable> {
        if self.time == 0.0 {
            return Ok(self.energy() + self.noise_variance);
        }
        self.invert(2.0 * self.time, |node| {
            self.sum(|group| group.energy / (group.eigenvalue + node.kappa)) + self.noise_variance / node.kappa
        })
    }
}
