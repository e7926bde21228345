//! itch.io, through butler: one channel per row.

use super::release::{PublishableRelease, get_store_artifact};
use super::uploader::Uploader;
use super::validation::validate_owner_and_name;
use super::{ConfiguredPublisher, Destinations, PlannedUpload, Publisher};
use crate::events::Progress;
use shipmatrix_cache::Cache;
use shipmatrix_model::Result;
use shipmatrix_model::record::RowRecord;
use std::ffi::OsStr;

const BUTLER: Uploader =
    Uploader { program: "butler", hint: "install itch.io's butler, and run `butler login` or set BUTLER_API_KEY" };

pub struct Options {
    /// `USER/GAME`.
    pub game: String,
    /// Empty selects every publishable row.
    pub row_ids: Vec<String>,
}

struct Itch<'a> {
    release: &'a PublishableRelease,
    game: String,
    rows: Vec<&'a RowRecord>,
}

pub fn create_publisher<'a>(
    destinations: &'a Destinations,
    release: &'a PublishableRelease,
) -> ConfiguredPublisher<'a> {
    let Some(Options { game, row_ids }) = &destinations.itch else { return Ok(None) };
    row_ids.iter().try_for_each(|id| release.get_publishable_row(id, "--itch-row").map(drop))?;
    let is_selected = |row: &&RowRecord| row_ids.is_empty() || row_ids.contains(&row.id.to_string());
    let rows = release.list_publishable_rows().map(|(_, record)| record).filter(is_selected).collect();
    Ok(Some(Box::new(Itch { release, game: validate_owner_and_name("--itch", game)?.to_lowercase(), rows })))
}

impl Itch<'_> {
    /// itch.io tags a channel by the substrings `linux`, `windows` and `osx`. A prerelease has separate channels.
    fn format_target(&self, row: &RowRecord) -> String {
        let channel = row.id.as_str().to_lowercase().replacen("macos", "osx", 1).replace(['+', '_'], "-");
        format!("{}:{channel}{}", self.game, if self.release.record.prerelease { "-prerelease" } else { "" })
    }
}

impl Publisher for Itch<'_> {
    fn list_uploads(&self) -> Vec<PlannedUpload> {
        let plan_upload = |row| PlannedUpload {
            file: get_store_artifact(row).into(),
            destination: format!("itch.io {}", self.format_target(row)),
        };
        self.rows.iter().copied().map(plan_upload).collect()
    }

    fn check_prerequisites(&self) -> Result<()> {
        BUTLER.find_program().map(drop)
    }

    fn upload_release(&self, cache: &Cache, progress: &Progress) -> Result<String> {
        for row in &self.rows {
            let (temp_directory, target) = (cache.create_temp_directory()?, self.format_target(row));
            let directory = temp_directory.path().join("game");
            self.release.unpack_row(row, &directory)?;
            progress.report_info(&format!("pushing {} to {target}", row.id));
            let options = [&target, "--userversion", &self.release.record.version, "--if-changed"].map(OsStr::new);
            BUTLER.run_program(&[&["push".as_ref(), directory.as_os_str()], &options[..]].concat())?;
        }
        Ok(format!("itch.io {}", self.game))
    }
}
