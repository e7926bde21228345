//! Resources and Authenticode signatures.

use crate::support::{
    Game, SPECIAL_CHARACTER_TITLE, assert_error_contains, encode_png, get_program, list_file_names, run_shell,
};
use serde_json::json;
use shipmatrix_export_core::{Export, Icon, Layout, Os, Signer, Signing, read_back};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::fs;
use std::io::Cursor;
use std::path::Path;

#[test]
fn engine_and_launcher_carry_the_version_and_the_engines_subsystem() {
    let game = Game::with_files(Os::Windows, [("assets/a", "a")]);
    game.run_export(&Export { layout: Layout::Folder, ..game.create_request() });
    game.run_shell("unzip -q out/game.zip");
    game.run_export(&game.create_request());
    let expected = json!({
        "subsystem": 2,
        "version": [1, 2, 3, 45],
        "flags": 2,
        "strings": {
            "Comments": "Hop <high>, Exec=never \\ fall",
            "CompanyName": "Example \"Games\"",
            "FileDescription": SPECIAL_CHARACTER_TITLE,
            "FileVersion": "1.2.3.45",
            "InternalName": "skyhop",
            "LegalCopyright": "© </string> Example",
            "OriginalFilename": "skyhop.exe",
            "ProductName": SPECIAL_CHARACTER_TITLE,
            "ProductVersion": "1.2.3-beta.1",
        },
        "warnings": [],
    });
    for program in ["game/skyhop.exe", "game/skyhop-engine.exe", "out/game.exe"] {
        assert_eq!(game.parse_pe(program), expected, "{program}");
    }
    assert_eq!(game.run_shell("wrestool -x --raw --type=10 --name=LEVELS game/skyhop-engine.exe"), "kept");
}

#[test]
fn the_icon_has_every_size_and_is_scaled_with_alpha_weighting() {
    let mut game = Game::with_files(Os::Windows, [("assets/a", "a")]);
    // Red stripes on invisible green, above solid blue.
    let pixel = |x, y| if y >= 240 { [0, 0, 255, 255] } else { [[255, 0, 0, 255], [0, 255, 0, 0]][x as usize % 2] };
    game.app.icon = Some(Icon::from_file(&game.write_file("icon.png", encode_png(480, 480, pixel))).unwrap());
    game.run_export(&game.create_request());
    let listed =
        game.run_shell("wrestool -x --type=14 out/game.exe > game.ico; icotool -x game.ico; icotool -l game.ico");
    let widths: Vec<_> = listed.split_whitespace().filter_map(|substring| substring.strip_prefix("--width=")).collect();
    assert_eq!(widths, ["16", "20", "24", "32", "40", "48", "64", "256"]);
    assert_eq!(game.read_file("game.ico").windows(4).filter(|bytes| bytes == b"\x89PNG").count(), 1);

    let mut reader = png::Decoder::new(Cursor::new(game.read_file("game_3_24x24x32.png"))).read_info().unwrap();
    let mut pixels = vec![0; 24 * 24 * 4];
    reader.next_frame(&mut pixels).unwrap();
    assert_eq!((pixels.first_chunk(), pixels.last_chunk()), (Some(&[255, 0, 0, 128]), Some(&[0, 0, 255, 255])));
}

fn run_osslsigncode(file: &Path) -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    for (from, to) in
        [(file, "unsigned"), (&get_program("key.pem"), "key"), (&get_program("certificate.pem"), "certificate")]
    {
        fs::copy(from, directory.path().join(to)).unwrap();
    }
    run_shell(directory.path(), "osslsigncode sign -certs certificate -key key -in unsigned -out signed");
    fs::copy(directory.path().join("signed"), file).unwrap();
    Ok(())
}

#[test]
fn signatures_verify_and_attach_again_without_the_key() {
    for (layout, programs) in [(Layout::Single, "out/game.exe game/*.exe"), (Layout::Folder, "game/*.exe")] {
        let game = Game::with_files(Os::Windows, [("assets/a", "a")]);
        let request = Export { layout, ..game.create_request() };
        let signed = game.run_export(&Export { signing: Signing::Hook(&run_osslsigncode), ..request.clone() });
        assert!(list_file_names(&signed).ends_with(&["game.zip", "game.engine.authenticode", "game.exe.authenticode"]));
        game.write_file("ca", fs::read(get_program("certificate.pem")).unwrap());
        game.run_shell(&format!(
            "unzip -q out/*.zip; for f in {programs}; do osslsigncode verify -CAfile ca -in $f; done"
        ));
        assert_eq!(read_back(&game.get_path("out/game.zip")).unwrap().content_id, game.content.get_id());

        let release = game.get_path("release");
        fs::rename(game.get_path("out"), &release).unwrap();
        let again = Export { signing: Signing::Reattach(&release), ..request };
        let other = Export { engine: &game.launcher, ..again.clone() };
        assert_error_contains(&game.expect_export_error(&other), ErrorCode::SignFailed, &["other bytes"]);
        assert_eq!(game.run_export(&again), signed);
    }
}

#[test]
fn a_failed_or_incorrect_signer_produces_no_artifact() {
    let game = Game::with_files(Os::Windows, [("assets/a", "a marker")]);
    let is_finished = |file: &Path| file.ends_with("game.exe");
    let fail_on_executable = |file: &Path| match is_finished(file) {
        true => Err(Error::failed(ErrorCode::SignFailed, "no token")),
        false => run_osslsigncode(file),
    };
    let modify_and_sign = |file: &Path| {
        let mut bytes = fs::read(file).unwrap();
        if let Some(offset) = memchr::memmem::find(&bytes, b"a marker") {
            bytes[offset] = b'A';
        }
        fs::write(file, bytes).unwrap();
        run_osslsigncode(file)
    };
    let remove_file = |file: &Path| Ok(fs_err::remove_file(file)?);
    let signers: [(Signer, &str); 4] = [
        (&fail_on_executable, "no token"),
        (&|_| Ok(()), "no signature"),
        (&modify_and_sign, "changed the contents"),
        (&remove_file, "removed"),
    ];
    for (signer, cause) in signers {
        let error = game.expect_export_error(&Export { signing: Signing::Hook(signer), ..game.create_request() });
        assert_error_contains(&error, ErrorCode::SignFailed, &[cause]);
    }
}

#[test]
fn a_pdb_goes_to_the_symbols() {
    let game = Game::with_files(Os::Windows, [("assets/a", "a")]);
    game.run_export(&Export { symbols: &[game.write_file("skyhop.pdb", "lines")], ..game.create_request() });
    assert_eq!(game.run_shell("unzip -p out/game-symbols.zip game-symbols/skyhop.pdb"), "lines");
    assert!(!game.run_shell("unzip -l out/game.zip").contains("pdb"));
}
