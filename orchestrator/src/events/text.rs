//! Text for messages and documents.

use serde::Serialize;
use shipmatrix_model::credentials::redact_text;
use std::path::Path;

pub fn format_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our output is plain data") + "\n"
}

/// Text from a file or a program, without credentials and without control characters for a terminal.
pub fn sanitize_text(text: &str) -> String {
    redact_text(&console::strip_ansi_codes(text))
        .chars()
        .filter(|c| !c.is_control() || matches!(c, '\n' | '\t'))
        .collect()
}

/// Printable text for one cell of a table.
pub fn join_lines(text: &str) -> String {
    shipmatrix_model::text::collapse_whitespace(&sanitize_text(text))
}

/// The path relative to the working directory, if it is below it.
pub fn format_relative_path(path: &Path) -> String {
    let working_directory = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(working_directory).ok().filter(|relative| *relative != "").unwrap_or(path).display().to_string()
}

/// The first few of `names`, each on an indented line.
pub fn format_list(names: &[String]) -> String {
    const MAX_COUNT: usize = 10;
    let lines: String = names.iter().take(MAX_COUNT).map(|name| format!("\n  {name}")).collect();
    if names.len() > MAX_COUNT { format!("{lines}\n  and {} more", names.len() - MAX_COUNT) } else { lines }
}
