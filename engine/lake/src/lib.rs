//! Delta tables on the local disk: their logs, their live files, and commits to them.
//!
//! This crate never reads or writes a row. It tells the query engine which Parquet files to scan
//! and where to write a new one, and makes the outcome one atomic commit.

mod actions;
mod changes;
mod checkpoint;
mod definition;
mod deletion_vector;
mod error;
mod folder;
mod history;
mod lake;
mod loads;
mod log;
mod mapping;
mod partition;
mod properties;
mod protocol;
mod rules;
mod scan;
mod schema;
mod snapshot;
mod staged_commit;
mod statistics;
mod table;
mod transaction;
mod type_name;
mod vacuum;

pub use definition::{AUTO_CLUSTERING, ColumnMetadata, ColumnPath, Definition, MAX_COLUMNS};
pub use history::CommitTime;
pub use lake::Lake;
pub use properties::{canonical_property, is_settable_property};
pub use protocol::Protocol;
pub use rules::{ColumnRule, Identity};
pub use schema::{catalog_string, field_json};
pub use snapshot::{DataFile, Snapshot};
pub use table::DeltaTable;
pub use transaction::{Commit, Operation, Totals, Transaction, WrittenFiles};
pub use type_name::type_name;
pub use vacuum::Expiry;

/// Commits are numbered from 0.
pub type Version = u64;
