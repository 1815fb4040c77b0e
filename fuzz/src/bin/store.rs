#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ddcheck_fuzz::store(bytes));
