//! Games that have shipped must keep opening. Never regenerate `version-1.bin`: a new format gets a file of its own.

use crate::draft::TestPayload;
use shipmatrix_payload::{Digest, Layout};

const SHIPPED: &[u8] = include_bytes!("version-1.bin");

fn draft() -> TestPayload {
    let mut draft = TestPayload::new("the engine")
        .with_file("bin/libx.so", "native")
        .with_file("assets/é.txt", "twin")
        .with_file("b", "twin");
    draft.launch.args = vec!["--mode".into(), "a \"b\"".into()];
    draft.launch.env.insert("LEVEL".into(), "2".into());
    draft
}

#[test]
fn a_version_1_file_still_opens() {
    assert_eq!(crate::corruption::read_all(SHIPPED).unwrap(), draft().files);
}

#[test]
fn the_writer_still_produces_the_same_bytes() {
    assert_eq!(String::from_utf8_lossy(&draft().build_single_file(b"launcher")), String::from_utf8_lossy(SHIPPED));
}

#[test]
fn the_content_id_is_what_the_manual_describes() {
    let count = |count: usize| (count as u64).to_le_bytes().to_vec();
    let text = |text: &str| [count(text.len()), text.into()].concat();
    let shared_digest = || Digest::from_bytes("twin").0.to_vec();
    let hashed =
        [text("shipmatrix content 1"), count(2), text("assets/é.txt"), shared_digest(), text("b"), shared_digest()]
            .concat();
    assert_eq!(draft().build_index(Layout::Single).unwrap().head.content_id, Digest::from_bytes(hashed));
}
