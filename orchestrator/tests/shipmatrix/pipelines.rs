//! `ci github` and `ci gitlab`. Neither service is reachable, so the tests run the job scripts directly.

use crate::mock_github::{MockGitHub, REPOSITORY};
use crate::shell::install_conda_package;
use crate::support::*;
use serde_json::{Value, json};
use shipmatrix_containers::Tools;
use std::fs;
use std::path::Path;
use std::process::Command;

const GITHUB_WORKFLOW: &str = ".github/workflows/shipmatrix.yml";
const GITLAB_PIPELINE: &str = ".gitlab/shipmatrix.yml";
const TWO_ROWS: &str = "[variants.demo]";
const ROWS: [&str; 2] = ["linux-x86_64", "linux-x86_64+demo"];

fn parse_yaml(repository: &Path, file: &str) -> Value {
    let conversion_script = "import json, sys, yaml; json.dump(yaml.safe_load(open(sys.argv[1])), sys.stdout)";
    let output = Tools::install_packages(&["python3-yaml"])
        .unwrap()
        .run_command(repository, &["python3", "-c", conversion_script, file])
        .unwrap();
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{}", output.stderr))
}

fn lint_workflow(repository: &Path) {
    run_command(
        Command::new(install_conda_package("actionlint").join("actionlint"))
            .arg(GITHUB_WORKFLOW)
            .current_dir(repository),
    )
    .assert_exit_status(0);
}

fn list_keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn pipelines_have_one_job_per_row_and_escape_values() {
    let project = Project::from_fixture("tiny");
    let (repository_root, directory) = (project.directory.clone(), "games: #1/it's \"mine\"");
    let project = Project { directory: repository_root.join(directory), ..project };
    copy_directory(&get_repository_root().join("fixtures/tiny"), &project.directory);
    let recipe =
        "[matrix]\nrows = ['linux-x86_64', 'linux-aarch64', 'windows-x86_64', 'macos']\n[smoke]\nkind = 'self-test'";
    project.write_file(
        "shipmatrix.toml",
        format!("{recipe}\n[sign]\nwindows = ['sign', '{{file}}']\nenv = ['KEY_PASSWORD']"),
    );
    let install_command = "echo 'a: b' # <<c>>";
    for service in ["github", "gitlab"] {
        project
            .run_shipmatrix(&["ci", service, "--check"])
            .assert_exit_status(1)
            .assert_output_contains(&["stale-pipeline"]);
        project.run_shipmatrix(&["ci", service, "--install", install_command]).assert_exit_status(0);
        project.run_shipmatrix(&["ci", service, "--check"]).assert_exit_status(0);
    }
    lint_workflow(&repository_root);
    let workflow = parse_yaml(&repository_root, GITHUB_WORKFLOW);
    let jobs = &workflow["jobs"];
    assert_eq!(
        [&workflow["env"]["PROJECT"], &jobs["merge"]["steps"][2]["env"]["INSTALL"]],
        [directory, install_command]
    );
    let collect_matrix_values = |job: &str, key: &str| -> Value {
        jobs[job]["strategy"]["matrix"]["include"].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
    };
    assert_eq!(collect_matrix_values("build", "sign"), json!([false, false, true, false]));
    assert_eq!(collect_matrix_values("smoke", "runner"), json!(["ubuntu-24.04-arm", "windows-latest", "macos-latest"]));
    assert_eq!(workflow["permissions"], json!({"contents": "read"}));
    assert_eq!(
        Vec::from_iter(list_keys(jobs).into_iter().filter(|job| !jobs[*job]["permissions"].is_null())),
        ["publish"]
    );

    let pipeline = parse_yaml(&repository_root, GITLAB_PIPELINE);
    assert_eq!(
        [&pipeline[".shipmatrix"]["variables"]["PROJECT"], &pipeline[".shipmatrix"]["before_script"][2]],
        [directory, install_command]
    );
    let needs = pipeline["shipmatrix merge"]["needs"].as_array().unwrap();
    assert_eq!(needs.iter().filter(|need| pipeline[need["job"].as_str().unwrap()]["script"].is_array()).count(), 4 + 3);
    assert_eq!(parse_yaml(&repository_root, ".gitlab-ci.yml")["include"][0]["local"], GITLAB_PIPELINE);

    let bom_crlf_text =
        format!("\u{feff}{}", fs::read_to_string(repository_root.join(GITHUB_WORKFLOW)).unwrap().replace('\n', "\r\n"));
    fs::write(repository_root.join(GITHUB_WORKFLOW), bom_crlf_text).unwrap();
    project.run_shipmatrix(&["ci", "github", "--check"]).assert_exit_status(0);
    project.write_file("shipmatrix.toml", recipe.replace(", 'macos'", ""));
    project.run_shipmatrix(&["ci", "github", "--check"]).assert_exit_status(1);
}

#[test]
fn user_written_pipeline_is_not_overwritten() {
    let project = Project::from_fixture("tiny");
    let text = format!("# - local: {GITLAB_PIPELINE}\n");
    [GITHUB_WORKFLOW, ".gitlab-ci.yml"].iter().for_each(|file| project.write_file(file, &text));
    project.run_shipmatrix(&["ci", "github"]).assert_exit_status(2).assert_output_contains(&["out-not-ours"]);
    project
        .run_shipmatrix(&["ci", "gitlab"])
        .assert_exit_status(0)
        .assert_output_contains(&["add this to .gitlab-ci.yml"]);
    assert_eq!([project.read_file(GITHUB_WORKFLOW), project.read_file(".gitlab-ci.yml")], [text.as_str(); 2]);
}

fn create_project_with_pipeline(service: &str) -> Project {
    let project = Project::create_tiny(TWO_ROWS);
    project.run_shipmatrix(&["ci", service, "--install", "true"]).assert_exit_status(0);
    project.commit_all();
    project
}

#[test]
fn github_workflow_scripts_build_merge_and_publish() {
    let project = create_project_with_pipeline("github");
    lint_workflow(&project.directory);
    let (workflow, github, runner_temp) = (
        parse_yaml(&project.directory, GITHUB_WORKFLOW),
        MockGitHub::start_server(),
        project.get_external_path("runner"),
    );
    github.lock_state().tags.insert("v1.0.0".into(), project.run_git(&["rev-parse", "HEAD"]));
    let run_job = |job: &str, row: &str| {
        for script in workflow["jobs"][job]["steps"].as_array().unwrap().iter().filter_map(|step| step["run"].as_str())
        {
            let mut shell = project.create_shell_command(script);
            shell.envs([("PROJECT", "."), ("ROW", row), ("RUNNER_TEMP", &runner_temp), ("GITHUB_PATH", "/dev/null")]);
            run_command(
                github
                    .configure_command(shell.envs([("GITHUB_REPOSITORY", REPOSITORY), ("GITHUB_REF_NAME", "v1.0.0")])),
            )
            .assert_exit_status(0);
        }
    };
    fs::create_dir_all(format!("{runner_temp}/shards")).unwrap();
    for row in ROWS {
        run_job("build", row);
        fs::rename(format!("{runner_temp}/shard"), format!("{runner_temp}/shards/shard-built-{row}")).unwrap();
    }
    run_job("merge", "");
    run_job("publish", "");
    github.download_assets(&project.get_external_path("download"));
    project.build_release(&[]);
    assert_eq!(
        hash_release_files(project.get_external_path("download")),
        hash_release_files(project.get_release_directory())
    );
}

#[test]
fn gitlab_scripts_produce_clean_release_inside_checkout() {
    let project = create_project_with_pipeline("gitlab");
    let pipeline = parse_yaml(&project.directory, GITLAB_PIPELINE);
    for job in [&format!("build {}", ROWS[0]), &format!("build {}", ROWS[1]), "merge"] {
        let scripts = [&pipeline[".shipmatrix"]["before_script"], &pipeline[format!("shipmatrix {job}")]["script"]];
        let lines: Vec<_> =
            scripts.iter().flat_map(|lines| lines.as_array().unwrap()).filter_map(Value::as_str).collect();
        run_command(
            project
                .create_shell_command(&lines.join("\n"))
                .env("PROJECT", ".")
                .env("CARGO_INSTALL_ROOT", project.get_external_path("tool")),
        )
        .assert_exit_status(0);
    }
    assert_eq!(project.build_release(&[])["source"]["dirty"], false);
    assert_eq!(
        hash_release_files(project.directory.join(".shipmatrix/release")),
        hash_release_files(project.get_release_directory())
    );
}
