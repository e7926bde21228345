//! Creates, resumes or completes a GitHub release. Every step is idempotent.

use super::api::{Api, AttemptResult};
use super::{GitHub, UploadFile};
use crate::events::Progress;
use crate::release_directory::SIGNATURE_FILES;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use shipmatrix_model::{Error, ErrorCode, Size};

#[derive(Deserialize)]
struct Release {
    url: String,
    assets_url: String,
    upload_url: String,
    html_url: String,
    tag_name: String,
    draft: bool,
    body: Option<String>,
}

#[derive(Deserialize)]
struct Asset {
    url: String,
    name: String,
    /// Any state except `uploaded` is the result of an interrupted upload.
    state: String,
    size: u64,
    /// Older assets and servers have none.
    digest: Option<String>,
}

#[derive(Deserialize)]
struct GitReference {
    object: GitObject,
}

#[derive(Deserialize)]
struct GitObject {
    #[serde(rename = "type")]
    kind: String,
    sha: String,
    url: String,
}

/// Returns the URL of the release's page.
pub fn synchronize_release(github: &GitHub, api: &Api, progress: &Progress) -> AttemptResult<String> {
    let (record, tag) = (&github.release.record, &github.tag);
    let repository_url =
        format!("{}/repos/{}", github.options.api_url.trim_end_matches('/'), github.options.repository);
    check_tag(github, api, &repository_url)?;
    // Only the list shows drafts. A tag can have several: a published release comes first, then the oldest draft.
    let releases_url = format!("{repository_url}/releases");
    let candidates =
        api.get_all_pages::<Release>(&releases_url)?.into_iter().rev().filter(|release| release.tag_name == *tag);
    let release = match candidates.min_by_key(|release| release.draft) {
        Some(release) => release,
        None => {
            let name = format!("{} {}", record.recipe.app.title, record.version);
            let draft = json!({"tag_name": tag, "name": name, "draft": true, "prerelease": record.prerelease});
            api.send_json("POST", &releases_url, &draft)?
        }
    };

    for (file, stale) in list_pending_uploads(github, api, &release)? {
        stale.into_iter().try_for_each(|url| api.delete_asset(&url))?;
        progress.report_info(&format!("uploading {} ({})", file.name, Size(file.size)));
        let upload_url = release.upload_url.split('{').next().unwrap_or_default();
        let path = github.release.directory.join(&file.name);
        let asset: Asset = api.upload_asset(&format!("{upload_url}?name={}", percent_encode(&file.name)), &path)?;
        if asset.name != file.name || asset.size != file.size || matches_digest(&asset, file) == Some(false) {
            api.delete_asset(&asset.url)?;
            let message = format!("GitHub stored {} with a different name or SHA-256", file.name);
            return Err(Error::failed(ErrorCode::PublishFailed, message)
                .with_hint("verify the release, and publish again")
                .into());
        }
    }
    if !release.draft {
        return Ok(release.html_url);
    }
    // A non-empty draft body overrides the release notes.
    let notes = release.body.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(&github.options.notes);
    // With `legacy`, a fix for an older series does not become the latest release.
    let update = json!({
        "tag_name": tag, "body": github.render_body(notes), "prerelease": record.prerelease, "draft": false, "make_latest": "legacy",
    });
    Ok(api.send_json::<Release>("PATCH", &release.url, &update)?.html_url)
}

/// Without this, GitHub would create a missing tag at the head of the default branch.
fn check_tag(github: &GitHub, api: &Api, repository_url: &str) -> AttemptResult<()> {
    /// An annotated tag can point to another tag.
    const MAX_TAG_DEPTH: usize = 8;
    let (tag, commit) = (&github.tag, &github.release.commit);
    let mut reference =
        api.get_optional::<GitReference>(&format!("{repository_url}/git/ref/tags/{}", percent_encode(tag)))?;
    for _ in 0..MAX_TAG_DEPTH {
        let Some(GitReference { object }) = reference.take_if(|reference| reference.object.kind == "tag") else {
            break;
        };
        reference = api.get_optional(&object.url)?;
    }
    let error = match reference {
        Some(GitReference { object }) if object.sha == *commit => return Ok(()),
        Some(GitReference { object }) => {
            let message =
                format!("on GitHub, {tag} is at {:.12}, but the release was built from {commit:.12}", object.sha);
            Error::failed(ErrorCode::TagMismatch, message).with_hint(format!("build with `--rev {tag}`"))
        }
        None => Error::failed(ErrorCode::NoTag, format!("{} has no tag {tag}", github.options.repository))
            .with_hint(format!("run `git push origin {tag}`, or check that the token can read the repository")),
    };
    Err(error.into())
}

/// The files to upload, each with the asset that it replaces. Conflicts are detected before any mutation.
fn list_pending_uploads<'a>(
    github: &'a GitHub,
    api: &Api,
    release: &Release,
) -> AttemptResult<Vec<(&'a UploadFile, Option<String>)>> {
    let conflict_error = |message, hint| Err(Error::failed(ErrorCode::PublishConflict, message).with_hint(hint).into());
    let assets: Vec<Asset> = api.get_all_pages(&release.assets_url)?;
    let name_prefix = format!("{}-{}", github.release.record.name, github.release.record.version);
    let is_managed = |name: &str| name.starts_with(&name_prefix) || SIGNATURE_FILES.contains(&name);
    let is_unlisted =
        |asset: &&Asset| is_managed(&asset.name) && github.files.iter().all(|file| file.name != asset.name);
    if let Some(unlisted) = assets.iter().find(is_unlisted).filter(|_| release.draft) {
        return conflict_error(
            format!("the draft contains {}, which this release does not list", unlisted.name),
            "delete it from the draft",
        );
    }
    let mut pending = Vec::new();
    for file in &github.files {
        match assets.iter().find(|asset| asset.name == file.name) {
            Some(asset) if asset.state == "uploaded" && has_same_content(api, asset, file)? => {}
            Some(asset) if asset.state == "uploaded" && !release.draft => {
                let message = format!("{} is already published in {} with a different SHA-256", file.name, github.tag);
                return conflict_error(message, "a published file is never replaced; release a new version");
            }
            stale => pending.push((file, stale.map(|asset| asset.url.clone()))),
        }
    }
    Ok(pending)
}

fn has_same_content(api: &Api, asset: &Asset, file: &UploadFile) -> AttemptResult<bool> {
    match matches_digest(asset, file) {
        Some(is_match) => Ok(is_match),
        None => Ok(asset.size == file.size && api.hash_asset(&asset.url)? == file.sha256),
    }
}

fn matches_digest(asset: &Asset, file: &UploadFile) -> Option<bool> {
    Some(asset.digest.as_ref()?.strip_prefix("sha256:")? == file.sha256.to_string())
}

/// For a URL's path or query, in which `+` would mean a space.
fn percent_encode(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');
    utf8_percent_encode(text, RESERVED)
}
