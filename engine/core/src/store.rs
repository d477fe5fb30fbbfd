//! The SQLite database that holds a workspace's names, ids and settings.
//!
//! **Invariant:** a file is opened only if this version of the server wrote its format. An empty
//! or foreign file is an error, never a fresh start: tables that no row names are deleted.

use std::path::Path;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};

use crate::Tx;

/// Raise this when a stored record or file stops being readable by the version before.
pub const FORMAT_VERSION: i64 = 1;

const COLUMNS: &str = "sequence, id, kind, parent, name, body";
const SCHEMA: &str = "
    CREATE TABLE resources (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        id       TEXT NOT NULL UNIQUE,
        kind     TEXT NOT NULL,
        parent   TEXT REFERENCES resources (id) ON DELETE CASCADE,
        name     TEXT,
        body     TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX names ON resources (kind, coalesce(parent, ''), name);
    CREATE INDEX children ON resources (parent);";

/// A workspace's database. Transactions run one at a time, so keep slow work outside them.
pub struct Store {
    connection: Mutex<Connection>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the workspace's database failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the workspace's database holds a damaged record: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the database has format {0}, and this version reads format {FORMAT_VERSION}")]
    Format(i64),
    #[error("Invalid page_token: it was not returned by a request with these parameters.")]
    PageToken,
}

impl Store {
    /// An empty store that ends with the process.
    pub fn in_memory() -> Result<Self, StoreError> {
        Self::initialise(Connection::open_in_memory()?)
    }

    /// An empty store in a new file.
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        let connection = Connection::open(path)?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        Self::initialise(connection)
    }

    /// The store that [`Store::create`] made earlier.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_CREATE);
        let connection = Connection::open_with_flags(path, flags)?;
        check_format(&connection)?;
        Self::configure(connection)
    }

    /// Runs `work` on a consistent view. Nothing it writes is kept.
    pub fn read<T, E>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E>
    where
        E: From<StoreError>,
    {
        let mut connection = self.connection.lock();
        work(&Tx::begin(&mut connection)?)
    }

    /// Whether no long transaction, or copy, is under way.
    pub fn is_free(&self) -> bool {
        self.connection.try_lock_for(Duration::from_micros(200)).is_some()
    }

    /// Runs `work` as one transaction, which an error or a panic rolls back.
    pub fn write<T, E>(&self, work: impl FnOnce(&Tx) -> Result<T, E>) -> Result<T, E>
    where
        E: From<StoreError>,
    {
        let mut connection = self.connection.lock();
        let tx = Tx::begin(&mut connection)?;
        let result = work(&tx)?;
        tx.commit()?;
        Ok(result)
    }

    /// Copies the database to a new file, and runs `work` before any other transaction.
    pub fn copy_while<T>(&self, to: &Path, work: impl FnOnce() -> T) -> Result<T, StoreError> {
        let connection = self.connection.lock();
        connection.execute("VACUUM INTO ?1", [to.to_string_lossy()])?;
        Ok(work())
    }

    /// Fills an empty store with the records of a copy, which it leaves untouched.
    pub fn load(&self, copy: &Path) -> Result<(), StoreError> {
        let source = Connection::open_with_flags(copy, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        check_format(&source)?;
        let mut records = source.prepare(&format!("SELECT {COLUMNS} FROM resources"))?;
        let mut records = records.query([])?;

        let mut connection = self.connection.lock();
        let tx = connection.transaction()?;
        // A record may have moved under a parent that is younger than itself.
        tx.pragma_update(None, "defer_foreign_keys", true)?;
        let insert = format!("INSERT INTO resources ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6)");
        while let Some(record) = records.next()? {
            let values: (i64, String, String, Option<String>, Option<String>, String) =
                record.try_into()?;
            tx.prepare_cached(&insert)?.execute(values)?;
        }
        Ok(tx.commit()?)
    }

    fn initialise(connection: Connection) -> Result<Self, StoreError> {
        connection.execute_batch(&format!(
            "BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
        ))?;
        Self::configure(connection)
    }

    fn configure(connection: Connection) -> Result<Self, StoreError> {
        connection.set_prepared_statement_cache_capacity(64);
        connection.pragma_update(None, "foreign_keys", true)?;
        // With a write-ahead log, NORMAL survives a kill and costs no fsync per commit.
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Self { connection: Mutex::new(connection) })
    }
}

fn check_format(connection: &Connection) -> Result<(), StoreError> {
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        FORMAT_VERSION => Ok(()),
        other => Err(StoreError::Format(other)),
    }
}
