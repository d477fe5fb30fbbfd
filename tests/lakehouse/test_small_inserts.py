"""A plain INSERT of values is stored without DuckDB. Its files must be as good as DuckDB's."""

import json

import pytest
from warehouse_client import actions, read_with_deltalake

VALUES = {
    "BOOLEAN": ["true", "false"],
    "TINYINT": ["-128", "127"],
    "SMALLINT": ["-32768", "32767"],
    "INT": ["-2147483648", "7"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807"],
    "FLOAT": ["0.1", "float('inf')"],
    "DOUBLE": ["-1.5e300", "0.1"],
    "DECIMAL(1,0)": ["-9", "9"],
    "DECIMAL(4,2)": ["-99.99", "0.01"],
    "DECIMAL(18,6)": ["-999999999999.999999", "1"],
    "DECIMAL(38,2)": ["-1e30", "0.5"],
    "STRING": ["''", "'é😀\\u0000z'", f"'{'x' * 200}'"],
    "VARCHAR(3)": ["'abc'", "'a'"],
    "CHAR(3)": ["'a'", "'abc'"],
    "BINARY": ["X''", "X'00FF'"],
    "DATE": ["DATE'0001-01-01'", "DATE'9999-12-31'"],
    "TIMESTAMP": ["TIMESTAMP'1969-12-31 23:59:59.999999'", "TIMESTAMP'2030-01-01 00:00:00'"],
    "TIMESTAMP_NTZ": ["TIMESTAMP_NTZ'1900-01-01 00:00:00.000001'"],
}


def statistics(folder):
    [added] = actions(folder, 1, "add")
    return json.loads(added["stats"])


@pytest.mark.parametrize("column_type", VALUES)
def test_both_writers_store_the_same(sql, column_type):
    cells = [f"CAST({value} AS {column_type})" for value in [*VALUES[column_type], "NULL"]]
    rows = ", ".join(f"({number}, {cell})" for number, cell in enumerate(cells))
    for table in ("direct", "planned"):
        sql(f"CREATE TABLE {table} (n INT, v {column_type})")
    sql(f"INSERT INTO direct VALUES {rows}")
    sql(f"INSERT INTO planned SELECT * FROM VALUES {rows} ORDER BY 1")

    direct, planned = sql.folder("direct"), sql.folder("planned")
    [file] = planned.glob("*.parquet")
    assert b"DuckDB" in file.read_bytes()
    assert sql("SELECT * FROM direct ORDER BY n") == sql("SELECT * FROM planned ORDER BY n")
    assert read_with_deltalake(direct) == read_with_deltalake(planned)
    assert statistics(direct) == statistics(planned)
    for number, cell in enumerate(cells):
        assert sql(f"SELECT n FROM direct WHERE v <=> {cell}") == [[str(number)]]


def test_nan_is_not_hidden_by_a_file_s_bounds(sql):
    sql("CREATE TABLE t (x DOUBLE)")
    sql("INSERT INTO t VALUES (1), (double('nan'))")
    assert statistics(sql.folder("t"))["maxValues"] == {}
    assert sql("SELECT x FROM t WHERE x > 5") == [["NaN"]]


def test_a_column_that_nobody_reads_cannot_fail(sql):
    sql("CREATE TABLE t (id BIGINT)")
    sql("INSERT INTO t SELECT id FROM (SELECT id, 1 / id AS unread FROM range(2))")
    assert sql("SELECT id FROM t ORDER BY id") == [["0"], ["1"]]
