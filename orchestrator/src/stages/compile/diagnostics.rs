//! Extracts the compiler's error from the log of a failed build, with host paths and a hint.

use super::CrateTree;
use crate::events::failure::Failure;
use shipmatrix_cache::files;
use shipmatrix_containers::Outcome;
use shipmatrix_model::paths::join_relative_path;
use shipmatrix_model::plan::CompileUnit;
use shipmatrix_model::record::ReasonCode;
use std::path::Path;

/// The log has the full output.
const MAX_LINES: usize = 60;
/// A failed link prints its whole command line.
const MAX_COLUMNS: usize = 400;
const SIGKILL_EXIT_STATUS: i32 = 128 + 9;
const MISSING_LIBRARY_HINT: &str = "add the Debian 11 package that has it to `[engine] system-packages`, then run \
    `shipmatrix lock`; with a custom base image, install it there";
const NETWORK_ACCESS_HINT: &str = "pin the file by hash with \
    `[engine.downloads] VARIABLE = { url = \"…\", sha256 = \"…\" }`; the build gets its path in that variable";

const NETWORK_ERROR_PATTERNS: [&str; 7] = [
    "failed to lookup address",
    "failure in name resolution",
    "could not resolve host",
    "network is unreachable",
    "connection refused",
    "dns failed",
    "failed to download",
];
/// The text that precedes the name of a missing library.
const MISSING_LIBRARY_PREFIXES: [&str; 5] = [
    "The system library `",
    "cannot find -l",
    "unable to find library -l",
    "unable to find dynamic system library '",
    "Package '",
];

pub fn diagnose_build_failure(unit: &CompileUnit, tree: &CrateTree, log: &Path, outcome: Outcome) -> Failure {
    let text = files::read_lossy(log).unwrap_or_default();
    let lines: Vec<_> = text.lines().filter(|line| !is_build_script_trace(line.trim_start())).collect();
    let first_error = lines.iter().position(|line| line.starts_with("error"));
    let errors = &lines[first_error.unwrap_or(lines.len().saturating_sub(MAX_LINES))..];
    let mut excerpt: Vec<_> = errors.iter().map(|line| map_to_host_paths(line, tree)).collect();
    if excerpt.len() > MAX_LINES {
        // The cause is at the end of a build script's output, and at the start of the compiler's.
        excerpt.splice(MAX_LINES / 2..excerpt.len() - MAX_LINES / 2, ["…".into()]);
    }

    let errors = errors.join("\n");
    let mut message = format!("Cargo could not build {} for {}", unit.engine.bin, unit.target);
    let mut code = ReasonCode::BuildFailed;
    let hint = if let Some(library) = find_missing_library(&errors).filter(|_| unit.target.contains("linux")) {
        message += &format!(": the library `{library}` is missing");
        Some(MISSING_LIBRARY_HINT)
    } else if errors.contains("custom build command")
        && NETWORK_ERROR_PATTERNS.iter().any(|pattern| errors.to_lowercase().contains(pattern))
    {
        message += ": a build script attempted network access, and builds are offline";
        Some(NETWORK_ACCESS_HINT)
    } else if unit.target.contains("apple") && errors.lines().any(is_missing_framework_header) {
        message += ": C code includes the headers of an Apple framework";
        code = ReasonCode::NeedsSdk;
        Some(shipmatrix_recipes::APPLE_SDK_HINT)
    } else {
        let was_killed = outcome == Outcome::Exited(SIGKILL_EXIT_STATUS) || errors.contains("signal: 9");
        was_killed.then_some("the compiler was killed, probably because memory ran out")
    };
    Failure::new(code, message).with_detail(excerpt.join("\n")).with_hint(hint).with_log(log)
}

/// Some build scripts write generated files, such as shell completions, to their source directory.
pub fn has_build_script_write_error(log: &Path) -> bool {
    let text = files::read_lossy(log).unwrap_or_default();
    text.split_once("failed to run custom build command")
        .is_some_and(|(_, output)| output.contains("Read-only file system"))
}

/// Cargo repeats a failed build script's output, in which `cc` logs every environment variable that it reads.
fn is_build_script_trace(line: &str) -> bool {
    let is_variable =
        |(name, value): (&str, &str)| !name.contains(' ') && (value == "None" || value.starts_with("Some("));
    line.starts_with("cargo:rerun-if-")
        || line.starts_with("cargo::rerun-if-")
        || line.split_once(" = ").is_some_and(is_variable)
}

fn find_missing_library(errors: &str) -> Option<&str> {
    let suffix = MISSING_LIBRARY_PREFIXES.iter().find_map(|pattern| Some(errors.split_once(pattern)?.1))?;
    suffix.split(|character: char| character.is_whitespace() || "`':".contains(character)).next()
}

/// Framework headers are included as `<Framework/Header.h>`.
fn is_missing_framework_header(line: &str) -> bool {
    let header = line.split_once("' file not found").and_then(|(before, _)| before.rsplit('\'').next());
    header.is_some_and(|header| header.starts_with(char::is_uppercase) && header.contains('/'))
}

fn map_to_host_paths(line: &str, tree: &CrateTree) -> String {
    let to_host_path = |name: &str| tree.host_root.join(name).display().to_string();
    let (mut excerpt, mut is_location) = (String::new(), false);
    for token in line.split_inclusive([' ', '(', ')', '`', '"']) {
        match tree.find_source_path(token).filter(|_| token.starts_with("/src/")) {
            Some(name) => excerpt += &to_host_path(&name),
            None if is_location && !token.starts_with('/') => {
                excerpt += &to_host_path(&join_relative_path(&tree.workspace, token))
            }
            None => excerpt += token,
        }
        is_location = matches!(token, "--> " | "::: ");
    }
    console::truncate_str(&excerpt, MAX_COLUMNS, "…").into_owned()
}
