//! Windows: executables with icon and version resources, optional signatures, and a zip.

mod authenticode;
mod icon;
mod image;
mod resources;
mod version;

use super::exporter::{LauncherPolicy, PlatformExporter};
use super::layout::list_members;
use super::programs::{Programs, hash_program};
use crate::binary::{Format, create_binary_error};
use crate::content::{Body, ContentFile, Member, map_file};
use crate::package::{Output, PackageFormats};
use crate::request::Signing;
use authenticode::{Fingerprint, Signature};
use image::Headers;
use shipmatrix_model::{ArtifactKind, Error, ErrorCode, Layout, Result};
use std::path::Path;

/// The file-name qualifiers of detached signatures.
const ENGINE_SIGNATURE: &str = ".engine";
const LAUNCHER_SIGNATURE: &str = ".exe";

pub const EXPORTER: PlatformExporter = PlatformExporter {
    program_name: ["", ".exe"],
    binary_format: Format::Pe,
    is_static_library: false,
    program_description: "a Windows (PE) program",
    join_programs: None,
    launcher_policy: LauncherPolicy::WhenRequiredOrSingle,
    formats: PackageFormats { executable_suffix: Some(".exe"), ..PackageFormats::ZIP },
    signature_qualifiers: Some([ENGINE_SIGNATURE, LAUNCHER_SIGNATURE]),
    compose: compose_artifacts,
};

fn compose_artifacts(output: &mut Output, programs: &mut Programs) -> Result<()> {
    let request = output.context.export;
    let source = &programs.engine.source;
    let subsystem = Headers::parse(&map_file(source)?).map_err(|cause| create_binary_error(source, cause))?.subsystem;
    let is_single = request.layout == Layout::Single;
    programs.engine = embed_resources(output, &programs.engine, subsystem)?;
    sign_program(output, &mut programs.engine, ENGINE_SIGNATURE)?;
    if let Some(launcher) = &mut programs.launcher {
        *launcher = embed_resources(output, launcher, subsystem)?;
        if !is_single {
            sign_program(output, launcher, LAUNCHER_SIGNATURE)?;
        }
    }

    let mut members = list_members(request, programs)?;
    if is_single {
        let size = members[0].get_size();
        if size >= u32::MAX.into() {
            let message = format!("the executable would have {size} bytes, and Windows starts none of 4 GiB or more");
            return Err(
                Error::input(ErrorCode::TooLarge, message).with_hint("use the `folder` or `depot` layout for this row")
            );
        }
        let mut artifact = output.stage_package(ArtifactKind::Executable, "", members[..].into())?;
        let path = output.get_staging_path(&artifact.file_name);
        if let Some(signature) = sign_if_requested(output, &path, (artifact.sha256, artifact.size), LAUNCHER_SIGNATURE)?
            && let Body::Parts(parts) = &mut members[0].body
        {
            // The archive is still spliced from the compressed content, with the signature as one more part.
            (artifact.sha256, artifact.size) = signature.get_signed_fingerprint();
            signature.attach_to_parts(parts);
        }
        output.add_artifact(artifact)?;
    }
    let start = members[0].path.clone();
    output.add_selected_packages(members, &start)
}

fn embed_resources(output: &Output, program: &ContentFile, subsystem: u16) -> Result<ContentFile> {
    let app = output.context.export.app;
    let bytes = map_file(&program.source)?;
    let create_error = |cause| create_binary_error(&program.source, cause);
    let headers = Headers::parse(&bytes).map_err(create_error)?;
    let mut tree = resources::read_resources(&bytes, &headers).map_err(create_error)?;
    icon::set_icon(&mut tree, app.get_icon());
    version::set_version(&mut tree, app, &program.path)?;
    let parts = headers
        .with_resources(&bytes, subsystem, |address| resources::encode_resources(&tree, address))
        .map_err(create_error)?;
    output.context.scratch.write_program(&program.path, &parts)
}

/// `program` is our own copy.
fn sign_program(output: &mut Output, program: &mut ContentFile, qualifier: &str) -> Result<()> {
    if sign_if_requested(output, &program.source, (program.sha256, program.size), qualifier)?.is_some() {
        *program = hash_program(&program.path, &program.source)?;
    }
    Ok(())
}

/// Signs the file in place, if the export is to be signed, and adds the detached signature as an artifact.
fn sign_if_requested(
    output: &mut Output,
    file: &Path,
    unsigned: Fingerprint,
    qualifier: &str,
) -> Result<Option<Signature>> {
    let file_name = output.format_file_name(ArtifactKind::Signature, qualifier);
    let signature = match output.context.export.signing {
        Signing::None => return Ok(None),
        Signing::Hook(signer) => Signature::sign_file(file, unsigned, signer)?,
        Signing::Reattach(release) => Signature::attach_to_file(&release.join(&file_name), file, unsigned)?,
    };
    let members = vec![Member::from_bytes(file_name, signature.to_bytes())];
    output.add_artifact(output.stage_package(ArtifactKind::Signature, qualifier, members.into())?)?;
    Ok(Some(signature))
}
