//! The programs of the user's that an install runs.

use std::env;
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{SetupError, SetupResult};

/// The releases that Spark 4.1 supports.
const JAVAS: RangeInclusive<u32> = 17..=21;
const OLDEST_PYTHON: (u32, u32) = (3, 11);

/// Where minilake keeps what outlives a data folder, if the user has a place for that.
pub fn cache_folder() -> Option<PathBuf> {
    let caches = path_variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    Some(caches?.join("minilake"))
}

/// An empty variable counts as unset.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn on_path(program: &Path) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// The one that Spark would start.
pub(crate) fn find_java() -> SetupResult<PathBuf> {
    let Some(home) = path_variable("JAVA_HOME") else {
        return on_path("java".as_ref()).ok_or(SetupError::NoJava("none is on the PATH".into()));
    };
    let java = home.join("bin/java");
    let missing = SetupError::NoJava(format!("there is none at {}", java.display()));
    java.is_file().then_some(java).ok_or(missing)
}

/// The Java that Spark would start, once it has said that its release suits Spark.
pub fn checked_java() -> SetupResult<PathBuf> {
    let java = find_java()?;
    let banner = Command::new(&java).arg("-version").output().map_err(SetupError::at(&java))?;
    let banner = String::from_utf8_lossy(&banner.stderr);
    let version = banner.split_once("version \"").and_then(|(_, rest)| rest.split('"').next());
    match version {
        Some(version) if JAVAS.contains(&numbers(version).0) => Ok(java),
        Some(version) => Err(SetupError::NoJava(format!("{} is {version}", java.display()))),
        None => Err(SetupError::NoJava(format!("{} does not start", java.display()))),
    }
}

pub fn checked_python() -> SetupResult<PathBuf> {
    let python = on_path("python3".as_ref());
    let python = python.ok_or(SetupError::NoPython("none is on the PATH".into()))?;
    match ask_python(&python, "import platform; print(platform.python_version())") {
        Some(version) if numbers(&version) >= OLDEST_PYTHON => Ok(python),
        Some(version) => Err(SetupError::NoPython(format!("{} is {version}", python.display()))),
        None => Err(SetupError::NoPython(format!("{} does not start", python.display()))),
    }
}

/// What the code prints, if it succeeds.
pub(crate) fn ask_python(python: &Path, code: &str) -> Option<String> {
    let output = Command::new(python).args(["-c", code]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The program's output is the user's progress, so all of it goes to stderr.
pub(crate) fn run(action: &'static str, command: &mut Command) -> SetupResult<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let why = match command.stdin(Stdio::null()).stdout(io::stderr()).status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => format!("{program} ended with {status}; its output is above"),
        Err(cause) => format!("{program} did not start: {cause}"),
    };
    Err(SetupError::Failed { action, why })
}

/// The major and the minor version.
fn numbers(version: &str) -> (u32, u32) {
    let mut parts = version.split(|c: char| !c.is_ascii_digit()).map(|it| it.parse().unwrap_or(0));
    (parts.next().unwrap_or(0), parts.next().unwrap_or(0))
}
