//! Reads and validates a MATRIX.json, which is untrusted input.

use serde::Deserialize;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord, SCHEMA, Tool};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// The size depends only on the number of rows and pins, and is typically under 1 MB.
const SIZE_LIMIT: u64 = 64 << 20;

/// Returns the release directory and its record. `release` is that directory or its MATRIX.json.
pub fn read_release_record(release: &Path) -> Result<(PathBuf, ReleaseRecord)> {
    let path = if release.is_dir() { release.join(MATRIX_FILE) } else { release.into() };
    let create_read_error = |cause: &dyn fmt::Display| {
        Error::input(ErrorCode::NoRelease, format!("cannot read {}: {cause}", path.display()))
            .with_hint("pass a release directory, such as dist/release/1.0.0, or its MATRIX.json")
    };
    let metadata = fs::metadata(&path).map_err(|cause| create_read_error(&cause))?;
    if !metadata.is_file() || metadata.len() > SIZE_LIMIT {
        return Err(create_read_error(&"it is not a file of at most 64 MiB"));
    }
    let record = parse_record(&fs::read(&path).map_err(|cause| create_read_error(&cause))?, &path)?;
    let directory = path.canonicalize().map_err(|cause| create_read_error(&cause))?;
    Ok((directory.parent().expect("a file has a parent").into(), record))
}

fn parse_record(json: &[u8], path: &Path) -> Result<ReleaseRecord> {
    #[derive(Deserialize)]
    struct Header {
        schema: u32,
    }
    let create_invalid_error = |cause: &dyn fmt::Display| {
        Error::failed(ErrorCode::BadMatrix, format!("{} is damaged: {cause}", path.display()))
    };
    let Header { schema } = serde_json::from_slice(json).map_err(|cause| create_invalid_error(&cause))?;
    if schema > SCHEMA {
        let message = format!("{} has schema {schema}; this shipmatrix reads up to {SCHEMA}", path.display());
        return Err(Error::failed(ErrorCode::NewerFormat, message).with_hint("upgrade shipmatrix"));
    }
    let record: ReleaseRecord = serde_json::from_slice(json).map_err(|cause| create_invalid_error(&cause))?;
    let is_file_name =
        |name: &str| !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':', '\n']);
    // Each of these is used in a file name.
    let names = record.list_files().map(|file| file.path.as_str()).chain(record.rows.iter().map(|row| row.id.as_str()));
    if let Some(name) = names.chain([&*record.name, &record.version]).find(|name| !is_file_name(name)) {
        return Err(create_invalid_error(&format!("`{name}` is not a file of the release directory")));
    }
    let project = &record.source.project;
    if project.split(['/', '\\']).any(|part| part == "..") || Path::new(project).has_root() {
        return Err(create_invalid_error(&format!("`{project}` is not a directory of the source")));
    }
    let is_object_id = |id: &&String| matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(commit) = record.source.commit.as_ref().filter(|id| !is_object_id(id)) {
        return Err(create_invalid_error(&format!("`{commit}` is not a commit")));
    }
    Ok(record)
}

/// The build of shipmatrix that is running.
pub fn get_current_tool() -> Tool {
    Tool { version: env!("CARGO_PKG_VERSION").into(), build: env!("SHIPMATRIX_BUILD").into() }
}
