//! Chooses sizes at which nothing is rounded, so that rounding never decides a verdict.

use std::collections::BTreeSet;

use ddcheck_lang::{Context, ErrorKind, MAX_WORK, Use, is_whole};
use ddcheck_model::Divergence;
use ddcheck_sim::{Fidelity, Request, Wanted};
use ddcheck_verdict::{Interval, Stage};

use super::simulator::Simulator;
use super::space::{Site, Space};
use crate::Point;
use crate::error::Fault;
use crate::language::is_draw;

/// A ladder starts where a mean has this many moments, which is |n − d| ≥ 15 for least squares.
const SAFE_TAIL_INDEX: f64 = 8.0;
const USUAL_TOLERANCE: f64 = 0.005;
/// The share of the tolerance that designs too rare to meet may add to a mean.
const NEGLIGIBLE: f64 = 0.1;
const LARGEST_STAGE: Stage = Stage { height: 3, rung: 2 };
/// Enough work to reach the sizes in a program, and too little to matter when they are wrong.
const GLIMPSE: f64 = 2e5;

enum Fit {
    Whole,
    Rounded,
    NotWhole(Fault),
}

/// Where a point of a peak may move along its name to reach whole sizes.
pub(super) struct Leeway<'a> {
    pub along: &'a str,
    pub range: Interval,
}

pub(super) struct Sizer<'a> {
    space: &'a Space<'a>,
    simulator: &'a Simulator,
    /// The names that the simulation reads.
    direct: BTreeSet<Use>,
    /// The parameters that it depends on.
    pub simulated: BTreeSet<Use>,
    /// Those that it reads through rounding while the theory reads them as they are.
    suspects: Vec<String>,
    /// A name that grows and is rounded on its way to the simulation, unseen by the theory. The
    /// error that this leaves jumps from size to size, so no ladder can remove it.
    rounded_unseen: Option<String>,
    /// Whether rounding inside a program is that of a size, rather than of data.
    programs_round_sizes: bool,
}

impl<'a> Sizer<'a> {
    pub fn new(space: &'a Space<'a>, simulator: &'a Simulator) -> Self {
        let assertions = space.claim.effective_assertions();
        let direct = simulator.uses(space, assertions.iter().flat_map(|assertion| assertion.quantity.uses()).collect());
        let is_rounded_draw = |used: &Use| used.rounded && is_draw(&used.name);
        let rounds_data = space.claim.setup.inputs_of(direct.clone()).iter().any(is_rounded_draw);
        let direct: BTreeSet<Use> =
            direct.into_iter().map(|used| Use { rounded: used.rounded && !rounds_data, ..used }).collect();
        let simulated = space.reach(direct.clone(), None);
        let predicted =
            assertions.iter().flat_map(|assertion| assertion.theory_terms()).flat_map(|term| term.uses()).collect();
        let mut predicted = space.claim.theory.syntax.inputs_of(predicted);
        if !space.claim.theory.functions.is_empty() {
            predicted.extend(space.parameters.iter().map(|name| Use { name: name.clone(), rounded: false }));
        }
        let is_suspect = |used: &Use| {
            !used.rounded
                && !space.claim.grows(&used.name)
                && simulated.contains(&Use { rounded: true, ..used.clone() })
        };
        let predicted = space.reach(predicted, None);
        let is_rounded_size = |used: &&Use| used.rounded && space.claim.grows(&used.name);
        let is_unseen =
            !predicted.iter().any(|used| is_rounded_size(&used)) && !matches!(simulator, Simulator::File(_));
        let rounded_unseen = simulated.iter().find(is_rounded_size).filter(|_| is_unseen).map(|used| used.name.clone());
        let suspects = predicted.into_iter().filter(is_suspect).map(|used| used.name).collect();
        Self { space, simulator, direct, simulated, suspects, rounded_unseen, programs_round_sizes: !rounds_data }
    }

    /// Refuses a `grow` that cannot be what was meant.
    pub fn check_growth(&self, stated: &Point) -> Result<(), Fault> {
        let claim = self.space.claim;
        let Some(limit) = &claim.limit else { return Ok(()) };
        if !self.simulated.iter().any(|used| claim.grows(&used.name)) {
            let span = limit.grow.first().map(|name| name.span()).unwrap_or_default();
            return Err(Fault::new(span, "the simulation depends on none of the names that grow"));
        }
        for name in limit.grow.iter().filter(|_| !matches!(self.simulator, Simulator::File(_))) {
            let sources = self.space.reach(claim.definitions[&name.text].uses(), None);
            let read = self.space.reach(self.direct.clone(), Some(&name.text));
            let is_size =
                |used: &&Use| read.iter().any(|other| other.name == used.name) && stated.number(&used.name) >= 6.0;
            if let Some(size) =
                sources.iter().find(is_size).filter(|_| !sources.iter().any(|used| claim.grows(&used.name)))
            {
                let fault =
                    name.fault(format!("`{}` is defined from `{}`, which does not grow with it", name.text, size.name));
                return Err(fault.with_help(format!("add `{}` to `grow`", size.name)));
            }
        }
        Ok(())
    }

    /// A name whose rounding would set the simulation and the theory at different points.
    fn culprit(&self, stated: &Point) -> Option<&String> {
        let is_plain_size = |name: &String| {
            is_whole(stated.number(name)) && self.simulated.contains(&Use { name: name.clone(), rounded: false })
        };
        self.suspects.iter().find(|name| !is_plain_size(name)).or(self.rounded_unseen.as_ref())
    }

    fn fit(&self, site: &Site, stage: Stage) -> Result<Fit, Fault> {
        let mut context = self.space.context();
        let parameters = self.space.parameters_at(site, Some(stage), &mut context)?;
        let matters = self.simulated.iter().any(|used| used.rounded);
        if let (Simulator::Function { .. }, Some(limit)) = (self.simulator, &self.space.claim.limit)
            && let Some(name) = limit.grow.iter().find(|name| !is_whole(parameters.number(&name.text)))
        {
            return Ok(Fit::NotWhole(
                self.space.locate(name.fault(format!("`{}` must be a whole number", name.text)), &parameters),
            ));
        }
        for work_limit in [GLIMPSE, MAX_WORK] {
            let (mut point, mut rounded) = (parameters.clone(), false);
            let result = self.space.set_up(&mut point, Some(stage), work_limit, &mut rounded).and_then(|()| {
                self.simulator
                    .probe(self.space, &point, work_limit, &mut rounded)
                    .map_err(|fault| self.space.locate(fault, &point))
            });
            let rounded = matters && (context.rounded || rounded && self.programs_round_sizes);
            match result {
                Err(fault) if fault.kind() == ErrorKind::NotWhole => return Ok(Fit::NotWhole(fault)),
                Err(fault) if fault.kind() != ErrorKind::TooLarge || work_limit > GLIMPSE => return Err(fault),
                _ if rounded => return Ok(Fit::Rounded),
                Ok(()) => break,
                Err(_) => {}
            }
        }
        Ok(Fit::Whole)
    }

    /// Sizes that are not in proportion, such as √n, can be whole at first and not once doubled.
    fn ladder_fit(&self, site: &Site, rung: u8) -> Result<Fit, Fault> {
        match self.fit(site, Stage { height: 0, rung })? {
            Fit::Whole if self.rounded_unseen.is_some() => self.fit(site, Stage { height: 1, rung }),
            fit => Ok(fit),
        }
    }

    /// The site if its sizes are whole, or else the nearest one within the leeway.
    pub fn make_whole(&self, site: &Site, leeway: Option<&Leeway>) -> Result<Option<Site>, Fault> {
        if matches!(self.ladder_fit(site, 0)?, Fit::Whole) {
            return Ok(Some(site.clone()));
        }
        let Some(&Leeway { along, range }) = leeway else { return Ok(None) };
        let (value, sizes) = (
            self.space.stated(site)?.number(along),
            self.space.parameters_at(site, Some(Stage::default()), &mut Context::default())?,
        );
        // The name is a size itself, or a ratio of two sizes one way or the other.
        let mut candidates = Vec::new();
        for size in sizes
            .0
            .values()
            .filter_map(|size| size.as_scalar())
            .filter(|size| *size >= 2.0 && is_whole(*size))
            .chain([site.factor])
        {
            for step in (-6..=6).map(f64::from) {
                candidates.extend([((value * size).round() + step) / size, size / ((size / value).round() + step)]);
            }
        }
        let slack = 1e-12 * value.abs();
        candidates.retain(|candidate| range.low - slack <= *candidate && *candidate <= range.high + slack);
        candidates.sort_by(|left, right| (left - value).abs().total_cmp(&(right - value).abs()));
        let mut moved = candidates.into_iter().map(|candidate| site.with(along, candidate));
        Ok(moved.find(|site| matches!(self.fit(site, Stage::default()), Ok(Fit::Whole))))
    }

    fn make_all_whole(&self, sites: &[Site], factor: f64, leeways: &[Leeway]) -> Result<Option<Vec<Site>>, Fault> {
        let whole =
            |(index, site): (usize, &Site)| self.make_whole(&Site { factor, ..site.clone() }, leeways.get(index));
        sites.iter().enumerate().map(whole).collect()
    }

    /// Gives sites that are compared with each other one size at which all are whole. Either each
    /// has its leeway, or none does.
    pub fn settle(&self, sites: &[Site], leeways: &[Leeway]) -> Result<Vec<Site>, Fault> {
        let leeway = leeways.first();
        let stated = self.space.stated(&sites[0])?;
        let culprit = self.culprit(&stated);
        let is_file = matches!(self.simulator, Simulator::File(_));
        let mut factors = vec![1.0];
        if let (Some(name), false) = (self.space.claim.limit.as_ref().and_then(|limit| limit.grow.first()), is_file) {
            let size = stated.number(&name.text);
            if !(size > 0.0 && size.is_finite()) {
                return Err(name.fault(format!("`{}` is {size}, which cannot grow", name.text)));
            }
            let is_harmless = culprit.is_none() && leeway.is_none() && self.simulated.iter().any(|used| used.rounded);
            let reach = match self.simulator {
                _ if is_harmless => 100,
                Simulator::Model { .. } => 10_000,
                _ => 1000,
            };
            factors = (0..=reach).map(|step| (size.ceil() + f64::from(step)) / size).collect();
        }
        for factor in factors.into_iter().filter(|_| !is_file) {
            if let Some(whole) = self.make_all_whole(sites, factor, leeways)? {
                return Ok(whole);
            }
        }
        sites.iter().map(|site| self.accept_rounding(Site { rounds: true, ..site.clone() }, culprit, leeway)).collect()
    }

    /// Rounding is harmless when the theory reads only the rounded sizes.
    fn accept_rounding(&self, site: Site, culprit: Option<&String>, leeway: Option<&Leeway>) -> Result<Site, Fault> {
        let stated = self.space.stated(&site)?;
        let mut rounding = Context::default();
        let unscaled = Site { ladder: vec![site.ladder.last().cloned().unwrap_or_default()], ..site.clone() };
        self.space.parameters_at(&unscaled, None, &mut rounding)?;
        let mut fit = if rounding.rounded && culprit.is_some() { Fit::Rounded } else { Fit::Whole };
        for rung in 0..site.ladder.len().max(1) as u8 {
            match self.ladder_fit(&site, rung)? {
                Fit::Whole => {}
                misfit => fit = misfit,
            }
        }
        let realised = "round the size, as in d = \"round(c*n)\", and let the theory use the ratio that results, d/n";
        match (fit, culprit, leeway) {
            (Fit::Whole, ..) | (Fit::Rounded, None, None) => Ok(site),
            (_, _, Some(Leeway { along, .. })) => {
                let message = format!("no whole sizes lie close enough to {along} = {}", stated.number(along));
                Err(Fault::new(Default::default(), message)
                    .with_help("use larger sizes or a wider `within`".to_string()))
            }
            (Fit::NotWhole(fault), ..) => {
                Err(fault.with_help(format!("choose values that make it whole, or {realised}")))
            }
            (Fit::Rounded, Some(name), _) => {
                let message = match self.space.claim.grows(name) {
                    true => format!("a size is rounded as `{name}` grows, and the theory does not see the result"),
                    false => format!(
                        "the simulation sees `{name}` only through a rounded size, but the theory uses it as it is"
                    ),
                };
                let span = self.space.claim.definitions.get(name).map(|definition| definition.terms()[0].span());
                let fault = Fault::new(span.unwrap_or_default(), message);
                Err(self
                    .space
                    .locate(fault, &stated)
                    .with_help(format!("choose values that need no rounding, or {realised}")))
            }
        }
    }

    /// The least tail index that a built-in model knows of these quantities.
    pub fn tail_index(&self, sites: &[Site], quantities: &[&str]) -> Result<f64, Fault> {
        let mut least = f64::INFINITY;
        for site in sites.iter().filter(|_| matches!(self.simulator, Simulator::Model { .. })) {
            let model =
                self.simulator.model(&self.space.point(site, Some(Stage::default()))?, &mut Context::default())?;
            least = quantities.iter().filter_map(|quantity| model.as_ref()?.tail_index(quantity)).fold(least, f64::min);
        }
        Ok(least)
    }

    /// How a built-in model diverges on designs that are too rare to meet, if that may move these means.
    ///
    /// Such designs grow rarer with the size, so a limit is spoilt only if they still count at its largest.
    pub fn rare_divergence(&self, sites: &[Site], quantities: &[&str]) -> Result<Option<Divergence>, Fault> {
        let claim = self.space.claim;
        let at = |site: &Site, stage| {
            let model = self.simulator.model(&self.space.point(site, Some(stage))?, &mut Context::default())?;
            let share = NEGLIGIBLE * claim.tolerance;
            Ok::<_, Fault>(quantities.iter().find_map(|quantity| model.as_ref()?.rare_divergence(quantity, share)))
        };
        for site in sites.iter().filter(|_| matches!(self.simulator, Simulator::Model { .. })) {
            if let Some(divergence) = at(site, Stage::default())?
                && !(claim.limit.is_some() && matches!(at(site, LARGEST_STAGE), Ok(None)))
            {
                return Ok(Some(divergence));
            }
        }
        Ok(None)
    }

    /// Whether a trial of a built-in model costs no more than in proportion to its size.
    fn is_cheap_to_grow(&self, site: &Site) -> Result<bool, Fault> {
        let cost = |height| {
            let request = Request { engine: self.space.claim.engine, fidelity: Fidelity::Mean, quantities: 1 };
            let simulation = self
                .simulator
                .simulation(&[Some(&self.space.point(site, Some(Stage { height, rung: 2 }))?)], request)?;
            Ok::<_, Fault>(simulation.cost(&Wanted::uniform(1, 1)))
        };
        Ok(cost(1)? < 2.5 * cost(0)?)
    }

    /// Near a pole, multiplies a limit's first sizes until the mean has moments to spare.
    ///
    /// A trial's scatter falls as one over the tail index. So where sizes are cheap, a much
    /// tighter tolerance is reached sooner by larger trials than by more of them.
    pub fn clear_of_pole(&self, sites: Vec<Site>, quantities: &[&str]) -> Result<Vec<Site>, Fault> {
        let (claim, first) = (self.space.claim, self.tail_index(&sites, quantities)?);
        if claim.limit.is_none() || first.is_infinite() {
            return Ok(sites);
        }
        let tighter = (USUAL_TOLERANCE / claim.tolerance).min(32.0);
        let growth = if tighter >= 4.0 && self.is_cheap_to_grow(&sites[0]).unwrap_or(false) { tighter } else { 1.0 };
        let scaled = |times: f64| {
            sites.iter().map(|site| Site { factor: site.factor * times, ..site.clone() }).collect::<Vec<_>>()
        };
        let is_safe =
            |sites: &Vec<Site>| self.tail_index(sites, quantities).is_ok_and(|index| index >= growth * SAFE_TAIL_INDEX);
        Ok((1..=32 * growth as u32).map(f64::from).map(scaled).find(is_safe).unwrap_or(sites))
    }
}
