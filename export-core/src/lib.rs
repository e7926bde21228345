//! Composes artifacts from a prebuilt engine, a launcher and content, and reads them back. It is synchronous, and
//! uses no container, network or compiler.
//!
//! Imports follow one direction: `export` → `inspect` → `platform` → `package` → `request` → `archive`, `binary` →
//! `content`.

mod archive;
mod binary;
mod content;
mod export;
mod inspect;
mod package;
mod platform;
mod request;

pub use archive::pack_tar_gz;
pub use content::{Content, ContentFile, JsonReferences, Role, map_file};
pub use export::export_row;
pub use inspect::{audit, diff, read_back, read_back_with_executable, unpack_artifact};
pub use package::ArtifactOptions;
pub use platform::{PlannedArtifact, needs_launcher, plan_artifacts};
pub use request::{
    App, AppInfo, Arch, Artifact, Binary, Contents, Export, Icon, PackedFile, Signer, Signing, VerifiedExecutable, Web,
    WebFile,
};
pub use shipmatrix_model::{Layout, Os, Package};
pub use shipmatrix_payload::NOTICES;
