//! Git's ignore rules for a directory that git does not list: one outside any repository, or one that git ignores.

use crate::host::Git;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use shipmatrix_cache::files;
use shipmatrix_model::text::normalize_text;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const IGNORE_FILE: &str = ".gitignore";

pub struct IgnoreRules {
    root: PathBuf,
    /// The rules from above `root`, highest precedence first.
    inherited: Vec<Gitignore>,
    /// The `.gitignore` of each directory in `root` that has been visited.
    by_directory: HashMap<PathBuf, Gitignore>,
}

impl IgnoreRules {
    pub fn load_for_directory(root: &Path) -> Result<Self> {
        let git = Git::discover(root);
        let top = git.as_ref().map(Git::get_top_level);
        let ancestors = root.ancestors().skip(1).take_while(|ancestor| top.is_none_or(|top| ancestor.starts_with(top)));
        let mut sources: Vec<_> = ancestors.map(|ancestor| (ancestor.join(IGNORE_FILE), ancestor)).collect();
        if let Some(git) = &git {
            let path = git.read_line(&["rev-parse", "--path-format=absolute", "--git-path", "info/exclude"])?;
            sources.push((path.into(), git.get_top_level()));
        }
        sources.extend(Git::find_excludes_file(root).map(|file| (file, top.unwrap_or(root))));

        let mut inherited = Vec::new();
        for (file, base) in sources {
            // The user selected `root`, so a pattern such as `*` or `build/**` that matches all of it does not apply.
            let covers_root = |line: &&str| {
                let any_child = root.join("\u{1}");
                build_matcher(base, [*line])
                    .is_ok_and(|rule| rule.matched_path_or_any_parents(any_child, false).is_ignore())
            };
            inherited.push(build_matcher(base, read_patterns(&file)?.lines().filter(|line| !covers_root(line)))?);
        }
        Ok(Self { root: root.into(), inherited, by_directory: HashMap::new() })
    }

    /// Whether a rule matches `path` itself. The caller does not descend into ignored list_directories.
    pub fn is_ignored(&mut self, path: &Path, is_directory: bool) -> Result<bool> {
        let list_directories = || path.ancestors().skip(1).take_while(|directory| directory.starts_with(&self.root));
        for directory in list_directories() {
            if !self.by_directory.contains_key(directory) {
                let matcher = build_matcher(directory, read_patterns(&directory.join(IGNORE_FILE))?.lines())?;
                self.by_directory.insert(directory.into(), matcher);
            }
        }
        let matchers = list_directories().map(|directory| &self.by_directory[directory]).chain(&self.inherited);
        let decision = matchers.map(|matcher| matcher.matched(path, is_directory)).find(|result| !result.is_none());
        Ok(decision.is_some_and(|result| result.is_ignore()))
    }

    pub fn is_ignored_with_parents(&mut self, file: &Path) -> Result<bool> {
        for path in file.ancestors() {
            if path == self.root {
                break;
            } else if self.is_ignored(path, path != file)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn read_patterns(file: &Path) -> Result<String> {
    if file.is_file() { files::read_lossy(file).map(|text| normalize_text(&text)) } else { Ok(String::new()) }
}

fn build_matcher<'a>(base: &Path, lines: impl IntoIterator<Item = &'a str>) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(base);
    for line in lines {
        // As in git, an invalid pattern matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().map_err(|cause| {
        Error::input(ErrorCode::Unreadable, format!("cannot use the ignore rules of {}: {cause}", base.display()))
    })
}
