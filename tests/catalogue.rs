//! One test for each file in `formulas/`, and one that it has power: its formulas, once moved, are
//! refuted. A known-false claim has a control instead: once mended as `controls.toml` says, it is confirmed.

use std::collections::BTreeMap;
use std::process::ExitCode;

use ddcheck::record::CheckRecord;
use ddcheck::{Claim, Options, Store, Verdict, catalogue};
use libtest_mimic::{Arguments, Failed, Trial};
use serde::Deserialize;

/// One entry of `controls.toml`, which explains the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Control {
    mend: Option<BTreeMap<String, String>>,
    claim: Option<String>,
    none: Option<String>,
    #[serde(default)]
    slow: bool,
}

/// By the id of their claim.
fn controls() -> BTreeMap<String, Control> {
    let families: BTreeMap<String, BTreeMap<String, Control>> = toml::from_str(include_str!("controls.toml")).unwrap();
    let with_ids = |(family, controls): (String, BTreeMap<String, Control>)| {
        controls.into_iter().map(move |(name, control)| (format!("{family}/{name}"), control))
    };
    families.into_iter().flat_map(with_ids).collect()
}

fn confirm_mended(id: &str, replacements: &BTreeMap<String, String>) -> Result<(), Failed> {
    let mut text = std::fs::read_to_string(format!("{}/formulas/{id}.toml", env!("CARGO_MANIFEST_DIR")))?;
    for (error, mended) in replacements {
        if text.matches(error).count() != 1 {
            return Err(format!("`{error}` must occur once in the claim").into());
        }
        text = text.replace(error, mended);
    }
    let record = Claim::parse(id, &text)?.verify()?;
    if record.verdict == Verdict::Confirmed { Ok(()) } else { Err(format!("once mended:\n{record}").into()) }
}

fn test_of_control(id: String, control: Option<Control>) -> Trial {
    let is_slow = control.as_ref().is_some_and(|control| control.slow);
    let name = format!("mended/{id}");
    let run = move || {
        if catalogue::claim(&id)?.expected() != Verdict::Refuted {
            return Err("only a known-false claim has a control".into());
        }
        match control {
            Some(Control { mend: Some(replacements), claim: None, none: None, .. }) => {
                confirm_mended(&id, &replacements)
            }
            Some(Control { mend: None, claim: Some(twin), none: None, .. }) => {
                match catalogue::claim(&twin)?.expected() {
                    Verdict::Confirmed => Ok(()),
                    _ => Err(format!("{twin} is no true claim").into()),
                }
            }
            Some(Control { mend: None, claim: None, none: Some(_), .. }) => Ok(()),
            _ => Err("give the claim one of `mend`, `claim` and `none` in tests/controls.toml".into()),
        }
    };
    Trial::test(name, run).with_ignored_flag(is_slow)
}

/// One for each known-false claim, and for each control that has none.
fn tests_of_controls() -> Vec<Trial> {
    let is_false = |id: &&str| catalogue::claim(id).is_ok_and(|claim| claim.expected() == Verdict::Refuted);
    let mut all: BTreeMap<String, _> = catalogue::ids().filter(is_false).map(|id| (id.into(), None)).collect();
    all.extend(controls().into_iter().map(|(id, control)| (id, Some(control))));
    all.into_iter().map(|(id, control)| test_of_control(id, control)).collect()
}

/// The verdict is asserted first, so accepting a snapshot can never make a wrong one pass.
fn verify(claim: &Claim) -> Result<(), Failed> {
    let mut record = claim.verify()?;
    if !record.is_as_expected() {
        return Err(format!("the claim is {}, not {}\n{record}", record.verdict, record.expected).into());
    }
    // What an absolute tolerance lets pass as zero is round-off, which differs from one processor to the next.
    let is_round_off = |check: &CheckRecord| check.theory == 0.0 && check.estimate.abs() < 1e-3 * check.accept_high;
    for check in record.checks.iter_mut().filter(|check| check.accept_high.is_finite() && is_round_off(check)) {
        (check.estimate, check.low, check.high) = (0.0, 0.0, 0.0);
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
    let tests = catalogue::ids().flat_map(tests_of).chain(tests_of_controls());
    libtest_mimic::run(&Arguments::from_args(), tests.collect()).exit_code()
}
