//! Changes each leaf of MATRIX.json in turn. `verify` must fail, unless no other file of the release has that value.

use super::{run_verify, write_checksums};
use crate::support::{Project, read_matrix};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// `*` matches an array index. `reproduce` compares all of these except the last, which is free text.
const UNVERIFIABLE_FIELDS: [&str; 5] = [
    // A step's outputs can be excluded or replaced before they are packed.
    "/cooked/*/files",
    "/cooked/*/sha256",
    // The SBOM records neither which crates are workspace members nor the original license expression.
    "/rows/*/gates/dependencies/found",
    "/rows/*/gates/licenses/found",
    "/rows/*/reason/message",
];

/// The JSON pointer of each leaf, with the pattern that names it in `UNVERIFIABLE_FIELDS`.
fn list_leaves(value: &Value, pointer: &str, pattern: &str) -> Vec<(String, String)> {
    let list_child =
        |key: &str, name: &str, child| list_leaves(child, &format!("{pointer}/{key}"), &format!("{pattern}/{name}"));
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().flat_map(|(key, child)| list_child(key, key, child)).collect()
        }
        Value::Array(items) if !items.is_empty() => {
            let get_name =
                |item: &Value| item["name"].as_str().filter(|_| pattern.ends_with("/gates")).unwrap_or("*").to_owned();
            items
                .iter()
                .enumerate()
                .flat_map(|(index, child)| list_child(&index.to_string(), &get_name(child), child))
                .collect()
        }
        _ => vec![(pointer.into(), pattern.into())],
    }
}

/// Another value that still parses, where the field's type has one.
fn mutate_leaf(leaf: &Value) -> Value {
    match leaf {
        Value::Null => json!("1".repeat(64)),
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_u64().unwrap() ^ 1),
        Value::Array(_) => json!(["other"]),
        Value::Object(_) => json!({"other": "other"}),
        Value::String(text) => json!(match text.as_str() {
            "SHIPPED" | "NOT-SHIPPED" => "BUILT-NOT-RUN".into(),
            "not-selected" => "needs-mac".into(),
            "native" => "qemu".into(),
            "self-test" => "command".into(),
            "single" => "folder".into(),
            "archive" => "prefix".into(),
            _ if text.len() >= 40 => format!("{}{}", &text[..text.len() - 1], u8::from(text.ends_with('0'))),
            _ => format!("{text}1"),
        }),
    }
}

#[test]
fn every_field_is_verified_or_listed_as_unverifiable() {
    let project = Project::create_tiny(
        "launch.env.MODE = 'demo'\nsmoke.scenario = ['first', 'second']\napp.extras = ['Cargo.toml']\n\
         gates = { require-markers = ['-self-test'], deny-crates = ['openssl'], licenses = ['MIT'] }\n[variants.hd]\n\
         [[cook]]\nname = 'note'\ncommand = ['sh', '-c', 'echo cooked >note.txt']\noutputs = ['note.txt']",
    );
    project.build_release(&["--row", "linux-x86_64"]);
    let release = project.get_release_directory();
    let original = read_matrix(&release);
    write_checksums(&release, &original);
    run_verify(&release).assert_exit_status(0);

    let mut leaves = list_leaves(&original, "", "");
    // The lock's several hundred pins share one check, so one per layer is enough.
    leaves.retain(|(pointer, _)| {
        !pointer.starts_with("/lock/layers/") || !pointer.contains("/packages/") || pointer.contains("/packages/0/")
    });
    assert!(leaves.len() > 150, "{}", leaves.len());
    let mut accepted = BTreeSet::new();
    for (pointer, pattern) in leaves {
        let mut matrix = original.clone();
        let leaf = matrix.pointer_mut(&pointer).unwrap();
        *leaf = mutate_leaf(leaf);
        write_checksums(&release, &matrix);
        match run_verify(&release).status {
            0 => drop(accepted.insert(pattern)),
            status => assert_eq!(status, 1, "{pointer}"),
        }
    }
    assert_eq!(Vec::from_iter(accepted), UNVERIFIABLE_FIELDS);
}
