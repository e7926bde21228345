//! `set-aside/<number>/` holds the player files that lost a conflict. The launcher never deletes from it.

use super::root::Home;
use crate::error::Result;
use crate::file_operations::{is_present, is_vacant, move_path};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct SetAsideDirectory {
    root: PathBuf,
    /// This launch's numbered directory, once it has one.
    batch: Option<PathBuf>,
}

impl SetAsideDirectory {
    pub fn new(home: &Home) -> Self {
        Self { root: home.root.join("set-aside"), batch: None }
    }

    /// Moves `source` to `relative_path` in a numbered directory.
    pub fn store_file(&mut self, source: &Path, relative_path: &Path) -> Result<()> {
        let batch = self.batch.take().filter(|batch| is_vacant(&batch.join(relative_path))).unwrap_or_else(|| {
            let mut batches = (1u64..).map(|number| self.root.join(number.to_string()));
            batches.find(|batch| !is_present(batch)).expect("the range is unbounded")
        });
        let destination = self.batch.insert(batch).join(relative_path);
        move_path(source, &destination)?;
        let _ =
            writeln!(io::stderr(), "note: set aside {}; it is now {}", relative_path.display(), destination.display());
        Ok(())
    }
}
