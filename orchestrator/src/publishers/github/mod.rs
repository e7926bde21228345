//! GitHub Releases: the files to upload, validated against GitHub's limits before the first request.

mod api;
mod upload;

use super::release::PublishableRelease;
use super::uploader::GITHUB_TOKEN_VARIABLES;
use super::validation::{reject_destination, reject_release, validate_owner_and_name};
use super::{ConfiguredPublisher, Destinations, PlannedUpload, Publisher};
use crate::events::{Progress, render_markdown_summary};
use crate::release_directory::{SIGNATURE_FILES, SUMS_FILE, is_signed};
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::record::{MATRIX_FILE, Status};
use shipmatrix_model::{Digest, Error, ErrorCode, Result, Size};

const FILE_SIZE_LIMIT: u64 = 2 << 30;
const MAX_FILE_COUNT: usize = 1000;
const MAX_BODY_LENGTH: usize = 125_000;

pub struct Options {
    /// `OWNER/REPO`.
    pub repository: String,
    pub api_url: String,
    /// By default, `v` and the version.
    pub tag: Option<String>,
    pub notes: String,
    pub include_symbols: bool,
}

struct UploadFile {
    name: String,
    size: u64,
    sha256: Digest,
}

struct GitHub<'a> {
    release: &'a PublishableRelease,
    options: &'a Options,
    tag: String,
    files: Vec<UploadFile>,
}

pub fn create_publisher<'a>(
    destinations: &'a Destinations,
    release: &'a PublishableRelease,
) -> ConfiguredPublisher<'a> {
    let Some(options) = &destinations.github else { return Ok(None) };
    api::validate_url(&options.api_url, true)?;
    let tag = options.tag.clone().unwrap_or_else(|| format!("v{}", release.record.version));
    if tag.is_empty() || tag.contains("..") {
        return reject_destination(format!("`{tag}` is not a valid tag name"));
    }
    validate_owner_and_name("--github", &options.repository)?;
    let github = GitHub { release, options, tag, files: list_files(release, options.include_symbols)? };
    github.check_limits()?;
    Ok(Some(Box::new(github)))
}

impl GitHub<'_> {
    fn check_limits(&self) -> Result<()> {
        if let Some(UploadFile { name, size, .. }) = self.files.iter().find(|file| file.size >= FILE_SIZE_LIMIT) {
            let message = format!("{name} is {}, and a file on GitHub must be under 2 GiB", Size(*size));
            return reject_release(message, "publish to itch.io or Steam, or ship a smaller variant");
        }
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
        if let Some(file) = self.files.iter().find(|file| !file.name.chars().all(is_allowed)) {
            let message = format!("GitHub would rename {}, and the release would no longer verify", file.name);
            return reject_release(message, "use only ASCII letters, digits and `-_.` in `[app] name` and in row IDs");
        }
        if self.files.len() > MAX_FILE_COUNT {
            return reject_release(format!("a GitHub release has at most {MAX_FILE_COUNT} files"), "ship fewer rows");
        }
        if self.render_body(&self.options.notes).chars().count() > MAX_BODY_LENGTH {
            let message = format!("GitHub limits release notes to {MAX_BODY_LENGTH} characters");
            return reject_release(message, "pass shorter --notes");
        }
        Ok(())
    }

    /// `notes`, then the status of each row.
    fn render_body(&self, notes: &str) -> String {
        let record = &self.release.record;
        let mut body = format!("{}\n\n{}", notes.trim(), render_markdown_summary(record));
        if record.rows.iter().any(|row| row.status == Status::BuiltNotRun) {
            body += "BUILT-NOT-RUN means that the download passed its checks, but that nothing has run it.\n";
        }
        body.trim().into()
    }
}

/// The public files that MATRIX.json lists, then MATRIX.json, the checksums and any signature files.
fn list_files(release: &PublishableRelease, include_symbols: bool) -> Result<Vec<UploadFile>> {
    let artifacts = release.list_public_files(include_symbols).map(|file| {
        if !release.directory.join(&file.path).is_file() {
            let message = format!("--symbols was given, but the release directory lacks {}", file.path);
            return reject_release(message, "publish from the directory that `build` or `merge` wrote");
        }
        Ok(UploadFile { name: file.path.clone(), size: file.size, sha256: file.sha256 })
    });
    let signature_files = SIGNATURE_FILES.into_iter().filter(|_| is_signed(&release.directory));
    let metadata_files = [MATRIX_FILE, SUMS_FILE].into_iter().chain(signature_files).map(|name| {
        let (sha256, size) = files::hash_file(&release.directory.join(name))?;
        Ok(UploadFile { name: name.into(), size, sha256 })
    });
    artifacts.chain(metadata_files).collect()
}

fn read_token() -> Result<String> {
    let mut values = GITHUB_TOKEN_VARIABLES.iter().filter_map(|name| Some(std::env::var(name).ok()?.trim().to_owned()));
    values.find(|token| !token.is_empty()).ok_or_else(|| {
        Error::input(ErrorCode::NoToken, "neither GH_TOKEN nor GITHUB_TOKEN is set")
            .with_hint("set one to a token that has `contents: write` on the repository")
    })
}

impl Publisher for GitHub<'_> {
    fn list_uploads(&self) -> Vec<PlannedUpload> {
        let kind = if self.release.record.prerelease { "prerelease" } else { "release" };
        let destination = format!("GitHub {}, {kind} {}", self.options.repository, self.tag);
        self.files
            .iter()
            .map(|file| PlannedUpload { file: file.name.clone(), destination: destination.clone() })
            .collect()
    }

    fn render_preview(&self) -> Option<String> {
        Some(self.render_body(&self.options.notes))
    }

    fn check_prerequisites(&self) -> Result<()> {
        read_token().map(drop)
    }

    fn upload_release(&self, cache: &Cache, progress: &Progress) -> Result<String> {
        let token = read_token()?;
        let api = api::Api::new(&self.options.api_url, &token, cache);
        api.retry_with_backoff(progress, || upload::synchronize_release(self, &api, progress))
    }
}
