//! Unpacks an artifact as a player would.

use crate::archive::{EntryKind, create_damaged_error, read_entry_data};
use crate::content::{is_file_name, resolve_relative_path};
use crate::inspect::container::Container;
use shipmatrix_cache::files;
use shipmatrix_model::paths::get_parent_path;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

/// Unpacks an archive or an AppImage into `directory`, or copies an executable there. The directory must be empty or
/// missing. `Contents::entry_point` is what to start.
pub fn unpack_artifact(artifact: &Path, directory: &Path) -> Result<()> {
    fs_err::create_dir_all(directory)?;
    if fs_err::read_dir(directory)?.next().is_some() {
        return Err(Error::input(ErrorCode::FolderNotEmpty, format!("{} is not empty", directory.display())));
    }
    let Some(container) = Container::open_artifact(artifact)? else {
        let copy = directory.join(artifact.file_name().unwrap_or_default());
        fs_err::copy(artifact, &copy)?;
        return files::set_mode(&copy, 0o755);
    };
    let links = Mutex::new(Vec::new());
    container.walk_entries(&|entry, reader| {
        let path = directory.join(&entry.path);
        if entry.kind == EntryKind::Directory {
            return Ok(fs_err::create_dir_all(path)?);
        }
        fs_err::create_dir_all(path.parent().unwrap_or(directory))?;
        if let EntryKind::Symlink(target) = entry.kind {
            resolve_link_target(&entry.path, &target)?;
            links.lock().expect("no visitor panics").push((path, target));
            return Ok(());
        }
        let mut file = File::create_new(&path).map_err(Error::from_io("create", &path))?;
        read_entry_data(&entry, reader, |bytes| file.write_all(bytes).map_err(Error::from_io("write", &path)))?;
        files::set_mode(&path, files::get_file_mode(entry.is_executable()))
    })?;
    // Links are created last, so that no file is written through one.
    let links = links.into_inner().expect("no visitor panics");
    links.iter().try_for_each(|(link, target)| files::create_symlink(link, target))
}

/// The member path that `target` resolves to. A `..` after a name is rejected: it could escape through another link.
pub fn resolve_link_target(link: &str, target: &str) -> Result<String> {
    let descends = target.split('/').skip_while(|name| *name == "..").all(is_file_name);
    (resolve_relative_path(get_parent_path(link), target).filter(|_| descends)).ok_or_else(|| {
        create_damaged_error(format_args!("the link {link} points to {target:.200?}, which may be outside the archive"))
    })
}
