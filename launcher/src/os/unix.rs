//! Linux and macOS: the launcher execs the engine, unless it has work to do after the engine exits.

#[path = "supervise.rs"]
mod supervise;

use std::fs::{self, File};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, ffi::CString, io};

pub use std::fs::rename;
pub use std::os::fd::AsFd as Stream;
pub use std::os::unix::fs::symlink;
pub use supervise::exit_with_status;

/// A Unix process inherits its terminal, so there is nothing to attach.
pub struct Console;

impl Console {
    pub fn attach_to_parent() -> Self {
        Self
    }
}

/// Returns the launcher's executable, with symlinks resolved.
pub fn get_launcher_path() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    if cfg!(target_os = "linux") { Ok(path) } else { path.canonicalize() }
}

pub fn is_pipe_or_file(stream: &impl AsFd) -> bool {
    let metadata = stream.as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
    metadata.is_ok_and(|metadata| !metadata.file_type().is_char_device())
}

pub fn create_file(path: &Path, executable: bool) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(if executable { 0o777 } else { 0o666 }).open(path)
}

/// Whether `error` is EACCES although `engine` is executable, which indicates a `noexec` mount.
pub fn is_noexec_error(engine: &Path, error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EACCES)
        && fs::metadata(engine).is_ok_and(|metadata| metadata.mode() & 0o100 != 0)
}

/// `thread::available_parallelism` would add a parser for cgroup files to the launcher.
pub fn count_cores() -> usize {
    // SAFETY: the call takes no pointers.
    usize::try_from(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).unwrap_or(1)
}

/// Lets the owner add and remove the entries of `directory`.
pub fn make_writable(directory: &Path) {
    if let Some(mode) = fs::metadata(directory).ok().map(|metadata| metadata.mode()).filter(|mode| mode & 0o200 == 0) {
        let _ = fs::set_permissions(directory, fs::Permissions::from_mode(mode | 0o200));
    }
}

pub fn is_writable(directory: &Path) -> bool {
    // SAFETY: `path` ends in NUL and outlives the call.
    CString::new(directory.as_os_str().as_encoded_bytes())
        .is_ok_and(|path| unsafe { libc::access(path.as_ptr(), libc::W_OK) } == 0)
}

/// Replaces this process with the engine or, if `must_wait` is set, runs it as a child and returns its status.
pub fn run_engine(
    mut command: Command,
    copy_lock: Option<&File>,
    must_wait: bool,
    _: &Console,
) -> io::Result<ExitStatus> {
    if let Some(lock) = copy_lock {
        // SAFETY: the descriptor is open. Without close-on-exec, the lock lasts as long as the engine.
        unsafe { libc::fcntl(lock.as_raw_fd(), libc::F_SETFD, 0) };
    }
    if must_wait { supervise::run_child(command) } else { Err(command.exec()) }
}
