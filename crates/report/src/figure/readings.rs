//! Pictures of the medians that a claim only shows.

use ddcheck_verdict::record::Reading;
use ddcheck_verdict::significant;

use super::blocks::{finite, guide, value_panel};
use super::series::{Group, slider_values};
use super::{Axis, Block, Mark, Panel, Series, Shape, Tile};

/// With this many values of both of two swept names, lines would be too many to read.
const LEAST_GRID: usize = 5;
/// Stops of viridis, whose lightness rises evenly, also in grey and for colour-blind readers.
const RAMP: [[u8; 3]; 5] = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const NO_ESTIMATE: [u8; 3] = [200, 200, 200];

fn shade(share: f64) -> [u8; 3] {
    let place = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
    let stop = (place as usize).min(RAMP.len() - 2);
    let blend = |channel: usize| {
        let [from, to] = [stop, stop + 1].map(|stop| f64::from(RAMP[stop][channel]));
        (from + (place - stop as f64) * (to - from)).round() as u8
    };
    if share.is_nan() { NO_ESTIMATE } else { std::array::from_fn(blend) }
}

/// An axis on which each value takes one unit, whatever their spacing.
fn cells(label: &str, values: &[f64]) -> Axis {
    let ticks = values.iter().enumerate().map(|(index, value)| (index as f64, significant(*value, 5)));
    let ticks = ticks.step_by(values.len().div_ceil(14)).collect();
    Axis { label: label.into(), is_log: false, low: -0.5, high: values.len() as f64 - 0.5, ticks }
}

impl Group<'_> {
    fn tip(&self, reading: &Reading) -> String {
        let [estimate, low, high] = [reading.estimate, reading.low, reading.high].map(|value| significant(value, 3));
        let (place, name) = (self.claim.describe(&reading.point), self.name(reading.statement));
        format!("at {place}, the {name} is {estimate} (from {low} to {high})")
    }

    pub(super) fn medians(&self) -> Block {
        let mark = |&(series, reading): &(usize, &Reading)| Mark {
            series,
            x: self.along().and_then(|along| reading.point.get(along).copied()).unwrap_or(series as f64),
            y: reading.estimate,
            interval: finite(reading.low, reading.high),
            is_stand_in: false,
            tip: self.tip(reading),
        };
        let marks: Vec<Mark> = self.readings.iter().map(mark).collect();
        let of_series = |series| {
            guide(series, marks.iter().filter(|mark| mark.series == series).map(|mark| (mark.x, mark.y)).collect())
        };
        let lines = (0..self.series().len()).map(of_series).collect();
        self.block(vec![value_panel(&self.sole_name().unwrap_or("median".into()), lines, marks, None)])
    }

    /// `None` unless the readings fill a grid of two names.
    pub(super) fn heat_map(&self) -> Option<Block> {
        let ([first, second], across) = (&self.claim.swept[..], self.along()?) else { return None };
        let up = if first == across { second } else { first };
        let mut columns: Vec<f64> =
            self.readings.iter().filter_map(|(_, reading)| reading.point.get(across).copied()).collect();
        columns.sort_by(f64::total_cmp);
        columns.dedup();
        let rows = slider_values(self.claim, up);
        if rows.len().min(columns.len()) < LEAST_GRID {
            return None;
        }
        let estimates = || self.readings.iter().map(|(_, reading)| reading.estimate).filter(|value| value.is_finite());
        let (low, high) = (estimates().reduce(f64::min)?, estimates().reduce(f64::max)?);
        let is_log = low > 1e-3 * high && high > 10.0 * low;
        let scale = Axis { label: String::new(), is_log, low, high: high.max(low.next_up()), ticks: Vec::new() };
        let tile = |(_, reading): &(usize, &Reading)| {
            let index =
                |values: &[f64], name: &str| values.iter().position(|value| Some(value) == reading.point.get(name));
            let centre = (index(&columns, across)? as f64, index(&rows, up)? as f64);
            Some(Tile { centre, colour: shade(scale.share(reading.estimate)), tip: self.tip(reading) })
        };
        let key = |(stop, colour): (usize, [u8; 3])| {
            let value = significant(scale.value(stop as f64 / (RAMP.len() - 1) as f64), 3);
            let label = if stop == 0 { format!("{}: {value}", self.name(self.statements[0])) } else { value };
            Series { label, colour, shape: Shape::Square, fixes: Vec::new() }
        };
        let panel = Panel {
            y: cells(self.claim.symbol(up), &rows),
            tiles: self.readings.iter().filter_map(tile).collect(),
            ..value_panel("", Vec::new(), Vec::new(), None)
        };
        let series = RAMP.into_iter().enumerate().map(key).collect();
        Some(Block { x: cells(self.claim.symbol(across), &columns), panels: vec![panel], series, theories: Vec::new() })
    }
}
