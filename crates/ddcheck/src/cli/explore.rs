//! `ddcheck explore`.

use std::fs;
use std::path::{Path, PathBuf};

use ddcheck::{Error, Exploration, Record};

use crate::arguments::Explore;
use crate::output::print;
use crate::scaffold::{create, quoted};
use crate::{Status, progress};

/// The user may have edited an earlier study, so none is ever replaced.
fn unused_path(folder: &Path) -> PathBuf {
    let name = |count| if count == 1 { "study.toml".into() } else { format!("study-{count}.toml") };
    let mut paths = (1..).map(|count: u32| folder.join::<String>(name(count)));
    paths.find(|path| path.symlink_metadata().is_err()).expect("the names do not end")
}

pub fn explore(arguments: Explore) -> Result<Status, Error> {
    let Explore { file, target, sweep, rows, columns, drop, missing, json, out, layout, sampling } = arguments;
    fs::metadata(&file).map_err(|error| Error::new(format!("cannot read {}: {error}", file.display())))?;
    let (options, exploration) =
        (sampling.start(None)?, Exploration { file, target, sweep, rows, columns, drop, missing });
    let path = out.as_deref().map_or("study.toml".into(), unused_path);
    let destination = out.map(|folder| layout.destination(folder));
    destination.iter().try_for_each(|destination| destination.check(path.to_str().into_iter())).map_err(Error::new)?;

    let study = progress::showing(Some("explore"), &options.monitor, || exploration.run(&path, &options))?;
    let status = if options.monitor.is_stopped() { Status::Inconclusive } else { Status::AsExpected };
    let (record, mut text) = (Record::new(vec![study.record]), study.summary);
    match destination {
        Some(destination) => {
            create(&path, &study.claim)?;
            destination.write(&record).map_err(Error::new)?;
            let folder = destination.folder.display();
            text += &format!("The report is in {folder}. Repeat the study with: ddcheck verify {}\n", quoted(&path));
        }
        None => text += "Add --out DIR for the figures, and for a claim file that repeats the study.\n",
    }
    print(if json { record.to_json() } else { text }).map(|_| status)
}
