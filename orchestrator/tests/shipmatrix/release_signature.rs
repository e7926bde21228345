//! `keygen`, `sign` and `verify --key`, against Debian's minisign.

use crate::external_tools::{TOOLS, run_script_with_tools};
use crate::support::{CommandOutput, Project, hash_release_files, run_command};
use std::fs;

const RELEASE: &str = "dist/release/1.0.0";
const PASSWORD: &str = "correct horse";

fn create_built_project() -> Project {
    let project = Project::create_tiny("");
    project.build_release(&["--no-smoke"]);
    project
}

/// Runs shipmatrix with the space-separated `arguments`. Tests store keys in the project's parent directory.
fn run_arguments(project: &Project, arguments: &str) -> CommandOutput {
    project.run_shipmatrix(&arguments.split(' ').collect::<Vec<_>>())
}

fn run_with_password(project: &Project, arguments: &str, password: &str) -> CommandOutput {
    run_command(
        project.create_command(&arguments.split(' ').collect::<Vec<_>>()).env("SHIPMATRIX_KEY_PASSWORD", password),
    )
}

fn run_in_release(project: &Project, script: &str) -> String {
    run_script_with_tools(&TOOLS, project.temp_directory.path(), &format!("cd project/{RELEASE}\n{script}"))
}

#[test]
fn minisign_accepts_shipmatrix_signatures_and_keys() {
    let project = create_built_project();
    run_with_password(&project, "keygen ../a.key", PASSWORD).assert_exit_status(0);
    let sign_arguments = format!("sign {RELEASE} --key ../a.key");
    run_arguments(&project, &sign_arguments)
        .assert_exit_status(2)
        .assert_output_contains(&["no-password", "SHIPMATRIX_KEY_PASSWORD"]);
    run_with_password(&project, &sign_arguments, "wrong")
        .assert_exit_status(2)
        .assert_output_contains(&["Wrong password"]);
    run_with_password(&project, &sign_arguments, PASSWORD).assert_exit_status(0);
    let stdout = run_in_release(
        &project,
        "for file in MATRIX.json SHA256SUMS; do minisign -V -p /out/a.pub -m $file; done; sha256sum -c SHA256SUMS",
    );
    assert!(stdout.contains("app:com.example.tiny\tversion:1.0.0"), "{stdout}");

    run_in_release(
        &project,
        &format!("for file in MATRIX.json SHA256SUMS; do echo {PASSWORD} | minisign -S -s /out/a.key -m $file; done"),
    );
    run_arguments(&project, &format!("verify {RELEASE} --key ../a.pub"))
        .assert_exit_status(0)
        .assert_output_contains(&["expected key"]);
}

#[test]
fn shipmatrix_accepts_minisign_signatures_and_keys() {
    let project = create_built_project();
    run_in_release(
        &project,
        "minisign -G -W -s /out/m.key -p /out/m.pub; minisign -S -s /out/m.key -m MATRIX.json SHA256SUMS",
    );
    let public_key = project.read_file("../m.pub");
    run_arguments(&project, &format!("verify {RELEASE} --key {}", public_key.lines().last().unwrap()))
        .assert_exit_status(0);
    run_in_release(&project, "cp /out/m.pub minisign.pub");
    run_arguments(&project, &format!("verify {RELEASE}")).assert_exit_status(0).assert_output_contains(&["pass --key"]);

    // Passed as a CI secret, with a BOM and CRLF line endings.
    run_in_release(&project, "rm minisign.pub MATRIX.json.minisig");
    let secret_key = format!("\u{feff}{}", project.read_file("../m.key").replace('\n', "\r\n"));
    run_command(project.create_command(&["sign", RELEASE]).env("SHIPMATRIX_SECRET_KEY", secret_key))
        .assert_exit_status(0);
    run_in_release(&project, "minisign -V -p /out/m.pub -m MATRIX.json");
    project.write_file("../saved.pub", format!("\u{feff}{}", public_key.replace('\n', "\r\n")));
    run_arguments(&project, &format!("verify {RELEASE} --key ../saved.pub")).assert_exit_status(0);
}

#[test]
fn signing_is_idempotent_and_requires_valid_release_and_same_key() {
    let project = create_built_project();
    ["a", "b"].iter().for_each(|name| {
        _ = run_arguments(&project, &format!("keygen --no-password ../{name}.key")).assert_exit_status(0)
    });
    run_arguments(&project, &format!("verify {RELEASE} --key ../a.pub"))
        .assert_exit_status(1)
        .assert_output_contains(&["is not signed"]);
    run_arguments(&project, &format!("verify {RELEASE} --key ../a.key"))
        .assert_exit_status(2)
        .assert_output_contains(&["not a minisign public key"]);
    run_arguments(&project, &format!("sign {RELEASE} --key ../a.pub"))
        .assert_exit_status(2)
        .assert_output_contains(&["it is a public key"]);
    project.write_file(&format!("{RELEASE}/extra"), "");
    run_arguments(&project, &format!("sign {RELEASE} --key ../a.key"))
        .assert_exit_status(1)
        .assert_output_contains(&["verify-failed", "extra"]);
    fs::remove_file(project.get_release_directory().join("extra")).unwrap();

    run_arguments(&project, &format!("sign {RELEASE} --key ../a.key")).assert_exit_status(0);
    let signed_hashes = hash_release_files(project.get_release_directory());
    run_arguments(&project, &format!("sign {RELEASE} --key ../a.key")).assert_exit_status(0);
    run_arguments(&project, &format!("sign {RELEASE} --key ../b.key"))
        .assert_exit_status(2)
        .assert_output_contains(&["release-signed"]);
    assert_eq!(hash_release_files(project.get_release_directory()), signed_hashes);
    run_arguments(&project, &format!("verify {RELEASE} --key ../b.pub"))
        .assert_exit_status(1)
        .assert_output_contains(&["not the expected key", "was not made by"]);
}

#[test]
fn secret_key_is_private_and_outside_project() {
    let project = create_built_project();
    run_arguments(&project, "keygen --no-password keys/a.key")
        .assert_exit_status(2)
        .assert_output_contains(&["key-exposed"]);
    run_arguments(&project, "keygen --no-password a.key")
        .assert_exit_status(2)
        .assert_output_contains(&["key-exposed"]);
    run_arguments(&project, "keygen ../a.key").assert_exit_status(2).assert_output_contains(&["--no-password"]);
    run_arguments(&project, "keygen --no-password ../new/../a.key").assert_exit_status(0);
    let secret_key = project.read_file("../a.key");
    run_arguments(&project, "keygen --no-password ../a.key")
        .assert_exit_status(2)
        .assert_output_contains(&["key-exists"]);
    assert_eq!(project.read_file("../a.key"), secret_key);
    #[cfg(unix)]
    {
        use std::os::unix::fs::{PermissionsExt, symlink};
        assert_eq!(fs::metadata(project.get_external_path("a.key")).unwrap().permissions().mode() & 0o077, 0);
        symlink("../a.key", project.directory.join("link.key")).unwrap();
        run_arguments(&project, &format!("sign {RELEASE} --key link.key"))
            .assert_exit_status(2)
            .assert_output_contains(&["key-exposed"]);
        project.remove_file("link.key");
    }

    project.write_file("assets/notes.txt", &secret_key);
    run_arguments(&project, &format!("sign {RELEASE} --key assets/notes.txt"))
        .assert_exit_status(2)
        .assert_output_contains(&["key-exposed"]);
    project.build_release(&["--no-smoke"]);
    run_arguments(&project, &format!("sign {RELEASE} --key ../a.key"))
        .assert_exit_status(2)
        .assert_output_contains(&["payload contains the secret key, as assets/notes.txt"]);
    assert!(!project.get_release_directory().join("MATRIX.json.minisig").exists());
}

#[test]
fn update_requires_same_app_id_and_key_and_higher_version() {
    let project = create_built_project();
    ["a", "b"].iter().for_each(|name| {
        _ = run_arguments(&project, &format!("keygen --no-password ../{name}.key")).assert_exit_status(0)
    });
    run_arguments(&project, &format!("sign {RELEASE} --key ../a.key")).assert_exit_status(0);
    ["Cargo.toml", "Cargo.lock"].iter().for_each(|file| project.replace_in_file(file, "1.0.0", "1.1.0"));
    let build_and_verify_update = |name: &str, key: Option<&str>| {
        run_arguments(&project, &format!("build --no-smoke --out ../{name}")).assert_exit_status(0);
        key.iter().for_each(|key| {
            _ = run_arguments(&project, &format!("sign ../{name} --key ../{key}.key")).assert_exit_status(0)
        });
        run_arguments(&project, &format!("verify ../{name} --previous {RELEASE}"))
    };
    build_and_verify_update("good", Some("a")).assert_exit_status(0);
    build_and_verify_update("other-key", Some("b"))
        .assert_exit_status(1)
        .assert_output_contains(&["and the previous one by"]);
    build_and_verify_update("unsigned", None).assert_exit_status(1).assert_output_contains(&["no valid signature"]);
    project.configure_recipe("app.id = 'com.example.other'");
    build_and_verify_update("other-app", Some("a"))
        .assert_exit_status(1)
        .assert_output_contains(&["app id com.example.other"]);
    run_arguments(&project, &format!("verify {RELEASE} --previous ../good"))
        .assert_exit_status(1)
        .assert_output_contains(&["1.0.0, which is not higher than 1.1.0"]);
    run_arguments(&project, "verify ../good --previous ../good")
        .assert_exit_status(1)
        .assert_output_contains(&["not higher"]);
}
