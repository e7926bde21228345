//! The stable error codes. `dist/generate.sh` writes the tables of `docs/errors.md` from this file.

use serde::Serialize;
use std::fmt;

macro_rules! error_codes {
    ($($section:literal { $($($code:ident),+ => $cause:literal;)+ })+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum ErrorCode { $($($(#[doc = $cause] $code,)+)+)+ }

        impl ErrorCode {
            /// One Markdown section for each group of codes.
            pub fn render_reference() -> String {
                let mut markdown = String::new();
                $(
                    markdown += concat!("\n## ", $section, "\n\n| Code | Cause |\n|---|---|\n");
                    $(markdown += &format!("| {} | {} |\n", [$(format!("`{}`", Self::$code)),+].join(", "), $cause);)+
                )+
                markdown
            }
        }
    };
}

error_codes! {
    "Project" {
        NoProject, NoBinary, SeveralBinaries => "The directory has no Cargo.toml, or not exactly one binary matches";
        BadRecipe, UnknownRow, BadApp, BadIcon, BadPage
            => "A recipe value, or a file that it references, is invalid";
        NotUtf8, Unreadable, MissingFile, NoFile, BadFileName
            => "A file is missing or unreadable, or it or its name is not UTF-8";
        RecipeExists => "shipmatrix.toml exists, and `init` does not overwrite it";
        BadLock, BadPin, StaleLock => "shipmatrix.lock is invalid, or no longer matches the recipe";
        AppIdChanged => "The lock's [app id](recipe.md#the-app-id) differs from that of the latest release";
        StaleCargoLock, CargoFailed, BadCargoConfig
            => "Cargo cannot read the project, or would have to change Cargo.lock";
        BadToolchainFile, UnsupportedRust => "`rust-toolchain.toml` is invalid, or does not name a Rust release";
        GitFailed, MissingCommit, MissingSubmodule, LfsPointer
            => "Git failed, or a commit, submodule or LFS object is missing";
        IgnoredDependency, IgnoredInPayload => "Git ignores a file that the build needs, or that is in the payload";
        SourceChanged, ContentChanged => "A file was modified during the build";
        BadDependency => "A dependency links to a file outside it, or was modified in Cargo's cache";
        EmptyInclude, BadPayloadLink, PayloadInvalid, PayloadPath, PayloadReference
            => "[A payload rule](packages.md#payload-rules) is violated";
        CookFailed => "[A cook step or component](cooking.md) failed";
        NewerFormat, PayloadNewer => "The file's format version requires a newer shipmatrix";
    }
    "Host" {
        MissingProgram, NoPackageClient => "A program that runs on the host is not installed; see `shipmatrix doctor`";
        NoRuntime, NoEngine, NoSandbox => "No container runtime is available";
        EngineFailed, ContainerFailed, BadJob, SmokeUnavailable
            => "A container did not start, or ended without a result";
        ResolveFailed, NotPublished => "A package, or the Rust release for a target, does not exist";
        FetchFailed, DownloadFailed, RegistryDenied, UnpackFailed => "A pinned file cannot be downloaded or extracted";
        HashMismatch, BadChecksum => "A file's hash differs from its pin, or the pin is not a SHA-256";
        BadBaseImage, NoSdk, LicenseNotAccepted => "A [base image or SDK](toolchains.md) cannot be used";
        NoCache, CacheDamaged, BadSetting, Io => "The cache or an environment variable is invalid, or I/O failed";
    }
    "Exports and releases" {
        MissingFlag => "A required option is missing";
        OutNotOurs, OutputTaken, FolderNotEmpty, ReleaseSigned => "The output path has files that would be overwritten";
        TooLarge => "The content exceeds a limit of the output format";
        NoSigner, SignFailed => "The signing hook is missing, or failed";
        NoRelease, BadMatrix, BadBundle => "The path is not a release or bundle, or is corrupt";
        NotAnExport, ArtifactDamaged, BadArchive, BadBinary, NotComparable
            => "A file has an unsupported format, or is corrupt";
        VerifyFailed => "The release does not match its MATRIX.json";
        ArchiveLimit => "An archive or a bundle exceeds a [limit](auditing.md#archive-limits)";
        RecordMismatch => "The recipe, lock or source in MATRIX.json differs from that of its commit";
        CredentialInSource => "A bundle would contain a [credential](auditing.md#credentials)";
        DirtySource, NoArtifacts => "The release cannot be [reproduced](reproducing.md)";
        BadKey, NoPassword, KeyExists, KeyExposed
            => "The signing key is unusable, already exists, or is in a directory that is published";
    }
    "Versioning, CI and publishing" {
        BadVersion, SameVersion, TagMismatch, NoNotes => "The version, its tag or its notes are invalid or missing";
        ShardMismatch, OtherTool => "The shards are from different releases, or from another build of shipmatrix";
        CannotSmoke => "The host cannot run any of the selected rows";
        BadPipeline, StalePipeline => "The CI file cannot be generated, or is out of date";
        Unpublishable, BadDestination, NoToken => "A precondition of [`publish`](publishing.md) is not met";
        NoTag => "The release's tag has not been pushed to GitHub";
        PublishConflict, PublishFailed => "The destination has different content under that name, or a request failed";
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
