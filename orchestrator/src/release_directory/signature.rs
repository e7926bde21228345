//! The minisign signatures of a release, and the keys that make them.

use crate::release_directory::{KEY_FILE, SIGNATURE_FILES, SUMS_FILE};
use minisign::{KeyAlgorithm, KeyPair, SecretKeyBox, SignatureBox};
use shipmatrix_cache::files;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

/// In the order of their signatures in `SIGNATURE_FILES`.
const SIGNED_FILES: [&str; 2] = [MATRIX_FILE, SUMS_FILE];
pub const PASSWORD_VARIABLE: &str = "SHIPMATRIX_KEY_PASSWORD";

/// No signature covers a file's first line, so it must be this one, which minisign itself writes.
const SIGNATURE_COMMENT: &str = "signature from minisign secret key";
/// Keys and signatures are a few lines.
pub const MAX_KEY_FILE_SIZE: u64 = 16 * 1024;

#[derive(Clone, PartialEq)]
pub struct PublicKey(minisign::PublicKey);

pub struct SigningKey {
    key: minisign::SecretKey,
    pub public_key: PublicKey,
    /// The key file's digest under each line-ending convention.
    pub file_hashes: Vec<Digest>,
}

/// The text of a key's file, which may also be a pipe.
pub fn read_key_file(path: &Path) -> Result<String> {
    File::open(path)
        .and_then(|file| io::read_to_string(file.take(MAX_KEY_FILE_SIZE)))
        .map_err(|cause| Error::input(ErrorCode::BadKey, format!("cannot read the key {}: {cause}", path.display())))
}

/// The line of base64 in a key's text, with or without its comment.
fn get_key_line(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim().lines().last().unwrap_or_default().trim()
}

impl PublicKey {
    /// From the path of a public key, or from the key itself, as `minisign -P` takes it.
    pub fn from_argument(argument: &str) -> Result<Self> {
        Self::parse(argument).map_or_else(|| Self::read_file(Path::new(argument)), Ok)
    }

    fn read_file(path: &Path) -> Result<Self> {
        Self::parse(&read_key_file(path)?).ok_or_else(|| {
            Error::input(ErrorCode::BadKey, format!("{} is not a minisign public key", path.display()))
                .with_hint("give the .pub file that `shipmatrix keygen` wrote, or its second line")
        })
    }

    fn parse(text: &str) -> Option<Self> {
        minisign::PublicKey::from_base64(get_key_line(text)).ok().map(Self)
    }

    /// The key in a release's own key file, if that file is unmodified.
    pub fn from_release_file(text: &str) -> Option<Self> {
        // Older versions of minisign leave out an id's leading zeros.
        Self::parse(text).filter(|key| {
            [key.format_id(), key.format_id().trim_start_matches('0').into()]
                .iter()
                .any(|id| key.format_file_with_id(id) == text)
        })
    }

    fn format_id(&self) -> String {
        self.0.keynum().iter().rev().map(|byte| format!("{byte:02X}")).collect()
    }

    pub fn format_file(&self) -> String {
        self.format_file_with_id(&self.format_id())
    }

    fn format_file_with_id(&self, id: &str) -> String {
        format!("untrusted comment: minisign public key {id}\n{self}\n")
    }

    /// The error describes why `signature` is not this key's signature of `signed`.
    pub fn verify_signature(&self, signature: &str, signed: &[u8]) -> Result<(), String> {
        let parsed = SignatureBox::from_string(signature).map_err(|_| "is not a minisign signature")?;
        if parsed.keynum() != self.0.keynum() {
            return Err(format!("was not made by the key {}", self.format_id()));
        }
        minisign::verify(&self.0, &parsed, Cursor::new(signed), true, false, false)
            .map_err(|_| "does not match the signed file")?;
        let is_canonical = parsed.to_string() == signature
            && parsed.untrusted_comment().is_ok_and(|comment| comment == SIGNATURE_COMMENT);
        if is_canonical { Ok(()) } else { Err("was modified outside its signed fields".into()) }
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_base64())
    }
}

/// Returns the text of a new secret key file, and the public key.
pub fn generate_key_pair(password: Option<String>) -> Result<(String, PublicKey)> {
    let (pair, comment) = match password {
        Some(_) => {
            (KeyPair::generate_encrypted_keypair(KeyAlgorithm::Ed25519, password), "minisign encrypted secret key")
        }
        None => (KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519), "minisign secret key"),
    };
    pair.and_then(|pair| Ok((pair.sk.to_box(Some(comment))?.into_string(), PublicKey(pair.pk))))
        .map_err(|cause| Error::failed(ErrorCode::BadKey, format!("cannot generate a key: {cause}")))
}

impl SigningKey {
    /// `origin` names the source of `text` in errors. Calls `read_password` if the key is encrypted.
    pub fn parse(text: &str, origin: &str, read_password: impl FnOnce() -> Result<String>) -> Result<Self> {
        let create_error = |cause: &dyn fmt::Display| {
            Error::input(ErrorCode::BadKey, format!("cannot use {origin} as a secret key: {cause}"))
        };
        // In base64, the algorithm `Ed`, then `Sc` for scrypt or two zeros for no encryption.
        let line = get_key_line(text);
        let boxed = SecretKeyBox::from(format!("untrusted comment: key\n{line}\n"));
        let key = if PublicKey::parse(line).is_some() {
            return Err(create_error(&"it is a public key"));
        } else if line.starts_with("RWRTY") {
            boxed.into_secret_key(Some(read_password()?))
        } else {
            boxed.into_unencrypted_secret_key()
        };
        let key = key.map_err(|cause| create_error(&cause))?;
        let public_key = PublicKey(minisign::PublicKey::from_secret_key(&key).map_err(|cause| create_error(&cause))?);
        let normalized = format!("{}\n", text.replace("\r\n", "\n").trim());
        let file_hashes = [text, &normalized, normalized.trim_end(), &normalized.replace('\n', "\r\n")]
            .map(Digest::from_bytes)
            .into();
        Ok(Self { key, public_key, file_hashes })
    }

    /// Signs `signed`, the bytes of [`SIGNED_FILES`]. The key file is written last, and so marks completion.
    pub fn sign_release(&self, directory: &Path, matrix: &ReleaseRecord, signed: [&[u8]; 2]) -> Result<()> {
        for ((name, bytes), signature_file) in SIGNED_FILES.iter().zip(signed).zip(SIGNATURE_FILES) {
            let comment = format!("file:{name}\tapp:{}\tversion:{}\thashed", matrix.app_id, matrix.version);
            let signature =
                minisign::sign(Some(&self.public_key.0), &self.key, bytes, Some(&comment), Some(SIGNATURE_COMMENT))
                    .map_err(|cause| Error::failed(ErrorCode::BadKey, format!("cannot sign {name}: {cause}")))?;
            files::write_atomically(&directory.join(signature_file), signature.to_string())?;
        }
        files::write_atomically(&directory.join(KEY_FILE), self.public_key.format_file())
    }
}
