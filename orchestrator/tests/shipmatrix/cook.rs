//! Cook steps and wasm components.

use crate::support::*;
use serde_json::json;
use std::{path::Path, process::Command};

/// Extracts the release's Linux executable and returns the extraction directory.
fn extract_executable(project: &Project) -> String {
    let mut game = Command::new(project.get_release_directory().join("tiny-1.0.0-linux-x86_64"));
    let output = run_command(game.arg("--extract-only").env("SHIPMATRIX_HOME", project.get_external_path("home")))
        .assert_exit_status(0);
    let directory = output.stdout.trim();
    assert!(Path::new(directory).is_dir(), "--extract-only printed `{directory}`");
    directory.into()
}

#[test]
fn steps_run_in_order_on_declared_inputs_and_only_when_they_change() {
    let project = Project::create_tiny("");
    let unique_text = project.get_unique_name().to_lowercase();
    project.write_file("art/word.txt", &unique_text);
    project.write_file(
        "src/bin/bake.rs",
        r#"fn main() {
        let text = std::fs::read_to_string("between/word.txt").unwrap();
        std::fs::write("assets/hello.txt", format!("{text} {}", std::path::Path::new("art").exists())).unwrap();
    }"#,
    );
    project.configure_recipe(
        "engine.bin = 'tiny'\npayload.exclude = ['between']
        [[cook]]\nname = 'shout'\ncommand = ['sh', '-c', 'tr a-z A-Z <art/word.txt >between/word.txt']
        inputs = ['art']\noutputs = ['between/']
        [[cook]]\nname = 'bake'\nbin = 'bake'\ninputs = ['between']\noutputs = ['assets/*.txt']",
    );
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(0)
        .assert_output_contains(&["cook:shout: cooking", "cook:bake: cooking"]);
    assert_eq!(project.read_smoke_digest(), format!("{} false", unique_text.to_uppercase()));
    assert!(!Path::new(&extract_executable(&project)).join("between").exists());
    assert_eq!(project.run_git(&["status", "--porcelain"]), "");

    project.write_file("assets/other.txt", "");
    assert!(!project.run_shipmatrix(&["build"]).assert_exit_status(0).stderr.contains("cooking"));
    project.write_file("art/word.txt", "changed");
    project.build_release(&[]);
    assert_eq!(project.read_smoke_digest(), "CHANGED false");
}

#[test]
fn failed_step_or_missing_output_is_recorded() {
    let project = Project::create_bare();
    let configure_step = |script: &str| {
        project.configure_recipe(&format!(
            "[[cook]]\nname = 'pack'\ncommand = ['sh', '-c', '{script}']\noutputs = ['pack.bin']"
        ))
    };
    configure_step("echo out of ink >&2; exit 4");
    project.run_shipmatrix(&["build"]).assert_exit_status(1).assert_output_contains(&[
        "cook-failed",
        "cook:pack",
        "status 4",
        "out of ink",
    ]);
    assert_failure_is_recorded(&project, "cook-pack-stderr.log", "out of ink");
    configure_step("true");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["wrote nothing that matches its output `pack.bin`"]);
    configure_step("ln -s /etc/passwd pack.bin");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["pack.bin is not a regular file"]);
    assert_failure_is_recorded(&project, "failure.log", "not a regular file");
}

/// `log_name` is in the row's directory of `run/`.
#[track_caller]
fn assert_failure_is_recorded(project: &Project, log_name: &str, expected_text: &str) {
    assert_eq!(list_row_statuses(&project.read_matrix())[0], "linux-x86_64 NOT-SHIPPED cook-failed");
    assert!(project.read_file(&format!("dist/release/1.0.0/run/linux-x86_64/{log_name}")).contains(expected_text));
    assert!(!project.read_matrix().to_string().contains("/tmp/"));
    project.run_shipmatrix(&["verify", "dist/release/1.0.0"]).assert_exit_status(0);
}

#[test]
fn failed_step_replaces_previous_release_when_payload_references_its_output() {
    let project = Project::create_bare();
    project.build_release(&[]);
    project.write_file("assets/level.json", r#"{"music": "theme.ogg"}"#);
    project.configure_recipe(
        "matrix.rows = ['linux-x86_64', 'macos']\npayload.references = [{ files = 'assets/*.json', fields = ['music'] }]
        [[cook]]\nname = 'music'\ncommand = ['sh', '-c', 'echo no codec; false']\noutputs = ['assets/theme.ogg']",
    );
    project
        .run_shipmatrix(&["build", "--row=linux-x86_64"])
        .assert_exit_status(1)
        .assert_output_contains(&["1.0.0.previous"]);
    assert_failure_is_recorded(&project, "cook-music-stdout.log", "no codec");
    assert_eq!(list_row_statuses(&project.read_matrix())[1], "macos NOT-SHIPPED not-selected");
}

#[test]
fn component_compile_error_is_recorded() {
    let project = Project::create_bare();
    let manifest = "[package]\nname = 'physics'\nversion = '0.2.0'\nedition = '2024'\n[lib]\ncrate-type = ['cdylib']";
    project.write_file("physics/Cargo.toml", manifest);
    project.write_file("physics/src/lib.rs", r#"compile_error!("no gravity");"#);
    project.append_to_file("Cargo.toml", "members = ['physics']\n");
    project.remove_file("Cargo.lock");
    project.configure_recipe("components.packages = ['physics']");
    project.run_shipmatrix(&["build"]).assert_exit_status(1).assert_output_contains(&[
        "cook-failed",
        "component:physics",
        "no gravity",
    ]);
    assert_failure_is_recorded(&project, "component-physics-build.log", "no gravity");
}

#[test]
fn reproduce_reports_nondeterministic_step() {
    let project = Project::create_bare();
    // A payload of only notices needs no launcher, which would have to be recompiled.
    project.configure_recipe(
        "payload.exclude = ['steady']\nmatrix.layout = 'folder'
        [[cook]]\nname = 'steady'\ncommand = ['sh', '-c', 'echo same >steady']\noutputs = ['steady']
        [[cook]]\nname = 'dated'\ncommand = ['sh', '-c', 'date +%N >THIRD-PARTY-NOTICES.txt']\noutputs = ['*.txt']",
    );
    project.build_release(&[]);
    let output = project.run_shipmatrix(&["reproduce", "dist/release/1.0.0", "--json"]).assert_exit_status(1);
    assert_eq!(output.parse_json()["notDeterministic"], "cook:dated");
}

#[test]
fn components_ship_in_load_order_with_config() {
    let project = Project::create_tiny("");
    for (name, dependencies) in
        [("api", &[][..]), ("first", &[]), ("armour", &["api", "weapons"]), ("weapons", &["api"]), ("unrelated", &[])]
    {
        let crate_types = if name == "api" { "'rlib'" } else { "'cdylib', 'rlib'" };
        let dependencies: String = dependencies.iter().map(|name| format!("{name}.path = '../{name}'\n")).collect();
        let manifest = format!(
            "[package]\nname = '{name}'\nversion = '0.2.0'\nedition = '2024'\n[lib]\ncrate-type = [{crate_types}]\n[dependencies]\n{dependencies}"
        );
        project.write_file(&format!("mods/{name}/Cargo.toml"), manifest);
        project.write_file(
            &format!("mods/{name}/src/lib.rs"),
            format!("#[unsafe(no_mangle)] pub extern \"C\" fn start_{name}() {{}}"),
        );
    }
    project.append_to_file("Cargo.toml", "members = ['mods/*']\n");
    project.remove_file("Cargo.lock");
    project
        .configure_recipe("[components]\npackages = ['first']\ndepending-on = 'api'\nconfig.armour = { weight = 3 }");
    let tree = project.get_external_path("tree");
    project.build_release(&["--tree", &tree]);

    let extracted_directory = extract_executable(&project);
    let manifest = read_json(format!("{extracted_directory}/components/manifest.json"));
    let components = manifest["components"].as_array().unwrap();
    assert_eq!(
        components.iter().map(|component| &component["name"]).collect::<Vec<_>>(),
        ["first", "weapons", "armour"]
    );
    assert_eq!(components[2]["config"], json!({"weight": 3}));
    let wabt = shipmatrix_containers::Tools::install_packages(&["wabt"]).unwrap();
    let exports = wabt
        .run_command(
            Path::new(&extracted_directory),
            &["wasm-objdump", "-x", "-j", "Export", "components/weapons.wasm"],
        )
        .unwrap();
    assert!(exports.stdout.contains("start_weapons"), "{exports:?}");

    let tree_index = read_json(format!("{tree}/tree.json"));
    assert_eq!(read_json(format!("{tree}/{}", tree_index["components"].as_str().unwrap())), manifest);
    let engine = format!("{tree}/{}", tree_index["engines"][0]["path"].as_str().unwrap());
    run_command(Command::new(engine).current_dir(&project.directory))
        .assert_exit_status(0)
        .assert_output_contains(&["hello"]);
    project.run_shipmatrix(&["build", "--tree", "src"]).assert_exit_status(2).assert_output_contains(&["out-not-ours"]);
    project.replace_in_file("shipmatrix.toml", "\"first\"", "\"frist\"");
    project.run_shipmatrix(&["plan"]).assert_exit_status(2).assert_output_contains(&["did you mean `first`"]);
}
