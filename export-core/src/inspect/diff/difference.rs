//! The tree of differences between two files.

use super::cause::Cause;
use crate::package::INDEX_ENTRY;
use serde::Serialize;
use shipmatrix_model::Digest;
use shipmatrix_model::paths::get_file_name;
use std::collections::BTreeSet;

/// The limit on reported changes for one file or section.
const MAX_CHANGES: usize = 8;

/// A file, member or section that differs, and its differing parts. Arrays contain the first side, then the second.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    pub name: String,
    /// None on the side that lacks it.
    pub sizes: [Option<u64>; 2],
    /// Here and in all parts, the most likely first.
    pub causes: BTreeSet<Cause>,
    pub changes: Vec<Change>,
    /// How many changes were omitted.
    pub more_changes: usize,
    pub parts: Vec<Difference>,
    /// The two sides of a program, which a release contains in several artifacts.
    #[serde(skip)]
    pub(super) programs: Option<[Digest; 2]>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    /// A line, an offset, a key or a property.
    pub at: String,
    pub values: [Option<String>; 2],
}

impl Difference {
    pub(super) fn from_sizes(name: &str, sizes: [Option<u64>; 2]) -> Self {
        Self { name: name.into(), sizes, ..Self::default() }.with_cause(Cause::Content)
    }

    pub(super) fn with_name(self, name: &str, sides: [&[u8]; 2]) -> Self {
        Self { name: name.into(), sizes: sides.map(|bytes| Some(bytes.len() as u64)), ..self }
    }

    pub(super) fn with_cause(mut self, cause: Cause) -> Self {
        self.causes.insert(cause);
        self
    }

    pub(super) fn add_change(&mut self, cause: Cause, at: impl Into<String>, values: [Option<String>; 2]) {
        // The first change with each cause is always reported.
        if self.causes.insert(cause) || self.changes.len() < MAX_CHANGES {
            self.changes.push(Change { at: at.into(), values });
        } else {
            self.more_changes += 1;
        }
    }

    /// Merges the causes of `parts`. Hashes and manifests count only when there is no other cause.
    pub(super) fn with_parts(mut self, mut parts: Vec<Self>) -> Self {
        if !parts.iter().all(Self::is_manifest) {
            parts.iter_mut().filter(|part| part.is_manifest()).for_each(|record| record.causes = [Cause::Hash].into());
            parts.sort_by_key(Self::is_manifest);
        }
        self.causes.extend(parts.iter().flat_map(|part| &part.causes));
        if !self.causes.iter().all(|cause| cause.is_derived()) {
            self.causes.retain(|cause| !cause.is_derived());
        }
        Self { parts, ..self }
    }

    /// Whether this file lists or hashes other files.
    fn is_manifest(&self) -> bool {
        let records = [INDEX_ENTRY, shipmatrix_payload::LAUNCH_FILE, "CodeResources", "MATRIX.json", "SHA256SUMS"];
        let name = get_file_name(&self.name);
        !self.sizes.contains(&None)
            && (records.contains(&name) || name.ends_with(".intoto.json") || name.ends_with(".cdx.json"))
    }
}
