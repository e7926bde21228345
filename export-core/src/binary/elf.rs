//! Parses an ELF file. Requirements come from the dynamic segment, so a section table is not needed.

use super::metadata::{VersionFamily, VersionedSymbol, parse_version};
use super::parsed::{
    BinaryKind, FieldKind, MAX_ENTRIES, ParseResult, ParsedBinary, create_parse_error, read_name_at, slice_from,
};
use goblin::container::Ctx;
use goblin::elf::dynamic::*;
use goblin::elf::program_header::*;
use goblin::elf::section_header::*;
use goblin::elf::{Dyn, Elf, ProgramHeader, SectionHeader, Sym, header};
use scroll::Pread;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The top bit of a symbol's version index only hides it.
const VERSION_INDEX: u16 = 0x7fff;

struct Image<'a> {
    bytes: &'a [u8],
    ctx: Ctx,
    segments: Vec<ProgramHeader>,
    sections: Vec<SectionHeader>,
    dynamic: Vec<Dyn>,
}

pub fn parse_elf(bytes: &[u8], binary: &mut ParsedBinary) -> ParseResult {
    let header = Elf::parse_header(bytes)?;
    let ctx = Ctx::new(header.container()?, header.endianness()?);
    binary.metadata.archs.push(match header.e_machine {
        header::EM_386 => "x86".into(),
        other => header::machine_to_str(other).to_lowercase(),
    });
    let segments = ProgramHeader::parse(slice_from(bytes, header.e_phoff), 0, header.e_phnum.into(), ctx)?;
    let sections = match header.e_shoff {
        0 => Vec::new(),
        offset => SectionHeader::parse_from(slice_from(bytes, offset), 0, header.e_shnum.into(), ctx)?,
    };
    let mut image = Image { bytes, ctx, segments, sections, dynamic: Vec::new() };
    image.read_sections(header.e_shstrndx.into(), binary)?;

    let is_debug_information =
        image.sections.iter().any(|section| section.is_executable() && section.sh_type == SHT_NOBITS)
            && !binary.sections.iter().any(|section| section.is_code);
    if is_debug_information || !matches!(header.e_type, header::ET_EXEC | header::ET_DYN) {
        return Ok(());
    }
    let mut loaded = image.segments.iter().filter(|segment| segment.p_type == PT_LOAD && segment.p_filesz > 0);
    if loaded.any(|segment| binary.check_range(segment.p_offset, segment.p_filesz).is_none()) {
        return Err(create_parse_error("it is truncated"));
    }
    image.dynamic = image.read_dynamic_entries()?;
    image.read_links(binary)?;
    let imports = image.read_symbols(binary)?;
    record_glibc(binary);

    let has_flag = |tag, flag| image.list_dynamic_values(tag).any(|flags| flags & flag != 0);
    let is_program = header.e_type == header::ET_EXEC
        || has_flag(DT_FLAGS_1, DF_1_PIE)
        || (binary.interpreter.is_some() && binary.library_name.is_none());
    binary.kind = if is_program { BinaryKind::Executable } else { BinaryKind::Library };
    binary.record_hardening("pie", header.e_type == header::ET_DYN);
    binary.record_hardening("nx", image.find_segment(PT_GNU_STACK).is_some_and(|stack| !stack.is_executable()));
    binary.record_hardening("relro", image.find_segment(PT_GNU_RELRO).is_some());
    let binds_now = has_flag(DT_FLAGS, DF_BIND_NOW) || has_flag(DT_FLAGS_1, DF_1_NOW);
    binary.record_hardening("bindNow", binds_now || image.list_dynamic_values(DT_BIND_NOW).next().is_some());
    // Only imports show these two, and a static program has none.
    if !binary.metadata.libraries.is_empty() {
        binary.record_hardening("stackProtector", imports.stack_protector);
        binary.record_hardening("fortify", imports.fortify);
    }
    Ok(())
}

#[derive(Default)]
struct HardeningImports {
    stack_protector: bool,
    fortify: bool,
}

impl<'a> Image<'a> {
    fn read_sections(&self, names: u32, binary: &mut ParsedBinary) -> ParseResult {
        let Some(first) = self.sections.first() else { return Ok(()) };
        let names = self.sections.get(if names == SHN_XINDEX { first.sh_link } else { names } as usize);
        let names = names.map_or(&[][..], |names| slice_from(self.bytes, names.sh_offset));
        let stored = self
            .sections
            .iter()
            .filter(|section| !matches!(section.sh_type, SHT_NULL | SHT_NOBITS) && section.sh_size > 0);
        for section in stored.take(MAX_ENTRIES) {
            let name = read_name_at(names, section.sh_name as u64).unwrap_or("unnamed".into());
            if matches!(&*name, ".note.gnu.build-id" | ".note.go.buildid") {
                binary.add_field(name.clone(), FieldKind::BuildId, section.sh_offset, section.sh_size);
            } else if name == ".gnu_debuglink" {
                binary.add_field(name.clone(), FieldKind::Checksum, section.sh_offset, section.sh_size);
            }
            binary.add_section(name.into(), section.sh_offset, section.sh_size, section.is_executable())?;
        }
        Ok(())
    }

    fn find_segment(&self, kind: u32) -> Option<&ProgramHeader> {
        self.segments.iter().find(|segment| segment.p_type == kind)
    }

    fn read_dynamic_entries(&self) -> ParseResult<Vec<Dyn>> {
        let Some(segment) = self.find_segment(PT_DYNAMIC) else { return Ok(Vec::new()) };
        let (table, mut offset, mut entries) = (slice_from(self.bytes, segment.p_offset), 0, Vec::new());
        while (offset as u64) < segment.p_filesz && entries.len() < MAX_ENTRIES {
            match table.gread_with(&mut offset, self.ctx)? {
                Dyn { d_tag: DT_NULL, .. } => break,
                entry => entries.push(entry),
            }
        }
        Ok(entries)
    }

    fn list_dynamic_values(&self, tag: u64) -> impl Iterator<Item = u64> {
        self.dynamic.iter().filter(move |entry| entry.d_tag == tag).map(|entry| entry.d_val)
    }

    /// The bytes from the address in the dynamic entry `tag`.
    fn find_table(&self, tag: u64) -> ParseResult<Option<&'a [u8]>> {
        let Some(address) = self.list_dynamic_values(tag).next() else { return Ok(None) };
        let offset = self.segments.iter().filter(|segment| segment.p_type == PT_LOAD).find_map(|segment| {
            address
                .checked_sub(segment.p_vaddr)
                .filter(|within| *within < segment.p_filesz)
                .map(|position| segment.p_offset + position)
        });
        let offset =
            offset.ok_or_else(|| create_parse_error(format!("its {} is outside the file", tag_to_str(tag))))?;
        Ok(Some(slice_from(self.bytes, offset)))
    }

    fn read_links(&self, binary: &mut ParsedBinary) -> ParseResult {
        let strings = self.find_table(DT_STRTAB)?.unwrap_or_default();
        let names = |tag| {
            self.list_dynamic_values(tag)
                .map(|position| read_name_at(strings, position).map(String::from))
                .collect::<ParseResult<Vec<_>>>()
        };
        binary.metadata.libraries = names(DT_NEEDED)?;
        binary.library_name = names(DT_SONAME)?.pop();
        let search_paths = [names(DT_RPATH)?, names(DT_RUNPATH)?].concat();
        binary.rpaths = search_paths.iter().flat_map(|list| list.split(':')).map(String::from).collect();
        let interpreter = self.find_segment(PT_INTERP).map(|segment| read_name_at(self.bytes, segment.p_offset));
        binary.interpreter = interpreter.transpose()?.map(String::from);
        Ok(())
    }

    /// The versions that the file requires of its libraries, by the index that its symbols use.
    fn read_version_requirements(&self, strings: &[u8]) -> ParseResult<BTreeMap<u16, (VersionFamily, String)>> {
        let mut versions = BTreeMap::new();
        let Some(mut library) = self.find_table(DT_VERNEED)? else { return Ok(versions) };
        let read_word = |record: &[u8], position| record.pread_with::<u32>(position, self.ctx.le).map(u64::from);
        let mut version = slice_from(library, read_word(library, 8)?);
        for _ in 0..MAX_ENTRIES {
            if let Some(requirement) = VersionFamily::from_version_name(&read_name_at(strings, read_word(version, 8)?)?)
            {
                versions.insert(version.pread_with::<u16>(6, self.ctx.le)? & VERSION_INDEX, requirement);
            }
            version = match (read_word(version, 12)?, read_word(library, 12)?) {
                (0, 0) => return Ok(versions),
                (0, next_library) => {
                    library = slice_from(library, next_library);
                    slice_from(library, read_word(library, 8)?)
                }
                (next_version, _) => slice_from(version, next_version),
            };
        }
        Err(create_parse_error("its list of versions is not terminated"))
    }

    /// Without a section table, uses a hash table. The GNU hash table stores the count of undefined symbols.
    fn count_symbols(&self) -> ParseResult<u64> {
        if let Some(section) = self.sections.iter().find(|section| section.sh_type == SHT_DYNSYM) {
            return Ok(section.sh_size / Sym::size(self.ctx.container) as u64);
        }
        let hashes = self.find_table(DT_HASH)?.or(self.find_table(DT_GNU_HASH)?);
        Ok(hashes.map_or(Ok(0), |table| table.pread_with::<u32>(4, self.ctx.le))?.into())
    }

    fn read_symbols(&self, binary: &mut ParsedBinary) -> ParseResult<HardeningImports> {
        let strings = self.find_table(DT_STRTAB)?.unwrap_or_default();
        let versions = self.read_version_requirements(strings)?;
        // The loader checks each version, whether or not a symbol uses it.
        versions.values().for_each(|(family, version)| binary.add_requirement(*family, version, None));
        let mut hardening_imports = HardeningImports::default();
        let (Some(symbols), indexes) = (self.find_table(DT_SYMTAB)?, self.find_table(DT_VERSYM)?) else {
            return Ok(hardening_imports);
        };
        let mut offset = 0;
        for position in 0..self.count_symbols()? as usize {
            let symbol: Sym = symbols.gread_with(&mut offset, self.ctx)?;
            let index = indexes.map(|indexes| indexes.pread_with::<u16>(2 * position, self.ctx.le)).transpose()?;
            let requirement = index.and_then(|index| versions.get(&(index & VERSION_INDEX)));
            if requirement.is_none() && symbol.st_shndx != SHN_UNDEF as usize {
                continue;
            }
            // A mangled name may be longer than we read.
            let Ok(name) = read_name_at(strings, symbol.st_name as u64) else { continue };
            hardening_imports.stack_protector |= name.starts_with("__stack_chk_");
            hardening_imports.fortify |= name.starts_with("__") && name.ends_with("_chk");
            if let Some((family, version)) = requirement.filter(|_| binary.requirements.len() < MAX_ENTRIES) {
                binary.add_requirement(*family, version, Some(name.into()));
            }
        }
        Ok(hardening_imports)
    }
}

fn record_glibc(ParsedBinary { metadata, requirements, .. }: &mut ParsedBinary) {
    let mut glibc_requirements: Vec<_> =
        requirements.iter().filter(|entry| entry.family == VersionFamily::Glibc).collect();
    glibc_requirements
        .sort_by_cached_key(|requirement| (Reverse(parse_version(&requirement.version)), &requirement.required_by));
    metadata.glibc = glibc_requirements.first().map(|entry| entry.version.clone());
    let symbols = glibc_requirements
        .iter()
        .filter_map(|requirement| Some((requirement.required_by.clone()?, requirement.version.clone())));
    metadata.glibc_symbols = symbols.map(|(name, version)| VersionedSymbol { name, version }).collect();
}
