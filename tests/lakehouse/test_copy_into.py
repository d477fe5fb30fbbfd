"""`COPY INTO`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from deltalake import DeltaTable
from volume_client import Volume
from warehouse_client import Sql

TYPED = "FORMAT_OPTIONS ('header' = 'true', 'inferSchema' = 'true')"
EVOLVE = "COPY_OPTIONS ('mergeSchema' = 'true')"


@pytest.fixture
def copy(sql, volume):
    """`copy("PATTERN = '*'")` is a statement that loads CSV into `t (id INT, name STRING)`."""
    sql("CREATE TABLE t (id INT NOT NULL, name STRING)")
    return lambda clauses=TYPED: f"COPY INTO t FROM '{volume}' FILEFORMAT = CSV {clauses}"


def rows(sql):
    return sql("SELECT * FROM t ORDER BY ALL")


def test_a_file_is_loaded_once_unless_forced(sql, volume, copy):
    volume.put("a.csv", "name,id\nAna,1\nBo,2\n")
    response = sql.succeed(copy())
    names = [column.name for column in response.manifest.schema.columns]
    assert names == ["num_affected_rows", "num_inserted_rows", "num_skipped_corrupt_files"]
    assert response.result.data_array == [["2", "2", "0"]]

    volume.put("a.csv", "name,id\nchanged,9\n")
    assert sql(copy()) == [["0", "0", "0"]]
    volume.put("b.csv", "name,id\n,3\n")
    assert sql(copy()) == [["1", "1", "0"]]
    assert rows(sql) == [["1", "Ana"], ["2", "Bo"], ["3", None]]
    history = sql("SELECT operation FROM (DESCRIBE HISTORY t) WHERE version > 0")
    assert history == [["COPY INTO"]] * 2

    sql("TRUNCATE TABLE t")
    assert sql(copy()) == [["0", "0", "0"]]
    assert sql(copy(f"{TYPED} COPY_OPTIONS ('force' = 'true')")) == [["2", "2", "0"]]
    sql("CREATE OR REPLACE TABLE t (id INT, name STRING)")
    assert sql(copy()) == [["2", "2", "0"]]


def test_what_was_loaded_outlasts_the_log(start_server, tmp_path):
    first = start_server("--persist", "--data-dir", tmp_path)
    sql, volume = Sql(first.client()), Volume(first.client())
    volume.put("a.txt", "x")
    sql("CREATE TABLE t (value STRING) TBLPROPERTIES ('delta.checkpointInterval' = '2')")
    load = f"COPY INTO t FROM '{volume}' FILEFORMAT = TEXT"
    sql(load)
    for _ in range(2):
        sql("INSERT INTO t VALUES ('y')")
    log = sql.folder("t") / "_delta_log"
    assert first.stop() == 0
    for version in (0, 1):
        (log / f"{version:020}.json").unlink()
    assert Sql(start_server("--persist", "--data-dir", tmp_path).client())(load) == [["0"] * 3]


def test_concurrent_loads_take_each_file_once(sql, volume, copy):
    for number in range(5):
        volume.put(f"{number}.csv", f"id\n{number}\n")
    with ThreadPoolExecutor(4) as pool:
        counts = [int(answer[0][0]) for answer in pool.map(sql, [copy()] * 4)]
    assert (sorted(counts), len(rows(sql))) == ([0, 0, 0, 5], 5)


def test_files_and_pattern(sql, volume, copy):
    for number, name in enumerate(["a.csv", "b.csv", "x/c.csv", "x/d.txt", "y/e.csv"]):
        volume.put(name, f"id,name\n{number},{name}\n")
    sql(copy(f"FILES = ('b.csv', 'y/e.csv') {TYPED}"))
    sql(copy(f"PATTERN = '*/*.csv' {TYPED}"))
    assert [name for _, name in rows(sql)] == ["b.csv", "x/c.csv", "y/e.csv"]
    assert sql.error(copy("FILES = ('missing.csv')")).startswith("[PATH_NOT_FOUND]")
    assert sql.error(copy("FILES = ('../a.csv')")).startswith("[INVALID_PARAMETER_VALUE]")


def test_a_select_shapes_the_rows(sql, volume, copy):
    volume.put("k=7/a.csv", "1\n")
    select = f"SELECT _c0::int + k id, _metadata.file_name AS name FROM '{volume}'"
    sql(f"COPY INTO t FROM ({select}) FILEFORMAT = CSV")
    assert rows(sql) == [["8", "a.csv"]]


@pytest.mark.parametrize("items", ["*", "id, name", "id::INT AS id, * EXCEPT (id)"])
def test_a_select_list_needs_no_alias_at_its_end(sql, volume, copy, items):
    volume.put("a.csv", "id,name\n1,Ana\n")
    sql(f"COPY INTO t FROM (SELECT {items} FROM '{volume}') FILEFORMAT = CSV {TYPED}")
    assert rows(sql) == [["1", "Ana"]]


def test_headerless_csv_goes_by_position(sql, volume, copy):
    one, two = volume.put("a.csv", "1,Ana\n"), volume.put("b.csv", "Bo,2\n")
    sql(f"COPY INTO t BY POSITION FROM '{one}' FILEFORMAT = CSV")
    too_few = sql.error(f"COPY INTO t (id) FROM '{two}' FILEFORMAT = CSV")
    assert too_few.startswith("[COPY_INTO_COLUMN_ARITY_MISMATCH]")
    sql(f"COPY INTO t (name, id) FROM '{two}' FILEFORMAT = CSV")
    assert rows(sql) == [["1", "Ana"], ["2", "Bo"]]


def test_a_table_without_columns_gets_them_from_the_files(sql, volume):
    sql("CREATE TABLE t")
    assert sql.error("SELECT * FROM t").startswith("[DELTA_READ_TABLE_WITHOUT_COLUMNS]")
    load = f"COPY INTO t FROM '{volume}' FILEFORMAT = JSON"
    volume.put("a.json", '{"id": 1, "o": {"a": "x"}}')
    assert sql.error(load).startswith("[COPY_INTO_SCHEMA_MISMATCH_WITH_TARGET_TABLE]")
    sql(f"{load} {EVOLVE}")
    volume.put("b.json", '{"ID": 2, "o": {"b": true}, "more": 1.5}')
    assert sql.error(load).startswith("[COPY_INTO_SCHEMA_MISMATCH_WITH_TARGET_TABLE]")
    sql(f"{load} {EVOLVE}")
    assert sorted(DeltaTable(sql.folder("t")).to_pyarrow_table().to_pylist(), key=str) == [
        {"id": 1, "o": {"a": "x", "b": None}, "more": None},
        {"id": 2, "o": {"a": None, "b": True}, "more": 1.5},
    ]


@pytest.mark.parametrize(
    ("contents", "clauses", "error"),
    [
        ("id\n1\n", "FORMAT_OPTIONS ('header' = 'true')", "DELTA_FAILED_TO_MERGE_FIELDS"),
        ("id\n3000000000\n", f"{TYPED} {EVOLVE}", "DELTA_FAILED_TO_MERGE_FIELDS"),
        ("id,new\n1,a\n,b\n", f"{TYPED} {EVOLVE}", "DELTA_NOT_NULL_CONSTRAINT_VIOLATED"),
        ("", TYPED, "COPY_INTO_SOURCE_SCHEMA_INFERENCE_FAILED"),
        ("id\n1\n", f"{TYPED} COPY_OPTIONS ('unknown' = '1')", "NOT_IMPLEMENTED"),
        ("id\n1\n", "VALIDATE ALL", "NOT_IMPLEMENTED"),
        ("id\n1\n", "FILES = ('a.csv') PATTERN = '*'", "PARSE_SYNTAX_ERROR"),
    ],
)
def test_a_failed_load_changes_nothing(sql, volume, copy, contents, clauses, error):
    volume.put("a.csv", contents)
    assert sql.error(copy(clauses)).startswith(f"[{error}]")
    assert DeltaTable(sql.folder("t")).version() == 0
    volume.put("a.csv", "id\n1\n")
    assert sql(copy()) == [["1", "1", "0"]]


def test_the_target_must_exist(sql, volume):
    missing = sql.error(f"COPY INTO t FROM '{volume}' FILEFORMAT = CSV")
    assert missing.startswith("[DELTA_MISSING_DELTA_TABLE_COPY_INTO]")
