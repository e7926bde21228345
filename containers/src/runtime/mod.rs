//! The two runtimes behind one interface. In both, a job has only loopback networking, no capabilities,
//! a read-only root, a private `/tmp`, and only the environment that it specifies.

mod engine;
mod job;
mod output;
mod sandbox;

pub use engine::{Engine, ProgressCallback};
pub use job::{Job, Mount, Outcome, build_script_argv};
pub use output::ToolOutput;
pub use sandbox::Sandbox;

use crate::image::Image;
use job::ContainerSpec;
use output::{Listener, Output, capture_output};
use shipmatrix_cache::Cache;
use shipmatrix_model::Result;
use std::ops::ControlFlow;
use std::sync::Arc;

/// Cheap to clone. Several threads may run jobs on it concurrently.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) backend: Arc<Backend>,
    pub(crate) cache: Cache,
}

pub enum Backend {
    Engine(Box<Engine>),
    Sandbox(Sandbox),
}

impl Runtime {
    /// `docker`, `podman` or `sandbox`.
    pub fn get_name(&self) -> &'static str {
        match &*self.backend {
            Backend::Engine(engine) => engine.get_name(),
            Backend::Sandbox(_) => "sandbox",
        }
    }

    /// An `Err` means that the container could not be run, not that its program failed.
    pub fn run_job(&self, job: &Job) -> Result<Outcome> {
        self.run_with_listener(job, &mut |line| {
            job.on_stderr_line.inspect(|listener| listener(line));
            ControlFlow::Continue(())
        })
    }

    /// Runs a short command in `/tmp`, with only `PATH` and `HOME` set, and captures its output.
    pub fn run_tool(&self, image: &Image, argv: &[&str], mounts: &[Mount]) -> Result<ToolOutput> {
        self.run_captured(Job { mounts: mounts.to_vec(), ..Job::new_tool(image, argv) })
    }

    pub(crate) fn run_captured(&self, job: Job) -> Result<ToolOutput> {
        capture_output(&self.cache, |output| self.dispatch_job(&job, output))
    }

    pub(crate) fn run_with_listener(&self, job: &Job, listener: Listener) -> Result<Outcome> {
        self.dispatch_job(job, Output::new(&job.stdout, &job.stderr, listener)?)
    }

    fn dispatch_job(&self, job: &Job, output: Output) -> Result<Outcome> {
        let spec = ContainerSpec::new(&job.argv, &job.env, &job.workdir, &job.mounts, job.timeout)?;
        match &*self.backend {
            Backend::Engine(engine) => engine.run_container(&engine.load_image(job.image)?, &spec, output),
            Backend::Sandbox(sandbox) => sandbox.run_container(job.image, &spec, output),
        }
    }
}
