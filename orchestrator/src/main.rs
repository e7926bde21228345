fn main() -> std::process::ExitCode {
    // By default glibc uses one arena per thread, so memory that one row frees is not reused by the next, and it
    // raises its mmap and trim thresholds dynamically.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, value) in
        [(libc::M_ARENA_MAX, 1), (libc::M_MMAP_THRESHOLD, 4 << 20), (libc::M_TRIM_THRESHOLD, 16 << 20)]
    {
        // SAFETY: the arguments are integers, and no other thread runs yet.
        unsafe { libc::mallopt(setting, value) };
    }
    shipmatrix::cli::main()
}
