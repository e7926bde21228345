//! Each layout in each archive, as tar and unzip see it and as we read it back.

use crate::support::{Game, list_file_names};
use shipmatrix_cache::files;
use shipmatrix_export_core::{
    ContentFile, Export, Layout, NOTICES, Os, Role, needs_launcher, read_back, unpack_artifact,
};
use shipmatrix_model::Digest;
use std::collections::{BTreeMap, BTreeSet};

fn get_extract_command(os: Os) -> &'static str {
    match os {
        Os::Linux => "mkdir theirs; gzip -t out/game.tar.gz; tar -xpzf out/game.tar.gz -C theirs",
        _ => "unzip -q out/game.zip -d theirs",
    }
}

#[test]
fn every_layout_reads_back_and_unpacks_as_other_tools_unpack_it() {
    for os in [Os::Linux, Os::Windows, Os::Macos] {
        let game = Game::new(os);
        let mut payload_ids = BTreeSet::new();
        for layout in [Layout::Single, Layout::Folder, Layout::Depot] {
            let artifacts = game.run_export(&Export { layout, ..game.create_request() });
            for artifact in &artifacts {
                let path = game.get_path("out").join(&artifact.file_name);
                assert_eq!(files::hash_file(&path).unwrap(), (artifact.sha256, artifact.size));
                let contents = read_back(&path).unwrap();
                assert_eq!(Some(&contents), artifact.contents.as_ref());
                assert_eq!(contents.content_id, game.content.get_id());
                assert_eq!(contents.layout, if os == Os::Macos { Layout::Folder } else { layout });
                assert_eq!(
                    Vec::from_iter(contents.binaries.iter().map(|binary| binary.role)),
                    [Role::Engine, Role::Launcher]
                );
                payload_ids.insert(contents.payload_id);
            }
            let archive = artifacts.last().unwrap();
            unpack_artifact(&game.get_path("out").join(&archive.file_name), &game.get_path("ours")).unwrap();
            assert!(game.get_path("ours").join(&archive.contents.as_ref().unwrap().entry_point).is_file());
            game.run_shell(get_extract_command(os));
            if layout != Layout::Single {
                assert_eq!(Some(read_back(&game.get_path("theirs")).unwrap()), archive.contents);
            }
            let modes = |directory| game.run_shell(&format!("find {directory} -type f -printf '%m %P\\n' | sort"));
            assert_eq!(modes("ours"), modes("theirs"));
            game.run_shell("diff -r --no-dereference ours theirs; rm -r ours theirs out");
        }
        assert_eq!(payload_ids.len(), 1, "{os:?}");
    }
}

#[test]
fn the_folder_layout_preserves_modes_and_uses_one_mtime() {
    for (os, program) in [(Os::Linux, "skyhop"), (Os::Windows, "skyhop.exe")] {
        let game = Game::new(os);
        game.run_export(&Export { layout: Layout::Folder, mtime: 1_709_210_096, ..game.create_request() });
        game.run_shell(get_extract_command(os));
        game.run_shell("diff -r source/assets theirs/game/assets");
        let engine = program.replace("skyhop", "skyhop-engine");
        let executables = game.run_shell("find theirs/game -type f -perm 755 -printf '%P\\n' | sort");
        assert_eq!(
            executables,
            format!(
                "assets/tool.sh\n{}\n",
                BTreeSet::from([program, &engine]).into_iter().collect::<Vec<_>>().join("\n")
            )
        );
        let dates = game.run_shell("find theirs/game -printf '%TF %.8TT\\n' | sort -u");
        assert_eq!(dates, "2024-02-29 12:34:56\n");
        let readme = String::from_utf8(game.read_file("theirs/game/README.txt")).unwrap();
        assert!(readme.contains("Saves: ") && readme.contains("com.example.skyhop"), "{readme}");
    }
}

#[test]
fn a_single_file_deduplicates_content_and_equals_its_archived_copy() {
    let game = Game::new(Os::Linux);
    let artifacts = game.run_export(&game.create_request());
    assert_eq!(list_file_names(&artifacts), ["game", "game.tar.gz"]);
    let all: u64 = game.content.get_files().iter().map(|file| file.size).sum();
    assert!(artifacts[0].size < all - 2_000_000);
    assert_eq!(artifacts[0].size % 8, 0);
    game.run_shell("tar -xzf out/game.tar.gz; cmp game/skyhop out/game; test -x out/game");
}

#[test]
fn a_depot_stores_project_files_under_their_hashes() {
    let game = Game::new(Os::Linux);
    game.run_export(&Export { layout: Layout::Depot, ..game.create_request() });
    let listed = game.run_shell("tar -xzf out/game.tar.gz; cd game/pack/objects; sha256sum *");
    let project_files = game.content.get_files().iter().filter(|file| file.path != NOTICES);
    let hashes: BTreeSet<Digest> = project_files.map(|file| file.sha256).collect();
    assert_eq!(listed, hashes.iter().map(|hash| format!("{hash}  {hash}\n")).collect::<String>());
}

#[test]
fn a_program_with_no_project_files_needs_no_launcher() {
    for (os, entry_point) in
        [(Os::Linux, "skyhop"), (Os::Windows, "skyhop.exe"), (Os::Macos, "Tool.app/Contents/MacOS/skyhop")]
    {
        let mut game = Game::with_files(os, [(NOTICES, "none")]);
        game.app.title = "Tool".into();
        let request = Export { layout: Layout::Folder, launcher: &[], ..game.create_request() };
        assert!(!needs_launcher(&request));
        let contents = game.run_export(&request).remove(0).contents.unwrap();
        assert_eq!(contents.entry_point, format!("game/{entry_point}"));
        assert_eq!(Vec::from_iter(contents.binaries.iter().map(|binary| binary.role)), [Role::Engine]);
        assert_eq!(contents.content_id, game.content.get_id());
    }
}

#[test]
fn native_files_and_launch_settings_change_only_the_payload_id() {
    let game = Game::with_files(Os::Linux, [("assets/a", "a")]);
    let native = [ContentFile::from_source("steam_appid.txt", game.write_file("id", "480")).unwrap()];
    let (args, env) = (["--fast".into()], BTreeMap::from([("MODE".into(), "demo".into())]));
    let base_request = Export { layout: Layout::Folder, ..game.create_request() };
    let requests = [
        base_request.clone(),
        Export { args: &args, ..base_request.clone() },
        Export { env: &env, ..base_request.clone() },
        Export { native: &native, ..base_request },
    ];
    let actual = requests.map(|request| game.run_export(&request).remove(0).contents.unwrap());
    assert_eq!(BTreeSet::from_iter(actual.iter().map(|contents| contents.payload_id)).len(), 4);
    assert!(actual.iter().all(|contents| contents.content_id == game.content.get_id()));
    assert_eq!(game.run_shell("tar -xzOf out/game.tar.gz game/steam_appid.txt"), "480");
}

#[test]
fn the_projects_own_readme_is_kept() {
    let game = Game::with_files(Os::Windows, [("ReadMe.txt", "ours")]);
    game.run_export(&Export { layout: Layout::Folder, ..game.create_request() });
    assert_eq!(game.run_shell("unzip -pC out/game.zip game/readme.txt"), "ours");
}

#[test]
fn an_index_of_over_a_megabyte_is_packed_from_a_file() {
    let directory = vec!["long".repeat(50); 4].join("/");
    let game = Game::with_files(Os::Macos, (0..1400).map(|number| (format!("{directory}/{number}"), "")));
    game.run_export(&game.create_request());
    let size = game.run_shell("unzip -p out/game.zip '*/shipmatrix-launch.json' | wc -c");
    assert!(size.trim().parse::<u32>().unwrap() > 1 << 20, "{size}");
}

#[test]
fn a_tarball_is_about_as_small_as_gzip_makes_it() {
    let game = Game::new(Os::Linux);
    let actual_size = game.run_export(&Export { layout: Layout::Folder, ..game.create_request() })[0].size;
    let gzip_size: u64 = game.run_shell("gzip -dc out/game.tar.gz | gzip -6 | wc -c").trim().parse().unwrap();
    assert!(actual_size < gzip_size * 102 / 100, "{actual_size} against {gzip_size}");
}
