//! Steam, through steamcmd: one build, with one depot per selected row.

use super::release::{PublishableRelease, get_store_artifact};
use super::uploader::Uploader;
use super::validation::{reject_destination, reject_release, validate_name};
use super::{ConfiguredPublisher, Destinations, PlannedUpload, Publisher};
use crate::events::Progress;
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::record::RowRecord;
use shipmatrix_model::{Error, ErrorCode, Layout, Os, Result, compute_cache_key};
use std::collections::BTreeMap;
use std::ffi::OsStr;

const STEAMCMD: Uploader = Uploader {
    program: "steamcmd",
    hint: "install Valve's steamcmd, and log in once with `steamcmd +login USER`, which caches the session",
};
const BUCKET: &str = "steam-v1";

pub struct Options {
    pub app_id: u32,
    /// Each is `ROW=DEPOT_ID`.
    pub depots: Vec<String>,
    pub user: String,
    pub branch: Option<String>,
}

struct Steam<'a> {
    release: &'a PublishableRelease,
    options: &'a Options,
    depots: BTreeMap<u32, &'a RowRecord>,
}

pub fn create_publisher<'a>(
    destinations: &'a Destinations,
    release: &'a PublishableRelease,
) -> ConfiguredPublisher<'a> {
    let Some(options) = &destinations.steam else { return Ok(None) };
    let mut depots = BTreeMap::new();
    for mapping in &options.depots {
        let parsed = mapping.split_once('=').and_then(|(id, depot)| Some((id.trim(), depot.trim().parse().ok()?)));
        let Some((id, depot)) = parsed else {
            return reject_destination(format!("--steam-depot takes ROW=DEPOT_ID, not `{mapping}`"));
        };
        let (row, record) = release.get_publishable_row(id, "--steam-depot")?;
        // A macOS row is an app bundle in both layouts.
        if row.layout != Layout::Folder && (row.os, row.layout) != (Os::Macos, Layout::Single) {
            let message = format!("{id} has the `{}` layout, and Steam installs and patches plain files", row.layout);
            return reject_release(message, "set `[matrix] layout = \"folder\"`, in the recipe or in a variant");
        }
        if depots.insert(depot, record).is_some() {
            return reject_destination(format!("--steam-depot specifies depot {depot} twice"));
        }
    }
    let branch = options.branch.as_deref().map(|branch| validate_name("--steam-branch", branch)).transpose()?;
    if branch.is_some_and(|branch| branch.eq_ignore_ascii_case("default")) {
        return Err(Error::input(ErrorCode::BadDestination, "a script cannot set Steam's default branch live")
            .with_hint("omit --steam-branch, and set the build live on the Steamworks site"));
    }
    validate_name("--steam-user", &options.user)?;
    Ok(Some(Box::new(Steam { release, options, depots })))
}

impl Steam<'_> {
    /// Returns file names and contents, the app script first. All values are validated, so none needs escaping.
    fn render_scripts(&self) -> Vec<(String, String)> {
        let (PublishableRelease { record, commit, .. }, app_id) = (self.release, self.options.app_id);
        let format_name = |depot| format!("depot_build_{depot}.vdf");
        let format_entry = |key: &dyn ToString, value: &str| format!("\t\"{}\" \"{value}\"\n", key.to_string());
        let app_script = format!(
            include_str!("steam-app.vdf"),
            app = app_id,
            description = format_args!("{} {} ({commit:.12})", record.name, record.version),
            set_live = String::from_iter(self.options.branch.iter().map(|branch| format_entry(&"SetLive", branch))),
            depots =
                String::from_iter(self.depots.keys().map(|id| format!("\t{}", format_entry(id, &format_name(id))))),
        );
        let depot_scripts =
            self.depots.keys().map(|id| (format_name(id), format!(include_str!("steam-depot.vdf"), depot = id)));
        [(format!("app_build_{app_id}.vdf"), app_script)].into_iter().chain(depot_scripts).collect()
    }
}

impl Publisher for Steam<'_> {
    fn list_uploads(&self) -> Vec<PlannedUpload> {
        let plan_upload = |(depot, row): (_, &&RowRecord)| PlannedUpload {
            file: get_store_artifact(row).into(),
            destination: format!("Steam app {}, depot {depot}", self.options.app_id),
        };
        self.depots.iter().map(plan_upload).collect()
    }

    fn render_preview(&self) -> Option<String> {
        Some(self.render_scripts().iter().map(|(name, text)| format!("// {name}\n{text}")).collect())
    }

    fn check_prerequisites(&self) -> Result<()> {
        STEAMCMD.find_program().map(drop)
    }

    fn upload_release(&self, cache: &Cache, progress: &Progress) -> Result<String> {
        let Options { app_id, user, .. } = self.options;
        // steamcmd's output directory holds its logs, and the chunk cache that shortens the next upload.
        let key = compute_cache_key(app_id);
        let (_lock, directory) = (cache.lock_entry(BUCKET, key)?, cache.get_entry_path(BUCKET, key));
        let [content, output, script_directory] = ["content", "output", "scripts"].map(|name| directory.join(name));
        files::remove_directory(&content)?;
        fs_err::create_dir_all(&output)?;
        self.depots.iter().try_for_each(|(id, row)| self.release.unpack_row(row, &content.join(id.to_string())))?;
        let scripts = self.render_scripts();
        scripts.iter().try_for_each(|(name, text)| files::write_atomically(&script_directory.join(name), text))?;

        progress.report_info(&format!("uploading to Steam; its logs go to {}", output.display()));
        let app_script = script_directory.join(&scripts[0].0);
        let login = ["+@ShutdownOnFailedCommand", "1", "+@NoPromptForPassword", "1", "+login", user].map(OsStr::new);
        let build = ["+run_app_build".as_ref(), app_script.as_os_str(), "+quit".as_ref()];
        let result = STEAMCMD.run_program(&[&login[..], &build].concat());
        result.and(files::remove_directory(&content)).map(|()| format!("Steam app {app_id}"))
    }
}
