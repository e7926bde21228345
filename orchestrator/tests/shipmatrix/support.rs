//! Temporary projects and command helpers. Projects share the user's cache, so each image is built once.

use serde_json::Value;
use shipmatrix_containers::{Runtime, RuntimeChoice, Store, open_user_cache, report_skipped_check};
use shipmatrix_model::LayerPins;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const SHIPMATRIX: &str = env!("CARGO_BIN_EXE_shipmatrix");

/// Cache buckets that are slow to populate and contain no project data.
pub const IMAGE_BUCKETS: [&str; 4] = ["packages-v1", "layers-v1", "roots-v1", "clients-v1"];
pub const DESKTOP_ROWS: [&str; 4] =
    ["--row=linux-x86_64", "--row=linux-aarch64", "--row=windows-x86_64", "--row=macos"];
/// The result of `list_row_statuses` for a successful build of `DESKTOP_ROWS`.
pub const DESKTOP_STATUSES: [&str; 4] =
    ["linux-x86_64 SHIPPED", "linux-aarch64 SHIPPED", "windows-x86_64 SHIPPED", "macos BUILT-NOT-RUN needs-mac"];

/// A git repository in a temporary directory.
pub struct Project {
    /// Contains the repository as `project`; tests write their outputs next to it.
    pub temp_directory: TempDir,
    /// The directory that contains shipmatrix.toml.
    pub directory: PathBuf,
}

pub struct CommandOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Creates a `shipmatrix` command that uses the sandbox runtime unless `args` has `--runtime`.
pub fn create_shipmatrix_command<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new(SHIPMATRIX);
    command.args(args).env("SHIPMATRIX_RUNTIME", "sandbox").env_remove("GITHUB_STEP_SUMMARY");
    command
}

/// Returns `docker`, or reports the test as incomplete and returns `sandbox` if no engine is available.
pub fn select_other_runtime() -> &'static str {
    let Err(error) = Runtime::from_choice(RuntimeChoice::Docker, &open_user_store()) else { return "docker" };
    report_skipped_check(&format!("with an engine: {error}"));
    "sandbox"
}

pub fn open_user_store() -> Store {
    Store::new(open_user_cache().unwrap(), |_| {})
}

/// Returns the value of `PATH` with `directory` as its first entry.
pub fn prepend_to_path(directory: impl std::fmt::Display) -> String {
    format!("{directory}:{}", std::env::var("PATH").unwrap())
}

pub fn run_command(command: &mut Command) -> CommandOutput {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let decode_output = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    CommandOutput {
        status: output.status.code().unwrap_or(-1),
        stdout: decode_output(&output.stdout),
        stderr: decode_output(&output.stderr),
    }
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_exit_status(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that each of `substrings` occurs in stdout or stderr.
    #[track_caller]
    pub fn assert_output_contains(self, substrings: &[&str]) -> Self {
        let combined_output = format!("{}\n{}", self.stdout, self.stderr);
        for text in substrings {
            assert!(combined_output.contains(text), "`{text}` is not in:\n{combined_output}");
        }
        self
    }

    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

pub fn copy_directory(from: &Path, to: &Path) {
    let is_source =
        |entry: &walkdir::DirEntry| !["target", ".git", "dist"].iter().any(|name| entry.file_name() == *name);
    for entry in WalkDir::new(from).min_depth(1).into_iter().filter_entry(is_source).map(Result::unwrap) {
        let destination = to.join(entry.path().strip_prefix(from).unwrap());
        if !entry.file_type().is_dir() {
            fs::create_dir_all(destination.parent().unwrap()).unwrap();
            fs::copy(entry.path(), destination).unwrap();
        }
    }
}

impl Project {
    /// A committed, unmodified copy of `fixtures/<name>`.
    pub fn from_fixture(name: &str) -> Self {
        Self::copy_repository(&get_repository_root().join("fixtures").join(name), "")
    }

    /// `fixtures/tiny`: version 1.0.0, one asset, a self-test and the `linux-x86_64` row. It builds in a second.
    /// `recipe` is merged over its own; the result is locked and committed.
    pub fn create_tiny(recipe: &str) -> Self {
        let project = Self::from_fixture("tiny");
        project.configure_recipe(recipe);
        project
    }

    /// The tiny project with an empty `main` and no asset, so that it needs no launcher.
    pub fn create_bare() -> Self {
        let project = Self::from_fixture("tiny");
        fs::remove_dir_all(project.directory.join("assets")).unwrap();
        project.write_file("src/main.rs", "fn main() {}");
        project.configure_recipe("[smoke]\nkind = 'command'");
        project
    }

    /// `fixtures/game`, with the crates that it depends on.
    pub fn create_game(recipe: &str) -> Self {
        let project = Self::copy_repository(get_repository_root(), "fixtures/game");
        project.configure_recipe(recipe);
        project
    }

    fn copy_repository(source: &Path, project_path: &str) -> Self {
        let temp_directory = tempfile::tempdir().unwrap();
        let root = temp_directory.path().canonicalize().unwrap().join("project");
        copy_directory(source, &root);
        run_command(Command::new("git").args(["init", "--quiet"]).current_dir(&root)).assert_exit_status(0);
        let project = Self { directory: root.join(project_path).components().collect(), temp_directory };
        project.commit_all();
        project
    }

    /// Merges `recipe` over the project's own, locks it and commits.
    pub fn configure_recipe(&self, recipe: &str) {
        fn merge_tables(base: &mut toml::Table, overrides: toml::Table) {
            for (key, value) in overrides {
                match (base.get_mut(&key), value) {
                    (Some(toml::Value::Table(base)), toml::Value::Table(overrides)) => merge_tables(base, overrides),
                    (_, value) => drop(base.insert(key, value)),
                }
            }
        }
        let mut merged =
            fs::read_to_string(self.directory.join("shipmatrix.toml")).unwrap_or_default().parse().unwrap();
        merge_tables(&mut merged, recipe.parse().unwrap());
        self.write_file("shipmatrix.toml", merged.to_string());
        self.run_shipmatrix(&["lock"]).assert_exit_status(0);
        self.commit_all();
    }

    pub fn write_file(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.directory.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.directory.join(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    pub fn append_to_file(&self, path: &str, text: &str) {
        self.write_file(path, self.read_file(path) + text);
    }

    #[track_caller]
    pub fn replace_in_file(&self, path: &str, pattern: &str, replacement: &str) {
        let text = self.read_file(path);
        assert!(text.contains(pattern), "{path} does not contain `{pattern}`");
        self.write_file(path, text.replace(pattern, replacement));
    }

    pub fn remove_file(&self, path: &str) {
        fs::remove_file(self.directory.join(path)).unwrap();
    }

    /// A string that differs between projects and between test runs, for forcing cache misses.
    pub fn get_unique_name(&self) -> String {
        self.temp_directory.path().file_name().unwrap().display().to_string()
    }

    pub fn read_locked_layers(&self) -> Vec<LayerPins> {
        shipmatrix_recipes::read_lock(&self.directory).unwrap().unwrap().layers
    }

    /// The self-test digest of the first row in MATRIX.json.
    #[track_caller]
    pub fn read_smoke_digest(&self) -> String {
        self.read_matrix()["rows"][0]["smoke"]["digest"].as_str().unwrap().into()
    }

    /// Makes the tiny program run `code` at startup. `state: &mut String` becomes its output and its digest.
    pub fn patch_source(&self, code: &str) {
        self.write_file(
            "src/patch.rs",
            format!("#![allow(unused)]\npub fn apply(state: &mut String) {{\n{code}\n}}\n"),
        );
    }

    pub fn run_git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.directory).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]);
        run_command(git.args(args)).assert_exit_status(0).stdout.trim().into()
    }

    pub fn run_cargo(&self, args: &[&str]) {
        run_command(Command::new("cargo").args(args).current_dir(&self.directory)).assert_exit_status(0);
    }

    pub fn add_git_dependency(&self, package: &str, repository: &Project) {
        self.run_cargo(&["add", package, "--git", &format!("file://{}", repository.directory.display())]);
    }

    pub fn commit_all(&self) -> String {
        self.run_git(&["add", "--all", ":/"]);
        self.run_git(&["commit", "--quiet", "--allow-empty", "--message=Change"]);
        self.run_git(&["rev-parse", "HEAD"])
    }

    pub fn create_command(&self, args: &[&str]) -> Command {
        let mut command = create_shipmatrix_command(args);
        command.current_dir(&self.directory);
        command
    }

    pub fn run_shipmatrix(&self, args: &[&str]) -> CommandOutput {
        run_command(&mut self.create_command(args))
    }

    /// Runs `build`, asserts that it succeeds, and returns MATRIX.json.
    #[track_caller]
    pub fn build_release(&self, args: &[&str]) -> Value {
        self.run_shipmatrix(&[&["build"], args].concat()).assert_exit_status(0);
        self.read_matrix()
    }

    /// The default release directory for the version in Cargo.toml.
    pub fn get_release_directory(&self) -> PathBuf {
        let manifest: toml::Table = self.read_file("Cargo.toml").parse().unwrap();
        self.directory.join("dist/release").join(manifest["package"]["version"].as_str().unwrap())
    }

    pub fn read_matrix(&self) -> Value {
        read_matrix(self.get_release_directory())
    }

    /// Creates a cache whose `shared_buckets` are symlinks into the user's cache; other buckets start empty.
    pub fn create_private_cache(&self, shared_buckets: &[&str]) -> String {
        let (directory, shared_cache) = (self.get_external_path("cache"), open_user_cache().unwrap());
        fs::create_dir(&directory).unwrap();
        for bucket in shared_buckets.iter().chain(&["locks"]) {
            fs::create_dir_all(shared_cache.get_root().join(bucket)).unwrap();
            std::os::unix::fs::symlink(shared_cache.get_root().join(bucket), Path::new(&directory).join(bucket))
                .unwrap();
        }
        directory
    }

    /// A path outside the repository.
    pub fn get_external_path(&self, name: &str) -> String {
        self.temp_directory.path().canonicalize().unwrap().join(name).display().to_string()
    }
}

pub fn read_matrix(release: impl AsRef<Path>) -> Value {
    read_json(release.as_ref().join("MATRIX.json"))
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[track_caller]
pub fn find_row<'a>(matrix: &'a Value, id: &str) -> &'a Value {
    matrix["rows"].as_array().unwrap().iter().find(|row| row["id"] == id).unwrap_or_else(|| panic!("no row {id}"))
}

pub fn list_artifact_kinds<'a>(matrix: &'a Value, id: &str) -> Vec<&'a str> {
    find_row(matrix, id)["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|artifact| artifact["kind"].as_str().unwrap())
        .collect()
}

/// Formats each row as `<id> <status>`, followed by its reason code if it has one.
pub fn list_row_statuses(matrix: &Value) -> Vec<String> {
    let format_row = |row: &Value| {
        let fields = [&row["id"], &row["status"], &row["reason"]["code"]];
        fields.iter().filter_map(|field| field.as_str()).collect::<Vec<_>>().join(" ")
    };
    matrix["rows"].as_array().unwrap().iter().map(format_row).collect()
}

/// Hashes the reproducible files of `release`: all except those in `run/`.
#[track_caller]
pub fn hash_release_files(release: impl AsRef<Path>) -> BTreeMap<String, String> {
    let files = fs::read_dir(release).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let compute_hash = |path: &Path| shipmatrix_cache::files::hash_file(path).unwrap().0.to_string();
    let digests: BTreeMap<_, _> =
        files.map(|path| (path.file_name().unwrap().display().to_string(), compute_hash(&path))).collect();
    // Two empty directories would compare equal.
    assert!(!digests.is_empty(), "the release directory contains no file");
    digests
}
