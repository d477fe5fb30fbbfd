//! Settings of the Python emulator that have no effect here, and what replaces each.

use std::env;

use crate::cli::Options;

const VARIABLES: &[(&str, &str)] = &[
    ("DELTA_PACKAGE", "`minilake setup spark` installs a pinned Delta Lake"),
    ("DEV_CORS", "no CORS header is sent; let your page's dev server proxy to this one"),
    ("DOCKER_NETWORK", "tasks join the network of minilake's own container"),
    ("DOCKER_VOLUME", "tasks get the volume that holds --data-dir"),
    ("DUCKDB_EXTENSION_DIR", "no DuckDB extension is needed"),
    ("HOST", "links name the host that the client asked; --allow-host admits a name"),
    ("IVY_SEED", "`minilake setup spark` downloads the jars, once"),
    ("NOTEBOOK", "JupyterLab starts on first use, after `minilake setup jupyter`"),
    ("NOTEBOOK_DIR", "JupyterLab opens the workspace's files"),
    ("NOTEBOOK_PATH", "JupyterLab is at /jupyter"),
    ("NOTEBOOK_PORT", "JupyterLab is at /jupyter, on the server's port"),
    ("SERVICES", "every service is on"),
    ("SNAPSHOT_PATH", "--persist keeps everything in --data-dir"),
    ("SPARK_PREWARM", "Spark starts on first use, and stays warm"),
    ("STATEMENT_CACHE_SIZE", "the last 10,000 statements are remembered"),
    ("VERBOSE", "each request is logged, and /_minilake/requests says more"),
];

const SHARED_PORT: &str =
    "note: HTTPS is on the same port as HTTP; for port 8443 add --https-port 8443\n";

/// One line for each that is in use.
pub fn warnings(options: &Options) -> String {
    let is_set = |name: &str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let variables = VARIABLES.iter().map(|(name, instead)| (format!("MINILAKE_{name}"), *instead));
    let flag = options.reload.then(|| ("--reload".to_owned(), "there is no source to watch"));
    let in_use = variables.filter(|(name, _)| is_set(name)).chain(flag);
    let lines = in_use.map(|(name, instead)| format!("warning: {name} has no effect: {instead}\n"));
    // Whoever lets the server pick its port reads the address from it, and expects no other.
    let may_expect_8443 = options.tls.shares_the_port() && options.port != Some(0);
    lines.chain(may_expect_8443.then(|| SHARED_PORT.to_owned())).collect()
}
