//! macOS: a signed `.app` in a zip.

mod bundle;
mod code_resources;
mod commands;
pub mod plist;
mod signature;
mod universal;

pub use bundle::{format_bundle_identifier, is_bundle_file, list_identity_keys};

use super::exporter::{LauncherPolicy, PlatformExporter};
use super::layout;
use super::programs::{Programs, hash_program};
use crate::binary::{FileMetadata, Format, create_binary_error};
use crate::content::{Body, ContentFile, Member, Scratch, is_file_name, map_file, to_slash_path};
use crate::package::{Output, PackageFormats};
use crate::request::{Signer, Signing};
use rayon::prelude::*;
use shipmatrix_model::text::collapse_whitespace;
use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_payload as payload;
use std::path::Path;

pub const EXPORTER: PlatformExporter = PlatformExporter {
    program_name: ["", ""],
    binary_format: Format::MachO,
    is_static_library: false,
    program_description: "a macOS (Mach-O) program",
    join_programs: Some(universal::join_programs),
    launcher_policy: LauncherPolicy::WhenRequired,
    formats: PackageFormats::ZIP,
    signature_qualifiers: None,
    compose: compose_artifacts,
};

fn compose_artifacts(output: &mut Output, programs: &mut Programs) -> Result<()> {
    let (request, scratch) = (output.context.export, output.context.scratch);
    let app = request.app;
    let signer = if let Signing::Hook(signer) = request.signing { Some(signer) } else { None };
    let bundle_name = Some(format!("{}.app", collapse_whitespace(&app.title))).filter(|name| is_file_name(name));
    let bundle_name = bundle_name.unwrap_or_else(|| format!("{}.app", app.name));

    // Nested code is signed first: the launch file contains its hashes.
    let engine = programs
        .launcher
        .is_some()
        .then_some((format!("{}.engine", format_bundle_identifier(app)), &mut programs.engine));
    for (identifier, file) in programs.native.iter_mut().map(|file| (file.path.clone(), file)).chain(engine) {
        if Format::detect_native(&map_file(&file.source)?) != Some(Format::MachO) {
            return Err(create_binary_error(&file.source, "macOS allows only Mach-O code beside an app's engine")
                .with_hint("put data files in the payload instead of `native`"));
        }
        *file = signature::sign_ad_hoc(file, &identifier, None, scratch)?;
        if let Some(signer) = signer {
            signer(&file.source)?;
            *file = hash_program(&file.path, &file.source)?;
        }
    }

    let mut members = layout::list_tree_members(request, programs, payload::Layout::App)?;
    let info = bundle::render_info_plist(app, FileMetadata::from_file(&programs.engine.source)?.minimum_os)?;
    members.extend(bundle::list_bundle_files(app, &info));
    let resources = code_resources::render_code_resources(&members[1..])?;
    let main = programs.launcher.as_ref().unwrap_or(&programs.engine);
    let bundle_files = signature::Bundle { info: &info, resources: &resources };
    let main = signature::sign_ad_hoc(main, &format_bundle_identifier(app), Some(&bundle_files), scratch)?;
    members[0] = Member::from_file(members[0].path.clone(), &main);
    members.push(Member::from_bytes(code_resources::FILE_PATH, resources));

    let Some(signer) = signer else { return add_bundle_archive(output, members, &bundle_name) };
    let signed = sign_bundle(&members, &bundle_name, signer, scratch)?;
    if signed.iter().any(|file| file.sha256 == main.sha256) {
        return Err(Error::failed(ErrorCode::SignFailed, format!("the signer left {bundle_name} unchanged")));
    }
    members.retain(|member| matches!(member.body, Body::Link(_)));
    members.extend(signed.iter().map(|file| Member::from_file(&file.path, file)));
    add_bundle_archive(output, members, &bundle_name).map_err(|error| match error.code {
        ErrorCode::ArtifactDamaged => Error::failed(
            ErrorCode::ArtifactDamaged,
            format!("the signer changed more than the bundle signature: {error}"),
        )
        .with_hint(
            "nested code is signed already: give rcodesign `--exclude Contents/MacOS/*`, and codesign no `--deep`",
        ),
        _ => error,
    })
}

fn add_bundle_archive(output: &mut Output, members: Vec<Member>, bundle_name: &str) -> Result<()> {
    output
        .add_selected_packages(members.into_iter().map(|member| member.with_parent(bundle_name)).collect(), bundle_name)
}

/// Puts the bundle on disk for the signer, and returns its regular files afterwards.
fn sign_bundle(members: &[Member], name: &str, signer: Signer, scratch: &Scratch) -> Result<Vec<ContentFile>> {
    let root = scratch.create_path(name)?;
    members.par_iter().try_for_each(|member| member.write_to_directory(&root))?;
    signer(&root)?;
    let walk_result = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>();
    let executables: Vec<_> = members.iter().filter(|member| member.executable).map(|member| &member.path).collect();
    let file = |path: &Path| {
        let relative_path = to_slash_path(path.strip_prefix(&root).unwrap_or(path));
        Ok(ContentFile {
            executable: executables.contains(&&relative_path),
            ..ContentFile::from_source(relative_path, path)?
        })
    };
    let entries = walk_result.map_err(Error::from_io("read", &root))?;
    entries.par_iter().filter(|entry| entry.file_type().is_file()).map(|entry| file(entry.path())).collect()
}
