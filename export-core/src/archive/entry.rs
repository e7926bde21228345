//! The entries that an archive writer emits.

use crate::content::{Body, Member};
use std::collections::HashSet;

/// What an archive records: the tree's members, each after the directories that lead to it.
#[derive(Clone, Copy)]
pub enum Entry<'t> {
    Directory(&'t str),
    Member(&'t Member<'t>),
}

pub fn list_entries<'t>(members: &'t [Member<'t>]) -> impl Iterator<Item = Entry<'t>> + Send {
    let mut seen = HashSet::from([""]);
    members.iter().flat_map(move |member| {
        let directories = member.path.match_indices('/').map(|(slash, _)| &member.path[..=slash]);
        let mut entries: Vec<_> =
            directories.filter(|directory| seen.insert(directory)).map(Entry::Directory).collect();
        entries.push(Entry::Member(member));
        entries
    })
}

impl Entry<'_> {
    /// Directories end in a slash.
    pub fn get_path(&self) -> &str {
        match self {
            Self::Directory(path) => path,
            Self::Member(member) => &member.path,
        }
    }

    /// With the file type, as in `st_mode`.
    pub fn get_mode(&self) -> u32 {
        match self {
            Self::Directory(_) => 0o040_755,
            Self::Member(Member { body: Body::Link(_), .. }) => 0o120_777,
            Self::Member(Member { executable: true, .. }) => 0o100_755,
            Self::Member(_) => 0o100_644,
        }
    }
}
