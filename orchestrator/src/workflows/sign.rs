//! `keygen` and `sign`.

use crate::host::Git;
use crate::release_directory::signature::{self, PublicKey, SigningKey};
use crate::release_directory::{KEY_FILE, SIGNATURE_FILES, sums};
use crate::workflows::verify::{self, Check, VerificationReport, VerifyOptions};
use shipmatrix_model::recipe::RECIPE_FILE;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const KEY_VARIABLE: &str = "SHIPMATRIX_SECRET_KEY";

/// Returns the public key and its path. The secret key is unencrypted if `read_password` returns `None`.
pub fn create_key_files(
    secret_path: &Path,
    read_password: impl FnOnce() -> Result<Option<String>>,
) -> Result<(PublicKey, PathBuf)> {
    let is_key = secret_path.extension().is_some_and(|extension| extension == "key");
    let public_path = if is_key { secret_path.with_extension("pub") } else { secret_path.with_added_extension("pub") };
    reject_exposed_key(secret_path, &[Path::new(".")])?;
    if let Some(path) = [secret_path, &public_path].iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::input(ErrorCode::KeyExists, format!("{} already exists", path.display()))
            .with_hint("choose another name: an overwritten key can never sign an update"));
    }
    let (secret_text, public_key) = signature::generate_key_pair(read_password()?)?;
    create_file(secret_path, &secret_text, 0o600)?;
    create_file(&public_path, &public_key.format_file(), 0o644)?;
    Ok((public_key, public_path))
}

/// Sets `mode` at creation, so that no other user can open the file first.
fn create_file(path: &Path, text: &str, #[cfg_attr(not(unix), expect(unused))] mode: u32) -> io::Result<()> {
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    let mut file = options.write(true).create_new(true).open(path)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all())
}

/// Verifies and signs a release, with the key at `key_path` or in `KEY_VARIABLE`. Returns its directory and record.
pub fn sign_release(
    release: &Path,
    key_path: Option<&Path>,
    read_password: impl FnOnce() -> Result<String>,
) -> Result<(PathBuf, ReleaseRecord, PublicKey)> {
    let key = match (key_path, std::env::var(KEY_VARIABLE)) {
        (Some(path), _) => {
            let text = signature::read_key_file(path)?;
            reject_exposed_key(path, &[release, Path::new(".")])?;
            SigningKey::parse(&text, &path.display().to_string(), read_password)
        }
        (None, Ok(text)) if !text.is_empty() => SigningKey::parse(&text, KEY_VARIABLE, read_password),
        (None, _) => Err(Error::input(ErrorCode::BadKey, "no secret key was given")
            .with_hint(format!("pass --key FILE, or set {KEY_VARIABLE}; `shipmatrix keygen` generates one"))),
    }?;
    let mut report = verify::verify_release(release, &VerifyOptions::default())?;
    if !report.directory.join(KEY_FILE).exists() {
        // An interrupted `sign` wrote only some of the signature files.
        report.faults.retain(|fault| fault.check != Check::Signature);
    }
    let VerificationReport { directory, matrix, json, signer, small_files, .. } = report.require_success()?;
    if let Some(file) = small_files.iter().find(|file| key.file_hashes.contains(&file.sha256)) {
        let message = format!("the release's payload contains the secret key, as {}", file.path);
        return Err(Error::input(ErrorCode::KeyExposed, message)
            .with_hint("remove that file and rebuild; if the release was distributed, generate a new key"));
    }
    match signer {
        None => key.sign_release(&directory, &matrix, [&json, sums::render_release_sums(&matrix, &json).as_bytes()])?,
        Some(signer) if signer == key.public_key => {}
        Some(signer) => {
            let message = format!("the release is signed by another key, {signer}");
            return Err(Error::input(ErrorCode::ReleaseSigned, message)
                .with_hint(format!("to sign it again, first delete {}", SIGNATURE_FILES.join(", "))));
        }
    }
    Ok((directory, matrix, key.public_key))
}

/// Rejects a secret key that a build or an upload could include: one in any project or release, or in the repository
/// of a project that contains one of `related_paths`.
fn reject_exposed_key(key_path: &Path, related_paths: &[&Path]) -> Result<()> {
    let is_project =
        |directory: &&Path| [RECIPE_FILE, "Cargo.toml", MATRIX_FILE].iter().any(|name| directory.join(name).is_file());
    let resolve_path =
        |path: &Path| std::path::absolute(path).ok()?.ancestors().find_map(|path| path.canonicalize().ok());
    let find_repository = |path: &&Path| {
        Some(Git::discover(resolve_path(path)?.ancestors().filter(is_project).last()?)?.get_top_level().to_owned())
    };
    let repositories: Vec<_> = related_paths.iter().filter_map(find_repository).collect();
    let is_exposed = |directory: &&Path| is_project(directory) || repositories.iter().any(|root| root == directory);
    // Either a symlink or its target may be inside.
    for path in [resolve_path(key_path), resolve_path(&key_path.with_file_name("."))].into_iter().flatten() {
        if let Some(directory) = path.ancestors().find(is_exposed) {
            let (key_path, directory) = (key_path.display(), directory.display());
            let message = format!("the secret key {key_path} is inside {directory}, and could be published");
            return Err(Error::input(ErrorCode::KeyExposed, message)
                .with_hint("keep it outside every project, as in ~/.minisign/"));
        }
    }
    Ok(())
}
