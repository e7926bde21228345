//! Attributes each access to a compilation unit, and appends it to that unit's record before the call proceeds.

use crate::format::{self, CARGO_RECORD, INCOMPLETE_MARKER, RECORDS_DIRECTORY};
use crate::ptrace::{Observer, ThreadId};
use crate::resolver::{Resolution, Resolver};
use crate::syscalls::Access;
use std::collections::hash_map::DefaultHasher;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const SOURCE: &str = "/src";
const TARGET: &str = "/target";
const VENDORED_CRATES: &str = "/vendor/crates";
const CARGO_UNIT: usize = 0;

fn get_record_path(name: &str) -> PathBuf {
    let directory = Path::new(TARGET).join(RECORDS_DIRECTORY);
    fs::create_dir_all(&directory).expect("cannot create the records directory");
    directory.join(name)
}

pub fn mark_incomplete() {
    File::create(get_record_path(INCOMPLETE_MARKER)).expect("cannot create the incomplete marker");
}

/// One rustc run or one build script run, with all of its descendants; or Cargo itself.
struct Unit {
    record_path: PathBuf,
    entries: HashSet<(u8, OsString)>,
    /// Writes here are not recorded, since the directory is emptied before each run.
    out_directory: Option<PathBuf>,
}

impl Unit {
    fn load_record(name: &str) -> Self {
        let record_path = get_record_path(name);
        let record = fs::read(&record_path).unwrap_or_default();
        let entries = format::split_entries(&record).map(|(tag, value)| (tag, OsStr::from_bytes(value).into()));
        Self { record_path, entries: entries.collect(), out_directory: None }
    }

    /// Removes what the unit's previous run wrote, so that this run starts as it would in a cold build.
    fn reset_outputs(&mut self) {
        let written = self.entries.drain().filter(|(tag, _)| *tag == format::WRITTEN);
        let mut outputs: Vec<_> = written.map(|(_, path)| PathBuf::from(path)).collect();
        outputs.sort();
        for output in outputs.iter().rev().filter(|output| output.starts_with(TARGET)) {
            // Most are temporary files that are already gone; a directory stays if another unit has files in it.
            let _ = fs::remove_file(output).or_else(|_| fs::remove_dir(output));
        }
        if let Some(directory) = &self.out_directory {
            if fs::remove_dir_all(directory).and_then(|()| fs::create_dir(directory)).is_err() {
                mark_incomplete();
            }
        }
        File::create(&self.record_path).expect("cannot create a unit record");
    }

    fn append_entry(&mut self, tag: u8, value: impl AsRef<OsStr>) {
        if self.entries.insert((tag, value.as_ref().into())) {
            let entry = [&[tag], value.as_ref().as_bytes(), &[0]].concat();
            // Opened for each entry, because a build has more units than a process may have open files.
            let record = File::options().append(true).create(true).open(&self.record_path);
            record.and_then(|mut record| record.write_all(&entry)).expect("cannot write a unit record");
        }
    }

    fn append_source_entry(&mut self, tag: u8, path: &Path) {
        // A listing holds the type of each entry. This keeps Cargo's walk of a large package out of the record.
        let is_listed = |parent: &&Path| self.entries.contains(&(format::CONTENT, parent.into()));
        if path.starts_with(SOURCE) && (tag != format::FILE_TYPE || path.parent().filter(is_listed).is_none()) {
            self.append_entry(tag, path);
        }
    }
}

pub struct Recorder {
    units: Vec<Unit>,
    /// Cargo's first thread has no entry.
    unit_indexes: HashMap<ThreadId, usize>,
    resolver: Resolver,
}

impl Recorder {
    pub fn new() -> Self {
        Self {
            units: vec![Unit::load_record(CARGO_RECORD)],
            unit_indexes: HashMap::new(),
            resolver: Resolver::default(),
        }
    }

    fn get_unit_index(&self, thread: ThreadId) -> usize {
        self.unit_indexes.get(&thread).copied().unwrap_or(CARGO_UNIT)
    }
}

fn read_process_strings(thread: ThreadId, file_name: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{thread}/{file_name}")).unwrap_or_default();
    bytes.split(|byte| *byte == 0).map(|string| String::from_utf8_lossy(string).into_owned()).collect()
}

/// Recognises a unit by rustc's documented flags and the variables that Cargo documents for build scripts.
fn start_unit(arguments: &[String], environment: &[String]) -> Option<Unit> {
    let get_variable = |name: &str| environment.iter().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
    let get_flag = |flag: &str| arguments.iter().skip_while(|argument| *argument != flag).nth(1).map(String::as_str);
    let package_directory = get_variable("CARGO_MANIFEST_DIR")?;
    let (tag, value) = match get_flag("--crate-name") {
        Some(crate_name) => (format::CRATE_NAME, crate_name),
        None => (format::OUT_DIRECTORY, get_variable("NUM_JOBS").and(get_variable("OUT_DIR"))?),
    };
    let is_disambiguator =
        |argument: &&String| argument.starts_with("metadata=") || argument.starts_with("extra-filename=");
    let disambiguators: Vec<_> = arguments.iter().filter(is_disambiguator).collect();
    let mut hasher = DefaultHasher::new();
    (package_directory, value, get_flag("--out-dir"), disambiguators).hash(&mut hasher);

    let out_directory = (tag == format::OUT_DIRECTORY).then(|| value.into());
    let mut unit = Unit { out_directory, ..Unit::load_record(&format!("{:016x}", hasher.finish())) };
    unit.reset_outputs();
    unit.append_entry(format::PACKAGE_DIRECTORY, package_directory);
    unit.append_entry(tag, value);
    Some(unit)
}

impl Observer for Recorder {
    fn handle_spawn(&mut self, parent: ThreadId, child: ThreadId) {
        self.unit_indexes.insert(child, self.get_unit_index(parent));
    }

    fn handle_exec(&mut self, thread: ThreadId) {
        let arguments = read_process_strings(thread, "cmdline");
        if self.unit_indexes.get(&thread) == Some(&CARGO_UNIT) {
            if let Some(unit) = start_unit(&arguments, &read_process_strings(thread, "environ")) {
                self.unit_indexes.insert(thread, self.units.len());
                self.units.push(unit);
            }
        }
        // The kernel opens a script's interpreters with no system call, and puts their paths first in the arguments.
        self.handle_access(thread, None, Path::new("/proc/self/exe"), Access::Content);
        self.handle_access(thread, None, Path::new(&arguments[0]), Access::Content);
        self.handle_access(thread, None, Path::new("."), Access::FileType);
    }

    fn handle_access(&mut self, thread: ThreadId, directory_fd: Option<i32>, path: &Path, access: Access) {
        let start = match directory_fd {
            _ if path.is_absolute() => Ok(PathBuf::new()),
            Some(fd) => fs::read_link(format!("/proc/{thread}/fd/{fd}")),
            None => fs::read_link(format!("/proc/{thread}/cwd")),
        };
        // The descriptor is invalid or the thread has been killed, so the call fails.
        let Ok(start) = start else { return };
        let Resolution { path, exists, traversed } =
            self.resolver.resolve_path(thread, start, path, access != Access::CreateEntry);
        let unit_index = self.get_unit_index(thread);
        let (unit, is_cargo) = (&mut self.units[unit_index], unit_index == CARGO_UNIT);
        traversed.iter().for_each(|ancestor| unit.append_source_entry(format::FILE_TYPE, ancestor));
        let tag = match access {
            _ if !exists => format::MISSING,
            // Cargo uses only the type and the mtime, which is fixed.
            Access::Metadata if is_cargo => format::FILE_TYPE,
            Access::FileType | Access::CreateEntry => format::FILE_TYPE,
            Access::Metadata => format::METADATA,
            Access::Content | Access::Write => format::CONTENT,
        };
        unit.append_source_entry(tag, &path);
        if is_cargo {
            return;
        }
        if let Some(name) = path.strip_prefix(VENDORED_CRATES).ok().and_then(|inner| inner.iter().next()) {
            unit.append_entry(format::VENDORED_CRATE, name);
        }
        let is_write = matches!(access, Access::Write | Access::CreateEntry) && !(exists && path.is_dir());
        let is_in_out_directory = unit.out_directory.iter().any(|directory| path.starts_with(directory));
        if is_write && !is_in_out_directory && (path.starts_with(TARGET) || path.starts_with(SOURCE)) {
            unit.append_entry(format::WRITTEN, path);
        }
    }

    fn handle_unobservable(&mut self) {
        mark_incomplete();
    }
}
