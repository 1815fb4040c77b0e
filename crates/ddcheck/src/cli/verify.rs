//! `ddcheck verify`.

use std::time::Instant;

use ddcheck::{Claim, ClaimRecord, Error, Options, Record, Verdict};
use ddcheck_verdict::count;

use crate::arguments::Verify;
use crate::output::{print, report_error};
use crate::slurm::Slurm;
use crate::{Status, dry_run, progress, select};

/// With more claims than this, only the surprises get their tables.
const MOST_TABLES: usize = 5;

fn claims(arguments: &Verify) -> Vec<Result<Claim, Error>> {
    let claims = select::many(&arguments.claims, arguments.all);
    // A name that no claim has is a slip, and setting it on each says so.
    let is_known = |name: &str| claims.iter().flatten().any(|claim| claim.defines(name));
    let adjust = |claim: &Result<Claim, Error>| {
        let claim = arguments.run.adjust(claim.clone()?, |claim, name| claim.defines(name) || !is_known(name))?;
        Ok(arguments.budget.map(|budget| budget.as_secs_f64()).into_iter().fold(claim, Claim::budget))
    };
    claims.iter().map(adjust).collect()
}

fn summary(claims: &[ClaimRecord], faults: usize, seconds: f64) -> String {
    let count = |verdict| claims.iter().filter(|claim| claim.verdict == verdict).count();
    let counts = [Verdict::Confirmed, Verdict::Refuted, Verdict::Inconclusive]
        .map(|verdict| (count(verdict), verdict.to_string()));
    let counts = counts.into_iter().chain([(faults, "in error".into())]).filter(|(count, _)| *count > 0);
    let counts: Vec<String> = counts.map(|(count, what)| format!("{count} {what}")).collect();
    let surprises = match claims.iter().filter(|claim| !claim.is_as_expected()).count() + faults {
        0 => "all as expected".into(),
        surprises => format!("{surprises} not as expected"),
    };
    format!("{} in {seconds:.1} s: {surprises}\n", counts.join(", "))
}

fn options(arguments: &Verify) -> Result<Options, Error> {
    let mut options = arguments.run.sampling.start(arguments.store.as_deref().filter(|_| !arguments.dry_run))?;
    if let (Some(jobs), Some(store)) = (arguments.slurm, &arguments.store) {
        let words = arguments
            .sbatch
            .iter()
            .map(|text| shlex::split(text).ok_or_else(|| Error::new("--sbatch has an open quote")));
        options.cluster = Some(Box::new(Slurm {
            jobs,
            options: words.collect::<Result<Vec<_>, _>>()?.concat(),
            store: store.clone(),
        }));
    }
    Ok(options)
}

/// After a stop, a table of checks without trials would say nothing.
fn deserves_table(record: &ClaimRecord, options: &Options) -> bool {
    let is_unstarted = options.monitor.is_stopped() && record.checks.iter().all(|check| check.trials == 0);
    !record.is_as_expected() && !is_unstarted
}

pub fn verify(arguments: &Verify) -> Result<Status, Error> {
    let (start, options, claims) = (Instant::now(), options(arguments)?, claims(arguments));
    if arguments.dry_run {
        let workers = arguments.slurm.map_or(rayon::current_num_threads(), |jobs| jobs as usize);
        return dry_run::dry_run(&claims, &options, workers, arguments.json);
    }
    let destination = arguments
        .out
        .clone()
        .filter(|_| claims.iter().any(Result::is_ok))
        .map(|folder| arguments.layout.destination(folder));
    destination
        .iter()
        .try_for_each(|destination| destination.check(claims.iter().flatten().map(Claim::id)))
        .map_err(Error::new)?;
    let width = claims.iter().flatten().map(|claim| claim.id().chars().count()).max().unwrap_or(0);
    let mut records = Vec::new();
    for (number, claim) in (1..).zip(&claims) {
        let judge = |claim: &Claim| {
            let label = format!("[{number}/{}] {}", claims.len(), claim.id());
            progress::showing(Some(&label), &options.monitor, || claim.verify_with(&options))
        };
        let Ok(record) = claim.as_ref().map_err(Error::clone).and_then(judge).inspect_err(|error| report_error(error))
        else {
            continue;
        };
        if arguments.json {
            // The record stands alone on standard output.
        } else if arguments.verbose || claims.len() <= MOST_TABLES || deserves_table(&record, &options) {
            print(format!("{record}\n"))?;
        } else {
            print(format!("{:9}  {:width$}  {}\n", record.verdict, record.id, record.title))?;
        }
        records.push(record);
    }
    let (faults, record) = (claims.len() - records.len(), Record::new(records));
    if record.claims.is_empty() {
        return Ok(Status::BadInput);
    }
    print(if arguments.json {
        record.to_json()
    } else {
        summary(&record.claims, faults, start.elapsed().as_secs_f64())
    })?;
    if let Some(usage) = options.store.as_ref().filter(|_| !arguments.json).map(|store| store.usage()) {
        print(format!(
            "The store supplied {} values and took {} new ones.\n",
            count(usage.reused),
            count(usage.added)
        ))?;
    }
    if let Some(destination) = destination {
        destination.write(&record).map_err(Error::new)?;
        if !arguments.json {
            print(format!("The report is in {}\n", destination.folder.display()))?;
        }
    }
    let surprises = || record.claims.iter().filter(|claim| !claim.is_as_expected());
    Ok(match surprises().map(|claim| claim.verdict != Verdict::Inconclusive).max() {
        _ if faults > 0 => Status::BadInput,
        Some(true) => Status::Unexpected,
        Some(false) => Status::Inconclusive,
        None => Status::AsExpected,
    })
}
