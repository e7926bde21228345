//! Checks a release's signatures, and that it is a valid update of a previous release.

use super::directory::read_text;
use super::{Check, Fault};
use crate::release_directory::signature::{MAX_KEY_FILE_SIZE, PublicKey};
use crate::release_directory::{KEY_FILE, SIGNATURE_FILES, is_signed, sums};
use cargo_metadata::semver::Version;
use shipmatrix_model::Result;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use std::path::Path;

/// Returns the key that verifies the signatures: `expected_key`, else the release's own.
pub fn check_signatures(
    directory: &Path,
    matrix: &ReleaseRecord,
    json: &[u8],
    expected_key: Option<&PublicKey>,
    faults: &mut Vec<Fault>,
) -> Option<PublicKey> {
    let initial_count = faults.len();
    let mut add_fault = |name: &str, message: &str| faults.push(Check::Signature.create_fault(name, message));
    if !is_signed(directory) {
        expected_key.iter().for_each(|_| add_fault(MATRIX_FILE, "is not signed"));
        return None;
    }
    let included_key =
        read_text(&directory.join(KEY_FILE), MAX_KEY_FILE_SIZE).map(|text| PublicKey::from_release_file(&text));
    match (&included_key, expected_key) {
        (None, None) => add_fault(KEY_FILE, "is missing"),
        (Some(None), _) => add_fault(KEY_FILE, "is not a public key as minisign writes it"),
        (Some(Some(included_key)), Some(key)) if included_key != key => {
            add_fault(KEY_FILE, &format!("contains the key {included_key}, not the expected key"))
        }
        _ => {}
    }
    let key = expected_key.cloned().or(included_key.flatten())?;
    // SHA256SUMS is compared with these bytes, so the signature must cover them.
    for (name, signed) in SIGNATURE_FILES.iter().zip([json, sums::render_release_sums(matrix, json).as_bytes()]) {
        let signature = read_text(&directory.join(name), MAX_KEY_FILE_SIZE).ok_or_else(|| "is missing".to_owned());
        signature
            .and_then(|signature| key.verify_signature(&signature, signed))
            .unwrap_or_else(|message| add_fault(name, &message));
    }
    (faults.len() == initial_count).then_some(key)
}

/// Of the previous release, only MATRIX.json and its signature files are needed.
pub fn check_update(matrix: &ReleaseRecord, signer: Option<&PublicKey>, previous_path: &Path) -> Result<Vec<Fault>> {
    let (directory, previous, json) = super::read_signed_record(previous_path)?;
    let mut previous_faults = Vec::new();
    let previous_signer = check_signatures(&directory, &previous, &json, None, &mut previous_faults);
    let mut messages: Vec<_> = previous_faults.iter().map(|fault| format!("follows a release whose {fault}")).collect();
    match (signer, &previous_signer) {
        _ if !previous_faults.is_empty() => {}
        (Some(key), Some(previous)) if key != previous => {
            messages.push(format!("is signed by the key {key}, and the previous one by {previous}"));
        }
        (None, Some(previous)) => {
            messages.push(format!("has no valid signature by the previous one's key, {previous}"))
        }
        (Some(_), None) => messages.push("follows an unsigned release, so its key cannot be authenticated".into()),
        _ => {}
    }
    if matrix.app_id != previous.app_id {
        messages.push(format!("has the app id {}, and the previous one has {}", matrix.app_id, previous.app_id));
    }
    let versions = Version::parse(&matrix.version).ok().zip(Version::parse(&previous.version).ok());
    if !versions.is_some_and(|(version, previous)| version.cmp_precedence(&previous).is_gt()) {
        messages.push(format!("has the version {}, which is not higher than {}", matrix.version, previous.version));
    }
    Ok(messages.into_iter().map(|message| Check::Update.create_fault("the release", message)).collect())
}
