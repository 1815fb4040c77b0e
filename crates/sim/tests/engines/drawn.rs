//! What is really drawn.

use ddcheck_sim::{Engine, Fidelity, Request, Simulation, Wanted};

use crate::samples::{family, model, run};

fn simulation(name: &str, settings: &[&str], engine: Engine, quantities: u64) -> Simulation {
    let models: Vec<_> = settings.iter().map(|settings| model(name, settings)).collect();
    Simulation::of_models(
        &models,
        family(name).quantities.len(),
        Request { engine, fidelity: Fidelity::Mean, quantities },
    )
}

fn values(name: &str, settings: &str, engine: Engine, quantity: &str) -> Vec<f64> {
    let index = family(name).quantities.iter().position(|(name, _)| *name == quantity).unwrap();
    let simulation = simulation(name, &[settings], engine, 1 << index);
    run(&simulation, &Wanted::uniform(1, 1 << index), 1, 1, 0..200).iter().map(|trial| trial[0][index]).collect()
}

/// Their means are ratios of sizes, which an engine could write down in place of a draw.
#[test]
fn no_mean_is_written_down() {
    let cases = [
        ("linear", "samples=10 features=40", "bias"),
        ("linear", "samples=10 features=40 ridge=1e-6", "bias"),
        ("linear", "samples=200 features=800 noise_variance=0", "squared_norm"),
        ("regression", "samples=10 features=40", "bias"),
        ("regression", "samples=10 features=40 time=1e3", "bias"),
        ("aliasing", "samples=10 modeled=20 unmodeled=5", "data_insufficiency"),
        ("aliasing", "samples=10 modeled=20 unmodeled=5", "model_insufficiency"),
    ];
    for (name, settings, quantity) in cases {
        let values = values(name, settings, Engine::Structured, quantity);
        assert!(values.iter().any(|value| (value / values[0] - 1.0).abs() > 0.01), "{quantity} at {settings}");
    }
}

#[test]
fn the_norm_of_one_column_comes_from_a_design() {
    let simulation = simulation("aliasing", &["samples=12 modeled=5 unmodeled=1"], Engine::Structured, 1);
    assert_eq!(simulation.provenance(0)[0].drawn, "the design");
}

/// Its n columns are the identity but for scale, and each further one repeats one of them.
#[test]
fn a_fixed_design_is_fitted_along_every_axis() {
    let settings = "samples=7 modeled=14 unmodeled=21 basis=fourier noise_variance=0.2";
    let expected = [("data_insufficiency", 0.2), ("aliasing", 0.3), ("model_insufficiency", 0.6), ("risk", 1.2)];
    for (quantity, expected) in expected {
        let value = values("aliasing", settings, Engine::Dense, quantity)[0];
        assert!((value - expected).abs() < 1e-12, "{quantity} is {value}");
    }
}

#[test]
fn provenance_follows_the_engine_and_the_quantity() {
    let words = |settings: &[&str], engine, quantity| -> Vec<_> {
        let provenances = simulation("linear", settings, engine, u64::MAX).provenance(quantity);
        provenances.iter().map(|provenance| (provenance.drawn, provenance.averaged)).collect()
    };
    let tall = ["samples=9 features=3", "samples=9 features=4"];
    let averaged = Some("the noise and the test point");
    assert_eq!(words(&tall, Engine::Structured, 0), [("the design in bidiagonal form", averaged)]);
    assert_eq!(words(&tall, Engine::Literal, 0), [("the design and the noise", Some("the test point"))]);
    assert_eq!(words(&tall, Engine::Dense, 4), [("nothing", Some("the noise"))]);
    // So large a ridge is beyond the structured engine.
    assert_eq!(words(&[tall[0], "samples=9 features=3 ridge=1e6"], Engine::Structured, 0).len(), 2);
}

/// On the sphere in five dimensions, the polynomials up to degrees 1 and 2 span 6 and 20 dimensions.
/// A fit of that rank leaves the rest of 60 samples to the noise.
#[test]
fn a_map_of_low_rank_has_a_minimum_norm_fit() {
    let maps = [("kernel=square", 20), ("activation=square width=40", 20), ("activation=square width=90", 20)];
    for (map, rank) in maps.into_iter().chain([("kernel=affine", 6), ("activation=affine width=60", 6)]) {
        let settings = format!("samples=60 features=5 inputs=sphere {map}");
        let unfitted = f64::from(60 - rank) / 60.0;
        for error in values("regression", &settings, Engine::Dense, "train_error") {
            assert!((error - unfitted).abs() < 1e-9, "{map}: {error}");
        }
        for engine in [Engine::Dense, Engine::Literal] {
            assert!(values("regression", &settings, engine, "bias").iter().all(|bias| *bias < 1e-9), "{engine}, {map}");
        }
    }
}
