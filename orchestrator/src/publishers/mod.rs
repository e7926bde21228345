//! Uploads a verified release to stores. Each store is one `Publisher` module and one entry of `PUBLISHERS`.
//!
//! Destinations come only from the user's flags or environment, never from the recipe, which is untrusted.

pub mod github;
pub mod itch;
mod release;
pub mod steam;
#[cfg(test)]
mod tests;
mod uploader;
mod validation;

pub use release::PublishableRelease;

use crate::events::Progress;
use serde::Serialize;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Error, ErrorCode, Result};

/// In publishing order.
const PUBLISHERS: [for<'a> fn(&'a Destinations, &'a PublishableRelease) -> ConfiguredPublisher<'a>; 3] =
    [github::create_publisher, itch::create_publisher, steam::create_publisher];

/// `None` if the user did not select the store; an error if the options or the release exceed its limits.
type ConfiguredPublisher<'a> = Result<Option<Box<dyn Publisher + 'a>>>;

/// The options of each selected store.
#[derive(Default)]
pub struct Destinations {
    pub github: Option<github::Options>,
    pub itch: Option<itch::Options>,
    pub steam: Option<steam::Options>,
}

#[derive(Serialize)]
pub struct PlannedUpload {
    pub file: String,
    #[serde(rename = "to")]
    pub destination: String,
}

/// A store whose options and limits have been validated against the release.
pub trait Publisher {
    fn list_uploads(&self) -> Vec<PlannedUpload>;

    /// For a dry run: the text that is sent with the files.
    fn render_preview(&self) -> Option<String> {
        None
    }

    /// Checks for the required credential or program, without sending a request.
    fn check_prerequisites(&self) -> Result<()>;

    /// Returns the location of the published release.
    fn upload_release(&self, cache: &Cache, progress: &Progress) -> Result<String>;
}

/// Validates every selected store. Sends no request.
pub fn create_publishers<'a>(
    destinations: &'a Destinations,
    release: &'a PublishableRelease,
) -> Result<Vec<Box<dyn Publisher + 'a>>> {
    let publishers = PUBLISHERS.iter().filter_map(|create| create(destinations, release).transpose());
    Some(publishers.collect::<Result<Vec<_>>>()?).filter(|publishers| !publishers.is_empty()).ok_or_else(|| {
        Error::input(ErrorCode::BadDestination, "no publish destination was specified")
            .with_hint("pass --github OWNER/REPO, --itch USER/GAME or --steam APP_ID")
    })
}
