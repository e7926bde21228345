//! Row failure modes: the failed row records the expected reason, and the other rows continue.

use crate::support::*;
use serde_json::Value;
use std::{fs, process::Command};

const TWO_ROWS: &str = "[matrix]\nrows = ['linux-x86_64', 'windows-x86_64']\n";

/// Builds, and asserts that only row `id` failed, with reason `code`, and has no artifact in the release.
#[track_caller]
fn assert_only_row_fails(project: &Project, args: &[&str], id: &str, code: &str) -> (CommandOutput, Value) {
    let output = project.run_shipmatrix(&[&["build"], args].concat()).assert_exit_status(1);
    let matrix = project.read_matrix();
    for status in list_row_statuses(&matrix) {
        match status.strip_prefix(id) {
            Some(suffix) => assert_eq!(suffix, format!(" NOT-SHIPPED {code}"), "{}", output.stderr),
            None => assert!(status.ends_with(" SHIPPED"), "{status}\n{}", output.stderr),
        }
    }
    assert!(!hash_release_files(project.get_release_directory()).keys().any(|name| name.contains(id)));
    assert_eq!(find_row(&matrix, id)["artifacts"], Value::Array(vec![]));
    assert!(!matrix.to_string().contains(&project.get_external_path("")), "MATRIX.json contains a host path");
    (output, matrix)
}

#[test]
fn compile_error_is_reported_with_host_paths() {
    let project = Project::create_tiny(TWO_ROWS);
    project.patch_source("#[cfg(windows)] let count: u32 = \"three\";");
    let (output, _) = assert_only_row_fails(&project, &[], "windows-x86_64", "build-failed");
    let log = project.get_release_directory().join("run/windows-x86_64/build-x86_64-pc-windows-msvc.log");
    output.assert_output_contains(&[
        "mismatched types",
        &format!("{}/src/patch.rs:3", project.directory.display()),
        &log.display().to_string(),
    ]);
    assert!(fs::read_to_string(log).unwrap().contains("mismatched types"));
}

#[test]
fn binary_requiring_newer_glibc_fails_gate() {
    let project = Project::create_tiny(&format!("{TWO_ROWS}[gates]\nglibc = '2.17'"));
    let (output, matrix) = assert_only_row_fails(&project, &[], "linux-x86_64", "gate-failed");
    let gate = matrix["rows"][0]["gates"].as_array().unwrap().iter().find(|gate| gate["name"] == "glibc").unwrap();
    assert_eq!((&gate["ok"], &gate["limit"]), (&false.into(), &"2.17".into()));
    output.assert_output_contains(&[&format!("needs glibc {}", gate["found"].as_str().unwrap())]);
    assert_eq!(matrix["rows"][0]["smoke"], Value::Null);
}

#[test]
fn native_library_requiring_newer_glibc_fails_default_gate() {
    let project = Project::create_tiny("");
    let directory = project.temp_directory.path();
    fs::write(directory.join("libc.c"), "void from_the_future(void) {}").unwrap();
    fs::write(directory.join("versions"), "GLIBC_2.38 { from_the_future; };").unwrap();
    fs::write(directory.join("sdk.c"), "void from_the_future(void); void sdk(void) { from_the_future(); }").unwrap();
    let compile_shared_library = |args: &str| {
        run_command(
            Command::new("cc").args(["-shared", "-fPIC", "-nostdlib"]).args(args.split(' ')).current_dir(directory),
        )
        .assert_exit_status(0)
    };
    compile_shared_library("libc.c -Wl,--version-script=versions,-soname=libc.so.6 -o future.so");
    compile_shared_library("sdk.c future.so -o project/libsdk.so");
    project.configure_recipe("[rows.linux-x86_64]\nnative = ['libsdk.so']");
    assert_only_row_fails(&project, &[], "linux-x86_64", "gate-failed")
        .0
        .assert_output_contains(&["libsdk.so needs glibc 2.38", "from_the_future"]);
}

#[test]
fn oversized_engine_fails_gate() {
    let project = Project::create_tiny(&format!("{TWO_ROWS}[gates]\nengine-size = '3MB'"));
    project.patch_source(
        "#[cfg(unix)] { static PADDING: [u8; 3_000_000] = [1; 3_000_000]; std::hint::black_box(&PADDING); }",
    );
    assert_only_row_fails(&project, &[], "linux-x86_64", "gate-failed")
        .0
        .assert_output_contains(&["engine-size", "over the limit"]);
}

#[test]
fn non_system_dll_fails_gate() {
    let project = Project::create_tiny(TWO_ROWS);
    project.patch_source(
        r#"#[cfg(windows)] {
            #[link(name = "vcruntime140", kind = "raw-dylib")]
            unsafe extern "C" { fn __uncaught_exceptions() -> i32; }
            unsafe { __uncaught_exceptions() };
        }"#,
    );
    assert_only_row_fails(&project, &[], "windows-x86_64", "gate-failed")
        .0
        .assert_output_contains(&["vcruntime140.dll"]);
}

#[test]
fn failed_self_test_fails_smoke_test() {
    let project = Project::create_tiny(TWO_ROWS);
    project.patch_source(r##"if cfg!(unix) { println!(r#"tiny-self-test {{"ok":false}}"#); std::process::exit(1) }"##);
    let (output, matrix) = assert_only_row_fails(&project, &[], "linux-x86_64", "smoke-failed");
    output.assert_output_contains(&["failed its self-test"]);
    assert_eq!(matrix["rows"][0]["smoke"]["ok"], false);
    assert!(project.get_release_directory().join("run/linux-x86_64/tiny-1.0.0-linux-x86_64.tar.gz").exists());
}

#[test]
fn self_test_without_result_line_fails_smoke_test() {
    let project = Project::create_tiny("");
    project.patch_source("std::process::exit(0)");
    assert_only_row_fails(&project, &[], "linux-x86_64", "smoke-failed")
        .0
        .assert_output_contains(&["printed no `<word>-self-test"]);
}

#[test]
fn timeout_fails_smoke_test() {
    let project = Project::create_tiny(&format!("{TWO_ROWS}[rows.linux-x86_64.smoke]\ntimeout = 2"));
    project.patch_source("while cfg!(unix) { std::thread::park() }");
    assert_only_row_fails(&project, &[], "linux-x86_64", "smoke-failed")
        .0
        .assert_output_contains(&["did not finish within 2 s"]);
}

#[test]
fn windows_only_crash_fails_smoke_test() {
    // Without expected stdout, only the exit status detects the crash, and a misconfigured Wine exits with 0.
    let project = Project::create_tiny(&format!("{TWO_ROWS}[smoke]\nkind = 'command'"));
    project.patch_source("if cfg!(windows) { unsafe { (8 as *mut u8).write_volatile(1) } }");
    assert_only_row_fails(&project, &[], "windows-x86_64", "smoke-failed")
        .0
        .assert_output_contains(&["exited with status"]);
}

#[test]
fn content_mismatch_between_artifacts_fails_parity() {
    let tamper_script =
        r#"for file in $(find "$0" -name hello.txt -o -path "*/MacOS/tiny"); do echo more >>"$file"; done"#;
    let project = Project::create_tiny(&format!(
        "[matrix]\nrows = ['linux-x86_64', 'macos']\n[rows.macos]\ntargets = ['aarch64-apple-darwin']
        [sign]\nmacos = ['sh', '-c', '{tamper_script}', '{{file}}']"
    ));
    let (output, matrix) = assert_only_row_fails(&project, &["--sign"], "macos", "parity-failed");
    output.assert_output_contains(&["assets/hello.txt"]);
    assert_eq!(matrix["parity"]["ok"], false);
}

#[test]
fn digest_mismatch_on_one_platform_fails_parity() {
    let project = Project::create_tiny("[matrix]\nrows = ['linux-x86_64', 'linux-aarch64', 'windows-x86_64']");
    project.patch_source(r#"if cfg!(target_arch = "aarch64") { *state = "drifted".into() }"#);
    let (output, matrix) = assert_only_row_fails(&project, &[], "linux-aarch64", "parity-failed");
    output.assert_output_contains(&["self-test digest is drifted"]);
    assert_eq!(matrix["parity"]["ok"], false);
}

#[test]
fn unavailable_runner_gives_built_not_run() {
    let project = Project::create_tiny("");
    project.build_release(&[]);
    let cache = project.create_private_cache(&[
        "packages-v1",
        "layers-v1",
        "roots-v1",
        "engines-v2",
        "observations-v1",
        "toolchain-v2",
    ]);
    let mut build = project.create_command(&["build"]);
    run_command(build.env("SHIPMATRIX_CACHE", cache).env("SHIPMATRIX_DEBIAN_MIRROR", "file:/nowhere"))
        .assert_exit_status(1);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["linux-x86_64 BUILT-NOT-RUN smoke-unavailable"]);
    assert_eq!(project.read_matrix()["rows"][0]["smoke"], Value::Null);
}
