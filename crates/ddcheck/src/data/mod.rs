//! The `[data]` of a claim: a table or a set of images, as arrays of the language.

mod images;
mod table;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ddcheck_lang::{Span, Value};

use crate::error::Fault;
pub(crate) use table::{Selection, read_columns, summaries_note};

/// A table that the program carries.
pub(crate) struct Embedded {
    text: &'static str,
    target: &'static str,
    labels: &'static [&'static str],
    credit: &'static str,
}

pub(crate) const MTCARS: Embedded = Embedded {
    text: include_str!("../../data/mtcars.csv"),
    target: "mpg",
    labels: &["name"],
    credit: "The data are mtcars, from Henderson and Velleman (1981), Biometrics 37, 391-411.",
};

pub(crate) const DIABETES: Embedded = Embedded {
    text: include_str!("../../data/diabetes.csv"),
    target: "progression",
    labels: &[],
    credit: "The data are the diabetes study of Efron, Hastie, Johnstone and Tibshirani (2004), Least Angle Regression.",
};

#[derive(Clone)]
pub(crate) enum Origin {
    File(PathBuf, Selection),
    Embedded(&'static Embedded),
    Images { folder: Option<PathBuf>, pool: usize },
}

/// The arrays by name, and what a reader of the result should know of them.
pub(crate) struct Arrays {
    pub values: Vec<(&'static str, Value)>,
    pub notes: Vec<String>,
}

/// Copies of a claim share one reading.
#[derive(Clone)]
pub(crate) struct Data {
    pub origin: Origin,
    pub span: Span,
    arrays: Arc<OnceLock<Arrays>>,
}

impl Data {
    pub fn new(origin: Origin, span: Span) -> Self {
        Self { origin, span, arrays: Arc::default() }
    }

    pub fn already_read(path: PathBuf, selection: Selection, arrays: Arrays) -> Self {
        Self { origin: Origin::File(path, selection), span: Span::default(), arrays: Arc::new(arrays.into()) }
    }

    pub fn arrays(&self) -> Result<&Arrays, Fault> {
        if let Some(arrays) = self.arrays.get() {
            return Ok(arrays);
        }
        let read = match &self.origin {
            Origin::File(path, selection) => {
                read_columns(path, selection).and_then(|columns| selection.arrays(columns))
            }
            Origin::Embedded(embedded) => embedded.arrays(),
            Origin::Images { folder, pool } => images::read(folder.clone(), *pool),
        };
        // A failure is not kept, since it may come from a stop.
        let arrays = read.map_err(|message| Fault::new(self.span, message))?;
        Ok(self.arrays.get_or_init(|| arrays))
    }
}
