//! A claim's figure, as data: blocks of panels that share a horizontal axis.

mod axis;
mod blocks;
mod layout;
#[cfg(feature = "pdf")]
mod pdf;
mod pgfplots;
mod readings;
mod series;
pub(crate) mod svg;

pub(crate) use blocks::blocks;
#[cfg(feature = "pdf")]
pub(crate) use pdf::pdf;
pub(crate) use pgfplots::pgfplots;
pub(crate) use series::slider_values;

use axis::Axis;

/// The width of a figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Width {
    /// One column of a two-column page, 3.3 in.
    Column,
    /// A full page, 6.5 in.
    Page,
}

/// Panels above each other, under one legend.
#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub x: Axis,
    pub panels: Vec<Panel>,
    pub series: Vec<Series>,
    /// The name of the theory, and then those of its rivals.
    pub theories: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Series {
    pub label: String,
    pub colour: [u8; 3],
    pub shape: Shape,
    /// For each swept name that it fixes: the name's position, and that of its value.
    pub fixes: Vec<(usize, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Circle,
    Square,
    Diamond,
    Pentagon,
    Up,
    Down,
    Cross,
}

#[derive(Debug, Clone)]
pub(crate) struct Panel {
    pub y: Axis,
    /// A panel of values is taller than one of gaps, and may be shown on a log scale.
    pub shows_values: bool,
    /// The accepted region.
    pub band: Option<(f64, f64)>,
    pub lines: Vec<Line>,
    pub marks: Vec<Mark>,
    pub tiles: Vec<Tile>,
}

/// A unit square of a heat map.
#[derive(Debug, Clone)]
pub(crate) struct Tile {
    pub centre: (f64, f64),
    pub colour: [u8; 3],
    pub tip: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub series: usize,
    pub stroke: Stroke,
    /// NaN breaks the line.
    pub points: Vec<(f64, f64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stroke {
    Theory,
    /// The rival theory of this number.
    Rival(usize),
    /// Only leads the eye from one estimate to the next.
    Guide,
    /// A vertical line at a predicted peak or pole.
    Summit,
}

#[derive(Debug, Clone)]
pub(crate) struct Mark {
    pub series: usize,
    pub x: f64,
    /// NaN when there is no estimate.
    pub y: f64,
    pub interval: Option<(f64, f64)>,
    /// Whether it is a median that stands in for a mean.
    pub is_stand_in: bool,
    pub tip: String,
}

impl Block {
    pub fn has_log_values(&self) -> bool {
        self.panels.iter().any(|panel| panel.shows_values && panel.y.is_log)
    }

    /// The block with its values on the other kind of scale, if they can be.
    pub fn with_other_scale(&self) -> Option<Block> {
        let mut other = self.clone();
        let panel =
            other.panels.iter_mut().find(|panel| panel.shows_values && panel.marks.iter().any(|mark| mark.y > 0.0))?;
        panel.y = Axis::of_values(&panel.y.label, &panel.marks, &panel.lines, Some(!panel.y.is_log));
        Some(other)
    }
}
