//! itch.io, Steam and Apple's notary service. None is reachable, so a script mocks each client program.

use crate::support::*;
use shipmatrix_cache::files;
use shipmatrix_containers::Tools;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Creates a command with a mock `name` on `PATH`. The mock logs its arguments to `calls`, then runs `script`.
fn create_command_with_mock(project: &Project, name: &str, script: &str, args: &[&str]) -> Command {
    let program = project.get_external_path(&format!("bin/{name}"));
    let log = format!("#!/bin/sh -e\ncd '{}'\necho \"$*$GITHUB_TOKEN\" >>calls\n", project.get_external_path(""));
    files::write_atomically(Path::new(&program), log + script).unwrap();
    files::set_mode(Path::new(&program), 0o755).unwrap();
    let mut command = project.create_command(args);
    command.env("PATH", prepend_to_path(project.get_external_path("bin")));
    command.env("GITHUB_TOKEN", "leaked").env_remove("SHIPMATRIX_GITHUB");
    command
}

fn read_mock_calls(project: &Project) -> Vec<String> {
    fs::read_to_string(project.get_external_path("calls")).unwrap_or_default().lines().map(Into::into).collect()
}

#[test]
fn butler_receives_runnable_directory_and_channel_per_row() {
    let project = Project::create_tiny(
        "[matrix]\nrows = ['linux-x86_64', 'macos']\n[variants.HD]\nmatrix.rows = ['linux-x86_64']",
    );
    project.build_release(&[]);
    let publish = ["publish", "dist/release/1.0.0", "--itch", "Studio/tiny"];
    let mut command = create_command_with_mock(&project, "butler", r#"cp -R "$2" "${3#*:}""#, &publish);
    run_command(&mut command).assert_exit_status(0).assert_output_contains(&["published: itch.io studio/tiny"]);
    let strip_directory_argument =
        |call: &String| call.strip_prefix("push /").unwrap().split_once("/game ").unwrap().1.to_owned();
    let expected = ["linux-x86-64", "osx", "linux-x86-64-hd"]
        .map(|channel| format!("studio/tiny:{channel} --userversion 1.0.0 --if-changed"));
    assert_eq!(read_mock_calls(&project).iter().map(strip_directory_argument).collect::<Vec<_>>(), expected);
    run_command(
        Command::new(project.get_external_path("linux-x86-64/tiny"))
            .env("SHIPMATRIX_HOME", project.get_external_path("home")),
    )
    .assert_exit_status(0)
    .assert_output_contains(&["hello"]);
    assert!(Path::new(&project.get_external_path("osx/tiny.app/Contents/Info.plist")).is_file());

    run_command(command.args(["--itch-row", "macos", "--dry-run"]))
        .assert_exit_status(0)
        .assert_output_contains(&["tiny-1.0.0-macos.zip", "studio/tiny:osx"]);
    assert_eq!(read_mock_calls(&project).len(), 3);
    run_command(&mut create_command_with_mock(&project, "butler", "exit 3", &publish))
        .assert_exit_status(1)
        .assert_output_contains(&["butler failed", "BUTLER_API_KEY"]);
}

#[test]
fn steamcmd_receives_scripts_that_map_game_files() {
    let project = Project::create_tiny("[variants.steam]\nmatrix.layout = 'folder'");
    let commit = project.build_release(&[])["source"]["commit"].as_str().unwrap()[..12].to_owned();
    let run_publish = |extra_args: &[&str]| {
        let args = [&["publish", "dist/release/1.0.0", "--steam=1000", "--steam-user=builder"], extra_args].concat();
        let mut command = create_command_with_mock(&project, "steamcmd", r#"cp -R "$(dirname "$8")/.." seen"#, &args);
        run_command(command.env("SHIPMATRIX_CACHE", project.get_external_path("cache")))
    };
    let depot = "--steam-depot=linux-x86_64+steam=1001";
    run_publish(&["--steam-depot=linux-x86_64=1001"])
        .assert_exit_status(1)
        .assert_output_contains(&["`single` layout"]);
    run_publish(&["--steam-depot=linux=1001"]).assert_exit_status(2).assert_output_contains(&["unknown-row"]);
    run_publish(&[depot, "--steam-branch=default"]).assert_exit_status(2).assert_output_contains(&["default branch"]);
    run_publish(&[depot, "--steam-branch=a\" \"Preview"]).assert_exit_status(2).assert_output_contains(&["not a name"]);
    run_publish(&[depot, "--dry-run"])
        .assert_exit_status(0)
        .assert_output_contains(&["Steam app 1000, depot 1001", "\"DepotID\" \"1001\""]);
    assert!(read_mock_calls(&project).is_empty());

    run_publish(&[depot, "--steam-branch=beta"]).assert_exit_status(0);
    let call = read_mock_calls(&project).remove(0);
    assert!(
        call.starts_with("+@ShutdownOnFailedCommand 1 +@NoPromptForPassword 1 +login builder +run_app_build /"),
        "{call}"
    );
    assert!(call.ends_with("/app_build_1000.vdf +quit"), "{call}");
    let validation_script = "import glob, os, vdf
os.chdir('seen/scripts')
app = vdf.load(open('app_build_1000.vdf'))['AppBuild']
depot = vdf.load(open(app['Depots']['1001']))['DepotBuild']
mapped = glob.glob(app['ContentRoot'] + depot['FileMapping']['LocalPath'])
print(app['AppID'], app['Desc'], app['SetLive'], depot['DepotID'], {'assets', 'tiny'} <= set(map(os.path.basename, mapped)))";
    let output = Tools::install_packages(&["python3-vdf"])
        .unwrap()
        .run_command(project.temp_directory.path(), &["python3", "-c", validation_script])
        .unwrap();
    assert_eq!(output.stdout.trim(), format!("1000 tiny 1.0.0 ({commit}) beta 1001 True"), "{}", output.stderr);
}

#[test]
fn documented_hook_notarizes_app_and_ticket_is_shipped() {
    let project = Project::from_fixture("tiny");
    let guide = fs::read_to_string(get_repository_root().join("docs/publishing.md")).unwrap();
    let find_code_block = |substring: &str| {
        guide.split("```").find(|block| block.contains(substring)).unwrap().split_once('\n').unwrap().1
    };
    project.write_file("tools/sign-mac.sh", find_code_block("# tools/sign-mac.sh"));
    project.configure_recipe(&format!("[matrix]\nrows = ['macos']\n{}", find_code_block("[sign]")));
    project.build_release(&[]);
    let publish = ["publish", "dist/release/1.0.0", "--itch=studio/tiny", "--dry-run"];
    project.run_shipmatrix(&publish).assert_exit_status(1).assert_output_contains(&["did not sign macos", "--sign"]);

    let mock_script = r#"for file; do :; done
        case $1 in
            sign) [ -f "$file" ] || printf 'signature' >>"$file/Contents/MacOS/tiny" ;;
            notary-submit) echo ticket >"$file/Contents/CodeResources" ;;
        esac"#;
    let secrets = [("APPLE_SIGNING_PEM", "/keys/id.pem"), ("APPLE_API_KEY", "/keys/api.json")];
    run_command(create_command_with_mock(&project, "rcodesign", mock_script, &["build", "--sign"]).envs(secrets))
        .assert_exit_status(0);
    let calls = read_mock_calls(&project);
    let notarize_calls: Vec<_> = calls.iter().filter(|call| call.starts_with("notary-submit")).collect();
    assert_eq!(notarize_calls, [calls.last().unwrap()]);
    assert!(
        notarize_calls[0].starts_with("notary-submit --api-key-file /keys/api.json --staple /")
            && notarize_calls[0].ends_with("/tiny.app")
    );
    let extracted_directory = project.get_external_path("unpacked");
    shipmatrix_export_core::unpack_artifact(
        &project.get_release_directory().join("tiny-1.0.0-macos.zip"),
        Path::new(&extracted_directory),
    )
    .unwrap();
    assert_eq!(
        fs::read_to_string(format!("{extracted_directory}/tiny-1.0.0-macos/tiny.app/Contents/CodeResources")).unwrap(),
        "ticket\n"
    );
    project.run_shipmatrix(&publish).assert_exit_status(0);
}
