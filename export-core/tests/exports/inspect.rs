//! Audit and diff, which share the archive walker with read-back.

use crate::support::{Game, get_program};
use shipmatrix_export_core::audit::{FileMetadata, Limits, Report, Subject, audit_subjects};
use shipmatrix_export_core::diff::{self, Cause};
use shipmatrix_export_core::{Export, Os, Package};
use shipmatrix_model::ErrorCode;
use std::path::PathBuf;

fn audit_path(path: PathBuf) -> Report {
    audit_subjects(&[Subject {
        path,
        limits: Limits { glibc: "2.31".into(), engine_size: u64::MAX, libraries: Vec::new() },
    }])
}

#[test]
fn audit_finds_the_programs_in_every_container_format() {
    let game = Game::with_files(Os::Linux, [("assets/a", "a")]);
    // Audit identifies an AppImage by the magic number in its runtime's ELF header.
    let mut runtime = std::fs::read(get_program("launcher.elf")).unwrap();
    runtime[8..11].copy_from_slice(b"AI\x02");
    let runtime = game.write_file("runtime", runtime);
    let packages = [Package::Archive, Package::Appimage];
    game.run_export(&Export { packages: &packages, appimage_runtime: Some(&runtime), ..game.create_request() });
    game.run_shell(
        "mkdir directory; cp out/game 'directory/aux: x'; ln -s /missing directory/link; gzip -k out/game
         touch PKG-INFO; tar -cf plain.tar PKG-INFO ./directory; python3 -m zipfile -c nested.zip plain.tar
         head -c 30 out/*.tar.gz > truncated",
    );
    for name in ["out/game", "out/game.tar.gz", "out/game.AppImage", "out/game.gz", "directory", "nested.zip"] {
        let report = audit_path(game.get_path(name));
        assert_eq!((report.files.len(), report.unreadable.len()), (2, 0), "{name}: {report:?}");
        assert!(report.files[1].path.ends_with("!/bin/skyhop"), "{name}: {report:?}");
    }
    assert_eq!(audit_path(game.get_path("truncated")).unreadable[0].code, ErrorCode::BadArchive);
}

#[test]
fn diff_compares_the_metadata_of_archive_members() {
    for (os, name) in [(Os::Linux, "game.tar.gz"), (Os::Windows, "game.zip")] {
        let game = Game::with_files(os, [("assets/a", "a")]);
        game.run_export(&game.create_request());
        game.run_shell("mv out first");
        game.run_export(&Export { mtime: 1_709_210_096, ..game.create_request() });
        let [first, second] = ["first", "out"].map(|directory| game.get_path(directory).join(name));
        assert_eq!(diff::compare_paths(&first, &second).unwrap().unwrap().causes, [Cause::Timestamp].into());
    }
}

#[test]
fn a_wasm_module_reports_its_imports_and_address_size() {
    for (memory_flags, arch) in [(0, "wasm32"), (4, "wasm64")] {
        let module = [&b"\0asm\x01\0\0\0\x02\x09\x01\x03env\x01f\0\0\x05\x03\x01"[..], &[memory_flags, 1]].concat();
        let metadata = FileMetadata::from_bytes(&module, "module").unwrap();
        assert_eq!((metadata.libraries, metadata.archs), (vec!["env".to_owned()], vec![arch.to_owned()]));
        assert_eq!(
            FileMetadata::from_bytes(&module[..module.len() - 1], "module").unwrap_err().code,
            ErrorCode::BadBinary
        );
    }
}
