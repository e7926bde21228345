//! An ELF, PE, Mach-O or wasm file: audited and compared.

#![no_main]

use shipmatrix_fuzz::{audit_and_diff, write_temporary_file};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (_directory, path) = write_temporary_file("program", bytes);
    audit_and_diff(&path, bytes);
});
