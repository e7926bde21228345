//! The JSON messages of one Cargo run, which are its documented record of what it built and reused.

use cargo_metadata::{Artifact, ArtifactDebuginfo, Message};
use shipmatrix_model::plan::{CompileUnit, Product};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Messages {
    pub artifacts: Vec<Artifact>,
    /// The `OUT_DIR` of each build script run, whether it ran now or was reused.
    pub out_directories: Vec<String>,
}

/// The host path of a container path in `/target`. A build can create symlinks, so its parent must resolve inside.
pub fn resolve_target_path(container_path: &str, target_directory: &Path) -> Option<PathBuf> {
    let path = target_directory.join(container_path.strip_prefix("/target/")?);
    let parent = path.parent()?.canonicalize().ok().filter(|parent| parent.starts_with(target_directory))?;
    Some(parent.join(path.file_name()?))
}

impl Messages {
    pub fn read(path: &Path) -> Self {
        let mut messages = Self::default();
        for message in File::open(path).into_iter().flat_map(|file| Message::parse_stream(BufReader::new(file))) {
            match message {
                Ok(Message::CompilerArtifact(artifact)) => messages.artifacts.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => messages.out_directories.push(script.out_dir.into()),
                _ => {}
            }
        }
        messages
    }

    /// The unit's output and its PDB, provided that they are regular files in `target_directory`.
    pub fn find_output(&self, unit: &CompileUnit, target_directory: &Path) -> Option<(PathBuf, Option<PathBuf>)> {
        let (output, pdb) = self.artifacts.iter().rev().find_map(|artifact| {
            let find_file = |extension| artifact.filenames.iter().find(|file| file.extension() == Some(extension));
            let has_engine_name = artifact.target.name == unit.engine.bin;
            match unit.product {
                Product::StaticLibrary => Some((find_file("a")?, None)),
                Product::Component => Some((find_file("wasm").filter(|_| has_engine_name)?, None)),
                Product::Executable => {
                    // A PDB may be stale, from a build that had debug info.
                    let pdb = find_file("pdb").filter(|_| artifact.profile.debuginfo != ArtifactDebuginfo::None);
                    Some((artifact.executable.as_ref().filter(|_| has_engine_name)?, pdb))
                }
            }
        })?;
        let resolve_file = |container_path: &str| {
            resolve_target_path(container_path, target_directory).filter(|path| path.is_file() && !path.is_symlink())
        };
        Some((resolve_file(output.as_str())?, pdb.and_then(|pdb| resolve_file(pdb.as_str()))))
    }
}
