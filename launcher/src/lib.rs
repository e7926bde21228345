//! The sources of the launcher, the executable that starts a game exported by shipmatrix.
//!
//! The launcher itself is this package's binary. shipmatrix compiles it for each target from [`list_source_files`].

use shipmatrix_payload::{embed_sources, sources::FILES as PAYLOAD_FILES};

/// The name of the package and of the binary that [`list_source_files`] builds.
pub const BINARY_NAME: &str = "shipmatrix-launcher";

const SOURCE_FILES: &[(&str, &[u8])] = embed_sources![
    "arguments.rs",
    "engine.rs",
    "error.rs",
    "file_operations.rs",
    "home/copy.rs",
    "home/install.rs",
    "home/inventory.rs",
    "home/ledger.rs",
    "home/merge.rs",
    "home/mod.rs",
    "home/prune.rs",
    "home/root.rs",
    "home/scan.rs",
    "home/set_aside.rs",
    "home/transfer.rs",
    "home/unpack.rs",
    "home/work_directory.rs",
    "launch.rs",
    "log.rs",
    "main.rs",
    "os/entry_point.rs",
    "os/no_unwinder.rs",
    "os/supervise.rs",
    "os/unix.rs",
    "os/windows.rs",
    "parallel.rs",
    "redirections.rs",
];

/// `cargo package` omits a directory that contains a Cargo.toml, so these are stored under other names.
const PROJECT_FILES: [(&str, &[u8]); 3] = [
    ("Cargo.toml", include_bytes!("../standalone/launcher.toml")),
    ("Cargo.lock", include_bytes!("../standalone/launcher.lock")),
    ("payload/Cargo.toml", include_bytes!("../standalone/payload.toml")),
];

/// A complete Cargo project, as `/`-separated paths and their bytes, for `cargo build --release --locked`.
pub fn list_source_files() -> Vec<(String, &'static [u8])> {
    let directories = [("", &PROJECT_FILES[..]), ("src/", SOURCE_FILES), ("payload/src/", PAYLOAD_FILES)];
    let files = directories.into_iter().flat_map(|(directory, files)| files.iter().map(move |file| (directory, file)));
    files.map(|(directory, (path, bytes))| (format!("{directory}{path}"), *bytes)).collect()
}
