//! Binaries are mapped, not read: parsing touches a few pages of what may be hundreds of megabytes.

use memmap2::Mmap;
use shipmatrix_model::{Error, Result};
use std::fs::File;
use std::path::Path;

pub fn map_file(path: &Path) -> Result<Mmap> {
    let file = File::open(path).map_err(Error::from_io("read", path))?;
    // SAFETY: the map is only read, and we never write to a file that we have mapped. As for any linker, another
    // process that truncates the file concurrently causes SIGBUS.
    unsafe { Mmap::map(&file) }.map_err(Error::from_io("read", path))
}
