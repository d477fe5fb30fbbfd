//! Runs compiled queries on DuckDB, through its C API.
//!
//! **Invariant:** no wording of DuckDB's reaches a user who did not opt into its dialect. A
//! kernel's error comes back whole, and `failure` gives a Databricks error for each of the few
//! that DuckDB raises itself.
//!
//! The `duckdb` crate is not used: its functions cannot take any type or see a constant NULL, and
//! it would compile a second copy of Arrow.

mod append;
mod block;
mod callback;
mod connection;
mod engine;
mod failure;
mod files;
mod logical;
mod outline;
mod read;
mod rows;
mod write;

pub use block::Block;
pub use connection::{Connection, Interrupt, Passthrough};
pub use engine::Engine;
pub use outline::{Outline, TableUse};
