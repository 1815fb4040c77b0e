//! With one Gaussian group, a fit's means depend on the singular values alone, and a bidiagonal
//! matrix of χ draws has the same ones in law.

use ddcheck_linalg::{Error, tridiagonal_eigenvalues};
use ddcheck_model::Design;

use super::modes::Modes;
use crate::Stream;
use crate::bidiagonal::draw_gaussian;

pub(super) fn modes(design: &Design, stream: Stream, rows: &mut Vec<(f64, f64)>) -> Result<Modes, Error> {
    let (group, samples) = (design.groups[0], design.samples);
    draw_gaussian(samples, group.count, &mut stream.generator(), rows);
    let diagonal = rows.iter().map(|(a2, b2)| a2 + b2).collect();
    let mut values = tridiagonal_eigenvalues(diagonal, rows.windows(2).map(|pair| pair[0].0 * pair[1].1).collect())?;
    values.iter_mut().for_each(|value| *value *= group.eigenvalue);
    let test = values.iter().map(|value| group.eigenvalue * value).collect();
    Ok(Modes::uncoupled(samples, values, test, group.squared_weight(), group.energy).of_linear_target(group.count))
}
