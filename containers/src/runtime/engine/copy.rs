//! Detects a daemon that does not share the host's file system, and copies directories to and from volumes for it.

use super::Engine;
use super::container::create_bind_mount;
use super::owner::CleanupGuard;
use crate::runtime::job::{ContainerSpec, Mount};
use crate::runtime::output::capture_output;
use bollard::models::{self, ContainerCreateBody, HostConfig, MountType, MountVolumeOptions, VolumeCreateRequest};
use bollard::query_parameters::{DownloadFromContainerOptions, UploadToContainerOptions};
use shipmatrix_cache::files;
use shipmatrix_model::{Error, Result};
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::PoisonError;
use std::time::{Duration, SystemTime};
use std::{fs, iter};
use tar::{EntryType, Header};

/// The volume's mount point in the helper container, relative to its root.
const VOLUME_PATH: &str = "shipmatrix-copy";
/// Tar mtimes have a resolution of 1 s, so a file modified within this interval could change and keep its mtime.
const MTIME_MARGIN: Duration = Duration::from_secs(5);

/// The size and mtime of each uploaded path. A path with `None` is always copied back.
type Fingerprints = BTreeMap<PathBuf, Option<(u64, u64)>>;

/// A copy of a host directory in a volume.
pub struct VolumeCopy {
    directory: PathBuf,
    volume: String,
    /// A container that is never started: the API transfers files only through a container with a writable mount.
    helper_container: String,
    fingerprints: Fingerprints,
}

impl VolumeCopy {
    pub fn to_mount(&self, guest: &str, writable: bool) -> models::Mount {
        models::Mount {
            typ: Some(MountType::VOLUME),
            source: Some(self.volume.clone()),
            target: Some(guest.into()),
            read_only: Some(!writable),
            volume_options: Some(MountVolumeOptions { no_copy: Some(true), ..Default::default() }),
            ..Default::default()
        }
    }
}

impl Engine {
    /// Whether a bind mount of `mount.host` would show the host's contents.
    pub(super) fn is_directory_shared(&self, image: &str, mount: &Mount) -> Result<bool> {
        let cache = &self.cache;
        let is_in_cache = mount.host_path.starts_with(cache.get_root());
        let mut shared = self.shared_directories.lock().unwrap_or_else(PoisonError::into_inner);
        // The daemon's machine may have a stale copy at the same path. Only a new file distinguishes
        // the two, and shipmatrix may write one only in the cache.
        if !shared.contains_key(cache.get_root()) {
            let temp_directory = cache.create_temp_directory()?;
            files::write_atomically(&temp_directory.path().join("marker"), "")?;
            shared.insert(cache.get_root().into(), self.probe_bind_mount(image, temp_directory.path()));
        }
        if is_in_cache || !shared[cache.get_root()] {
            return Ok(shared[cache.get_root()]);
        }
        // A desktop engine shares some of the host's directories only.
        Ok(*shared.entry(mount.host_path.clone()).or_insert_with(|| self.probe_bind_mount(image, &mount.host_path)))
    }

    fn probe_bind_mount(&self, image: &str, directory: &Path) -> bool {
        let Some(Ok(entry)) = fs::read_dir(directory).into_iter().flatten().next() else { return false };
        let path = format!("/tmp/{}", entry.file_name().to_string_lossy());
        let argv = ["/bin/sh", "-c", r#"[ -e "$0" ] || [ -L "$0" ]"#, &path].map(String::from);
        let mount = Mount::new_read_only(directory, "/tmp");
        ContainerSpec::new(&argv, &BTreeMap::new(), "/", std::slice::from_ref(&mount), None)
            .and_then(|spec| {
                capture_output(&self.cache, |output| {
                    self.run_with_mounts(image, &spec, vec![create_bind_mount(&mount)], output)
                })
            })
            .is_ok_and(|output| output.is_success())
    }

    pub(super) fn copy_to_volume(&self, image: &str, mount: &Mount, cleanup: &mut CleanupGuard) -> Result<VolumeCopy> {
        let volume = self.owner.generate_name();
        cleanup.volumes.push(volume.clone());
        let request = VolumeCreateRequest {
            name: Some(volume.clone()),
            labels: Some(self.owner.get_labels()),
            ..Default::default()
        };
        self.call_api("create a volume", self.docker.create_volume(request))?;
        let mut copy = VolumeCopy {
            directory: mount.host_path.clone(),
            volume,
            helper_container: String::new(),
            fingerprints: Fingerprints::new(),
        };

        let mounts = Some(vec![copy.to_mount(&format!("/{VOLUME_PATH}"), true)]);
        let config = ContainerCreateBody {
            image: Some(image.into()),
            cmd: Some(vec!["/bin/sh".into()]),
            host_config: Some(HostConfig { mounts, network_mode: Some("none".into()), ..Default::default() }),
            ..Default::default()
        };
        copy.helper_container = self.create_container(config, cleanup)?;

        let _lock = self.copy_lock.lock().unwrap_or_else(PoisonError::into_inner);
        // Docker sets the volume's owner only on an upload to its parent; Podman writes to it only on a direct upload.
        let (destination, prefix) = if self.is_podman { (VOLUME_PATH, ".") } else { ("", VOLUME_PATH) };
        let options = UploadToContainerOptions { path: format!("/{destination}"), ..Default::default() };
        self.upload_stream(
            &format!("copy {} to a volume", mount.host_path.display()),
            |writer| write_tar(&mount.host_path, prefix, self.user, &mut copy.fingerprints, writer),
            |body| {
                self.docker.upload_to_container(&copy.helper_container, Some(options), bollard::body_try_stream(body))
            },
        )?;
        Ok(copy)
    }

    pub(super) fn copy_from_volume(&self, copy: &VolumeCopy) -> Result<()> {
        let _lock = self.copy_lock.lock().unwrap_or_else(PoisonError::into_inner);
        let options = DownloadFromContainerOptions { path: format!("/{VOLUME_PATH}/.") };
        let archive = self.download_stream(self.docker.download_from_container(&copy.helper_container, Some(options)));
        apply_changes(archive, &copy.directory, &copy.fingerprints)
            .map_err(Error::from_io("copy the container's files to", &copy.directory))
    }
}

fn write_tar(
    directory: &Path,
    prefix: &str,
    (user, group): (u32, u32),
    fingerprints: &mut Fingerprints,
    writer: impl Write,
) -> io::Result<()> {
    let mut tar = tar::Builder::new(writer);
    let mtime_cutoff = SystemTime::now() - MTIME_MARGIN;
    for entry in walkdir::WalkDir::new(directory).sort_by_file_name() {
        let entry = entry?;
        let relative = entry.path().strip_prefix(directory).map_err(io::Error::other)?;
        let name: PathBuf = iter::once(Path::new(prefix)).chain([relative]).collect();
        let metadata = if entry.depth() == 0 { fs::metadata(directory)? } else { entry.metadata()? };
        let mut header = Header::new_gnu();
        header.set_metadata(&metadata);
        header.set_uid(user.into());
        header.set_gid(group.into());
        match header.entry_type() {
            EntryType::Directory => tar.append_data(&mut header, name, io::empty())?,
            EntryType::Symlink => tar.append_link(&mut header, name, fs::read_link(entry.path())?)?,
            EntryType::Regular => tar.append_data(&mut header, name, fs::File::open(entry.path())?)?,
            _ => continue,
        }
        let is_stable = metadata.is_file() && metadata.modified()? < mtime_cutoff;
        fingerprints.insert(relative.into(), is_stable.then_some((metadata.len(), header.mtime()?)));
    }
    tar.finish()
}

/// Applies only the container's changes, because another job may have written to `directory` concurrently.
fn apply_changes(archive: impl Read, directory: &Path, fingerprints: &Fingerprints) -> io::Result<()> {
    // Maps each downloaded path to whether it is a directory. Only direct children of those directories are
    // modified, so no symlink that the container created is followed.
    let mut downloaded = HashMap::from([(PathBuf::new(), true)]);
    let has_directory_parent = |downloaded: &HashMap<_, _>, path: &Path| {
        path.parent().is_some_and(|parent| downloaded.get(parent) == Some(&true))
    };
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        let path: PathBuf = entry.path()?.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let kind = entry.header().entry_type();
        if !has_directory_parent(&downloaded, &path)
            || !(kind.is_dir() || kind.is_file() || kind.is_symlink() || kind.is_hard_link())
        {
            continue;
        }
        let destination = directory.join(&path);
        let is_unchanged = match kind {
            EntryType::Directory => destination.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()),
            _ => fingerprints.get(&path) == Some(&Some((entry.size(), entry.header().mtime()?))),
        };
        if !is_unchanged {
            remove_path(&destination)?;
            entry.unpack_in(directory)?;
        }
        downloaded.insert(path, kind.is_dir());
    }
    let mut deleted =
        fingerprints.keys().filter(|path| !downloaded.contains_key(*path) && has_directory_parent(&downloaded, path));
    deleted.try_for_each(|path| remove_path(&directory.join(path)))
}

fn remove_path(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
