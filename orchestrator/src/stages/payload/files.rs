//! The files of a project that its recipe names.

use super::{RowPayload, get_variant_key};
use crate::source::project::Project;
use crate::source::{PathPatterns, SelectedFiles, Source, SourceListing};
use crate::stages::cook::{Cooked, create_generated_file};
use crate::stages::notices::{self, AssetCredit};
use shipmatrix_cache::Cache;
use shipmatrix_export_core::{App, Content, ContentFile, Icon, JsonReferences};
use shipmatrix_model::paths::{get_file_name, get_parent_path, join_relative_path};
use shipmatrix_model::recipe::written::References;
use shipmatrix_model::recipe::{self, RECIPE_FILE, Recipe};
use shipmatrix_model::{Error, ErrorCode, LOCK_FILE, Os, Result, Row};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// Keeps a directory in every archive format, store and web host, some of which hold only files.
const PLACEHOLDER: &str = ".gitkeep";

/// A project's hashed source, and the files in it that the recipe names.
pub struct ProjectFiles {
    pub source: Source,
    /// By variant; the base rows have the empty name.
    pub payloads: BTreeMap<String, SelectedFiles>,
    /// By variant, an empty file for each directory that must exist even if no other file is in it.
    placeholders: BTreeMap<String, Vec<ContentFile>>,
    /// The source's name for each single file, by the path that the recipe gives.
    single_file_names: BTreeMap<String, String>,
    pub cooked: Cooked,
}

impl ProjectFiles {
    pub fn from_project(project: &Project, mut listing: SourceListing, cache: &Cache) -> Result<Self> {
        let Project { workspace, plan } = project;
        let cargo_lock = workspace.metadata.workspace_root.join("Cargo.lock").into_std_path_buf();
        // The recipe's default Rust version comes from these.
        let directories =
            workspace.directory.ancestors().take_while(|path| path.starts_with(&workspace.metadata.workspace_root));
        let toolchain_files =
            directories.flat_map(|path| ["rust-toolchain", "rust-toolchain.toml"].map(|name| path.join(name)));
        let own_files = [cargo_lock, workspace.directory.join(RECIPE_FILE), workspace.directory.join(LOCK_FILE)];
        for path in own_files.into_iter().chain(toolchain_files) {
            listing.add_if_present(&path)?;
        }
        Self::from_recipe(&plan.recipe, plan.list_rows(), listing, cache)
    }

    /// For a directory that need not be a Cargo project.
    pub fn from_recipe<'a>(
        recipe: &'a Recipe,
        rows: impl IntoIterator<Item = &'a Row>,
        mut listing: SourceListing,
        cache: &Cache,
    ) -> Result<Self> {
        let (mut payloads, mut placeholders) = (BTreeMap::new(), BTreeMap::new());
        let mut single_files: Vec<_> = recipe.app.icon.iter().map(|icon| ("[app] icon", icon)).collect();
        for row in rows {
            if !payloads.contains_key(get_variant_key(row)) {
                let (selected, directories) = listing.select_payload(&row.payload)?;
                let create_placeholder =
                    |directory: &String| create_generated_file(&join_relative_path(directory, PLACEHOLDER), b"", cache);
                let files = directories.iter().map(create_placeholder).collect::<Result<_>>()?;
                placeholders.insert(get_variant_key(row).to_owned(), files);
                payloads.insert(get_variant_key(row).to_owned(), selected);
            }
            single_files.extend(row.web.page.iter().map(|path| ("[web] page", path)));
            single_files.extend(row.native.iter().map(|path| ("`native`", path)));
            single_files.extend(row.appimage_runtime.iter().map(|runtime| ("`appimage-runtime`", &runtime.path)));
        }
        let single_file_names: BTreeMap<_, _> = single_files
            .into_iter()
            .map(|(key, path)| Ok((path.clone(), listing.select_file(key, path)?)))
            .collect::<Result<_>>()?;
        let shipped =
            payloads.values().flat_map(SelectedFiles::values).chain(single_file_names.values()).map(String::as_str);
        Ok(Self {
            source: Source::from_listing(listing, shipped, cache)?,
            payloads,
            placeholders,
            single_file_names,
            cooked: Cooked::default(),
        })
    }

    /// The assets of every variant.
    pub fn list_credits<'a>(&'a self, recipe: &'a Recipe) -> Result<impl Iterator<Item = AssetCredit>> {
        notices::collect_asset_credits(&recipe.credits, self.payloads.values().flatten().collect(), &self.source)
    }

    /// The project's own files in a row's payload. A cooked file replaces a source file with its path.
    pub fn list_content_files(&self, row: &Row) -> Result<Vec<ContentFile>> {
        let excluded = PathPatterns::new(&row.payload.exclude)?;
        let cooked = self.cooked.files.values().filter(|file| !excluded.is_match(&file.path)).cloned().map(Ok);
        let source_files =
            self.payloads[get_variant_key(row)].iter().filter(|(path, _)| !self.cooked.files.contains_key(*path));
        let files = source_files
            .map(|(path, name)| self.source.to_content_file(path, name))
            .chain(cooked)
            .collect::<Result<_>>()?;
        Ok(add_placeholders(files, &self.placeholders[get_variant_key(row)]))
    }

    /// Those files, checked against the payload rules.
    pub fn create_content(&self, row: &Row) -> Result<Content> {
        let content = Content::new(self.list_content_files(row)?)?;
        for References { files, fields, base } in row.payload.references.iter().cloned() {
            content.check_references(&JsonReferences { files, fields, base })?;
        }
        Ok(content)
    }

    pub fn create_app(&self, recipe: &Recipe, id: String, version: String) -> Result<App> {
        let recipe::App { name, title, build, publisher, description, copyright, icon, .. } = recipe.app.clone();
        let icon =
            icon.map(|icon| Icon::from_file(&self.source.get_disk_path(&self.single_file_names[&icon]))).transpose()?;
        Ok(App { name, title, id, version, build, publisher, description, copyright, icon })
    }

    /// `[app] extras`: files that are released beside the rows, and are not part of the payload.
    pub fn list_extras(&self, recipe: &Recipe) -> Result<Vec<ContentFile>> {
        let mut selected = BTreeMap::new();
        for pattern in &recipe.app.extras {
            let matches = self.source.find_matching_files(pattern)?;
            if matches.is_empty() {
                return Err(Error::input(
                    ErrorCode::BadRecipe,
                    format!("[app] extras has `{pattern}`, which matches no file"),
                )
                .with_hint("extras are files of the project that git does not ignore"));
            }
            selected.extend(matches);
        }
        selected.into_iter().map(|(path, name)| self.source.to_content_file(path, name)).collect()
    }

    /// `content` is `None` after a failed cook step, whose missing outputs the web settings may refer to.
    pub fn create_row_payload(&self, row: &Row, content: Option<&Content>) -> Result<RowPayload> {
        let page = row
            .web
            .page
            .as_ref()
            .map(|path| self.source.to_content_file(path, &self.single_file_names[path]))
            .transpose()?;
        let web =
            content.filter(|_| row.os == Os::Web).map(|content| super::web::create_web_settings(row, content, page));
        let native = row
            .native
            .iter()
            .map(|path| self.source.to_content_file(get_file_name(path), &self.single_file_names[path]));
        Ok(RowPayload {
            web: web.transpose()?,
            native: native.collect::<Result<_>>()?,
            appimage_runtime: self.find_appimage_runtime(row)?,
        })
    }

    fn find_appimage_runtime(&self, row: &Row) -> Result<Option<PathBuf>> {
        let Some(runtime) = &row.appimage_runtime else { return Ok(None) };
        let file = self.source.to_content_file(&runtime.path, &self.single_file_names[&runtime.path])?;
        if file.sha256 != runtime.sha256 {
            let message = format!("{} has SHA-256 {}, and the recipe pins {}", file.path, file.sha256, runtime.sha256);
            return Err(Error::input(ErrorCode::HashMismatch, message));
        }
        Ok(Some(file.source))
    }
}

/// Adds each of `placeholders` whose directory has no file in or below it.
fn add_placeholders(mut files: Vec<ContentFile>, placeholders: &[ContentFile]) -> Vec<ContentFile> {
    if placeholders.is_empty() {
        return files;
    }
    let mut occupied: HashSet<&Path> = files.iter().flat_map(|file| Path::new(&file.path).ancestors()).collect();
    let mut added = Vec::new();
    // In reverse, so that a directory's placeholder makes those of its ancestors unnecessary.
    for placeholder in placeholders.iter().rev() {
        let directory = Path::new(get_parent_path(&placeholder.path));
        if !occupied.contains(directory) {
            occupied.extend(directory.ancestors());
            added.push(placeholder.clone());
        }
    }
    files.extend(added);
    files
}
