//! The report as one web page that needs no network.

use ddcheck_verdict::record::{ClaimRecord, Record};
use ddcheck_verdict::{Verdict, significant};
use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use crate::caption::caption;
use crate::figure::{Block, slider_values, svg};

const VERDICTS: [Verdict; 3] = [Verdict::Confirmed, Verdict::Refuted, Verdict::Inconclusive];
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

fn formula(lines: &[String]) -> Markup {
    let converter = LatexToMathML::new(MathCoreConfig::default()).ok();
    let typeset =
        |line: &str| Some(converter.as_ref()?.convert_with_local_state(line, MathDisplay::Block).ok()?.mathml);
    html! {
        @if !lines.is_empty() {
            div.formula.scrolls tabindex="0" role="group" aria-label="Formula" {
                @for line in lines {
                    @match typeset(line) {
                        Some(mathml) => (PreEscaped(mathml)),
                        None => pre { (line) },
                    }
                }
            }
        }
    }
}

fn badge(claim: &ClaimRecord) -> Markup {
    html! {
        span.badge.(claim.verdict) { (claim.verdict) }
        @if !claim.is_as_expected() { " " strong.surprise { "expected " (claim.expected) } }
        @else if claim.verdict == Verdict::Refuted { " " span.quiet { "as expected" } }
    }
}

/// One slider per swept name that is not on a horizontal axis. Its first stop shows all values.
fn sliders(claim: &ClaimRecord) -> Markup {
    html! {
        @for (index, name) in claim.swept.iter().enumerate() {
            @let values: Vec<String> = slider_values(claim, name).into_iter().map(|value| significant(value, 5)).collect();
            @if values.len() > 1 {
                label.slider {
                    (claim.symbol(name))
                    input type="range" min="-1" max=(values.len() - 1) value="-1" data-slider=(index) data-values=(values.join(" ")) aria-valuetext="all";
                    output { "all" }
                }
            }
        }
    }
}

fn figure(claim: &ClaimRecord, blocks: &[Block]) -> Markup {
    let others: Vec<Option<Block>> = blocks.iter().map(Block::with_other_scale).collect();
    let scale = |block: &Block| if block.has_log_values() { "log" } else { "linear" };
    html! {
        figure {
            div.controls {
                @if let Some((first, _)) = blocks.iter().zip(&others).find(|(_, other)| other.is_some()) {
                    label { input.log type="checkbox" checked[first.has_log_values()]; " log scale" }
                }
                (sliders(claim))
            }
            div.blocks {
                @for (block, other) in blocks.iter().zip(&others) {
                    @match other {
                        Some(other) => { (svg::inline(block, scale(block))) (svg::inline(other, &format!("{} unused", scale(other)))) }
                        None => (svg::inline(block, "")),
                    }
                }
            }
            p.readout aria-live="polite" { "Point at a marker, tap it, or use the arrow keys to read its values." }
            figcaption { (caption(claim)) }
        }
    }
}

fn section(claim: &ClaimRecord, stem: &str, blocks: &[Block]) -> Markup {
    html! {
        section id={ "claim-" (stem) } {
            h2 { (claim.title) }
            p { code { (claim.id) } " " (badge(claim)) }
            @for remark in claim.remarks() { p.remark { (remark) } }
            ul { @for statement in &claim.statements { li { (statement.text) "." } } }
            (formula(&claim.formula))
            @for rival in &claim.rivals { h3 { "Rival: " (rival.name) } (formula(&rival.formula)) }
            (figure(claim, blocks))
            details open[claim.checks.len() <= 12] {
                summary { "Table of the checks (" (claim.checks.len()) ")" }
                div.scrolls tabindex="0" role="group" aria-label="Checks" {
                    table.checks {
                        thead { tr { @for heading in ClaimRecord::HEADINGS { th scope="col" { (heading) } } } }
                        tbody { @for check in &claim.checks { tr title=[&check.reason] { @for cell in claim.row(check, 5) { td { (cell) } } } } }
                    }
                }
            }
            h3 { "Simulation: " (claim.model.name) @for engine in &claim.model.engines { ", " (engine) " engine" } }
            p { (claim.model.summary) }
            pre { @for (name, value) in &claim.parameters { (name) " = " (value) "\n" } "\n" (claim.model.code) }
            ul { @for convention in &claim.model.remarks() { li { (convention) } } }
            @if let Some(source) = &claim.source { h3 { "Source" } p { (source) } }
            h3 { "To repeat this run" }
            pre { (claim.command) }
            p { a href="#top" { "Back to the overview" } }
        }
    }
}

pub(crate) fn report(record: &Record, stems: &[String], figures: &[Vec<Block>]) -> String {
    let sections: Vec<Markup> = (&record.claims, stems, figures)
        .into_par_iter()
        .map(|(claim, stem, blocks)| section(claim, stem, blocks))
        .collect();
    let count = |verdict| record.claims.iter().filter(|claim| claim.verdict == verdict).count();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { "ddcheck report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main #top {
                h1 { "ddcheck report" }
                div.controls {
                    label { "Filter " input #search type="search" placeholder="id or title"; }
                    label { "Verdict " select #verdict {
                        option value="" { "any (" (record.claims.len()) ")" }
                        @for verdict in VERDICTS { option value=(verdict) { (verdict) " (" (count(verdict)) ")" } }
                        option value="unexpected" { "unexpected (" (record.claims.iter().filter(|claim| !claim.is_as_expected()).count()) ")" }
                    } }
                    output #shown {}
                }
                ul.overview {
                    @for ((claim, stem), blocks) in record.claims.iter().zip(stems).zip(figures) {
                        li data-verdict={ (claim.verdict) @if !claim.is_as_expected() { " unexpected" } } {
                            a href={ "#claim-" (stem) } {
                                @if let Some(block) = blocks.first() { (svg::thumbnail(block)) }
                                span {
                                    span.name { strong { (claim.title) } " " code { (claim.id) } }
                                    span { (badge(claim)) " " span.quiet { "· worst\u{a0}gap\u{a0}" (claim.worst_gap()) } }
                                }
                            }
                        }
                    }
                }
                @for section in sections { (section) }
                footer.quiet { "Made by ddcheck " (record.version) "." }
            } script { (PreEscaped(include_str!("page.js"))) } }
        }
    };
    page.0 + "\n"
}
