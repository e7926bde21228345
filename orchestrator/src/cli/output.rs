//! Results on standard output and errors on standard error. Credentials in URLs are redacted here.

use crate::events::{
    SUMMARY_HEADINGS, format_json, format_relative_path, list_summary_cells, render_markdown_summary, sanitize_text,
};
use console::style;
use serde::Serialize;
use serde_json::json;
use shipmatrix_model::credentials::redact_text;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord, Status};
use shipmatrix_model::{Error, Result};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// Prints a line of the result. A closed pipe, as after `head`, is not an error.
pub fn print_line(text: impl Display) {
    let _ = writeln!(io::stdout().lock(), "{}", redact_text(&text.to_string()));
}

pub fn print_json(value: &impl Serialize) {
    print_line(format_json(value).trim_end());
}

pub fn print_error(error: &Error, as_json: bool) {
    if as_json {
        print_line(json!({"event": "error", "code": error.code, "message": error.message, "hint": error.hint}));
    }
    eprintln!(
        "{}: {}",
        style(format!("error[{}]", error.code)).red().bold().for_stderr(),
        sanitize_text(&error.message)
    );
    if let Some(hint) = &error.hint {
        eprintln!("{}: {}", style("hint").cyan().bold().for_stderr(), sanitize_text(hint));
    }
}

pub fn format_table(headings: &[&str], lines: impl IntoIterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|heading| style(heading).bold().to_string()).collect();
    format_columns(&[headings].into_iter().chain(lines).collect::<Vec<_>>())
}

/// Lines whose cells are padded into columns.
pub fn format_columns(lines: &[Vec<String>]) -> String {
    let measure_column = |column: usize| {
        lines.iter().filter_map(|line| line.get(column)).map(|cell| console::measure_text_width(cell)).max()
    };
    let widths: Vec<_> = (0..).map_while(measure_column).collect();
    let format_line = |line: &Vec<String>| {
        let cells = line
            .iter()
            .zip(&widths)
            .map(|(cell, width)| console::pad_str(cell, *width, console::Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    lines.iter().map(format_line).collect::<Vec<_>>().join("\n")
}

pub fn format_row_table(record: &ReleaseRecord) -> String {
    let mut lines = Vec::new();
    for row in &record.rows {
        let mut line = list_summary_cells(row).to_vec();
        let status = style(&line[1]);
        line[1] = match row.status {
            _ if row.is_failure() => status.red(),
            Status::Shipped => status.green(),
            Status::BuiltNotRun => status.yellow(),
            Status::NotShipped => status.dim(),
        }
        .to_string();
        lines.push(line);
    }
    format_table(&SUMMARY_HEADINGS, lines)
}

pub fn get_exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Ends a command that wrote the release in `directory`.
pub fn print_release(record: &ReleaseRecord, directory: &Path, as_json: bool) -> Result<ExitCode> {
    let (path, is_success) = (directory.join(MATRIX_FILE), !record.has_failure());
    if as_json {
        let (release, matrix) = (directory.to_string_lossy(), path.to_string_lossy());
        print_line(json!({"event": "finished", "ok": is_success, "release": release, "matrix": matrix}));
    } else {
        print_line(format_args!("\n{}\n\n{}", format_row_table(record), format_relative_path(&path)));
    }
    if let Some(summary) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let mut file = fs_err::OpenOptions::new().append(true).create(true).open(summary)?;
        file.write_all(render_markdown_summary(record).as_bytes())?;
    }
    Ok(get_exit_code(is_success))
}
