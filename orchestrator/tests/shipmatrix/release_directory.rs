//! The release directory always contains the output of one complete run, and user files are never lost.

use crate::support::*;
use std::{fs, process::Stdio};

#[test]
fn unmanaged_output_directory_is_not_modified() {
    let project = Project::create_tiny("");
    project.run_shipmatrix(&["build", "--out", "src"]).assert_exit_status(2).assert_output_contains(&["out-not-ours"]);
    assert_eq!(project.run_git(&["status", "--porcelain"]), "");
}

#[test]
fn failed_run_preserves_complete_release_and_user_files() {
    let project = Project::create_tiny("");
    project.build_release(&[]);
    let expected = hash_release_files(project.get_release_directory());
    fs::write(project.get_release_directory().join("announcement.md"), "user content").unwrap();
    project.patch_source("std::process::exit(3)");
    for _ in 0..2 {
        project.run_shipmatrix(&["build"]).assert_exit_status(1);
        assert_eq!(hash_release_files(project.get_release_directory().with_added_extension("previous")), expected);
        assert_eq!(
            fs::read_to_string(project.get_release_directory().join("announcement.md")).unwrap(),
            "user content"
        );
    }
}

#[test]
fn concurrent_builds_with_shared_cache_and_output_are_correct() {
    let project = Project::create_tiny("");
    project.patch_source(&format!("// {}", project.get_external_path("")));
    let builds = [(); 3].map(|()| project.create_command(&["build"]).stdout(Stdio::null()).spawn().unwrap());
    assert!(builds.map(|mut build| build.wait().unwrap().success()).iter().all(|succeeded| *succeeded));
    project.run_shipmatrix(&["build", "--out", &project.get_external_path("alone")]).assert_exit_status(0);
    assert_eq!(
        hash_release_files(project.get_release_directory()),
        hash_release_files(project.get_external_path("alone"))
    );
    assert_eq!(fs::read_dir(project.directory.join("dist/release")).unwrap().count(), 2, "the release and .gitignore");
}

#[test]
fn rebuild_preserves_user_files_at_any_depth() {
    let project = Project::create_bare();
    project.build_release(&[]);
    let paths = ["run/notes.txt", "run/linux-x86_64/notes.txt", "run/screenshots/title.png", "press/kit.txt"];
    let paths = paths.map(|path| format!("dist/release/1.0.0/{path}"));
    paths.iter().for_each(|path| project.write_file(path, path));
    for (main_source, status) in [("fn main() { println!(); }", 0), ("does not compile", 1), ("fn main() {}", 0)] {
        project.write_file("src/main.rs", main_source);
        project.run_shipmatrix(&["build"]).assert_exit_status(status);
        paths.iter().for_each(|path| assert_eq!(&project.read_file(path), path));
    }
    assert!(!project.get_release_directory().with_added_extension("kept").exists());
}

#[test]
fn modified_output_or_conflicting_file_is_moved_to_kept_directory() {
    let project = Project::create_bare();
    project.build_release(&[]);
    let paths = ["tiny-1.0.0-linux-x86_64.tar.gz", "run/report.html", "tiny-1.0.0-extras.tar.gz"];
    paths.iter().for_each(|path| project.write_file(&format!("dist/release/1.0.0/{path}"), path));
    project.configure_recipe("app.extras = ['src']");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(0)
        .assert_output_contains(&["1.0.0.kept"])
        .assert_output_contains(&paths);
    paths.iter().for_each(|path| assert_eq!(&project.read_file(&format!("dist/release/1.0.0.kept/{path}")), path));
    project.run_shipmatrix(&["verify", "dist/release/1.0.0"]).assert_exit_status(0);
}

#[test]
fn previous_release_with_user_file_is_not_deleted() {
    let project = Project::create_bare();
    let replace_complete_release = || {
        project.write_file("src/main.rs", "fn main() {}");
        project.build_release(&[]);
        project.write_file("src/main.rs", "does not compile");
        project.run_shipmatrix(&["build"]).assert_exit_status(1)
    };
    replace_complete_release();
    project.write_file("dist/release/1.0.0.previous/run/notes.txt", "user content");
    let output = replace_complete_release();
    assert_eq!(project.read_file("dist/release/1.0.0.previous/run/notes.txt"), "user content");
    output.assert_output_contains(&["1.0.0.previous-2"]);
}

#[test]
fn merge_preserves_user_files_in_output() {
    let project = Project::create_bare();
    project.build_release(&[]);
    project.run_shipmatrix(&["build", "--out", &project.get_external_path("shard")]).assert_exit_status(0);
    project.write_file("dist/release/1.0.0/run/notes.txt", "user content");
    project
        .run_shipmatrix(&["merge", &project.get_external_path("shard"), "--out", "dist/release/1.0.0"])
        .assert_exit_status(0);
    assert_eq!(project.read_file("dist/release/1.0.0/run/notes.txt"), "user content");
}

#[test]
fn tree_overwrites_only_managed_files() {
    let project = Project::create_bare();
    let build_tree = |name: &str| project.run_shipmatrix(&["build", "--tree", &project.get_external_path(name)]);
    project.write_file("../data/tree.json", r#"{"species": "oak"}"#);
    build_tree("data").assert_exit_status(2).assert_output_contains(&["out-not-ours"]);
    build_tree("tree").assert_exit_status(0);
    project.write_file("src/main.rs", "fn main() { println!(); }");
    build_tree("tree").assert_exit_status(0);
    let engine = "../tree/engines/linux-x86_64/x86_64-unknown-linux-gnu/tiny";
    project.write_file(engine, "user content");
    build_tree("tree").assert_exit_status(2).assert_output_contains(&["out-not-ours"]);
    assert_eq!(project.read_file(engine), "user content");
}

#[test]
fn export_and_vendor_overwrite_only_managed_files() {
    let project = Project::create_bare();
    let run_export = |title: &str| {
        project.run_shipmatrix(&["export", "--engine=/bin/true", "--name=tiny", "--out=../out", "--title", title])
    };
    run_export("First").assert_exit_status(0);
    run_export("Second").assert_exit_status(0);
    project.write_file("../out/tiny-1.0.0-linux-x86_64.tar.gz", "user content");
    run_export("Second").assert_exit_status(2).assert_output_contains(&["output-taken"]);
    assert_eq!(project.read_file("../out/tiny-1.0.0-linux-x86_64.tar.gz"), "user content");

    project.build_release(&[]);
    project.run_git(&["archive", "--output=../backup.tar", "HEAD"]);
    project
        .run_shipmatrix(&["vendor", "--out=../backup.tar"])
        .assert_exit_status(2)
        .assert_output_contains(&["out-not-ours"]);
    project
        .run_shipmatrix(&["export", "--engine=/bin/true", "--name=tiny", "--out=dist/release/1.0.0"])
        .assert_exit_status(2)
        .assert_output_contains(&["output-taken"]);
}

#[test]
fn pruning_preserves_unmanaged_files_in_cache_directory() {
    let project = Project::from_fixture("tiny");
    let hash_like_path = format!("backups-v2/{}", "a".repeat(64));
    let paths = ["tmp/run-1/results.csv", "tmp/run-monday/results.csv", "tmp/run-all.sh", &hash_like_path];
    for path in paths.map(|path| format!("../cache/{path}")) {
        project.write_file(&path, "user content");
        fs::File::open(project.directory.join(path)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let run_with_cache = |args: &[&str]| {
        run_command(project.create_command(args).env("SHIPMATRIX_CACHE", project.get_external_path("cache")))
            .assert_exit_status(0)
    };
    run_with_cache(&["plan"]);
    let prune_report = run_with_cache(&["cache", "prune", "--to", "0", "--json"]).parse_json();
    paths.iter().for_each(|path| assert_eq!(project.read_file(&format!("../cache/{path}")), "user content"));
    assert!(prune_report["freed"].as_u64() > Some(0) && prune_report["size"] == 0, "{prune_report}");
    assert_eq!(fs::read_dir(project.get_external_path("cache/hashes-v2")).unwrap().count(), 0);
}

#[test]
fn rebuild_preserves_user_files_in_web_site() {
    let project = Project::create_bare();
    project.configure_recipe("matrix.rows = ['web']\nsmoke.kind = 'none'");
    project.build_release(&[]);
    project.write_file("dist/release/1.0.0/tiny-1.0.0-web/CNAME", "example.com");
    project.write_file("src/main.rs", "fn main() { println!(); }");
    project.build_release(&[]);
    assert_eq!(project.read_file("dist/release/1.0.0/tiny-1.0.0-web/CNAME"), "example.com");
    assert!(!project.get_release_directory().with_added_extension("kept").exists());

    project.write_file("dist/release/1.0.0/tiny-1.0.0-web/index.html", "user content");
    project.build_release(&[]);
    assert_eq!(project.read_file("dist/release/1.0.0.kept/tiny-1.0.0-web/index.html"), "user content");
}

#[test]
fn kill_after_directory_swap_loses_no_file() {
    let project = Project::create_bare();
    project.build_release(&[]);
    let old_release = "dist/release/.1.0.0.abcdef.swap.shipmatrix-partial";
    project.run_shipmatrix(&["build", "--out", &project.get_external_path("old")]).assert_exit_status(0);
    fs::rename(project.get_external_path("old"), project.directory.join(old_release)).unwrap();
    project.write_file(&format!("{old_release}/run/notes.txt"), "user content");
    project.build_release(&[]);
    assert_eq!(project.read_file("dist/release/1.0.0/run/notes.txt"), "user content");
    assert!(!project.directory.join(old_release).exists());
}
