//! Flags and their `MINILAKE_*` variables. A flag outranks its variable.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use minilake_compute::Executor;
use minilake_storage::AllowedPaths;
use minilake_warehouse::Dialect;

use crate::guard;
use crate::mcp::McpOptions;
use crate::tls::{Certificate, TlsOptions};

pub const DEFAULT_PORT: u16 = 8000;

// Headings in the help.
const DATA: &str = "Data";
const SQL: &str = "SQL";
const ACCESS: &str = "Access";
const JOBS: &str = "Jobs and clusters";

const EXAMPLES: &str = "\
Examples:
  minilake --demo           Serve sample data, with a page at http://127.0.0.1:8000/ui
  minilake --persist        Keep the workspace in ./minilake-data
  eval \"$(minilake env)\"    Point this shell's clients at that server
  minilake run -- pytest    Run tests against a server of their own
  minilake setup spark      Get ready for jobs and notebooks";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  eval \"$(minilake completions bash)\"    In ~/.bashrc
  eval \"$(minilake completions zsh)\"     In ~/.zshrc, after compinit
  minilake completions fish | source     In ~/.config/fish/config.fish";

/// A Databricks workspace that runs on a laptop. With no command, it starts the server
#[derive(Parser)]
#[command(name = "minilake", version, after_help = EXAMPLES)]
#[command(mut_args = |arg| arg.global(true).hide_env_values(true))]
// Deferred, because a command inherits the options only once it is called.
#[command(mut_subcommands = |command| command.defer(hide_idle_options))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the variables that point clients at a running server
    Env,
    /// Run a command against a server that lasts as long as it does
    Run {
        /// The program, which gets the variables of `minilake env`
        #[arg(value_name = "COMMAND")]
        program: OsString,
        /// Its arguments
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Serve an agent over MCP on stdin and stdout, with a workspace of its own
    Mcp,
    /// List every API operation as executed, stored or 501
    Coverage {
        /// Print JSON
        #[arg(long, conflicts_with = "markdown")]
        json: bool,
        /// Print Markdown
        #[arg(long)]
        markdown: bool,
    },
    /// Check the port, Java, Spark, JupyterLab and Docker, and say how to fix each
    Doctor,
    /// Print a script that completes minilake's options in a shell
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
    /// Print the OpenAPI document of the /_minilake routes
    Openapi,
    /// Install Spark or JupyterLab, once
    Setup {
        #[command(subcommand)]
        part: crate::setup::Part,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct Options {
    /// The address to listen on. Without --token, anyone who can reach it has full access
    #[arg(long, env = "MINILAKE_BIND_HOST", default_value = "127.0.0.1")]
    pub host: String,

    /// The port to listen on; 0 picks a free one [default: 8000, or 0 for `run` and `mcp`]
    #[arg(long, env = "MINILAKE_PORT")]
    pub port: Option<u16>,

    /// Admit only this token, and those that the server issues
    #[arg(long, env = "MINILAKE_TOKEN", help_heading = ACCESS)]
    token: Option<String>,

    /// Where tables and metadata live [default: a temporary folder, or ./minilake-data with --persist]
    #[arg(long, env = "MINILAKE_DATA_DIR", value_name = "FOLDER", help_heading = DATA)]
    pub data_dir: Option<PathBuf>,

    /// Keep the workspace between runs
    #[arg(long, env = "MINILAKE_PERSIST", value_parser = switch, help_heading = DATA)]
    pub persist: bool,

    /// Fill a new workspace from this folder's SQL, CSV, JSON and Parquet files
    #[arg(long, env = "MINILAKE_INIT", value_name = "FOLDER", help_heading = DATA)]
    pub init: Option<PathBuf>,

    /// The memory that queries share, past which they spill to the disk or fail
    #[arg(long, env = "MINILAKE_DUCKDB_MEMORY_LIMIT", value_name = "SIZE")]
    #[arg(default_value = "4GB", value_parser = bytes, help_heading = SQL)]
    pub duckdb_memory_limit: u64,

    /// Start with sample data, in the catalog `demo`
    #[arg(long, env = "MINILAKE_DEMO", value_parser = switch, help_heading = DATA)]
    pub demo: bool,

    /// Check Unity Catalog privileges, ownership and secret ACLs for callers who are not admins
    #[arg(long, env = "MINILAKE_ENFORCE_GRANTS", value_parser = switch, help_heading = ACCESS)]
    pub enforce_grants: bool,

    /// Let secrets/get answer outside jobs and notebooks, as Databricks does
    #[arg(long, env = "MINILAKE_REVEAL_SECRETS", value_parser = switch, help_heading = ACCESS)]
    pub reveal_secrets: bool,

    /// How long a cluster takes to start, restart or resize
    #[arg(long, env = "MINILAKE_CLUSTER_START_DELAY", value_name = "SECONDS")]
    #[arg(default_value = "0", value_parser = milliseconds, help_heading = JOBS)]
    pub cluster_start_delay: i64,

    /// How long a cluster takes to terminate
    #[arg(long, env = "MINILAKE_CLUSTER_TERMINATE_DELAY", value_name = "SECONDS")]
    #[arg(default_value = "0", value_parser = milliseconds, help_heading = JOBS)]
    pub cluster_terminate_delay: i64,

    /// How long a SQL driver's session may be idle before it is closed
    #[arg(long, env = "MINILAKE_SESSION_TIMEOUT", value_name = "SECONDS")]
    #[arg(default_value = "28800", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(help_heading = SQL)]
    pub session_timeout: u32,

    /// Also accept this name in the Host and Origin headers; repeat it, or separate names by commas
    #[arg(long = "allow-host", env = "MINILAKE_ALLOW_HOSTS", value_name = "NAME")]
    #[arg(value_delimiter = ',', value_parser = host_name)]
    pub allowed_hosts: Vec<String>,

    /// Let SQL and external volumes use this local folder; repeat it, or separate folders by commas
    #[arg(long = "allow-path", env = "MINILAKE_ALLOW_PATHS", value_name = "FOLDER")]
    #[arg(value_delimiter = ',', value_parser = folder, help_heading = DATA)]
    pub allowed_paths: Vec<AllowedPath>,

    /// The language of queries: databricks, or duckdb for suites written against DuckDB
    #[arg(long, env = "MINILAKE_SQL_DIALECT", default_value = "databricks", value_parser = dialect)]
    #[arg(value_name = "DIALECT", help_heading = SQL)]
    pub sql_dialect: Dialect,

    /// What runs tasks: subprocess (a local Spark), docker (a container each), or auto
    #[arg(long, env = "MINILAKE_JOB_EXECUTOR", default_value = "auto", value_parser = executor)]
    #[arg(value_name = "EXECUTOR", help_heading = JOBS)]
    pub job_executor: Executor,

    /// Send tasks to this Spark cluster, such as spark://host:7077
    #[arg(long, env = "MINILAKE_SPARK_MASTER", value_name = "URL", help_heading = JOBS)]
    pub spark_master: Option<String>,

    /// The image in which the docker executor runs a task
    #[arg(long, env = "MINILAKE_SPARK_IMAGE", value_name = "IMAGE")]
    #[arg(default_value = "apache/spark:4.1.1-python3", help_heading = JOBS)]
    pub spark_image: String,

    /// The container that minilake runs in, if the docker executor cannot tell
    #[arg(long, env = "MINILAKE_OWN_CONTAINER", value_name = "NAME", help_heading = JOBS)]
    pub own_container: Option<String>,

    /// The Python emulator has it
    #[arg(long, hide = true)]
    pub reload: bool,

    #[command(flatten)]
    pub tls: TlsOptions,

    #[command(flatten)]
    pub mcp: McpOptions,
}

impl Options {
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    /// The names by which clients may address the server, besides the loopback ones.
    pub fn host_names(&self) -> Vec<String> {
        let bound = guard::configured_host(&self.host);
        let bound = bound.filter(|name| !["0.0.0.0", "::"].contains(&name.as_str()));
        let given = self.allowed_hosts.iter().chain(&self.tls.more_names);
        given.chain(self.mcp.host_names()).cloned().chain(bound).collect()
    }

    /// A generated one is kept, in a folder that `minilake env` can tell from the options alone.
    pub fn certificate(&self) -> Result<Option<Certificate>, String> {
        let folder = self.data_dir.as_ref().map_or_else(cache_folder, |data| data.join("state"));
        self.tls.certificate(&folder.join("tls"), &self.host_names())
    }
}

/// Where minilake keeps what outlives a data folder.
pub fn cache_folder() -> PathBuf {
    minilake_setup::cache_folder().unwrap_or_else(|| env::temp_dir().join("minilake"))
}

/// Every command takes the server's options, and its help lists those that matter to it.
fn hide_idle_options(command: clap::Command) -> clap::Command {
    let used: &[&str] = match command.get_name() {
        "run" | "mcp" => return command,
        "env" => &["host", "port", "token", "data_dir", "tls", "ssl_certfile"],
        "doctor" => &["host", "port", "https_port", "spark_image"],
        _ => &[],
    };
    command.mut_args(|arg| {
        let is_idle = arg.is_global_set() && !used.contains(&arg.get_id().as_str());
        if is_idle { arg.hide(true) } else { arg }
    })
}

/// `None` for an empty variable, which allows nothing.
type AllowedPath = Option<PathBuf>;

fn folder(text: &str) -> std::io::Result<AllowedPath> {
    (!text.is_empty()).then(|| AllowedPaths::folder(text.as_ref())).transpose()
}

fn dialect(text: &str) -> Result<Dialect, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "databricks" | "" => Ok(Dialect::Databricks),
        "duckdb" => Ok(Dialect::DuckDb),
        _ => Err("expected databricks or duckdb"),
    }
}

fn executor(text: &str) -> Result<Executor, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "auto" | "" => Ok(Executor::Auto),
        "docker" => Ok(Executor::Docker),
        "subprocess" => Ok(Executor::Subprocess),
        _ => Err("expected auto, docker or subprocess"),
    }
}

fn bytes(size: &str) -> Result<u64, &'static str> {
    let size = size.trim().to_ascii_uppercase();
    let number = size.trim_end_matches(char::is_alphabetic);
    let unit: u64 = match &size[number.len()..] {
        "M" | "MB" => 1_000_000,
        "G" | "GB" => 1_000_000_000,
        "MIB" => 1 << 20,
        "GIB" => 1 << 30,
        _ => 0,
    };
    let bytes = number.trim().parse::<f64>().unwrap_or_default() * unit as f64;
    (16e6..1e15)
        .contains(&bytes)
        .then_some(bytes as u64)
        .ok_or("expected a size of at least 16MB, such as 512MB or 4GB")
}

fn milliseconds(seconds: &str) -> Result<i64, &'static str> {
    match seconds.trim().parse::<f64>() {
        Ok(seconds) if (0.0..=86_400.0).contains(&seconds) => Ok((seconds * 1000.0) as i64),
        _ if seconds.is_empty() => Ok(0),
        _ => Err("expected a number of seconds from 0 to 86400"),
    }
}

pub fn switch(text: &str) -> Result<bool, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" | "" => Ok(false),
        _ => Err("expected 1, true or yes, or 0, false or no"),
    }
}

pub fn host_name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        // An empty variable allows nothing: no header has an empty name.
        "" => Ok(String::new()),
        name => guard::configured_host(name).ok_or("expected a host name or an IP address"),
    }
}
