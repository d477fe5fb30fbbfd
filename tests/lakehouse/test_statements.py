"""The Statement Execution API itself. What SQL means is tested under `tests/sql`."""

import pytest
from databricks.sdk import errors
from databricks.sdk.service.sql import ExecuteStatementRequestOnWaitTimeout as OnWaitTimeout
from databricks.sdk.service.sql import Format, QueryTag, StatementState
from databricks.sdk.service.sql import StatementParameterListItem as Parameter
from warehouse_client import ENDLESS, files_under

from harness import eventually


@pytest.mark.parametrize(
    ("expression", "cell"),
    [
        ("TIMESTAMP '2024-01-02 03:04:05'", "2024-01-02T03:04:05.000Z"),
        ("TIMESTAMP_NTZ '2024-01-02 03:04:05.1234'", "2024-01-02T03:04:05.123400"),
        ("X'00FF'", "AP8="),
        ("array(1, NULL)", '["1",null]'),
        ("map(1, array('a\"b'))", '{"1":["a\\"b"]}'),
        ("named_struct('a', true, 'a', DATE '2024-01-02')", '{"a":"true","a":"2024-01-02"}'),
    ],
)
def test_cells(sql, expression, cell):
    assert sql(f"SELECT {expression}") == [[cell]]


def test_a_failure_has_its_class_and_sql_state(sql):
    response = sql.execute("SELECT * FROM nope")
    assert response.status.state == StatementState.FAILED
    assert response.status.error.error_code.value == "BAD_REQUEST"
    assert response.status.error.message.startswith("[TABLE_OR_VIEW_NOT_FOUND]")
    assert response.status.sql_state == "42P01"
    assert (response.manifest, response.result) == (None, None)


def test_without_waiting(w, sql):
    pending = sql.execute("SELECT 7", wait_timeout="0s")
    assert (pending.status.state, pending.result) == (StatementState.PENDING, None)
    done = sql.poll(pending.statement_id)
    assert done.result.data_array == [["7"]]
    w.statement_execution.cancel_execution(pending.statement_id)
    assert sql.poll(pending.statement_id) == done


def test_on_wait_timeout(w, sql):
    left = sql.execute(ENDLESS, wait_timeout="5s")
    assert left.status.state == StatementState.RUNNING
    with pytest.raises(errors.BadRequest, match="RUNNING"):
        w.statement_execution.get_statement_result_chunk_n(left.statement_id, 0)
    w.statement_execution.cancel_execution(left.statement_id)
    assert sql.poll(left.statement_id).status.state == StatementState.CANCELED
    cancelled = sql.execute(ENDLESS, wait_timeout="5s", on_wait_timeout=OnWaitTimeout.CANCEL)
    assert cancelled.status.state == StatementState.CANCELED


def test_a_cancel_stops_the_work_and_changes_nothing(w, sql):
    sql("CREATE TABLE t (a BIGINT)")
    tables = sql.folder("t").parent
    before = files_under(tables)
    running = sql.start(f"CREATE TABLE u AS SELECT ({ENDLESS}) AS a")
    eventually(lambda: len(list(tables.iterdir())) == 2)
    w.statement_execution.cancel_execution(running)
    # The new table's folder goes only once DuckDB has returned.
    eventually(lambda: len(list(tables.iterdir())) == 1)
    assert files_under(tables) == before
    assert not w.tables.exists("main.default.u").table_exists


def test_catalog_and_schema(sql):
    sql("CREATE CATALOG c")
    sql("CREATE SCHEMA s", catalog="C")
    sql("CREATE TABLE t AS SELECT 1 AS a", catalog="c", schema="s")
    assert sql("SELECT a, current_catalog(), current_schema() FROM c.s.t") == [
        ["1", "main", "default"]
    ]
    assert "[NO_SUCH_CATALOG_EXCEPTION]" in sql.error("SELECT 1", catalog="nope")
    assert "[SCHEMA_NOT_FOUND]" in sql.error("SELECT 1", schema="nope")


def test_parameters_are_typed_values_and_never_text(sql):
    parameters = [
        Parameter("text", value="'); DROP TABLE t; --"),
        Parameter("day", value="2024-01-02", type="DATE"),
        Parameter("amount", value="1.5", type="DECIMAL(4,2)"),
        Parameter("absent", type="INT"),
    ]
    response = sql.succeed("SELECT :text, :day, :amount, :absent", parameters=parameters)
    assert response.result.data_array == [["'); DROP TABLE t; --", "2024-01-02", "1.50", None]]
    types = [column.type_text for column in response.manifest.schema.columns]
    assert types == ["STRING", "DATE", "DECIMAL(4,2)", "INT"]


def test_a_parameter_can_name_a_table(sql):
    name = [Parameter("name", value="main.default.t")]
    sql("CREATE TABLE IDENTIFIER(:name) (a INT)", parameters=name)
    sql("INSERT INTO IDENTIFIER(:name) VALUES (3)", parameters=name)
    assert sql("SELECT a FROM t") == [["3"]]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ([], "UNBOUND_SQL_PARAMETER"),
        ([Parameter("p", value="x", type="INT")], "INVALID_VALUE_FOR_DATA_TYPE"),
        ([Parameter("p", value="1", type="WHOLE")], "INVALID_DATA_TYPE"),
        ([Parameter("p", value="[]", type="ARRAY<INT>")], "INVALID_DATA_TYPE"),
        ([Parameter("p", value="1"), Parameter("p", value="2")], "DUPLICATE_NAME"),
    ],
)
def test_bad_parameters(sql, parameters, expected):
    assert expected in sql.error("SELECT :p", parameters=parameters)


@pytest.mark.parametrize(
    ("limits", "rows", "truncated"),
    [({"row_limit": 2}, 2, True), ({"row_limit": 3}, 3, False), ({"byte_limit": 12}, 2, True)],
)
def test_limits_truncate(sql, limits, rows, truncated):
    response = sql.succeed("SELECT id FROM range(3)", **limits)
    assert (len(response.result.data_array), response.manifest.truncated) == (rows, truncated)


def test_a_limit_stops_an_endless_result(sql):
    assert len(sql("SELECT id FROM range(1000000000000)", row_limit=5)) == 5
    wide = "SELECT id, repeat('x', 10000) FROM range(1000000000000)"
    assert "Inline byte limit exceeded" in sql.error(wide)


def test_chunks_hold_every_row_once(w, sql):
    response = sql.succeed("SELECT id FROM range(200003) ORDER BY id")
    assert (response.manifest.total_chunk_count, response.result.next_chunk_index) == (2, 1)
    last = w.statement_execution.get_statement_result_chunk_n(response.statement_id, 1)
    assert last.as_dict() == w.api_client.do("GET", response.result.next_chunk_internal_link)
    assert response.result.data_array + last.data_array == [[str(id)] for id in range(200003)]
    assert (last.row_offset, last.next_chunk_index) == (200000, None)
    for index in [-1, 2, 2**63 - 1]:
        with pytest.raises(errors.InvalidParameterValue, match="chunk_index"):
            w.statement_execution.get_statement_result_chunk_n(response.statement_id, index)


@pytest.mark.parametrize(
    ("options", "error", "named"),
    [
        ({"wait_timeout": "4s"}, errors.InvalidParameterValue, "wait_timeout"),
        ({"wait_timeout": "51s"}, errors.InvalidParameterValue, "wait_timeout"),
        ({"wait_timeout": "10"}, errors.InvalidParameterValue, "wait_timeout"),
        ({"row_limit": -1}, errors.InvalidParameterValue, "row_limit"),
        ({"format": Format.CSV}, errors.InvalidParameterValue, "CSV"),
        ({"query_tags": [QueryTag("")]}, errors.InvalidParameterValue, "query_tags"),
    ],
)
def test_a_refused_request_runs_nothing(w, sql, options, error, named):
    with pytest.raises(error, match=named):
        sql.execute("CREATE TABLE t (a INT)", **options)
    assert not w.tables.exists("main.default.t").table_exists


def test_a_statement_has_at_most_16_mib(sql):
    with pytest.raises(errors.InvalidParameterValue, match="16 MiB"):
        sql.execute("SELECT 1".ljust(16 * 2**20 + 1))


def test_unknown_ids(w):
    with pytest.raises(errors.NotFound, match="warehouse"):
        w.statement_execution.execute_statement("SELECT 1", "nope")
    for call in [w.statement_execution.get_statement, w.statement_execution.cancel_execution]:
        with pytest.raises(errors.NotFound, match="statement"):
            call("nope")
