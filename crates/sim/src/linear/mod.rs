//! Isotropic Gaussian regression. By symmetry the fast engines put β on the first axis.

mod dense;
mod literal;
mod ridge_path;
pub(crate) mod structured;

use std::collections::BTreeMap;

use ddcheck_model::Linear;

use crate::batch::alone;
use crate::cost::dense_cost;
use crate::{Engine, Request, Simulation};

/// Past this ratio of the penalty to the squared singular values, the recurrences cancel.
const STRUCTURED_PENALTY_LIMIT: f64 = 1e3;

type Cells = Vec<(usize, Linear)>;

pub(crate) fn add_batches(simulation: &mut Simulation, cells: Cells, request: Request) {
    let mut bidiagonal = Cells::new();
    let mut sweeps = BTreeMap::<usize, Cells>::new();
    let mut paths = BTreeMap::<(usize, usize), Cells>::new();
    for (cell, model) in cells {
        let Linear { samples, features, .. } = model;
        match request.choose(model.penalty() <= STRUCTURED_PENALTY_LIMIT * samples.max(features) as f64, true) {
            Engine::Structured => bidiagonal.push((cell, model)),
            Engine::Dense if model.ridge == 0.0 => sweeps.entry(samples).or_default().push((cell, model)),
            Engine::Dense => paths.entry((samples, features)).or_default().push((cell, model)),
            Engine::Literal => {
                let run = move |stream, _, _: &mut _| literal::trial(&model, stream);
                simulation.add((Engine::Literal, alone(cell, dense_cost(samples, features, 6.0), run)));
            }
        }
    }
    if !bidiagonal.is_empty() {
        simulation.add((Engine::Structured, Box::new(structured::Sweep::new(bidiagonal, request.fidelity))));
    }
    for cells in sweeps.into_values() {
        simulation.add((Engine::Dense, Box::new(dense::Sweep::new(cells, request.fidelity))));
    }
    for cells in paths.into_values() {
        simulation.add((Engine::Dense, Box::new(ridge_path::Path { cells, fidelity: request.fidelity })));
    }
}

/// The results of one fit.
#[derive(Debug, Default)]
struct Fit {
    risk: f64,
    bias: f64,
    variance: f64,
    squared_residual: f64,
    squared_norm: f64,
}

impl Fit {
    fn quantities(&self, model: &Linear) -> [f64; 6] {
        let train_error = self.squared_residual / model.samples as f64;
        [self.risk, self.bias, self.variance, self.risk + model.noise_variance, train_error, self.squared_norm]
    }
}

/// What a minimum-norm fit does to a unit signal and to unit noise.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ridgeless {
    /// The share of the signal that lies in the null space.
    pub lost: f64,
    /// ‖X⁺‖², in the Frobenius norm.
    pub trace: f64,
    /// What it did to one draw of the noise, unless that is averaged out.
    pub noise: Option<FittedNoise>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct FittedNoise {
    /// ‖X⁺ε‖².
    pub energy: f64,
    /// The coordinate of X⁺ε along the signal.
    pub along_signal: f64,
    /// ‖ε − XX⁺ε‖².
    pub squared_residual: f64,
}

impl Ridgeless {
    /// The fit that predicts zero.
    const NOTHING: Self = Self { lost: 1.0, trace: 0.0, noise: None };

    fn fit(&self, model: &Linear) -> Fit {
        let Linear { signal_energy, noise_variance, .. } = *model;
        let spare_rows = model.samples.saturating_sub(model.features) as f64;
        let noise =
            self.noise.unwrap_or(FittedNoise { energy: self.trace, along_signal: 0.0, squared_residual: spare_rows });
        let cross = 2.0 * (signal_energy * noise_variance).sqrt() * noise.along_signal;
        Fit {
            risk: signal_energy * self.lost + noise_variance * noise.energy,
            bias: signal_energy * self.lost,
            variance: noise_variance * self.trace,
            squared_residual: noise_variance * noise.squared_residual,
            squared_norm: signal_energy * (1.0 - self.lost) + noise_variance * noise.energy + cross,
        }
    }
}

pub(crate) fn squared_distance(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(x, y)| (x - y).powi(2)).sum()
}
