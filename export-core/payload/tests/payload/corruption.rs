//! A corrupt or malformed payload is rejected: it is never misread, and never makes the reader panic.

use crate::draft::TestPayload;
use shipmatrix_payload::{Digest, Error, Index, Layout, Package, Result, Role, TRAILER_SIZE};
use std::collections::BTreeMap;

const LAUNCHER: &[u8] = b"launcher";

fn draft() -> TestPayload {
    TestPayload::new("engine").with_file("assets/a.txt", "alpha").with_file("assets/b.txt", "beta")
}

pub fn read_all(single: &[u8]) -> Result<BTreeMap<String, Vec<u8>>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, single).unwrap();
    let package = Package::open_single(file.path())?;
    package.load_index()?.files.iter().map(|file| Ok((file.path.clone(), package.read_entry(file)?))).collect()
}

/// A single file with a valid trailer, whose index `edit` has modified.
fn build_with_edited_index(edit: impl FnOnce(&mut Index)) -> Vec<u8> {
    let mut index = draft().build_index(Layout::Single).unwrap();
    let plan = index.assign_offsets(LAUNCHER.len() as u64).unwrap();
    edit(&mut index);
    let text = index.to_bytes().unwrap();
    let head = Digest::from_bytes(text.split_inclusive(|byte| *byte == b'\n').next().unwrap());
    let files = &draft().build_single_file(LAUNCHER)[..plan.size as usize - plan.tail.len()];
    [files, &text, &(text.len() as u64).to_le_bytes(), &head.0[..4], &1u32.to_le_bytes(), b"SHIPMTRX"].concat()
}

#[test]
fn a_file_truncated_at_any_length_is_rejected() {
    let original = draft().build_single_file(LAUNCHER);
    for length in 0..original.len() {
        assert!(matches!(read_all(&original[..length]), Err(Error::NoPayload)), "{length}");
    }
}

#[test]
fn no_flipped_bit_changes_what_is_read() {
    let (original, mut rejected_count) = (draft().build_single_file(LAUNCHER), 0);
    for position in LAUNCHER.len()..original.len() {
        let mut damaged = original.clone();
        damaged[position] ^= 1 << (position % 8);
        match read_all(&damaged) {
            // The case of a hexadecimal digit means nothing.
            Ok(files) => assert_eq!(files, draft().files, "byte {position}"),
            Err(_) => rejected_count += 1,
        }
    }
    assert!(rejected_count > original.len() * 9 / 10, "{rejected_count} of {}", original.len());
}

#[test]
fn a_trailer_with_a_wrong_index_size_is_rejected() {
    let original = draft().build_single_file(LAUNCHER);
    for size in [0, 1, original.len() as u64, 256 << 20, 1 << 40, u64::MAX - 23, u64::MAX] {
        let mut malformed = original.clone();
        malformed[original.len() - TRAILER_SIZE..][..8].copy_from_slice(&size.to_le_bytes());
        assert!(matches!(read_all(&malformed), Err(Error::Damaged(_) | Error::Invalid(_))), "{size}");
    }
}

#[test]
fn a_newer_format_is_rejected_with_its_version() {
    let mut newer = draft().build_single_file(LAUNCHER);
    let version = newer.len() - 12;
    newer[version] = 2;
    assert!(matches!(read_all(&newer), Err(Error::Newer(2))));
    assert!(matches!(Index::parse(b"{\"head\":{\"format\":7,\"novel\":[]},\n"), Err(Error::Newer(7))));
}

#[test]
fn a_malformed_index_is_rejected() {
    assert_eq!(read_all(&build_with_edited_index(|_| {})).unwrap(), draft().files);
    type Edit = fn(&mut Index);
    let edits: [(Edit, &str); 12] = [
        (|index| index.files[0].path = "../../.bashrc".into(), "not a plain relative path"),
        (|index| index.files[0].path = "C:/Windows/x".into(), "Windows reserves"),
        (|index| index.files[0].path = "assets/b.txt".into(), "listed twice"),
        (|index| index.files[0].path = "assets/c.txt".into(), "does not match its ids"),
        (|index| index.files[0].offset = u64::MAX, "is outside"),
        (|index| index.files[0].offset += 1, "does not match its SHA-256"),
        (|index| index.files[0].size = u64::MAX, "does not match its ids"),
        (|index| index.files[0].role = Role::Engine, "one engine"),
        (|index| index.head.app.id = "..".into(), "not a plain relative path"),
        (|index| index.head.launch.engine = "bin/../../sh".into(), "slash"),
        (|index| drop(index.head.launch.env.insert("A=B".into(), String::new())), "environment variable"),
        (|index| index.head.layout = Layout::Depot, "another layout"),
    ];
    for (edit, cause) in edits {
        let error = read_all(&build_with_edited_index(edit)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error:?} does not say {cause:?}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nest = "[".repeat(500_000);
    assert!(matches!(Index::parse(format!("{{\"head\":{nest},\n").as_bytes()), Err(Error::Damaged(_))));
    let valid_index = String::from_utf8(draft().build_index(Layout::Folder).unwrap().to_bytes().unwrap()).unwrap();
    let malformed = valid_index.replacen("{\"path\"", &nest[..8000], 1);
    assert!(matches!(Index::parse(malformed.as_bytes()), Err(Error::Damaged(_))));
}
