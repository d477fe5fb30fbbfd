"""The Node and JDBC drivers, HTTPS, and the snippets of docs/drivers.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from databricks.sdk.service.sql import QueryStatus
from driver_client import ENDLESS, Thrift, Warehouse

from harness import ROOT, TIMEOUT
from manual import blocks

PROGRAMS = Path(__file__).parent / "programs"
OBJECTS = [
    "TABLE users (id INT NOT NULL PRIMARY KEY, name STRING)",
    "TABLE orders (buyer INT REFERENCES users)",
    "FUNCTION twice(n INT) RETURN n * 2",
    "VOLUME v",
]


def driver(name):
    return subprocess.check_output([ROOT / "scripts/driver-env", name], text=True).strip()


@pytest.fixture
def warehouse(start_server, tmp_path):
    """On a server that has HTTPS too, and a few objects."""
    server = start_server("--tls", "--data-dir", tmp_path / "data")
    warehouse = Warehouse(server)
    warehouse.certificate = server.process.stdout.readline().split("certificate ")[1].strip()
    thrift = Thrift(warehouse)
    for made in OBJECTS:
        thrift.execute(f"CREATE {made}")
    thrift.call("CloseSession")
    return warehouse


@pytest.fixture
def run_program(warehouse, tmp_path):
    """Runs a source file with its language's driver, and gives what it printed."""

    def run(source, *arguments):
        env = dict.fromkeys(["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"], warehouse.certificate)
        if source.suffix == ".java":
            options = ["--add-opens=java.base/java.nio=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"]
            command = ["java", *options, "-Duser.timezone=UTC", "-cp", driver("jdbc")]
        elif source.suffix == ".py":
            command = [sys.executable]
        else:
            command, env["NODE_PATH"] = ["node"], driver("node")
        done = subprocess.run(
            [*command, source, *arguments],
            cwd=tmp_path,
            env=os.environ | env,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize(
    ("language", "suffix"), [("python", "py"), ("js", "cjs"), ("java", "java")]
)
def test_the_manual_s_snippet_runs(warehouse, run_program, tmp_path, language, suffix):
    snippet = blocks("drivers.md", language)[0].text
    source = tmp_path / f"Answer.{suffix}"
    snippet = snippet.replace("8000", str(warehouse.server.port))
    source.write_text(snippet.replace("WAREHOUSE_ID", warehouse.id))
    assert "42" in run_program(source).splitlines()
    assert warehouse.session_count() == 0
    assert not re.search(r" (4|5)\d\d ", warehouse.server.log())


def test_python_over_https_with_nothing_but_a_host(warehouse, run_program, tmp_path):
    source = tmp_path / "secure.py"
    source.write_text(
        "import sys\nfrom databricks import sql\n"
        "with sql.connect(*sys.argv[1:], enable_telemetry=False) as connection:\n"
        "    print(connection.cursor().execute('SELECT 42').fetchone()[0])"
    )
    host = f"127.0.0.1:{warehouse.server.port}/x"
    assert run_program(source, host, warehouse.path, "dev") == "42\n"


def test_node(warehouse, run_program):
    port = str(warehouse.server.port)
    assert json.loads(run_program(PROGRAMS / "tour.cjs", port, warehouse.path, ENDLESS)) == {
        "parameters": [
            {"a": 1, "b": "x", "c": True, "d": 1.5, "e": None}
            | {"f": "2024-02-29T00:00:00.000Z", "g": "2024-01-02T03:04:05.678Z"}
        ],
        "types": [{"d": 1.25, "a": [1, 2], "m": {"k": 1}, "s": {"x": 1}, "i": "1-2"}],
        "count": 30000,
        "lz4": 10000,
        "error": "42P01",
        "tables": ["orders", "users"],
        "columns": ["id", "name"],
        "keys": ["id"],
        "tableTypes": ["TABLE", "VIEW"],
        "server": "Spark SQL",
        "file": "bytes",
    }
    assert {it.query_text: it.status for it in warehouse.history()}[ENDLESS] == QueryStatus.CANCELED


def test_node_through_the_statement_api(warehouse, run_program):
    seen = json.loads(run_program(PROGRAMS / "kernel.cjs", warehouse.server.url, warehouse.path))
    assert seen == {"rows": [{"answer": 42}], "names": ["orders", "users", "id"]}


JDBC_TOUR = """\
parameters: 1099511627776 it's 1.50 2024-02-29 true null 3
types: 2024-01-02 03:04:05.5 [1,2] {"k":1} 0.5
inserted: 2
count: 20000
error: 42P01
schemas: main default
tables: orders TABLE users TABLE
columns: id INT 1 NO name STRING 2 YES
keys: id 1
references: buyer users id
functions: twice
"""


def test_jdbc_through_thrift_and_through_the_statement_api(warehouse, run_program):
    # Databricks still advertises the scheme of its first driver.
    url = warehouse.w.warehouses.get(warehouse.id).jdbc_url.replace(":spark:", ":databricks:")
    modes = ["UseThriftClient=1", "UseThriftClient=1;UseQueryForMetadata=0", "UseThriftClient=0"]
    urls = [f"{url}EnableTelemetry=0;{mode}" for mode in modes]
    assert run_program(PROGRAMS / "Tour.java", *urls) == JDBC_TOUR * len(modes)
