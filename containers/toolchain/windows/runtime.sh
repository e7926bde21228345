# shellcheck shell=bash
# The static part of the C runtime. All of mingw-w64 takes over a minute to compile, and most
# programs need only its start-up code and its thin wrappers over the UCRT's printf family.

mingw=/opt/zig/lib/zig/libc/mingw

startup_sources=(
    crt/{crtexe,crtdll,_newmode,cinitexe,crt_handler,dll_argv,dllargv,gccmain,merr,mingw_helpers}.c
    crt/{natstart,pesect,pseudo-reloc,pseudo-reloc-list,tlsmcrt,tlssup,tlsthrd,usermatherr}.c
    crt/{CRT_fp10,wildcard,xncommod,xthdloc,xtxtmode,cxa_atexit,cxa_thread_atexit,tls_atexit}.c
    misc/{__initenv,__p___initenv,_onexit,dllmain,mingw_matherr,ucrt__getmainargs,ucrt_amsg_exit}.c
    cfguard/mingw_cfguard_support.c
    stdio/ucrt_{__local_stdio_printf_options,__local_stdio_scanf_options}.c
    stdio/ucrt_{,v}{printf,fprintf,sprintf,snprintf,sscanf}.c
)

# Writes startup.lib, and crtexe.o and crtdll.o, of which a link takes one.
make_startup() {
    # The flags with which zig compiles the same files. The last two skip headers that take most of the time.
    printf '%s\n' "${startup_sources[@]/#/$mingw/}" /opt/shipmatrix/windows/msvc.s |
        xargs -n 1 -P "$(nproc)" zig clang --target=x86_64-windows-gnu -c -O2 -w -std=gnu11 \
            -fasynchronous-unwind-tables -nostdinc -isystem /opt/zig/lib/zig/include \
            -isystem /opt/zig/lib/zig/libc/include/any-windows-any -I "$mingw/include" \
            -DNDEBUG -D__USE_MINGW_ANSI_STDIO=0 -D__MSVCRT_VERSION__=0x700 -D_CRTBLD -D_SYSCRT=1 \
            -D_WIN32_WINNT=0x0f00 -DCRTDLL=1 -DHAVE_CONFIG_H -DWIN32_LEAN_AND_MEAN= -D__X86INTRIN_H
    mkdir parts
    mv ./*.o parts
    mv parts/crt{exe,dll}.o .
    zig lib /out:startup.lib parts/*.o
    rm -r parts
}

# add_whole_runtime: appends the rest of mingw-w64, and the compiler's helpers, to `libraries`.
# shellcheck disable=SC2154 # `kits` comes from kits.sh, which the linker sources first.
add_whole_runtime() {
    kit windows/mingw harvest cc x86_64-windows-gnu libmingw32.lib zigc.lib compiler_rt.lib
    libraries+=("$kits"/windows/mingw/{libmingw32,zigc,compiler_rt}.lib)
}
