//! A detached Authenticode signature: one file with no entries.

use super::packager::{PackageContext, PackageFormats, Packager};
use crate::archive::Walker;
use crate::content::{Member, write_parts};
use shipmatrix_model::{Digest, Result};
use std::borrow::Cow;
use std::path::Path;

pub struct SignaturePackager;

impl Packager for SignaturePackager {
    fn get_suffix(&self, _: &PackageFormats) -> String {
        ".authenticode".into()
    }

    fn write_package(&self, _: &PackageContext, members: Cow<[Member]>, path: &Path) -> Result<(Digest, u64)> {
        write_parts(path, members[0].get_parts())
    }

    fn walk_entries(&self, _: &Path, _: &Walker) -> Result<()> {
        Ok(())
    }
}
