//! Relative paths in arguments refer to the caller's directory; other arguments reach the engine unchanged.

use crate::draft::write_executable;
use crate::support::*;
use shipmatrix_payload::Layout;
use std::os::unix::process::ExitStatusExt;
use std::{fs, io::Read, path::Path, process::Stdio};

/// Runs `$CODE`, so that the code is not among the arguments.
fn create_tool() -> TestPayload {
    create_game(1).with_file("bin/hop", "#!/bin/sh\neval \"$CODE\"\n")
}

fn run_tool(host: &TestHost, tool: &Path, code: &str, arguments: &[&str]) -> String {
    fs::create_dir_all(host.get_path("caller")).unwrap();
    capture_stdout(host.create_command(tool, arguments).env("CODE", code).current_dir(host.get_path("caller")))
}

#[test]
fn relative_inputs_and_outputs_refer_to_the_callers_directory() {
    let cases = [
        ("in.txt", "out.txt"),
        ("input", "output"),
        ("my input", "my output.txt"),
        ("in.txt", "12:30.log"),
        ("./in.txt", "./result"),
        ("../up.txt", "../result.txt"),
        ("data/in", "data/out"),
        ("in.txt", "new/nested/out.txt"),
        ("--input=in.txt", "--output=option.txt"),
        ("if=input", "of=operand"),
        ("assets/version.txt", "assets/out.txt"),
    ];
    let code =
        r#"i=${1#*=} o=${2#*=}; mkdir -p "$(dirname "$o")"; cat "$i" assets/art/hero.txt >"$o.tmp"; mv "$o.tmp" "$o""#;
    for layout in [Layout::Single, Layout::Folder, Layout::App, Layout::Depot] {
        let host = TestHost::new();
        let tool = host.write_export_as(layout, &create_tool());
        let listing = run_tool(&host, &tool, "find . | sort", &[]);
        // In the second round the outputs exist.
        for (text, (input, output)) in ["first", "second"].into_iter().flat_map(|text| cases.map(|case| (text, case))) {
            let resolve = |argument: &str| host.get_path("caller").join(argument.rsplit('=').next().unwrap());
            write_executable(&resolve(input), text.as_bytes());
            run_tool(&host, &tool, code, &[input, output]);
            assert_eq!(fs::read_to_string(resolve(output)).ok(), Some(format!("{text}hero")), "{layout:?}: {output}");
        }
        assert_eq!(run_tool(&host, &tool, "find . | sort", &[]), listing, "{layout:?}");
    }
}

#[test]
fn an_output_directory_is_delivered_from_another_file_system() {
    let (host, caller) = (TestHost::new(), tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap());
    let mut command = host.create_command(&host.write_export(&create_tool()), &["site"]);
    capture_stdout(command.env("CODE", "mkdir -p $1/a; echo page >$1/a/b").current_dir(caller.path()));
    assert_eq!(fs::read_to_string(caller.path().join("site/a/b")).unwrap(), "page\n");
}

#[test]
fn other_arguments_are_unchanged_even_if_a_file_has_their_name() {
    let host = TestHost::new();
    let tool = host.write_export(&create_tool());
    write_executable(&host.get_path("caller/build/file"), b"");
    write_executable(&host.get_path("caller/3"), b"");
    let arguments = [
        "build",
        "3",
        "1.5",
        "1/2",
        "-",
        "-v",
        "-j4",
        "--level=forest",
        "level1.txt",
        "example.com",
        "10.0.0.1:80",
        "https://example.com/a.png",
        "me@example.com",
        "a b",
        "",
        "*.txt",
        "assets/art/hero.txt",
        "./assets/art",
    ];
    assert_eq!(run_tool(&host, &tool, r#"printf '%s\n' "$@""#, &arguments), arguments.join("\n"));
    assert_eq!(fs::read_dir(host.get_path("caller")).unwrap().count(), 2);
}

#[test]
fn a_save_that_an_argument_names_stays_in_the_home() {
    let host = TestHost::new();
    let tool = host.write_export(&create_tool());
    run_tool(&host, &tool, "echo one >slot.json", &[]);
    run_tool(&host, &tool, "echo two >>$1; echo three >$2", &["slot.json", "assets/art/photo"]);
    assert_eq!(run_tool(&host, &tool, "cat slot.json assets/art/photo", &[]), "one\ntwo\nthree");
}

#[test]
fn concurrent_launches_with_the_same_arguments_use_their_own_directories() {
    let host = TestHost::new();
    let tool = host.write_export(&create_tool());
    let sessions = ["a", "b"].map(|name| {
        write_executable(&host.get_path(name).join("input"), name.as_bytes());
        let mut command = host.create_command(&tool, &["input", "out.txt", "fast", "example.com"]);
        command
            .env("CODE", r#"test "$3 $4" = "fast example.com" && cat "$1" >"$2"; echo; read -r _; :"#)
            .current_dir(host.get_path(name));
        let mut session = spawn_process(command.stdin(Stdio::piped()));
        session.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        session
    });
    sessions.into_iter().for_each(end_session);
    assert_eq!(["a/out.txt", "b/out.txt"].map(|path| fs::read_to_string(host.get_path(path)).unwrap()), ["a", "b"]);
}

#[test]
fn status_and_signals_pass_through_a_launcher_that_waits_for_outputs() {
    let host = TestHost::new();
    let tool = host.write_export(&create_tool());
    let run = |code: &str| run_to_completion(host.create_command(&tool, &["out"]).env("CODE", code)).status;
    assert_eq!(run("exit 42").code(), Some(42));
    assert_eq!(run("kill -PIPE $$").signal(), Some(13));
    let code = "trap 'echo partial >$1; exit 7' TERM; kill -TERM $PPID; for _ in $(seq 100); do sleep 0.1; done";
    assert_eq!(run(&format!("test $PPID != {} && {{ {code}; }}", std::process::id())).code(), Some(7));
    assert!(host.get_path("out").exists());
}
