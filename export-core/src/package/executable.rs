//! A single-file executable: the launcher with the payload appended.

use super::packager::{ArtifactOptions, PackageContext, PackageFormats, Packager};
use crate::archive::{ArchiveEntry, Walker, create_damaged_error};
use crate::content::{Member, Role, map_file, write_parts};
use rayon::prelude::*;
use shipmatrix_cache::files::get_file_mode;
use shipmatrix_model::{Digest, Layout, Result};
use std::borrow::Cow;
use std::path::Path;

/// The entry name of the bytes after the payload's files.
pub const INDEX_ENTRY: &str = "index";

pub struct ExecutablePackager;

impl Packager for ExecutablePackager {
    fn get_suffix(&self, formats: &PackageFormats) -> String {
        formats.executable_suffix.unwrap_or_default().into()
    }

    fn is_selected(&self, options: &ArtifactOptions, formats: &PackageFormats) -> bool {
        options.layout == Layout::Single && formats.executable_suffix.is_some()
    }

    fn write_package(&self, _: &PackageContext, members: Cow<[Member]>, path: &Path) -> Result<(Digest, u64)> {
        write_parts(path, members[0].get_parts())
    }

    fn walk_entries(&self, path: &Path, walker: &Walker) -> Result<()> {
        let (package, bytes) =
            (shipmatrix_payload::Package::open_single(path).map_err(create_damaged_error)?, map_file(path)?);
        let files = &package.load_index().map_err(create_damaged_error)?.files;
        files.iter().try_for_each(|file| walker.budget.add_member(file.path.len(), file.size))?;
        let visit_range = |path: &str, role, mode, start: u64, end: u64| {
            let mut data =
                bytes.get(start as usize..end as usize).ok_or_else(|| create_damaged_error("it is truncated"))?;
            let entry = ArchiveEntry { path: path.into(), size: end - start, role, mode, ..Default::default() };
            walker.visit_entry(entry, &mut data)
        };
        let files_start = files.iter().map(|file| file.offset).min().unwrap_or(0);
        let files_end = files.iter().map(|file| file.offset + file.size).max().unwrap_or(0);
        visit_range("launcher", Some(Role::Launcher), None, 0, files_start)?;
        visit_range(INDEX_ENTRY, None, None, files_end, bytes.len() as u64)?;
        files.par_iter().try_for_each(|file| {
            let (role, mode) = (file.role.into(), get_file_mode(file.executable));
            visit_range(&file.path, Some(role), Some(mode), file.offset, file.offset + file.size)
        })
    }
}
