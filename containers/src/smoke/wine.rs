//! Wine's settings, and its prefix: created once, then unpacked for each run.

use super::runners::WINE_PREFIX_MOUNT;
use super::{SmokeEnvironment, create_startup_error};
use crate::image::{PackageSource, get_or_repair_entry};
use crate::runtime::{Job, Mount, build_script_argv};
use shipmatrix_cache::files;
use shipmatrix_model::{Result, compute_cache_key};
use std::path::{Path, PathBuf};

const BUCKET: &str = "wine-prefixes-v1";
const PREFIX_SCRIPT: &str = include_str!("../../scripts/wine-prefix.sh");
const WINE_ENVIRONMENT: [(&str, &str); 5] = [
    ("WINEPREFIX", "/tmp/wine"),
    // Wine names the profile directory after the user, so a cached prefix needs a fixed user name.
    ("USER", "player"),
    // With the debugger on, a crash exits 0. Wine's Direct3D 12 fails on a software Vulkan, yet engines prefer it.
    ("WINEDLLOVERRIDES", "mscoree=;mshtml=;winedbg.exe=d;winemenubuilder.exe=d;d3d12=d;d3d12core=d"),
    // Log only missing DLLs and crashes.
    ("WINEDEBUG", "-all,err+module,err+seh"),
    ("WINESERVER", "/usr/lib/wine/wineserver64"),
];

pub fn wrap_job<'a>(environment: &SmokeEnvironment, mut job: Job<'a>) -> Result<Job<'a>> {
    job.env.extend(WINE_ENVIRONMENT.map(|(name, value)| (name.into(), value.into())));
    job.mounts.push(Mount::new_read_only(get_or_create_prefix(environment, &job)?, WINE_PREFIX_MOUNT));
    Ok(Job { argv: build_script_argv(include_str!("../../scripts/wine.sh"), job.argv), ..job })
}

fn get_or_create_prefix(environment: &SmokeEnvironment, template: &Job) -> Result<PathBuf> {
    let hash_prefix =
        |directory: &Path| files::hash_file(&directory.join("prefix.tar")).map(|(digest, _)| digest.to_string());
    let populate = |directory: &Path| {
        environment.store.report_progress("preparing Wine");
        let (argv, mounts) = (build_script_argv(PREFIX_SCRIPT, [""; 0]), vec![Mount::new_writable(directory, "/out")]);
        let output = environment.runtime.run_captured(Job { argv, mounts, ..template.clone() })?;
        if !output.is_success() {
            return Err(create_startup_error(&output));
        }
        files::write_atomically(&directory.join("sha256"), hash_prefix(directory)?)
    };
    let validate = |directory: &Path| {
        (fs_err::read_to_string(directory.join("sha256")).ok()? == hash_prefix(directory).ok()?)
            .then(|| directory.to_path_buf())
    };
    let key = compute_cache_key(&(environment.image.id, PREFIX_SCRIPT, WINE_ENVIRONMENT));
    get_or_repair_entry(&environment.store.cache, BUCKET, key, populate, validate)
}
