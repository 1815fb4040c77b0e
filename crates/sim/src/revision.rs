//! Which stored trials are out of date.

use ddcheck_model::{Estimator, FeatureMap, Model};

use crate::{Engine, Fidelity, Request, aliasing};

/// How often the trials of a model on an engine have changed their values. It is part of their key
/// in a store, so raise it, for just the models concerned, whenever they change again.
pub(crate) fn revision(model: &Model, engine: Engine, request: Request) -> u64 {
    match (model, engine) {
        // 1: the signal's share in the null space is drawn.
        (Model::Linear(model), Engine::Structured) => {
            u64::from(request.fidelity == Fidelity::Mean && model.features > model.samples)
        }
        // 1: likewise.
        (Model::Regression(model), Engine::Structured) => {
            u64::from(model.design.groups.len() == 1 && model.design.features() > model.design.samples)
        }
        // 1: eigenvectors are those of the kernel itself, not of a table of it.
        (Model::Regression(model), _) if matches!(model.design.map, FeatureMap::Kernel(_)) => 1,
        // 1: the flow has arithmetic of its own.
        (Model::Regression(model), Engine::Literal) => u64::from(matches!(model.estimator, Estimator::Flow(_))),
        // 1: coefficients are fitted, and a single row or column is drawn.
        (Model::Aliasing(model), Engine::Dense) => {
            let left_structured = request.engine == Engine::Structured && aliasing::is_one_ratio(model);
            u64::from(aliasing::needs_fit(request.quantities) || left_structured)
        }
        _ => 0,
    }
}
