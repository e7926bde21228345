//! The daemonless runtime: bubblewrap, in a user namespace.

use super::job::{ContainerSpec, Outcome, SIGKILL_STATUS};
use super::output::Output;
use crate::image::{HOSTNAME, Image};
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;
use std::process::{ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fs, thread};

/// The fixed UID and GID in the sandbox. On the host, files belong to the calling user.
const USER_ID: &str = "1000";
const NAMESPACE_FLAGS: [&str; 6] =
    ["--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"];

pub struct Sandbox {
    pub program: PathBuf,
    roots: Mutex<HashMap<Digest, PathBuf>>,
}

impl Sandbox {
    /// Checks that the host allows bubblewrap to run. Calls `fetch_bubblewrap` if `bwrap` is not on `PATH`.
    pub fn new(fetch_bubblewrap: impl FnOnce() -> Result<PathBuf>) -> Result<Self> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err(Error::failed(ErrorCode::NoSandbox, "the sandbox runs only on x86-64 Linux")
                .with_hint("start Docker or Podman"));
        }
        let program = which::which("bwrap").or_else(|_| fetch_bubblewrap())?;
        let mut probe = Command::new(&program);
        probe.args(NAMESPACE_FLAGS).args(["--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"]);
        let probe = probe.output().map_err(Error::from_io("run", &program))?;
        if !probe.status.success() {
            let stderr = String::from_utf8_lossy(&probe.stderr);
            return Err(Error::failed(ErrorCode::NoSandbox, format!("the sandbox cannot start: {}", stderr.trim()))
                .with_hint(format_namespace_hint()));
        }
        Ok(Self { program, roots: Mutex::default() })
    }

    pub fn run_container(&self, image: &Image, spec: &ContainerSpec, mut output: Output) -> Result<Outcome> {
        let stdout = output.stdout.try_clone()?.into_file();
        let mut command = self.build_command(self.get_root_directory(image)?, spec);
        command.stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Error::from_io("run", &self.program))?;
        let stdin = child.stdin.take();
        let stderr = child.stderr.take().expect("stderr is piped");

        let (eof_sender, eof_receiver) = mpsc::channel();
        let (relay_result, timed_out) = thread::scope(|scope| {
            let output = &mut output;
            let relay_thread = scope.spawn(move || relay_stderr(stderr, output, &eof_sender));
            let eof_result = eof_receiver.recv_timeout(spec.timeout.unwrap_or(Duration::MAX));
            if eof_result != Ok(()) {
                // Killing bubblewrap kills PID 1, and with it every process in the namespace.
                let _ = child.kill();
                drop(stdin);
            }
            (relay_thread.join().expect("the listener does not panic"), eof_result == Err(RecvTimeoutError::Timeout))
        });
        let status = child.wait().map_err(Error::from_io("wait for", &self.program))?;
        relay_result?;
        output.close_logs(timed_out)?;
        Ok(if timed_out { Outcome::TimedOut } else { Outcome::Exited(status.code().unwrap_or(SIGKILL_STATUS)) })
    }

    fn get_root_directory(&self, image: &Image) -> Result<PathBuf> {
        let lock_roots = || self.roots.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(root) = lock_roots().get(&image.id).filter(|root| root.is_dir()) {
            return Ok(root.clone());
        }
        let root = image.prepare_root_directory()?;
        lock_roots().insert(image.id, root.clone());
        Ok(root)
    }

    fn build_command(&self, root: PathBuf, spec: &ContainerSpec) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().args(NAMESPACE_FLAGS).args(["--uid", USER_ID, "--gid", USER_ID, "--hostname", HOSTNAME]);
        command.args(["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1"]);
        command.arg("--ro-bind").arg(root).args(["/", "--proc", "/proc", "--dev", "/dev"]);
        if spec.needs_tmp() {
            command.args(["--tmpfs", "/tmp"]);
        }
        for mount in &spec.mounts {
            command
                .arg(if mount.is_writable { "--bind" } else { "--ro-bind" })
                .arg(&mount.host_path)
                .arg(&mount.container_path);
        }
        command.args(["--chdir", &spec.workdir, "--"]).args(&spec.command);
        command
    }
}

/// Sends on `eof_sender` at EOF. Returning earlier makes the caller kill the container.
fn relay_stderr(mut stderr: ChildStderr, output: &mut Output, eof_sender: &mpsc::Sender<()>) -> Result<()> {
    let mut buffer = [0; 64 * 1024];
    loop {
        let length = stderr.read(&mut buffer).map_err(Error::from_io("read", "the container's output"))?;
        if length == 0 {
            let _ = eof_sender.send(());
        }
        if length == 0 || output.write_stderr(&buffer[..length])?.is_break() {
            return Ok(());
        }
    }
}

/// Names the sysctl that disables user namespaces, if a known one is set.
fn format_namespace_hint() -> String {
    let sysctls = [
        // Ubuntu 24.04 and later.
        ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
        ("kernel.unprivileged_userns_clone", "0", "1"),
        ("user.max_user_namespaces", "0", "15000"),
    ];
    let read_sysctl =
        |name: &str| fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/"))).unwrap_or_default();
    match sysctls.iter().find(|(name, disabled_value, _)| read_sysctl(name).trim() == *disabled_value) {
        Some((name, _, enabled_value)) => {
            format!(
                "this system blocks user namespaces: run `sudo sysctl {name}={enabled_value}`, or start Docker or Podman"
            )
        }
        None => "the sandbox needs user namespaces, which most containers forbid; or start Docker or Podman".into(),
    }
}
