//! The files that every row of a variant carries.

mod fields;
mod file;
mod mapped;
mod member;
mod names;
mod references;
mod scratch;
mod sink;

pub(crate) use fields::{be, le};
pub use file::{ContentFile, Role};
pub use mapped::map_file;
pub use member::{Body, Member, Part, list_source_files};
pub use names::{DESCRIPTION_FILE, ICON_FILE, check_paths, is_file_name, resolve_relative_path, to_slash_path};
pub use references::JsonReferences;
pub use scratch::Scratch;
pub use sink::{FileSink, write_parts};

use file::find_file;
use serde::Serialize;
use shipmatrix_model::{Digest, Result};
use shipmatrix_payload::NOTICES;

/// Content that satisfies the payload rules, sorted by path.
#[derive(Debug, Clone, Serialize)]
pub struct Content {
    id: Digest,
    files: Vec<ContentFile>,
}

impl Content {
    /// Rejects non-portable paths, and a glTF file whose buffer or image is not in `files`.
    pub fn new(mut files: Vec<ContentFile>) -> Result<Self> {
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let content = Self::from_sorted_files(files)?;
        references::check_gltf(&content.files)?;
        Ok(content)
    }

    /// Adds `file`, replacing any file at its path. Its references are not checked.
    pub fn with_file(mut self, file: ContentFile) -> Result<Self> {
        match self.files.binary_search_by(|other| other.path.cmp(&file.path)) {
            Ok(position) => self.files[position] = file,
            Err(position) => self.files.insert(position, file),
        }
        Self::from_sorted_files(self.files)
    }

    fn from_sorted_files(mut files: Vec<ContentFile>) -> Result<Self> {
        names::check_paths(files.iter().map(|file| file.path.as_str()))?;
        files.shrink_to_fit();
        let id = shipmatrix_payload::compute_content_id(files.iter().map(|file| (file.path.as_str(), file.sha256)));
        Ok(Self { id, files })
    }

    pub fn get_id(&self) -> Digest {
        self.id
    }

    pub fn get_files(&self) -> &[ContentFile] {
        &self.files
    }

    /// Whether there is anything but the notices.
    pub fn has_project_files(&self) -> bool {
        self.files.iter().any(|file| file.path != NOTICES)
    }

    /// Rejects JSON files whose chosen fields name a file that is not in the payload.
    pub fn check_references(&self, rule: &JsonReferences) -> Result<()> {
        references::check_json(&self.files, rule)
    }

    pub fn find_file(&self, path: &str) -> Option<&ContentFile> {
        find_file(&self.files, path)
    }
}
