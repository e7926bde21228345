use super::output::{get_exit_code, print_error, print_json, print_line};
use crate::events;
use crate::workflows::inspect::{LimitOverrides, audit_paths};
use console::style;
use rayon::prelude::*;
use shipmatrix_export_core::audit::{BinaryKind, FileReport, MinimumVersion, Report};
use shipmatrix_model::{Error, Result, Size};
use shipmatrix_recipes::is_dotted_version;
use std::path::PathBuf;
use std::process::ExitCode;

/// Symbols, paths or sections per line. `--json` has all of them.
const MAX_LISTED_NAMES: usize = 6;

/// Report binaries' requirements and contents, and apply the gates. Nothing is run
#[derive(clap::Args)]
pub struct Arguments {
    /// ELF, PE, Mach-O or wasm files, archives, exports, directories or releases
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The newest glibc that a binary may need [default: a release's own limit, else 2.31]
    #[arg(long, value_name = "VERSION", value_parser = parse_dotted_version)]
    glibc: Option<String>,
    /// The maximum size of a binary, as in 100MB [default: a release's own limit, else 100MB]
    #[arg(long, value_name = "SIZE")]
    engine_size: Option<Size>,
    /// Allow this library in addition to the system's. A trailing * matches anything
    #[arg(long = "library", value_name = "NAME")]
    libraries: Vec<String>,
}

fn parse_dotted_version(text: &str) -> Result<String, &'static str> {
    if is_dotted_version(text) { Ok(text.into()) } else { Err("write a version such as 2.31") }
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let Arguments { paths, glibc, engine_size, libraries } = arguments;
    let report = audit_paths(&paths, &LimitOverrides { glibc, engine_size, libraries })?;
    if as_json {
        print_json(&report);
    } else if !report.files.is_empty() {
        print_line(
            report
                .files
                .par_iter()
                .map(format_file_report)
                .chain([format_summary(&report)])
                .collect::<Vec<_>>()
                .join("\n\n"),
        );
    }
    for file in &report.unreadable {
        print_error(&Error::input(file.code, &file.message), false);
    }
    Ok(if report.unreadable.is_empty() { get_exit_code(report.ok) } else { ExitCode::from(2) })
}

fn format_truncated_list(names: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let omitted_count = names.len().saturating_sub(MAX_LISTED_NAMES);
    let text = names.take(MAX_LISTED_NAMES).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if omitted_count == 0 { text } else { format!("{text} and {omitted_count} more") }
}

fn format_minimum_version(floor: &MinimumVersion) -> [(String, String); 2] {
    let add_prefix = |prefix: &str, list: String| if list.is_empty() { list } else { format!("{prefix}{list}") };
    [
        (
            floor.name.to_string(),
            floor.version.clone() + &add_prefix(", set by ", format_truncated_list(floor.set_by.iter())),
        ),
        (String::new(), add_prefix("excludes ", floor.shuts_out.join(", "))),
    ]
}

fn format_file_report(file: &FileReport) -> String {
    let kind = match file.kind {
        BinaryKind::Executable => "executable",
        BinaryKind::Library => "library",
        BinaryKind::Other => "object or debug file",
    };
    let list_protections = |expected| {
        file.hardening
            .iter()
            .filter(|(_, is_enabled)| **is_enabled == expected)
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let sections = file.sections.iter().map(|section| format!("{} {}", section.name, Size(section.size)));
    let properties = [
        ("libraries", file.libraries.join(", ")),
        ("rpaths", file.rpaths.join(", ")),
        ("flat imports", format_truncated_list(file.flat_imports.iter())),
        ("hardening", list_protections(true)),
        ("lacks", list_protections(false)),
        ("host paths", format_truncated_list(file.host_paths.iter())),
        ("sections", format_truncated_list(sections)),
    ];
    let lines =
        file.floors.iter().flat_map(format_minimum_version).chain(properties.map(|(label, text)| (label.into(), text)));
    let heading = format!("{} {} {kind}, {}", file.format, file.archs.join("+"), Size(file.size));
    let mut text = format!("{}\n  {heading}", style(events::join_lines(&file.path)).bold());
    for (label, value) in lines.filter(|(_, value)| !value.is_empty()) {
        text += &format!("\n  {label:<13} {}", events::join_lines(&value));
    }
    for gate in &file.gates {
        let (label, description) =
            match (&gate.detail, gate.found.parse().and_then(|found| Ok((found, gate.limit.parse()?)))) {
                (Some(detail), _) => (style("FAILED").red().bold(), format!(": {}", events::join_lines(detail))),
                (None, Ok((found, limit))) => (style("ok").green(), format!(": {} of {}", Size(found), Size(limit))),
                (None, _) if gate.name == "glibc" => {
                    (style("ok").green(), format!(": {} is within {}", gate.found, gate.limit))
                }
                (None, _) => (style("ok").green(), String::new()),
            };
        text += &format!("\n  {label:<13} {}{}", gate.name, events::sanitize_text(&description));
    }
    text
}

fn format_summary(report: &Report) -> String {
    match (report.files.len(), report.files.iter().filter(|file| !file.has_passed()).count()) {
        (1, 0) => "It passes every gate.".into(),
        (1, _) => "It fails a gate.".into(),
        (count, 0) => format!("All {count} binaries pass every gate."),
        (count, failed_count) => format!("A gate fails for {failed_count} of {count} binaries."),
    }
}
