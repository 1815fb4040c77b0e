//! The risk of gradient flow from zero at large sizes, for any spectrum.
//!
//! `exp(−tS)` is the inverse Laplace transform of the resolvent `(S + z)⁻¹`, whose limit the
//! effective ridge κ(z) gives at complex z. Weideman's parabolic contour turns one into the other.
//!
//! The contour's error is absolute, and a residual may decay as exp(−2t·e), where e is the lower edge
//! of the sample's spectrum. So such terms are inverted around −e, which takes that factor out exactly.

use std::f64::consts::PI;

use nalgebra::Complex;

use crate::spectrum::{Group, MayWork, Problem, Unsolvable};

type Number = Complex<f64>;

/// The error falls as 2.85^−N, and round-off grows with N.
const NODES: usize = 24;
/// A second contour shows how many digits the first has.
const CHECK_NODES: usize = 20;
const MAX_STEPS: usize = 2000;

/// A node of the contour's upper half; the lower half is its mirror image.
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
    fn kappa(&self, z: Number, may_work: MayWork) -> Result<Number, Unsolvable> {
        let share = |group: &Group| group.count * group.eigenvalue / self.samples;
        let image = |kappa: Number| z + kappa * self.sum(|group| share(group) / (group.eigenvalue + kappa));
        let mut kappa = z + self.groups.iter().map(share).sum::<f64>();
        for _ in 0..MAX_STEPS {
            may_work(30.0 * (self.groups.len() + 4) as f64).then_some(()).ok_or(Unsolvable::NoConvergence)?;
            let residual = image(kappa) - kappa;
            let slope = 1.0 - self.sum(|group| share(group) * group.eigenvalue / (group.eigenvalue + kappa).powi(2));
            let newton = kappa + residual / slope;
            if residual.norm() <= 1e-14 * (kappa.norm() + z.norm()) {
                return Ok(newton);
            }
            let is_better = newton.im * z.im > 0.0 && (image(newton) - newton).norm() < residual.norm();
            kappa = if is_better { newton } else { kappa + residual };
        }
        Err(Unsolvable::NoConvergence)
    }

    /// Nodes around −`edge`, which invert a transform that has no singularity to the right of it.
    fn contour(&self, time: f64, edge: f64, count: usize, may_work: MayWork) -> Result<Vec<Node>, Unsolvable> {
        let decay = (-edge * time).exp();
        let node = |index: usize| {
            let angle = (2.0 * index as f64 + 1.0 - count as f64) * PI / count as f64;
            let offset = Number::new(0.1309 - 0.1194 * angle * angle, 0.25 * angle) * count as f64 / time;
            let weight = decay * (offset * time).exp() * Number::new(0.25, 0.2388 * angle) / time;
            Ok(Node { place: offset - edge, weight, kappa: self.kappa(offset - edge, may_work)? })
        };
        (count / 2..if decay == 0.0 { 0 } else { count }).map(node).collect()
    }

    fn energy(&self) -> f64 {
        self.groups.iter().map(|group| group.energy).sum()
    }

    fn rank(&self) -> f64 {
        self.groups.iter().filter(|group| is_visible(group)).map(|group| group.count).sum()
    }

    fn ridgeless(&self) -> Problem<'_> {
        let Self { groups, samples, .. } = *self;
        Problem { groups, tail: 0.0, samples, width: f64::INFINITY, ridge: 0.0, noise_variance: 0.0 }
    }

    /// Sums over the eigenspaces that the model can see.
    fn visible_sum(&self, term: impl Fn(&Group) -> Number) -> Number {
        self.groups.iter().filter(|group| is_visible(group)).map(term).sum()
    }

    /// The variance of the part of the target that the model cannot see.
    fn hidden_energy(&self) -> f64 {
        self.groups.iter().filter(|group| !is_visible(group)).map(|group| group.energy).sum()
    }

    /// The bias that comes from `energy`, which is given two values of κ.
    fn bias(
        &self,
        nodes: &[Node],
        energy: impl Fn(Number, Number) -> Number,
        may_work: MayWork,
    ) -> Result<f64, Unsolvable> {
        let mirror =
            |node: &Node| Node { place: node.place.conj(), weight: node.weight.conj(), kappa: node.kappa.conj() };
        let mirrored: Vec<Node> = nodes.iter().map(mirror).collect();
        let mut bias = 0.0;
        for a in nodes {
            may_work(40.0 * (nodes.len() * (self.groups.len() + 4)) as f64)
                .then_some(())
                .ok_or(Unsolvable::NoConvergence)?;
            for b in nodes.iter().chain(&mirrored) {
                let share = |group: &Group, node: &Node| group.eigenvalue / (group.eigenvalue + node.kappa);
                let feedback = self.visible_sum(|group| group.count * share(group, a) * share(group, b)) / self.samples;
                let weight = a.weight * (a.kappa / a.place) * b.weight * (b.kappa / b.place);
                bias += 2.0 * (weight * energy(a.kappa, b.kappa) / (1.0 - feedback)).re;
            }
        }
        Ok(bias)
    }

    /// The excess risk.
    pub fn risk(&self, may_work: MayWork) -> Result<f64, Unsolvable> {
        if self.time == 0.0 {
            return Ok(self.energy());
        }
        // With more samples than dimensions, the flow learns all that it can see.
        let has_no_floor = self.rank() < self.samples && self.noise_variance + self.hidden_energy() == 0.0;
        let edge = if has_no_floor { self.ridgeless().lower_edge() } else { 0.0 };
        let hidden = self.hidden_energy();
        let energy = |a: Number, b: Number| {
            hidden / a / b + self.visible_sum(|group| group.energy / (group.eigenvalue + a) / (group.eigenvalue + b))
        };
        let ridgeless = if self.rank() > self.samples { self.ridgeless().predict()?.effective_ridge } else { 0.0 };
        // (κ/z − 1)/z, without the subtraction.
        let overfit = |node: &Node| {
            if ridgeless * self.time > 1.0 {
                // Less κ(0)/z², whose inverse grows with t and cancels between the two times.
                let slope = |group: &Group| {
                    group.count * group.eigenvalue / (group.eigenvalue + ridgeless) / (group.eigenvalue + node.kappa)
                };
                return (self.samples / node.kappa / self.visible_sum(slope) - 1.0) / node.place;
            }
            let freedom = self.visible_sum(|group| group.count * group.eigenvalue / (group.eigenvalue + node.kappa));
            freedom / self.samples * (node.kappa / node.place) / node.place
        };
        checked(|count| {
            let nodes = self.contour(self.time, edge, count, may_work)?;
            let bias = self.bias(&nodes, energy, may_work)?;
            if self.noise_variance == 0.0 {
                return Ok(bias);
            }
            let later = self.contour(2.0 * self.time, 0.0, count, may_work)?;
            Ok(bias + self.noise_variance * (2.0 * invert(&nodes, overfit) - invert(&later, overfit)))
        })
    }

    /// The mean squared residual.
    pub fn train_error(&self, may_work: MayWork) -> Result<f64, Unsolvable> {
        if self.time == 0.0 {
            return Ok(self.energy() + self.noise_variance);
        }
        let noise = self.noise_variance + self.hidden_energy();
        let spare_share = (1.0 - self.rank() / self.samples).max(0.0);
        // 1/κ less its pole at zero, which is the share of the noise that is never fitted.
        let fitted_noise = |node: &Node| match spare_share {
            0.0 => node.kappa.inv(),
            _ => {
                node.kappa / node.place * self.visible_sum(|group| group.count / (group.eigenvalue + node.kappa))
                    / self.samples
            }
        };
        let transform = |node: &Node| {
            self.visible_sum(|group| group.energy / (group.eigenvalue + node.kappa)) + noise * fitted_noise(node)
        };
        let edge = self.ridgeless().lower_edge();
        checked(|count| {
            Ok(noise * spare_share + invert(&self.contour(2.0 * self.time, edge, count, may_work)?, transform))
        })
    }
}

fn is_visible(group: &Group) -> bool {
    group.eigenvalue > 0.0 && group.count > 0.0
}

fn invert(nodes: &[Node], transform: impl Fn(&Node) -> Number) -> f64 {
    nodes.iter().map(|node| 2.0 * (node.weight * transform(node)).re).sum()
}

/// The value on the finer contour, if the coarser one, whose error is 60 times larger, nearly agrees.
fn checked(mut on_contour: impl FnMut(usize) -> Result<f64, Unsolvable>) -> Result<f64, Unsolvable> {
    let (value, coarse) = (on_contour(NODES)?, on_contour(CHECK_NODES)?);
    if (value - coarse).abs() <= 1e-3 * value + f64::MIN_POSITIVE {
        Ok(value.max(0.0))
    } else {
        Err(Unsolvable::LostInRoundOff)
    }
}
