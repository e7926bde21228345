//! Stages artifacts in a temporary directory, reads them back, then renames them into the output directory together.

use super::packager::{ArtifactOptions, PackageContext};
use super::readme;
use super::table::{get_packager, select_kinds};
use crate::archive::create_damaged_error;
use crate::content::{ContentFile, Member};
use crate::request::{Artifact, Contents, Export, Signing, VerifiedExecutable};
use shipmatrix_cache::files;
use shipmatrix_model::{ArtifactKind, Error, ErrorCode, Result};
use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Reads back an artifact, given its path and a temporary directory.
pub type ArtifactReader = fn(&Path, &Path, Option<VerifiedExecutable>) -> Result<Contents>;

pub struct Output<'a> {
    pub context: PackageContext<'a>,
    read_artifact: ArtifactReader,
    directory: &'a Path,
    staging_directory: TempDir,
    artifacts: Vec<Artifact>,
}

impl<'a> Output<'a> {
    pub fn new(context: PackageContext<'a>, read_artifact: ArtifactReader, directory: &'a Path) -> Result<Self> {
        fs_err::create_dir_all(directory)?;
        let staging_directory = tempfile::Builder::new()
            .prefix(".shipmatrix-")
            .tempdir_in(directory)
            .map_err(Error::from_io("write in", directory))?;
        Ok(Self { context, read_artifact, directory, staging_directory, artifacts: Vec::new() })
    }

    /// `qualifier` distinguishes several artifacts of one kind.
    pub fn format_file_name(&self, kind: ArtifactKind, qualifier: &str) -> String {
        [self.context.export.stem, qualifier, &get_packager(kind).get_suffix(self.context.formats)].concat()
    }

    pub fn get_staging_path(&self, file_name: &str) -> PathBuf {
        self.staging_directory.path().join(file_name)
    }

    /// Writes a package into the staging directory. Pass the result to `add_artifact`.
    pub fn stage_package(&self, kind: ArtifactKind, qualifier: &str, members: Cow<[Member]>) -> Result<Artifact> {
        let file_name = self.format_file_name(kind, qualifier);
        let (sha256, size) =
            get_packager(kind).write_package(&self.context, members, &self.get_staging_path(&file_name))?;
        Ok(Artifact { kind, file_name, size, sha256, contents: None })
    }

    pub fn add_package(&mut self, kind: ArtifactKind, members: Cow<[Member]>) -> Result<()> {
        self.add_artifact(self.stage_package(kind, "", members)?)
    }

    /// Adds every selected kind that is not added yet. The archive's README tells players to open `start_command`.
    pub fn add_selected_packages(&mut self, mut members: Vec<Member>, start_command: &str) -> Result<()> {
        let Export { os, layout, packages, appimage_runtime, signing, .. } = *self.context.export;
        let (has_appimage_runtime, is_signed) = (appimage_runtime.is_some(), !matches!(signing, Signing::None));
        let options = ArtifactOptions { os, layout, packages, has_appimage_runtime, is_signed };
        for kind in select_kinds(&options, self.context.formats) {
            if kind == ArtifactKind::Archive {
                let is_readme = |name: &str| name.eq_ignore_ascii_case(readme::FILE_NAME);
                // The project's own README takes precedence.
                if !members.iter().any(|member| member.path.split('/').next().is_some_and(is_readme)) {
                    members.push(Member::from_bytes(
                        readme::FILE_NAME,
                        readme::render_readme(&self.context, start_command),
                    ));
                }
                // The archive is the last kind, so it takes the members without a copy.
                return self.add_package(kind, members.into());
            } else if !self.artifacts.iter().any(|artifact| artifact.kind == kind) {
                self.add_package(kind, Cow::Borrowed(&members))?;
            }
        }
        Ok(())
    }

    /// Reads back a staged artifact, and records it.
    pub fn add_artifact(&mut self, mut artifact: Artifact) -> Result<()> {
        let path = self.get_staging_path(&artifact.file_name);
        files::set_mode(&path, files::get_file_mode(artifact.kind.is_executable()))?;
        if artifact.kind.has_payload() {
            let executable = self.artifacts.iter().find(|artifact| artifact.kind == ArtifactKind::Executable);
            let known = executable.and_then(|file| {
                Some(VerifiedExecutable { sha256: file.sha256, size: file.size, contents: file.contents.as_ref()? })
            });
            let result = (self.read_artifact)(&path, self.context.scratch.get_root(), known).and_then(|contents| {
                if contents.content_id == self.context.export.content.get_id() {
                    return Ok(contents);
                }
                Err(create_damaged_error(format_args!(
                    "{} does not contain the content that was packed",
                    artifact.file_name
                )))
            });
            artifact.contents = Some(result.map_err(|error| self.attribute_to_changed_source(error))?);
        }
        self.artifacts.push(artifact);
        Ok(())
    }

    /// A read-back failure is usually caused by a source file that was modified during the export.
    fn attribute_to_changed_source(&self, error: Error) -> Error {
        let mut sources = self.context.export.content.get_files().iter().chain(self.context.export.native);
        let has_changed = |file: &&ContentFile| files::hash_file(&file.source).ok() != Some((file.sha256, file.size));
        let changed = if error.code == ErrorCode::ArtifactDamaged { sources.find(has_changed) } else { None };
        changed.map_or(error, ContentFile::create_changed_error)
    }

    pub fn commit_artifacts(mut self) -> Result<Vec<Artifact>> {
        self.artifacts.iter().try_for_each(|artifact| self.check_destination(artifact))?;
        for Artifact { file_name, .. } in &self.artifacts {
            fs_err::rename(self.get_staging_path(file_name), self.directory.join(file_name))?;
        }
        self.artifacts.sort_by_key(|artifact| artifact.kind as u8);
        Ok(self.artifacts)
    }

    /// Whether the file that has the name of `artifact` in the output directory comes from an export.
    fn is_previous_export(&self, artifact: &Artifact) -> bool {
        let path = self.directory.join(&artifact.file_name);
        match artifact.contents {
            Some(_) => (self.read_artifact)(&path, self.context.scratch.get_root(), None).is_ok(),
            // Symbols and signatures have no index. They are accepted if an artifact with a payload also exists, which
            // is checked.
            None => self
                .artifacts
                .iter()
                .any(|other| other.contents.is_some() && self.directory.join(&other.file_name).exists()),
        }
    }

    fn check_destination(&self, artifact: &Artifact) -> Result<()> {
        let destination = &self.directory.join(&artifact.file_name);
        let (Ok(existing), Ok(real)) = (fs::metadata(destination), destination.canonicalize()) else { return Ok(()) };
        let export = self.context.export;
        let programs = export.engine.iter().chain(export.launcher).chain(export.symbols).map(PathBuf::as_path);
        let files = export.content.get_files().iter().chain(export.native).filter(|file| file.size == existing.len());
        let mut inputs = programs.chain(export.appimage_runtime).chain(files.map(|file| file.source.as_path()));
        let problem = if existing.is_dir() {
            "is a directory"
        } else if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
            "is one of this export's inputs"
        } else if !self.is_previous_export(artifact) {
            "exists, and is not an intact export"
        } else {
            return Ok(());
        };
        Err(Error::input(ErrorCode::OutputTaken, format!("cannot write {}: it {problem}", destination.display()))
            .with_hint("move it, or choose another output directory"))
    }
}
