//! Version tags: `v1.2.0` or `1.2.0`.

use crate::host::Git;
use crate::source::Source;
use cargo_metadata::semver::Version;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::Path;

/// The version tags of a commit, those with `v` last.
pub fn list_version_tags(git: &Git, commit: &str) -> Result<Vec<(String, Version)>> {
    let output =
        git.read_line(&["for-each-ref", "--format=%(refname:strip=2)", &format!("--points-at={commit}"), "refs/tags"])?;
    Ok(output.lines().filter_map(|name| Some((name.into(), super::parse_version(name).ok()?))).collect())
}

/// The message of the version's annotated tag, without its signature.
pub fn read_tag_message(git: &Git, version: &Version) -> Result<Option<(String, String)>> {
    const FORMAT: &str = "--format=%(if)%(*objectname)%(then)%(contents)%00%(contents:signature)%(end)";
    for name in [format!("v{version}"), version.to_string()] {
        let output = git.read_line(&["for-each-ref", FORMAT, &format!("refs/tags/{name}")])?;
        let (contents, signature) = output.split_once('\0').unwrap_or_default();
        let text = contents.trim_end().strip_suffix(signature).unwrap_or(contents).trim();
        if !text.is_empty() {
            return Ok(Some((name, text.into())));
        }
    }
    Ok(None)
}

/// Refuses to build a version tag as another version. `directory` is the project in the user's repository.
pub fn validate_version_tag(
    cargo_version: &Version,
    workspace_root: &Path,
    source: &Source,
    directory: &Path,
    revision: Option<&str>,
) -> Result<()> {
    let (Some(git), Some(commit)) = (Git::discover(directory), &source.commit) else { return Ok(()) };
    let mut tags = list_version_tags(&git, commit)?;
    let requested_tag = revision.map(|revision| revision.trim_start_matches("refs/").trim_start_matches("tags/"));
    // The tags of a repository are those of its root workspace, not of a nested one.
    let is_nested = source.root != workspace_root && source.files.contains_key("Cargo.toml");
    if tags.iter().any(|(name, _)| Some(name.as_str()) == requested_tag) {
        tags.retain(|(name, _)| Some(name.as_str()) == requested_tag);
    } else if source.dirty || is_nested {
        return Ok(());
    }
    match tags.last() {
        Some((name, version)) if tags.iter().all(|(_, tagged)| *tagged != *cargo_version) => {
            let message = format!("the commit is tagged {name}, but Cargo's version is {cargo_version}");
            Err(Error::input(ErrorCode::TagMismatch, message)
                .with_hint(format!("run `shipmatrix bump {version}`, commit, and move the tag; or delete the tag")))
        }
        _ => Ok(()),
    }
}
