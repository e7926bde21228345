//! Microsoft's and Apple's SDKs. Both are mocks built from open-source files; the toolchains and Wine are real.

use crate::mock_server::MockServer;
use crate::mocks::{create_build_image, create_empty_store, run_in_image};
use crate::support::{CommandOutput, Project, find_row, list_row_statuses, open_user_store, run_command};
use serde_json::{Value, json};
use shipmatrix_cache::files;
use shipmatrix_containers::Settings;
use shipmatrix_model::LayerPins;
use std::fs;
use std::path::Path;

const WINDOWS_RECIPE: &str = r#"
    app.id = "com.example.native-code"
    matrix.rows = ["windows-x86_64"]
    smoke.stdout = "native-code c=5.0 threads=10 tls-drops=4 unwind=1"
    gates.require-markers = ["linked with the mock of libcmt"]
"#;

fn create_windows_project(toolchain: &str) -> Project {
    let project = Project::from_fixture("native-code");
    project.write_file("shipmatrix.toml", format!("{WINDOWS_RECIPE}\n[toolchain]\n{toolchain}"));
    run_in_image(&create_build_image(true), &["bash", "/src/xwin-directory.sh"], project.get_external_path("xwin"));
    project
}

fn read_layer_pins(project: &Project, layer: &str) -> LayerPins {
    project.read_locked_layers().into_iter().find(|pins| pins.request.name == layer).unwrap()
}

/// Writes a manifest of the files in `served_directory`, and a channel that references it.
fn publish_channel(served_directory: &Path, url: &str, manifest: &str) {
    let list_payloads = |directory: &str, is_included: &dyn Fn(&str) -> bool| -> Vec<Value> {
        let mut names: Vec<_> = fs::read_dir(served_directory)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        let describe_payload = |name: &String| {
            let sha256 = files::hash_file(&served_directory.join(name)).unwrap().0.to_string().to_uppercase();
            json!({"fileName": format!("{directory}{name}"), "sha256": sha256, "url": format!("{url}/{name}")})
        };
        names.iter().filter(|name| is_included(name)).map(describe_payload).collect()
    };
    let create_package =
        |id: &str, kind, payloads| json!({"id": id, "version": "1.0", "type": kind, "payloads": payloads});
    let match_installers = |prefix: &'static str| move |name: &str| name.starts_with(prefix) || name.ends_with(".cab");
    let mut packages = vec![
        // Older versions whose names sort later.
        create_package("Microsoft.VC.14.9.17.1.CRT.Headers.base", "Vsix", vec![]),
        create_package("Win11SDK_10.0.9999", "Exe", vec![]),
        create_package("Win11SDK_10.0.26100", "Exe", list_payloads("Installers\\", &match_installers("Windows SDK"))),
        create_package(
            "Microsoft.Windows.UniversalCRT.HeadersLibsSources.Msi",
            "Msi",
            list_payloads("", &match_installers("Universal")),
        ),
    ];
    packages.extend(["Headers", "x64.Desktop", "x64.Store"].map(|part| {
        let id = format!("Microsoft.VC.14.44.17.14.CRT.{part}.base");
        create_package(&id, "Vsix", list_payloads("", &|name| name == format!("{part}.vsix")))
    }));
    fs::write(served_directory.join(manifest), json!({"packages": packages}).to_string()).unwrap();
    let item = create_package(
        "Microsoft.VisualStudio.Manifests.VisualStudio",
        "Manifest",
        list_payloads("", &|name| name == manifest),
    );
    fs::write(served_directory.join("channel"), json!({"channelItems": [item]}).to_string()).unwrap();
}

#[test]
fn msvc_downloads_produce_runnable_executable() {
    let project = create_windows_project(r#"windows-sdk = "xwin""#);
    let packaging_image = open_user_store().assemble_debian_image("bullseye", &["gcab", "msitools", "zip"]).unwrap();
    run_in_image(&packaging_image, &["sh", "/src/msvc-downloads.sh"], project.get_external_path(""));
    let served_directory = Path::new(&project.get_external_path("served")).to_owned();
    let server = MockServer::serve_directory(&served_directory);
    publish_channel(&served_directory, &server.get_url(), "first.vsman");
    let channel = format!("{}/channel", server.get_url());
    let run_with_sdk = |name| -> CommandOutput {
        run_command(project.create_command(&[name]).env("SHIPMATRIX_MSVC_CHANNEL", &channel))
    };

    run_with_sdk("lock")
        .assert_exit_status(2)
        .assert_output_contains(&["license-not-accepted", "accept-microsoft-license = true"]);
    assert_eq!(server.take_requests(), [""; 0]);

    project.append_to_file("shipmatrix.toml", "\naccept-microsoft-license = true");
    run_with_sdk("lock").assert_exit_status(0);
    assert!(!project.read_file("shipmatrix.lock").contains(&server.address));
    let pinned = read_layer_pins(&project, "msvc");
    let count_pins = |suffix| pinned.packages.iter().filter(|pin| pin.name.ends_with(suffix)).count();
    assert_eq!([count_pins("manifest"), count_pins(".vsix"), count_pins(".msi"), count_pins(".cab")], [1, 3, 6, 6]);
    run_with_sdk("build").assert_exit_status(0);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["windows-x86_64 SHIPPED"]);

    // An empty cache fetches the pinned files after a channel update, and rejects a modified file.
    publish_channel(&served_directory, &server.get_url(), "second.vsman");
    let settings = Settings { msvc_channel: channel.clone(), ..Settings::from_environment() };
    create_empty_store(project.get_external_path("cache-1"), settings.clone()).fetch_package_files(&pinned).unwrap();
    assert!(!server.take_requests().contains(&"/second.vsman".into()));
    for modified_name in ["Headers.vsix", "first.vsman"] {
        fs::write(served_directory.join(modified_name), "changed").unwrap();
        let result =
            create_empty_store(project.get_external_path(modified_name), settings.clone()).fetch_package_files(&pinned);
        assert_eq!(result.unwrap_err().code.to_string(), "hash-mismatch");
    }
}

#[test]
fn xwin_directory_is_pinned_by_tree_hash() {
    let project = create_windows_project(r#"windows-sdk = "folder""#);
    let directory = project.get_external_path("xwin");
    let run_with_sdk = |args: &[&str], directory: &str| {
        run_command(project.create_command(args).env("SHIPMATRIX_XWIN_DIR", directory))
    };
    run_with_sdk(&["lock"], "")
        .assert_exit_status(2)
        .assert_output_contains(&["no-sdk", "SHIPMATRIX_XWIN_DIR is not set"]);
    run_with_sdk(&["lock"], &project.get_external_path(""))
        .assert_exit_status(2)
        .assert_output_contains(&["no-sdk", "has no crt/include"]);
    run_with_sdk(&["lock"], &directory).assert_exit_status(0);
    run_with_sdk(&["build"], &directory).assert_exit_status(0);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["windows-x86_64 SHIPPED"]);
    assert!(!project.read_matrix().to_string().contains(&directory));

    // The hash covers file contents, but not the directory's path, mtimes or modes.
    let (pinned, copy) =
        (read_layer_pins(&project, "msvc-folder"), Path::new(&project.get_external_path("copy")).to_owned());
    crate::support::copy_directory(Path::new(&directory), &copy);
    files::set_mode(&copy.join("crt/include/vcruntime.h"), 0o700).unwrap();
    let folders = [("SHIPMATRIX_XWIN_DIR".into(), copy.clone())].into();
    let settings = Settings { sdk_directories: folders, ..Settings::from_environment() };
    create_empty_store(project.get_external_path("cache-1"), settings.clone()).fetch_package_files(&pinned).unwrap();
    fs::write(copy.join("crt/include/vcruntime.h"), "changed").unwrap();
    let result = create_empty_store(project.get_external_path("cache-2"), settings).fetch_package_files(&pinned);
    assert_eq!(result.unwrap_err().code.to_string(), "hash-mismatch");
}

#[test]
fn framework_headers_require_user_macos_sdk() {
    let project = Project::create_tiny("matrix.rows = ['macos']\nrows.macos.targets = ['aarch64-apple-darwin']");
    project.write_file("chime.c", "#include <Chime/Chime.h>\nint octave(void) { return ChimePitch() * 2; }\n");
    project.write_file(
        "build.rs",
        r#"fn main() {
            let get_variable = |name| std::env::var(name).unwrap();
            let object = get_variable("OUT_DIR") + "/chime.o";
            let mut compiler = std::process::Command::new(get_variable("CC_aarch64_apple_darwin"));
            assert!(compiler.args(["-c", "chime.c", "-o", &object]).status().unwrap().success());
            println!("cargo::rustc-link-arg={object}\ncargo::rustc-link-lib=framework=Chime");
        }"#,
    );
    project.patch_source(r#"unsafe extern "C" { safe fn octave() -> i32; } *state = octave().to_string();"#);
    project.run_shipmatrix(&["build"]).assert_exit_status(1).assert_output_contains(&[r#"macos-sdk = "folder""#]);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["macos NOT-SHIPPED needs-sdk"]);

    let sdk = project.get_external_path("MacOSX.sdk");
    run_in_image(&create_build_image(true), &["bash", "/src/macos-sdk.sh"], &sdk);
    project.append_to_file("shipmatrix.toml", "\n[toolchain]\nmacos-sdk = 'folder'");
    for name in ["lock", "build"] {
        run_command(project.create_command(&[name]).env("SHIPMATRIX_MACOS_SDK", &sdk)).assert_exit_status(0);
    }
    let matrix = project.read_matrix();
    assert_eq!(list_row_statuses(&matrix), ["macos BUILT-NOT-RUN needs-mac"]);
    assert!(find_row(&matrix, "macos")["gates"].to_string().contains("Chime.framework/Versions/A/Chime"));
}
