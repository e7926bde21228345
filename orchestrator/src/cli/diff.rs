use super::output::{get_exit_code, print_json, print_line};
use crate::workflows::verify;
use serde_json::json;
use shipmatrix_model::Result;
use std::{path::PathBuf, process::ExitCode};

/// Explain how two releases, directories, archives, exports or binaries differ. Exits 1 when they do
#[derive(clap::Args)]
pub struct Arguments {
    a: PathBuf,
    b: PathBuf,
}

pub fn run_command(Arguments { a, b }: Arguments, as_json: bool) -> Result<ExitCode> {
    let difference = verify::compare_paths(&a, &b)?;
    match &difference {
        _ if as_json => print_json(&json!({"identical": difference.is_none(), "difference": difference})),
        Some(difference) => print_line(difference),
        None => print_line("They are identical."),
    }
    Ok(get_exit_code(difference.is_none()))
}
