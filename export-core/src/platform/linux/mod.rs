//! Linux: the executable, a tarball, a prefix and an AppImage.

mod debug_info;

use super::exporter::{LauncherPolicy, PlatformExporter};
use super::layout::list_members;
use super::programs::Programs;
use crate::archive::ArchiveFormat;
use crate::binary::Format;
use crate::package::{Output, PackageFormats};
use shipmatrix_model::Result;

pub const EXPORTER: PlatformExporter = PlatformExporter {
    program_name: ["", ""],
    binary_format: Format::Elf,
    is_static_library: false,
    program_description: "a Linux (ELF) program",
    join_programs: None,
    launcher_policy: LauncherPolicy::WhenRequiredOrSingle,
    formats: PackageFormats {
        archive_format: ArchiveFormat::TarGz,
        executable_suffix: Some(""),
        ..PackageFormats::ZIP
    },
    signature_qualifiers: None,
    compose: compose_artifacts,
};

fn compose_artifacts(output: &mut Output, programs: &mut Programs) -> Result<()> {
    let request = output.context.export;
    debug_info::split_debug_info(programs, output.context.scratch)?;
    output.add_selected_packages(list_members(request, programs)?, &format!("./{}", request.app.name))
}
