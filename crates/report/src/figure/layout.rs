//! Places everything on the page, in points from the top left. SVG and pgfplots both draw this.

use super::series::MOST_LABELLED;
use super::{Axis, Block, Line, Mark, Panel, Shape, Stroke, Tile, Width};

pub(super) const FONT: f64 = 7.0;
pub(super) const GREY: [u8; 3] = [128, 128, 128];
const LEGEND_ROW: f64 = 10.0;
const PANELS_HEIGHT: f64 = 160.0;
const BETWEEN_PANELS: f64 = 7.0;
const BELOW_PANELS: f64 = 27.0;

/// An upper estimate for the sans-serif fonts in common use.
pub(super) fn text_width(text: &str) -> f64 {
    let width = |character: char| match character {
        ' ' | '.' | ',' | '·' | 'i' | 'l' | 'j' | 't' | 'f' | 'r' | '(' | ')' => 0.4,
        'm' | 'w' | 'M' | 'W' | '%' | '\u{2e80}'.. => 1.0,
        '=' | '−' | '+' | '^' | '<' | '>' | 'A'..='Z' => 0.82,
        _ => 0.64,
    };
    FONT * text.chars().map(width).sum::<f64>()
}

pub(super) fn shortened(text: &str, room: f64) -> String {
    let mut kept: String = text.chars().filter(|character| !character.is_control()).take(200).collect();
    if text_width(&kept) <= room {
        return kept;
    }
    while text_width(&kept) + FONT > room && kept.pop().is_some() {}
    kept + "…"
}

/// How a mark is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Symbol {
    pub shape: Shape,
    pub is_filled: bool,
    pub colour: [u8; 3],
}

pub(super) enum Swatch {
    Symbol(Symbol),
    Stroke(Stroke),
    Band,
}

pub(super) struct LegendEntry {
    pub swatch: Swatch,
    pub label: String,
    pub x: f64,
    pub y: f64,
}

/// Inside a frame, places are shares of its sides from the bottom left.
pub(super) struct PlacedMark<'a> {
    pub mark: &'a Mark,
    pub symbol: Symbol,
    pub at: (f64, f64),
    pub bar: Option<(f64, f64)>,
    /// What the legend must explain of it.
    oddity: Option<&'static str>,
}

pub(super) struct Frame<'a> {
    pub panel: &'a Panel,
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    pub band: Option<(f64, f64)>,
    /// Each line, cut into the stretches that lie inside.
    pub stretches: Vec<(&'a Line, Vec<(f64, f64)>)>,
    pub marks: Vec<PlacedMark<'a>>,
    /// Each tile, with its corners.
    pub tiles: Vec<(&'a Tile, [(f64, f64); 4])>,
}

pub(super) struct PlacedBlock<'a> {
    pub block: &'a Block,
    /// The block's axis, with the ticks that have room.
    pub x: Axis,
    pub left: f64,
    pub legend: Vec<LegendEntry>,
    pub frames: Vec<Frame<'a>>,
}

pub(super) struct Page<'a> {
    pub width: f64,
    pub height: f64,
    pub blocks: Vec<PlacedBlock<'a>>,
}

/// Nothing is dropped: what has no place in the frame goes to its edge, under another symbol.
fn place_mark<'a>(mark: &'a Mark, block: &Block, y: &Axis, stride: f64) -> PlacedMark<'a> {
    let (series, share) = (&block.series[mark.series], y.share(mark.y));
    let (shape, oddity) = match share {
        _ if share.is_nan() => (Shape::Cross, Some("no estimate")),
        _ if share > 1.0 => (Shape::Up, Some("off scale")),
        ..0.0 => (Shape::Down, Some("off scale")),
        _ if mark.is_stand_in => (series.shape, Some("median; the mean has no interval")),
        _ => (series.shape, mark.interval.is_none().then_some("no interval")),
    };
    let bar = mark
        .interval
        .filter(|_| oddity.is_none())
        .map(|(low, high)| (y.share(low).clamp(0.0, 1.0), y.share(high).clamp(0.0, 1.0)));
    let at = (
        (block.x.share(mark.x) + stride * (mark.series as f64 - (block.series.len() - 1) as f64 / 2.0)).clamp(0.0, 1.0),
        if share.is_nan() { 0.93 } else { share.clamp(0.02, 0.98) },
    );
    PlacedMark { mark, symbol: Symbol { shape, is_filled: oddity.is_none(), colour: series.colour }, at, bar, oddity }
}

fn stretches(line: &Line, x: &Axis, y: &Axis) -> Vec<Vec<(f64, f64)>> {
    let points: Vec<(f64, f64)> =
        line.points.iter().map(|point| (x.share(point.0), y.share(point.1).clamp(-1e6, 1e6))).collect();
    let is_across = |point: &(f64, f64)| (0.0..=1.0).contains(&point.0);
    match (line.stroke, &points[..]) {
        (Stroke::Summit, [place]) if is_across(place) => return vec![vec![(place.0, 0.0), (place.0, 1.0)]],
        // A lone value of the theory is a short dash.
        (Stroke::Theory, [(x, y)]) if (0.0..=1.0).contains(y) => return vec![vec![(x - 0.04, *y), (x + 0.04, *y)]],
        _ => {}
    }
    let mut stretches: Vec<Vec<(f64, f64)>> = Vec::new();
    for pair in points.windows(2).filter(|pair| pair.iter().all(|point| is_across(point) && !point.1.is_nan())) {
        let (from, to) = (pair[0], pair[1]);
        let inside = |end: (f64, f64)| match end.1.clamp(0.0, 1.0) {
            edge if edge == end.1 => end,
            edge => (from.0 + (to.0 - from.0) * (edge - from.1) / (to.1 - from.1), edge),
        };
        match stretches.last_mut() {
            _ if from.1.max(to.1) < 0.0 || from.1.min(to.1) > 1.0 => {}
            Some(stretch) if stretch.last() == Some(&from) => stretch.push(inside(to)),
            _ => stretches.push(vec![inside(from), inside(to)]),
        }
    }
    stretches
}

impl<'a> Frame<'a> {
    pub fn new(block: &'a Block, panel: &'a Panel, [left, top, width, height]: [f64; 4]) -> Self {
        // Gaps of several series would hide each other, so they stand a little apart.
        let is_staggered = !panel.shows_values && panel.lines.is_empty() && !block.x.ticks.is_empty();
        let stride = if is_staggered { (2.0 / width).min(0.05 / block.series.len() as f64) } else { 0.0 };
        let cut = |line: &'a Line| stretches(line, &block.x, &panel.y).into_iter().map(move |stretch| (line, stretch));
        let corners = |(x, y): (f64, f64)| {
            [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
                .map(|(right, up)| (block.x.share(x + right), panel.y.share(y + up)))
        };
        Self {
            panel,
            left,
            top,
            width,
            height,
            band: panel
                .band
                .map(|(low, high)| (panel.y.share(low).clamp(0.0, 1.0), panel.y.share(high).clamp(0.0, 1.0))),
            stretches: panel.lines.iter().flat_map(cut).collect(),
            marks: panel.marks.iter().map(|mark| place_mark(mark, block, &panel.y, stride)).collect(),
            tiles: panel.tiles.iter().map(|tile| (tile, corners(tile.centre))).collect(),
        }
    }

    pub fn position(&self, (across, up): (f64, f64)) -> (f64, f64) {
        (self.left + across * self.width, self.top + (1.0 - up) * self.height)
    }
}

/// Keeps every second tick, or third, counted from the last, until the labels stand apart.
fn thinned(axis: &Axis, width: f64) -> Axis {
    let every = |stride: usize| axis.ticks.iter().rev().step_by(stride).rev().cloned().collect::<Vec<_>>();
    let has_room = |pair: &[(f64, String)]| {
        (axis.share(pair[1].0) - axis.share(pair[0].0)) * width
            >= text_width(&pair[0].1).midpoint(text_width(&pair[1].1)) + 3.0
    };
    Axis { ticks: (1..9).map(every).find(|ticks| ticks.windows(2).all(has_room)).unwrap_or_default(), ..axis.clone() }
}

fn legend_entries(block: &Block, frames: &[Frame]) -> Vec<(Swatch, String)> {
    // Of a long ramp of series, the ends and the middle are named.
    let last = block.series.len() - 1;
    let named = block
        .series
        .iter()
        .enumerate()
        .filter(|(index, _)| last < MOST_LABELLED || [0, last / 2, last].contains(index));
    let entry = |(_, series): (usize, &super::Series)| {
        let symbol = Symbol { shape: series.shape, is_filled: true, colour: series.colour };
        (Swatch::Symbol(symbol), if series.label.is_empty() { "simulation".into() } else { series.label.clone() })
    };
    let mut entries: Vec<_> = named.map(entry).collect();
    let strokes = [Stroke::Theory].into_iter().chain((0..).map(Stroke::Rival));
    for (stroke, label) in
        strokes.zip(block.theories.iter().map(String::as_str)).chain([(Stroke::Summit, "predicted peak")])
    {
        let is_drawn = frames.iter().flat_map(|frame| &frame.stretches).any(|(line, _)| line.stroke == stroke);
        entries.extend(is_drawn.then(|| (Swatch::Stroke(stroke), label.into())));
    }
    entries.extend(frames.iter().any(|frame| frame.band.is_some()).then(|| (Swatch::Band, "accepted".into())));
    for mark in frames.iter().flat_map(|frame| &frame.marks) {
        if let Some(oddity) = mark.oddity.filter(|oddity| entries.iter().all(|(_, label)| label != oddity)) {
            entries.push((Swatch::Symbol(Symbol { colour: GREY, ..mark.symbol }), oddity.into()));
        }
    }
    entries
}

impl<'a> PlacedBlock<'a> {
    fn new(block: &'a Block, left: f64, top: f64, width: f64) -> Self {
        let ticks = block.panels.iter().flat_map(|panel| &panel.y.ticks).map(|(_, label)| text_width(label));
        let margin = 2.0 * FONT + 5.0 + ticks.fold(14.0, f64::max);
        let weight = |panel: &Panel| if panel.shows_values { 2.0 } else { 1.0 };
        let unit = (PANELS_HEIGHT - BETWEEN_PANELS * (block.panels.len() - 1) as f64)
            / block.panels.iter().map(weight).sum::<f64>();
        let mut next = 0.0;
        let frame = |panel: &'a Panel| {
            let height = unit * weight(panel);
            next += height + BETWEEN_PANELS;
            Frame::new(block, panel, [left + margin, next - height - BETWEEN_PANELS, width - margin - 10.0, height])
        };
        let frames: Vec<Frame> = block.panels.iter().map(frame).collect();
        let (mut x, mut y, mut legend) = (0.0, top + 8.0, Vec::new());
        for (swatch, label) in legend_entries(block, &frames) {
            let label = shortened(&label, width - 34.0);
            let length = 13.0 + text_width(&label);
            if x > 0.0 && x + length > width - 20.0 {
                (x, y) = (0.0, y + LEGEND_ROW);
            }
            legend.push(LegendEntry { swatch, label, x: left + 20.0 + x, y });
            x += length + 7.0;
        }
        Self { block, x: thinned(&block.x, frames[0].width), left, legend, frames }
    }
}

impl<'a> Page<'a> {
    pub fn new(blocks: &'a [Block], width: Width) -> Self {
        let (width, columns) = if width == Width::Column {
            (238.0, 1)
        } else {
            (468.0, if blocks.len() == 3 { 3 } else { blocks.len().clamp(1, 2) })
        };
        let (each, mut height, mut placed) = (width / columns as f64, 0.0, Vec::new());
        for row in blocks.chunks(columns) {
            let indent = (width - each * row.len() as f64) / 2.0;
            let mut row: Vec<_> = (0..)
                .zip(row)
                .map(|(column, block)| PlacedBlock::new(block, indent + each * f64::from(column), height, each))
                .collect();
            let legend_bottom = |block: &PlacedBlock| block.legend.last().map_or(height, |entry| entry.y);
            let lowest = row.iter().map(legend_bottom).fold(height, f64::max);
            for block in &mut row {
                let drop = lowest - legend_bottom(block);
                block.legend.iter_mut().for_each(|entry| entry.y += drop);
                block.frames.iter_mut().for_each(|frame| frame.top += lowest + 8.0);
            }
            height = lowest + 8.0 + PANELS_HEIGHT + BELOW_PANELS;
            placed.extend(row);
        }
        Self { width, height: height.max(1.0), blocks: placed }
    }
}
