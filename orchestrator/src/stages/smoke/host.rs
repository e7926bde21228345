//! Runs a smoke test on the host, with no container.

use shipmatrix_containers::{Outcome, SmokeCommand};
use shipmatrix_model::{Error, ErrorCode, Result, Row, Runner};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

/// What a program needs to start and to find a display. A CI runner's tokens are not among them.
const INHERITED_VARIABLES: [&str; 9] = [
    "PATH",
    "LANG",
    "SystemRoot",
    "SystemDrive",
    "ComSpec",
    "DISPLAY",
    "XAUTHORITY",
    "WAYLAND_DISPLAY",
    "XDG_RUNTIME_DIR",
];
/// Where programs keep saves and temporary files. The user's own are not modified.
const PRIVATE_DIRECTORY_VARIABLES: [&str; 7] =
    ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TMP", "TEMP"];
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// `None` if the row is for another system or processor.
pub fn detect_runner(row: &Row) -> Option<Runner> {
    let is_compatible =
        row.os.to_string() == env::consts::OS && row.targets.iter().any(|target| target.starts_with(env::consts::ARCH));
    (is_compatible && !is_emulated()).then_some(if is_wine() { Runner::Wine } else { Runner::Native })
}

/// Whether shipmatrix runs under qemu-user, Rosetta or Windows on Arm's translator, each of which would run the game too.
fn is_emulated() -> bool {
    match env::consts::OS {
        "linux" => fs::read_to_string("/proc/sys/kernel/arch").is_ok_and(|actual| actual.trim() != env::consts::ARCH),
        "macos" => {
            let output = Command::new("/usr/sbin/sysctl").args(["-n", "hw.optional.arm64"]).output();
            output.is_ok_and(|output| output.stdout.starts_with(b"1")) && env::consts::ARCH != "aarch64"
        }
        _ => {
            env::var("PROCESSOR_IDENTIFIER").is_ok_and(|actual| actual.starts_with("ARM"))
                && env::consts::ARCH != "aarch64"
        }
    }
}

#[cfg(windows)]
fn is_wine() -> bool {
    use std::ffi::{c_char, c_void};
    unsafe extern "system" {
        fn GetModuleHandleA(name: *const c_char) -> *mut c_void;
        fn GetProcAddress(module: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    // SAFETY: both names end in a zero, and ntdll.dll stays loaded in every process.
    unsafe { !GetProcAddress(GetModuleHandleA(c"ntdll.dll".as_ptr()), c"wine_get_version".as_ptr()).is_null() }
}

#[cfg(not(windows))]
fn is_wine() -> bool {
    false
}

/// Runs a container request on the host: a path inside one of its mounts is mapped to the mounted directory.
pub fn run_on_host(smoke: &SmokeCommand) -> Result<Outcome> {
    let to_host_path = |path: &str| {
        let mut mounts = smoke.mounts.iter();
        let mounted = mounts.find_map(|mount| {
            Some(mount.host_path.join(std::path::Path::new(path).strip_prefix(&mount.container_path).ok()?))
        });
        mounted.map_or_else(|| PathBuf::from(path), |path| path.components().collect())
    };
    let private_directory = tempfile::tempdir()?;
    let create_log = |path: &PathBuf| fs_err::File::create(path).map(File::from);
    let mut command = Command::new(to_host_path(&smoke.program));
    command.args(&smoke.args).current_dir(private_directory.path()).env_clear();
    command.envs(INHERITED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    command.envs(PRIVATE_DIRECTORY_VARIABLES.map(|name| (name, private_directory.path())));
    command.envs(smoke.env.iter().map(|(name, value)| (name, to_host_path(value))));
    command.stdin(Stdio::null()).stdout(create_log(&smoke.stdout)?).stderr(create_log(&smoke.stderr)?);
    let mut child = command.spawn().map_err(|cause| {
        Error::failed(ErrorCode::SmokeUnavailable, format!("cannot start the program on this machine: {cause}"))
            .with_hint("it runs from the cache directory; set SHIPMATRIX_CACHE to one that allows programs")
    })?;
    let start_time = Instant::now();
    while start_time.elapsed() < smoke.timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Outcome::Exited(get_exit_code(status)));
        }
        thread::sleep(POLL_INTERVAL);
    }
    child.kill().and_then(|()| child.wait())?;
    Ok(Outcome::TimedOut)
}

fn get_exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}
