//! Where each file of a payload is in each layout.

use crate::{Entry, Head, Index, LAUNCH_FILE, Layout, NOTICES, Role};

/// Paths in a directory, an `.app` or a depot, relative to its root.
impl Head {
    /// What players start: `<name>` or `<name>.exe`.
    pub fn get_entry_point(&self) -> String {
        format!("{}{}{}", self.layout.get_program_directory(), self.app.name, self.get_extension())
    }

    /// The engine: `<name>-engine` or `<name>-engine.exe`, since the launcher has the plain name.
    pub fn get_engine_location(&self) -> String {
        format!("{}{}-engine{}", self.layout.get_program_directory(), self.app.name, self.get_extension())
    }

    pub fn get_launch_file(&self) -> String {
        format!("{}{LAUNCH_FILE}", self.layout.get_resource_directory())
    }

    /// Where `file` is stored. In a depot, files with the same bytes share one location.
    pub fn get_location(&self, file: &Entry) -> String {
        match file.role {
            Role::Engine => self.get_engine_location(),
            Role::Native => format!("{}{}", self.layout.get_program_directory(), file.get_unpacked_path()),
            Role::Content if self.layout == Layout::Depot && file.path != NOTICES => {
                format!("pack/objects/{}", file.sha256)
            }
            Role::Content => format!("{}{}", self.layout.get_resource_directory(), file.path),
        }
    }

    fn get_extension(&self) -> &'static str {
        if self.launch.engine.ends_with(".exe") { ".exe" } else { "" }
    }
}

impl Index {
    /// The files and directories at the top of the project's files.
    pub fn list_top_level_names(&self) -> impl Iterator<Item = &str> {
        let project_files = self.files.iter().filter(|file| file.is_project_file());
        let mut names: Vec<_> = project_files.filter_map(|file| file.path.split('/').next()).collect();
        // The files of one directory are adjacent in path order.
        names.dedup();
        names.into_iter()
    }

    /// The symbolic links, as (path, target), that put an `.app`'s content next to its engine too.
    pub fn list_app_links(&self) -> Vec<(String, String)> {
        let link = |name| (format!("{}{name}", Layout::App.get_program_directory()), format!("../Resources/{name}"));
        self.list_top_level_names().map(link).collect()
    }
}
