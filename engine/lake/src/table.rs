//! One Delta table: its newest snapshot, its older ones, and the commits that follow.
//!
//! **Invariant:** the log on disk is the truth. The snapshot in memory is checked against it on
//! every use, because Spark and delta-rs write to the same folders.

use std::path::Path;
use std::sync::Arc;
use std::{fs, thread};

use minilake_core::{Clock, Ids};
use minilake_values::{SqlError, SqlResult};
use parking_lot::Mutex;

use crate::actions::Action;
use crate::folder::Folder;
use crate::log::{Fingerprint, Listing, Log};
use crate::{Commit, Snapshot, Version, checkpoint, error};

/// Databricks' default for `delta.checkpointInterval`.
const CHECKPOINT_INTERVAL: u64 = 100;

pub struct DeltaTable {
    pub(crate) folder: Arc<Folder>,
    pub(crate) log: Log,
    state: Mutex<State>,
    pub(crate) clock: Clock,
    pub(crate) ids: Ids,
}

enum State {
    Unread,
    Read(Arc<Snapshot>, Option<Fingerprint>),
    Deleted,
}

impl DeltaTable {
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// Whether the folder holds a log, sound or not.
    pub fn exists(&self) -> bool {
        self.log.list().is_ok_and(|listing| listing.newest().is_some())
    }

    /// The newest version, whoever committed it.
    pub fn snapshot(&self) -> SqlResult<Arc<Snapshot>> {
        self.refresh(&mut self.state.lock())
    }

    pub fn snapshot_at(&self, version: i64) -> SqlResult<Arc<Snapshot>> {
        let newest = self.snapshot()?;
        let listing = self.log.list()?;
        let available = listing.oldest().unwrap_or(newest.version)..=newest.version;
        match Version::try_from(version) {
            Ok(version) if version == newest.version => Ok(newest),
            Ok(version) if available.contains(&version) => {
                self.load(&listing, version).map(Arc::new)
            }
            _ => {
                let (oldest, newest) = available.into_inner();
                let message = format!(
                    "Cannot time travel Delta table to version {version}. Available versions: \
                     [{oldest}, {newest}]."
                );
                Err(SqlError::new("DELTA_VERSION_NOT_FOUND", message))
            }
        }
    }

    pub(crate) fn new(folder: Folder, log: Log, clock: Clock, ids: Ids) -> Self {
        Self { folder: Arc::new(folder), log, state: Mutex::new(State::Unread), clock, ids }
    }

    /// Commits version 0.
    pub(crate) fn commit_first(&self, actions: &[Action], now: i64) -> SqlResult<Commit> {
        let written = !self.exists() && self.log.write_if_absent(0, actions, now)?;
        Ok(if written { Commit::Done } else { Commit::Conflict })
    }

    /// Commits on top of the newest version, unless that `conflicts`. Writers in this process
    /// take turns here, so only another process can win the race for a version.
    pub(crate) fn commit_next(
        &self,
        actions: &[Action],
        now: i64,
        conflicts: impl Fn(&Snapshot) -> bool,
    ) -> SqlResult<Commit> {
        let mut state = self.state.lock();
        let mut taken = None;
        loop {
            let newest = self.refresh(&mut state)?;
            let version = newest.version + 1;
            if conflicts(&newest) {
                return Ok(Commit::Conflict);
            }
            if taken.replace(version) == Some(version) {
                let reason = "the entry can be neither read nor written";
                return Err(error::corrupt_log(&self.log.entry_path(version), reason));
            }
            if self.log.write_if_absent(version, actions, now)? {
                let interval =
                    newest.property("delta.checkpointInterval").and_then(|it| it.parse().ok());
                drop(newest);
                if version.is_multiple_of(interval.unwrap_or(CHECKPOINT_INTERVAL))
                    && let Ok(snapshot) = self.refresh(&mut state)
                {
                    self.start_checkpoint(snapshot, now);
                }
                return Ok(Commit::Done);
            }
        }
    }

    /// Runs `work` on the newest version, while no statement of this process can commit.
    pub(crate) fn between_commits<T>(
        &self,
        work: impl FnOnce(&Snapshot) -> SqlResult<T>,
    ) -> SqlResult<T> {
        let mut state = self.state.lock();
        work(&*self.refresh(&mut state)?)
    }

    /// What cannot be deleted now is swept at the next start.
    pub(crate) fn delete(&self) {
        *self.state.lock() = State::Deleted;
        fs::remove_dir_all(self.folder()).ok();
    }

    /// No statement waits for a checkpoint, and the log is whole without one that fails.
    fn start_checkpoint(&self, snapshot: Arc<Snapshot>, now: i64) {
        let (log, unique) = (self.log.folder(), self.ids.uuid());
        let write = move || drop(checkpoint::write(&log, &snapshot, now, &unique));
        thread::Builder::new().name("checkpoint".into()).spawn(write).ok();
    }

    fn refresh(&self, state: &mut State) -> SqlResult<Arc<Snapshot>> {
        if matches!(state, State::Deleted) {
            return Err(error::dropped());
        }
        let mut snapshot = match std::mem::replace(state, State::Unread) {
            // If its last entry is gone or changed, the log was cleaned up, replaced or damaged.
            State::Read(known, seen @ Some(_)) if seen == self.log.fingerprint(known.version) => {
                known
            }
            _ => {
                let listing = self.log.list()?;
                Arc::new(self.load(&listing, listing.newest().unwrap_or(0))?)
            }
        };
        while let Some(entry) = self.log.read(snapshot.version + 1)? {
            // Copies the list of files only while a statement still holds the older version.
            Arc::make_mut(&mut snapshot).apply(entry);
        }
        *state = State::Read(Arc::clone(&snapshot), self.log.fingerprint(snapshot.version));
        Ok(snapshot)
    }

    fn load(&self, listing: &Listing, version: Version) -> SqlResult<Snapshot> {
        let folder = Arc::clone(&self.folder);
        let mut snapshot = match listing.checkpoints.range(..=version).next_back() {
            Some((version, parts)) => {
                let entry = checkpoint::read(&self.log, parts)?;
                Snapshot::new(folder, *version, entry, &parts[0])?
            }
            None => Snapshot::new(folder, 0, self.log.require(0)?, &self.log.entry_path(0))?,
        };
        while snapshot.version < version {
            snapshot.apply(self.log.require(snapshot.version + 1)?);
        }
        Ok(snapshot)
    }
}
