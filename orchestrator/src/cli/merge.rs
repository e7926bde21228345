use super::output::print_release;
use super::progress::create_progress;
use crate::workflows::shards::merge_shards;
use shipmatrix_model::Result;
use std::{path::PathBuf, process::ExitCode};

/// Join rows that were built separately into one release
#[derive(clap::Args)]
pub struct Arguments {
    /// Release directories, or their MATRIX.json
    #[arg(required = true, value_name = "RELEASE")]
    releases: Vec<PathBuf>,
    /// The merged release's directory
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run_command(Arguments { releases, out }: Arguments, as_json: bool) -> Result<ExitCode> {
    print_release(&merge_shards(&releases, &out, &create_progress(as_json))?, &out, as_json)
}
