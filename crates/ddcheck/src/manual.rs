//! The pages of the manual that are generated from the tables in the code.

use ddcheck_model::{FAMILIES, Fallback, Kind};

use crate::{Error, catalogue, language};

fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    line(headings.map(String::from)) + &"|---".repeat(N) + "|\n" + &rows.into_iter().map(line).collect::<String>()
}

/// Every function of the language.
pub fn functions() -> String {
    let group = |(heading, builtins): &(&str, &[ddcheck_lang::Builtin])| {
        let rows = builtins.iter().map(|builtin| [format!("`{}`", builtin.signature), builtin.summary.into()]);
        format!("\n### {heading}\n\n{}", table(["Function", "Gives"], rows))
    };
    language::SETUP.groups().iter().map(group).collect()
}

/// Every built-in model.
pub fn models() -> String {
    let model = |family: &ddcheck_model::Family| {
        let keys = family.keys.iter().map(|key| {
            let default = match (key.fallback, key.kind) {
                (_, Kind::Choice(words)) => format!("**`\"{}\"`**, `\"{}\"`", words[0], words[1..].join("\"`, `\"")),
                (Fallback::Number(number), _) => number.to_string(),
                (Fallback::SameAs(other), _) => format!("`{other}`"),
                (Fallback::Absent, _) => "none".into(),
                _ => "required".into(),
            };
            [format!("`{}`", key.name), default, key.meaning.into()]
        });
        let quantities = family.quantities.iter().map(|(name, meaning)| [format!("`{name}`"), meaning.to_string()]);
        let (keys, quantities) =
            (table(["Key", "Default", "Meaning"], keys), table(["Quantity", "Meaning"], quantities));
        format!(
            "\n## `[simulate.{}]`\n\n{}\n\n{keys}\n{quantities}\n- {}\n",
            family.name,
            family.summary,
            family.conventions.join("\n- ")
        )
    };
    FAMILIES.map(model).concat()
}

/// Every built-in claim.
pub fn claims() -> Result<String, Error> {
    let row = |id| {
        let claim = catalogue::claim(id)?;
        let sizes = if claim.limit.is_some() { "limit" } else { "exact" };
        let expected = format!("{}{}", claim.expected, if claim.slow { " (slow)" } else { "" });
        Ok([format!("[`{id}`](../formulas/{id}.toml)"), claim.title, sizes.into(), expected])
    };
    Ok(format!(
        "\n{}",
        table(["Id", "Claim", "Sizes", "Expected"], catalogue::ids().map(row).collect::<Result<Vec<_>, Error>>()?)
    ))
}
