//! Replaces the Rust runtime's startup on Linux, in the release build. That omits its stack overflow handler,
//! which adds to the launcher's size and reads `/proc/self/maps` at every launch.

/// glibc passes the arguments to the standard library directly.
#[unsafe(no_mangle)]
extern "C" fn main() -> libc::c_int {
    // SAFETY: the path ends in NUL, and the other calls take no pointers.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A closed standard stream would be assigned to the next file that is opened.
        for descriptor in 0..3 {
            if libc::fcntl(descriptor, libc::F_GETFD) < 0 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    crate::launch::run_launcher().into()
}
