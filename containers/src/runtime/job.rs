//! The specification of a container run, and its outcome.

use crate::image::Image;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const ENTRY_SCRIPT: &str = include_str!("../../scripts/entry.sh");
/// Bounds the wait for a hung tool.
const TOOL_TIMEOUT: Duration = Duration::from_secs(600);

/// A host directory and its path in the container.
#[derive(Debug, Clone)]
pub struct Mount {
    pub host_path: PathBuf,
    pub container_path: String,
    pub is_writable: bool,
}

impl Mount {
    pub fn new_read_only(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self { host_path: host.into(), container_path: guest.into(), is_writable: false }
    }

    pub fn new_writable(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self { host_path: host.into(), container_path: guest.into(), is_writable: true }
    }
}

#[derive(Clone)]
pub struct Job<'a> {
    pub image: &'a Image,
    /// A missing program exits with status 127.
    pub argv: Vec<String>,
    /// The complete environment.
    pub env: BTreeMap<String, String>,
    pub workdir: String,
    pub mounts: Vec<Mount>,
    pub timeout: Option<Duration>,
    /// Files that the output is streamed to. They may be the same file.
    pub stdout: PathBuf,
    pub stderr: PathBuf,
    pub on_stderr_line: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl<'a> Job<'a> {
    /// A short command in `/tmp`, with only `PATH` and `HOME` set, and no log files yet.
    pub(crate) fn new_tool(image: &'a Image, argv: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            image,
            argv: argv.into_iter().map(|argument| argument.to_string()).collect(),
            env: [("PATH".into(), SYSTEM_PATH.into()), ("HOME".into(), "/tmp".into())].into(),
            workdir: "/tmp".into(),
            mounts: Vec::new(),
            timeout: Some(TOOL_TIMEOUT),
            stdout: PathBuf::new(),
            stderr: PathBuf::new(),
            on_stderr_line: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// 128 plus the signal's number, for a program that a signal terminated.
    Exited(i32),
    TimedOut,
}

/// The exit status after SIGKILL.
pub const SIGKILL_STATUS: i32 = 137;

/// The command line that runs the shell `script` with `arguments`.
pub fn build_script_argv(script: &str, arguments: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    let arguments = arguments.into_iter().map(|argument| argument.to_string());
    ["/bin/sh", "-c", script, "shipmatrix"].map(String::from).into_iter().chain(arguments).collect()
}

/// A validated job, in the form that both runtimes execute.
pub(crate) struct ContainerSpec {
    pub command: Vec<String>,
    pub workdir: String,
    /// Host paths are absolute. A nested mount follows its parent.
    pub mounts: Vec<Mount>,
    pub timeout: Option<Duration>,
    /// True only for package clients.
    pub has_network: bool,
}

impl ContainerSpec {
    pub fn new(
        argv: &[String],
        env: &BTreeMap<String, String>,
        workdir: &str,
        mounts: &[Mount],
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let reject_job = |message: String| Err(Error::input(ErrorCode::BadJob, message));
        // `env`, which starts the program, would parse such a name as an option or an assignment.
        if argv.first().is_none_or(|program| program.contains('=') || program.starts_with('-')) {
            return reject_job(format!("{:?} is not a valid program name", argv.first().map_or("", String::as_str)));
        }
        if let Some(name) = env.keys().find(|name| name.is_empty() || name.contains('=') || name.starts_with('-')) {
            return reject_job(format!("{name:?} is not a valid environment variable name"));
        }
        let assignments = env.iter().map(|(name, value)| format!("{name}={value}"));
        let command = build_script_argv(ENTRY_SCRIPT, assignments.chain(argv.iter().cloned()));

        let mut mounts = mounts.to_vec();
        for mount in &mut mounts {
            mount.host_path =
                std::path::absolute(&mount.host_path).map_err(Error::from_io("mount", &mount.host_path))?;
            if !mount.host_path.is_dir() {
                return reject_job(format!("cannot mount {}: it is not a directory", mount.host_path.display()));
            }
        }
        mounts.sort_by(|a, b| a.container_path.cmp(&b.container_path));
        Ok(Self { command, workdir: workdir.into(), mounts, timeout, has_network: false })
    }

    pub fn needs_tmp(&self) -> bool {
        !self.mounts.iter().any(|mount| mount.container_path == "/tmp")
    }
}
