//! Strips DWARF from an ELF engine. The unstripped file goes into the symbols artifact.

use crate::binary::create_binary_error;
use crate::content::{ContentFile, Part, Scratch, map_file};
use crate::platform::programs::Programs;
use goblin::container::Ctx;
use goblin::elf::section_header::{SHT_NOBITS, SHT_PROGBITS};
use goblin::elf::{Elf, SectionHeader};
use scroll::Pwrite;
use shipmatrix_model::Result;

const SECTION_HEADER_OFFSET: usize = 0x28;
const SECTION_HEADER_SIZE: usize = 64;

pub fn split_debug_info(programs: &mut Programs, scratch: &Scratch) -> Result<()> {
    let engine = &programs.engine;
    let bytes = map_file(&engine.source)?;
    let debug_name = format!("{}.debug", engine.path);
    let Some(parts) =
        strip_debug_sections(&bytes, &debug_name).map_err(|cause| create_binary_error(&engine.source, cause))?
    else {
        return Ok(());
    };
    programs.symbols.push(ContentFile { path: debug_name, executable: false, ..engine.clone() });
    programs.engine = scratch.write_program(&engine.path, &parts)?;
    Ok(())
}

/// `None` when there is nothing to split off. Dropped sections leave inactive headers, so that no index changes.
fn strip_debug_sections<'a>(bytes: &'a [u8], debug_name: &str) -> goblin::error::Result<Option<Vec<Part<'a>>>> {
    let elf = Elf::parse(bytes)?;
    let outside = || goblin::error::Error::Malformed("a section is outside the file".into());
    let segment_ends = elf.program_headers.iter().map(|segment| segment.p_offset.saturating_add(segment.p_filesz));
    let loaded = segment_ends.max().unwrap_or(0).max(elf.header.e_ehsize.into());
    let is_unloaded = |section: &SectionHeader| !section.is_alloc() && section.sh_offset >= loaded;
    let is_debug = |section: &SectionHeader| {
        let name = elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
        is_unloaded(section) && (name.starts_with(".debug_") || name.starts_with(".zdebug_"))
    };
    let Some(first_debug) = elf.section_headers.iter().position(is_debug).filter(|_| elf.is_64 && elf.little_endian)
    else {
        return Ok(None);
    };
    let names = elf.section_headers.get(usize::from(elf.header.e_shstrndx)).filter(|names| is_unloaded(names));
    let Some(names) = names else { return Ok(None) };

    let (mut tail, mut headers, mut end) = (Vec::new(), Vec::new(), loaded);
    for (index, old) in elf.section_headers.iter().enumerate() {
        let mut section = old.clone();
        let data: Option<Part> = if index == first_debug {
            let sh_name = names.sh_size as usize;
            section = SectionHeader { sh_name, sh_type: SHT_PROGBITS, sh_addralign: 4, ..SectionHeader::default() };
            Some(encode_debug_link(debug_name, bytes).into())
        } else if is_debug(old) {
            section = SectionHeader::default();
            None
        } else if is_unloaded(old) && old.sh_type != SHT_NOBITS {
            let data = old.file_range().and_then(|range| bytes.get(range)).ok_or_else(outside)?;
            Some(if old == names { [data, b".gnu_debuglink\0"].concat().into() } else { Part::Bytes(data.into()) })
        } else {
            None
        };
        if let Some(data) = data {
            (section.sh_offset, section.sh_size) = (end.next_multiple_of(8), data.get_size());
            tail.extend([Part::from_zeros(section.sh_offset - end), data]);
            end = section.sh_offset + section.sh_size;
        }
        let mut header = [0; SECTION_HEADER_SIZE];
        header.pwrite_with(section, 0, Ctx::new(goblin::container::Container::Big, scroll::LE))?;
        headers.extend(header);
    }
    let image = bytes.get(..loaded as usize).filter(|image| image.len() >= 64).ok_or_else(outside)?;
    let mut parts = vec![
        Part::Bytes(image[..SECTION_HEADER_OFFSET].into()),
        end.next_multiple_of(8).to_le_bytes().to_vec().into(),
        Part::Bytes(image[SECTION_HEADER_OFFSET + 8..].into()),
    ];
    parts.extend(tail);
    parts.extend([Part::from_zeros(end.next_multiple_of(8) - end), headers.into()]);
    Ok(Some(parts))
}

/// Tells a debugger the name and the CRC of the file that contains the debug information.
fn encode_debug_link(name: &str, debug_file: &[u8]) -> Vec<u8> {
    let mut link = name.as_bytes().to_vec();
    link.resize((name.len() + 1).next_multiple_of(4), 0);
    link.extend(crc32fast::hash(debug_file).to_le_bytes());
    link
}
