//! Tables as people save them.

use ddcheck_table::{Columns, Error, Label, Table, Totals};
use proptest::prelude::*;

fn read_columns(bytes: &[u8], names: &[&str]) -> Result<Vec<(u64, Vec<f64>)>, Error> {
    let mut table = Table::new(bytes, names)?;
    let columns: Vec<usize> =
        names.iter().filter_map(|name| table.column(name).transpose()).collect::<Result<_, _>>()?;
    let (mut rows, mut values) = (Vec::new(), vec![0.0; columns.len()]);
    while let Some(line) = table.next_row(&columns, &mut values)? {
        rows.push((line, values.clone()));
    }
    Ok(rows)
}

fn read(text: impl AsRef<[u8]>) -> Result<Vec<Vec<f64>>, String> {
    let rows = read_columns(text.as_ref(), &["n", "risk"]).map_err(|error| error.to_string())?;
    Ok(rows.into_iter().map(|(_, values)| values).collect())
}

#[test]
fn every_way_of_saving_gives_the_clean_rows() {
    let clean = "n,risk\n40,0.25\n80,1.5e-3\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        "n;risk\n40;0,25\n80;1,5E-03\n",
        "n\trisk\r\n40\t0,25\r\n80\t0,0015",
        "\u{feff}n,risk\r40,0.25\r80,1.5e-3\r",
        ",N,Risk\n0,40,0.25\n1,80,1.5e-3\n",
        "\"\",\"n\",\"risk\"\n\"1\",40,\"0,25\"\n\"2\",80,\"0,0015\"\n",
        "\"n\" \"risk\"\n\"1\" 40 0.25\n\"2\" 80 1.5e-3\n",
        "# n risk\n4.0e+01   2.5e-01\n8.0e+01   1.5e-03\n",
        "\"Unclosed title, on risk\n\n n , risk ,note\n\n40, 0.25,\"a, b\"\n,,\n80 ,1.5e-3,x\n\n",
        "risk, n\nsep=;\nn;risk;\n40;0.25;\n80;1.5e-3\n",
        "n,risk\n40,0.25,,\n# second run\nn,risk\n80,1.5e-3\n",
    ];
    for variant in
        variants.map(Vec::from).into_iter().chain([utf16, b"n,risk,r\xe9sum\xe9\n40,0.25,\xe9\n80,1.5e-3,\n".into()])
    {
        assert_eq!(read(&variant), read(clean), "{}", String::from_utf8_lossy(&variant));
    }
    assert_eq!(read(clean).unwrap(), [[40.0, 0.25], [80.0, 1.5e-3]]);
    assert_eq!(read_columns(b"n,Test error\n1,2\n", &["test_error"]).unwrap(), [(2, vec![2.0])]);
    assert_eq!(read("risk\n0,25\n3\n").unwrap(), [[0.25], [3.0]]);
}

#[test]
fn missing_values_stay_as_rows_with_their_lines() {
    let rows = read_columns(b"title\r\n\r\nrisk,n\r\nNA,1\r\n\r\n,2\r\n#N/A,3\r\nnan,4", &["risk"]).unwrap();
    assert!(rows.iter().all(|(_, values)| values[0].is_nan()));
    assert_eq!(rows.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [4, 6, 7, 8]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    for (text, cause) in [
        ("n,risk\n40,0,25\n", "line 2 has 3 fields"),
        ("n,risk\n40,0.25\n80\n", "line 3 has 1 fields"),
        ("n,risk\n40,0.25\n80,diverged\n", "line 3 has \"diverged\" in the column `risk`"),
        ("n,risk\nx,y\n1,2\nn,risk\n3,4\n", "line 2 has \"x\""),
        ("risk,n\n0.25,40\n#DIV/0!,80\n", "line 3 has \"#DIV/0!\""),
        ("n\trisk\n40\t1,250\n", "decimals or thousands"),
        ("risk\n\"1,523\"\n\"1,416\"\n", "line 2 has \"1,523\" in the column `risk`, and no other cell"),
        ("n;risk\n40;1.250\n", "decimals or thousands"),
        ("n;risk\n40;0,25\n80;0.5\n", "another decimal mark"),
        ("n;risk\n40;12,34,5\n", "not a number"),
        ("n,Risk,RISK\n1,2,3\n", "more than one column"),
        ("40,0.25\n", "no header"),
        ("", "no header"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn the_column_or_else_the_file_tells_thousands_from_decimals() {
    for (text, rows) in [
        ("risk\n1,523\n1,234,567\n", vec![vec![1523.0], vec![1_234_567.0]]),
        ("risk\n1,523\n0,5\n", vec![vec![1.523], vec![0.5]]),
        ("risk\n1,523\n2,000.5\n", vec![vec![1523.0], vec![2000.5]]),
        ("risk\n1.523\n2.000,5\n", vec![vec![1523.0], vec![2000.5]]),
        ("risk\n1,520\n987\n", vec![vec![1520.0], vec![987.0]]),
        ("risk\n1.523\n2.416\n", vec![vec![1.523], vec![2.416]]),
        ("n\trisk\n1,000\t0.25\n", vec![vec![1000.0, 0.25]]),
        ("n;risk\n1.000;0,25\n", vec![vec![1000.0, 0.25]]),
        ("n;risk\n1\u{a0}000;−1,250\n", vec![vec![1000.0, -1.25]]),
    ] {
        assert_eq!(read(text), Ok(rows), "{text:?}");
    }
}

#[test]
fn empty_rows_can_be_kept() {
    let missing_lines = |text: &str| {
        let mut table = Table::new(text.as_bytes(), &["risk"]).unwrap();
        table.keep_empty_rows();
        let (mut lines, mut value) = (Vec::new(), [0.0]);
        while let Some(line) = table.next_row(&[0], &mut value).unwrap() {
            lines.extend(value[0].is_nan().then_some(line));
        }
        lines
    };
    assert_eq!(missing_lines("risk\n1\n\n\n2\n\"\"\n3\n\"\"\n\n\n"), [3, 4, 6, 8]);
    assert_eq!(missing_lines("risk,loss\n1,2\n,\n\n3,4\n,\n").len(), 1);
    assert_eq!(missing_lines("risk\r\r\n1\r\r\n2\r\r\n"), []);
    assert_eq!(missing_lines("risk\n1\n\nrisk\n2\n\n# the rest\n3\n"), []);
}

#[test]
fn a_row_of_data_is_no_header() {
    let read = |text: &str, target| {
        let table = Columns::from_text(text.as_bytes(), target, &[]).map_err(|error| error.to_string())?;
        Ok::<_, String>((table.columns[1].name.clone(), table.lines))
    };
    for text in ["red,1,0.5\nblue,3,0.7\nred,2,0.1\n", "3;0,5;1\n4;1,5;2\n5;2,5;3\n", "1 3\t9\n 2  4\t7\n0 5\t8\n"] {
        assert_eq!(read(text, "3"), Ok(("2".into(), vec![1, 2, 3])), "{text:?}");
    }
    assert_eq!(read("Cars\n\n7,3,0.5\n8,2,0.7\n", "3"), Ok(("2".into(), vec![3, 4])));
    assert_eq!(read("0,1,2\n7,2,0.5\n", "2"), Ok(("1".into(), vec![2])));
    assert_eq!(read("land,2019,2020\nPeru,2,0.5\n", "2020"), Ok(("2019".into(), vec![2])));
    assert_eq!(read("y  a  b\n1 2\t\"oak leaf\"\n", "y"), Ok(("a".into(), vec![2])));
    assert!(read("a,b,c\n1,2,3\n4,5,6\n", "3").is_err() && read("red,1\nblue,2\n", "red").is_err());
}

/// Numbers from 0 to 1 that pass for random ones.
fn uniforms(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    }
}

#[test]
fn summaries_are_set_aside() {
    let mut uniform = uniforms(1);
    let rows: Vec<[f64; 3]> = (0..40).map(|_| [uniform(), 100.0 * uniform(), uniform() - 0.5]).collect();
    let line = |name: &str, [a, b, y]: [f64; 3]| format!("{name},{a:.3},{b:.1},{y:.3}\n");
    let body: String = rows.iter().map(|row| line("car", *row)).collect();
    let sums = [0, 1, 2].map(|column| rows.iter().map(|row| row[column]).sum::<f64>());
    let (total, mean) = (line("", sums), line("all", sums.map(|sum| sum / 40.0)));
    for (text, lines) in [
        (body.clone(), vec![]),
        (format!("{body}{total}"), vec![42]),
        (format!("{body}{mean}{total}"), vec![42, 43]),
        (format!("{total}{body}"), vec![2]),
        (format!("{body}Median,0.5,50,0\n"), vec![42]),
        (format!("{body}Subtotal,1,2,3\n{body}"), vec![42]),
        (body.replace("car", "mean"), vec![]),
    ] {
        let table = Columns::from_text(format!("name,a,b,y\n{text}").as_bytes(), "y", &[]).unwrap();
        assert_eq!(table.columns[3].values.len() + lines.len(), text.lines().count());
        assert_eq!(table.summary_rows, lines);
    }
}

/// At the stated rate of 1e-4, 36,000 tables give more than 12 alarms with a chance of 0.0001.
#[test]
fn rows_of_data_seldom_pass_for_summaries() {
    let laws: [fn(f64) -> f64; 6] = [
        |uniform| uniform - 0.5,
        |uniform| (1e3 * (uniform - 0.5)).round() / 1e3,
        |uniform| (100.0 / uniform).round() / 100.0,
        |uniform| (-2.0 * uniform.ln()).floor(),
        |uniform| f64::from(uniform < 0.1),
        |uniform| (uniform - 0.7).max(0.0),
    ];
    let (mut uniform, mut alarms) = (uniforms(2), 0);
    for law in laws {
        for (rows, width) in [(5, 1), (12, 1), (100, 1), (10, 3), (40, 3), (30, 12)] {
            for _ in 0..1000 {
                let mut totals = Totals::new(width);
                (0..rows).for_each(|line| {
                    totals.add(line, &Vec::from_iter((0..width).map(|_| law(uniform()))), Label::None)
                });
                alarms += usize::from(!totals.lines(1e-4).is_empty());
            }
        }
    }
    println!("{alarms} alarms");
    assert!(alarms <= 12);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 3000, ..Default::default() })]

    #[test]
    fn no_text_yields_more_rows_than_lines(text in "(n|risk|[,;\t\n\r \"#.]|[0-9]|é){0,30}") {
        prop_assert!(read(&text).map_or(0, |rows| rows.len()) <= text.matches(['\n', '\r']).count());
    }
}
