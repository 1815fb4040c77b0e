//! The keys of a built-in model, and their validation.

use crate::Model;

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
}

/// The value given for a key.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Setting<'a> {
    /// For a size, an amount or a fraction.
    Number(f64),
    /// For a choice.
    Word(&'a str),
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

    /// A choice becomes its position among the words.
    fn accept(&self, setting: Setting) -> Result<f64, Invalid> {
        let refuse = |complaint: String| Err(Invalid::new(self.name, complaint));
        match (self.kind, setting) {
            (Kind::Choice(words), _) => match words.iter().position(|word| Setting::Word(word) == setting) {
                Some(position) => Ok(position as f64),
                None => refuse(format!("must be one of \"{}\"", words.join("\", \""))),
            },
            (_, Setting::Word(word)) => refuse(format!("must be a number, but is \"{word}\"")),
            (Kind::Size(least), Setting::Number(size)) if (0.0..=MAX_SIZE).contains(&size) => match whole(size) {
                Some(size) if size >= least => Ok(size as f64),
                Some(size) => refuse(format!("must be at least {least}, but is {size}")),
                None => {
                    let complaint = format!("must be a whole number, but is {}", (size * 1e9).round() / 1e9);
                    Err(Invalid { key: self.name, complaint, not_whole: true })
                }
            },
            (Kind::Size(least), Setting::Number(size)) => {
                refuse(format!("must be from {least} to {MAX_SIZE:e}, but is {size}"))
            }
            (Kind::Amount, Setting::Number(amount)) if (0.0..f64::INFINITY).contains(&amount) => Ok(amount),
            (Kind::Amount, Setting::Number(amount)) => {
                refuse(format!("must be finite and not negative, but is {amount}"))
            }
            (Kind::Fraction, Setting::Number(share)) if (0.0..=1.0).contains(&share) => Ok(share),
            (Kind::Fraction, Setting::Number(share)) => refuse(format!("must be from 0 to 1, but is {share}")),
        }
    }
}

/// A valid value for every key of a family.
pub(crate) struct Settings(Vec<(&'static str, f64)>);

impl Settings {
    pub(crate) fn number(&self, key: &str) -> f64 {
        self.0.iter().find(|(name, _)| *name == key).expect("a family reads only its own keys").1
    }

    /// A size, or the position of a choice.
    pub(crate) fn size(&self, key: &str) -> usize {
        self.number(key) as usize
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
                (None, Fallback::Number(default)) => default,
                (None, Fallback::SameAs(other)) => settings.number(other),
                (None, Fallback::FirstChoice) => 0.0,
            };
            settings.0.push((key.name, value));
        }
        (self.assemble)(&settings)
    }
}
