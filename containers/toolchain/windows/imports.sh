# shellcheck shell=bash
# Import libraries for Windows' own DLLs, from the module definitions in mingw-w64.

mingw=/opt/zig/lib/zig/libc/mingw

# find_definitions NAME: sets `definitions` to the files that make up NAME.lib, which may be none.
# Fails if Windows has no such library.
find_definitions() {
    local name stand_ins patterns=$1 known='' pattern file
    while read -r name stand_ins; do
        [[ $name == "$1" ]] && patterns=$stand_ins known=1
    done </opt/shipmatrix/windows/libraries
    definitions=()
    read -ra patterns <<<"$patterns"
    for pattern in "${patterns[@]}"; do
        # shellcheck disable=SC2231 # The pattern is a glob.
        for file in "$mingw"/lib{64,-common}/$pattern.def{,.in}; do
            [[ -f $file ]] && definitions+=("$file") known=1
        done
    done
    [[ $known ]]
}

# make_imports DEFINITION: writes imports.lib.
make_imports() {
    if [[ $1 == *.in ]]; then
        gcc -E -P -w -std=c11 -x c -I "$mingw/def-include" "$1"
    else
        cat "$1"
    fi | sed -E 's/^([A-Za-z0-9_]+)@[0-9]+/\1/' >imports.def # Only 32-bit names end in @N.
    zig dlltool -m i386:x86-64 -d imports.def -l imports.lib
}

# add_imports NAME: appends the import libraries for NAME.lib to `libraries`.
# shellcheck disable=SC2154 # `kits` comes from kits.sh, which the linker sources first.
add_imports() {
    local file
    find_definitions "$1"
    for file in "${definitions[@]}"; do
        kit "windows/imports/${file##*/}" make_imports "$file"
        libraries+=("$kits/windows/imports/${file##*/}/imports.lib")
    done
}
