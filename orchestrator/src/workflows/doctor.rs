//! `doctor`: checks the host's programs, cache and runtimes.

use super::services::Services;
use crate::host::capture_stdout;
use shipmatrix_containers::HostCheck;
use shipmatrix_model::{ErrorCode, Result};
use std::process::Command;

pub fn check_host(Services { cache, host, .. }: &Services) -> Vec<HostCheck> {
    let cache_path = cache.create_temp_directory().map(|_| cache.get_root().display().to_string());
    let results = [("cargo", read_version("cargo")), ("git", read_version("git")), ("cache", cache_path)];
    let checks = results.map(|(name, result)| match result {
        Ok(detail) => HostCheck { name, is_ok: true, detail, hint: None },
        Err(error) => HostCheck { name, is_ok: false, detail: error.message, hint: error.hint },
    });
    checks.into_iter().chain(host.store.check_host()).collect()
}

fn read_version(program: &str) -> Result<String> {
    let output = capture_stdout(Command::new(program).arg("--version"), ErrorCode::MissingProgram)?;
    Ok(String::from_utf8_lossy(&output).trim().into())
}
