//! `publish`: verifies a release, validates every destination, then uploads to each in turn.

use super::verify::{self, VerificationReport, VerifyOptions};
use super::version::{self, Notes, tags};
use crate::events::Progress;
use crate::host::Git;
use crate::publishers::{Destinations, PlannedUpload, PublishableRelease, create_publishers, github};
use crate::release_directory::signature::PublicKey;
use serde::Serialize;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::text::normalize_text;
use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_recipes::{expand_rows, read_optional_text};
use std::path::{Path, PathBuf};

pub struct PublishOptions {
    pub release_path: PathBuf,
    pub public_key: Option<PublicKey>,
    pub allow_partial: bool,
    pub dry_run: bool,
    /// Replaces the release notes in the release's commit.
    pub notes_file: Option<PathBuf>,
    /// A clone that may have the release's commit, tag and notes.
    pub source_directory: PathBuf,
}

/// Serialized as the `--json` output.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PublishReport {
    pub dry_run: bool,
    pub files: Vec<PlannedUpload>,
    pub published: Vec<String>,
    pub texts: Vec<String>,
}

/// Calls `on_published` with each location as soon as its upload completes, because a later one may fail.
pub fn publish_release(
    options: &PublishOptions,
    mut destinations: Destinations,
    progress: &Progress,
    on_published: impl Fn(&str),
) -> Result<PublishReport> {
    let verify_options = VerifyOptions { key: options.public_key.as_ref(), ..VerifyOptions::default() };
    let VerificationReport { directory: folder, matrix, json, .. } =
        verify::verify_release(&options.release_path, &verify_options)?.require_success()?;
    let rows = expand_rows(&matrix.recipe)?;
    let release = PublishableRelease::new(folder, matrix, &json, rows, options.allow_partial)?;
    if let Some(github) = &mut destinations.github {
        resolve_tag_and_notes(github, options, &release, progress)?;
    }
    let publishers = create_publishers(&destinations, &release)?;
    let files = publishers.iter().flat_map(|publisher| publisher.list_uploads()).collect();
    let texts = publishers.iter().filter_map(|publisher| publisher.render_preview()).collect();
    let mut published = Vec::new();
    if !options.dry_run {
        publishers.iter().try_for_each(|publisher| publisher.check_prerequisites())?;
        for publisher in publishers {
            published.push(
                publisher.upload_release(&open_user_cache()?, progress).inspect(|location| on_published(location))?,
            );
        }
    }
    Ok(PublishReport { dry_run: options.dry_run, files, published, texts })
}

fn resolve_tag_and_notes(
    github: &mut github::Options,
    options: &PublishOptions,
    PublishableRelease { record, commit, .. }: &PublishableRelease,
    progress: &Progress,
) -> Result<()> {
    let version = version::parse_version(&record.version)?;
    let git = options.source_directory.canonicalize().ok().and_then(|directory| Git::discover(&directory));
    let git = git.filter(|git| git.resolve_commit(commit).is_some());
    let commit_tags = git.as_ref().map(|git| tags::list_version_tags(git, commit)).transpose()?.unwrap_or_default();
    let version_tag = commit_tags.into_iter().rfind(|(_, tagged)| *tagged == version).map(|(name, _)| name);
    github.tag = github.tag.take().or(version_tag);
    if let Some(tag) =
        github.tag.as_ref().filter(|tag| version::parse_version(tag).is_ok_and(|tagged| tagged != version))
    {
        return Err(Error::input(ErrorCode::TagMismatch, format!("the tag is {tag}, but the release is {version}")));
    }
    let notes = match (&options.notes_file, &git) {
        (Some(path), _) => Some(read_notes_file(path)?),
        (None, Some(git)) => Notes::from_commit(git, commit, &record.source.project, &version)?.map(|notes| notes.text),
        (None, None) => None,
    };
    if notes.is_none() {
        progress.report_warning(&format!(
            "found no notes for {version}; pass --notes, or --source for a clone with a changelog"
        ));
    }
    github.notes = notes.unwrap_or_default();
    Ok(())
}

fn read_notes_file(path: &Path) -> Result<String> {
    let text = read_optional_text(path)?.map(|text| normalize_text(&text));
    text.ok_or_else(|| Error::input(ErrorCode::Unreadable, format!("--notes file {} does not exist", path.display())))
}
