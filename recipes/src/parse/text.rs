//! Parses TOML files, with errors that quote the line and suggest a spelling.

use serde::de::DeserializeOwned;
use shipmatrix_model::credentials::redact_url;
use shipmatrix_model::recipe::{RECIPE_FILE, Written};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::{fs, io, path::Path};

/// `None` if `path` does not exist.
pub fn read_optional_text(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(Error::input(ErrorCode::NotUtf8, format!("{} is not UTF-8 text", path.display()))
                .with_hint("save it as UTF-8, which TOML requires"))
        }
        Err(error) => Err(Error::input(ErrorCode::Unreadable, format!("cannot read {}: {error}", path.display()))),
    }
}

pub fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path, code: ErrorCode) -> Result<T> {
    toml::from_str(text).map_err(|cause| {
        let line = cause.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        let redact_part = |part: &str| if part.contains("://") { redact_url(part) } else { part.into() };
        let parts = text.lines().nth(line - 1).unwrap_or_default().split('"');
        let quoted = parts.map(redact_part).collect::<Vec<_>>().join("\"");
        let cause = cause.message().replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
        let mut error = Error::input(code, format!("{}:{line}: {cause}\n{line:>5} | {quoted}", path.display()));
        // Serde quotes the unknown name first, then each expected name.
        let mut names = cause.split('`').skip(1).step_by(2);
        error.hint =
            names.next().filter(|_| cause.starts_with("unknown")).and_then(|name| suggest_spelling(name, names));
        error
    })
}

/// "did you mean …?", if one of `candidates` is similar to `input`.
pub fn suggest_spelling<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    /// Below this Jaro-Winkler similarity, unrelated recipe keys match.
    const MIN_SIMILARITY: f64 = 0.8;
    let input = input.to_lowercase();
    candidates
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&input, name), name))
        .filter(|(similarity, _)| *similarity >= MIN_SIMILARITY)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, name)| format!("did you mean `{name}`?"))
}

/// The recipe in `directory`; an empty one when there is no file.
pub fn read_recipe(directory: &Path) -> Result<Written> {
    let path = directory.join(RECIPE_FILE);
    parse_toml(&read_optional_text(&path)?.unwrap_or_default(), &path, ErrorCode::BadRecipe)
}
