//! Draws a page as pgfplots axes, in the data's own coordinates and the document's own font.

use super::layout::{FONT, Frame, GREY, Page, PlacedBlock, Swatch, Symbol, shortened};
use super::{Axis, Block, Shape, Stroke, Width};
use crate::latex::escape;

const BAND: &str = "fill=gray, fill opacity=0.22, draw=none";

fn colour([red, green, blue]: [u8; 3]) -> String {
    format!("color={{rgb,255:red,{red};green,{green};blue,{blue}}}")
}

fn symbol(symbol: Symbol) -> String {
    let name = match (symbol.shape, symbol.is_filled) {
        (Shape::Circle, true) => "",
        (Shape::Circle, false) => "o",
        (Shape::Square, _) => "square",
        (Shape::Diamond, _) => "diamond",
        (Shape::Pentagon, _) => "pentagon",
        (Shape::Up | Shape::Down, _) => "triangle",
        (Shape::Cross, _) => "x",
    };
    let turned = if symbol.shape == Shape::Down { ", mark options={rotate=180}" } else { "" };
    format!(
        "{}, mark={name}{}, mark size=1.7pt{turned}",
        colour(symbol.colour),
        if symbol.is_filled { "*" } else { "" }
    )
}

fn stroke(stroke: Stroke) -> &'static str {
    match stroke {
        Stroke::Theory => "line width=1pt",
        Stroke::Rival(number) => [
            "line width=0.7pt, dash pattern=on 5pt off 1.5pt",
            "line width=0.7pt, densely dashdotted",
            "line width=0.7pt, dash pattern=on 2pt off 1pt",
        ][number % 3],
        Stroke::Guide => "line width=0.5pt, densely dotted",
        Stroke::Summit => "line width=0.7pt, densely dashed",
    }
}

/// A name of one letter is a symbol.
fn label(text: &str) -> String {
    if text.len() == 1 && text.chars().all(|letter| letter.is_ascii_alphabetic()) {
        format!("${text}$")
    } else {
        escape(text)
    }
}

fn axis_options(letter: char, axis: &Axis, room: f64, is_labelled: bool) -> String {
    let places: Vec<String> = axis.ticks.iter().map(|(value, _)| format!("{value:.10e}")).collect();
    let labels: Vec<String> =
        axis.ticks.iter().filter(|_| is_labelled).map(|(_, label)| format!("{{{}}}", escape(label))).collect();
    let list =
        |items: Vec<String>| if items.is_empty() { "\\empty".into() } else { format!("{{{}}}", items.join(",")) };
    format!(
        "  {letter}mode={}, {letter}min={:.10e}, {letter}max={:.10e}, {letter}label={{{}}},\n  {letter}tick={}, {letter}ticklabels={},\n",
        if axis.is_log { "log" } else { "normal" },
        axis.low,
        axis.high,
        if is_labelled { label(&shortened(&axis.label, room)) } else { String::new() },
        list(places),
        list(labels),
    )
}

fn frame(placed: &PlacedBlock, frame: &Frame, is_lowest: bool) -> String {
    let (x, y) = (&placed.x, &frame.panel.y);
    let coordinates = |points: &[(f64, f64)]| {
        points
            .iter()
            .map(|(across, up)| format!("({:.8e},{:.8e})", x.value(*across), y.value(*up)))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let plot = |options: &str, points: &[(f64, f64)]| {
        format!("\\addplot[{options}] coordinates {{{}}};\n", coordinates(points))
    };
    let mut text = format!(
        "\\begin{{axis}}[at={{({:.2}pt,{:.2}pt)}}, anchor=north west, scale only axis, width={:.2}pt, height={:.2}pt,\n{}{}  \
         scaled ticks=false, tick align=outside, tick pos=left, major tick length=2.5pt, clip=false,\n  \
         xlabel near ticks, ylabel near ticks, xlabel shift=-3pt, ylabel shift=-3pt]\n",
        frame.left,
        -frame.top,
        frame.width,
        frame.height,
        axis_options('x', x, frame.width, is_lowest),
        axis_options('y', y, frame.height + 6.0, true),
    );
    text.extend(frame.band.map(|(low, high)| plot(BAND, &[(0.0, low), (1.0, low), (1.0, high), (0.0, high)])));
    text.extend(
        frame
            .tiles
            .iter()
            .map(|(tile, corners)| plot(&format!("{}, fill, line width=0.3pt", colour(tile.colour)), corners)),
    );
    for (line, stretch) in &frame.stretches {
        text +=
            &plot(&format!("{}, {}", colour(placed.block.series[line.series].colour), stroke(line.stroke)), stretch);
    }
    for mark in &frame.marks {
        let bar = |(low, high)| {
            plot(&format!("{}, line width=0.8pt", colour(mark.symbol.colour)), &[(mark.at.0, low), (mark.at.0, high)])
        };
        text.extend(mark.bar.map(bar));
    }
    for alike in frame.marks.chunk_by(|left, right| left.symbol == right.symbol) {
        text += &plot(
            &format!("only marks, {}", symbol(alike[0].symbol)),
            &alike.iter().map(|mark| mark.at).collect::<Vec<_>>(),
        );
    }
    text + "\\end{axis}\n"
}

pub(crate) fn pgfplots(blocks: &[Block], width: Width) -> String {
    let mut text = format!(
        "% Needs \\usepackage{{pgfplots}}.\n\\begin{{tikzpicture}}[font=\\fontsize{{{FONT}}}{{{FONT}}}\\selectfont]\n"
    );
    for placed in &Page::new(blocks, width).blocks {
        for entry in &placed.legend {
            let at = |right: f64, up: f64| format!("({:.2}pt,{:.2}pt)", entry.x + right, up - entry.y);
            text += &match entry.swatch {
                Swatch::Symbol(drawn) => format!("\\draw[{}] plot coordinates {{{}}};\n", symbol(drawn), at(5.0, 0.0)),
                Swatch::Stroke(kind) => {
                    format!("\\draw[{}, {}] {} -- {};\n", colour(GREY), stroke(kind), at(0.0, 0.0), at(10.0, 0.0))
                }
                Swatch::Band => format!("\\path[{BAND}] {} rectangle {};\n", at(0.0, -3.0), at(10.0, 3.0)),
            };
            text +=
                &format!("\\node[anchor=mid west, inner sep=0] at {} {{{}}};\n", at(13.0, 0.0), escape(&entry.label));
        }
        text.extend(
            placed.frames.iter().enumerate().map(|(index, each)| frame(placed, each, index + 1 == placed.frames.len())),
        );
    }
    text + "\\end{tikzpicture}\n"
}
