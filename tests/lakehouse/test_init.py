"""`--init`: SQL files and seeds."""

import socket
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests
from warehouse_client import ENDLESS, Sql

from harness import TIMEOUT, environment, eventually

TYPED = "CREATE TABLE t (id INT, pay DECIMAL(5, 2), day DATE, at STRUCT<x: INT>)"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        root = tmp_path / "init"
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write


def test_seeds_of_each_format_become_tables(start_server, folder):
    root = folder(
        {
            "people.csv": '\ufeffid,note\r\n1,"a ""b"",\nc"\r\n',
            "seeds/sales/orders.json": '\n[{"id": 2},\n {"id": 3}]',
            "shop.web.clicks.jsonl": '{"at": {"x": 4}}\n{"at": {"x": 5}}\n',
            "tabs.TSV": "a\tb\n6\t7\n",
            "README.md": "not a seed",
            ".hidden.csv": "\0",
        }
    )
    pq.write_table(pa.table({"id": [8]}), root / "facts.parquet")
    sql = Sql(start_server("--init", root).client())
    assert sql("SELECT id + 1, note FROM people") == [["2", 'a "b",\nc']]
    assert sql("SELECT * FROM sales.orders ORDER BY id") == [["2"], ["3"]]
    assert sql("SELECT sum(at.x) FROM shop.web.clicks") == [["9"]]
    assert sql("SELECT * FROM tabs, facts") == [["6", "7", "8"]]


def test_csv_is_read_as_people_and_spreadsheets_write_it(start_server, folder):
    files = {
        "semicolons": 'id;full name\n1;"a, b"\n2;\n',
        "tabs": "id\tfull name\n1\ta, b\n2\t\n",
        "hinted": "sep=|\nid|full name\r\n1|a, b\r\n2|\r\n",
        "padded": 'id , full name\n1, "a, b"\n2, \n',
        "gaps": '\nid,full name,\r1,"a, b",\r  \r,,\r2,,\r,,',
    }
    root = folder({f"{name}.csv": text for name, text in files.items()})
    sql = Sql(start_server("--init", root).client())
    for name in files:
        assert sql.types(f"SELECT * FROM {name}") == {"id": "INT", "full name": "STRING"}, name
        assert sql(f"SELECT * FROM {name} ORDER BY id") == [["1", "a, b"], ["2", None]], name


def test_a_json_key_finds_its_column_in_any_letter_case(start_server, folder):
    root = folder({"a.sql": TYPED, "t.json": '{"ID": 1, "Day": "2024-01-02"}'})
    sql = Sql(start_server("--init", root).client())
    assert sql("SELECT id, day FROM t") == [["1", "2024-01-02"]]


def test_sql_can_both_shape_a_seed_and_read_one(start_server, folder):
    root = folder(
        {
            "1_tables.sql": """
                CREATE SCHEMA shop; USE shop; -- a comment; with a semicolon
                CREATE TABLE agents (pay DECIMAL(5,2), code STRING, note STRING) COMMENT 'it\\'s;';
                CREATE TABLE places (at STRUCT<y: INT, x: INT>);;
            """,
            "2_views.sql": "CREATE VIEW n AS SELECT count(*) AS n FROM Things".encode("utf-16"),
            "shop.agents.csv": "code,pay\n007,1.5\n",
            "shop.places.json": '{"at": {"x": 1, "y": 2}}',
            "things.csv": "id\n1\n2\n",
        }
    )
    sql = Sql(start_server(env={"MINILAKE_INIT": root}).client())
    assert sql("SELECT * FROM shop.agents") == [["1.50", "007", None]]
    assert sql("SELECT at.x, at.y FROM shop.places") == [["1", "2"]]
    assert sql("SELECT * FROM n") == [["2"]]


def test_a_reset_empties_it_and_the_snapshot_brings_it_back(start_server, folder):
    server = start_server("--init", folder({"t.csv": "id\n1\n"}))
    server.reset()
    assert not server.client().tables.exists("main.default.t").table_exists
    assert server.request("POST", "/_minilake/snapshots/init/restore").ok
    assert Sql(server.client())("SELECT * FROM t") == [["1"]]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"a.sql": "SELECT 1;\n\nSELECT * FROM gone"}, r"a.sql:3: \[TABLE_OR_VIEW_NOT_FOUND\]"),
        ({"a.sql": "SELECT 'open; SELECT 2"}, r"a.sql:1: \[PARSE_SYNTAX_ERROR\]"),
        ({"a.sql": b"SELECT '\xe9'"}, "a.sql: it is not in UTF-8"),
        ({"a.sql": TYPED, "t.csv": "id\n1\n\nx\n"}, "t.csv: line 4: `id` is INT, and 'x' is not"),
        ({"a.sql": TYPED, "t.csv": "id;pay\n1;12,5\n"}, "t.csv: line 2: `pay` .* '12,5' is not"),
        ({"a.sql": TYPED, "t.csv": "day\n45293\n"}, "t.csv: line 2: `day` .* '45293' is not"),
        ({"a.sql": TYPED, "t.csv": "day\n01/02/2024\n"}, "t.csv: line 2: `day` is DATE"),
        ({"a.sql": TYPED, "t.json": '{"id": 1}\n{"ID": 2}'}, 't.json: {"ID":2} fits no column'),
        ({"a.sql": TYPED, "t.json": '{"at": {"y": 2}}'}, 't.json: {"at":{"y":2}} fits no column'),
        ({"a.sql": "CREATE TABLE t (id INT)", "t.csv": "di\n1\n"}, "t.csv: .*no column `di`"),
        ({"t.csv": "a,b\n1,2,3\n"}, "t.csv: line 2: it has 3 cells, and the header .* 2"),
        ({"t.csv": 'a,b\n1,"2\n3,4\n'}, "t.csv: line 2: a quote is never closed"),
        ({"t.csv": ",a\n1,2\n"}, "t.csv: line 1: column 1 of the header has no name"),
        ({"t.csv": "a,A\n1,2\n"}, "t.csv: line 1: the header has `a` twice"),
        ({"t.csv": "\n"}, "t.csv: it is empty"),
        ({"t.csv": b"a\n\xe9\n"}, "t.csv: it is not in UTF-8"),
        ({"t.json": "{"}, "t.json"),
        ({"t.parquet": "no"}, "t.parquet"),
        ({"a.b.c.d.csv": "a\n1\n"}, "name it"),
        ({"notes.txt": ""}, "has no SQL"),
        ({}, "No such file"),
    ],
)
def test_a_fault_stops_the_start_and_names_its_file(start_server, folder, files, named):
    with pytest.raises(AssertionError, match=f"did not start: minilake: --init failed.*{named}"):
        start_server("--init", folder(files))


def test_a_persisted_workspace_is_filled_once_and_never_by_half(start_server, folder, tmp_path):
    script = "CREATE TABLE t AS SELECT 1 AS id;"
    options = ["--persist", "--data-dir", tmp_path / "data", "--init"]
    with pytest.raises(AssertionError, match="did not start"):
        start_server(*options, folder({"a.sql": script + "SELEC"}))
    for rows in (1, 2):
        server = start_server(*options, folder({"a.sql": script}))
        sql = Sql(server.client())
        assert len(sql("SELECT * FROM t")) == rows
        sql("INSERT INTO t VALUES (2)")
        server.kill()


def test_the_server_is_alive_but_not_ready_until_it_is_filled(binary, folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [binary, "--port", str(port), "--init", folder({"a.sql": ENDLESS})]

    def status(route):
        try:
            return requests.get(f"http://127.0.0.1:{port}/_minilake/{route}").status_code
        except requests.ConnectionError:
            return None

    with subprocess.Popen(command, env=environment({"TMPDIR": tmp_path})) as process:
        try:
            eventually(lambda: status("health") == 200)
            assert status("ready") == 503
        finally:
            process.terminate()
        assert process.wait(TIMEOUT) == 1
