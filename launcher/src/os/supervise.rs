//! Runs the engine as a child on Unix, such that signals and the exit status behave as after an exec.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::{io, mem, ptr};

const FORWARDED_SIGNALS: [libc::c_int; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM];

/// Zero when no engine is running.
static ENGINE_PID: AtomicI32 = AtomicI32::new(0);

extern "C" fn forward_signal(signal: libc::c_int, info: *mut libc::siginfo_t, _context: *mut libc::c_void) {
    let pid = ENGINE_PID.load(Relaxed);
    // SAFETY: with SA_SIGINFO the kernel passes a valid `info`, and `kill` is async-signal-safe.
    unsafe {
        // The terminal sends Ctrl-C and Ctrl-\ to the whole process group, so the engine has them already.
        let is_from_terminal = (*info).si_pid() == 0 && matches!(signal, libc::SIGINT | libc::SIGQUIT);
        if pid != 0 && !is_from_terminal {
            libc::kill(pid, signal);
        }
    }
}

/// Returns the engine's status in the parent; in the child it returns only if the exec fails.
///
/// `Command::spawn` would make the launcher larger.
pub fn run_child(mut command: Command) -> io::Result<ExitStatus> {
    // SAFETY: all-zero bytes are valid for these structures, and every pointer outlives its call. The launcher's
    // other threads have been joined, so the child may allocate.
    unsafe {
        // Signals stay blocked until the handlers know the engine's pid.
        let (mut all_signals, mut inherited_mask) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all_signals);
        libc::sigprocmask(libc::SIG_BLOCK, &all_signals, &mut inherited_mask);
        // If SIGCHLD is ignored, the kernel discards the exit status.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let pid = libc::fork();
        if pid < 0 {
            return Err(io::Error::last_os_error());
        }
        if pid == 0 {
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::sigprocmask(libc::SIG_SETMASK, &inherited_mask, ptr::null_mut());
            return Err(command.exec());
        }
        ENGINE_PID.store(pid, Relaxed);
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = forward_signal as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        for signal in FORWARDED_SIGNALS {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        libc::sigprocmask(libc::SIG_SETMASK, &inherited_mask, ptr::null_mut());
        let mut status = 0;
        let result = libc::waitpid(pid, &mut status, 0);
        ENGINE_PID.store(0, Relaxed);
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(ExitStatus::from_raw(status)) }
    }
}

/// Exits with the engine's code, or by the signal that terminated it.
pub fn exit_with_status(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // SAFETY: the limit outlives the call. The launcher's core dump would overwrite the engine's.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    process::exit(status.code().unwrap_or(1))
}
