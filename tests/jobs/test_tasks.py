"""The kinds of task that need no Spark, and those that fail by name."""

import json

import pytest
from databricks.sdk import errors
from databricks.sdk.service import jobs, sql
from job_client import FAILS, LINGERS, SUCCEEDS, Jobs, condition, latest, state, task
from wire_checks import CLUSTER, refused

from harness import eventually

HOSTILE = "'); DROP TABLE t; -- \\ \" ü"


def saved_query(j, text, **fields):
    query = {"display_name": "q", "query_text": text, "warehouse_id": j.warehouse_id} | fields
    return j.w.queries.create(query=sql.CreateQueryRequestQuery.from_dict(query)).id


def sql_task(j, **fields):
    return {"sql_task": {"warehouse_id": j.warehouse_id} | fields}


def test_a_file_is_a_script_in_one_session(j):
    script = """
        CREATE SCHEMA s; USE SCHEMA s;  -- a comment; with a semicolon
        CREATE TABLE t (v STRING);
        INSERT INTO t VALUES ('a;b'), (:v), ({{v}}), ('<{{ v }}>');
        SELECT count(*) AS n, max(v) AS top FROM t; -- the end
    """
    after = condition("{{tasks.load.output.first_row.n}}", right="4")
    run = j.run(task("load", **j.sql(script, v=HOSTILE)), task("check", "load", **after))
    assert latest(run)["check"].condition_task.outcome == "true"
    assert j.rows("SELECT v FROM s.t ORDER BY v") == [
        [HOSTILE],
        [HOSTILE],
        [f"<{HOSTILE}>"],
        ["a;b"],
    ]
    output = j.output(run, "load").sql_output.file_output
    assert [it.string_value for it in output.query_result.rows[0].values] == ["4", "a;b"]
    history = {it.query_id for it in j.w.query_history.list().res}
    assert len(history & {it.lookup_key for it in output.sql_statements}) == 5


def test_a_script_stops_at_its_first_failure(j):
    run = j.run(task("a", **j.sql("CREATE TABLE a (n INT); SELECT nope; CREATE TABLE b (n INT)")))
    assert "UNRESOLVED_COLUMN" in j.output(run, "a").error
    assert [row[1] for row in j.rows("SHOW TABLES")] == ["a"]


def test_a_saved_query_has_its_schema_and_its_defaults(j):
    j.rows("CREATE SCHEMA s")
    defaults = [
        {"name": "n", "numeric_value": {"value": 1}},
        {"name": "t", "text_value": {"value": "saved"}},
    ]
    text = "CREATE TABLE t AS SELECT :n + 1 AS n, :t AS t"
    query_id = saved_query(j, text, schema="s", parameters=defaults)
    job_id = j.create(task("a", **sql_task(j, query={"query_id": query_id})))
    run = j.wait(j.start(job_id, sql_params={"n": "41"}))
    assert j.output(run, "a").sql_output.query_output.query_text == text
    assert j.rows("SELECT * FROM s.t") == [["42", "saved"]]
    j.w.queries.delete(query_id)
    assert "trash" in j.wait(j.start(job_id)).state.state_message


@pytest.mark.parametrize(
    ("text", "op", "threshold", "expected"),
    [
        ("SELECT 10 AS v", "GREATER_THAN", {"double_value": 9}, "TRIGGERED"),
        ("SELECT 10 AS v", "LESS_THAN_OR_EQUAL", {"string_value": "9"}, "OK"),
        ("SELECT 'late' AS v", "EQUAL", {"string_value": "late"}, "TRIGGERED"),
        ("SELECT true AS v", "NOT_EQUAL", {"bool_value": True}, "OK"),
        ("SELECT NULL AS v", "IS_NULL", {"double_value": 0}, "TRIGGERED"),
        ("SELECT 1 AS v WHERE false", "EQUAL", {"double_value": 1}, "UNKNOWN"),
    ],
)
def test_an_alert_is_evaluated(j, text, op, threshold, expected):
    rule = {"op": op, "operand": {"column": {"name": "v"}}, "threshold": {"value": threshold}}
    fields = {"display_name": "a", "query_id": saved_query(j, text), "condition": rule}
    alert_id = j.w.alerts.create(alert=sql.CreateAlertRequestAlert.from_dict(fields)).id
    run = j.run(task("a", **sql_task(j, alert={"alert_id": alert_id})))
    assert state(run)[1] == "SUCCESS"
    assert j.output(run, "a").sql_output.alert_output.alert_state.value == expected
    assert j.w.alerts.get(alert_id).state.value == expected


def test_a_sql_notebook_on_a_warehouse(j):
    def run_notebook(*cells):
        source = "-- Databricks notebook source\n" + "\n\n-- COMMAND ----------\n\n".join(cells)
        j.upload("/Shared/nb.sql", source)
        fields = {"notebook_path": "/Shared/nb", "warehouse_id": j.warehouse_id}
        return j.run(task("a", notebook_task=fields | {"base_parameters": {"v": "7"}}))

    create = "CREATE TABLE t AS SELECT :v AS v -- no semicolon"
    run = run_notebook(
        "-- MAGIC %md it's", create, "-- MAGIC %sql\n-- MAGIC INSERT INTO t VALUES (8)"
    )
    assert (state(run)[1], j.rows("SELECT * FROM t ORDER BY v")) == ("SUCCESS", [["7"], ["8"]])
    assert "%python" in run_notebook("-- MAGIC %python\n-- MAGIC 1").state.state_message


def test_a_loop_over_the_rows_of_a_query(j):
    j.rows("CREATE TABLE seen (n INT)")
    each = task("each", **j.sql("INSERT INTO seen VALUES (:n)", n="{{input.id}}"))
    loop = {"inputs": "{{tasks.list.output.rows}}", "concurrency": 2, "task": each}
    run = j.run(
        task("list", **j.sql("FROM range(3) SELECT id")), task("loop", "list", for_each_task=loop)
    )
    assert state(run)[1] == "SUCCESS"
    assert j.rows("SELECT * FROM seen ORDER BY n") == [["0"], ["1"], ["2"]]


def test_a_failed_iteration_stops_no_other(j):
    inputs = json.dumps(["bad", *range(119)])
    loop = {"inputs": inputs, "task": task("each", **condition("{{input}}", "LESS_THAN", "5"))}
    run = j.run(task("loop", for_each_task=loop))
    assert state(run)[1] == "FAILED"
    stats = run.tasks[0].for_each_task.stats
    assert (stats.task_run_stats.succeeded_iterations, stats.error_message_stats[0].count) == (
        119,
        1,
    )
    iterations = j.get(run.tasks[0].run_id).iterations
    outcomes = [it.condition_task.outcome for it in iterations]
    assert outcomes == [None] + ["true"] * 5 + ["false"] * 114
    assert "'bad'" in j.w.jobs.get_run_output(iterations[0].run_id).error


def test_a_loop_keeps_to_its_concurrency(j):
    loop = {"inputs": "[1, 2, 3]", "concurrency": 2, "task": task("each", **LINGERS)}
    run_id = j.start(j.create(task("loop", for_each_task=loop)))
    loop_id = j.wait_for_task(run_id, "loop", "RUNNING").run_id
    eventually(
        lambda: [state(it)[0] for it in j.get(loop_id).iterations].count("WAITING_FOR_RETRY") == 2
    )
    j.w.jobs.cancel_run(run_id)
    counts = j.wait(run_id).tasks[0].for_each_task.stats.task_run_stats
    assert (counts.scheduled_iterations, counts.active_iterations) == (2, 0)


def test_a_job_runs_another(j):
    declared = [{"name": name, "default": "child"} for name in "abc"]
    child = j.create(task("a", **SUCCEEDS), parameters=declared)
    call = {"job_id": child, "job_parameters": {"a": "{{task.name}}"}}
    run = j.run(task("call", run_job_task=call), parameters=[{"name": "b", "default": "parent"}])
    started = j.get(j.output(run, "call").run_job_output.run_id)
    assert (state(run)[1], started.job_id, started.trigger.value) == (
        "SUCCESS",
        child,
        "RUN_JOB_TASK",
    )
    assert [it.value for it in started.job_parameters] == ["call", "parent", "child"]
    failing = j.run(task("call", run_job_task={"job_id": j.create(task("a", **FAILS))}))
    assert "not a number" in failing.state.state_message


def test_cancelling_a_job_cancels_the_one_that_it_runs(j):
    child = j.create(task("a", **LINGERS))
    run_id = j.start(j.create(task("call", run_job_task={"job_id": child})))
    started = eventually(lambda: j.output(j.get(run_id), "call").run_job_output).run_id
    j.w.jobs.cancel_run(run_id)
    assert state(j.wait(run_id))[1] == state(j.get(started))[1] == "CANCELED"


def test_jobs_cannot_run_each_other_for_ever(j):
    ids = [j.create(task("a", **SUCCEEDS))]
    for _ in range(4):
        ids.append(j.create(task("a", run_job_task={"job_id": ids[-1]})))
    assert state(j.wait(j.start(ids[3])))[1] == "SUCCESS"
    assert "nested" in j.wait(j.start(ids[4])).state.state_message
    back = {"tasks": [task("a", run_job_task={"job_id": ids[1]})]}
    j.w.jobs.reset(ids[0], jobs.JobSettings.from_dict(back))
    assert "cycle" in j.wait(j.start(ids[1])).state.state_message


def test_what_is_not_run_fails_by_name(j):
    notebook = {"notebook_task": {"notebook_path": "/n", "source": "WORKSPACE"}}
    secret = CLUSTER | {"spark_env_vars": {"A": "{{secrets/absent/key}}"}}
    absent = {"path": "/absent.sql", "source": "WORKSPACE"}
    cases = {
        "dbt_task": {"dbt_task": {"commands": ["dbt run"]}, "new_cluster": CLUSTER},
        "dashboard_task": {"dashboard_task": {"dashboard_id": "d"}},
        "dashboard": sql_task(j, dashboard={"dashboard_id": "d"}),
        "git_source": {"notebook_task": {"notebook_path": "n"}},
        "cran": notebook | {"new_cluster": CLUSTER, "libraries": [{"cran": {"package": "p"}}]},
        "secrets": notebook | {"new_cluster": secret},
        "absent": sql_task(j, file=absent),
    }
    git = {"git_url": "https://git.invalid/r", "git_provider": "gitHub", "git_branch": "main"}
    run = j.run(*(task(name, **fields) for name, fields in cases.items()), git_source=git)
    assert state(run)[1] == "FAILED"
    for name in cases:
        assert name in j.output(run, name).error


def test_tasks_act_as_the_jobs_run_as(start_server):
    server = start_server("--enforce-grants")
    j = Jobs(server.client())
    service = j.w.service_principals.create(display_name="etl").application_id
    j.rows("CREATE TABLE private (n INT)")
    tasks = [task("who", **j.sql("SELECT current_user()")), task("read", **j.sql("TABLE private"))]
    run = j.run(*tasks, run_as={"service_principal_name": service})
    shown = j.output(run, "who").sql_output.file_output.query_result
    assert shown.rows[0].values[0].string_value == service
    assert "PERMISSION" in j.output(run, "read").error

    admin = {"user_name": j.w.current_user.me().user_name}
    j.w = server.client(j.w.token_management.create_obo_token(service).token_value)
    refused(errors.PermissionDenied, j.create, task("a", **SUCCEEDS), run_as=admin)
