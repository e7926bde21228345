//! The release of shipmatrix itself.

use crate::support::*;
use shipmatrix_containers::{Mount, Outcome, Runner, Runtime, RuntimeChoice, SmokeCommand, Tools};
use std::path::Path;
use std::process::Command;
use std::{fs, time::Duration};

const GENERATED_FILES: [(&str, &str); 5] = [
    ("completions/shipmatrix.bash", "completions bash"),
    ("completions/_shipmatrix", "completions zsh"),
    ("completions/shipmatrix.fish", "completions fish"),
    ("completions/_shipmatrix.ps1", "completions powershell"),
    ("shipmatrix.1", "man"),
];

#[test]
fn distributed_completions_and_man_page_are_current_and_valid() {
    let dist = get_repository_root().join("dist");
    for (file, command) in GENERATED_FILES {
        let expected = run_command(&mut create_shipmatrix_command(command.split(' '))).assert_exit_status(0).stdout;
        assert!(fs::read_to_string(dist.join(file)).unwrap() == expected, "dist/{file} is stale: run dist/generate.sh");
    }
    let completion_script = r#"source completions/shipmatrix.bash; COMP_WORDS=(shipmatrix publish --dry); COMP_CWORD=2
        _shipmatrix shipmatrix --dry publish; echo "${COMPREPLY[@]}""#;
    assert_eq!(
        run_command(Command::new("bash").args(["-c", completion_script]).current_dir(&dist)).stdout,
        "--dry-run\n"
    );
    let man_page = Tools::install_packages(&["groff-base"])
        .unwrap()
        .run_command(&dist, &["groff", "-man", "-ww", "-Tascii", "-P-cbou", "shipmatrix.1"])
        .unwrap();
    assert!(man_page.stdout.contains("SHIPMATRIX PUBLISH") && man_page.stderr.is_empty(), "{}", man_page.stderr);
}

#[test]
fn extras_are_released_as_separate_archive() {
    let project = Project::create_tiny("[app]\nextras = ['manual', '*.txt']");
    project.write_file("manual/controls.md", "Jump");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(2)
        .assert_output_contains(&["`*.txt`, which matches no file"]);
    project.write_file("credits.txt", "Everyone");
    assert_eq!(project.build_release(&[])["documents"][1]["kind"], "extras");
    project.run_shipmatrix(&["verify", "dist/release/1.0.0"]).assert_exit_status(0);
    let listing = run_command(
        Command::new("tar").arg("-tzf").arg(project.get_release_directory().join("tiny-1.0.0-extras.tar.gz")),
    )
    .assert_exit_status(0);
    let members: Vec<_> = listing.stdout.lines().map(|line| line.strip_prefix("tiny-1.0.0-extras/").unwrap()).collect();
    assert_eq!(members, ["", "credits.txt", "manual/", "manual/controls.md"]);
}

/// Returns the archive name and the path in it where cargo-binstall expects the program for `target`.
fn get_binstall_paths(target: &str, name: &str, version: &str) -> [String; 2] {
    let manifest: toml::Table =
        fs::read_to_string(get_repository_root().join("orchestrator/Cargo.toml")).unwrap().parse().unwrap();
    let settings = &manifest["package"]["metadata"]["binstall"]["overrides"][target];
    ["pkg-url", "bin-dir"].map(|key| {
        let template = settings[key].as_str().unwrap().replace("{ repo }/releases/download/v{ version }/", "");
        template.replace("{ name }", name).replace("{ bin }", name).replace("{ version }", version)
    })
}

#[test]
fn recipe_produces_paths_that_cargo_binstall_expects() {
    let plan = run_command(create_shipmatrix_command(["plan", "--json"]).arg(get_repository_root()))
        .assert_exit_status(0)
        .stdout;
    let mut recipe: toml::Table =
        fs::read_to_string(get_repository_root().join("shipmatrix.toml")).unwrap().parse().unwrap();
    recipe.retain(|key, _| key == "matrix");
    let project = Project::create_bare();
    project.configure_recipe(&recipe.to_string());
    let matrix = project.build_release(&["--no-smoke"]);
    assert_eq!(list_row_statuses(&matrix).len(), DESKTOP_ROWS.len());
    let rows = matrix["rows"].as_array().unwrap();
    let targets: Vec<_> = rows.iter().flat_map(|row| row["targets"].as_array().unwrap()).collect();
    assert!(targets.len() >= rows.len(), "a row has no target: {targets:?}");
    for target in targets {
        let target = target.as_str().unwrap();
        assert!(plan.contains(target), "{plan}");
        let ([archive, program], directory) =
            (get_binstall_paths(target, "tiny", "1.0.0"), project.get_external_path(target));
        shipmatrix_export_core::unpack_artifact(&project.get_release_directory().join(archive), Path::new(&directory))
            .unwrap();
        assert!(Path::new(&directory).join(&program).is_file(), "{program}");
    }
}

#[test]
#[ignore = "slow: compiles shipmatrix for Windows"]
fn windows_build_runs_verify_smoke_and_export_under_wine() {
    let mut tool = Project::create_game("");
    tool.directory = tool.get_external_path("project").into();
    // The copy has no dist/.
    tool.configure_recipe("[app]\nextras = []\n[engine.env]\nCARGO_PROFILE_RELEASE_OPT_LEVEL = '0'");
    let (tool_release, version) = (tool.get_external_path("release"), env!("CARGO_PKG_VERSION"));
    tool.run_shipmatrix(&["build", "--row=windows-x86_64", "--out", &tool_release]).assert_exit_status(0);
    let [archive, program] = get_binstall_paths("x86_64-pc-windows-msvc", "shipmatrix", version);
    let extracted_directory = tool.get_external_path("unpacked");
    shipmatrix_export_core::unpack_artifact(&Path::new(&tool_release).join(archive), Path::new(&extracted_directory))
        .unwrap();

    let game = Project::create_tiny("[matrix]\nrows = ['linux-x86_64', 'windows-x86_64']");
    game.build_release(&["--no-smoke"]);
    let store = open_user_store();
    let wine = store
        .create_smoke_environment(Runner::Wine, &[], &Runtime::from_choice(RuntimeChoice::Sandbox, &store).unwrap())
        .unwrap();
    let run_under_wine = |args: &[&str]| {
        let log = game.temp_directory.path().join("log");
        let smoke = SmokeCommand {
            program: format!("/src/{program}"),
            args: args.iter().map(|argument| argument.to_string()).collect(),
            env: [("SHIPMATRIX_CACHE".into(), wine.to_guest_path("/tmp/cache"))].into(),
            workdir: "/tmp".into(),
            mounts: vec![
                Mount::new_read_only(&extracted_directory, "/src"),
                Mount::new_writable(game.directory.join("dist/release"), "/out"),
            ],
            timeout: Duration::from_secs(300),
            stdout: log.clone(),
            stderr: log.clone(),
        };
        assert_eq!(
            wine.run_program(&smoke).unwrap(),
            Outcome::Exited(0),
            "{args:?}: {}",
            fs::read_to_string(log).unwrap()
        );
    };
    for command in ["verify", "audit", "smoke", "verify"] {
        run_under_wine(&[command, &wine.to_guest_path("/out/1.0.0")]);
    }
    let matrix = game.read_matrix();
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 BUILT-NOT-RUN smoke-off", "windows-x86_64 SHIPPED"]);
    assert_eq!(find_row(&matrix, "windows-x86_64")["smoke"]["ranOn"], "wine", "Wine is not Windows");
    game.run_shipmatrix(&["verify", "dist/release/1.0.0"]).assert_exit_status(0);

    let export = ["export", "--id=com.example.tool", "--version=1.0.0", "--engine"];
    let [engine, windows_output, empty_directory] =
        [&format!("/src/{program}"), "/out/on-windows", "/vendor"].map(|path| wine.to_guest_path(path));
    run_under_wine(&[&export[..], &[&engine, "--out", &windows_output, &empty_directory]].concat());
    let (linux_output, empty_directory) = (game.get_external_path("on-linux"), tempfile::tempdir().unwrap());
    run_command(
        create_shipmatrix_command(export)
            .arg(Path::new(&extracted_directory).join(program))
            .args(["--out", &linux_output])
            .arg(empty_directory.path()),
    )
    .assert_exit_status(0);
    assert_eq!(hash_release_files(game.directory.join("dist/release/on-windows")), hash_release_files(linux_output));
}
