//! Reads numbers from a table as people save it, one row at a time.
//!
//! The separator, the decimal mark and the header's line are worked out from the file. What is
//! ambiguous is an error that says why; nothing is guessed and no row of data is skipped.
//!
//! ```
//! let text = "Runs of Monday\n\n;N;Risk\n0;40;0,25\n";
//! let mut table = ddcheck_table::Table::new(text.as_bytes(), &["n", "risk"])?;
//! let columns = [table.column("n")?.unwrap(), table.column("risk")?.unwrap()];
//! let mut values = [0.0; 2];
//! assert_eq!(table.next_row(&columns, &mut values)?, Some(4));
//! assert_eq!(values, [40.0, 0.25]);
//! # Ok::<(), ddcheck_table::Error>(())
//! ```

mod columns;
mod digits;
mod idx;
mod layout;
mod number;
mod preview;
mod table;
mod totals;

pub use columns::{Column, Columns};
pub use digits::Digits;
pub use idx::Idx;
pub use layout::loosely;
pub use table::{Table, excerpt};
pub use totals::{Label, Totals};

/// Why a table cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Reading failed.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// No line names a column that is looked for.
    #[error("no header names any of the columns {}; the file begins \"{first_line}\", and without a header its columns are called 1, 2, …", .wanted.join(", "))]
    NoHeader {
        /// The names looked for.
        wanted: Vec<String>,
        /// The start of the file.
        first_line: String,
    },
    /// There are too many cells to hold.
    #[error("it has more than 2^27 entries, or 2^20 columns")]
    TooLarge,
    /// A row that begins on this line does not end.
    #[error("the row from line {0} on is longer than 16 MiB; a quotation mark may be left open")]
    LongRow(u64),
    /// A NumPy file holds something other than a table.
    #[error("it must hold a two-dimensional array of numbers, but {0}")]
    Array(String),
    /// A file is not IDX.
    #[error("it is no IDX file of bytes: {0}")]
    Idx(&'static str),
    /// Several columns fit a name.
    #[error("more than one column is called `{0}`")]
    AmbiguousColumn(String),
    /// A row does not fit the header.
    #[error(
        "line {line} has {found} fields and the header {expected}; a row may be cut short, or commas may serve both \
         as separator and as decimal mark"
    )]
    Ragged {
        /// Its line.
        line: u64,
        /// Its fields.
        found: usize,
        /// The header's.
        expected: usize,
    },
    /// A cell holds text.
    #[error("line {line} has \"{text}\" in the column `{column}`, which is not a number")]
    NotANumber {
        /// Its line.
        line: u64,
        /// Its column.
        column: String,
        /// Its text.
        text: String,
    },
    /// Nothing in the table tells whether a comma or a point marks decimals or thousands.
    #[error(
        "line {line} has \"{text}\" in the column `{column}`, and no other cell shows whether that marks decimals or \
         thousands; save the numbers without grouping, or with other than three decimals"
    )]
    AmbiguousMark {
        /// Its line.
        line: u64,
        /// Its column.
        column: String,
        /// Its text.
        text: String,
    },
    /// A column has two decimal marks.
    #[error(
        "line {line} has \"{text}\" in the column `{column}`, whose other numbers have another decimal mark; save \
         them with one decimal mark and without grouping"
    )]
    MixedMarks {
        /// Its line.
        line: u64,
        /// Its column.
        column: String,
        /// Its text.
        text: String,
    },
}

impl From<csv::Error> for Error {
    fn from(error: csv::Error) -> Self {
        Error::Io(error.into())
    }
}
