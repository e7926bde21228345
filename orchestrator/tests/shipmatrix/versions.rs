//! `bump`, `notes`, and version tags.

use crate::support::*;
use std::process::Command;

const ROOT_MANIFEST: &str = "\u{feff}[package]\r\nname = \"tiny\"\r\nversion.workspace = true\r\nedition = \"2024\"\r\n\r\n\
    [dependencies]\r\nrules.workspace = true\r\nown = { path = \"own\", version = \"1.0.0\" }\r\n\r\n\
    [workspace]\r\nexclude = [\"fuzz\"]\r\n\r\n[workspace.package]\r\nversion   = '@'  # was 1.0.0 first\r\n\r\n\
    [workspace.dependencies]\r\nrules = { version = \"=@\", path = \"rules\" }\r\n";

/// `rules` inherits the workspace version, `own` does not, and `fuzz` is a separate workspace that uses `rules`.
fn create_workspace() -> Project {
    let project = Project::from_fixture("tiny");
    project.write_file("Cargo.toml", ROOT_MANIFEST.replace('@', "1.0.0"));
    let fuzz = "version = \"1.0.0\"\n[workspace]\n[target.'cfg(unix)'.dependencies.rules]\npath = \"../rules\"\nversion = \"1\"";
    for (name, manifest_suffix) in
        [("rules", "version.workspace = true"), ("own", "version = \"1.0.0\""), ("fuzz", fuzz)]
    {
        project.write_file(
            &format!("{name}/Cargo.toml"),
            format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{manifest_suffix}\n"),
        );
        project.write_file(&format!("{name}/src/lib.rs"), "");
    }
    for directory in [".", "fuzz"] {
        run_cargo_in(&project, directory, &["generate-lockfile", "--offline"]).assert_exit_status(0);
    }
    project.commit_all();
    project
}

fn run_cargo_in(project: &Project, directory: &str, args: &[&str]) -> CommandOutput {
    run_command(Command::new("cargo").args(args).current_dir(project.directory.join(directory)))
}

#[test]
fn bump_changes_only_versions_and_relocks_every_workspace() {
    let project = create_workspace();
    let files = ["Cargo.toml", "fuzz/Cargo.toml", "Cargo.lock", "fuzz/Cargo.lock"];
    let dry_run =
        project.run_shipmatrix(&["bump", "2.0.0-rc.1", "--dry-run", "--json"]).assert_exit_status(0).parse_json();
    assert_eq!(dry_run["files"], serde_json::json!(files));
    assert_eq!(project.run_git(&["status", "--porcelain"]), "");

    project
        .run_shipmatrix(&["bump", "v2.0.0-rc.1"])
        .assert_exit_status(0)
        .assert_output_contains(&["changed 1.0.0 to 2.0.0-rc.1"]);
    assert_eq!(project.read_file("Cargo.toml"), ROOT_MANIFEST.replace('@', "2.0.0-rc.1"));
    assert_eq!(project.run_git(&["diff", "--name-only"]).lines().count(), files.len());
    for directory in [".", "fuzz"] {
        run_cargo_in(&project, directory, &["tree", "--locked", "--offline"])
            .assert_exit_status(0)
            .assert_output_contains(&["rules v2.0.0-rc.1"]);
    }
}

#[test]
fn rejected_bump_changes_nothing() {
    let project = create_workspace();
    for version in ["1.1", "banana", "01.2.3", ""] {
        project.run_shipmatrix(&["bump", version]).assert_exit_status(2).assert_output_contains(&["bad-version"]);
    }
    project.run_shipmatrix(&["bump", "1.0.0"]).assert_exit_status(2).assert_output_contains(&["same-version"]);
    project.append_to_file("fuzz/Cargo.toml", "[dependencies]\ngone.path = \"gone\"\n");
    project.commit_all();
    project
        .run_shipmatrix(&["bump", "1.1.0"])
        .assert_exit_status(2)
        .assert_output_contains(&["gone", "no file was changed"]);
    assert_eq!(project.run_git(&["status", "--porcelain"]), "");
}

#[test]
fn notes_are_found_under_common_heading_styles() {
    let project = Project::from_fixture("tiny");
    let body = "### Added\n\n- Double jump\n\n```sh\n# 0.9.0\n```\n\n### Moved to Bevy 0.18.0\n\n- Faster";
    for style in [
        "## @",
        "# v@",
        "## [@] - 2026-01-31",
        "## [@](https://example.com/compare/1.0.0...1.0.0) (2026-01-31)",
        "# Version @ (2026-01-31)",
        "## 2026-01-31: tiny @",
        "@\n=====",
        "Release v@\n----------",
    ] {
        let format_heading = |version| style.replace('@', version);
        let changelog = format!(
            "{}\n\n- Later\n\n{}\n\n{body}\n\n{}\n\n- Earlier\n",
            format_heading("11.0.0"),
            format_heading("1.0.0"),
            format_heading("1.0.0-rc.1")
        );
        for content in [format!("\u{feff}{}", changelog.replace('\n', "\r\n")), changelog] {
            project.write_file("CHANGELOG.md", content);
            assert_eq!(
                project.run_shipmatrix(&["notes", "--version", "1.0.0"]).assert_exit_status(0).stdout,
                format!("{body}\n"),
                "{style}"
            );
        }
    }
}

#[test]
fn notes_keep_link_definitions_and_end_at_patch_release() {
    let project = Project::from_fixture("tiny");
    project.write_file(
        "Changes.md",
        "## 1.0.0\n\nSee [#4].\n\n### [0.9.1](x)\n\n### Fixes\n\n- One\n\n[0.9.1]: https://example.com/a\n[#4]: https://example.com/4\n",
    );
    assert_eq!(
        project.run_shipmatrix(&["notes"]).assert_exit_status(0).stdout,
        "See [#4].\n\n[#4]: https://example.com/4\n"
    );
    assert_eq!(
        project.run_shipmatrix(&["notes", "--version", "0.9.1"]).assert_exit_status(0).stdout,
        "### Fixes\n\n- One\n"
    );
}

#[test]
fn notes_fall_back_to_annotated_tag() {
    let project = Project::from_fixture("tiny");
    project.run_git(&["tag", "1.0.0"]);
    project.run_shipmatrix(&["notes"]).assert_exit_status(1).assert_output_contains(&["no-notes"]);
    let signature = "-----BEGIN PGP SIGNATURE-----\n\nabcd\n-----END PGP SIGNATURE-----";
    project.run_git(&["tag", "v1.0.0", "--message", &format!("First\nlight\n\n- Jump\n{signature}")]);
    assert_eq!(project.run_shipmatrix(&["notes"]).assert_exit_status(0).stdout, "First\nlight\n\n- Jump\n");
}

#[test]
fn tag_that_differs_from_cargo_version_is_rejected() {
    let project = Project::create_tiny("");
    for tag in ["v1.1.0", "1.1.0"] {
        project.run_git(&["tag", tag, "--message=Wrong"]);
        project.run_shipmatrix(&["build"]).assert_exit_status(2).assert_output_contains(&[
            "tag-mismatch",
            tag,
            "1.0.0",
        ]);
        project.run_git(&["tag", "v1.0.0"]);
        project
            .run_shipmatrix(&["build", "--rev", tag])
            .assert_exit_status(2)
            .assert_output_contains(&["tag-mismatch"]);
        project.run_git(&["tag", "--delete", tag, "v1.0.0"]);
    }
    // The first build after a bump starts from the last version's tag.
    project.run_git(&["tag", "v1.0.0"]);
    project.run_shipmatrix(&["bump", "1.1.0"]).assert_exit_status(0);
    assert_eq!(project.build_release(&["--no-smoke"])["version"], "1.1.0");
}
