//! JupyterLab, in a virtual environment that also sees the packages of Spark's Python.
//!
//! It is `jupyter/` in Spark's folder. Tasks do not see it, so it changes nothing that they import.
//! With the wheel's extra `jupyter`, Spark's Python has it already, and nothing is installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{SetupError, SetupResult, Spark, extras, spark, tools};

const REQUIREMENTS: &str = include_str!("../jupyter/requirements.txt");
/// Says what was installed, and on top of which Python, once all of it is.
const INSTALLED: &str = "jupyter/installed.txt";
const PYTHON: &str = "jupyter/bin/python";

/// Prints a line for a `.pth` file, by which another environment sees this one's packages.
const LEND_PACKAGES: &str =
    "import site; print(f'import site; list(map(site.addsitedir, {site.getsitepackages()!a}))')";
const FIND_PACKAGES: &str = "import sysconfig; print(sysconfig.get_path('purelib'))";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Jupyter {
    /// An interpreter that has JupyterLab and pyspark.
    pub python: PathBuf,
}

impl Jupyter {
    /// Looks at a few files, and starts nothing.
    pub fn find() -> SetupResult<Self> {
        let folder = spark::folder()?;
        let python = folder.join(PYTHON);
        let installed =
            fs::read_to_string(folder.join(INSTALLED)).ok().filter(|_| python.is_file());
        let extra = extras::jupyter_python();
        let has_any = installed.is_some() || extra.is_some();
        match (installed, Spark::find()) {
            (_, Ok(spark)) if extra.as_ref() == Some(&spark.python) => {
                Ok(Self { python: spark.python })
            }
            (Some(installed), Ok(spark)) if installed == mark(&spark) => Ok(Self { python }),
            (_, Err(error)) if has_any && !matches!(error, SetupError::NoSpark(_)) => Err(error),
            _ => Err(SetupError::NoJupyter),
        }
    }

    /// Installs what is missing, Spark included, and tells `progress` of each step.
    pub fn install(progress: &dyn Fn(&str)) -> SetupResult<Self> {
        let spark = Spark::install(progress)?;
        let folder = spark::folder()?;
        let _lock = spark::lock(&folder.join("jupyter.lock"), progress)?;
        if Self::find().is_err() {
            progress("Installing JupyterLab (about 200 MB)");
            install_python(&spark, &folder)?;
        }
        Self::find()
    }
}

fn mark(spark: &Spark) -> String {
    format!("# {}\n{REQUIREMENTS}", spark.python.display())
}

fn install_python(spark: &Spark, folder: &Path) -> SetupResult<()> {
    let mut venv = Command::new(&spark.python);
    venv.args(["-m", "venv", "--clear"]).arg(folder.join("jupyter"));
    tools::run("make a virtual environment", &mut venv)?;

    let python = folder.join(PYTHON);
    let ask = |python: &Path, code| {
        let why = format!("{} does not answer", python.display());
        tools::ask_python(python, code).ok_or(SetupError::Failed { action: "find pyspark", why })
    };
    let link = Path::new(&ask(&python, FIND_PACKAGES)?).join("spark.pth");
    fs::write(&link, ask(&spark.python, LEND_PACKAGES)?).map_err(SetupError::at(&link))?;

    let wanted = folder.join("jupyter/requirements.txt");
    fs::write(&wanted, mark(spark)).map_err(SetupError::at(&wanted))?;
    let mut pip = Command::new(python);
    pip.args(["-m", "pip", "install", "--disable-pip-version-check", "--no-compile", "-r"]);
    tools::run("install JupyterLab", pip.arg(&wanted))?;
    fs::rename(&wanted, folder.join(INSTALLED)).map_err(SetupError::at(&wanted))
}
