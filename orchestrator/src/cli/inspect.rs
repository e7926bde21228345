use super::output::{format_columns, format_table, print_json, print_line};
use crate::events;
use crate::workflows::inspect::inspect_export;
use serde_json::json;
use shipmatrix_export_core::{Binary, Contents, PackedFile};
use shipmatrix_model::{Result, Size};
use std::path::PathBuf;
use std::process::ExitCode;

/// Show the contents of an export, checking every file against its hash
#[derive(clap::Args)]
pub struct Arguments {
    /// An executable, an archive, an AppImage, or an unpacked directory or .app
    file: PathBuf,
}

pub fn run_command(Arguments { file }: Arguments, as_json: bool) -> Result<ExitCode> {
    let contents = inspect_export(&file)?;
    if as_json {
        print_json(&contents);
    } else {
        let programs =
            format_table(&["Program", "Role", "For", "Needs"], contents.binaries.iter().map(format_program_row));
        let files = format_table(&["File", "Role", "Size", "SHA-256"], contents.files.iter().map(format_file_row));
        print_line(format_args!("{}\n\n{programs}\n\n{files}", format_summary(&contents)));
    }
    Ok(ExitCode::SUCCESS)
}

fn format_variant(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}

fn format_summary(contents: &Contents) -> String {
    let Contents { app, files, args, env, .. } = contents;
    let size = Size(files.iter().map(|file| file.size).sum());
    let lines = [
        ("app", format!("{} {} ({})", app.title, app.version, app.id)),
        ("layout", format_variant(contents.layout)),
        ("entry point", contents.entry_point.clone()),
        ("arguments", args.iter().map(|argument| format!("{argument:?} ")).collect()),
        ("variables", env.iter().map(|(name, value)| format!("{name}={value:?} ")).collect()),
        ("payload", format!("{} files, {size}", files.len())),
        ("payloadId", contents.payload_id.to_string()),
        ("contentId", contents.content_id.to_string()),
    ];
    let lines = lines.into_iter().filter(|(_, text)| !text.is_empty());
    format_columns(&lines.map(|(label, text)| vec![label.into(), events::join_lines(&text)]).collect::<Vec<_>>())
}

fn format_program_row(Binary { name, role, metadata: properties }: &Binary) -> Vec<String> {
    let minimum_versions = [("glibc", &properties.glibc), ("macOS", &properties.minimum_os)];
    let minimum_versions =
        minimum_versions.into_iter().filter_map(|(system, version)| Some(format!("{system} {}", version.as_ref()?)));
    let requirements: Vec<_> = minimum_versions.chain(properties.libraries.iter().cloned()).collect();
    [name, &format_variant(role), &properties.archs.join(" "), &requirements.join(", ")]
        .map(|cell| events::join_lines(cell))
        .into()
}

fn format_file_row(file: &PackedFile) -> Vec<String> {
    vec![
        events::sanitize_text(&file.path),
        format_variant(file.role),
        Size(file.size).to_string(),
        file.sha256.to_string(),
    ]
}
