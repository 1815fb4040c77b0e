//! The part of a record that follows from the claim alone.

use ddcheck_lang::symbol;
use ddcheck_verdict::record::{ClaimRecord, Kind, LimitRecord, ModelRecord, Statement};
use ddcheck_verdict::{ERROR_RATE, Reason, Verdict};

use crate::Claim;
use crate::claim::{Assertion, Definition, Spacing, Trials};

impl Claim {
    /// The record of a run that was stopped before it had any check.
    pub(super) fn description(&self, seed: u64) -> ClaimRecord {
        let assertions = self.effective_assertions();
        let statement = |assertion: &Assertion| Statement {
            quantity: assertion.quantity.text.clone(),
            kind: assertion.kind(),
            statistic: assertion.statistic_name(),
            text: assertion.words(self.limit.is_some()),
            along: assertion.along().map(|along| along.text.clone()),
            curves: Vec::new(),
            summits: Vec::new(),
        };
        let id = if self.id.starts_with('-') { format!("./{}", self.id) } else { self.id.clone() };
        let seed_text = seed.to_string();
        let words = ["ddcheck", "verify", &id, "--seed", &seed_text];
        ClaimRecord {
            id: self.id.clone(),
            title: self.title.clone(),
            source: self.source.clone(),
            verdict: Verdict::Inconclusive,
            expected: self.expected,
            reason: Some(Reason::OutOfTime.to_string()),
            hints: Vec::new(),
            notes: self.notes.clone(),
            tolerance: self.tolerance,
            error_rate: ERROR_RATE,
            seed,
            command: shlex::try_join(words.into_iter().chain(self.options.iter().map(String::as_str)))
                .unwrap_or_default(),
            parameters: self.definitions.iter().map(|(name, definition)| (name.clone(), written(definition))).collect(),
            swept: Vec::new(),
            series: Default::default(),
            symbols: symbols(self.definitions.keys()),
            limit: self.limit.as_ref().map(|limit| LimitRecord {
                grow: limit.grow.iter().map(|name| name.text.clone()).collect(),
                rate: limit.rate.power,
                proven: limit.rate.proven,
            }),
            model: self.model_record(),
            theory_name: self.theory.name.clone(),
            formula: self.formula_lines(&assertions),
            statements: assertions.iter().map(statement).collect(),
            checks: Vec::new(),
            readings: Vec::new(),
            rivals: Vec::new(),
        }
    }

    fn model_record(&self) -> ModelRecord {
        let (name, summary, code, conventions): (_, _, String, &[&str]) = match &self.trials {
            Some(Trials::Model { family, settings, .. }) => {
                let lines: Vec<String> = settings.iter().map(|(key, term)| format!("{key} = {}", term.text)).collect();
                (family.name, family.summary, lines.join("\n"), family.conventions)
            }
            Some(Trials::Program { text, .. }) => (
                "program",
                "Each trial runs this program with fresh draws.",
                text.clone(),
                &["`lstsq` and `pinv` have minimum norm, with singular values cut at max(n, d)·ε of the largest."],
            ),
            Some(Trials::File { path, .. }) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into();
                (
                    "file",
                    "Each row of this file is one trial, or each `unit` if there is one. Those of a point are taken to be independent.",
                    name,
                    &[],
                )
            }
            Some(Trials::Function { .. }) | None => {
                ("function", "Each trial calls a Rust function.", String::new(), &[])
            }
        };
        let setup = &self.setup_text;
        ModelRecord {
            name: name.into(),
            summary: summary.into(),
            code: if setup.is_empty() { code } else { format!("# setup\n{setup}\n# in each trial\n{code}") },
            conventions: conventions.iter().map(ToString::to_string).collect(),
            engines: Vec::new(),
            provenance: Vec::new(),
        }
    }

    /// The statements of the theory that the checks need.
    fn formula_lines(&self, assertions: &[Assertion]) -> Vec<String> {
        let uses = assertions.iter().flat_map(|assertion| assertion.theory_terms()).flat_map(|term| term.uses());
        let mut lines = self.theory_for(uses.collect()).latex();
        for assertion in assertions {
            let relation = match assertion.kind() {
                Kind::AtMost => "\\le",
                Kind::AtLeast => "\\ge",
                Kind::Equals | Kind::Always => "=",
                Kind::Peak | Kind::Pole => {
                    lines.extend(assertion.along().map(|along| {
                        format!(
                            "{{{}}}^{{*}} = {}",
                            along.expression.latex(),
                            assertion.theory_terms()[0].expression.latex()
                        )
                    }));
                    continue;
                }
                Kind::Exponent | Kind::Increasing | Kind::Decreasing | Kind::Shown => continue,
            };
            let (quantity, value) = (&assertion.quantity, assertion.theory_terms()[0]);
            if value.text != quantity.text {
                let statistic = if assertion.kind() == Kind::Always {
                    String::new()
                } else {
                    format!("\\text{{{} of }}", assertion.statistic_name())
                };
                lines.push(format!(
                    "{statistic}{} {relation} {}",
                    quantity.expression.latex(),
                    value.expression.latex()
                ));
            }
        }
        indexmap::IndexSet::<String>::from_iter(lines).into_iter().collect()
    }
}

/// The names that are shown as a symbol.
pub(super) fn symbols<'a>(names: impl IntoIterator<Item = &'a String>) -> indexmap::IndexMap<String, String> {
    names.into_iter().map(|name| (name.clone(), symbol(name))).filter(|(name, symbol)| name != symbol).collect()
}

fn written(definition: &Definition) -> String {
    match definition {
        Definition::Range([from, to, third], spacing) => {
            let (from, to, third) = (&from.text, &to.text, &third.text);
            match spacing {
                Spacing::Step => format!("{from} to {to} in steps of {third}"),
                Spacing::Points => format!("{third} points from {from} to {to}"),
                Spacing::LogPoints => format!("{third} points from {from} to {to}, evenly in the logarithm"),
            }
        }
        _ => definition.terms().iter().map(|term| term.text.as_str()).collect::<Vec<_>>().join(", "),
    }
}
