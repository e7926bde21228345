//! An AppImage: a runtime that the recipe pins, followed by a SquashFS image of the AppDir.

use super::packager::{ArtifactOptions, PackageContext, PackageFormats, Packager};
use super::prefix::{build_app_dir_tree, is_appimage_requested};
use crate::archive::{ArchiveEntry, EntryKind, Walker, create_damaged_error};
use crate::binary::{FileMetadata, create_binary_error};
use crate::content::{Body, Member, Part, map_file, to_slash_path};
use backhand::compression::{CompressionOptions, Compressor, Gzip};
use backhand::{BackhandError, FilesystemCompressor, FilesystemReader, FilesystemWriter, InnerNode, NodeHeader};
use goblin::elf::Elf;
use shipmatrix_cache::files;
use shipmatrix_model::paths::get_parent_path;
use shipmatrix_model::{Digest, Error, Result};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// A runtime looks for its image where its own section headers end.
fn get_runtime_size(start: &[u8]) -> Option<u64> {
    let header = Elf::parse_header(start).ok()?;
    header.e_shoff.checked_add(u64::from(header.e_shnum) * u64::from(header.e_shentsize))
}

pub struct AppImagePackager;

impl Packager for AppImagePackager {
    fn get_suffix(&self, _: &PackageFormats) -> String {
        ".AppImage".into()
    }

    fn is_selected(&self, options: &ArtifactOptions, _: &PackageFormats) -> bool {
        is_appimage_requested(options) && options.has_appimage_runtime
    }

    fn write_package(&self, context: &PackageContext, members: Cow<[Member]>, path: &Path) -> Result<(Digest, u64)> {
        let runtime_path = context.export.appimage_runtime.expect("an AppImage is selected only with a runtime");
        let runtime = map_file(runtime_path)?;
        if get_runtime_size(&runtime) != Some(runtime.len() as u64) {
            let cause = "an AppImage runtime is an ELF file that ends with its section headers";
            return Err(create_binary_error(runtime_path, cause));
        }
        let (actual, expected) =
            (FileMetadata::from_file(runtime_path)?.archs, FileMetadata::from_file(&context.engine.source)?.archs);
        if actual != expected {
            let cause = format!("it is for {}, and the engine for {}", actual[0], expected[0]);
            return Err(create_binary_error(runtime_path, cause));
        }
        let mut file = BufWriter::new(fs_err::File::create(path)?);
        file.write_all(&runtime)?;
        let (tree, mtime) =
            (build_app_dir_tree(context, members.into_owned()), context.export.mtime.try_into().unwrap_or(u32::MAX));
        write_image(&tree, mtime, &mut file, runtime.len() as u64).map_err(Error::from_io("write", path))?;
        file.flush()?;
        files::hash_file(path)
    }

    fn is_package(&self, path: &Path, header: &[u8]) -> bool {
        let (Some(offset), Ok(mut file), mut magic) = (get_runtime_size(header), File::open(path), [0; 4]) else {
            return false;
        };
        let result = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut magic));
        // The first payload file of a single-file executable may be a SquashFS image too.
        result.is_ok() && &magic == b"hsqs" && shipmatrix_payload::Package::open_single(path).is_err()
    }

    fn walk_entries(&self, path: &Path, walker: &Walker) -> Result<()> {
        let mut file = BufReader::new(fs_err::File::open(path)?);
        let offset = get_runtime_size(file.fill_buf()?).unwrap_or_default();
        let image = FilesystemReader::from_reader_with_offset(file, offset)
            .map_err(|cause| create_damaged_error(format_args!("its SquashFS image is unreadable: {cause}")))?;
        image.files().try_for_each(|node| {
            let path = to_slash_path(node.fullpath.strip_prefix("/").unwrap_or(&node.fullpath));
            let kind = match &node.inner {
                InnerNode::Dir(_) => EntryKind::Directory,
                InnerNode::Symlink(link) => EntryKind::Symlink(link.link.to_string_lossy().into_owned()),
                InnerNode::File(file) => {
                    let mode = Some(files::get_file_mode(node.header.permissions & 0o100 != 0));
                    let entry = ArchiveEntry { path, size: file.file_len() as u64, mode, ..Default::default() };
                    return walker.count_and_visit_entry(entry, &mut image.file(file).reader());
                }
                _ => EntryKind::Special,
            };
            walker.count_and_visit_entry(ArchiveEntry { path, kind, ..Default::default() }, &mut io::empty())
        })
    }
}

fn write_image(app_dir: &[Member], mtime: u32, file: impl Write + Seek, offset: u64) -> Result<(), BackhandError> {
    let header = |permissions| NodeHeader { permissions, uid: 0, gid: 0, mtime };
    let gzip = CompressionOptions::Gzip(Gzip { compression_level: 6, window_size: 15, strategies: 0 });
    let mut image = FilesystemWriter::default();
    image.set_compressor(FilesystemCompressor::new(Compressor::Gzip, Some(gzip))?);
    image.set_time(mtime);
    image.set_root_mode(0o755);
    for member in app_dir {
        image.push_dir_all(get_parent_path(&member.path), header(0o755))?;
        match &member.body {
            Body::Link(target) => image.push_symlink(target, &member.path, header(0o777))?,
            Body::Parts(parts) => {
                let mode = files::get_file_mode(member.executable) as u16;
                image.push_file(PartsReader { parts: parts.iter(), open: None }, &member.path, header(mode))?;
            }
        }
    }
    image.write_with_offset(file, offset).map(drop)
}

/// Reads parts one after the other, with one file open at a time.
struct PartsReader<'a> {
    parts: std::slice::Iter<'a, Part<'a>>,
    open: Option<Box<dyn Read + Send + Sync + 'a>>,
}

impl Read for PartsReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.open.as_mut().map_or(Ok(0), |part| part.read(buffer))? {
                0 if !buffer.is_empty() => self.open = None,
                length => return Ok(length),
            }
            self.open = Some(match self.parts.next() {
                None => return Ok(0),
                Some(Part::Bytes(bytes)) => Box::new(&bytes[..]),
                Some(Part::File(file)) => Box::new(File::open(&file.source)?.take(file.size)),
            });
        }
    }
}
