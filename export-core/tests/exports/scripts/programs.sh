#!/bin/sh
# Links the tiny programs that the tests export, and makes a signing key.
set -eu

assemble() { llvm-mc -filetype=obj -triple "$1" -o "$2" ${3:+"$3"} source.s; }

for role in engine:7 launcher:9; do
    name=${role%:*} status=${role#*:}

    # shellcheck disable=SC2016
    printf '.globl _start\n_start:\nmov $60, %%eax\nmov $%s, %%edi\nsyscall\n' "$status" >source.s
    assemble x86_64-linux elf.o && ld.lld -o "$name.elf" elf.o
    assemble x86_64-linux elf.o -g && ld.lld -o "$name.dwarf" elf.o

    # shellcheck disable=SC2016
    printf '.globl _main\n_main:\nmov $%s, %%eax\nret\n' "$status" >source.s
    assemble x86_64-windows "$name.obj"
    assemble x86_64-macos10.15 macho.o
    ld64.lld -arch x86_64 -platform_version macos 10.15 11.0 -headerpad 0x1000 -o "$name.x86_64" macho.o

    printf '.globl _main\n_main:\nmov w0, #%s\nret\n' "$status" >source.s
    assemble arm64-macos12.0 macho.o
    ld64.lld -arch arm64 -platform_version macos 12.0 12.0 -headerpad 0x1000 -o "$name.arm64" macho.o
done

ld64.lld -arch arm64 -platform_version macos 12.0 12.0 -dylib -install_name @rpath/libextra.dylib -o libextra.dylib macho.o
llvm-ar rc engine.a macho.o

echo 'LEVELS RCDATA { "kept" }' >engine.rc
llvm-rc -no-preprocess engine.rc
lld-link /entry:_main /subsystem:windows /out:engine.exe engine.obj engine.res
lld-link /entry:_main /subsystem:console /out:launcher.exe launcher.obj

openssl req -x509 -newkey rsa:2048 -nodes -days 36500 -subj /CN=Test -addext extendedKeyUsage=codeSigning \
    -keyout key.pem -out certificate.pem
