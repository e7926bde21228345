//! Hashes every member of an archive, then finds the export among them.

use super::partial::{
    PartialContents, analyze_binary, convert_payload_error, create_not_an_export_error, verify_entry,
};
use super::single;
use super::unpack::resolve_link_target;
use crate::archive::{EntryKind, create_damaged_error, read_entry_data};
use crate::content::{DESCRIPTION_FILE, Role, map_file};
use crate::inspect::container::Container;
use crate::package::readme;
use crate::platform::is_bundle_file;
use crate::request::{
    Binary, Contents, Description, MANIFEST_FILE, MANIFEST_FORMAT, Manifest, PAGE_FILE, PackedFile, VerifiedExecutable,
};
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::{Digest, Error, Hasher, Layout, Result};
use shipmatrix_payload::{self as payload, Index, LAUNCH_FILE, Launch, NOTICES};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use tempfile::{NamedTempFile, TempPath};

const MAX_DESCRIPTION_SIZE: usize = 1 << 20;
const MAX_MANIFEST_SIZE: usize = payload::MAX_INDEX_SIZE as usize;

struct HashedFile {
    path: String,
    sha256: Digest,
    size: u64,
    /// Programs and indexes are needed again, and may be too large for memory.
    copy: Option<TempPath>,
}

pub struct Listing<'a> {
    /// Sorted by path.
    files: Vec<HashedFile>,
    /// Each link's path, and the member that it resolves to.
    links: Vec<(String, String)>,
    known: Option<VerifiedExecutable<'a>>,
}

pub fn is_index(path: &str) -> bool {
    matches!(get_file_name(path), LAUNCH_FILE | DESCRIPTION_FILE | MANIFEST_FILE)
}

impl<'a> Listing<'a> {
    pub fn from_container(container: Container, scratch: &Path, known: Option<VerifiedExecutable<'a>>) -> Result<Self> {
        let listing = Mutex::new(Self { files: Vec::new(), links: Vec::new(), known });
        let lock = || listing.lock().expect("no visitor panics");
        container.walk_entries(&|entry, reader| {
            let (path, size) = (&entry.path, entry.size);
            if let EntryKind::Symlink(target) = &entry.kind {
                lock().links.push((path.clone(), resolve_link_target(path, target)?));
            } else if entry.kind == EntryKind::File {
                let is_unknown_program = entry.is_executable() && known.is_none_or(|known| known.size != size);
                let needs_copy = is_index(path) || path.ends_with(".wasm") || is_unknown_program;
                let copy = needs_copy.then(|| NamedTempFile::new_in(scratch)).transpose();
                let (mut copy, mut hasher) = (copy.map_err(Error::from_io("write in", scratch))?, Hasher::default());
                read_entry_data(&entry, reader, |bytes| {
                    hasher.update(bytes);
                    copy.as_mut()
                        .map_or(Ok(()), |copy| copy.write_all(bytes))
                        .map_err(Error::from_io("write in", scratch))
                })?;
                let copy = copy.map(NamedTempFile::into_temp_path);
                lock().files.push(HashedFile { path: entry.path, sha256: hasher.finish(), size, copy });
            }
            Ok(())
        })?;
        let mut listing = listing.into_inner().expect("no visitor panics");
        listing.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        listing.links.sort_unstable();
        match listing.files.windows(2).find(|pair| pair[0].path == pair[1].path) {
            Some(pair) => Err(create_damaged_error(format_args!("it contains {} twice", pair[0].path))),
            None => Ok(listing),
        }
    }

    pub fn into_contents(self) -> Result<Contents> {
        // Content may contain another export's index, but only deeper down.
        let index = self.files.iter().filter(|file| is_index(&file.path)).min_by_key(|f| f.path.matches('/').count());
        let mut contents = match index {
            Some(index) => self.read_tree(index)?,
            None => self.read_single_file()?,
        };
        // The entry point of a prefix or an AppDir is a symbolic link.
        if let Some((link, _)) = self.links.iter().find(|(_, target)| *target == contents.entry_point) {
            contents.entry_point.clone_from(link);
        }
        Ok(contents)
    }

    fn read_single_file(&self) -> Result<Contents> {
        if let Some(known) = self.known {
            let file = self.files.iter().find(|file| file.sha256 == known.sha256);
            let file =
                file.ok_or_else(|| create_damaged_error("it does not contain the executable that was packed"))?;
            return Ok(Contents { entry_point: file.path.clone(), ..known.contents.clone() });
        }
        let programs: Vec<_> = self.files.iter().filter_map(|file| Some((file.copy.as_ref()?, &file.path))).collect();
        match programs[..] {
            [(copy, path)] => single::read_single_file(copy, path),
            _ => Err(create_not_an_export_error()),
        }
    }

    fn read_tree(&self, index: &HashedFile) -> Result<Contents> {
        let (directory, name) = index.path.split_at(index.path.rfind('/').map_or(0, |slash| slash + 1));
        let root = directory.strip_suffix(payload::Layout::App.get_resource_directory()).unwrap_or(directory);
        let mut export = ExportTree { listing: self, root, claimed: vec![false; self.files.len()] };
        export.claim_file(&index.path[root.len()..])?;
        let bytes = map_file(index.copy.as_ref().expect("indexes are kept"))?;
        if name == LAUNCH_FILE {
            let index = Index::parse(&bytes).map_err(convert_payload_error)?;
            drop(bytes);
            export.read_indexed_export(index)?.into_contents()
        } else if name == MANIFEST_FILE {
            export.read_site(
                serde_json::from_slice(&bytes[..bytes.len().min(MAX_MANIFEST_SIZE)]).map_err(create_damaged_error)?,
            )
        } else {
            let description = serde_json::from_slice(&bytes[..bytes.len().min(MAX_DESCRIPTION_SIZE)]);
            export
                .read_described_export(description.map_err(create_damaged_error)?, &directory[root.len()..])?
                .into_contents()
        }
    }
}

/// A directory, a depot, an `.app` or a site, inside a listing.
struct ExportTree<'l> {
    listing: &'l Listing<'l>,
    /// Empty, or ending in a slash.
    root: &'l str,
    claimed: Vec<bool>,
}

impl<'l> ExportTree<'l> {
    fn claim_file(&mut self, path: &str) -> Result<&'l HashedFile> {
        let path = format!("{}{path}", self.root);
        let matched = self.listing.files.binary_search_by(|file| file.path.cmp(&path));
        let position = matched.map_err(|_| create_damaged_error(format_args!("{path} is missing")))?;
        self.claimed[position] = true;
        Ok(&self.listing.files[position])
    }

    fn read_indexed_export(mut self, index: Index) -> Result<PartialContents> {
        let links = if index.head.layout == payload::Layout::App { index.list_app_links() } else { Vec::new() };
        let Index { head, files: entries } = index;
        let launcher = self.claim_file(&head.get_entry_point())?;
        let mut binaries = Vec::from_iter(launcher.analyze_binary(Role::Launcher)?);
        let mut files = Vec::with_capacity(entries.len());
        for entry in entries {
            let stored = self.claim_file(&head.get_location(&entry))?;
            let file = verify_entry(entry, stored.sha256, stored.size)?;
            if file.role != Role::Content {
                binaries.extend(stored.analyze_binary(file.role)?);
            }
            files.push(file);
        }
        self.reject_unlisted_files(&links)?;
        let layout = if head.layout == payload::Layout::Depot { Layout::Depot } else { Layout::Folder };
        let entry_point = launcher.path.clone();
        Ok(PartialContents { app: head.app.into(), layout, launch: head.launch, entry_point, files, binaries })
    }

    fn read_described_export(mut self, description: Description, resources: &str) -> Result<PartialContents> {
        let engine = self.claim_file(&description.engine)?;
        let launch = Launch { engine: format!("bin/{}", get_file_name(&engine.path)), ..Launch::default() };
        let mut files = vec![engine.to_packed_file(&launch.engine, Role::Engine)];
        let mut binaries = Vec::new();
        if let Some(directory) = description.content {
            // The inputs for Xcode: a static library, next to project files that are no part of the payload.
            let directory = format!("{}{directory}", self.root);
            let content =
                |file: &HashedFile| Some(file.to_packed_file(file.path.strip_prefix(&directory)?, Role::Content));
            files.extend(self.listing.files.iter().filter_map(content));
        } else {
            files.extend(
                self.claim_file(&format!("{resources}{NOTICES}"))
                    .map(|file| file.to_packed_file(NOTICES, Role::Content)),
            );
            binaries.extend(engine.analyze_binary(Role::Engine)?);
            self.reject_unlisted_files(&[])?;
        }
        let entry_point = engine.path.clone();
        Ok(PartialContents { app: description.app, layout: Layout::Folder, launch, entry_point, files, binaries })
    }

    fn read_site(mut self, Manifest { format, app, files: site }: Manifest) -> Result<Contents> {
        if format > MANIFEST_FORMAT {
            return Err(convert_payload_error(payload::Error::Newer(format)));
        }
        let (mut files, mut binaries, mut launch) = (Vec::new(), Vec::new(), Launch::default());
        for listed in &site {
            let stored = self.claim_file(&listed.path)?;
            if (stored.sha256, stored.size) != (listed.sha256, listed.size) {
                return Err(create_damaged_error(format_args!("{} does not match its SHA-256", listed.path)));
            }
            let path = if listed.role == Role::Content { listed.path.clone() } else { format!("bin/{}", listed.path) };
            if listed.role == Role::Engine {
                binaries.extend(stored.analyze_binary(Role::Engine)?);
                launch.engine.clone_from(&path);
            }
            files.push(stored.to_packed_file(&path, listed.role));
        }
        self.reject_unlisted_files(&[])?;
        let entry_point = self.claim_file(PAGE_FILE)?.path.clone();
        Ok(Contents {
            site,
            ..PartialContents { app, layout: Layout::Folder, launch, entry_point, files, binaries }.into_contents()?
        })
    }

    /// A file or link that the index does not list would be shipped without being covered by the payload id.
    fn reject_unlisted_files(&self, links: &[(String, String)]) -> Result<()> {
        let root = self.root;
        let mut expected = BTreeSet::new();
        for (path, target) in links {
            let path = format!("{root}{path}");
            expected.insert((path.clone(), resolve_link_target(&path, target)?));
        }
        let matched = self.listing.links.iter().filter(|link| !expected.remove(link)).map(|(path, _)| path);
        let unclaimed = self.listing.files.iter().zip(&self.claimed).filter(|(_, claimed)| !**claimed);
        let mut relative_paths =
            unclaimed.map(|(file, _)| &file.path).chain(matched).filter_map(|path| path.strip_prefix(root));
        if let Some(path) = relative_paths.find(|path| *path != readme::FILE_NAME && !is_bundle_file(path)) {
            return Err(create_damaged_error(format_args!("it contains {root}{path}, which its index does not list")));
        }
        expected
            .first()
            .map_or(Ok(()), |(path, _)| Err(create_damaged_error(format_args!("the link {path} is missing"))))
    }
}

impl HashedFile {
    fn to_packed_file(&self, path: &str, role: Role) -> PackedFile {
        PackedFile { path: path.into(), sha256: self.sha256, size: self.size, role }
    }

    fn analyze_binary(&self, role: Role) -> Result<Option<Binary>> {
        let copy =
            self.copy.as_ref().ok_or_else(|| create_damaged_error(format_args!("{} is not executable", self.path)))?;
        analyze_binary(&self.path, role, &map_file(copy)?)
    }
}
