//! Layouts, packages, native libraries and symbols, as produced by `build` and `export`.

use crate::external_tools::run_package_tools;
use crate::support::*;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const LINUX_AND_WINDOWS: &str = "[matrix]\nrows = ['linux-x86_64', 'windows-x86_64']";

fn get_artifact_path(project: &Project, name: &str) -> String {
    project.get_release_directory().join(name).display().to_string()
}

/// Returns the output of `inspect --json` for each artifact of `row`, with the artifact's path.
#[track_caller]
fn inspect_artifacts(project: &Project, row: &Value) -> Vec<(String, Value)> {
    let artifacts = row["artifacts"].as_array().unwrap();
    assert!(!artifacts.is_empty(), "row {} has no artifact", row["id"]);
    let paths = artifacts.iter().map(|file| get_artifact_path(project, file["path"].as_str().unwrap()));
    paths
        .map(|path| {
            (path.clone(), project.run_shipmatrix(&["inspect", "--json", &path]).assert_exit_status(0).parse_json())
        })
        .collect()
}

/// Returns the paths of the `.git*` files in `contents`, the output of `inspect --json`.
fn list_placeholders(contents: &Value) -> Vec<&str> {
    let paths = contents["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap());
    paths.filter(|path| path.contains("/.git")).collect()
}

#[test]
fn reference_game_ships_every_layout_and_package_reproducibly() {
    let project = Project::create_game(
        "[matrix]
        rows = ['linux-x86_64', 'windows-x86_64', 'macos']
        packages = ['archive', 'prefix', 'appimage']
        [variants]
        hd.matrix.rows = []
        folder.matrix = { layout = 'folder', rows = ['linux-x86_64', 'windows-x86_64'] }
        depot.matrix = { layout = 'depot', rows = ['linux-x86_64', 'windows-x86_64'] }",
    );
    let matrix = project.build_release(&[]);
    let (shipped, other_statuses): (Vec<_>, Vec<_>) =
        list_row_statuses(&matrix).into_iter().partition(|row| row.ends_with(" SHIPPED"));
    assert_eq!((shipped.len(), other_statuses), (6, vec!["macos BUILT-NOT-RUN needs-mac".into()]));
    assert_eq!(list_artifact_kinds(&matrix, "linux-x86_64"), ["executable", "archive", "prefix", "appdir"]);
    assert!(find_row(&matrix, "linux-x86_64")["notes"].to_string().contains("no AppImage runtime"));
    for row in matrix["rows"].as_array().unwrap() {
        assert_eq!(row["contentId"].as_str().unwrap(), matrix["rows"][0]["contentId"]);
        for (path, contents) in inspect_artifacts(&project, row) {
            assert_eq!(contents["payloadId"], row["payloadId"].as_str().unwrap(), "{path}");
        }
    }
    let second_output = project.get_external_path("again");
    run_command(
        project.create_command(&["build", "--no-smoke", "--out", &second_output]).env("RAYON_NUM_THREADS", "7"),
    )
    .assert_exit_status(0);
    let list_artifacts =
        |matrix: &Value| Vec::from_iter((0..7).map(|index| matrix["rows"][index]["artifacts"].clone()));
    assert_eq!(list_artifacts(&read_matrix(&second_output)), list_artifacts(&matrix));
}

#[test]
fn directory_with_only_marker_file_exists_in_every_layout_and_package() {
    let project = Project::create_tiny(
        "[matrix]
        rows = ['linux-x86_64', 'windows-x86_64', 'macos']
        packages = ['archive', 'prefix', 'appimage']
        [payload]
        include = ['assets', 'logs']
        exclude = ['assets/excluded']
        [variants]
        folder.matrix = { layout = 'folder', rows = ['linux-x86_64'] }
        depot.matrix = { layout = 'depot', rows = ['linux-x86_64'] }",
    );
    for marker in ["assets/.gitkeep", "assets/saves/.gitkeep", "assets/excluded/.gitkeep"] {
        project.write_file(marker, "");
    }
    project.write_file("logs/.gitignore", "*\n!.gitignore\n");
    project.patch_source(r#"for path in ["assets/saves/slot", "logs/run"] { std::fs::write(path, "").unwrap() }"#);
    project.commit_all();
    fs::create_dir(project.directory.join("assets/uncommitted")).unwrap();
    let matrix = project.build_release(&[]);
    assert_eq!(list_row_statuses(&matrix).iter().filter(|row| row.ends_with(" SHIPPED")).count(), 4);
    assert_eq!(list_artifact_kinds(&matrix, "linux-x86_64"), ["executable", "archive", "prefix", "appdir"]);
    for (path, contents) in matrix["rows"].as_array().unwrap().iter().flat_map(|row| inspect_artifacts(&project, row)) {
        assert_eq!(list_placeholders(&contents), ["assets/saves/.gitkeep", "logs/.gitkeep"], "{path}");
    }
}

#[test]
fn export_keeps_empty_directory_outside_git() {
    let (project, programs_directory) = create_prebuilt_project();
    fs::create_dir_all(programs_directory.join("assets/saves/slots")).unwrap();
    run_export(&project, &programs_directory, "--launcher=tiny --name=demo --version=2.0.0 --id=org.example.demo")
        .assert_exit_status(0);
    let mut game = Command::new(project.get_external_path("out/demo-2.0.0-linux-x86_64"));
    let directory = run_command(game.arg("--print-dir").env("SHIPMATRIX_HOME", project.get_external_path("home")))
        .assert_exit_status(0)
        .stdout;
    assert!(Path::new(directory.trim()).join("assets/saves/slots").is_dir());
}

/// A real runtime cannot be fetched, but any ELF executable defines the image offset in the same way.
#[test]
fn appimage_contains_pinned_runtime_and_payload() {
    let project = Project::create_tiny("[matrix]\npackages = ['appimage']");
    let runtime = fs::read("/bin/true").unwrap();
    project.write_file("runtime", &runtime);
    project.write_file("assets/saves/.gitkeep", "");
    let format_runtime_pin =
        |hash: &str| format!("[rows.linux-x86_64]\nappimage-runtime = {{ path = 'runtime', sha256 = '{hash}' }}");
    project.configure_recipe(&format_runtime_pin(&"0".repeat(64)));
    project.run_shipmatrix(&["build"]).assert_exit_status(2).assert_output_contains(&["hash-mismatch"]);
    project.configure_recipe(&format_runtime_pin(&hash_release_files(&project.directory)["runtime"]));
    let matrix = project.build_release(&[]);
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 SHIPPED"]);
    assert_eq!(list_artifact_kinds(&matrix, "linux-x86_64"), ["executable", "appimage"]);

    let row = find_row(&matrix, "linux-x86_64");
    let (path, contents) = &inspect_artifacts(&project, row)[1];
    let expected_prefix = [runtime.as_slice(), b"hsqs"].concat();
    assert!(fs::read(path).unwrap().starts_with(&expected_prefix), "{path} is not the runtime and a SquashFS image");
    assert_eq!(contents["payloadId"], row["payloadId"].as_str().unwrap());
    assert_eq!(list_placeholders(contents), ["assets/saves/.gitkeep"]);
}

#[test]
fn native_library_loads_from_engine_directory() {
    let project = Project::create_tiny(&format!("{LINUX_AND_WINDOWS}\n[variants.folder]\nmatrix.layout = 'folder'"));
    project.write_file("sdk/extra.s", ".globl answer\nanswer:\nmov $42, %eax\nret\n");
    run_package_tools(
        &project,
        "cd project/sdk
        llvm-mc -filetype=obj -triple x86_64-linux -o extra.o extra.s
        ld.lld -shared -soname libextra.so -o libextra.so extra.o
        llvm-mc -filetype=obj -triple x86_64-windows -o extra.obj extra.s
        lld-link /dll /noentry /export:answer /out:extra.dll extra.obj",
    );
    project.write_file("build.rs", r#"fn main() { println!("cargo::rustc-link-search=sdk") }"#);
    project.patch_source(
        r#"#[link(name = "extra")] unsafe extern "C" { safe fn answer() -> i32; } *state = answer().to_string();"#,
    );
    project
        .run_shipmatrix(&["build", "--row", "linux-x86_64"])
        .assert_exit_status(1)
        .assert_output_contains(&["gate-failed", "libextra.so"]);

    project.configure_recipe(
        "[rows]\nlinux-x86_64.native = ['sdk/libextra.so']\nwindows-x86_64.native = ['sdk/extra.dll']",
    );
    let matrix = project.build_release(&[]);
    let digests: Vec<_> = matrix["rows"].as_array().unwrap().iter().map(|row| &row["smoke"]["digest"]).collect();
    assert_eq!(digests, ["42"; 4]);
}

#[test]
fn debug_information_goes_to_reproducible_symbols_artifact() {
    let [first, second] = [(); 2].map(|()| {
        let project = Project::create_tiny(LINUX_AND_WINDOWS);
        project.replace_in_file("Cargo.toml", "opt-level = 0", "opt-level = 0\ndebug = 1");
        // Forces a cache miss for the second build.
        project.write_file(&format!("note{}", project.get_unique_name()), "");
        project.build_release(&[]);
        project
    });
    for id in ["linux-x86_64", "windows-x86_64"] {
        assert_eq!(list_artifact_kinds(&first.read_matrix(), id), ["executable", "archive", "symbols"]);
        assert_eq!(find_row(&first.read_matrix(), id)["artifacts"], find_row(&second.read_matrix(), id)["artifacts"]);
    }
    let source_lines = run_package_tools(
        &first,
        "release=project/dist/release/1.0.0
        tar -xzf $release/*-symbols.tar.gz; unzip -q $release/*-symbols.zip
        llvm-dwarfdump --show-sources *-symbols/tiny.debug | grep patch.rs | head -1
        llvm-pdbutil dump --files *-symbols/tiny.pdb | grep patch.rs | head -1",
    );
    assert_eq!(source_lines.lines().count(), 2, "{source_lines}");
}

#[test]
fn ios_row_keeps_xcode_inputs_and_is_not_shipped() {
    let project = Project::create_tiny("[matrix]\nrows = ['ios']");
    project.write_file("src/lib.rs", "#[unsafe(no_mangle)]\npub extern \"C\" fn main_rs() {}\n");
    let matrix = project.build_release(&[]);
    assert_eq!(list_row_statuses(&matrix), ["ios NOT-SHIPPED needs-mac"]);
    assert_eq!(list_artifact_kinds(&matrix, "ios"), ["ios-inputs"]);
    project.run_shipmatrix(&["verify", "dist/release/1.0.0"]).assert_exit_status(0);
    run_package_tools(
        &project,
        "unzip -q project/dist/release/*/*-ios.zip; cd tiny-1.0.0-ios; grep hello Content/assets/hello.txt
        llvm-objdump --syms libtiny.a > symbols; grep _main_rs symbols; grep 'format mach-o arm64' symbols",
    );
}

/// Builds the tiny project, and returns it with the extracted archive of its `folder` layout.
fn create_prebuilt_project() -> (Project, PathBuf) {
    let project = Project::create_tiny("[variants.folder]\nmatrix.layout = 'folder'");
    project.build_release(&["--no-smoke"]);
    let archive = get_artifact_path(&project, "tiny-1.0.0-linux-x86_64+folder.tar.gz");
    run_command(Command::new("tar").args(["-xzf", &archive, "-C", &project.get_external_path("")]))
        .assert_exit_status(0);
    let programs_directory = project.get_external_path("tiny-1.0.0-linux-x86_64+folder").into();
    (project, programs_directory)
}

/// Runs `export` in `programs_directory` with only git on `PATH`.
fn run_export(project: &Project, programs_directory: &Path, args: &str) -> CommandOutput {
    let mut command = create_shipmatrix_command(["export", "--engine=tiny-engine", "--out=../out"]);
    let git_only_directory = PathBuf::from(project.get_external_path("only-git"));
    if fs::create_dir(&git_only_directory).is_ok() {
        let git = run_command(Command::new("sh").args(["-c", "command -v git"])).stdout;
        std::os::unix::fs::symlink(git.trim(), git_only_directory.join("git")).unwrap();
    }
    run_command(command.args(args.split(' ')).current_dir(programs_directory).env("PATH", git_only_directory))
}

#[test]
fn export_matches_build_without_toolchain() {
    let (project, programs_directory) = create_prebuilt_project();
    let checksums = run_command(
        Command::new("sha256sum").args(["--binary", "tiny", "tiny-engine"]).current_dir(&programs_directory),
    )
    .stdout;
    fs::write(programs_directory.join("sums"), format!("\u{feff}{}", checksums.replace('\n', "\r\n"))).unwrap();
    let checksum_args =
        format!("--engine-sha256=@sums --launcher=tiny --launcher-sha256={}", checksums[..64].to_uppercase());
    let args = format!("../project --json --name=tiny --notices=THIRD-PARTY-NOTICES.txt {checksum_args}");
    let report = run_export(&project, &programs_directory, &args).assert_exit_status(0).parse_json();
    assert_eq!(report["payloadId"], find_row(&project.read_matrix(), "linux-x86_64")["payloadId"].as_str().unwrap());
    let (built, exported) =
        (hash_release_files(project.get_release_directory()), hash_release_files(project.get_external_path("out")));
    assert_eq!(exported.len(), 2);
    assert!(exported.iter().all(|(name, hash)| built[name] == *hash), "{exported:?}");
}

#[test]
fn export_works_without_project_and_inspect_reads_result() {
    let (project, programs_directory) = create_prebuilt_project();
    fs::write(programs_directory.join("assets/hello.txt"), "patched").unwrap();
    run_export(&project, &programs_directory, "--launcher=tiny --name=demo --version=2.0.0 --id=org.example.demo")
        .assert_exit_status(0)
        .assert_output_contains(&["demo-2.0.0-linux-x86_64.tar.gz", "no licence notices"]);
    let game = project.get_external_path("out/demo-2.0.0-linux-x86_64");
    run_command(Command::new(&game).env("SHIPMATRIX_HOME", project.get_external_path("home")))
        .assert_exit_status(0)
        .assert_output_contains(&["patched"]);
    project.run_shipmatrix(&["inspect", &game]).assert_exit_status(0).assert_output_contains(&[
        "demo 2.0.0",
        "single",
        "glibc 2.",
        "assets/hello.txt",
    ]);

    let mut bytes = fs::read(&game).unwrap();
    let offset = memchr::memmem::rfind(&bytes, b"patched").unwrap();
    bytes[offset] = b'P';
    fs::write(&game, bytes).unwrap();
    for corrupted_path in [&game, programs_directory.to_str().unwrap()] {
        project
            .run_shipmatrix(&["inspect", corrupted_path])
            .assert_exit_status(1)
            .assert_output_contains(&["artifact-damaged", "assets/hello.txt"]);
    }
    for unrelated_path in ["Cargo.toml", "src"] {
        project
            .run_shipmatrix(&["inspect", unrelated_path])
            .assert_exit_status(2)
            .assert_output_contains(&["not-an-export"]);
    }
}

#[test]
fn export_rejects_invalid_input_and_writes_nothing() {
    let (project, programs_directory) = create_prebuilt_project();
    let zeros = "0".repeat(64);
    fs::write(programs_directory.join("sums"), format!("{zeros}  one\n{zeros}  two\n")).unwrap();
    let mut arm_launcher = fs::read(programs_directory.join("tiny")).unwrap();
    arm_launcher[18] = 183;
    fs::write(programs_directory.join("arm"), arm_launcher).unwrap();
    fs::copy(get_artifact_path(&project, "tiny-1.0.0-linux-x86_64"), programs_directory.join("single")).unwrap();
    for (args, expected_substrings) in [
        (format!("../project --launcher=tiny --engine-sha256={zeros}").as_str(), ["hash-mismatch", "tiny-engine"]),
        ("../project --launcher=tiny --launcher-sha256=abc", ["bad-checksum", "abc"]),
        ("../project --launcher=tiny --engine-sha256=@sums", ["bad-checksum", "does not list"]),
        ("../project --launcher=absent", ["missing-file", "absent"]),
        ("../project --launcher=arm", ["bad-binary", "the launcher is not"]),
        ("../project --launcher=single", ["bad-binary", "an export already"]),
        ("../project --launcher=tiny --row=linux-aarch64", ["bad-binary", "x86_64"]),
        ("../project --launcher=tiny --include=Assets", ["empty-include", "letter case"]),
        ("../project", ["missing-flag", "--launcher"]),
        ("--launcher=tiny --version=1.0.0", ["missing-flag", "--id"]),
        ("--launcher=tiny --id=a.b", ["missing-flag", "--version"]),
    ] {
        run_export(&project, &programs_directory, args)
            .assert_exit_status(2)
            .assert_output_contains(&expected_substrings);
        assert!(!Path::new(&project.get_external_path("out")).exists(), "{args}");
    }
}
