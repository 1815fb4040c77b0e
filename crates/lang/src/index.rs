//! Lists, and reading and writing parts of arrays.

use std::sync::Arc;

use ddcheck_linalg::Matrix;

use crate::compile::{Code, Subscript};
use crate::evaluate::{Machine, whole};
use crate::{Error, Span, Value};

/// Positions along one axis, from 0.
pub(crate) struct Selection {
    pub positions: Vec<usize>,
    /// A lone index removes its axis from the result.
    single: bool,
}

impl Selection {
    pub(crate) fn all(length: usize) -> Self {
        Self { positions: (0..length).collect(), single: false }
    }

    pub(crate) fn new(indices: &Value, length: usize, span: Span) -> Result<Self, Error> {
        if !matches!(indices, Value::Scalar(_) | Value::Vector(_)) {
            return Err(Error::new(span, format!("indices are a number or a vector, not {}", indices.describe())));
        }
        let positions = indices
            .entries()
            .iter()
            .map(|&index| position(whole(index, span)?, length, span))
            .collect::<Result<_, _>>()?;
        Ok(Self { positions, single: matches!(indices, Value::Scalar(_)) })
    }
}

fn position(index: i64, length: usize, span: Span) -> Result<usize, Error> {
    if (1..=length as i64).contains(&index) {
        return Ok(index as usize - 1);
    }
    Err(Error::new(span, format!("index {index} is outside 1 to {length}"))
        .with_help((index < 1).then(|| "indices start at 1".to_string())))
}

pub(crate) fn gather(array: &Matrix, rows: &Selection, columns: &Selection) -> Matrix {
    let mut entries = Vec::with_capacity(rows.positions.len() * columns.positions.len());
    for column in columns.positions.iter().map(|&position| array.column(position)) {
        entries.extend(rows.positions.iter().map(|&position| column[position]));
    }
    Matrix::new(rows.positions.len(), columns.positions.len(), entries)
}

impl Machine<'_, '_> {
    /// `[1, 2]` is a vector, and `[[1, 2], [3, 4]]` a matrix by rows.
    pub(crate) fn list(&mut self, items: &[Code], span: Span) -> Result<Value, Error> {
        let first = self.frame.stack.len();
        for item in items {
            let item = self.value(item)?;
            self.frame.stack.push(item);
        }
        let items = self.frame.stack.split_off(first);
        if let Some(numbers) = items.iter().map(Value::as_scalar).collect::<Option<Vec<_>>>() {
            return Ok(numbers.into());
        }
        let width = items[0].entries().len();
        if !items.iter().all(|item| matches!(item, Value::Vector(row) if row.rows() == width)) {
            return Err(Error::new(span, "a list holds numbers, or rows of one length")
                .with_help("`vcat` joins vectors end to end".to_string()));
        }
        self.context.allocate(items.len(), width, span)?;
        Ok(Matrix::from_fn(items.len(), width, |i, j| items[i].entries()[j]).into())
    }

    fn selection(&mut self, subscript: &Subscript, length: usize) -> Result<Selection, Error> {
        match subscript {
            Subscript::Everything => Ok(Selection::all(length)),
            Subscript::At(code) => Selection::new(&self.value(code)?, length, code.span),
            Subscript::Range(first, last) => {
                let (from, to) = (self.integer(first)?, self.integer(last)?);
                let positions = if to < from {
                    Vec::new()
                } else {
                    (position(from, length, first.span)?..=position(to, length, last.span)?).collect()
                };
                Ok(Selection { positions, single: false })
            }
        }
    }

    fn selections(&mut self, target: &Value, subscripts: &[Subscript], span: Span) -> Result<[Selection; 2], Error> {
        let [rows, columns] = match (target, subscripts) {
            (Value::Vector(vector), [rows]) => {
                [self.selection(rows, vector.rows())?, Selection { positions: vec![0], single: true }]
            }
            (Value::Matrix(matrix), [rows, columns]) => {
                [self.selection(rows, matrix.rows())?, self.selection(columns, matrix.columns())?]
            }
            _ => {
                let message = format!("{} cannot take {} subscript(s)", target.describe(), subscripts.len());
                return Err(Error::new(span, message)
                    .with_help("write `x[i]` for a vector, and `X[i, j]` or `X[i, :]` for a matrix".to_string()));
            }
        };
        self.context.allocate(rows.positions.len(), columns.positions.len(), span)?;
        Ok([rows, columns])
    }

    pub(crate) fn index(&mut self, target: &Code, subscripts: &[Subscript], span: Span) -> Result<Value, Error> {
        let target = self.value(target)?;
        let [rows, columns] = self.holding(&target, |machine| machine.selections(&target, subscripts, span))?;
        let part = gather(target.as_array().expect("only arrays have selections"), &rows, &columns);
        Ok(match (rows.single, columns.single) {
            (true, true) => Value::Scalar(part.entries()[0]),
            (false, false) => part.into(),
            _ => part.into_entries().into(),
        })
    }

    pub(crate) fn assign_at(
        &mut self,
        slot: usize,
        subscripts: &[Subscript],
        code: &Code,
        span: Span,
    ) -> Result<(), Error> {
        let value = self.value(code)?;
        let [rows, columns] = self.selections(&self.frame.slots[slot].clone(), subscripts, span)?;
        let (height, width) = (rows.positions.len(), columns.positions.len());
        let fits = match &value {
            Value::Vector(vector) => rows.single != columns.single && vector.rows() == height * width,
            Value::Matrix(matrix) => (matrix.rows(), matrix.columns()) == (height, width),
            _ => true,
        };
        if !fits {
            return Err(Error::new(code.span, format!("{} does not fit {height} × {width} entries", value.describe())));
        }
        if let Value::Vector(array) | Value::Matrix(array) = &mut self.frame.slots[slot] {
            let array = Arc::make_mut(array);
            let places = columns.positions.iter().flat_map(|&j| rows.positions.iter().map(move |&i| (i, j)));
            places.zip(value.entries().iter().cycle()).for_each(|(place, &entry)| array[place] = entry);
        }
        Ok(())
    }
}
