//! The host's side of the tracer in `tracer/`: compiling it, and reading its records.

#[path = "../tracer/format.rs"]
mod format;

pub use format::{CARGO_RECORD, INCOMPLETE_MARKER, RECORDS_DIRECTORY};

use crate::image::Image;
use crate::runtime::{Job, Mount, Runtime};
use crate::spec::HOST_TARGET;
use serde::{Deserialize, Serialize};
use shipmatrix_cache::files;
use shipmatrix_model::{Digest, Origin, Result, compute_cache_key};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const SOURCES: [(&str, &str); 6] = [
    ("main.rs", include_str!("../tracer/main.rs")),
    ("format.rs", include_str!("../tracer/format.rs")),
    ("ptrace.rs", include_str!("../tracer/ptrace.rs")),
    ("recorder.rs", include_str!("../tracer/recorder.rs")),
    ("resolver.rs", include_str!("../tracer/resolver.rs")),
    ("syscalls.rs", include_str!("../tracer/syscalls.rs")),
];

/// Part of every cache key that depends on a trace, so that a tracer change invalidates those entries.
pub static SOURCE_DIGEST: LazyLock<Digest> = LazyLock::new(|| compute_cache_key(&SOURCES));

/// The layers of `image` that compile for the host, which all of a project's rows have in common.
pub fn derive_tracer_image(image: &Image) -> Result<Image> {
    image.select_layers(|layer| {
        let is_compiler = ["debian-", "rust-"].iter().any(|prefix| layer.name.starts_with(prefix));
        is_compiler || layer.origin == Origin::Registry || layer.wants.iter().any(|name| name.contains(HOST_TARGET))
    })
}

/// Compiles the tracer in the empty `directory`. Returns `None` if the image's Rust is too old for it.
pub fn compile_tracer(runtime: &Runtime, image: &Image, directory: &Path) -> Result<Option<PathBuf>> {
    SOURCES.iter().try_for_each(|(name, text)| files::write_atomically(&directory.join(name), text))?;
    let command =
        "rustc --edition=2021 -Copt-level=1 -Cstrip=symbols -Clinker=/usr/bin/gcc /out/main.rs -o /out/tracer";
    let job = Job::new_tool(image, command.split(' '));
    let mounts = vec![Mount::new_writable(directory, "/out")];
    let output = runtime.run_captured(Job { env: image.get_build_environment().clone(), mounts, ..job })?;
    let tracer = directory.join("tracer");
    Ok((output.is_success() && !tracer.is_symlink()).then_some(tracer))
}

/// What a process could observe of a path. Each level includes the lower ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AccessLevel {
    /// Whether it exists, its type, and a link's target.
    FileType,
    /// A file's size and mode.
    Metadata,
    /// A file's bytes, or the name and type of each entry of a directory.
    Content,
}

/// What one rustc run, one build script run, or Cargo itself did. Paths are the container's.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct UnitRecord {
    pub package_directory: Option<String>,
    pub crate_name: Option<String>,
    /// Only a build script run has one.
    pub out_directory: Option<String>,
    pub source_accesses: BTreeMap<String, AccessLevel>,
    /// The source paths that existed when they were accessed.
    pub existing_paths: BTreeSet<String>,
    pub vendored_crates: BTreeSet<String>,
    pub written_paths: BTreeSet<String>,
}

impl UnitRecord {
    /// Returns `None` for a record with an unknown tag.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut record = Self::default();
        for (tag, value) in format::split_entries(bytes) {
            let value = String::from_utf8_lossy(value).into_owned();
            match tag {
                format::PACKAGE_DIRECTORY => record.package_directory = Some(value),
                format::CRATE_NAME => record.crate_name = Some(value),
                format::OUT_DIRECTORY => record.out_directory = Some(value),
                format::VENDORED_CRATE => drop(record.vendored_crates.insert(value)),
                format::WRITTEN => drop(record.written_paths.insert(value)),
                format::MISSING => record.add_access(value, AccessLevel::FileType, false),
                format::FILE_TYPE => record.add_access(value, AccessLevel::FileType, true),
                format::METADATA => record.add_access(value, AccessLevel::Metadata, true),
                format::CONTENT => record.add_access(value, AccessLevel::Content, true),
                _ => return None,
            }
        }
        Some(record)
    }

    fn add_access(&mut self, path: String, level: AccessLevel, exists: bool) {
        self.existing_paths.extend(exists.then(|| path.clone()));
        self.source_accesses.entry(path).and_modify(|known| *known = level.max(*known)).or_insert(level);
    }
}
