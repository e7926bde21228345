#!/bin/sh
# Links small programs of each format in the current directory, for the tests of `audit` and `diff`.
# TEXT goes into each program's data, and TIME into the PE header.
set -eu
: "${TEXT:=plain words}" "${TIME:=1700000000}"
work=$(mktemp -d)

# assemble_object TRIPLE SOURCE
assemble_object() {
    printf '%s\n.data\n.asciz "%s"\n' "$2" "$TEXT" | llvm-mc -triple "$1" -filetype obj -o "$work/a.o"
}

assemble_object x86_64-linux-gnu '.globl helper
helper: ret'
ld.lld -shared -soname libhelper.so.1 -o libhelper.so.1.2 "$work/a.o"
assemble_object x86_64-linux-gnu '.globl _start
_start: call helper@PLT; call arc4random@PLT; call puts@PLT'
ld.lld -pie --build-id=sha1 -z now -dynamic-linker /lib64/ld-linux-x86-64.so.2 -rpath "\$ORIGIN:/opt/lib" -o game.elf \
    "$work/a.o" libhelper.so.1.2 /usr/lib/x86_64-linux-gnu/libc.so.6
assemble_object aarch64-linux-gnu '.globl _start
_start: ret'
ld.lld -z execstack -o static.elf "$work/a.o"
assemble_object i686-linux-gnu '.globl _start
_start: ret'
ld.lld -shared -rpath /old --disable-new-dtags -o small.so "$work/a.o"
assemble_object powerpc64-linux-gnu '.globl f
f: blr'
ld.lld -shared -o big-endian.so "$work/a.o"

for library in KERNEL32 VCRUNTIME140 d3d12; do
    printf 'LIBRARY %s.dll\nEXPORTS\nfrom_%s\n' $library $library > "$work/a.def"
    llvm-dlltool -m i386:x86-64 -d "$work/a.def" -l "$work/$library.lib"
done
assemble_object x86_64-windows-msvc '.globl start
start: call from_KERNEL32; call from_VCRUNTIME140; call from_d3d12'
lld-link /entry:start /subsystem:console /timestamp:"$TIME" /highentropyva:no /out:game.exe "$work/a.o" "$work"/*.lib

cat > "$work/libSystem.tbd" <<'TBD'
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ dyld_stub_binder ]
...
TBD
for slice in x86_64:10.15 arm64:12.3; do
    arch=${slice%:*}
    assemble_object "$arch-apple-macos" '.globl _main
.p2align 2
_main: ret
.data
.p2align 3
.quad _SDL_Init'
    ld64.lld -arch "$arch" -platform_version macos "${slice#*:}" 14.0 -undefined dynamic_lookup -adhoc_codesign \
        -rpath @loader_path -o "$work/game.$arch" "$work/a.o" "$work/libSystem.tbd"
done
cp "$work/game.arm64" thin.macho
llvm-lipo -create "$work/game.x86_64" "$work/game.arm64" -output game.macho

llvm-mc -triple wasm32 -filetype obj -o "$work/a.o" <<WASM
.functype draw () -> ()
.import_module draw, canvas
.globl _start
_start:
.functype _start () -> ()
i32.const text
drop
call draw
end_function
.section .rodata.text,"",@
text: .asciz "$TEXT"
.size text, $((${#TEXT} + 1))
WASM
wasm-ld --allow-undefined --import-memory -o game.wasm "$work/a.o"
