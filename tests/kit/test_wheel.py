"""minilake as pip and cargo install it, outside the checkout.

The wheel is made from the binary under test. The tests that compile are `full` ones.
"""

import email
import json
import os
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from installing import QUICKSTART, QUICKSTART_OUTPUT, TOUR, duckdb_library, run
from packaging.requirements import Requirement

from harness import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
PINS = ROOT / "tests/requirements.txt"
# So that the dependencies are compiled once.
TARGET = {"CARGO_TARGET_DIR": os.environ.get("CARGO_TARGET_DIR", ROOT / "target")}


@pytest.fixture(scope="module")
def wheel(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # Packing takes as long as the binary is large.
    run("strip", "-o", folder / "minilake", binary)
    built = {
        "MINILAKE_WHEEL_BINARY": folder / "minilake",
        "DUCKDB_LIB_DIR": duckdb_library(binary).parent,
    }
    run(*PIP, "wheel", "--no-deps", "--no-build-isolation", ROOT, cwd=folder, **built)
    [wheel] = folder.glob("minilake_rs-*.whl")
    return wheel


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("venv"), wheel, "pytest", "--constraint", PINS)


def install(venv, *requirements, **variables):
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [*PIP, "--python", venv / "bin/python"]
    run(*pip, "install", "--no-compile", *requirements, **variables)
    return venv


def assert_it_stands_alone(venv):
    command = venv / "bin/minilake"
    assert duckdb_library(command).is_relative_to(venv)
    assert run(command, "run", venv / "bin/python", QUICKSTART) == QUICKSTART_OUTPUT


def assert_pytest_has_the_plugin(venv, folder):
    (folder / "test_it.py").write_text("def test_it(sql): assert sql('SELECT 1') == [(1,)]")
    assert "1 passed" in run(venv / "bin/python", "-m", "pytest", cwd=folder)


def test_the_quickstart_runs_from_the_wheel(venv):
    assert_it_stands_alone(venv)


def test_the_wheel_brings_the_plugin(venv, tmp_path):
    assert_pytest_has_the_plugin(venv, tmp_path)


def test_with_loopback_alone_it_runs_sql_the_page_mcp_and_a_spark_job(venv, offline):
    server = [venv / "bin/minilake", "run", "--mcp", "--"]
    *answers, job = run(*offline, *server, *TOUR, "sql", "page", "mcp", "job").splitlines()
    assert answers == ["3.5", "css js", "AGENT"]
    assert job.startswith("10 by ")


def test_the_extras_name_what_setup_pins_and_not_the_project_itself(wheel):
    with zipfile.ZipFile(wheel) as archive:
        [name] = [name for name in archive.namelist() if name.endswith("/METADATA")]
        lines = email.message_from_bytes(archive.read(name)).get_all("Requires-Dist")
    requirements = [Requirement(line) for line in lines]
    jupyter = [it for it in requirements if it.marker and it.marker.evaluate({"extra": "jupyter"})]
    assert {"pyspark", "delta-spark", "jupyterlab"} <= {it.name for it in jupyter}

    files = ROOT.glob("engine/setup/*/requirements.txt")
    lines = [line for file in files for line in file.read_text().splitlines() if line[0] != "#"]
    pins = dict(line.replace("_", "-").split("==") for line in lines)
    for requirement in jupyter:
        assert pins[requirement.name] in requirement.specifier


def test_it_finds_the_extras_beside_itself_once_they_are_whole(binary, venv, tmp_path):
    """pip's records of the pinned packages stand in for them."""

    def python_of(part, command=tmp_path / "bin/minilake"):
        return Path(json.loads(run(command, "setup", part, "--check"))["python"])

    def records(python):
        return sorted(python.parents[1].glob("lib/*/site-packages/*.dist-info"))

    spark, jupyter = python_of("spark", binary), python_of("jupyter", binary)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    (tmp_path / "bin/minilake").hardlink_to(venv / "bin/minilake")
    (tmp_path / "lib/minilake").symlink_to(venv / "lib/minilake")
    [packages] = tmp_path.glob("lib/*/site-packages")

    for record in records(spark):
        (packages / record.name.replace("pyspark-4.1", "pyspark-4.0")).mkdir()
    assert python_of("spark") == spark
    [old] = packages.glob("pyspark-*")
    old.rename(str(old).replace("pyspark-4.0", "pyspark-4.1"))
    assert python_of("spark").parent == tmp_path / "bin"

    for record in records(jupyter):
        (packages / record.name).mkdir(exist_ok=True)
    assert python_of("jupyter") == python_of("spark")


@pytest.mark.full
def test_the_extras_bring_spark_and_jupyterlab(wheel, offline, tmp_path):
    venv = install(tmp_path / "venv", f"{wheel}[jupyter]")
    command, folder = venv / "bin/minilake", tmp_path / "spark"
    run(command, "setup", "spark", MINILAKE_SPARK_DIR=folder)
    assert [path.name for path in folder.iterdir() if path.is_dir()] == ["jars"]

    tour = [*offline, command, "run", "--", *TOUR, "job", "jupyter"]
    job, jupyter = run(*tour, MINILAKE_SPARK_DIR=folder).splitlines()
    assert job.startswith(f"10 by {venv}/")
    assert jupyter == "Python (minilake)"


def test_the_source_archive_has_all_that_a_clone_has(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a clone")
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    with tarfile.open(next(tmp_path.glob("minilake_rs-*.tar.gz"))) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    tracked = run("git", "ls-files", "-z", cwd=ROOT).split("\0")
    assert {name for name in tracked if (ROOT / name).is_file()} - packed == set()


@pytest.mark.full
def test_pip_installs_it_from_a_git_url(tmp_path):
    """It builds what is committed, unless `MINILAKE_WHEEL_BINARY` names a binary to pack."""
    prebuilt = {"MINILAKE_WHEEL_BINARY": os.environ.get("MINILAKE_WHEEL_BINARY", "")}
    venv = install(tmp_path / "venv", f"git+{ROOT.as_uri()}", "pytest", **TARGET, **prebuilt)
    assert_it_stands_alone(venv)
    assert_pytest_has_the_plugin(venv, tmp_path)
    assert run(venv / "bin/minilake", "run", "--", *TOUR, "page") == "css js\n"


@pytest.mark.full
def test_cargo_installs_it(tmp_path):
    crate = ["--path", "engine/server"]
    run("cargo", "install", "--locked", *crate, "--root", tmp_path, cwd=ROOT, **TARGET)
    server = [tmp_path / "bin/minilake", "run", "--"]
    assert run(*server, sys.executable, QUICKSTART) == QUICKSTART_OUTPUT
    assert run(*server, *TOUR, "page") == "css js\n"
