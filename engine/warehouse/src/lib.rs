//! The workspace, its SQL warehouses, and the statements that run on them.
//!
//! A statement passes through three layers: `statements` queues it and keeps its state, `sql`
//! runs it against the catalog and DuckDB, and `results` renders its rows.

mod data_folder;
mod init;
mod instance;
mod lazy_engine;
mod links;
mod results;
mod snapshots;
mod sql;
mod statements;
mod tokens;
mod warehouse_config;
mod warehouses;
mod workspace;

pub use init::{initialise, run_script};
pub use instance::{Instance, OpenError, Settings};
pub use links::{Link, StagingLink, Ticket};
pub use results::{
    Batch, Batching, Chunk, ChunkContent, Delivery, Disposition, Format, NativeTypes, ResultSet,
};
pub use snapshots::{Snapshot, Snapshots};
pub use sql::{Checked, Depth, Dialect, Parameter, Request, SessionState, SqlSession};
pub use statements::{
    Client, Failure, Origin, Progress, State, Statement, Statements, Submission, Tag, parse_tags,
};
pub use warehouse_config::WarehouseConfig;
pub use warehouses::{Compute, Warehouse, WarehouseSettings, Warehouses};
pub use workspace::Workspace;
