//! `verify` detects any modification of a release, and any recorded value that its files contradict.

mod fields;

use crate::support::{
    CommandOutput, Project, copy_directory, create_shipmatrix_command, read_json, read_matrix, run_command,
};
use serde_json::{Value, json};
use shipmatrix_model::Digest;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use walkdir::WalkDir;

const ARCHIVE: &str = "tiny-1.0.0-linux-x86_64.tar.gz";

fn run_verify(release: &Path) -> CommandOutput {
    run_command(create_shipmatrix_command(["verify"]).arg(release))
}

/// Verifies a copy of the release after applying `modify` to it.
fn verify_modified_copy(project: &Project, modify: impl FnOnce(&Path)) -> CommandOutput {
    let copy = tempfile::tempdir().unwrap();
    copy_directory(&project.get_release_directory(), copy.path());
    modify(copy.path());
    run_verify(copy.path())
}

/// Writes `matrix`, and the SHA256SUMS that agrees with it.
pub fn write_checksums(release: &Path, matrix: &Value) {
    fs::write(release.join("MATRIX.json"), matrix.to_string()).unwrap();
    let lists = matrix["rows"].as_array().unwrap().iter().map(|row| &row["artifacts"]).chain([&matrix["documents"]]);
    let get_text = |file: &Value, key: &str| file[key].as_str().unwrap_or_default().to_owned();
    let files =
        lists.flat_map(|list| list.as_array().unwrap()).map(|file| (get_text(file, "path"), get_text(file, "sha256")));
    let hashes =
        BTreeMap::from_iter(files.chain([("MATRIX.json".into(), Digest::from_bytes(matrix.to_string()).to_string())]));
    let lines: String = hashes.iter().map(|(name, sha256)| format!("{sha256}  {name}\n")).collect();
    fs::write(release.join("SHA256SUMS"), lines).unwrap();
}

/// Edits the matrix, and updates every hash and the provenance's copies of the recipe and the source record.
pub fn rewrite_release_record(release: &Path, edit: impl FnOnce(&mut Value)) {
    let mut matrix = read_matrix(release);
    edit(&mut matrix);
    let update_hash = |file: &mut Value| {
        let bytes = fs::read(release.join(file["path"].as_str().unwrap())).unwrap();
        (file["sha256"], file["size"]) = (json!(Digest::from_bytes(&bytes)), json!(bytes.len()));
        json!({"name": file["path"], "digest": {"sha256": file["sha256"]}})
    };
    let rows = matrix["rows"].as_array_mut().unwrap().iter_mut();
    let mut subjects: Vec<_> = rows.flat_map(|row| row["artifacts"].as_array_mut().unwrap()).map(update_hash).collect();
    subjects.push(update_hash(&mut matrix["documents"][0]));

    let path = release.join(matrix["documents"][1]["path"].as_str().unwrap());
    let mut statement: Value = read_json(&path);
    statement["subject"] = subjects.into();
    statement["predicate"]["runDetails"]["builder"]["version"]["build"] = matrix["tool"]["build"].clone();
    let (definition, source) = (&mut statement["predicate"]["buildDefinition"], &matrix["source"]);
    definition["externalParameters"]["recipe"] = matrix["recipe"].clone();
    definition["externalParameters"]["source"]["dirty"] = source["dirty"].clone();
    if source["dirty"] == false {
        definition["resolvedDependencies"][0]["digest"]["gitCommit"] = source["commit"].clone();
    }
    fs::write(path, format!("{statement:#}\n")).unwrap();
    update_hash(&mut matrix["documents"][1]);
    write_checksums(release, &matrix);
}

#[test]
fn single_bit_flip_in_any_file_fails_verification() {
    let project = Project::create_tiny("");
    project.build_release(&[]);
    let (release, key) = (project.get_release_directory(), project.get_external_path("a.key"));
    project.run_shipmatrix(&["keygen", "--no-password", &key]).assert_exit_status(0);
    project.run_shipmatrix(&["sign", "dist/release/1.0.0", "--key", &key]).assert_exit_status(0);
    let output = run_verify(&release).assert_exit_status(0).assert_output_contains(&["verified", "SHIPPED"]);
    assert!(!output.stdout.contains("NOT-SHIPPED"), "{}", output.stdout);

    let files: Vec<_> =
        WalkDir::new(&release).into_iter().flatten().filter(|entry| entry.file_type().is_file()).collect();
    assert!(files.len() >= 13, "{files:?}");
    for path in files.iter().map(|entry| entry.path()) {
        let bytes = fs::read(path).unwrap();
        // No hash covers checksum and signature files, so more offsets are tested: line ends and every 41st byte.
        let is_unhashed = ["SUMS", "minisig", "pub"].iter().any(|suffix| path.to_str().unwrap().ends_with(suffix));
        let is_tested_offset = |offset: &usize| {
            let is_near_line_end = bytes[*offset..].iter().take(3).any(|byte| *byte == b'\n');
            [0, bytes.len() / 2, bytes.len() - 1].contains(offset)
                || (is_unhashed && (offset % 41 == 25 || is_near_line_end))
        };
        for offset in (0..bytes.len()).filter(is_tested_offset) {
            let mut flipped = bytes.clone();
            flipped[offset] ^= 1 << (offset % 8);
            fs::write(path, flipped).unwrap();
            let output = run_verify(&release);
            assert_eq!(output.status, 1, "byte {offset} of {}\n{}{}", path.display(), output.stdout, output.stderr);
        }
        fs::write(path, bytes).unwrap();
    }
    run_verify(&release.join("MATRIX.json")).assert_exit_status(0);
}

#[test]
fn missing_and_added_files_are_reported() {
    let project = Project::create_tiny("");
    project.build_release(&[]);
    for name in [ARCHIVE, "SHA256SUMS", "tiny-1.0.0.cdx.json", "run/report.html", "run/SHA256SUMS"] {
        verify_modified_copy(&project, |release| fs::remove_file(release.join(name)).unwrap())
            .assert_exit_status(1)
            .assert_output_contains(&[name]);
    }
    for name in ["setup.exe", ".hidden", "run/extra.log", "minisign.pub"] {
        verify_modified_copy(&project, |release| fs::write(release.join(name), "x").unwrap())
            .assert_exit_status(1)
            .assert_output_contains(&[name]);
    }
    // A published release has no `run/`.
    verify_modified_copy(&project, |release| fs::remove_dir_all(release.join("run")).unwrap())
        .assert_exit_status(0)
        .assert_output_contains(&["not signed"]);
    verify_modified_copy(&project, |release| fs::remove_file(release.join("MATRIX.json")).unwrap())
        .assert_exit_status(2)
        .assert_output_contains(&["no-release"]);

    fs::write(project.get_release_directory().join(ARCHIVE), "cut").unwrap();
    let report = run_command(create_shipmatrix_command(["verify", "--json"]).arg(project.get_release_directory()))
        .assert_exit_status(1)
        .parse_json();
    assert_eq!(
        (&report["ok"], &report["faults"][0]["check"], &report["faults"][0]["subject"]),
        (&json!(false), &json!("hashes"), &json!(ARCHIVE))
    );
}

#[test]
fn inconsistent_record_fails_verification_despite_valid_hashes() {
    let project = Project::create_tiny("gates.require-markers = ['-self-test']\n[variants.hd]");
    project.build_release(&[]);
    verify_modified_copy(&project, |release| rewrite_release_record(release, |_| {})).assert_exit_status(0);
    let other_hash = json!(Digest::from_bytes("other"));
    let cases = [
        ("/rows/0/smoke", Value::Null, "is SHIPPED, but it records no smoke test"),
        ("/rows/0/smoke/ok", json!(false), "its smoke test failed"),
        ("/rows/0/smoke/ranOn", json!("wine"), "cannot run it"),
        ("/rows/0/smoke/artifacts", json!(["another.zip"]), "not among its artifacts"),
        ("/rows/0/status", json!("BUILT-NOT-RUN"), "implies another status"),
        ("/rows/0/artifacts", json!([]), "no artifact with a payload"),
        ("/rows/0/gates", json!([]), "no record of the glibc gate"),
        ("/rows/0/gates/1/found", json!("2.17"), "at the glibc gate"),
        ("/rows/0/gates/0/ok", json!(false), "a gate failed"),
        ("/rows/0/contentId", other_hash.clone(), "another contentId"),
        ("/rows/0/engine/sha256", other_hash, "another engine"),
        ("/rows/1/id", json!("linux-x86_64"), "other rows than its recipe"),
        ("/recipe/gates/glibc", json!("2.17"), "fails the glibc gate"),
        ("/recipe/gates/require-markers", json!(["no such words"]), "the engine lacks"),
        ("/recipe/gates/licenses", json!(["MIT"]), "licence gate was not applied"),
        ("/recipe/app/title", json!("Other"), "recipe.app.title"),
        ("/recipe/app/publisher", json!("Other"), "recipe.app.publisher"),
        ("/recipe/engine/package", json!("other"), "recipe.engine.package"),
        ("/recipe/launch/args", json!(["--cheat"]), "recipe.launch.args"),
        ("/recipe/matrix/layout", json!("folder"), "recipe.matrix.layout"),
        ("/recipe/matrix/packages", json!(["archive", "prefix"]), "recipe.matrix.packages"),
        ("/recipe/cook", json!([{"name": "a", "command": ["true"], "outputs": ["a"]}]), "recipe.cook"),
        ("/source/commit", json!("1".repeat(40)), "source.commit"),
        ("/source/cargoLock", json!(Digest::from_bytes("other")), "source.cargoLock"),
        ("/rows/0/image", json!(format!("sha256:{}", Digest::from_bytes("other"))), "rows[].image"),
        ("/lock/layers/0/packages/0/version", json!("0"), "lock.layers"),
        ("/version", json!("2.0.0"), "another version"),
        ("/prerelease", json!(true), "`prerelease`"),
        ("/parity/ok", json!(false), "`parity`"),
    ];
    for (pointer, value, expected_message) in cases {
        let edit = |matrix: &mut Value| *matrix.pointer_mut(pointer).unwrap() = value;
        verify_modified_copy(&project, |release| rewrite_release_record(release, edit))
            .assert_exit_status(1)
            .assert_output_contains(&[expected_message]);
    }

    for (sbom, expected_message) in [("junk", "bomFormat"), (r#"{"bomFormat": "CycloneDX"}"#, "serialNumber")] {
        let replace_sbom = |release: &Path| {
            fs::write(release.join("tiny-1.0.0.cdx.json"), sbom).unwrap();
            rewrite_release_record(release, |_| {});
        };
        verify_modified_copy(&project, replace_sbom)
            .assert_exit_status(1)
            .assert_output_contains(&["tiny-1.0.0.cdx.json", expected_message]);
    }

    let corrupt_asset = |release: &Path| {
        let executable = release.join("tiny-1.0.0-linux-x86_64");
        let mut bytes = fs::read(&executable).unwrap();
        let offset = memchr::memmem::find(&bytes, b"Notices for").unwrap();
        bytes[offset] ^= 1;
        fs::write(executable, bytes).unwrap();
        rewrite_release_record(release, |_| {});
    };
    verify_modified_copy(&project, corrupt_asset)
        .assert_exit_status(1)
        .assert_output_contains(&["THIRD-PARTY-NOTICES.txt does not match"]);
}

#[test]
fn file_manager_metadata_passes_verification() {
    let project = Project::create_tiny("");
    project.build_release(&[]);
    let copy = project.get_external_path("copy");
    copy_directory(&project.get_release_directory(), Path::new(&copy));
    for name in [".DS_Store", "._MATRIX.json", "Thumbs.db", "run/.DS_Store", "run/linux-x86_64/desktop.ini"] {
        fs::write(project.get_release_directory().join(name), "x").unwrap();
    }
    run_verify(&project.get_release_directory()).assert_exit_status(0);
    project.run_shipmatrix(&["diff", "dist/release/1.0.0", &copy]).assert_exit_status(0);
    project.write_file("dist/release/1.0.0/._directory/setup.exe", "x");
    run_verify(&project.get_release_directory()).assert_exit_status(1).assert_output_contains(&["._directory"]);
}

#[test]
fn parity_mismatch_fails_verification() {
    let project = Project::create_tiny("matrix.rows = ['linux-x86_64', 'linux-aarch64']");
    project.build_release(&[]);
    run_verify(&project.get_release_directory()).assert_exit_status(0);
    let edit = |matrix: &mut Value| matrix["rows"][1]["smoke"]["digest"] = "other".into();
    verify_modified_copy(&project, |release| rewrite_release_record(release, edit))
        .assert_exit_status(1)
        .assert_output_contains(&["breaks parity"]);
}

#[test]
fn accurate_failure_record_passes_verification() {
    let project = Project::create_tiny("[variants.hd]");
    project.patch_source("std::process::exit(3);");
    project.run_shipmatrix(&["build", "--row", "linux-x86_64"]).assert_exit_status(1);
    run_verify(&project.get_release_directory())
        .assert_exit_status(0)
        .assert_output_contains(&["smoke-failed", "not-selected"]);
}
