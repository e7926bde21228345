//! The description of a platform, and the loading of its programs.

use super::programs::{Programs, hash_program};
use crate::binary::Format;
use crate::content::{ContentFile, Scratch};
use crate::package::{Output, PackageFormats};
use crate::request::{Export, check_file_name};
use shipmatrix_model::{Error, ErrorCode, Layout, Result};
use std::io::Read;
use std::path::PathBuf;

pub enum LauncherPolicy {
    Never,
    /// When the export has project files, native files, arguments or environment variables.
    WhenRequired,
    /// As `WhenRequired`, and always in the `single` layout.
    WhenRequiredOrSingle,
}

/// Joins programs for several architectures into one with the given name.
type ProgramJoiner = fn(&str, &[PathBuf], &Scratch) -> Result<ContentFile>;

pub struct PlatformExporter {
    /// The prefix and suffix around the app's name.
    pub program_name: [&'static str; 2],
    pub binary_format: Format,
    pub is_static_library: bool,
    /// For error messages.
    pub program_description: &'static str,
    pub join_programs: Option<ProgramJoiner>,
    pub launcher_policy: LauncherPolicy,
    pub formats: PackageFormats,
    /// The file-name qualifiers of the engine's and the launcher's detached signatures.
    pub signature_qualifiers: Option<[&'static str; 2]>,
    /// Adds every artifact except the symbols.
    pub compose: fn(&mut Output, &mut Programs) -> Result<()>,
}

impl PlatformExporter {
    pub fn needs_launcher(&self, export: &Export) -> bool {
        let Export { content, args, env, native, layout, .. } = export;
        let is_required = content.has_project_files() || !(args.is_empty() && env.is_empty() && native.is_empty());
        match self.launcher_policy {
            LauncherPolicy::Never => false,
            LauncherPolicy::WhenRequired => is_required,
            LauncherPolicy::WhenRequiredOrSingle => is_required || *layout == Layout::Single,
        }
    }

    pub fn load_programs(&self, export: &Export, scratch: &Scratch) -> Result<Programs> {
        let name = self.program_name.join(&export.app.name);
        let engine = self.load_program("engine", &name, export.engine, scratch)?;
        let launcher =
            self.needs_launcher(export).then(|| self.load_program("launcher", &name, export.launcher, scratch));
        let native = export.native.iter().map(|file| {
            check_file_name("native file", &file.path).map(|()| ContentFile { executable: true, ..file.clone() })
        });
        let symbols = export.symbols.iter().map(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            check_file_name("symbols file", &name).and_then(|()| ContentFile::from_source(name, path))
        });
        let (launcher, native) = (launcher.transpose()?, native.collect::<Result<_>>()?);
        Ok(Programs { engine, launcher, native, symbols: symbols.collect::<Result<_>>()? })
    }

    fn load_program(&self, role: &str, name: &str, paths: &[PathBuf], scratch: &Scratch) -> Result<ContentFile> {
        let create_error = |message| Error::input(ErrorCode::BadBinary, message);
        for path in paths {
            let mut header = Vec::new();
            fs_err::File::open(path)?.take(8).read_to_end(&mut header)?;
            let has_format = Format::detect_with_wasm(&header) == Some(self.binary_format);
            let is_valid = if self.is_static_library { header == b"!<arch>\n" } else { has_format };
            if !is_valid {
                return Err(create_error(format!("the {role} {} is not {}", path.display(), self.program_description)));
            }
        }
        match (paths, self.join_programs) {
            ([path], _) => hash_program(name, path),
            ([_, _, ..], Some(join_programs)) => join_programs(name, paths, scratch),
            _ => Err(create_error(format!("this export needs one {role}, and was given {}", paths.len()))),
        }
    }
}
