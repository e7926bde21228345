//! Sources embedded in the binary, such as the launcher's, extracted as Cargo projects.

use super::CrateTree;
use crate::host::Cargo;
use crate::source::{Source, SourceListing};
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::recipe::Engine;
use shipmatrix_model::{Digest, Result, compute_cache_key};

pub struct EmbeddedProject {
    pub tree: CrateTree,
    pub engine: Engine,
}

impl EmbeddedProject {
    pub fn extract_launcher(cache: &Cache) -> Result<Self> {
        Self::from_sources(shipmatrix_launcher::BINARY_NAME, shipmatrix_launcher::list_source_files(), cache)
    }

    /// `name` is the name of both the package and its binary.
    pub fn from_sources(name: &str, sources: Vec<(String, &[u8])>, cache: &Cache) -> Result<Self> {
        let key = compute_cache_key(
            &sources.iter().map(|(path, bytes)| (path, Digest::from_bytes(bytes))).collect::<Vec<_>>(),
        );
        let directory = cache.get_entry_path("launcher-v1", key);
        for (path, bytes) in &sources {
            let path = directory.join(path);
            if fs_err::read(&path).ok().as_deref() != Some(*bytes) {
                files::write_atomically(&path, bytes)?;
            }
        }
        let listing = SourceListing::from_paths(&directory, "", sources.into_iter().map(|(path, _)| path));
        let source = Source::from_listing(listing, std::iter::empty(), cache)?;
        let tree = CrateTree::from_embedded(source, Cargo::new(&directory, cache)?);
        Ok(Self { tree, engine: Engine::from_package_name(name) })
    }
}
