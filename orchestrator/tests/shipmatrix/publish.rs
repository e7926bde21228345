//! `publish` to GitHub Releases, and the checks that precede any upload.

use crate::mock_github::{Asset, Fault, MockGitHub, REPOSITORY, TOKEN};
use crate::support::*;
use serde_json::json;
use std::collections::BTreeSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

struct PublishFixture {
    project: Project,
    github: MockGitHub,
}

impl PublishFixture {
    /// Builds `project` with `build_args` and creates its tag on the mock server.
    fn new(project: Project, build_args: &[&str]) -> Self {
        let fixture = Self { project, github: MockGitHub::start_server() };
        fixture.build_and_push(build_args);
        fixture
    }

    fn build_and_push(&self, args: &[&str]) {
        let matrix = self.project.build_release(args);
        let tag = format!("v{}", matrix["version"].as_str().unwrap());
        self.github.lock_state().tags.insert(tag, self.project.run_git(&["rev-parse", "HEAD"]));
    }

    fn run_publish(&self, args: &[&str]) -> CommandOutput {
        let mut command = self.project.create_command(&["publish", "--github", REPOSITORY]);
        let output =
            run_command(self.github.configure_command(command.args(args).arg(self.project.get_release_directory())));
        assert!(!output.stdout.contains(TOKEN) && !output.stderr.contains(TOKEN), "{}", output.stderr);
        output
    }

    #[track_caller]
    fn assert_published(&self) {
        let directory = tempfile::tempdir().unwrap();
        self.github.download_assets(directory.path().to_str().unwrap());
        assert_eq!(hash_release_files(&directory), hash_release_files(self.project.get_release_directory()));
        let state = self.github.lock_state();
        assert_eq!(state.asset_counts_at_publication, [state.assets.len()]);
        assert!(state.faults.is_empty(), "an injected fault was never triggered");
    }
}

fn create_rejection(status: u16, headers: &str, message: &str) -> Fault {
    Fault::Reject(status, headers.into(), message.into())
}

#[test]
fn release_is_draft_until_all_files_are_uploaded() {
    let project = Project::create_tiny("[variants.demo]\nsmoke.kind = 'none'");
    project.run_shipmatrix(&["bump", "1.1.0-rc.1"]).assert_exit_status(0);
    project.write_file("CHANGELOG.md", "## 1.1.0-rc.1\n\n- Double jump\n");
    project.commit_all();
    let fixture = PublishFixture::new(project, &[]);
    fixture.project.write_file("CHANGELOG.md", "## 1.1.0-rc.1\n\n- Not in the release's commit\n");
    let dry_run = fixture.run_publish(&["--dry-run", "--json"]).assert_exit_status(0).parse_json();
    assert_eq!(
        dry_run["files"].as_array().unwrap().len(),
        hash_release_files(fixture.project.get_release_directory()).len()
    );
    assert_eq!(dry_run["files"][0]["to"], "GitHub studio/game, prerelease v1.1.0-rc.1");
    assert!(fixture.github.lock_state().requests.is_empty());

    fixture.run_publish(&[]).assert_exit_status(0).assert_output_contains(&["published: http://127.0.0.1"]);
    fixture.assert_published();
    let release = fixture.github.lock_state().releases[0].clone();
    assert_eq!([&release["tag_name"], &release["prerelease"]], [&json!("v1.1.0-rc.1"), &json!(true)]);
    let body = release["body"].as_str().unwrap();
    assert!(body.starts_with("- Double jump\n") && body.contains("64+demo | BUILT-NOT-RUN"), "{body}");

    // If the server omits digests, `publish` downloads the assets to compare them.
    for omits_digests in [false, true] {
        fixture.github.take_mutating_requests();
        fixture.github.lock_state().omits_digests = omits_digests;
        fixture.run_publish(&[]).assert_exit_status(0);
        assert_eq!(fixture.github.take_mutating_requests(), [""; 0]);
    }
}

#[test]
fn symbols_require_flag_and_not_shipped_row_is_never_uploaded() {
    let project = Project::create_tiny("matrix.rows = ['linux-x86_64', 'ios']");
    project.replace_in_file("Cargo.toml", "opt-level = 0", "opt-level = 0\ndebug = true");
    project.write_file("src/lib.rs", "");
    project.commit_all();
    let fixture = PublishFixture::new(project, &[]);
    let (symbols, ios_inputs) = ("tiny-1.0.0-linux-x86_64-symbols.tar.gz", "tiny-1.0.0-ios.zip");
    let mut expected = hash_release_files(fixture.project.get_release_directory());
    expected.remove(ios_inputs).unwrap();
    let dry_run = fixture.run_publish(&["--symbols", "--dry-run", "--json"]).assert_exit_status(0).parse_json();
    let dry_run: BTreeSet<_> =
        dry_run["files"].as_array().unwrap().iter().map(|upload| upload["file"].as_str().unwrap()).collect();
    assert_eq!(dry_run, expected.keys().map(String::as_str).collect());

    fixture.run_publish(&[]).assert_exit_status(0);
    let download_directory = fixture.project.get_external_path("download");
    fixture.github.download_assets(&download_directory);
    expected.remove(symbols).unwrap();
    assert_eq!(hash_release_files(&download_directory), expected);
    fixture.project.run_shipmatrix(&["verify", &download_directory]).assert_exit_status(0).assert_output_contains(&[
        "Not published",
        symbols,
        ios_inputs,
    ]);
    fixture.project.run_shipmatrix(&["audit", &download_directory]).assert_exit_status(0);
    std::fs::write(format!("{download_directory}/{symbols}"), "other").unwrap();
    fixture
        .project
        .run_shipmatrix(&["verify", &download_directory])
        .assert_exit_status(1)
        .assert_output_contains(&[symbols]);
    std::fs::remove_file(fixture.project.get_release_directory().join(symbols)).unwrap();
    fixture
        .project
        .run_shipmatrix(&["verify", "dist/release/1.0.0"])
        .assert_exit_status(1)
        .assert_output_contains(&[symbols, "is missing"]);
}

#[test]
fn partial_release_requires_flag() {
    let fixture = PublishFixture::new(Project::create_tiny("[variants.hd]"), &["--row", "linux-x86_64"]);
    fixture
        .run_publish(&[])
        .assert_exit_status(1)
        .assert_output_contains(&["lacks the rows linux-x86_64+hd", "--allow-partial"]);
    assert!(fixture.github.lock_state().requests.is_empty());
    fixture.run_publish(&["--allow-partial"]).assert_exit_status(0);
    fixture.assert_published();
}

#[test]
fn publish_retries_after_disconnects_and_rate_limits() {
    let fixture = PublishFixture::new(Project::create_tiny(""), &[]);
    let reset_time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 3;
    let rate_limit_headers = format!("X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: {reset_time}\r\n");
    fixture.github.lock_state().faults = vec![
        ("git/ref", create_rejection(403, &rate_limit_headers, "API rate limit exceeded")),
        ("POST", Fault::Disconnect),
        (".tar.gz", Fault::BadGateway),
        ("name=MATRIX.json", create_rejection(429, "Retry-After: 2\r\n", "secondary rate limit")),
        ("PATCH", Fault::Disconnect),
    ];
    fixture.run_publish(&[]).assert_exit_status(0).assert_output_contains(&["retrying"]);
    fixture.assert_published();
    let state = fixture.github.lock_state();
    assert_eq!(state.releases.len(), 1);
    assert!(state.requests[1].1 >= UNIX_EPOCH + Duration::from_secs(reset_time));
    let limited_index = state.requests.iter().position(|(line, _)| line.contains("name=MATRIX.json")).unwrap();
    assert!(state.requests[limited_index + 1].1 >= state.requests[limited_index].1 + Duration::from_secs(2));
}

#[test]
fn second_run_resumes_failed_upload() {
    let fixture = PublishFixture::new(Project::create_tiny(""), &[]);
    fixture.github.lock_state().faults = vec![("POST /repos/studio/game/releases/0", Fault::Corrupt)];
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["different name or SHA-256"]);
    fixture.github.lock_state().faults =
        (0..5).map(|_| ("git/ref", create_rejection(503, "Retry-After: 0\r\n", "Busy"))).collect();
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["503 Busy", "resumes the upload"]);
    fixture.github.lock_state().faults =
        vec![("SHA256SUMS", create_rejection(401, "", &format!("Bad credentials: {TOKEN}")))];
    fixture
        .run_publish(&[])
        .assert_exit_status(1)
        .assert_output_contains(&["401 Bad credentials: <token>", "contents: write"]);

    let mut state = fixture.github.lock_state();
    assert_eq!(state.releases[0]["draft"], true);
    state.releases[0]["body"] = "Written by hand".into();
    state.assets.first_entry().unwrap().get_mut().bytes.push(0);
    // Newer releases move the draft to a later page.
    (0..4).for_each(|patch_version| {
        drop(state.add_release([("tag_name".into(), format!("v2.0.{patch_version}").into())].into_iter().collect()))
    });
    state
        .assets
        .insert(99, Asset { release: 0, name: "tiny-1.0.0-macos.zip".into(), state: "uploaded", bytes: vec![1] });
    drop(state);
    fixture
        .run_publish(&[])
        .assert_exit_status(1)
        .assert_output_contains(&["publish-conflict", "tiny-1.0.0-macos.zip"]);
    fixture.github.lock_state().assets.remove(&99);

    fixture.github.take_mutating_requests();
    fixture.run_publish(&[]).assert_exit_status(0);
    fixture.assert_published();
    let methods: Vec<_> = fixture.github.take_mutating_requests().iter().map(|line| line[..4].to_owned()).collect();
    assert_eq!(methods, ["DELE", "POST", "POST", "PATC"]);
    assert!(fixture.github.lock_state().releases[0]["body"].as_str().unwrap().starts_with("Written by hand\n"));
}

#[test]
fn published_file_is_never_replaced() {
    let fixture = PublishFixture::new(Project::create_tiny(""), &[]);
    fixture.run_publish(&[]).assert_exit_status(0);
    fixture.github.take_mutating_requests();
    fixture.project.write_file("assets/hello.txt", "howdy\n");
    fixture.project.commit_all();
    fixture.project.build_release(&[]);
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["tag-mismatch"]);
    fixture.build_and_push(&[]);
    for omits_digests in [false, true] {
        fixture.github.lock_state().omits_digests = omits_digests;
        fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["publish-conflict", "never replaced"]);
    }
    fixture.github.lock_state().tags.clear();
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["no-tag", "git push origin v1.0.0"]);
    assert_eq!(fixture.github.take_mutating_requests(), [""; 0]);
}

#[test]
fn invalid_release_is_rejected_before_any_request() {
    let fixture = PublishFixture::new(Project::create_tiny("[matrix]\nrequire = ['linux-x86_64']"), &["--no-smoke"]);
    let project = &fixture.project;
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["`[matrix] require` lists linux-x86_64"]);
    project.run_shipmatrix(&["smoke", "dist/release/1.0.0"]).assert_exit_status(0);
    fixture.run_publish(&["--tag", "v2.0.0"]).assert_exit_status(2).assert_output_contains(&["tag-mismatch"]);
    fixture
        .run_publish(&["--dry-run", "--github-api", "http://api.invalid"])
        .assert_exit_status(2)
        .assert_output_contains(&["not an https URL"]);
    let mut command = project.create_command(&["publish", "dist/release/1.0.0"]);
    run_command(fixture.github.configure_command(&mut command).env_remove("SHIPMATRIX_GITHUB"))
        .assert_exit_status(2)
        .assert_output_contains(&["no publish destination"]);
    run_command(command.env("SHIPMATRIX_GITHUB", "studio/../other"))
        .assert_exit_status(2)
        .assert_output_contains(&["OWNER/NAME"]);
    run_command(command.env("SHIPMATRIX_GITHUB", REPOSITORY).env_remove("GITHUB_TOKEN"))
        .assert_exit_status(2)
        .assert_output_contains(&["no-token"]);
    project.write_file("dist/release/1.0.0/tiny-1.0.0-linux-x86_64", "changed");
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["verify-failed"]);

    project.write_file("notes.txt", "not committed");
    project.build_release(&[]);
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["uncommitted files"]);
    project.configure_recipe("[app]\nname = 'tiny game'");
    project.build_release(&[]);
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["GitHub would rename"]);
    project.configure_recipe("[gates]\nengine-size = '1KB'");
    project.run_shipmatrix(&["build"]).assert_exit_status(1);
    fixture.run_publish(&[]).assert_exit_status(1).assert_output_contains(&["the release failed on linux-x86_64"]);
    assert!(fixture.github.lock_state().requests.is_empty());
}
