//! Reads a Mach-O file, thin or universal.

use super::metadata::{VersionFamily, parse_version};
use super::parsed::{
    BinaryKind, FieldKind, MAX_ENTRIES, ParseResult, ParsedBinary, create_parse_error, read_name_at, read_padded_name,
    slice_from,
};
use goblin::container::Ctx;
use goblin::mach::constants::{self, cputype};
use goblin::mach::fat::{FAT_MAGIC, FatArch, SIZEOF_FAT_ARCH, SIZEOF_FAT_HEADER};
use goblin::mach::header::{self, Header};
use goblin::mach::load_command::{self, CommandVariant, LoadCommand, SymtabCommand};
use goblin::mach::segment::Section;
use goblin::mach::symbols;
use scroll::{BE, Pread};

/// In a code directory's flags.
const HARDENED_RUNTIME: u32 = 0x10000;
/// The library ordinal of an import that is looked up in every loaded image.
const DYNAMIC_LOOKUP_ORDINAL: u16 = 0xfe;

/// Symbol prefixes of Rust, and of C libraries that `-sys` crates build and macOS does not provide.
const UNRESOLVABLE_PREFIXES: &str = "__R ___rust _rust_ _ZSTD_ _LZ4 _SDL_ _glfw _lua_ _luaL_ _FT_ _hb_ _ring_core_ \
    _aws_lc_ _mi_ __rjem_ _opus_ _ogg_ _vorbis_ _stbi_ _SteamAPI_ _FMOD_ _git_";

pub fn parse_macho(bytes: &[u8], binary: &mut ParsedBinary) -> ParseResult {
    if bytes.pread_with::<u32>(0, BE)? == FAT_MAGIC {
        for position in 0..bytes.pread_with::<u32>(4, BE)? as usize {
            let FatArch { offset, size, .. } = FatArch::parse(bytes, SIZEOF_FAT_HEADER + position * SIZEOF_FAT_ARCH)?;
            let range = binary
                .check_range(offset.into(), size.into())
                .ok_or_else(|| create_parse_error("a slice is truncated"))?;
            read_slice(&bytes[range], offset.into(), binary)?;
        }
    } else {
        read_slice(bytes, 0, binary)?;
    }
    let ParsedBinary { metadata, rpaths, requirements, .. } = binary;
    if metadata.archs.is_empty() {
        return Err(create_parse_error("it has no slice"));
    }
    for names in [&mut metadata.libraries, &mut metadata.flat_imports, rpaths] {
        names.sort();
        names.dedup();
    }
    metadata.minimum_os =
        requirements.iter().map(|entry| entry.version.clone()).min_by_key(|version| parse_version(version));
    Ok(())
}

struct Slice<'a> {
    bytes: &'a [u8],
    /// In the whole file.
    start: u64,
    ctx: Ctx,
    arch: String,
}

fn read_slice(bytes: &[u8], start: u64, binary: &mut ParsedBinary) -> ParseResult {
    if bytes.starts_with(b"!<arch>\n") {
        return Err(create_parse_error("a slice is a static library"));
    }
    let ctx =
        goblin::mach::parse_magic_and_ctx(bytes, 0)?.1.ok_or_else(|| create_parse_error("a slice is not Mach-O"))?;
    let mut offset = 0;
    let header: Header = bytes.gread_with(&mut offset, ctx)?;
    let arch = match header.cputype {
        cputype::CPU_TYPE_X86_64 => "x86_64".into(),
        cputype::CPU_TYPE_ARM64 => "aarch64".into(),
        cputype::CPU_TYPE_X86 => "x86".into(),
        other => format!("cpu-{other:#x}"),
    };
    let slice = Slice { bytes, start, ctx, arch };
    binary.metadata.archs.push(slice.arch.clone());
    binary.kind = match header.filetype {
        header::MH_EXECUTE => BinaryKind::Executable,
        header::MH_DYLIB | header::MH_BUNDLE => BinaryKind::Library,
        _ => BinaryKind::Other,
    };
    let (mut symbols, mut signature) = (None, None);
    for _ in 0..(header.ncmds as usize).min(MAX_ENTRIES) {
        let before = offset;
        match LoadCommand::parse(bytes, &mut offset, ctx.le)? {
            _ if offset < before + 8 => return Err(create_parse_error("a load command has no size")),
            LoadCommand { command: CommandVariant::Symtab(table), .. } => symbols = Some(table),
            LoadCommand { command: CommandVariant::CodeSignature(location), .. } => signature = Some(location),
            command => slice.read_command(&command, binary)?,
        }
    }
    let has_stack_check = symbols.map_or(Ok(false), |table| slice.read_imports(&table, binary))?;
    if let Some(location) = signature {
        let offset = start + u64::from(location.dataoff);
        binary.add_field(slice.qualify_name("code signature"), FieldKind::Signature, offset, location.datasize.into());
    }
    if binary.kind != BinaryKind::Other {
        let flags = signature.and_then(|location| read_signing_flags(slice_from(bytes, location.dataoff.into())));
        binary.record_hardening("pie", binary.kind == BinaryKind::Library || header.flags & header::MH_PIE != 0);
        binary.record_hardening("nx", header.flags & header::MH_ALLOW_STACK_EXECUTION == 0);
        binary.record_hardening("stackProtector", has_stack_check);
        binary.record_hardening("hasSignature", signature.is_some());
        binary.record_hardening("hardenedRuntime", flags.is_some_and(|flags| flags & HARDENED_RUNTIME != 0));
    }
    Ok(())
}

/// The flags of the code directory, which is a signature's first blob.
fn read_signing_flags(signature: &[u8]) -> Option<u32> {
    slice_from(signature, signature.pread_with::<u32>(16, BE).ok()?.into()).pread_with(12, BE).ok()
}

impl Slice<'_> {
    fn qualify_name(&self, part: &str) -> String {
        if self.start == 0 { part.into() } else { format!("{} {part}", self.arch) }
    }

    fn read_command(&self, command: &LoadCommand, binary: &mut ParsedBinary) -> ParseResult {
        let body = slice_from(self.bytes, command.offset as u64);
        let name = |offset: u32| read_name_at(body, offset.into()).map(String::from);
        match command.command {
            CommandVariant::LoadDylib(load)
            | CommandVariant::LoadWeakDylib(load)
            | CommandVariant::LoadUpwardDylib(load)
            | CommandVariant::LazyLoadDylib(load)
            | CommandVariant::ReexportDylib(load) => binary.metadata.libraries.push(name(load.dylib.name)?),
            CommandVariant::IdDylib(id) => binary.library_name = Some(name(id.dylib.name)?),
            CommandVariant::Rpath(rpath) => binary.rpaths.push(name(rpath.path)?),
            CommandVariant::LoadDylinker(loader) => binary.interpreter = Some(name(loader.name)?),
            CommandVariant::BuildVersion(build) => match build.platform {
                load_command::PLATFORM_MACOS => self.add_os_version(VersionFamily::Macos, build.minos, binary),
                load_command::PLATFORM_IOS => self.add_os_version(VersionFamily::Ios, build.minos, binary),
                _ => {}
            },
            CommandVariant::VersionMinMacosx(minimum) => {
                self.add_os_version(VersionFamily::Macos, minimum.version, binary)
            }
            CommandVariant::VersionMinIphoneos(minimum) => {
                self.add_os_version(VersionFamily::Ios, minimum.version, binary)
            }
            CommandVariant::Uuid(_) => {
                let offset = self.start + command.offset as u64 + 8;
                binary.add_field(self.qualify_name("LC_UUID"), FieldKind::BuildId, offset, 16);
            }
            CommandVariant::Segment32(segment) => {
                let sections = (slice_from(body, load_command::SIZEOF_SEGMENT_COMMAND_32 as u64), segment.nsects);
                self.read_segment(&segment.segname, segment.fileoff.into(), segment.filesize.into(), sections, binary)?;
            }
            CommandVariant::Segment64(segment) => {
                let sections = (slice_from(body, load_command::SIZEOF_SEGMENT_COMMAND_64 as u64), segment.nsects);
                self.read_segment(&segment.segname, segment.fileoff, segment.filesize, sections, binary)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn add_os_version(&self, family: VersionFamily, packed: u32, binary: &mut ParsedBinary) {
        let version = match packed & 0xff {
            0 => format!("{}.{}", packed >> 16, (packed >> 8) & 0xff),
            patch => format!("{}.{}.{patch}", packed >> 16, (packed >> 8) & 0xff),
        };
        binary.add_requirement(family, version, Some(format!("the {} deployment target", self.arch)));
    }

    fn read_segment(
        &self,
        name: &[u8],
        start: u64,
        size: u64,
        (table, count): (&[u8], u32),
        binary: &mut ParsedBinary,
    ) -> ParseResult {
        let segment = read_padded_name(name);
        if count == 0 && size > 0 {
            return binary.add_section(self.qualify_name(&segment), self.start.saturating_add(start), size, false);
        }
        let mut offset = 0;
        for _ in 0..(count as usize).min(MAX_ENTRIES.saturating_sub(binary.sections.len())) {
            let section: Section = table.gread_with(&mut offset, self.ctx)?;
            // Zero-filled sections, and those that a dSYM omits, have no file range.
            if section.offset > 0 && size > 0 {
                let name = [read_padded_name(&section.segname), read_padded_name(&section.sectname)].join(",");
                let is_code = section.flags & constants::S_ATTR_PURE_INSTRUCTIONS != 0;
                let file_offset = self.start + u64::from(section.offset);
                binary.add_section(self.qualify_name(&name), file_offset, section.size, is_code)?;
            }
        }
        Ok(())
    }

    /// Records the flat imports, and returns whether the stack protector is imported.
    fn read_imports(&self, table: &SymtabCommand, binary: &mut ParsedBinary) -> ParseResult<bool> {
        let (entries, names) =
            (slice_from(self.bytes, table.symoff.into()), slice_from(self.bytes, table.stroff.into()));
        let (mut offset, mut has_stack_check) = (0, false);
        for _ in 0..table.nsyms {
            let entry: symbols::Nlist = entries.gread_with(&mut offset, self.ctx)?;
            if entry.is_stab() || entry.get_type() != symbols::N_UNDF {
                continue;
            }
            has_stack_check |= slice_from(names, entry.n_strx as u64).starts_with(b"___stack_chk_");
            if entry.n_desc >> 8 == DYNAMIC_LOOKUP_ORDINAL && binary.metadata.flat_imports.len() < MAX_ENTRIES {
                binary.metadata.flat_imports.push(read_name_at(names, entry.n_strx as u64)?.into());
            }
        }
        Ok(has_stack_check)
    }
}

pub fn is_unresolvable(import: &str) -> bool {
    // Rust's older mangling is C++'s, ending in a hash: `17h` and 16 digits.
    let has_rust_hash = import.rsplit_once("17h").is_some_and(|(_, hash)| hash.len() == 17 && hash.ends_with('E'));
    (import.starts_with("__ZN") && has_rust_hash)
        || UNRESOLVABLE_PREFIXES.split(' ').any(|prefix| import.starts_with(prefix))
}
