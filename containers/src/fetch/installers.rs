//! Extracts the Windows SDK's `.msi` installers with msitools, in a container.

use crate::image::{Entries, Image, msvc};
use crate::parallel;
use crate::runtime::{Mount, Runtime};
use shipmatrix_model::{Error, ErrorCode, Pin, Result};
use std::path::{Path, PathBuf};

/// `files` is in the order of `pins`. Blobs are written under `directory`.
pub fn extract_installers(
    runtime: &Runtime,
    image: &Image,
    pins: &[Pin],
    files: &[PathBuf],
    directory: &Path,
) -> Result<Vec<Entries>> {
    // An installer references its cabinets by file name, in its own directory.
    let input_directory = runtime.cache.create_temp_directory()?;
    for (pin, file) in pins.iter().zip(files) {
        if pin.name.contains(['/', '\\', ':']) {
            return Err(Error::input(ErrorCode::BadPin, format!("{:?} is not a valid file name", pin.name)));
        }
        let link = input_directory.path().join(&pin.name);
        if !link.exists() {
            fs_err::hard_link(file, link)?;
        }
    }
    let installers: Vec<_> = pins.iter().enumerate().filter(|(_, pin)| pin.name.ends_with(".msi")).collect();
    parallel::map_items(&installers, parallel::count_cores(), |(index, Pin { name, .. })| {
        let output_directory = runtime.cache.create_temp_directory()?;
        let mounts = [
            Mount::new_read_only(input_directory.path(), "/src"),
            Mount::new_writable(output_directory.path(), "/out"),
        ];
        let argv = ["sh", "-c", include_str!("../../scripts/msi.sh"), "shipmatrix", name];
        let output = runtime.run_tool(image, &argv, &mounts)?;
        if !output.is_success() {
            let message = format!("cannot unpack {name}: {}", output.stderr.trim());
            return Err(Error::failed(ErrorCode::UnpackFailed, message));
        }
        msvc::unpack_sdk_tar(&output_directory.path().join("files.tar"), &directory.join(format!("installer-{index}")))
            .map_err(Error::from_io("unpack", name))
    })
}
