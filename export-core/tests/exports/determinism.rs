//! Bytes depend on the inputs alone.

use crate::support::{Game, create_minimal_elf, generate_noise, generate_text};
use shipmatrix_export_core::{Export, Layout, Os, Package};
use shipmatrix_model::Digest;
use std::fs;

fn export_digests(game: &Game, request: &Export, threads: usize) -> Vec<Digest> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| game.run_export(request)).iter().map(|artifact| artifact.sha256).collect()
}

fn list_cache_entries(game: &Game) -> Vec<std::path::PathBuf> {
    let files = walkdir::WalkDir::new(game.cache.get_root()).into_iter().map(|entry| entry.unwrap().into_path());
    files.filter(|path| path.metadata().is_ok_and(|actual| actual.is_file() && actual.len() > 0)).collect()
}

/// A new hash here means that old releases no longer reproduce, and that `block_cache::BUCKET` may need a new version.
#[test]
fn the_archivers_write_the_golden_bytes() {
    let game = Game::new(Os::Linux);
    let (elf, library) = ([game.write_file("elf", create_minimal_elf())], [game.write_file("library", "!<arch>\n")]);
    let linux = Export { engine: &elf, launcher: &elf, appimage_runtime: Some(&elf[0]), ..game.create_request() };
    let packages = [Package::Archive, Package::Prefix, Package::Appimage];
    let requests = [
        linux.clone(),
        Export { stem: "folder", layout: Layout::Folder, packages: &packages, ..linux.clone() },
        Export { stem: "depot", layout: Layout::Depot, ..linux },
        Export { os: Os::Ios, engine: &library, ..game.create_request() },
    ];
    let artifacts = requests.iter().flat_map(|request| game.run_export(request));
    let sums: String = artifacts.map(|artifact| format!("{}  {}\n", artifact.sha256, artifact.file_name)).collect();
    assert!(sums == include_str!("golden.sha256"), "the hashes are now:\n{sums}");
}

#[test]
fn bytes_are_independent_of_thread_count_and_directory() {
    for (os, layout) in [(Os::Linux, Layout::Folder), (Os::Windows, Layout::Single), (Os::Macos, Layout::Folder)] {
        let runtime = crate::support::get_program("launcher.elf");
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let game = Game::new(os);
            let packages = [Package::Archive, Package::Appimage];
            let request =
                Export { layout, packages: &packages, appimage_runtime: Some(&runtime), ..game.create_request() };
            export_digests(&game, &request, threads)
        });
        assert_eq!((&one, &one), (&two, &seven), "{os:?}");
    }
}

#[test]
fn a_damaged_cache_changes_no_byte() {
    let game = Game::new(Os::Linux);
    let request = Export { layout: Layout::Folder, ..game.create_request() };
    let clean = game.run_export(&request);
    let corruptions: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[0] ^= 1,
        |bytes| *bytes.last_mut().unwrap() ^= 1,
        |bytes| bytes.fill(0),
    ];
    for corrupt in corruptions {
        let entries = list_cache_entries(&game);
        assert!(!entries.is_empty());
        for chunk in entries {
            let mut bytes = fs::read(&chunk).unwrap();
            corrupt(&mut bytes);
            fs::write(chunk, bytes).unwrap();
        }
        assert_eq!(game.run_export(&request), clean);
        assert_eq!(game.run_export(&request), clean);
    }
}

#[test]
fn random_trees_give_one_archive_in_any_order_which_unpacks_to_them() {
    // Around a tar record, the smallest cached file, a stored block and a compressed one.
    const SIZES: [usize; 7] = [1, 100, 512, 8192, 65_535, 65_536, 1 << 20];
    let sample_data = [generate_text(1 << 21), generate_noise(3, 1 << 21)].concat();
    for seed in 0..24 {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = |number| {
            let directories: String = (0..random.usize(..4)).map(|_| "é-".repeat(random.usize(1..30)) + "/").collect();
            let size = random.choice(SIZES).unwrap() + random.usize(..3) - 1;
            let start = random.usize(..sample_data.len() - size);
            (format!("data/{directories}{number}.bin"), &sample_data[start..start + size])
        };
        let mut files: Vec<_> = (0..=seed % 9).map(file).collect();
        let (os, extract) = [(Os::Linux, "tar -xzf"), (Os::Windows, "unzip -q")][seed as usize % 2];
        let [first, second] = [(); 2].map(|()| {
            random.shuffle(&mut files);
            let game = Game::with_files(os, files.clone());
            (
                export_digests(&game, &Export { layout: Layout::Folder, ..game.create_request() }, random.usize(1..8)),
                game,
            )
        });
        assert_eq!(first.0, second.0, "seed {seed}");
        first.1.run_shell(&format!("{extract} out/game.*; diff -r source/data game/data"));
    }
}
