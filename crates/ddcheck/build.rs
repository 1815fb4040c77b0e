//! Embeds `formulas/`, so that the installed program carries its catalogue.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn claim_files(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            claim_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            files.push(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=formulas");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("formulas");
    let (mut files, mut entries) = (Vec::new(), Vec::new());
    claim_files(&root, &mut files)?;
    for path in files {
        entries.push((path.strip_prefix(&root)?.with_extension("").to_string_lossy().replace('\\', "/"), path));
    }
    entries.sort();
    let lines: String = entries.iter().map(|(id, path)| format!("({id:?}, include_str!({path:?})),\n")).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("catalogue.rs"), format!("&[\n{lines}]"))?)
}
