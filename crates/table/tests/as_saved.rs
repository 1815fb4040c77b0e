//! Tables as people save them.

use ddcheck_table::{Error, Table};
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
        ("risk,n\n0.25,40\n#DIV/0!,80\n", "line 3 has \"#DIV/0!\""),
        ("n\trisk\n1,000\t0.25\n", "decimals or thousands"),
        ("n\trisk\n40\t1,250\n", "decimals or thousands"),
        ("n;risk\n1.000;0,25\n", "decimals or thousands"),
        ("n,Risk,RISK\n1,2,3\n", "more than one column"),
        ("40,0.25\n", "no header"),
        ("", "no header"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 3000, ..Default::default() })]

    #[test]
    fn no_text_yields_more_rows_than_lines(text in "(n|risk|[,;\t\n\r \"#.]|[0-9]|é){0,30}") {
        prop_assert!(read(&text).map_or(0, |rows| rows.len()) <= text.matches(['\n', '\r']).count());
    }
}
