//! Reads the game's files through the page.

use super::host::{call_host, request_lines};
use crate::validation::{create_not_found_error, validate_path};
use std::{collections::BTreeSet, io};

pub type FileReader = io::Cursor<Vec<u8>>;

/// A file that the recipe does not preload is readable once [`Content::is_ready`] returns true.
#[derive(Debug)]
pub struct Content {
    paths: BTreeSet<String>,
}

impl Content {
    pub fn open() -> io::Result<Self> {
        Ok(Self { paths: request_lines("list")?.into_iter().collect() })
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if self.is_ready(path)? {
            return call_host("read", path, &[]);
        }
        let message = format!("{path} is still downloading: add it to `[web] preload`, or wait for `is_ready`");
        Err(io::Error::new(io::ErrorKind::WouldBlock, message))
    }

    pub fn is_ready(&self, path: &str) -> io::Result<bool> {
        validate_path(path)?;
        self.paths.get(path).ok_or_else(|| create_not_found_error(path))?;
        Ok(!call_host("download", path, &[])?.is_empty())
    }

    pub fn reader(&self, path: &str) -> io::Result<FileReader> {
        self.read(path).map(FileReader::new)
    }

    pub fn exists(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub fn list(&self, directory: &str) -> io::Result<Vec<String>> {
        validate_path(directory)?;
        let prefix = format!("{directory}/");
        Ok(self.paths.range(prefix.clone()..).take_while(|path| path.starts_with(&prefix)).cloned().collect())
    }
}
