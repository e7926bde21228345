//! A changelog.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(shipmatrix::changelog_section(&String::from_utf8_lossy(bytes), &"0.1.0".parse().unwrap()));
});
