//! The data folder: its lock, its layout, and what may be deleted from it.
//!
//! ```text
//! format                       `minilake` and the version of all that is stored
//! state/current                the name of the persisted workspace
//! state/<name>/workspace.db    its SQLite database; other workspaces keep theirs in memory
//! state/<name>/Workspace/      its notebooks and workspace files
//! state/<name>/drafts/         those that are being uploaded
//! state/snapshots/             the snapshots of persisting runs; others use `snapshots-temporary`
//! storage/<name>/              a workspace's files; DuckDB reaches nothing outside `storage`
//! storage/spill/               DuckDB's overflow from memory
//! ```
//!
//! **Invariant:** only what is named as we or DuckDB name things is ever deleted, and a
//! persisted workspace is deleted only after `state/current` names its successor.
//! `tests/lakehouse/test_data_folder.py` holds both.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use minilake_core::{FORMAT_VERSION, Ids};

pub(crate) const DATABASE: &str = "workspace.db";
const FORMAT: &str = "format";
const PERSISTED: &str = "persisted-";
const TEMPORARY: &str = "temporary-";

/// A data folder that this process alone uses.
pub(crate) struct DataFolder {
    root: PathBuf,
    /// The folders that this run made, outermost first.
    created: Vec<PathBuf>,
    /// The folder itself is locked, so no lock file is left behind, and a kill releases it.
    _lock: File,
}

impl DataFolder {
    /// Creates the folder if need be. Fails with [`ErrorKind::WouldBlock`] if it is in use.
    /// A folder that this version cannot use is left as it was.
    pub fn lock(path: &Path, persist: bool) -> io::Result<Self> {
        check_format(path, persist)?;
        let storage = std::path::absolute(path)?.join("storage");
        let mut created: Vec<PathBuf> =
            storage.ancestors().take_while(|folder| !folder.exists()).map(Into::into).collect();
        created.reverse();
        fs::create_dir_all(&storage)?;
        let root = path.canonicalize()?;
        if root.to_str().is_none() {
            return Err(io::Error::other("its path is not valid UTF-8"));
        }
        created.extend(Some(root.join("state")).filter(|state| !state.exists()));
        let lock = File::open(&root)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ErrorKind::WouldBlock.into(),
            TryLockError::Error(error) => error,
        })?;
        if persist && !root.join(FORMAT).exists() {
            let draft = root.join("storage").join(FORMAT);
            fs::write(&draft, format!("minilake {FORMAT_VERSION}\n"))?;
            fs::rename(draft, root.join(FORMAT))?;
        }
        Ok(Self { root, created, _lock: lock })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn storage(&self) -> PathBuf {
        self.root.join("storage")
    }

    pub fn files_of(&self, name: &WorkspaceName) -> WorkspaceFiles {
        WorkspaceFiles { state: self.state().join(&name.0), storage: self.storage().join(&name.0) }
    }

    /// The workspace that an earlier `--persist` run left.
    pub fn current(&self) -> io::Result<Option<WorkspaceName>> {
        let text = match fs::read_to_string(self.state().join("current")) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(text?),
        };
        match text {
            Some(text) => WorkspaceName::parse(text.trim())
                .filter(WorkspaceName::is_persisted)
                .map(Some)
                .ok_or_else(|| io::Error::other("state/current does not name a workspace")),
            // Starting afresh would have the next start sweep those tables away.
            None if self.holds_persisted_files() => {
                Err(io::Error::other("it holds a persisted workspace, but no state/current"))
            }
            None => Ok(None),
        }
    }

    pub fn set_current(&self, name: &WorkspaceName) -> io::Result<()> {
        let draft = self.files_of(name).state.join("current");
        let mut file = File::create(&draft)?;
        writeln!(file, "{}", name.0)?;
        file.sync_all()?;
        fs::rename(draft, self.state().join("current"))
    }

    /// Deletes the workspaces that `is_stale` picks, and what DuckDB spilled. No query may run.
    pub fn sweep(&self, is_stale: impl Fn(&WorkspaceName) -> bool) {
        for name in self.workspaces().filter(is_stale) {
            self.files_of(&name).delete();
        }
        let spill = self.storage().join("spill");
        for file in fs::read_dir(&spill).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with("duckdb_temp_") {
                fs::remove_file(file.path()).ok();
            }
        }
        fs::remove_dir(spill).ok();
    }

    /// Removes the folders that this run made, if they are empty.
    pub fn tidy(&self) {
        for folder in self.created.iter().rev() {
            fs::remove_dir(folder).ok();
        }
    }

    pub fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    pub fn snapshots(&self, persist: bool) -> PathBuf {
        self.state().join(if persist { "snapshots" } else { "snapshots-temporary" })
    }

    fn holds_persisted_files(&self) -> bool {
        let has_files = |name: &WorkspaceName| {
            fs::read_dir(self.files_of(name).storage).is_ok_and(|mut files| files.next().is_some())
        };
        self.workspaces().any(|name| name.is_persisted() && has_files(&name))
    }

    fn workspaces(&self) -> impl Iterator<Item = WorkspaceName> {
        let folders = [self.state(), self.storage()].into_iter().flat_map(fs::read_dir);
        let entries = folders.flatten().flatten();
        entries.filter_map(|entry| WorkspaceName::parse(entry.file_name().to_str()?))
    }
}

/// A run that does not persist leaves nothing behind, so it may share a folder with other files.
fn check_format(root: &Path, persist: bool) -> io::Result<()> {
    let text = fs::read_to_string(root.join(FORMAT)).unwrap_or_default();
    let refusal = match text.trim().strip_prefix("minilake ") {
        Some(version) if version == FORMAT_VERSION.to_string() => None,
        Some(version) => Some(format!(
            "it has format {version:.20}, and this version reads format {FORMAT_VERSION}"
        )),
        None if !persist => None,
        None => foreign_entry(root).map(|name| {
            format!(
                "it holds {name}, which minilake did not make; --persist needs a folder of its own"
            )
        }),
    };
    refusal.map_or(Ok(()), |why| Err(io::Error::other(why)))
}

/// Something in a folder without a format that no run of ours can have left there.
fn foreign_entry(root: &Path) -> Option<String> {
    let ours: [(&str, &[&str]); 3] = [
        ("", &["state", "storage", "lost+found"]),
        ("state/", &["current", "snapshots", "snapshots-temporary", "tls"]),
        ("storage/", &[FORMAT, "spill"]),
    ];
    ours.into_iter().find_map(|(folder, names)| {
        let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
        let mut found = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let foreign = found.find(|name| {
            !name.starts_with('.')
                && !names.contains(&name.as_str())
                && WorkspaceName::parse(name).is_none()
        });
        foreign.map(|name| format!("{folder}{name}"))
    })
}

/// `persisted-` or `temporary-` and sixteen hexadecimal digits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct WorkspaceName(String);

impl WorkspaceName {
    pub fn generate(persist: bool) -> Self {
        let prefix = if persist { PERSISTED } else { TEMPORARY };
        Self(format!("{prefix}{}", Ids::default().hex16()))
    }

    pub fn is_persisted(&self) -> bool {
        self.0.starts_with(PERSISTED)
    }

    fn parse(text: &str) -> Option<Self> {
        let id = text.strip_prefix(PERSISTED).or_else(|| text.strip_prefix(TEMPORARY))?;
        (id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| Self(text.to_owned()))
    }
}

/// Where one workspace lives.
pub(crate) struct WorkspaceFiles {
    pub state: PathBuf,
    pub storage: PathBuf,
}

impl WorkspaceFiles {
    pub fn database(&self) -> PathBuf {
        self.state.join(DATABASE)
    }

    pub fn tree(&self) -> PathBuf {
        self.state.join("Workspace")
    }

    /// What cannot be deleted now is swept at the next start.
    pub fn delete(&self) {
        for folder in [&self.storage, &self.state] {
            fs::remove_dir_all(folder).ok();
        }
    }
}
