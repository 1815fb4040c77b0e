//! Sound input with a few random edits, under a fixed seed: a quick form of what `fuzz/` does.

use ddcheck::{Claim, Record, catalogue};
use ddcheck_report::{Destination, Format, Width};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::readers;
use crate::sandbox::Sandbox;

const WORDS: [&str; 24] = [
    "", "0", "-1", "0.5", "1e308", "inf", "nan", "n", "d", "(", ")", "[", "]", ",", ";", ":", "\"", "\n", "\r", "#",
    "@", "é", "\0", "\u{feff}",
];

/// One of the samples, with up to three stretches replaced.
fn mangled(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let word = prop_oneof![4 => select(&WORDS[..]).prop_map(Vec::from), 1 => any::<[u8; 1]>().prop_map(Vec::from)];
    let edits = proptest::collection::vec((any::<Index>(), 0..4_usize, word), 1..4);
    (select(samples), edits).prop_map(|(mut bytes, edits)| {
        for (place, length, word) in edits {
            let at = place.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + length), word);
        }
        bytes
    })
}

fn claims() -> Vec<Vec<u8>> {
    let is_quick = |id: &&str| {
        ["isotropic/", "mixture/", "aliasing/", "programs/", "descent/"].iter().any(|family| id.starts_with(family))
    };
    catalogue::ids().filter(is_quick).map(|id| catalogue::source(id).unwrap().into()).collect()
}

fn programs() -> Vec<Vec<u8>> {
    let of_claim =
        |id| catalogue::source(id).unwrap().split("\"\"\"").skip(1).step_by(2).map(Vec::from).collect::<Vec<_>>();
    catalogue::ids().flat_map(of_claim).collect()
}

fn tables() -> Vec<Vec<u8>> {
    let header = b"\x93NUMPY\x01\x00\x3c\x00{'descr': '<i2', 'fortran_order': False, 'shape': (2, 2), }\n";
    vec![
        b"Title\n\nn,risk\n40,0.25\n80,\"1e-3\"\n".into(),
        b";N;Risk\r\n0;40;0,25\r\n# end".into(),
        [&header[..], &[1; 8]].concat(),
    ]
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn programs_run_or_are_refused(bytes in mangled(programs())) {
        readers::language(&bytes);
    }

    #[test]
    fn claims_are_judged_or_refused(bytes in mangled(claims())) {
        readers::claim(&bytes);
    }

    #[test]
    fn tables_are_read_or_refused(bytes in mangled(tables())) {
        readers::table(&bytes);
    }

    #[test]
    fn images_are_read_or_refused(bytes in mangled(vec![vec![0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 2, 7, 7]])) {
        readers::idx(&bytes);
    }

    #[test]
    fn stores_open_or_are_refused(bytes in mangled(vec![[0_u64, 4, 1, 0, 1, 2, 3, 4].map(u64::to_le_bytes).concat()])) {
        readers::store(&bytes);
    }
}

/// Records with several kinds of figure.
fn records() -> Vec<serde_json::Value> {
    let ids = ["isotropic/pole", "isotropic/more-data-hurts", "isotropic/growth-at-pole", "aliasing/product-bound"];
    let record = |claim: Claim| Record::new(vec![claim.budget(0.2).verify().unwrap()]).to_json().parse().unwrap();
    ids.into_iter().map(|id| record(catalogue::claim(id).unwrap())).collect()
}

/// Replaces the field that these choices lead to.
fn replace(field: &mut serde_json::Value, path: &[Index], new: serde_json::Value) {
    use serde_json::Value::{Array, Object};
    let mut children: Vec<_> = match field {
        Array(items) => items.iter_mut().collect(),
        Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    match path {
        [step, rest @ ..] if !children.is_empty() => {
            replace(children.swap_remove(step.index(children.len())), rest, new)
        }
        _ => *field = new,
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn records_are_drawn_or_refused(
        mut record in select(records()),
        part in select(&["checks", "statements", ""][..]),
        path in proptest::collection::vec(any::<Index>(), 1..6),
        new in select(&["null", "0", "-1", "1e308", "1e-320", "\"inf\"", "\"\"", "[]", "{}"][..]),
    ) {
        let field = record.pointer_mut(format!("/claims/0/{part}").trim_end_matches('/')).unwrap();
        replace(field, &path, new.parse().unwrap());
        if let Ok(record) = Record::from_json(&record.to_string()) {
            let sandbox = Sandbox::new();
            let formats = vec![Format::Html, Format::Markdown, Format::Svg, Format::Latex, Format::Csv];
            Destination { folder: sandbox.path(""), formats, width: Width::Page }.write(&record).unwrap();
            prop_assert!(sandbox.read("report.md").contains(&record.claims[0].verdict.to_string()));
        }
    }
}
