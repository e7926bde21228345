//! Writes a zip front to back, so that it can be hashed on the way: each file's CRC and sizes follow its data.

use super::entry::{Entry, list_entries};
use super::splice::{SpliceInput, SpliceOutput, Totals, splice_streams};
use crate::content::{Body, FileSink, Member, Part, le};
use shipmatrix_cache::Cache;
use shipmatrix_model::Result;

const UTF8_NAME: u16 = 1 << 11;
const HAS_DESCRIPTOR: u16 = 1 << 3;
const DEFLATE: u16 = 8;
const MADE_ON_UNIX: u16 = 3 << 8;
const ZIP64_VERSION: u16 = 45;

/// A header is written before its file's compressed size is known. This leaves room for stored blocks' overhead.
const MAX_SIZE_WITHOUT_ZIP64: u64 = 0xf000_0000;

pub fn write_zip(members: &[Member], mtime: u64, cache: &Cache, sink: &mut FileSink) -> Result<()> {
    let inputs = members.iter().flat_map(|member| {
        // A zip keeps a link's target as its data.
        let target =
            if let Body::Link(target) = &member.body { Some(Part::Bytes(target.as_bytes().into())) } else { None };
        member.get_parts().iter().map(Part::as_borrowed).chain(target).map(SpliceInput::Part).chain([SpliceInput::End])
    });
    let mut writer = Writer { sink, time: to_dos_time(mtime), directory: Vec::new(), count: 0 };
    let (mut entries, mut open) = (list_entries(members), None);
    splice_streams(cache, inputs, &mut |output| {
        while open.is_none() {
            let entry = entries.next().expect("each stream is a member's");
            let offset = writer.start_entry(entry)?;
            match entry {
                Entry::Directory(_) => {
                    writer.add_directory_record(entry, offset, Totals { crc: 0, size: 0, deflated_size: 0 })
                }
                Entry::Member(_) => open = Some((entry, offset)),
            }
        }
        match output {
            SpliceOutput::Bytes(bytes) => writer.sink.write_bytes(bytes),
            SpliceOutput::End(totals) => {
                open.take().map_or(Ok(()), |(entry, offset)| writer.finish_entry(entry, offset, totals))
            }
        }
    })?;
    writer.finish_archive()
}

struct Writer<'s> {
    sink: &'s mut FileSink,
    time: u32,
    directory: Vec<u8>,
    count: u64,
}

fn is_large(entry: Entry) -> bool {
    matches!(entry, Entry::Member(member) if member.get_size() > MAX_SIZE_WITHOUT_ZIP64)
}

fn encode_zip64_extra(values: &[u64]) -> Vec<u8> {
    let mut extra = if values.is_empty() { Vec::new() } else { le![1u16, (values.len() * 8) as u16] };
    extra.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    extra
}

impl Writer<'_> {
    /// The fields that the local and the central header share, from the version needed to the name's length.
    fn encode_shared_fields(&self, entry: Entry, [crc, deflated_size, size]: [u32; 3], extra: &[u8]) -> Vec<u8> {
        let version = if extra.is_empty() { 20 } else { ZIP64_VERSION };
        let (flags, method) = match entry {
            Entry::Directory(_) => (UTF8_NAME, 0),
            Entry::Member(_) => (UTF8_NAME | HAS_DESCRIPTOR, DEFLATE),
        };
        le![
            version,
            flags,
            method,
            self.time,
            crc,
            deflated_size,
            size,
            entry.get_path().len() as u16,
            extra.len() as u16
        ]
    }

    /// Writes the local header, and returns its offset.
    fn start_entry(&mut self, entry: Entry) -> Result<u64> {
        let offset = self.sink.get_size();
        let (size, extra) = if is_large(entry) { (u32::MAX, encode_zip64_extra(&[0, 0])) } else { (0, Vec::new()) };
        let shared = self.encode_shared_fields(entry, [0, size, size], &extra);
        self.sink.write_bytes(&[b"PK\x03\x04", &shared[..], entry.get_path().as_bytes(), &extra].concat())?;
        Ok(offset)
    }

    fn finish_entry(&mut self, entry: Entry, offset: u64, totals: Totals) -> Result<()> {
        self.add_directory_record(entry, offset, totals);
        self.sink.write_bytes(b"PK\x07\x08")?;
        self.sink.write_bytes(&if is_large(entry) {
            le![totals.crc, totals.deflated_size, totals.size]
        } else {
            le![totals.crc, totals.deflated_size as u32, totals.size as u32]
        })
    }

    /// Adds the entry to the central directory.
    fn add_directory_record(&mut self, entry: Entry, offset: u64, totals: Totals) {
        let mut wide = Vec::new();
        let mut to_narrow_field = |value: u64, is_wide: bool| {
            wide.extend(is_wide.then_some(value));
            if is_wide { u32::MAX } else { value as u32 }
        };
        let size = to_narrow_field(totals.size, is_large(entry));
        let deflated_size = to_narrow_field(totals.deflated_size, is_large(entry));
        let offset = to_narrow_field(offset, offset >= u32::MAX.into());
        let extra = encode_zip64_extra(&wide);
        let shared = self.encode_shared_fields(entry, [totals.crc, deflated_size, size], &extra);
        let attributes = entry.get_mode() << 16 | if let Entry::Directory(_) = entry { 0x10 } else { 0 };
        let (made_by, rest) = (le![MADE_ON_UNIX | ZIP64_VERSION], le![0u16, 0u16, 0u16, attributes, offset]);
        self.directory
            .extend([b"PK\x01\x02", &made_by[..], &shared, &rest, entry.get_path().as_bytes(), &extra].concat());
        self.count += 1;
    }

    fn finish_archive(self) -> Result<()> {
        let (offset, size, count) = (self.sink.get_size(), self.directory.len() as u64, self.count);
        self.sink.write_bytes(&self.directory)?;
        if count >= u16::MAX.into() || offset.max(size) >= u32::MAX.into() {
            self.sink.write_bytes(b"PK\x06\x06")?;
            let made_by = MADE_ON_UNIX | ZIP64_VERSION;
            self.sink.write_bytes(&le![44u64, made_by, ZIP64_VERSION, 0u64, count, count, size, offset])?;
            self.sink.write_bytes(b"PK\x06\x07")?;
            self.sink.write_bytes(&le![0u32, offset + size, 1u32])?;
        }
        let count = u16::try_from(count).unwrap_or(u16::MAX);
        let [size, offset] = [size, offset].map(|value| u32::try_from(value).unwrap_or(u32::MAX));
        self.sink.write_bytes(b"PK\x05\x06")?;
        self.sink.write_bytes(&le![0u32, count, count, size, offset, 0u16])
    }
}

/// The time in UTC, held within the years 1980 to 2107 that the format has.
fn to_dos_time(mtime: u64) -> u32 {
    const DAY: u32 = 24 * 3600;
    let seconds = (mtime.clamp(315_532_800, 4_354_819_198) - 315_532_800) as u32;
    let lengths = |year| [31, 28 + u32::from(year % 4 == 0 && year != 2100), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (mut year, mut month, mut day) = (1980, 0, seconds / DAY);
    while day >= lengths(year)[month] {
        day -= lengths(year)[month];
        (year, month) = if month == 11 { (year + 1, 0) } else { (year, month + 1) };
    }
    let date = [(year - 1980, 25), (month as u32 + 1, 21), (day + 1, 16)];
    let time = [(seconds % DAY / 3600, 11), (seconds / 60 % 60, 5), (seconds % 60 / 2, 0)];
    date.into_iter().chain(time).map(|(field, shift)| field << shift).sum()
}
