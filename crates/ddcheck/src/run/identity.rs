//! What determines the trials of a cell, as a key for the store. The theory is no part of it.

use std::sync::Arc;

use ddcheck_lang::{Context, Use, Value};
use ddcheck_linalg::Matrix;
use ddcheck_model::Setting;
use ddcheck_sim::Request;
use ddcheck_store::Key;

use super::simulator::Simulator;
use crate::claim::Trials;
use crate::error::Fault;
use crate::{Claim, Point};

/// These functions, and masks, give other values than in release 0.1.0, whose trials must not serve for them.
const REVISED: [&str; 7] = ["lasso", "integral", "gauss_expect", "argmin", "root", "mod", "max_margin"];

/// Hashes a table once, however many cells share it.
#[derive(Default)]
struct Arrays(Vec<(Arc<Matrix>, Key)>);

impl Arrays {
    fn key(&mut self, array: &Arc<Matrix>) -> Key {
        if let Some((_, key)) = self.0.iter().find(|(known, _)| Arc::ptr_eq(known, array)) {
            return *key;
        }
        let key = Key::default().with_words(&[array.rows() as u64]).with_numbers(array.entries());
        self.0.truncate(7);
        self.0.insert(0, (array.clone(), key));
        key
    }
}

impl Simulator {
    fn identity(&self, claim: &Claim, point: &Point, request: Request, arrays: &mut Arrays) -> Result<Key, Fault> {
        // A program or a setting may call the setup's functions, which only its text can stand for.
        let with_functions = |key: Key, uses| match claim.setup.functions().needed_for(uses).latex().is_empty() {
            true => key,
            false => key.with_text(&claim.setup_text),
        };
        Ok(match (self, &claim.trials) {
            (Simulator::Model { family, settings, .. }, _) => {
                let choice = [request.engine as u64, request.fidelity as u64, request.quantities];
                let mut key = Key::default().with_text(family.name).with_words(&choice);
                for setting in settings {
                    let named = key.with_text(setting.key.name);
                    key = match setting.at(point, &mut Context::default())? {
                        Setting::Number(number) => named.with_numbers(&[number]),
                        Setting::Word(word) => named.with_text(word),
                        Setting::Array(array) => named.with_key(arrays.key(&array)),
                        Setting::Function(function) => {
                            with_functions(named.with_text(function.identity()), setting.term.uses())
                        }
                    };
                }
                key
            }
            (Simulator::Program { syntax, script, .. }, Some(Trials::Program { syntax: own, text })) => {
                let results = || script.assigned().map(|name| Use { name, rounded: false }).collect();
                let with_input = |key: Key, used: Use| match (point.0.get(&used.name), key.with_text(&used.name)) {
                    (Some(Value::Vector(array)), named) => named.with_text("vector").with_key(arrays.key(array)),
                    (Some(Value::Matrix(array)), named) => named.with_key(arrays.key(array)),
                    (Some(Value::VectorMask(array)), named) => named.with_text("mask").with_key(arrays.key(array)),
                    (Some(Value::MatrixMask(array)), named) => named.with_text("masks").with_key(arrays.key(array)),
                    (value, named) => named.with_numbers(value.map_or(&[], Value::entries)),
                };
                let inputs = syntax.inputs_of(results());
                let is_revised = syntax.may_mask() || inputs.iter().any(|used| REVISED.contains(&used.name.as_str()));
                let key = with_functions(Key::default().with_text(text), own.inputs_of(results()));
                inputs.into_iter().fold(if is_revised { key.with_text("revision 1") } else { key }, with_input)
            }
            _ => unreachable!("only models and programs are stored"),
        })
    }

    /// One key per point; `None` for a closure, which cannot be told from a changed one.
    pub fn identities(
        &self,
        claim: &Claim,
        points: &[Option<&Point>],
        request: Request,
        is_redrawn: bool,
    ) -> Result<Option<Vec<Key>>, Fault> {
        let (is_known, mut arrays) =
            (matches!(self, Simulator::Model { .. } | Simulator::Program { .. }), Arrays::default());
        let identity = |point: &Option<&Point>| {
            let Some(point) = point else { return Ok(Key::default()) };
            let key = self.identity(claim, point, request, &mut arrays)?;
            // The values of one setup stand for its parameters, and its text for what others may be.
            Ok(if is_redrawn { key.with_text("redrawn").with_text(&claim.setup_text) } else { key })
        };
        is_known.then(|| points.iter().map(identity).collect()).transpose()
    }
}
