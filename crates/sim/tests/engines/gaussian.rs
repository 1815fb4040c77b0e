//! The models of the four core results.

use ddcheck_sim::{Engine, Fidelity, Request, Simulation, Wanted};

use crate::samples::{MEAN_LIMIT, TRIALS, compare, mean_and_variance, model, run};

/// All shapes up to 5 × 5, and larger ones on each side of the pole and at it.
fn shapes() -> impl Iterator<Item = (usize, usize)> {
    (1..=5).flat_map(|n| (1..=5).map(move |d| (n, d))).chain([
        (24, 8),
        (24, 23),
        (24, 24),
        (24, 25),
        (24, 30),
        (24, 36),
        (24, 60),
    ])
}

const FAST: [Engine; 2] = [Engine::Structured, Engine::Dense];

#[test]
fn linear() {
    for rest in ["noise_variance=0.5", "noise_variance=0", "ridge=0.3 noise_variance=0.5", "ridge=0.1 noise_variance=0"]
    {
        let settings: Vec<_> =
            shapes().map(|(n, d)| format!("samples={n} features={d} signal_energy=2 {rest}")).collect();
        compare("linear", &settings, 0b111111, &FAST);
    }
}

#[test]
fn mixture() {
    let mut settings = vec!["samples=8 features=5 isotropic_fraction=0.5 count=binomial".to_string()];
    for (n, d) in shapes().chain([(48, 8), (48, 24), (48, 25)]).filter(|&(_, d)| d > 1) {
        for (rows, noise) in [(0, 0.5), (n / 2, 0.5), (n / 2, 0.0), (n - 1, 0.5), (n, 0.5)] {
            let fraction = rows as f64 / n as f64;
            settings.push(format!(
                "samples={n} features={d} isotropic_fraction={fraction} noise_variance={noise} line_signal_energy=3"
            ));
        }
    }
    compare("mixture", &settings, 0b1111, &FAST);
}

#[test]
fn denoising() {
    for rest in ["mu=1", "mu=0.1 train_signal=2 test_signal=3", "mu=2 train_signal=0"] {
        let shapes = shapes().chain([(90, 60)]);
        compare(
            "denoising",
            &shapes.map(|(n, d)| format!("samples={n} features={d} {rest}")).collect::<Vec<_>>(),
            0b1111,
            &FAST,
        );
    }
}

#[test]
fn gaussian_aliasing() {
    let with = |u| shapes().map(move |(n, m)| format!("samples={n} modeled={m} unmodeled={u}"));
    let settings: Vec<_> = [0, 1, 3, 12].into_iter().flat_map(with).collect();
    for operator in [0b100011, 0b1100, 0b10000] {
        compare("aliasing", &settings, operator, &FAST);
    }
}

#[test]
fn averaged_aliasing_risk() {
    let settings = ["samples=20 modeled=8 unmodeled=5", "samples=6 modeled=18 unmodeled=9"];
    let models = settings.map(|settings| model("aliasing", &format!("{settings} noise_variance=0.3")));
    let means = |engine, seed| {
        let simulation =
            Simulation::of_models(&models, 10, Request { engine, fidelity: Fidelity::Mean, quantities: u64::MAX });
        let trials = run(&simulation, &Wanted::uniform(2, u64::MAX), 2, seed, 0..4 * TRIALS);
        let column = |index: usize| trials.iter().map(|trial| trial[index / 10][index % 10]).collect::<Vec<_>>();
        (0..20).map(|index| mean_and_variance(&column(index))).collect::<Vec<_>>()
    };
    let literal = means(Engine::Literal, 1);
    for engine in FAST {
        for (slow, fast) in literal.iter().zip(means(engine, 2)) {
            assert!(
                (slow.0 - fast.0).abs() <= MEAN_LIMIT * (slow.1 + fast.1).sqrt() + 1e-9,
                "{engine}: {fast:?} against {slow:?}"
            );
        }
    }
}

/// On the same design, the one-pass sweep must repeat the SVD of each block.
#[test]
fn the_aliasing_sweep_repeats_the_literal_norms() {
    let designs = [
        (7, 32, "fourier"),
        (7, 32, "chebyshev"),
        (16, 32, "legendre nodes=equispaced"),
        (22, 130, "cluster"),
        (30, 70, "gaussian"),
    ];
    for (n, all, basis) in designs {
        let settings = |m| format!("samples={n} modeled={m} unmodeled={} basis={basis}", all - m);
        let models: Vec<_> = (1..=all).map(|m| model("aliasing", &settings(m))).collect();
        let values = |engine| {
            let simulation =
                Simulation::of_models(&models, 10, Request { engine, fidelity: Fidelity::Law, quantities: 0b111111 });
            run(&simulation, &Wanted::uniform(all, 0b111111), all, 1, 0..1).remove(0)
        };
        for (m, (slow, fast)) in values(Engine::Literal).iter().zip(values(Engine::Dense)).enumerate() {
            let close = (0..6).all(|index| (slow[index] - fast[index]).abs() <= 1e-9 * (1.0 + slow[index]));
            assert!(close, "{basis} at m = {}: {fast:?} against {slow:?}", m + 1);
        }
    }
}

/// The same design too, so the variance, which does not involve β, must agree to round-off. A sweep
/// through the pole transposes the design below it, so that side is compared in a sweep of its own.
#[test]
fn the_dense_sweep_keeps_its_digits_through_the_pole() {
    for (samples, widths, first) in [(40, 1..=40, 1), (40, 1..=120, 40), (40, 41..=120, 41), (60, 59..=400, 60)] {
        let models: Vec<_> =
            widths.clone().map(|d| model("linear", &format!("samples={samples} features={d}"))).collect();
        let values = |engine| {
            let simulation =
                Simulation::of_models(&models, 6, Request { engine, fidelity: Fidelity::Mean, quantities: 4 });
            run(&simulation, &Wanted::uniform(models.len(), 4), models.len(), 1, 0..100).concat()
        };
        let pairs = values(Engine::Literal).into_iter().zip(values(Engine::Dense)).zip(widths.cycle());
        for ((slow, fast), d) in pairs.filter(|(_, d)| *d >= first) {
            assert!((fast[2] / slow[2] - 1.0).abs() < 1e-7, "d = {d}: {fast:?} against {slow:?}");
        }
    }
}

#[test]
fn a_trial_depends_neither_on_its_batch_nor_on_what_else_is_wanted() {
    let settings = [(30, 10, 0.0), (30, 20, 0.0), (30, 40, 0.0), (30, 44, 0.0), (30, 44, 0.1), (500, 70, 0.1)];
    let models = settings.map(|(n, d, ridge)| model("linear", &format!("samples={n} features={d} ridge={ridge}")));
    for engine in [Engine::Structured, Engine::Dense, Engine::Literal] {
        let simulation = Simulation::of_models(&models, 6, Request { engine, fidelity: Fidelity::Law, quantities: 1 });
        let together = run(&simulation, &Wanted::uniform(6, 1), 6, 1, 0..9);
        for (cell, values) in together[7].iter().enumerate() {
            let mut wanted = Wanted::uniform(6, 0);
            wanted.add(cell, 1);
            assert_eq!(run(&simulation, &wanted, 6, 1, 7..8)[0][cell], *values, "{engine}, cell {cell}");
        }
    }
}
