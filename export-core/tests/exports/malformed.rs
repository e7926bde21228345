//! Corrupt artifacts and malformed archives.

use crate::support::{Game, assert_error_contains};
use flate2::{Compression, write::GzEncoder};
use shipmatrix_export_core::{Export, Layout, Os, Package, read_back, unpack_artifact};
use shipmatrix_model::ErrorCode;
use std::fs;
use std::io::{Cursor, Write};
use tar::EntryType::{self, Char, Fifo, Link, Regular, Symlink};
use zip::write::SimpleFileOptions;

/// A kind, a path, and the bytes or the link's target.
type Member<'a> = (EntryType, &'a str, &'a str);

/// The tar crate's own setters reject these names.
fn build_tar_gz(members: &[Member]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for &(kind, path, text) in members {
        let (target, data) = if matches!(kind, Symlink | Link) { (text, "") } else { ("", text) };
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(data.len() as u64);
        header.set_cksum();
        tar.append(&header, data.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn build_zip(members: &[Member]) -> Option<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for &(kind, path, text) in members {
        match kind {
            Symlink => zip.add_symlink(path, text, SimpleFileOptions::default()).ok()?,
            Regular => {
                zip.start_file(path, SimpleFileOptions::default()).ok().and(zip.write_all(text.as_bytes()).ok())?
            }
            _ => return None,
        }
    }
    Some(zip.finish().unwrap().into_inner())
}

#[test]
fn unpack_never_writes_outside_the_output_directory() {
    let directory = tempfile::tempdir().unwrap();
    let (outside, inside, archive) = ["outside", "inside", "archive"].map(|name| directory.path().join(name)).into();
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("secret"), "kept").unwrap();
    let (absolute, absolute_file) = (outside.to_str().unwrap(), format!("{}/new", outside.display()));
    let cases: [&[Member]; 14] = [
        &[(Regular, "../outside/new", "x")],
        &[(Regular, "a/../../outside/secret", "x")],
        &[(Regular, &absolute_file, "x")],
        &[(Regular, "..\\outside\\new", "x")],
        &[(Regular, "C:/new", "x")],
        &[(Symlink, "a", "../outside"), (Regular, "a/new", "x")],
        &[(Symlink, "a", absolute), (Regular, "a/new", "x")],
        &[(Symlink, "a", "../outside/secret")],
        &[(Symlink, "d/up", ".."), (Symlink, "a", "d/up/../outside")],
        &[(Symlink, "d/up", ".."), (Symlink, "d/up/a", "../outside")],
        &[(Link, "a", "../outside/secret")],
        &[(Char, "device", "")],
        &[(Fifo, "pipe", "")],
        &[(Regular, "a", "x"), (Regular, "./a", "y")],
    ];
    for members in cases {
        for bytes in [build_tar_gz(members)].into_iter().chain(build_zip(members)) {
            fs::write(&archive, bytes).unwrap();
            assert!(unpack_artifact(&archive, &inside).is_err(), "{members:?}");
            assert!(read_back(&archive).is_err(), "{members:?}");
            for entry in walkdir::WalkDir::new(&inside) {
                let real = entry.unwrap().path().canonicalize();
                assert!(!real.is_ok_and(|real| real.starts_with(&outside)), "{members:?}");
            }
            assert_eq!(fs::read_dir(&outside).unwrap().count(), 1, "{members:?}");
            assert_eq!(fs::read(outside.join("secret")).unwrap(), b"kept");
            fs::remove_dir_all(&inside).unwrap();
        }
    }
    fs::write(&archive, build_tar_gz(&[(Regular, "a/b", "x"), (Symlink, "c/d", "../a/b")])).unwrap();
    unpack_artifact(&archive, &inside).unwrap();
    assert_eq!(fs::read(inside.join("c/d")).unwrap(), b"x");
    assert_error_contains(&unpack_artifact(&archive, &inside).unwrap_err(), ErrorCode::FolderNotEmpty, &["inside"]);
    assert_error_contains(&read_back(&archive).unwrap_err(), ErrorCode::NotAnExport, &["archive"]);
}

#[test]
fn an_oversized_tar_name_is_rejected_before_it_is_loaded() {
    let directory = tempfile::tempdir().unwrap();
    let (archive, name) = (directory.path().join("archive"), "a".repeat(4 << 20));
    fs::write(&archive, build_tar_gz(&[(EntryType::GNULongName, "././@LongLink", &name), (Regular, "a", "")])).unwrap();
    assert_error_contains(&read_back(&archive).unwrap_err(), ErrorCode::ArtifactDamaged, &["too long"]);
}

#[test]
fn a_changed_missing_or_added_file_is_named() {
    let game = Game::with_files(Os::Linux, [("assets/a", "a"), ("assets/b", "b")]);
    game.run_export(&Export { layout: Layout::Folder, ..game.create_request() });
    let repack = |change: &str| {
        game.run_shell(&format!("tar -xzf out/game.tar.gz; {change}; tar -czf repacked game; rm -r game"));
        read_back(&game.get_path("repacked"))
    };
    assert_eq!(repack("true").unwrap().content_id, game.content.get_id());
    for (change, path) in [
        ("printf c > game/assets/a", "assets/a"),
        ("rm game/assets/b", "assets/b"),
        ("touch game/assets/extra", "assets/extra"),
        ("printf c >> game/skyhop-engine", "skyhop"),
        ("ln -s a game/assets/link", "assets/link"),
        ("sed -i s/assets.a/assets.c/ game/shipmatrix-launch.json", "ids"),
    ] {
        assert_error_contains(&repack(change).unwrap_err(), ErrorCode::ArtifactDamaged, &[path]);
    }
}

#[test]
fn random_corruption_never_reads_back_as_other_content() {
    let runtime = crate::support::get_program("launcher.elf");
    let mut random = fastrand::Rng::with_seed(1);
    for (os, layout) in [(Os::Linux, Layout::Single), (Os::Linux, Layout::Folder), (Os::Macos, Layout::Folder)] {
        let game = Game::with_files(os, [("assets/a", "some text"), ("assets/b", "more text")]);
        let packages = [Package::Archive, Package::Appimage];
        let request = Export { layout, packages: &packages, appimage_runtime: Some(&runtime), ..game.create_request() };
        for artifact in game.run_export(&request) {
            let original = game.read_file(&format!("out/{}", artifact.file_name));
            for _ in 0..60 {
                let (mut bytes, offset) = (original.clone(), random.usize(..original.len()));
                if random.u8(..4) == 0 {
                    bytes.truncate(offset)
                } else {
                    bytes[offset] ^= random.u8(1..)
                }
                if let Ok(contents) = read_back(&game.write_file("damaged", bytes)) {
                    let expected = artifact.contents.as_ref().unwrap();
                    assert_eq!(contents.files, expected.files, "{} at {offset}", artifact.file_name);
                }
            }
        }
    }
}
