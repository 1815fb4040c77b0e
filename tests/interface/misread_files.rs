//! Files of trials that would be misread if each row were taken at its face value.

use ddcheck::rand::{RngExt, SeedableRng};
use ddcheck::{Claim, ClaimRecord, Generator, Verdict};
use rand_distr::StandardNormal;

use crate::sandbox::Sandbox;

fn normals(seed: u64, count: usize) -> Vec<f64> {
    let mut generator = Generator::seed_from_u64(seed);
    (0..count).map(|_| generator.sample(StandardNormal)).collect()
}

/// A header, and rows made from their number and a standard normal.
fn table(header: &str, rows: usize, row: impl Fn(usize, f64) -> String) -> String {
    let lines = normals(1, rows).into_iter().enumerate().map(|(index, normal)| row(index, normal) + "\n");
    format!("{header}\n{}", lines.collect::<String>())
}

/// `keys` go in `[simulate]`, and `check` in the only `[[check]]`. The tolerance is 2%.
fn judge(file: &str, keys: &str, check: &str) -> Result<ClaimRecord, String> {
    let sandbox = Sandbox::new();
    let claim = format!("tolerance = 0.02\n[simulate]\nfile = 'runs.csv'\n{keys}\n[[check]]\n{check}");
    sandbox.write("runs.csv", file).write("claim.toml", claim);
    Claim::load(sandbox.path("claim.toml")).and_then(|claim| claim.verify()).map_err(|error| error.to_string())
}

#[track_caller]
fn verdict(file: &str, keys: &str, check: &str) -> Verdict {
    judge(file, keys, check).unwrap().verdict
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "no {part:?} in {}", text.to_string());
}

/// The line of a refusal that sets this key.
#[track_caller]
fn advice(refusal: &str, key: &str) -> String {
    let line = refusal.lines().map(str::trim).find(|line| line.starts_with(&format!("{key} = ")));
    line.unwrap_or_else(|| panic!("no `{key}` in {refusal}")).into()
}

#[test]
fn empty_rows_are_failed_runs_until_they_are_dropped() {
    for (header, filler, empty) in [("risk", "", ""), ("risk", "", "\"\""), ("risk,other", ",7", ",")] {
        let row =
            |index, normal| if index % 10 == 3 { empty.into() } else { format!("{}{filler}", 1.0 + 0.05 * normal) };
        let file = table(header, 1000, row);
        let record = judge(&file, "", "equals = 1").unwrap();
        assert_eq!(record.verdict, Verdict::Inconclusive);
        assert_has(record, "100 rows have no finite value, the first on line 5");
        let record = judge(&file, "failed = 'drop'", "equals = 1").unwrap();
        assert_eq!((record.verdict, record.checks[0].trials), (Verdict::Confirmed, 900));
        assert_has(record, "given success: 100 of the 1,000 rows failed");
    }
    let file = table("n,risk", 100, |index, normal| format!("{},{}", index % 2, [normal, f64::NAN][index % 2]));
    assert_has(judge(&file, "by = ['n']\nfailed = 'drop'", "equals = 1").unwrap_err(), "every row at n = 1 has failed");
}

#[test]
fn grouped_thousands_are_read_or_refused() {
    let grouped = |count: f64| match count.round() as u32 {
        count @ 1000.. => format!("\"{},{:03}\"", count / 1000, count % 1000),
        count => count.to_string(),
    };
    let around = |mean: f64| table("risk", 500, |_, normal| grouped(mean + 50.0 * normal));
    assert_eq!(verdict(&around(1050.0), "", "equals = 1050"), Verdict::Confirmed);
    assert_has(judge(&around(1500.0), "", "equals = 1500").unwrap_err(), "decimals or thousands");
}

#[test]
fn rounding_neither_refutes_nor_confirms() {
    let printed = |decimals: usize, deviation: f64| {
        table("risk", 2000, |_, normal| format!("{:.decimals$}", 0.0124 + deviation * normal))
    };
    for check in ["equals = 0.0124", "equals = 0.012", "statistic = 'median'\nequals = 0.012", "at_least = 0.0124"] {
        for deviation in [1e-5, 1e-4] {
            assert_has(judge(&printed(3, deviation), "", check).unwrap(), "too few digits");
        }
    }
    assert_eq!(verdict(&printed(3, 1e-5), "", "equals = 0.014"), Verdict::Refuted);
    assert_eq!(verdict(&printed(6, 1e-5), "", "equals = 0.0124"), Verdict::Confirmed);
    // Scatter averages the rounding out of a mean, though not out of a median.
    let scattered = table("risk", 20_000, |_, normal| format!("{:.3}", 0.0124 + 2e-3 * normal));
    assert_eq!(verdict(&scattered, "", "equals = 0.0124"), Verdict::Confirmed);
    assert_eq!(verdict(&scattered, "", "statistic = 'median'\nequals = 0.0124"), Verdict::Inconclusive);
    // Counts are exact.
    let counts = table("risk", 2000, |_, normal| format!("{}", 3 + u8::from(normal > 2.0)));
    assert_eq!(verdict(&counts, "", "statistic = 'median'\nequals = 3"), Verdict::Confirmed);
}

#[test]
fn rounding_decides_no_shape_share_or_identity() {
    let rising = table("n,risk", 4000, |index, normal| {
        format!("{},{:.3}", 1 + index % 2, 0.0121 + 2e-4 * (index % 2) as f64 + 1e-5 * normal)
    });
    assert_eq!(verdict(&rising, "by = ['n']", "increasing = 'n'"), Verdict::Inconclusive);
    assert_eq!(verdict(&rising, "by = ['n']", "exponent = { along = 'n', equals = 0.0236 }"), Verdict::Inconclusive);
    let small = table("risk", 2000, |_, normal| format!("{:.2}", 0.01 * normal.abs()));
    assert_eq!(verdict(&small, "", "statistic = 'share'\nequals = 0.99"), Verdict::Inconclusive);
    let thirds = table("risk,whole", 2000, |_, normal| format!("{:.2},{:.2}", (3.0 + normal) / 3.0, 3.0 + normal));
    assert_has(judge(&thirds, "", "always = 'whole/3'").unwrap(), "too few digits");
    assert_eq!(verdict(&thirds, "", "always = 'whole/2'"), Verdict::Refuted);
}

#[test]
fn totals_are_no_trials() {
    let file = table("seed,risk", 200, |index, normal| format!("{index},{:.4}", 1.0 + 0.02 * normal));
    let total: f64 = normals(1, 200).iter().map(|normal| 1.0 + 0.02 * normal).sum();
    let record = judge(&format!("{file}Total,{total:.4}\nSD,0.02\n"), "", "equals = 1").unwrap();
    assert_eq!((record.verdict, record.checks[0].trials), (Verdict::Confirmed, 200));
    assert_has(record, "left out: 2, the first on line 202");
    assert_has(judge(&format!("{file},{total:.4}\n"), "", "equals = 1").unwrap_err(), "line 202 holds a total");
    assert_has(judge("n,risk,risk_std\n1,1.5,0.1\n", "by = ['n']", "equals = 1").unwrap_err(), "several runs");
}

#[test]
fn a_repeated_seed_needs_its_unit() {
    let designs = normals(2, 40);
    let risk = |index: usize, normal: f64| 1.0 + 0.01 * designs[index % 40] + 0.01 * normal;
    for heading in ["seed", "draw of X"] {
        let file =
            table(&format!("{heading},risk"), 2000, |index, normal| format!("{},{}", index % 40, risk(index, normal)));
        let unit = advice(&judge(&file, "", "equals = 1").unwrap_err(), "unit");
        let check = judge(&file, &unit, "equals = 1").unwrap().checks.remove(0);
        let mean =
            normals(1, 2000).into_iter().enumerate().map(|(index, normal)| risk(index, normal)).sum::<f64>() / 2e3;
        assert_eq!(check.trials, 40);
        assert!((check.estimate - mean).abs() < 1e-12);
        assert!((check.standard_error / (0.01 / 40_f64.sqrt()) - 1.0).abs() < 0.3, "{}", check.standard_error);
    }
}

#[test]
fn units_are_paired_across_points() {
    let seeds = normals(2, 400);
    // The second point lists its seeds backwards.
    let file = table("n,seed,risk", 800, |index, normal| {
        let (n, seed) = if index < 400 { (1.0, index) } else { (2.0, 799 - index) };
        format!("{n},run-{seed},{}", seeds[seed] + 0.01 * n + 0.001 * normal)
    });
    assert_eq!(verdict(&file, "by = ['n']", "increasing = 'n'"), Verdict::Inconclusive);
    let record = judge(&file, "by = ['n']\nunit = 'seed'", "increasing = 'n'").unwrap();
    assert_eq!(record.verdict, Verdict::Confirmed);
    assert!((record.checks[0].estimate - 0.01).abs() < 5e-4);
}

#[test]
fn every_line_offered_for_pooled_methods_works() {
    let file = table("Method,risk", 800, |index, normal| {
        let (method, mean) = [("robust", 0.75), ("plain", 1.25)][index % 2];
        format!("{method},{}", mean + 0.05 * normal)
    });
    let refusal = judge(&file, "", "equals = 1").unwrap_err();
    let record = judge(&file, &advice(&refusal, "by"), "equals = '1.75 - Method/2'").unwrap();
    assert_eq!((record.verdict, record.checks.len()), (Verdict::Confirmed, 2));
    assert_has(record, "1 for plain, 2 for robust");
    assert_eq!(verdict(&file, &advice(&refusal, "where"), "equals = 0.75"), Verdict::Confirmed);
    assert_eq!(verdict(&file, &advice(&refusal, "unit"), "equals = 1"), Verdict::Inconclusive);
    assert_eq!(judge(&file, &advice(&refusal, "ignore"), "equals = 1").unwrap().checks[0].trials, 800);
}

#[test]
fn the_steps_of_a_run_are_not_trials() {
    let wander = |step: usize| 1.0 + 0.1 * (step as f64 / 300.0).sin();
    let run = table("step,risk", 1000, |step, normal| format!("{step},{}", wander(step) + 0.02 * normal));
    assert_has(judge(&run, "", "equals = 1").unwrap_err(), "a similar `step`");
    let bare = table("risk", 1000, |step, normal| format!("{}", wander(step) + 0.02 * normal));
    assert!(judge(&bare, &advice(&judge(&bare, "", "equals = 1").unwrap_err(), "sorted"), "equals = 1").is_ok());

    let log = table("split,seed,epoch,risk", 4000, |index, normal| {
        let (split, epoch) = (["train", "test"][index % 2], 1 + index / 2 % 10);
        format!("{split},{},{epoch},{}", index / 20, (1 + index % 2) as f64 + 1.0 / epoch as f64 + 0.02 * normal)
    });
    let last_epoch = advice(&judge(&log, "where = 'split != \"train\"'", "equals = 2.1").unwrap_err(), "where");
    let record = judge(&log, &last_epoch, "equals = 2.1").unwrap();
    assert_eq!((record.verdict, record.checks[0].trials), (Verdict::Confirmed, 200));
    assert_has(judge(&log, "unit = 'seed'", "equals = 2.1").unwrap_err(), "`split` splits them");
    for (keys, cause) in [
        ("where = 'split == \"valid\"'", "no row of the file"),
        ("where = 'split == test'", "holds text"),
        ("where = '\"test\" == split'", "a text must follow a column"),
        ("where = 'epochs == 10'", "`epochs`"),
        ("unit = 'sead'", "`seed`"),
        ("by = ['seed']\nunit = 'seed'", "cannot also be the unit"),
    ] {
        assert_has(judge(&log, keys, "equals = 2.1").unwrap_err(), cause);
    }
}

#[test]
fn honest_files_keep_their_verdict() {
    let mut draws: Vec<(usize, f64)> = normals(3, 1000).into_iter().enumerate().collect();
    for _ in ["as drawn", "sorted"] {
        let row = |n: u32, (seed, normal): &(usize, f64)| {
            let iterations = (30.0 + 3.0 * normal).round();
            format!("{n},{seed},{iterations},{},host{},{}\n", *normal < 1.0, seed % 3, 1.0 + 0.05 * normal)
        };
        let rows: String = draws.iter().flat_map(|draw| [row(10, draw), row(20, draw)]).collect();
        let file = format!("n,seed,iterations,converged,host,risk\n{rows}");
        assert_eq!(verdict(&file, "by = ['n']", "equals = 1"), Verdict::Confirmed);
        draws.sort_by(|left, right| left.1.total_cmp(&right.1));
    }
}
