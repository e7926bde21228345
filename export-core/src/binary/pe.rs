//! Reads a PE file: its headers, the libraries that it imports, and its debug directory.

use super::metadata::VersionFamily;
use super::parsed::{
    BinaryKind, FieldKind, MAX_ENTRIES, ParseResult, ParsedBinary, create_parse_error, read_name_at, read_padded_name,
    slice_from,
};
use goblin::pe::characteristic::IMAGE_FILE_DLL;
use goblin::pe::dll_characteristic::*;
use goblin::pe::header::{self, CoffHeader};
use goblin::pe::optional_header::OptionalHeader;
use goblin::pe::section_table::IMAGE_SCN_MEM_EXECUTE;
use scroll::{LE, Pread};

const IMPORT_SIZE: usize = 20;
const SECTION_SIZE: usize = 40;
const DEBUG_ENTRY_SIZE: usize = 28;
const DEBUG_CODEVIEW: u32 = 2;
/// Indicates that the time fields contain a hash of the file, as with `/Brepro`.
const DEBUG_REPRO: u32 = 16;

/// Library name prefixes, each with the first Windows version that has it.
const MINIMUM_WINDOWS_VERSIONS: [(&str, &str); 8] = [
    ("api-ms-win-crt-", "10.0"),
    ("ucrtbase.dll", "10.0"),
    ("d3d12.dll", "10.0"),
    ("xaudio2_9.dll", "10.0"),
    ("shcore.dll", "6.3"),
    ("api-ms-win-core-synch-l1-2-0", "6.2"),
    ("combase.dll", "6.2"),
    ("xinput1_4.dll", "6.2"),
];

/// The offset of the PE signature. A text file may also start with `MZ`.
pub fn find_signature_offset(start: &[u8]) -> Option<usize> {
    let offset = start.pread_with::<u32>(0x3c, LE).ok()?;
    slice_from(start, offset.into()).starts_with(b"PE\0\0").then_some(offset as usize)
}

/// The stored part of each section: its address, its offset in the file and its size.
struct Addresses(Vec<[u64; 3]>);

impl Addresses {
    fn to_file_offset(&self, address: u32) -> ParseResult<u64> {
        let delta = |[start, offset, size]: &[u64; 3]| {
            u64::from(address).checked_sub(*start).filter(|delta| delta < size).map(|delta| offset + delta)
        };
        self.0.iter().find_map(delta).ok_or_else(|| create_parse_error("a table is outside its sections"))
    }
}

pub fn parse_pe(bytes: &[u8], binary: &mut ParsedBinary) -> ParseResult {
    let coff_offset = find_signature_offset(bytes).ok_or_else(|| create_parse_error("it has no PE header"))? + 4;
    let mut optional_offset = coff_offset;
    let coff = CoffHeader::parse(bytes, &mut optional_offset)?;
    let OptionalHeader { windows_fields: windows, data_directories: tables, .. } = bytes.pread(optional_offset)?;
    binary.metadata.archs.push(match coff.machine {
        header::COFF_MACHINE_ARM64 => "aarch64".into(),
        other => header::machine_to_str(other).to_lowercase(),
    });
    binary.kind = if coff.characteristics & IMAGE_FILE_DLL == 0 { BinaryKind::Executable } else { BinaryKind::Library };
    let addresses = read_sections(bytes, &coff, optional_offset + usize::from(coff.size_of_optional_header), binary)?;

    let minimum_version = format!("{}.{}", windows.major_subsystem_version, windows.minor_subsystem_version);
    binary.add_requirement(VersionFamily::Windows, minimum_version, Some("the subsystem version".into()));
    if let Some(table) = tables.get_import_table().filter(|table| table.virtual_address != 0) {
        read_imports(bytes, addresses.to_file_offset(table.virtual_address)?, &addresses, binary)?;
    }

    let has = |flag| windows.dll_characteristics & flag != 0;
    binary.record_hardening("aslr", has(IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE));
    binary.record_hardening("highEntropyAslr", has(IMAGE_DLLCHARACTERISTICS_HIGH_ENTROPY_VA));
    binary.record_hardening("nx", has(IMAGE_DLLCHARACTERISTICS_NX_COMPAT));
    binary.record_hardening("controlFlowGuard", has(IMAGE_DLLCHARACTERISTICS_GUARD_CF));
    let certificates = tables.get_certificate_table().filter(|table| table.size > 0);
    binary.record_hardening("hasSignature", certificates.is_some());
    if let Some(table) = certificates {
        let (offset, size) = (table.virtual_address.into(), table.size.into());
        binary.add_field("Authenticode signature", FieldKind::Signature, offset, size);
    }
    let security_entry =
        optional_offset + if bytes.pread_with::<u16>(optional_offset, LE)? == 0x10b { 128 } else { 144 };
    binary.add_field("signature table entry", FieldKind::Signature, security_entry as u64, 8);
    binary.add_field("checksum", FieldKind::Checksum, optional_offset as u64 + 64, 4);

    // Windows starts a program even if its debug directory is malformed.
    let debug = tables
        .get_debug_table()
        .and_then(|table| Some((addresses.to_file_offset(table.virtual_address).ok()?, table.size)));
    let (offset, size) = debug.unwrap_or_default();
    read_debug_fields(bytes, coff_offset as u64 + 4, offset, size as usize / DEBUG_ENTRY_SIZE, binary)
}

fn read_sections(bytes: &[u8], coff: &CoffHeader, table: usize, binary: &mut ParsedBinary) -> ParseResult<Addresses> {
    let long_names =
        slice_from(bytes, u64::from(coff.pointer_to_symbol_table) + 18 * u64::from(coff.number_of_symbol_table));
    let mut addresses = Vec::new();
    for position in 0..usize::from(coff.number_of_sections) {
        let entry: &[u8] = bytes.pread_with(table + position * SECTION_SIZE, SECTION_SIZE)?;
        let read_word = |position| entry.pread_with::<u32>(position, LE).map(u64::from);
        let (address, size, offset) = (read_word(12)?, read_word(16)?, read_word(20)?);
        let short_name = read_padded_name(&entry[..8]);
        let long_name =
            short_name.strip_prefix('/').and_then(|position| read_name_at(long_names, position.parse().ok()?).ok());
        if size > 0 && offset > 0 {
            let is_code = read_word(36)? & u64::from(IMAGE_SCN_MEM_EXECUTE) != 0;
            binary.add_section(long_name.unwrap_or(short_name).into(), offset, size, is_code)?;
            addresses.push([address, offset, size]);
        }
    }
    Ok(Addresses(addresses))
}

fn read_imports(bytes: &[u8], table: u64, addresses: &Addresses, binary: &mut ParsedBinary) -> ParseResult {
    for import in slice_from(bytes, table).chunks(IMPORT_SIZE).take(MAX_ENTRIES) {
        let address = import.pread_with::<u32>(12, LE)?;
        if address == 0 {
            return Ok(());
        }
        let library = read_name_at(bytes, addresses.to_file_offset(address)?)?.into_owned();
        let folded = library.to_ascii_lowercase();
        if let Some((_, version)) = MINIMUM_WINDOWS_VERSIONS.iter().find(|(start, _)| folded.starts_with(start)) {
            binary.add_requirement(VersionFamily::Windows, *version, Some(library.clone()));
        }
        binary.metadata.libraries.push(library);
    }
    Err(create_parse_error("its list of imports is not terminated"))
}

fn read_debug_fields(
    bytes: &[u8],
    time_offset: u64,
    directory: u64,
    count: usize,
    binary: &mut ParsedBinary,
) -> ParseResult {
    let entries = || slice_from(bytes, directory).chunks_exact(DEBUG_ENTRY_SIZE).take(count.min(64));
    let has_type = |entry: &[u8], kind: u32| entry[12..16] == kind.to_le_bytes();
    let time = if entries().any(|entry| has_type(entry, DEBUG_REPRO)) { FieldKind::BuildId } else { FieldKind::Time };
    binary.add_field("TimeDateStamp", time, time_offset, 4);
    for (position, entry) in entries().enumerate() {
        binary.add_field("debug directory", time, directory + (position * DEBUG_ENTRY_SIZE) as u64 + 4, 4);
        let (size, data) = (entry.pread_with::<u32>(16, LE)?, u64::from(entry.pread_with::<u32>(24, LE)?));
        if has_type(entry, DEBUG_CODEVIEW) {
            binary.add_field("PDB id", FieldKind::BuildId, data + 4, 20);
        } else if has_type(entry, DEBUG_REPRO) {
            binary.add_field("reproducible hash", FieldKind::BuildId, data, size.into());
        }
    }
    Ok(())
}
