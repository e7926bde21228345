//! The headers of a PE file, and a new resource section at its end. The image itself is never copied into memory.

use crate::content::{Part, le};
use goblin::error::Error::Malformed;
use goblin::error::Result;
use goblin::pe::header::Header;
use goblin::pe::optional_header::MAGIC_64;
use goblin::pe::section_table::{IMAGE_SCN_CNT_INITIALIZED_DATA, IMAGE_SCN_MEM_READ, SectionTable};
use scroll::{LE, Pread, Pwrite};

const SECTION_HEADER_SIZE: usize = 40;
const RESOURCE_DIRECTORY: usize = 2;
const SECURITY_DIRECTORY: usize = 4;

// Offsets in the optional header.
const IMAGE_SIZE: usize = 56;
const CHECKSUM: usize = 64;
const SUBSYSTEM: usize = 68;

pub struct Headers {
    pub subsystem: u16,
    optional_offset: usize,
    directories_offset: usize,
    sections_offset: usize,
    sections: Vec<SectionTable>,
    size: usize,
    image_size: u32,
    section_alignment: u32,
    file_alignment: u32,
    /// Address and size.
    resources: [u32; 2],
    /// File offset and size.
    pub certificates: [u32; 2],
}

impl Headers {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let header = Header::parse(bytes)?;
        let optional = header.optional_header.ok_or_else(|| Malformed("it is not an executable image".into()))?;
        let windows = optional.windows_fields;
        let optional_offset = header.dos_header.pe_pointer as usize + 24;
        let directories_offset = optional_offset + if optional.standard_fields.magic == MAGIC_64 { 112 } else { 96 };
        let sections_offset = optional_offset + usize::from(header.coff_header.size_of_optional_header);
        let is_alignment = |value: u32| value.is_power_of_two() && (8..=1 << 20).contains(&value);
        if windows.number_of_rva_and_sizes as usize <= SECURITY_DIRECTORY
            || !is_alignment(windows.section_alignment)
            || !is_alignment(windows.file_alignment)
        {
            return Err(Malformed("its optional header is not one that a linker writes".into()));
        }
        let directory = |index: usize| -> Result<[u32; 2]> {
            let position = directories_offset + 8 * index;
            Ok([bytes.pread_with(position, LE)?, bytes.pread_with(position + 4, LE)?])
        };
        Ok(Self {
            subsystem: windows.subsystem,
            sections: header.coff_header.sections(bytes, &mut sections_offset.clone())?,
            size: windows.size_of_headers as usize,
            image_size: windows.size_of_image,
            section_alignment: windows.section_alignment,
            file_alignment: windows.file_alignment,
            resources: directory(RESOURCE_DIRECTORY)?,
            certificates: directory(SECURITY_DIRECTORY)?,
            optional_offset,
            directories_offset,
            sections_offset,
        })
    }

    pub fn get_checksum_offset(&self) -> usize {
        self.optional_offset + CHECKSUM
    }

    pub fn get_certificates_offset(&self) -> usize {
        self.directories_offset + 8 * SECURITY_DIRECTORY
    }

    /// The address of the resource tree, if there is one.
    pub fn get_resources_address(&self) -> Option<u32> {
        (self.resources[1] != 0).then_some(self.resources[0])
    }

    /// The bytes from `address` to the end of its section.
    pub fn slice_at_address<'a>(&self, bytes: &'a [u8], address: u32) -> Result<&'a [u8]> {
        let slice_section = |section: &SectionTable| {
            let offset =
                address.checked_sub(section.virtual_address).filter(|position| *position < section.size_of_raw_data)?;
            let start = section.pointer_to_raw_data as usize;
            bytes.get(start + offset as usize..start + section.size_of_raw_data as usize)
        };
        self.sections.iter().find_map(slice_section).ok_or_else(|| Malformed("a resource is outside the file".into()))
    }

    /// The file with one more section, which `resources` fills given its address. An old signature is dropped.
    pub fn with_resources<'a>(
        &self,
        bytes: &'a [u8],
        subsystem: u16,
        resources: impl FnOnce(u32) -> Vec<u8>,
    ) -> Result<Vec<Part<'a>>> {
        let end = if self.certificates[1] == 0 { bytes.len() } else { self.certificates[0] as usize };
        let split = bytes.get(..end).and_then(|image| image.split_at_checked(self.size));
        let (head, body) = split.ok_or_else(|| Malformed("it is truncated".into()))?;
        if end.max(self.image_size as usize) >= 1 << 31 {
            return Err(Malformed("it is over 2 GiB".into()));
        }
        let mut head = head.to_vec();
        let slot_offset = self.sections_offset + SECTION_HEADER_SIZE * self.sections.len();
        if head.get(slot_offset..slot_offset + SECTION_HEADER_SIZE) != Some(&[0; SECTION_HEADER_SIZE]) {
            return Err(Malformed("its header has no room for a resource section".into()));
        }
        for (index, _) in self.sections.iter().enumerate().filter(|(_, section)| &section.name == b".rsrc\0\0\0") {
            head.pwrite(&b".oldrsrc"[..], self.sections_offset + SECTION_HEADER_SIZE * index)?;
        }

        let address = self.image_size.next_multiple_of(self.section_alignment);
        let offset = (end as u32).next_multiple_of(self.file_alignment);
        let mut section = resources(address);
        let size = section.len() as u32;
        section.resize(size.next_multiple_of(self.file_alignment) as usize, 0);
        let flags = IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_MEM_READ;
        let fields = le![size, address, section.len() as u32, offset, 0u64, 0u32, flags];
        for (position, value) in [
            (slot_offset, [b".rsrc\0\0\0", &fields[..]].concat()),
            (self.optional_offset - 18, le![self.sections.len() as u16 + 1]),
            (self.optional_offset + IMAGE_SIZE, le![(address + size).next_multiple_of(self.section_alignment)]),
            (self.optional_offset + SUBSYSTEM, le![subsystem]),
            (self.get_checksum_offset(), le![0u32]),
            (self.directories_offset + 8 * RESOURCE_DIRECTORY, le![address, size]),
            (self.get_certificates_offset(), le![0u64]),
        ] {
            head.pwrite(&value[..], position)?;
        }
        Ok(vec![
            head.into(),
            Part::Bytes(body.into()),
            Part::from_zeros(u64::from(offset) - end as u64),
            section.into(),
        ])
    }
}
