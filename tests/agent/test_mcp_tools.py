"""Every tool, resource and prompt, through the official client."""

import base64
import json
import re

import pytest
from mcp import MCPError

from harness import eventually

# Each tool and its arguments, of which those with * are required. Agents' set-ups depend on these.
SIGNATURES = """
run_sql(statement*, catalog, schema, warehouse_id, max_rows) check_sql(statement*, catalog, schema)
get_statement(statement_id*) cancel_statement(statement_id*)
create_warehouse(name*, cluster_size) list_warehouses() get_warehouse(warehouse_id*)
start_warehouse(warehouse_id*) stop_warehouse(warehouse_id*) delete_warehouse(warehouse_id*)
create_catalog(name*, comment) list_catalogs() get_catalog(name*) delete_catalog(name*)
create_schema(name*, catalog_name*, comment) list_schemas(catalog_name*) delete_schema(full_name*)
create_table(name*, catalog_name*, schema_name*, columns*, table_type, data_source_format,
  storage_location, comment)
list_tables(catalog_name*, schema_name*) describe_table(full_name*) table_exists(full_name*)
delete_table(full_name*)
create_volume(name*, catalog_name*, schema_name*, storage_location, comment)
list_volumes(catalog_name*, schema_name*) delete_volume(full_name*)
create_job(name*, tasks*) list_jobs() get_job(job_id*) delete_job(job_id*)
run_job(job_id*, python_params, notebook_params) get_run(run_id*) get_run_output(run_id*)
list_runs(job_id) cancel_run(run_id*)
run_python_script(script*, name, timeout_seconds, delta, packages)
put_workspace_file(path*, content*, language, overwrite) get_workspace_file(path*)
list_workspace(path) get_workspace_status(path*) make_workspace_dirs(path*)
delete_workspace_object(path*, recursive)
upload_file(file_path*, content*, overwrite) download_file(file_path*) delete_file(file_path*)
list_directory(directory_path) create_directory(directory_path*)
dbfs_put(path*, content*, overwrite) dbfs_read(path*, offset, length) dbfs_list(path)
dbfs_delete(path*, recursive) dbfs_mkdirs(path*)
create_secret_scope(scope*) list_secret_scopes() delete_secret_scope(scope*)
put_secret(scope*, key*, string_value*) list_secrets(scope*) delete_secret(scope*, key*)
create_cluster(cluster_name*, spark_version, node_type_id, num_workers) list_clusters()
get_cluster(cluster_id*) start_cluster(cluster_id*) terminate_cluster(cluster_id*)
health() list_services() reset_state()
describe_catalog_tree(catalog*, include_columns) seed_table(full_name*, columns*, rows*, recreate)
setup_fixture(catalog*, schema, reset) search_api(query*, limit)
call_api(operation, method, path, path_parameters, query, body, body_base64, content_type)
"""
ENDLESS = "SELECT sum(id % 7) FROM range(1000000000000000)"


def names(items, key="name"):
    return sorted(item[key] for item in items)


def use_catalog(agent, w):
    agent("create_catalog", name="c", comment="mine")
    assert agent("get_catalog", name="c")["comment"] == "mine"
    assert "c" in names(agent("list_catalogs")["catalogs"])
    agent("create_schema", name="s", catalog_name="c", comment="raw")
    assert "s" in names(agent("list_schemas", catalog_name="c")["schemas"])
    schema = {"catalog_name": "c", "schema_name": "s"}
    agent("create_table", name="t", columns=[{"name": "id", "type_text": "INT"}], **schema)
    assert names(agent("list_tables", **schema)["tables"]) == ["t"]
    assert agent("describe_table", full_name="c.s.t")["columns"][0]["type_text"] == "int"
    agent("create_volume", name="v", **schema)
    assert names(agent("list_volumes", **schema)["volumes"]) == ["v"]

    table = {"name": "t", "full_name": "c.s.t", "table_type": "MANAGED"}
    full = {"name": "s", "comment": "raw", "tables": [table], "volumes": [{"name": "v"}]}
    assert agent("describe_catalog_tree", catalog="c", include_columns=False)["schemas"][1] == full
    table["columns"] = [{"name": "id", "type_text": "int"}]
    assert agent("describe_catalog_tree", catalog="c")["schemas"][1] == full

    assert agent.error("delete_catalog", name="c")["error_code"] == "CATALOG_NOT_EMPTY"
    assert w.schemas.get("c.default")
    assert agent("table_exists", full_name="c.s.t") == {"table_exists": True}
    agent("delete_table", full_name="c.s.t")
    assert agent("table_exists", full_name="c.s.t") == {"table_exists": False}
    agent("delete_volume", full_name="c.s.v")
    agent("delete_schema", full_name="c.s")
    agent("delete_catalog", name="c")
    assert "c" not in [catalog.name for catalog in w.catalogs.list()]


def use_warehouses(agent, w):
    own = {"warehouse_id": agent("create_warehouse", name="mine", cluster_size="Small")["id"]}
    assert names(agent("list_warehouses")["warehouses"]) == ["mine"]
    agent("stop_warehouse", **own)
    assert agent("get_warehouse", **own)["state"] == "STOPPED"
    agent("start_warehouse", **own)
    assert agent("get_warehouse", **own)["state"] == "RUNNING"

    ran = agent("run_sql", statement="SELECT current_catalog()", catalog="hive_metastore", **own)
    assert agent("get_statement", statement_id=ran["statement_id"])["rows"] == [["hive_metastore"]]
    slow = w.statement_execution.execute_statement(ENDLESS, wait_timeout="0s", **own).statement_id
    assert agent("get_statement", statement_id=slow)["state"] in ("PENDING", "RUNNING")
    agent("cancel_statement", statement_id=slow)
    assert agent("get_statement", statement_id=slow)["state"] == "CANCELED"
    assert agent("check_sql", statement=ENDLESS)["columns"][0]["type_text"] == "BIGINT"
    agent("delete_warehouse", **own)
    assert agent("list_warehouses") == {"warehouses": []}


def use_jobs(agent, w):
    warehouse_id = agent("setup_fixture", catalog="main")["warehouse_id"]
    source = "-- Databricks notebook source\nCREATE TABLE made AS SELECT :word AS word"
    agent("put_workspace_file", path="/Shared/make", content=source)
    notebook = {"notebook_path": "/Shared/make", "warehouse_id": warehouse_id}
    job = agent("create_job", name="j", tasks=[{"task_key": "t", "notebook_task": notebook}])
    assert agent("get_job", **job)["settings"]["name"] == "j"
    assert names(agent("list_jobs")["jobs"], "job_id") == [job["job_id"]]

    def state(run_id):
        return eventually(lambda: agent("get_run", run_id=run_id)["state"].get("result_state"))

    run_id = agent("run_job", notebook_params={"word": "hi"}, **job)["run_id"]
    assert (state(run_id), agent.rows("TABLE made")) == ("SUCCESS", [["hi"]])
    assert agent("get_run_output", run_id=str(run_id))["state"]["result_state"] == "SUCCESS"
    assert "SUCCESS" in agent.read(f"run/{run_id}/output")

    agent("put_workspace_file", path="/Shared/make", content=ENDLESS, language="sql")
    second = agent("run_job", **job)["run_id"]
    agent("cancel_run", run_id=second)
    assert state(second) == "CANCELED"
    assert names(agent("list_runs", **job)["runs"], "run_id") == sorted([run_id, second])
    agent("delete_job", **job)
    assert list(w.jobs.list()) == []


def use_workspace(agent, w):
    agent("make_workspace_dirs", path="/Shared/a b")
    path = "/Shared/a b/é&x.py"
    agent("put_workspace_file", path=path, content="print(1)\n")
    assert (
        "EXISTS"
        in agent.error("put_workspace_file", path=path, content="", overwrite=False)["error_code"]
    )
    assert agent("get_workspace_file", path=path)["content"] == "print(1)\n"
    assert agent.read("workspace/Shared/a%20b/%C3%A9&x.py") == "print(1)\n"
    assert agent("get_workspace_status", path=path)["object_type"] == "FILE"
    assert names(agent("list_workspace", path="/Shared/a b")["objects"], "path") == [path]
    assert "/Shared" in names(agent("list_workspace")["objects"], "path")
    agent("delete_workspace_object", path="/Shared/a b", recursive=True)
    assert list(w.workspace.list("/Shared")) == []


def use_files(agent, w):
    agent("create_volume", name="v", catalog_name="main", schema_name="default")
    assert names(agent("list_directory")["contents"], "path") == ["/Volumes/main/default/v/"]
    folder = "/Volumes/main/default/v/in"
    agent("create_directory", directory_path=folder)
    path = f"{folder}/a?b#c%20.csv"
    agent("upload_file", file_path=path, content="é,1\n")
    assert names(agent("list_directory", directory_path=folder)["contents"], "path") == [path]
    assert agent("download_file", file_path=path)["content"] == "é,1\n"
    agent("delete_file", file_path=path)
    assert list(w.files.list_directory_contents(folder)) == []

    agent("dbfs_mkdirs", path="/d")
    agent("dbfs_put", path="/d/f", content="abcdef")
    assert agent("dbfs_read", path="/d/f")["content"] == "abcdef"
    assert agent("dbfs_read", path="/d/f", offset=2, length=3)["content"] == "cde"
    assert names(agent("dbfs_list", path="/d")["files"], "path") == ["/d/f"]
    agent("dbfs_delete", path="/d", recursive=True)
    assert "/d" not in names(agent("dbfs_list")["files"], "path")


def use_secrets(agent, w):
    agent("create_secret_scope", scope="s")
    agent("put_secret", scope="s", key="k", string_value="hunter2")
    assert names(agent("list_secret_scopes")["scopes"]) == ["s"]
    assert names(agent("list_secrets", scope="s")["secrets"], "key") == ["k"]
    assert agent.rows("SELECT secret('s', 'k'), len(secret('s', 'k'))") == [["[REDACTED]", "7"]]
    agent("delete_secret", scope="s", key="k")
    assert list(w.secrets.list_secrets("s")) == []
    agent("delete_secret_scope", scope="s")
    assert list(w.secrets.list_scopes()) == []


def use_clusters(agent, w):
    cluster = {"cluster_id": agent("create_cluster", cluster_name="c", num_workers=2)["cluster_id"]}
    assert names(agent("list_clusters")["clusters"], "num_workers") == [2]
    agent("terminate_cluster", **cluster)
    assert agent("get_cluster", **cluster)["state"] == "TERMINATED"
    agent("start_cluster", **cluster)
    assert w.clusters.get(**cluster).state.value == "RUNNING"


def use_the_rest(agent, w):
    assert agent("health")["url"] == w.config.host
    assert agent("list_services")["services"]["jobs"]["registered"]
    found = agent("search_api", query="create token")["operations"][0]
    assert (found["operation"], found["body"]["comment"]) == ("Tokens.create", "string")
    agent("call_api", operation="Tokens.create", body={"comment": "mine"})
    assert [token.comment for token in w.tokens.list()] == ["mine"]
    agent("seed_table", full_name="a.b.c", columns=[{"name": "x", "type_text": "INT"}], rows=[])
    assert w.tables.exists("a.b.c").table_exists


def test_every_tool_works(agent, w):
    agent.succeeded.clear()
    areas = [use_catalog, use_warehouses, use_jobs, use_workspace, use_files, use_secrets]
    for use in [*areas, use_clusters, use_the_rest]:
        use(agent, w)
        agent("reset_state")
    assert list(w.tokens.list()) == []
    # That one needs Spark, and is in tests/spark.
    assert agent.tools().keys() - agent.succeeded == {"run_python_script"}


def test_names_and_arguments_are_the_promised_ones(agent):
    promised = re.findall(r"(\w+)\(([^)]*)\)", SIGNATURES)
    promised = {name: re.findall(r"[\w*]+", arguments) for name, arguments in promised}
    offered = {}
    for name, tool in agent.tools().items():
        schema = tool.input_schema
        offered[name] = [
            it + "*" * (it in schema.get("required", [])) for it in schema["properties"]
        ]
    assert offered == promised


def test_tools_say_what_they_may_do(agent):
    for name, tool in agent.tools().items():
        hints = tool.annotations
        reads = re.search(
            "^(get|list|describe|check|search|download)_|exists|list$|read|health", name
        )
        assert hints.read_only_hint == bool(reads), name
        if re.search("delete|reset|cancel|(^|_)put|upload|^run_|^call_|^seed_", name):
            assert hints.destructive_hint, name
        if re.search("^create_(?!directory)|^run_|^call_", name):
            assert hints.idempotent_hint is False, name
        assert tool.description and tool.output_schema, name


def test_a_cancelled_call_cancels_its_statement(agent, w):
    def states():
        return [query.status.value for query in w.query_history.list().res or []]

    call = agent.start("run_sql", statement=ENDLESS)
    eventually(states)
    call.cancel()
    eventually(lambda: states() == ["CANCELED"])


def test_search_describes_every_implemented_operation(agent, server):
    rows = server.request("GET", "/_minilake/coverage").json()["operations"]
    served = [row for row in rows if row["status"] != "not_implemented"]
    packages = {}
    for row in served:
        packages.setdefault(f"{row['service']}.{row['operation']}", set()).add(row["package"])
    assert [name for name, found in packages.items() if len(found) > 1] == []

    for name in sorted(packages)[::25]:
        (found,) = agent("search_api", query=name, limit=1)["operations"]
        assert found["operation"] == name
        placeholders = {f"{it}*" for it in re.findall(r"{(\w+)}", found["path"])}
        assert set(found.get("path_parameters", [])) == placeholders


def test_search_shows_types_and_what_is_not_implemented(agent):
    (create,) = agent("search_api", query="Jobs.create", limit=1)["operations"]
    assert create["body"]["tasks"] == "list of jobs.Task"
    task = agent("search_api", query="jobs.Task")["definition"]
    assert (task["task_key*"], task["new_cluster"]) == ("string", "compute.ClusterSpec")
    assert "CleanRooms.create" in agent("search_api", query="create clean room")["not_implemented"]
    assert agent.error("call_api", operation="CleanRooms.list")["error_code"] == "NOT_IMPLEMENTED"
    assert agent("search_api", query="zebra") == {"operations": []}


def test_call_api_carries_paths_queries_and_bytes(agent):
    agent("create_volume", name="v", catalog_name="main", schema_name="default")
    file = {"path_parameters": {"file_path": "/Volumes/main/default/v/a b/c.bin"}}
    content = base64.b64encode(b"\xff\x00\xfe").decode()
    agent("call_api", operation="Files.upload", body_base64=content, **file)
    got = agent("call_api", operation="Files.download", **file)
    assert (got["content"], got["encoding"]) == (content, "base64")
    head = agent("call_api", operation="Files.get_metadata", **file)
    assert head["headers"]["content-length"] == "3"
    page = agent("call_api", path="/api/2.1/unity-catalog/catalogs", query={"max_results": 1})
    assert len(page["catalogs"]) == 1 and page["next_page_token"]
    assert agent.error("call_api", method="POST", path="/mcp")["http_status"] == 404


def test_every_resource_is_listed_and_read(agent):
    fixed = {it.uri: it.mime_type for it in agent.ask("list_resources").resources}
    templates = agent.ask("list_resource_templates").resource_templates
    listed = fixed | {it.uri_template: it.mime_type for it in templates}
    assert {uri.removeprefix("minilake://"): kind for uri, kind in listed.items()} == {
        "capabilities": "text/markdown",
        "sql-dialect": "text/markdown",
        "pyspark-guide": "text/markdown",
        "catalogs": "application/json",
        "catalog/{catalog}": "application/json",
        "table/{full_name}": "application/json",
        "workspace/{path}": "text/plain",
        "run/{run_id}/output": "text/plain",
    }
    agent.rows("CREATE TABLE t (a INT)")
    assert re.search(r"\*\*Catalogs\*\*\. executed: create", agent.read("capabilities"))
    assert "getOrCreate" in agent.read("pyspark-guide")
    assert "main" in names(json.loads(agent.read("catalogs"))["catalogs"])
    assert json.loads(agent.read("catalog/main")) == agent("describe_catalog_tree", catalog="main")
    assert json.loads(agent.read("table/main.default.t"))["columns"][0]["name"] == "a"
    for address in ["nothing", "table/main.default.none", "run/x/output", "workspace/none"]:
        with pytest.raises(MCPError, match=r"NOT_FOUND|DOES_NOT_EXIST|run_id"):
            agent.read(address)


def test_what_the_sql_guide_calls_unsupported_is_refused(agent):
    statements, functions = agent.read("sql-dialect").split("### Functions")
    statements = re.findall(r"(?m)^- `(.*)`$", statements)
    assert len(statements) > 20 and "`ai_query`" in functions
    for statement in [*statements, "SELECT ai_query('a', 'b')"]:
        assert agent.error("run_sql", statement=statement)["message"].startswith(
            "[NOT_IMPLEMENTED]"
        )


def test_every_prompt_is_listed_and_got(agent):
    prompts = agent.ask("list_prompts").prompts
    assert {it.name: [(arg.name, arg.required) for arg in it.arguments] for it in prompts} == {
        "explore_data": [("question", True), ("catalog", False)],
        "run_spark_job": [("goal", True)],
        "diagnose_error": [("error_text", True)],
        "seed_test_fixture": [("scenario", True)],
    }
    for prompt in prompts:
        given = {argument.name: f"my {{{argument.name}}}" for argument in prompt.arguments}
        (message,) = agent.ask("get_prompt", prompt.name, given).messages
        assert all(value in message.content.text for value in given.values())
        with pytest.raises(MCPError, match=prompt.arguments[0].name):
            agent.ask("get_prompt", prompt.name, {})
