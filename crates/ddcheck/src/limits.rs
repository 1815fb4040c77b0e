//! How large a claim may be. The language, the engines and the readers of tables limit their own input.

use ddcheck_lang::{ErrorKind, MAX_WORK};

use crate::error::Fault;

pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;
/// In `[params]` and `[sweep]` together.
pub(crate) const MAX_NAMES: usize = 200;
pub(crate) const MAX_RIVALS: usize = 20;
/// In a sweep, or in a file of samples.
pub(crate) const MAX_POINTS: usize = 10_000;
pub(crate) const MAX_CHECKS: usize = 100_000;
/// The nominal nanoseconds of one run of a program at every point.
pub(crate) const MAX_SWEEP_WORK: f64 = 6e11;
/// The numbers that are kept for all points: in the setup's arrays, in spectra, or from a file's rows.
pub(crate) const MAX_SWEEP_ENTRIES: usize = 1 << 27;

/// The most nominal nanoseconds for a run at one of this many points.
pub(crate) fn work_share(points: usize) -> f64 {
    MAX_WORK.min(MAX_SWEEP_WORK / points as f64)
}

/// Refuses to keep too many entries for each of several points.
pub(crate) fn check_kept(what: &str, entries: usize, points: usize) -> Result<(), Fault> {
    if points > 1 && entries * points > MAX_SWEEP_ENTRIES {
        let message =
            format!("{what} has {entries} entries at each of {points} points, and may have {MAX_SWEEP_ENTRIES} in all");
        return Err(Fault::new(Default::default(), message)
            .of_kind(ErrorKind::TooLarge)
            .with_help("sweep fewer points".to_string()));
    }
    Ok(())
}
