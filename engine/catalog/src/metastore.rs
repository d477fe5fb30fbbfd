//! The metastore, which joins SQLite's names to the lake's folders.
//!
//! **Invariant:** every table's row in SQLite points at a readable Delta log.
//!
//! The two stores share no transaction, so order upholds it. Create commits version 0 before
//! inserting the row; drop deletes the row before the files. A kill between the steps leaves only
//! a folder that no row names, which [`Metastore::sweep_orphans`] removes at the next start.

use std::sync::Arc;

use minilake_core::{Caller, Clock, Ids, Store, Tx};
use minilake_lake::Lake;
use minilake_storage::Storage;

use crate::catalogs::LEGACY_CATALOG;
use crate::records::{Stamp, TableRecord};
use crate::{CatalogResult, DEFAULT_CATALOG, Name, Namespace, NewNamespace, keys};

/// A handle that acts for one caller. See [`Metastore::acting_as`].
#[derive(Clone)]
pub struct Metastore {
    pub(crate) caller: Arc<Caller>,
    pub(crate) store: Arc<Store>,
    pub(crate) lake: Arc<Lake>,
    pub(crate) storage: Storage,
    pub(crate) clock: Clock,
    pub(crate) ids: Ids,
}

impl Metastore {
    pub fn new(store: Arc<Store>, lake: Lake, storage: Storage, clock: Clock, ids: Ids) -> Self {
        Self { caller: Arc::default(), store, lake: Arc::new(lake), storage, clock, ids }
    }

    /// The same metastore, where `caller` owns what is made, and sees what its privileges allow.
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self { caller: Arc::new(caller), ..self.clone() }
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub(crate) fn stamp(&self) -> Stamp<'_> {
        Stamp { by: &self.caller.name, at: self.clock.now_millis() }
    }

    /// Gives a new workspace `main.default`, `hive_metastore.default` and `system`.
    pub fn create_default_catalogs(&self) -> CatalogResult<()> {
        for name in [DEFAULT_CATALOG, LEGACY_CATALOG] {
            self.create_catalog(&Name::new(name), NewNamespace::default())?;
        }
        self.create_system_catalog()
    }

    /// Deletes the folders of tables and volumes that no row names. Nothing else may be running.
    pub fn sweep_orphans(&self) -> CatalogResult<()> {
        let tables = self.store.read(|tx| tx.all::<TableRecord>())?;
        self.lake.sweep(&tables.into_iter().map(|table| table.id).collect());
        self.sweep_reservations()?;
        self.storage.sweep_scratch();
        self.remake_empty_volumes()?;
        self.sweep_volumes()
    }

    pub(crate) fn new_namespace(&self, name: Name, new: NewNamespace) -> Namespace {
        Namespace::new(self.ids.uuid(), name, new, self.stamp())
    }

    /// Runs `delete_rows`, and then deletes the files of the tables that it answers with.
    pub(crate) fn delete(
        &self,
        delete_rows: impl FnOnce(&Tx) -> CatalogResult<Vec<TableRecord>>,
    ) -> CatalogResult<()> {
        let tables = self.store.write(|tx| {
            let tables = delete_rows(tx)?;
            tables.iter().try_for_each(|table| keys::release(tx, table, true))?;
            CatalogResult::Ok(tables)
        })?;
        for table in tables {
            self.lake.delete(&table.id);
        }
        self.sweep_volumes()
    }
}
