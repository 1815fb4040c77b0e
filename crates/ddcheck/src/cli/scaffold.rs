//! `ddcheck new` and `ddcheck init`. Neither ever replaces a file.

use std::fs;
use std::io::Write;
use std::path::Path;

use ddcheck::Error;

const CLAIM: &str = include_str!("templates/claim.toml");

pub fn create(path: &Path, text: &str) -> Result<(), Error> {
    let created = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::File::create_new(path));
    created
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| Error::new(format!("cannot create {}: {error}", path.display())))
}

pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into()
}

pub fn new_claim(path: &Path) -> Result<String, Error> {
    create(path, CLAIM)?;
    Ok(format!("Wrote a claim. Judge it with: ddcheck verify {}\n", quoted(path)))
}

pub fn new_crate(folder: &Path, git: Option<&str>) -> Result<String, Error> {
    let built_from = env!("CARGO_MANIFEST_DIR");
    let (key, value) = match git {
        Some(url) => ("git", url),
        None if Path::new(built_from).join("Cargo.toml").exists() => ("path", built_from),
        None => ("version", env!("CARGO_PKG_VERSION")),
    };
    let source = format!("{key} = {}", toml::Value::from(value));
    let files = [
        ("Cargo.toml", include_str!("templates/manifest.txt").replace("SOURCE", &source)),
        ("claims/example.toml", format!("#:schema ../claim.schema.json\n{CLAIM}")),
        ("claim.schema.json", ddcheck::schema()),
        ("tests/claims.rs", "fn main() -> std::process::ExitCode {\n    ddcheck::test_folder(\"claims\")\n}\n".into()),
    ];
    if let Some(path) = files.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::new(format!("{} already exists; choose another folder", path.display())));
    }
    files.iter().try_for_each(|(name, text)| create(&folder.join(name), text))?;
    if !folder.join(".gitignore").exists() {
        create(&folder.join(".gitignore"), "/target\n")?;
    }
    Ok(format!(
        "Made a crate in which each file in claims/ is a test. It takes ddcheck from {source}.\nRun: cd {} && cargo test\n",
        quoted(folder)
    ))
}
