//! The bridge from a claim's `[simulate]` to the simulator, which gets values and never the theory.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use ddcheck_lang::{Context, ErrorKind, Span, Syntax, Use};
use ddcheck_model::{Family, Key, Model, Setting};
use ddcheck_sim::{Request, Simulation, Stream, TrialFunction, TrialProgram};

use super::formula::Script;
use super::setting::Assignment;
use super::space::Space;
use crate::claim::{SimulatorFn, Trials};
use crate::error::Fault;
use crate::limits::check_kept;
use crate::{Point, language};

pub(super) enum Simulator {
    Model {
        family: &'static Family,
        span: Span,
        settings: Vec<Assignment>,
    },
    Program {
        syntax: Syntax,
        script: Script,
        trial: OnceLock<Arc<TrialProgram>>,
    },
    Function {
        quantities: Vec<String>,
        function: Arc<SimulatorFn>,
    },
    /// The quantities that the claim uses.
    File(Vec<String>),
}

impl Simulator {
    pub fn new(space: &Space, file_quantities: Vec<String>) -> Result<Self, Fault> {
        let missing = || {
            Fault::new(Span::default(), "the claim has no [simulate] table")
                .with_help("`ddcheck new FILE` writes a claim to start from".to_string())
        };
        let simulator = match space.claim.trials.as_ref().ok_or_else(missing)? {
            Trials::Model { family, span, settings } => {
                let assignment = |key: &'static Key| Some(Assignment::new(space, key, settings.get(key.name)?));
                Simulator::Model {
                    family,
                    span: *span,
                    settings: family.keys.iter().filter_map(assignment).collect::<Result<_, _>>()?,
                }
            }
            Trials::Program { syntax, .. } => {
                let functions = space.claim.setup.functions();
                let everything =
                    Script::new(&functions.clone().followed_by(syntax.clone()), &space.visible, &language::SETUP)?;
                let read = syntax.inputs_of(everything.assigned().map(|name| Use { name, rounded: false }).collect());
                let syntax = functions.needed_for(read).followed_by(syntax.clone());
                Simulator::Program {
                    script: Script::new(&syntax, &space.visible, &language::TRIAL)?,
                    syntax,
                    trial: OnceLock::new(),
                }
            }
            Trials::Function { quantities, function } => {
                Simulator::Function { quantities: quantities.clone(), function: function.clone() }
            }
            Trials::File { .. } => Simulator::File(file_quantities),
        };
        simulator.refuse_solvers(space)?;
        Ok(simulator)
    }

    /// The names that any part of a trial is known to read.
    pub fn all_uses(&self, space: &Space) -> BTreeSet<Use> {
        match self {
            Simulator::Program { script, .. } => {
                self.uses(space, script.assigned().map(|name| Use { name, rounded: false }).collect())
            }
            _ => self.uses(space, BTreeSet::new()),
        }
    }

    /// A trial that reads what a solver computed in the setup could merely repeat the theory.
    fn refuse_solvers(&self, space: &Space) -> Result<(), Fault> {
        // What a closure reads is unknown, and a file reads nothing.
        let read = match self {
            Simulator::Model { .. } | Simulator::Program { .. } => self.all_uses(space),
            Simulator::Function { .. } | Simulator::File(_) => BTreeSet::new(),
        };
        let is_defined = |used: &Use| space.visible.contains(&used.name);
        for used in read.into_iter().filter(is_defined) {
            let sources = space.claim.setup.inputs_of([used.clone()].into());
            if let Some(solver) = sources.iter().find(|source| language::is_solver(&source.name) && !is_defined(source))
            {
                let message = format!(
                    "the simulation reads `{}`, which comes from `{}`, a solver of the theory",
                    used.name, solver.name
                );
                let help = "a simulation may not see the theory; if this number only chooses the point, such as a size or a ridge, define it in [params]";
                let span = space.claim.setup.span_of(&used.name).unwrap_or_default();
                return Err(Fault::new(span, message).with_help(help.to_string()));
            }
        }
        Ok(())
    }

    /// The quantities of a program's trial whose arithmetic has errors of this relative size.
    pub fn perturbed_trial(&self, point: &Point, stream: Stream, size: f64) -> Option<Vec<f64>> {
        let Simulator::Program { script, trial, .. } = self else { return None };
        trial.get()?.perturbed(&script.inputs(point), stream, size).ok()
    }

    /// The names that the trials behind these quantities read.
    pub fn uses(&self, space: &Space, quantities: BTreeSet<Use>) -> BTreeSet<Use> {
        match self {
            Simulator::Model { settings, .. } => {
                settings.iter().filter(|setting| !setting.is_choice()).flat_map(|setting| setting.term.uses()).collect()
            }
            Simulator::Program { syntax, .. } => syntax.inputs_of(quantities),
            Simulator::Function { .. } | Simulator::File(_) => {
                // Anything may be read, but a name that only defines others is most likely not.
                let defining: BTreeSet<String> = space
                    .claim
                    .definitions
                    .values()
                    .flat_map(|definition| definition.uses())
                    .filter(|used| used.rounded)
                    .map(|used| used.name)
                    .collect();
                let read = space.visible.iter().filter(|name| !defining.contains(*name) || space.claim.grows(name));
                read.map(|name| Use { name: name.clone(), rounded: false }).collect()
            }
        }
    }

    /// The built-in model at a point, if this is one.
    pub fn model(&self, point: &Point, context: &mut Context) -> Result<Option<Model>, Fault> {
        let Simulator::Model { family, span, settings } = self else { return Ok(None) };
        let values = settings.iter().map(|setting| Ok((setting.key.name, setting.at(point, context)?)));
        let values: Vec<(&str, Setting)> = values.collect::<Result<_, Fault>>()?;
        let given = |key: &str| values.iter().find(|(name, _)| *name == key).map(|(_, value)| value.clone());
        family.build(given).map(Some).map_err(|invalid| {
            let place = settings
                .iter()
                .find(|setting| setting.key.name == invalid.key)
                .map_or(*span, |setting| setting.term.span());
            let too_large = matches!(given(invalid.key), Some(Setting::Number(1e10..)));
            let kind = [(invalid.not_whole, ErrorKind::NotWhole), (too_large, ErrorKind::TooLarge)]
                .into_iter()
                .find(|(holds, _)| *holds);
            Fault::new(place, invalid.to_string()).of_kind(kind.map_or(ErrorKind::Invalid, |(_, kind)| kind))
        })
    }

    /// Builds the model, or runs the program once, to see whether the sizes suit it.
    pub fn probe(&self, space: &Space, point: &Point, work_limit: f64, rounded: &mut bool) -> Result<(), Fault> {
        let (mut generator, work_limit) = (Stream::new(0).generator(), work_limit.min(space.context().work_limit));
        let mut context = Context { host: Some(&mut generator), work_limit, ..Context::default() };
        let result = match self {
            Simulator::Program { script, .. } => match script.run(point, &mut context) {
                Err(fault) if fault.kind() != ErrorKind::Numerical => Err(fault),
                _ => Ok(()),
            },
            _ => self.model(point, &mut context).and_then(|model| {
                check_kept("the spectrum", model.map_or(0, |model| model.entries()), space.points.get())
            }),
        };
        *rounded |= context.rounded;
        result
    }

    fn trial(&self, space: &Space, point: &Point) -> Result<Option<&Arc<TrialProgram>>, Fault> {
        let Simulator::Program { syntax, script, trial } = self else { return Ok(None) };
        if trial.get().is_none() {
            let program = Script::new(syntax, &space.visible, &language::TRIAL)?.program;
            let program =
                TrialProgram::new(program, &script.inputs(point)).map_err(|fault| space.locate(fault, point))?;
            trial.get_or_init(|| Arc::new(program));
        }
        Ok(trial.get())
    }

    /// The names of a trial's values. A program shows them by a dry trial at `point`.
    pub fn quantities(&self, space: &Space, point: &Point) -> Result<Vec<String>, Fault> {
        Ok(match self {
            Simulator::Model { family, .. } => family.quantities.iter().map(|(name, _)| name.to_string()).collect(),
            Simulator::Program { .. } => {
                self.trial(space, point)?.into_iter().flat_map(|trial| trial.quantities()).map(String::from).collect()
            }
            Simulator::Function { quantities, .. } => quantities.to_vec(),
            Simulator::File(quantities) => quantities.clone(),
        })
    }

    /// One cell per point; a `None` is left out.
    pub fn simulation(&self, points: &[Option<&Point>], request: Request) -> Result<Simulation, Fault> {
        Ok(match self {
            Simulator::Model { family, .. } => {
                let model =
                    |point: &Option<&Point>| point.map_or(Ok(None), |point| self.model(point, &mut Context::default()));
                Simulation::of_models(
                    &points.iter().map(model).collect::<Result<Vec<_>, _>>()?,
                    family.quantities.len(),
                    request,
                )
            }
            Simulator::Program { script, trial, .. } => {
                let trial = trial.get().expect("the quantities are found before anything runs");
                Simulation::of_program(
                    trial,
                    points.iter().map(|point| point.map(|point| script.inputs(point))).collect(),
                )
            }
            Simulator::Function { quantities, function } => {
                let bind = |point: &Point| {
                    let (function, point) = (Arc::clone(function), point.clone());
                    Box::new(move |generator: &mut _, values: &mut [f64]| function(&point, generator, values))
                        as TrialFunction
                };
                Simulation::of_functions(points.iter().map(|point| point.map(bind)).collect(), quantities.len())
            }
            Simulator::File(_) => {
                return Err(Fault::new(
                    Span::default(),
                    "this claim reads its trials from a file, so there is nothing to simulate",
                ));
            }
        })
    }
}
