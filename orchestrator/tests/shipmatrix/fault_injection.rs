//! After any fault the last release is complete, no partial output is accepted, and the next run is correct.

use crate::support::*;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use std::{fs, thread};
use walkdir::WalkDir;

/// A project with a private cache, which tests may corrupt.
struct IsolatedProject {
    project: Project,
    cache: String,
}

impl IsolatedProject {
    fn new() -> Self {
        let project = Project::create_bare();
        Self { cache: project.create_private_cache(&[&IMAGE_BUCKETS[..], &["unpinned-v1"]].concat()), project }
    }

    fn create_command(&self, args: &[&str]) -> Command {
        let mut command = self.project.create_command(args);
        command.env("SHIPMATRIX_CACHE", &self.cache);
        command
    }

    fn build_and_hash(&self) -> BTreeMap<String, String> {
        run_command(&mut self.create_command(&["build"])).assert_exit_status(0);
        hash_release_files(self.project.get_release_directory())
    }

    fn set_program_output(&self, text: &str) {
        self.project.write_file("src/main.rs", format!(r#"fn main() {{ print!("{text}") }}"#));
    }

    /// Starts a build, and returns once its stderr contains `text`.
    fn spawn_until_output(&self, args: &[&str], text: &str) -> Child {
        // A shell's background job ignores Ctrl-C, and its children inherit that.
        let mut build = Command::new("env");
        build.args(["--default-signal=INT", SHIPMATRIX]).args(args).current_dir(&self.project.directory);
        build
            .env("SHIPMATRIX_CACHE", &self.cache)
            .env("SHIPMATRIX_RUNTIME", "sandbox")
            .env_remove("GITHUB_STEP_SUMMARY");
        let mut build = build.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(build.stderr.take().unwrap()).lines().map_while(Result::ok);
        assert!(lines.any(|line| line.contains(text)), "stderr of the build does not contain `{text}`");
        thread::spawn(move || lines.count());
        build
    }

    fn list_cache_files(&self) -> impl Iterator<Item = PathBuf> {
        WalkDir::new(&self.cache)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.into_path())
    }

    #[track_caller]
    fn assert_no_temporary_files(&self) {
        let list_file_names = |directory: &Path| {
            fs::read_dir(directory)
                .unwrap()
                .map(|entry| entry.unwrap().file_name().display().to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(list_file_names(&Path::new(&self.cache).join("tmp")), ["turn"]);
        assert_eq!(
            list_file_names(&self.project.directory.join("dist/release")).len(),
            2,
            "the release and .gitignore"
        );
        assert_eq!(self.list_cache_files().find(|file| file.to_string_lossy().contains("/.shipmatrix-")), None);
    }
}

#[test]
fn sigkill_at_100_points_leaves_a_complete_release() {
    let isolated = IsolatedProject::new();
    let program_outputs = ["one", "two"];
    let mut build_duration = Default::default();
    let releases = program_outputs.map(|text| {
        isolated.set_program_output(text);
        let start_time = Instant::now();
        let release = isolated.build_and_hash();
        build_duration = start_time.elapsed();
        release
    });
    for iteration in 0..100_u32 {
        let release_index = iteration as usize % 2;
        isolated.set_program_output(program_outputs[release_index]);
        // Forces a compile, so that the kill can interrupt one.
        fs::remove_dir_all(Path::new(&isolated.cache).join("engines-v2")).ok();
        let mut build =
            isolated.create_command(&["build"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(build_duration * (iteration * 37 % 100) / 100);
        build.kill().unwrap();
        build.wait().unwrap();
        assert!(
            releases.contains(&hash_release_files(isolated.project.get_release_directory())),
            "after kill {iteration}"
        );
        if iteration % 11 == 0 {
            assert_eq!(isolated.build_and_hash(), releases[release_index], "after kill {iteration}");
        }
    }
    isolated.assert_no_temporary_files();
}

#[test]
fn sigint_leaves_no_container_after_next_run() {
    let (isolated, runtime) = (IsolatedProject::new(), select_other_runtime());
    let expected = isolated.build_and_hash();
    let process_name = format!("sleeper{}", isolated.project.get_unique_name());
    let sleep_expression =
        format!(r#"std::process::Command::new("bash").args(["-c", "exec -a {process_name} sleep 600"]).status()"#);
    isolated.project.write_file("build.rs", format!("fn main() {{ {sleep_expression}.unwrap(); }}"));
    let is_sleeping = || {
        fs::read_dir("/proc").unwrap().flatten().any(|process| {
            fs::read(process.path().join("cmdline")).is_ok_and(|line| line.starts_with(process_name.as_bytes()))
        })
    };
    let mut build = isolated.spawn_until_output(&["build", "--runtime", runtime], "compiling");
    while !is_sleeping() {
        assert!(build.try_wait().unwrap().is_none());
        thread::sleep(std::time::Duration::from_millis(50));
    }
    run_command(Command::new("sh").args(["-c", &format!("kill -INT {}", build.id())])).assert_exit_status(0);
    assert!(!build.wait().unwrap().success());
    assert_eq!(hash_release_files(isolated.project.get_release_directory()), expected);

    isolated.project.remove_file("build.rs");
    run_command(&mut isolated.create_command(&["build", "--runtime", runtime])).assert_exit_status(0);
    assert_eq!(hash_release_files(isolated.project.get_release_directory()), expected);
    assert!(!is_sleeping());
    isolated.assert_no_temporary_files();
}

#[test]
fn full_disk_preserves_last_release() {
    let isolated = IsolatedProject::new();
    let expected = isolated.build_and_hash();
    let (disk, preserved_release) =
        (isolated.project.get_external_path("disk"), isolated.project.get_external_path("kept"));
    isolated.set_program_output("new");
    let script = r#"mkdir "$1"; mount -t tmpfs -o size=4m none "$1"; cp -r dist/release/1.0.0 "$1/out"
        cat /dev/zero >"$1/filler" || truncate -s -40K "$1/filler"
        "$0" build --runtime sandbox --out "$1/out" || status=$?
        if [ -d "$1/out.previous" ]; then cp -r "$1/out.previous" "$2"; else cp -r "$1/out" "$2"; fi; exit $status"#;
    let mut build = Command::new("unshare");
    build.args(["--map-root-user", "--mount", "sh", "-ec", script, SHIPMATRIX, &disk, &preserved_release]);
    let output = run_command(build.current_dir(&isolated.project.directory).env("SHIPMATRIX_CACHE", &isolated.cache))
        .assert_exit_status(1);
    assert!(output.stderr.lines().skip(1).any(|line| line.contains("No space left")), "{}", output.stderr);
    assert_eq!(hash_release_files(preserved_release), expected);
}

#[test]
fn corrupted_cache_gives_correct_output() {
    let isolated = IsolatedProject::new();
    let expected = isolated.build_and_hash();
    let cache_files: Vec<_> = isolated.list_cache_files().collect();
    assert!(!cache_files.is_empty(), "the build wrote no cache file");
    for file in cache_files {
        let mut bytes = fs::read(&file).unwrap();
        let middle_index = bytes.len() / 2;
        bytes.get_mut(middle_index).into_iter().for_each(|byte| *byte ^= 1);
        fs::write(file, bytes).unwrap();
    }
    assert_eq!(isolated.build_and_hash(), expected);
}

#[test]
fn pruning_preserves_running_build_and_unmanaged_files() {
    let isolated = IsolatedProject::new();
    let stale_entry = Path::new(&isolated.cache).join("engines-v2").join("0".repeat(64));
    let unmanaged_file = Path::new(&isolated.cache).join("photos-v2/holiday");
    for file in [&stale_entry, &unmanaged_file] {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::File::create(file).and_then(|file| file.set_len(9).and(file.set_modified(std::time::UNIX_EPOCH))).unwrap();
    }
    let expected = isolated.build_and_hash();
    fs::remove_dir_all(isolated.project.get_release_directory()).unwrap();
    let mut build = isolated.spawn_until_output(&["build"], "building");
    while build.try_wait().unwrap().is_none() {
        run_command(&mut isolated.create_command(&["cache", "prune", "--to", "0"])).assert_exit_status(0);
    }
    assert!(build.wait().unwrap().success());
    assert_eq!(hash_release_files(isolated.project.get_release_directory()), expected);
    assert_eq!(
        run_command(&mut isolated.create_command(&["cache", "prune", "--to", "0", "--json"]))
            .assert_exit_status(0)
            .parse_json()["size"],
        0
    );
    assert!(!stale_entry.exists() && unmanaged_file.exists());
}

#[test]
fn cache_is_pruned_to_size_limit() {
    let project = Project::create_bare();
    let entry = Path::new(&project.get_external_path("cache")).join("engines-v1").join("0".repeat(64));
    fs::create_dir_all(entry.parent().unwrap()).unwrap();
    fs::File::create(&entry)
        .and_then(|file| file.set_len(2_000_000).and(file.set_modified(std::time::UNIX_EPOCH)))
        .unwrap();
    let lock_with_cache_limit = |limit| {
        run_command(
            project
                .create_command(&["lock"])
                .env("SHIPMATRIX_CACHE", project.get_external_path("cache"))
                .env("SHIPMATRIX_CACHE_LIMIT", limit),
        )
    };
    lock_with_cache_limit("lots").assert_exit_status(2).assert_output_contains(&["SHIPMATRIX_CACHE_LIMIT"]);
    lock_with_cache_limit("1GB").assert_exit_status(0);
    assert!(entry.exists());
    lock_with_cache_limit("1MB").assert_exit_status(0);
    assert!(!entry.exists());
}
