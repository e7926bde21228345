//! A Cargo target directory, in which a compilation unit is reused only if all that it observed is unchanged.
//!
//! Nothing here knows Cargo's layout. A stale unit's outputs are the files that the tracer saw it write, and Cargo
//! rebuilds a unit whose outputs are missing, and its dependents. Cargo's messages then confirm that it did.

use super::inventory::compute_inventory_digest;
use super::messages::{Messages, resolve_target_path};
use super::snapshot::{Accesses, Observations, Snapshot, strip_mount_point};
use super::vendor::compute_crate_digest;
use cargo_metadata::Artifact;
use fs_err as fs;
use serde::{Deserialize, Serialize};
use shipmatrix_cache::{files, memo};
use shipmatrix_containers::tracer::{CARGO_RECORD, INCOMPLETE_MARKER, RECORDS_DIRECTORY, UnitRecord};
use shipmatrix_model::{Digest, Result, compute_cache_key};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// By file name.
type Records = BTreeMap<String, UnitRecord>;

/// Stored outside the mounted directory, where no build can write.
#[derive(Serialize, Deserialize)]
struct State {
    /// The fingerprint of the whole source in the last build; `None` if that build could write to the source.
    source: Option<Digest>,
    vendor_key: Digest,
    /// Of each record, when its unit ran.
    fingerprints: BTreeMap<String, Digest>,
    /// `None` while a build runs, and so after one was killed.
    inventory: Option<Digest>,
    saved_at: SystemTime,
}

pub enum TraceCoverage {
    /// All that the units in the target directory depend on.
    Accounted(Observations),
    /// Cargo reported a unit that has no record. The directory has been emptied, and the build must run again.
    UnknownUnit,
}

pub struct TargetDirectory<'a> {
    path: PathBuf,
    snapshot: &'a Snapshot<'a>,
    vendor_directory: &'a Path,
    vendor_key: Digest,
    crate_digests: RefCell<HashMap<String, Digest>>,
    state: Option<State>,
    started_empty: bool,
}

impl<'a> TargetDirectory<'a> {
    pub fn open(path: PathBuf, snapshot: &'a Snapshot<'a>, vendor_directory: &'a Path, vendor_key: Digest) -> Self {
        let crate_digests = RefCell::default();
        let mut target =
            Self { path, snapshot, vendor_directory, vendor_key, crate_digests, state: None, started_empty: false };
        // Cargo propagates a rebuild to dependents by mtime, which fails if the clock was set back.
        target.state = memo::read_entry::<State>(&target.get_state_path()).filter(|state| {
            state.saved_at <= SystemTime::now()
                && state
                    .inventory
                    .is_none_or(|expected| expected == compute_inventory_digest(&target.get_mount_directory()))
        });
        target
    }

    pub fn get_mount_directory(&self) -> PathBuf {
        self.path.join("target")
    }

    fn get_state_path(&self) -> PathBuf {
        self.path.join("state")
    }

    fn get_records_directory(&self) -> PathBuf {
        self.get_mount_directory().join(RECORDS_DIRECTORY)
    }

    /// Returns `None` if any build in this directory was not fully traced.
    fn read_records(&self) -> Option<Records> {
        let directory = Some(self.get_records_directory()).filter(|directory| !directory.is_symlink())?;
        let read_record = |entry: std::io::Result<fs::DirEntry>| {
            let entry = entry.ok().filter(|entry| entry.file_type().is_ok_and(|file_type| file_type.is_file()))?;
            let name = entry.file_name().into_string().ok().filter(|name| name != INCOMPLETE_MARKER)?;
            Some((name, UnitRecord::parse(&fs::read(entry.path()).ok()?)?))
        };
        fs::read_dir(directory).ok()?.map(read_record).collect()
    }

    fn mark_incomplete(&self) -> Result<()> {
        // Whatever the build left under this name may be a link, which must not be followed.
        let directory = self.get_records_directory();
        let _ = fs::remove_file(&directory);
        files::write_atomically(&directory.join(INCOMPLETE_MARKER), "")
    }

    fn compute_fingerprint(&self, record: &UnitRecord) -> Digest {
        let mut crate_digests = self.crate_digests.borrow_mut();
        let get_crate_digest = |name: &String| {
            *crate_digests.entry(name.clone()).or_insert_with(|| compute_crate_digest(self.vendor_directory, name))
        };
        let crates: Vec<_> = record.vendored_crates.iter().map(get_crate_digest).collect();
        compute_cache_key(&(self.snapshot.fingerprint_accesses(&record.source_accesses), crates))
    }

    /// Removes every output that the build must not reuse.
    pub fn begin_build(&mut self, is_traced: bool, is_source_writable: bool) -> Result<()> {
        let source = self.snapshot.compute_fingerprint(&Observations::Everything);
        let mut fingerprints = BTreeMap::new();
        self.started_empty = false;
        match (self.state.take(), self.read_records()) {
            (Some(state), Some(records)) if is_traced => {
                fingerprints = self.remove_stale_units(&state, &records, is_source_writable)?;
            }
            (Some(state), _) if state.source == Some(source) && state.vendor_key == self.vendor_key => {}
            _ => {
                self.started_empty = true;
                self.remove_all()?;
            }
        }
        fs::create_dir_all(self.get_mount_directory())?;
        if !is_traced {
            self.mark_incomplete()?;
        }
        let (source, saved_at) = ((!is_source_writable).then_some(source), SystemTime::now());
        self.save_state(State { source, vendor_key: self.vendor_key, fingerprints, inventory: None, saved_at })
    }

    /// The state goes first, so that a partly removed directory is never trusted.
    fn remove_all(&mut self) -> Result<()> {
        self.state = None;
        let state_path = self.get_state_path();
        if state_path.exists() {
            fs::remove_file(&state_path)?;
        }
        files::remove_directory(&self.get_mount_directory())
    }

    fn save_state(&mut self, state: State) -> Result<()> {
        memo::write_entry(&self.get_state_path(), &state)?;
        self.state = Some(state);
        Ok(())
    }

    /// Returns the fingerprints of the units that remain.
    fn remove_stale_units(
        &self,
        state: &State,
        records: &Records,
        is_source_writable: bool,
    ) -> Result<BTreeMap<String, Digest>> {
        let mut fingerprints = BTreeMap::new();
        let was_killed = state.inventory.is_none();
        for (name, record) in records {
            let (fingerprint, reads_source) = (self.compute_fingerprint(record), !record.source_accesses.is_empty());
            let is_unchanged = state.fingerprints.get(name) == Some(&fingerprint);
            // A killed build saved no fingerprints. The dependencies that it compiled are still valid.
            let is_recoverable = was_killed && !reads_source && state.vendor_key == self.vendor_key;
            let may_see_writes = reads_source && (is_source_writable || state.source.is_none());
            if (is_unchanged || is_recoverable) && !may_see_writes {
                fingerprints.insert(name.clone(), fingerprint);
            }
        }
        let stale: Vec<_> = records.iter().filter(|(name, _)| !fingerprints.contains_key(*name)).collect();
        let stale_outputs: HashSet<_> = stale.iter().flat_map(|(_, record)| &record.written_paths).collect();
        let stale_scripts = stale.iter().filter(|(_, record)| record.out_directory.is_some());
        let stale_script_packages: HashSet<_> = stale_scripts.map(|(_, record)| &record.package_directory).collect();
        let has_cargo_input_changed = !fingerprints.contains_key(CARGO_RECORD);
        fingerprints.retain(|name, _| {
            let record = &records[name];
            // Cargo passes parts of a manifest to units in variables, and does not track all of them.
            let is_local =
                record.package_directory.as_ref().is_some_and(|path| strip_mount_point(path, "/src").is_some());
            // Recompiling a build script is the one way to rerun it that needs no knowledge of Cargo's layout.
            let is_script = record.crate_name.as_ref().is_some_and(|name| name.starts_with("build_script_"));
            !(is_local && has_cargo_input_changed
                || is_script && stale_script_packages.contains(&record.package_directory)
                || record.written_paths.iter().any(|path| stale_outputs.contains(path)))
        });

        let mount_directory = self.get_mount_directory();
        for (name, record) in records.iter().filter(|(name, _)| !fingerprints.contains_key(*name)) {
            // The record goes first: if this run is killed, Cargo's reuse of a leftover output is then detected.
            let record_path = self.get_records_directory().join(name);
            fs::remove_file(&record_path)?;
            for path in record.written_paths.iter().rev().filter_map(|path| resolve_target_path(path, &mount_directory))
            {
                // Most are temporary files that are already gone; a directory stays if another unit has files in it.
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
            }
        }
        Ok(fingerprints)
    }

    pub fn finish_build(&mut self, messages: &Messages, is_source_writable: bool) -> Result<TraceCoverage> {
        let mut records = self.read_records();
        let has_unknown_unit =
            records.as_ref().is_some_and(|records| !self.has_record_of_every_unit(records, messages));
        if has_unknown_unit && !self.started_empty {
            self.remove_all()?;
            return Ok(TraceCoverage::UnknownUnit);
        }
        if has_unknown_unit
            || records.as_ref().is_some_and(|records| self.has_unknown_path(records, is_source_writable))
        {
            self.mark_incomplete()?;
            records = None;
        }
        let fingerprints =
            records.iter().flatten().map(|(name, record)| (name.clone(), self.compute_fingerprint(record)));
        let (fingerprints, inventory) =
            (fingerprints.collect(), Some(compute_inventory_digest(&self.get_mount_directory())));
        let state = self.state.take().expect("`begin_build` saved a state");
        self.save_state(State { fingerprints, inventory, saved_at: SystemTime::now(), ..state })?;

        let Some(records) = records else { return Ok(TraceCoverage::Accounted(Observations::Everything)) };
        let mut accesses = Accesses::new();
        for (path, level) in records.into_values().flat_map(|record| record.source_accesses) {
            accesses.entry(path).and_modify(|known| *known = level.max(*known)).or_insert(level);
        }
        Ok(TraceCoverage::Accounted(Observations::Traced(accesses)))
    }

    fn has_record_of_every_unit(&self, records: &Records, messages: &Messages) -> bool {
        let mount_directory = self.get_mount_directory();
        let get_size = |path: &str| Some(resolve_target_path(path, &mount_directory)?.symlink_metadata().ok()?.len());
        let has_compile_record = |artifact: &Artifact| {
            let crate_name = Some(artifact.target.name.replace('-', "_"));
            let package_directory = artifact.manifest_path.parent().map(ToString::to_string);
            let candidates = records
                .values()
                .filter(|record| record.crate_name == crate_name && record.package_directory == package_directory);
            let written: Vec<_> = candidates.flat_map(|record| &record.written_paths).collect();
            // Cargo reports a final output under the name of a link or copy that it made.
            artifact.filenames.iter().any(|file| written.iter().any(|path| *path == file.as_str()))
                || artifact
                    .filenames
                    .iter()
                    .filter_map(|file| get_size(file.as_str()))
                    .any(|size| written.iter().any(|path| get_size(path) == Some(size)))
        };
        let out_directories: HashSet<_> = records.values().filter_map(|record| record.out_directory.as_ref()).collect();
        records.contains_key(CARGO_RECORD)
            && messages.artifacts.iter().all(has_compile_record)
            && messages.out_directories.iter().all(|directory| out_directories.contains(directory))
    }

    /// Whether a build found a path that the source lacks, as it can on a case-insensitive file system.
    fn has_unknown_path(&self, records: &Records, is_source_writable: bool) -> bool {
        let is_generated =
            |path: &String| is_source_writable && records.values().any(|record| record.written_paths.contains(path));
        records
            .values()
            .flat_map(|record| &record.existing_paths)
            .any(|path| !self.snapshot.contains_path(path) && !is_generated(path))
    }
}
