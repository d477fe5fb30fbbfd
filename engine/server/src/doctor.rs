//! `minilake doctor`: what the optional parts need, and how to get what is missing.

use std::fmt::Display;
use std::net::TcpListener;
use std::time::Duration;

use minilake_setup::{Jupyter, Spark, checked_java, checked_python};

use crate::cli::{DEFAULT_PORT, Options};

const DOCKER_TIME: Duration = Duration::from_secs(3);
const START_DOCKER: &str =
    if cfg!(target_os = "macos") { "open -a Docker" } else { "sudo systemctl start docker" };

/// One line for each part. None is needed for SQL or the REST API, so a missing one is no failure.
pub fn report(options: &Options) -> String {
    let ports = [Some(options.port.unwrap_or(DEFAULT_PORT)), options.tls.https_port];
    let ports = ports.into_iter().flatten().map(|number| line("Port", port(&options.host, number)));
    let parts = [
        line("Java", checked_java().map(|java| java.display().to_string())),
        line("Python", checked_python().map(|python| python.display().to_string())),
        line("Spark", Spark::find().map(|spark| spark.python.display().to_string())),
        line("Jupyter", Jupyter::find().map(|jupyter| jupyter.python.display().to_string())),
        line("Docker", docker(&options.spark_image)),
    ];
    ports.chain(parts).collect()
}

fn line(part: &str, found: Result<String, impl Display>) -> String {
    match found {
        Ok(detail) => format!("ok       {part:8} {detail}\n"),
        Err(advice) => format!("missing  {part:8} {advice}\n"),
    }
}

fn port(host: &str, port: u16) -> Result<String, String> {
    match TcpListener::bind((host.trim_matches(['[', ']']), port)) {
        Ok(_) => Ok(format!("{host}:{port} is free")),
        Err(error) => Err(format!("{host}:{port}: {error}. Choose another: `minilake --port 0`.")),
    }
}

fn docker(image: &str) -> Result<String, String> {
    let ask = async {
        let engine = bollard::Docker::connect_with_defaults().ok()?;
        let version = engine.version().await.ok()?.version.unwrap_or_default();
        Some((version, engine.inspect_image(image).await.is_ok()))
    };
    let in_time = async { tokio::time::timeout(DOCKER_TIME, ask).await.ok().flatten() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let advice = match runtime.ok().and_then(|runtime| runtime.block_on(in_time)) {
        Some((version, true)) => return Ok(format!("engine {version}, with {image}")),
        Some((version, false)) => {
            format!("Engine {version} has no image for tasks. Run `docker pull {image}`.")
        }
        None => format!("No engine answers. Run `{START_DOCKER}`, or set DOCKER_HOST."),
    };
    Err(format!("{advice} Only --job-executor docker needs it."))
}
