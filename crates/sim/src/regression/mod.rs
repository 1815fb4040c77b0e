//! Regression on any design. Cells that differ only in width, noise and estimator share one draw of it.
//!
//! The fast engines average over the noise, the test point and the target's signs or direction.
//! The structured one also replaces blocks of Gaussian inputs by triangular ones of the same law.

mod dual;
mod examples;
mod inputs;
mod isotropic;
mod literal;
mod modes;
mod path;
mod widening;
mod zonal;

use std::sync::{Arc, OnceLock};

use ddcheck_model::{Design, FeatureMap, Inputs, Regression};

use crate::batch::{alone, sets};
use crate::cost::{Cost, dense_cost};
use crate::{Engine, Fidelity, Request, Simulation};
use inputs::Sample;
use path::Path;
use zonal::Expansion;

/// The test moments of a Gram matrix with a larger condition number lose too many digits.
const GRAM_LIMIT: f64 = 1e6;

/// Up to this many ridges, an inverse for each is cheaper than the eigenvectors.
const FEW_RIDGES: usize = 5;

/// The series of a design's activation or kernel, made on first use.
type Series = Arc<OnceLock<Expansion>>;

/// Each quantity of a fit as two parts: that of the clean labels, and what unit noise adds.
#[derive(Debug, Clone, Copy)]
struct Response {
    risk: [f64; 2],
    train_error: [f64; 2],
    squared_norm: [f64; 2],
    gcv: [f64; 2],
}

impl Response {
    fn of_risk(risk: [f64; 2]) -> Self {
        Self { risk, train_error: [f64::NAN; 2], squared_norm: [f64::NAN; 2], gcv: [f64::NAN; 2] }
    }

    /// The hidden part of the target is missed at a test point, and is noise to the fit.
    fn quantities(self, model: &Regression) -> [f64; 7] {
        let Regression { noise_variance, hidden_energy, .. } = *model;
        let total = |[clean, noisy]: [f64; 2]| clean + (noise_variance + hidden_energy) * noisy;
        let bias = self.risk[0].max(0.0) + hidden_energy * (1.0 + self.risk[1]);
        let (variance, [train_error, squared_norm, gcv]) =
            (noise_variance * self.risk[1], [self.train_error, self.squared_norm, self.gcv].map(total));
        [bias + variance, bias, variance, bias + variance + noise_variance, train_error, squared_norm, gcv]
    }
}

/// A response for each penalty, unless there are too many for that to pay.
fn one_by_one(penalties: &[Penalty], respond: impl Fn(f64) -> Option<Response>) -> Vec<Option<Response>> {
    let are_few = penalties.len() <= FEW_RIDGES;
    penalties.iter().map(|penalty| (are_few && penalty.is_wanted).then(|| respond(penalty.value)).flatten()).collect()
}

/// Those that are not wanted stay in the list, since its length chooses the route and so the last bits.
#[derive(Clone, Copy)]
struct Penalty {
    value: f64,
    is_wanted: bool,
}

pub(crate) fn add_batches(simulation: &mut Simulation, cells: Vec<(usize, Regression)>, request: Request) {
    let expands_alike = |left: &Regression, right: &Regression| {
        let key = |Regression { design, .. }: &Regression| (design.inputs, design.features());
        zonal::function(&left.design) == zonal::function(&right.design) && key(left) == key(right)
    };
    for cells in sets(cells, expands_alike) {
        let series = Series::default();
        for cells in sets(cells, |left, right| shares_draws(&left.design, &right.design)) {
            add_path(simulation, cells, &series, request);
        }
    }
}

/// For designs with the same input law and function.
fn shares_draws(left: &Design, right: &Design) -> bool {
    let kind = |design: &Design| (design.samples, design.map.width().map(|width| width < design.samples));
    kind(left) == kind(right) && left.groups == right.groups && left.nonlinear_energy == right.nonlinear_energy
}

fn add_path(simulation: &mut Simulation, cells: Vec<(usize, Regression)>, series: &Series, request: Request) {
    let (design, averages) = (&cells[0].1.design, request.fidelity == Fidelity::Mean);
    let engine =
        request.choose(averages && design.inputs == Inputs::Gaussian && design.map == FeatureMap::Identity, averages);
    if engine == Engine::Literal {
        for (cell, model) in cells {
            let (series, cost) = (series.clone(), literal::cost(&model));
            simulation.add((engine, alone(cell, cost, move |stream, _, _| literal::trial(&model, &series, stream))));
        }
        return;
    }
    let path = Path::new(cells, series.clone(), engine == Engine::Structured, request.quantities);
    simulation.available &= path.available;
    simulation.add((engine, Box::new(path)));
}

/// The cost of drawing a design's features and the moments of its test points, and the
/// shape of those features.
fn design_cost(design: &Design, is_structured: bool) -> (Cost, (usize, usize)) {
    let (rows, features) = Sample::shape(design, is_structured);
    let product = |rows: usize, columns: usize, per_entry: f64| {
        let entries = rows as f64 * columns as f64;
        dense_cost(rows, columns, 0.0)
            + Cost { work: entries * (per_entry + features as f64 / 40.0), bytes: 24.0 * entries }
    };
    let (work, columns) = match design.map {
        FeatureMap::Identity => (Cost::default(), features),
        FeatureMap::Projection(width) | FeatureMap::Activation(_, width) => {
            (product(rows + width + features, width, 0.0) + (width as f64).powi(2) * rows as f64 / 40.0, width)
        }
        FeatureMap::Kernel(_) => (product(rows, rows, 4.0), rows),
    };
    (dense_cost(rows, features, 0.0) + work, (rows, columns))
}
