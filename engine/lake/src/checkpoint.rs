//! Checkpoints: a whole version in one place, so that no reader replays the log from its start.
//!
//! A checkpoint's rows are the log's actions, so they go through JSON both ways. We read every
//! kind, and write the classic one, which tables of either checkpoint policy allow.

use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_json::{LineDelimitedWriter, ReaderBuilder};
use arrow_schema::{DataType, Field, Schema};
use minilake_values::SqlResult;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use serde_json::json;

use crate::actions::{Entry, decode_path};
use crate::log::Log;
use crate::{Snapshot, error};

type Outcome = Result<(), Box<dyn Error>>;

const BATCH_ROWS: usize = 1024;

pub(crate) fn read(log: &Log, parts: &[PathBuf]) -> SqlResult<Entry> {
    let mut entry = Entry::default();
    let read = |entry: &mut Entry, path: &Path| {
        log.confine(path)?;
        read_part(path, entry).map_err(|cause| error::corrupt_log(path, cause))
    };
    parts.iter().try_for_each(|part| read(&mut entry, part))?;
    for uri in std::mem::take(&mut entry.sidecars) {
        // However it is named, a sidecar lies in this folder.
        let path = PathBuf::from(&*decode_path(&uri));
        read(
            &mut entry,
            &log.folder().join("_sidecars").join(path.file_name().unwrap_or_default()),
        )?;
    }
    Ok(entry)
}

/// Makes no folder, so it leaves nothing behind if the table is dropped meanwhile.
pub(crate) fn write(log: &Path, snapshot: &Snapshot, now: i64, unique: &str) -> Outcome {
    let (version, actions) = (snapshot.version, snapshot.actions(now));
    let schema = Arc::new(schema());
    let mut decoder = ReaderBuilder::new(Arc::clone(&schema)).build_decoder()?;
    let mut writer = ArrowWriter::try_new(Vec::new(), schema, None)?;
    for batch in actions.chunks(BATCH_ROWS) {
        decoder.serialize(batch)?;
        decoder.flush()?.map_or(Ok(()), |rows| writer.write(&rows))?;
    }
    let pointer = json!({"version": version, "size": actions.len()}).to_string();
    let draft = log.join(format!(".{unique}.tmp"));
    for (name, bytes) in [
        (format!("{version:020}.checkpoint.parquet"), writer.into_inner()?),
        ("_last_checkpoint".into(), pointer.into_bytes()),
    ] {
        fs::write(&draft, bytes)?;
        fs::rename(&draft, log.join(name))?;
    }
    Ok(())
}

fn read_part(path: &Path, entry: &mut Entry) -> Outcome {
    if path.extension().is_some_and(|extension| extension == "json") {
        return Ok(entry.read(&fs::read(path)?)?);
    }
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let reader = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path)?, options)?;
    // The `_parsed` fields repeat others, in the table's own types. Those, and what else a writer
    // adds, may be of a type that Arrow cannot spell in JSON, such as a timestamp in a named zone.
    let known = schema();
    let is_wanted = |path: &[String]| {
        path.first().is_some_and(|it| it == "sidecar" || known.column_with_name(it).is_some())
            && !path.get(1).is_some_and(|it| it.ends_with("_parsed"))
    };
    let leaves = reader.parquet_schema().columns().iter().enumerate();
    let wanted = leaves.filter(|(_, leaf)| is_wanted(leaf.path().parts()));
    let mask = ProjectionMask::leaves(reader.parquet_schema(), wanted.map(|(index, _)| index));
    for batch in reader.with_projection(mask).build()? {
        let mut lines = LineDelimitedWriter::new(Vec::new());
        lines.write(&batch?)?;
        lines.finish()?;
        entry.read(&lines.into_inner())?;
    }
    Ok(())
}

fn schema() -> Schema {
    let typed = |ty: DataType| move |name: &str| Field::new(name, ty.clone(), true);
    let [text, int, long, flag] =
        [DataType::Utf8, DataType::Int32, DataType::Int64, DataType::Boolean].map(typed);
    let group = |name: &str, fields: Vec<Field>| Field::new_struct(name, fields, true);
    let list = |name: &str| Field::new_list(name, text("element"), true);
    let map = |name: &str| {
        Field::new_map(
            name,
            "key_value",
            text("key").with_nullable(false),
            text("value"),
            false,
            true,
        )
    };
    let vector = vec![
        text("storageType"),
        text("pathOrInlineDv"),
        int("offset"),
        int("sizeInBytes"),
        long("cardinality"),
    ];
    let file = |name: &str, own: Vec<Field>| {
        let vector = group("deletionVector", vector.clone());
        let shared =
            vec![text("path"), map("partitionValues"), long("size"), flag("dataChange"), vector];
        group(name, [shared, own].concat())
    };
    let metadata = vec![
        text("id"),
        text("name"),
        text("description"),
        group("format", vec![text("provider"), map("options")]),
        text("schemaString"),
        list("partitionColumns"),
        map("configuration"),
        long("createdTime"),
    ];
    let protocol = vec![
        int("minReaderVersion"),
        int("minWriterVersion"),
        list("readerFeatures"),
        list("writerFeatures"),
    ];
    Schema::new(vec![
        group("txn", vec![text("appId"), long("version"), long("lastUpdated")]),
        file("add", vec![long("modificationTime"), map("tags"), text("stats")]),
        file("remove", vec![long("deletionTimestamp"), flag("extendedFileMetadata")]),
        group("metaData", metadata),
        group("protocol", protocol),
        group("domainMetadata", vec![text("domain"), text("configuration"), flag("removed")]),
    ])
}
