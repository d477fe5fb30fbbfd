"""Uses parts of the server in `DATABRICKS_HOST`, and prints a line for each: `tour.py page job`.

It is a program, so that it can run in the server's network namespace.
"""

import os
import re
import sys
from types import SimpleNamespace
from urllib.parse import urljoin

import requests
from databricks.sdk import WorkspaceClient
from databricks.sdk.service.compute import Environment
from databricks.sdk.service.jobs import JobEnvironment, SparkPythonTask, SubmitTask
from databricks.sdk.service.workspace import ImportFormat

from harness import TIMEOUT, eventually

HOST = os.environ["DATABRICKS_HOST"]
TASK = b"""
import pyspark
from databricks.sdk.runtime import spark
spark.range(5).write.saveAsTable("main.default.numbers")
print("pyspark is in", pyspark.__path__[0])
"""


def sql(statement="SELECT 7 / 2"):
    w = WorkspaceClient()
    warehouse = next(iter(w.warehouses.list()), None) or w.warehouses.create(
        name="tour", cluster_size="Small"
    )
    answer = w.statement_execution.execute_statement(statement, warehouse.id, wait_timeout="50s")
    return answer.result.data_array[0][0]


def page():
    """The page, and the scripts and styles that it names."""
    index = get("/ui/")
    assert '<div id="root">' in index.text, index.text
    names = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))"', index.text)
    return " ".join(sorted({name.rpartition(".")[2] for name in names if get(name).content}))


def mcp():
    from mcp_client import over_http

    with over_http(SimpleNamespace(url=HOST)) as agent:
        return agent.rows("SELECT upper('agent')")[0][0]


def job():
    """Spark writes a table, which the warehouse reads."""
    w = WorkspaceClient()
    w.workspace.upload("/Shared/task.py", TASK, format=ImportFormat.RAW)
    script = SparkPythonTask("/Workspace/Shared/task.py")
    run_id = w.jobs.submit(
        tasks=[SubmitTask("only", spark_python_task=script, environment_key="default")],
        environments=[JobEnvironment("default", Environment(environment_version="4"))],
    ).run_id
    eventually(lambda: w.jobs.get_run(run_id).state.result_state, 400)
    output = w.jobs.get_run_output(w.jobs.get_run(run_id).tasks[0].run_id)
    assert not output.error, output.error_trace or output.error
    pyspark = re.search("pyspark is in (.*)", output.logs)[1]
    return f"{sql('SELECT sum(id) FROM main.default.numbers')} by {pyspark}"


def jupyter():
    return get("/jupyter/api/kernelspecs").json()["kernelspecs"]["python3"]["spec"]["display_name"]


def get(path):
    response = requests.get(urljoin(f"{HOST}/ui/", path), timeout=TIMEOUT)
    assert response.ok, response.text
    return response


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sql, page, mcp, job, jupyter)}
    for name in sys.argv[1:]:
        print(parts[name]())
