//! The programs that run on the host. None may execute the project's code.

mod cargo;
mod cargo_config;
mod cargo_lock;
mod containers;
mod docker_pool;
mod git;
mod object_id;
mod rustflags;

pub use cargo::{CHECKSUM_FILE, Cargo, CrateId, Edges, VENDOR_CONFIG, VENDOR_CRATES};
pub use cargo_config::{list_host_only_settings, read_rustflags};
pub use cargo_lock::{LockedPackage, read_locked_packages};
pub use containers::ContainerHost;
pub use docker_pool::DockerHostPool;
pub use git::{Attributes, FileMode, Git, IndexEntry, Tree, TreeEntry};
pub use object_id::{ObjectFormat, ObjectId};
pub use rustflags::Rustflags;

use shipmatrix_model::{Error, ErrorCode, Result};
use std::process::{Command, Stdio};

/// Returns the standard output of `command`. An error includes its standard error.
pub fn capture_stdout(command: &mut Command, code: ErrorCode) -> Result<Vec<u8>> {
    run_with_input(command, Stdio::null(), code)
}

fn run_with_input(command: &mut Command, input: Stdio, code: ErrorCode) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(input).output().map_err(|cause| {
        Error::input(ErrorCode::MissingProgram, format!("cannot run {program}: {cause}"))
            .with_hint(format!("install {program}; `shipmatrix doctor` checks the other requirements"))
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::input(code, format!("{program} failed:\n{}", String::from_utf8_lossy(&output.stderr).trim_end())))
}
