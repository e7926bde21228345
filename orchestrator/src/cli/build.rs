use super::output::print_release;
use super::progress::create_progress;
use super::{ProjectArgument, RuntimeFlag};
use crate::workflows::build::{BuildRequest, build_release};
use crate::workflows::services::Services;
use shipmatrix_model::Result;
use std::{path::PathBuf, process::ExitCode};

/// Build, export and run every row, and write MATRIX.json
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
    /// Build this row, and only the rows named
    #[arg(long = "row", value_name = "ID")]
    rows: Vec<String>,
    /// The release directory [default: dist/release/<version> in the project]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Build this commit or tag, instead of the working tree
    #[arg(long)]
    rev: Option<String>,
    #[command(flatten)]
    runtime: RuntimeFlag,
    /// Distribute the rows over these Docker hosts, instead of --runtime: unix://PATH, ssh://USER@HOST or https://HOST:PORT
    #[arg(long = "docker-host", value_name = "ADDRESS", env = "SHIPMATRIX_DOCKER_HOSTS", value_delimiter = ',')]
    docker_hosts: Vec<String>,
    /// Run nothing that was built: no row will be SHIPPED
    #[arg(long)]
    no_smoke: bool,
    /// Refuse to write shipmatrix.lock or Cargo.lock
    #[arg(long)]
    locked: bool,
    /// Run the recipe's signing hooks, on this machine
    #[arg(long)]
    sign: bool,
    /// Replace a signed release in the release directory
    #[arg(long)]
    replace: bool,
    /// Also write the unpackaged engines and the wasm components here, for test harnesses
    #[arg(long, value_name = "DIR")]
    tree: Option<PathBuf>,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let Arguments { project, rows, out, rev, runtime, docker_hosts, no_smoke, locked, sign, replace, tree } = arguments;
    let request =
        BuildRequest { project: project.dir, rows, out, rev, docker_hosts, no_smoke, locked, sign, replace, tree };
    let (directory, record) = build_release(request, Services::new(create_progress(as_json), runtime.get_choice())?)?;
    print_release(&record, &directory, as_json)
}
