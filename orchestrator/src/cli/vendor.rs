use super::output::{print_json, print_line};
use super::progress::create_progress;
use crate::events;
use crate::workflows::services::Services;
use crate::workflows::vendor::vendor_release;
use serde_json::json;
use shipmatrix_cache::files;
use shipmatrix_containers::RuntimeChoice;
use shipmatrix_model::{Result, Size};
use std::{path::PathBuf, process::ExitCode};

/// Write one bundle from which a release can be reproduced with no network
#[derive(clap::Args)]
pub struct Arguments {
    /// A release directory or its MATRIX.json; or a project, for the release of its current version
    #[arg(default_value = ".")]
    release: PathBuf,
    /// A clone that has the release's commit, or the directory of a dirty release's source
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// The bundle [default: <name>-<version>-bundle.tar, beside the release directory]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run_command(Arguments { release, source, out }: Arguments, as_json: bool) -> Result<ExitCode> {
    let (path, omitted_layers) =
        vendor_release(release, source.as_deref(), out, &Services::new(create_progress(false), RuntimeChoice::Auto)?)?;
    let (sha256, size) = files::hash_file(&path)?;
    if as_json {
        print_json(
            &json!({"bundle": path.to_string_lossy(), "size": size, "sha256": sha256, "leftOut": omitted_layers}),
        );
    } else {
        print_line(format_args!("{}  {}  sha256:{sha256}", events::format_relative_path(&path), Size(size)));
    }
    Ok(ExitCode::SUCCESS)
}
