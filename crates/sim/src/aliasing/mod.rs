//! The generalized aliasing decomposition.

mod cluster;
mod coefficients;
mod design;
mod jacobi;
mod literal;
mod sweep;

use std::collections::BTreeMap;

use ddcheck_model::{Aliasing, Basis};

use crate::batch::alone;
use crate::cost::dense_cost;
use crate::{Engine, Fidelity, Request, Simulation};
use design::Design;

/// Below this share of the largest scale, a direction is round-off.
const CUTOFF: f64 = 1e-12;

// One bit per quantity, in the order of the model's table.
const ALIASING_NORM: u64 = 1;
const ALIASING_FROBENIUS: u64 = 1 << 1;
const PSEUDOINVERSE_NORM: u64 = 1 << 2;
const PSEUDOINVERSE_FROBENIUS: u64 = 1 << 3;
const UNMODELED_NORM: u64 = 1 << 4;
const RANK: u64 = 1 << 5;
const RISK: u64 = 1 << 6;
/// The quantities that depend on the design alone.
const OF_DESIGN: u64 = RISK - 1;

/// What a design decides; a norm that is not wanted may be NaN.
struct Norms {
    aliasing: f64,
    aliasing_frobenius: f64,
    pseudoinverse: f64,
    pseudoinverse_frobenius: f64,
    unmodeled: f64,
    rank: usize,
}

impl Norms {
    fn with_risk(&self, risk: f64, [data_insufficiency, aliasing, model_insufficiency]: [f64; 3]) -> [f64; 10] {
        [
            self.aliasing,
            self.aliasing_frobenius,
            self.pseudoinverse,
            self.pseudoinverse_frobenius,
            self.unmodeled,
            self.rank as f64,
            risk,
            data_insufficiency,
            aliasing,
            model_insufficiency,
        ]
    }

    /// For a trial that fits no coefficients.
    fn without_risk(&self) -> [f64; 10] {
        self.with_risk(f64::NAN, [f64::NAN; 3])
    }
}

/// The value if one of `quantities` is wanted.
fn if_wanted<E>(wanted: u64, quantities: u64, value: impl FnOnce() -> Result<f64, E>) -> Result<f64, E> {
    if wanted & quantities == 0 { Ok(f64::NAN) } else { value() }
}

/// Whether the bidiagonal form of A has one entry. To draw that would be to assume the law of its norm.
pub(crate) fn is_one_ratio(model: &Aliasing) -> bool {
    model.samples.min(model.modeled).min(model.unmodeled) == 1
}

/// Whether any of these quantities needs a fit to coefficients.
pub(crate) fn needs_fit(quantities: u64) -> bool {
    quantities & !OF_DESIGN != 0
}

pub(crate) fn add_batches(simulation: &mut Simulation, cells: Vec<(usize, Aliasing)>, request: Request) {
    let serving = |groups: &[u64]| groups.iter().copied().find(|group| request.quantities & !group == 0);
    // The structured engine draws each operator apart, so it has no joint law of two.
    let operators = [ALIASING_NORM | ALIASING_FROBENIUS, PSEUDOINVERSE_NORM | PSEUDOINVERSE_FROBENIUS, UNMODELED_NORM];
    let (structured, dense) = match request.fidelity {
        Fidelity::Mean => (serving(&[OF_DESIGN]), Some(u64::MAX)),
        Fidelity::Law => (serving(&operators.map(|operator| operator | RANK)), serving(&[OF_DESIGN])),
    };
    let mut sweeps = BTreeMap::<_, Vec<_>>::new();
    for (cell, model) in cells {
        let ridgeless = model.ridge == 0.0;
        let is_bidiagonal = ridgeless && model.basis == Basis::Gaussian && !is_one_ratio(&model);
        match request.choose(is_bidiagonal && structured.is_some(), ridgeless && dense.is_some()) {
            Engine::Structured => {
                simulation.available &= structured.unwrap_or_default();
                let run = move |stream, wanted, scratch: &mut _| jacobi::trial(&model, stream, wanted, scratch);
                simulation.add((Engine::Structured, alone(cell, jacobi::cost(&model, request.quantities), run)));
            }
            Engine::Dense => {
                simulation.available &= dense.unwrap_or_default();
                sweeps.entry((model.samples, model.columns(), model.basis)).or_default().push((cell, model));
            }
            Engine::Literal => {
                let design = Design::new(&model);
                let run = move |stream, wanted, _: &mut _| literal::trial(&model, &design, stream, wanted);
                let cost =
                    dense_cost(model.samples, model.columns(), 8.0) + dense_cost(model.samples, model.modeled, 40.0);
                simulation
                    .add((Engine::Literal, alone(cell, cost + dense_cost(model.modeled, model.unmodeled, 2.0), run)));
            }
        }
    }
    for cells in sweeps.into_values() {
        simulation.add((Engine::Dense, Box::new(sweep::Sweep::new(cells))));
    }
}
