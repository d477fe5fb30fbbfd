//! A workspace: everything that a reset forgets. Nothing is global.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use minilake_assets::{Secrets, Tree};
use minilake_catalog::Metastore;
use minilake_core::{Clock, Ids, Store};
use minilake_lake::Lake;
use minilake_storage::Storage;
use parking_lot::Mutex;

use crate::lazy_engine::LazyEngine;
use crate::sql::{Executor, SecretReads};
use crate::{Dialect, Statements, Warehouses};

pub struct Workspace {
    store: Arc<Store>,
    clock: Clock,
    ids: Ids,
    metastore: Arc<Metastore>,
    statements: Statements,
    tree: Tree,
    secrets: Arc<Secrets>,
    /// Last, so that they are dropped after all else.
    watchers: Mutex<Vec<Sender<()>>>,
}

impl Workspace {
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn ids(&self) -> &Ids {
        &self.ids
    }

    pub fn metastore(&self) -> &Metastore {
        &self.metastore
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn warehouses(&self) -> Warehouses<'_> {
        Warehouses::new(self)
    }

    pub fn statements(&self) -> &Statements {
        &self.statements
    }

    /// Cancels every statement, now and from now on, which wakes the requests that wait for one.
    pub fn cancel_statements(&self) {
        self.statements.close();
    }

    /// Disconnects once nothing holds the workspace any more.
    pub(crate) fn watch(&self) -> Receiver<()> {
        let (sender, receiver) = mpsc::channel();
        self.watchers.lock().push(sender);
        receiver
    }

    pub(crate) fn new(
        store: Store,
        storage: Storage,
        engine: Arc<LazyEngine>,
        dialect: Dialect,
    ) -> Self {
        let (store, clock, ids) = (Arc::new(store), Clock::default(), Ids::default());
        let root = storage.workspace_files().into();
        let tree = Tree::new(Arc::clone(&store), root, clock.clone(), ids.clone());
        let secrets = Arc::new(Secrets::new(Arc::clone(&store), clock.clone(), ids.clone()));
        let lake = Lake::new(storage.clone(), clock.clone(), ids.clone());
        let metastore =
            Metastore::new(Arc::clone(&store), lake, storage, clock.clone(), ids.clone());
        let metastore = Arc::new(metastore);
        let executor = Executor {
            metastore: Arc::clone(&metastore),
            engine,
            clock: clock.clone(),
            dialect,
            secrets: SecretReads::new(Arc::clone(&secrets)),
        };
        let statements = Statements::new(executor, ids.clone());
        Self { store, clock, ids, metastore, statements, tree, secrets, watchers: Mutex::default() }
    }
}
