//! Whatever is written reads back the same, in every layout.

use crate::draft::TestPayload;
use fastrand::Rng;
use shipmatrix_payload::{Error, Layout, Package, TRAILER_SIZE};
use std::io::{Read, Seek, SeekFrom};

const LAYOUTS: [Layout; 4] = [Layout::Single, Layout::Folder, Layout::App, Layout::Depot];

fn generate_text(rng: &mut Rng, alphabet: &str, longest: usize) -> String {
    let alphabet: Vec<_> = alphabet.chars().collect();
    (0..rng.usize(..=longest)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
}

/// Text that JSON must escape, or that looks like the index's own punctuation.
fn generate_escaped_text(rng: &mut Rng) -> String {
    generate_text(rng, "a \"\\\n\r\t\u{1}\u{7f}\u{2028},]}{é🦀", 12)
}

fn generate_payload(rng: &mut Rng) -> TestPayload {
    let mut draft = TestPayload::new(generate_escaped_text(rng));
    draft.app.title = generate_escaped_text(rng);
    draft.in_place = rng.bool();
    draft.launch.args = (0..rng.usize(..3)).map(|_| generate_escaped_text(rng)).collect();
    draft.launch.env =
        (0..rng.usize(..3)).map(|_| (format!("V{}", generate_escaped_text(rng)), generate_escaped_text(rng))).collect();
    for number in 0..rng.usize(..20) {
        let directory = ["", "bin/", "assets/", "assets/deep/er/", "音/"][rng.usize(..5)];
        // Few sizes and one filling, so that many files share their bytes.
        let bytes = vec![rng.u8(..2); [0, 1, 7, 8, 5000][rng.usize(..5)]];
        draft = draft.with_file(&format!("{directory}{}_{number}", generate_text(rng, "aB ,]}'%#é🦀", 8)), bytes);
    }
    draft
}

#[test]
fn random_payloads_read_back_in_every_layout() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (draft, launcher) = (generate_payload(rng), vec![b'L'; rng.usize(..40)]);
        let expected = draft.build_index(Layout::Single).unwrap().head;
        for layout in LAYOUTS {
            let directory = tempfile::tempdir().unwrap();
            let package = Package::from_executable(&draft.write_export(layout, &launcher, directory.path())).unwrap();
            let head = package.get_head();
            assert_eq!((&head.app, &head.launch, head.layout), (&draft.app, &draft.launch, layout), "seed {seed}");
            assert_eq!((head.payload_id, head.content_id), (expected.payload_id, expected.content_id), "seed {seed}");
            let files = package.load_index().unwrap().files.iter();
            let read = files.map(|file| (file.path.clone(), package.read_entry(file).unwrap()));
            assert!(read.eq(draft.files.clone()), "seed {seed}, {layout:?}");

            let json: serde_json::Value = serde_json::from_slice(&package.read_index_bytes().unwrap()).unwrap();
            assert_eq!(json["head"]["app"]["title"], draft.app.title, "seed {seed}");
            assert_eq!(json["files"].as_array().unwrap().len(), draft.files.len(), "seed {seed}");
        }
        assert_eq!(draft.build_single_file(&launcher).len() % 8, 0, "seed {seed}");
    }
}

#[test]
fn equal_files_are_stored_once() {
    let one = TestPayload::new("engine").with_file("a", vec![7; 10_000]);
    let growth =
        one.clone().with_file("b", vec![7; 10_000]).build_single_file(b"").len() - one.build_single_file(b"").len();
    assert!(growth < 200, "{growth}");
}

#[test]
fn the_content_id_depends_only_on_the_content() {
    let ids = |draft: &TestPayload| {
        draft.build_index(Layout::Single).map(|index| (index.head.content_id, index.head.payload_id)).unwrap()
    };
    let base = TestPayload::new("engine").with_file("ab", "c");
    let mut with_argument = base.clone();
    with_argument.launch.args.push("--fast".into());
    for same_content in
        [base.clone().with_file("bin/hop", "other"), base.clone().with_file("bin/x.so", ""), with_argument]
    {
        assert_eq!(ids(&same_content).0, ids(&base).0);
        assert_ne!(ids(&same_content).1, ids(&base).1);
    }
    for other_content in [TestPayload::new("engine").with_file("a", "c"), base.clone().with_file("ab", "d")] {
        assert_ne!(ids(&other_content).0, ids(&base).0);
    }
}

#[test]
fn a_reader_stays_inside_its_file() {
    let directory = tempfile::tempdir().unwrap();
    let draft =
        TestPayload::new("engine").with_file("a", "before").with_file("b", "0123456789").with_file("c", "after");
    let package = Package::from_executable(&draft.write_export(Layout::Single, b"launcher", directory.path())).unwrap();
    let mut reader = package.open(package.load_index().unwrap().find_entry("b").unwrap()).unwrap();
    let mut rest_from = |position| reader.seek(position).and_then(|_| std::io::read_to_string(reader.by_ref()));
    assert_eq!(rest_from(SeekFrom::End(-3)).unwrap(), "789");
    assert_eq!(rest_from(SeekFrom::Start(u64::MAX)).unwrap(), "");
    assert!(rest_from(SeekFrom::End(-11)).is_err());
}

#[test]
fn the_trailer_is_found_before_a_certificate_table() {
    const SECURITY_DIRECTORY: usize = 0x80 + 24 + 112 + 4 * 8;
    let mut launcher = vec![0; 1024];
    for (offset, bytes) in [(0, &b"MZ"[..]), (0x3c, &[0x80]), (0x80, b"PE"), (0x98, &[0x0b, 2]), (0x98 + 108, &[16])] {
        launcher[offset..offset + bytes.len()].copy_from_slice(bytes);
    }
    let mut signed = TestPayload::new("engine").with_file("a", "content").build_single_file(&launcher);
    let table = [signed.len() as u32, 2 * TRAILER_SIZE as u32];
    signed[SECURITY_DIRECTORY..][..8].copy_from_slice(table.map(u32::to_le_bytes).as_flattened());
    signed.extend([0xcc; 2 * TRAILER_SIZE]);
    assert_eq!(crate::corruption::read_all(&signed).unwrap()["a"], b"content");
}

#[test]
fn non_portable_paths_are_rejected() {
    let long = "x".repeat(256);
    let invalid_paths =
        ["../up", "/root", "a//b", "a/./b", "a\\b", "c:x", "what?", "aux.txt", "a/COM1", "dot.", "end ", &long];
    let colliding_paths = ["LOGO.png", "logo.png/inside", "HOP"];
    for path in invalid_paths.into_iter().chain(colliding_paths) {
        let error = TestPayload::new("engine")
            .with_file("logo.png", "")
            .with_file(path, "")
            .build_index(Layout::Single)
            .unwrap_err();
        assert!(matches!(error, Error::Path { .. }), "{path}: {error}");
    }
    for path in ["hop-engine", "shipmatrix-launch.json"] {
        assert!(TestPayload::new("engine").with_file(path, "").build_index(Layout::Folder).is_err(), "{path}");
    }
}
