//! Git on the host, with every setting that could run a program disabled.

use super::{ObjectFormat, ObjectId, run_with_input};
use shipmatrix_cache::files;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Debug, Clone)]
pub struct Git {
    /// The working directory. Output paths are relative to it, and limited to its descendants.
    directory: PathBuf,
    top: PathBuf,
    settings: Vec<(String, String)>,
    /// Whether the system's and the user's configuration and attributes are ignored.
    is_isolated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileMode {
    Regular { executable: bool },
    Symlink,
    Submodule,
}

/// The output of `git ls-files`, unparsed: one allocation for any number of entries.
pub struct Index(String);

pub struct IndexEntry<'a> {
    pub path: &'a str,
    pub mode: FileMode,
    /// Set by a sparse checkout on the files that it omits.
    pub has_skip_worktree: bool,
}

/// The output of `git ls-tree`, unparsed: one allocation for any number of entries.
#[derive(Debug)]
pub struct Tree(String);

pub struct TreeEntry<'a> {
    pub path: &'a str,
    pub mode: FileMode,
    pub id: ObjectId,
}

/// The attributes that are specified for one path, by name. A flag has the value `set` or `unset`.
pub type Attributes = BTreeMap<String, String>;

impl Index {
    pub fn iter(&self) -> impl Iterator<Item = IndexEntry<'_>> {
        self.0.split('\0').filter_map(|record| {
            let (fields, path) = record.split_once('\t')?;
            let mut fields = fields.split(' ');
            let has_skip_worktree = fields.next()?.eq_ignore_ascii_case("S");
            Some(IndexEntry { path, mode: FileMode::from_octal(fields.next()?), has_skip_worktree })
        })
    }
}

impl Tree {
    pub fn iter(&self) -> impl Iterator<Item = TreeEntry<'_>> {
        self.0.split('\0').filter_map(|record| {
            let (fields, path) = record.split_once('\t')?;
            let (mode, id) = (fields.split_once(' ')?.0, fields.rsplit_once(' ')?.1);
            Some(TreeEntry { path, mode: FileMode::from_octal(mode), id: ObjectId::from_hex(id)? })
        })
    }
}

impl FileMode {
    fn from_octal(octal: &str) -> Self {
        match octal {
            "120000" => Self::Symlink,
            "160000" => Self::Submodule,
            _ => Self::Regular { executable: octal == "100755" },
        }
    }
}

impl Git {
    fn new(directory: &Path, top: &Path) -> Self {
        let settings = [("core.fsmonitor", "false"), ("core.hooksPath", "/dev/null")];
        let settings = settings.map(|(key, value)| (key.into(), value.into())).into();
        Self { directory: directory.into(), top: top.into(), settings, is_isolated: false }
    }

    /// The repository that contains `directory`, if any.
    pub fn discover(directory: &Path) -> Option<Self> {
        let top = directory.ancestors().find(|ancestor| ancestor.join(".git").exists())?;
        let mut git = Self::new(directory, top);
        if have_same_owner(directory, &top.join(".git")) {
            // The user selected a directory of the same owner, and no program that the repository configures is run.
            git.settings.push(("safe.directory".into(), top.display().to_string()));
        }
        Some(git)
    }

    /// Writes a git directory whose HEAD is `commit`, with no history, no objects and no line ending conversion.
    pub fn write_git_directory(git_directory: &Path, commit: &str) -> Result<()> {
        let format = match ObjectFormat::from_id(commit) {
            ObjectFormat::Sha1 => "sha1",
            ObjectFormat::Sha256 => "sha256",
        };
        let core = "[core]\nrepositoryformatversion = 1\nautocrlf = false\neol = lf\nattributesFile =";
        let config = format!("{core}\n[extensions]\nobjectformat = {format}");
        for (name, text) in [("HEAD", commit), ("shallow", commit), ("config", &config), ("refs/.keep", "")] {
            files::write_atomically(&git_directory.join(name), format!("{text}\n"))?;
        }
        Ok(())
    }

    /// The top of the repository that contains `directory`, else that directory.
    pub fn find_top_level(directory: &Path) -> PathBuf {
        Self::discover(directory).map_or_else(|| directory.into(), |git| git.top)
    }

    pub fn get_top_level(&self) -> &Path {
        &self.top
    }

    /// The file that `core.excludesFile` names for `directory`, which need not be in a repository; else its default.
    pub fn find_excludes_file(directory: &Path) -> Option<PathBuf> {
        let git = Self::discover(directory).unwrap_or_else(|| Self::new(directory, directory));
        // The library reads the same settings, for a host that has no git.
        let configured = git.get_config("core.excludesFile", "path").map(|path| git.top.join(path));
        configured.or_else(ignore::gitignore::gitconfig_excludes_path)
    }

    /// The same repository, ignoring system and user configuration.
    pub fn into_isolated(self) -> Self {
        Self { is_isolated: true, ..self }
    }

    /// The same repository, with paths relative to its top.
    pub fn move_to_top(&self) -> Self {
        Self { directory: self.top.clone(), ..self.clone() }
    }

    fn build_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.directory).args(args);
        for inherited in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ATTR_SOURCE"] {
            command.env_remove(inherited);
        }
        command.env("GIT_WORK_TREE", &self.top).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_REPLACE_OBJECTS", "1");
        // The user's own GIT_CONFIG_KEY_<n> may name an excludes file; `settings` follow, and so take precedence.
        let mut first_index = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        if self.is_isolated {
            command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ATTR_NOSYSTEM", "1");
            command.env_remove("GIT_CONFIG_PARAMETERS");
            first_index = 0;
        }
        command.env("GIT_ALLOW_PROTOCOL", "none");
        command.env("GIT_CONFIG_COUNT", (first_index + self.settings.len()).to_string());
        for (index, (key, value)) in (first_index..).zip(&self.settings) {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        command
    }

    pub fn read_output(&self, args: &[&str]) -> Result<Vec<u8>> {
        run_with_input(&mut self.build_command(args), Stdio::null(), ErrorCode::GitFailed)
    }

    /// The input goes through a temporary file: a pipe would deadlock once git's output filled its own.
    fn run_with_input(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        let write_input = || -> std::io::Result<_> {
            let mut file = tempfile::tempfile()?;
            file.write_all(input.as_bytes())?;
            file.rewind().map(|()| file)
        };
        let input_file = write_input().map_err(|cause| Error::from_io("write in", std::env::temp_dir())(cause))?;
        run_with_input(&mut self.build_command(args), input_file.into(), ErrorCode::GitFailed)
    }

    pub fn read_line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.read_output(args)?).trim_end().into())
    }

    /// The output of a command that was given `-z`. A record that is not UTF-8 is an error.
    fn read_utf8_output(&self, args: &[&str]) -> Result<String> {
        String::from_utf8(self.read_output(args)?).map_err(|error| {
            let mut records = error.as_bytes().split(|byte| *byte == 0);
            let name = String::from_utf8_lossy(records.find(|record| str::from_utf8(record).is_err()).unwrap_or(&[]));
            Error::input(ErrorCode::BadFileName, format!("{name} is not a UTF-8 name"))
        })
    }

    /// The records of a command that was given `-z`.
    pub fn read_records(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.read_utf8_output(args)?.split('\0').filter(|record| !record.is_empty()).map(String::from).collect())
    }

    /// `None` for an unknown `revision`, and for HEAD before the first commit.
    pub fn resolve_commit(&self, revision: &str) -> Option<String> {
        self.read_line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .ok()
    }

    /// A configuration value, converted to `value_type`: `bool`, `path` or `bool-or-str`.
    pub fn get_config(&self, key: &str, value_type: &str) -> Option<String> {
        self.read_line(&["config", &format!("--type={value_type}"), "--get", key]).ok()
    }

    pub fn read_index(&self) -> Result<Index> {
        self.read_utf8_output(&["ls-files", "-z", "--stage", "-v"]).map(Index)
    }

    pub fn list_tree(&self, commit: &str) -> Result<Tree> {
        let output = self.read_output(&["ls-tree", "-r", "-z", commit])?;
        // A name that is not UTF-8 matches no source file, which is the right result.
        Ok(Tree(String::from_utf8(output).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())))
    }

    /// Untracked files that the repository does not ignore. A nested repository is listed as `directory/`.
    pub fn list_untracked_paths(&self) -> Result<Vec<String>> {
        self.read_records(&["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// The attributes of each of `paths` that has any. With an empty work tree they come from the index.
    pub fn read_attributes(&self, paths: &[&str]) -> Result<BTreeMap<String, Attributes>> {
        let output = self.run_with_input(&["check-attr", "-z", "--stdin", "--all"], &paths.join("\0"))?;
        let output = String::from_utf8_lossy(&output);
        let mut fields = output.split('\0');
        let mut attributes = BTreeMap::<_, Attributes>::new();
        while let (Some(path), Some(name), Some(value)) = (fields.next(), fields.next(), fields.next()) {
            attributes.entry(path.into()).or_default().insert(name.into(), value.into());
        }
        Ok(attributes)
    }

    /// The blob id that `git add` would store for each of `paths`, with every conversion except filters.
    pub fn hash_objects(&self, paths: &[&str]) -> Result<Vec<ObjectId>> {
        let quote_path =
            |path: &&str| format!("\"{}\"\n", path.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
        let input: String = paths.iter().map(quote_path).collect();
        let output = self.disable_filters().run_with_input(&["hash-object", "--stdin-paths"], &input)?;
        Ok(String::from_utf8_lossy(&output).lines().filter_map(ObjectId::from_hex).collect())
    }

    /// Writes `paths` from the index to the work tree.
    pub fn check_out_paths(&self, paths: &[&str]) -> Result<()> {
        self.run_with_input(&["checkout-index", "--force", "-z", "--stdin"], &paths.join("\0")).map(drop)
    }

    /// Filters are commands that the repository configures, so none may run.
    fn disable_filters(&self) -> Self {
        let mut git = self.clone();
        // `git config` exits 1 when nothing matches.
        for key in self.read_records(&["config", "-z", "--name-only", "--get-regexp", r"^filter\."]).unwrap_or_default()
        {
            let value = if key.ends_with(".required") { "false" } else { "" };
            git.settings.push((key, value.into()));
        }
        git
    }
}

#[cfg(unix)]
fn have_same_owner(first: &Path, second: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((first.metadata(), second.metadata()), (Ok(first), Ok(second)) if first.uid() == second.uid())
}

#[cfg(not(unix))]
fn have_same_owner(_: &Path, _: &Path) -> bool {
    false
}
