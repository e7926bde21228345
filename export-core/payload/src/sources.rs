//! This crate's own source files, for the launcher project that shipmatrix compiles in its containers.

/// `(path, bytes)` for each named file of the calling module's directory.
#[macro_export]
#[doc(hidden)]
macro_rules! embed_sources {
    ($($path:literal),* $(,)?) => { &[$(($path, include_bytes!($path))),*] };
}

/// Paths under `src/`.
pub const FILES: &[(&str, &[u8])] = embed_sources![
    "digest.rs",
    "error.rs",
    "home.rs",
    "ids.rs",
    "index.rs",
    "json.rs",
    "layout.rs",
    "lib.rs",
    "marker.rs",
    "package.rs",
    "path.rs",
    "records.rs",
    "single.rs",
];
