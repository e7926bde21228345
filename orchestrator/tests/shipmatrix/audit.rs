//! `audit` on binaries from other linkers and on shipmatrix releases.

mod limits;

use crate::external_tools::TestDirectory;
use crate::support::Project;
use serde_json::{Value, json};
use shipmatrix_export_core::audit::{FileMetadata, Limits, Subject, audit_subjects};
use shipmatrix_export_core::diff;
use std::fs;

fn create_samples() -> TestDirectory {
    let test_directory = TestDirectory::new();
    test_directory.link_samples("s", "TEXT=/home/alice/game/src/main.rs");
    test_directory
}

#[track_caller]
fn find_file<'a>(report: &'a Value, path: &str) -> &'a Value {
    report["files"]
        .as_array()
        .unwrap()
        .iter()
        .find(|file| file["path"] == path)
        .unwrap_or_else(|| panic!("no {path} in {report:#}"))
}

#[test]
fn version_floor_reports_symbols_and_excluded_systems() {
    let test_directory = create_samples();
    test_directory.run_shipmatrix("audit s/game.elf").assert_exit_status(1).assert_output_contains(&[
        "2.36, set by arc4random",
        "Ubuntu 22.04",
        "needs libhelper.so.1",
    ]);
    let report = test_directory.run_shipmatrix("audit --json s/game.elf").assert_exit_status(1).parse_json();
    let game = find_file(&report, "s/game.elf");
    assert_eq!((&game["glibc"], &game["floors"][0]["setBy"]), (&json!("2.36"), &json!(["arc4random"])));
    assert_eq!(game["floors"][0]["shutsOut"].as_array().unwrap().last().unwrap(), "Ubuntu 22.04");
    assert_eq!(game["unlistedLibraries"], json!(["libhelper.so.1"]));
    assert_eq!(game["rpaths"], json!(["$ORIGIN", "/opt/lib"]));

    test_directory.run_shipmatrix("audit s/game.elf --glibc 2.36 --library libhelper*").assert_exit_status(0);
    test_directory.run_shipmatrix("audit s/game.elf --glibc 2.35 --library libhelper*").assert_exit_status(1);
    test_directory
        .run_shipmatrix("audit s/game.elf --glibc 2.100 --library libhelper* --engine-size 1kB")
        .assert_exit_status(1)
        .assert_output_contains(&["over the limit"]);
    test_directory.run_shipmatrix("audit s/static.elf").assert_exit_status(0);
}

#[test]
fn elf_without_section_table_is_fully_audited() {
    let test_directory = create_samples();
    test_directory.run_script("llvm-objcopy --strip-sections s/game.elf bare");
    test_directory
        .run_shipmatrix("audit bare")
        .assert_exit_status(1)
        .assert_output_contains(&["2.36, set by arc4random", "libhelper.so.1"]);
}

#[test]
fn pe_macho_and_wasm_requirements_are_reported() {
    let report = create_samples().run_shipmatrix("audit --json s").assert_exit_status(1).parse_json();
    let (windows, macos, wasm) =
        (find_file(&report, "s/game.exe"), find_file(&report, "s/game.macho"), find_file(&report, "s/game.wasm"));
    assert_eq!(windows["unlistedLibraries"], json!(["VCRUNTIME140.dll"]));
    assert_eq!((&windows["minimumWindows"], &windows["floors"][0]["setBy"]), (&json!("10.0"), &json!(["d3d12.dll"])));
    assert_eq!((&macos["archs"], &macos["minimumMacos"]), (&json!(["x86_64", "aarch64"]), &json!("12.3")));
    assert!(macos["gates"][1]["detail"].as_str().unwrap().contains("_SDL_Init"), "{macos:#}");
    assert_eq!(
        (&macos["hardening"]["hasSignature"], &macos["hardening"]["hardenedRuntime"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(wasm["libraries"], json!(["canvas", "env"]));
    for file in report["files"].as_array().unwrap() {
        assert_eq!(file["hostPaths"], json!(["/home/alice/game/src/main.rs"]), "{}", file["path"]);
    }
}

#[test]
fn third_party_archive_is_audited_with_its_bundled_libraries() {
    let test_directory = create_samples();
    test_directory.run_script(
        "mkdir app; cp s/game.elf 'app/aux: game'; cp s/libhelper.so.1.2 app; ln 'app/aux: game' app/twin
         ln -s /etc/passwd app/link; echo MZ is a word > app/text; printf '\\312\\376\\272\\276\\0\\0\\0\\64' > app/A.class
         tar --sort=name -cf app.tar app; gzip -k app.tar; zip -qy outer.zip app.tar.gz app/link",
    );
    for (archive, path_prefix) in
        [("app.tar", "app.tar"), ("app.tar.gz", "app.tar.gz"), ("outer.zip", "outer.zip!/app.tar.gz")]
    {
        let report = test_directory
            .run_shipmatrix(&format!("audit --json --glibc 2.36 {archive}"))
            .assert_exit_status(0)
            .parse_json();
        let paths: Vec<_> =
            report["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect();
        assert_eq!(paths, [format!("{path_prefix}!/app/aux: game"), format!("{path_prefix}!/app/libhelper.so.1.2")]);
    }
}

#[test]
fn invalid_input_is_reported_and_other_files_are_audited() {
    let test_directory = create_samples();
    test_directory.run_script(
        "echo words > text; mkdir empty; head -c 900 s/game.elf > cut; tar -cz s | head -c 900 > cut.tar.gz",
    );
    test_directory.run_shipmatrix("audit text").assert_exit_status(2).assert_output_contains(&["bad-binary", "text"]);
    test_directory.run_shipmatrix("audit empty").assert_exit_status(2).assert_output_contains(&["no ELF"]);
    test_directory
        .run_shipmatrix("audit nothing")
        .assert_exit_status(2)
        .assert_output_contains(&["no-file", "nothing"]);
    test_directory.run_shipmatrix("audit cut.tar.gz").assert_exit_status(2).assert_output_contains(&["cut.tar.gz"]);
    test_directory
        .run_shipmatrix("audit s/static.elf --glibc new")
        .assert_exit_status(2)
        .assert_output_contains(&["such as 2.31"]);
    let report = test_directory.run_shipmatrix("audit --json cut s/static.elf").assert_exit_status(2).parse_json();
    assert_eq!(
        (&report["unreadable"][0]["path"], &report["files"][0]["path"]),
        (&json!("cut"), &json!("s/static.elf"))
    );
}

#[test]
fn release_audit_uses_recorded_limits_and_matches_build() {
    let project = Project::create_tiny("gates.glibc = '2.33'");
    let matrix = project.build_release(&["--no-smoke"]);
    let report = project.run_shipmatrix(&["audit", "--json", "dist/release/1.0.0"]).assert_exit_status(0).parse_json();
    let engine = find_file(&report, "dist/release/1.0.0/tiny-1.0.0-linux-x86_64!/bin/tiny");
    let find_recorded_gate =
        |name| matrix["rows"][0]["gates"].as_array().unwrap().iter().find(|gate| gate["name"] == name).unwrap();
    assert_eq!(
        (&engine["gates"][0]["limit"], &engine["gates"][1]),
        (&json!("2.33"), find_recorded_gate("engine-size"))
    );
    // The launcher and the engine, in the executable and in its archive.
    assert_eq!(report["files"].as_array().unwrap().len(), 4);
    assert!(report["files"].as_array().unwrap().iter().all(|file| file["hostPaths"] == json!([])), "{report:#}");
    project
        .run_shipmatrix(&["audit", "dist/release/1.0.0/MATRIX.json", "--glibc", "2.17"])
        .assert_exit_status(1)
        .assert_output_contains(&["needs glibc"]);
}

/// Tests are built with overflow checks, so an arithmetic overflow also panics.
#[test]
fn truncated_and_mutated_binaries_never_panic() {
    let test_directory = create_samples();
    let (mut rejected_count, mut parsed_count) = (0, 0);
    for name in ["game.elf", "small.so", "game.exe", "thin.macho", "game.macho", "game.wasm"] {
        let (original, mutant) =
            (test_directory.get_path().join("s").join(name), test_directory.get_path().join("mutant"));
        let bytes = fs::read(&original).unwrap();
        // Most of a Mach-O file is padding.
        let offsets =
            (0..bytes.len()).filter(|&offset| bytes[offset.saturating_sub(8)..=offset].iter().any(|byte| *byte != 0));
        for (index, offset) in offsets.enumerate() {
            let overwrite_bytes = |values: &[u8]| {
                [&bytes[..offset], values, bytes.get(offset + values.len()..).unwrap_or_default()].concat()
            };
            let variants = [
                bytes[..offset].to_vec(),
                overwrite_bytes(&[0]),
                overwrite_bytes(&[bytes[offset] ^ 0x80]),
                overwrite_bytes(&[bytes[offset] ^ 1]),
                overwrite_bytes(&[0xff; 8]),
            ];
            for variant in &variants {
                *(if FileMetadata::from_bytes(variant, name).is_ok() {
                    &mut parsed_count
                } else {
                    &mut rejected_count
                }) += 1;
            }
            if index % 7 == 0 {
                let variant = &variants[index % variants.len()];
                fs::write(&mutant, variant).unwrap();
                audit_subjects(&[Subject {
                    path: mutant.clone(),
                    limits: Limits { glibc: "2.31".into(), engine_size: u64::MAX, libraries: Vec::new() },
                }]);
                let difference = diff::compare_paths(&original, &mutant).unwrap();
                assert_eq!(
                    difference.map(|difference| difference.to_string().contains("likely cause")),
                    (*variant != bytes).then_some(true)
                );
            }
        }
    }
    assert!(rejected_count > 5000 && parsed_count > 5000, "{rejected_count} rejected, {parsed_count} parsed");
}
