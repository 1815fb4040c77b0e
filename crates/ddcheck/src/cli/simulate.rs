//! `ddcheck simulate`.

use ddcheck::{Claim, Error, Fidelity, Options, Round, Shard};

use crate::arguments::Simulate;
use crate::output::{goes_to_terminal, print, report_error};
use crate::{Status, progress, select};

/// Returns false if the run was stopped; a reader that goes away has all that it wants.
fn print_trials(claim: &Claim, arguments: &Simulate, options: &Options) -> Result<bool, Error> {
    let (fidelity, mut last_write) = (if arguments.averaged { Fidelity::Mean } else { Fidelity::Law }, Ok(true));
    let write = |text: &[u8]| {
        last_write = print(text);
        last_write == Ok(true)
    };
    // A bar would garble rows that go to the same terminal.
    let label = (!goes_to_terminal()).then_some(claim.id());
    let is_whole =
        progress::showing(label, &options.monitor, || claim.simulate(options, arguments.trials, fidelity, write))?;
    Ok(!last_write? || is_whole)
}

fn store_trials(claim: &Claim, arguments: &Simulate, options: &Options) -> Result<bool, Error> {
    let shard = arguments.shard.unwrap_or(Shard::WHOLE);
    if arguments.round {
        let round: Round = serde_json::from_reader(std::io::stdin()).map_err(Error::new)?;
        return claim.run_round(options, &round, shard);
    }
    progress::showing(Some(claim.id()), &options.monitor, || claim.run_shard(options, arguments.trials, shard))
}

pub fn simulate(arguments: &Simulate) -> Result<Status, Error> {
    let claim = arguments.run.adjust(select::one(&arguments.claim)?, |_, _| true)?;
    let options = arguments.run.sampling.start(arguments.store.as_deref())?;
    let run = if options.store.is_some() { store_trials } else { print_trials };
    if run(&claim, arguments, &options)? {
        return Ok(Status::AsExpected);
    }
    report_error(&"the run was interrupted, or reached its time limit, before the last trial");
    Ok(Status::Inconclusive)
}
