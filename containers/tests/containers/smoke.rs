use crate::support::*;
use shipmatrix_containers::{Mount, Outcome, Runner, SmokeEnvironment, Tools};
use shipmatrix_model::BuildSpec;
use std::fs;
use std::path::Path;
use tempfile::tempdir;

fn run_smoke(environment: &SmokeEnvironment, argv: &[&str], directory: &Path) -> (Outcome, String) {
    let smoke = create_smoke(argv, directory);
    let outcome = environment.run_program(&smoke).unwrap();
    println!("{argv:?}: {outcome:?}\n{}", read_text(&smoke.stderr));
    (outcome, read_text(&smoke.stdout))
}

#[test]
fn native_image_has_only_glibc_2_31() {
    let directory = tempdir().unwrap();
    let argv = ["sh", "-c", "/lib/x86_64-linux-gnu/libc.so.6 && [ -e /lib/x86_64-linux-gnu/libz.so.1 ]"];
    for runtime in list_runtimes() {
        let minimal = open_store().create_smoke_environment(Runner::Native, &[], &runtime).unwrap();
        minimal.check_availability().unwrap();
        let (outcome, version) = run_smoke(&minimal, &argv, directory.path());
        assert_eq!(outcome, Outcome::Exited(1));
        assert!(version.contains("version 2.31"), "{version}");
        assert!(minimal.get_packages()[0].packages.iter().any(|pin| pin.name == "libc6"));

        let with_zlib =
            open_store().create_smoke_environment(Runner::Native, &to_strings(&["zlib1g"]), &runtime).unwrap();
        assert_eq!(run_smoke(&with_zlib, &argv, directory.path()).0, Outcome::Exited(0));
        assert_ne!(with_zlib.get_image_digest(), minimal.get_image_digest());
    }
}

#[test]
fn under_qemu_one_arm_program_can_exec_another() {
    let directory = tempdir().unwrap();
    extract_arm64_program("coreutils", "env", directory.path());
    extract_arm64_program("coreutils", "arch", directory.path());
    for runtime in list_runtimes() {
        let qemu = open_store().create_smoke_environment(Runner::Qemu, &[], &runtime).unwrap();
        qemu.check_availability().unwrap();
        let run_argv = |argv: &[&str]| run_smoke(&qemu, argv, directory.path());
        assert_eq!(run_argv(&["/src/env", "/src/env", "/src/arch"]), (Outcome::Exited(0), "aarch64\n".into()));
        assert_eq!(run_argv(&["/src/env", "sh", "-c", "echo shell; exit 7"]), (Outcome::Exited(7), "shell\n".into()));
    }
}

#[test]
fn wine_reports_crashes_and_resets_its_prefix() {
    let directory = tempdir().unwrap();
    let link = r"printf '.globl start\nstart: movl $0, 0\n' | as -o crash.o
        objcopy -O pe-x86-64 crash.o && ld -m i386pep -e start -o /out/crash.exe crash.o";
    run_script(
        &select_sandbox(),
        &assemble_build_image(&BuildSpec::default()),
        link,
        &[Mount::new_writable(directory.path(), "/out")],
    );
    fs::write(directory.path().join("note.txt"), "from the host").unwrap();

    for runtime in list_runtimes() {
        let wine = open_store().create_smoke_environment(Runner::Wine, &[], &runtime).unwrap();
        wine.check_availability().unwrap();
        let run_argv = |argv: &[&str]| run_smoke(&wine, argv, directory.path());
        // The low byte of STATUS_ACCESS_VIOLATION.
        assert_eq!(run_argv(&["/src/crash.exe"]).0, Outcome::Exited(5));
        let marker = format!(
            r"if not exist C:\marker (copy {} C:\marker && type C:\marker)",
            wine.to_guest_path("/src/note.txt")
        );
        for _ in 0..2 {
            let (outcome, stdout) = run_argv(&["cmd.exe", "/c", &marker]);
            assert!(outcome == Outcome::Exited(0) && stdout.contains("from the host"), "{stdout}");
        }
    }
}

#[test]
fn third_party_tool_runs_in_a_directory() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("a.desktop"), "[Desktop Entry]\nType=Application\n").unwrap();
    let tools = Tools::install_packages(&["desktop-file-utils"]).unwrap();
    let output = tools.run_command(directory.path(), &["desktop-file-validate", "a.desktop"]).unwrap();
    assert_eq!(output.outcome, Outcome::Exited(1));
    assert!(output.stdout.contains(r#"required key "Name""#), "{output:?}");
}
