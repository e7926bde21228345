//! Checks the host for container runtimes and package clients.

use crate::fetch::client::{create_host_command, run_host_command};
use crate::fetch::{Store, apt};
use shipmatrix_model::credentials::redact_url;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::process::Command;

#[derive(Debug, Clone)]
pub struct HostCheck {
    pub name: &'static str,
    /// False only when builds cannot run. A missing component that has a fallback is `ok`, with a hint.
    pub is_ok: bool,
    pub detail: String,
    pub hint: Option<String>,
}

impl Store {
    /// Runs each component. May fetch bubblewrap.
    pub fn check_host(&self) -> Vec<HostCheck> {
        let engine = self.connect_engine().map(|engine| format!("{} {}", engine.get_name(), engine.version));
        let sandbox = self.prepare_sandbox().map(|sandbox| format!("works, with {}", sandbox.program.display()));
        let (has_engine, has_sandbox) = (engine.is_ok(), sandbox.is_ok());

        let source = if self.settings.debian_mirror.is_some() { "SHIPMATRIX_DEBIAN_MIRROR" } else { "apt's sources" };
        let apt = self.probe_client(&mut create_host_command(self, apt::SCRIPT, &["mirror"]));
        let apt = apt.map(|mirror| format!("works, with the mirror {} from {source}", redact_url(&mirror)));
        vec![
            create_check("engine", engine, has_sandbox),
            create_check("sandbox", sandbox, has_engine),
            create_check("apt-get", apt, has_engine),
            create_check("micromamba", self.probe_client(Command::new("micromamba").arg("--version")), has_engine),
        ]
    }

    fn probe_client(&self, command: &mut Command) -> Result<String> {
        let output = run_host_command(command);
        if output.is_success() {
            return Ok(output.stdout.trim().into());
        }
        let hint =
            format!("without it, packages are fetched through Docker or Podman, in {}", self.settings.fetch_image);
        Err(Error::failed(ErrorCode::NoPackageClient, output.stderr.trim()).with_hint(hint))
    }
}

fn create_check(name: &'static str, result: Result<String>, has_fallback: bool) -> HostCheck {
    match result {
        Ok(detail) => HostCheck { name, is_ok: true, detail, hint: None },
        Err(error) => HostCheck { name, is_ok: has_fallback, detail: error.message, hint: error.hint },
    }
}
