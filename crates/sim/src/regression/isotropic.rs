//! With one Gaussian group, a fit's means depend only on the singular values and on the target's
//! share in the null space. A bidiagonal matrix of χ draws has the same ones in law.

use ddcheck_linalg::{Error, tridiagonal_eigenvalues};
use ddcheck_model::Design;

use super::modes::Modes;
use crate::Stream;
use crate::bidiagonal::{draw_gaussian, draw_wide};
use crate::null_space::{ExtraDesigns, share_of};

/// The eigenvalues take time of order n², so these may too.
pub(super) fn extra_designs(design: &Design) -> Option<ExtraDesigns> {
    ExtraDesigns::of(design.samples, design.features(), design.samples.saturating_pow(2) / 4)
}

pub(super) fn modes(design: &Design, stream: Stream, rows: &mut Vec<(f64, f64)>) -> Result<Modes, Error> {
    let (group, samples) = (design.groups[0], design.samples);
    let is_wide = group.count > samples;
    let draw = if is_wide { draw_wide } else { draw_gaussian };
    draw(samples, group.count, &mut stream.generator(), rows);
    let diagonal = rows.iter().map(|(a2, b2)| a2 + b2).collect();
    let mut values = tridiagonal_eigenvalues(diagonal, rows.windows(2).map(|pair| pair[0].0 * pair[1].1).collect())?;
    values.iter_mut().for_each(|value| *value *= group.eigenvalue);
    let test = values.iter().map(|value| group.eigenvalue * value).collect();
    let modes = Modes::uncoupled(samples, values, test, group.squared_weight(), group.energy);
    if !is_wide {
        return Ok(modes.of_linear_target(group.count));
    }
    let own = share_of(rows);
    let lost = extra_designs(design).map_or(own, |extra| extra.mean_share(own, stream));
    Ok(modes.with_null_share(lost, group.count))
}
