//! Builds `Contents` from the files that were read back.

use crate::archive::create_damaged_error;
use crate::binary::{FileMetadata, Format};
use crate::content::Role;
use crate::request::{AppInfo, Binary, Contents, PackedFile};
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::{Digest, Error, ErrorCode, Layout, Result};
use shipmatrix_payload::{self as payload, Entry, Launch};

pub fn convert_payload_error(error: payload::Error) -> Error {
    match error {
        payload::Error::NoPayload => create_not_an_export_error(),
        payload::Error::Newer(_) => {
            Error::input(ErrorCode::PayloadNewer, error.to_string()).with_hint("use a newer shipmatrix")
        }
        payload::Error::Io { .. } => Error::failed(ErrorCode::Io, error.to_string()),
        _ => create_damaged_error(error),
    }
}

pub fn create_not_an_export_error() -> Error {
    Error::input(ErrorCode::NotAnExport, "it is not an export that shipmatrix made, or it is truncated")
}

/// Checks `sha256` and `size` against `entry`, and returns its record.
pub fn verify_entry(entry: Entry, sha256: Digest, size: u64) -> Result<PackedFile> {
    if (sha256, size) != (entry.sha256, entry.size) {
        return Err(create_damaged_error(format_args!("{} does not match its SHA-256", entry.path)));
    }
    Ok(PackedFile { path: entry.path, sha256, size, role: entry.role.into() })
}

/// A native file may be plain data; an engine or a launcher must be a program.
pub fn analyze_binary(path: &str, role: Role, bytes: &[u8]) -> Result<Option<Binary>> {
    if role == Role::Native && Format::detect_native(bytes).is_none() {
        return Ok(None);
    }
    let name = get_file_name(path);
    Ok(Some(Binary { name: name.into(), role, metadata: FileMetadata::from_bytes(bytes, name)? }))
}

/// `Contents` without the ids, which are computed from it.
pub struct PartialContents {
    pub app: AppInfo,
    pub layout: Layout,
    pub launch: Launch,
    pub entry_point: String,
    pub files: Vec<PackedFile>,
    pub binaries: Vec<Binary>,
}

impl PartialContents {
    pub fn into_contents(self) -> Result<Contents> {
        let Self { app, layout, launch, entry_point, mut files, mut binaries } = self;
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        binaries.sort_by_key(|binary| binary.role as u8);
        let engine = files
            .iter()
            .find(|file| file.role == Role::Engine)
            .ok_or_else(|| create_damaged_error("it has no engine"))?;
        let content = files.iter().filter(|file| file.role == Role::Content);
        Ok(Contents {
            payload_id: payload::compute_payload_id(
                files.iter().map(|file| (file.path.as_str(), file.sha256)),
                &launch,
            ),
            content_id: payload::compute_content_id(content.map(|file| (file.path.as_str(), file.sha256))),
            engine: engine.clone(),
            app,
            layout,
            entry_point,
            args: launch.args,
            env: launch.env,
            files,
            binaries,
            site: Vec::new(),
        })
    }
}
