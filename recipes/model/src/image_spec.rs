//! The requirements of a build image.

/// The newest Rust for which conda-forge has the standard library of every built-in row.
pub const DEFAULT_RUST: &str = "1.94.0";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BuildSpec {
    /// `debian-11`, `sniper`, or the name of an image.
    pub base: String,
    /// A version; from rustup, a channel too.
    pub rust: String,
    /// Whether Rust comes from rustup's server instead of conda-forge.
    pub rustup: bool,
    /// Target triples.
    pub targets: Vec<String>,
    /// Debian 11 package names. Any other base image must already contain them.
    pub system_packages: Vec<String>,
    pub zig: bool,
    /// Whether the image has `/opt/binaryen/bin/wasm-opt`.
    pub binaryen: bool,
    pub sdk: Option<Sdk>,
}

/// A vendor SDK that replaces the open-source headers and stubs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sdk {
    /// Downloaded from Microsoft. The caller has checked that the licence is accepted.
    Msvc,
    /// The user's output of `xwin splat`.
    MsvcDirectory,
    /// The user's `MacOSX.sdk`.
    MacosDirectory,
}

impl BuildSpec {
    pub const DEFAULT_BASE: &str = "debian-11";
}

impl Default for BuildSpec {
    fn default() -> Self {
        Self {
            base: Self::DEFAULT_BASE.into(),
            rust: DEFAULT_RUST.into(),
            rustup: false,
            targets: Vec::new(),
            system_packages: Vec::new(),
            zig: false,
            binaryen: false,
            sdk: None,
        }
    }
}
