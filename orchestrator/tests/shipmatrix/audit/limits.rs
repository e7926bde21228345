//! Archives that exceed a size, count or depth limit are rejected with exit status 2, in bounded memory.

use crate::support::{CommandOutput, SHIPMATRIX, copy_directory, get_repository_root, run_command};
use flate2::{Compression, write::GzEncoder};
use std::io::{Cursor, Write};
use std::process::Command;
use std::{fs, path::Path};
use zip::write::SimpleFileOptions;

/// Runs the command in `directory` with a 2 GB limit on its heap.
fn run_with_memory_limit(directory: &Path, arguments: &str) -> CommandOutput {
    let mut command = Command::new("prlimit");
    command.args(["--data=2000000000", SHIPMATRIX]).args(arguments.split(' ')).current_dir(directory);
    run_command(command.env("RAYON_NUM_THREADS", "4").env("SHIPMATRIX_CACHE", directory.join("cache")))
}

fn nest_zips(leaf: &[u8], width: usize, depth: usize) -> Vec<u8> {
    (0..depth).fold(leaf.to_vec(), |inner, _| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..width {
            zip.start_file(index.to_string(), SimpleFileOptions::default()).unwrap();
            zip.write_all(&inner).unwrap();
        }
        zip.finish().unwrap().into_inner()
    })
}

fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn create_tar_header(name: &str, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path(name).unwrap();
    header.set_mode(0o644);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

/// Asserts that every command that reads `archive`, a tar.gz or a zip, rejects it at the limit on `unit`.
fn assert_rejected(archive: &[u8], unit: &str) {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    copy_directory(&get_repository_root().join("orchestrator/tests/version-1/release"), &directory.join("release"));
    fs::rename(directory.join("release/tiny-1.0.0-linux-x86_64.tar.gz"), directory.join("good")).unwrap();
    fs::write(directory.join("release/tiny-1.0.0-linux-x86_64.tar.gz"), archive).unwrap();
    fs::write(directory.join("bad"), archive).unwrap();
    for arguments in ["audit bad", "diff good bad", "inspect bad", "verify release"] {
        run_with_memory_limit(directory, arguments)
            .assert_exit_status(2)
            .assert_output_contains(&["archive-limit", unit]);
    }
}

#[test]
fn nested_zips_are_rejected_by_count_and_depth() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    for (name, leaf) in [("a", b"\0asm\x01\0\0\0".as_slice()), ("b", b"other")] {
        fs::write(directory.join(format!("wide-{name}")), nest_zips(leaf, 40, 4)).unwrap();
        fs::write(directory.join(format!("deep-{name}")), nest_zips(leaf, 1, 6)).unwrap();
        fs::write(directory.join(format!("allowed-{name}")), nest_zips(leaf, 2, 5)).unwrap();
    }
    for (arguments, unit) in [
        ("audit wide-a", "members"),
        ("diff wide-a wide-b", "members"),
        ("audit deep-a", "4 levels"),
        ("diff deep-a deep-b", "4 levels"),
    ] {
        run_with_memory_limit(directory, arguments)
            .assert_exit_status(2)
            .assert_output_contains(&["archive-limit", unit]);
    }
    run_with_memory_limit(directory, "audit allowed-a")
        .assert_exit_status(0)
        .assert_output_contains(&["All 32 binaries"]);
    run_with_memory_limit(directory, "diff allowed-a allowed-b").assert_exit_status(1);
}

#[test]
fn tar_with_three_million_members_is_rejected() {
    assert_rejected(&compress_gzip(&create_tar_header("a", 0).repeat(10_000)).repeat(300), "1100000 members");
}

#[test]
fn declared_size_or_count_is_rejected_before_reading() {
    let oversized_tar = create_tar_header("source/a", 2 << 40);
    assert_rejected(&compress_gzip(&oversized_tar), "bytes of content");

    let mut zip = nest_zips(b"", 1, 1);
    zip.extend(
        [b"PK\x06\x06".as_slice(), &44u64.to_le_bytes(), &[0; 20], &30_000_000u64.to_le_bytes(), &[0; 16]].concat(),
    );
    zip.extend(b"PK\x06\x07");
    assert_rejected(&zip, "1100000 members");

    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("bundle.tar"), oversized_tar).unwrap();
    run_with_memory_limit(directory.path(), "reproduce bundle.tar")
        .assert_exit_status(2)
        .assert_output_contains(&["archive-limit"]);
}

#[test]
fn nested_compression_is_rejected_by_decompressed_size() {
    let directory = tempfile::tempdir().unwrap();
    let zeros = nest_zips(&vec![0; 64 << 20], 1, 1);
    fs::write(directory.path().join("bad"), nest_zips(&zeros, 40, 1)).unwrap();
    run_with_memory_limit(directory.path(), "audit bad")
        .assert_exit_status(2)
        .assert_output_contains(&["archive-limit", "decompressed bytes"]);
}
