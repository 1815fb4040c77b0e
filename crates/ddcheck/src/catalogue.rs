//! The built-in claims.

use crate::{Claim, Error};

const ENTRIES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

/// The ids of the built-in claims, in order.
pub fn ids() -> impl Iterator<Item = &'static str> {
    ENTRIES.iter().map(|(id, _)| *id)
}

pub(crate) fn text(id: &str) -> Option<&'static str> {
    ENTRIES.iter().find(|(known, _)| *known == id).map(|(_, text)| *text)
}

pub(crate) fn suggestion(id: &str) -> String {
    ddcheck_lang::suggestion(id, ids()).unwrap_or("`ddcheck list` shows the built-in claims".into())
}

fn known_text(id: &str) -> Result<&'static str, Error> {
    text(id).ok_or_else(|| Error::new(format!("`{id}` is no built-in claim; {}", suggestion(id))))
}

/// A built-in claim.
pub fn claim(id: &str) -> Result<Claim, Error> {
    Ok(Claim { locator: Some(id.into()), ..Claim::parse(id, known_text(id)?)? })
}

/// A built-in claim's TOML, with the formulas that it shares written out.
pub fn source(id: &str) -> Result<String, Error> {
    Ok(crate::claim::inline_includes(known_text(id)?))
}
