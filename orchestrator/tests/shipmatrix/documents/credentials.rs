//! No credential in a URL reaches a file or a stream that shipmatrix writes.

use crate::mock_server::{MockServer, Response};
use crate::support::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use shipmatrix_model::Digest;
use std::{fs, path::Path};
use walkdir::WalkDir;

const SECRET: &str = "hunter2";

#[track_caller]
fn assert_output_is_redacted(output: CommandOutput) -> CommandOutput {
    assert!(!output.stdout.contains(SECRET) && !output.stderr.contains(SECRET), "{}\n{}", output.stdout, output.stderr);
    output
}

#[track_caller]
fn assert_files_are_redacted(path: impl AsRef<Path>) {
    let files: Vec<_> =
        WalkDir::new(path).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()).collect();
    assert!(!files.is_empty(), "no file to check for credentials");
    for entry in files {
        let bytes = fs::read(entry.path()).unwrap();
        assert!(memchr::memmem::find(&bytes, SECRET.as_bytes()).is_none(), "{}", entry.path().display());
    }
}

#[test]
fn download_with_credentials_builds_and_reproduces_without_leaking_them() {
    let project = Project::create_bare();
    // Unique, so that no earlier run has left the file in the cache.
    let content = project.get_external_path("content");
    let (body, encoded_credentials) = (content.clone(), BASE64_STANDARD.encode(format!("me:{SECRET}")));
    let server = MockServer::start_server(move |path, headers| {
        match path.ends_with(SECRET) && headers.contains(&encoded_credentials) {
            true => Response::Text("200 OK".into(), body.clone()),
            false => Response::Text("403 Forbidden".into(), String::new()),
        }
    });
    let url = format!("http://me:{SECRET}@{}/model.bin?k={SECRET}", server.address);
    let format_download = |url: &str| {
        format!("engine.downloads.MODEL = {{ url = '{url}', sha256 = '{}' }}\n", Digest::from_bytes(&content))
    };
    project.write_file("src/main.rs", r#"fn main() { print!(include_str!(env!("MODEL"))) }"#);
    project.write_file("build.rs", r#"fn main() { println!("cargo::warning={}", env!("PROXY")) }"#);
    project.write_file("assets/a.txt", "a");
    let original_recipe = project.read_file("shipmatrix.toml");
    project.configure_recipe(&format!(
        "{}engine.env.PROXY = 'http://{SECRET}@proxy.invalid'\n\
         credits = [{{ files = ['assets'], license = 'MIT', source = 'https://art.invalid/?token={SECRET}' }}]",
        format_download(&url.replace("?k=", "?k=x&wrong=").replace("me:", "you:"))
    ));
    let run_redacted = |args: &[&str]| assert_output_is_redacted(project.run_shipmatrix(args));
    run_redacted(&["build", "--json"]).assert_exit_status(1).assert_output_contains(&["403"]);
    assert_files_are_redacted(project.get_release_directory());

    project.configure_recipe(&format_download(&url));
    for args in [&["plan"][..], &["plan", "--json"], &["build"], &["verify", "dist/release/1.0.0"]] {
        run_redacted(args).assert_exit_status(0);
    }
    assert_files_are_redacted(project.get_release_directory());
    assert_files_are_redacted(project.directory.join("shipmatrix.lock"));
    let cache = project.create_private_cache(&IMAGE_BUCKETS);
    server.take_requests();
    let mut reproduce = project.create_command(&["reproduce", "dist/release/1.0.0"]);
    assert_output_is_redacted(run_command(reproduce.env("SHIPMATRIX_CACHE", cache))).assert_exit_status(0);
    assert_eq!(server.take_requests().len(), 1);

    let bundle = project.get_external_path("bundle.tar");
    run_redacted(&["vendor", "--out", &bundle])
        .assert_exit_status(2)
        .assert_output_contains(&["credential-in-source", "source/shipmatrix.toml"]);
    assert!(!Path::new(&bundle).exists());

    // Applies the fix that the error suggests.
    project.remove_file("build.rs");
    project.write_file("shipmatrix.toml", original_recipe);
    project.configure_recipe(&format_download(&format!("{}/model.bin", server.get_url())));
    fs::remove_file(
        shipmatrix_containers::open_user_cache().unwrap().get_entry_path("downloads-v1", Digest::from_bytes(&content)),
    )
    .unwrap();
    assert_output_is_redacted(run_command(project.create_command(&["build"]).env("SHIPMATRIX_DOWNLOAD_MODEL", &url)))
        .assert_exit_status(0);
    run_redacted(&["vendor", "--out", &bundle]).assert_exit_status(0);
    assert_files_are_redacted(bundle);
}

#[test]
fn errors_redact_credentials() {
    let server = MockServer::start_server(|_, _| Response::Text("404 Not Found".into(), String::new()));
    let address = &server.address;
    let project = Project::from_fixture("tiny");
    for recipe in [
        format!("[toolchain]\nbase = 'me:{SECRET}@{address}/team/sdk:1'"),
        format!("[toolchain]\nbase = '{SECRET}@{address}/team/sdk:1'"),
        format!("[engine.downloads]\nA = {{ url = \"http://{address}/a?k={SECRET}\", sha = 1 }}"),
    ] {
        project.write_file("shipmatrix.toml", recipe);
        assert_output_is_redacted(project.run_shipmatrix(&["lock"]))
            .assert_exit_status(2)
            .assert_output_contains(&[address]);
    }
    project.write_file("shipmatrix.toml", "");
    let dependency = format!("[dependencies]\nprivate.git = 'http://me:{SECRET}@{address}/private.git'\n");
    project.append_to_file("Cargo.toml", &dependency);
    let mut plan = project.create_command(&["plan", "--json"]);
    plan.env("CARGO_NET_RETRY", "0").env("CARGO_HOME", project.get_external_path("cargo")).env("no_proxy", "127.0.0.1");
    assert_output_is_redacted(run_command(&mut plan))
        .assert_exit_status(2)
        .assert_output_contains(&["cargo-failed", "private.git"]);

    let mut help = create_shipmatrix_command(["build", "--help"]);
    assert_output_is_redacted(run_command(
        help.env("SHIPMATRIX_DOCKER_HOSTS", format!("https://me:{SECRET}@{address}")),
    ))
    .assert_exit_status(0);
}
