//! Compares two directories, archives or exports, member by member. Only the members that differ are taken out.

use super::cause::Cause;
use super::difference::Difference;
use crate::archive::{ArchiveBudget, ArchiveEntry, EntryKind};
use crate::inspect::container::{Container, MappedFile, create_archive_error};
use rayon::prelude::*;
use shipmatrix_model::{Digest, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

/// The limit on members that are compared in detail. The others are only listed.
const MAX_COMPARED_MEMBERS: usize = 100;

/// A position inside two outermost archives.
#[derive(Clone, Copy)]
pub struct Nesting<'a> {
    pub budgets: &'a [ArchiveBudget; 2],
    /// The number of archives around the position.
    pub depth: usize,
}

/// Compares two members, and recurses into this module if they are containers.
type FileComparer = fn(&str, [&MappedFile; 2], Option<Nesting>) -> Result<Difference>;

struct HashedMember {
    member: ArchiveEntry,
    sha256: Digest,
    size: u64,
}

type Listing = BTreeMap<String, HashedMember>;

/// Has no cause when the members and all their properties are the same.
pub(super) fn compare_containers(
    containers: [&Container; 2],
    nesting: Option<Nesting>,
    compare_files: FileComparer,
) -> Result<Difference> {
    let mut difference = Difference::default();
    let directory_budgets = Default::default();
    let budgets = nesting.map_or(&directory_budgets, |nesting| nesting.budgets);
    let (a, b) = rayon::join(|| hash_members(containers[0], &budgets[0]), || hash_members(containers[1], &budgets[1]));
    // An exceeded limit on one side takes precedence over damage on the other.
    let mut members = [budgets[1].override_result(a)?, b?];
    let roots = members.each_ref().map(|members| find_common_root(members));
    let roots = if roots.iter().all(Option::is_some) { roots } else { [None, None] };
    if roots[0] != roots[1] {
        difference.add_change(Cause::Content, "folder", roots.clone());
    }
    let [a, b] = [0, 1]
        .map(|side| index_by_name(std::mem::take(&mut members[side]), roots[side].as_deref().unwrap_or_default()));
    difference.sizes = [&a, &b].map(|listing| Some(listing.values().map(|listed| listed.size).sum()));

    let shared: Vec<_> = a.iter().filter_map(|(name, first)| Some((name, [first, b.get(name)?]))).collect();
    compare_properties(&shared, &mut difference);
    let mut changed: Vec<_> = shared.into_iter().filter(|(_, [a, b])| a.sha256 != b.sha256).collect();
    // Executables first: they are the most likely cause.
    changed.sort_by_key(|(_, [first, _])| first.member.mode.is_some_and(|mode| mode & 0o100 == 0));
    let (compared, uncompared) = changed.split_at(changed.len().min(MAX_COMPARED_MEMBERS));
    let extract_side =
        |side: usize| extract_members(containers[side], compared.iter().map(|(_, sides)| &sides[side].member));
    let (first, second) = rayon::join(|| extract_side(0), || extract_side(1));
    let (first, second) = (first?, second?);

    let explain = |(position, (name, _)): (usize, &(&String, _))| {
        compare_files(name, [&first[position], &second[position]], nesting)
    };
    let mut parts = compared.par_iter().enumerate().map(explain).collect::<Result<Vec<_>>>()?;
    let one_sided = BTreeSet::from_iter(a.keys().chain(b.keys()))
        .into_iter()
        .filter(|name| a.contains_key(*name) != b.contains_key(*name));
    for name in one_sided.chain(uncompared.iter().map(|(name, _)| *name)) {
        parts.push(Difference::from_sizes(name, [&a, &b].map(|listing| listing.get(name).map(|listed| listed.size))));
    }
    Ok(difference.with_parts(parts))
}

fn hash_members(container: &Container, budget: &ArchiveBudget) -> Result<Vec<HashedMember>> {
    let members = Mutex::new(Vec::new());
    container.walk_files(budget, &|member, reader| {
        let (sha256, size) = Digest::from_reader(reader).map_err(create_archive_error)?;
        members.lock().expect("no visitor panics").push(HashedMember { member, sha256, size });
        Ok(())
    })?;
    Ok(members.into_inner().expect("no visitor panics"))
}

/// The single top-level directory of an archive. Its name contains the version, so members are matched without it.
fn find_common_root(members: &[HashedMember]) -> Option<String> {
    let first = &members.first().filter(|first| first.member.disk_path.is_none())?.member.path;
    let root = &first[..=first.find('/')?];
    members.iter().all(|listed| listed.member.path.starts_with(root)).then(|| root.to_owned())
}

/// A tar may contain one name twice.
fn index_by_name(mut members: Vec<HashedMember>, root: &str) -> Listing {
    members.sort_by_key(|listed| listed.member.position);
    let mut listing = Listing::new();
    for listed in members {
        let name = &listed.member.path[root.len()..];
        let name = if listing.contains_key(name) {
            format!("{name} (again at {})", listed.member.position)
        } else {
            name.into()
        };
        listing.insert(name, listed);
    }
    listing
}

/// Times, modes and owners mostly differ for all members at once, so each is reported once.
fn compare_properties(shared: &[(&String, [&HashedMember; 2])], difference: &mut Difference) {
    type Property = fn(&ArchiveEntry) -> Option<String>;
    let properties: [(&str, Cause, Property); 4] = [
        ("time", Cause::Timestamp, |member| {
            member.unix_time.map(|time| time.to_string()).or_else(|| Some(member.dos_time?.to_string()))
        }),
        ("mode", Cause::Permissions, |member| member.mode.map(|mode| format!("{mode:o}"))),
        ("owner", Cause::Permissions, |member| member.owner.map(|(user, group)| format!("{user}:{group}"))),
        ("link", Cause::Content, |member| match &member.kind {
            EntryKind::Symlink(target) | EntryKind::HardLink(target) => Some(target.clone()),
            EntryKind::File | EntryKind::Directory | EntryKind::Special => Some("no link".into()),
        }),
    ];
    for (property, cause, read) in properties {
        let values = shared.iter().map(|(name, sides)| (name, sides.map(|side| read(&side.member))));
        let mut changed = values.filter(|(_, [a, b])| a.is_some() && b.is_some() && a != b);
        if let Some((name, values)) = changed.next() {
            let others = Some(changed.count()).filter(|count| *count > 0).map(|count| format!(" and {count} more"));
            difference.add_change(cause, format!("{property} of {name}{}", others.unwrap_or_default()), values);
        }
    }
    let [a, b] = [0, 1].map(|side| {
        let mut order: Vec<_> = shared.iter().map(|(name, sides)| (sides[side].member.position, *name)).collect();
        order.sort();
        order
    });
    if let Some(((_, a), (_, b))) = a.iter().zip(&b).find(|(a, b)| a.1 != b.1) {
        difference.add_change(Cause::Ordering, "first member out of order", [Some(a.to_string()), Some(b.to_string())]);
    }
}

/// Extracts `members` to temporary files, and returns them in the same order.
fn extract_members<'a>(
    container: &Container,
    members: impl Iterator<Item = &'a ArchiveEntry>,
) -> Result<Vec<MappedFile>> {
    let indexes: BTreeMap<_, _> =
        members.enumerate().map(|(index, member)| ((member.path.clone(), member.position), index)).collect();
    let files = Mutex::new(BTreeMap::new());
    if !indexes.is_empty() {
        // Listing has already counted these members.
        container.walk_files(&ArchiveBudget::new(u64::MAX), &|member, reader| {
            if let Some(index) = indexes.get(&(member.path.clone(), member.position)) {
                let file = MappedFile::from_entry(&member, reader)?;
                files.lock().expect("no visitor panics").insert(*index, file);
            }
            Ok(())
        })?;
    }
    let files: Vec<_> = files.into_inner().expect("no visitor panics").into_values().collect();
    if files.len() == indexes.len() { Ok(files) } else { Err(create_archive_error("it changed while it was read")) }
}
