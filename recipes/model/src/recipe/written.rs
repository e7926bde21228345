//! The recipe as written: every key optional, unknown keys rejected.

use crate::recipe::{Components, Cook, DownloadUrl, Scenarios};
use crate::{Digest, Layout, Os, Package, Size, choice};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const RECIPE_FILE: &str = "shipmatrix.toml";

/// Declares a recipe table whose keys are all optional.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case", deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($(#[$key_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $key: Option<$type>,)*
        }
    };
}

table! {
    /// A shipmatrix recipe.
    Written {
        app: App,
        engine: Engine,
        launch: Launch,
        payload: Payload,
        matrix: Matrix,
        smoke: Smoke,
        gates: Gates,
        web: Web,
        toolchain: Toolchain,
        sign: Sign,
        /// The authors and licenses of assets.
        credits: Vec<Credit>,
        /// Steps that generate content, in order.
        cook: Vec<Cook>,
        components: Components,
        /// Overrides for one row, by its id.
        rows: BTreeMap<String, Row>,
        /// Additional editions of the game, by name.
        variants: BTreeMap<String, Variant>,
    }
}

table! {
    App {
        /// Used in file names.
        name: String,
        /// Shown to players.
        title: String,
        /// Reverse-DNS; names the player's save directory and the macOS bundle.
        id: String,
        /// A square PNG.
        icon: String,
        publisher: String,
        description: String,
        copyright: String,
        /// The fourth part of the Windows version.
        build: u64,
        /// Directories, files or globs that are released in a separate archive, such as a manual.
        extras: Vec<String>,
    }
}

table! {
    Engine {
        package: String,
        bin: String,
        features: Vec<String>,
        default_features: bool,
        profile: String,
        /// Debian 11 packages that the build needs.
        system_packages: Vec<String>,
        /// Environment variables for the build.
        env: BTreeMap<String, String>,
        /// Files downloaded before the build, by the environment variable that passes their path to build scripts.
        downloads: BTreeMap<String, Download>,
    }
}

table! {
    /// Arguments and environment variables that the launcher always passes to the engine.
    Launch {
        args: Vec<String>,
        env: BTreeMap<String, String>,
    }
}

table! {
    Payload {
        /// Directories, files or globs.
        include: Vec<String>,
        exclude: Vec<String>,
        /// Files that are shipped even though git ignores them.
        allow_ignored: Vec<String>,
        references: Vec<References>,
    }
}

table! {
    Matrix {
        rows: Vec<String>,
        layout: Layout,
        packages: Vec<Package>,
        /// Rows that must be SHIPPED before publishing.
        require: Vec<String>,
    }
}

table! {
    Smoke {
        kind: SmokeKind,
        /// For `self-test`: one name, or several.
        scenario: Scenarios,
        /// For `self-test`: the environment variable that names the report file.
        report_variable: String,
        args: Vec<String>,
        /// For `command`: text that must appear on standard output.
        stdout: String,
        /// Text that fails the smoke test if the program prints it.
        fail_on: Vec<String>,
        /// In seconds.
        timeout: u64,
    }
}

table! {
    Gates {
        /// The newest glibc that a Linux binary may need.
        glibc: String,
        engine_size: Size,
        /// The maximum gzipped size of the web row's page, runtime and preloaded files.
        first_download: Size,
        /// The maximum total size of the web row's site.
        web_size: Size,
        /// Shared libraries allowed in addition to the platform's allowlist.
        libraries: Vec<String>,
        /// The SPDX license ids allowed for linked crates and assets.
        licenses: Vec<String>,
        deny_crates: Vec<String>,
        dependencies: Dependencies,
        /// Text that the engine must contain.
        require_markers: Vec<String>,
        /// Text that the engine must not contain.
        forbid_markers: Vec<String>,
    }
}

table! {
    Web {
        /// A custom HTML page, to which the loader is added.
        page: String,
        /// Directories, files or globs to download before the game starts.
        preload: Vec<String>,
        /// The browser features that the page checks for.
        needs: Vec<Need>,
        /// The id of a canvas that the engine renders to.
        canvas: String,
        /// The formats in which to write a precompressed copy of each file.
        compress: Vec<Compression>,
        /// Arguments for wasm-opt, which otherwise does not run.
        wasm_opt: Vec<String>,
    }
}

table! {
    Toolchain {
        /// A version, or a rustup channel such as `nightly-2026-05-20`.
        rust: String,
        /// Defaults to conda-forge, or to rustup for versions and channels that conda-forge lacks.
        rust_source: RustSource,
        /// `debian-11`, `sniper`, or the name of an image.
        base: String,
        windows_sdk: WindowsSdk,
        /// Whether you accept the license of Microsoft's SDK.
        accept_microsoft_license: bool,
        macos_sdk: MacosSdk,
        source_date_epoch: u64,
    }
}

table! {
    /// Signing hooks: argument lists with `{file}`, run on the host under `--sign`.
    Sign {
        windows: Vec<String>,
        macos: Vec<String>,
        /// The names of the environment variables that contain the signer's secrets.
        env: Vec<String>,
    }
}

table! {
    Row {
        package: String,
        bin: String,
        features: Vec<String>,
        default_features: bool,
        profile: String,
        system_packages: Vec<String>,
        env: BTreeMap<String, String>,
        downloads: BTreeMap<String, Download>,
        /// Platform-specific files, installed in the engine's directory.
        native: Vec<String>,
        /// The target of a custom row, or a subset of a built-in row's targets, such as one architecture of `macos`.
        targets: Vec<String>,
        /// Overrides `[toolchain] base`.
        base: String,
        smoke: Smoke,
        appimage_runtime: PinnedFile,
    }
}

table! {
    Variant {
        engine: Engine,
        launch: Launch,
        payload: Payload,
        matrix: Matrix,
        smoke: Smoke,
        gates: Gates,
        web: Web,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Credit {
    /// Directories, files or globs.
    pub files: Vec<String>,
    /// An SPDX expression.
    pub license: String,
    pub author: Option<String>,
    pub source: Option<String>,
}

/// JSON fields that reference other payload files, each of which must exist.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct References {
    /// A glob of the JSON files.
    pub files: String,
    /// Keys, at any depth, whose value is a path or a list of paths.
    pub fields: Vec<String>,
    /// The payload directory that the paths are relative to. Defaults to the JSON file's directory.
    pub base: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PinnedFile {
    pub path: String,
    #[schemars(with = "String")]
    pub sha256: Digest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Download {
    #[schemars(with = "String")]
    pub url: DownloadUrl,
    #[schemars(with = "String")]
    pub sha256: Digest,
}

choice! { RustSource { CondaForge, Rustup, } }
choice! {
    WindowsSdk {
        /// Import libraries and startup code from mingw-w64.
        Open,
        /// Microsoft's SDK, downloaded.
        Xwin,
        /// Microsoft's SDK, from the xwin directory in `SHIPMATRIX_XWIN_DIR`.
        Folder,
    }
}
choice! {
    MacosSdk {
        /// Stubs of the system's libraries, with no framework headers.
        Open,
        /// The SDK in the directory `SHIPMATRIX_MACOS_SDK`.
        Folder,
    }
}
choice! { Need { Webgl, Webgl2, Webgpu, } }
choice! { Compression { Brotli, Gzip, } }
choice! { SmokeKind { SelfTest, Command, Window, None, } }
choice! {
    Dependencies {
        Any,
        /// No crate from a git repository.
        NoGit,
        /// Only the project's own crates.
        None,
    }
}

impl Sign {
    pub fn find_hook(&self, os: Os) -> Option<&Vec<String>> {
        match os {
            Os::Windows => self.windows.as_ref(),
            Os::Macos => self.macos.as_ref(),
            Os::Linux | Os::Ios | Os::Web => None,
        }
    }
}
