//! All that each row ships beside its programs, read and checked before the engine compiles.

mod files;
mod web;

pub use files::ProjectFiles;

use crate::source::project::Project;
use crate::stages::compile::EmbeddedProject;
use crate::stages::cook::create_generated_file;
use crate::stages::notices::{self, AssetCredit, Component};
use shipmatrix_cache::Cache;
use shipmatrix_export_core::{App, Content, ContentFile, Export, NOTICES, Web, needs_launcher};
use shipmatrix_model::{Result, Row, RowId};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub struct Payloads {
    pub app: App,
    pub rows: BTreeMap<RowId, RowPayload>,
    pub attribution: Attribution,
    /// By variant.
    contents: BTreeMap<String, Content>,
}

/// The files of one row that are not content.
pub struct RowPayload {
    pub native: Vec<ContentFile>,
    pub appimage_runtime: Option<PathBuf>,
    pub web: Option<Web>,
}

/// Third-party material that Cargo's graph of the project does not list.
pub struct Attribution {
    /// Those that have a licence.
    pub assets: Vec<AssetCredit>,
    pub launcher_crates: BTreeSet<Component>,
}

fn get_variant_key(row: &Row) -> &str {
    row.id.get_variant().unwrap_or_default()
}

impl Payloads {
    pub fn new(
        project: &Project,
        app: App,
        files: &ProjectFiles,
        launcher: &EmbeddedProject,
        cache: &Cache,
    ) -> Result<Self> {
        let Project { workspace, plan } = project;
        let (mut rows, mut contents, mut launcher_targets) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
        // After a failed step no row is built, and references to the missing outputs must not hide that failure.
        let is_complete = files.cooked.failed_step.is_none();
        for row in plan.list_rows() {
            app.validate_for_os(row.os)?;
            if !contents.contains_key(get_variant_key(row)) {
                let content = if is_complete {
                    files.create_content(row)?
                } else {
                    Content::new(files.list_content_files(row)?)?
                };
                contents.insert(get_variant_key(row).to_owned(), content);
            }
            let content = &contents[get_variant_key(row)];
            let payload = files.create_row_payload(row, is_complete.then_some(content))?;
            if needs_launcher(&payload.create_export_request(row, &app, content)) {
                launcher_targets.extend(row.targets.iter().cloned());
            }
            rows.insert(row.id.clone(), payload);
        }

        let assets: Vec<_> = files.list_credits(&plan.recipe)?.filter(|asset| asset.license.is_some()).collect();
        let launcher_crates = notices::list_launcher_components(launcher, &Vec::from_iter(launcher_targets), cache)?;
        let mut crates = notices::list_project_components(workspace, &files.source, plan.list_shipped_code())?;
        // The project may have its own copy of a crate that the launcher has.
        let is_unlisted = |component: &&Component| {
            !crates.iter().any(|listed| (&listed.name, &listed.version) == (&component.name, &component.version))
        };
        crates.extend(launcher_crates.iter().filter(is_unlisted).cloned().collect::<Vec<_>>());
        let text = notices::render_notices(
            &app.title,
            &Vec::from_iter(plan.list_rows().cloned()),
            &files.source,
            &crates,
            &assets,
        );
        let contents =
            contents.into_iter().map(|(variant, content)| Ok((variant, add_notices(content, text.as_bytes(), cache)?)));
        Ok(Self {
            app,
            rows,
            attribution: Attribution { assets, launcher_crates },
            contents: contents.collect::<Result<_>>()?,
        })
    }

    pub fn get_content(&self, row: &Row) -> &Content {
        &self.contents[get_variant_key(row)]
    }
}

impl RowPayload {
    /// The request that both `build` and `export` start from. It has no programs and no file name yet.
    pub fn create_export_request<'a>(&'a self, row: &'a Row, app: &'a App, content: &'a Content) -> Export<'a> {
        Export {
            layout: row.layout,
            packages: &row.packages,
            native: &self.native,
            args: &row.launch.args,
            env: &row.launch.env,
            appimage_runtime: self.appimage_runtime.as_deref(),
            web: self.web.as_ref(),
            ..Export::new(app, "", row.os, &[], content)
        }
    }
}

/// Appends `notices` to any file of that name that the project ships.
pub fn add_notices(content: Content, notices: &[u8], cache: &Cache) -> Result<Content> {
    let mut text = Vec::new();
    if let Some(existing) = content.find_file(NOTICES) {
        text = [fs_err::read(&existing.source)?, b"\n".into()].concat();
    }
    text.extend(notices);
    content.with_file(create_generated_file(NOTICES, &text, cache)?)
}
