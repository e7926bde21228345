//! A run writes to a sibling of the release directory and swaps the two, so that no partial release is visible.

use super::replace::{Warnings, remove_abandoned_staging, replace_release};
use super::{RUN_DIRECTORY, STAGING_SUFFIX, find_web_site, is_signed, read_release_record};
use crate::events::Progress;
use crate::events::failure::Failure;
use shipmatrix_cache::files;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord, RowRecord, Status};
use shipmatrix_model::{Error, ErrorCode, Result, RowId};
use std::fs::File;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Staging {
    destination: PathBuf,
    may_replace_signed: bool,
    directory: TempDir,
    /// Distinguishes this directory from one that a killed run abandoned.
    _lock: Option<File>,
    warnings: Warnings,
}

impl Staging {
    /// Fails, before any work is done, if `destination` must not be replaced.
    pub fn new(destination: &Path, may_replace_signed: bool) -> Result<Self> {
        let destination = resolve_destination(destination)?;
        let parent = destination.parent().ok_or_else(|| create_conflict_error(&destination))?;
        let _parent_lock = lock_directory(parent);
        read_existing_release(&destination, may_replace_signed)?;
        let prefix = format!(".{}.", destination.file_name().unwrap_or_default().display());
        let mut warnings = Warnings::new();
        for entry in fs_err::read_dir(parent)?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_abandoned = || File::open(entry.path()).is_ok_and(|directory| directory.try_lock().is_ok());
            let unique_part = name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(STAGING_SUFFIX));
            if let Some(unique_part) = unique_part.filter(|_| is_abandoned()) {
                warnings.extend(remove_abandoned_staging(&entry.path(), unique_part, &destination)?);
            }
        }
        let hint = "the release is staged in the parent of its output directory; choose another --out";
        let directory = tempfile::Builder::new().prefix(&prefix).suffix(STAGING_SUFFIX).tempdir_in(parent);
        let directory = directory.map_err(|cause| Error::from_io("write in", parent)(cause).with_hint(hint))?;
        Ok(Self { _lock: lock_directory(directory.path()), destination, may_replace_signed, directory, warnings })
    }

    pub fn get_directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn get_destination(&self) -> &Path {
        &self.destination
    }

    pub fn get_row_directory(&self, row: &RowId) -> PathBuf {
        self.get_directory().join(RUN_DIRECTORY).join(row.as_str())
    }

    /// The path that a staged file will have after `commit`.
    pub fn to_final_path(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.get_directory()).map_or_else(|_| path.into(), |relative| self.destination.join(relative))
    }

    /// Reports `failure` immediately, and writes it to the row's failure.log.
    pub fn report_failure(&self, row: &RowId, failure: &Failure, progress: &Progress) {
        progress.report_failure(&self.write_failure_log(row, failure));
    }

    /// Returns the text of the log.
    pub fn write_failure_log(&self, row: &RowId, failure: &Failure) -> String {
        let text = failure.format_message(row, |log| self.to_final_path(log));
        // The text is also reported, and a full disk fails the release elsewhere.
        let _ = fs_err::write(self.get_row_directory(row).join("failure.log"), &*console::strip_ansi_codes(&text));
        text
    }

    /// Moves a row's artifacts out of its log directory. Those of a failed row stay there.
    pub fn move_artifacts(&self, record: &mut RowRecord) -> Result<()> {
        if record.status == Status::NotShipped && record.is_failure() {
            record.artifacts.clear();
        }
        for artifact in &record.artifacts {
            let staged_path = self.get_row_directory(&record.id).join(&artifact.path);
            fs_err::rename(staged_path, self.get_directory().join(&artifact.path))?;
        }
        if let Some((zip, site)) = find_web_site(record) {
            shipmatrix_export_core::unpack_artifact(&self.get_directory().join(zip), &self.get_directory().join(site))?;
        }
        Ok(())
    }

    /// Replaces the destination with the staged release.
    pub fn commit_release(self, release: &ReleaseRecord, progress: &Progress) -> Result<()> {
        let Self { destination, directory, mut warnings, .. } = self;
        let _parent_lock = lock_directory(destination.parent().expect("checked when staging began"));
        match read_existing_release(&destination, self.may_replace_signed)? {
            None => fs_err::rename(directory.path(), &destination)?,
            Some(previous) => {
                let keep_previous = previous.is_complete() && !release.is_complete();
                warnings.extend(replace_release(directory.path(), &destination, keep_previous)?);
            }
        }
        warnings.iter().for_each(|warning| progress.report_warning(warning));
        Ok(())
    }
}

/// Canonicalizes `directory`, which need not exist, and creates its parent.
fn resolve_destination(directory: &Path) -> Result<PathBuf> {
    if let Ok(canonical) = directory.canonicalize() {
        return Ok(canonical);
    }
    let absolute = std::path::absolute(directory).map_err(Error::from_io("resolve", directory))?;
    let (parent, name) = absolute.parent().zip(absolute.file_name()).ok_or_else(|| create_conflict_error(directory))?;
    fs_err::create_dir_all(parent)?;
    Ok(fs_err::canonicalize(parent)?.join(name))
}

/// `None` where the operating system or the file system cannot lock a directory.
fn lock_directory(directory: &Path) -> Option<File> {
    File::open(directory).ok().filter(|directory| directory.lock().is_ok())
}

fn create_conflict_error(path: &Path) -> Error {
    let message = format!("output path {} exists and is not a shipmatrix release", path.display());
    Error::input(ErrorCode::OutNotOurs, message).with_hint("move it, or pass a new or empty directory to --out")
}

/// The release in `directory`; `None` if the directory is missing or empty.
fn read_existing_release(directory: &Path, may_replace_signed: bool) -> Result<Option<ReleaseRecord>> {
    if files::is_missing_or_empty(directory) {
        return Ok(None);
    }
    let (_, release) =
        read_release_record(&directory.join(MATRIX_FILE)).map_err(|_| create_conflict_error(directory))?;
    if !may_replace_signed && is_signed(directory) {
        let message = format!("{} contains a signed release", directory.display());
        let hint = "build a new version, choose another --out, or pass --replace";
        return Err(Error::input(ErrorCode::ReleaseSigned, message).with_hint(hint));
    }
    Ok(Some(release))
}
