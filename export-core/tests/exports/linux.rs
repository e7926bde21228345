//! The prefix, the AppImage and split debug information.

use crate::support::{Game, SPECIAL_CHARACTER_TITLE, assert_error_contains, get_program, list_file_names};
use shipmatrix_export_core::{Export, Layout, Os, Package};
use shipmatrix_model::{ArtifactKind, ErrorCode};
use std::fs;

#[test]
fn a_prefix_has_its_program_desktop_entry_icons_and_docs() {
    for (layout, name) in [(Layout::Single, "skyhop"), (Layout::Folder, "sky $hop")] {
        let mut game = Game::new(Os::Linux);
        game.app.name = name.into();
        let prefix =
            game.run_export(&Export { layout, packages: &[Package::Prefix], ..game.create_request() }).pop().unwrap();
        assert_eq!(prefix.contents.unwrap().entry_point, format!("game-prefix/bin/{name}"));
        let report = game.run_shell("tar -xzf out/game-prefix.tar.gz; desktop-file-validate */share/applications/*");
        assert_eq!(report, "");
        assert_eq!(game.run_shell("game-prefix/bin/* || echo $?"), "9\n");
        let entry = game.run_shell("cat game-prefix/share/applications/com.example.skyhop.desktop");
        assert!(
            entry.contains(&format!("\nName={SPECIAL_CHARACTER_TITLE}\n")) && !entry.contains("\nExec=never"),
            "{entry}"
        );
        let icon = game.read_file("game-prefix/share/icons/hicolor/48x48/apps/com.example.skyhop.png");
        assert_eq!(png::Decoder::new(std::io::Cursor::new(icon)).read_info().unwrap().info().size(), (48, 48));
        assert_eq!(game.run_shell("ls game-prefix/share/doc/*"), "README.txt\nTHIRD-PARTY-NOTICES.txt\n");
    }
}

/// The runtime is a stub: any ELF program determines the image offset in the same way.
#[test]
fn an_appimage_is_its_runtime_and_a_squashfs_of_the_appdir() {
    let (game, runtime) = (Game::new(Os::Linux), get_program("launcher.elf"));
    let request = Export { layout: Layout::Folder, packages: &[Package::Appimage], ..game.create_request() };
    let app_dir = game.run_export(&request);
    assert_eq!((list_file_names(&app_dir), app_dir[0].kind), (vec!["game.AppDir.tar.gz"], ArtifactKind::Appdir));
    let image = game.run_export(&Export { appimage_runtime: Some(&runtime), ..request.clone() });
    assert_eq!(list_file_names(&image), ["game.AppImage"]);
    assert_eq!(image[0].contents.as_ref().unwrap().entry_point, "AppRun");

    let runtime_bytes = fs::read(&runtime).unwrap();
    assert!(game.read_file("out/game.AppImage").starts_with(&runtime_bytes));
    game.run_shell(&format!("unsquashfs -offset {} -dest image out/game.AppImage", runtime_bytes.len()));
    game.run_shell("tar -xzf out/game.AppDir.tar.gz; diff -r --no-dereference image game.AppDir");
    game.run_shell("diff -r source/assets image/usr/lib/skyhop/assets; test -x image/AppRun; test -f image/.DirIcon");
    assert_eq!(game.run_shell("desktop-file-validate image/*.desktop; rm -r out"), "");

    let script = game.write_file("script", "#!/bin/sh\n");
    assert_error_contains(
        &game.expect_export_error(&Export { appimage_runtime: Some(&script), ..request }),
        ErrorCode::BadBinary,
        &["runtime"],
    );
}

#[test]
fn debug_information_goes_to_the_symbols_and_the_engine_still_runs() {
    let game = Game::with_files(Os::Linux, [("assets/a", "a")]);
    let artifacts = game.run_export(&Export {
        layout: Layout::Folder,
        engine: &[get_program("engine.dwarf")],
        ..game.create_request()
    });
    assert_eq!(list_file_names(&artifacts), ["game.tar.gz", "game-symbols.tar.gz"]);
    game.run_shell("tar -xzf out/game.tar.gz; tar -xzf out/game-symbols.tar.gz");
    assert_eq!(game.run_shell("game/skyhop-engine || echo $?"), "7\n");
    let sections = game.run_shell("llvm-objdump --section-headers game/skyhop-engine 2>&1");
    assert!(!sections.contains(".debug_") && !sections.contains("warning"), "{sections}");
    let locate = "llvm-addr2line -e game/skyhop-engine 0x$(llvm-nm game/skyhop-engine | cut -d' ' -f1)";
    assert!(!game.run_shell(locate).contains("source.s:3"));
    assert!(game.run_shell(&format!("cp game-symbols/skyhop.debug game; {locate}")).contains("source.s:3"));
}
