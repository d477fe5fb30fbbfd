//! A data file that becomes the rows of the table that it is named after.

mod sheet;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use minilake_catalog::{DEFAULT_CATALOG, DEFAULT_SCHEMA};
use minilake_storage::Address;
use minilake_values::{Field, quote_name, same_name};

use self::sheet::Sheet;
use super::{Session, extension_of, read_text};
use crate::Workspace;

/// Where SQL can reach the file while it is loaded.
const STAGED: &str = "dbfs:/minilake-seed";
/// A value that does not fit its column stops the load. CSV is as spreadsheets write it.
const STRICT: &str = "mode => 'FAILFAST', schemaEvolutionMode => 'none'";
const CSV: &str = "format => 'csv', header => true, escape => '\"', multiLine => true";
/// Delta takes these in a column's name only with column mapping.
const NEED_MAPPING: [char; 10] = [' ', ',', ';', '{', '}', '(', ')', '\n', '\t', '='];
const MISSING_TABLE: &str = "[TABLE_OR_VIEW_NOT_FOUND]";

pub struct Seed {
    file: PathBuf,
    format: Format,
    /// Catalog, schema and table.
    name: [String; 3],
}

#[derive(Clone, Copy)]
enum Format {
    /// With the separator that its ending suggests.
    Csv(char),
    JsonLines,
    JsonArray,
    Parquet,
}

impl Seed {
    /// `None` for a file of another kind. Folders and dots alike part the table's name.
    pub fn new(root: &Path, file: PathBuf) -> Result<Option<Self>, String> {
        let format = match extension_of(&file).as_str() {
            "csv" => Format::Csv(','),
            "tsv" => Format::Csv('\t'),
            "json" | "jsonl" | "ndjson" => Format::JsonLines,
            "parquet" => Format::Parquet,
            _ => return Ok(None),
        };
        let relative = file.strip_prefix(root).unwrap_or(&file);
        let relative = relative.strip_prefix("seeds").unwrap_or(relative).with_extension("");
        let relative = relative.to_string_lossy().to_lowercase();
        let name = match *relative.split(['/', '.']).collect::<Vec<_>>() {
            [table] => [DEFAULT_CATALOG, DEFAULT_SCHEMA, table],
            [schema, table] => [DEFAULT_CATALOG, schema, table],
            [catalog, schema, table] => [catalog, schema, table],
            _ => return Err(format!("{}: name it [catalog.][schema.]table", file.display())),
        };
        Ok(Some(Self { name: name.map(Into::into), file, format }))
    }

    /// Whether a statement that failed so could have meant this seed's table.
    pub fn is_missed_by(&self, failure: &str) -> bool {
        let table = format!("{} cannot be found", quote_name(&self.name[2..]));
        failure.starts_with(MISSING_TABLE) && failure.to_lowercase().contains(&table)
    }

    pub fn load(&self, workspace: &Workspace) -> Result<(), String> {
        let failed = |why: &dyn std::fmt::Display| format!("{}: {why}", self.file.display());
        let storage = workspace.metastore().storage();
        let staged = Address::parse(STAGED).and_then(|address| storage.locate(&address));
        let staged = staged.map_err(|error| failed(&error))?;
        let session = Session::new(workspace);
        let in_table = columns_of(&session, &quote_name(&self.name)).ok();
        let (contents, format) = self.read(in_table.as_deref()).map_err(|why| failed(&why))?;
        storage.write(&staged, &mut contents.as_slice(), true).map_err(|error| failed(&error))?;
        let outcome = self.fill(&session, format, in_table.as_deref());
        fs::remove_file(staged.path()).ok();
        outcome.map_err(|why| failed(&why.replace(STAGED, &self.file.to_string_lossy())))
    }

    /// The file as SQL is to read it.
    fn read(&self, in_table: Option<&[Field]>) -> Result<(Vec<u8>, Format), String> {
        if let Format::Parquet = self.format {
            return Ok((fs::read(&self.file).map_err(|error| error.to_string())?, self.format));
        }
        let text = read_text(&self.file).map_err(|error| error.to_string())?;
        if text.trim().is_empty() {
            return Err("it is empty".into());
        }
        Ok(match self.format {
            Format::Csv(separator) => {
                let sheet = Sheet::read(&text, separator)?;
                sheet.check(in_table.unwrap_or_default())?;
                (sheet.to_csv().into_bytes(), self.format)
            }
            _ if text.trim_start().starts_with('[') => (text.into_bytes(), Format::JsonArray),
            format => (text.into_bytes(), format),
        })
    }

    fn fill(
        &self,
        session: &Session,
        format: Format,
        in_table: Option<&[Field]>,
    ) -> Result<(), String> {
        let table = quote_name(&self.name);
        let in_file = columns_of(session, &format.source(None, ""))?;
        let statement = match in_table {
            Some(in_table) => {
                // The file's own spelling is kept, since JSON's keys are matched by case.
                let typed = |column: &Field| {
                    let found = in_table.iter().find(|it| same_name(&it.name, &column.name));
                    let found = found.map(|it| Field::new(column.name.clone(), it.ty.clone()));
                    found.ok_or_else(|| format!("{table} has no column `{}`", column.name))
                };
                let typed: Vec<Field> = in_file.iter().map(typed).try_collect()?;
                if let Format::JsonLines | Format::JsonArray = format {
                    check_json(session, format, &typed)?;
                }
                let source = format.source(Some(&typed), "");
                format!("INSERT INTO {table} BY NAME SELECT * FROM {source}")
            }
            None => {
                session.run(&format!(
                    "CREATE CATALOG IF NOT EXISTS {}",
                    quote_name(&self.name[..1])
                ))?;
                session
                    .run(&format!("CREATE SCHEMA IF NOT EXISTS {}", quote_name(&self.name[..2])))?;
                let mapping = match in_file.iter().any(|it| it.name.contains(NEED_MAPPING)) {
                    true => "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
                    false => "",
                };
                format!(
                    "CREATE TABLE {table} {mapping} AS SELECT * FROM {}",
                    format.source(None, "")
                )
            }
        };
        session.run(&statement).map(drop)
    }
}

/// Spark passes over a key that no column or field has, however strict its mode.
fn check_json(session: &Session, format: Format, columns: &[Field]) -> Result<(), String> {
    let source = format.source(Some(columns), ", rescuedDataColumn => '_unread'");
    let query = format!("SELECT raise_error(_unread) FROM {source} WHERE _unread IS NOT NULL");
    session.run(&query).map(drop).map_err(|why| {
        let raised = why.strip_prefix("[USER_RAISED_EXCEPTION] ");
        match raised.and_then(|json| json.rsplit_once(",\"_file_path\"")) {
            Some((unread, _)) => format!("{unread:.300}}} fits no column of its table"),
            None => why.clone(),
        }
    })
}

fn columns_of(session: &Session, source: &str) -> Result<Vec<Field>, String> {
    session.run(&format!("SELECT * FROM {source} LIMIT 0")).map(|it| it.columns.to_vec())
}

impl Format {
    /// Text is read as the `columns`' types, so that `007` stays what it is in a `STRING`.
    fn source(self, columns: Option<&[Field]>, more_options: &str) -> String {
        let options = match self {
            Format::Parquet => return format!("parquet.`{STAGED}`"),
            Format::Csv(_) => CSV,
            Format::JsonLines => "format => 'json'",
            Format::JsonArray => "format => 'json', multiLine => true",
        };
        let schema = columns.map(|columns| {
            let mut declared =
                columns.iter().map(|it| format!("{} {}", quote_name(&[&it.name]), it.ty));
            format!(", schema => {}", crate::sql::string_literal(&declared.join(", ")))
        });
        format!(
            "read_files('{STAGED}', {options}, {STRICT}{}{more_options})",
            schema.unwrap_or_default()
        )
    }
}
