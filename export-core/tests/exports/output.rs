//! An export is atomic, and errors identify the invalid input.

use crate::support::{Game, assert_error_contains, encode_png, get_program};
use shipmatrix_export_core::{App, Export, Icon, Layout, Os, export_row};
use shipmatrix_model::ErrorCode;
use std::fs;

#[test]
fn a_file_that_changes_after_it_was_hashed_fails_the_export() {
    for path in ["assets/tool.sh", "assets/levels/one.txt", "assets/müsik 音.ogg"] {
        for layout in [Layout::Single, Layout::Folder] {
            let game = Game::new(Os::Linux);
            let source = format!("source/{path}");
            let mut bytes = game.read_file(&source);
            bytes[3] ^= 1;
            game.write_file(&source, bytes);
            assert_error_contains(
                &game.expect_export_error(&Export { layout, ..game.create_request() }),
                ErrorCode::ContentChanged,
                &[path],
            );
        }
    }
}

#[test]
fn an_export_never_overwrites_its_inputs() {
    let game = Game::with_files(Os::Linux, [("game.tar.gz", "an asset")]);
    let engine = [game.write_file("game", fs::read(get_program("engine.elf")).unwrap())];
    let error =
        export_row(&Export { engine: &engine, ..game.create_request() }, &game.cache, &game.get_path("")).unwrap_err();
    assert_error_contains(&error, ErrorCode::OutputTaken, &["inputs"]);
    assert_eq!(game.read_file("game"), fs::read(get_program("engine.elf")).unwrap());

    let error = export_row(&game.create_request(), &game.cache, &game.get_path("source")).unwrap_err();
    assert_error_contains(&error, ErrorCode::OutputTaken, &["game.tar.gz"]);
    assert_eq!(game.run_shell("ls -A source; cat source/*"), "game.tar.gz\nan asset");
}

#[test]
fn a_foreign_or_truncated_program_is_rejected() {
    for (os, foreign_program) in [(Os::Linux, "engine.exe"), (Os::Windows, "engine.arm64"), (Os::Macos, "engine.elf")] {
        let game = Game::with_files(os, [("assets/a", "a")]);
        let error =
            game.expect_export_error(&Export { engine: &[get_program(foreign_program)], ..game.create_request() });
        assert_error_contains(&error, ErrorCode::BadBinary, &[foreign_program]);
        let truncated = [game.write_file("cut", &fs::read(&game.engine[0]).unwrap()[..100])];
        assert_eq!(
            game.expect_export_error(&Export { engine: &truncated, ..game.create_request() }).code,
            ErrorCode::BadBinary
        );
        assert_error_contains(
            &game.expect_export_error(&Export { launcher: &[], ..game.create_request() }),
            ErrorCode::BadBinary,
            &["launcher"],
        );
    }
}

#[test]
fn content_must_not_collide_with_the_program_name() {
    let game = Game::with_files(Os::Linux, [("SkyHop/level", "a")]);
    let error = game.expect_export_error(&Export { layout: Layout::Folder, ..game.create_request() });
    assert!(error.message.contains("SkyHop") && error.exit_status() == 2, "{error}");
}

#[test]
fn a_version_out_of_range_for_windows_is_rejected() {
    let app = Game::with_files(Os::Windows, [("a", "")]).app;
    for wide in [App { version: "1.65536.0".into(), ..app.clone() }, App { build: 65_536, ..app.clone() }] {
        assert_error_contains(&wide.validate_for_os(Os::Windows).unwrap_err(), ErrorCode::BadApp, &["65536"]);
        wide.validate_for_os(Os::Linux).unwrap();
    }
    for bad in [App { name: "../up".into(), ..app.clone() }, App { title: "a\0b".into(), ..app }] {
        assert_eq!(bad.validate_for_os(Os::Linux).unwrap_err().code, ErrorCode::BadApp);
    }
}

#[test]
fn an_icon_must_be_a_square_png_of_at_most_4096_pixels() {
    let game = Game::with_files(Os::Linux, [("a", "")]);
    let good = encode_png(8, 8, |_, _| [255; 4]);
    Icon::from_file(&game.write_file("icon.png", &good)).unwrap();
    let mut too_large = Vec::new();
    let mut writer = png::Encoder::new(&mut too_large, 4097, 4097).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
    drop(writer);
    let truncated = good[..good.len() - 20].to_vec();
    for (bytes, cause) in
        [(encode_png(8, 9, |_, _| [0; 4]), "8 by 9"), (too_large, "4097"), (truncated, ""), (b"GIF89a".into(), "")]
    {
        assert_error_contains(
            &Icon::from_file(&game.write_file("icon.png", bytes)).unwrap_err(),
            ErrorCode::BadIcon,
            &["icon.png", cause],
        );
    }
}
