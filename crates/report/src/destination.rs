//! Writes a report into a folder, atomically, and never over someone else's file.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, str};

use ddcheck_verdict::record::{ClaimRecord, Record};
use rayon::prelude::*;

use crate::caption::caption;
use crate::figure::{self, Block, Width};
use crate::{html, latex, markdown, tidy};

/// Lists the files in a folder that ddcheck wrote, and so may replace.
const MANIFEST: &str = ".ddcheck-files";

/// A kind of file in a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// `results.json`.
    Json,
    /// `report.html`.
    Html,
    /// `report.md`.
    Markdown,
    /// `figures/*.svg`.
    Svg,
    /// `figures/*.pdf`.
    #[cfg(feature = "pdf")]
    Pdf,
    /// The pgfplots figure, its caption and the booktabs table.
    Latex,
    /// The points and the theory's curves.
    Csv,
}

impl Format {
    /// Every format, by its extension.
    pub const ALL: &[(&str, Format)] = &[
        ("json", Format::Json),
        ("html", Format::Html),
        ("md", Format::Markdown),
        ("svg", Format::Svg),
        #[cfg(feature = "pdf")]
        ("pdf", Format::Pdf),
        ("tex", Format::Latex),
        ("csv", Format::Csv),
    ];
}

/// Why a report was not written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file system refused.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// A file is in the way.
    #[error("{} was not written by ddcheck, which will not replace it; move it, or choose another folder", .0.display())]
    Foreign(PathBuf),
}

type Render = fn(&ClaimRecord, &[Block], Width) -> Result<Vec<u8>, String>;

/// The files of one claim; `*` is its stem.
const PER_CLAIM: &[(Format, &str, Render)] = &[
    (Format::Svg, "figures/*.svg", |claim, blocks, width| Ok(figure::svg::file(claim, blocks, width).into())),
    #[cfg(feature = "pdf")]
    (Format::Pdf, "figures/*.pdf", |claim, blocks, width| figure::pdf(&figure::svg::file(claim, blocks, width))),
    (Format::Latex, "figures/*.tex", |_, blocks, width| Ok(figure::pgfplots(blocks, width).into())),
    (Format::Latex, "figures/*.caption.tex", |claim, _, _| Ok((latex::escape(&caption(claim)) + "\n").into())),
    (Format::Latex, "tables/*.tex", |claim, _, _| Ok(latex::table(claim).into())),
    (Format::Csv, "tables/*.csv", |claim, _, _| Ok(tidy::points(claim))),
    (Format::Csv, "tables/*.curves.csv", |claim, _, _| Ok(tidy::curves(claim))),
];

const OVERALL: [(Format, &str); 3] =
    [(Format::Json, "results.json"), (Format::Html, "report.html"), (Format::Markdown, "report.md")];

/// A name for each claim's files that is safe on every system and in LaTeX, and is its own.
fn stems<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let stem = |id: &str| {
        let lower = id.to_lowercase();
        let words = lower
            .trim_end_matches(".toml")
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let joined = words.collect::<Vec<_>>().join("-");
        let base = if joined.is_empty() { "claim" } else { &joined[joined.len().saturating_sub(120)..] };
        (1..)
            .map(|count| if count == 1 { base.into() } else { format!("{base}-{count}") })
            .find(|stem| taken.insert(stem.clone()))
            .unwrap_or_default()
    };
    ids.map(stem).collect()
}

/// Where a report goes, and in which formats.
#[derive(Debug, Clone)]
pub struct Destination {
    /// The folder, which is made if need be.
    pub folder: PathBuf,
    /// The formats.
    pub formats: Vec<Format>,
    /// The width of the figures.
    pub width: Width,
}

impl Destination {
    fn per_claim(&self) -> impl Iterator<Item = &(Format, &str, Render)> {
        PER_CLAIM.iter().filter(|(format, ..)| self.formats.contains(format))
    }

    fn overall(&self) -> impl Iterator<Item = (Format, &'static str)> {
        OVERALL.into_iter().filter(|(format, _)| self.formats.contains(format))
    }

    /// Checks that the report of these claims can be written, which is best known before they run.
    pub fn check<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<(), Error> {
        self.claim_names(&stems(ids), None).map(drop)
    }

    /// The manifest with this report's names added. `record` may already lie there, as the input.
    fn claim_names(&self, stems: &[String], record: Option<&Record>) -> Result<BTreeSet<String>, Error> {
        let failed = |error| Error::Io(self.folder.clone(), error);
        fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder)).map_err(failed)?;
        let mut own: BTreeSet<String> =
            fs::read_to_string(self.folder.join(MANIFEST)).unwrap_or_default().lines().map(String::from).collect();
        let per_claim =
            stems.iter().flat_map(|stem| self.per_claim().map(move |(_, pattern, _)| pattern.replace('*', stem)));
        for name in self.overall().map(|(_, name)| name.to_owned()).chain(per_claim) {
            let path = self.folder.join(&name);
            let is_the_record =
                || record.is_some_and(|record| fs::read(&path).is_ok_and(|bytes| bytes == record.to_json().as_bytes()));
            if own.insert(name) && path.symlink_metadata().is_ok() && !is_the_record() {
                return Err(Error::Foreign(path));
            }
        }
        Ok(own)
    }

    fn write_file(&self, name: &str, contents: Result<Vec<u8>, String>) -> Result<(), Error> {
        let path = self.folder.join(name);
        let write = |folder: &Path| {
            fs::create_dir_all(folder)?;
            // Opening it ourselves gives it a plain file's permissions, not a temporary one's.
            let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
            file.write_all(&contents.map_err(io::Error::other)?)?;
            file.persist(&path).map(drop).map_err(|error| error.error)
        };
        write(path.parent().unwrap_or(&self.folder)).map_err(|error| Error::Io(path.clone(), error))
    }

    /// Writes the report. Each file appears whole or not at all, and none is removed.
    pub fn write(&self, record: &Record) -> Result<(), Error> {
        let stems = stems(record.claims.iter().map(|claim| claim.id.as_str()));
        let manifest: String = self.claim_names(&stems, Some(record))?.into_iter().map(|name| name + "\n").collect();
        self.write_file(MANIFEST, Ok(manifest.into()))?;
        let figures: Vec<Vec<Block>> = record.claims.par_iter().map(figure::blocks).collect();
        // The record comes first, since everything else can be made again from it.
        for (format, name) in self.overall() {
            let text = match format {
                Format::Html => html::report(record, &stems, &figures),
                Format::Markdown => markdown::report(record, &stems, self.formats.contains(&Format::Svg)),
                _ => record.to_json(),
            };
            self.write_file(name, Ok(text.into()))?;
        }
        (&record.claims, &stems, &figures).into_par_iter().try_for_each(|(claim, stem, blocks)| {
            self.per_claim().try_for_each(|(_, pattern, render)| {
                self.write_file(&pattern.replace('*', stem), render(claim, blocks, self.width))
            })
        })
    }
}
