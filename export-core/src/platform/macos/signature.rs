//! Ad hoc code signatures: the hash of each page of a Mach-O file, with no certificate.

use super::commands::LoadCommands;
use super::universal::{self, Slice};
use crate::binary::create_binary_error;
use crate::content::{ContentFile, Part, Scratch, be, le, map_file};
use goblin::error::Error::Malformed;
use goblin::mach::header::{MH_EXECUTE, SIZEOF_HEADER_64};
use goblin::mach::load_command::LC_CODE_SIGNATURE;
use scroll::{BE, LE, Pread, Pwrite};
use shipmatrix_model::{Digest, Result};

const PAGE_BITS: u8 = 12;
const PAGE_SIZE: usize = 1 << PAGE_BITS;

const SUPER_BLOB: u32 = 0xfade_0cc0;
const CODE_DIRECTORY: u32 = 0xfade_0c02;
/// A set with no requirement, and a wrapper with no certificate signature.
const NO_REQUIREMENTS: [u8; 12] = [0xfa, 0xde, 0x0c, 0x01, 0, 0, 0, 12, 0, 0, 0, 0];
const NO_SIGNATURE: [u8; 8] = [0xfa, 0xde, 0x0b, 0x01, 0, 0, 0, 8];
const SLOTS: [u32; 3] = [0, 2, 0x1_0000];

/// The version of the code directory that knows the executable segment, and its header's size.
const DIRECTORY_VERSION: u32 = 0x2_0400;
const DIRECTORY_HEADER_SIZE: usize = 88;
const AD_HOC: u32 = 2;
const SHA256: u8 = 2;

/// The files that the signature of a bundle's main executable covers.
pub struct Bundle<'a> {
    pub info: &'a [u8],
    pub resources: &'a [u8],
}

/// Returns a copy of `file` with a new signature on each slice.
pub fn sign_ad_hoc(
    file: &ContentFile,
    identifier: &str,
    bundle: Option<&Bundle>,
    scratch: &Scratch,
) -> Result<ContentFile> {
    // Slots count backwards from the first page's: resources, requirements, Info.plist.
    let special = match bundle {
        Some(bundle) => vec![
            Digest::from_bytes(bundle.resources),
            Digest::from_bytes(NO_REQUIREMENTS),
            Digest::from_bytes(bundle.info),
        ],
        None => vec![Digest::from_bytes(NO_REQUIREMENTS), Digest([0; 32])],
    };
    let bytes = map_file(&file.source)?;
    let slices = universal::split_slices(&bytes, &file.source)?.into_iter().map(|slice| {
        let parts =
            sign_slice(slice, identifier, &special).map_err(|cause| create_binary_error(&file.source, cause))?;
        Ok(Slice::new(slice, parts))
    });
    scratch.write_program(&file.path, &universal::assemble_slices(slices.collect::<Result<_>>()?)?)
}

fn sign_slice<'a>(slice: &'a [u8], identifier: &str, special: &[Digest]) -> goblin::error::Result<Vec<Part<'a>>> {
    let macho = LoadCommands::parse(slice)?;
    let ((_, text), (linkedit_offset, mut linkedit)) =
        (macho.find_segment("__TEXT")?, macho.find_segment("__LINKEDIT")?);
    let commands_end = SIZEOF_HEADER_64 + macho.header.sizeofcmds as usize;
    let existing = macho.find_signature();
    let code_size = existing.map_or(slice.len(), |(_, signature)| signature.dataoff as usize);
    let code = slice.get(..code_size).filter(|code| linkedit.fileoff <= code.len() as u64 && code.len() < 0xf000_0000);
    let code = code.ok_or_else(|| Malformed("its signature or __LINKEDIT is misplaced".into()))?;

    // The pages that change, at either end, are copied; those between are borrowed.
    let limit = code.len().next_multiple_of(16);
    let head_size = (commands_end + 16).next_multiple_of(PAGE_SIZE).min(limit);
    let middle_end = (code.len() / PAGE_SIZE * PAGE_SIZE).max(head_size);
    let padded = |from: usize, to: usize| {
        let mut copy = code.get(from..to.min(code.len())).unwrap_or_default().to_vec();
        copy.resize(to - from, 0);
        copy
    };
    let (mut head, tail) = (padded(0, head_size), padded(middle_end, limit));
    let middle = code.get(head_size..middle_end).unwrap_or_default();

    let hashes_offset = DIRECTORY_HEADER_SIZE + identifier.len() + 1 + 32 * special.len();
    let directory_size = hashes_offset + 32 * limit.div_ceil(PAGE_SIZE);
    let index_size = 12 + 8 * SLOTS.len();
    let size = index_size + directory_size + NO_REQUIREMENTS.len() + NO_SIGNATURE.len();
    let reserved = size.next_multiple_of(16);

    if existing.is_none() {
        if macho.find_first_section_offset().unwrap_or(linkedit.fileoff as usize) < commands_end + 16 {
            return Err(Malformed("its header has no room for a signature: link with -headerpad 0x1000".into()));
        }
        head.pwrite(&le![macho.header.ncmds + 1, macho.header.sizeofcmds + 16][..], 16)?;
    }
    let command_offset = existing.map_or(commands_end, |(offset, _)| offset);
    head.pwrite(&le![LC_CODE_SIGNATURE, 16u32, limit as u32, reserved as u32][..], command_offset)?;
    linkedit.filesize = (limit + reserved) as u64 - linkedit.fileoff;
    linkedit.vmsize = linkedit.filesize.next_multiple_of(16 * 1024);
    head.pwrite_with(linkedit, linkedit_offset, LE)?;

    let requirements_offset = (index_size + directory_size) as u32;
    let mut blob = be![SUPER_BLOB, size as u32, SLOTS.len() as u32, SLOTS[0], index_size as u32];
    blob.extend(be![SLOTS[1], requirements_offset, SLOTS[2], requirements_offset + NO_REQUIREMENTS.len() as u32]);
    blob.extend(be![CODE_DIRECTORY, directory_size as u32, DIRECTORY_VERSION, AD_HOC, hashes_offset as u32]);
    blob.extend(be![
        DIRECTORY_HEADER_SIZE as u32,
        special.len() as u32,
        limit.div_ceil(PAGE_SIZE) as u32,
        limit as u32
    ]);
    // After the hash's size and kind, the platform and the page size: no scatter list, team or 64-bit limit.
    blob.extend(be![32u8, SHA256, 0u8, PAGE_BITS, 0u128, 0u64]);
    blob.extend(be![text.fileoff, text.filesize, u64::from(macho.header.filetype == MH_EXECUTE)]);
    blob.extend(identifier.bytes().chain([0]));
    let pages =
        [&head[..], middle, &tail].into_iter().flat_map(|bytes| bytes.chunks(PAGE_SIZE)).map(Digest::from_bytes);
    blob.extend(special.iter().copied().chain(pages).flat_map(|digest| digest.0));
    blob.extend(NO_REQUIREMENTS.into_iter().chain(NO_SIGNATURE));
    blob.resize(reserved, 0);
    Ok(vec![head.into(), Part::Bytes(middle.into()), tail.into(), blob.into()])
}

/// The code directory hash of each slice of a signed file. `CodeResources` identifies nested code by these.
pub fn compute_directory_hashes(file: &ContentFile) -> Result<Vec<Vec<u8>>> {
    let hash = |slice: &[u8]| {
        let (_, command) = LoadCommands::parse(slice).ok()?.find_signature()?;
        let blob = slice.get(command.dataoff as usize..)?;
        let read_word = |position: usize| blob.pread_with::<u32>(position, BE).ok().map(|read_word| read_word as usize);
        // A signer may add a SHA-1 directory next to the SHA-256 one.
        let mut blobs = (0..read_word(8)?.min(64)).filter_map(|slot| read_word(16 + 8 * slot));
        let position = blobs.find(|&position| {
            read_word(position) == Some(CODE_DIRECTORY as usize) && blob.get(position + 37) == Some(&SHA256)
        })?;
        Some(Digest::from_bytes(blob.get(position..position + read_word(position + 4)?)?).0[..20].to_vec())
    };
    let bytes = map_file(&file.source)?;
    let hashes: Option<_> = universal::split_slices(&bytes, &file.source)?.into_iter().map(hash).collect();
    hashes.ok_or_else(|| create_binary_error(&file.source, "it has no SHA-256 code signature"))
}
