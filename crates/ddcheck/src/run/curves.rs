//! The theory between the points of a sweep, for figures.

use std::collections::BTreeSet;

use ddcheck_lang::{Context, is_whole};
use ddcheck_verdict::record::{CheckRecord, Curve, Point};
use ddcheck_verdict::significant;
use indexmap::IndexMap;

use super::Run;
use super::formula::Formula;
use super::space::Site;

const POINTS: usize = 160;
/// The nominal nanoseconds that all the curves of one statement may take.
const WORK: f64 = 1e9;
/// A top that grows this much when it is closed in on is a pole.
const POLE_GROWTH: f64 = 1e3;

/// The places between `marks` at which a curve is evaluated.
fn abscissae(marks: &[f64], count: usize) -> (Vec<f64>, bool) {
    let (low, high) = (marks[0], marks[marks.len() - 1]);
    // A name that takes only whole values, and many, is a size: between them a formula means nothing.
    let is_size = marks.iter().all(|mark| is_whole(*mark)) && high - low >= 6.0;
    let place = |step: usize| match step as f64 / count as f64 {
        share if low > 0.0 && high > 10.0 * low => low * (high / low).powf(share),
        share => low + share * (high - low),
    };
    let tidy = |x: f64| if is_size { x.round() } else { significant(x, 6).parse().unwrap_or(x) };
    let mut places: Vec<f64> = (1..count).map(place).map(tidy).chain(marks.iter().copied()).collect();
    places.sort_by(f64::total_cmp);
    places.dedup();
    (places, is_size)
}

/// The place of a pole between two points, found by closing in on the largest magnitude.
fn pole_between(mut left: f64, mut right: f64, height: f64, value: &mut impl FnMut(f64) -> Option<f64>) -> Option<f64> {
    let mut size = |x: f64| value(x).map(f64::abs);
    for _ in 0..50 {
        let third = (right - left) / 3.0;
        if size(left + third)? < size(right - third)? { left += third } else { right -= third }
    }
    (size(left)? > POLE_GROWTH * height).then_some(left)
}

impl Run<'_> {
    /// The swept name that takes most values in a statement's checks.
    pub(super) fn busiest_name(&self, statement: usize, checks: &[CheckRecord]) -> Option<String> {
        let own = || checks.iter().filter(|check| check.statement == statement);
        let values = |name: &&String| {
            own().filter_map(|check| Some(check.point.get(*name)?.to_bits())).collect::<BTreeSet<_>>().len()
        };
        let series = self.survey.as_ref().map(|survey| survey.series_names()).unwrap_or_default();
        self.plan.swept.iter().filter(|name| !series.contains_key(*name)).rev().max_by_key(values).cloned()
    }

    fn theory_at(&self, formula: &Formula, site: &Site, work: &mut f64) -> Option<f64> {
        let mut context = Context { work_limit: *work, ..Context::default() };
        let mut point = self.space.stated(site).ok()?;
        let value = formula.number(&point, &mut context).or_else(|_| {
            self.space.set_up(&mut point, None, (*work / 50.0).min(WORK / POINTS as f64), &mut false)?;
            formula.number(&point, &mut context)
        });
        *work -= context.work + 5e3;
        value.ok()
    }

    /// One curve for each combination of the other swept names.
    pub(super) fn curves(&self, index: usize, along: &str, checks: &[CheckRecord]) -> Vec<Curve> {
        let statement = &self.plan.statements[index];
        let Some(formula) = statement.prediction.as_ref().filter(|_| statement.kind.compares_with_theory()) else {
            return Vec::new();
        };
        let mut lines = IndexMap::<String, (Point, &Site, Vec<(f64, f64)>)>::new();
        let items = self.plan.items.iter().filter(|item| item.statement == index);
        for (item, check) in items.zip(checks.iter().filter(|check| check.statement == index)) {
            let mut others = check.point.clone();
            others.retain(|name, _| name != along && self.plan.swept.contains(name));
            lines
                .entry(format!("{others:?}"))
                .or_insert((others, &self.plan.cells[item.cells[0]], Vec::new()))
                .2
                .push((check.point[along], check.theory));
        }
        // A costly theory gets as many points as half the work allows, evenly spread.
        let each = self.theory_work() / self.plan.items.len() as f64;
        let (wished, affordable) =
            ((40 * POINTS / lines.len()).clamp(20, POINTS), (0.5 * WORK / each) as usize / lines.len());
        let (count, is_costly, mut work) = (wished.min(affordable), affordable < wished, WORK);
        let curve = |(point, site, known): (Point, &Site, Vec<(f64, f64)>)| {
            let mut marks: Vec<f64> = known.iter().map(|(x, _)| *x).collect();
            marks.sort_by(f64::total_cmp);
            let applies = |x: f64| {
                let holds = |condition| self.theory_at(condition, &site.with(along, x), &mut (WORK / 1e3)) != Some(0.0);
                statement.only_where.as_ref().is_none_or(holds)
            };
            let mut value = |x: f64| match known.iter().find(|(mark, _)| *mark == x) {
                Some((_, theory)) => Some(*theory),
                None => applies(x).then(|| self.theory_at(formula, &site.with(along, x), &mut work)).flatten(),
            };
            let (places, is_size) = abscissae(&marks, count);
            let mut line: Vec<(f64, Option<f64>)> = places.into_iter().map(|x| (x, value(x))).collect();
            // Where the theory needs whole sizes or is costly, it has values only here and there.
            let is_unknown = |&(x, y): &(f64, Option<f64>)| y.is_none() && applies(x);
            if is_costly
                || line.iter().filter(|place| is_unknown(place)).count()
                    > line.iter().filter(|(_, y)| y.is_some()).count()
            {
                line.retain(|place| !is_unknown(place));
            }
            let height = |(_, y): &(f64, Option<f64>)| y.map_or(f64::NAN, f64::abs);
            let tops = line.windows(3).filter(|three| {
                !is_size && height(&three[1]) > height(&three[0]) && height(&three[1]) >= height(&three[2])
            });
            let poles: Vec<f64> =
                tops.filter_map(|three| pole_between(three[0].0, three[2].0, height(&three[1]), &mut value)).collect();
            let step = 1e-5 * (marks[marks.len() - 1] - marks[0]);
            line.extend(
                poles.into_iter().flat_map(|x| [(x - step, value(x - step)), (x, None), (x + step, value(x + step))]),
            );
            line.sort_by(|left, right| left.0.total_cmp(&right.0));
            let rounded = |y: f64| significant(y, 7).parse().ok().filter(|y: &f64| y.is_finite());
            Curve {
                point,
                x: line.iter().map(|(x, _)| *x).collect(),
                y: line.iter().map(|(_, y)| y.and_then(rounded)).collect(),
            }
        };
        lines.into_values().map(curve).collect()
    }
}
