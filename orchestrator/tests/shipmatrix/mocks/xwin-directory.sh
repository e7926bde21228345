#!/bin/bash
# Writes a minimal mock of the output of `xwin splat` to /out. File names are mixed-case, like Microsoft's.
set -euo pipefail
PATH=$PATH:/opt/zig/bin
# shellcheck source=/dev/null
source /opt/shipmatrix/windows/imports.sh
mkdir -p /out/crt/{include,lib/x86_64} /out/sdk/include/{ucrt,um} /out/sdk/lib/{ucrt,um}/x86_64

create_import_library() {
    local library=$1 file parts=()
    find_definitions "${library,,}"
    # shellcheck disable=SC2154 # find_definitions sets it.
    for file in "${definitions[@]}"; do
        make_imports "$file"
        parts+=("${file##*/}.lib")
        mv imports.lib "${parts[-1]}"
    done
    zig lib "/out:$2" "${parts[@]}"
}
for library in kernel32 AdvAPI32 ntdll UserEnv WS2_32 DbgHelp pathcch; do
    create_import_library $library /out/sdk/lib/um/x86_64/$library.Lib
done
create_import_library ucrt /out/sdk/lib/ucrt/x86_64/libucrt.lib
zig clang --target=x86_64-pc-windows-msvc -O1 -w -mno-incremental-linker-compatible -c /src/msvc-crt.c
zig clang --target=x86_64-windows-gnu -c /opt/shipmatrix/windows/msvc.s
zig lib /out:/out/crt/lib/x86_64/libcmt.lib msvc-crt.o msvc.o
for empty in oldnames legacy_stdio_definitions; do
    echo '!<arch>' >/out/crt/lib/x86_64/$empty.lib
done

cd /out
echo '#include <stdarg.h>
#include <stddef.h>' >crt/include/vcruntime.h
echo '#include <VCRuntime.H>' >sdk/include/um/WinBase.h
echo 'double _hypot(double, double);
#define hypot _hypot' >sdk/include/ucrt/math.h
echo 'char *strncpy(char *, const char *, size_t);' >sdk/include/ucrt/string.h
cat >sdk/include/ucrt/stdio.h <<'END'
#include <winbase.h>
int __stdio_common_vsprintf(unsigned long long, char *, size_t, const char *, void *, va_list);
static inline int snprintf(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    return __stdio_common_vsprintf(2, out, size, format, 0, arguments);
}
END
