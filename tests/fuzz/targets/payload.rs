//! A single file's trailer and index; a launch file; a depot's manifest.

#![no_main]

use shipmatrix_payload::{Index, Package};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(index) = Index::parse(bytes) {
        assert_eq!(Index::parse(&index.to_bytes().unwrap()).unwrap(), index);
    }
    let (_directory, path) = shipmatrix_fuzz::write_temporary_file("single", bytes);
    let Ok(package) = Package::open_single(&path) else { return };
    package.load_index().iter().flat_map(|index| &index.files).for_each(|file| drop(package.read_entry(file)));
    drop(shipmatrix_export_core::read_back(&path));
});
