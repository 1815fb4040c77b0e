//! The means of each fast engine, held to those of the reference at 0.5%. All comparisons together
//! raise a false alarm for about one seed in a thousand.

#[allow(dead_code, reason = "the tests of the laws use the rest")]
#[path = "../../sim/tests/engines/samples.rs"]
mod samples;

use ddcheck_sim::{Engine, Fidelity, Request, Simulation, Stream, Wanted};

use crate::samples::{family, model, run};

const TOLERANCE: f64 = 0.005;
/// Each mean is known to this share, so the tolerance is 4.4 standard errors of a gap.
const PRECISION: f64 = 0.0008;
const ROUND_OFF: f64 = 1e-9;
const CHUNK: u64 = 4096;

/// Adds chunks of trials until each of the first `count` quantities has a precise mean.
fn precise_means(count: usize, mut chunk: impl FnMut(std::ops::Range<u64>) -> Vec<Vec<f64>>) -> Vec<f64> {
    let mut sums = vec![0.0; count];
    let mut squares = vec![0.0; count];
    for first in (0..1 << 22).step_by(CHUNK as usize) {
        for trial in chunk(first..first + CHUNK) {
            for (index, value) in trial[..count].iter().enumerate() {
                sums[index] += value;
                squares[index] += value * value;
            }
        }
        let trials = (first + CHUNK) as f64;
        let means: Vec<f64> = sums.iter().map(|sum| sum / trials).collect();
        let is_precise = |(mean, squares): (&f64, &f64)| {
            (squares / trials - mean * mean) / trials <= (PRECISION * mean + ROUND_OFF).powi(2)
        };
        if means.iter().zip(&squares).all(is_precise) {
            return means;
        }
    }
    panic!("the means are too noisy, or not numbers: {sums:?}")
}

/// Each engine is judged on this many of the leading quantities.
fn hold(name: &str, settings: &str, engines: &[(Engine, usize)]) {
    let (model, names) = (model(name, settings), family(name).quantities);
    let mut generator = Stream::new(1).generator();
    let most = engines.iter().map(|(_, count)| *count).max().unwrap();
    let expected = precise_means(most, |trials| {
        trials.map(|_| ddcheck_reference::trial(model.as_ref().unwrap(), &mut generator)).collect()
    });
    for &(engine, count) in engines {
        let quantities = (1 << count) - 1;
        let request = Request { engine, fidelity: Fidelity::Mean, quantities };
        let simulation = Simulation::of_models(std::slice::from_ref(&model), names.len(), request);
        assert!(simulation.engines().contains(&engine), "{settings} never ran on {engine}");
        let means =
            precise_means(count, |trials| run(&simulation, &Wanted::uniform(1, quantities), 1, 2, trials).concat());
        for ((mean, expected), (quantity, _)) in means.iter().zip(&expected).zip(names) {
            assert!(
                (mean - expected).abs() <= TOLERANCE * expected + ROUND_OFF,
                "{engine} {name} at {settings}: {quantity} is {mean}, against {expected}"
            );
        }
    }
}

fn both(count: usize) -> [(Engine, usize); 2] {
    [(Engine::Structured, count), (Engine::Dense, count)]
}

#[test]
fn linear() {
    for shape in ["samples=24 features=4", "samples=6 features=24"] {
        for ridge in [0.0, 0.5] {
            hold("linear", &format!("{shape} ridge={ridge} signal_energy=2"), &both(6));
        }
    }
}

/// The extra designs of the structured engines begin at sizes that are too slow for the reference,
/// but the mean share of a fixed vector in a random subspace is its share of the dimensions.
#[test]
fn the_null_space_of_a_large_design() {
    for (name, features) in [("linear", 900), ("regression", 300)] {
        let model = model(name, &format!("samples=150 features={features}"));
        let request = Request { engine: Engine::Structured, fidelity: Fidelity::Mean, quantities: 2 };
        let simulation = Simulation::of_models(&[model], family(name).quantities.len(), request);
        let bias = precise_means(2, |trials| run(&simulation, &Wanted::uniform(1, 3), 1, 1, trials).concat())[1];
        assert!((bias / (1.0 - 150.0 / f64::from(features)) - 1.0).abs() < TOLERANCE, "{name}: {bias}");
    }
}

#[test]
fn mixture() {
    for shape in ["samples=40 features=4", "samples=12 features=24"] {
        hold("mixture", &format!("{shape} isotropic_fraction=0.5 line_signal_energy=3"), &both(4));
    }
}

#[test]
fn denoising() {
    for shape in ["samples=10 features=6", "samples=5 features=12"] {
        hold("denoising", &format!("{shape} mu=2 train_signal=3 test_signal=0.5"), &both(4));
    }
}

#[test]
fn aliasing() {
    for shape in ["samples=24 modeled=4 unmodeled=6", "samples=4 modeled=24 unmodeled=6"] {
        hold("aliasing", &format!("{shape} noise_variance=0.3"), &[(Engine::Structured, 6), (Engine::Dense, 10)]);
    }
}

#[test]
fn regression_on_gaussian_inputs() {
    let settings = [
        "samples=6 features=20 time=0.3 ridge=0.2",
        "samples=20 features=2,3 spectrum=2,0.5 signal_energy=1,0.5 ridge=0.3",
        "samples=5 features=3,14 spectrum=2,0.5 signal_energy=1,0.5 steps=3 step_size=0.05",
    ];
    for settings in settings {
        hold("regression", &format!("{settings} hidden_energy=0.2"), &both(6));
    }
}

#[test]
fn regression_on_features_and_kernels() {
    let settings = [
        "samples=5 features=16 inputs=rademacher ridge=1",
        "samples=16 features=4,4 spectrum=2,0.5 width=5 ridge=1",
        "samples=12 features=6 width=6 activation=relu nonlinear_energy=0.3 ridge=0.1",
        "samples=6 features=6 inputs=sphere width=12 activation=relu nonlinear_energy=0.3 time=2 ridge=0.1",
        "samples=8 features=6 inputs=sphere kernel=exp nonlinear_energy=0.3 ridge=0.1",
    ];
    for settings in settings {
        hold("regression", settings, &[(Engine::Dense, 6)]);
    }
}
