"""What survives a restart, a kill and a reset, and what the server may delete."""

import shutil
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import requests
from warehouse_client import ENDLESS, Sql, files_under

from harness import eventually


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def start(start_server, data):
    def start(*arguments, folder=data):
        server = start_server("--data-dir", folder, *arguments)
        return server, Sql(server.client())

    return start


@pytest.fixture
def stored(start):
    """The folder of the table `t`, which a persisting run left with one row."""
    server, sql = start("--persist")
    sql("CREATE TABLE t AS SELECT 1 AS id")
    folder = sql.folder("t")
    assert server.stop() == 0
    return folder


def test_without_persist_only_what_the_server_made_is_removed(start, data):
    theirs = [data / "notes.txt", data / "state" / "mine", data / "storage" / "temporary-x" / "a"]
    for file in theirs:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    server, sql = start()
    sql("CREATE TABLE t AS SELECT 1 AS id")
    server.reset()
    Sql(server.client()).start(f"CREATE TABLE t AS SELECT ({ENDLESS}) AS id")
    assert server.request("GET", "/_minilake/health").ok
    assert server.stop() == 0
    assert files_under(data) == theirs


def test_what_a_kill_left_is_removed_by_the_next_run(start):
    server, sql = start()
    sql("CREATE TABLE t AS SELECT 1 AS id")
    folder = sql.folder("t")
    server.kill()
    _, sql = start()
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in sql.error("SELECT * FROM t")
    assert not folder.exists()


@pytest.mark.usefixtures("stored")
def test_a_run_without_persist_leaves_stored_state_alone(start):
    server, sql = start()
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in sql.error("SELECT * FROM t")
    server.reset()
    server.stop()
    _, sql = start("--persist")
    assert sql("SELECT * FROM t") == [["1"]]
    assert len(list(sql.w.warehouses.list())) == 2


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize("name", ["moved", "it's [a] é*? 100%20 #1", "id=9"])
def test_a_data_folder_can_move_anywhere(start, data, name):
    _, sql = start("--persist", folder=shutil.move(data, data.with_name(name)))
    sql("INSERT INTO t VALUES (2)")
    assert sql("SELECT * FROM t ORDER BY id") == [["1"], ["2"]]


@pytest.mark.usefixtures("stored")
def test_a_kill_loses_no_acknowledged_row(start):
    server, sql = start("--persist")
    acknowledged = []

    def insert_until_killed(first):
        for id in range(first, first + 100_000):
            body = {"statement": f"INSERT INTO t VALUES ({id})", "warehouse_id": sql.warehouse_id}
            try:
                answer = requests.post(f"{server.url}/api/2.0/sql/statements", json=body).json()
            except requests.RequestException:
                return
            if answer["status"]["state"] == "SUCCEEDED":
                acknowledged.append(str(id))

    with ThreadPoolExecutor(3) as pool:
        writers = pool.map(insert_until_killed, [100_000, 200_000, 300_000])
        try:
            eventually(lambda: len(acknowledged) > 20)
        finally:
            server.kill()
        list(writers)
    _, sql = start("--persist")
    assert {id for [id] in sql("SELECT id FROM t")} >= set(acknowledged)


def test_a_table_that_no_name_reached_is_swept(start, stored):
    orphan = shutil.copytree(stored, stored.with_name(str(uuid.uuid4())))
    theirs = shutil.copytree(stored, stored.with_name("backup"))
    start("--persist")
    assert (stored.exists(), theirs.exists(), orphan.exists()) == (True, True, False)


def test_a_reset_forgets_everything_for_good(start, stored):
    server, sql = start("--persist")
    sql("CREATE CATALOG c")
    running = sql.start(ENDLESS)
    server.reset()
    assert server.request("GET", f"/api/2.0/sql/statements/{running}").status_code == 404
    eventually(lambda: not stored.exists())
    server.kill()
    _, sql = start("--persist")
    assert [it.name for it in sql.w.catalogs.list()] == ["hive_metastore", "main", "system"]
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in sql.error("SELECT * FROM t")


def from_the_future(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 999")


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (from_the_future, "format 999"),
        (lambda database: database.write_bytes(b""), "workspace.db"),
        (lambda database: database.write_bytes(b"garbage" * 1000), "workspace.db"),
        (lambda database: database.unlink(), "workspace.db"),
        (lambda database: (database.parents[1] / "current").unlink(), "state/current"),
    ],
)
def test_damaged_state_stops_the_start_and_loses_no_table(start, data, stored, damage, named):
    before = files_under(stored)
    [database] = data.glob("state/*/workspace.db")
    damage(database)
    with pytest.raises(AssertionError, match=f"did not start.*{named}"):
        start("--persist")
    assert files_under(stored) == before


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize("options", [[], ["--persist"]])
def test_a_newer_folder_is_refused_untouched(start, data, options):
    assert (data / "format").read_text() == "minilake 1\n"
    (data / "format").write_text("minilake 2\n")
    before = contents(data)
    with pytest.raises(AssertionError, match=r"did not start.*has format 2"):
        start(*options)
    assert contents(data) == before


@pytest.mark.parametrize("name", ["snapshot.json", "format", "storage/photo", "state/app.db"])
def test_a_foreign_folder_is_not_persisted_into(start, data, name):
    (data / name).parent.mkdir(parents=True)
    (data / name).write_text("{}")
    before = contents(data)
    with pytest.raises(AssertionError, match=f"did not start.*holds {name}"):
        start("--persist")
    assert contents(data) == before
