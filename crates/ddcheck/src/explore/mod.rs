//! A study of double descent on the user's own table.
//!
//! A pilot run finds the peak and the ridges worth showing. The study itself is an ordinary claim
//! file, judged on other draws, so choosing what to check does not bias its verdict.

mod intake;
mod layout;
mod pilot;
mod summary;

use std::path::{Path, PathBuf};

use ddcheck_verdict::Verdict;
use ddcheck_verdict::record::ClaimRecord;

use crate::claim::parse_at;
use crate::{Claim, Error, Options};
use intake::Intake;
use layout::Layout;
use pilot::Pilot;

/// What a study varies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Sweep {
    /// The training rows
    Rows,
    /// The columns, taken from the left
    Columns,
    /// The number of random Fourier features of all the columns
    Features,
    /// The ridge
    Ridge,
}

/// A table, and what to vary on it.
#[derive(Debug, Clone, Default)]
pub struct Exploration {
    /// A CSV or `.npy` file.
    pub file: PathBuf,
    /// The column to predict.
    pub target: String,
    /// By default the rows, or the columns of a table with too few rows for that.
    pub sweep: Option<Sweep>,
    /// The training rows, where they are not swept.
    pub rows: Option<usize>,
    /// How many columns to use, from the left, where they are not swept.
    pub columns: Option<usize>,
    /// Columns to leave out.
    pub drop: Vec<String>,
    /// Texts that stand for a missing value.
    pub missing: Vec<String>,
}

/// The result of an [`Exploration`].
#[derive(Debug)]
pub struct Study {
    /// A claim file that repeats it.
    pub claim: String,
    /// The verdicts on the predictions.
    pub record: ClaimRecord,
    /// The errors, the predictions beside them, and the findings, as plain text.
    pub summary: String,
}

impl Exploration {
    /// Runs the study. The claim finds the table from `claim_path`, whose folder must exist.
    pub fn run(&self, claim_path: &Path, options: &Options) -> Result<Study, Error> {
        let study = options.monitor.stop().watch(|| self.study(claim_path, options));
        study.map_err(|error| if options.monitor.is_stopped() { Error::stopped() } else { error })
    }

    fn study(&self, claim_path: &Path, options: &Options) -> Result<Study, Error> {
        let folder = claim_path.parent().unwrap_or(claim_path);
        let intake = Intake::new(self, folder).map_err(Error::new)?;
        let layout = Layout::new(self, &intake).map_err(Error::new)?;
        let id = claim_path.file_name().filter(|_| claim_path.is_absolute()).unwrap_or(claim_path.as_os_str());
        let parse = |text: &str| {
            let claim = parse_at(&id.to_string_lossy(), "the study", text, folder)?;
            Ok::<_, Error>(Claim { data: Some(intake.data.clone()), ..claim })
        };
        let pilot_options = Options { seed: !options.seed, ..options.apart() };
        let pilot = Pilot::run(parse(&layout.simulation(&intake, &pilot::RIDGES))?, &layout, &pilot_options)?;

        let text = |expected: Verdict| {
            let notes = [&intake.notes[..], &layout.notes, &pilot.findings(&layout)].concat();
            layout.claim(&intake, &pilot, &notes, expected)
        };
        let mut record = parse(&text(Verdict::Confirmed))?.verify_with(options)?;
        if record.checks.is_empty() {
            return Err(Error::stopped());
        }
        if record.verdict == Verdict::Refuted {
            record.expected = Verdict::Refuted;
        }
        Ok(Study { claim: text(record.expected), summary: summary::summary(&record, &layout), record })
    }
}
