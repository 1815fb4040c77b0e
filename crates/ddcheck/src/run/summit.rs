//! Lays out the probes of a claimed peak or pole: brackets around its place, and a grid over its window.

use std::ops::Range;

use ddcheck_verdict::{Comparison, Interval, Peak, Place, Pole, Reason, Summit};

use super::plan::{Claimed, Planner, Position, Subject};
use super::sizes::Leeway;
use super::space::Site;
use crate::claim::{self, Term};
use crate::error::Fault;

/// Without `within`, the first bracket reaches this share of the place to either side.
const FIRST_BRACKET: f64 = 0.2;
/// The places of the first bracket may move by this share of its reach, to make the sizes whole.
const LEEWAY: f64 = 0.1;
/// The steps of the grid from the claimed place to either end of the window.
const STEPS: i32 = 4;

/// A site, and its value of the name that the summit lies along.
#[derive(Debug, Clone)]
struct Spot {
    at: f64,
    site: Site,
}

/// The places that a grid tries, ascending.
struct Grid {
    spots: Vec<Spot>,
    /// Those in the window.
    inner: Range<usize>,
    /// For each end: whether no place can exist between the window and the first one outside it.
    is_closed: [bool; 2],
    /// For each end: whether the simulation ends before the grid has passed the window.
    stops_short: [bool; 2],
}

/// Finds the places along one line at which the simulation can run.
struct Line<'p, 'a> {
    planner: &'p Planner<'a>,
    along: &'p str,
    base: Site,
    swept: &'p [&'p Position],
    /// Whether the claim names a window, rather than one place.
    has_window: bool,
    /// Whether the name counts something, although the simulation would accept a fraction.
    is_count: bool,
}

fn between(first: f64, second: f64) -> Interval {
    Interval { low: first.min(second), high: first.max(second) }
}

fn holds(range: Interval, value: f64) -> bool {
    let slack = 1e-12 * value.abs();
    range.low - slack <= value && value <= range.high + slack
}

/// The number in the range that has the fewest digits.
fn roundest(range: Interval) -> f64 {
    let middle = range.low.midpoint(range.high);
    let rounded = (0..16).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    [0.0].into_iter().chain(rounded).find(|value| holds(range, *value)).unwrap_or(middle)
}

impl Line<'_, '_> {
    /// The place in `range` that is nearest to `target`, among those with whole sizes or with rows in the file.
    fn near(&self, target: f64, range: Interval) -> Option<Spot> {
        self.near_from(&self.base, target, range)
    }

    fn near_from(&self, base: &Site, target: f64, range: Interval) -> Option<Spot> {
        if self.planner.is_file() {
            let distance = |spot: &Spot| (spot.at - target).abs();
            let spots = self.swept_spots().filter(|spot| holds(range, spot.at));
            return spots.min_by(|left, right| distance(left).total_cmp(&distance(right)));
        }
        let (mut target, mut range) = (target, range);
        if self.is_count {
            let whole = [target.round(), target.floor(), target.ceil()].into_iter().find(|whole| holds(range, *whole));
            target = whole?;
            range = between(target, target);
        }
        let leeway = Leeway { along: self.along, range };
        // A place outside what the simulation accepts, such as a size below 1, is simply not tried.
        let site = self.planner.sizer.make_whole(&base.with(self.along, target), Some(&leeway)).ok()??;
        self.spot(site).ok()
    }

    fn spot(&self, site: Site) -> Result<Spot, Fault> {
        Ok(Spot { at: self.planner.space.stated(&site)?.number(self.along), site })
    }

    fn swept_spots(&self) -> impl Iterator<Item = Spot> {
        self.swept.iter().map(|(site, point)| Spot { at: point.number(self.along), site: site.clone() })
    }

    /// The nearest place past `from`, in the direction of `step`, to one such step away.
    fn next(&self, from: f64, step: f64) -> Option<Spot> {
        let beyond = between(from + 1e-6 * step, step * f64::INFINITY);
        [1.0, 0.25, 0.0625].into_iter().find_map(|share| self.near(from + share * step, beyond))
    }

    /// Whether the name takes no value between these two, as when it is a size.
    fn are_adjacent(&self, first: f64, second: f64) -> bool {
        let margin = 1e-6 * (second - first);
        // A ratio of sizes that grow takes ever more values.
        let doubled = Site { factor: 2.0 * self.base.factor, ..self.base.clone() };
        let base = if self.planner.space.claim.limit.is_some() { &doubled } else { &self.base };
        // A file lacks rows between its points. That is its grid, unless a window says otherwise.
        !(self.planner.is_file() && self.has_window)
            && self.near_from(base, first.midpoint(second), between(first + margin, second - margin)).is_none()
    }

    /// The claimed place against one at about `reach` on either side.
    fn bracket(&self, centre: f64, reach: f64) -> Option<[Spot; 2]> {
        let side = |reach: f64| self.near(centre + reach, between(centre + 0.5 * reach, centre + reach));
        Some([side(-reach)?, side(reach)?])
    }

    /// Even steps over the window, and its roundest number, where a narrow spike is likeliest.
    fn inner_spots(&self, centre: &Spot, window: Interval) -> Vec<Spot> {
        let step = (window.high - window.low) / f64::from(2 * STEPS);
        let around = |target: f64| {
            let range =
                Interval { low: window.low.max(target - 0.5 * step), high: window.high.min(target + 0.5 * step) };
            self.near(target, range)
        };
        let round = roundest(window);
        let special: Vec<Spot> = [centre.clone()].into_iter().chain(self.near(round, between(round, round))).collect();
        let is_apart = |spot: &Spot| special.iter().all(|other| (other.at - spot.at).abs() > 0.4 * step);
        let even = (0..=2 * STEPS).filter_map(|count| around(window.low + f64::from(count) * step));
        let mut spots: Vec<Spot> = even.filter(is_apart).collect();
        spots.extend(special);
        spots.sort_by(|left, right| left.at.total_cmp(&right.at));
        spots.dedup_by(|later, earlier| later.at - earlier.at <= 1e-6 * step);
        spots
    }

    /// A peak just inside an end of the window looks like a slope, until a step outside it falls.
    fn grid(&self, centre: &Spot, window: Interval) -> Grid {
        let mut spots = self.inner_spots(centre, window);
        let step = (window.high - window.low) / f64::from(2 * STEPS);
        let (mut is_closed, mut stops_short) = ([false; 2], [false; 2]);
        for (end, edge, step) in [(0, window.low, -step), (1, window.high, step)] {
            spots.reverse();
            loop {
                let last = spots[spots.len() - 1].at;
                let Some(next) = self.next(last, step) else {
                    stops_short[end] = true;
                    break;
                };
                let has_left_window = !holds(window, next.at);
                is_closed[end] = has_left_window && holds(window, last) && self.are_adjacent(last, next.at);
                spots.push(next);
                if is_closed[end] || has_left_window && (last - edge) / step > -1e-6 {
                    break;
                }
            }
        }
        let first = spots.partition_point(|spot| spot.at < window.low && !holds(window, spot.at));
        let inner = first..first + spots[first..].partition_point(|spot| holds(window, spot.at));
        Grid { spots, inner, is_closed, stops_short }
    }
}

/// All the places that a summit's probes look at.
struct Layout {
    centre: Spot,
    /// From the widest to the narrowest.
    brackets: Vec<[Spot; 2]>,
    window: Interval,
    grid: Grid,
    /// The swept places outside the window, if the summit must be the highest.
    distant: Vec<Spot>,
}

impl Planner<'_> {
    /// The least sizes of a limit at which the claimed place, and about the ends of the first bracket, are whole.
    fn first_sizes(&self, base: &Site, along: &str, [centre, reach]: [f64; 2], rooms: &[f64]) -> Result<Site, Fault> {
        if self.space.claim.limit.is_none() || self.is_file() {
            return Ok(base.clone());
        }
        let sites = [centre, centre - reach, centre + reach].map(|value| base.with(along, value));
        let with_room = |room: &f64| {
            let ends = [-reach, reach].map(|reach| between(centre + reach, centre + (1.0 - LEEWAY) * reach));
            let ranges = [Interval::around(centre, *room), ends[0], ends[1]];
            self.sizer.settle(&sites, &ranges.map(|range| Leeway { along, range }))
        };
        let (last, first) = rooms.split_last().expect("there is a room");
        let settled = first.iter().find_map(|room| with_room(room).ok()).map_or_else(|| with_room(last), Ok)?;
        Ok(Site { factor: settled[0].factor, ..base.clone() })
    }

    fn lay_out(
        &self,
        subject: Subject,
        summit: &claim::Summit,
        (base, at): (&Site, f64),
        swept: &[&Position],
    ) -> Result<(Layout, f64), Fault> {
        let along = summit.along.text.as_str();
        let value = |term: &Term| self.space.stated_value(&self.space.formula(term)?, base);
        let within = summit.within.as_ref().map(value).transpose()?;
        let reach = within.unwrap_or(FIRST_BRACKET * at.abs());
        if !(at.is_finite() && reach > 0.0 && reach.is_finite()) {
            let term = summit.within.as_ref().unwrap_or(&summit.at);
            return Err(term.fault("a peak needs a finite place, and a positive `within`"));
        }
        let at = at + subject.statement.assertion.displacement * reach;
        let precision = within.unwrap_or(reach.min(self.space.claim.tolerance * at.abs()));
        let room = precision.min(LEEWAY * reach);
        // Sizes diverge at the very place of a pole, and not next to it.
        let rooms = if subject.statement.is_divergence { vec![0.0, room] } else { vec![room] };
        let base = self.first_sizes(base, along, [at, reach], &rooms)?;
        if !self.is_file() {
            self.sizer.make_whole(&base.with(along, at), None)?;
        }
        let is_count = self.is_count(subject.statement, along)?;
        let line = Line { planner: self, along, base, swept, has_window: within.is_some(), is_count };

        let mut window = Interval::around(at, precision);
        if within.is_none() && line.near(at, window).is_none() {
            // A place between two possible values stands for either.
            let [below, above] = [-precision, precision].map(|step| line.next(at, step).map(|spot| spot.at));
            window = below.zip(above).map_or(window, |(below, above)| between(below, above));
        }
        let centre = line.near(at, window).ok_or_else(|| self.no_place(summit, at))?;
        let mut brackets: Vec<[Spot; 2]> = Vec::new();
        let halved =
            std::iter::successors(Some(reach), |reach| (*reach > precision).then(|| precision.max(0.5 * reach)));
        for bracket in halved.filter_map(|reach| line.bracket(at, reach)) {
            let is_new = brackets.last().is_none_or(|last| last[0].at != bracket[0].at || last[1].at != bracket[1].at);
            if is_new && bracket[0].at < centre.at && centre.at < bracket[1].at {
                brackets.push(bracket);
            }
        }
        let is_distant = |spot: &Spot| summit.global && !holds(window, spot.at);
        let distant = line.swept_spots().filter(is_distant).collect();
        let grid = line.grid(&centre, window);
        if grid.spots.len() < 3 {
            return Err(summit.at.fault(format!("there are too few places around {along} = {at} to show a peak")));
        }
        Ok((Layout { centre, brackets, window, grid, distant }, at))
    }

    fn no_place(&self, summit: &claim::Summit, at: f64) -> Fault {
        let along = &summit.along.text;
        if self.is_file() {
            return summit.at.fault(format!("the file has no rows at {along} = {at}, nor in its window"));
        }
        let fault = summit.at.fault(format!("no whole sizes lie close enough to {along} = {at}"));
        fault.with_help("use larger sizes or a wider `within`".to_string())
    }

    fn compare(&mut self, subject: Subject, spots: [&Spot; 2]) -> Result<Comparison, Fault> {
        let sites = self.clear_of_pole(subject, spots.map(|spot| spot.site.clone()).into())?;
        Ok(Comparison { check: self.add(subject, sites, 1)?, places: spots.map(|spot| spot.at) })
    }

    /// A swept place has sizes of its own, which the other must share.
    fn compare_with_swept(&mut self, subject: Subject, spots: [&Spot; 2]) -> Result<Comparison, Fault> {
        let sites = self.settle(subject, &spots.map(|spot| spot.site.clone()))?;
        Ok(Comparison { check: self.add(subject, sites, 1)?, places: spots.map(|spot| spot.at) })
    }

    /// Typical draws can miss the spike of a built-in model whose mean is infinite in the window.
    fn known_pole(&self, subject: Subject, Grid { spots, inner, .. }: &Grid) -> Result<Option<Reason>, Fault> {
        let quantities = self.read_linearly(subject.statement);
        let index = |spot: &Spot| self.sizer.tail_index(std::slice::from_ref(&spot.site), &quantities);
        let indices: Vec<f64> = spots.iter().map(index).collect::<Result<_, _>>()?;
        let is_pole = |&place: &usize| {
            let neighbours = [place.checked_sub(1).map(|before| &indices[before]), indices.get(place + 1)];
            indices[place] <= 1.0 && neighbours.into_iter().flatten().all(|other| indices[place] < *other)
        };
        Ok(inner.clone().find(is_pole).map(|place| {
            Reason::Other(format!(
                "the model has no finite mean at {}, yet typical draws show no spike at this size; use larger sizes, \
                 or claim the pole in a [limit]",
                spots[place].at
            ))
        }))
    }

    fn peak(&mut self, subject: Subject, layout: &Layout) -> Result<Peak, Fault> {
        let Layout { centre, brackets, window, grid, distant } = layout;
        let mut peak = Peak {
            brackets_window: brackets.last().is_some_and(|ends| ends.iter().all(|end| holds(*window, end.at))),
            inner_steps: grid.inner.start - usize::from(grid.is_closed[0])
                ..grid.inner.end - 1 + usize::from(grid.is_closed[1]),
            stops_short: grid.stops_short,
            objection: self.known_pole(subject, grid)?,
            ..Peak::default()
        };
        for [left, right] in brackets {
            peak.brackets.push([self.compare(subject, [centre, left])?, self.compare(subject, [centre, right])?]);
        }
        for pair in grid.spots.windows(2) {
            peak.steps.push(self.compare(subject, [&pair[1], &pair[0]])?);
        }
        let others = grid.spots[grid.inner.clone()].iter().filter(|spot| spot.at != centre.at);
        for far in distant {
            let own = [centre].into_iter().chain(others.clone());
            peak.distant.push(own.map(|own| self.compare_with_swept(subject, [own, far])).collect::<Result<_, _>>()?);
        }
        Ok(peak)
    }

    fn place(&mut self, subject: Subject, spot: &Spot, is_suspect: bool) -> Result<Place, Fault> {
        let check = self.add(subject, vec![spot.site.clone()], 1)?;
        self.checks[check].looks_far &= is_suspect;
        Ok(Place { check, at: spot.at })
    }

    fn pole(&mut self, subject: Subject, layout: &Layout) -> Result<Pole, Fault> {
        let Layout { centre, brackets, window, grid, distant } = layout;
        let mut pole = Pole {
            centre: self.place(subject, centre, true)?,
            beside: Vec::new(),
            grid: Vec::new(),
            inner: grid.inner.clone(),
            distant: Vec::new(),
        };
        for spot in brackets.first().into_iter().flatten() {
            pole.beside.push(self.place(subject, spot, false)?);
        }
        let round = roundest(*window);
        for spot in &grid.spots {
            let is_centre = spot.at == centre.at;
            let is_suspect = holds(between(round, round), spot.at);
            pole.grid.push(if is_centre { pole.centre } else { self.place(subject, spot, is_suspect)? });
        }
        for spot in distant {
            let site = self.settle(subject, std::slice::from_ref(&spot.site))?.remove(0);
            pole.distant.push(self.place(subject, &Spot { site, at: spot.at }, false)?);
        }
        Ok(pole)
    }

    /// Adds the probes of the summit that is claimed at `place` on a line of the sweep.
    pub(super) fn add_summit(
        &mut self,
        subject: Subject,
        summit: &claim::Summit,
        place: (&Site, f64),
        swept: &[&Position],
    ) -> Result<(), Fault> {
        let (layout, at) = self.lay_out(subject, summit, place, swept)?;
        let first_item = self.items.len();
        let probes = if subject.statement.is_divergence {
            Summit::Pole(self.pole(subject, &layout)?)
        } else {
            Summit::Peak(self.peak(subject, &layout)?)
        };
        self.items[first_item..].iter_mut().for_each(|item| item.is_reserve = true);
        probes.first_probes().into_iter().for_each(|item| self.items[item].is_reserve = false);
        self.claimed.push(Claimed { item: first_item, at });
        self.summits.push(probes);
        Ok(())
    }
}
