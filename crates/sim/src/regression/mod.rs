//! Regression on any design. Cells that differ only in noise and estimator share one draw of it.
//!
//! The fast engines average over the noise, the test point and the target's signs or direction.
//! The structured one also replaces blocks of Gaussian inputs by triangular ones of the same law.

mod dual;
mod examples;
mod inputs;
mod literal;
mod modes;
mod zonal;

use std::sync::{Arc, OnceLock};

use ddcheck_linalg::Error;
use ddcheck_model::{Design, Estimator, FeatureMap, Inputs, Regression};

use crate::batch::{Batch, Failure, Scratch, alone, dense_cost, sets};
use crate::{Engine, Fidelity, Request, Rows, Simulation, Stream, Wanted};
use dual::Dual;
use examples::{Examples, Target};
use inputs::Sample;
use modes::Modes;
use zonal::Expansion;

/// The bits of risk, bias, variance and test error.
const RISKS: u64 = 0b1111;
/// Up to this many ridges, an inverse for each is cheaper than the eigenvectors.
const FEW_RIDGES: usize = 4;
/// The test moments of a Gram matrix with a larger condition number lose too many digits.
const GRAM_LIMIT: f64 = 1e6;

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

pub(crate) fn add_batches(simulation: &mut Simulation, cells: Vec<(usize, Regression)>, request: Request) {
    let expands_alike = |left: &Regression, right: &Regression| {
        let key = |Regression { design, .. }: &Regression| (design.inputs, design.features());
        zonal::function(&left.design) == zonal::function(&right.design) && key(left) == key(right)
    };
    for cells in sets(cells, expands_alike) {
        let series = Series::default();
        for cells in sets(cells, |left, right| left.design == right.design) {
            add_design(simulation, cells, &series, request);
        }
    }
}

fn add_design(simulation: &mut Simulation, cells: Vec<(usize, Regression)>, series: &Series, request: Request) {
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
    let mut ridges: Vec<f64> = cells.iter().map(|(_, model)| model.ridge).collect();
    ridges.sort_by(f64::total_cmp);
    ridges.dedup();
    let is_minimised = cells.iter().all(|(_, model)| model.estimator == Estimator::Minimiser);
    let (only_risks, has_gram_form) =
        (request.quantities & !RISKS == 0, matches!(design.map, FeatureMap::Identity | FeatureMap::Kernel(_)));
    let by_inverses = is_minimised && ridges.len() <= FEW_RIDGES && (only_risks || has_gram_form);
    if by_inverses && only_risks {
        simulation.available &= RISKS;
    }
    let (series, ridges) = (series.clone(), by_inverses.then_some(ridges));
    simulation.add((engine, Box::new(Path { cells, series, ridges, is_structured: engine == Engine::Structured })));
}

/// The nominal nanoseconds to draw a design's features and the moments of its test points, and the
/// shape of those features.
fn design_cost(design: &Design, is_structured: bool) -> (f64, (usize, usize)) {
    let (rows, features) = Sample::shape(design, is_structured);
    let product = |rows: usize, columns: usize, per_entry: f64| {
        dense_cost(rows, columns, 0.0) + (rows * columns) as f64 * (per_entry + features as f64 / 40.0)
    };
    let (work, columns) = match design.map {
        FeatureMap::Identity => (0.0, features),
        FeatureMap::Projection(width) | FeatureMap::Activation(_, width) => {
            (product(rows + width / 2 + features, width, 1.0) + (width as f64).powi(2) * rows as f64 / 40.0, width)
        }
        FeatureMap::Kernel(_) => (product(rows, rows, 4.0), rows),
    };
    (dense_cost(rows, features, 0.0) + work, (rows, columns))
}

/// Cells with one design.
struct Path {
    cells: Vec<(usize, Regression)>,
    series: Series,
    /// The distinct ridges, if each gets an inverse of its own.
    ridges: Option<Vec<f64>>,
    is_structured: bool,
}

/// One draw of a design, in the forms that can fit it.
struct Draw<'a> {
    sample: Sample<'a>,
    /// The Gram matrices of the samples, where those are the cheaper or the only form.
    dual: Option<Dual>,
    examples: OnceLock<Examples>,
    series: &'a Series,
}

impl<'a> Draw<'a> {
    fn new(sample: Sample<'a>, series: &'a Series) -> Self {
        let mut draw = Self { sample, dual: None, examples: OnceLock::new(), series };
        draw.dual = match draw.sample.design.map {
            FeatureMap::Identity if draw.sample.is_wide() => Some(Dual::of_inputs(&draw.sample)),
            FeatureMap::Kernel(_) => Some(Dual::of_kernel(draw.examples())),
            _ => None,
        };
        draw
    }

    fn examples(&self) -> &Examples {
        self.examples.get_or_init(|| Examples::new(&self.sample, self.series, Target::Averaged))
    }

    fn respond(&self, penalty: f64, only_risks: bool) -> Option<Response> {
        match (&self.dual, &self.sample.design.map) {
            (Some(dual), _) => dual.respond(penalty, only_risks),
            (None, FeatureMap::Identity) => self.sample.respond_if_tall(penalty),
            (None, _) => self.examples().respond(penalty),
        }
    }

    fn modes(&self) -> Result<Modes, Error> {
        let is_kernel = matches!(self.sample.design.map, FeatureMap::Kernel(_));
        match self.dual.as_ref().map(Dual::modes).transpose()? {
            Some(modes) if is_kernel || modes.has_full_rank() && modes.condition() < GRAM_LIMIT => Ok(modes),
            _ => self.examples().modes(self.sample.design.samples),
        }
    }
}

impl Batch for Path {
    fn cells(&self) -> Vec<usize> {
        self.cells.iter().map(|(cell, _)| *cell).collect()
    }

    fn cost(&self, _: &Wanted) -> f64 {
        let (drawing, (rows, columns)) = design_cost(&self.cells[0].1.design, self.is_structured);
        let short = rows.min(columns);
        let fits = match &self.ridges {
            Some(ridges) => dense_cost(short, short, 5.0) * ridges.len() as f64,
            None => dense_cost(short, short, 22.0) + (self.cells.len() * short * (40 + short / 4)) as f64,
        };
        drawing + dense_cost(rows, columns, 2.0) + fits
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, _: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let design = &self.cells[0].1.design;
        let draw = Draw::new(Sample::draw(design, stream, self.is_structured), &self.series);
        let mut left: Vec<_> = self.cells.iter().filter(|(cell, _)| wanted.includes(*cell)).collect();
        for &ridge in self.ridges.iter().flatten() {
            let asked = left
                .iter()
                .filter(|(_, model)| model.ridge == ridge)
                .fold(0, |asked, (cell, _)| asked | wanted.of(*cell));
            let respond = || draw.respond(ridge * design.samples as f64, asked & !RISKS == 0);
            if let Some(response) = (asked != 0).then(respond).flatten() {
                for (cell, model) in left.extract_if(.., |(_, model)| model.ridge == ridge) {
                    rows.set(*cell, (response.quantities(model), GRAM_LIMIT));
                }
            }
        }
        if !left.is_empty() {
            let modes = draw.modes()?;
            for (cell, model) in left {
                rows.set(*cell, (modes.measure(model)?, modes.condition()));
            }
        }
        Ok(())
    }
}
