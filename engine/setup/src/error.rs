//! Why a part is missing, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

pub type SetupResult<T> = Result<T, SetupError>;

const IS_MACOS: bool = cfg!(target_os = "macos");
const GET_JAVA: &str = if IS_MACOS {
    "brew install --cask temurin@21"
} else {
    "sudo apt install openjdk-17-jre-headless"
};
const GET_PYTHON: &str =
    if IS_MACOS { "brew install python" } else { "sudo apt install python3-venv" };

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("Spark is not set up for this version of minilake in {0}. Run `minilake setup spark`.")]
    NoSpark(PathBuf),
    #[error("JupyterLab is not set up for this version of minilake. Run `minilake setup jupyter`.")]
    NoJupyter,
    #[error("There is no home folder to install into. Set MINILAKE_SPARK_DIR.")]
    NoFolder,
    #[error(
        "Spark needs Java 17 or 21, and {0}. Run `{command}`, or set JAVA_HOME.",
        command = GET_JAVA
    )]
    NoJava(String),
    #[error(
        "Spark needs Python 3.11 or later as `python3`, and {0}. Run `{command}`.",
        command = GET_PYTHON
    )]
    NoPython(String),
    #[error(
        "{0} must be a Python with pyspark 4.1 and delta-spark. Install those there, or name \
         another in MINILAKE_SPARK_PYTHON."
    )]
    UnfitPython(PathBuf),
    #[error("Could not {action}: {why}.")]
    Failed { action: &'static str, why: String },
    #[error("The download of {0} does not have its pinned checksum, and was not installed.")]
    Checksum(String),
    #[error("{0}: {1}")]
    Io(PathBuf, io::Error),
}

impl SetupError {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io(path.into(), cause)
    }
}
