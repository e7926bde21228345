//! Files to be packaged, described by where their bytes are, so that none is held in memory or copied twice.

use super::file::ContentFile;
use shipmatrix_cache::files;
use shipmatrix_model::{Error, Result};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

/// A contiguous range of a member's bytes.
#[derive(Debug, Clone)]
pub enum Part<'a> {
    Bytes(Cow<'a, [u8]>),
    File(&'a ContentFile),
}

#[derive(Debug, Clone)]
pub enum Body<'a> {
    Parts(Vec<Part<'a>>),
    /// A symbolic link, to a relative path.
    Link(String),
}

#[derive(Debug, Clone)]
pub struct Member<'a> {
    pub path: String,
    pub executable: bool,
    pub body: Body<'a>,
}

impl Part<'_> {
    pub fn from_zeros(count: u64) -> Self {
        vec![0; count as usize].into()
    }

    pub fn get_size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(file) => file.size,
        }
    }

    pub fn as_borrowed(&self) -> Part<'_> {
        match self {
            Self::Bytes(bytes) => Part::Bytes(Cow::Borrowed(bytes)),
            Self::File(file) => Part::File(file),
        }
    }

    /// `destination` names `out` in errors.
    pub fn copy_to(&self, out: &mut impl Write, destination: &Path) -> Result<()> {
        match self {
            Self::Bytes(bytes) => out.write_all(bytes).map_err(Error::from_io("write", destination)),
            Self::File(file) => {
                let mut source =
                    File::open(&file.source).map_err(Error::from_io("read", &file.source))?.take(file.size);
                let action = format!("copy {} to", file.source.display());
                let copied = io::copy(&mut source, out).map_err(Error::from_io(&action, destination))?;
                if copied == file.size { Ok(()) } else { Err(file.create_changed_error()) }
            }
        }
    }
}

impl From<Vec<u8>> for Part<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(Cow::Owned(bytes))
    }
}

impl<'a> Member<'a> {
    pub fn from_file(path: impl Into<String>, file: &'a ContentFile) -> Self {
        Self { path: path.into(), executable: file.executable, body: Body::Parts(vec![Part::File(file)]) }
    }

    pub fn from_bytes(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), executable: false, body: Body::Parts(vec![bytes.into().into()]) }
    }

    pub fn from_program_parts(path: impl Into<String>, parts: Vec<Part<'a>>) -> Self {
        Self { path: path.into(), executable: true, body: Body::Parts(parts) }
    }

    pub fn from_link(path: impl Into<String>, target: impl Into<String>) -> Self {
        Self { path: path.into(), executable: false, body: Body::Link(target.into()) }
    }

    #[must_use]
    pub fn with_parent(self, directory: &str) -> Self {
        Self { path: [directory, &self.path].join("/"), ..self }
    }

    /// A link has none.
    pub fn get_parts(&self) -> &[Part<'a>] {
        match &self.body {
            Body::Parts(parts) => parts,
            Body::Link(_) => &[],
        }
    }

    pub fn get_size(&self) -> u64 {
        self.get_parts().iter().map(Part::get_size).sum()
    }

    /// Writes the member under `root`, for tools that need one on disk.
    pub fn write_to_directory(&self, root: &Path) -> Result<()> {
        let path = root.join(&self.path);
        let directory = path.parent().unwrap_or(root);
        fs_err::create_dir_all(directory)?;
        if let Body::Link(target) = &self.body {
            return files::create_symlink(&path, target);
        }
        let mut file = File::create(&path).map_err(Error::from_io("create", &path))?;
        self.get_parts().iter().try_for_each(|part| part.copy_to(&mut file, &path))?;
        files::set_mode(&path, files::get_file_mode(self.executable))
    }
}

/// The source files of `members`.
pub fn list_source_files<'a>(members: &[Member<'a>]) -> impl Iterator<Item = &'a ContentFile> {
    let parts = members.iter().flat_map(Member::get_parts);
    parts.filter_map(|part| if let Part::File(file) = part { Some(*file) } else { None })
}
