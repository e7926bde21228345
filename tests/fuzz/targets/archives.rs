//! A tar.gz, a zip or an AppImage: read back, unpacked, audited and compared.

#![no_main]

use shipmatrix_export_core::{read_back, unpack_artifact};
use shipmatrix_fuzz::{audit_and_diff, write_temporary_file};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (directory, path) = write_temporary_file("artifact", bytes);
    drop(read_back(&path));
    drop(unpack_artifact(&path, &directory.path().join("unpacked")));
    assert_eq!(directory.path().read_dir().unwrap().count(), 2, "unpacking wrote outside the output directory");
    audit_and_diff(&path, bytes);
});
