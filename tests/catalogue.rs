//! One test for each file in `formulas/`, and one that it has power: its formulas, once moved, are refuted.

use std::process::ExitCode;

use ddcheck::{Claim, Options, Store, Verdict, catalogue};
use libtest_mimic::{Arguments, Failed, Trial};

/// The verdict is asserted first, so accepting a snapshot can never make a wrong one pass.
fn verify(claim: &Claim) -> Result<(), Failed> {
    let record = claim.verify()?;
    if !record.is_as_expected() {
        return Err(format!("the claim is {}, not {}\n{record}", record.verdict, record.expected).into());
    }
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(claim.id().replace('/', "-"), record.table(4));
    });
    Ok(())
}

/// The mutants differ in the theory alone, so they share their trials.
fn refute_mutants(mutants: &[Claim]) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(folder.path(), |notice| panic!("{notice}"))?;
    let options = Options { store: Some(store.into()), ..Options::default() };
    let records = mutants.iter().map(|mutant| mutant.verify_with(&options)).collect::<Result<Vec<_>, _>>()?;
    let survivors: String = records.iter().filter(|record| !record.is_as_expected()).map(ToString::to_string).collect();
    if survivors.is_empty() { Ok(()) } else { Err(format!("not refuted:\n{survivors}").into()) }
}

fn tests_of(id: &str) -> Vec<Trial> {
    let claim = match catalogue::claim(id) {
        Ok(claim) => claim,
        Err(error) => return vec![Trial::test(id, move || Err(error.into()))],
    };
    let (is_slow, mutants) = (claim.is_slow(), claim.mutants());
    let has_mutants = claim.expected() == Verdict::Confirmed && !mutants.is_empty();
    let moved = has_mutants.then(|| Trial::test(format!("moved/{id}"), move || refute_mutants(&mutants)));
    let tests = [Trial::test(id, move || verify(&claim))].into_iter().chain(moved);
    tests.map(|test| test.with_ignored_flag(is_slow)).collect()
}

fn main() -> ExitCode {
    libtest_mimic::run(&Arguments::from_args(), catalogue::ids().flat_map(tests_of).collect()).exit_code()
}
