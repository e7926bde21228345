//! MATRIX.json, through every check of `verify`.

#![no_main]

use shipmatrix::verify::{VerifyOptions, verify_release};
use shipmatrix_model::record::MATRIX_FILE;
use shipmatrix_recipes::validate_recipe;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (_directory, path) = shipmatrix_fuzz::write_temporary_file(MATRIX_FILE, bytes);
    if let Ok(report) = verify_release(&path, &VerifyOptions { key: None, previous: Some(&path) }) {
        assert!(!report.faults.is_empty(), "a release with no files passed");
        drop(validate_recipe(&report.matrix.recipe));
    }
});
