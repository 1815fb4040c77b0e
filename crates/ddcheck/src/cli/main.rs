//! The `ddcheck` command.

mod arguments;
mod complexity;
mod dry_run;
mod explore;
mod output;
mod progress;
mod scaffold;
mod select;
mod session;
mod simulate;
mod slurm;
mod verify;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use ddcheck::{Error, Record, Verdict, catalogue};

use arguments::Command;
use output::{print, report_error};

/// The system's allocator hands each large matrix back, and the next trial pays for fresh pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MAX_RECORD_BYTES: u64 = 1 << 29;

/// The exit statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    AsExpected = 0,
    Unexpected = 1,
    BadInput = 2,
    Inconclusive = 3,
}

fn main() -> ExitCode {
    let status = run(Command::parse()).unwrap_or_else(|error| {
        report_error(&error);
        if error.is_stop() { Status::Inconclusive } else { Status::BadInput }
    });
    ExitCode::from(status as u8)
}

fn run(command: Command) -> Result<Status, Error> {
    match command {
        Command::Verify(arguments) => return verify::verify(&arguments),
        Command::Simulate(arguments) => return simulate::simulate(&arguments),
        Command::Explore(arguments) => return explore::explore(arguments),
        Command::Complexity(arguments) => return complexity::complexity(arguments).map(|()| Status::AsExpected),
        Command::Diff { old, new } => return diff(&read_record(&old)?, &read_record(&new)?),
        Command::List => print(list()?)?,
        Command::Show { id } => print(catalogue::source(&id)?)?,
        Command::Schema => print(ddcheck::schema())?,
        Command::Completions { shell } => print(completions(shell))?,
        Command::New { file } => print(scaffold::new_claim(&file)?)?,
        Command::Init { dir, git } => print(scaffold::new_crate(&dir, git.as_deref())?)?,
        Command::Report { results, out, layout } => {
            layout.destination(out.clone()).write(&read_record(&results)?).map_err(Error::new)?;
            print(format!("The report is in {}\n", out.display()))?
        }
    };
    Ok(Status::AsExpected)
}

fn list() -> Result<String, Error> {
    let width = catalogue::ids().map(str::len).max().unwrap_or(0);
    let line = |id| {
        let claim = catalogue::claim(id)?;
        let notes = [(claim.expected() == Verdict::Refuted, " (known false)"), (claim.is_slow(), " (slow)")];
        let notes: String = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note).collect();
        Ok(format!("{id:width$}  {}{notes}\n", claim.title()))
    };
    catalogue::ids().map(line).collect()
}

fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "ddcheck", &mut script);
    script
}

fn read_record(path: &Path) -> Result<Record, Error> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::new(format!("cannot read {}: {cause}", path.display()));
    let mut source = File::open(path).map_err(|error| unreadable(&error))?.take(MAX_RECORD_BYTES + 1);
    let text = std::io::read_to_string(&mut source).map_err(|error| unreadable(&error))?;
    if source.limit() == 0 {
        return Err(unreadable(&"a result record may have at most 512 MiB"));
    }
    Record::from_json(&text).map_err(|error| unreadable(&error))
}

fn diff(old: &Record, new: &Record) -> Result<Status, Error> {
    let differences = ddcheck_report::differences(old, new);
    print(differences.iter().map(|difference| format!("{difference}\n")).collect::<String>())?;
    if differences.iter().any(|difference| difference.matters) {
        return Ok(Status::Unexpected);
    }
    print("No verdict or theory value changed, and no estimate moved by more than chance.\n")?;
    Ok(Status::AsExpected)
}
