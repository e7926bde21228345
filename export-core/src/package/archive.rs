//! Package kinds that are a file tree in the platform's archive format.

use super::packager::{ArtifactOptions, PackageContext, PackageFormats, Packager};
use crate::archive::{Walker, is_tar, precompress_content, precompress_files};
use crate::content::{Body, ContentFile, Member, Part, list_source_files};
use shipmatrix_model::{Digest, Result};
use std::borrow::Cow;
use std::path::Path;

pub struct ArchivePackager {
    /// Precedes the archive format's extension, and ends the name of the top-level directory.
    pub name_suffix: &'static str,
    pub is_selected: fn(&ArtifactOptions) -> bool,
    /// Maps the export's members to the tree inside the top-level directory.
    pub build_tree: for<'a> fn(&PackageContext<'a>, Vec<Member<'a>>) -> Vec<Member<'a>>,
}

pub const ARCHIVE: ArchivePackager =
    ArchivePackager { name_suffix: "", is_selected: |_| false, build_tree: |_, members| members };
pub const SYMBOLS: ArchivePackager = ArchivePackager { name_suffix: "-symbols", ..ARCHIVE };

impl Packager for ArchivePackager {
    fn get_suffix(&self, formats: &PackageFormats) -> String {
        [self.name_suffix, formats.archive_format.get_extension()].concat()
    }

    fn is_selected(&self, options: &ArtifactOptions, _: &PackageFormats) -> bool {
        (self.is_selected)(options)
    }

    fn write_package(&self, context: &PackageContext, members: Cow<[Member]>, path: &Path) -> Result<(Digest, u64)> {
        let PackageContext { export, formats, cache, scratch, .. } = context;
        let mut members = (self.build_tree)(context, members.into_owned());
        if formats.has_root_directory || !self.name_suffix.is_empty() {
            let root = [export.stem, self.name_suffix].concat();
            members = members.into_iter().map(|member| member.with_parent(&root)).collect();
        }
        // Large members move from memory to files: an index or a `CodeResources` grows with the file count.
        let mut spooled = Vec::new();
        for (index, member) in members.iter_mut().enumerate() {
            if matches!(member.get_parts(), [Part::Bytes(bytes)] if bytes.len() > 1 << 20) {
                spooled.push((index, scratch.write_program("member", member.get_parts())?));
                member.body = Body::Parts(Vec::new());
            }
        }
        for (index, file) in &spooled {
            members[*index].body = Body::Parts(vec![Part::File(file)]);
        }
        precompress_content(cache, export.content)?;
        let is_content = |file: &ContentFile| export.content.get_files().as_ptr_range().contains(&(file as *const _));
        precompress_files(cache, list_source_files(&members).filter(|file| !is_content(file)).collect())?;
        formats.archive_format.write_archive(&members, export.mtime, cache, path)
    }

    fn has_magic(&self, header: &[u8]) -> bool {
        matches!(header, [0x1f, 0x8b, 8, ..0x20, ..] | [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..])
            || is_tar(header)
    }

    fn is_package(&self, _: &Path, header: &[u8]) -> bool {
        matches!(header, [0x1f, 0x8b, ..] | [b'P', b'K', ..])
    }

    fn walk_entries(&self, path: &Path, walker: &Walker) -> Result<()> {
        walker.walk_archive(path)
    }
}
