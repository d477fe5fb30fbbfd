//! A table's `_delta_log` folder: what it holds, reading an entry, and adding one.
//!
//! Entries are replayed one at a time, so that following a table costs the same however long its
//! history is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use minilake_storage::Storage;
use minilake_values::SqlResult;

use crate::actions::{Action, Entry};
use crate::{Version, error};

pub(crate) const LOG_FOLDER: &str = "_delta_log";

pub(crate) struct Log {
    table_folder: PathBuf,
    storage: Storage,
}

#[derive(Default)]
pub(crate) struct Listing {
    pub entries: BTreeSet<Version>,
    /// The files of each checkpoint that has all its parts.
    pub checkpoints: BTreeMap<Version, Vec<PathBuf>>,
}

/// Tells whether an entry's file is still the one that was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fingerprint(u64, SystemTime);

impl Log {
    pub fn new(table_folder: PathBuf, storage: Storage) -> Self {
        Self { table_folder, storage }
    }

    pub fn folder(&self) -> PathBuf {
        self.table_folder.join(LOG_FOLDER)
    }

    pub fn entry_path(&self, version: Version) -> PathBuf {
        self.folder().join(format!("{version:020}.json"))
    }

    /// Fails if a link leads from this part of the log to where SQL could not go itself.
    pub fn confine(&self, path: &Path) -> SqlResult<()> {
        if self.storage.admits(path) {
            return Ok(());
        }
        Err(error::corrupt_log(path, "it leads outside the workspace's storage"))
    }

    pub fn fingerprint(&self, version: Version) -> Option<Fingerprint> {
        let file = fs::metadata(self.entry_path(version)).ok()?;
        Some(Fingerprint(file.len(), file.modified().ok()?))
    }

    /// To Delta, a commit's time is that of its file. In milliseconds.
    pub fn time_of(&self, version: Version) -> Option<i64> {
        self.fingerprint(version).map(|Fingerprint(_, time)| millis(time))
    }

    /// `None` if nobody has committed that version.
    pub fn read(&self, version: Version) -> SqlResult<Option<Entry>> {
        let path = self.entry_path(version);
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(error::corrupt_log(&path, cause)),
        };
        // Only now, since every statement looks for an entry that is not there.
        self.confine(&path)?;
        if bytes.trim_ascii().is_empty() {
            return Err(error::corrupt_log(&path, "the entry is empty"));
        }
        let mut entry = Entry::default();
        entry.read(&bytes).map_err(|cause| error::corrupt_log(&path, cause))?;
        Ok(Some(entry))
    }

    pub fn require(&self, version: Version) -> SqlResult<Entry> {
        self.read(version)?
            .ok_or_else(|| error::corrupt_log(&self.entry_path(version), "it is missing"))
    }

    pub fn list(&self) -> SqlResult<Listing> {
        let folder = self.folder();
        self.confine(&folder)?;
        let mut listing = Listing::default();
        let mut parts = BTreeMap::<(Version, usize), Vec<PathBuf>>::new();
        for file in fs::read_dir(&folder).map_err(|cause| error::corrupt_log(&folder, cause))? {
            let file = file.map_err(|cause| error::corrupt_log(&folder, cause))?;
            let name = file.file_name();
            let words: Vec<&str> = name.to_str().unwrap_or_default().split('.').collect();
            let Some(version) = parse_version(words[0]) else { continue };
            match words[1..] {
                ["json"] => drop(listing.entries.insert(version)),
                ["checkpoint", "parquet"] | ["checkpoint", _, "parquet" | "json"] => {
                    listing.checkpoints.insert(version, vec![file.path()]);
                }
                ["checkpoint", _, count, "parquet"] => {
                    parts
                        .entry((version, count.parse().unwrap_or(0)))
                        .or_default()
                        .push(file.path());
                }
                _ => {}
            }
        }
        for ((version, count), mut files) in parts {
            if files.len() == count {
                files.sort();
                listing.checkpoints.insert(version, files);
            }
        }
        Ok(listing)
    }

    /// Writes an entry atomically, unless another writer has: then it answers `false`.
    /// A hard link is the put-if-absent of a local disk, which delta-rs uses too.
    pub fn write_if_absent(
        &self,
        version: Version,
        actions: &[Action],
        now: i64,
    ) -> SqlResult<bool> {
        let path = self.entry_path(version);
        self.confine(&self.folder())?;
        let mut bytes = Vec::new();
        for action in actions {
            serde_json::to_writer(&mut bytes, action)
                .map_err(|cause| error::storage(&path, cause))?;
            bytes.push(b'\n');
        }
        // Readers pass over a name that starts with a dot.
        let draft = self.folder().join(format!(".{}.tmp", uuid::Uuid::new_v4()));
        let linked =
            self.write_draft(&draft, &bytes, now).and_then(|()| fs::hard_link(&draft, &path));
        fs::remove_file(&draft).ok();
        match linked {
            Ok(()) => Ok(true),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(cause) => Err(error::storage(&path, cause)),
        }
    }

    fn write_draft(&self, path: &Path, bytes: &[u8], now: i64) -> io::Result<()> {
        let mut file = match File::create_new(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(self.folder()).and_then(|()| File::create_new(path))?
            }
            outcome => outcome?,
        };
        file.write_all(bytes)?;
        // The file system's own clock is coarse, and could date it before the statement.
        file.set_modified(UNIX_EPOCH + Duration::from_millis(now.unsigned_abs())).ok();
        Ok(())
    }
}

impl Listing {
    pub fn newest(&self) -> Option<Version> {
        self.entries.last().max(self.checkpoints.keys().last()).copied()
    }

    /// The oldest version that can still be put together.
    pub fn oldest(&self) -> Option<Version> {
        if self.entries.contains(&0) { Some(0) } else { self.checkpoints.keys().next().copied() }
    }
}

pub(crate) fn millis(time: SystemTime) -> i64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    i64::try_from(since.as_millis()).unwrap_or(i64::MAX)
}

/// A version is a BIGINT, in twenty digits.
fn parse_version(digits: &str) -> Option<Version> {
    digits.parse::<i64>().ok().filter(|_| digits.len() == 20)?.try_into().ok()
}
