//! Selects the files that a recipe references: the payload, and single files such as the icon.

use super::SourceListing;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use shipmatrix_model::paths::{get_relative_path, join_relative_path};
use shipmatrix_model::recipe::Payload;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::BTreeMap;
use std::path::Path;
use walkdir::WalkDir;

/// Metadata files of file managers and version control, which are never payload.
const METADATA_FILES: [&str; 9] =
    [".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".directory", ".gitkeep", ".gitignore", ".gitattributes", ".git"];

/// Files that projects commit so that git keeps an otherwise empty directory.
const DIRECTORY_MARKERS: [&str; 2] = [".gitkeep", ".gitignore"];

/// Source paths by payload path. The two differ by the project's prefix, and below a symlink.
pub type SelectedFiles = BTreeMap<String, String>;

/// Directories, files or globs; a directory matches all of its descendants.
pub struct PathPatterns(GlobSet);

impl PathPatterns {
    pub fn new(patterns: &[String]) -> Result<Self> {
        Self::compile_globs(patterns, false)
    }

    fn compile_globs(patterns: &[String], ignore_case: bool) -> Result<Self> {
        let to_error = |cause: globset::Error| Error::input(ErrorCode::BadRecipe, cause.to_string());
        let mut set = GlobSetBuilder::new();
        for pattern in patterns.iter().map(|pattern| join_relative_path("", pattern)) {
            // The escaped form matches a directory whose name has brackets.
            for glob in [globset::escape(&pattern), pattern] {
                for glob in [join_relative_path(&glob, "**"), glob] {
                    let glob = GlobBuilder::new(&glob).literal_separator(true).case_insensitive(ignore_case).build();
                    set.add(glob.map_err(to_error)?);
                }
            }
        }
        set.build().map(Self).map_err(to_error)
    }

    pub fn is_match(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

impl SourceListing {
    /// Returns the payload's files, and the directories that must exist even if empty. Ignored files that
    /// `allow-ignored` matches are added to the source.
    pub fn select_payload(&mut self, payload: &Payload) -> Result<(SelectedFiles, Vec<String>)> {
        let project = self.root.join(&self.project);
        let metadata_globs = METADATA_FILES.iter().map(|glob| format!("**/{glob}"));
        let excluded = PathPatterns::new(&metadata_globs.chain(payload.exclude.iter().cloned()).collect::<Vec<_>>())?;
        let allowed = PathPatterns::new(&payload.allow_ignored)?;
        let mut selected = SelectedFiles::new();
        let (mut ignored, mut required_directories) = (Vec::new(), Vec::new());
        for pattern in &payload.include {
            let (matched_files, directories) = self.find_matches(&project, pattern, &excluded)?;
            if matched_files.is_empty() && directories.is_empty() {
                return Err(self.create_empty_include_error(pattern)?);
            }
            required_directories.extend(directories);
            for (path, source_path) in matched_files {
                let is_below_symlink = source_path != join_relative_path(&self.project, &path);
                let links = if is_below_symlink { self.list_followed_links(&project.join(&path))? } else { Vec::new() };
                if allowed.is_match(&path) {
                    links.into_iter().chain([source_path.clone()]).for_each(|path| self.add_required_path(path));
                } else if !links.iter().chain([&source_path]).all(|path| self.paths.contains(path)) {
                    ignored.push(path.clone());
                }
                selected.insert(path, source_path);
            }
        }
        if ignored.is_empty() {
            return Ok((selected, required_directories));
        }
        let message = format!("the payload contains files that git ignores:{}", crate::events::format_list(&ignored));
        Err(Error::input(ErrorCode::IgnoredInPayload, message)
            .with_hint("exclude them with `[payload] exclude`, or ship them with `[payload] allow-ignored`"))
    }

    /// Adds the file `path`, the value of the recipe's `key`, to the source. Returns its source path.
    pub fn select_file(&mut self, key: &str, path: &str) -> Result<String> {
        let disk_path = self.root.join(&self.project).join(path);
        if !disk_path.is_file() {
            let message = format!("{key} names {path}, which is not a file of the project");
            return Err(Error::input(ErrorCode::MissingFile, message));
        }
        let source_path = self.resolve_source_path(&disk_path, path)?;
        self.list_followed_links(&disk_path)?
            .into_iter()
            .chain([source_path.clone()])
            .for_each(|path| self.add_required_path(path));
        Ok(source_path)
    }

    fn find_matches(
        &self,
        project: &Path,
        pattern: &str,
        excluded: &PathPatterns,
    ) -> Result<(SelectedFiles, Vec<String>)> {
        let included = PathPatterns::new(&[pattern.into()])?;
        let literal_components = pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
        let literal_prefix = join_relative_path("", &literal_components.collect::<Vec<_>>().join("/"));
        let start = project.join(&literal_prefix);
        if start.symlink_metadata().is_err() {
            return Ok(Default::default());
        }
        let (mut matched_files, mut required_directories) = (SelectedFiles::new(), Vec::new());
        // The depth of the outermost symlink being followed, below which each path must be canonicalized.
        let mut symlink_depth = (start.canonicalize().ok().as_ref() != Some(&start)).then_some(0);
        let mut walk = WalkDir::new(&start).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(cause) => match cause.path().map(|path| get_relative_path(path, project)).transpose()? {
                    Some(path) if excluded.is_match(&path) || !included.is_match(&path) => continue,
                    _ => Err(Error::input(ErrorCode::BadPayloadLink, format!("cannot follow the payload: {cause}")))?,
                },
            };
            let path = get_relative_path(entry.path(), project)?;
            symlink_depth = symlink_depth.filter(|depth| *depth < entry.depth() || *depth == 0);
            symlink_depth = symlink_depth.or(entry.path_is_symlink().then_some(entry.depth()));
            let get_source_path = || match symlink_depth {
                Some(_) => self.resolve_source_path(entry.path(), &path),
                None => Ok(join_relative_path(&self.project, &path)),
            };
            if entry.file_type().is_dir() {
                if excluded.is_match(&path)
                    || entry.depth() > 0 && self.is_output(entry.path()) && !self.has_files_in(&path)
                {
                    walk.skip_current_dir();
                } else if included.is_match(&path)
                    && !path.is_empty()
                    && self.is_required_directory(&get_source_path()?)
                {
                    required_directories.push(path);
                }
            } else if entry.file_type().is_file() && included.is_match(&path) && !excluded.is_match(&path) {
                let source_path = get_source_path()?;
                matched_files.insert(path, source_path);
            }
        }
        Ok((matched_files, required_directories))
    }

    /// Whether the directory `source_path` has a marker file or, outside git, is empty. An empty directory in a
    /// work tree is in no commit, so a clean release cannot contain it.
    fn is_required_directory(&self, source_path: &str) -> bool {
        let is_empty = || self.root.join(source_path).read_dir().is_ok_and(|mut children| children.next().is_none());
        DIRECTORY_MARKERS.iter().any(|marker| self.paths.contains(&join_relative_path(source_path, marker)))
            || self.commit.is_none() && is_empty()
    }

    /// Whether the source has a file below `directory`, which is relative to the recipe's.
    fn has_files_in(&self, directory: &str) -> bool {
        let prefix = join_relative_path(&self.project, directory) + "/";
        self.paths.range(prefix.clone()..).next().is_some_and(|path| path.starts_with(&prefix))
    }

    /// The source path of each symlink that resolving `disk_path` follows. A checkout needs them too.
    fn list_followed_links(&self, disk_path: &Path) -> Result<Vec<String>> {
        let (mut links, mut pending) = (Vec::new(), vec![disk_path.to_owned()]);
        while let Some(path) = pending.pop() {
            for link in path.ancestors().filter(|ancestor| ancestor.is_symlink()) {
                let parent = fs_err::canonicalize(link.parent().unwrap_or(link))?;
                let source_path = get_relative_path(&parent.join(link.file_name().unwrap_or_default()), &self.root)?;
                if parent.starts_with(&self.root) && !links.contains(&source_path) {
                    links.push(source_path);
                    pending.push(parent.join(fs_err::read_link(link)?));
                }
            }
        }
        Ok(links)
    }

    fn resolve_source_path(&self, disk_path: &Path, path: &str) -> Result<String> {
        let real_path = fs_err::canonicalize(disk_path)?;
        if !real_path.starts_with(&self.root) {
            let message = format!("{path} is a symlink to {}, outside the project", real_path.display());
            let hint = "copy its target into the project, or exclude it";
            return Err(Error::input(ErrorCode::BadPayloadLink, message).with_hint(hint));
        }
        get_relative_path(&real_path, &self.root)
    }

    fn create_empty_include_error(&self, pattern: &str) -> Result<Error> {
        let globs = [join_relative_path(&globset::escape(&self.project), pattern)];
        let (case_insensitive, case_sensitive) =
            (PathPatterns::compile_globs(&globs, true)?, PathPatterns::new(&globs)?);
        let hint = match self.paths.iter().find(|path| case_insensitive.is_match(path)) {
            Some(path) if case_sensitive.is_match(path) => format!("it would match {path}, but that file is excluded"),
            Some(path) => format!("it matches {path} in another letter case; use the case on disk"),
            None => "paths are relative to the directory of shipmatrix.toml".into(),
        };
        let message = format!("[payload] include has `{pattern}`, which matches no file");
        Ok(Error::input(ErrorCode::EmptyInclude, message).with_hint(hint))
    }
}
