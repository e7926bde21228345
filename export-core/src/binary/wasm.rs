//! Parses a WebAssembly module: its sections, and the modules that it imports from.

use super::parsed::{BinaryKind, FieldKind, MAX_ENTRIES, ParseResult, ParsedBinary, create_parse_error};
use std::collections::BTreeSet;
use wasmparser::{BinaryReader, BinaryReaderError, ImportSectionReader, MemorySectionReader, TypeRef};

/// Indexed by section id.
const SECTION_NAMES: &str =
    "custom,type,import,function,table,memory,global,export,start,element,code,data,data count,tag";

/// Reads section headers directly: `wasmparser::Parser` would visit every function body.
pub fn parse_wasm(bytes: &[u8], binary: &mut ParsedBinary) -> ParseResult {
    if bytes.get(4..8) != Some(&[1, 0, 0, 0]) {
        return Err(create_parse_error("it is not a core module of version 1"));
    }
    binary.kind = BinaryKind::Executable;
    let to_error = |cause: BinaryReaderError| create_parse_error(format!("it is truncated or corrupt: {cause}"));
    let (mut module, mut is_64_bit) = (BinaryReader::new(&bytes[8..], 8), false);
    while !module.eof() && binary.sections.len() < MAX_ENTRIES {
        let id = module.read_u8().map_err(to_error)?;
        let kind = SECTION_NAMES
            .split(',')
            .nth(id.into())
            .ok_or_else(|| create_parse_error(format!("unknown section id {id}")))?;
        let mut body = module.read_reader().map_err(to_error)?;
        let (offset, size) = (body.original_position(), body.bytes_remaining() as u64);
        let name = if kind == "custom" { body.read_unlimited_string().map_err(to_error)? } else { kind };
        match kind {
            "import" => {
                let mut modules = BTreeSet::new();
                for import in ImportSectionReader::new(body).map_err(to_error)?.into_imports() {
                    let import = import.map_err(to_error)?;
                    is_64_bit |= matches!(import.ty, TypeRef::Memory(memory) if memory.memory64);
                    modules.insert(import.module);
                }
                binary.metadata.libraries = modules.into_iter().map(String::from).collect();
            }
            "memory" => {
                let first = MemorySectionReader::new(body).and_then(|memories| memories.into_iter().next().transpose());
                is_64_bit |= first.map_err(to_error)?.is_some_and(|memory| memory.memory64);
            }
            "custom" if name == "build_id" => binary.add_field("build_id", FieldKind::BuildId, offset, size),
            _ => {}
        }
        binary.add_section(name.into(), offset, size, kind == "code")?;
    }
    binary.metadata.archs.push(if is_64_bit { "wasm64" } else { "wasm32" }.into());
    Ok(())
}
