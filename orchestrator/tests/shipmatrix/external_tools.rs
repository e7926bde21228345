//! Third-party tools that create test inputs and check shipmatrix's output.

use crate::support::{CommandOutput, Project, create_shipmatrix_command, run_command};
use shipmatrix_containers::{Outcome, Tools};
use std::path::Path;
use std::sync::LazyLock;
use tempfile::TempDir;

pub static TOOLS: LazyLock<Tools> =
    LazyLock::new(|| Tools::install_packages(&["binutils", "gzip", "lld", "llvm", "minisign", "tar", "zip"]).unwrap());

/// Runs `script` in `directory`, asserts that it succeeds, and returns its stdout.
#[track_caller]
pub fn run_script_with_tools(tools: &Tools, directory: &Path, script: &str) -> String {
    let script = format!("export LC_ALL=C.UTF-8 TZ=UTC PATH=$PATH:/usr/lib/llvm-19/bin\n{script}");
    let output = tools.run_command(directory, &["sh", "-ec", &script]).unwrap();
    assert_eq!(output.outcome, Outcome::Exited(0), "{script}\n{}\n{}", output.stdout, output.stderr);
    output.stdout
}

/// Runs `script` with archive, linker and signing tools. The project is at the relative path `project`.
#[track_caller]
pub fn run_package_tools(project: &Project, script: &str) -> String {
    let tools = Tools::install_packages(&["gzip", "lld", "llvm", "openssl", "osslsigncode", "tar", "unzip"]).unwrap();
    run_script_with_tools(&tools, project.temp_directory.path(), script)
}

/// A temporary directory in which both the external tools and shipmatrix run.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn get_path(&self) -> &Path {
        self.0.path()
    }

    #[track_caller]
    pub fn run_script(&self, script: &str) -> String {
        run_script_with_tools(&TOOLS, self.get_path(), script)
    }

    /// Links a program of each format in `directory`. `settings` assigns the variables of scripts/samples.sh.
    #[track_caller]
    pub fn link_samples(&self, directory: &str, settings: &str) {
        self.run_script(&format!(
            "mkdir {directory}; cd {directory}; {settings}\n{}",
            include_str!("scripts/samples.sh")
        ));
    }

    /// Runs shipmatrix with the space-separated `arguments`.
    pub fn run_shipmatrix(&self, arguments: &str) -> CommandOutput {
        run_command(create_shipmatrix_command(arguments.split(' ')).current_dir(self.get_path()))
    }
}
