//! Explains how two files differ, descending from archive to payload to file to section to string.

mod binary;
mod bytes;
mod cause;
mod containers;
mod difference;
mod json;
mod render;
mod text;

pub use cause::Cause;
pub use difference::{Change, Difference};

use super::container::{Container, MappedFile};
use crate::archive::ARCHIVE_LIMIT;
use crate::binary::parse_binary;
use containers::Nesting;
use rayon::prelude::*;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::{Path, PathBuf};

/// One file under a name that both sides share, or on one side only.
pub struct Pair {
    pub name: String,
    pub files: [Option<PathBuf>; 2],
}

/// Compares two files or two directories. None when they are the same.
pub fn compare_paths(a: &Path, b: &Path) -> Result<Option<Difference>> {
    let name = format_title(a, b);
    match (a.is_dir(), b.is_dir()) {
        (true, true) => {
            let directories = [a, b].map(|path| Container::from_directory(path, false));
            let difference = containers::compare_containers(directories.each_ref(), None, compare_files)?;
            Ok((!difference.causes.is_empty()).then_some(Difference { name, ..difference }))
        }
        (false, false) => compare_pair(&Pair { name, files: [Some(a.into()), Some(b.into())] }),
        (is_first, _) => {
            MappedFile::open(if is_first { b } else { a })?;
            Err(Error::input(
                ErrorCode::NotComparable,
                format!("one of {} and {} is a directory, and the other a file", a.display(), b.display()),
            ))
        }
    }
}

/// Compares the files that the caller has paired from the directories `a` and `b`.
pub fn compare_pairs(a: &Path, b: &Path, pairs: &[Pair]) -> Result<Option<Difference>> {
    let parts = pairs.par_iter().map(compare_pair).filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
    let total = |side: usize| {
        Some(pairs.iter().filter_map(|pair| Some(pair.files[side].as_ref()?.metadata().ok()?.len())).sum())
    };
    let root = Difference { name: format_title(a, b), sizes: [0, 1].map(total), ..Difference::default() };
    Ok((!parts.is_empty()).then(|| root.with_parts(parts)))
}

fn format_title(a: &Path, b: &Path) -> String {
    format!("{} → {}", a.display(), b.display())
}

fn compare_pair(Pair { name, files: [a, b] }: &Pair) -> Result<Option<Difference>> {
    let open = |file: &Option<PathBuf>| file.as_deref().map(MappedFile::open).transpose();
    Ok(match [open(a)?, open(b)?] {
        [Some(a), Some(b)] if a.bytes[..] == b.bytes[..] => None,
        [Some(a), Some(b)] => Some(compare_files(name, [&a, &b], None)?),
        files => Some(Difference::from_sizes(name, files.map(|file| file.map(|file| file.bytes.len() as u64)))),
    })
}

/// Compares two files that differ. A corrupt container is compared as bytes. `nesting` is `None` outside archives.
fn compare_files(name: &str, files: [&MappedFile; 2], nesting: Option<Nesting>) -> Result<Difference> {
    let Some(Nesting { budgets, depth }) = nesting else {
        let result =
            compare_files(name, files, Some(Nesting { budgets: &files.map(MappedFile::create_budget), depth: 0 }));
        return result.map_err(|mut error| {
            error.message = format!("{name}: {}", error.message);
            error
        });
    };
    budgets[0].add_analyzed_member(name.len())?;
    let sides = files.map(|file| &file.bytes[..]);
    let compare_archives = |containers: [&Container; 2]| {
        budgets[0].check_depth(depth)?;
        containers::compare_containers(containers, Some(Nesting { budgets, depth: depth + 1 }), compare_files)
    };
    let nested = match files.map(MappedFile::open_container) {
        [Ok(Some(a)), Ok(Some(b))] => match compare_archives([&a, &b]) {
            Ok(same) if same.causes.is_empty() => Some(same.with_cause(Cause::Packing)),
            Err(error) if [ErrorCode::Io, ARCHIVE_LIMIT].contains(&error.code) => return Err(error),
            result => result.ok(),
        },
        _ => None,
    };
    let difference = nested.unwrap_or_else(|| match sides.map(|bytes| parse_binary(bytes, name)) {
        [Ok(a), Ok(b)] if a.metadata.format == b.metadata.format => binary::compare_binaries(sides, [&a, &b]),
        _ => json::compare_json(sides)
            .or_else(|| text::compare_text(sides))
            .unwrap_or_else(|| bytes::compare_bytes(sides, false)),
    });
    Ok(difference.with_name(name, sides))
}
