//! A whole table in memory, with what is odd about each column.

use std::io::{BufRead, Read};

use npyz::{DType, NpyFile, Order, TypeChar};

use crate::number::Unread;
use crate::table::excerpt;
use crate::{Error, Label, Table, Totals};

/// The most cells in a table that is read whole.
pub(crate) const MAX_CELLS: usize = 1 << 27;
/// About how often a row of data passes for a summary.
const FALSE_ALARM: f64 = 1e-4;

/// One column of a table.
#[derive(Debug, Clone, Default)]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// One value per row; NaN for a cell that is missing or holds text.
    pub values: Vec<f64>,
    /// How many cells hold text.
    pub texts: usize,
    /// The line and the text of the first.
    pub first_text: Option<(u64, String)>,
    /// Why its numbers cannot be trusted, if its decimal mark is in doubt.
    pub doubt: Option<String>,
}

/// A table that has been read whole.
#[derive(Debug, Default)]
pub struct Columns {
    /// From left to right.
    pub columns: Vec<Column>,
    /// The line of each row, or its number in an array.
    pub lines: Vec<u64>,
    /// The first line of a comment that has as many cells as a row, and how many there are.
    pub commented_rows: Option<(u64, u64)>,
    /// The lines of totals, means and the like, which are not among the rows.
    pub summary_rows: Vec<u64>,
    /// Whether it is text without a header, so that its columns are called 1, 2, ….
    pub lacks_header: bool,
}

impl Columns {
    /// Reads text with the column `wanted`. Cells that read as one of `missing` have no value.
    /// Text is counted, not refused.
    pub fn from_text(source: impl Read, wanted: &str, missing: &[String]) -> Result<Self, Error> {
        let mut table = Table::new(source, &[wanted])?;
        let width = table.names().len();
        let columns = table.names().iter().map(|name| Column { name: name.clone(), ..Column::default() }).collect();
        let mut whole = Self { columns, lacks_header: !table.has_header(), ..Self::default() };
        let (mut totals, mut values) = (Totals::new(width), vec![0.0; width]);
        while let Some(line) = table.advance()? {
            let label = table.label(0..width);
            if label == Label::Summary {
                whole.summary_rows.push(line);
                continue;
            }
            whole.lines.push(line);
            if whole.lines.len() * width > MAX_CELLS {
                return Err(Error::TooLarge);
            }
            for (position, column) in whole.columns.iter_mut().enumerate() {
                let is_missing = missing.iter().any(|text| text.as_bytes() == table.text(position));
                let value = if is_missing { Ok(f64::NAN) } else { table.parse(position) };
                match value {
                    Ok(_) => {}
                    Err(Unread::Text) => {
                        column.texts += 1;
                        column.first_text.get_or_insert_with(|| (line, excerpt(table.text(position))));
                    }
                    Err(unread) => _ = column.doubt.get_or_insert_with(|| table.explain(position, unread).to_string()),
                }
                values[position] = value.unwrap_or(f64::NAN);
                column.values.push(values[position]);
            }
            totals.add(line, &values, label);
        }
        for (position, column) in whole.columns.iter_mut().enumerate() {
            if let Err(error) = table.settle(position) {
                column.doubt.get_or_insert(error.to_string());
            }
        }
        whole.commented_rows = table.commented_rows;
        whole.set_aside(totals.lines(FALSE_ALARM));
        Ok(whole)
    }

    /// Takes these summaries out of the rows.
    fn set_aside(&mut self, summaries: Vec<u64>) {
        for line in summaries {
            let Ok(row) = self.lines.binary_search(&line) else { continue };
            self.lines.remove(row);
            self.columns.iter_mut().for_each(|column| _ = column.values.remove(row));
            self.summary_rows.push(line);
        }
        self.summary_rows.sort_unstable();
    }

    /// Reads a two-dimensional NumPy array. Its columns are named 1, 2, ….
    pub fn from_npy(source: impl BufRead) -> Result<Self, Error> {
        fn entries<T: npyz::Deserialize>(file: NpyFile<impl Read>, widen: fn(T) -> f64) -> Result<Vec<f64>, Error> {
            let entries = file.data::<T>().map_err(|error| Error::Array(error.to_string()))?;
            Ok(entries.map(|entry| entry.map(widen)).collect::<Result<_, _>>()?)
        }
        let file = NpyFile::new(source)?;
        let (&[rows, width], DType::Plain(kind)) = (file.shape(), file.dtype()) else {
            return Err(Error::Array(format!(
                "it has the shape {:?} and the type {}",
                file.shape(),
                file.dtype().descr()
            )));
        };
        if rows.max(1).saturating_mul(width.max(1)) > MAX_CELLS as u64 || width > 1 << 20 {
            return Err(Error::TooLarge);
        }
        let (rows, width) = (rows as usize, width as usize);
        let (down, across) = if file.order() == Order::C { (width, 1) } else { (1, rows) };
        let entries = match (kind.type_char(), kind.size_field()) {
            (TypeChar::Float, 4) => entries::<f32>(file, f64::from),
            (TypeChar::Int, 8) => entries::<i64>(file, |entry| entry as f64),
            (TypeChar::Int, 4) => entries::<i32>(file, f64::from),
            (TypeChar::Int, 2) => entries::<i16>(file, f64::from),
            (TypeChar::Int, 1) => entries::<i8>(file, f64::from),
            (TypeChar::Uint, 8) => entries::<u64>(file, |entry| entry as f64),
            (TypeChar::Uint, 4) => entries::<u32>(file, f64::from),
            (TypeChar::Uint, 2) => entries::<u16>(file, f64::from),
            (TypeChar::Uint, 1) => entries::<u8>(file, f64::from),
            (TypeChar::Bool, _) => entries::<bool>(file, f64::from),
            (TypeChar::Float, 8) => entries::<f64>(file, f64::from),
            _ => Err(Error::Array(format!("its type is '{kind}'; save it with .astype(float)"))),
        }?;
        let column = |column: usize| Column {
            name: (column + 1).to_string(),
            values: (0..rows).map(|row| entries[row * down + column * across]).collect(),
            ..Column::default()
        };
        Ok(Self { columns: (0..width).map(column).collect(), lines: (1..=rows as u64).collect(), ..Self::default() })
    }

    /// The column with this name, in any letter case.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Error> {
        crate::table::find(self.columns.iter().map(|column| &column.name), name)
    }
}
