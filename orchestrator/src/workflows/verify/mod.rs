//! Verifies a release offline, from its files alone.

mod artifacts;
mod claims;
mod diff;
mod directory;
mod documents;
mod fields;
mod gates;
mod recipe;
mod signatures;
mod smoke_reports;
#[cfg(test)]
mod tests;

pub use artifacts::{is_public, is_withheld};
pub use diff::{compare_paths, is_release};
pub use fields::list_differing_fields;
pub use gates::compare_gates;

use crate::events;
use crate::release_directory::read_release_record;
use crate::release_directory::signature::PublicKey;
use serde::Serialize;
use shipmatrix_export_core::PackedFile;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{Error, ErrorCode, Result, Row};
use shipmatrix_recipes::expand_rows;
use std::path::{Path, PathBuf};
use std::{fmt, thread};

/// Requirements in addition to the integrity checks.
#[derive(Default)]
pub struct VerifyOptions<'a> {
    pub key: Option<&'a PublicKey>,
    /// The release that this one updates.
    pub previous: Option<&'a Path>,
}

pub struct VerificationReport {
    pub directory: PathBuf,
    pub matrix: ReleaseRecord,
    /// The bytes that `matrix` was read from.
    pub json: Vec<u8>,
    /// The key that verifies the signatures. Without `key` it is the release's own, and does not identify the signer.
    pub signer: Option<PublicKey>,
    /// The payload files that are small enough to be a key.
    pub small_files: Vec<PackedFile>,
    pub faults: Vec<Fault>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Fault {
    pub check: Check,
    /// A file or a row.
    pub subject: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Files,
    Hashes,
    Payloads,
    Gates,
    Parity,
    Claims,
    Signature,
    Update,
}

impl Check {
    /// `subject` and `message` form one sentence.
    fn create_fault(self, subject: impl ToString, message: impl Into<String>) -> Fault {
        Fault { check: self, subject: subject.to_string(), message: message.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.subject, self.message)
    }
}

/// Runs every check. An error means that there is no matrix to check against, or that an archive exceeds a limit.
pub fn verify_release(release: &Path, options: &VerifyOptions) -> Result<VerificationReport> {
    let (directory, matrix, json) = read_signed_record(release)?;
    let mut faults = directory::check_directory(&directory, &matrix, &json)?;
    let rows = expand_rows(&matrix.recipe);
    faults.extend(check_expanded_claims(&matrix, &rows));
    let rows = rows.unwrap_or_default();
    let (small_files, document_faults) = thread::scope(|scope| {
        let documents = scope.spawn(|| documents::check_documents(&directory, &matrix, &json, &rows));
        faults.extend(smoke_reports::check_smoke_reports(&directory, &matrix));
        (
            artifacts::check_artifacts(&directory, &matrix, &rows, &mut faults),
            documents.join().expect("parsing does not panic"),
        )
    });
    let small_files = small_files?;
    faults.extend(document_faults);
    let signer = signatures::check_signatures(&directory, &matrix, &json, options.key, &mut faults);
    if let Some(previous) = options.previous {
        faults.extend(signatures::check_update(&matrix, signer.as_ref(), previous)?);
    }
    faults.sort();
    faults.dedup();
    Ok(VerificationReport { directory, matrix, json, signer, small_files, faults })
}

/// The contradictions inside MATRIX.json, which need no other file.
pub fn check_claims(matrix: &ReleaseRecord) -> Vec<Fault> {
    check_expanded_claims(matrix, &expand_rows(&matrix.recipe))
}

fn check_expanded_claims(matrix: &ReleaseRecord, rows: &Result<Vec<Row>>) -> Vec<Fault> {
    match rows {
        Ok(rows) => claims::check_record_claims(matrix, rows),
        Err(cause) => {
            vec![Check::Claims.create_fault(MATRIX_FILE, format!("has a recipe that cannot be used: {cause}"))]
        }
    }
}

/// The release, if it passes every check: for commands that then use it.
pub fn open_verified_release(release: &Path) -> Result<VerificationReport> {
    verify_release(release, &VerifyOptions::default())?.require_success()
}

impl VerificationReport {
    pub fn require_success(self) -> Result<Self> {
        if self.faults.is_empty() {
            return Ok(self);
        }
        let faults: Vec<_> = self.faults.iter().map(Fault::to_string).collect();
        let message = format!(
            "{} does not pass verification:{}",
            events::format_relative_path(&self.directory),
            events::format_list(&faults)
        );
        Err(Error::failed(ErrorCode::VerifyFailed, message).with_hint("download or build the release again"))
    }
}

/// Signatures cover bytes, so `matrix` must be the parse of the returned bytes.
fn read_signed_record(release: &Path) -> Result<(PathBuf, ReleaseRecord, Vec<u8>)> {
    let (directory, matrix) = read_release_record(release)?;
    let path = directory.join(MATRIX_FILE);
    let json = if path.is_file() { fs_err::read(&path)? } else { Vec::new() };
    if serde_json::from_slice::<ReleaseRecord>(&json).is_ok_and(|parsed| parsed == matrix) {
        return Ok((directory, matrix, json));
    }
    Err(Error::input(ErrorCode::NoRelease, format!("{} is not the {MATRIX_FILE} of its directory", release.display())))
}
