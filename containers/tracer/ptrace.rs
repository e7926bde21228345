//! Traces a process tree with ptrace. A seccomp filter stops it only at the system calls that take a path.

use crate::syscalls::{Access, HIGHEST_KNOWN_SYSCALL, PATH_SYSCALLS, PathArgument, UNOBSERVABLE_SYSCALLS};
use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

pub type ThreadId = i64;

/// Receives each event while the thread is stopped, so before the system call has any effect.
pub trait Observer {
    fn handle_spawn(&mut self, parent: ThreadId, child: ThreadId);
    fn handle_exec(&mut self, thread: ThreadId);
    /// A relative `path` starts at `directory_fd`, or else at the working directory.
    fn handle_access(&mut self, thread: ThreadId, directory_fd: Option<i32>, path: &Path, access: Access);
    fn handle_unobservable(&mut self);
}

const SYS_GETPID: i64 = 39;
const SYS_FORK: i64 = 57;
const SYS_WAIT4: i64 = 61;
const SYS_KILL: i64 = 62;
const SYS_PTRACE: i64 = 101;
const SYS_PRCTL: i64 = 157;

const PTRACE_TRACEME: i64 = 0;
const PTRACE_PEEKDATA: i64 = 2;
const PTRACE_CONT: i64 = 7;
const PTRACE_GETREGS: i64 = 12;
const PTRACE_SETOPTIONS: i64 = 0x4200;
const PTRACE_GETEVENTMSG: i64 = 0x4201;
/// TRACEFORK, TRACEVFORK, TRACECLONE, TRACEEXEC, TRACESECCOMP and EXITKILL.
const PTRACE_OPTIONS: i64 = 0x2 | 0x4 | 0x8 | 0x10 | 0x80 | 0x10_0000;
const EVENTS_SPAWN: std::ops::RangeInclusive<i32> = 1..=3;
const EVENT_EXEC: i32 = 4;
const EVENT_SECCOMP: i32 = 7;

const WAIT_ALL: i64 = 0x4000_0000;
const SIGSTOP: i32 = 19;
const ESRCH: i64 = -3;
const EINTR: i64 = -4;
const AT_FDCWD: i32 = -100;
/// O_WRONLY, O_RDWR, O_CREAT and O_TRUNC.
const OPEN_WRITE_FLAGS: i64 = 0o1103;
const PATH_MAX: usize = 4096;
const FILTER_FAILED: i32 = 125;

/// Returns the result, or the negated error number. Rust 1.65 and edition 2024 share no syntax for `extern` blocks.
///
/// # Safety
/// `arguments` must be valid for the system call `number`.
unsafe fn invoke_syscall(number: i64, arguments: [i64; 4]) -> i64 {
    let mut result = number;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller vouches for the arguments, and the instruction clobbers only rcx and r11.
    unsafe {
        std::arch::asm!(
            "syscall",
            inout("rax") result, in("rdi") arguments[0], in("rsi") arguments[1], in("rdx") arguments[2],
            in("r10") arguments[3], in("r8") 0_i64, out("rcx") _, out("r11") _, options(nostack)
        );
    }
    result
}

/// For requests whose `data` is an integer.
fn control_thread(request: i64, thread: ThreadId, data: i64) -> i64 {
    // SAFETY: no argument is a pointer.
    unsafe { invoke_syscall(SYS_PTRACE, [request, thread, 0, data]) }
}

/// For requests that write up to 27 words, the size of `user_regs_struct`.
fn query_thread(request: i64, thread: ThreadId, address: i64) -> Result<[i64; 27], i64> {
    let mut words = [0; 27];
    // SAFETY: `words` is as large as the largest result.
    match unsafe { invoke_syscall(SYS_PTRACE, [request, thread, address, words.as_mut_ptr() as i64]) } {
        0 => Ok(words),
        error => Err(error),
    }
}

/// A classic BPF `sock_filter`: opcode, the jump offsets if true and if false, and operand.
#[repr(C)]
struct Instruction(u16, u8, u8, u32);

/// The filter's result carries the index in `PATH_SYSCALLS`, or a larger number for an unobservable call.
fn build_filter() -> Vec<Instruction> {
    const LOAD: u16 = 0x20;
    const JUMP_IF_EQUAL: u16 = 0x15;
    const JUMP_IF_GREATER: u16 = 0x25;
    const RETURN: u16 = 0x06;
    const TRACE: u32 = 0x7ff0_0000;
    const UNOBSERVABLE: u32 = TRACE | 0xffff;
    const ALLOW: u32 = 0x7fff_0000;
    const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;

    let mut filter = vec![
        Instruction(LOAD, 0, 0, 4),
        Instruction(JUMP_IF_EQUAL, 1, 0, AUDIT_ARCH_X86_64),
        Instruction(RETURN, 0, 0, UNOBSERVABLE),
        Instruction(LOAD, 0, 0, 0),
        Instruction(JUMP_IF_GREATER, 0, 1, HIGHEST_KNOWN_SYSCALL),
        Instruction(RETURN, 0, 0, UNOBSERVABLE),
    ];
    let observable = PATH_SYSCALLS.iter().zip(TRACE..).map(|((number, _), result)| (*number, result));
    for (number, result) in observable.chain(UNOBSERVABLE_SYSCALLS.iter().map(|number| (*number, UNOBSERVABLE))) {
        filter.extend([Instruction(JUMP_IF_EQUAL, 0, 1, number), Instruction(RETURN, 0, 0, result)]);
    }
    filter.push(Instruction(RETURN, 0, 0, ALLOW));
    filter
}

/// Runs in the child. It stops until the tracer has set its options, without which every filtered call would fail.
fn become_tracee() -> bool {
    const SET_NO_NEW_PRIVS: i64 = 38;
    const SET_SECCOMP: i64 = 22;
    const MODE_FILTER: i64 = 2;
    let filter = build_filter();
    let program = [filter.len() as i64, filter.as_ptr() as i64];
    // SAFETY: `program` has the layout of a little-endian `sock_fprog`, and outlives the call.
    control_thread(PTRACE_TRACEME, 0, 0) == 0
        && unsafe {
            invoke_syscall(SYS_KILL, [invoke_syscall(SYS_GETPID, [0; 4]), SIGSTOP.into(), 0, 0]) == 0
                && invoke_syscall(SYS_PRCTL, [SET_NO_NEW_PRIVS, 1, 0, 0]) == 0
                && invoke_syscall(SYS_PRCTL, [SET_SECCOMP, MODE_FILTER, program.as_ptr() as i64, 0]) == 0
        }
}

fn wait_for_any_thread() -> (ThreadId, i32) {
    let mut status = 0_i32;
    loop {
        // SAFETY: `status` is valid for writes.
        let thread = unsafe { invoke_syscall(SYS_WAIT4, [-1, &mut status as *mut i32 as i64, WAIT_ALL, 0]) };
        if thread != EINTR {
            assert!(thread > 0, "wait4 returned {thread}");
            return (thread, status);
        }
    }
}

/// Runs `run_child` in a traced process. Returns its exit status, or 128 plus the signal that ended it.
pub fn trace_process_tree(run_child: impl FnOnce() -> i32, observer: &mut impl Observer) -> i32 {
    // SAFETY: the tracer has one thread.
    let root = unsafe { invoke_syscall(SYS_FORK, [0; 4]) };
    assert!(root >= 0, "fork returned {root}");
    if root == 0 {
        std::process::exit(if become_tracee() { run_child() } else { FILTER_FAILED });
    }
    // A new thread can stop before its parent's event arrives. It must not run until the observer knows its parent.
    let (mut announced, mut unannounced) = (HashSet::from([root]), HashSet::new());
    loop {
        let (thread, status) = wait_for_any_thread();
        let (signal, event) = (status >> 8 & 0xff, status >> 16);
        let mut delivered_signal = 0;
        match status & 0x7f {
            0 if thread == root => return signal,
            fatal_signal @ 1..=0x7e if thread == root => return 128 + fatal_signal,
            0..=0x7e => {
                announced.remove(&thread);
                unannounced.remove(&thread);
                continue;
            }
            _ if !announced.contains(&thread) => {
                unannounced.insert(thread);
                continue;
            }
            _ if EVENTS_SPAWN.contains(&event) => {
                if let Ok([child, ..]) = query_thread(PTRACE_GETEVENTMSG, thread, 0) {
                    observer.handle_spawn(thread, child);
                    announced.insert(child);
                    if unannounced.remove(&child) {
                        control_thread(PTRACE_CONT, child, 0);
                    }
                }
            }
            _ if event == EVENT_EXEC => observer.handle_exec(thread),
            // ESRCH: the thread was killed, and will not make the call.
            _ if event == EVENT_SECCOMP => match report_syscall(thread, observer) {
                Ok(()) | Err(ESRCH) => {}
                Err(_) => observer.handle_unobservable(),
            },
            _ if signal == SIGSTOP => drop(control_thread(PTRACE_SETOPTIONS, thread, PTRACE_OPTIONS)),
            _ => delivered_signal = signal,
        }
        control_thread(PTRACE_CONT, thread, delivered_signal.into());
    }
}

fn report_syscall(thread: ThreadId, observer: &mut impl Observer) -> Result<(), i64> {
    let [table_index, ..] = query_thread(PTRACE_GETEVENTMSG, thread, 0)?;
    let (_, path_arguments) = PATH_SYSCALLS.get(table_index as usize).ok_or(0)?;
    let registers = query_thread(PTRACE_GETREGS, thread, 0)?;
    // rdi, rsi, rdx and r10.
    let arguments = [14, 13, 12, 7].map(|index| registers[index]);
    for &PathArgument { directory_fd_index, path_index, access, flags_index } in *path_arguments {
        // A null or empty path refers to a file descriptor, which was observed when it was opened.
        let path = read_path(thread, arguments[path_index])?;
        if path.as_os_str().is_empty() {
            continue;
        }
        let directory_fd = directory_fd_index.map(|index| arguments[index] as i32).filter(|fd| *fd != AT_FDCWD);
        let is_write = flags_index.filter(|index| arguments[*index] & OPEN_WRITE_FLAGS != 0).is_some();
        observer.handle_access(thread, directory_fd, &path, if is_write { Access::Write } else { access });
    }
    Ok(())
}

fn read_path(thread: ThreadId, address: i64) -> Result<PathBuf, i64> {
    let mut bytes = Vec::new();
    // Aligned words never cross into an unmapped page.
    let (mut word_address, mut offset) = (address & !7, (address & 7) as usize);
    while address != 0 && bytes.len() < PATH_MAX {
        let word = query_thread(PTRACE_PEEKDATA, thread, word_address)?[0].to_le_bytes();
        bytes.extend(word[offset..].iter().take_while(|byte| **byte != 0));
        if word[offset..].contains(&0) {
            break;
        }
        (word_address, offset) = (word_address + 8, 0);
    }
    Ok(OsString::from_vec(bytes).into())
}

/// Whether a traced call is reported correctly here. It is not under emulation, or where ptrace is forbidden.
pub fn is_supported() -> bool {
    const PROBE_PATH: &str = "/tracer-probe";
    struct Probe(bool);
    impl Observer for Probe {
        fn handle_spawn(&mut self, _: ThreadId, _: ThreadId) {}
        fn handle_exec(&mut self, _: ThreadId) {}
        fn handle_unobservable(&mut self) {}
        fn handle_access(&mut self, _: ThreadId, _: Option<i32>, path: &Path, _: Access) {
            self.0 |= path == Path::new(PROBE_PATH);
        }
    }
    let mut probe = Probe(false);
    trace_process_tree(|| Path::new(PROBE_PATH).exists().into(), &mut probe) == 0 && probe.0
}
