//! The compile cache never yields stale output. Each test checks the digest that the built program reports.

use crate::support::*;
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};

/// Builds, and returns the self-test digest and whether the engine was compiled.
fn build_and_run(project: &Project) -> (String, bool) {
    let output = project.run_shipmatrix(&["build"]).assert_exit_status(0);
    (project.read_smoke_digest(), output.stderr.contains("compiling tiny"))
}

#[test]
fn edit_with_same_size_and_mtime_is_detected() {
    let project = Project::create_tiny("");
    let path = project.directory.join("src/patch.rs");
    project.patch_source(r#"*state = "one".into()"#);
    assert_eq!(build_and_run(&project), ("one".into(), true));
    let mtime = path.metadata().unwrap().modified().unwrap();
    project.patch_source(r#"*state = "two".into()"#);
    File::options().write(true).open(&path).unwrap().set_modified(mtime).unwrap();
    assert_eq!(build_and_run(&project), ("two".into(), true));
    project.patch_source(r#"*state = "one".into()"#);
    assert_eq!(build_and_run(&project), ("one".into(), false));
}

#[test]
fn asset_is_engine_input_only_if_build_reads_it() {
    let project = Project::create_tiny("");
    assert_eq!(build_and_run(&project), ("hello".into(), true));
    project.write_file("assets/hello.txt", "howdy\n");
    assert_eq!(build_and_run(&project), ("howdy".into(), false));

    project.patch_source(r#"*state = include_str!("../assets/hello.txt").to_uppercase()"#);
    assert_eq!(build_and_run(&project), ("HOWDY".into(), true));
    project.write_file("assets/hello.txt", "salut\n");
    assert_eq!(build_and_run(&project), ("SALUT".into(), true));
}

#[test]
fn build_script_with_undeclared_input_is_rerun() {
    let project = Project::create_tiny("");
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=build.rs");
        println!("cargo::rustc-env=WORD={}", std::fs::read_to_string("word.txt").unwrap());
    }"#;
    project.write_file("build.rs", script);
    project.patch_source(r#"*state = env!("WORD").into()"#);
    for value in ["red", "tan"] {
        project.write_file("word.txt", value);
        assert_eq!(build_and_run(&project).0, value);
    }
}

#[test]
fn build_variable_is_input() {
    let project = Project::create_tiny("");
    project.patch_source(r#"*state = env!("EDITION").into()"#);
    for edition in ["demo", "full"] {
        project.configure_recipe(&format!("[rows.linux-x86_64.env]\nEDITION = '{edition}'"));
        assert_eq!(build_and_run(&project).0, edition);
    }
}

#[test]
fn corrupted_artifact_is_rewritten() {
    let project = Project::create_tiny("");
    project.build_release(&[]);
    let expected = hash_release_files(project.get_release_directory());
    let archive = project.get_release_directory().join("tiny-1.0.0-linux-x86_64.tar.gz");
    let (mut bytes, mtime) = (fs::read(&archive).unwrap(), archive.metadata().unwrap().modified().unwrap());
    bytes[1000] ^= 1;
    fs::write(&archive, bytes).unwrap();
    File::options().write(true).open(&archive).unwrap().set_modified(mtime).unwrap();
    project.build_release(&[]);
    assert_eq!(hash_release_files(project.get_release_directory()), expected);
}

#[test]
fn link_without_output_does_not_ship_previous_engine() {
    let project = Project::create_tiny("");
    assert_eq!(build_and_run(&project).0, "hello");
    // The linker succeeds but writes to another path.
    project.write_file("build.rs", r#"fn main() { println!("cargo::rustc-link-arg-bins=-Wl,-o,/tmp/elsewhere") }"#);
    project.patch_source(r#"*state = "new".into()"#);
    project.run_shipmatrix(&["build"]).assert_exit_status(1);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["linux-x86_64 NOT-SHIPPED build-failed"]);
}

/// A build script that declares only `declared_path` as its input, and passes the value of `expression` to the crate.
fn format_build_script(declared_path: &str, expression: &str) -> String {
    format!(
        r#"#![allow(unused)]
        use std::{{env, fs, os::unix::fs::*, path::Path, process::Command}};
        fn list_directory(directory: impl AsRef<Path>) -> String {{
            let mut names: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name()).collect();
            names.sort();
            names.join("+".as_ref()).into_string().unwrap()
        }}
        fn main() {{
            println!("cargo::rerun-if-changed={declared_path}");
            println!("cargo::rustc-env=VALUE={{}}", {expression});
        }}"#
    )
}

fn create_scripted_project(declared_path: &str, expression: &str) -> Project {
    let project = Project::create_tiny("");
    project.write_file("build.rs", format_build_script(declared_path, expression));
    project.patch_source(r#"*state = env!("VALUE").into()"#);
    project
}

#[test]
fn undeclared_rust_file_read_by_build_script_is_input() {
    let project = create_scripted_project("build.rs", r#"fs::read_to_string("api.rs").unwrap()"#);
    for value in ["one", "two"] {
        project.write_file("api.rs", value);
        assert_eq!(build_and_run(&project).0, value);
    }
}

#[test]
fn directory_listing_is_input_but_listed_files_are_not() {
    let project = create_scripted_project("mods", r#"list_directory("mods")"#);
    project.write_file("mods/a.rs", "");
    project.write_file("mods/b.rs", "");
    assert_eq!(build_and_run(&project).0, "a.rs+b.rs");
    project.remove_file("mods/b.rs");
    assert_eq!(build_and_run(&project).0, "a.rs");
    project.write_file("mods/a.rs", "longer");
    project.write_file("assets/added.txt", "");
    assert_eq!(build_and_run(&project), ("a.rs".into(), false));
}

#[test]
fn metadata_and_missing_paths_are_inputs() {
    let expression =
        r#"fs::metadata("assets/level").map_or("missing".into(), |m| format!("{}-{:o}", m.len(), m.mode()))"#;
    let project = create_scripted_project("build.rs", expression);
    assert_eq!(build_and_run(&project).0, "missing");
    project.write_file("assets/level", "1");
    assert_eq!(build_and_run(&project).0, "1-100644");
    project.write_file("assets/level", "22");
    assert_eq!(build_and_run(&project).0, "2-100644");
    project.write_file("assets/level", "33");
    assert_eq!(build_and_run(&project), ("2-100644".into(), false));
    fs::set_permissions(project.directory.join("assets/level"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(build_and_run(&project).0, "2-100755");
}

#[test]
fn file_read_by_subprocess_through_symlinks_is_input() {
    let script = "ln -s /src/current $OUT_DIR/link && cd $OUT_DIR && cat /proc/self/cwd/link/../word";
    let expression =
        format!(r#"String::from_utf8(Command::new("sh").args(["-c", "{script}"]).output().unwrap().stdout).unwrap()"#);
    let project = create_scripted_project("build.rs", &expression);
    for path in ["a/inner/file", "b/inner/file", "a/word", "b/word"] {
        project.write_file(path, path);
    }
    symlink("a/inner", project.directory.join("current")).unwrap();
    assert_eq!(build_and_run(&project).0, "a/word");
    project.write_file("a/word", "edited");
    assert_eq!(build_and_run(&project).0, "edited");
    project.remove_file("current");
    symlink("b/inner", project.directory.join("current")).unwrap();
    assert_eq!(build_and_run(&project).0, "b/word");
}

#[test]
fn build_script_sees_no_output_of_previous_run() {
    let expression = r#"{
        let (out, name) = (env::var("OUT_DIR").unwrap(), fs::read_to_string("name").unwrap());
        let directories = [out, "/target/copied".into(), "/cache/copied".into()];
        directories.map(|path| { fs::create_dir_all(&path); fs::write(format!("{path}/{name}"), ""); list_directory(path) }).join(",")
    }"#;
    let project = create_scripted_project("name", expression);
    for name in ["one", "two"] {
        project.write_file("name", name);
        assert_eq!(build_and_run(&project).0, [name; 3].join(","));
    }
}

#[test]
fn every_file_is_input_after_unobservable_system_call() {
    let expression = r#"{
        unsafe extern "C" { fn syscall(number: i64, ...) -> i64; }
        let openat2 = unsafe { syscall(437, -100_i64, c"word".as_ptr(), [0_u64; 3].as_ptr(), 24_usize) };
        std::io::read_to_string(unsafe { <fs::File as std::os::fd::FromRawFd>::from_raw_fd(openat2 as i32) }).unwrap()
    }"#;
    let project = create_scripted_project("build.rs", expression);
    for value in ["one", "two"] {
        project.write_file("word", value);
        assert_eq!(build_and_run(&project), (value.into(), true));
    }
    assert_eq!(build_and_run(&project), ("two".into(), false));
}

#[test]
fn every_file_is_input_without_ptrace() {
    let project = create_scripted_project("build.rs", r#"fs::metadata("word").unwrap().len()"#);
    // A process that is already traced cannot be traced again.
    let traced_build = r#"
import ctypes, os, sys
ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long] * 4
root = os.fork()
if root == 0:
    ptrace(0, 0, 0, 0)
    os.execv(sys.argv[1], sys.argv[1:])
while True:
    pid, status = os.waitpid(-1, 0x40000000)
    if os.WIFSTOPPED(status):
        signal = os.WSTOPSIG(status)
        ptrace(0x4200, pid, 0, 0x1e)
        ptrace(7, pid, 0, 0 if signal in (5, 19) else signal)
    elif pid == root:
        sys.exit(os.waitstatus_to_exitcode(status))
"#;
    let build_without_ptrace = || {
        let mut command = std::process::Command::new("python3");
        command.args(["-c", traced_build, SHIPMATRIX, "build", "--runtime=sandbox"]).current_dir(&project.directory);
        run_command(&mut command).assert_exit_status(0).assert_output_contains(&["compiling tiny"]);
        project.read_smoke_digest()
    };
    project.write_file("word", "1");
    assert_eq!(build_without_ptrace(), "1");
    project.write_file("word", "22");
    assert_eq!(build_without_ptrace(), "2");
    project.write_file("unrelated", "");
    assert_eq!(build_without_ptrace(), "2");
    project.write_file("word", "333");
    assert_eq!(build_and_run(&project).0, "3");
}

#[test]
fn git_dependency_that_reads_project_is_rebuilt() {
    let (project, dependency) = (Project::create_tiny(""), Project::from_fixture("tiny"));
    dependency.write_file("Cargo.toml", "[package]\nname = 'reader'\nversion = '1.0.0'\nedition = '2024'");
    dependency.write_file(
        "build.rs",
        format_build_script("build.rs", r#"fs::read_to_string(env::var("WORD_PATH").unwrap()).unwrap()"#),
    );
    dependency.write_file("src/lib.rs", r#"pub const VALUE: &str = env!("VALUE");"#);
    dependency.commit_all();
    project.add_git_dependency("reader", &dependency);
    project.write_file(".cargo/config.toml", "[env]\nWORD_PATH = { value = 'word.txt', relative = true }");
    project.patch_source("*state = reader::VALUE.into()");
    for value in ["one", "two"] {
        project.write_file("word.txt", value);
        assert_eq!(build_and_run(&project).0, value);
    }

    // The new revision has the same version, and so the same path in the container.
    dependency.write_file("src/lib.rs", r#"pub const VALUE: &str = "revised";"#);
    dependency.commit_all();
    project.run_cargo(&["update"]);
    assert_eq!(build_and_run(&project).0, "revised");
}

#[test]
fn vendored_crate_patched_in_place_is_rebuilt() {
    let project = Project::create_tiny("");
    project.write_file("vendor/word/Cargo.toml", "[package]\nname = 'word'\nversion = '1.0.0'\nedition = '2024'");
    project.write_file("vendor/word/.cargo-checksum.json", r#"{"files":{},"package":null}"#);
    project.write_file("vendor/word/src/lib.rs", "");
    project.write_file(".cargo/config.toml", "[source]\ncrates-io.replace-with = 'own'\nown.directory = 'vendor'");
    project.append_to_file("Cargo.toml", "\n[dependencies]\nword = '1'");
    project.run_cargo(&["update"]);
    project.patch_source("*state = word::VALUE.into()");
    for value in ["one", "two"] {
        project.write_file("vendor/word/src/lib.rs", format!("pub const VALUE: &str = {value:?};"));
        assert_eq!(build_and_run(&project).0, value);
    }

    project.write_file(".gitignore", "vendor");
    project.commit_all();
    project.write_file("vendor/word/src/lib.rs", r#"pub const VALUE: &str = "ignored";"#);
    assert_eq!(build_and_run(&project).0, "ignored");
    assert_eq!(project.read_matrix()["source"]["dirty"], true);
}

#[test]
fn new_build_directory_layout_is_invalidated() {
    let project =
        Project::create_tiny("[engine.env]\nRUSTC_BOOTSTRAP = '1'\nCARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT = 'true'");
    project.write_file("build.rs", format_build_script("build.rs", r#"fs::read_to_string("first").unwrap()"#));
    project.patch_source(r#"*state = [env!("VALUE"), include_str!("../second")].concat()"#);
    for (first, second) in [("a", "b"), ("a", "c"), ("d", "c")] {
        project.write_file("first", first);
        project.write_file("second", second);
        assert_eq!(build_and_run(&project).0, [first, second].concat());
    }
}

#[test]
fn edit_recompiles_only_units_that_observed_it() {
    let project = create_scripted_project("build.rs", r#"fs::read_to_string("/proc/sys/kernel/random/uuid").unwrap()"#);
    let script_run_id = build_and_run(&project).0;
    project.patch_source(r#"*state = concat!(env!("VALUE"), "!").into()"#);
    assert_eq!(build_and_run(&project).0, script_run_id + "!");
}
