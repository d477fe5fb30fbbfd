//! Column mapping: the names and ids that a table's columns have in its files.

use std::collections::HashMap;
use std::path::Path;

use arrow_schema::{DataType, Fields};
use minilake_compiler::FieldId;
use minilake_core::Ids;
use minilake_values::{Field, SqlError, SqlResult, Type, same_name};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::LogicalType;
use parquet::schema::types::Type as ParquetType;
use serde_json::Value as Json;

use crate::{ColumnPath, Definition, error, statistics};

pub(crate) const MODE: &str = "delta.columnMapping.mode";
pub(crate) const MAX_ID: &str = "delta.columnMapping.maxColumnId";
const ID: &str = "delta.columnMapping.id";
const PHYSICAL_NAME: &str = "delta.columnMapping.physicalName";

impl Definition {
    pub(crate) fn mapping_mode(&self) -> String {
        self.properties.get(MODE).map_or("none".into(), |mode| mode.to_lowercase())
    }

    /// The columns as the files name them.
    pub(crate) fn physical_columns(&self) -> Vec<Field> {
        rename(&self.columns, &[], &|path| self.physical_name(path))
    }

    /// The name in the files of the field at the end of `path`.
    pub(crate) fn physical_name(&self, path: &[String]) -> String {
        let mapped = self.entry(path, PHYSICAL_NAME).filter(|_| self.has_column_mapping());
        let logical = path.last().map_or("", String::as_str);
        mapped.and_then(Json::as_str).unwrap_or(logical).to_owned()
    }

    pub(crate) fn physical_path(&self, path: &[String]) -> ColumnPath {
        (1..=path.len()).map(|length| self.physical_name(&path[..length])).collect()
    }

    /// The path of every field, nested ones too.
    pub(crate) fn field_paths(&self) -> Vec<ColumnPath> {
        let paths = std::cell::RefCell::new(Vec::new());
        rename(&self.columns, &[], &|path| {
            paths.borrow_mut().push(path.to_vec());
            String::new()
        });
        paths.into_inner()
    }

    /// Whether a file's own schema decides how to read it.
    pub(crate) fn needs_file_schema(&self) -> bool {
        let has_struct = |column: &Field| column.ty.contains(&|ty| matches!(ty, Type::Struct(_)));
        self.mapping_mode() == "id"
            || self.columns.iter().any(|column| column.ty.contains(&|ty| *ty == Type::Variant))
            || (self.has_column_mapping() && self.columns.iter().any(has_struct))
    }

    /// The columns as they are to be asked of one file.
    pub(crate) fn columns_in(&self, file: &Path) -> SqlResult<Vec<Field>> {
        let footer = statistics::footer(file)?;
        let schema = footer.file_metadata().schema_descr();
        if has_annotated_variant(schema.root_schema()) {
            return Err(SqlError::not_implemented(
                "data files that use Parquet's own VARIANT type",
            ));
        }
        let columns = if self.mapping_mode() == "id" {
            let mut names = HashMap::new();
            collect_names(schema.root_schema(), &mut names);
            if names.is_empty() {
                return Err(error::unreadable_file(
                    file,
                    "the table needs field ids, and it has none",
                ));
            }
            rename(&self.columns, &[], &|path| {
                let id = self.id(path).unwrap_or(-1);
                names.get(&id).cloned().unwrap_or_else(|| format!("no field has id {id}"))
            })
        } else {
            self.physical_columns()
        };
        let actual = parquet_to_arrow_schema(schema, None)
            .map_err(|cause| error::unreadable_file(file, cause))?;
        Ok(anchored(&columns, actual.fields()))
    }

    pub(crate) fn field_id(&self, path: &[String], ty: &Type) -> Option<FieldId> {
        let child = |(step, ty): (&str, &Type)| self.field_id(&extended(path, step), ty);
        let children: Vec<_> = parts(ty).into_iter().filter_map(child).collect();
        let id = self.id(path);
        (self.has_column_mapping() && (id.is_some() || !children.is_empty())).then(|| FieldId {
            name: self.physical_name(path),
            id,
            children,
        })
    }

    /// Gives an id and a physical name to each field that lacks them. Ids follow those of
    /// `earlier`. With `keeps_names`, files exist that hold the fields under their logical names.
    pub(crate) fn assign_mapping(&mut self, earlier: Option<&Self>, keeps_names: bool, ids: &Ids) {
        if !self.has_column_mapping() {
            return;
        }
        let paths = self.field_paths();
        let recorded = [Some(&*self), earlier].into_iter().flatten();
        let recorded = recorded.filter_map(|it| it.properties.get(MAX_ID)?.parse().ok());
        let mut last =
            paths.iter().filter_map(|path| self.id(path)).chain(recorded).max().unwrap_or(0);
        for path in paths {
            let own_name = path.last().filter(|_| keeps_names).cloned();
            let metadata = self.metadata.entry(path).or_default();
            metadata.entry(ID).or_insert_with(|| {
                last = last.saturating_add(1);
                last.into()
            });
            let name = || own_name.unwrap_or_else(|| format!("col-{}", ids.uuid())).into();
            metadata.entry(PHYSICAL_NAME).or_insert_with(name);
        }
        self.properties.insert(MAX_ID.into(), last.to_string());
    }

    fn id(&self, path: &[String]) -> Option<i64> {
        self.entry(path, ID)?.as_i64()
    }

    fn entry(&self, path: &[String], key: &str) -> Option<&Json> {
        self.metadata.get(path)?.get(key)
    }
}

/// Fields with the types that files give them, and at every depth the name that `name_of` gives for their path.
fn rename(
    fields: &[Field],
    parent: &[String],
    name_of: &dyn Fn(&[String]) -> String,
) -> Vec<Field> {
    fn within(ty: &Type, path: &[String], name_of: &dyn Fn(&[String]) -> String) -> Type {
        let step = |step, ty| within(ty, &extended(path, step), name_of);
        match ty {
            Type::Array(element) => Type::array(step("element", element)),
            Type::Map(key, value) => Type::map(step("key", key), step("value", value)),
            Type::Struct(fields) => Type::Struct(rename(fields, path, name_of).into()),
            Type::Variant => {
                Type::Struct(["value", "metadata"].map(|it| Field::new(it, Type::Binary)).into())
            }
            other => other.erased(),
        }
    }
    let field = |field: &Field| {
        let path = extended(parent, &field.name);
        Field::new(name_of(&path), within(&field.ty, &path, name_of))
    };
    fields.iter().map(field).collect()
}

/// DuckDB will not read a struct as one that shares no field with it, which is what dropping
/// fields can lead to. Such a struct gets one of the file's as its last.
fn anchored(wanted: &[Field], actual: &Fields) -> Vec<Field> {
    fn within(wanted: &Type, actual: &DataType) -> Type {
        match (wanted, actual) {
            (Type::Array(element), DataType::List(actual)) => {
                Type::array(within(element, actual.data_type()))
            }
            (Type::Map(key, value), DataType::Map(entries, _)) => match entries.data_type() {
                DataType::Struct(pair) if pair.len() == 2 => {
                    Type::map(within(key, pair[0].data_type()), within(value, pair[1].data_type()))
                }
                _ => wanted.clone(),
            },
            (Type::Struct(wanted), DataType::Struct(actual)) => {
                let mut fields = anchored(wanted, actual);
                if !actual
                    .iter()
                    .any(|it| wanted.iter().any(|field| same_name(&field.name, it.name())))
                {
                    fields.extend(actual.first().map(|it| Field::new(it.name(), Type::String)));
                }
                Type::Struct(fields.into())
            }
            _ => wanted.clone(),
        }
    }
    let field = |field: &Field| match actual.iter().find(|it| same_name(it.name(), &field.name)) {
        Some(actual) => Field::new(&field.name, within(&field.ty, actual.data_type())),
        None => field.clone(),
    };
    wanted.iter().map(field).collect()
}

fn parts(ty: &Type) -> Vec<(&str, &Type)> {
    match ty {
        Type::Array(element) => vec![("element", element)],
        Type::Map(key, value) => vec![("key", key), ("value", value)],
        _ => ty.fields().iter().map(|field| (field.name.as_str(), &field.ty)).collect(),
    }
}

fn extended(path: &[String], step: &str) -> ColumnPath {
    [path, &[step.to_owned()]].concat()
}

/// DuckDB would decode such a group, and not give its two halves.
fn has_annotated_variant(field: &ParquetType) -> bool {
    matches!(field.get_basic_info().logical_type_ref(), Some(LogicalType::Variant(_)))
        || (field.is_group() && field.get_fields().iter().any(|it| has_annotated_variant(it)))
}

fn collect_names(group: &ParquetType, names: &mut HashMap<i64, String>) {
    for field in group.get_fields() {
        if field.get_basic_info().has_id() {
            names.insert(field.get_basic_info().id().into(), field.name().into());
        }
        if field.is_group() {
            collect_names(field, names);
        }
    }
}
