//! Windows has no exec: the launcher runs the engine in a job object, waits for it, and returns its exit code.

use std::fs::{self, File};
use std::io::{self, ErrorKind::PermissionDenied, IsTerminal, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::{env, ptr, thread, time::Duration};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_DELETE_ON_CLOSE, FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Console::{
    ATTACH_PARENT_PROCESS, AttachConsole, GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
    SetConsoleCtrlHandler, SetStdHandle,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{MB_ICONERROR, MessageBoxW};

pub use std::os::windows::fs::symlink_file as symlink;
pub use std::os::windows::io::AsHandle as Stream;

pub struct Console {
    /// Whether this is a GUI launcher that attached to its parent's console.
    is_attached: bool,
}

impl Console {
    /// Attaches to the parent's console, if the launcher has none. Redirected streams stay redirected.
    pub fn attach_to_parent() -> Self {
        // SAFETY: these calls take no pointers, and the handles are only passed back to the API.
        unsafe {
            let streams = [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE].map(|id| (id, GetStdHandle(id)));
            let redirected = streams.map(|(id, handle)| is_redirected(handle).then_some((id, handle)));
            let is_attached = AttachConsole(ATTACH_PARENT_PROCESS) != 0;
            for (id, handle) in redirected.into_iter().flatten() {
                SetStdHandle(id, handle);
            }
            Self { is_attached }
        }
    }
}

pub fn get_launcher_path() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    // The canonical form starts with `\\?\`, which some engines reject, so it is used only to resolve a symlink.
    if path.is_symlink() { path.canonicalize() } else { Ok(path) }
}

pub fn is_pipe_or_file(stream: &impl AsHandle) -> bool {
    is_redirected(stream.as_handle().as_raw_handle())
}

fn is_redirected(handle: std::os::windows::io::RawHandle) -> bool {
    // SAFETY: for a null or invalid handle the call only fails.
    matches!(unsafe { GetFileType(handle) }, FILE_TYPE_DISK | FILE_TYPE_PIPE)
}

pub fn create_file(path: &Path, _executable: bool) -> io::Result<File> {
    File::create_new(path)
}

/// Retries for 10 s: a virus scanner opens new files briefly, which blocks the rename of their directory.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_locked =
        |error: &io::Error| error.kind() == PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION);
    for _ in 0..100 {
        match fs::rename(from, to) {
            Err(error) if is_locked(&error) => thread::sleep(Duration::from_millis(100)),
            result => return result,
        }
    }
    fs::rename(from, to)
}

pub fn is_noexec_error(_: &Path, _: &io::Error) -> bool {
    false
}

pub fn show_message_box(title: &str, text: &str) {
    let encode_wide = |text: &str| text.encode_utf16().chain([0]).collect::<Vec<_>>();
    // SAFETY: both strings end in NUL and outlive the call.
    unsafe { MessageBoxW(ptr::null_mut(), encode_wide(text).as_ptr(), encode_wide(title).as_ptr(), MB_ICONERROR) };
}

pub fn count_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The read-only attribute of a directory does not restrict its entries.
pub fn make_writable(_directory: &Path) {}

pub fn is_writable(directory: &Path) -> bool {
    let probe = directory.join(format!(".shipmatrix-{}", process::id()));
    File::options().write(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(probe).is_ok()
}

pub fn exit_with_status(status: ExitStatus) -> ! {
    process::exit(status.code().unwrap_or(1))
}

/// Always waits for the engine. The launcher itself holds the copy's lock meanwhile.
pub fn run_engine(
    mut command: Command,
    _copy_lock: Option<&File>,
    _must_wait: bool,
    console: &Console,
) -> io::Result<ExitStatus> {
    if console.is_attached {
        // A GUI engine is attached to no console, so it cannot write to one: relay its output.
        if io::stdout().is_terminal() {
            command.stdout(Stdio::piped());
        }
        if io::stderr().is_terminal() {
            command.stderr(Stdio::piped());
        }
    } else {
        install_ctrl_c_handler();
    }
    let mut engine = command.spawn()?;
    assign_to_job(&engine);
    let (stdout, stderr) = (engine.stdout.take(), engine.stderr.take());
    thread::scope(|scope| {
        if let Some(stderr) = stderr {
            scope.spawn(|| relay_output(stderr, io::stderr()));
        }
        if let Some(stdout) = stdout {
            relay_output(stdout, io::stdout());
        }
    });
    engine.wait()
}

fn relay_output(mut from: impl Read, mut to: impl Write) {
    // If the console closes, the pipe is still drained so that the engine's writes succeed.
    let _ = io::copy(&mut from, &mut to).or_else(|_| io::copy(&mut from, &mut io::sink()));
}

fn install_ctrl_c_handler() {
    extern "system" fn ignore_event(_event: u32) -> i32 {
        1
    }
    // SAFETY: the handler accesses no state. Unlike ignoring Ctrl-C, a handler is not inherited by the engine.
    unsafe { SetConsoleCtrlHandler(Some(ignore_event), 1) };
}

/// Assigns the engine to a job that terminates with the launcher. The engine's children, such as a browser, survive.
fn assign_to_job(engine: &Child) {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    // SAFETY: `limits` is the structure that the class names. The job's handle stays open until the process ends;
    // if there is no job, the other two calls only fail.
    unsafe {
        let job = CreateJobObjectW(ptr::null(), ptr::null());
        let size = size_of_val(&limits) as u32;
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size);
        AssignProcessToJobObject(job, engine.as_raw_handle());
    }
}
