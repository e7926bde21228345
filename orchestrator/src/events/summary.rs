//! The table of rows that ends a run.

use super::text::join_lines;
use shipmatrix_model::Size;
use shipmatrix_model::record::{ReleaseRecord, RowRecord};

pub const SUMMARY_HEADINGS: [&str; 6] = ["Row", "Status", "Ran on", "Download", "Content", "Why"];

pub fn list_summary_cells(row: &RowRecord) -> [String; 6] {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    [
        row.id.to_string(),
        row.status.to_string(),
        or_dash(row.smoke.as_ref().map(|smoke| smoke.ran_on.to_string())),
        or_dash(row.find_download().map(|artifact| Size(artifact.size).to_string())),
        or_dash(row.content_id.map(|id| format!("{id:.12}"))),
        row.reason.as_ref().map(|reason| format!("{}: {}", reason.code, reason.message)).unwrap_or_default(),
    ]
    .map(|cell| join_lines(&cell))
}

pub fn render_markdown_summary(record: &ReleaseRecord) -> String {
    // CommonMark lets a backslash stand before any ASCII punctuation. The exceptions have no meaning inside a cell.
    let escape = |text: &str| -> String {
        text.chars()
            .flat_map(|character| {
                (character.is_ascii_punctuation() && !"-,.+".contains(character))
                    .then_some('\\')
                    .into_iter()
                    .chain([character])
            })
            .collect()
    };
    let format_line = |cells: [String; 6]| format!("| {} |\n", cells.map(|cell| escape(&cell)).join(" | "));
    let title = escape(&format!("{} {}", record.name, record.version));
    let rows: String = record.rows.iter().map(|row| format_line(list_summary_cells(row))).collect();
    format!(
        "### {title}\n\n{}{}{rows}\n",
        format_line(SUMMARY_HEADINGS.map(Into::into)),
        format_line(SUMMARY_HEADINGS.map(|_| "---".into()))
    )
}
