//! Redacts credentials in the logs of a run: Cargo, for example, prints the URL of each git dependency.

use fs_err::File;
use shipmatrix_cache::files;
use shipmatrix_model::credentials::{has_credential, redact_text};
use shipmatrix_model::{Error, Result};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// Rewrites each `.log` file under `directory` that contains a credential.
pub fn redact_logs(directory: &Path) -> Result<()> {
    let is_log = |entry: &DirEntry| entry.file_type().is_file() && entry.path().extension() == Some("log".as_ref());
    let entries = WalkDir::new(directory).into_iter().flatten();
    for entry in entries.filter(is_log) {
        let path = entry.path();
        let read_lines = || File::open(path).map(|file| BufReader::new(file).split(b'\n'));
        if !read_lines()?.map_while(io::Result::ok).any(|line| has_credential(&String::from_utf8_lossy(&line))) {
            continue;
        }
        let redacted = files::create_temp_file_for(path)?;
        let mut writer = BufWriter::new(redacted.as_file());
        read_lines()?
            .try_for_each(|line| writeln!(writer, "{}", redact_text(&String::from_utf8_lossy(&line?))))
            .and_then(|()| writer.flush())
            .map_err(Error::from_io("write", path))?;
        drop(writer);
        redacted.persist(path).map_err(Error::from_io("write", path))?;
    }
    Ok(())
}
