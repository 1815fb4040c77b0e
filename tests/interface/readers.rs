//! Feeds any bytes to each reader, which may refuse them but must not panic. The targets in `fuzz/`
//! and the seeded tests in `mangled.rs` both call these.

use ddcheck::{Claim, Record};
use ddcheck_lang::{Context, Library, Program, Syntax, Value};
use ddcheck_store::{Key, Store};
use ddcheck_table::{Columns, Idx, Table};

/// Parses, typesets and runs a program. An error must point into the text.
pub fn language(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let library = Library::standard().with("", ddcheck_sim::DRAWS).with("", ddcheck_theory::FUNCTIONS);
    let run = |syntax: Syntax| {
        syntax.latex();
        let program = Program::compile(&syntax, &["n", "d", "c", "sigma"], &library)?;
        let mut generator = ddcheck_sim::Stream::new(0).generator();
        let mut context = Context { host: Some(&mut generator), work_limit: 1e6, ..Context::default() };
        program.run(&mut program.frame(), &[6.0, 3.0, 0.5, 0.25].map(Value::from), &mut context)
    };
    if let Err(error) = Syntax::parse(&text, 0).and_then(run) {
        assert!(text.get(error.span().start..error.span().end).is_some(), "{error}");
    }
}

/// Reads a claim, plans it, and judges what a millisecond buys. Its record must read back.
pub fn claim(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let Ok(claim) = Claim::parse("claim", &text) else { return };
    // These keys would open whatever path the bytes spell.
    if ["file", "folder", "\\"].iter().any(|word| text.contains(word)) {
        return;
    }
    if let Ok(record) = claim.budget(1e-3).verify() {
        let shown = record.to_string();
        assert_eq!(Record::from_json(&Record::new(vec![record]).to_json()).unwrap().claims[0].to_string(), shown);
    }
}

/// Reads the bytes as rows of trials, as a table of data, and as a NumPy array.
pub fn table(bytes: &[u8]) {
    if let Ok(mut table) = Table::new(bytes, &["n", "risk"]) {
        let columns: Vec<usize> = ["n", "risk"].iter().filter_map(|name| table.column(name).ok()?).collect();
        let (mut values, mut last) = (vec![0.0; columns.len()], 0);
        while let Ok(Some(line)) = table.next_row(&columns, &mut values) {
            assert!(line >= std::mem::replace(&mut last, line));
        }
    }
    for table in [Columns::from_text(bytes, "risk", &["?".into()]), Columns::from_npy(bytes)].into_iter().flatten() {
        assert!(table.columns.iter().all(|column| column.values.len() == table.lines.len()));
    }
}

/// Reads images.
pub fn idx(bytes: &[u8]) {
    if let Ok(Idx { shape, bytes }) = Idx::read(bytes) {
        assert_eq!(shape.iter().product::<usize>(), bytes.len());
    }
}

/// Opens a store with the bytes as one file. A second has them as the fields of a block whose
/// checksums are right, since no fuzzer guesses those.
pub fn store(bytes: &[u8]) {
    let sealed = |part: &[u8]| [part, &xxhash_rust::xxh3::xxh3_64(part).to_le_bytes()].concat();
    let (head, rest) = bytes.split_at(bytes.len().min(24));
    let (checksums, values) = rest.split_at(rest.len().min(8 * usize::from(head.get(16).copied().unwrap_or(0))));
    let directory: Vec<u8> = checksums.chunks(8).flat_map(|checksum| [&[0; 16], checksum].concat()).collect();
    let block = [sealed(&[b"\xffblock\r\n", head].concat()), sealed(&directory), values.into()].concat();
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in
        [("raw.trials", bytes), ("sealed.trials", &[b"ddcheck store, format 1\n", &block[..]].concat())]
    {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    let Ok(store) = Store::open(folder.path(), |_| ()) else { return };
    let (keys, trials) = ([Key::default()], 2..50);
    store.holds(&keys, &trials);
    store.read(&keys, &trials, |_, first, values| assert!(first >= 2 && first + values.len() as u64 <= 50));
}
