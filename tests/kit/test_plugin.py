"""The pytest plugin, in test runs of its own."""

import os
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from minilake_rs import Server, Sql, SqlError

from harness import ROOT, TIMEOUT, environment, eventually

# Where a developer's real workspace would be. Nothing listens there.
ELSEWHERE = "http://127.0.0.1:1"


@pytest.fixture
def run(binary, tmp_path):
    def run(tests, *options, ini="", folder=tmp_path):
        (tmp_path / "test_it.py").write_text(tests)
        (tmp_path / "pytest.ini").write_text(f"[pytest]\n{ini}")
        (tmp_path / "profiles").write_text(f"[production]\nhost = {ELSEWHERE}\ntoken = real\n")
        variables = {
            "MINILAKE_BINARY": binary,
            "PYTHONPATH": ROOT / "python",
            "DATABRICKS_HOST": ELSEWHERE,
            "DATABRICKS_CLIENT_ID": "real",
            "DATABRICKS_CONFIG_FILE": tmp_path / "profiles",
        }
        command = [sys.executable, "-m", "pytest", "-pminilake_rs.plugin", "-pno:cacheprovider"]
        done = subprocess.run(
            [*command, "-q", *options],
            cwd=folder,
            env=environment(variables),
            capture_output=True,
            text=True,
            timeout=TIMEOUT * 3,
        )
        return done.stdout + done.stderr

    return run


def test_the_example_passes_on_two_workers(run):
    output = run("", "-n2", folder=ROOT / "examples" / "pytest")
    assert "\n50 passed in" in output, output


def test_no_test_of_the_run_can_reach_a_real_workspace(run):
    tests = """
import os, pytest
from databricks.sdk import WorkspaceClient

def test_without_a_fixture():
    assert WorkspaceClient().current_user.me().active
    assert "DATABRICKS_CLIENT_ID" not in os.environ
    with pytest.raises(ValueError, match="production"):
        WorkspaceClient(profile="production")

def test_with_one(minilake):
    assert WorkspaceClient().config.host == minilake.url
"""
    assert "2 passed" in (output := run(tests)), output


def test_a_run_that_uses_no_fixture_is_left_alone(run):
    tests = f"import os\ndef test_it(): assert os.environ['DATABRICKS_HOST'] == {ELSEWHERE!r}"
    assert "1 passed" in (output := run(tests)), output


def test_the_setting_covers_imports_and_cleans_for_every_test(run, tmp_path):
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds" / "t.csv").write_text("id\n1\n")
    tests = """
import pytest
from databricks.sdk import WorkspaceClient
w = WorkspaceClient()

@pytest.mark.parametrize("turn", [1, 2])
def test_it(turn):
    w.tables.delete("main.default.t")
"""
    ini = "minilake = true\nminilake_args = --init seeds --token only"
    assert "2 passed" in (output := run(tests, ini=ini)), output


def test_a_marker_starts_a_test_from_a_snapshot(run):
    tests = """
import pytest

@pytest.fixture(scope="session", autouse=True)
def expensive(minilake_server):
    minilake_server.client().catalogs.create("built")
    minilake_server.save("base")

@pytest.mark.minilake_snapshot("base")
@pytest.mark.parametrize("turn", [1, 2])
def test_restored(sql, turn):
    sql("DROP CATALOG built CASCADE")

def test_empty(sql):
    assert sql("SHOW CATALOGS LIKE 'built'") == []
"""
    assert "3 passed" in (output := run(tests)), output


def test_a_failure_shows_the_last_requests_and_every_501(run):
    tests = """
import contextlib

def test_it(workspace_client):
    with contextlib.suppress(Exception):
        workspace_client.api_client.do("GET", "/api/2.0/unheard-of")
    for _ in range(20):
        workspace_client.current_user.me()
    workspace_client.catalogs.get("gone")
"""
    refused, last = (
        run(tests).split("minilake: not implemented")[1].split("minilake: last requests")
    )
    assert "501 GET /api/2.0/unheard-of NOT_IMPLEMENTED: minilake does not" in refused
    assert "404 GET /api/2.1/unity-catalog/catalogs/gone CATALOG_DOES_NOT_EXIST" in last
    assert "unheard-of" not in last


def test_a_server_that_cannot_start_says_why(run):
    output = run("def test_it(sql): sql('SELECT 1')", ini="minilake_args = --init nowhere")
    assert "minilake did not start: minilake: --init failed: nowhere" in output


def test_the_server_ends_when_its_owner_is_killed(binary, tmp_path):
    code = "import os, minilake_rs; server = minilake_rs.Server(); print(os.listdir(), flush=True)"
    variables = {"MINILAKE_BINARY": binary, "PYTHONPATH": ROOT / "python", "TMPDIR": tmp_path}
    command = [sys.executable, "-c", f"{code}; os.kill(os.getpid(), 9)"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(variables), stdout=subprocess.PIPE)
    assert b"minilake-" in done.stdout
    eventually(lambda: not os.listdir(tmp_path))


def test_the_sql_helper_speaks_python_types(binary, monkeypatch):
    monkeypatch.setenv("MINILAKE_BINARY", str(binary))
    moment = datetime(2026, 1, 2, 3, 4, 5, 6000, UTC)
    values = [None, True, 1, 2**40, 1.5, Decimal("-0.050"), "it's", date(2026, 1, 2), moment]
    with Server() as server:
        w = server.client()
        sql = Sql(w, w.warehouses.create(name="w", cluster_size="Small").id)
        for value in values:
            [[echoed]] = sql("SELECT :statement", statement=value)
            assert (echoed, type(echoed)) == (value, type(value))
        [row] = sql("SELECT count(*) AS count, x'00ff' AS raw, array('a') AS list")
        assert (row.count, row.as_dict()) == (1, {"count": 1, "raw": b"\0\xff", "list": ["a"]})
        assert len(sql("SELECT id FROM range(200001)")) == 200_001
        with pytest.raises(SqlError) as failure:
            sql("SELECT 1 / 0")
        assert failure.value.error_class == "DIVIDE_BY_ZERO"
