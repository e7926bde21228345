//! The constants and record types of the payload format.

use crate::Digest;
use std::collections::BTreeMap;

/// The format version that this crate writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
/// The notices' payload path. They are content, but not a project file.
pub const NOTICES: &str = "THIRD-PARTY-NOTICES.txt";
pub const MAX_FILES: usize = 1_000_000;
pub const MAX_INDEX_SIZE: u64 = 256 << 20;
pub(crate) const MAX_HEAD_SIZE: u64 = 1 << 20;
/// The index as a file of its own: the launch file of a directory or an `.app`, and the manifest of a depot.
pub const LAUNCH_FILE: &str = "shipmatrix-launch.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Layout {
    /// The files and the index are appended to the launcher.
    Single,
    /// Launcher, engine and content are in one directory.
    Folder,
    /// A macOS bundle. Paths are relative to the `.app` directory.
    App,
    /// As a directory, with the project's files stored under their hashes.
    Depot,
}

impl Layout {
    /// The directory, empty or ending in `/`, of the launcher, the engine and the native files.
    pub fn get_program_directory(self) -> &'static str {
        if self == Self::App { "Contents/MacOS/" } else { "" }
    }

    /// The directory, empty or ending in `/`, of the content and the launch file.
    pub fn get_resource_directory(self) -> &'static str {
        if self == Self::App { "Contents/Resources/" } else { "" }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct App {
    pub name: String,
    pub title: String,
    /// Names the game's directory on a player's machine, so it is unique and never changes.
    pub id: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Launch {
    /// The engine's payload path: `bin/<file>`, ending in `.exe` for Windows.
    pub engine: String,
    /// Given to the engine before the player's own arguments.
    pub args: Vec<String>,
    /// Set for the engine, unless the player has set them.
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Role {
    Engine,
    /// A platform's own file, under `bin/`, that is unpacked next to the engine.
    Native,
    Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Entry {
    pub path: String,
    pub sha256: Digest,
    pub size: u64,
    /// From the start of a single file, set by [`Index::assign_offsets`]; 0 in the other layouts.
    pub offset: u64,
    pub executable: bool,
    pub role: Role,
}

impl Entry {
    /// The path in an unpacked copy, where the files of `bin/` are next to the content.
    pub fn get_unpacked_path(&self) -> &str {
        match self.role {
            Role::Content => &self.path,
            Role::Engine | Role::Native => self.path.strip_prefix("bin/").unwrap_or(&self.path),
        }
    }

    pub fn is_project_file(&self) -> bool {
        self.role == Role::Content && self.path != NOTICES
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "camelCase"))]
pub struct Head {
    pub format: u32,
    pub layout: Layout,
    pub app: App,
    pub launch: Launch,
    /// Whether there is any content beyond the notices.
    pub project_files: bool,
    pub native_files: bool,
    /// Whether the engine reads its content from the payload, so that it need not be unpacked.
    pub in_place: bool,
    pub payload_id: Digest,
    pub content_id: Digest,
    /// Names an unpacked copy of all files.
    pub files_id: Digest,
    /// Names an unpacked copy of the engine and the native files.
    pub programs_id: Digest,
    pub engine_size: u64,
}
