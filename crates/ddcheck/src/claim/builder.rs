//! Builds or changes a claim, from Rust or from the command line's options.

use std::path::Path;
use std::sync::Arc;

use ddcheck_lang::{Span, suggestion};
use ddcheck_sim::{Engine, Generator};
use ddcheck_verdict::Rate;

use super::{Claim, Definition, Limit, Term, Trials, reader};
use crate::data::{Data, Origin};
use crate::error::Fault;
use crate::{Error, Point};

impl Claim {
    /// Fixes a parameter.
    pub fn param(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.definitions.insert(name.into(), Definition::Fixed(Term::number(value.into(), Span::default())));
        self
    }

    /// Sweeps a parameter. Several form a grid.
    pub fn sweep(mut self, name: &str, values: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        let terms = values.into_iter().map(|value| Term::number(value.into(), Span::default()));
        self.definitions.insert(name.into(), Definition::List(terms.collect()));
        self
    }

    /// Makes the claim one about the limit in which these parameters grow in proportion.
    pub fn limit<'a>(mut self, grow: impl IntoIterator<Item = &'a str>) -> Self {
        let grow = grow.into_iter().map(|name| Term::name(name, Span::default())).collect();
        self.limit = Some(Limit { grow, rate: Rate { power: 1.0, proven: false } });
        self
    }

    /// Sets the relative gap that counts as agreement.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.options.extend(["--tolerance".into(), tolerance.to_string()]);
        Self { tolerance, ..self }
    }

    /// Sets the most work to spend, in nominal seconds of one core.
    pub fn budget(mut self, seconds: f64) -> Self {
        self.options.extend(["--budget".into(), seconds.to_string()]);
        Self { budget: seconds, ..self }
    }

    /// Sets the fastest engine that a built-in model may use.
    pub fn engine(mut self, engine: Engine) -> Self {
        self.options.extend(["--engine".into(), engine.to_string()]);
        Self { engine, ..self }
    }

    /// Names the folder of IDX files, if the claim needs images.
    pub fn images(mut self, folder: impl AsRef<Path>) -> Self {
        if let Some(Data { origin: Origin::Images { pool, .. }, span, .. }) = self.data {
            self.data = Some(Data::new(Origin::Images { folder: Some(folder.as_ref().into()), pool }, span));
            self.options.extend(["--images".into(), folder.as_ref().to_string_lossy().into()]);
        }
        self
    }

    /// Overrides a parameter with an expression, or with a list of them between commas.
    pub fn set(mut self, name: &str, value: &str) -> Result<Self, Error> {
        let assignment = format!("{name}={value}");
        let origin = self.sources.add("--set", &assignment);
        if !self.defines(name) {
            let fault = Fault::new(
                Span { start: origin, end: origin + name.len() },
                format!("{} has no parameter `{name}`", self.id),
            );
            return Err(self
                .sources
                .render(&fault.with_help(suggestion(name, self.definitions.keys().map(String::as_str)))));
        }
        let mut terms =
            reader::comma_separated(value, origin + name.len() + 1).map_err(|fault| self.sources.render(&fault))?;
        let stays_fixed = terms.len() == 1 && matches!(self.definitions[name], Definition::Fixed(_));
        self.definitions[name] = if stays_fixed { Definition::Fixed(terms.remove(0)) } else { Definition::List(terms) };
        self.options.extend(["--set".into(), assignment]);
        Ok(self)
    }

    /// Makes a closure the simulator. It runs one trial and returns each of the `quantities`.
    ///
    /// It must draw from the generator that it is given and from no other, or runs will not repeat.
    pub fn simulator<const N: usize>(
        self,
        quantities: [&str; N],
        trial: impl Fn(&Point, &mut Generator) -> [f64; N] + Send + Sync + 'static,
    ) -> Self {
        let function = Arc::new(move |point: &Point, generator: &mut Generator, values: &mut [f64]| {
            values.copy_from_slice(&trial(point, generator))
        });
        Self { trials: Some(Trials::Function { quantities: quantities.map(String::from).into(), function }), ..self }
    }

    /// Makes a closure the theory's value for one name. A claim with no `compare` or `[[check]]`
    /// compares the means of all names given this way.
    pub fn theory(mut self, name: &str, formula: impl Fn(&Point) -> f64 + Send + Sync + 'static) -> Self {
        self.theory.functions.insert(name.into(), Arc::new(formula));
        self
    }
}
