//! Whatever happens to a file, a store gives back only what was written.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ddcheck_store::{Key, Store};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn keys() -> [Key; 2] {
    ["a", "b"].map(|name| Key::default().with_text(name))
}

fn value(column: usize, trial: u64) -> [u8; 8] {
    (trial as f64 + 0.5 * column as f64).to_le_bytes()
}

fn write(store: &Store, trials: Range<u64>) {
    store.write(&keys(), trials.clone(), |column, values| {
        values.iter_mut().zip(trials.clone()).for_each(|(bytes, trial)| *bytes = value(column, trial))
    });
}

/// How many of the first 30 trials of both columns are found, and what was said of the rest.
fn read(folder: &Path) -> (u64, Vec<String>) {
    let notices = Arc::new(Mutex::new(Vec::new()));
    let heard = notices.clone();
    let store = Store::open(folder, move |notice| heard.lock().unwrap().push(notice.to_owned())).unwrap();
    let check = |column, first, values: &[[u8; 8]]| {
        values.iter().zip(first..).for_each(|(bytes, trial)| assert_eq!(*bytes, value(column, trial)))
    };
    let found = store.read(&keys(), &(0..30), check).concat().iter().map(|range| range.end - range.start).sum();
    (found, notices.lock().unwrap().clone())
}

/// A store with three blocks of ten trials, and its file.
fn filled() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), |notice| panic!("{notice}")).unwrap();
    [0..10, 10..20, 20..30].into_iter().for_each(|trials| write(&store, trials));
    let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    (folder, file)
}

#[test]
fn any_one_bad_byte_is_named_and_costs_at_most_one_block() {
    let (folder, file) = filled();
    let whole = fs::read(&file).unwrap();
    assert_eq!(read(folder.path()), (60, Vec::new()));
    for at in 0..whole.len() {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x40;
        fs::write(&file, bytes).unwrap();
        let (found, notices) = read(folder.path());
        assert!(
            found >= 40 && notices.len() == 1 && notices[0].contains(file.to_str().unwrap()),
            "byte {at}: {found}, {notices:?}"
        );
    }
}

#[test]
fn a_file_cut_anywhere_keeps_its_whole_blocks_and_a_second_copy_mends_it() {
    let (folder, file) = filled();
    let whole = fs::read(&file).unwrap();
    let block = whole.len() / 3;
    for length in 0..whole.len() {
        fs::write(&file, &whole[..length]).unwrap();
        assert!(
            (20 * (length.saturating_sub(24) / block) as u64..60).contains(&read(folder.path()).0),
            "cut at {length}"
        );
    }
    write(&Store::open(folder.path(), |_| ()).unwrap(), 15..40);
    assert_eq!(read(folder.path()), (60, Vec::new()));
}

#[test]
fn processes_see_each_other_after_a_refresh() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = [0, 1].map(|_| Store::open(folder.path(), |notice| panic!("{notice}")).unwrap());
    write(&first, 0..7);
    write(&second, 5..9);
    assert!(first.holds(&keys(), &(0..7)) && !first.holds(&keys(), &(0..9)));
    first.refresh().unwrap();
    assert!(first.holds(&keys(), &(0..9)) && !first.holds(&[Key::default()], &(0..1)));
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("x.trials"), "ddcheck store, format 2\n").unwrap();
    assert!(Store::open(folder.path(), |_| ()).unwrap_err().to_string().contains("upgrade ddcheck"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn spliced_bytes_never_give_a_wrong_value(at in 24..700_usize, removed in 0..90_usize, added: Vec<u8>) {
        let (folder, file) = filled();
        let mut bytes = fs::read(&file).unwrap();
        bytes.splice(at..at + removed, added);
        fs::write(&file, bytes).unwrap();
        let (found, notices) = read(folder.path());
        prop_assert!(found == 60 || !notices.is_empty());
    }
}
