//! What a server process owns: the data folder, DuckDB, and the workspace of the moment.
//!
//! A reset swaps in a fresh workspace and deletes the old one in the background, so it is quick
//! however much there was, and a request that is under way ends in the workspace it began in.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use minilake_core::{ApiError, ApiResult, Ids, Store};
use minilake_identity::principals;
use minilake_storage::{AllowedPaths, Storage};
use parking_lot::Mutex;

use crate::data_folder::{DataFolder, WorkspaceFiles, WorkspaceName};
use crate::lazy_engine::LazyEngine;
use crate::snapshots::copy_workspace;
use crate::{Dialect, Snapshot, Snapshots, Workspace};

/// Where `--persist` keeps its state when no folder is given.
const DEFAULT_PERSISTENT_FOLDER: &str = "minilake-data";

/// A file in the state of a workspace that `--init` has begun to fill. The next start discards it.
const UNFINISHED: &str = "unfinished";

type Prepare<'a> = &'a dyn Fn(&Arc<Workspace>) -> ApiResult<()>;
type AnyError = Box<dyn std::error::Error + Send + Sync>;

pub struct Instance {
    current: Mutex<(WorkspaceName, Arc<Workspace>)>,
    /// Held by a reset and by a save, so that requests need not wait for either.
    replacing: Mutex<()>,
    host: Host,
    is_new: bool,
}

pub struct Settings {
    pub data_dir: Option<PathBuf>,
    /// Without it the workspace starts empty and is removed by [`Instance::close`]; what a
    /// persisting run stored in the same folder is left alone.
    pub persist: bool,
    /// Local folders that the workspace may use besides, from [`AllowedPaths::folder`].
    pub allowed: Vec<PathBuf>,
    pub dialect: Dialect,
    /// DuckDB's, in bytes.
    pub memory_limit: u64,
    /// Whether a new workspace counts as stored only after [`Instance::finish_filling`].
    pub will_be_filled: bool,
}

/// Why the server cannot start, in one line.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the data folder {0} is in use by another minilake")]
    Locked(PathBuf),
    #[error("cannot use the data folder {0}: {1}")]
    Unusable(PathBuf, AnyError),
}

impl Instance {
    pub fn open(settings: Settings) -> Result<Self, OpenError> {
        let persist = settings.persist;
        let path = match &settings.data_dir {
            Some(path) => path.to_owned(),
            None if persist => DEFAULT_PERSISTENT_FOLDER.into(),
            None => std::env::temp_dir().join(format!("minilake-{}", Ids::default().hex16())),
        };
        let folder = DataFolder::lock(&path, persist).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => OpenError::Locked(path.clone()),
            _ => OpenError::Unusable(path.clone(), error.into()),
        })?;
        Self::start(folder, settings).map_err(|error| OpenError::Unusable(path, error))
    }

    /// The workspace for one request.
    pub fn workspace(&self) -> Arc<Workspace> {
        Arc::clone(&self.current.lock().1)
    }

    pub fn data_dir(&self) -> &Path {
        self.host.folder.root()
    }

    pub fn snapshots(&self) -> &Snapshots {
        &self.host.snapshots
    }

    /// Whether the workspace was made by this start, and not stored by an earlier one.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    pub fn finish_filling(&self) {
        let name = self.current.lock().0.clone();
        fs::remove_file(self.host.folder.files_of(&name).state.join(UNFINISHED)).ok();
    }

    pub fn save(&self, snapshot: &str) -> ApiResult<Snapshot> {
        let _no_reset = self.replacing.lock();
        let (name, workspace) = self.current.lock().clone();
        self.snapshots().save(snapshot, workspace.store(), &self.host.folder.files_of(&name))
    }

    /// Replaces the workspace with an empty one or with a snapshot, and cancels the statements of
    /// the old one; or fails and has changed nothing. `prepare` sees the new one before any request
    /// does, and `retire` the old one before its files go.
    pub fn reset(
        &self,
        snapshot: Option<&str>,
        prepare: Prepare,
        retire: impl FnOnce(&Arc<Workspace>),
    ) -> ApiResult<()> {
        let _alone = self.replacing.lock();
        let source = snapshot.map(|name| self.snapshots().open(name)).transpose()?;
        let source = source.as_ref().map(|(files, _)| files);
        let fresh =
            self.host.create_workspace(source, prepare, false).map_err(ApiError::internal)?;
        let (name, old) = std::mem::replace(&mut *self.current.lock(), fresh);
        old.cancel_statements();
        retire(&old);
        let files = self.host.folder.files_of(&name);
        let delete = move || {
            old.statements().wait_until_idle();
            // A request that is under way needs the files, and could make more.
            let unused = old.watch();
            drop(old);
            unused.recv().ok();
            files.delete();
        };
        thread::Builder::new().name("reset".into()).spawn(delete).map_err(ApiError::internal)?;
        Ok(())
    }

    /// Stops every statement and removes all that is not to persist.
    pub fn close(&self) {
        let (name, workspace) = self.current.lock().clone();
        workspace.cancel_statements();
        workspace.statements().wait_until_idle();
        self.host.engine.close();
        self.host.sweep(self.host.persist.then_some(&name));
        self.host.folder.tidy();
    }

    fn start(folder: DataFolder, settings: Settings) -> Result<Self, AnyError> {
        let Settings { persist, allowed, dialect, memory_limit, will_be_filled, .. } = settings;
        let engine = LazyEngine::new(folder.storage(), allowed.clone(), memory_limit);
        let allowed = AllowedPaths { folders: allowed, except: folder.state() };
        let snapshots = Snapshots::new(folder.snapshots(persist));
        let host = Host { folder, persist, allowed, engine, dialect, snapshots };
        let is_whole = |name: &_| !host.folder.files_of(name).state.join(UNFINISHED).exists();
        let stored = if persist { host.folder.current()?.filter(is_whole) } else { None };
        let is_new = stored.is_none();
        let current = match stored {
            Some(name) => host.reopen_workspace(name)?,
            None => host.create_workspace(None, &|_| Ok(()), will_be_filled)?,
        };
        host.sweep(Some(&current.0));
        Ok(Self { current: Mutex::new(current), replacing: Mutex::default(), host, is_new })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.close();
    }
}

/// What outlives a reset.
struct Host {
    folder: DataFolder,
    persist: bool,
    allowed: AllowedPaths,
    engine: Arc<LazyEngine>,
    dialect: Dialect,
    snapshots: Snapshots,
}

impl Drop for Host {
    /// For a start that fails half way.
    fn drop(&mut self) {
        self.engine.close();
        self.folder.tidy();
    }
}

impl Host {
    fn create_workspace(
        &self,
        snapshot: Option<&WorkspaceFiles>,
        prepare: Prepare,
        is_unfinished: bool,
    ) -> Result<(WorkspaceName, Arc<Workspace>), AnyError> {
        let name = WorkspaceName::generate(self.persist);
        let made = self.build(&name, snapshot, prepare, is_unfinished);
        let workspace = made.inspect_err(|_| self.folder.files_of(&name).delete())?;
        Ok((name, workspace))
    }

    /// Nothing can fail once `state/current` names the workspace.
    fn build(
        &self,
        name: &WorkspaceName,
        snapshot: Option<&WorkspaceFiles>,
        prepare: Prepare,
        is_unfinished: bool,
    ) -> Result<Arc<Workspace>, AnyError> {
        let files = self.folder.files_of(name);
        let store = if self.persist {
            fs::create_dir_all(&files.state)?;
            Store::create(&files.database())?
        } else {
            Store::in_memory()?
        };
        if let Some(snapshot) = snapshot {
            store.load(&snapshot.database())?;
            copy_workspace(snapshot, &files)?;
        }
        let workspace = self.assemble(store, &files);
        workspace.store().write(principals::create_built_ins)?;
        match snapshot {
            Some(_) => workspace.metastore().sweep_orphans()?,
            None => workspace.metastore().create_default_catalogs()?,
        }
        fs::create_dir_all(&files.storage)?;
        prepare(&workspace)?;
        if self.persist {
            if is_unfinished {
                fs::write(files.state.join(UNFINISHED), "")?;
            }
            self.folder.set_current(name)?;
        }
        Ok(workspace)
    }

    fn reopen_workspace(
        &self,
        name: WorkspaceName,
    ) -> Result<(WorkspaceName, Arc<Workspace>), AnyError> {
        let files = self.folder.files_of(&name);
        let database = files.database();
        let store = Store::open(&database)
            .map_err(|error| io::Error::other(format!("{}: {error}", database.display())))?;
        let workspace = self.assemble(store, &files);
        workspace.store().write(principals::create_built_ins)?;
        workspace.metastore().sweep_orphans()?;
        Ok((name, workspace))
    }

    fn assemble(&self, store: Store, files: &WorkspaceFiles) -> Arc<Workspace> {
        let storage = Storage::new(files.storage.clone(), files.tree(), self.allowed.clone());
        Arc::new(Workspace::new(store, storage, Arc::clone(&self.engine), self.dialect))
    }

    /// A run that does not persist never touches a persisted workspace.
    fn sweep(&self, keep: Option<&WorkspaceName>) {
        self.folder.sweep(|name| Some(name) != keep && (self.persist || !name.is_persisted()));
        if !self.persist {
            self.snapshots.delete_all();
        }
    }
}
