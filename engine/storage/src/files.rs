//! Reads, writes and lists the files at locations.
//!
//! **Invariant:** a file appears whole or not at all. It is written elsewhere, and renamed.

use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;
use std::thread;
use std::time::UNIX_EPOCH;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::{NamedTempFile, TempPath};

use crate::{Location, Storage, StorageError, StorageResult};

const COPY_BUFFER_BYTES: usize = 256 << 10;
const LARGE_FILE_BYTES: u64 = 4 << 20;

/// A file or folder that exists.
#[derive(Debug, Clone)]
pub struct Entry {
    pub location: Location,
    pub is_folder: bool,
    /// Zero for a folder.
    pub size: u64,
    pub modified_millis: i64,
}

impl Storage {
    /// What a folder holds, by name. A link that leads out of the storage is left out.
    pub fn list(&self, folder: &Location) -> StorageResult<Vec<Entry>> {
        let entries = self.entries_after(folder, "")?;
        Ok(entries.collect())
    }

    /// The part of [`Storage::list`] that comes after a name.
    pub fn entries_after(
        &self,
        folder: &Location,
        after: &str,
    ) -> StorageResult<impl Iterator<Item = Entry>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&folder.path).map_err(|cause| folder.folder_failed(cause))? {
            let name = entry.map_err(|cause| folder.failed(cause))?.file_name().into_string();
            names.extend(name.ok().filter(|name| name.as_str() > after));
        }
        names.sort_unstable();
        Ok(names.into_iter().filter_map(|name| {
            self.descend(&folder.url, folder.path.clone(), &[&name]).ok()?.entry()
        }))
    }

    /// Writes a file, and the folders above it.
    pub fn write(
        &self,
        file: &Location,
        contents: &mut dyn Read,
        overwrite: bool,
    ) -> StorageResult<()> {
        match file.entry() {
            Some(entry) if entry.is_folder => return Err(StorageError::Conflict(file.url.clone())),
            Some(_) if !overwrite => return Err(StorageError::Exists(file.url.clone())),
            _ => {}
        }
        let scratch = self.scratch()?;
        let draft = scratch.path().join("draft");
        let mut contents = BufReader::with_capacity(COPY_BUFFER_BYTES, contents);
        File::create(&draft)
            .and_then(|mut draft| io::copy(&mut contents, &mut draft))
            .map_err(|cause| file.failed(cause))?;

        let folder = file.path.parent().unwrap_or(&file.path);
        fs::create_dir_all(folder).map_err(|cause| file.creation_failed(cause))?;
        if overwrite && swap_with_large_file(&draft, &file.path) {
            // Freeing the old content takes as long as writing the new.
            thread::Builder::new().name("discard".into()).spawn(move || drop(scratch)).ok();
            return Ok(());
        }
        publish(&draft, folder, &file.path, overwrite).map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => StorageError::Exists(file.url.clone()),
            _ => file.creation_failed(cause),
        })
    }
}

impl Location {
    /// What is here now. A device or a pipe, whose reading might never end, counts as nothing.
    pub fn entry(&self) -> Option<Entry> {
        let metadata = fs::metadata(&self.path).ok()?;
        let is_folder = metadata.is_dir();
        (is_folder || metadata.is_file()).then(|| Entry {
            location: self.clone(),
            is_folder,
            size: if is_folder { 0 } else { metadata.len() },
            modified_millis: modified_millis(&metadata),
        })
    }

    pub fn open(&self) -> StorageResult<File> {
        self.check_file()?;
        File::open(&self.path).map_err(|cause| self.file_failed(cause))
    }

    pub fn delete_file(&self) -> StorageResult<()> {
        self.check_file()?;
        fs::remove_file(&self.path).map_err(|cause| self.file_failed(cause))
    }

    /// Like `mkdir -p`.
    pub fn create_folder(&self) -> StorageResult<()> {
        fs::create_dir_all(&self.path).map_err(|cause| self.creation_failed(cause))
    }

    pub fn delete_empty_folder(&self) -> StorageResult<()> {
        fs::remove_dir(&self.path).map_err(|cause| match cause.kind() {
            ErrorKind::DirectoryNotEmpty => StorageError::NotEmpty(self.url.clone()),
            _ => self.folder_failed(cause),
        })
    }

    /// With all that it holds.
    pub fn delete_folder(&self) -> StorageResult<()> {
        fs::remove_dir_all(&self.path).map_err(|cause| self.folder_failed(cause))
    }

    /// Renames a file or a folder, and makes the folders above its new place.
    pub fn move_to(&self, target: &Self) -> StorageResult<()> {
        let folder = target.path.parent().unwrap_or(&target.path);
        fs::create_dir_all(folder).map_err(|cause| target.creation_failed(cause))?;
        fs::rename(&self.path, &target.path).map_err(|cause| self.file_failed(cause))
    }

    fn check_file(&self) -> StorageResult<()> {
        if self.path.is_file() { Ok(()) } else { Err(StorageError::NoFile(self.url.clone())) }
    }

    fn file_failed(&self, cause: io::Error) -> StorageError {
        match cause.kind() {
            ErrorKind::NotFound => StorageError::NoFile(self.url.clone()),
            _ => self.failed(cause),
        }
    }

    fn folder_failed(&self, cause: io::Error) -> StorageError {
        match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                StorageError::NoDirectory(self.url.clone())
            }
            _ => self.failed(cause),
        }
    }

    fn creation_failed(&self, cause: io::Error) -> StorageError {
        match cause.kind() {
            ErrorKind::AlreadyExists | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
                StorageError::Conflict(self.url.clone())
            }
            _ => self.failed(cause),
        }
    }
}

/// As atomic as a rename, but ext4 does not write the whole file out first. False if nothing changed.
fn swap_with_large_file(draft: &Path, target: &Path) -> bool {
    let is_large = |path| {
        fs::symlink_metadata(path).is_ok_and(|it| it.is_file() && it.len() >= LARGE_FILE_BYTES)
    };
    let swap = || renameat_with(CWD, draft, CWD, target, RenameFlags::EXCHANGE).is_ok();
    // A folder that took the file's place meanwhile is put back.
    is_large(target) && swap() && !(draft.is_dir() && swap())
}

fn publish(draft: &Path, folder: &Path, target: &Path, overwrite: bool) -> io::Result<()> {
    let rename = |from: TempPath| match overwrite {
        true => from.persist(target),
        false => from.persist_noclobber(target),
    };
    match rename(TempPath::try_from_path(draft)?) {
        // An allowed path may be on another disk. Readers skip the hidden copy beside the target.
        Err(refused) if refused.error.kind() == ErrorKind::CrossesDevices => {
            let beside = NamedTempFile::new_in(folder)?.into_temp_path();
            fs::copy(draft, &beside)?;
            Ok(rename(beside)?)
        }
        outcome => Ok(outcome?),
    }
}

fn modified_millis(metadata: &Metadata) -> i64 {
    let since_epoch = metadata.modified().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
    since_epoch.and_then(|span| span.as_millis().try_into().ok()).unwrap_or(0)
}
