use super::output::print_release;
use super::progress::create_progress;
use crate::workflows::shards::run_native_smoke_tests;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::Result;
use std::{path::PathBuf, process::ExitCode};

/// Run a release's rows on this machine, with no container, and record it
///
/// The programs run with your permissions, so test only a release that you trust.
#[derive(clap::Args)]
pub struct Arguments {
    /// A release directory, or its MATRIX.json
    release: PathBuf,
    /// Run this row [default: all that are for this machine]
    #[arg(long = "row", value_name = "ID")]
    rows: Vec<String>,
}

pub fn run_command(Arguments { release, rows }: Arguments, as_json: bool) -> Result<ExitCode> {
    let (directory, record) = run_native_smoke_tests(&release, &rows, &open_user_cache()?, &create_progress(as_json))?;
    print_release(&record, &directory, as_json)
}
