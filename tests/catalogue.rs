//! One test for each file in `formulas/`, and one that all of them have power.

use std::process::ExitCode;

use ddcheck::{Claim, catalogue};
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

fn refute_mutants(claims: &[Claim]) -> Result<(), Failed> {
    let confirmed = claims.iter().filter(|claim| claim.expected() == ddcheck::Verdict::Confirmed);
    let mutants: Vec<Claim> = confirmed.flat_map(Claim::mutants).collect();
    let records = mutants.iter().map(Claim::verify).collect::<Result<Vec<_>, _>>()?;
    let survivors: String = records.iter().filter(|record| !record.is_as_expected()).map(ToString::to_string).collect();
    println!("{} mutants", mutants.len());
    if survivors.is_empty() && !mutants.is_empty() { Ok(()) } else { Err(format!("not refuted:\n{survivors}").into()) }
}

fn main() -> ExitCode {
    let case = |id| match catalogue::claim(id) {
        Ok(claim) => {
            let is_slow = claim.is_slow();
            Trial::test(id, move || verify(&claim)).with_ignored_flag(is_slow)
        }
        Err(error) => Trial::test(id, move || Err(error.into())),
    };
    let mut tests: Vec<Trial> = catalogue::ids().map(case).collect();
    let (slow, quick): (Vec<Claim>, _) = catalogue::ids().flat_map(catalogue::claim).partition(Claim::is_slow);
    tests.push(Trial::test("every_moved_formula_is_refuted", move || refute_mutants(&quick)));
    tests.push(
        Trial::test("every_moved_slow_formula_is_refuted", move || refute_mutants(&slow)).with_ignored_flag(true),
    );
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}
