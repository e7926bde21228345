//! The `.app` and the inputs for Xcode.

use crate::support::{Game, SPECIAL_CHARACTER_TITLE, assert_error_contains, get_program};
use serde_json::{Value, json};
use shipmatrix_export_core::{ContentFile, Export, Os, Signing};
use shipmatrix_model::{ArtifactKind, Digest, ErrorCode};
use std::path::Path;
use std::process::Command;

/// Unpacks the bundle as `Game.app`.
fn export_bundle() -> Game {
    let game = Game::new(Os::Macos);
    let native = [ContentFile::from_source("libextra.dylib", get_program("libextra.dylib")).unwrap()];
    game.run_export(&Export { native: &native, ..game.create_request() });
    game.run_shell("unzip -q out/game.zip; mv game/*.app Game.app");
    game
}

#[test]
fn the_app_is_complete() {
    let game = export_bundle();
    let info = game.parse_plist("Game.app/Contents/Info.plist");
    for (key, value) in [
        ("CFBundleExecutable", "skyhop"),
        ("CFBundleIdentifier", "com.example.skyhop"),
        ("CFBundleName", SPECIAL_CHARACTER_TITLE),
        ("CFBundleShortVersionString", "1.2.3"),
        ("CFBundleVersion", "45"),
        ("LSMinimumSystemVersion", "10.15"),
        ("NSHumanReadableCopyright", "© </string> Example"),
    ] {
        assert_eq!(info[key], value, "{key}");
    }
    assert_eq!(game.read_file("Game.app/Contents/PkgInfo"), b"APPL????");
    game.run_shell("for place in Resources MacOS; do diff -r source/assets Game.app/Contents/$place/assets; done");
    let icons = game.run_shell(&format!("icns2png -l Game.app/Contents/Resources/{}", info["CFBundleIconFile"]));
    assert!(icons.contains("256x256") && icons.contains("512x512"), "{icons}");
}

#[test]
fn both_programs_are_universal_and_signed() {
    let game = export_bundle();
    for (name, code) in [("skyhop", "0x9"), ("skyhop-engine", "0x7")] {
        let path = format!("Game.app/Contents/MacOS/{name}");
        assert_eq!(game.run_shell(&format!("test -x {path}; llvm-lipo -archs {path}")).trim(), "x86_64 arm64");
        let dump = game.run_shell(&format!("llvm-objdump --macho --arch=all --private-headers -d {path} 2>&1"));
        assert_eq!(dump.matches("LC_CODE_SIGNATURE").count(), 2, "{dump}");
        assert!(dump.contains(&format!("${code}, %eax")) && dump.contains(&format!("w0, #{code}")), "{dump}");
        assert!(!dump.contains("past end") && !dump.contains("warning"), "{dump}");
    }
}

#[test]
fn code_resources_lists_every_resource_link_and_nested_program() {
    let game = export_bundle();
    let mut sealed = game.parse_plist("Game.app/Contents/_CodeSignature/CodeResources")["files2"].take();
    let sealed = sealed.as_object_mut().unwrap();
    for line in game.run_shell("cd Game.app/Contents; find Resources -type f -exec sha256sum {} +").lines() {
        let (hash, path) = line.split_once("  ").unwrap();
        assert_eq!(sealed.remove(path), Some(json!({"hash2": hash})), "{path}");
    }
    assert_eq!(sealed.remove("MacOS/assets"), Some(json!({"symlink": "../Resources/assets"})));
    assert_eq!(Vec::from_iter(sealed.keys()), ["MacOS/libextra.dylib", "MacOS/skyhop-engine"]);
}

#[test]
#[ignore = "compiles rcodesign, which neither Debian nor conda-forge has"]
fn rcodesign_computes_the_same_resource_and_page_hashes() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rcodesign");
    let install = "install apple-codesign@0.29.0 --locked --debug --no-default-features --config=profile.dev.debug=0";
    assert!(Command::new(env!("CARGO")).args(install.split(' ')).arg("--root").arg(&root).status().unwrap().success());
    let game = export_bundle();
    let rcodesign = |args: &str| {
        let mut command = Command::new(root.join("bin/rcodesign"));
        String::from_utf8(command.args(args.split(' ')).current_dir(game.get_path("")).output().unwrap().stdout)
            .unwrap()
    };

    rcodesign("sign --exclude=Contents/MacOS/* Game.app Theirs.app");
    // It brackets each side of an `or` in a requirement.
    game.run_shell(r"sed -i -E 's/\((cdhash [^)]*)\)/\1/g' Theirs.app/Contents/_CodeSignature/CodeResources");
    let [actual, expected] =
        ["Game", "Theirs"].map(|app| game.parse_plist(&format!("{app}.app/Contents/_CodeSignature/CodeResources")));
    assert_eq!((&actual["files2"], &actual["rules2"]), (&expected["files2"], &expected["rules2"]));

    // rcodesign reports the empty CMS signature of every ad hoc slice as an error, including its own.
    for (program, slices) in [("skyhop", 2), ("skyhop-engine", 2), ("libextra.dylib", 1)] {
        let violations = rcodesign(&format!("verify Game.app/Contents/MacOS/{program}"));
        assert!(
            violations.lines().count() == slices && violations.lines().all(|violation| violation.contains("CMS")),
            "{violations}"
        );
    }
    let signature = rcodesign("print-signature-info Game.app/Contents/MacOS/skyhop");
    for (slot, file) in [("Info (1)", "Info.plist"), ("Resources (3)", "_CodeSignature/CodeResources")] {
        let hash = Digest::from_bytes(game.read_file(&format!("Game.app/Contents/{file}")));
        assert_eq!(signature.matches(&format!("{slot}: {hash}")).count(), 2, "{signature}");
    }
}

#[test]
fn invalid_bundle_inputs_are_rejected() {
    let game = Game::with_files(Os::Macos, [("assets/a", "a")]);
    let twice = [get_program("engine.arm64"), get_program("engine.arm64")];
    assert_error_contains(
        &game.expect_export_error(&Export { engine: &twice, ..game.create_request() }),
        ErrorCode::BadBinary,
        &["same processor"],
    );
    let data = [ContentFile::from_source("id.txt", game.write_file("id.txt", "480")).unwrap()];
    assert_error_contains(
        &game.expect_export_error(&Export { native: &data, ..game.create_request() }),
        ErrorCode::BadBinary,
        &["id.txt"],
    );
    let no_op_request = Export { signing: Signing::Hook(&|_| Ok(())), ..game.create_request() };
    assert_error_contains(&game.expect_export_error(&no_op_request), ErrorCode::SignFailed, &["unchanged"]);
}

#[test]
fn ios_inputs_contain_every_project_source() {
    let game = Game::new(Os::Ios);
    assert_eq!(game.run_export(&game.create_request())[0].kind, ArtifactKind::IosInputs);
    game.run_shell("unzip -q out/game.zip; diff -r source game/Content");
    assert!(game.run_shell("llvm-nm game/libskyhop.a").contains("_main"));
    assert_eq!(game.parse_plist("game/Info.plist")["CFBundleDisplayName"], SPECIAL_CHARACTER_TITLE);
    assert_eq!(game.parse_plist("game/PrivacyInfo.xcprivacy")["NSPrivacyTracking"], false);
    let project: Value = serde_json::from_slice(&game.read_file("game/project.json")).unwrap();
    let sources = project["targets"]["skyhop"]["sources"].as_array().unwrap();
    let paths: Vec<_> = sources.iter().map(|source| source["path"].as_str().unwrap()).collect();
    assert_eq!(paths, ["main.c", "PrivacyInfo.xcprivacy", "Content/THIRD-PARTY-NOTICES.txt", "Content/assets"]);
    assert!(paths.iter().all(|path| game.get_path("game").join(path).exists()));
}

#[test]
fn signing_ignores_overflowing_values_in_unused_load_commands() {
    const ENTRY_POINT_COMMAND: [u8; 8] = [0x28, 0, 0, 0x80, 24, 0, 0, 0];
    let mut bytes = std::fs::read(get_program("engine.x86_64")).unwrap();
    let offset = bytes.windows(8).position(|window| window == ENTRY_POINT_COMMAND).unwrap();
    bytes[offset + 8..offset + 16].fill(0xff);
    let game = Game::new(Os::Macos);
    let engine = [game.write_file("far-entry", bytes)];
    assert_eq!(game.run_export(&Export { engine: &engine, ..game.create_request() }).len(), 1);
}
