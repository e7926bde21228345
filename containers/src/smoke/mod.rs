//! Clean containers that run built artifacts. Their images affect no artifact, so they are resolved at first use.

mod browser;
mod frame;
mod runners;
mod window;
mod wine;

pub use browser::PAGE_ERROR_PREFIX;
pub use window::{WindowCheck, WindowEnvironment, WindowTestResult};

use crate::fetch::Store;
use crate::image::{Image, Overlay};
use crate::runtime::{Job, Mount, Outcome, Runtime, ToolOutput};
use shipmatrix_model::{Error, ErrorCode, LayerPins, LayerRequest, Result, Runner};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

/// A program to run, or a site's index.html. `program` and `workdir` are container paths (`/src/game.exe`),
/// also under Wine.
#[derive(Debug, Clone)]
pub struct SmokeCommand {
    pub program: String,
    pub args: Vec<String>,
    /// Added to the runner's variables, `PATH`, `HOME=/tmp` and a UTF-8 locale.
    pub env: BTreeMap<String, String>,
    pub workdir: String,
    pub mounts: Vec<Mount>,
    pub timeout: Duration,
    pub stdout: PathBuf,
    pub stderr: PathBuf,
}

pub struct SmokeEnvironment {
    runner: Runner,
    image: Image,
    packages: Vec<LayerPins>,
    library_path: Option<String>,
    runtime: Runtime,
    store: Store,
}

impl Store {
    /// `system_packages` are Debian 11's, and provide the libraries that a Linux program links to. Wine ignores them.
    pub fn create_smoke_environment(
        &self,
        runner: Runner,
        system_packages: &[String],
        runtime: &Runtime,
    ) -> Result<SmokeEnvironment> {
        let layers = runners::list_layers(runner, system_packages);
        SmokeEnvironment::new(self, runner, &layers, runners::create_overlay(runner, "bin"), runtime)
    }
}

impl SmokeEnvironment {
    fn new(
        store: &Store,
        runner: Runner,
        layers: &[LayerRequest],
        overlay: Overlay,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (image, packages) = store.assemble_unpinned_image(layers, &overlay)?;
        Ok(Self { runner, image, packages, library_path: None, runtime: runtime.clone(), store: store.clone() })
    }

    pub fn get_image_digest(&self) -> String {
        self.image.get_digest()
    }

    /// The packages that the image was resolved to.
    pub fn get_packages(&self) -> &[LayerPins] {
        &self.packages
    }

    /// Converts a container path to the syntax that the program expects: `Z:\out\report.json` under Wine.
    pub fn to_guest_path(&self, path: &str) -> String {
        match self.runner {
            Runner::Wine => format!("Z:{}", path.replace('/', "\\")),
            Runner::Native | Runner::Qemu | Runner::Chromium => path.into(),
        }
    }

    /// Runs a known-good program. An `Err` has the code `smoke-unavailable`, and is not caused by an artifact.
    pub fn check_availability(&self) -> Result<()> {
        let (argv, expected_output) = runners::get_probe_command(self.runner);
        self.run_probe(self.create_job(argv), expected_output)
    }

    fn run_probe(&self, job: Result<Job>, expected_output: &str) -> Result<()> {
        let output = job.and_then(|job| self.runtime.run_captured(job));
        let output = output.map_err(|error| create_unavailable_error(&error.message))?;
        if output.is_success() && output.stdout.contains(expected_output) {
            Ok(())
        } else {
            Err(create_startup_error(&output))
        }
    }

    /// Only the program's writes to its mounts persist after the run.
    pub fn run_program(&self, smoke: &SmokeCommand) -> Result<Outcome> {
        self.runtime.run_job(&self.create_smoke_job(smoke)?)
    }

    fn create_smoke_job(&self, smoke: &SmokeCommand) -> Result<Job<'_>> {
        let mut job = self.create_job([&smoke.program].into_iter().chain(&smoke.args))?;
        job.env.extend(smoke.env.clone());
        job.mounts.extend_from_slice(&smoke.mounts);
        Ok(Job {
            workdir: smoke.workdir.clone(),
            timeout: Some(smoke.timeout),
            stdout: smoke.stdout.clone(),
            stderr: smoke.stderr.clone(),
            ..job
        })
    }

    /// Under qemu the command needs no wrapper: it reaches the emulator through `scripts/qemu-sh.sh`.
    fn create_job(&self, argv: impl IntoIterator<Item = impl ToString>) -> Result<Job<'_>> {
        let mut job = Job::new_tool(&self.image, argv);
        job.env.insert("LC_ALL".into(), "C.UTF-8".into());
        job.env.extend(self.library_path.clone().map(|path| ("LD_LIBRARY_PATH".into(), path)));
        match self.runner {
            Runner::Wine => wine::wrap_job(self, job),
            Runner::Chromium => Ok(browser::wrap_job(job)),
            Runner::Native | Runner::Qemu => Ok(job),
        }
    }
}

fn create_unavailable_error(cause: &str) -> Error {
    Error::failed(ErrorCode::SmokeUnavailable, format!("the smoke environment does not start: {}", cause.trim()))
        .with_hint("try the other runtime, with `--runtime`; `shipmatrix doctor` checks both")
}

fn create_startup_error(output: &ToolOutput) -> Error {
    match output.outcome {
        Outcome::Exited(status) => create_unavailable_error(&format!("exit status {status}\n{}", output.stderr)),
        Outcome::TimedOut => create_unavailable_error(&format!("timed out\n{}", output.stderr)),
    }
}
