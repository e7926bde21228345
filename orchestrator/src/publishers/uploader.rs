//! Runs a store's upload program.

use crate::release_directory::signature::PASSWORD_VARIABLE;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub const GITHUB_TOKEN_VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];

pub struct Uploader {
    pub program: &'static str,
    pub hint: &'static str,
}

impl Uploader {
    pub fn find_program(&self) -> Result<PathBuf> {
        let Self { program, hint } = *self;
        which::which(program)
            .map_err(|_| Error::input(ErrorCode::MissingProgram, format!("{program} is not on PATH")).with_hint(hint))
    }

    /// The program gets no unrelated secret. Its output goes to standard error, so that `--json` output stays valid.
    pub fn run_program(&self, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Result<()> {
        let mut command = Command::new(self.find_program()?);
        for variable in GITHUB_TOKEN_VARIABLES.iter().chain(&["SHIPMATRIX_SECRET_KEY", PASSWORD_VARIABLE]) {
            command.env_remove(variable);
        }
        command.args(arguments).stdin(Stdio::null()).stdout(std::io::stderr());
        let status = command.status().map_err(Error::from_io("run", self.program))?;
        if status.success() {
            return Ok(());
        }
        Err(Error::failed(ErrorCode::PublishFailed, format!("{} failed with {status}", self.program))
            .with_hint(self.hint))
    }
}
