//! Validation of destination options, and the errors that publishers share.

use shipmatrix_model::{Error, ErrorCode, Result};

/// For a value that becomes part of a URL, a command line or a script.
pub fn validate_name<'a>(flag: &str, value: &'a str) -> Result<&'a str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if value.chars().all(is_allowed) && !value.starts_with('-') && !value.trim_matches('.').is_empty() {
        return Ok(value);
    }
    reject_destination(format!("{flag} has {value:?}, which is not a name of ASCII letters, digits and `-_.`"))
}

pub fn validate_owner_and_name<'a>(flag: &str, value: &'a str) -> Result<&'a str> {
    match value.split_once('/') {
        Some((owner, name)) if validate_name(flag, owner).and(validate_name(flag, name)).is_ok() => Ok(value),
        _ => reject_destination(format!("{flag} takes OWNER/NAME, not `{value}`")),
    }
}

pub fn reject_destination<T>(message: String) -> Result<T> {
    Err(Error::input(ErrorCode::BadDestination, message))
}

pub fn reject_release<T>(message: String, hint: &str) -> Result<T> {
    Err(Error::failed(ErrorCode::Unpublishable, message).with_hint(hint))
}
