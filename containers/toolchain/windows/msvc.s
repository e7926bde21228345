# What code compiled for the msvc target expects of Microsoft's C runtime, and mingw-w64 lacks.
# Each is a COMDAT, so that an object that brings its own does not clash.

# Touches each page of a new stack frame of %rax bytes, so that the guard page moves down with it.
    .section .text$chkstk, "xr", discard, __chkstk
    .globl __chkstk
__chkstk:
    push %rcx
    push %rax
    lea 24(%rsp), %rcx
1:  cmp $4096, %rax
    jb 2f
    sub $4096, %rcx
    sub $4096, %rax
    test %al, (%rcx)
    jmp 1b
2:  sub %rax, %rcx
    test %al, (%rcx)
    pop %rax
    pop %rcx
    ret

# Named by every object that uses floating point.
    .section .rdata$fltused, "dr", discard, _fltused
    .globl _fltused
_fltused:
    .long 0

# The vtable of std::type_info. A panic's type descriptor points at it; nothing calls through it.
    .section .rdata$type_info, "dr", discard, "??_7type_info@@6B@"
    .globl "??_7type_info@@6B@"
    .balign 8
"??_7type_info@@6B@":
    .quad 0
