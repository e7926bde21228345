//! Replaces libgcc's unwinder on Linux, in the release build, where a panic aborts and nothing unwinds.
//!
//! Link-time optimisation then sees that no backtrace is ever walked, and drops the standard library's 200 KB
//! symbolizer. A launch also avoids loading libgcc_s.

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Backtrace(_visit: *const (), _state: *mut ()) -> libc::c_int {
    const END_OF_STACK: libc::c_int = 5;
    END_OF_STACK
}

macro_rules! define_abort_stubs {
    ($($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> ! {
            std::process::abort()
        }
    )*};
}

define_abort_stubs![
    _Unwind_GetDataRelBase,
    _Unwind_GetIPInfo,
    _Unwind_GetLanguageSpecificData,
    _Unwind_GetRegionStart,
    _Unwind_GetTextRelBase,
    _Unwind_Resume,
    _Unwind_SetGR,
    _Unwind_SetIP
];
