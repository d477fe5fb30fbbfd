//! Maps addresses to folders, and keeps them inside the permitted ones.
//!
//! ```text
//! tables/<id>/                 a managed table
//! volumes/<id>/                a managed volume, or a version of a model
//! dbfs/                        dbfs:/
//! cloud/<scheme>/<bucket>/     s3://, abfss://, gs://
//! scratch/                     uploads under way, and the working files of statements
//! ```
//!
//! Workspace files lie elsewhere, out of DuckDB's reach, and only `/Workspace` leads to them.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use crate::address::{Root, names_in};
use crate::location::{WORKSPACE_URL, is_workspace_url};
use crate::{Address, Location, StorageError, StorageResult};

const TABLES: &str = "tables";
const VOLUMES: &str = "volumes";
const DBFS: &str = "dbfs";
const CLOUD: &str = "cloud";
const SCRATCH: &str = "scratch";

/// A path without a scheme that starts with one of these is DBFS, unless it is an allowed path.
const DBFS_FOLDERS: [&str; 2] = ["mnt", "FileStore"];

/// The files of one workspace.
#[derive(Debug, Clone)]
pub struct Storage {
    root: PathBuf,
    workspace_files: PathBuf,
    allowed: AllowedPaths,
}

/// The local folders that the user has opened to the workspace.
#[derive(Debug, Clone)]
pub struct AllowedPaths {
    /// Free of symbolic links.
    pub folders: Vec<PathBuf>,
    /// The server's own state, which stays closed even inside an allowed folder.
    pub except: PathBuf,
}

impl Storage {
    /// Both folders are absolute, and free of symbolic links.
    pub fn new(root: PathBuf, workspace_files: PathBuf, allowed: AllowedPaths) -> Self {
        Self { root, workspace_files, allowed }
    }

    /// The folder that stands for `/Workspace`.
    pub fn workspace_files(&self) -> &Path {
        &self.workspace_files
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn allowed_folders(&self) -> &[PathBuf] {
        &self.allowed.folders
    }

    /// Any address but a volume's, which only the catalog can find.
    pub fn locate(&self, address: &Address) -> StorageResult<Location> {
        let names = &address.names;
        let local = |url| self.descend(url, "/".into(), names);
        let dbfs = || self.descend("dbfs:", self.root.join(DBFS), names);
        match address.root {
            Root::Volume(name) => {
                let path = format!("/Volumes/{}", name.join("/"));
                Err(StorageError::invalid(&path, "it is in a volume"))
            }
            Root::Dbfs => dbfs(),
            Root::Cloud { scheme, folder, bucket } => {
                let path = self.root.join(CLOUD).join(folder).join(bucket);
                self.descend(&format!("{scheme}://{bucket}"), path, names)
            }
            Root::Local | Root::Bare if names.first() == Some(&"Workspace") => {
                self.descend(WORKSPACE_URL, self.workspace_files.clone(), &names[1..])
            }
            Root::Local => local("file:"),
            Root::Bare if names.first().is_some_and(|name| DBFS_FOLDERS.contains(name)) => {
                local("file:").or_else(|_| dbfs())
            }
            Root::Bare => local("file:"),
        }
    }

    /// An address under `/Volumes`, given the volume's folder.
    pub fn locate_in_volume(&self, address: &Address, folder: &Path) -> StorageResult<Location> {
        let volume = address.volume().unwrap_or_default().join("/");
        self.descend(&format!("dbfs:/Volumes/{volume}"), folder.into(), &address.names)
    }

    /// A path in a folder of the server's own, which users know as `url`.
    pub fn locate_below(
        &self,
        url: &str,
        folder: PathBuf,
        relative: &str,
    ) -> StorageResult<Location> {
        self.join(&Location { url: url.into(), path: folder }, relative)
    }

    /// `<scheme>/<bucket>/<path>` of a location in a cloud, the same for each spelling of its URL.
    pub fn cloud_folder(&self, location: &Location) -> Option<String> {
        Some(location.path.strip_prefix(self.root.join(CLOUD)).ok()?.to_str()?.into())
    }

    /// `relative` may have several names.
    pub fn join(&self, folder: &Location, relative: &str) -> StorageResult<Location> {
        let names = names_in(relative).map_err(|why| StorageError::invalid(relative, why))?;
        self.descend(&folder.url, folder.path.clone(), &names)
    }

    /// Whether an absolute path that a file names, as a Delta log may, is a permitted one.
    pub fn admits(&self, path: &Path) -> bool {
        real_path(path).is_some_and(|path| self.contains(&path))
    }

    /// Whether DuckDB, which takes a location for a pattern, could match the server's own state.
    pub fn could_match_state(&self, pattern: &Location) -> bool {
        let state = &self.allowed.except;
        let names: Vec<_> = pattern.path.iter().map(|name| name.to_string_lossy()).collect();
        let fixed = names.iter().take_while(|name| !name.contains(['*', '?', '[']));
        let fixed: PathBuf = fixed.map(|name| name.to_string()).collect();
        let is_deep = names.len() > state.iter().count() || names.iter().any(|name| name == "**");
        is_deep
            && state.starts_with(fixed)
            && !pattern.path.starts_with(&self.root)
            && !pattern.is_workspace_file()
    }

    /// Whether it is, holds or lies in the storage that the server manages.
    pub fn is_managed(&self, location: &Location) -> bool {
        location.is_workspace_file()
            || [TABLES, VOLUMES, SCRATCH].iter().any(|name| {
                let folder = self.root.join(name);
                location.path.starts_with(&folder) || folder.starts_with(&location.path)
            })
    }

    pub fn managed_tables(&self) -> PathBuf {
        self.root.join(TABLES)
    }

    pub fn managed_volumes(&self) -> PathBuf {
        self.root.join(VOLUMES)
    }

    /// A new folder that DuckDB may use too. It is deleted when dropped.
    pub fn scratch(&self) -> StorageResult<TempDir> {
        let parent = self.root.join(SCRATCH);
        let made = fs::create_dir_all(&parent).and_then(|()| tempfile::tempdir_in(&parent));
        made.map_err(|cause| StorageError::Io(parent.display().to_string(), cause))
    }

    /// Deletes what a killed server left half done. Nothing else may be running.
    pub fn sweep_scratch(&self) {
        fs::remove_dir_all(self.root.join(SCRATCH)).ok();
    }

    pub(crate) fn descend(
        &self,
        url: &str,
        mut path: PathBuf,
        names: &[&str],
    ) -> StorageResult<Location> {
        path.extend(names);
        let url = match names {
            [] if url.ends_with(':') => format!("{url}/"),
            [] => url.to_owned(),
            _ => format!("{}/{}", url.trim_end_matches('/'), names.join("/")),
        };
        let is_permitted = |real: &PathBuf| match is_workspace_url(&url) {
            true => real.starts_with(&self.workspace_files),
            false => self.contains(real),
        };
        match real_path(&path).filter(is_permitted) {
            Some(path) => Ok(Location { url, path }),
            None => Err(StorageError::Forbidden(url)),
        }
    }

    fn contains(&self, real: &Path) -> bool {
        let AllowedPaths { folders, except } = &self.allowed;
        real.starts_with(&self.root)
            || folders.iter().any(|folder| real.starts_with(folder)) && !real.starts_with(except)
    }
}

impl AllowedPaths {
    /// A folder from the command line, in the form that [`AllowedPaths::folders`] holds.
    pub fn folder(path: &Path) -> io::Result<PathBuf> {
        match path.canonicalize()? {
            real if !real.is_dir() => Err(io::ErrorKind::NotADirectory.into()),
            real if real.to_str().is_none() => Err(io::Error::other("it is not valid UTF-8")),
            real => Ok(real),
        }
    }
}

/// The path with its links followed, as far as it exists. A link to nothing has no such path,
/// since writing through it could create a file anywhere.
fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut real = existing.canonicalize().ok()?;
    for part in path.strip_prefix(existing).ok()?.components() {
        let Component::Normal(name) = part else { return None };
        real.push(name);
    }
    Some(real)
}
