//! Composed regression and tables.

use ddcheck_sim::{Engine, Fidelity, Request, Simulation, Wanted};

use crate::samples::{MEAN_LIMIT, TRIALS, family, mean_and_variance, model, run};

/// Values by trial, cell and quantity.
fn sample(name: &str, settings: &[String], request: Request, seed: u64, trials: u64) -> Vec<Vec<Vec<f64>>> {
    let models: Vec<_> = settings.iter().map(|settings| model(name, settings)).collect();
    let simulation = Simulation::of_models(&models, family(name).quantities.len(), request);
    run(&simulation, &Wanted::uniform(models.len(), request.quantities), models.len(), seed, 0..trials)
}

fn means_of(engine: Engine, quantities: u64) -> Request {
    Request { engine, fidelity: Fidelity::Mean, quantities }
}

const DESIGNS: [&str; 11] = [
    "samples=30 features=3,5 spectrum=2,0.5 signal_energy=1,0.5",
    "samples=6 features=4,24,1 spectrum=2,0.5,0 signal_energy=1,0.5,0.2",
    "samples=6 features=30 spectrum=1,2,3,4,5,6,7,8,9,10",
    "samples=6 features=30 inputs=rademacher",
    "samples=6 features=30 inputs=elliptical degrees_of_freedom=12",
    "samples=24 features=5,5 spectrum=2,0.5 width=4",
    "samples=4 features=15,15 spectrum=2,0.5 width=24",
    "samples=24 features=6 width=4 activation=relu nonlinear_energy=0.5",
    "samples=4 features=8 inputs=sphere width=40 activation=relu nonlinear_energy=0.5,0.2",
    "samples=6 features=12 inputs=sphere kernel=exp nonlinear_energy=0.5",
    "samples=24 features=4 inputs=student degrees_of_freedom=12",
];

/// The first list gets an inverse for each ridge, and the second one decomposition for all.
const ESTIMATORS: [&[&str]; 2] = [
    &["ridge=0", "ridge=0.2"],
    &["ridge=0", "ridge=0.2", "time=0.7", "time=2 ridge=0.1", "steps=6 step_size=0.02 ridge=0.1"],
];

/// The literal engine draws the target and the noise, and takes every step of gradient descent.
#[test]
fn averaged_regression_has_the_literal_means() {
    for (design, estimators) in DESIGNS.iter().flat_map(|design| ESTIMATORS.map(|estimators| (design, estimators))) {
        let settings: Vec<_> =
            estimators.iter().map(|fit| format!("{design} {fit} noise_variance=0.3 hidden_energy=0.1")).collect();
        let literal = sample("regression", &settings, means_of(Engine::Literal, 0x7f), 1, TRIALS);
        for (engine, count) in [(Engine::Structured, 7), (Engine::Dense, 7), (Engine::Dense, 4)] {
            let fast = sample("regression", &settings, means_of(engine, (1 << count) - 1), 2, TRIALS);
            for (cell, quantity) in
                (0..settings.len()).flat_map(|cell| (0..count).map(move |quantity| (cell, quantity)))
            {
                let [slow, fast] = [&literal, &fast].map(|trials| {
                    mean_and_variance(&trials.iter().map(|trial| trial[cell][quantity]).collect::<Vec<_>>())
                });
                let allowed = MEAN_LIMIT * (slow.1 + fast.1).sqrt() + 1e-9;
                assert!(
                    (slow.0 - fast.0).abs() <= allowed,
                    "{engine}, {}: quantity {quantity}, {fast:?} against {slow:?}",
                    settings[cell]
                );
            }
        }
    }
}

/// On the same inputs the variance, which involves no target, must agree to round-off.
#[test]
fn one_decomposition_repeats_real_steps_and_keeps_its_digits() {
    let awkward = [
        "samples=30 features=10,10,40 spectrum=1,1e-6,1e-12",
        "samples=20 features=20",
        "samples=20 features=8 width=20 activation=relu",
        "samples=20 features=5 width=30",
        "samples=4 features=4 inputs=rademacher",
    ];
    for (design, estimators) in DESIGNS.iter().chain(&awkward).flat_map(|design| ESTIMATORS.map(|fits| (design, fits)))
    {
        let fits = estimators.iter().chain(&["ridge=-0.01"]);
        let settings: Vec<_> = fits.map(|fit| format!("{design} {fit}")).collect();
        let [slow, fast] = [Engine::Literal, Engine::Dense]
            .map(|engine| sample("regression", &settings, means_of(engine, 4), 1, 30).concat());
        for (index, (slow, fast)) in slow.iter().zip(fast).enumerate() {
            assert!(
                (fast[2] - slow[2]).abs() <= 1e-5 * slow[2],
                "{}: {fast:?} against {slow:?}",
                settings[index % settings.len()]
            );
        }
    }
}

#[test]
fn a_table_is_scored_alike_by_its_moments_and_row_by_row() {
    let shapes = [
        "samples=5",
        "samples=9",
        "samples=20 features=4 columns=random",
        "samples=10 intercept=yes",
        "samples=20 intercept=yes",
    ];
    let settings: Vec<_> = shapes
        .iter()
        .flat_map(|shape| [0.0, 0.1].map(|ridge| format!("inputs=table labels=column {shape} ridge={ridge}")))
        .collect();
    let [slow, fast] =
        [Engine::Literal, Engine::Dense].map(|engine| sample("table", &settings, means_of(engine, 1), 1, 50).concat());
    assert!(slow.iter().zip(fast).all(|(slow, fast)| (fast[0] / slow[0] - 1.0).abs() < 1e-8));
}

/// Leaving one of n + 1 rows out is training on n, at the same penalty on the summed loss.
#[test]
fn leave_one_out_error_is_the_test_error_of_one_row_less() {
    for (samples, penalty, intercept) in
        [(3, 0.0, "no"), (3, 0.0, "yes"), (5, 2.0, "yes"), (24, 0.0, "yes"), (24, 2.0, "no")]
    {
        let settings = [samples, samples + 1].map(|samples| {
            format!(
                "inputs=table labels=column samples={samples} intercept={intercept} ridge={}",
                penalty / f64::from(samples)
            )
        });
        let trials = sample("table", &settings, means_of(Engine::Dense, 0b10_0001), 1, TRIALS);
        let (gap, variance) =
            mean_and_variance(&trials.iter().map(|trial| trial[0][0] - trial[1][5]).collect::<Vec<_>>());
        assert!(gap.abs() <= MEAN_LIMIT * variance.sqrt(), "{}: {gap}", settings[0]);
    }
}

/// Sixteen orders below the target's energy, a difference of two energies would be round-off.
#[test]
fn a_tiny_bias_keeps_its_digits() {
    let tiny = [
        "samples=12 features=4,40 spectrum=1,1e-9 signal_energy=1,0",
        "samples=400 features=3 ridge=1e-9",
        "samples=4000 features=2 time=20",
    ];
    for settings in tiny.map(|design| [format!("{design} noise_variance=0")]) {
        let mean = |engine| {
            mean_and_variance(
                &sample("regression", &settings, means_of(engine, 2), 1, 1000)
                    .iter()
                    .map(|trial| trial[0][1])
                    .collect::<Vec<_>>(),
            )
        };
        let slow = mean(Engine::Literal);
        for fast in [Engine::Structured, Engine::Dense].map(mean) {
            assert!(
                slow.0 < 1e-15 && (slow.0 - fast.0).abs() < MEAN_LIMIT * (slow.1 + fast.1).sqrt(),
                "{settings:?}: {fast:?} against {slow:?}"
            );
        }
    }
}
