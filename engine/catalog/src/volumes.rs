//! Volumes, and the paths under `/Volumes` that lead into them.
//!
//! A managed volume's folder is named by its id, is made before its row and deleted after it. An
//! external volume's files are never deleted.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use minilake_core::{Page, PageRequest, Resource, Tx};
use minilake_storage::{Address, Location, Storage, StorageError};
use minilake_syntax::ast::Edits;
use minilake_values::SqlError;
use serde::{Deserialize, Serialize};

use crate::{
    CatalogError, CatalogResult, Changes, Kind, Metastore, Namespace, NewNamespace, Right,
    SchemaName, TableName, Tags, VersionRecord, schemas,
};

#[derive(Debug, Clone)]
pub struct Volume {
    pub id: String,
    pub name: TableName,
    pub comment: Option<String>,
    pub audit: crate::Audit,
    pub tags: Tags,
    pub is_external: bool,
    pub storage_location: String,
}

#[derive(Debug, Clone, Default)]
pub struct NewVolume {
    pub comment: Option<String>,
    /// Makes the volume external.
    pub location: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct VolumeRecord {
    schema_id: String,
    pub namespace: Namespace,
    pub external_location: Option<String>,
}

impl Metastore {
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// The file or folder that a user's path or URL means. It need not exist.
    pub fn locate(&self, text: &str) -> CatalogResult<Location> {
        self.require_on_path(text, "READ_VOLUME")?;
        let address = Address::parse(text)?;
        let Some([catalog, schema, volume]) = address.volume() else {
            return Ok(self.storage.locate(&address)?);
        };
        let name = SchemaName::new(catalog, schema).table(volume);
        let folder = self.folder_of(&self.store.read(|tx| find(tx, &name))?)?;
        Ok(self.storage.locate_in_volume(&address, &folder)?)
    }

    pub fn create_volume(&self, name: &TableName, new: NewVolume) -> CatalogResult<Volume> {
        let NewVolume { comment, location } = new;
        name.table.check(Kind::Volume)?;
        name.schema.catalog.require_unity_catalog("Volumes")?;
        location.iter().try_for_each(|url| self.require_on_url(url, "CREATE_EXTERNAL_VOLUME"))?;
        let location = location.map(|text| self.locate_external(&text)).transpose()?;
        let new = NewNamespace { comment, ..NewNamespace::default() };
        self.store.write(|tx| {
            let record = VolumeRecord {
                schema_id: schemas::find(tx, &name.schema)?.id().into(),
                namespace: self.new_namespace(name.table.clone(), new),
                external_location: location.as_ref().map(|location| location.url().into()),
            };
            check_free(tx, &name.schema, &record)?;
            match &location {
                Some(location) => {
                    self.check_outside_volumes(tx, location)?;
                    self.check_outside_tables(tx, location, None)?;
                    location.create_folder()?;
                }
                None => fs::create_dir_all(self.managed_folder(&record))
                    .map_err(|cause| StorageError::Io(name.to_string(), cause))?,
            }
            tx.insert(&record)?;
            Ok(self.describe_volume(&name.schema, record))
        })
    }

    pub fn volume(&self, name: &TableName) -> CatalogResult<Volume> {
        self.require(Kind::Volume, &name.parts(), Right::See)?;
        self.store.read(|tx| Ok(self.describe_volume(&name.schema, find(tx, name)?)))
    }

    pub fn volumes(&self, schema: &SchemaName, page: &PageRequest) -> CatalogResult<Page<Volume>> {
        self.require(Kind::Schema, &schema.parts(), Right::See)?;
        self.store.read(|tx| {
            let page = tx.page(Some(schemas::find_to_read(tx, schema)?.id()), page)?;
            let page = page.map(|record| self.describe_volume(schema, record));
            self.visible(tx, Kind::Volume, page, |it| it.name.parts())
        })
    }

    pub fn update_volume(&self, name: &TableName, changes: Changes) -> CatalogResult<Volume> {
        self.store.write(|tx| {
            let mut record = find(tx, name)?;
            record.namespace.apply(tx, Kind::Volume, changes, self.stamp())?;
            if record.namespace.name != name.table {
                check_free(tx, &name.schema, &record)?;
            }
            tx.update(&record)?;
            Ok(self.describe_volume(&name.schema, record))
        })
    }

    pub fn tag_volume(&self, name: &TableName, edits: &Edits) -> CatalogResult<()> {
        self.store.write(|tx| {
            let mut record = find(tx, name)?;
            record.namespace.edit_tags(edits)?;
            Ok(tx.update(&record)?)
        })
    }

    pub fn delete_volume(&self, name: &TableName) -> CatalogResult<()> {
        self.store.write(|tx| CatalogResult::Ok(tx.delete(&find(tx, name)?)?))?;
        self.sweep_volumes()
    }

    /// Deletes the folders of managed volumes and of model versions that no row names.
    pub(crate) fn sweep_volumes(&self) -> CatalogResult<()> {
        // Listed first: a folder is made inside the transaction that inserts its row.
        let folders = fs::read_dir(self.storage.managed_volumes()).into_iter().flatten().flatten();
        let folders: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
        let volumes = self.store.read(|tx| tx.all::<VolumeRecord>())?;
        let versions = self.store.read(|tx| tx.all::<VersionRecord>())?;
        let mut live: HashSet<_> = volumes.iter().map(|it| self.managed_folder(it)).collect();
        live.extend(versions.iter().map(|it| self.version_folder(it)));
        for folder in folders.iter().filter(|folder| !live.contains(*folder)) {
            // What cannot be deleted now is left to the next sweep.
            fs::remove_dir_all(folder).ok();
        }
        Ok(())
    }

    /// Git and CI caches keep no empty folder, so a data folder that went through one lacks them.
    pub(crate) fn remake_empty_volumes(&self) -> CatalogResult<()> {
        let volumes = self.store.read(|tx| tx.all::<VolumeRecord>())?;
        for volume in volumes.iter().filter(|it| it.external_location.is_none()) {
            // If it cannot be made, the first use of the volume says why.
            fs::create_dir_all(self.managed_folder(volume)).ok();
        }
        Ok(())
    }

    /// Unity Catalog lets no two securables share a file.
    pub(crate) fn check_outside_volumes(&self, tx: &Tx, location: &Location) -> CatalogResult<()> {
        for volume in tx.all::<VolumeRecord>()? {
            let theirs = volume.external_location.and_then(|url| self.locate_external(&url).ok());
            if theirs.is_some_and(|theirs| theirs.overlaps(location)) {
                return Err(overlap(location, &format!("the volume '{}'", volume.namespace.name)));
            }
        }
        Ok(())
    }

    fn locate_external(&self, text: &str) -> CatalogResult<Location> {
        let location = self.storage.locate(&Address::parse(text)?)?;
        if location.url().starts_with("dbfs:") {
            let message = format!("An external volume cannot be on DBFS, as '{text}' is.");
            return Err(CatalogError::Invalid(message));
        }
        if self.storage.is_managed(&location) {
            return Err(overlap(&location, "managed storage"));
        }
        Ok(location)
    }

    fn folder_of(&self, record: &VolumeRecord) -> CatalogResult<PathBuf> {
        Ok(match &record.external_location {
            Some(url) => self.locate_external(url)?.path().into(),
            None => self.managed_folder(record),
        })
    }

    fn managed_folder(&self, record: &VolumeRecord) -> PathBuf {
        self.storage.managed_volumes().join(record.id())
    }

    fn describe_volume(&self, schema: &SchemaName, record: VolumeRecord) -> Volume {
        let managed = self.managed_folder(&record).display().to_string();
        let Namespace { id, name, comment, audit, tags, .. } = record.namespace;
        Volume {
            id,
            name: schema.table(name.as_str()),
            comment,
            audit,
            tags,
            is_external: record.external_location.is_some(),
            storage_location: record.external_location.unwrap_or(managed),
        }
    }
}

pub(crate) fn find(tx: &Tx, name: &TableName) -> CatalogResult<VolumeRecord> {
    let schema = schemas::find_to_read(tx, &name.schema)?;
    let missing = || CatalogError::Missing(Kind::Volume, name.parts());
    tx.find(Some(schema.id()), name.table.as_str())?.ok_or_else(missing)
}

fn check_free(tx: &Tx, schema: &SchemaName, record: &VolumeRecord) -> CatalogResult<()> {
    let name = record.namespace.name.as_str();
    match tx.find::<VolumeRecord>(record.parent(), name)? {
        Some(_) => Err(CatalogError::Exists(Kind::Volume, schema.table(name).parts())),
        None => Ok(()),
    }
}

pub(crate) fn overlap(location: &Location, other: &str) -> CatalogError {
    let message = format!("Input path url '{}' overlaps with {other}.", location.url());
    SqlError::new("INVALID_PARAMETER_VALUE.LOCATION_OVERLAP", message).into()
}

impl Resource for VolumeRecord {
    const KIND: &'static str = "volume";

    fn id(&self) -> &str {
        &self.namespace.id
    }

    fn parent(&self) -> Option<&str> {
        Some(&self.schema_id)
    }

    fn name(&self) -> Option<&str> {
        Some(self.namespace.name.as_str())
    }
}
