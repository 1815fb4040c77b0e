//! Lists, and reading and writing parts of arrays.

use std::sync::Arc;

use ddcheck_linalg::Matrix;

use crate::compile::{Code, Subscript};
use crate::evaluate::{Machine, whole};
use crate::{Error, Program, Span, Value, mask};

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

    /// From an index, a vector of indices or a mask, and the code that gave it.
    pub(crate) fn new(indices: &Value, length: usize, code: &Code, program: &Program) -> Result<Self, Error> {
        let span = code.span;
        let positions = match indices {
            Value::VectorMask(array) if array.rows() == length => mask::positions(array.entries(), span)?,
            Value::VectorMask(array) => {
                let message = format!("this mask has {} entries, but selects among {length}", array.rows());
                return Err(Error::new(span, message));
            }
            Value::Scalar(_) if code.is_condition(&program.functions) => {
                return Err(Error::new(span, "this is one condition, but a mask needs one for each entry"));
            }
            Value::Scalar(_) | Value::Vector(_) => {
                let position = |&index: &f64| position(whole(index, span)?, length, span);
                indices.entries().iter().map(position).collect::<Result<_, _>>()?
            }
            _ => return Err(Error::new(span, format!("indices are a number or a vector, not {}", indices.describe()))),
        };
        Ok(Self { positions, single: matches!(indices, Value::Scalar(_)) })
    }
}

fn position(index: i64, length: usize, span: Span) -> Result<usize, Error> {
    if (1..=length as i64).contains(&index) {
        return Ok(index as usize - 1);
    }
    Err(Error::new(span, format!("index {index} is outside 1 to {length}")).with_help(
        (index < 1).then(|| "indices start at 1; only a comparison, such as `m != 0`, is a mask".to_string()),
    ))
}

pub(crate) fn gather(array: &Matrix, rows: &Selection, columns: &Selection) -> Matrix {
    let mut entries = Vec::with_capacity(rows.positions.len() * columns.positions.len());
    for column in columns.positions.iter().map(|&position| array.column(position)) {
        entries.extend(rows.positions.iter().map(|&position| column[position]));
    }
    Matrix::new(rows.positions.len(), columns.positions.len(), entries)
}

fn wrong_subscripts(target: &Value, count: usize, span: Span) -> Error {
    Error::new(span, format!("{} cannot take {count} subscript(s)", target.describe()))
        .with_help("write `x[i]` for a vector, and `X[i, j]`, `X[i, :]` or `X[X > 0]` for a matrix".to_string())
}

/// The subscript of `X[M]`, where a matrix has only one.
fn lone_subscript<'a>(target: &Value, subscripts: &'a [Subscript]) -> Option<&'a Code> {
    match (target, subscripts) {
        (Value::Matrix(_) | Value::MatrixMask(_), [Subscript::At(code)]) => Some(code),
        _ => None,
    }
}

impl Machine<'_, '_> {
    /// `[1, 2]` is a vector, and `[[1, 2], [3, 4]]` a matrix by rows.
    pub(crate) fn list(&mut self, items: &[Code], span: Span) -> Result<Value, Error> {
        let first = self.frame.stack.len();
        let mut is_mask = !items.is_empty();
        for code in items {
            let item = self.value(code)?;
            is_mask = is_mask && (item.is_mask() || code.is_condition(&self.program.functions));
            self.frame.stack.push(item.into_numbers());
        }
        let items = self.frame.stack.split_off(first);
        if let Some(numbers) = items.iter().map(Value::as_scalar).collect::<Option<Vec<_>>>() {
            return Ok(Value::from(numbers).masked_if(is_mask));
        }
        let width = items[0].entries().len();
        if !items.iter().all(|item| matches!(item, Value::Vector(row) if row.rows() == width)) {
            return Err(Error::new(span, "a list holds numbers, or rows of one length")
                .with_help("`vcat` joins vectors end to end".to_string()));
        }
        self.context.allocate(items.len(), width, span)?;
        Ok(Value::from(Matrix::from_fn(items.len(), width, |i, j| items[i].entries()[j])).masked_if(is_mask))
    }

    fn selection(&mut self, subscript: &Subscript, length: usize) -> Result<Selection, Error> {
        match subscript {
            Subscript::Everything => Ok(Selection::all(length)),
            Subscript::At(code) => Selection::new(&self.value(code)?, length, code, self.program),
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
            (Value::Vector(vector) | Value::VectorMask(vector), [rows]) => {
                [self.selection(rows, vector.rows())?, Selection { positions: vec![0], single: true }]
            }
            (Value::Matrix(matrix) | Value::MatrixMask(matrix), [rows, columns]) => {
                [self.selection(rows, matrix.rows())?, self.selection(columns, matrix.columns())?]
            }
            _ => return Err(wrong_subscripts(target, subscripts.len(), span)),
        };
        self.context.allocate(rows.positions.len(), columns.positions.len(), span)?;
        Ok([rows, columns])
    }

    /// The rows and columns at which a mask of the target's shape holds, row by row.
    fn masked_places(&mut self, target: &Value, code: &Code, span: Span) -> Result<Vec<(usize, usize)>, Error> {
        let Value::MatrixMask(mask) = self.value(code)? else {
            return Err(wrong_subscripts(target, 1, span));
        };
        let (rows, columns) = (mask.rows(), mask.columns());
        if target.as_array().is_none_or(|array| (array.rows(), array.columns()) != (rows, columns)) {
            let message = format!("this mask is {rows} × {columns}, but selects from {}", target.describe());
            return Err(Error::new(code.span, message));
        }
        self.context.charge(4.0 * mask.entries().len() as f64, span)?;
        let positions = mask::positions(Matrix::from_view(mask.view().transpose()).entries(), code.span)?;
        Ok(positions.into_iter().map(|position| (position / columns, position % columns)).collect())
    }

    pub(crate) fn index(&mut self, target: &Code, subscripts: &[Subscript], span: Span) -> Result<Value, Error> {
        let target = self.value(target)?;
        let array = || target.as_array().expect("only arrays have selections");
        let part: Value = if let Some(mask) = lone_subscript(&target, subscripts) {
            let places = self.holding(&target, |machine| machine.masked_places(&target, mask, span))?;
            places.into_iter().map(|place| array()[place]).collect::<Vec<_>>().into()
        } else {
            let [rows, columns] = self.holding(&target, |machine| machine.selections(&target, subscripts, span))?;
            let part = gather(array(), &rows, &columns);
            match (rows.single, columns.single) {
                (true, true) => Value::Scalar(part.entries()[0]),
                (false, false) => part.into(),
                _ => part.into_entries().into(),
            }
        };
        Ok(part.masked_if(target.is_mask()))
    }

    pub(crate) fn assign_at(
        &mut self,
        slot: usize,
        subscripts: &[Subscript],
        code: &Code,
        span: Span,
    ) -> Result<(), Error> {
        let value = self.value(code)?;
        let target = self.frame.slots[slot].clone();
        let stays_a_mask = target.is_mask() && value.fits_a_mask();
        let value = value.into_numbers();
        let misfit = |room: String| Error::new(code.span, format!("{} does not fit {room} entries", value.describe()));
        if let Some(mask) = lone_subscript(&target, subscripts) {
            let places = self.masked_places(&target, mask, span)?;
            if value.as_scalar().is_none() && !matches!(&value, Value::Vector(vector) if vector.rows() == places.len())
            {
                return Err(misfit(places.len().to_string()));
            }
            drop(target);
            self.scatter(slot, places.into_iter(), &value, stays_a_mask);
            return Ok(());
        }
        let [rows, columns] = self.selections(&target, subscripts, span)?;
        let (height, width) = (rows.positions.len(), columns.positions.len());
        let fits = match &value {
            Value::Vector(vector) => rows.single != columns.single && vector.rows() == height * width,
            Value::Matrix(matrix) => (matrix.rows(), matrix.columns()) == (height, width),
            _ => true,
        };
        if !fits {
            return Err(misfit(format!("{height} × {width}")));
        }
        drop(target);
        let places = columns.positions.iter().flat_map(|&j| rows.positions.iter().map(move |&i| (i, j)));
        self.scatter(slot, places, &value, stays_a_mask);
        Ok(())
    }

    /// Writes in place, unless something else holds the array.
    fn scatter(&mut self, slot: usize, places: impl Iterator<Item = (usize, usize)>, value: &Value, is_mask: bool) {
        let mut target = std::mem::take(&mut self.frame.slots[slot]).into_numbers();
        if let Value::Vector(array) | Value::Matrix(array) = &mut target {
            let array = Arc::make_mut(array);
            places.zip(value.entries().iter().cycle()).for_each(|(place, &entry)| array[place] = entry);
        }
        self.frame.slots[slot] = target.masked_if(is_mask);
    }
}
