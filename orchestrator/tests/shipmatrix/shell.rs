//! Runs shell scripts that call shipmatrix, and installs the conda-forge programs that they need.

use crate::support::*;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

impl Project {
    /// Creates a command that runs `script` with `-eo pipefail` in the project, with shipmatrix on `PATH`.
    pub fn create_shell_command(&self, script: &str) -> Command {
        let path = prepend_to_path(Path::new(SHIPMATRIX).parent().unwrap().display());
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", script]).current_dir(&self.directory).env("PATH", path);
        bash.env("SHIPMATRIX_RUNTIME", "sandbox").env_remove("GITHUB_STEP_SUMMARY");
        bash
    }
}

/// Installs `package` on first use and returns its `bin` directory.
pub fn install_conda_package(package: &str) -> PathBuf {
    static INSTALL_LOCK: Mutex<()> = Mutex::new(());
    let (_guard, prefix) = (INSTALL_LOCK.lock(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(package));
    if !prefix.join("installed").exists() {
        shipmatrix_cache::files::remove_directory(&prefix).unwrap();
        let options = ["create", "--quiet", "--yes", "--channel", "conda-forge", package, "--prefix"];
        run_command(Command::new("micromamba").args(options).arg(&prefix)).assert_exit_status(0);
        std::fs::write(prefix.join("installed"), "").unwrap();
    }
    prefix.join("bin")
}
