//! Saves in the browser's local storage, under the game's id.

use super::host::call_host;
use crate::validation::validate_path;
use std::{io, panic};

#[derive(Clone, Debug)]
pub struct Home(());

impl Home {
    /// The page supplies the game's id and version.
    pub fn open(_id: &str, _version: &str) -> io::Result<Self> {
        Ok(Self(()))
    }

    pub fn save(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        validate_path(name)?;
        call_host("save", name, bytes).map(drop)
    }

    pub fn load(&self, name: &str) -> io::Result<Vec<u8>> {
        validate_path(name)?;
        call_host("load", name, &[])
    }

    /// Installs a panic hook that shows the message on the page and in the console.
    pub fn report_crashes(&self) {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            previous_hook(panic);
            let _ = call_host("crash", &panic.to_string(), &[]);
        }));
    }
}
