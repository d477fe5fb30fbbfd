//! How a table's columns lie in Parquet files, for reading them and for writing them.

use std::fmt;
use std::sync::Arc;

use minilake_values::{Field, Value};

use crate::Source;

/// One file of a scan.
#[derive(Clone)]
pub struct ParquetFile {
    pub path: String,
    /// One for each column of the table.
    pub origins: Arc<[Origin]>,
    pub constants: Vec<Value>,
    pub deleted: Option<RowFilter>,
    pub bounds: Option<Bounds>,
    /// How many it has, if that is known. Only speed depends on it.
    pub rows: Option<u64>,
}

/// Where a column's values come from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// The file's column of this name, in any case, or NULL if it has none. Its structs' fields
    /// are found by name too, and stand for those of the table's column by position. Any more
    /// are left out.
    Stored(Field),
    /// One of the file's `constants`.
    Constant(usize),
    /// The row's place in the file, from 0, as a BIGINT.
    RowIndex,
}

/// Picks rows by their place in a file.
pub type RowFilter = Arc<dyn Fn(u64) -> bool + Send + Sync>;

/// Given a stored column, two values between which all of its own lie, NULL apart.
pub type Bounds = Arc<dyn Fn(&Field) -> Option<(Value, Value)> + Send + Sync>;

/// How a query's rows are to be written.
#[derive(Debug, Clone)]
pub struct FileLayout {
    /// For each of the query's columns, its name and type in the files. Those with none are not
    /// stored: they partition the rows, so that all the rows of a file agree on them.
    pub columns: Vec<Option<Field>>,
    pub ids: Vec<FieldId>,
}

/// The Parquet field id of a stored field, and those of the fields in it.
#[derive(Debug, Clone)]
pub struct FieldId {
    pub name: String,
    pub id: Option<i64>,
    pub children: Vec<FieldId>,
}

impl ParquetFile {
    pub fn new(path: String, origins: Arc<[Origin]>) -> Self {
        Self { path, origins, constants: Vec::new(), deleted: None, bounds: None, rows: None }
    }
}

impl Source {
    /// Files that hold `columns` under their own names.
    pub fn parquet(paths: impl IntoIterator<Item = String>, columns: &[Field]) -> Self {
        let stored = |column: &Field| Origin::Stored(Field::new(&column.name, column.ty.erased()));
        let origins: Arc<[Origin]> = columns.iter().map(stored).collect();
        let file = |path| ParquetFile::new(path, Arc::clone(&origins));
        Self::Parquet(paths.into_iter().map(file).collect())
    }

    /// The same rows, less those of the files whose index `keep` refuses.
    #[must_use]
    pub fn with_files(&self, keep: impl Fn(usize) -> bool) -> Self {
        let Self::Parquet(files) = self else { return self.clone() };
        let kept = files.iter().enumerate().filter(|(index, _)| keep(*index));
        Self::Parquet(kept.map(|(_, file)| file.clone()).collect())
    }
}

impl fmt::Debug for ParquetFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.path)
    }
}
