//! From the words on the command line to claims.

use std::path::Path;

use ddcheck::{Claim, Error, catalogue, claim_files};

use crate::output::report_error;

/// A file, or else a built-in id.
pub fn one(word: &str) -> Result<Claim, Error> {
    if Path::new(word).exists() || word.contains('.') { Claim::load(word) } else { catalogue::claim(word) }
}

/// The claims under a folder or an id prefix, or `None` if the word names one claim.
fn group(word: &str) -> Option<Vec<Result<Claim, Error>>> {
    if Path::new(word).is_dir() {
        return Some(
            claim_files(word).map_or_else(|error| vec![Err(error)], |files| files.iter().map(Claim::load).collect()),
        );
    }
    let ids: Vec<&str> = catalogue::ids().filter(|id| id.starts_with(word)).collect();
    (!ids.is_empty() && !ids.contains(&word) && !Path::new(word).exists())
        .then(|| ids.into_iter().map(catalogue::claim).collect())
}

/// A slow claim is taken if it is named by itself, or with `all`. One bad file hides no other.
pub fn many(words: &[String], all: bool) -> Vec<Result<Claim, Error>> {
    let (everything, mut claims, mut skipped) = ([String::new()], Vec::new(), 0);
    for word in if words.is_empty() { &everything } else { words } {
        let Some(group) = group(word) else {
            claims.push(one(word));
            continue;
        };
        let (slow, taken): (Vec<_>, _) =
            group.into_iter().partition(|claim| !all && claim.as_ref().is_ok_and(Claim::is_slow));
        skipped += slow.len();
        claims.extend(taken);
    }
    if claims.is_empty() {
        claims.push(Err(Error::new("all of these claims are marked slow; add --all")));
    } else if skipped > 0 && !words.is_empty() {
        report_error(&format!("note: slow claims left out: {skipped}; --all includes them"));
    }
    claims
}
