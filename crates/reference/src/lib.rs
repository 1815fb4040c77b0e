//! The built-in models once more, from their descriptions in the manual and on another library. These
//! share no code with any engine. They draw all that the engines average: noise, targets, hidden
//! inputs and test points.

use ddcheck_model::{Aliasing, Denoising, Estimator, FeatureMap, Group, Inputs, Linear, Mixture, Model, Regression};
use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Generator;

type Matrix = DMatrix<f64>;

/// Each design is fitted to this many sets of labels, and tested at this many points.
const TARGETS: usize = 12;
const TEST_POINTS: usize = 16;

/// The leading quantities of a model, in the order of its family.
pub fn trial(model: &Model, generator: &mut Generator) -> Vec<f64> {
    match model {
        Model::Linear(model) => regression(&as_regression(model), generator),
        Model::Regression(model) => regression(model, generator),
        Model::Mixture(model) => mixture(model, generator),
        Model::Denoising(model) => denoising(model, generator),
        Model::Aliasing(model) => aliasing(model, generator),
        _ => unimplemented!("it has no fast engine that averages"),
    }
}

fn normal(generator: &mut Generator, rows: usize, columns: usize, variance: f64) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| generator.sample(StandardNormal)) * variance.sqrt()
}

fn with_row_norm(mut matrix: Matrix, norm: f64) -> Matrix {
    for mut row in matrix.row_iter_mut() {
        row *= norm / row.norm();
    }
    matrix
}

fn mean_square(matrix: Matrix) -> f64 {
    matrix.norm_squared() / matrix.len() as f64
}

/// The inverse of a Gram matrix plus its ridge, times how far training has come.
fn trained_inverse(gram: Matrix, samples: usize, ridge: f64, estimator: Estimator) -> Matrix {
    let identity = Matrix::identity(gram.nrows(), gram.nrows());
    let hessian = gram / samples as f64 + ridge * &identity;
    let inverse = hessian.clone().try_inverse().unwrap() / samples as f64;
    match estimator {
        Estimator::Minimiser => inverse,
        Estimator::Flow(time) => inverse * (identity - (hessian * -time).exp()),
        Estimator::Descent { steps, step_size } => {
            inverse * (&identity - (&identity - hessian * step_size).pow(steps as u32))
        }
    }
}

/// The map from labels to weights.
fn fit(x: &Matrix, ridge: f64, estimator: Estimator) -> Matrix {
    let inverse = |gram| trained_inverse(gram, x.nrows(), ridge, estimator);
    if x.nrows() >= x.ncols() { inverse(x.tr_mul(x)) * x.transpose() } else { x.tr_mul(&inverse(x * x.transpose())) }
}

/// On isotropic Gaussian inputs, every β of one norm gives the same law.
fn as_regression(model: &Linear) -> Regression {
    let design = ddcheck_model::Design {
        samples: model.samples,
        inputs: Inputs::Gaussian,
        map: FeatureMap::Identity,
        groups: vec![Group { eigenvalue: 1.0, count: model.features, energy: model.signal_energy }],
        nonlinear_energy: Vec::new(),
    };
    let Linear { noise_variance, ridge, .. } = *model;
    Regression { design, hidden_energy: 0.0, noise_variance, ridge, estimator: Estimator::Minimiser }
}

/// The inputs of the samples and then of the test points, and the targets at each.
fn inputs_and_targets(model: &Regression, generator: &mut Generator) -> [Matrix; 2] {
    let design = &model.design;
    let rows = design.samples + TEST_POINTS;
    let features = design.features();
    let dimension = features as f64;
    let gaussian = normal(generator, rows, features, 1.0);
    // With the variance of a squared projection.
    let (standard, spread) = match design.inputs {
        Inputs::Gaussian => (gaussian, 2.0),
        Inputs::Sphere => (with_row_norm(gaussian, dimension.sqrt()), 3.0 * dimension / (dimension + 2.0) - 1.0),
        Inputs::Rademacher => (gaussian.map(f64::signum), f64::NAN),
        _ => unimplemented!("heavy tails take too many trials"),
    };
    let groups: Vec<Group> = design.groups.iter().flat_map(|group| vec![*group; group.count]).collect();
    let inputs =
        Matrix::from_fn(rows, features, |row, column| groups[column].eigenvalue.sqrt() * standard[(row, column)]);
    let weight = |row: usize, _| {
        let sign = if generator.random() { 1.0 } else { -1.0 };
        sign * (groups[row].energy / groups[row].count as f64).sqrt()
    };
    let mut targets = standard * Matrix::from_fn(features, TARGETS, weight);
    if let [quadratic] = design.nonlinear_energy[..] {
        targets.apply(|t| *t += (*t * *t / groups[0].energy - 1.0) * (quadratic / spread).sqrt());
    }
    [inputs, targets + normal(generator, rows, TARGETS, model.hidden_energy)]
}

fn regression(model: &Regression, generator: &mut Generator) -> Vec<f64> {
    let [inputs, targets] = inputs_and_targets(model, generator);
    let samples = model.design.samples;
    let dimension = inputs.ncols();
    let entrywise = |function: &ddcheck_model::Function, matrix: Matrix| {
        Matrix::from_vec(matrix.nrows(), matrix.ncols(), function.apply(matrix.as_slice().to_vec()))
    };
    let features = match &model.design.map {
        FeatureMap::Identity => inputs,
        FeatureMap::Projection(width) => inputs * normal(generator, dimension, *width, 1.0 / *width as f64),
        FeatureMap::Activation(activation, width) => {
            let directions = with_row_norm(normal(generator, *width, dimension, 1.0), 1.0);
            entrywise(activation, inputs * directions.transpose()) / (*width as f64).sqrt()
        }
        FeatureMap::Kernel(kernel) => {
            entrywise(kernel, &inputs * inputs.rows(0, samples).transpose() / dimension as f64)
        }
    };
    let train = features.rows(0, samples).into_owned();
    let is_kernel = matches!(model.design.map, FeatureMap::Kernel(_));
    let operator = match is_kernel {
        true => trained_inverse(train.clone(), samples, model.ridge, model.estimator),
        false => fit(&train, model.ridge, model.estimator),
    };
    let predictor = features.rows(samples, TEST_POINTS) * &operator;
    let clean = targets.rows(0, samples);
    let truth = targets.rows(samples, TEST_POINTS);
    let noise = normal(generator, samples, TARGETS, model.noise_variance);
    let labels = clean + &noise;
    let weights = operator * &labels;
    let fitted = train * &weights;
    let errors = &predictor * &labels - truth;
    vec![
        mean_square(errors.clone()),
        mean_square(&predictor * clean - truth),
        mean_square(predictor * noise),
        mean_square(errors + normal(generator, TEST_POINTS, TARGETS, model.noise_variance)),
        mean_square(&fitted - labels),
        weights.dot(if is_kernel { &fitted } else { &weights }) / TARGETS as f64,
    ]
}

/// The line is the first axis, and each target lies along another.
fn mixture(model: &Mixture, generator: &mut Generator) -> Vec<f64> {
    let Mixture { samples, features, .. } = *model;
    let mut draw = |rows: usize, isotropic: usize| {
        let mut x = normal(generator, rows, features, 1.0 / features as f64);
        x.view_mut((isotropic, 0), (rows - isotropic, 1)).scale_mut((features as f64).sqrt());
        x.view_mut((isotropic, 1), (rows - isotropic, features - 1)).fill(0.0);
        x
    };
    let x = draw(samples, model.isotropic_rows.unwrap());
    let test = draw(TEST_POINTS, (model.isotropic_fraction * TEST_POINTS as f64) as usize);
    let beta = Matrix::from_fn(features, TARGETS, |row, target| match row {
        0 => model.line_signal_energy.sqrt(),
        _ if row == 1 + target % (features - 1) => model.signal_energy.sqrt(),
        _ => 0.0,
    });
    // The rows on the line make a wide design singular, and a tiny ridge leads to its minimum-norm fit.
    let operator = fit(&x, 1e-8, Estimator::Minimiser);
    let noise = normal(generator, samples, TARGETS, model.noise_variance);
    let clean = &x * &beta;
    let labels = &clean + &noise;
    let weights = &operator * &labels;
    vec![
        mean_square(&test * (&weights - &beta)),
        mean_square(&test * (&operator * clean - beta)),
        mean_square(test * (operator * noise)),
        mean_square(x * weights - labels),
    ]
}

/// The signal lies along the first axis, and is all in the first sample.
fn denoising(model: &Denoising, generator: &mut Generator) -> Vec<f64> {
    let Denoising { samples, features, .. } = *model;
    let mut target = Matrix::zeros(samples, 1);
    target[0] = model.train_signal.sqrt();
    let mut data = normal(generator, samples, features, 1.0 / features as f64);
    data[(0, 0)] += target[0];
    let weights = fit(&data, model.penalty / samples as f64, Estimator::Minimiser) * &target;
    let mut test = normal(generator, TEST_POINTS, features, 1.0 / features as f64);
    let signal = model.test_signal.sqrt();
    test.column_mut(0).add_scalar_mut(signal);
    vec![
        mean_square((test * &weights).add_scalar(-signal)),
        (signal * weights[0] - signal).powi(2),
        mean_square(data * &weights - target),
        weights.norm_squared(),
    ]
}

fn aliasing(model: &Aliasing, generator: &mut Generator) -> Vec<f64> {
    let Aliasing { samples, modeled, unmodeled, .. } = *model;
    let design = normal(generator, samples, modeled + unmodeled, 1.0);
    let x = design.columns(0, modeled).into_owned();
    let left_out = design.columns(modeled, unmodeled).into_owned();
    let inverse = fit(&x, 0.0, Estimator::Minimiser);
    let operator = &inverse * &left_out;
    let theta = normal(generator, modeled + unmodeled, TARGETS, 1.0 / (modeled + unmodeled) as f64);
    let labels = design * &theta + normal(generator, samples, TARGETS, model.noise_variance);
    let estimate = (&inverse * labels).resize_vertically(modeled + unmodeled, 0.0);
    let norm = |matrix: &Matrix| {
        let gram = if matrix.nrows() < matrix.ncols() { matrix * matrix.transpose() } else { matrix.tr_mul(matrix) };
        gram.symmetric_eigenvalues().max().sqrt()
    };
    let per_target = |errors: Matrix| errors.norm_squared() / TARGETS as f64;
    let kept = theta.rows(0, modeled);
    vec![
        norm(&operator),
        operator.norm_squared(),
        norm(&inverse),
        inverse.norm_squared(),
        norm(&left_out),
        (&inverse * &x).trace(),
        per_target(estimate - &theta),
        per_target(inverse * (x * kept) - kept),
        per_target(operator * theta.rows(modeled, unmodeled)),
        per_target(theta.rows(modeled, unmodeled).into_owned()),
    ]
}
