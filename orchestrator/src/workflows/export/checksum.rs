//! The expected SHA-256 of prebuilt programs.

use shipmatrix_cache::files;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use shipmatrix_recipes::read_optional_text;
use std::path::{Path, PathBuf};

/// `values` has one value for each file, or one `@file` that lists them all.
pub fn verify_checksums(programs: &[PathBuf], values: &[String], flag: &str) -> Result<()> {
    let is_one_list = matches!(values, [only] if only.starts_with('@')) && !programs.is_empty();
    if !values.is_empty() && values.len() != programs.len() && !is_one_list {
        return Err(create_checksum_error(format!(
            "{flag} was given {} times, for {} files",
            values.len(),
            programs.len()
        )));
    }
    for (program, value) in programs.iter().zip(values.iter().cycle()) {
        let expected = match value.strip_prefix('@') {
            Some(list) => read_listed_hashes(Path::new(list), program)?,
            None => vec![
                value.parse().map_err(|cause| create_checksum_error(format!("{flag} is `{value}`, but {cause}")))?,
            ],
        };
        let (actual, _) = files::hash_file(program)?;
        if !expected.contains(&actual) {
            let message = format!("{} has SHA-256 {actual}, and {flag} expects {}", program.display(), expected[0]);
            return Err(
                Error::input(ErrorCode::HashMismatch, message).with_hint("fetch the file again, or correct the hash")
            );
        }
    }
    Ok(())
}

/// The hashes on the lines that name `program`. A list of one line may have another name, or none.
fn read_listed_hashes(list: &Path, program: &Path) -> Result<Vec<Digest>> {
    let text = read_optional_text(list)?
        .ok_or_else(|| create_checksum_error(format!("there is no file {}", list.display())))?;
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.map(|line| line.split_once(char::is_whitespace).unwrap_or((line, ""))).collect();
    let matches_program = |name: &str| {
        let name = name.trim_start().trim_start_matches('*').rsplit(['/', '\\']).next();
        lines.len() == 1 || name == program.file_name().and_then(|name| name.to_str())
    };
    let hashes =
        lines.iter().filter(|(_, name)| matches_program(name)).map(|(hash, _)| hash.trim_start_matches('\\').parse());
    match hashes.collect::<Result<Vec<_>, _>>() {
        Ok(hashes) if hashes.is_empty() => {
            Err(create_checksum_error(format!("{} does not list {}", list.display(), program.display())))
        }
        outcome => outcome.map_err(|cause| create_checksum_error(format!("cannot read {}: {cause}", list.display()))),
    }
}

fn create_checksum_error(message: String) -> Error {
    Error::input(ErrorCode::BadChecksum, message)
        .with_hint("pass 64 hexadecimal digits, or @FILE as `sha256sum` writes it")
}
