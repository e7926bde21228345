//! A warm build equals a cold build, after each of a seeded sequence of random edits.
//!
//! Two build scripts and a proc macro run random probes on `data/`, while the edits change it at random.
//! `SHIPMATRIX_TEST_STEPS` and `SHIPMATRIX_TEST_SEED` choose another sequence.

use crate::support::*;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const OBSERVERS: [&str; 3] = ["tiny", "library", "macros"];
const NAMES: [&str; 3] = ["a", "b.rs", "c.txt"];
const MAIN: &str = r#"fn main() {
    let probes = include_str!(concat!(env!("OUT_DIR"), "/probes.txt"));
    println!("{probes} {} {:?} {}", macros::run_probes!(), library::describe_inputs(), include_str!("../included.txt"));
}"#;
const LIBRARY: &str = r#"mod value;
pub fn describe_inputs() -> [&'static str; 2] { [value::VALUE, include_str!(concat!(env!("OUT_DIR"), "/probes.txt"))] }"#;
const MACROS: &str = r#"#[path = "/src/probe.rs"] mod probe;
#[proc_macro] pub fn run_probes(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    format!("{:?}", probe::run_probes("macros")).parse().unwrap()
}"#;

fn create_project(random: &mut Rng) -> Project {
    let project = Project::create_bare();
    let format_manifest = |name: &str| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n");
    let dependencies = "\n[dependencies]\nlibrary.path = 'library'\nmacros.path = 'macros'\n";
    project.append_to_file("Cargo.toml", dependencies);
    project.write_file("library/Cargo.toml", format_manifest("library"));
    project.write_file("macros/Cargo.toml", format_manifest("macros") + "[lib]\nproc-macro = true");
    for (path, text) in [
        ("probe.rs", include_str!("cache_differential/probe.rs")),
        ("build.rs", include_str!("cache_differential/build.rs")),
        ("library/build.rs", include_str!("cache_differential/build.rs")),
        ("src/main.rs", MAIN),
        ("included.txt", ""),
        ("library/src/lib.rs", LIBRARY),
        ("library/src/value.rs", r#"pub const VALUE: &str = "";"#),
        ("macros/src/lib.rs", MACROS),
        ("data/a/a", "1"),
        ("data/a/b.rs", "2"),
        ("data/b.rs", "3"),
        ("data/c.txt/c.txt", "4"),
    ] {
        project.write_file(path, text);
    }
    OBSERVERS.iter().for_each(|observer| write_probes(&project, observer, random));
    project.run_cargo(&["update"]);
    project.commit_all();
    project
}

fn choose_path(random: &mut Rng) -> String {
    Vec::from_iter((0..random.usize(1..=2)).map(|_| random.choice(NAMES).unwrap())).join("/")
}

fn write_probes(project: &Project, observer: &str, random: &mut Rng) {
    let operations = ["read", "stat", "lstat", "readlink", "list", "shell"];
    let probes = (0..4).map(|_| format!("{} {}\n", random.choice(operations).unwrap(), choose_path(random)));
    project.write_file(&format!("probes/{observer}"), probes.collect::<String>());
}

/// Removes whatever is at `path` or is a non-directory above it, and creates its parents.
fn clear_path(data_directory: &Path, relative_path: &str) -> PathBuf {
    let path = data_directory.join(relative_path);
    let _ = fs::remove_file(path.parent().unwrap());
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    path
}

/// Returns the kind of edit, or `None` if the chosen kind has nothing to apply to.
fn apply_random_edit(project: &Project, random: &mut Rng) -> Option<&'static str> {
    let data_directory = project.directory.join("data");
    let entries: Vec<_> =
        WalkDir::new(&data_directory).min_depth(1).sort_by_file_name().into_iter().flatten().collect();
    let entry = random.choice(&entries).map(|entry| entry.path());
    let file = random
        .choice(Vec::from_iter(entries.iter().filter(|entry| entry.file_type().is_file())))
        .map(|entry| entry.path());
    let (new_path, text) = (choose_path(random), random.u8(10..100).to_string());
    let kinds =
        ["create", "write", "append", "delete", "rename", "chmod", "link", "directory", "revert", "probes", "code"];
    let kind = random.choice(kinds).unwrap();
    match kind {
        "create" => fs::write(clear_path(&data_directory, &new_path), text).unwrap(),
        "write" => fs::write(file?, text).unwrap(),
        "append" => fs::write(file?, fs::read_to_string(file?).unwrap() + &text).unwrap(),
        "delete" => fs::remove_file(entry?).or_else(|_| fs::remove_dir_all(entry.unwrap())).unwrap(),
        "rename" => {
            fs::rename(entry?, project.get_external_path("moved")).unwrap();
            fs::rename(project.get_external_path("moved"), clear_path(&data_directory, &new_path)).unwrap();
        }
        "chmod" => {
            let mode = file?.metadata().unwrap().permissions().mode() ^ 0o111;
            fs::set_permissions(file?, fs::Permissions::from_mode(mode)).unwrap();
        }
        "link" => {
            // Retargets an existing link more often than it adds one.
            let existing = entries.iter().find(|entry| entry.path_is_symlink()).filter(|_| random.u8(..3) > 0);
            let link = existing
                .map_or(new_path, |link| link.path().strip_prefix(&data_directory).unwrap().display().to_string());
            let target = "../".repeat(link.matches('/').count()) + &choose_path(random);
            symlink(target, clear_path(&data_directory, &link)).unwrap();
        }
        "directory" => {
            let directory = clear_path(&data_directory, &new_path);
            fs::create_dir(&directory).unwrap();
            fs::write(directory.join(random.choice(NAMES).unwrap()), text).unwrap();
        }
        "revert" => {
            let commits = project.run_git(&["rev-list", "--max-count=4", "HEAD", "--", "data"]);
            project.commit_all();
            project.run_git(&["read-tree", "--reset", "-u", random.choice(Vec::from_iter(commits.lines())).unwrap()]);
        }
        "probes" => write_probes(project, random.choice(OBSERVERS).unwrap(), random),
        "code" if random.bool() => project.write_file("included.txt", text),
        _ => {
            let paths = ["library/src/value.rs", "library/src/value/mod.rs"];
            paths.iter().for_each(|path| drop(fs::remove_file(project.directory.join(path))));
            project.write_file(random.choice(paths).unwrap(), format!("pub const VALUE: &str = {text:?};"));
        }
    }
    Some(kind)
}

/// Returns the engine's hash, and whether Cargo ran.
fn build_engine(project: &Project, runtime: &str, cache: &str) -> (String, bool) {
    let output = run_command(
        project.create_command(&["build", "--no-smoke", "--runtime", runtime]).env("SHIPMATRIX_CACHE", cache),
    )
    .assert_exit_status(0);
    assert!(!output.stderr.contains("compiling again"), "{}", output.stderr);
    (project.read_matrix()["rows"][0]["engine"]["sha256"].to_string(), output.stderr.contains("compiling tiny"))
}

#[test]
fn warm_build_equals_cold_build_after_every_edit() {
    let get_setting = |name: &str, default: u64| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (step_count, seed) = (get_setting("SHIPMATRIX_TEST_STEPS", 12), get_setting("SHIPMATRIX_TEST_SEED", 1));
    let mut random = Rng::with_seed(seed);
    let project = create_project(&mut random);
    let runtimes = ["sandbox", select_other_runtime()];
    let buckets = [&IMAGE_BUCKETS[..], &["toolchain-v2"]].concat();
    let cache_owners = [(); 2].map(|()| Project::from_fixture("tiny"));
    let warm_caches = cache_owners.each_ref().map(|owner| owner.create_private_cache(&buckets));

    let (mut engines, mut edit_counts, mut hit_count) = (BTreeSet::new(), BTreeMap::new(), 0);
    let mut kind = "none";
    for step in 0..=step_count {
        let cold_cache = project.create_private_cache(&buckets);
        let (expected, was_compiled) = build_engine(&project, runtimes[step as usize % 2], &cold_cache);
        assert!(was_compiled);
        fs::remove_dir_all(cold_cache).unwrap();
        for (runtime, cache) in runtimes.iter().zip(&warm_caches) {
            let (actual, was_compiled) = build_engine(&project, runtime, cache);
            assert_eq!(actual, expected, "seed {seed}, step {step}, edit `{kind}`, runtime {runtime}");
            hit_count += usize::from(!was_compiled);
        }
        engines.insert(expected);
        *edit_counts.entry(kind).or_insert(0) += 1;
        println!("step {step}: {} distinct engines, {hit_count} cache hits, edits {edit_counts:?}", engines.len());
        if random.bool() {
            project.commit_all();
        }
        kind = std::iter::repeat_with(|| apply_random_edit(&project, &mut random)).flatten().next().unwrap();
    }
    assert!(engines.len() > 2 && hit_count > 0, "the edits must both change the engine and leave it unchanged");
}
