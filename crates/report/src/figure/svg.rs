//! Draws a page as SVG. Text and frames take the current colour, so they suit a dark page too.

use ddcheck_verdict::record::ClaimRecord;
use maud::{Markup, html};

use super::layout::{FONT, Frame, GREY, Page, PlacedBlock, Swatch, Symbol, shortened};
use super::{Block, Shape, Stroke, Width};

const FONT_FAMILY: &str = "DejaVu Sans, Verdana, Helvetica, Arial, sans-serif";
// Opaque, since printers dislike transparency. A dark page restyles them by class.
const BAND_COLOUR: &str = "#e3e3e3";
const GRID_COLOUR: &str = "#ececec";

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

fn colour([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn path(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    points
        .into_iter()
        .enumerate()
        .map(|(index, (x, y))| format!("{}{} {}", if index == 0 { 'M' } else { 'L' }, rounded(x), rounded(y)))
        .collect()
}

fn symbol(symbol: Symbol, (x, y): (f64, f64)) -> Markup {
    let outline = match symbol.shape {
        Shape::Circle => "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0z",
        Shape::Square => "m-1.7-1.7h3.4v3.4h-3.4z",
        Shape::Diamond => "m0-2.6l2.2 2.6l-2.2 2.6l-2.2-2.6z",
        Shape::Pentagon => "m0-2.3l2.2 1.6l-.85 2.6h-2.7l-.85-2.6z",
        Shape::Up => "m0-2.6l2.4 4.2h-4.8z",
        Shape::Down => "m0 2.6l2.4-4.2h-4.8z",
        Shape::Cross => "m-2-2l4 4m0-4l-4 4",
    };
    let (fill, width) = if symbol.is_filled { (colour(symbol.colour), 0.3) } else { ("none".into(), 0.8) };
    html! { path d={ (path([(x, y)])) (outline) } fill=(fill) stroke=(colour(symbol.colour)) stroke-width=(width) {} }
}

fn line(stroke: Stroke, tint: [u8; 3], points: impl IntoIterator<Item = (f64, f64)>) -> Markup {
    let (width, dashes) = match stroke {
        Stroke::Theory => (1.0, None),
        Stroke::Rival(number) => (0.7, Some(["5 1.5", "4 1.2 1 1.2", "2 1"][number % 3])),
        Stroke::Guide => (0.5, Some("1 1.5")),
        Stroke::Summit => (0.7, Some("3 2")),
    };
    html! { path d=(path(points)) fill="none" stroke=(colour(tint)) stroke-width=(width) stroke-dasharray=[dashes] stroke-linejoin="round" {} }
}

fn text(content: &str, (x, y): (f64, f64), anchor: &str) -> Markup {
    html! { text x=(rounded(x)) y=(rounded(y + 0.35 * FONT)) text-anchor=(anchor) { (content) } }
}

fn band(x: f64, y: f64, width: f64, height: f64) -> Markup {
    html! { rect.band x=(rounded(x)) y=(rounded(y)) width=(rounded(width)) height=(rounded(height)) fill=(BAND_COLOUR) {} }
}

fn accepted(frame: &Frame) -> Markup {
    let draw = |(low, high): (f64, f64)| {
        band(frame.left, frame.position((0.0, high)).1, frame.width, (high - low) * frame.height)
    };
    frame.band.map(draw).unwrap_or_default()
}

/// Each series in a group that a slider can dim.
fn data(block: &Block, frame: &Frame, with_tips: bool) -> Markup {
    let mut layers = vec![String::new(); block.series.len()];
    for (source, stretch) in &frame.stretches {
        layers[source.series] += &line(
            source.stroke,
            block.series[source.series].colour,
            stretch.iter().map(|&point| frame.position(point)),
        )
        .0;
    }
    for (tile, corners) in &frame.tiles {
        let (outline, fill) = (path(corners.map(|corner| frame.position(corner))) + "z", colour(tile.colour));
        let drawn = html! { path d=(outline) fill=(fill) stroke=(fill) stroke-width="0.3" {} };
        layers[0] += &html! { @if with_tips { g.mark data-tip=(tile.tip) { (drawn) } } @else { (drawn) } }.0;
    }
    for placed in &frame.marks {
        let (x, y) = frame.position(placed.at);
        let bar = placed.bar.map(|(low, high)| [low, high].map(|end| frame.position((placed.at.0, end))));
        let drawn = html! {
            @if let Some(ends) = bar { path d=(path(ends)) stroke=(colour(placed.symbol.colour)) stroke-width="0.8" {} }
            (symbol(placed.symbol, (x, y)))
        };
        let with_tip = || html! { g.mark data-tip=(placed.mark.tip) { (drawn) circle cx=(rounded(x)) cy=(rounded(y)) r="5" fill="transparent" {} } };
        layers[placed.mark.series] += &if with_tips { with_tip() } else { drawn.clone() }.0;
    }
    html! {
        @for (series, layer) in block.series.iter().zip(layers) {
            @let fixes = series.fixes.iter().map(|(slider, value)| format!("{slider}:{value}")).collect::<Vec<_>>().join(" ");
            g data-fixes=[with_tips.then_some(fixes)] { (maud::PreEscaped(layer)) }
        }
    }
}

fn axes(placed: &PlacedBlock, frame: &Frame, is_lowest: bool) -> Markup {
    let (x, y, bottom) = (&placed.x, &frame.panel.y, frame.top + frame.height);
    let across = || x.ticks.iter().map(|(value, label)| (frame.position((x.share(*value), 0.0)).0, label));
    let up = || y.ticks.iter().map(|(value, label)| (frame.position((0.0, y.share(*value))).1, label));
    let outline = path([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)].map(|corner| frame.position(corner))) + "z";
    let ticks = across()
        .map(|(at, _)| path([(at, bottom), (at, bottom + 2.5)]))
        .chain(up().map(|(at, _)| path([(frame.left - 2.5, at), (frame.left, at)])));
    let grid: String = up().map(|(at, _)| path([(frame.left, at), (frame.left + frame.width, at)])).collect();
    html! {
        path.grid d=(grid) stroke=(GRID_COLOUR) stroke-width="0.4" {}
        path d={ (outline) (ticks.collect::<String>()) } fill="none" stroke="currentColor" stroke-width="0.5" {}
        @for (at, label) in up() { (text(label, (frame.left - 4.0, at), "end")) }
        g transform={ "translate(" (rounded(placed.left + FONT)) " " (rounded(frame.top + frame.height / 2.0)) ") rotate(-90)" } {
            (text(&shortened(&y.label, frame.height + 6.0), (0.0, 0.0), "middle"))
        }
        @if is_lowest {
            @for (at, label) in across() { (text(label, (at, bottom + 8.0), "middle")) }
            (text(&shortened(&x.label, frame.width), (frame.left + frame.width / 2.0, bottom + 19.0), "middle"))
        }
    }
}

fn page(page: &Page, with_tips: bool) -> Markup {
    html! {
        g font-family=(FONT_FAMILY) font-size=(FONT) fill="currentColor" {
            @for placed in &page.blocks {
                @for entry in &placed.legend {
                    @match entry.swatch {
                        Swatch::Symbol(drawn) => (symbol(drawn, (entry.x + 5.0, entry.y))),
                        Swatch::Stroke(stroke) => (line(stroke, GREY, [(entry.x, entry.y), (entry.x + 10.0, entry.y)])),
                        Swatch::Band => (band(entry.x, entry.y - 3.0, 10.0, 6.0)),
                    }
                    (text(&entry.label, (entry.x + 13.0, entry.y), "start"))
                }
                @for (index, frame) in placed.frames.iter().enumerate() {
                    (accepted(frame))
                    (axes(placed, frame, index + 1 == placed.frames.len()))
                    (data(placed.block, frame, with_tips))
                }
            }
        }
    }
}

/// A file of its own, on white.
pub(crate) fn file(claim: &ClaimRecord, blocks: &[Block], width: Width) -> String {
    let layout = Page::new(blocks, width);
    let (width, height) = (rounded(layout.width), rounded(layout.height));
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width={ (width) "pt" } height={ (height) "pt" } viewBox={ "0 0 " (width) " " (height) } color="#111" {
            title { (claim.title.replace(char::is_control, " ")) }
            rect width=(width) height=(height) fill="#fff" {}
            (page(&layout, false))
        }
    };
    svg.0 + "\n"
}

/// One block for a web page, with a tip on each mark.
pub(crate) fn inline(block: &Block, class: &str) -> Markup {
    let layout = Page::new(std::slice::from_ref(block), Width::Column);
    let label =
        format!("{} against {}. The arrow keys step through the points.", block.panels[0].y.label, block.x.label);
    html! {
        svg class=(class) viewBox={ "0 0 " (rounded(layout.width)) " " (rounded(layout.height)) } tabindex="0" role="img" aria-label=(label) {
            (page(&layout, true))
        }
    }
}

/// A block's first panel, without axes.
pub(crate) fn thumbnail(block: &Block) -> Markup {
    html! { svg.thumbnail viewBox="0 0 110 66" aria-hidden="true" { (data(block, &Frame::new(block, &block.panels[0], [3.0, 3.0, 104.0, 60.0]), false)) } }
}
