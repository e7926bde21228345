//! The payload rules.

use crate::support::{assert_error_contains, create_content};
use shipmatrix_export_core::{Content, ContentFile, JsonReferences};
use shipmatrix_model::{Digest, ErrorCode, Result};
use unicode_normalization::UnicodeNormalization;

fn create_named_content(paths: &[impl AsRef<str>]) -> Result<Content> {
    let file = |path: &str| ContentFile {
        path: path.into(),
        source: Default::default(),
        size: 0,
        sha256: Digest::from_bytes(""),
        executable: false,
    };
    Content::new(paths.iter().map(|path| file(path.as_ref())).collect())
}

#[test]
fn non_portable_paths_are_rejected_and_named() {
    let cases: [(&[&str], &str); 14] = [
        (&["a/Logo.png", "a/logo.png"], "letter case"),
        (&["caf\u{e9}", "cafe\u{301}"], "Unicode form"),
        (&["STRASSE", "straße"], "letter case"),
        (&["same", "same"], "twice"),
        (&["a/aux.txt"], "device"),
        (&["COM1"], "device"),
        (&["notes."], "dot or a space"),
        (&["folder /a"], "dot or a space"),
        (&["what?"], "reserves"),
        (&["c:d"], "reserves"),
        (&["../up"], "relative"),
        (&["/root"], "relative"),
        (&["Shipmatrix-Launch.json"], "is reserved"),
        (&["a//b"], "relative"),
    ];
    for (paths, cause) in cases {
        let error = create_named_content(paths).unwrap_err();
        assert_error_contains(&error, ErrorCode::PayloadPath, &[cause]);
        assert!(paths.iter().all(|path| error.message.contains(&format!("{path:?}"))), "{error}");
    }
    assert_error_contains(
        &create_named_content(&["Art/a", "art/b"]).unwrap_err(),
        ErrorCode::PayloadPath,
        &["Art/", "art/"],
    );
    assert_error_contains(
        &create_named_content(&["art", "art/b"]).unwrap_err(),
        ErrorCode::PayloadPath,
        &["a file and a directory"],
    );
    create_named_content(&["auxiliary", "com10", ".hidden", "a b/c.d.e", "音/é", "deep/shipmatrix-launch.json"])
        .unwrap();
}

#[test]
fn random_paths_are_accepted_only_with_valid_components_and_no_collision() {
    const VALID_NAMES: [&str; 7] = ["a", "é", "音", "x y", ".z", "conx", "_-+"];
    const INVALID_NAMES: [&str; 12] =
        ["", ".", "..", "a.", "a ", "NUL", "lpt3.txt", "a\\b", "a:b", "a\nb", "a*", "a|b"];
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut parts: Vec<_> = (0..random.usize(1..5)).map(|_| random.choice(VALID_NAMES).unwrap()).collect();
        let path = parts.join("/");
        create_named_content(&[&path]).unwrap();
        for duplicate in [path.to_uppercase(), path.nfd().collect(), format!("{path}/inside")] {
            assert!(create_named_content(&[&path, &duplicate]).is_err(), "{path:?} and {duplicate:?}");
        }
        assert_eq!(
            create_named_content(&[&path, "other"]).unwrap().get_id(),
            create_named_content(&["other", &path]).unwrap().get_id()
        );
        parts.insert(random.usize(..=parts.len()), random.choice(INVALID_NAMES).unwrap());
        assert!(create_named_content(&[parts.join("/")]).is_err(), "{parts:?}");
    }
}

fn create_model_content(name: &str, model: &[u8]) -> Result<Content> {
    let files = [(name, model), ("models/ship data.bin", b""), ("textures/Hull.png", b"")];
    create_content(tempfile::tempdir().unwrap().path(), files)
}

#[test]
fn gltf_references_must_match_payload_paths_exactly() {
    let gltf = |image: &str| {
        let buffers = r#"[{"uri": "ship%20data.bin"}, {"uri": "data:application/octet-stream;base64,AA=="}, {}]"#;
        format!("\u{feff}{{\"buffers\": {buffers},\r\n\"images\": [{{\"uri\": \"{image}\"}}]}}").into_bytes()
    };
    create_model_content("models/ship.gltf", &gltf("../textures/Hull.png")).unwrap();
    for (image, cause) in [
        ("../textures/hull.png", "spells it textures/Hull.png"),
        ("sail.png", "models/sail.png is not in the payload"),
        ("../../Hull.png", "outside"),
    ] {
        let error = create_model_content("models/ship.gltf", &gltf(image)).unwrap_err();
        assert_error_contains(&error, ErrorCode::PayloadReference, &["models/ship.gltf", image, cause]);
    }
    assert_error_contains(
        &create_model_content("models/cut.gltf", b"{\"images\": [").unwrap_err(),
        ErrorCode::PayloadReference,
        &["cut.gltf"],
    );

    let json = br#"{"images":[{"uri":"sail.png"}]} "#;
    let glb = [&b"glTF\x02\0\0\0\0\0\0\0"[..], &(json.len() as u32).to_le_bytes(), b"JSON", json, b"\xff\0"].concat();
    assert_error_contains(
        &create_model_content("models/ship.GLB", &glb).unwrap_err(),
        ErrorCode::PayloadReference,
        &["sail.png"],
    );
}

#[test]
fn chosen_json_fields_must_name_payload_files() {
    let directory = tempfile::tempdir().unwrap();
    let scene = r#"{"title": "no.png", "things": [{"sprite": "art/a.png", "frames": ["art/a.png", "art/B.png"]}]}"#;
    let files = [("assets/scenes/one.json", scene), ("assets/art/a.png", ""), ("assets/art/b.png", "")];
    let content = create_content(directory.path(), files).unwrap();
    let check = |files: &str, field: &str| {
        let base = Some("assets".into());
        content.check_references(&JsonReferences { files: files.into(), fields: vec![field.into()], base })
    };
    check("assets/**/*.json", "sprite").unwrap();
    let error = check("assets/**/*.json", "frames").unwrap_err();
    assert_error_contains(&error, ErrorCode::PayloadReference, &["one.json", "art/B.png", "assets/art/b.png"]);
    assert_error_contains(&check("assets/*.json", "sprite").unwrap_err(), ErrorCode::PayloadReference, &["matches no"]);
}
