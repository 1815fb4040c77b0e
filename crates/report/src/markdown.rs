//! The report as Markdown, for a code host.

use ddcheck_verdict::record::{ClaimRecord, Record};

use crate::caption::caption;

fn escape(text: &str) -> String {
    let each = |character: char| match character {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '$' | '~' | '!' => format!("\\{character}"),
        _ if character.is_control() => " ".into(),
        _ => character.to_string(),
    };
    text.chars().map(each).collect()
}

/// The fence is longer than any that the code could hold.
fn fenced(language: &str, code: &str) -> String {
    let fence = "`".repeat(code.split(|character| character != '`').map(str::len).fold(2, usize::max) + 1);
    format!("{fence}{language}\n{code}\n{fence}\n\n")
}

fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().map(|cell| format!("| {} ", cell.as_ref())).collect::<String>() + "|\n"
}

fn section(claim: &ClaimRecord, stem: &str, has_figure: bool) -> String {
    let mut text = format!("## {stem}\n\n### {}\n\n", escape(&claim.title));
    text.extend(claim.remarks().iter().map(|remark| escape(remark) + "\n\n"));
    text.extend(claim.statements.iter().map(|statement| format!("- {}.\n", escape(&statement.text))));
    text += "\n";
    if !claim.formula.is_empty() {
        text += &fenced("math", &format!("\\begin{{aligned}}\n&{}\n\\end{{aligned}}", claim.formula.join(" \\\\\n&")));
    }
    if has_figure {
        text += &format!(
            "![The figure of {}](figures/{stem}.svg)\n\nFigure: {}\n\n",
            escape(&claim.id),
            escape(&caption(claim))
        );
    }
    text += &(row(ClaimRecord::HEADINGS) + "|---|---|--:|--:|--:|--:|--:|---|\n");
    text.extend(claim.checks.iter().map(|check| row(claim.row(check, 5).map(|cell| escape(&cell)))));
    let engines = claim.model.engines.iter().map(|engine| format!(", {engine} engine")).collect::<String>();
    text += &format!(
        "\n**Simulation** ({}). {}\n\n",
        escape(&(claim.model.name.clone() + &engines)),
        escape(&claim.model.summary)
    );
    let parameters = claim.parameters.iter().map(|(name, value)| format!("{name} = {value}\n")).collect::<String>();
    text += &fenced("text", format!("{parameters}\n{}", claim.model.code).trim());
    text.extend(claim.model.remarks().iter().map(|convention| format!("- {}\n", escape(convention))));
    text.extend(claim.source.as_ref().map(|source| format!("\nSource: {}\n", escape(source))));
    text + "\n" + &fenced("sh", &claim.command)
}

/// `stems` name the files of each claim.
pub(crate) fn report(record: &Record, stems: &[String], has_figures: bool) -> String {
    let overview = record.claims.iter().zip(stems).map(|(claim, stem)| {
        let link = format!("[{}](#{stem})", escape(&claim.id));
        row([link, escape(&claim.title), claim.verdict.to_string(), claim.expected.to_string(), claim.worst_gap()])
    });
    let sections = record.claims.iter().zip(stems).map(|(claim, stem)| section(claim, stem, has_figures));
    format!(
        "# ddcheck report\n\n{}|---|---|---|---|--:|\n{}\n{}Made by ddcheck {}.\n",
        row(["Claim", "Title", "Verdict", "Expected", "Worst gap"]),
        overview.collect::<String>(),
        sections.collect::<String>(),
        escape(&record.version),
    )
}
