//! `ddcheck explore`, and tables in `[data]`.

use ddcheck::rand::SeedableRng;
use ddcheck::{Generator, normal_matrix};

use crate::sandbox::Sandbox;

/// 300 rows of 8 Gaussian columns, and a noisy target.
fn numbers() -> Vec<Vec<f64>> {
    let draws = normal_matrix(&mut Generator::seed_from_u64(1), 300, 9);
    let row = |row: usize| {
        (0..8).map(|column| draws[(row, column)]).chain([draws.row(row).sum() - draws[(row, 0)]]).collect()
    };
    (0..300).map(row).collect()
}

/// With `before(row)` ahead of each line, and `before(None)` ahead of the header.
fn csv(before: impl Fn(Option<usize>) -> String) -> String {
    let line = |(row, values): (usize, Vec<f64>)| {
        before(Some(row)) + &values.iter().map(f64::to_string).collect::<Vec<_>>().join(",") + "\n"
    };
    before(None) + "a,b,c,d,e,f,g,h,price\n" + &numbers().into_iter().enumerate().map(line).collect::<String>()
}

fn npy(is_fortran: bool) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{:117}\n", format!("{{'descr': '<f8', 'fortran_order': {order}, 'shape': (300, 9), }}"));
    let rows = numbers();
    let entry = |index: usize| if is_fortran { rows[index % 300][index / 300] } else { rows[index / 9][index % 9] };
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(header.bytes())
        .chain((0..2700).flat_map(|index| entry(index).to_le_bytes()))
        .collect()
}

fn estimates(sandbox: &Sandbox, arguments: &str) -> Vec<f64> {
    let claim = sandbox.expect(0, &format!("explore {arguments} --json")).claim();
    claim
        .checks
        .iter()
        .map(|check| check.estimate)
        .chain(claim.readings.iter().map(|reading| reading.estimate))
        .collect()
}

#[test]
fn a_study_finds_the_peak_and_its_claim_repeats_it() {
    let sandbox = Sandbox::new();
    sandbox.write("my data.csv", csv(|_| String::new()));
    let text = sandbox.expect(0, "explore 'my data.csv' --target PRICE --out out --formats json,html").stdout;
    for finding in
        ["peaks at n = 8 (p = 8)", "removes the peak", "peak is confirmed", "row-wise prediction fits", "median train"]
    {
        assert!(text.contains(finding), "{text}");
    }
    assert_eq!(sandbox.expect(0, "verify out/study.toml --json").stdout, sandbox.read("out/results.json"));
    assert!(sandbox.read("out/study.toml").contains("\"../my data.csv\""));

    sandbox.write("out/study.toml", "# edited");
    sandbox.expect(0, "explore 'my data.csv' --target price --sweep ridge --out out --formats json");
    assert_eq!(sandbox.read("out/study.toml"), "# edited");
    assert!(sandbox.read("out/study-2.toml").contains("is best"));
}

#[test]
fn columns_and_random_features_peak_where_they_equal_the_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", csv(|_| String::new()));
    for (options, finding) in
        [("columns", "peaks at p = 4 (n = 4)"), ("features --rows 10", "peaks at p = 10 (n = 10)")]
    {
        let text = sandbox.expect(0, &format!("explore data.csv --target price --sweep {options}")).stdout;
        assert!(text.contains(finding), "{text}");
    }
}

#[test]
fn a_table_gives_one_result_however_it_was_saved() {
    let (sandbox, clean) = (Sandbox::new(), csv(|_| String::new()));
    let labelled = csv(|row| row.map_or(",name,site,".into(), |row| format!("{row},\"Doe, J{row}\",7,")));
    let european = format!("\u{feff}Houses\r\n\r\n{}", clean.replace(',', ";").replace('.', ",").replace('\n', "\r\n"));
    let totals = Vec::from_iter((0..9).map(|column| numbers().iter().map(|row| row[column]).sum::<f64>().to_string()));
    sandbox.write("clean.csv", &clean).write("labelled.csv", labelled).write("european.csv", european);
    sandbox
        .write("bare.csv", clean.split_once('\n').unwrap().1)
        .write("totals.csv", clean.clone() + &totals.join(","))
        .write("c.npy", npy(false))
        .write("f.npy", npy(true))
        .write("gaps.csv", clean.clone() + "1,2,,4,5,6,7,8,9\n1,2,3,?,5,6,7,8,9\n");
    let expected = estimates(&sandbox, "clean.csv --target price --sweep ridge");
    for file in [
        "labelled.csv --target price",
        "european.csv --target Price",
        "bare.csv --target 9",
        "totals.csv --target price",
        "c.npy --target 9",
        "f.npy --target 9",
        "gaps.csv --target price --missing ?",
    ] {
        assert_eq!(estimates(&sandbox, &format!("{file} --sweep ridge")), expected, "{file}");
    }
    let text = sandbox.expect(0, "explore labelled.csv --target price --sweep ridge").stdout;
    assert!(["hold text: `name`", "constant: `site`", "no heading"].iter().all(|note| text.contains(note)), "{text}");
    let text = sandbox.expect(0, "explore gaps.csv --target price --sweep ridge --missing ?").stdout;
    assert!(text.contains("2 of the 302 rows lack a finite value, the first on line 302 in `c`"), "{text}");
}

#[test]
fn odd_rows_and_columns_are_named_and_units_do_not_matter() {
    let sandbox = Sandbox::new();
    let column = |unit: f64| csv(|row| row.map_or("z,".into(), |row| format!("{:e},", (row % 7) as f64 * unit)));
    let counted = csv(|row| row.map_or("id,".into(), |row| format!("{row},"))) + "# 1,2,3,4,5,6,7,8,9,10\n# the end\n";
    sandbox.write("counted.csv", counted);
    let text = sandbox.expect(0, "explore counted.csv --target price --sweep ridge").stdout;
    assert!(
        ["`id` counts the rows", "left out: 1, the first on line 302"].iter().all(|note| text.contains(note)),
        "{text}"
    );
    let results = [0, 600, -600].map(|power| {
        sandbox.write("scaled.csv", column(2_f64.powi(power)));
        estimates(&sandbox, "scaled.csv --target price --sweep ridge")
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

/// A late column that holds the signal makes a second, higher peak just before it.
#[test]
fn the_peak_at_the_threshold_is_told_from_another() {
    let (sandbox, draws) = (Sandbox::new(), normal_matrix(&mut Generator::seed_from_u64(2), 300, 41));
    let line = |row| {
        let target = draws[(row, 14)] + 0.15 * draws[(row, 40)];
        (0..40).map(|column| format!("{},", draws[(row, column)])).collect::<String>() + &format!("{target}\n")
    };
    let header = (0..40).map(|column| format!("x{column},")).collect::<String>() + "y\n";
    sandbox.write("late.csv", header + &(0..300).map(line).collect::<String>());
    let text = sandbox.expect(0, "explore late.csv --target y --sweep columns").stdout;
    assert!(
        ["at p = 20 (n = 20), and also at p = 14", "peak is confirmed"].iter().all(|note| text.contains(note)),
        "{text}"
    );
}

/// The theory refits without each pair of rows. A row that alone has a dummy has leverage one.
#[test]
fn leave_one_out_error_allows_for_dummy_columns() {
    let claim = "
[setup]
program = '''
F = hcat(randn(8, 2), eye(8)[:, 1:2])
t = randn(8)
'''
[simulate.table]
inputs = 'F'
labels = 't'
samples = 7
[theory]
program = '''
leave_one_out = 0
for i in 1:8 { for j in 1:8 {
    kept = (1 - eye(8)[:, i]) * (1 - eye(8)[:, j])
    w = pinv(diag(kept) @ F) @ (kept * t)
    leave_one_out = leave_one_out + abs(sign(i - j)) * ((F @ w)[i] - t[i])^2/56
} }
'''
[[check]]
quantity = 'leave_one_out'
equals = 'leave_one_out'";
    Sandbox::new().write("dummies.toml", claim).expect(0, "verify dummies.toml");
}

#[test]
fn what_cannot_be_read_is_named() {
    let (sandbox, clean) = (Sandbox::new(), csv(|_| String::new()));
    sandbox
        .write("stray.csv", clean.clone() + "1,2,3,4O,5,6,7,8,9\n")
        .write("short.csv", "a,y\n1,2\n2,1\n")
        .write("clean.csv", &clean);
    sandbox
        .write("bare.csv", "5,3,9\n1,2,3\n")
        .write("cut.npy", &npy(false)[..500])
        .write("flat.csv", "a,y\n1,2\n2,2\n");
    for (arguments, cause) in [
        ("stray.csv --target price", "line 302 has \"4O\" in the column `d`"),
        ("clean.csv --target cost", "`cost`"),
        ("clean.csv --target price --drop z", "no column `z`"),
        ("clean.csv --target price --rows 300", "--rows must be from 1 to 299"),
        ("short.csv --target y", "a study needs 8"),
        ("flat.csv --target y", "nothing to predict"),
        ("bare.csv --target y", "no header"),
        ("cut.npy --target 1", "cannot read cut.npy"),
        ("absent.csv --target y", "cannot read absent.csv"),
    ] {
        let error = sandbox.expect(2, &format!("explore {arguments}")).stderr;
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_claim_leaves_out_no_row_unless_it_says_so() {
    let (sandbox, rest) =
        (Sandbox::new(), "\n[simulate]\nprogram = 'risk = length(y)'\n[theory]\nprogram = 'risk = 2'");
    sandbox
        .write("gaps.csv", "a,y\n1,2\nNA,1\n3,5\n")
        .write("strict.toml", format!("[data]\nfile = 'gaps.csv'\ntarget = 'y'{rest}"));
    sandbox.write("lenient.toml", format!("[data]\nfile = 'gaps.csv'\ntarget = 'y'\nincomplete_rows = 'drop'{rest}"));
    assert!(sandbox.expect(2, "verify strict.toml").stderr.contains("first on line 3 in `a`"));
    assert!(sandbox.expect(0, "verify lenient.toml").stdout.contains("They are left out"));
}
