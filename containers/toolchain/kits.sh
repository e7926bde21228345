# shellcheck shell=bash
# A kit is a folder of libraries in /cache/kits, made from zig's sources when a link first needs it.

kits=/cache/kits
# shellcheck disable=SC2034 # For the scripts that source this one.
lld=/opt/rust/lib/rustlib/x86_64-unknown-linux-gnu/bin/gcc-ld

# kit NAME COMMAND...: unless the kit is intact, runs COMMAND in an empty folder that then becomes it.
# Builds that race make the same bytes, so it does not matter whose rename wins.
kit() {
    local folder=$kits/$1 draft
    shift
    if [[ -d $folder ]]; then
        (cd "$folder" && sha256sum --check --strict --status .sums) 2>/dev/null && return
        # What damaged the kit may have damaged what it was copied from.
        rm -rf "$folder" "$kits/zig"
    fi
    mkdir -p "${folder%/*}"
    draft=$(mktemp -d "$kits/draft.XXXXXX")
    (
        trap 'rm -rf "$draft"' EXIT
        cd "$draft" || exit
        "$@"
        sha256sum -- * >.sums
        mv -T "$draft" "$folder" 2>/dev/null || [[ -d $folder ]]
    )
}

# harvest DRIVER TARGET FILE...: has zig link an empty program, and copies the named runtime files
# that it built for that into the current folder.
harvest() {
    local driver=$1 target=$2 probe file path
    shift 2
    probe=$(mktemp -d)
    echo 'int main(void) { return 0; }' >"$probe/main.c"
    # zig writes paths relative to the working directory into what it builds, so this cache is
    # filled from one place only, and never by a project's own call to the compiler.
    if ! (cd /cache && ZIG_GLOBAL_CACHE_DIR=$kits/zig ZIG_LOCAL_CACHE_DIR=$probe ZIG_VERBOSE_LINK=1 \
        zig "$driver" -target "$target" -O2 -s -fPIE -pie "$probe/main.c" -o "$probe/main") 2>"$probe/log"; then
        cat "$probe/log" >&2
        return 1
    fi
    for file; do
        path=$(grep -o "kits/zig/o/[0-9a-f]*/${file//./\\.}\( \|$\)" "$probe/log" | tail -n 1)
        cp "/cache/${path% }" "$file"
    done
    rm -rf "$probe"
}
