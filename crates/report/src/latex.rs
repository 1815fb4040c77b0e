//! Text and tables for pdfLaTeX.

use ddcheck_verdict::record::ClaimRecord;

const GREEK: &str = "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho σsigma \
                     τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega";
const SIGNS: &str =
    "∞infty ≤le ≥ge →to ·cdot ×times ±pm √surd ≈approx ≠ne …ldots ‖Vert |vert \\backslash ~sim ᵀtop ⊥perp";
const RAISED: &str = "⁰0 ¹1 ²2 ³3 ⁴4 ⁵5 ⁶6 ⁷7 ⁸8 ⁹9 ⁻- ⁺+";
/// Beside ASCII, what pdfLaTeX sets in its default font encoding.
const LETTERS: &str =
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěĞğŁłŃńŇňŐőŒœŘřŚśŞşŠšŰűŹźŻżŽž–—‘’“”";

fn look_up(table: &'static str, character: char) -> Option<&'static str> {
    table.split(' ').find_map(|entry| entry.strip_prefix(character))
}

/// Text that sets as itself. A character that pdfLaTeX lacks is shown by its code.
pub(crate) fn escape(text: &str) -> String {
    let each = |character: char| match character {
        _ if character.is_whitespace() || character.is_control() => " ".into(),
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '<' | '>' => format!("${character}$"),
        // After a row's end, a bracket or a star would be read as an option.
        '[' | ']' | '*' => format!("{{{character}}}"),
        '^' => "\\textasciicircum{}".into(),
        '"' => "''".into(),
        '−' => "$-$".into(),
        _ => match (look_up(GREEK, character).or(look_up(SIGNS, character)), look_up(RAISED, character)) {
            (Some(command), _) => format!("$\\{command}$"),
            (_, Some(raised)) => format!("$^{{{raised}}}$"),
            _ if character.is_ascii() || LETTERS.contains(character) => character.into(),
            _ => format!("(U+{:04X})", u32::from(character)),
        },
    };
    text.chars().map(each).collect()
}

/// A booktabs table of every check.
pub(crate) fn table(claim: &ClaimRecord) -> String {
    let line = |cells: [String; 8]| {
        let cell = |(column, text): (usize, &String)| {
            escape(&if (1..6).contains(&column) && text != "-" { text.replace('-', "−") } else { text.clone() })
        };
        cells.iter().enumerate().map(cell).collect::<Vec<_>>().join(" & ") + " \\\\\n"
    };
    let rows: String = claim.checks.iter().map(|check| line(claim.row(check, 4))).collect();
    format!(
        "% Needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{llrrrrrl}}\n\\toprule\n{}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}\n",
        line(ClaimRecord::HEADINGS.map(String::from))
    )
}
