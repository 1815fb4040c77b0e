//! Runs models and compares their samples.

use ddcheck_lang::Error;
use ddcheck_linalg::Matrix;
use ddcheck_model::{FAMILIES, Family, Function, Model, Setting};
use ddcheck_sim::{Collector, Engine, Fidelity, Flow, Monitor, Request, Rows, Simulation, Stream, Wanted};

pub const TRIALS: u64 = 4000;
/// Two-sided, for a chance of about 1e-7 each.
pub const MEAN_LIMIT: f64 = 5.4;
const KOLMOGOROV_LIMIT: f64 = 2.9;

struct Keep(usize);

impl Collector for Keep {
    type Block = Vec<Vec<Vec<f64>>>;

    fn start(&self) -> Self::Block {
        Vec::new()
    }

    fn add(&self, block: &mut Self::Block, _: u64, rows: &Rows) -> Result<(), Error> {
        block.push((0..self.0).map(|cell| rows.of(cell).to_vec()).collect());
        Ok(())
    }
}

pub fn family(name: &str) -> &'static Family {
    FAMILIES.into_iter().find(|family| family.name == name).unwrap()
}

/// From settings such as `samples=3 basis=fourier spectrum=1,0.1`.
pub fn model(name: &str, settings: &str) -> Option<Model> {
    let given = |key: &str| {
        let text = settings.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))?;
        let numbers: Result<Vec<f64>, _> = text.split(',').map(str::parse).collect();
        let function = |apply: fn(f64) -> f64| Function::new(text.into(), move |x| x.into_iter().map(apply).collect());
        Some(match (text, numbers) {
            ("relu", _) => Setting::Function(function(|z| z.max(0.0))),
            ("exp", _) => Setting::Function(function(f64::exp)),
            ("affine", _) => Setting::Function(function(|z| 1.0 + z)),
            ("square", _) => Setting::Function(function(|z| (1.0 + z).powi(2))),
            ("table", _) => {
                Setting::Array(Matrix::from_fn(40, 9, |i, j| ((1 + i * i + 7 * i * j) as f64).sin() + 1.0).into())
            }
            ("column", _) => Setting::Array(Matrix::from_fn(40, 1, |i, _| (i as f64).cos() + 3.0).into()),
            (_, Ok(numbers)) if numbers.len() == 1 => Setting::Number(numbers[0]),
            (_, Ok(numbers)) => Setting::Array(Matrix::from_column(numbers).into()),
            _ => Setting::Word(text),
        })
    };
    Some(family(name).build(given).unwrap())
}

/// Values by trial, cell and quantity.
pub fn run(
    simulation: &Simulation,
    wanted: &Wanted,
    cells: usize,
    seed: u64,
    trials: std::ops::Range<u64>,
) -> Vec<Vec<Vec<f64>>> {
    let mut all = Vec::new();
    let keep = |block| {
        all.extend::<Vec<_>>(block);
        Flow::Continue
    };
    simulation.run((Stream::new(seed), trials), wanted, &Monitor::default(), &Keep(cells), keep).unwrap();
    all
}

fn kolmogorov(mut left: Vec<f64>, mut right: Vec<f64>) -> f64 {
    // Engines may differ in round-off, which must not count where a law has an atom.
    let slack = |x: f64| x + 1e-9 * (1.0 + x.abs());
    left.sort_by(f64::total_cmp);
    right.sort_by(f64::total_cmp);
    let lead = |a: &[f64], b: &[f64]| {
        a.iter()
            .enumerate()
            .map(|(rank, &x)| rank as f64 + 1.0 - b.partition_point(|&y| y <= slack(x)) as f64)
            .fold(0.0, f64::max)
    };
    lead(&left, &right).max(lead(&right, &left)) / (2.0 * left.len() as f64).sqrt()
}

pub fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0)))
}

/// Compares laws, the law of a sum (which sees their dependence) and, where tails allow, means.
pub fn compare(name: &str, settings: &[String], quantities: u64, engines: &[Engine]) {
    let (names, cells) = (family(name).quantities, settings.len());
    let models: Vec<_> = settings.iter().map(|settings| model(name, settings)).collect();
    let wanted = Wanted::uniform(cells, quantities);
    let sample = |engine, fidelity, seed| {
        let simulation = Simulation::of_models(&models, names.len(), Request { engine, fidelity, quantities });
        assert!(simulation.engines().contains(&engine), "{name} never ran on {engine}");
        run(&simulation, &wanted, cells, seed, 0..TRIALS)
    };
    let literal = sample(Engine::Literal, Fidelity::Law, 1);
    let indices: Vec<usize> = (0..names.len()).filter(|index| quantities >> index & 1 == 1).collect();
    for &engine in engines {
        let (law, averaged) = (sample(engine, Fidelity::Law, 2), sample(engine, Fidelity::Mean, 3));
        for cell in 0..cells {
            let column = |trials: &[Vec<Vec<f64>>], index: usize| {
                trials.iter().map(|trial| trial[cell][index]).collect::<Vec<_>>()
            };
            let sums = |trials: &[Vec<Vec<f64>>]| {
                trials.iter().map(|trial| indices.iter().map(|&i| trial[cell][i]).sum()).collect()
            };
            let place = format!("{engine} {name} at {}", settings[cell]);
            assert!(kolmogorov(sums(&literal), sums(&law)) < KOLMOGOROV_LIMIT, "{place}: joint law");
            for &index in &indices {
                let quantity = names[index].0;
                assert!(column(&law, index).iter().all(|value| value.is_finite()), "{place}: {quantity} is not finite");
                let distance = kolmogorov(column(&literal, index), column(&law, index));
                assert!(distance < KOLMOGOROV_LIMIT, "{place}: law of {quantity}, {distance}");
                if models[cell].as_ref().unwrap().tail_index(quantity).is_none_or(|index| index > 4.0) {
                    let (slow, fast) =
                        (mean_and_variance(&column(&literal, index)), mean_and_variance(&column(&averaged, index)));
                    let allowed = MEAN_LIMIT * (slow.1 + fast.1).sqrt() + 1e-9 * (1.0 + slow.0);
                    assert!(
                        (slow.0 - fast.0).abs() <= allowed,
                        "{place}: mean of {quantity}, {} against {}",
                        fast.0,
                        slow.0
                    );
                }
            }
        }
    }
}
