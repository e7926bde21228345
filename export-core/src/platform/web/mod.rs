//! The web: a static site, in a zip with index.html at its root.

mod compress;
mod page;
mod runtime;

use super::exporter::{LauncherPolicy, PlatformExporter};
use super::programs::Programs;
use crate::archive::precompress_content;
use crate::binary::{FileMetadata, Format};
use crate::content::{ContentFile, Member, Role, Scratch, check_paths};
use crate::package::{Output, PackageContext, PackageFormats};
use crate::request::{Export, MANIFEST_FILE, MANIFEST_FORMAT, Manifest, PAGE_FILE, Web, WebFile};
use rayon::prelude::*;
use runtime::{Runtime, abbreviate_digest, is_script, with_hashed_name};
use serde_json::json;
use shipmatrix_cache::Cache;
use shipmatrix_model::{ArtifactKind, Error, ErrorCode, Result};
use shipmatrix_payload::NOTICES;

/// A file of the site, and whether it is part of the first download.
type SiteFile<'a> = (&'a ContentFile, Role, bool);

pub const EXPORTER: PlatformExporter = PlatformExporter {
    program_name: ["", ".wasm"],
    binary_format: Format::Wasm,
    is_static_library: false,
    program_description: "a WebAssembly module",
    join_programs: None,
    launcher_policy: LauncherPolicy::Never,
    formats: PackageFormats { has_root_directory: false, ..PackageFormats::ZIP },
    signature_qualifiers: None,
    compose: compose_artifacts,
};

fn compose_artifacts(output: &mut Output, programs: &mut Programs) -> Result<()> {
    let PackageContext { export, scratch, cache, .. } = output.context;
    let web = &export.web.cloned().unwrap_or_default();
    let runtime = Runtime::new(web, programs, scratch)?;
    let preloaded = select_preloaded_files(export, web, &runtime.wasm)?;
    let loader = with_hashed_name(&scratch.write_file("loader.js", render_loader(export, web, &runtime, &preloaded))?);
    let page = scratch.write_file(PAGE_FILE, page::render_page(web.page.as_ref(), export.app, &loader.path)?)?;
    let wasm = runtime.wasm.clone();
    let scripts: Vec<_> = runtime.into_scripts().chain([loader]).collect();
    let mut hosting = vec![scratch.write_file("HOSTING.txt", include_str!("HOSTING.txt"))?];
    // The project's own `_headers` takes precedence.
    if export.content.find_file("_headers").is_none() && !programs.native.iter().any(|file| file.path == "_headers") {
        hosting.push(scratch.write_file("_headers", render_headers(scripts.iter().chain([&wasm])))?);
    }
    let other_files = programs.native.iter().filter(|file| !is_script(file));
    hosting.extend(other_files.map(|file| ContentFile { executable: false, ..file.clone() }));

    let mut listed: Vec<SiteFile> = vec![(&page, Role::Native, true), (&wasm, Role::Engine, true)];
    listed.extend(scripts.iter().map(|file| (file, Role::Native, true)));
    listed.extend(export.content.get_files().iter().zip(preloaded).map(|(file, first)| (file, Role::Content, first)));
    precompress_content(cache, export.content)?;
    let mut files = measure_files(&listed, cache)?;
    hosting.extend(create_compressed_copies(web, &listed, &files, cache, scratch)?);
    let hosting: Vec<SiteFile> = hosting.iter().map(|file| (file, Role::Native, false)).collect();
    files.extend(measure_files(&hosting, cache)?);
    files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    check_names(&files)?;

    let manifest = Manifest { format: MANIFEST_FORMAT, app: export.app.to_payload_app().into(), files };
    let manifest = serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n";
    let mut members: Vec<_> =
        listed.iter().chain(&hosting).map(|(file, ..)| Member::from_file(&file.path, file)).collect();
    members.push(Member::from_bytes(MANIFEST_FILE, manifest));
    output.add_package(ArtifactKind::Archive, members.into())
}

/// For each content file, whether it is downloaded before the game starts.
fn select_preloaded_files(export: &Export, web: &Web, wasm: &ContentFile) -> Result<Vec<bool>> {
    let is_guest = FileMetadata::from_file(&wasm.source)?.libraries.iter().any(|module| module == "shipmatrix");
    let is_selected = |path| web.preload.as_ref().map_or(is_guest && path != NOTICES, |paths| paths.contains(path));
    Ok(export.content.get_files().iter().map(|file| is_selected(file.path.as_str())).collect())
}

fn render_loader(export: &Export, web: &Web, runtime: &Runtime, preloaded: &[bool]) -> String {
    let files = export.content.get_files().iter().zip(preloaded);
    let files: Vec<_> =
        files.map(|(file, first)| (&file.path, file.size, abbreviate_digest(file.sha256), first)).collect();
    // miniquad looks for this one. winit adds its own.
    let canvas =
        web.canvas.as_deref().or((!runtime.scripts.is_empty() && runtime.glue.is_none()).then_some("glcanvas"));
    // Keys are in order, so that the bytes do not depend on serde_json's features.
    let game = json!({
        "args": export.args,
        "canvas": canvas,
        "files": files,
        "glue": runtime.glue.as_ref().map(|glue| &glue.path),
        "id": export.app.id,
        "needs": web.needs,
        "scripts": Vec::from_iter(runtime.scripts.iter().map(|script| &script.path)),
        "wasm": {"path": runtime.wasm.path, "size": runtime.wasm.size},
    });
    // The byte order mark forces UTF-8, regardless of the encoding that the server or the page declares.
    format!("\u{feff}\"use strict\";\n((game) => {{\n{}}})({game});\n", include_str!("loader.js"))
}

/// In the form that Netlify and Cloudflare Pages read. By default both make browsers revalidate all other files.
fn render_headers<'a>(hashed: impl Iterator<Item = &'a ContentFile>) -> String {
    let rule = |file: &ContentFile| {
        let kind = if is_script(file) { "" } else { "  Content-Type: application/wasm\n" };
        format!("/{}\n  Cache-Control: public, max-age=31536000, immutable\n{kind}", file.path)
    };
    format!(
        "/\n  Cache-Control: no-cache\n/{PAGE_FILE}\n  Cache-Control: no-cache\n{}",
        String::from_iter(hashed.map(rule))
    )
}

fn measure_files(listed: &[SiteFile], cache: &Cache) -> Result<Vec<WebFile>> {
    let sizes = compress::measure_gzip_sizes(&Vec::from_iter(listed.iter().map(|(file, ..)| *file)), cache)?;
    let record = |(&(file, role, first_download), gzip_size): (&SiteFile, u64)| WebFile {
        path: file.path.clone(),
        role,
        size: file.size,
        gzip_size,
        sha256: file.sha256,
        first_download,
    };
    Ok(listed.iter().zip(sizes).map(record).collect())
}

/// Only of files that gzip shrinks by a tenth.
fn create_compressed_copies(
    web: &Web,
    listed: &[SiteFile],
    measured: &[WebFile],
    cache: &Cache,
    scratch: &Scratch,
) -> Result<Vec<ContentFile>> {
    let compressible = listed.par_iter().zip(measured).filter(|(_, file)| file.gzip_size * 10 < file.size * 9);
    let copies = |((file, ..), _): (&SiteFile, _)| {
        [
            web.gzip.then(|| compress::compress_gzip(file, cache, scratch)),
            web.brotli.then(|| compress::compress_brotli(file, scratch)),
        ]
    };
    compressible.flat_map_iter(copies).flatten().collect()
}

fn check_names(files: &[WebFile]) -> Result<()> {
    let mut paths: Vec<_> = files.iter().map(|file| file.path.as_str()).chain([MANIFEST_FILE]).collect();
    paths.sort_unstable();
    match paths.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => {
            Err(Error::input(ErrorCode::PayloadPath, format!("the web export needs the name {} for itself", pair[0])))
        }
        None => check_paths(paths.into_iter()),
    }
    .map_err(|error| error.with_hint("leave the file out of the payload; a page of your own goes in `[web] page`"))
}
