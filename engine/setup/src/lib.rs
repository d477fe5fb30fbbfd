//! Installs and finds the optional parts that run outside the server.
//!
//! **Invariant:** only `install` downloads, and only through the user's own pip and Maven. Each
//! piece is marked as there after it is whole, so an interrupted install is taken up again.

mod error;
mod extras;
mod jupyter;
mod spark;
mod tools;

pub use error::{SetupError, SetupResult};
pub use jupyter::Jupyter;
pub use spark::Spark;
pub use tools::{cache_folder, checked_java, checked_python};
