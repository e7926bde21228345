# shellcheck shell=bash
# Whether a link writes a PDB. rustc always asks for one; rustc-wrapper tells whether the profile has debug info.

# Sets `debug` to the linker's flags. A PDB records each input's path, and the executable records the PDB's hash, so
# rustc's temporary folder gets a fixed name in `arguments`.
# shellcheck disable=SC2034
choose_debug_flags() {
    debug=(/debug:none /build-id:no)
    [[ ${SHIPMATRIX_DEBUG_INFO-} ]] || return 0
    debug=(/debug /pdbsourcepath:/src)
    local index fixed=/tmp/link-${CARGO_CRATE_NAME-}
    for index in "${!arguments[@]}"; do
        [[ ${arguments[index]} =~ (/target/.*/rustc[[:alnum:]]{6})/ ]] || continue
        ln -sfn "${BASH_REMATCH[1]}" "$fixed"
        arguments[index]=${arguments[index]/"${BASH_REMATCH[1]}"/$fixed}
    done
}
