//! A whole table in memory, with what is odd about each column.

use std::io::{BufRead, Read};

use npyz::{DType, NpyFile, Order, TypeChar};

use crate::{Error, Table};

/// The most cells in a table that is read whole.
pub(crate) const MAX_CELLS: usize = 1 << 27;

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
}

/// A table that has been read whole.
#[derive(Debug)]
pub struct Columns {
    /// From left to right.
    pub columns: Vec<Column>,
    /// The line of each row, or its number in an array.
    pub lines: Vec<u64>,
    /// The lines of comments that have as many cells as a row.
    pub commented_rows: Vec<u64>,
}

impl Columns {
    /// Reads text whose header names `wanted`. Cells that read as one of `missing` have no value.
    pub fn from_text(source: impl Read, wanted: &str, missing: &[String]) -> Result<Self, Error> {
        let table = Table::new(source, &[wanted])?;
        let numbers: Option<Vec<f64>> = table.names().iter().map(|name| name.parse().ok()).collect();
        // pandas numbers its columns from 0 or 1. Other numbers are a row of data.
        if numbers.is_some_and(|numbers| numbers[0] > 1.0 || numbers.windows(2).any(|pair| pair[1] != pair[0] + 1.0)) {
            return Err(Error::NumbersAsHeader);
        }
        table.into_columns(missing)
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
        Ok(Self {
            columns: (0..width).map(column).collect(),
            lines: (1..=rows as u64).collect(),
            commented_rows: Vec::new(),
        })
    }

    /// The column with this name, in any letter case.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Error> {
        crate::table::find(self.columns.iter().map(|column| &column.name), name)
    }
}
