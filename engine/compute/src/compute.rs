//! What a server has for running code. It outlives a reset, and starts nothing until it is used.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread;

use minilake_core::{ApiError, ApiResult, Code};
use minilake_setup::Spark;
use minilake_warehouse::Workspace;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;

use crate::docker::DockerRunner;
use crate::scheduler::{self, Board};
use crate::subprocess::{Node, Subprocess};
use crate::{Runner, Scheduler, task_token};

pub struct Compute {
    options: Options,
    /// A request may still hold a workspace that a reset has replaced, so each has its own.
    boards: Mutex<Vec<(Weak<Workspace>, Arc<Board>)>>,
    subprocess: Subprocess,
    docker: Arc<DockerRunner>,
}

#[derive(Debug, Clone)]
pub struct Options {
    pub executor: Executor,
    /// Where the server listens.
    pub address: SocketAddr,
    pub data_dir: PathBuf,
    pub enforce_grants: bool,
    /// An existing Spark cluster, such as `spark://host:7077`.
    pub spark_master: Option<String>,
    /// The image of a task's container.
    pub spark_image: String,
    /// The container that the server runs in, where that cannot be told.
    pub own_container: Option<String>,
    /// Takes a listener on which the server is to answer task tokens only.
    pub bridge: UnboundedSender<TcpListener>,
}

/// Which runner runs tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Executor {
    Auto,
    Docker,
    Subprocess,
}

impl Compute {
    pub fn new(options: Options) -> Self {
        let subprocess = Subprocess::new(local_url(options.address), options.spark_master.clone());
        let docker = Arc::new(DockerRunner::new(options.clone()));
        Self { options, boards: Mutex::default(), subprocess, docker }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn scheduler(&self, workspace: &Arc<Workspace>) -> Scheduler {
        let mut boards = self.boards.lock();
        boards.retain(|(owner, _)| owner.strong_count() > 0);
        let own = boards.iter().find(|(owner, _)| owner.as_ptr() == Arc::as_ptr(workspace));
        let board = own.map(|(_, board)| Arc::clone(board)).unwrap_or_else(|| {
            let board = Arc::<Board>::default();
            boards.push((Arc::downgrade(workspace), Arc::clone(&board)));
            board
        });
        Scheduler::new(Arc::clone(workspace), board)
    }

    /// The server, for a process on this machine.
    pub fn local_url(&self) -> String {
        local_url(self.options.address)
    }

    /// The runner for the next task. If it has no Spark, it tells the task what to do.
    pub fn runner(&self) -> &dyn Runner {
        if self.uses_docker() { &*self.docker } else { &self.subprocess }
    }

    fn uses_docker(&self) -> bool {
        self.may_run_here().is_err()
            || (self.options.executor == Executor::Auto && Spark::find().is_err())
    }

    /// Where command contexts and Spark Connect run, which is never in a container.
    pub fn interactive(&self, workspace: &Arc<Workspace>) -> ApiResult<Arc<Node>> {
        self.may_run_here().map(|()| self.subprocess.node(workspace))
    }

    /// For a cluster that stops or restarts. It does not wait, so a transaction may call it.
    pub fn destroy_contexts(&self, workspace: &Arc<Workspace>, cluster_id: &str) {
        self.subprocess.node(workspace).destroy_contexts_of(cluster_id);
    }

    /// Whether a caller can run code on this machine, and so read whatever the server can.
    pub fn runs_callers_code_here(&self) -> bool {
        self.may_run_here().is_ok()
    }

    /// Whoever reaches the port could run code on this machine, so beyond loopback the user says so.
    fn may_run_here(&self) -> ApiResult<()> {
        match self.options.executor {
            Executor::Subprocess => Ok(()),
            Executor::Auto if self.options.address.ip().is_loopback() => Ok(()),
            Executor::Auto => Err(ApiError::new(
                Code::PermissionDenied,
                "The server listens beyond loopback, so it runs code on this machine only with \
                 --job-executor subprocess.",
            )),
            Executor::Docker => Err(ApiError::not_implemented(
                "commands or Spark Connect with --job-executor docker",
            )),
        }
    }

    /// Ends what the last process left open in a stored workspace.
    pub fn recover(&self, workspace: &Workspace) -> ApiResult<()> {
        let now = workspace.clock().now_millis();
        let were_open = workspace.store().write(|tx| scheduler::end_open_runs(tx, now))?;
        if were_open > 0 && self.uses_docker() {
            let docker = Arc::clone(&self.docker);
            let thread = thread::Builder::new().name("sweep".into());
            thread.spawn(move || docker.sweep()).map_err(ApiError::internal)?;
        }
        task_token::revoke_all(workspace)
    }

    /// Ends everything that runs in a workspace, which is being reset or closed.
    pub fn release(&self, workspace: &Arc<Workspace>) {
        self.scheduler(workspace).close();
        self.subprocess.release(workspace);
    }
}

/// Where a client on this machine finds a server that is bound to `address`.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}

fn local_url(address: SocketAddr) -> String {
    format!("http://{}", reachable(address))
}
