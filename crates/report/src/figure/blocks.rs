//! Chooses the picture that suits each kind of statement.

use ddcheck_verdict::record::{CheckRecord, ClaimRecord, Kind, Side, Statement};
use ddcheck_verdict::{Verdict, percent, significant};

use super::series::Group;
use super::{Axis, Block, Line, Mark, Panel, Stroke};

/// The blocks of a claim's figure.
pub(crate) fn blocks(claim: &ClaimRecord) -> Vec<Block> {
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for (index, statement) in claim.statements.iter().enumerate() {
        // Terms of one sum belong together, unless the series are needed for a second name.
        let joins = |set: &&mut Vec<usize>| {
            let first = &claim.statements[set[0]];
            let is_same = first.quantity == statement.quantity && first.statistic == statement.statistic;
            let is_alike = first.kind == statement.kind && first.along == statement.along;
            let is_curve = statement.kind.compares_with_theory() || statement.kind == Kind::Shown;
            // So do the rises and falls of one curve.
            let is_trend = |statement: &Statement| matches!(statement.kind, Kind::Increasing | Kind::Decreasing);
            is_alike && is_curve && (is_same || claim.swept.len() <= 1 && set.len() < 5)
                || is_trend(first) && is_trend(statement) && is_same && first.along == statement.along
        };
        match sets.iter_mut().find(joins) {
            Some(set) => set.push(index),
            None => sets.push(vec![index]),
        }
    }
    let groups = sets
        .into_iter()
        .map(|set| Group::new(claim, set))
        .filter(|group| !group.checks.is_empty() || !group.readings.is_empty());
    let pictures = |group: Group| match group.first().kind {
        Kind::Equals | Kind::AtMost | Kind::AtLeast | Kind::Always => [Some(group.comparison()), group.ladder()],
        Kind::Peak
            if group.is_at_claimed_place() && claim.statements.iter().any(|other| shows(other, group.first())) =>
        {
            [Some(group.drop_from_peak()), None]
        }
        Kind::Pole if group.checks.iter().all(|(_, check)| check.is_about_growth()) => [group.growth(), None],
        Kind::Shown => [Some(group.heat_map().unwrap_or_else(|| group.medians())), None],
        _ => [Some(group.shape()), None],
    };
    groups.flat_map(pictures).flatten().collect()
}

/// Whether one statement draws the curve on which another's summit lies.
fn shows(curve: &Statement, summit: &Statement) -> bool {
    curve.kind.compares_with_theory() && curve.quantity == summit.quantity && curve.along == summit.along
}

pub(super) fn finite(low: f64, high: f64) -> Option<(f64, f64)> {
    (low.is_finite() && high.is_finite()).then_some((low, high))
}

/// A panel whose range covers its marks and the edges of its band.
fn gap_panel(label: &str, band: (f64, f64), lines: Vec<Line>, marks: Vec<Mark>) -> Panel {
    let ends = marks.iter().flat_map(|mark| {
        [mark.y, mark.interval.map_or(mark.y, |ends| ends.0), mark.interval.map_or(mark.y, |ends| ends.1)]
    });
    Panel {
        y: Axis::new(
            label,
            ends.chain([1.2 * band.0, 1.2 * band.1, 0.0].map(|edge| if band.0 > 0.4 { band.0 } else { edge })),
            false,
            4.5,
        ),
        shows_values: false,
        band: Some(band),
        lines,
        marks,
        tiles: Vec::new(),
    }
}

pub(super) fn value_panel(label: &str, lines: Vec<Line>, marks: Vec<Mark>, is_log: Option<bool>) -> Panel {
    Panel {
        y: Axis::of_values(label, &marks, &lines, is_log),
        shows_values: true,
        band: None,
        lines,
        marks,
        tiles: Vec::new(),
    }
}

pub(super) fn guide(series: usize, mut points: Vec<(f64, f64)>) -> Line {
    points.sort_by(|left, right| left.0.total_cmp(&right.0));
    Line { series, stroke: Stroke::Guide, points }
}

impl Group<'_> {
    fn first(&self) -> &Statement {
        &self.claim.statements[self.statements[0]]
    }

    /// Without a sweep, the series stand side by side.
    fn place(&self, series: usize, check: &CheckRecord) -> f64 {
        self.along().and_then(|along| check.point.get(along).copied()).unwrap_or(series as f64)
    }

    pub(super) fn block(&self, panels: Vec<Panel>) -> Block {
        let (places, series): (Vec<f64>, _) = (panels[0].marks.iter().map(|mark| mark.x).collect(), self.series());
        let x = match self.along() {
            Some(along) if self.first().kind == Kind::Exponent => {
                Axis::new(self.claim.symbol(along), places, true, 6.0)
            }
            Some(along) => Axis::of_places(self.claim.symbol(along), &places),
            None => Axis { ticks: Vec::new(), ..Axis::new("", [-0.5, series.len() as f64 - 0.5], false, 1.0) },
        };
        let own = self.claim.theory_name.clone().unwrap_or("theory".into());
        let theories = [own].into_iter().chain(self.claim.rivals.iter().map(|rival| rival.name.clone())).collect();
        Block { x, panels, series, theories }
    }

    fn mark(&self, (series, check): (usize, &CheckRecord), x: f64, shown: impl Fn(f64) -> f64) -> Mark {
        let (low, high) = (shown(check.low), shown(check.high));
        let tip = format!("{}: {}", check.verdict, self.claim.finding(check));
        Mark {
            series,
            x,
            y: shown(check.estimate),
            interval: finite(low.min(high), high.max(low)),
            is_stand_in: false,
            tip,
        }
    }

    fn side_mark(&self, series: usize, x: f64, side: &Side) -> Mark {
        let [place, estimate] = [x, side.estimate].map(|value| significant(value, 5));
        let place = self.along().map_or(String::new(), |along| format!("at {} = {place}, ", self.claim.symbol(along)));
        let tip = format!("{place}{} is {estimate}", self.name(self.statements[0]));
        Mark { series, x, y: side.estimate, interval: finite(side.low, side.high), is_stand_in: false, tip }
    }

    /// The accepted gaps, in percent.
    fn band(&self) -> (f64, f64) {
        let edges = self
            .checks
            .iter()
            .map(|(_, check)| (100.0 * check.gap_of(check.accept_low), 100.0 * check.gap_of(check.accept_high)));
        let tolerance = 100.0 * self.claim.tolerance;
        edges.into_iter().find(|(low, high)| low <= high).unwrap_or((-tolerance, tolerance))
    }

    /// The predicted peaks and poles that lie on this block's curves.
    fn summits(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for (index, statement) in self.claim.statements.iter().enumerate() {
            let on = |&&own: &&usize| own == index || shows(&self.claim.statements[own], statement);
            let Some(&own) = self.statements.iter().find(on) else { continue };
            lines.extend(self.claim.claimed_places(index).into_iter().filter_map(|(point, at)| {
                Some(Line { series: self.series_of(own, point)?, stroke: Stroke::Summit, points: vec![(at, f64::NAN)] })
            }));
        }
        lines.dedup_by_key(|line| (line.series, line.points[0].0));
        lines
    }

    /// For a pole in a limit, the median at each size: at the pole, and beside it.
    fn growth(&self) -> Option<Block> {
        let name = self.claim.limit.as_ref()?.grow.first()?;
        let (mut lines, mut marks) = (Vec::new(), Vec::new());
        for (series, &(_, check)) in self.checks.iter().enumerate() {
            let first = marks.len();
            for rung in &check.rungs {
                let place = format!("{} ({})", self.claim.describe(&rung.sizes), self.claim.describe(&check.point));
                let tip = format!("at {place}, {} is {}", self.name(check.statement), significant(rung.gap, 5));
                let (x, interval) = (*rung.sizes.get(name)?, finite(rung.low, rung.high));
                marks.push(Mark { series, x, y: rung.gap, interval, is_stand_in: false, tip });
            }
            lines.push(guide(series, marks[first..].iter().map(|mark| (mark.x, mark.y)).collect()));
        }
        marks.first()?;
        let x = Axis::new(self.claim.symbol(name), marks.iter().map(|mark| mark.x), true, 5.0);
        let is_positive = marks.iter().all(|mark| mark.y > 0.0);
        let panel = value_panel(&self.name(self.statements[0]), lines, marks, Some(is_positive));
        Some(Block { x, panels: vec![panel], series: self.series_by_place(), theories: Vec::new() })
    }

    /// The theory with the estimates on it, and their gaps below.
    fn comparison(&self) -> Block {
        let is_identity = self.first().kind == Kind::Always;
        let (mut lines, mut values, mut gaps) = (self.summits(), Vec::new(), Vec::new());
        for &statement in &self.statements {
            let own = self.claim.statements[statement].curves.iter().map(|curve| (Stroke::Theory, curve));
            let rivals = self.claim.rivals.iter().enumerate().flat_map(|(number, rival)| {
                rival.curves.get(statement).into_iter().flatten().map(move |curve| (Stroke::Rival(number), curve))
            });
            for (stroke, curve) in own.chain(rivals) {
                let points = curve.x.iter().zip(&curve.y).map(|(x, y)| (*x, y.unwrap_or(f64::NAN))).collect();
                lines.extend(self.series_of(statement, &curve.point).map(|series| Line { series, stroke, points }));
            }
        }
        for &(series, check) in &self.checks {
            let x = self.place(series, check);
            let (mut value, mut theory) = (
                self.mark((series, check), x, |value| if self.claim.is_round_off(check, value) { 0.0 } else { value }),
                check.theory,
            );
            if let (true, [left, right]) = (is_identity, &check.sides[..]) {
                (value, theory) = (self.side_mark(series, x, left), right.estimate);
            }
            if let Some(median) = check.median {
                value = Mark {
                    y: median,
                    is_stand_in: true,
                    tip: format!("median {}; {}", significant(median, 5), value.tip),
                    ..value
                };
            }
            values.push(value);
            let unit = if is_identity { 1.0 } else { 100.0 };
            gaps.push(self.mark((series, check), x, |value| {
                if check.median.is_some() {
                    f64::NAN
                } else if check.has_gap() || is_identity {
                    unit * check.gap_of(value)
                } else if check.verdict == Verdict::Confirmed {
                    0.0
                } else {
                    f64::NAN
                }
            }));
            match lines.iter_mut().find(|line| line.series == series && line.stroke == Stroke::Theory) {
                _ if self.along().is_none() => lines.push(Line {
                    series,
                    stroke: Stroke::Theory,
                    points: [x - 0.3, x, x + 0.3].map(|x| (x, theory)).into(),
                }),
                Some(line) if is_identity => {
                    line.points.insert(line.points.partition_point(|point| point.0 < x), (x, theory))
                }
                Some(_) => {}
                None => lines.push(Line { series, stroke: Stroke::Theory, points: vec![(x, theory)] }),
            }
        }
        let gaps = match is_identity {
            true => gap_panel("discrepancy", (0.0, self.checks[0].1.accept_high), Vec::new(), gaps),
            false => gap_panel("gap (%)", self.band(), Vec::new(), gaps),
        };
        self.block(vec![value_panel(&self.sole_name().unwrap_or("value".into()), lines, values, None), gaps])
    }

    /// For a limit, the gap at each size and then at infinity.
    fn ladder(&self) -> Option<Block> {
        let name = self.claim.limit.as_ref()?.grow.first()?;
        let climbed = || self.checks.iter().filter(|(_, check)| check.rungs.len() > 1 && check.has_gap());
        let sizes: Vec<f64> =
            climbed().flat_map(|(_, check)| &check.rungs).filter_map(|rung| rung.sizes.get(name).copied()).collect();
        let (largest, count) = (sizes.iter().copied().reduce(f64::max)?, climbed().count() as f64);
        let stride = (largest / sizes.iter().copied().fold(largest, f64::min)).max(2.0).powf(0.2);
        let (mut lines, mut marks) = (Vec::new(), Vec::new());
        for (index, &(series, check)) in climbed().enumerate() {
            let first = marks.len();
            for rung in &check.rungs {
                let (x, place) = (*rung.sizes.get(name)?, self.claim.describe(&check.point));
                let tip =
                    format!("at {} ({place}), the gap is {}", self.claim.describe(&rung.sizes), percent(rung.gap));
                marks.push(Mark {
                    series,
                    x,
                    y: 100.0 * rung.gap,
                    interval: finite(100.0 * rung.low, 100.0 * rung.high),
                    is_stand_in: false,
                    tip,
                });
            }
            let infinity = largest * stride.powf(0.8 + (index as f64 + 0.5) / count);
            marks.push(self.mark((series, check), infinity, |value| 100.0 * check.gap_of(value)));
            lines.push(guide(series, marks[first..].iter().map(|mark| (mark.x, mark.y)).collect()));
        }
        let mut x =
            Axis::new(self.claim.symbol(name), sizes.into_iter().chain([largest * stride.powf(1.6)]), true, 5.0);
        x.ticks.retain(|(value, _)| *value <= largest * stride.powf(0.4));
        x.ticks.push((largest * stride.powf(1.3), "∞".into()));
        let mut panel = gap_panel("gap by size (%)", self.band(), lines, marks);
        panel.y = Axis::new(&panel.y.label, [0.06, 0.94].map(|share| panel.y.value(share)), false, 8.0);
        Some(Block { x, panels: vec![panel], series: self.series(), theories: Vec::new() })
    }

    /// The values that were compared, and below them what the comparison found.
    fn shape(&self) -> Block {
        let (kind, mut values, mut found) = (self.first().kind, Vec::<Mark>::new(), Vec::new());
        for &(series, check) in &self.checks {
            for side in &check.sides {
                if !values.iter().any(|mark| mark.series == series && mark.x == side.at) {
                    values.push(self.side_mark(series, side.at, side));
                }
            }
            let own = self.place(series, check);
            let other = check.sides.get(1).map_or(own, |side| side.at);
            let x = match kind {
                Kind::Peak | Kind::Pole => other,
                Kind::Exponent => (own * other).sqrt(),
                _ => own.midpoint(other),
            };
            found.push(self.mark((series, check), x, |value| {
                if kind == Kind::Pole {
                    value
                } else if kind == Kind::Exponent {
                    value - check.theory
                } else {
                    100.0 * check.gap_of(value)
                }
            }));
        }
        let of_series = |series| {
            guide(series, values.iter().filter(|mark| mark.series == series).map(|mark| (mark.x, mark.y)).collect())
        };
        let lines = (0..self.series().len()).map(of_series).chain(self.summits()).collect();
        let band = self.band();
        let (label, band) = match kind {
            Kind::Pole => ("share below", (0.5, f64::INFINITY)),
            Kind::Exponent => ("exponent gap", (band.0 / 100.0, band.1 / 100.0)),
            _ if self.checks.iter().any(|(_, check)| self.claim.kind(check) != kind) => ("rise or fall (%)", band),
            Kind::Increasing => ("rise (%)", band),
            Kind::Decreasing => ("fall (%)", band),
            _ => ("drop (%)", band),
        };
        let values =
            value_panel(&self.name(self.statements[0]), lines, values, (kind == Kind::Exponent).then_some(true));
        self.block(vec![values, gap_panel(label, band, Vec::new(), found)])
    }

    /// Whether each check sets the claimed place of a peak against another.
    fn is_at_claimed_place(&self) -> bool {
        let places = self.claim.claimed_places(self.statements[0]);
        self.checks.iter().all(|&(series, check)| {
            let (own, other) = (self.place(series, check), check.sides.get(1).map_or(f64::NAN, |side| side.at));
            places.iter().any(|(_, at)| (own - at).abs() <= 0.2 * (own - other).abs())
        })
    }

    /// A flat peak cannot be seen on its curve, so this shows only the paired differences.
    fn drop_from_peak(&self) -> Block {
        let mark = |&(series, check): &(usize, &CheckRecord)| {
            let offset = check.sides.get(1).map_or(0.0, |side| side.at - self.place(series, check));
            self.mark((series, check), offset, |value| -100.0 * check.gap_of(value))
        };
        let marks: Vec<Mark> = self.checks.iter().map(mark).collect();
        let to_top = marks.iter().map(|mark| guide(mark.series, vec![(mark.x, mark.y), (0.0, 0.0)])).collect();
        let (series, along) = (self.series(), self.claim.symbol(self.along().unwrap_or_default()));
        let x = Axis::new(&format!("{along} − predicted peak"), marks.iter().map(|mark| mark.x), false, 5.0);
        let panel = gap_panel("change from the peak (%)", (f64::NEG_INFINITY, 0.0), to_top, marks);
        Block { x, panels: vec![panel], series, theories: Vec::new() }
    }
}
