//! The kinds of file in a release, and what each is for.

use crate::choice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

choice! {
    ArtifactKind {
        Executable,
        Archive,
        Prefix,
        Appimage,
        /// What an AppImage would hold, as a tar.gz, when the recipe pins no runtime.
        Appdir,
        /// What Xcode needs to make the app.
        IosInputs,
        /// Debug information; not for players.
        Symbols,
        /// A detached Authenticode signature.
        Signature,
        Sbom,
        /// The files of `[app] extras`.
        Extras,
        Provenance,
    }
}

impl ArtifactKind {
    /// Whether it holds the engine and the content, and so is read back and compared for parity.
    pub fn has_payload(self) -> bool {
        self.is_runnable() || self == Self::IosInputs
    }

    /// Whether a player can start the game from it.
    pub fn is_runnable(self) -> bool {
        match self {
            Self::Executable | Self::Archive | Self::Prefix | Self::Appimage | Self::Appdir => true,
            Self::IosInputs | Self::Symbols | Self::Signature | Self::Sbom | Self::Extras | Self::Provenance => false,
        }
    }

    /// Whether the file itself is a program, and so has the executable mode.
    pub fn is_executable(self) -> bool {
        self == Self::Executable || self == Self::Appimage
    }

    /// Whether `publish` uploads it by default.
    pub fn is_public(self) -> bool {
        self != Self::Symbols
    }
}
