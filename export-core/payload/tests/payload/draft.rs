//! A test payload, written in any layout. The launcher's and the guest library's tests share it.

use shipmatrix_payload::{App, Digest, Entry, Index, Launch, Layout, Result, Role};
use std::collections::BTreeMap;
use std::{fs, path::Path, path::PathBuf};

#[derive(Clone)]
pub struct TestPayload {
    pub app: App,
    pub launch: Launch,
    pub in_place: bool,
    /// By payload path. Those under `bin/` are the engine and native files.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl TestPayload {
    pub fn new(engine: impl Into<Vec<u8>>) -> Self {
        Self {
            app: App { name: "hop".into(), title: "Hop".into(), id: "org.example.hop".into(), version: "1.0.0".into() },
            launch: Launch { engine: "bin/hop".into(), ..Launch::default() },
            in_place: false,
            files: [("bin/hop".into(), engine.into())].into(),
        }
    }

    pub fn with_file(mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), bytes.into());
        self
    }

    pub fn build_index(&self, layout: Layout) -> Result<Index> {
        let entry = |(path, bytes): (&String, &Vec<u8>)| {
            let role = match path.starts_with("bin/") {
                true if *path == self.launch.engine => Role::Engine,
                true => Role::Native,
                false => Role::Content,
            };
            let (sha256, size) = (Digest::from_bytes(bytes), bytes.len() as u64);
            Entry { path: path.clone(), sha256, size, offset: 0, executable: role != Role::Content, role }
        };
        Index::new(layout, self.app.clone(), self.launch.clone(), self.in_place, self.files.iter().map(entry).collect())
    }

    pub fn build_single_file(&self, launcher: &[u8]) -> Vec<u8> {
        let mut index = self.build_index(Layout::Single).unwrap();
        let plan = index.assign_offsets(launcher.len() as u64).unwrap();
        let files = plan.order.iter().map(|position| &self.files[&index.files[*position].path][..]);
        let bytes = [launcher].into_iter().chain(files).chain([&plan.tail[..]]).collect::<Vec<_>>().concat();
        assert_eq!(bytes.len() as u64, plan.size);
        bytes
    }

    /// Returns the entry point.
    pub fn write_export(&self, layout: Layout, launcher: &[u8], root: &Path) -> PathBuf {
        let index = self.build_index(layout).unwrap();
        let entry_point = root.join(index.head.get_entry_point());
        if layout == Layout::Single {
            write_executable(&entry_point, &self.build_single_file(launcher));
            return entry_point;
        }
        write_executable(&entry_point, launcher);
        write_executable(&root.join(index.head.get_launch_file()), &index.to_bytes().unwrap());
        for file in &index.files {
            write_executable(&root.join(index.head.get_location(file)), &self.files[&file.path]);
        }
        entry_point
    }
}

/// Writes a file that may be run, and the directories that it needs.
pub fn write_executable(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
