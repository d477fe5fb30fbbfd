"""`--sql-dialect duckdb`."""

import io

import pytest
from databricks.sdk.service.sql import StatementParameterListItem as Parameter
from deltalake import DeltaTable
from volume_client import Volume
from warehouse_client import ENDLESS, Sql, files_under


@pytest.fixture
def duck(start_server):
    duck = Sql(start_server(env={"MINILAKE_SQL_DIALECT": "duckdb"}).client())
    duck("CREATE TABLE t (a INT, b STRING, d DATE)")
    duck("INSERT INTO t VALUES (1, 'it''s', '2024-01-02'), (2, 'b', NULL)")
    return duck


def test_it_is_not_the_default(sql):
    assert "[PARSE_SYNTAX_ERROR]" in sql.error("SELECT [1, 2][1]")


def test_tables_go_by_any_of_their_names(duck):
    duck("CREATE SCHEMA s")
    duck("CREATE VIEW s.t AS SELECT nvl(try_divide(a, 0), 7) AS n FROM default.t")
    for query, rows in [
        ("FROM t SELECT b ORDER BY ALL;", [["b"], ["it's"]]),
        ("SELECT 'é', max(t.a) FROM MAIN . default.\"T\" -- end", [["é", "2"]]),
        ("SELECT sum(a * n) FROM main.default.t x, s.t", [["42.0"]]),
        ("WITH t AS (SELECT a + 5 AS a FROM t), u AS (FROM t) SELECT min(a) FROM u", [["6"]]),
        ("PIVOT (SELECT a FROM main.default.t) ON a IN (1, 3)", [["1", "0"]]),
        ("SELECT table_name FROM information_schema.views WHERE table_schema = 's'", [["t"]]),
    ]:
        assert duck(query) == rows, query
    assert duck("SELECT DISTINCT n FROM t", schema="s") == [["7.0"]]
    assert len(duck("SUMMARIZE main.default.t")) == 3


def test_types_become_databricks_types(duck):
    cells = {
        "sum(1)": ("DECIMAL(38,0)", "1"),
        "255::UTINYINT": ("SMALLINT", "255"),
        "NULL": ("VOID", None),
        "[1, NULL]": ("ARRAY<INT>", '["1",null]'),
        "{'k': MAP {1: 1.5}}": ("STRUCT<k: MAP<INT, DECIMAL(2,1)>>", '{"k":{"1":"1.5"}}'),
        "TIMESTAMP '2024-01-02'": ("TIMESTAMP_NTZ", "2024-01-02T00:00:00.000"),
        "TIMESTAMPTZ '2024-01-02'": ("TIMESTAMP", "2024-01-02T00:00:00.000Z"),
        "TIME '03:04'": ("STRING", "03:04:00"),
    }
    response = duck.succeed("SELECT " + ", ".join(f"{cell} AS c" for cell in cells))
    columns = response.manifest.schema.columns
    found = zip(
        (column.type_text for column in columns), response.result.data_array[0], strict=True
    )
    assert list(found) == list(cells.values())
    assert {column.name for column in columns} == {"c"}


def test_parameters_stay_values(duck):
    parameters = [Parameter("n", value="1", type="INT"), Parameter("s", value="'; --")]
    query = "SELECT :s, ':s', {'k':n}.k, a::TEXT FROM t, (SELECT 9 n) WHERE a=:n LIMIT :n"
    assert duck(query, parameters=parameters) == [["'; --", ":s", "9", "1"]]
    assert duck("SELECT ? || ?", parameters=[Parameter("", value=v) for v in "ab"]) == [["ab"]]


def test_writes_take_a_duckdb_query_and_stay_delta(duck):
    duck("CREATE TABLE u AS SELECT a // 2 AS a, [b] AS b FROM main.default.t")
    duck("INSERT INTO main.default.u (b, a) (SELECT ['x'], i FROM generate_series(5, 5) g(i))")
    duck("INSERT INTO u VALUES (6, NULL)")
    duck("INSERT INTO u VALUES (7, DEFAULT)")
    assert "OVERFLOW" in duck.error("INSERT INTO u SELECT 2 ** 40, []")
    rows = (
        DeltaTable(duck.folder("u")).to_pyarrow_table(engine="datafusion").sort_by("a").to_pydict()
    )
    assert rows == {"a": [0, 1, 5, 6, 7], "b": [["it's"], ["b"], ["x"], None, None]}


def test_files_are_those_of_the_workspace(duck, tmp_path):
    Volume(duck.w)
    duck.w.files.upload("/Volumes/main/default/landing/a.csv", io.BytesIO(b"x\n4\n"))
    assert duck("FROM read_csv('/Volumes/main/default/landing/*.csv')") == [["4"]]
    outside = tmp_path / "outside.csv"
    outside.write_text("x\n1\n")
    assert "--allow-path" in duck.error(f"FROM read_csv('{outside}')")
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in duck.error(f"FROM '{outside}'")


def test_a_pattern_reaches_neither_the_state_nor_what_a_link_leads_to(start_server, tmp_path):
    allowed = tmp_path / "allowed"
    allowed.mkdir()
    (allowed / "a.txt").write_text("own")
    (tmp_path / "outside.md").write_text("private")
    (allowed / "link.md").symlink_to(tmp_path / "outside.md")
    options = ["--allow-path", allowed, "--persist", "--data-dir", allowed / "data"]
    duck = Sql(start_server("--sql-dialect", "duckdb", *options).client())
    query = f"SELECT content FROM read_text('{allowed}/{{}}')"
    assert duck(query.format("*.txt")) == [["own"]]
    for pattern in ("*/state/current", "**/current", "data/stat?/current", "*.md"):
        assert "permission" in duck.error(query.format(pattern)).lower(), pattern


def test_a_query_only_reads(duck):
    folder = duck.folder("t")
    before = files_under(folder)
    for statement in [
        f"WITH c AS (COPY (SELECT 1) TO '{folder}/x.parquet') SELECT 1",
        f"SELECT 1; COPY (SELECT 1) TO '{folder}/x.parquet'",
        "WITH c AS (DELETE FROM t RETURNING *) SELECT 1",
        "FROM enable_logging()",
        "FROM query('SELECT 1')",
        "SELECT write_log('x')",
        "FROM read_csv('a' || '.csv')",
    ]:
        assert "[NOT_IMPLEMENTED]" in duck.error(statement), statement
    for statement in ["SET threads = 1", "PRAGMA version", "ATTACH ':memory:' AS m"]:
        duck.error(statement)
    assert files_under(folder) == before


def test_failures_and_cancelling(duck):
    assert "[PARSE_SYNTAX_ERROR]" in duck.error("SELECT 1 +")
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in duck.error("FROM main.default.nope")
    assert "[DUCKDB_ERROR] Binder Error" in duck.error("SELECT nope FROM t")
    running = duck.start(f"{ENDLESS} AS numbers(id)")
    duck.w.statement_execution.cancel_execution(running)
    assert duck.poll(running).status.state.value == "CANCELED"
