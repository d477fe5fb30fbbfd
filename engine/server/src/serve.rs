//! Starts the server, and stops it within a few seconds of a signal whatever its clients do.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use minilake_compute::{Compute, reachable};
use minilake_mcp::Mcp;
use minilake_services::{Api, ClusterDelays};
use minilake_warehouse::{Dialect, Instance, Settings, initialise};
use rustix::process::Signal;
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{self, SignalKind, signal};
use tokio::sync::{mpsc, watch};

use crate::app::{self, App};
use crate::cli::{DEFAULT_PORT, Options};
use crate::listen::Acceptor;
use crate::log::{self, Lines};
use crate::retired;
use crate::tls::Certificate;

/// The SQL compiler recurses over a statement's tree. Untouched stack pages cost no memory.
const STACK_SIZE: usize = 64 << 20;
/// How long open connections, and then running handlers, get to finish after a signal.
const DRAIN_TIME: Duration = Duration::from_secs(2);

const INIT_SNAPSHOT: &str = "init";

/// Serves until SIGINT or SIGTERM. An error is one line for the user.
pub fn run(options: Options) -> Result<(), String> {
    let server = Server::start(options, Lines::All)?;
    let (banner, warning) = (server.banner(), server.warning());
    let serve = async |mut signals: StopSignals| {
        // The server runs without a stdout too.
        let _ = io::stdout().write_all(banner.as_bytes());
        let _ = io::stderr().write_all(warning.unwrap_or_default().as_bytes());
        signals.next().await
    };
    server.serve_while(serve).map(drop)
}

/// A server that has its ports and its workspace, and has not yet accepted a connection.
pub struct Server {
    pub address: SocketAddr,
    /// The file that clients of HTTPS must trust.
    pub certificate: Option<PathBuf>,
    pub mcp: Mcp,
    https_address: SocketAddr,
    init: Option<PathBuf>,
    listeners: Vec<TcpListener>,
    acceptor: Acceptor,
    stop: watch::Sender<()>,
    signals: StopSignals,
    runtime: Runtime,
    app: Arc<App>,
    log_writer: log::Writer,
}

impl Server {
    pub fn start(options: Options, lines: Lines) -> Result<Self, String> {
        let _ = io::stderr().write_all(retired::warnings(&options).as_bytes());
        if options.enforce_grants && options.sql_dialect == Dialect::DuckDb {
            // DuckDB would read tables and files without asking the catalog.
            return Err("--enforce-grants cannot be used with --sql-dialect duckdb".into());
        }
        let runtime = new_runtime().map_err(failed)?;
        // Before the data folder exists, so that no signal can leave it behind.
        let signals = StopSignals::install(&runtime).map_err(failed)?;
        let (listener, address) = bind(&options.host, options.port.unwrap_or(DEFAULT_PORT))?;
        let (mut listeners, mut https_address) = (vec![listener], address);
        if let Some(port) = options.tls.https_port.filter(|port| *port != address.port()) {
            let (listener, address) = bind(&options.host, port)?;
            listeners.push(listener);
            https_address = address;
        }
        let mut hosts = options.host_names();
        hosts.extend(Some(address.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string()));

        let (bridge, bridge_listeners) = mpsc::unbounded_channel();
        let app = Arc::new(open(&options, address, bridge)?);
        let certificate = options.certificate()?;
        let tls = certificate.as_ref().map(Certificate::acceptor).transpose()?;
        let (log, log_writer) = log::start(lines).map_err(failed)?;
        let routes = app::routes(&app);
        let mcp = options.mcp.server(app::guarded(routes.clone(), &app, &hosts, &log));
        let router = app::guarded(routes.merge(options.mcp.route(&mcp)), &app, &hosts, &log);
        let (stop, stopping) = watch::channel(());
        let bridge = app::bridge_router(Arc::clone(&app), log);
        let bridge = Acceptor { router: bridge, tls: None, stopping: stopping.clone() };
        runtime.spawn(crate::bridge::serve(bridge, bridge_listeners));
        Ok(Self {
            address,
            certificate: certificate.map(|certificate| certificate.chain),
            mcp,
            https_address,
            init: options.init,
            listeners,
            acceptor: Acceptor { router, tls, stopping },
            stop,
            signals,
            runtime,
            app,
            log_writer,
        })
    }

    /// Starts `work` once the workspace is ready, and serves for as long as it takes.
    pub fn serve_while<T>(self, work: impl AsyncFnOnce(StopSignals) -> T) -> Result<T, String> {
        let Self {
            listeners,
            acceptor,
            stop,
            mut signals,
            runtime,
            app,
            log_writer,
            init,
            mcp,
            ..
        } = self;
        let outcome = runtime.block_on(async {
            for listener in listeners {
                let listener = listener.set_nonblocking(true).and_then(|()| listener.try_into());
                tokio::spawn(acceptor.clone().accept(listener.map_err(failed)?));
            }
            drop(acceptor);
            let filled = tokio::select! {
                biased;
                filled = fill(&app, init) => filled,
                _ = signals.next() => Err("it was interrupted".into()),
            };
            let outcome = match filled {
                Ok(()) => Ok(work(signals).await),
                Err(why) => Err(format!("--init failed: {why}")),
            };
            // First, or a task would take the server's going for a failure of its own.
            let scheduler = app.compute.scheduler(&app.instance.workspace());
            let _ = tokio::task::spawn_blocking(move || scheduler.close()).await;
            stop.send_replace(());
            mcp.close();
            // This wakes the requests that wait for a statement, so that they can still be answered.
            app.instance.workspace().cancel_statements();
            let _ = tokio::time::timeout(DRAIN_TIME, stop.closed()).await;
            outcome
        });
        runtime.shutdown_timeout(DRAIN_TIME);
        app.compute.release(&app.instance.workspace());
        app.instance.close();
        // Its router writes to the log too.
        drop(mcp);
        log_writer.finish();
        outcome
    }

    /// Scripts read the port from the first line of stdout.
    fn banner(&self) -> String {
        let mut lines = format!("minilake is listening on http://{}\n", reachable(self.address));
        if let Some(file) = &self.certificate {
            let (address, file) = (reachable(self.https_address), file.display());
            lines += &format!("and on https://{address} with the certificate {file}\n");
        }
        lines
    }

    fn warning(&self) -> Option<String> {
        let bound = Some(self.address.ip()).filter(|bound| !bound.is_loopback())?;
        let who = if self.app.token.is_some() { " with the token" } else { "" };
        Some(format!("warning: anyone who can reach {bound}{who} has full access\n"))
    }
}

fn open(
    options: &Options,
    address: SocketAddr,
    bridge: mpsc::UnboundedSender<TcpListener>,
) -> Result<App, String> {
    let settings = Settings {
        data_dir: options.data_dir.clone(),
        persist: options.persist,
        allowed: options.allowed_paths.iter().flatten().cloned().collect(),
        dialect: options.sql_dialect,
        memory_limit: options.duckdb_memory_limit,
        will_be_filled: options.init.is_some(),
    };
    let instance = Instance::open(settings).map_err(|error| error.to_string())?;
    let compute = Arc::new(Compute::new(minilake_compute::Options {
        executor: options.job_executor,
        address,
        data_dir: instance.data_dir().into(),
        enforce_grants: options.enforce_grants,
        spark_master: options.spark_master.clone().filter(|url| !url.is_empty()),
        spark_image: options.spark_image.clone(),
        own_container: options.own_container.clone().filter(|name| !name.is_empty()),
        bridge,
    }));
    compute.recover(&instance.workspace()).map_err(|error| error.to_string())?;
    if options.demo
        && let Err(error) = crate::demo::load(&instance.workspace())
    {
        instance.close();
        return Err(format!("--demo failed: {error}"));
    }
    Ok(App {
        compute,
        api: Api::default(),
        instance,
        enforce_grants: options.enforce_grants,
        reveal_secrets: options.reveal_secrets,
        cluster_delays: ClusterDelays {
            start: options.cluster_start_delay,
            terminate: options.cluster_terminate_delay,
        },
        session_timeout: Duration::from_secs(options.session_timeout.into()),
        token: options.token().map(Into::into),
        faults: Default::default(),
        journal: Default::default(),
        ready: watch::Sender::new(options.init.is_none()),
    })
}

/// Runs `--init` on a new workspace, and keeps the outcome as a snapshot.
async fn fill(app: &Arc<App>, folder: Option<PathBuf>) -> Result<(), String> {
    if let Some(folder) = folder.filter(|_| app.instance.is_new()) {
        let app = Arc::clone(app);
        let work = tokio::task::spawn_blocking(move || {
            initialise(&app.instance.workspace(), &folder)?;
            app.instance.snapshots().delete(INIT_SNAPSHOT).ok();
            app.instance.save(INIT_SNAPSHOT).map_err(|error| error.message)?;
            app.instance.finish_filling();
            Ok::<_, String>(())
        });
        work.await.map_err(|error| error.to_string())??;
    }
    app.ready.send_replace(true);
    Ok(())
}

fn bind(host: &str, port: u16) -> Result<(TcpListener, SocketAddr), String> {
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port))
        .map_err(|error| format!("cannot listen on {host}:{port}: {error}"))?;
    let address = listener.local_addr().map_err(failed)?;
    Ok((listener, address))
}

fn failed(error: io::Error) -> String {
    format!("cannot serve: {error}")
}

fn new_runtime() -> io::Result<Runtime> {
    // The workers only move bytes. Handlers get blocking threads, which share the stack size.
    runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_stack_size(STACK_SIZE)
        .enable_all()
        .build()
}

pub struct StopSignals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl StopSignals {
    fn install(runtime: &Runtime) -> io::Result<Self> {
        let _context = runtime.enter();
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
        }
    }
}
