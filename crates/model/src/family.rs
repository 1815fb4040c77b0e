//! The keys of a built-in model, and their validation.

use std::sync::Arc;

use ddcheck_linalg::Matrix;

use crate::{Function, Model};

/// The largest size of any model.
const MAX_SIZE: f64 = 1e10;

/// A built-in model: its table in a claim file, and its page in the manual.
#[derive(Debug)]
pub struct Family {
    /// The table is `[simulate.{name}]`.
    pub name: &'static str,
    /// What one trial does.
    pub summary: &'static str,
    /// The keys of the table.
    pub keys: &'static [Key],
    /// The name and meaning of each result, in the order in which engines give them.
    pub quantities: &'static [(&'static str, &'static str)],
    /// Choices on which papers differ.
    pub conventions: &'static [&'static str],
    pub(crate) assemble: fn(&Settings) -> Result<Model, Invalid>,
}

/// One key of a model's table.
#[derive(Debug)]
pub struct Key {
    /// Its name.
    pub name: &'static str,
    /// The values it takes.
    pub kind: Kind,
    /// Its value when left out.
    pub fallback: Fallback,
    /// What it sets.
    pub meaning: &'static str,
}

/// The values that a key takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A whole number, at least this.
    Size(usize),
    /// A finite number, zero or more.
    Amount,
    /// A number from 0 to 1.
    Fraction,
    /// Any finite number.
    Real,
    /// A size of at least 1, or a vector of them.
    Sizes,
    /// An amount, or a vector of them.
    Amounts,
    /// A matrix of finite numbers; a vector counts as one column.
    Array,
    /// An expression in this name, which acts on each entry of a vector.
    Function(&'static str),
    /// One of these words; the first is the default.
    Choice(&'static [&'static str]),
}

/// The value of a key that is left out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fallback {
    /// It may not be left out.
    Required,
    /// This number.
    Number(f64),
    /// The value of an earlier key.
    SameAs(&'static str),
    /// The first of the choices.
    FirstChoice,
    /// Its meaning says what leaving it out does.
    Absent,
}

/// The value given for a key.
#[derive(Debug, Clone, PartialEq)]
pub enum Setting<'a> {
    /// A number.
    Number(f64),
    /// For a choice.
    Word(&'a str),
    /// A vector or a matrix.
    Array(Arc<Matrix>),
    /// A function of one number.
    Function(Function),
}

/// Why settings describe no model.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("`{key}` {complaint}")]
pub struct Invalid {
    /// The key at fault.
    pub key: &'static str,
    /// What is wrong with it.
    pub complaint: String,
    /// Whether the fault is a size that is not whole, which other sizes may mend.
    pub not_whole: bool,
}

impl Invalid {
    pub(crate) fn new(key: &'static str, complaint: impl Into<String>) -> Self {
        Self { key, complaint: complaint.into(), not_whole: false }
    }
}

/// `size` as a whole number, allowing for the round-off in a product such as `0.07 * 100`.
pub(crate) fn whole(size: f64) -> Option<usize> {
    ((size - size.round()).abs() <= 1e-12 * size.max(1.0)).then(|| size.round() as usize)
}

impl Key {
    pub(crate) const fn size(name: &'static str, least: usize, meaning: &'static str) -> Self {
        Self { name, kind: Kind::Size(least), fallback: Fallback::Required, meaning }
    }

    pub(crate) const fn amount(name: &'static str, default: f64, meaning: &'static str) -> Self {
        Self { name, kind: Kind::Amount, fallback: Fallback::Number(default), meaning }
    }

    pub(crate) const fn choice(name: &'static str, words: &'static [&'static str], meaning: &'static str) -> Self {
        Self { name, kind: Kind::Choice(words), fallback: Fallback::FirstChoice, meaning }
    }

    pub(crate) const fn new(name: &'static str, kind: Kind, fallback: Fallback, meaning: &'static str) -> Self {
        Self { name, kind, fallback, meaning }
    }

    pub(crate) const fn optional(name: &'static str, kind: Kind, meaning: &'static str) -> Self {
        Self::new(name, kind, Fallback::Absent, meaning)
    }

    fn accept_number(&self, number: f64) -> Result<f64, Invalid> {
        let require = |holds: bool, what: &str| {
            holds.then_some(number).ok_or_else(|| Invalid::new(self.name, format!("must be {what}, but is {number}")))
        };
        let least = match self.kind {
            Kind::Size(least) => least,
            Kind::Sizes => 1,
            Kind::Amount | Kind::Amounts => {
                return require((0.0..f64::INFINITY).contains(&number), "finite and not negative");
            }
            Kind::Fraction => return require((0.0..=1.0).contains(&number), "from 0 to 1"),
            _ => return require(number.is_finite(), "finite"),
        };
        require((0.0..=MAX_SIZE).contains(&number), &format!("from {least} to {MAX_SIZE:e}"))?;
        let Some(size) = whole(number) else {
            let complaint = format!("must be a whole number, but is {}", (number * 1e9).round() / 1e9);
            return Err(Invalid { key: self.name, complaint, not_whole: true });
        };
        require(size >= least, &format!("at least {least}")).map(|_| size as f64)
    }

    /// A choice becomes its position among the words, and a list an array.
    fn accept(&self, setting: Setting) -> Result<Setting<'static>, Invalid> {
        let refuse = |complaint: &str| Err(Invalid::new(self.name, complaint));
        let list = |numbers: &[f64]| {
            let numbers = numbers.iter().map(|&number| self.accept_number(number)).collect::<Result<_, _>>()?;
            Ok(Setting::Array(Matrix::from_column(numbers).into()))
        };
        match (self.kind, setting) {
            (Kind::Choice(words), setting) => match words.iter().position(|word| Setting::Word(word) == setting) {
                Some(position) => Ok(Setting::Number(position as f64)),
                None => refuse(&format!("must be one of \"{}\"", words.join("\", \""))),
            },
            (Kind::Function(_), Setting::Function(function)) => Ok(Setting::Function(function)),
            (Kind::Function(argument), _) => refuse(&format!("must be an expression in {argument}")),
            (_, Setting::Array(array)) if array.entries().is_empty() => refuse("is empty"),
            (Kind::Array, Setting::Array(array)) => Ok(Setting::Array(array)),
            (Kind::Array, _) => refuse("must be a vector or a matrix"),
            (Kind::Sizes | Kind::Amounts, Setting::Number(number)) => list(&[number]),
            (Kind::Sizes | Kind::Amounts, Setting::Array(array)) if array.columns() == 1 => list(array.entries()),
            (Kind::Sizes | Kind::Amounts, _) => refuse("must be a number or a vector"),
            (_, Setting::Number(number)) => self.accept_number(number).map(Setting::Number),
            _ => refuse("must be a number"),
        }
    }
}

/// A valid value for every key of a family that has one.
pub(crate) struct Settings(Vec<(&'static str, Setting<'static>)>);

impl Settings {
    fn get(&self, key: &str) -> Option<&Setting<'static>> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, setting)| setting)
    }

    pub(crate) fn optional(&self, key: &str) -> Option<f64> {
        if let Some(Setting::Number(number)) = self.get(key) { Some(*number) } else { None }
    }

    pub(crate) fn number(&self, key: &str) -> f64 {
        self.optional(key).expect("a family reads only its own keys")
    }

    /// A size, or the position of a choice.
    pub(crate) fn size(&self, key: &str) -> usize {
        self.number(key) as usize
    }

    pub(crate) fn array(&self, key: &str) -> Option<&Arc<Matrix>> {
        if let Some(Setting::Array(array)) = self.get(key) { Some(array) } else { None }
    }

    /// Empty if the key is left out.
    pub(crate) fn list(&self, key: &str) -> &[f64] {
        self.array(key).map_or(&[], |array| array.entries())
    }

    pub(crate) fn function(&self, key: &str) -> Option<Function> {
        if let Some(Setting::Function(function)) = self.get(key) { Some(function.clone()) } else { None }
    }
}

impl Family {
    /// The model with the settings that `given` returns, and defaults for the rest.
    pub fn build<'a>(&self, given: impl Fn(&str) -> Option<Setting<'a>>) -> Result<Model, Invalid> {
        let mut settings = Settings(Vec::new());
        for key in self.keys {
            let value = match (given(key.name), key.fallback) {
                (Some(setting), _) => key.accept(setting)?,
                (None, Fallback::Required) => return Err(Invalid::new(key.name, "is missing")),
                (None, Fallback::Number(default)) => key.accept(Setting::Number(default))?,
                (None, Fallback::SameAs(other)) => Setting::Number(settings.number(other)),
                (None, Fallback::FirstChoice) => Setting::Number(0.0),
                (None, Fallback::Absent) => continue,
            };
            settings.0.push((key.name, value));
        }
        (self.assemble)(&settings)
    }
}
