//! The load commands of a 64-bit Mach-O slice: all that signing needs, and none of the tables that they point at.

use goblin::error::Error::Malformed;
use goblin::error::Result;
use goblin::mach::header::{Header64, SIZEOF_HEADER_64};
use goblin::mach::load_command::{
    CommandVariant, LinkeditDataCommand, LoadCommand, SIZEOF_SECTION_64, SIZEOF_SEGMENT_COMMAND_64, Section64,
    SegmentCommand64,
};
use scroll::{LE, Pread};

pub struct LoadCommands<'a> {
    pub header: Header64,
    /// The header and the commands.
    bytes: &'a [u8],
    commands: Vec<LoadCommand>,
}

impl<'a> LoadCommands<'a> {
    pub fn parse(slice: &'a [u8]) -> Result<Self> {
        let header: Header64 = slice.pread_with(0, LE)?;
        let bytes: &[u8] = slice.pread_with(0, SIZEOF_HEADER_64 + header.sizeofcmds as usize)?;
        // No command is shorter than 8 bytes.
        if header.ncmds > header.sizeofcmds / 8 || header.sizeofcmds > u32::MAX / 2 {
            return Err(Malformed("its load commands do not fit its header".into()));
        }
        let mut offset = SIZEOF_HEADER_64;
        let commands = (0..header.ncmds).map(|_| LoadCommand::parse(bytes, &mut offset, LE)).collect::<Result<_>>()?;
        Ok(Self { header, bytes, commands })
    }

    /// Each with the offset of its command.
    fn list_segments(&self) -> impl Iterator<Item = (usize, SegmentCommand64)> {
        self.commands.iter().filter_map(|command| match command.command {
            CommandVariant::Segment64(segment) => Some((command.offset, segment)),
            _ => None,
        })
    }

    pub fn find_segment(&self, name: &str) -> Result<(usize, SegmentCommand64)> {
        let actual = self.list_segments().find(|(_, segment)| segment.name().is_ok_and(|actual| actual == name));
        actual.ok_or_else(|| Malformed(format!("it has no {name} segment")))
    }

    pub fn find_signature(&self) -> Option<(usize, LinkeditDataCommand)> {
        self.commands.iter().find_map(|command| match command.command {
            CommandVariant::CodeSignature(signature) => Some((command.offset, signature)),
            _ => None,
        })
    }

    /// The end of the space that is available for load commands.
    pub fn find_first_section_offset(&self) -> Option<usize> {
        let sections = self.list_segments().flat_map(|(position, segment)| {
            let offsets =
                (position + SIZEOF_SEGMENT_COMMAND_64..).step_by(SIZEOF_SECTION_64).take(segment.nsects as usize);
            offsets.map_while(|position| self.bytes.pread_with::<Section64>(position, LE).ok())
        });
        sections.map(|section| section.offset as usize).filter(|&offset| offset != 0).min()
    }
}
