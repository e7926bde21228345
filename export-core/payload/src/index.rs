//! The index: one JSON document whose first line, the head, is all that a warm launch reads.

use crate::error::create_index_size_error;
use crate::path::{check_distinct, check_name};
use crate::records::{Entry, FORMAT, Head, LAUNCH_FILE, Layout, MAX_FILES, MAX_HEAD_SIZE, MAX_INDEX_SIZE, Role};
use crate::{
    App, Error, Launch, Result, check_path, compute_content_id, compute_payload_id, ids::compute_tree_id, json,
};

/// The longest path, with every byte escaped, and the other fields.
const MAX_ENTRY_SIZE: usize = 8192;

const HEAD_START: &[u8] = b"{\"head\":";
const HEAD_END: &[u8] = b",\n";
const FILES_START: &[u8] = b"\"files\":[";

impl Head {
    /// Parses and checks the first line of an index, with its line end.
    pub(crate) fn parse(line: &[u8]) -> Result<Self> {
        let json = line.strip_prefix(HEAD_START).and_then(|rest| rest.strip_suffix(HEAD_END));
        let json = json.ok_or_else(|| Error::Damaged("its index does not start with a head".into()))?;
        let head = json::read_head(json)?;
        head.validate_fields()?;
        Ok(head)
    }

    pub(crate) fn encode_line(&self) -> Vec<u8> {
        [HEAD_START, self.to_json(None).as_bytes(), HEAD_END].concat()
    }

    /// The engine's file name in an unpacked copy.
    pub fn get_engine_name(&self) -> &str {
        self.launch.engine.strip_prefix("bin/").unwrap_or_default()
    }

    fn validate_fields(&self) -> Result<()> {
        check_name(&self.app.name)?;
        check_name(&self.app.id)?;
        let Launch { engine, args, env } = &self.launch;
        if !engine.starts_with("bin/") {
            return Err(Error::Invalid(format!("the engine {engine:?} is not under bin/")));
        }
        check_name(self.get_engine_name())?;
        if let Some(name) = env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
            return Err(Error::Invalid(format!("{name:?} cannot name an environment variable")));
        }
        match args.iter().chain(env.values()).find(|text| text.contains('\0')) {
            Some(text) => Err(Error::Invalid(format!("the argument or variable {text:?} contains a NUL character"))),
            None => Ok(()),
        }
    }
}

/// A checked description of a payload. `files` is sorted by path.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Index {
    pub head: Head,
    pub files: Vec<Entry>,
}

impl Index {
    /// Sorts and checks `files`, and computes the rest of the head.
    pub fn new(layout: Layout, app: App, launch: Launch, in_place: bool, mut files: Vec<Entry>) -> Result<Self> {
        if files.len() > MAX_FILES {
            return Err(create_file_count_error());
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let engine_size = match files.iter().filter(|file| file.role == Role::Engine).collect::<Vec<_>>()[..] {
            [engine] if engine.path == launch.engine => engine.size,
            _ => return Err(Error::Invalid(format!("the payload must have one engine, {:?}", launch.engine))),
        };
        let content = files.iter().filter(|file| file.role == Role::Content);
        let head = Head {
            format: FORMAT,
            layout,
            project_files: files.iter().any(Entry::is_project_file),
            native_files: files.iter().any(|file| file.role == Role::Native),
            in_place,
            payload_id: compute_payload_id(files.iter().map(|file| (file.path.as_str(), file.sha256)), &launch),
            content_id: compute_content_id(content.map(|file| (file.path.as_str(), file.sha256))),
            files_id: compute_tree_id(files.iter()),
            programs_id: compute_tree_id(files.iter().filter(|file| file.role != Role::Content)),
            engine_size,
            app,
            launch,
        };
        head.validate_fields()?;
        if head.encode_line().len() as u64 > MAX_HEAD_SIZE {
            return Err(Error::Invalid("the payload's names, arguments and variables are over 1 MiB".into()));
        }
        let index = Self { head, files };
        index.check_paths()?;
        Ok(index)
    }

    /// Parses an index or a launch file, and checks its paths and ids. [`crate::Trailer::parse_index`] also checks
    /// a single file's offsets.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > MAX_INDEX_SIZE {
            return Err(create_index_size_error());
        }
        let mut lines = bytes.split_inclusive(|byte| *byte == b'\n');
        let first = lines.next().unwrap_or_default();
        let head = Head::parse(&first[..first.len().min(MAX_HEAD_SIZE as usize)])?;
        let list = bytes[first.len()..].trim_ascii_end().strip_prefix(FILES_START).and_then(|l| l.strip_suffix(b"]}"));
        let list = list.ok_or_else(|| Error::Damaged("its list of files is truncated".into()))?;

        // One entry per line, so that the limit is checked before memory is allocated.
        let mut files = Vec::new();
        for line in list.trim_ascii().split(|byte| *byte == b'\n') {
            if files.len() == MAX_FILES {
                return Err(create_file_count_error());
            }
            if line.len() > MAX_ENTRY_SIZE {
                return Err(Error::Damaged("its list of files has an overlong line".into()));
            }
            files.push(json::read_entry(line.strip_suffix(b",").unwrap_or(line))?);
        }
        let index = Self::new(head.layout, head.app.clone(), head.launch.clone(), head.in_place, files)?;
        if index.head != head {
            return Err(Error::Damaged("its list of files does not match its ids".into()));
        }
        Ok(index)
    }

    /// The index as it is stored: the bytes of a launch file or a depot manifest.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = self.head.encode_line();
        bytes.extend(FILES_START);
        for (number, file) in self.files.iter().enumerate() {
            bytes.extend(if number == 0 { &b"\n"[..] } else { b",\n" });
            bytes.extend(nojson::Json(file).to_string().as_bytes());
        }
        bytes.extend(b"\n]}\n");
        // Leaves room for a single file's padding.
        if bytes.len() as u64 + 8 > MAX_INDEX_SIZE { Err(create_index_size_error()) } else { Ok(bytes) }
    }

    /// The file at this payload path.
    pub fn find_entry(&self, path: &str) -> Option<&Entry> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }

    fn check_paths(&self) -> Result<()> {
        for file in &self.files {
            check_path(&file.path)?;
            if file.role == Role::Native && !file.path.starts_with("bin/") {
                return Err(Error::Invalid(format!("the native file {:?} is not under bin/", file.path)));
            }
        }
        if let Some(pair) = self.files.windows(2).find(|pair| pair[0].path == pair[1].path) {
            return Err(Error::Path { path: pair[0].path.clone(), problem: "is listed twice".into() });
        }
        let head = &self.head;
        if matches!(head.layout, Layout::Single | Layout::Depot) {
            check_distinct(&self.files.iter().map(Entry::get_unpacked_path).collect::<Vec<_>>())?;
        }
        if head.layout != Layout::Single {
            let programs = [head.get_entry_point(), head.get_engine_location()];
            let mut paths: Vec<_> =
                programs.iter().map(|path| &path[head.layout.get_program_directory().len()..]).collect();
            paths.push(LAUNCH_FILE);
            paths.extend(self.files.iter().filter(|file| file.role != Role::Engine).map(Entry::get_unpacked_path));
            check_distinct(&paths)?;
        }
        Ok(())
    }
}

fn create_file_count_error() -> Error {
    Error::Invalid("the payload is over the limit of 1,000,000 files".into())
}
