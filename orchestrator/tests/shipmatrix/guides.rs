//! Runs the shell commands of the guides verbatim.

use crate::mock_github::MockGitHub;
use crate::support::*;
use std::fs;
use std::process::Command;

/// Returns the `sh` blocks of `guide`, with `~/` replaced by a temporary directory.
fn read_shell_blocks(guide: &str, project: &Project) -> Vec<String> {
    let text = fs::read_to_string(get_repository_root().join("docs").join(guide)).unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.map(|block| block.replace("~/", &project.get_external_path("home/"))).collect()
}

fn create_guide_shell(project: &Project, script: &str) -> Command {
    let mut shell = project.create_shell_command(script);
    shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("SHIPMATRIX_KEY_PASSWORD", "a long password");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    shell
}

#[test]
fn release_guide_runs_from_bump_to_reproduced_download() {
    let project = Project::create_game("");
    // A variant that reuses the first row's engine replaces the guide's Windows row, which is slow to compile.
    let mut recipe: toml::Table = project.read_file("shipmatrix.toml").parse().unwrap();
    recipe.retain(|key, _| !["variants", "matrix"].contains(&key));
    project.write_file("shipmatrix.toml", recipe.to_string());
    project.write_file("CHANGELOG.md", "# Changelog\n\n## 1.3.0\n\n- A higher jump\n");
    project.configure_recipe("[matrix]\nrows = ['linux-x86_64']\n[variants.demo]\nmatrix.layout = 'folder'");
    let (origin, github) = (project.get_external_path("origin"), MockGitHub::start_server());
    project.run_git(&["init", "--bare", "--quiet", &origin]);
    project.run_git(&["remote", "add", "origin", &origin]);

    let mut stdout = String::new();
    for block in read_shell_blocks("cutting-a-release.md", &project) {
        let remote_tag = project.run_git(&["ls-remote", "origin", "v1.3.0^{}"]);
        github
            .lock_state()
            .tags
            .extend(remote_tag.split_once('\t').map(|(commit, _)| ("v1.3.0".into(), commit.into())));
        if block.contains("/download") {
            github.download_assets(&project.get_external_path("home/download"));
        }
        let block = block.replace("windows-x86_64", "linux-x86_64+demo").replace("studio/skyhop", "studio/game");
        stdout += &run_command(github.configure_command(&mut create_guide_shell(&project, &block)))
            .assert_exit_status(0)
            .stdout;
    }
    assert!(stdout.contains("signed by the expected key") && stdout.contains("reproduced: all"), "{stdout}");
    let matrix = read_matrix(project.get_external_path("home/download"));
    assert_eq!(matrix["version"], "1.3.0");
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 SHIPPED", "linux-x86_64+demo SHIPPED"]);
    assert!(github.lock_state().releases[0]["body"].as_str().unwrap().starts_with("- A higher jump"));
}

#[test]
fn nightly_guide_passes_and_detects_build_timestamp() {
    let project = Project::create_bare();
    project.configure_recipe("[matrix]\nlayout = 'folder'");
    let blocks = read_shell_blocks("nightly-parity.md", &project);
    blocks.iter().for_each(|block| drop(run_command(&mut create_guide_shell(&project, block)).assert_exit_status(0)));

    project.write_file(
        "build.rs",
        r#"fn main() { println!("cargo::rustc-env=NOW={:?}", std::time::SystemTime::now()); }"#,
    );
    project.write_file("src/main.rs", r#"fn main() { print!("{}", env!("NOW")); }"#);
    project.commit_all();
    run_command(&mut create_guide_shell(&project, blocks.last().unwrap()))
        .assert_exit_status(1)
        .assert_output_contains(&["NOT reproduced"]);
}

#[test]
fn auditing_and_reproducing_guides_run() {
    let project = Project::create_bare();
    project.build_release(&[]);
    let [auditing, reproducing] =
        ["auditing.md", "reproducing.md"].map(|guide| read_shell_blocks(guide, &project).concat());
    // Skips minisign, which the host may lack; `release_signature` tests it.
    let shipmatrix_commands: Vec<_> = auditing.lines().filter(|line| line.starts_with("shipmatrix")).collect();
    let script = format!("{}\n{reproducing}", shipmatrix_commands.join("\n").replace("1.2.0", "1.0.0"));
    let stdout = run_command(&mut create_guide_shell(&project, &script))
        .assert_exit_status(0)
        .assert_output_contains(&["signed by the expected key"])
        .stdout;
    assert_eq!(stdout.matches("reproduced: all").count(), 2);
}
