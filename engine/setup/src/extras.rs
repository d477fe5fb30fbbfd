//! What pip has installed with the wheel's extras, `spark` and `jupyter`.
//!
//! The wheel puts the binary in an environment's `bin/`, so their packages are in the `lib/` beside
//! it. Tasks use them only if all of an extra is there, in releases that suit Delta's jars and our
//! runtime. `pyproject.toml` names the same releases.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// How the names of the packages' `.dist-info` folders begin.
const SPARK: &[&str] = &[
    "databricks_sdk-",
    "delta_spark-4.3.",
    "grpcio_status-",
    "pandas-2.",
    "pyarrow-",
    "pyspark-4.1.",
    "zstandard-",
];
const JUPYTER: &[&str] = &["ipykernel-7.", "jupyter_server-2.", "jupyterlab-4."];

/// The Python of the binary's own environment, if that has the extra `spark`.
pub(crate) fn spark_python() -> Option<PathBuf> {
    python_with(SPARK)
}

/// Likewise for `jupyter`.
pub(crate) fn jupyter_python() -> Option<PathBuf> {
    python_with(JUPYTER)
}

fn python_with(packages: &[&str]) -> Option<PathBuf> {
    // pipx and uv put a link to the binary on the PATH.
    let binary = env::current_exe().and_then(fs::canonicalize).ok()?;
    let programs = binary.parent()?;
    let libraries = programs.parent()?.join("lib");
    let has_all = |python: &str| {
        let installed = names_in(&libraries.join(python).join("site-packages"));
        packages.iter().all(|package| installed.iter().any(|name| name.starts_with(*package)))
    };
    // `lib/python3.11` belongs to `bin/python3.11`.
    let names = names_in(&libraries).into_iter().filter(|name| name.starts_with("python3"));
    let fitting = names.filter(|name| has_all(name.as_str()));
    fitting.map(|name| programs.join(name)).filter(|python| python.is_file()).max()
}

fn names_in(folder: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
