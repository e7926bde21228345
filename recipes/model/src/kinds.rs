//! The enums that the recipe, export, smoke tests and MATRIX.json share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares an enum whose variants serialize and display in kebab-case.
#[macro_export]
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(formatter)
            }
        }
    };
}

choice! { Os { Linux, Windows, Macos, Ios, Web, } }

choice! {
    /// `single`: the launcher with the payload appended, or an `.app` on macOS. `folder`: the engine and its content
    /// files in one directory. `depot`: the engine, a manifest and content-addressed objects.
    Layout { Single, Folder, Depot, }
}

choice! {
    /// `archive` is a tar.gz on Linux, and a zip elsewhere. `appimage` and `prefix` apply only to Linux.
    Package { Archive, Appimage, Prefix, }
}

choice! {
    /// The environment that runs a row's smoke test.
    Runner { Native, Qemu, Wine, Chromium, }
}
