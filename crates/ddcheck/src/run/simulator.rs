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

pub(super) enum Simulator<'c> {
    Model {
        family: &'static Family,
        span: Span,
        settings: Vec<Assignment<'c>>,
    },
    Program {
        syntax: Syntax,
        script: Script,
        trial: OnceLock<Arc<TrialProgram>>,
    },
    Function {
        quantities: &'c [String],
        function: &'c Arc<SimulatorFn>,
    },
    /// The quantities that the claim uses.
    File(Vec<String>),
}

impl<'c> Simulator<'c> {
    pub fn new(space: &Space<'c>, file_quantities: Vec<String>) -> Result<Self, Fault> {
        let missing = || {
            Fault::new(Span::default(), "the claim has no [simulate] table")
                .with_help("`ddcheck new FILE` writes a claim to start from".to_string())
        };
        Ok(match space.claim.trials.as_ref().ok_or_else(missing)? {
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
            Trials::Function { quantities, function } => Simulator::Function { quantities, function },
            Trials::File { .. } => Simulator::File(file_quantities),
        })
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
        let value = |setting: &Assignment<'c>| Ok((setting.key.name, setting.at(point, context)?));
        let values: Vec<(&str, Setting)> = settings.iter().map(value).collect::<Result<_, Fault>>()?;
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
