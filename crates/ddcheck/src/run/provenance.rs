//! What was drawn for each quantity, and what was averaged. A verdict is evidence only about the former.

use std::collections::BTreeSet;

use ddcheck_lang::Use;
use ddcheck_sim::Fidelity;
use ddcheck_verdict::record::Provenance;

use super::Run;
use super::simulator::Simulator;
use crate::language::is_draw;

const NOTHING: &str = "nothing";

impl Run<'_> {
    /// The random functions on which a program's quantity depends.
    fn draws_behind(&self, quantity: &str) -> String {
        let mut sources = self.simulator.uses(&self.space, [Use { name: quantity.into(), rounded: false }].into());
        if self.is_redrawn() {
            sources = self.space.claim.setup.inputs_of(sources);
        }
        let names = sources.iter().map(|used| used.name.as_str());
        let draws: BTreeSet<&str> = names.filter(|name| is_draw(name) && !self.space.claim.defines(name)).collect();
        if draws.is_empty() { NOTHING.into() } else { format!("the values of {}", Vec::from_iter(draws).join(", ")) }
    }

    fn provenance_of(&self, column: usize, fidelity: Fidelity) -> Vec<Provenance> {
        let quantity = &self.plan.quantities[column];
        let described = |drawn: &str, averaged: Option<&str>| Provenance {
            quantity: quantity.clone(),
            drawn: drawn.into(),
            averaged: averaged.map(String::from),
        };
        match *self.simulator {
            Simulator::Model { .. } => {
                let engines = self.simulations.provenance(column, fidelity);
                engines.iter().map(|engine| described(engine.drawn, engine.averaged)).collect()
            }
            Simulator::Program { .. } => vec![described(&self.draws_behind(quantity), None)],
            // What these drew is not known here.
            Simulator::Function { .. } | Simulator::File(_) => Vec::new(),
        }
    }

    /// Whether an item's values may depend on a draw.
    pub(super) fn is_random(&self, item: usize) -> bool {
        let statement = &self.plan.statements[self.plan.items[item].statement];
        let is_fixed = |column: &usize| {
            let provenance = self.provenance_of(*column, statement.fidelity());
            !provenance.is_empty() && provenance.iter().all(|provenance| provenance.drawn == NOTHING)
        };
        statement.reads_redrawn_setup || !statement.quantity.columns.iter().all(is_fixed)
    }

    pub(super) fn provenance(&self) -> Vec<Provenance> {
        let mut all = Vec::new();
        for statement in &self.plan.statements {
            let columns = [&statement.quantity].into_iter().chain(&statement.other).flat_map(|read| &read.columns);
            for provenance in columns.flat_map(|&column| self.provenance_of(column, statement.fidelity())) {
                if !all.contains(&provenance) {
                    all.push(provenance);
                }
            }
        }
        all
    }
}
