# shellcheck shell=bash
# Stand-ins for Apple's SDK, written into the folder `stubs`. A stub gives a library's install
# name. Where it lists no symbols, `unlisted` is set, and dyld has to find them at launch.
# A name that macOS does not have gets no stub, so the linker reports it.

stubs=$(mktemp -d)
trap 'rm -rf "$stubs"' EXIT
unlisted=

# write_stub FILE INSTALL_NAME [SYMBOLS]
write_stub() {
    local targets='[ x86_64-macos, arm64-macos ]'
    # shellcheck disable=SC2034 # For the script that sources this one.
    [[ ${3-} ]] || unlisted=1
    mkdir -p "${1%/*}"
    cat >"$1" <<END
--- !tapi-tbd
tbd-version: 4
targets: $targets
install-name: '$2'
exports:
  - targets: $targets
    symbols: [ ${3-} ]
...
END
}

# A Mac's file system forgives a wrong letter case; the install name must still be the real one.
stub_framework() {
    local name version
    while read -r name version; do
        if [[ ${name,,} == "${1,,}" ]]; then
            write_stub "$stubs/$1.framework/$1.tbd" \
                "/System/Library/Frameworks/$name.framework/Versions/${version:-A}/$name"
        fi
    done </opt/shipmatrix/macos/frameworks
}

stub_library() {
    local name file symbols
    while read -r name file symbols; do
        if [[ ${name,,} != "${1,,}" ]]; then
            continue
        elif [[ $file == libSystem.* ]]; then
            ln -sf /opt/zig/lib/zig/libc/darwin/libSystem.tbd "$stubs/lib$1.tbd"
        else
            write_stub "$stubs/lib$1.tbd" "/usr/lib/$file" "$symbols"
        fi
    done </opt/shipmatrix/macos/libraries
}
