//! `export`: one row from prebuilt programs.

mod checksum;
mod programs;

use crate::events::Progress;
use crate::source::SourceListing;
use crate::stages::package::Signing;
use crate::stages::payload::{ProjectFiles, add_notices};
use shipmatrix_containers::open_user_cache;
use shipmatrix_export_core::{self as export_core, Artifact, ContentFile, Export, Icon, NOTICES, needs_launcher};
use shipmatrix_model::recipe::Recipe;
use shipmatrix_model::record::MATRIX_FILE;
use shipmatrix_model::{DEFAULT_RUST, Error, ErrorCode, Layout, Os, Package, Result, Row, RowId};
use shipmatrix_recipes::{
    check_row_exists, read_lock, read_optional_text, read_recipe, resolve_recipe_without_cargo, validate_recipe,
};
use std::path::{Path, PathBuf};

/// The arguments of `shipmatrix export`.
pub struct ExportRequest {
    pub dir: PathBuf,
    pub engine: Vec<PathBuf>,
    pub engine_sha256: Vec<String>,
    pub launcher: Vec<PathBuf>,
    pub launcher_sha256: Vec<String>,
    pub out: PathBuf,
    pub row: Option<String>,
    pub name: Option<String>,
    pub version: Option<cargo_metadata::semver::Version>,
    pub id: Option<String>,
    pub title: Option<String>,
    pub icon: Option<PathBuf>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub layout: Option<Layout>,
    pub packages: Vec<Package>,
    pub native: Vec<PathBuf>,
    pub notices: Option<PathBuf>,
    pub symbols: Vec<PathBuf>,
    pub sign: bool,
}

pub fn export_row(request: &ExportRequest, progress: &Progress) -> Result<(RowId, Vec<Artifact>)> {
    let ExportRequest { engine, launcher, symbols, out, .. } = request;
    request.check_files()?;
    let cache = open_user_cache()?;
    let directory = fs_err::canonicalize(&request.dir)?;
    let (recipe, row) = request.resolve_row(&directory)?;
    programs::check_programs(&row, engine, launcher)?;
    let signing = if request.sign { Signing::from_hooks(&recipe.sign, &directory)? } else { Signing::Off };
    if request.sign && !signing.applies_to(&row) {
        return Err(Error::input(
            ErrorCode::NoSigner,
            format!("--sign was given, but no signing hook applies to {}", row.id),
        ));
    }

    let listing = SourceListing::from_directory(
        &directory,
        &[&out.canonicalize().unwrap_or_else(|_| out.clone()), cache.get_root()],
    )?;
    let files = ProjectFiles::from_recipe(&recipe, [&row], listing, &cache)?;
    let mut app = files.create_app(&recipe, find_app_id(&recipe, &directory)?, request.resolve_version(&directory)?)?;
    app.icon = request.icon.as_deref().map(Icon::from_file).transpose()?.or(app.icon);
    let mut content = files.create_content(&row)?;
    match &request.notices {
        Some(path) => content = add_notices(content, &fs_err::read(path)?, &cache)?,
        None if content.find_file(NOTICES).is_some() => {}
        None => progress.report_warning("the export has no licence notices; pass them with --notices"),
    }
    let mut payload = files.create_row_payload(&row, Some(&content))?;
    for path in &request.native {
        payload.native.push(ContentFile::from_source(path.file_name().unwrap_or_default().to_string_lossy(), path)?);
    }

    let (stem, log_directory) = (format!("{}-{}-{}", app.name, app.version, row.id), cache.create_temp_directory()?);
    let signer = signing.create_signer(&row, log_directory.path());
    let (mtime, signing) = (recipe.toolchain.source_date_epoch, signing.to_export_signing(&row, &signer));
    let export = Export {
        stem: &stem,
        engine,
        launcher,
        symbols,
        mtime,
        signing,
        ..payload.create_export_request(&row, &app, &content)
    };
    if launcher.is_empty() && needs_launcher(&export) {
        return Err(
            Error::input(ErrorCode::MissingFlag, "this export needs a launcher").with_hint("pass one with --launcher")
        );
    }
    if app.icon.is_none() && export.os != Os::Linux {
        progress.report_warning("there is no icon, so players see the default icon; pass one with --icon");
    }
    Ok((row.id.clone(), export_core::export_row(&export, &cache, out)?))
}

impl ExportRequest {
    fn check_files(&self) -> Result<()> {
        let lists = [&self.engine, &self.launcher, &self.native, &self.symbols];
        if let Some(path) = lists.into_iter().flatten().chain(&self.notices).find(|path| !path.is_file()) {
            return Err(Error::input(ErrorCode::MissingFile, format!("{} is not a file", path.display())));
        }
        if !self.dir.is_dir() {
            return Err(Error::input(ErrorCode::MissingFile, format!("{} is not a directory", self.dir.display())));
        }
        if self.out.join(MATRIX_FILE).exists() {
            let message = format!("{} holds a release, whose artifacts an export would replace", self.out.display());
            return Err(Error::input(ErrorCode::OutputTaken, message).with_hint("choose another --out"));
        }
        checksum::verify_checksums(&self.engine, &self.engine_sha256, "--engine-sha256")?;
        checksum::verify_checksums(&self.launcher, &self.launcher_sha256, "--launcher-sha256")
    }

    /// The directory's recipe with the flags applied, and the row to export.
    fn resolve_row(&self, directory: &Path) -> Result<(Recipe, Row)> {
        let mut written = read_recipe(directory)?;
        if self.include.is_empty() && (written.cook.iter().flatten().next().is_some() || written.components.is_some()) {
            return Err(Error::input(
                ErrorCode::MissingFlag,
                "the recipe has cook steps or components, which only `build` can make",
            )
            .with_hint("name the content, as it was cooked, with --include"));
        }
        let app = written.app.get_or_insert_default();
        app.name = self.name.clone().or(app.name.take());
        app.title = self.title.clone().or(app.title.take());
        app.id = self.id.clone().or(app.id.take());
        let payload = written.payload.get_or_insert_default();
        payload.include = Some(self.include.clone()).filter(|list| !list.is_empty()).or(payload.include.take());
        payload.exclude.get_or_insert_default().extend(self.exclude.clone());
        let matrix = written.matrix.get_or_insert_default();
        matrix.layout = self.layout.or(matrix.layout);
        matrix.packages = Some(self.packages.clone()).filter(|list| !list.is_empty()).or(matrix.packages.take());

        let engine_name = self.engine[0].file_stem().unwrap_or_default().to_string_lossy();
        let mut recipe = resolve_recipe_without_cargo(&written, directory, &engine_name, DEFAULT_RUST);
        let id = self.row.clone().map_or_else(|| programs::detect_platform(&self.engine[0]), Ok)?;
        if !id.contains('+') && !recipe.matrix.rows.contains(&id) {
            recipe.matrix.rows.push(id.clone());
        }
        let rows = validate_recipe(&recipe)?;
        check_row_exists(&id, "--row", &rows)?;
        Ok((recipe, rows.into_iter().find(|row| row.id.as_str() == id).expect("the row is named")))
    }

    fn resolve_version(&self, directory: &Path) -> Result<String> {
        let read_manifest_version = || {
            let manifest: toml::Table = read_optional_text(&directory.join("Cargo.toml")).ok()??.parse().ok()?;
            Some(manifest.get("package")?.get("version")?.as_str()?.to_owned())
        };
        self.version.as_ref().map(ToString::to_string).or_else(read_manifest_version).ok_or_else(|| {
            Error::input(ErrorCode::MissingFlag, "no Cargo.toml here has a literal version")
                .with_hint("pass one with --version")
        })
    }
}

fn find_app_id(recipe: &Recipe, directory: &Path) -> Result<String> {
    recipe.app.id.clone().or(read_lock(directory)?.and_then(|lock| lock.app_id)).ok_or_else(|| {
        Error::input(ErrorCode::MissingFlag, "the game has no id, which keeps its saves apart from other games'")
            .with_hint("pass one, as in --id com.example.skyhop, and keep it for every version")
    })
}
