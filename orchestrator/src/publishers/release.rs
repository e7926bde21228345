//! The rules that apply to every store: which releases may be published, and which of their files.

use super::validation::reject_release;
use shipmatrix_model::credentials::has_credential;
use shipmatrix_model::record::{ArtifactRecord, MATRIX_FILE, ReasonCode, ReleaseRecord, RowRecord, Status};
use shipmatrix_model::{ArtifactKind, Result, Row, RowId};
use shipmatrix_recipes::check_row_exists;
use std::path::{Path, PathBuf};

pub struct PublishableRelease {
    pub directory: PathBuf,
    pub record: ReleaseRecord,
    pub commit: String,
    /// In the order of `record.rows`.
    rows: Vec<Row>,
}

impl PublishableRelease {
    /// `record` must have passed verification, and be parsed from `json`. `allow_partial` accepts unselected rows.
    pub fn new(
        directory: PathBuf,
        record: ReleaseRecord,
        json: &[u8],
        rows: Vec<Row>,
        allow_partial: bool,
    ) -> Result<Self> {
        if has_credential(&String::from_utf8_lossy(json)) {
            let message = format!("{MATRIX_FILE} contains a URL with a credential");
            return reject_release(message, "rebuild the release with this shipmatrix, which redacts credentials");
        }
        // These become part of paths and of steamcmd's scripts.
        let names: Vec<_> = record.rows.iter().map(|row| &row.id.0).chain([&record.name, &record.version]).collect();
        if let Some(name) = names.iter().find(|name| name.contains(|c: char| c.is_control() || "/\\:\"".contains(c))) {
            return reject_release(format!("{MATRIX_FILE} has the invalid name {name:?}"), "rebuild the release");
        }
        let Some(commit) = record.source.commit.clone().filter(|_| !record.source.dirty) else {
            let paths = record.source.dirty_paths.as_ref().map(|paths| format!(":{paths}")).unwrap_or_default();
            let message = format!("the release was built from uncommitted files{paths}");
            return reject_release(message, "commit every change, then rerun `shipmatrix build`");
        };
        let find_rows = |predicate: &dyn Fn(&RowRecord) -> bool| {
            let ids: Vec<_> = record.rows.iter().filter(|row| predicate(row)).map(|row| row.id.as_str()).collect();
            (!ids.is_empty()).then(|| ids.join(", "))
        };
        if let Some(ids) = find_rows(&RowRecord::is_failure) {
            return reject_release(
                format!("the release failed on {ids}"),
                "fix those rows, then rerun `shipmatrix build`",
            );
        }
        let is_required = |row: &RowRecord| record.recipe.matrix.require.iter().any(|id| id == row.id.as_str());
        if let Some(ids) = find_rows(&|row| row.status != Status::Shipped && is_required(row)) {
            let hint = "build the row with its smoke test, or run `shipmatrix smoke` on a host of its platform";
            return reject_release(format!("`[matrix] require` lists {ids}, which must be SHIPPED"), hint);
        }
        let has_hook =
            |id: &RowId| rows.iter().any(|row| row.id == *id && record.recipe.sign.find_hook(row.os).is_some());
        if let Some(ids) = find_rows(&|row| row.status != Status::NotShipped && !row.signed && has_hook(&row.id)) {
            return reject_release(format!("the recipe's signing hook did not sign {ids}"), "build with --sign");
        }
        if let Some(ids) = find_rows(&|row| !allow_partial && row.get_reason_code() == Some(ReasonCode::NotSelected)) {
            let message = format!("the release lacks the rows {ids}, and rows cannot be added after publishing");
            return reject_release(
                message,
                "build every row or `shipmatrix merge` the shards; or pass --allow-partial",
            );
        }
        Ok(Self { directory, record, commit, rows })
    }

    /// The files of MATRIX.json that may be uploaded: never those of a NOT-SHIPPED row.
    pub(super) fn list_public_files(&self, include_symbols: bool) -> impl Iterator<Item = &ArtifactRecord> {
        let artifacts = self.list_publishable_rows().flat_map(|(_, record)| &record.artifacts);
        artifacts.filter(move |artifact| include_symbols || artifact.kind.is_public()).chain(&self.record.documents)
    }

    pub(super) fn list_publishable_rows(&self) -> impl Iterator<Item = (&Row, &RowRecord)> {
        self.rows.iter().zip(&self.record.rows).filter(|(_, record)| record.status != Status::NotShipped)
    }

    /// `flag` is the option that named the row.
    pub(super) fn get_publishable_row(&self, id: &str, flag: &str) -> Result<(&Row, &RowRecord)> {
        check_row_exists(id, flag, &self.rows)?;
        let row = self.list_publishable_rows().find(|(row, _)| row.id.as_str() == id);
        row.map_or_else(|| reject_release(format!("{flag} names {id}, which is NOT-SHIPPED"), "omit that row"), Ok)
    }

    /// Creates `destination` with the files that a store installs for `row`.
    pub(super) fn unpack_row(&self, row: &RowRecord, destination: &Path) -> Result<()> {
        let unpacked = destination.with_added_extension("unpacked");
        shipmatrix_export_core::unpack_artifact(&self.directory.join(get_store_artifact(row)), &unpacked)?;
        // Strip the archive's versioned root directory, so that a store's launch path is the same for every version.
        let root = unpacked.join(format!("{}-{}-{}", self.record.name, self.record.version, row.id));
        Ok(fs_err::rename(if root.is_dir() { &root } else { &unpacked }, destination)?)
    }
}

/// The path of the artifact that itch.io and Steam receive for a publishable row.
pub fn get_store_artifact(row: &RowRecord) -> &str {
    let archive = row.artifacts.iter().find(|artifact| artifact.kind == ArtifactKind::Archive);
    let artifact = archive.or_else(|| row.artifacts.iter().find(|artifact| artifact.kind.has_payload()));
    &artifact.expect("a verified row has an artifact with a payload").path
}
