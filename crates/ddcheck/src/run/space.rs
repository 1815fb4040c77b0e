//! The parameters of a claim: their order, their grid, and their values at any size.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

use ddcheck_lang::{Context, ErrorKind, MAX_WORK, Stop, Syntax, Use, Value, is_whole, symbol};
use ddcheck_sim::Stream;
use ddcheck_verdict::{Stage, significant};

use super::axis;
use super::formula::{Formula, Script};
use super::setup::Setup;
use crate::claim::{Definition, Term, Trials, unknown};
use crate::error::Fault;
use crate::limits::{MAX_POINTS, MAX_SWEEP_WORK, check_kept, work_share};
use crate::{Claim, Point, language};

/// Values that take the place of definitions.
pub(super) type Pins = Vec<(String, f64)>;

/// A place in the space of parameters.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Site {
    /// The position along each swept name.
    pub choice: Vec<usize>,
    /// At the stated sizes.
    pub pins: Pins,
    /// For a limit, the first stage's sizes over the stated ones.
    pub factor: f64,
    /// Whether sizes are rounded before they are scaled, rather than scaled until they are whole.
    pub rounds: bool,
    /// For a file, the values at each of its sizes, ascending.
    pub ladder: Vec<Pins>,
}

impl Site {
    pub fn with(&self, name: &str, value: f64) -> Site {
        let mut site = self.clone();
        site.pins.retain(|(pinned, _)| pinned != name);
        site.pins.push((name.into(), value));
        site
    }
}

enum Source {
    Fixed(Formula),
    Swept(usize, Vec<Formula>),
    /// Always pinned.
    Column,
}

pub(super) struct Space<'c> {
    pub claim: &'c Claim,
    seed: u64,
    /// In the order of evaluation.
    sources: Vec<(String, Source)>,
    /// The swept names, each with its number of values.
    pub axes: Vec<(String, usize)>,
    /// In the claim's order.
    pub parameters: Vec<String>,
    /// The parameters, and the names of the data and the setup.
    pub visible: Vec<String>,
    /// How many points share the limits on work and memory.
    pub points: Cell<usize>,
    pub setup: Setup,
    /// At most this many points have a run of the setup to themselves.
    setup_runs: usize,
    /// Whether a limit runs the setup for each trial.
    redraws: bool,
    /// Found on first use, since `simulate` needs no theory.
    theory_names: OnceCell<Result<Vec<String>, Fault>>,
}

/// The draws of one purpose at one stage. Stages are independent; points share.
pub(super) fn stream(seed: u64, for_setup: bool, stage: Stage) -> Stream {
    Stream::new(seed).child(for_setup.into()).child(stage.height.into()).child(stage.rung.into())
}

/// Puts each name after those that it uses.
fn evaluation_order<'c>(claim: &'c Claim, columns: &[String]) -> Result<Vec<(&'c String, &'c Definition)>, Fault> {
    let defined = claim.definitions.iter().filter(|(name, _)| !columns.contains(name));
    let mut waiting: Vec<_> = defined.map(|entry| (entry, entry.1.uses())).collect();
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let names: BTreeSet<&String> = waiting.iter().map(|((name, _), _)| *name).collect();
        let (blocked, ready): (Vec<_>, Vec<_>) =
            waiting.into_iter().partition(|(_, uses)| uses.iter().any(|used| names.contains(&used.name)));
        if ready.is_empty() {
            let names = names.into_iter().cloned().collect::<Vec<_>>().join("`, `");
            return Err(blocked[0].0.1.terms()[0].fault(format!("definitions go round in a circle among `{names}`")));
        }
        order.extend(ready.into_iter().map(|(entry, _)| entry));
        waiting = blocked;
    }
    Ok(order)
}

impl<'c> Space<'c> {
    /// `columns` are the parameters that a file of samples supplies.
    pub fn new(claim: &'c Claim, seed: u64, columns: &[String]) -> Result<Self, Fault> {
        let mut parameters: Vec<String> = claim.definitions.keys().cloned().collect();
        parameters.extend(columns.iter().filter(|name| !claim.defines(name)).cloned());
        let is_swept =
            |name: &&String| !columns.contains(name) && !matches!(claim.definitions[*name], Definition::Fixed(_));
        let mut axes: Vec<(String, usize)> =
            claim.definitions.keys().filter(is_swept).map(|name| (name.clone(), 0)).collect();
        let mut sources: Vec<_> = columns.iter().map(|name| (name.clone(), Source::Column)).collect();
        // The ends of a range may use what no sweep affects.
        let (mut constants, mut points) = (Point::default(), 1);
        let compile = |term: &Term| Formula::new(Syntax::default(), term, &parameters);
        for (name, definition) in evaluation_order(claim, columns)? {
            let terms = match definition {
                Definition::Fixed(term) => {
                    let formula = compile(term)?;
                    constants
                        .0
                        .extend(formula.value(&constants, &mut Context::default()).map(|value| (name.clone(), value)));
                    sources.push((name.clone(), Source::Fixed(formula)));
                    continue;
                }
                Definition::List(terms) => terms.clone(),
                Definition::Range(ends, spacing) => {
                    if let Some(used) =
                        definition.uses().iter().find(|used| claim.grows(&used.name) && !claim.grows(name))
                    {
                        return Err(ends[0].fault(format!(
                            "this range uses `{}`, which grows, so `grow` must list `{name}` too",
                            used.name
                        )));
                    }
                    let end = |term: &Term| {
                        let explain = |fault: Fault| {
                            fault.with_help("a range may not depend on a swept name; a list may".to_string())
                        };
                        compile(term)?.number(&constants, &mut Context::default()).map_err(explain)
                    };
                    let values = axis::range([end(&ends[0])?, end(&ends[1])?, end(&ends[2])?], *spacing)
                        .map_err(|why| ends[2].fault(why))?;
                    values.into_iter().map(|value| Term::number(value, ends[0].span())).collect()
                }
            };
            let position = axes.iter().position(|(swept, _)| swept == name).expect("it is not fixed");
            (axes[position].1, points) = (terms.len(), points * terms.len());
            if points > MAX_POINTS {
                let message = format!("with `{name}` the sweep has {points} points, and may have {MAX_POINTS}");
                return Err(Fault::new(definition.terms()[0].span(), message));
            }
            sources.push((name.clone(), Source::Swept(position, terms.iter().map(compile).collect::<Result<_, _>>()?)));
        }
        let setup = Setup::new(claim, &parameters)?;
        let visible = [parameters.clone(), setup.names()].concat();
        let (points, theory_names) = (points.into(), OnceCell::new());
        let mut space = Self {
            claim,
            seed,
            sources,
            axes,
            parameters,
            visible,
            points,
            setup,
            setup_runs: 1,
            redraws: false,
            theory_names,
        };
        space.redraws = space.draws_by_size();
        space.setup_runs = space.count_setup_runs(columns);
        claim.limit.iter().flat_map(|limit| &limit.grow).try_for_each(|name| space.require_parameter(name))?;
        Ok(space)
    }

    /// Neighbouring points share a run while the names that the setup reads stay the same.
    fn count_setup_runs(&self, columns: &[String]) -> usize {
        let read = self.reach(self.setup.names().into_iter().map(|name| Use { name, rounded: false }).collect(), None);
        let is_read = |name: &String| read.iter().any(|used| used.name == *name);
        let last = self.axes.iter().rposition(|(name, _)| is_read(name)).map_or(0, |axis| axis + 1);
        if columns.iter().any(is_read) {
            usize::MAX
        } else {
            self.axes[..last].iter().map(|(_, length)| length).product()
        }
    }

    /// For what is evaluated at every point.
    pub fn context(&self) -> Context<'static> {
        Context { work_limit: work_share(self.points.get()), ..Context::default() }
    }

    pub fn require_parameter(&self, name: &Term) -> Result<(), Fault> {
        let known: Vec<&str> = self.parameters.iter().map(String::as_str).collect();
        if known.contains(&name.text.as_str()) {
            Ok(())
        } else {
            Err(unknown("parameter", &name.text, name.span(), &known))
        }
    }

    /// Every combination of swept values; the last name varies fastest.
    pub fn grid(&self) -> Vec<Site> {
        let extend = |choices: Vec<Vec<usize>>, (_, length): &(String, usize)| {
            choices
                .iter()
                .flat_map(|choice| (0..*length).map(move |position| [&choice[..], &[position]].concat()))
                .collect()
        };
        let choices = self.axes.iter().fold(vec![Vec::new()], extend);
        choices.into_iter().map(|choice| Site { choice, factor: 1.0, ..Site::default() }).collect()
    }

    fn evaluate(&self, choice: &[usize], pins: &[(String, f64)], context: &mut Context) -> Result<Point, Fault> {
        Stop::check()?;
        let mut point = Point::default();
        for (name, source) in &self.sources {
            let value = match (pins.iter().rfind(|(pinned, _)| pinned == name), source) {
                (Some((_, value)), _) => Ok(*value),
                (None, Source::Fixed(formula)) => formula.number(&point, context),
                (None, Source::Swept(axis, formulas)) => formulas[choice[*axis]].number(&point, context),
                (None, Source::Column) => unreachable!("a file's sites pin all its columns"),
            };
            let value = value.map_err(|fault| self.locate(fault, &point))?;
            point
                .0
                .insert(name.clone(), if value.abs() > 0.5 && is_whole(value) { value.round() } else { value }.into());
        }
        Ok(point)
    }

    /// The parameters at a stage, or with `None` at the stated sizes, which need not be whole.
    pub fn parameters_at(&self, site: &Site, stage: Option<Stage>, context: &mut Context) -> Result<Point, Fault> {
        if let Some(largest) = site.ladder.last() {
            let pins = stage.and_then(|stage| site.ladder.get(usize::from(stage.rung))).unwrap_or(largest);
            return self.evaluate(&site.choice, &[&pins[..], &site.pins].concat(), context);
        }
        let Some(limit) = &self.claim.limit else { return self.evaluate(&site.choice, &site.pins, context) };
        let stated =
            self.evaluate(&site.choice, &site.pins, &mut Context { skip_rounding: !site.rounds, ..self.context() })?;
        let Some(stage) = stage else { return Ok(stated) };
        let grown =
            limit.grow.iter().map(|name| (name.text.clone(), stated.number(&name.text) * site.factor * stage.factor()));
        self.evaluate(&site.choice, &site.pins.iter().cloned().chain(grown).collect::<Vec<_>>(), context)
    }

    pub fn stated(&self, site: &Site) -> Result<Point, Fault> {
        self.parameters_at(site, None, &mut self.context())
    }

    /// Runs the setup within `work_limit`, and notes in `rounded` whether it rounded anything.
    pub fn set_up(
        &self,
        point: &mut Point,
        stage: Option<Stage>,
        work_limit: f64,
        rounded: &mut bool,
    ) -> Result<(), Fault> {
        let stage = stage.unwrap_or_default();
        let stream = stream(self.seed, true, if self.redraws { stage } else { Stage::default() });
        let runs = self.setup_runs.min(self.points.get());
        let entries = self.setup.extend(point, (stage, stream), work_limit.min(work_share(runs)), rounded);
        check_kept("[setup]", entries.map_err(|fault| self.locate(fault, point))?, runs)
    }

    /// The nominal nanoseconds that the setup took at all points of a stage.
    pub fn setup_work(&self, stage: Stage) -> f64 {
        self.setup.work(stage) * self.setup_runs.min(self.points.get()) as f64
    }

    fn reaches_a_draw(&self, uses: BTreeSet<Use>) -> bool {
        let sources =
            self.claim.setup.inputs_of(uses.into_iter().filter(|used| self.visible.contains(&used.name)).collect());
        sources.iter().any(|used| language::is_draw(&used.name) && !self.visible.contains(&used.name))
    }

    /// Whether the setup draws something that changes with the size. What does not is one draw for all sizes.
    fn draws_by_size(&self) -> bool {
        let is_by_size = |name: String| {
            let uses = BTreeSet::from([Use { name, rounded: false }]);
            self.reaches_a_draw(uses.clone()) && self.reach(uses, None).iter().any(|used| self.claim.grows(&used.name))
        };
        !matches!(self.claim.trials, Some(Trials::File { .. })) && self.setup.names().into_iter().any(is_by_size)
    }

    /// Whether these names depend on a draw of the setup that a limit makes anew for each trial.
    pub fn is_redrawn(&self, uses: BTreeSet<Use>) -> bool {
        self.redraws && self.reaches_a_draw(uses)
    }

    /// The parameters and the setup's names.
    pub fn point(&self, site: &Site, stage: Option<Stage>) -> Result<Point, Fault> {
        let mut point = self.parameters_at(site, stage, &mut self.context())?;
        self.set_up(&mut point, stage, MAX_WORK, &mut false)?;
        Ok(point)
    }

    /// Adds to a fault the values that change from one place to another.
    pub fn locate(&self, fault: Fault, point: &Point) -> Fault {
        let varies = |(name, source): &&(String, Source)| !matches!(source, Source::Fixed(_)) || self.claim.grows(name);
        let value = |(name, _): &(String, Source)| {
            Some(format!("{} = {}", symbol(name), significant(point.0.get(name).and_then(Value::as_scalar)?, 7)))
        };
        let values: Vec<String> = self.sources.iter().filter(varies).filter_map(value).collect();
        let is_shared =
            fault.kind() == ErrorKind::TooLarge && self.context().work_limit < MAX_WORK && fault.help().is_none();
        let shared =
            format!("the {} points also share a limit of {} s of work", self.points.get(), MAX_SWEEP_WORK / 1e9);
        let fault = if is_shared { fault.with_help(shared) } else { fault };
        if values.is_empty() { fault } else { fault.with_suffix(&format!(" (at {})", values.join(", "))) }
    }

    /// The names that the theory adds to the visible ones. Compiling finds its faults, also in
    /// statements that no check needs.
    pub fn theory_names(&self) -> Result<Vec<String>, Fault> {
        self.theory_names.get_or_init(|| self.compile_theory()).clone()
    }

    fn compile_theory(&self) -> Result<Vec<String>, Fault> {
        let theory = &self.claim.theory;
        let given: Vec<String> = theory.functions.keys().cloned().collect();
        let syntax = self.claim.setup.functions().followed_by(theory.syntax.clone());
        let script = Script::new(&syntax, &[&self.visible[..], &given].concat(), &language::THEORY)?;
        Ok(script.assigned().chain(given).collect())
    }

    /// An expression that may use the theory's names.
    pub fn formula(&self, term: &Term) -> Result<Formula, Fault> {
        let before = self.claim.theory_for(term.uses());
        let read = before.inputs_of(term.uses());
        let functions =
            self.claim.theory.functions.iter().filter(|(name, _)| read.iter().any(|used| used.name == **name));
        // All the theory's names are offered, so that a slip gets a suggestion.
        let formula = Formula::new(before, term, &[&self.visible[..], &self.theory_names()?].concat())?;
        Ok(formula.after(functions.map(|(name, function)| (name.clone(), function.clone())).collect()))
    }

    /// Evaluates at the stated sizes, and runs the setup only if that is needed.
    pub fn stated_value(&self, formula: &Formula, site: &Site) -> Result<f64, Fault> {
        let stated = self.stated(site)?;
        match formula.number(&stated, &mut self.context()) {
            Err(_) if self.visible.len() > self.parameters.len() => {
                formula.number(&self.point(site, None)?, &mut self.context())
            }
            value => value,
        }
        .map_err(|fault| self.locate(fault, &stated))
    }

    /// The parameters that these uses reach through the setup and the definitions, leaving out
    /// those reached only through the definition of `cut`.
    pub fn reach(&self, uses: BTreeSet<Use>, cut: Option<&str>) -> BTreeSet<Use> {
        let mut waiting: Vec<Use> = self.claim.setup.inputs_of(uses).into_iter().collect();
        let mut reached = BTreeSet::new();
        while let Some(used) = waiting.pop() {
            let is_column =
                self.sources.iter().any(|(name, source)| *name == used.name && matches!(source, Source::Column));
            if self.parameters.contains(&used.name)
                && reached.insert(used.clone())
                && Some(used.name.as_str()) != cut
                && !is_column
            {
                let sources = self.claim.definitions[&used.name].uses();
                waiting.extend(
                    sources.into_iter().map(|source| Use { rounded: source.rounded || used.rounded, ..source }),
                );
            }
        }
        reached
    }
}
