//! The fast engines: one draw, fitted at every width, ridge and training time.

use std::cell::LazyCell;

use ddcheck_linalg::{Error, Svd};
use ddcheck_model::{Design, Estimator, FeatureMap, Regression};

use super::dual::Dual;
use super::examples::{Examples, Target, exact_kernel};
use super::inputs::Sample;
use super::modes::Modes;
use super::widening::Widening;
use super::{FEW_RIDGES, GRAM_LIMIT, Penalty, Response, Series, design_cost, isotropic, one_by_one};
use crate::batch::{Batch, Failure, Scratch, sets};
use crate::cost::{Cost, chain_cost, dense_cost};
use crate::{Rows, Stream, Wanted};

/// The bits of risk, bias, variance and test error.
const RISKS: u64 = 0b1111;
/// Below this share of the target's energy, a bias in the dual form may have under four digits.
const SMALL_BIAS: f64 = 1e-6;

/// Cells with one design.
struct Stop {
    cells: Vec<(usize, Regression)>,
    /// The distinct penalties in ascending order, or none if only the eigenvectors serve.
    penalties: Vec<f64>,
}

fn penalty(model: &Regression) -> f64 {
    model.ridge * model.design.samples as f64
}

impl Stop {
    fn new(cells: Vec<(usize, Regression)>, has_inverse_route: bool) -> Self {
        let mut penalties: Vec<f64> = cells.iter().map(|(_, model)| penalty(model)).collect();
        penalties.sort_by(f64::total_cmp);
        penalties.dedup();
        let is_minimised = cells.iter().all(|(_, model)| model.estimator == Estimator::Minimiser);
        if !(has_inverse_route && is_minimised) {
            penalties.clear();
        }
        Self { cells, penalties }
    }

    fn design(&self) -> &Design {
        &self.cells[0].1.design
    }

    fn is_wanted(&self, wanted: &Wanted) -> bool {
        self.cells.iter().any(|(cell, _)| wanted.includes(*cell))
    }

    /// `modes` serves the cells for which `respond` is not used, or gives up.
    fn measure(
        &self,
        (wanted, rows): (&Wanted, &mut Rows),
        respond: impl FnOnce(&[Penalty]) -> Vec<Option<Response>>,
        modes: impl FnOnce() -> Result<Modes, Error>,
    ) -> Result<(), Failure> {
        let mut left: Vec<_> = self.cells.iter().filter(|(cell, _)| wanted.includes(*cell)).collect();
        if !left.is_empty() {
            let place = |model| self.penalties.partition_point(|&lower| lower < penalty(model));
            let mut penalties: Vec<_> =
                self.penalties.iter().map(|&value| Penalty { value, is_wanted: false }).collect();
            for (_, model) in left.iter().filter(|_| !self.penalties.is_empty()) {
                penalties[place(model)].is_wanted = true;
            }
            let responses = respond(&penalties);
            left.retain(|(cell, model)| {
                let response = responses.get(place(model)).copied().flatten();
                response.map(|response| rows.set(*cell, (response.quantities(model), GRAM_LIMIT))).is_none()
            });
        }
        if left.is_empty() {
            return Ok(());
        }
        let (modes, mut outcome) = (modes()?, Ok(()));
        let condition = modes.condition();
        for (cell, model) in left {
            let quantities = modes.measure(model).map_err(|cause| outcome = Err(Failure::Partial(cause)));
            rows.set(*cell, (quantities.unwrap_or([f64::NAN; 7]), condition));
        }
        outcome
    }

    /// The dual form finds a bias as the target's energy less what is learnt, which leaves a tiny one no digits.
    fn refine_small_biases(&self, (wanted, rows): (&Wanted, &mut Rows), sample: &Sample) -> Result<(), Failure> {
        let svd = LazyCell::new(|| Svd::new(sample.scaled(|group| group.eigenvalue).view()));
        for (cell, model) in self.cells.iter().filter(|(cell, _)| wanted.includes(*cell)) {
            if rows.of(*cell)[1] < SMALL_BIAS * model.design.energy() {
                let (svd, condition) = (svd.as_ref().map_err(|error| *error)?, rows.condition(*cell));
                rows.write(*cell, condition)[..4]
                    .copy_from_slice(&Response::of_risk(sample.risk_by_weights(svd, model)).quantities(model)[..4]);
            }
        }
        Ok(())
    }

    /// `examples` is the slower form, which keeps its digits on any design.
    fn measure_dual(
        &self,
        out: (&Wanted, &mut Rows),
        dual: Dual,
        examples: impl FnOnce() -> Examples,
    ) -> Result<(), Failure> {
        let modes = || match dual.modes(&dual.kernel)? {
            modes if modes.has_full_rank() && modes.condition() < GRAM_LIMIT => Ok(modes),
            _ => examples().modes(self.design()),
        };
        self.measure(out, |penalties| dual.respond(penalties), modes)
    }
}

/// Designs that differ at most in their width, all on one side of the pole.
pub(super) struct Path {
    /// Ascending in width.
    stops: Vec<Stop>,
    series: Series,
    is_structured: bool,
    /// The quantities that it can give.
    pub available: u64,
}

impl Path {
    pub fn new(mut cells: Vec<(usize, Regression)>, series: Series, is_structured: bool, quantities: u64) -> Self {
        cells.sort_by_key(|(_, model)| model.design.map.width());
        let design = &cells[0].1.design;
        let is_narrow = design.map.width().is_some_and(|width| width < design.samples);
        let available = if is_narrow && quantities & !RISKS == 0 { RISKS } else { u64::MAX };
        let has_inverse_route = !(is_narrow && available != RISKS || is_structured && design.groups.len() == 1);
        let stops = sets(cells, |left, right| left.design.map.width() == right.design.map.width());
        Self {
            stops: stops.into_iter().map(|cells| Stop::new(cells, has_inverse_route)).collect(),
            series,
            is_structured,
            available,
        }
    }

    fn widest(&self) -> &Design {
        self.stops[self.stops.len() - 1].design()
    }

    fn is_isotropic(&self) -> bool {
        self.is_structured && self.widest().groups.len() == 1
    }
}

impl Batch for Path {
    fn cells(&self) -> Vec<usize> {
        self.stops.iter().flat_map(|stop| &stop.cells).map(|(cell, _)| *cell).collect()
    }

    fn cost(&self, wanted: &Wanted) -> Cost {
        let (drawing, (rows, columns)) = design_cost(self.widest(), self.is_structured);
        if self.is_isotropic() {
            let extra = isotropic::extra_designs(self.widest()).map_or(0.0, |extra| extra.work());
            return chain_cost(rows, 10.0 * rows as f64 + 25.0 * self.stops[0].cells.len() as f64) + 500.0 + extra;
        }
        let fits = |stop: &Stop| match (rows.min(stop.design().map.width().unwrap_or(columns)), stop.penalties.len()) {
            (short, ridges @ 1..=FEW_RIDGES) => dense_cost(short, short, 4.0) * ridges as f64,
            (short, _) => dense_cost(short, short, 22.0) + (stop.cells.len() * short * (40 + short / 4)) as f64,
        };
        drawing
            + dense_cost(rows, columns, 2.0)
            + self.stops.iter().filter(|stop| stop.is_wanted(wanted)).map(fits).sum::<Cost>()
    }

    fn trial(&self, stream: Stream, wanted: &Wanted, scratch: &mut Scratch, rows: &mut Rows) -> Result<(), Failure> {
        let (design, only) = (self.widest(), &self.stops[0]);
        if self.is_isotropic() {
            return only.measure(
                (wanted, rows),
                |_| Vec::new(),
                || isotropic::modes(design, stream, &mut scratch.pairs),
            );
        }
        let sample = Sample::draw(design, stream, self.is_structured);
        let examples = || Examples::new(&sample, &self.series, Target::Averaged);
        match &design.map {
            FeatureMap::Identity if sample.is_wide() => {
                only.measure_dual((wanted, rows), Dual::of_inputs(&sample), examples)?;
                only.refine_small_biases((wanted, rows), &sample)
            }
            FeatureMap::Identity => {
                let respond = |penalties: &[Penalty]| one_by_one(penalties, |penalty| sample.respond_if_tall(penalty));
                only.measure((wanted, rows), respond, || examples().modes(design))
            }
            FeatureMap::Kernel(kernel) => {
                let dual = examples().into_kernel_dual();
                let modes = || dual.modes(&exact_kernel(&sample, kernel));
                only.measure((wanted, rows), |penalties| dual.respond(penalties), modes)
            }
            FeatureMap::Projection(_) | FeatureMap::Activation(..) => {
                let widest = examples();
                let mut widening = None;
                let last = self.stops.iter().rposition(|stop| stop.is_wanted(wanted)).unwrap_or(0);
                for stop in &self.stops[..=last] {
                    let width = stop.design().map.width().unwrap_or(0);
                    let narrowed = LazyCell::new(|| widest.narrowed(width));
                    if width < design.samples {
                        let respond =
                            |penalties: &[Penalty]| one_by_one(penalties, |penalty| narrowed.respond(penalty));
                        stop.measure((wanted, rows), respond, || narrowed.modes(design))?;
                        continue;
                    }
                    let widening = widening.get_or_insert_with(|| Widening::new(&widest));
                    widening.extend(width);
                    if stop.is_wanted(wanted) {
                        stop.measure_dual((wanted, rows), widening.dual(), || widest.narrowed(width))?;
                    }
                }
                Ok(())
            }
        }
    }
}
