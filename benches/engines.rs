//! Trials and verdicts through the library, on one thread. `compare.py` sets them against NumPy.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ddcheck::{Claim, Engine, Fidelity, Options, catalogue};
use ddcheck_theory::{Group, Problem};

fn time_trials(criterion: &mut Criterion, group: &str, name: &str, claim: &Claim, trials: u64) {
    let run =
        || claim.simulate(&Options::default(), trials, Fidelity::Law, |text| !black_box(text).is_empty()).unwrap();
    criterion
        .benchmark_group(group)
        .sample_size(10)
        .throughput(Throughput::Elements(trials))
        .bench_function(name, |bencher| bencher.iter(run));
}

fn trials(criterion: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let sweep = Claim::parse("sweep", include_str!("workloads/sweep.toml")).unwrap();
    for (engine, trials) in [(Engine::Structured, 1000), (Engine::Dense, 10), (Engine::Literal, 1)] {
        time_trials(criterion, "sweep", &engine.to_string(), &sweep.clone().engine(engine), trials);
    }
    for (size, trials) in [(20, 10_000), (1000, 10)] {
        let program = Claim::parse("program", include_str!("workloads/least_squares.toml")).unwrap().param("n", size);
        time_trials(criterion, "program", &format!("n = {size}"), &program, trials);
    }
}

fn verdicts(criterion: &mut Criterion) {
    for id in ["isotropic/exact", "mixture/pole", "aliasing/cluster-peaks"] {
        let claim = catalogue::claim(id).unwrap();
        criterion
            .benchmark_group("verdict")
            .sample_size(10)
            .bench_function(id, |bencher| bencher.iter(|| claim.verify().unwrap()));
    }
}

fn paths(criterion: &mut Criterion) {
    let path = Claim::parse("path", include_str!("workloads/ridge_path.toml")).unwrap();
    for (name, claim) in [("one ridge", path.clone().param("lambda", 0.1)), ("50 ridges", path)] {
        let run =
            || claim.simulate(&Options::default(), 10, Fidelity::Mean, |text| !black_box(text).is_empty()).unwrap();
        criterion.benchmark_group("path").sample_size(10).bench_function(name, |bencher| bencher.iter(run));
    }
}

fn solver(criterion: &mut Criterion) {
    let group = |index: u32| Group { eigenvalue: f64::from(index).powi(-2), count: 1.0, energy: 1e-3 };
    let groups: &Vec<Group> = &(1..=1000).map(group).collect();
    for ridge in [0.0, 1e-4, -1e-6] {
        let problem = Problem { groups, tail: 0.0, samples: 300.0, width: f64::INFINITY, ridge, noise_variance: 0.25 };
        let name = format!("solver/1000 eigenvalues at ridge {ridge}");
        criterion.bench_function(&name, |bencher| bencher.iter(|| black_box(problem).predict().unwrap()));
    }
}

criterion_group!(benches, trials, paths, solver, verdicts);
criterion_main!(benches);
