//! The sizes of a study, and its claim file.

use ddcheck_verdict::{Verdict, count};
use toml::Value;

use super::intake::Intake;
use super::pilot::Pilot;
use super::{Exploration, Sweep};

/// The swept sizes, as multiples of the other one.
const RATIOS: [f64; 11] = [0.1, 0.25, 0.5, 0.7, 0.85, 1.0, 1.15, 1.4, 2.0, 3.0, 4.0];
/// Unless told otherwise, a study keeps the size that is not swept to these.
const MOST_COLUMNS: usize = 200;
const MOST_ROWS: usize = 50;
const FEWEST_ROWS: usize = 8;
/// Past this many rows × columns², the row-wise prediction takes seconds at each point.
const ROW_WISE_LIMIT: f64 = 2e9;
/// Each prediction's name and solver, from the most faithful.
const PREDICTIONS: [(&str, &str); 3] =
    [("row-wise", "row_wise_error"), ("finite table", "finite_table_error"), ("omniscient", "omniscient_error")];

pub(super) struct Layout {
    pub sweep: Sweep,
    /// The values of n and of p; at most one list has several.
    samples: Vec<usize>,
    features: Vec<usize>,
    pub predictions: &'static [(&'static str, &'static str)],
    pub notes: Vec<String>,
}

/// Multiples of `centre` up to `most`, which stands in for those past it.
fn around(centre: usize, most: usize) -> Vec<usize> {
    let mut sizes = Vec::from(RATIOS.map(|ratio| ((ratio * centre as f64).round() as usize).clamp(1, most)));
    sizes.dedup();
    sizes
}

impl Layout {
    pub fn new(exploration: &Exploration, intake: &Intake) -> Result<Self, String> {
        let (rows, columns) = (intake.rows, intake.columns);
        if rows < FEWEST_ROWS {
            return Err(format!("the table has {rows} complete rows, and a study needs {FEWEST_ROWS}"));
        }
        // The rest is for testing.
        let most_rows = rows * 4 / 5;
        for (option, given, most) in [("rows", exploration.rows, rows - 1), ("columns", exploration.columns, columns)] {
            if given.is_some_and(|given| !(1..=most).contains(&given)) {
                return Err(format!("--{option} must be from 1 to {most} for this table"));
            }
        }
        let width = exploration.columns.unwrap_or(columns.min(MOST_COLUMNS));
        let has_room = 3 * width <= 2 * most_rows && exploration.rows.is_none();
        let sweep = exploration.sweep.unwrap_or(if has_room { Sweep::Rows } else { Sweep::Columns });
        let rows_or = |default: usize| exploration.rows.unwrap_or(default.clamp(1, rows / 2));
        let (samples, features) = match (sweep, exploration.rows, exploration.columns) {
            (Sweep::Rows, Some(_), _) => return Err("--rows cannot fix what is swept".into()),
            (Sweep::Columns | Sweep::Features, _, Some(_)) => {
                return Err("--columns goes with a sweep of the rows or the ridge; use --drop to leave some out".into());
            }
            (Sweep::Rows, ..) => (around(width, most_rows), vec![width]),
            (Sweep::Columns, ..) => {
                let samples = rows_or((columns / 2).min(MOST_ROWS));
                (vec![samples], around(samples, columns))
            }
            (Sweep::Features, ..) => (vec![rows_or(MOST_ROWS)], around(rows_or(MOST_ROWS), usize::MAX)),
            (Sweep::Ridge, ..) => (vec![rows_or(width)], vec![width]),
        };
        let (widest, mut notes) = (features[features.len() - 1], Vec::new());
        let inputs = match sweep {
            Sweep::Features => format!("p random Fourier features of the {columns} columns, drawn once"),
            _ if features == [columns] => format!("all p = {columns} columns"),
            _ => format!("the first p of the {columns} columns"),
        };
        let used = if let [samples] = samples[..] { format!("n = {samples}") } else { "n".into() };
        notes.push(format!(
            "Each fit uses {used} of the {} rows and {inputs}, and is tested on the other rows. Columns and target are \
             standardised, so predicting the mean has the error 1.",
            count(rows as u64)
        ));
        let is_costly = rows as f64 * (widest.min(rows) as f64).powi(2) > ROW_WISE_LIMIT;
        notes
            .extend(is_costly.then(|| "The row-wise prediction is left out, as it is too costly at this size.".into()));
        Ok(Self { sweep, samples, features, predictions: &PREDICTIONS[usize::from(is_costly)..], notes })
    }

    /// The swept size, or `None` for a sweep of the ridge.
    pub fn along(&self) -> Option<&'static str> {
        match self.sweep {
            Sweep::Rows => Some("n"),
            Sweep::Columns | Sweep::Features => Some("p"),
            Sweep::Ridge => None,
        }
    }

    /// The swept size at which n = p.
    pub fn threshold(&self) -> f64 {
        (if self.sweep == Sweep::Rows { self.features[0] } else { self.samples[0] }) as f64
    }

    /// The size that is not swept, as in "p = 10".
    pub fn fixed_size(&self) -> String {
        if self.sweep == Sweep::Rows { format!("p = {}", self.features[0]) } else { format!("n = {}", self.samples[0]) }
    }

    /// The tables of a claim that say what is simulated.
    pub fn simulation(&self, intake: &Intake, ridges: &[f64]) -> String {
        let (mut params, mut sweep) = (String::new(), String::new());
        for (name, sizes) in [("n", &self.samples), ("p", &self.features)] {
            if self.along() == Some(name) {
                sweep += &format!("{name} = {sizes:?}\n")
            } else {
                params += &format!("{name} = {}\n", sizes[0])
            }
        }
        let (columns, widest) = (intake.columns, self.features[self.features.len() - 1]);
        let features = match self.sweep {
            Sweep::Features => format!(
                "phases = outer(ones(length(y)), 2*pi*uniform({widest}))\n\
                 F = sqrt(2) * cos(standardize(X) @ randn({columns}, {widest})/sqrt({columns}) + phases)"
            ),
            _ if widest < columns => format!("F = standardize(X[:, 1:{widest}])"),
            _ => "F = standardize(X)".into(),
        };
        format!(
            "{}\n[params]\n{params}\n[sweep]\n{sweep}lambda = {ridges:?}\n\n\
             [setup]\nprogram = \"\"\"\n{features}\nt = standardize(y)\n\"\"\"\n\n\
             [simulate.table]\ninputs = \"F\"\nlabels = \"t\"\nsamples = \"n\"\nfeatures = \"p\"\nridge = \"lambda\"\n",
            intake.table
        )
    }

    pub fn claim(&self, intake: &Intake, pilot: &Pilot, notes: &[String], expected: Verdict) -> String {
        let program = |solver: &str| format!("program = \"test_error = {solver}(F[:, 1:p], t, n, lambda)\"");
        let rival = |(name, solver): &(&str, &str)| format!("\n[[rival]]\nname = \"{name}\"\n{}\n", program(solver));
        let peak = |(along, (at, within)): (&str, (f64, f64))| {
            format!(
                "\n[[check]]\nquantity = \"test_error\"\nwhere = \"lambda == 0\"\n\
                 pole = {{ along = \"{along}\", at = {at}, within = {within} }}\n"
            )
        };
        format!(
            "title = {}\nnotes = [\n{}]\nexpect = \"{expected}\"\n\
             tolerance = \"10%\"   # the predictions are approximations, not theorems\n\
             first_trials = 256\nbudget = 8\nshow = [\"test_error\", \"train_error\"]\n\n{}\n\
             [theory]\nname = \"{}\"\n{}\n{}\n\
             [[check]]\nquantity = \"test_error\"\nwhere = \"lambda > 0\"\nequals = \"test_error\"\n{}",
            Value::from(intake.title.clone()),
            notes.iter().map(|note| format!("    {},\n", Value::from(note.clone()))).collect::<String>(),
            self.simulation(intake, &pilot.ridges_to_show(self)),
            self.predictions[0].0,
            program(self.predictions[0].1),
            self.predictions[1..].iter().map(rival).collect::<String>(),
            self.along().zip(pilot.peak_to_check(self)).map(peak).unwrap_or_default(),
        )
    }
}
