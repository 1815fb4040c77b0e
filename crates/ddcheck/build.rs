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
    let (mut files, mut ids) = (Vec::new(), Vec::new());
    claim_files(&root, &mut files)?;
    for path in files {
        ids.push(path.strip_prefix(&root)?.with_extension("").to_string_lossy().replace('\\', "/"));
    }
    ids.sort();
    // Cargo keeps this output when the checkout moves, so it holds no absolute path.
    let line = |id| format!(r#"({id:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/formulas/{id}.toml"))),"#);
    let lines = ids.iter().map(line).collect::<Vec<_>>().join("\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("catalogue.rs"), format!("&[\n{lines}]"))?)
}
