//! The limits on one archive together with all archives nested in it. They bound the time and memory of reading it.

use shipmatrix_model::{Error, ErrorCode, Result};
use std::io::{self, Read};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The code of the error for an archive that exceeds a limit.
pub const ARCHIVE_LIMIT: ErrorCode = ErrorCode::ArchiveLimit;
/// Archives inside the outermost one. An archive can contain itself.
const MAX_DEPTH: usize = 4;
/// The payload format's file limit, and a tenth more for directories.
const MAX_MEMBERS: u64 = shipmatrix_payload::MAX_FILES as u64 / 10 * 11;
const MAX_DECLARED_BYTES: u64 = 1 << 40;
const MAX_NAME_BYTES: u64 = 128 << 20;
/// `audit` and `diff` keep a result in memory for each member that they analyze.
const MAX_ANALYZED_MEMBERS: u64 = 50_000;
/// Deflate expands at most 1,032 times, so only nested or overlapping members exceed this ratio.
const MAX_INFLATION_RATIO: u64 = 1100;
const MIN_INFLATION_LIMIT: u64 = 2 << 30;
/// The end of a zip in which its zip64 records are searched: a comment of 64 KiB may follow them.
const ZIP_TAIL_SIZE: usize = 128 << 10;

/// What has been read from one outermost archive. Once a limit is exceeded, every later call fails.
#[derive(Default)]
pub struct ArchiveBudget {
    inflation_limit: u64,
    member_count: AtomicU64,
    declared_bytes: AtomicU64,
    inflated_bytes: AtomicU64,
    name_bytes: AtomicU64,
    analyzed_count: AtomicU64,
    error: OnceLock<Error>,
}

impl ArchiveBudget {
    /// `archive_size` is the size of the outermost archive's file.
    pub fn new(archive_size: u64) -> Self {
        let inflation_limit = archive_size.saturating_mul(MAX_INFLATION_RATIO).max(MIN_INFLATION_LIMIT);
        Self { inflation_limit, ..Self::default() }
    }

    /// Counts one member, with the length of its name and link target, and the size that its header declares.
    pub fn add_member(&self, name_length: usize, declared_size: u64) -> Result<()> {
        self.add_to_total(&self.member_count, 1, MAX_MEMBERS, "members")?;
        self.add_name(name_length)?;
        self.add_to_total(&self.declared_bytes, declared_size, MAX_DECLARED_BYTES, "bytes of content")
    }

    /// Counts a member for which a result is kept, with the length of the name that the result has.
    pub fn add_analyzed_member(&self, name_length: usize) -> Result<()> {
        self.add_name(name_length)?;
        self.add_to_total(&self.analyzed_count, 1, MAX_ANALYZED_MEMBERS, "members to analyze")
    }

    /// `depth` is 0 for the outermost archive.
    pub fn check_depth(&self, depth: usize) -> Result<()> {
        self.add_to_total(&AtomicU64::new(0), depth as u64, MAX_DEPTH as u64, "levels of nested archives")
    }

    /// Checks the member count of a zip64 before the zip reader loads its whole directory into memory.
    pub(crate) fn check_zip64_member_count(&self, zip: &[u8]) -> Result<()> {
        let tail = &zip[zip.len().saturating_sub(ZIP_TAIL_SIZE)..];
        let read_u64 = |index: usize| Some(u64::from_le_bytes(*tail.get(index..)?.first_chunk()?));
        let read_member_count = |record_index: usize| {
            let record_size = usize::try_from(read_u64(record_index + 4)?).ok()?;
            let locator = tail.get((record_index + 12).checked_add(record_size)?..)?;
            read_u64(record_index + 32).filter(|_| locator.starts_with(b"PK\x06\x07"))
        };
        let member_count = memchr::memmem::find_iter(tail, b"PK\x06\x06").filter_map(read_member_count).max();
        let total = AtomicU64::new(self.member_count.load(Relaxed));
        self.add_to_total(&total, member_count.unwrap_or(0), MAX_MEMBERS, "members")
    }

    /// Counts the declared sizes of a zip's members before any is inflated.
    pub(crate) fn add_zip<R: Read + io::Seek>(&self, zip: &mut zip::ZipArchive<R>) -> Result<()> {
        (0..zip.len()).try_for_each(|index| {
            // A member that cannot be opened is reported when it is visited.
            let Ok(member) = zip.by_index_raw(index) else { return self.add_member(0, 0) };
            self.add_member(member.name_raw().len(), member.size())?;
            self.add_inflated_bytes(member.size())
        })
    }

    /// Wraps a decompressor so that its output is counted.
    pub(crate) fn count_inflated<R: Read + Send>(&self, reader: R) -> impl Read + Send {
        CountingReader { reader, budget: self }
    }

    /// The limit error instead of `result`, if there was one: a reader may have reported it as corruption.
    pub fn override_result<T>(&self, result: Result<T>) -> Result<T> {
        self.error.get().map_or(result, |error| Err(error.clone()))
    }

    pub(crate) fn add_name(&self, length: usize) -> Result<()> {
        self.add_to_total(&self.name_bytes, length as u64, MAX_NAME_BYTES, "bytes of member names")
    }

    fn add_inflated_bytes(&self, count: u64) -> Result<()> {
        self.add_to_total(&self.inflated_bytes, count, self.inflation_limit, "decompressed bytes")
    }

    fn add_to_total(&self, total: &AtomicU64, amount: u64, limit: u64, unit: &str) -> Result<()> {
        if amount > limit || total.fetch_add(amount, Relaxed).saturating_add(amount) > limit {
            self.error.get_or_init(|| {
                Error::input(ErrorCode::ArchiveLimit, format!("the archive exceeds the limit of {limit} {unit}"))
                    .with_hint("if you trust the archive, extract it and pass the extracted files")
            });
        }
        self.override_result(Ok(()))
    }
}

struct CountingReader<'a, R> {
    reader: R,
    budget: &'a ArchiveBudget,
}

impl<R: Read> Read for CountingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.budget.add_inflated_bytes(length as u64).map(|()| length).map_err(io::Error::other)
    }
}
