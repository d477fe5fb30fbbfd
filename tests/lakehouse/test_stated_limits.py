"""The limits on numbers and sizes that docs/limits.md states: the last that fits, and one more."""

import pytest
from databricks.sdk.errors import DatabricksError
from databricks.sdk.service.sql import Disposition, QueryTag

from harness import eventually

STATEMENTS = "/api/2.0/sql/statements"


def test_json_has_a_depth_and_a_number_of_values(server):
    def answer(value):
        body = f'{{"name": "c", "unknown": {value}}}'
        return server.request("POST", "/api/2.1/unity-catalog/catalogs", data=body).json()

    for value in ("[" * 128 + "]" * 128, "[" + "0," * 1_000_000 + "0]"):
        assert answer(value)["error_code"] == "MALFORMED_REQUEST"
    assert answer("[" * 126 + "0," * 990_000 + "0" + "]" * 126)["name"] == "c"


def test_query_tags(sql):
    tags = [QueryTag(f"{number:0128}", "v" * 128) for number in range(21)]
    sql("SELECT 1", query_tags=tags[:20])
    for refused in (tags, [QueryTag("k" * 129)], [QueryTag("k", "v" * 129)]):
        with pytest.raises(DatabricksError, match="query_tags"):
            sql("SELECT 1", query_tags=refused)


@pytest.mark.full
def test_an_inline_result(sql):
    query = "SELECT repeat('x', 1024 * 1024) FROM range({})"
    assert sql.succeed(query.format(24)).manifest.total_row_count == 24
    assert "EXTERNAL_LINKS" in sql.error(query.format(26))
    sql.succeed(query.format(26), disposition=Disposition.EXTERNAL_LINKS)


@pytest.mark.parametrize(
    "call",
    [
        "transform_values(m, (k, v) ->",
        "transform_keys(m, (k, v) ->",
        "map_zip_with(m, m, (k, v, w) ->",
    ],
)
def test_a_value_that_a_lambda_builds(sql, call):
    source = "SELECT map_from_arrays(sequence(1, 300), sequence(1, 300)) AS m"
    query = f"SELECT size({call} repeat(space(1024), 1024 + k))) FROM ({source})"
    assert "a value of more than" in sql.error(query)


@pytest.mark.full
def test_statements_remembered(server, sql):
    first, second = (sql.succeed("SELECT 1").statement_id for _ in range(2))
    body = {"warehouse_id": sql.warehouse_id, "statement": "SELECT 1"}
    for _ in range(9_999):
        server.request("POST", STATEMENTS, json=body).raise_for_status()

    def statuses():
        # A statement is filed just after its answer leaves, so either may count as the older.
        return {server.request("GET", f"{STATEMENTS}/{it}").status_code for it in (first, second)}

    eventually(lambda: statuses() != {200})
    assert statuses() == {200, 404}


@pytest.mark.full
def test_sessions(server, sql):
    def open_one():
        body = {"warehouse_id": sql.warehouse_id}
        return server.request("POST", "/api/2.0/sql/sessions", json=body)

    assert all(open_one().ok for _ in range(10_000))
    assert "10000 sessions are already open" in open_one().json()["message"]


@pytest.mark.full
def test_runs_at_once(server):
    # It fails, and then waits a day for its retry.
    task = {
        "task_key": "wait",
        "condition_task": {"left": "not a number", "op": "LESS_THAN", "right": "1"},
        "max_retries": 1,
        "min_retry_interval_millis": 86_400_000,
    }

    def submit():
        return server.request("POST", "/api/2.2/jobs/runs/submit", json={"tasks": [task]})

    assert all(submit().ok for _ in range(2000))
    assert (
        server.client().jobs.get_run(submit().json()["run_id"]).state.life_cycle_state.value
        == "SKIPPED"
    )
    server.reset()
