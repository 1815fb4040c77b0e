//! Claim files as cases of `cargo test`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use walkdir::{DirEntry, WalkDir};

use crate::{Claim, Error};

/// The `.toml` files under a folder, in order. Hidden entries, `target` folders and the manifests
/// of Rust and Python projects are passed over. Finding none is an error. A file or folder
/// that cannot be read is listed, so that loading it says why and the others still run.
pub fn claim_files(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let is_other = |name: &str| {
        name.starts_with('.') || ["target", "Cargo.toml", "rustfmt.toml", "pyproject.toml"].contains(&name)
    };
    let is_kept = |entry: &DirEntry| entry.depth() == 0 || !is_other(&entry.file_name().to_string_lossy());
    let entries = WalkDir::new(&folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_kept);
    let is_claim = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let file = |entry: walkdir::Result<DirEntry>| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_claim(entry.path())).then(|| entry.into_path()),
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => {
            error.path().filter(|path| is_claim(path) || path.is_dir() || error.depth() == 0).map(Path::to_owned)
        }
    };
    let files: Vec<PathBuf> = entries.filter_map(file).collect();
    if files.is_empty() {
        Err(Error::new(format!("{} holds no claim file", folder.as_ref().display())))
    } else {
        Ok(files)
    }
}

/// The `main` of a test target with `harness = false`: each claim file is one test, which passes
/// only on its expected verdict. Slow claims run under `cargo test -- --include-ignored`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     ddcheck::test_folder("claims")
/// }
/// ```
pub fn test_folder(folder: impl AsRef<Path>) -> ExitCode {
    let test = |path: PathBuf| {
        let name = path.strip_prefix(&folder).unwrap_or(&path).with_extension("").to_string_lossy().replace('\\', "/");
        let claim = Claim::load(&path);
        let is_slow = claim.as_ref().is_ok_and(Claim::is_slow);
        let run = move || match claim?.verify()? {
            record if record.is_as_expected() => Ok(()),
            record => Err(format!("the claim is {}, not {}\n{record}", record.verdict, record.expected).into()),
        };
        Trial::test(name, run).with_ignored_flag(is_slow)
    };
    let tests = match claim_files(&folder) {
        Ok(files) => files.into_iter().map(test).collect(),
        Err(error) => vec![Trial::test("claims", || Err(error.into()))],
    };
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}
