//! A clean source has the bytes and modes of a fresh checkout on Linux, and a dirty one names the paths that differ.

use crate::support::*;
use serde_json::{Value, json};
use shipmatrix_model::Digest;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

fn get_source(project: &Project) -> Value {
    let source = project.run_shipmatrix(&["plan", "--json"]).assert_exit_status(0).parse_json()["source"].clone();
    assert!(source["tree"].is_string(), "{source}");
    source
}

/// The source of a new clone, which git made with its default settings.
fn get_source_of_fresh_clone(project: &Project) -> Value {
    let clone = project.get_external_path("clone");
    shipmatrix_cache::files::remove_directory(Path::new(&clone)).unwrap();
    project.run_git(&["clone", "--quiet", "--recurse-submodules", ".", &clone]);
    let source =
        project.run_shipmatrix(&["plan", "--json", &clone]).assert_exit_status(0).parse_json()["source"].clone();
    assert_eq!(source["dirty"], false, "{source}");
    source
}

#[track_caller]
fn assert_dirty_paths(project: &Project, expected: &[(&str, &str)]) {
    let source = get_source(project);
    let listed: Vec<_> = expected.iter().map(|(path, cause)| json!({"path": path, "cause": cause})).collect();
    assert_eq!(source["dirty"], true);
    assert_eq!(source["dirtyPaths"], json!({"count": expected.len(), "listed": listed}));
}

fn recreate_working_tree(project: &Project) {
    project.run_git(&["rm", "-r", "--quiet", "--force", "."]);
    project.run_git(&["reset", "--quiet", "--hard"]);
}

fn set_mode(project: &Project, path: &str, mode: u32) {
    fs::set_permissions(project.directory.join(path), fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn converted_files_match_fresh_checkout() {
    const FILE: &str = "levels/a \"level\".txt";
    // The .gitattributes content, and the file's bytes in the working tree.
    let cases: [(&str, &[u8]); 6] = [
        ("* text=auto", b"one\r\ntwo\r\n"),
        ("levels/** text eol=lf", b"one\r\ntwo\n"),
        ("levels/** text eol=crlf", b"one\ntwo\n"),
        ("levels/** ident", b"$Id$\n"),
        ("levels/** ident", b"$Id: outdated $\n"),
        ("levels/a* working-tree-encoding=UTF-16", b"\xfe\xff\0a\0\n"),
    ];
    for (attributes, content) in cases {
        let project = Project::from_fixture("tiny");
        project.write_file(".gitattributes", attributes);
        project.write_file(FILE, content);
        project.commit_all();
        assert_eq!(get_source(&project), get_source_of_fresh_clone(&project), "{attributes}");
        project.write_file(FILE, [content, b"\0b"].concat());
        assert_dirty_paths(&project, &[(FILE, "modified")]);
    }
}

#[test]
fn host_line_ending_settings_do_not_change_the_source() {
    let settings: [fn(&Project); 3] = [
        |project| drop(project.run_git(&["config", "core.autocrlf", "true"])),
        |project| project.write_file(".git/info/attributes", "* text eol=crlf"),
        |project| {
            project.write_file(".git/attributes", "* text=auto");
            project.run_git(&["config", "core.attributesFile", ".git/attributes"]);
            project.run_git(&["config", "core.eol", "crlf"]);
        },
    ];
    for apply_setting in settings {
        let project = Project::from_fixture("tiny");
        let expected = get_source(&project);
        apply_setting(&project);
        recreate_working_tree(&project);
        assert!(project.read_file("assets/hello.txt").ends_with("\r\n"));
        assert_eq!(get_source(&project), expected);
    }
    // With no conversion configured, line endings are content.
    let project = Project::from_fixture("tiny");
    project.write_file("assets/hello.txt", project.read_file("assets/hello.txt").replace('\n', "\r\n"));
    assert_dirty_paths(&project, &[("assets/hello.txt", "modified")]);
}

#[test]
fn autocrlf_checkout_builds_same_release_as_commit() {
    let project = Project::create_tiny("app.extras = ['src/main.rs']\nmatrix.layout = 'folder'");
    project.run_git(&["config", "core.autocrlf", "true"]);
    recreate_working_tree(&project);
    let matrix = project.build_release(&[]);
    assert_eq!(matrix["source"]["dirty"], false);
    assert_eq!(project.build_release(&["--rev", "HEAD"]), matrix);
    assert!(project.read_file("assets/hello.txt").ends_with("\r\n"));
}

#[test]
fn modes_come_from_commit_when_core_filemode_is_false() {
    let project = Project::from_fixture("tiny");
    project.write_file("assets/tool.sh", "");
    set_mode(&project, "assets/tool.sh", 0o755);
    project.commit_all();
    let expected = get_source(&project);
    set_mode(&project, "assets/tool.sh", 0o644);
    set_mode(&project, "assets/hello.txt", 0o755);
    project.run_git(&["config", "core.fileMode", "false"]);
    assert_eq!(get_source(&project), expected);
    project.run_git(&["config", "core.fileMode", "true"]);
    assert_dirty_paths(&project, &[("assets/hello.txt", "mode"), ("assets/tool.sh", "mode")]);
}

#[test]
fn edit_missed_by_git_status_is_dirty() {
    let project = Project::from_fixture("tiny");
    let write_with_old_mtime = |text: &str| {
        project.write_file("assets/level.txt", text);
        let file = fs::File::open(project.directory.join("assets/level.txt")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000)).unwrap();
    };
    project.run_git(&["config", "core.trustctime", "false"]);
    write_with_old_mtime("old");
    project.commit_all();
    assert_eq!(get_source(&project)["dirty"], false);
    write_with_old_mtime("new");
    for flag in ["--refresh", "--assume-unchanged", "--skip-worktree"] {
        if flag != "--refresh" {
            project.run_git(&["update-index", flag, "assets/level.txt"]);
        }
        assert_eq!(project.run_git(&["status", "--porcelain"]), "");
        assert_dirty_paths(&project, &[("assets/level.txt", "modified")]);
    }
}

#[test]
fn checkout_that_differs_from_commit_is_dirty_with_cause() {
    let project = Project::from_fixture("tiny");
    symlink("hello.txt", project.directory.join("assets/link")).unwrap();
    project.write_file("manual/index.txt", "lower case");
    project.write_file(".gitattributes", "manual/* filter=upper");
    project.commit_all();

    project.run_git(&["config", "core.symlinks", "false"]);
    recreate_working_tree(&project);
    assert_dirty_paths(&project, &[("assets/link", "symlink-as-file")]);
    project.run_git(&["config", "core.symlinks", "true"]);

    project.run_git(&["config", "filter.upper.smudge", "tr a-z A-Z"]);
    project.run_git(&["config", "filter.upper.clean", "tr A-Z a-z"]);
    recreate_working_tree(&project);
    assert_dirty_paths(&project, &[("manual/index.txt", "filter")]);

    project.run_git(&["sparse-checkout", "set", "assets", "src"]);
    assert_dirty_paths(&project, &[("manual/index.txt", "not-checked-out")]);
}

#[test]
fn lfs_file_is_clean_when_it_matches_pointer() {
    let project = Project::from_fixture("tiny");
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 5\n", Digest::from_bytes("image"));
    project.write_file(".gitattributes", "*.bin filter=lfs -text");
    project.write_file("assets/hero.bin", pointer);
    project.commit_all();
    project.write_file("assets/hero.bin", "image");
    assert_eq!(get_source(&project)["dirty"], false);
    project.write_file("assets/hero.bin", "other");
    assert_dirty_paths(&project, &[("assets/hero.bin", "modified")]);
}

#[test]
fn submodule_is_compared_with_commit_recorded_by_parent() {
    let (project, submodule) = (Project::from_fixture("tiny"), Project::from_fixture("tiny"));
    project.run_git(&["submodule", "add", submodule.directory.to_str().unwrap(), "pack"]);
    project.commit_all();
    let run_git_in_submodule = |args: &[&str]| project.run_git(&[&["-C", "pack"], args].concat());
    run_git_in_submodule(&["config", "core.autocrlf", "true"]);
    project.remove_file("pack/assets/hello.txt");
    run_git_in_submodule(&["checkout", "--", "."]);
    assert_eq!(get_source(&project), get_source_of_fresh_clone(&project));

    project.run_git(&["config", "submodule.pack.ignore", "all"]);
    project.write_file("pack/src/patch.rs", "");
    run_git_in_submodule(&["commit", "--all", "--message=Change"]);
    assert_dirty_paths(&project, &[("pack/src/patch.rs", "modified")]);
}

#[test]
fn sha256_repository_has_same_source_tree() {
    let project = Project::from_fixture("tiny");
    let expected_tree = get_source(&project)["tree"].clone();
    fs::remove_dir_all(project.directory.join(".git")).unwrap();
    project.run_git(&["init", "--object-format=sha256"]);
    project.commit_all();
    project.run_git(&["config", "core.autocrlf", "true"]);
    recreate_working_tree(&project);
    let source = get_source(&project);
    assert_eq!((&source["dirty"], &source["tree"]), (&json!(false), &expected_tree));
}

#[test]
fn dirty_paths_are_reported_by_plan_build_and_publish() {
    let project = Project::create_bare();
    project.write_file(".gitignore", "Cargo.lock\n");
    project.run_git(&["rm", "--cached", "Cargo.lock"]);
    project.commit_all();
    let expected = ["Cargo.lock: ignored by git", "git add --force"];
    project.run_shipmatrix(&["plan"]).assert_exit_status(0).assert_output_contains(&expected);
    project.run_shipmatrix(&["build"]).assert_exit_status(0).assert_output_contains(&expected);
    let listed = json!([{"path": "Cargo.lock", "cause": "ignored"}]);
    assert_eq!(project.read_matrix()["source"]["dirtyPaths"], json!({"count": 1, "listed": listed}));
    project
        .run_shipmatrix(&["publish", "dist/release/1.0.0", "--github", "studio/tiny", "--dry-run"])
        .assert_exit_status(1)
        .assert_output_contains(&expected);

    (0..50).for_each(|index| project.write_file(&format!("notes/{index}"), ""));
    let paths = &get_source(&project)["dirtyPaths"];
    assert_eq!((&paths["count"], paths["listed"].as_array().unwrap().len()), (&json!(51), 20));
}

#[test]
fn ignored_toolchain_file_or_symlink_is_not_clean() {
    let project = Project::from_fixture("tiny");
    project.write_file(".git/info/exclude", "rust-toolchain.toml\nlink\n");
    project.write_file("rust-toolchain.toml", "[toolchain]\nchannel = 'stable'");
    assert_dirty_paths(&project, &[("rust-toolchain.toml", "ignored")]);
    symlink("../src", project.directory.join("assets/link")).unwrap();
    project
        .run_shipmatrix(&["plan"])
        .assert_exit_status(2)
        .assert_output_contains(&["ignored-in-payload", "assets/link"]);
}

type Variables = Vec<(&'static str, String)>;

/// Ways to make git ignore `.env`. Each returns the environment variables that it requires.
const IGNORE_MECHANISMS: [fn(&Project) -> Variables; 5] = [
    |project| {
        project.write_file(".gitignore", "\u{feff}.env\r\n");
        Vec::new()
    },
    |project| {
        project.write_file("../xdg/git/ignore", ".env");
        vec![("XDG_CONFIG_HOME", project.get_external_path("xdg"))]
    },
    |project| vec![("GIT_CONFIG_GLOBAL", write_excludes_config(project))],
    |project| vec![("GIT_CONFIG_SYSTEM", write_excludes_config(project))],
    |project| {
        write_excludes_config(project);
        let (count, key) = ("1".into(), "core.excludesFile".into());
        vec![
            ("GIT_CONFIG_COUNT", count),
            ("GIT_CONFIG_KEY_0", key),
            ("GIT_CONFIG_VALUE_0", project.get_external_path("excludes")),
        ]
    },
];

fn write_excludes_config(project: &Project) -> String {
    project.write_file("../excludes", ".env");
    project.write_file("../gitconfig", format!("[core]\nexcludesFile = {}", project.get_external_path("excludes")));
    project.get_external_path("gitconfig")
}

#[test]
fn ignored_file_is_excluded_from_source_with_or_without_git() {
    for (is_in_git, set_up) in
        [true, false].into_iter().flat_map(|flag| IGNORE_MECHANISMS.map(|mechanism| (flag, mechanism)))
    {
        let project = Project::from_fixture("tiny");
        let variables = set_up(&project);
        if !is_in_git {
            fs::remove_dir_all(project.directory.join(".git")).unwrap();
        }
        let run_with_variables = |args: &[&str]| run_command(project.create_command(args).envs(variables.clone()));
        let expected = run_with_variables(&["plan", "--json"]).assert_exit_status(0).parse_json()["source"].clone();
        project.write_file("src/.env", "TOKEN=1");
        assert_eq!(
            run_with_variables(&["plan", "--json"]).assert_exit_status(0).parse_json()["source"],
            expected,
            "{variables:?}"
        );
        project.write_file("assets/.env", "TOKEN=1");
        let export = ["export", "--engine", "/bin/true", "--layout=folder", "--out", &project.get_external_path("out")];
        for args in [&["plan"][..], &export] {
            run_with_variables(args)
                .assert_exit_status(2)
                .assert_output_contains(&["ignored-in-payload", "assets/.env"]);
        }
    }
}

#[test]
fn ignored_directory_keeps_other_ignore_rules() {
    let project = Project::from_fixture("tiny");
    project.write_file(".gitignore", "/copy/**\n*.key\n");
    copy_directory(&get_repository_root().join("fixtures/tiny"), &project.directory.join("copy"));
    project.write_file("copy/assets/.gitignore", "!public.key");
    project.write_file("copy/assets/public.key", "");
    assert_eq!(
        project.run_shipmatrix(&["plan", "copy", "--json"]).assert_exit_status(0).parse_json()["rows"][0]["content"]["files"],
        2
    );
    project.write_file("copy/assets/store.key", "");
    project
        .run_shipmatrix(&["plan", "copy"])
        .assert_exit_status(2)
        .assert_output_contains(&["ignored-in-payload", "assets/store.key"]);
}

#[test]
fn ignored_files_are_excluded_from_extras_and_bundle() {
    let project = Project::create_bare();
    project.write_file("manual/index.txt", "");
    project.configure_recipe("app.extras = ['manual']");
    project.write_file(".gitignore", ".env");
    project.write_file("manual/.env", "TOKEN=1");
    fs::remove_dir_all(project.directory.join(".git")).unwrap();
    project.build_release(&[]);
    let assert_lacks_env_file = |archive: &str| {
        let listing = run_command(Command::new("tar").arg("-tf").arg(project.directory.join(archive)))
            .assert_exit_status(0)
            .stdout;
        assert!(listing.contains("manual/index.txt") && !listing.contains("manual/.env"), "{archive}");
    };
    assert_lacks_env_file("dist/release/1.0.0/tiny-1.0.0-extras.tar.gz");
    project.run_shipmatrix(&["vendor"]).assert_exit_status(0);
    assert_lacks_env_file("dist/release/tiny-1.0.0-bundle.tar");
}

#[test]
fn a_tracked_path_below_a_symlinked_parent_is_deleted() {
    let project = Project::from_fixture("tiny");
    project.write_file("levels/world/one.txt", "one");
    project.commit_all();
    fs::rename(project.directory.join("levels"), project.get_external_path("levels")).unwrap();
    symlink(project.get_external_path("levels"), project.directory.join("levels")).unwrap();
    assert_dirty_paths(&project, &[("levels", "added"), ("levels/world/one.txt", "deleted")]);

    // The content of the link's target is not part of the source.
    let expected = get_source(&project);
    project.write_file("levels/world/one.txt", "modified");
    assert_eq!(get_source(&project), expected);

    // An ignored link must not make the source clean.
    project.write_file("levels/world/one.txt", "one");
    project.write_file(".git/info/exclude", "/levels");
    assert_dirty_paths(&project, &[("levels/world/one.txt", "deleted")]);
}
