//! `reproduce` and `vendor`. A rebuild reuses nothing, so most tests ship a program that needs no launcher.

use crate::support::*;
use crate::verify::{rewrite_release_record, write_checksums};
use serde_json::{Value, json};
use std::{fs, path::Path, process::Command};

/// Reproduces from a bundle alone: its own executable, an empty cache and Cargo home, and no network.
fn reproduce_offline(project: &Project, bundle: &str) -> CommandOutput {
    let directory = project.get_external_path("offline");
    fs::create_dir(&directory).unwrap();
    run_command(Command::new("tar").args(["-xf", bundle, "shipmatrix"]).current_dir(&directory)).assert_exit_status(0);
    let mut command = Command::new("unshare");
    command
        .args(["--map-current-user", "--net", "./shipmatrix", "reproduce", bundle, "--runtime", "sandbox"])
        .current_dir(&directory);
    run_command(
        command.env("SHIPMATRIX_CACHE", format!("{directory}/cache")).env("CARGO_HOME", format!("{directory}/cargo")),
    )
}

#[test]
fn a_tag_reproduces_after_later_commits_and_does_not_modify_the_checkout() {
    let project = Project::create_bare();
    project.build_release(&[]);
    project.write_file("src/main.rs", "fn main() { panic!() }");
    project.configure_recipe("[app]\nname = 'renamed'");
    project.write_file("src/main.rs", "unsaved");
    let release = project.get_release_directory().display().to_string();
    let output = project
        .run_shipmatrix(&["reproduce", &release, "--smoke", "--runtime", select_other_runtime()])
        .assert_exit_status(0);
    output.assert_output_contains(&["compiling tiny", "same     MATRIX.json", "byte for byte"]);
    assert_eq!(project.run_git(&["status", "--porcelain"]), "M src/main.rs");

    let record_copy = project.get_external_path("MATRIX.json");
    fs::copy(project.get_release_directory().join("MATRIX.json"), &record_copy).unwrap();
    run_command(create_shipmatrix_command(["reproduce", &record_copy]).current_dir("/"))
        .assert_exit_status(2)
        .assert_output_contains(&["missing-commit", "--source"]);
    run_command(create_shipmatrix_command(["reproduce", &record_copy, "--source"]).arg(&project.directory))
        .assert_exit_status(0);

    fs::write(project.get_release_directory().join("tiny-1.0.0-linux-x86_64.tar.gz"), "swapped").unwrap();
    project
        .run_shipmatrix(&["reproduce", &release])
        .assert_exit_status(1)
        .assert_output_contains(&["not the file that MATRIX.json records"]);
    project.run_shipmatrix(&["reproduce", &release, "--out", &release]).assert_exit_status(2);
}

#[test]
fn a_build_script_that_embeds_the_clock_is_detected_and_explained() {
    let project = Project::create_bare();
    let timestamp = "std::time::UNIX_EPOCH.elapsed().unwrap().as_millis()";
    project.write_file(
        "build.rs",
        format!(r#"fn main() {{ println!("cargo::rustc-env=BUILT=built at {{}}", {timestamp}) }}"#),
    );
    project.write_file("src/main.rs", r#"fn main() { println!(env!("BUILT")) }"#);
    project.commit_all();
    project.build_release(&[]);
    project.run_shipmatrix(&["reproduce", "dist/release/1.0.0"]).assert_exit_status(1).assert_output_contains(&[
        "DIFFERS",
        ".rodata",
        "built at",
        "timestamp",
    ]);
}

#[test]
fn a_dirty_source_and_another_tool_are_reported_before_compiling() {
    let project = Project::create_bare();
    project.write_file("src/main.rs", "fn main() { /* not committed */ }");
    project.build_release(&[]);
    let record = "dist/release/1.0.0/MATRIX.json";
    rewrite_release_record(&project.get_release_directory(), |matrix| matrix["tool"]["build"] = "0".repeat(64).into());
    project
        .run_shipmatrix(&["reproduce", record])
        .assert_exit_status(0)
        .assert_output_contains(&["dirty source", "(build 000000000000) made this release"]);
    project.run_git(&["checkout", "."]);
    let output = project
        .run_shipmatrix(&["reproduce", record])
        .assert_exit_status(2)
        .assert_output_contains(&["dirty-source", "--source"]);
    assert!(!output.stderr.contains("compiling"));
}

/// Makes a dirty release claim to be its commit.
fn claim_clean_source(matrix: &mut Value) {
    let source = matrix["source"].as_object_mut().unwrap();
    source.remove("dirtyPaths");
    source.insert("dirty".into(), false.into());
}

#[test]
fn the_recipe_and_the_lock_come_from_the_commit() {
    let project = Project::create_bare();
    let committed_tree =
        project.run_shipmatrix(&["plan", "--json"]).assert_exit_status(0).parse_json()["source"]["tree"].clone();
    let step = "[[cook]]\nname = 'a'\ncommand = ['sh', '-c', 'echo uncommitted >a.txt']\noutputs = ['a.txt']\n";
    project.write_file("shipmatrix.toml", project.read_file("shipmatrix.toml") + step);
    let mut matrix = project.build_release(&[]);
    project.run_git(&["checkout", "."]);
    claim_clean_source(&mut matrix);
    write_checksums(&project.get_release_directory(), &matrix);
    let release = "dist/release/1.0.0";
    project.run_shipmatrix(&["reproduce", release]).assert_exit_status(1).assert_output_contains(&[
        "record-mismatch",
        "recipe.cook",
        "source.tree",
    ]);
    project.run_shipmatrix(&["verify", release]).assert_exit_status(1).assert_output_contains(&["source.dirty"]);
    project
        .run_shipmatrix(&["publish", release, "--dry-run", "--itch=studio/tiny"])
        .assert_exit_status(1)
        .assert_output_contains(&["source.dirty"]);

    matrix["source"]["tree"] = committed_tree;
    matrix["lock"]["layers"][0]["packages"][0]["version"] = "0".into();
    write_checksums(&project.get_release_directory(), &matrix);
    for command in ["reproduce", "vendor"] {
        project
            .run_shipmatrix(&[command, release])
            .assert_exit_status(1)
            .assert_output_contains(&["recipe.cook", "lock.layers[0].packages[0].version"]);
    }
}

#[test]
fn a_directory_cannot_replace_the_commit() {
    let project = Project::create_bare();
    project.write_file("src/main.rs", "fn main() { /* not committed */ }");
    project.build_release(&[]);
    rewrite_release_record(&project.get_release_directory(), claim_clean_source);
    project.run_shipmatrix(&["verify", "dist/release/1.0.0"]).assert_exit_status(0);
    project
        .run_shipmatrix(&["reproduce", "dist/release/1.0.0"])
        .assert_exit_status(1)
        .assert_output_contains(&["record-mismatch", "source.tree"]);
    fs::remove_dir_all(project.directory.join(".git")).unwrap();
    project
        .run_shipmatrix(&["reproduce", "dist/release/1.0.0", "--source", "."])
        .assert_exit_status(2)
        .assert_output_contains(&["missing-commit"]);
}

#[test]
fn the_documents_and_the_fields_of_the_record_are_compared() {
    let project = Project::create_bare();
    project.build_release(&[]);
    project.write_file("dist/release/1.0.0/tiny-1.0.0.cdx.json", "{}");
    rewrite_release_record(&project.get_release_directory(), |matrix| {
        matrix["source"]["cargoLock"] = "1".repeat(64).into();
        matrix["rows"][0]["notes"] = json!(["audited"]);
        matrix["rows"][0]["smoke"] = Value::Null;
    });
    project.run_shipmatrix(&["reproduce", "dist/release/1.0.0"]).assert_exit_status(1).assert_output_contains(&[
        "same     tiny-1.0.0-linux-x86_64.tar.gz",
        "DIFFERS  tiny-1.0.0.cdx.json",
        "DIFFERS  tiny-1.0.0.intoto.json",
        "source.cargoLock",
        "rows[0].notes",
        "it records no smoke test",
    ]);
}

/// Extracts `bundle`, calls `edit` with the directory, and archives it again.
fn edit_bundle(bundle: &str, edit: impl FnOnce(&Path)) {
    let directory = tempfile::tempdir().unwrap();
    run_command(Command::new("tar").args(["-xf", bundle]).current_dir(&directory)).assert_exit_status(0);
    edit(directory.path());
    let names = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().file_name());
    run_command(Command::new("tar").args(["-cf", bundle]).args(names).current_dir(&directory)).assert_exit_status(0);
}

fn edit_index(bundle_directory: &Path, edit: impl FnOnce(&mut Value)) {
    let path = bundle_directory.join("bundle.json");
    let mut index = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut index);
    fs::write(path, index.to_string()).unwrap();
}

fn add_registry_dependency(project: &Project) {
    project.write_file("Cargo.toml", project.read_file("Cargo.toml") + "[dependencies]\nitoa = '1'\n");
    project.write_file("src/main.rs", "fn main() { print!(\"{}\", itoa::Buffer::new().format(7)) }");
    fs::remove_file(project.directory.join("Cargo.lock")).unwrap();
    project.configure_recipe("");
}

/// Builds the project, and returns the path of its bundle.
fn build_bundle(project: &Project) -> String {
    let bundle = project.get_external_path("bundle.tar");
    project.build_release(&[]);
    project.run_shipmatrix(&["vendor", "--out", &bundle]).assert_exit_status(0);
    bundle
}

#[test]
fn a_bundle_with_a_forged_or_missing_registry_crate_fails() {
    let project = Project::create_bare();
    add_registry_dependency(&project);
    let bundle = build_bundle(&project);
    let lock: toml::Table = project.read_file("Cargo.lock").parse().unwrap();
    let package = &lock["package"][0];
    let archive = format!("crates/registry/{}.crate", package["checksum"].as_str().unwrap());
    let crate_name = format!("itoa-{}", package["version"].as_str().unwrap());

    // Only the names of registries are read from the bundle's Cargo configuration.
    edit_bundle(&bundle, |directory| {
        fs::write(directory.join("crates/project/config.toml"), "[build]\nrustc-wrapper = 'false'").unwrap();
    });
    assert_eq!(
        project.run_shipmatrix(&["reproduce", &bundle, "--json"]).assert_exit_status(0).parse_json()["unprovenCrates"],
        json!([])
    );

    edit_bundle(&bundle, |directory| {
        let run_tar = |arguments: &[&str]| {
            run_command(Command::new("tar").args(arguments).current_dir(directory)).assert_exit_status(0)
        };
        run_tar(&["-xf", &archive]);
        fs::write(directory.join(&crate_name).join("build.rs"), "fn main() {}").unwrap();
        run_tar(&["-czf", &archive, "--remove-files", &crate_name]);
    });
    project.run_shipmatrix(&["reproduce", &bundle]).assert_exit_status(1).assert_output_contains(&[
        "bad-bundle",
        "the crate itoa 1.",
        "Cargo.lock pins",
    ]);
    edit_bundle(&bundle, |directory| fs::remove_file(directory.join(&archive)).unwrap());
    project.run_shipmatrix(&["reproduce", &bundle]).assert_exit_status(1).assert_output_contains(&[
        "bad-bundle",
        "the crate itoa 1.",
        "is missing",
    ]);

    // Format 1 has vendored crates and no proofs.
    edit_bundle(&bundle, |directory| {
        fs::remove_dir_all(directory.join("crates")).unwrap();
        project.run_cargo(&["vendor", "--versioned-dirs", directory.join("crates/project/crates").to_str().unwrap()]);
        let config = "[source]\ncrates-io.replace-with = 'shipmatrix-vendored'\n\
                      shipmatrix-vendored.directory = '/vendor/crates'";
        fs::write(directory.join("crates/project/config.toml"), config).unwrap();
    });
    project
        .run_shipmatrix(&["reproduce", &bundle])
        .assert_exit_status(1)
        .assert_output_contains(&["the crate itoa 1.", "is missing"]);
    edit_bundle(&bundle, |directory| edit_index(directory, |index| index["format"] = 1.into()));
    let output = project
        .run_shipmatrix(&["reproduce", &bundle])
        .assert_exit_status(0)
        .assert_output_contains(&["UNPROVEN crates"]);
    assert!(!output.stdout.contains("byte for byte"));
    let result = project.run_shipmatrix(&["reproduce", &bundle, "--json"]).assert_exit_status(0).parse_json();
    assert_eq!(result["unprovenCrates"], json!(["project", "launcher"]));
}

#[test]
fn a_bundle_proves_a_git_dependency_by_its_commit() {
    let (project, dependency, submodule) =
        (Project::create_bare(), Project::from_fixture("tiny"), Project::from_fixture("tiny"));
    fs::remove_file(submodule.directory.join("Cargo.toml")).unwrap();
    submodule.write_file("value.txt", "pinned");
    submodule.commit_all();
    dependency.write_file("Cargo.toml", "[workspace]\nmembers = ['word']\npackage.version = '1.0.0'");
    dependency.write_file("word/Cargo.toml", "[package]\nname = 'word'\nversion.workspace = true\nedition = '2024'");
    dependency.write_file("word/src/lib.rs", r#"pub const VALUE: &str = include_str!("../data/value.txt");"#);
    dependency.run_git(&["submodule", "add", &format!("file://{}", submodule.directory.display()), "word/data"]);
    let commit = dependency.commit_all();
    project.add_git_dependency("word", &dependency);
    project.write_file("src/main.rs", r#"fn main() { print!("{}", word::VALUE) }"#);
    project.configure_recipe("");
    let bundle = build_bundle(&project);
    let second_bundle = project.get_external_path("second.tar");
    project.run_shipmatrix(&["vendor", "--out", &second_bundle]).assert_exit_status(0);
    assert!(fs::read(&bundle).unwrap() == fs::read(&second_bundle).unwrap());

    dependency.write_file("word/src/lib.rs", r#"pub const VALUE: &str = "forged";"#);
    dependency.run_git(&["commit", "--all", "--amend", "--message=Forge"]);
    let pack_hash = dependency.run_git(&["pack-objects", "--all", "--quiet", &project.get_external_path("forged")]);
    drop((dependency, submodule));
    reproduce_offline(&project, &bundle).assert_exit_status(0).assert_output_contains(&["byte for byte"]);
    edit_bundle(&bundle, |directory| {
        let forged_pack = project.get_external_path(&format!("forged-{pack_hash}.pack"));
        fs::copy(forged_pack, directory.join(format!("crates/git/{commit}.pack"))).unwrap();
    });
    project.run_shipmatrix(&["reproduce", &bundle]).assert_exit_status(1).assert_output_contains(&[
        "bad-bundle",
        "the crate word 1.0.0",
        &commit,
    ]);
}

#[test]
fn a_bundle_proves_a_directory_source_only_inside_the_commit() {
    let project = Project::create_bare();
    project.write_file("vendor/word/Cargo.toml", "[package]\nname = 'word'\nversion = '1.0.0'\nedition = '2024'");
    project.write_file("vendor/word/.cargo-checksum.json", r#"{"files":{},"package":null}"#);
    project.write_file("vendor/word/.hidden", "committed");
    project.write_file("vendor/word/src/lib.rs", r#"pub const VALUE: &str = include_str!("../.hidden");"#);
    project.write_file(".cargo/config.toml", "[source]\ncrates-io.replace-with = 'local'\nlocal.directory = 'vendor'");
    project.write_file("Cargo.toml", project.read_file("Cargo.toml") + "[dependencies]\nword = '1'\n");
    project.write_file("src/main.rs", r#"fn main() { print!("{}", word::VALUE) }"#);
    project.run_cargo(&["update"]);
    project.configure_recipe("");
    let bundle = build_bundle(&project);
    reproduce_offline(&project, &bundle).assert_exit_status(0).assert_output_contains(&["byte for byte"]);
    edit_bundle(&bundle, |directory| fs::write(directory.join("source/vendor/word/.hidden"), "forged").unwrap());
    project
        .run_shipmatrix(&["reproduce", &bundle])
        .assert_exit_status(1)
        .assert_output_contains(&["bad-bundle", "another tree hash"]);

    let outside = project.get_external_path("vendor");
    fs::rename(project.directory.join("vendor"), &outside).unwrap();
    project.write_file(".cargo/config.toml", project.read_file(".cargo/config.toml").replace("vendor", &outside));
    project.write_file("src/main.rs", "fn main() {}");
    fs::write(format!("{outside}/word/src/lib.rs"), "").unwrap();
    project.commit_all();
    project.build_release(&[]);
    project
        .run_shipmatrix(&["vendor", "--out", &bundle])
        .assert_exit_status(0)
        .assert_output_contains(&["unproven", "word 1.0.0"]);
    project.run_shipmatrix(&["reproduce", &bundle]).assert_exit_status(0).assert_output_contains(&["UNPROVEN crates"]);
}

#[test]
fn a_bundle_whose_source_is_not_its_commit_fails() {
    let project = Project::create_bare();
    project.write_file("src/main.rs", "fn main() { /* not committed */ }");
    project.build_release(&[]);
    let bundle = project.get_external_path("bundle.tar");
    project.run_shipmatrix(&["vendor", "--out", &bundle]).assert_exit_status(0);
    rewrite_release_record(&project.get_release_directory(), claim_clean_source);
    edit_bundle(&bundle, |directory| {
        fs::copy(project.get_release_directory().join("MATRIX.json"), directory.join("release/MATRIX.json")).unwrap();
    });
    project.run_shipmatrix(&["reproduce", &bundle]).assert_exit_status(1).assert_output_contains(&[
        "bad-bundle",
        "is not commit",
        "another tree hash",
    ]);
    edit_bundle(&bundle, |directory| fs::write(directory.join("source/build.rs"), "fn main() {}").unwrap());
    project
        .run_shipmatrix(&["reproduce", &bundle])
        .assert_exit_status(2)
        .assert_output_contains(&["bad-bundle", "source/build.rs"]);
}

#[test]
fn a_bundle_proves_submodules_links_modes_and_converted_files() {
    let (project, submodule) = (Project::create_bare(), Project::from_fixture("tiny"));
    project.run_git(&["submodule", "add", submodule.directory.to_str().unwrap(), "tools/pack"]);
    project.write_file(".gitattributes", "*.bat text eol=crlf\nart.bin filter=lfs\n");
    project.write_file("tools/run.bat", "echo\r\n");
    project.write_file("tools.sh", "true\n");
    shipmatrix_cache::files::set_mode(&project.directory.join("tools.sh"), 0o755).unwrap();
    std::os::unix::fs::symlink("../tools.sh", project.directory.join("tools/link")).unwrap();
    let sha256 = shipmatrix_model::Digest::from_bytes("large").to_string();
    project.write_file("art.bin", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{sha256}\nsize 5\n"));
    project.write_file(&format!(".git/lfs/objects/{}/{}/{sha256}", &sha256[..2], &sha256[2..4]), "large");
    project.commit_all();
    project.build_release(&["--rev", "HEAD"]);
    let bundle = project.get_external_path("bundle.tar");
    project.run_shipmatrix(&["vendor", "--out", &bundle]).assert_exit_status(0);
    project.run_shipmatrix(&["reproduce", &bundle]).assert_exit_status(0);

    // As shipmatrix 0.1.0 wrote it.
    edit_bundle(&bundle, |directory| {
        edit_index(directory, |index| drop(index.as_object_mut().unwrap().remove("proof").unwrap()));
    });
    project
        .run_shipmatrix(&["reproduce", &bundle])
        .assert_exit_status(1)
        .assert_output_contains(&["bad-bundle", "--source"]);
    project.run_shipmatrix(&["reproduce", &bundle, "--source", "."]).assert_exit_status(0);
    for (name, expected) in [("tools/run.bat", "tools/run.bat is not"), ("art.bin", "art.bin is not")] {
        edit_bundle(&bundle, |directory| fs::write(directory.join("source").join(name), "changed").unwrap());
        project
            .run_shipmatrix(&["reproduce", &bundle, "--source", "."])
            .assert_exit_status(1)
            .assert_output_contains(&["bad-bundle", expected]);
    }
}

#[test]
fn a_bundle_is_deterministic_and_needs_nothing_else() {
    let project = Project::create_bare();
    add_registry_dependency(&project);
    project.build_release(&[]);
    let [first, second] = ["first.tar", "second.tar"].map(|name| project.get_external_path(name));
    let write_bundle = |path: &str| {
        project.run_shipmatrix(&["vendor", "--json", "--out", path]).assert_exit_status(0).parse_json()["sha256"]
            .clone()
    };
    assert_eq!(write_bundle(&first), write_bundle(&second));
    fs::remove_dir_all(&project.directory).unwrap();
    reproduce_offline(&project, &first).assert_exit_status(0).assert_output_contains(&["byte for byte"]);

    fs::File::options().write(true).open(&second).unwrap().set_len(100_000).unwrap();
    run_command(&mut create_shipmatrix_command(["reproduce", &second]))
        .assert_exit_status(2)
        .assert_output_contains(&["bad-bundle"]);
    assert!(Path::new(&second).exists());
}

#[test]
#[ignore = "slow: compiles the reference game and the launcher twice more, for every target"]
fn the_reference_game_reproduces_in_the_other_runtime_and_from_its_bundle() {
    let project = Project::create_game("");
    project.build_release(&[]);
    project.write_file("assets/later.txt", "a later commit");
    project.commit_all();
    let (release, bundle) =
        (project.get_release_directory().display().to_string(), project.get_external_path("game.tar"));
    project.run_shipmatrix(&["reproduce", &release, "--runtime", select_other_runtime()]).assert_exit_status(0);
    project.run_shipmatrix(&["vendor", &release, "--out", &bundle]).assert_exit_status(0);
    fs::remove_dir_all(project.get_external_path("project")).unwrap();
    reproduce_offline(&project, &bundle).assert_exit_status(0);
}
