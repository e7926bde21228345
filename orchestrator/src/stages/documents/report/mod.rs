//! run/report.html: one page that needs no other file, no network and no script.

use crate::events;
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context, value::Serde};
use serde_json::{Value, json};
use shipmatrix_model::Size;
use shipmatrix_model::record::{ReleaseRecord, RowRecord, Status};
use shipmatrix_model::text::escape_html;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// The report shows the end of each log.
const MAX_LOG_SIZE: u64 = 8 * 1024;
const MAX_SCREENSHOT_SIZE: u64 = 16 << 20;

pub fn render_report(matrix: &ReleaseRecord, run_directory: &Path, evidence: &Value) -> String {
    let mut environment = Environment::new();
    environment
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().expect("valid syntax"));
    // In addition to HTML escaping, removes credentials and control characters.
    environment.set_formatter(|output, _, value| {
        let text = value.to_string();
        Ok(output.write_str(&if value.is_safe() { text } else { escape_html(&events::sanitize_text(&text)) })?)
    });
    environment.add_filter("size", |size: u64| Size(size).to_string());
    environment.add_filter("parse_integer", |text: &str| text.parse::<u64>().ok());
    let rows: Vec<_> = matrix.rows.iter().map(|row| describe_row(row, run_directory, evidence)).collect();
    let context = context! {
        matrix => Serde(matrix),
        rows => Serde(rows),
        runtime => evidence["runtime"].as_str(),
        tool => matrix.tool.to_string(),
        max_file_size => matrix.list_files().map(|file| file.size).max().unwrap_or(0),
        style => include_str!("style.css"),
    };
    let template = include_str!("report.html.jinja");
    environment.render_named_str("report.html", template, context).expect("the built-in template is valid")
}

/// The row's record, with the fields that the template cannot derive from it.
fn describe_row(row: &RowRecord, run_directory: &Path, evidence: &Value) -> Value {
    let directory = run_directory.join(row.id.as_str());
    let steps = evidence["rows"][row.id.as_str()]["steps"].as_array().into_iter().flatten();
    let format_step = |step: &Value| Some(format!("{} {:.1} s", step["step"].as_str()?, step["seconds"].as_f64()?));
    let read_log =
        |name| read_tail(&directory.join(name), MAX_LOG_SIZE).map(|log| json!(String::from_utf8_lossy(&log)));
    let screenshot = read_tail(&directory.join("screenshot.png"), MAX_SCREENSHOT_SIZE);
    let mut fields = json!(row);
    fields["class"] = json!(match row.status {
        _ if row.is_failure() => "failure",
        Status::Shipped => "success",
        Status::BuiltNotRun => "warning",
        Status::NotShipped => "skipped",
    });
    fields["downloadSize"] = json!(row.find_download().map(|artifact| artifact.size));
    fields["screenshot"] =
        json!(screenshot.filter(|png| png.starts_with(b"\x89PNG")).map(|png| BASE64_STANDARD.encode(png)));
    fields["logs"] = json!(["failure.log", "smoke-stdout.log", "smoke-stderr.log"].map(read_log));
    fields["timings"] = steps.filter_map(format_step).collect();
    fields
}

/// Up to `limit` bytes from the end of a non-empty regular file. A symlink could point to any file on the host.
fn read_tail(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let size = path.symlink_metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() > 0)?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(size.saturating_sub(limit))).ok()?;
    file.take(limit).read_to_end(&mut bytes).ok().map(|_| bytes)
}

#[cfg(test)]
mod tests;
