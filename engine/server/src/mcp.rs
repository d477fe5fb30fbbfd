//! The Model Context Protocol's options, its route, and `minilake mcp`.

use std::io::{self, Write};

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::any;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use minilake_compute::reachable;
use minilake_core::{ApiError, Code};
use minilake_mcp::{Caller, Limits, Mcp, Toolset};

use crate::body;
use crate::cli::{self, Options};
use crate::listen::HangUp;
use crate::log::Lines;
use crate::reply::{self, ErrorBody};
use crate::serve::Server;

const DEFAULT_PATH: &str = "/mcp";
/// First segments of the paths that the server has already.
const TAKEN: &[&str] = &[
    ".well-known",
    "_minilake",
    "ajax-api",
    "api",
    "dbfs",
    "jupyter",
    "mlflow-artifacts",
    "oidc",
    "serving-endpoints",
    "spark.connect.SparkConnectService",
    "sql",
    "sql-results",
    "sql-staging",
    "telemetry-ext",
    "telemetry-unauth",
    "ui",
];

#[derive(Args)]
#[command(next_help_heading = "MCP")]
pub struct McpOptions {
    /// Serve the Model Context Protocol over HTTP
    #[arg(long, env = "MINILAKE_MCP", value_parser = cli::switch)]
    mcp: bool,

    /// Where to serve it
    #[arg(long, env = "MINILAKE_MCP_PATH", value_name = "PATH")]
    #[arg(default_value = DEFAULT_PATH, value_parser = route_path)]
    mcp_path: String,

    /// Which MCP tools to offer: all, or the core dozen
    #[arg(long, env = "MINILAKE_MCP_TOOLS", value_name = "SET")]
    #[arg(default_value = "all", value_parser = toolset)]
    mcp_tools: Toolset,

    /// With --mcp, more names for --allow-host
    #[arg(long, env = "MINILAKE_MCP_ALLOWED_HOSTS", value_name = "NAME")]
    #[arg(value_delimiter = ',', value_parser = host_on_any_port)]
    mcp_allowed_hosts: Vec<String>,

    /// The most rows or list items in an MCP result, unless the call asks for more
    #[arg(long, env = "MINILAKE_MCP_MAX_ROWS", value_name = "ROWS")]
    #[arg(default_value = "200", value_parser = size_from(1))]
    mcp_max_rows: usize,

    /// The most JSON in an MCP result
    #[arg(long, env = "MINILAKE_MCP_MAX_BYTES", value_name = "BYTES")]
    #[arg(default_value = "100000", value_parser = size_from(1000))]
    mcp_max_bytes: usize,

    /// How much of the end of a task's log an MCP result has
    #[arg(long, env = "MINILAKE_MCP_MAX_LOG_CHARS", value_name = "CHARACTERS")]
    #[arg(default_value = "8000", value_parser = size_from(1))]
    mcp_max_log_chars: usize,
}

impl McpOptions {
    pub fn host_names(&self) -> &[String] {
        if self.mcp { &self.mcp_allowed_hosts } else { &[] }
    }

    /// `api` is what its tools call. It lacks [`Self::route`], so that no tool can call a tool.
    pub fn server(&self, api: Router) -> Mcp {
        let limits = Limits {
            rows: self.mcp_max_rows,
            bytes: self.mcp_max_bytes,
            log_chars: self.mcp_max_log_chars,
        };
        Mcp::new(api.layer(map_response(report_hang_up)), self.mcp_tools, limits)
    }

    pub fn route(&self, server: &Mcp) -> Router {
        let server = server.clone();
        let handler = match self.mcp {
            true => any(move |request: Request| async move { server.serve_http(request).await }),
            false => any(switched_off),
        };
        let with_slash = format!("{}/", self.mcp_path);
        Router::new().route(&self.mcp_path, handler.clone()).route(&with_slash, handler)
    }
}

/// Serves until stdin ends. The port is for Spark tasks, which call back, and for the user's eyes.
pub fn serve_stdio(mut options: Options) -> Result<(), String> {
    options.port.get_or_insert(0);
    let token = options.token().map(str::to_owned);
    let server = Server::start(options, Lines::NotImplemented)?;
    let authority = reachable(server.address).to_string();
    let (mcp, caller) = (server.mcp.clone(), Caller::new(&authority, token.as_deref()));
    server.serve_while(async move |mut signals| {
        // stdout is the protocol's alone, and the server runs without a stderr too.
        let _ = writeln!(io::stderr(), "minilake is listening on http://{authority}");
        let caller = caller?;
        tokio::select! {
            outcome = mcp.serve_stdio(caller) => outcome,
            _ = signals.next() => Ok(()),
        }
    })?
}

async fn switched_off(request: Request) -> Response {
    body::discard(request.into_body());
    let message = "MCP is off. Start minilake with --mcp or MINILAKE_MCP=1, or run `minilake mcp`.";
    reply::error(&ApiError::new(Code::EndpointNotFound, message))
}

/// A call in process has no connection for a fault rule to drop.
async fn report_hang_up(response: Response) -> Response {
    if response.extensions().get::<HangUp>().is_none() {
        return response;
    }
    let message = "A fault rule dropped the connection.".into();
    let error = ErrorBody { error_code: "TEMPORARILY_UNAVAILABLE".into(), message };
    reply::failure(StatusCode::SERVICE_UNAVAILABLE, error)
}

fn route_path(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        return Ok(DEFAULT_PATH.into());
    }
    let path = text.trim().trim_matches('/');
    let is_plain = |segment: &str| {
        !["", ".", ".."].contains(&segment)
            && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
    };
    match path.split('/').next() {
        _ if !path.split('/').all(is_plain) => Err("expected a plain path, such as /agent/mcp"),
        Some(first) if TAKEN.contains(&first) => Err("the server uses this path already"),
        _ => Ok(format!("/{path}")),
    }
}

fn toolset(text: &str) -> Result<Toolset, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "all" | "" => Ok(Toolset::All),
        "core" => Ok(Toolset::Core),
        _ => Err("expected all or core"),
    }
}

/// MCP servers spell any port as `name:*`.
fn host_on_any_port(text: &str) -> Result<String, &'static str> {
    cli::host_name(text.trim().trim_end_matches(":*"))
}

fn size_from(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=16 << 20)
}
