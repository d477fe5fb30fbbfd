//! A local Spark that shares the warehouse's tables.
//!
//! ```text
//! python/               a virtual environment with pyspark, unless the user or the wheel has one
//! jars/                 Delta Lake
//! plugin-<hash>.jar     our catalog and file systems, by the hash of their source
//! ```

mod jars;
mod plugin;

use std::fs::{self, File, TryLockError};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::tools::{self, path_variable};
use crate::{SetupError, SetupResult, extras};

const REQUIREMENTS: &str = include_str!("../spark/requirements.txt");
/// A copy of the requirements, made once they are installed.
const INSTALLED: &str = "python/installed.txt";
const PYTHON: &str = "python/bin/python";

/// Prints the folder of pyspark's jars, if Delta's jars suit it.
const FIND_JARS: &str = "import os, pyspark, delta
assert pyspark.__version__.startswith('4.1.')
print(os.path.join(os.path.dirname(pyspark.__file__), 'jars'))";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spark {
    /// An interpreter that has pyspark.
    pub python: PathBuf,
    /// What the JVM needs on its class path, besides Spark's own jars.
    pub jars: Vec<PathBuf>,
}

impl Spark {
    /// Looks at a few files, and starts nothing.
    pub fn find() -> SetupResult<Self> {
        let folder = folder()?;
        let python = own_python()?.or_else(|| has_python(&folder).then(|| folder.join(PYTHON)));
        let mut jars = jars::paths(&folder);
        jars.push(plugin::path(&folder));
        let python = python.filter(|_| jars.iter().all(|jar| jar.is_file()));
        let python = python.ok_or(SetupError::NoSpark(folder))?;
        tools::find_java()?;
        Ok(Self { python, jars })
    }

    /// Installs what is missing, and tells `progress` of each step before it begins.
    pub fn install(progress: &dyn Fn(&str)) -> SetupResult<Self> {
        let java = tools::checked_java()?;
        let folder = folder()?;
        fs::create_dir_all(&folder).map_err(SetupError::at(&folder))?;
        let _lock = lock(&folder.join("lock"), progress)?;

        let own = own_python()?;
        if own.is_none() && !has_python(&folder) {
            let base = tools::checked_python()?;
            progress("Installing pyspark, pandas and the Databricks SDK (about 1 GB)");
            install_python(&base, &folder)?;
        }
        let python = own.clone().unwrap_or_else(|| folder.join(PYTHON));
        let Some(spark_jars) = tools::ask_python(&python, FIND_JARS).map(PathBuf::from) else {
            let why = format!("it is damaged; delete {} and try again", folder.display());
            let damaged = SetupError::Failed { action: "import pyspark", why };
            return Err(own.map_or(damaged, SetupError::UnfitPython));
        };
        if !jars::are_sound(&folder) {
            progress("Downloading Delta Lake (about 13 MB)");
            jars::download(&folder, &java, &spark_jars)?;
        }
        if !plugin::path(&folder).is_file() {
            progress("Compiling the catalog plugin");
            plugin::compile(&folder, &java, &spark_jars)?;
        }
        Self::find()
    }
}

pub(crate) fn folder() -> SetupResult<PathBuf> {
    let folder =
        path_variable("MINILAKE_SPARK_DIR").or_else(|| Some(tools::cache_folder()?.join("spark")));
    let folder = folder.ok_or(SetupError::NoFolder)?;
    path::absolute(&folder).map_err(SetupError::at(&folder))
}

/// The one that the user names, or else the one that has the wheel's extra.
///
/// Its links are not followed, since a virtual environment is known by the link's place.
fn own_python() -> SetupResult<Option<PathBuf>> {
    let Some(named) = path_variable("MINILAKE_SPARK_PYTHON") else {
        return Ok(extras::spark_python());
    };
    let found = match named.components().count() {
        1 => tools::on_path(&named),
        _ => path::absolute(&named).ok().filter(|path| path.is_file()),
    };
    found.map(Some).ok_or(SetupError::UnfitPython(named))
}

fn has_python(folder: &Path) -> bool {
    folder.join(PYTHON).is_file()
        && fs::read_to_string(folder.join(INSTALLED)).is_ok_and(|it| it == REQUIREMENTS)
}

fn install_python(base: &Path, folder: &Path) -> SetupResult<()> {
    let mut venv = Command::new(base);
    venv.args(["-m", "venv", "--clear"]).arg(folder.join("python"));
    tools::run("make a virtual environment", &mut venv)?;
    let wanted = folder.join("python/requirements.txt");
    fs::write(&wanted, REQUIREMENTS).map_err(SetupError::at(&wanted))?;
    let mut pip = Command::new(folder.join(PYTHON));
    pip.args(["-m", "pip", "install", "--disable-pip-version-check", "--no-compile", "-r"]);
    tools::run("install pyspark", pip.arg(&wanted))?;
    fs::rename(&wanted, folder.join(INSTALLED)).map_err(SetupError::at(&wanted))
}

/// Parallel test runs may all set up at once.
pub(crate) fn lock(path: &Path, progress: &dyn Fn(&str)) -> SetupResult<File> {
    let file = File::create(path).map_err(SetupError::at(path))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            progress("Waiting for another `minilake setup`");
            file.lock().map_err(SetupError::at(path))?;
        }
        Err(TryLockError::Error(cause)) => return Err(SetupError::Io(path.into(), cause)),
    }
    Ok(file)
}
