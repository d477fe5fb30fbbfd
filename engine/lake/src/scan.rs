//! A version's files, described so that the compiler reads the table's rows from them.

use std::sync::Arc;

use minilake_compiler::{Origin, ParquetFile, Source, Table};
use minilake_values::{Field, SqlResult, Type, Value, same_name};

use crate::actions::PartitionValues;
use crate::folder::Folder;
use crate::{DataFile, Definition, Snapshot, partition, protocol, statistics};

impl Snapshot {
    /// The live rows of `files`, as a table called `name`.
    pub fn scan(&self, name: Vec<String>, files: &[DataFile]) -> SqlResult<Table> {
        let reader = Reader::new(self)?;
        let files = files.iter().map(|file| reader.file(file, &[])).collect::<SqlResult<_>>()?;
        Ok(reader.table(name, &[], files))
    }

    /// Likewise, with two last columns: the index of a row's file in `files`, and its own in that.
    pub fn scan_with_positions(&self, name: Vec<String>, files: &[DataFile]) -> SqlResult<Table> {
        let reader = Reader::new(self)?;
        let file = |(index, file)| {
            reader.file(file, &[Extra::Constant(Value::Int(index)), Extra::RowIndex])
        };
        let files = (0..).zip(files).map(file).collect::<SqlResult<_>>()?;
        let positions = ["_file_index", "_row_index"].map(|name| Field::new(name, Type::BigInt));
        Ok(reader.table(name, &positions, files))
    }
}

/// Where a column that follows the table's own comes from.
pub(crate) enum Extra {
    Constant(Value),
    Stored(Field),
    RowIndex,
}

pub(crate) struct Reader<'a> {
    folder: &'a Folder,
    pub definition: Definition,
    physical: Vec<Field>,
}

impl<'a> Reader<'a> {
    pub fn new(snapshot: &'a Snapshot) -> SqlResult<Self> {
        protocol::check_readable(snapshot)?;
        let definition = snapshot.definition()?;
        Ok(Self { folder: &snapshot.folder, physical: definition.physical_columns(), definition })
    }

    pub fn file(&self, file: &DataFile, extras: &[Extra]) -> SqlResult<ParquetFile> {
        let add = file.add();
        let path = self.folder.existing_file(&add.path)?;
        let stored = match self.definition.needs_file_schema() {
            true => self.definition.columns_in(&path)?,
            false => self.physical.clone(),
        };
        let mut constants = self.definition.partition_of(&add.partition_values)?;
        let partitions: Vec<usize> = self.definition.partition_indexes().collect();
        let origin = |(index, stored)| match partitions.iter().position(|it| *it == index) {
            Some(constant) => Origin::Constant(constant),
            None => Origin::Stored(stored),
        };
        let own = stored.into_iter().enumerate().map(origin);
        let extras = extras.iter().map(|extra| match extra {
            Extra::Constant(value) => {
                constants.push(value.clone());
                Origin::Constant(constants.len() - 1)
            }
            Extra::Stored(field) => Origin::Stored(field.clone()),
            Extra::RowIndex => Origin::RowIndex,
        });
        let mut read = ParquetFile::new(path.to_string_lossy().into(), own.chain(extras).collect());
        read.constants = constants;
        read.rows = file.rows().and_then(|rows| rows.try_into().ok());
        if let Some(vector) = &add.deletion_vector {
            let rows = vector.rows(self.folder, &add.path)?;
            read.deleted = Some(Arc::new(move |row| rows.contains(row)));
        }
        // Statistics go by physical name, which a file that is read by id may not use.
        if self.definition.mapping_mode() != "id" {
            let file = file.clone();
            read.bounds = Some(Arc::new(move |column| {
                statistics::recorded_bounds(file.statistics(), column)
            }));
        }
        Ok(read)
    }

    pub fn table(&self, name: Vec<String>, extras: &[Field], files: Vec<ParquetFile>) -> Table {
        let columns = [&self.definition.columns, extras].concat();
        Table { name, columns, source: Source::Parquet(files) }
    }
}

impl Definition {
    /// The place of each partition column among the columns, in the columns' order.
    pub fn partition_indexes(&self) -> impl Iterator<Item = usize> {
        let is_partition = |name: &str| self.partition_columns.iter().any(|it| same_name(it, name));
        (0..self.columns.len()).filter(move |index| is_partition(&self.columns[*index].name))
    }

    /// A file's values of those columns.
    pub(crate) fn partition_of(&self, values: &PartitionValues) -> SqlResult<Vec<Value>> {
        let value = |index: usize| {
            let column = &self.columns[index];
            let name = self.physical_name(std::slice::from_ref(&column.name));
            let text = values.iter().find(|(key, _)| same_name(key, &name));
            partition::parse(text.and_then(|(_, text)| text.as_deref()), column)
        };
        self.partition_indexes().map(value).collect()
    }
}
