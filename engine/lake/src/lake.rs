//! A folder of tables, each in a subfolder named by its id, so that a rename moves nothing.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use minilake_core::{Clock, Ids};
use minilake_storage::Storage;
use minilake_values::SqlResult;
use parking_lot::Mutex;

use crate::folder::Folder;
use crate::log::Log;
use crate::{DeltaTable, error};

pub struct Lake {
    storage: Storage,
    folder: PathBuf,
    open: Mutex<HashMap<PathBuf, Arc<DeltaTable>>>,
    clock: Clock,
    ids: Ids,
}

impl Lake {
    pub fn new(storage: Storage, clock: Clock, ids: Ids) -> Self {
        Self { folder: storage.managed_tables(), storage, open: Mutex::default(), clock, ids }
    }

    /// The one handle of a table. Nothing is read until it is asked for a snapshot.
    pub fn table(&self, id: &str) -> Arc<DeltaTable> {
        self.table_at(&self.folder.join(id))
    }

    /// Likewise, for any absolute folder.
    pub fn table_at(&self, folder: &Path) -> Arc<DeltaTable> {
        let mut open = self.open.lock();
        let table = open.entry(folder.to_owned()).or_insert_with(|| {
            let log = Log::new(folder.to_owned(), self.storage.clone());
            let folder = Folder { path: folder.to_owned(), storage: self.storage.clone() };
            Arc::new(DeltaTable::new(folder, log, self.clock.clone(), self.ids.clone()))
        });
        Arc::clone(table)
    }

    /// Makes the folder of a table that has no commit yet.
    pub fn create(&self, id: &str) -> SqlResult<Arc<DeltaTable>> {
        let folder = self.folder.join(id);
        fs::create_dir_all(&folder).map_err(|cause| error::storage(&folder, cause))?;
        Ok(self.table(id))
    }

    /// Deletes a table's files. What cannot be deleted now is left to [`Lake::sweep`].
    pub fn delete(&self, id: &str) {
        self.table(id).delete();
        self.open.lock().remove(&self.folder.join(id));
    }

    /// Deletes every table whose id is not in `live`. Folders that no id names are not ours.
    pub fn sweep(&self, live: &HashSet<String>) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if let Some(id) = entry.file_name().to_str()
                && uuid::Uuid::try_parse(id).is_ok()
                && !live.contains(id)
            {
                self.delete(id);
            }
        }
    }
}
