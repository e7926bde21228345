//! Third-party tools for tests, which validate our output formats independently.

use crate::fetch::Store;
use crate::image::Image;
use crate::runtime::{Job, Mount, Runtime, ToolOutput};
use crate::settings::{RuntimeChoice, open_user_cache};
use shipmatrix_model::Result;
use std::path::Path;

/// Debian 13 packages in the sandbox, kept in the user's cache.
pub struct Tools {
    image: Image,
    runtime: Runtime,
}

impl Tools {
    pub fn install_packages(packages: &[&str]) -> Result<Self> {
        let store = Store::new(open_user_cache()?, |_| {});
        let runtime = Runtime::from_choice(RuntimeChoice::Sandbox, &store)?;
        Ok(Self { image: store.assemble_debian_image("trixie", packages)?, runtime })
    }

    /// Runs `argv` with `directory` mounted writable at `/out`, its working directory.
    pub fn run_command(&self, directory: &Path, argv: &[&str]) -> Result<ToolOutput> {
        let job = Job::new_tool(&self.image, argv);
        self.runtime.run_captured(Job {
            workdir: "/out".into(),
            mounts: vec![Mount::new_writable(directory, "/out")],
            ..job
        })
    }
}

/// Reports a skipped check on standard error, bypassing the harness's output capture. Panics in CI.
pub fn report_skipped_check(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI must test everything, but this was not tested: {reason}");
    let line = format!("NOT TESTED: {}: {reason}\n", std::thread::current().name().unwrap_or_default());
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).expect("standard error is open");
}
