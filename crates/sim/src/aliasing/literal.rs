//! Draws the design, the coefficients and the noise, fits and measures.

use ddcheck_linalg::{Svd, apply, product, spectral_norm, sum_of_squares};
use ddcheck_model::Aliasing;

use super::{ALIASING_NORM, CUTOFF, Design, Norms, PSEUDOINVERSE_NORM, UNMODELED_NORM, if_wanted};
use crate::Stream;
use crate::batch::Failure;
use crate::linear::squared_distance;
use crate::stream::{normal, normal_vector};

pub(super) fn trial(
    model: &Aliasing,
    design: &Design,
    stream: Stream,
    wanted: u64,
) -> Result<([f64; 10], f64), Failure> {
    let design = design.draw(stream);
    let (x, unmodeled) = design.view().split_at_col(model.modeled);
    let svd = Svd::with_cutoff(x, CUTOFF)?;
    let penalty = model.ridge * model.samples as f64;
    let operator = svd.filtered_inverse(|value| (value + penalty / value).recip());
    let aliasing = product(operator.view(), unmodeled);
    let norms = Norms {
        aliasing: if_wanted(wanted, ALIASING_NORM, || spectral_norm(aliasing.view()))?,
        aliasing_frobenius: sum_of_squares(aliasing.entries()),
        pseudoinverse: if_wanted(wanted, PSEUDOINVERSE_NORM, || spectral_norm(operator.view()))?,
        pseudoinverse_frobenius: sum_of_squares(operator.entries()),
        unmodeled: if_wanted(wanted, UNMODELED_NORM, || spectral_norm(unmodeled))?,
        rank: svd.values.len(),
    };

    let generator = &mut stream.child(1).generator();
    let theta = normal_vector(generator, model.columns(), (model.columns() as f64).sqrt().recip());
    let mut labels = apply(design.view(), &theta);
    labels.iter_mut().for_each(|label| *label += model.noise_variance.sqrt() * normal(generator));
    let (kept, left_out) = theta.split_at(model.modeled);
    let risk = squared_distance(&apply(operator.view(), &labels), kept) + sum_of_squares(left_out);
    let terms = [
        squared_distance(&apply(operator.view(), &apply(x, kept)), kept),
        sum_of_squares(&apply(aliasing.view(), left_out)),
        sum_of_squares(left_out),
    ];
    Ok((norms.with_risk(risk, terms), svd.condition()))
}
