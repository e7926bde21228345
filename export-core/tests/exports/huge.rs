//! Past the limits of plain zip and tar. Run these with `--ignored`.

use crate::support::{Game, assert_error_contains};
use shipmatrix_export_core::{Content, ContentFile, Export, Layout, Os};
use shipmatrix_model::ErrorCode;
use std::fs::File;
use std::io::Write;

#[test]
#[ignore = "packs and checks 14 GB"]
fn a_file_over_4_gb_fits_in_both_archives() {
    const SIZE: u64 = (4 << 30) + 1000;
    for (os, list) in [(Os::Linux, "tar -tvzf out/*"), (Os::Windows, "unzip -tq out/*; unzip -l out/*")] {
        let mut game = Game::with_files(os, [("assets/big", ""), ("assets/last", "end")]);
        File::create(game.get_path("source/assets/big")).unwrap().set_len(SIZE).unwrap();
        let files =
            game.content.get_files().iter().map(|file| ContentFile::from_source(&file.path, &file.source).unwrap());
        game.content = Content::new(files.collect()).unwrap();
        if os == Os::Windows {
            assert_error_contains(&game.expect_export_error(&game.create_request()), ErrorCode::TooLarge, &["4 GiB"]);
        }
        game.run_export(&Export { layout: Layout::Folder, ..game.create_request() });
        let listed = game.run_shell(list);
        assert!(listed.contains(&SIZE.to_string()) && listed.contains("assets/last"), "{listed}");
    }
}

#[test]
#[ignore = "writes a zip of 4 GB"]
fn a_zip_may_be_over_4_gb() {
    let mut game = Game::with_files(Os::Windows, [("assets/z-last", "end")]);
    let (mut file, noise) = (File::create(game.get_path("noise")).unwrap(), crate::support::generate_noise(4, 1 << 20));
    (0..100).for_each(|_| file.write_all(&noise).unwrap());
    let part = ContentFile::from_source("", game.get_path("noise")).unwrap();
    let parts = (0..42).map(|number| ContentFile { path: format!("assets/{number}"), ..part.clone() });
    game.content = Content::new(parts.chain(game.content.get_files().to_vec()).collect()).unwrap();
    assert!(game.run_export(&Export { layout: Layout::Folder, ..game.create_request() })[0].size > 1 << 32);
    assert_eq!(game.run_shell("unzip -p out/game.zip game/assets/z-last"), "end");
}

#[test]
#[ignore = "packs 100,000 files"]
fn a_zip_may_have_over_65_535_members() {
    let files = (0..100_000).map(|number| (format!("assets/{}/{number}", number % 100), number.to_string()));
    let game = Game::with_files(Os::Windows, files);
    game.run_export(&Export { layout: Layout::Folder, ..game.create_request() });
    assert_eq!(game.run_shell("unzip -tqq out/game.zip; unzip -Z1 out/game.zip | grep -c 'assets/.*/.'"), "100000\n");
}
