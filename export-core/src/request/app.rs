//! The application's metadata.

use super::icon::Icon;
use crate::content::is_file_name;
use serde::{Deserialize, Serialize};
use shipmatrix_model::{Error, ErrorCode, Os, Result};

#[derive(Debug, Clone, Default, Serialize)]
pub struct App {
    /// For file names.
    pub name: String,
    pub title: String,
    /// Reverse-DNS, as in `com.example.skyhop`.
    pub id: String,
    /// A semantic version.
    pub version: String,
    pub build: u64,
    pub publisher: Option<String>,
    pub description: Option<String>,
    pub copyright: Option<String>,
    /// `None` selects the default icon.
    pub icon: Option<Icon>,
}

/// In characters. All of an app's texts must fit in one Windows version resource, of 64 KiB.
const MAX_TEXT_LENGTH: usize = 2000;

impl App {
    /// Rejects what `os` cannot record. `export` does so too; call this before a long build.
    pub fn validate_for_os(&self, os: Os) -> Result<()> {
        check_file_name("name", &self.name)?;
        check_file_name("id", &self.id)?;
        let required = [("title", &self.title), ("version", &self.version), ("name", &self.name), ("id", &self.id)];
        let optional =
            [("publisher", &self.publisher), ("description", &self.description), ("copyright", &self.copyright)];
        for (field, text) in required.into_iter().chain(optional.iter().filter_map(|(f, t)| Some((*f, t.as_ref()?)))) {
            if text.chars().any(|c| (c.is_control() && !c.is_whitespace()) || matches!(c, '\u{fffe}' | '\u{ffff}')) {
                return Err(create_app_error(format!("the app's {field} {text:?} contains a control character")));
            }
            if text.chars().count() > MAX_TEXT_LENGTH {
                return Err(create_app_error(format!("the app's {field} is over {MAX_TEXT_LENGTH} characters long")));
            }
        }
        if self.title.trim().is_empty() {
            return Err(create_app_error("the app's title is empty".into()));
        }
        self.parse_version()?;
        if os == Os::Windows { self.to_windows_version().map(drop) } else { Ok(()) }
    }

    pub(crate) fn to_payload_app(&self) -> shipmatrix_payload::App {
        let Self { name, title, id, version, .. } = self;
        shipmatrix_payload::App { name: name.clone(), title: title.clone(), id: id.clone(), version: version.clone() }
    }

    pub(crate) fn get_icon(&self) -> &Icon {
        self.icon.as_ref().unwrap_or_else(|| Icon::get_default())
    }

    /// Major, minor and patch.
    pub(crate) fn parse_version(&self) -> Result<[u64; 3]> {
        let core = self.version.split(['-', '+']).next().unwrap_or_default();
        let numbers: Option<Vec<u64>> = core.split('.').map(|part| part.parse().ok()).collect();
        (numbers.and_then(|numbers| numbers.try_into().ok()))
            .ok_or_else(|| create_app_error(format!("the version {:?} is not of the form 1.2.3", self.version)))
    }

    pub(crate) fn is_prerelease(&self) -> bool {
        self.version.split('+').next().is_some_and(|version| version.contains('-'))
    }

    pub(crate) fn to_windows_version(&self) -> Result<[u16; 4]> {
        let [major, minor, patch] = self.parse_version()?;
        let to_narrow_field = |part: u64| {
            u16::try_from(part).map_err(|_| {
                let version = format!("version {}, build {}", self.version, self.build);
                Error::input(ErrorCode::BadApp, format!("Windows cannot record {part} of {version}"))
                    .with_hint("keep each part of the version, and the build number, under 65,536")
            })
        };
        Ok([to_narrow_field(major)?, to_narrow_field(minor)?, to_narrow_field(patch)?, to_narrow_field(self.build)?])
    }
}

pub fn check_file_name(field: &str, name: &str) -> Result<()> {
    if is_file_name(name) {
        Ok(())
    } else {
        Err(create_app_error(format!("the {field} {name:?} cannot name a file on every system")))
    }
}

fn create_app_error(message: String) -> Error {
    Error::input(ErrorCode::BadApp, message).with_hint("correct it under [app] in the recipe, or in Cargo.toml")
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppInfo {
    pub name: String,
    pub title: String,
    pub id: String,
    pub version: String,
}

impl From<shipmatrix_payload::App> for AppInfo {
    fn from(shipmatrix_payload::App { name, title, id, version }: shipmatrix_payload::App) -> Self {
        Self { name, title, id, version }
    }
}
