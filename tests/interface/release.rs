//! What users wrote and stored with release 0.1.0 still serves. `store.rs` covers its stores.

use std::fs;

use ddcheck::{Claim, Record};

use crate::sandbox::Sandbox;

#[test]
fn the_claims_of_its_manual_keep_their_verdicts() {
    for path in ddcheck::claim_files("tests/fixtures/claims-0.1.0").unwrap() {
        Claim::load(path).unwrap().assert();
    }
}

#[test]
fn its_record_opens_whole() {
    let text = fs::read_to_string("tests/fixtures/record-0.1.0.json").unwrap();
    let rewritten = Record::from_json(&text).unwrap().to_json();
    let mut lines = rewritten.lines().map(|line| line.trim_end_matches(','));
    for line in text.lines() {
        assert!(lines.any(|kept| kept == line.trim_end_matches(',')), "{line}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("old.json", text).expect(0, "report old.json --out report --formats html,md");
    assert!(sandbox.read("report/report.html").contains("predicted peak"));
}
