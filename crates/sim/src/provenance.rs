//! What each engine draws for each quantity, and what it averages exactly.
//!
//! A verdict is evidence only about what was drawn, so this must follow any change to an engine.

use ddcheck_model::{Aliasing, FeatureMap, Linear, Model, Regression};

use crate::{Engine, Fidelity};

/// How one quantity of a built-in model is simulated, in words that follow "drawn:" and
/// "averaged exactly over:".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Provenance {
    /// What each trial draws afresh, of all that the value depends on.
    pub drawn: &'static str,
    /// What each trial averages over exactly, without drawing it.
    pub averaged: Option<&'static str>,
}

const NOTHING: &str = "nothing";
const DESIGN: &str = "the design";
const DESIGN_AND_NOISE: &str = "the design and the noise";
const BIDIAGONAL: &str = "the design in bidiagonal form";
const BIDIAGONAL_AND_NOISE: &str = "the design in bidiagonal form, and the noise";
const NOISE: &str = "the noise";
const TEST_POINT: &str = "the test point";
const NOISE_AND_TEST_POINT: &str = "the noise and the test point";

/// Whether a quantity is an error at a fresh input.
fn is_tested(quantity: &str) -> bool {
    matches!(quantity, "risk" | "bias" | "variance" | "test_error")
}

impl Provenance {
    pub(crate) fn of(model: &Model, engine: Engine, fidelity: Fidelity, quantity: &str) -> Self {
        let averages = engine != Engine::Literal && fidelity == Fidelity::Mean;
        let test_point = is_tested(quantity).then_some(TEST_POINT);
        match model {
            Model::Linear(model) => Self::of_linear(model, engine, averages, quantity),
            Model::Mixture(_) => Self::of_least_squares(engine, averages, quantity),
            Model::Regression(model) => Self::of_regression(model, engine, quantity),
            Model::Aliasing(model) => Self::of_aliasing(model, engine, quantity),
            Model::Denoising(_) if engine == Engine::Structured => {
                Self { drawn: "the noisy data in bidiagonal form", averaged: test_point }
            }
            Model::Denoising(_) => Self { drawn: "the noisy data", averaged: test_point },
            Model::Logistic(_) => Self { drawn: "the inputs and their labels", averaged: test_point },
            Model::Table(model) if model.random_columns || model.noise_columns > 0 => {
                Self { drawn: "the training rows and the columns", averaged: None }
            }
            Model::Table(_) => Self { drawn: "the training rows", averaged: None },
            Model::Network(_) => {
                Self { drawn: "the training rows, any label noise and the first weights", averaged: None }
            }
        }
    }

    /// For a fixed signal. Bias has no noise, and variance is a mean over it by definition.
    fn of_least_squares(engine: Engine, averages: bool, quantity: &str) -> Self {
        let draws_noise = !averages && !matches!(quantity, "bias" | "variance");
        let averages_noise = !draws_noise && quantity != "bias";
        let drawn = match (engine, draws_noise) {
            (Engine::Structured, true) => BIDIAGONAL_AND_NOISE,
            (Engine::Structured, false) => BIDIAGONAL,
            (_, true) => DESIGN_AND_NOISE,
            (_, false) => DESIGN,
        };
        let averaged = match (averages_noise, is_tested(quantity)) {
            (true, true) => Some(NOISE_AND_TEST_POINT),
            (true, false) => Some(NOISE),
            (false, true) => Some(TEST_POINT),
            (false, false) => None,
        };
        Self { drawn, averaged }
    }

    fn of_linear(model: &Linear, engine: Engine, averages: bool, quantity: &str) -> Self {
        let plain = Self::of_least_squares(engine, averages, quantity);
        if model.ridge == 0.0 && quantity == "train_error" && engine != Engine::Literal {
            // Only the number of spare rows matters, so these engines fit nothing for it.
            let drawn = if averages { NOTHING } else { "the noise that no fit can reach" };
            return Self { drawn, ..plain };
        }
        if !(model.ridge > 0.0 && averages && engine == Engine::Structured) {
            return plain;
        }
        let averaged = match quantity {
            "variance" => NOISE_AND_TEST_POINT,
            "bias" => "the test point and the signal's direction within the span of the samples",
            "train_error" => "the noise and the signal's direction",
            "squared_norm" => "the noise and the signal's direction within the span of the samples",
            _ => "the noise, the test point and the signal's direction within the span of the samples",
        };
        Self { averaged: Some(averaged), ..plain }
    }

    fn of_regression(model: &Regression, engine: Engine, quantity: &str) -> Self {
        let is_isotropic = engine == Engine::Structured && model.design.groups.len() == 1;
        let has_features = model.design.map.width().is_some();
        let inputs = match engine {
            Engine::Structured if is_isotropic => "the inputs in bidiagonal form",
            Engine::Structured => "the inputs in triangular form",
            _ if has_features => "the inputs and the features",
            _ => "the inputs",
        };
        let is_nonlinear = matches!(model.design.map, FeatureMap::Activation(..) | FeatureMap::Kernel(_));
        if quantity == "variance" {
            return Self { drawn: inputs, averaged: Some(NOISE_AND_TEST_POINT) };
        }
        if engine == Engine::Literal {
            // A nonlinear map has a fixed target, as the law of all else ignores its direction.
            let drawn = match (has_features, is_nonlinear) {
                (true, true) => "the inputs, the features and the labels",
                (true, false) => "the inputs, the features, the target's signs and the labels",
                (false, true) => "the inputs and the labels",
                (false, false) => "the inputs, the target's signs and the labels",
            };
            return Self { drawn, averaged: is_tested(quantity).then_some(TEST_POINT) };
        }
        let averaged = match (is_tested(quantity), is_isotropic) {
            (true, true) => "the noise, the test point and the target's direction within the span of the samples",
            (true, false) => "the noise, the test point and the target's signs or direction",
            (false, true) if quantity == "squared_norm" => {
                "the noise and the target's direction within the span of the samples"
            }
            (false, _) => "the noise and the target's signs or direction",
        };
        Self { drawn: inputs, averaged: Some(averaged) }
    }

    fn of_aliasing(model: &Aliasing, engine: Engine, quantity: &str) -> Self {
        let is_risk = quantity == "risk";
        let is_fitted = is_risk || matches!(quantity, "data_insufficiency" | "aliasing" | "model_insufficiency");
        let (drawn, averaged) = match (engine, model.basis.is_random()) {
            (Engine::Structured, _) if quantity == "rank" => (NOTHING, None),
            (Engine::Structured, _) => ("a bidiagonal matrix with the operator's singular values", None),
            (_, true) if !is_fitted => (DESIGN, None),
            (_, false) if !is_fitted => (NOTHING, None),
            (Engine::Literal, true) if is_risk => ("the design, the coefficients and the noise", None),
            (Engine::Literal, false) if is_risk => ("the coefficients and the noise", None),
            (Engine::Literal, false) => ("the coefficients", None),
            (_, true) => ("the design and the coefficients", is_risk.then_some(NOISE)),
            (_, false) if is_risk => (NOTHING, Some("the coefficients and the noise")),
            (_, false) => (NOTHING, Some("the coefficients")),
        };
        Self { drawn, averaged }
    }
}
