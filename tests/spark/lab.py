"""Uploads code to a server, runs it as tasks or commands, and reads what came of it."""

import io
import itertools
import textwrap
import zipfile
from pathlib import Path

from databricks.sdk.service.compute import Language as CommandLanguage
from databricks.sdk.service.workspace import ImportFormat, Language

from harness import eventually

# Only there to end a test that hangs. Spark starts slowly on a busy machine.
DEADLINE = 400
CLUSTER = {"spark_version": "18.0.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": 1}
JVM = "spark._jvm.ProcessHandle.current().pid()"
ENDED = ("TERMINATED", "SKIPPED", "INTERNAL_ERROR")

_numbers = itertools.count()


def until(probe):
    return eventually(probe, DEADLINE)


def source(*cells, mark="#"):
    """A notebook in source form. A cell that starts with `%` is a magic one."""
    cells = [textwrap.dedent(cell).strip("\n") for cell in cells]
    cells = [textwrap.indent(c, f"{mark} MAGIC ") if c.startswith("%") else c for c in cells]
    return f"{mark} Databricks notebook source\n" + f"\n\n{mark} COMMAND {'-' * 10}\n\n".join(cells)


def wheel(name, version, code, entry_points=""):
    """The file name and content of a wheel with one module."""
    content, info = io.BytesIO(), f"{name}-{version}.dist-info"
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(f"{name}/__init__.py", textwrap.dedent(code))
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        archive.writestr(f"{info}/METADATA", metadata)
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/entry_points.txt", entry_points)
        archive.writestr(f"{info}/RECORD", "")
    return f"{name}-{version}-py3-none-any.whl", content.getvalue()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Output(dict):
    """A task's output, as `runs/get-output` has it."""

    @property
    def state(self):
        return self["metadata"]["state"].get("result_state")

    @property
    def result(self):
        assert self.state == "SUCCESS", self.get("error_trace") or self.get("error")
        return self.get("notebook_output", {}).get("result")

    @property
    def logs(self):
        assert self.state == "SUCCESS", self.get("error_trace") or self.get("error")
        return self.get("logs", "")

    @property
    def error(self):
        assert self.state == "FAILED", self
        return self["error"]


class Lab:
    """A workspace folder, a schema and a volume of one test's own, so that tests share a JVM."""

    def __init__(self, server):
        self.server = server
        self.w = server.client()
        self.name = f"lab{next(_numbers)}"
        self.folder = f"/Workspace/Shared/{self.name}"
        self.schema = f"main.{self.name}"
        self.volume = f"/Volumes/main/{self.name}/files"
        self.w.workspace.mkdirs(self.folder)
        self.w.schemas.create(self.name, "main")
        volume = {"catalog_name": "main", "schema_name": self.name, "name": "files"}
        self.post("/api/2.1/unity-catalog/volumes", volume | {"volume_type": "MANAGED"})

    def post(self, path, body):
        return self.w.api_client.do("POST", path, body=body)

    def get(self, path, **query):
        return self.w.api_client.do("GET", path, query=query)

    def file(self, name, content, folder=None):
        path = f"{folder or self.folder}/{name}"
        content = textwrap.dedent(content).encode() if isinstance(content, str) else content
        if path.startswith("/Workspace"):
            self.w.workspace.upload(path, content, format=ImportFormat.RAW, overwrite=True)
        elif path.startswith("/Volumes"):
            self.w.files.upload(path, io.BytesIO(content), overwrite=True)
        else:
            self.w.dbfs.upload(path, io.BytesIO(content), overwrite=True)
        return path

    def notebook(self, name, *cells, language=Language.PYTHON):
        path = f"{self.folder}/{name}"
        text = source(*cells, mark={"PYTHON": "#", "SQL": "--", "SCALA": "//"}[language.value])
        self.w.workspace.upload(path, text.encode(), language=language, overwrite=True)
        return path

    def submit(self, *tasks, **settings):
        """Starts a run. A task with no compute of its own gets a cluster."""
        tasks = [{"task_key": "only"} | task for task in tasks]
        for task in tasks:
            if not task.keys() & {"environment_key", "existing_cluster_id"}:
                task["new_cluster"] = CLUSTER | task.get("new_cluster", {})
        return self.post("/api/2.2/jobs/runs/submit", {"tasks": tasks} | settings)["run_id"]

    def wait(self, run_id):
        def ended():
            run = self.get("/api/2.2/jobs/runs/get", run_id=run_id)
            return run["state"]["life_cycle_state"] in ENDED and run

        return until(ended)

    def outputs(self, run_id):
        """By task key, of the last attempt."""
        tasks = sorted(self.wait(run_id)["tasks"], key=lambda task: task.get("attempt_number", 0))
        read = "/api/2.2/jobs/runs/get-output"
        return {task["task_key"]: Output(self.get(read, run_id=task["run_id"])) for task in tasks}

    def run(self, task, **settings):
        return self.outputs(self.submit(task, **settings))["only"]

    def run_notebook(self, *cells, parameters=None, language=Language.PYTHON, **task):
        path = self.notebook("main", *cells, language=language)
        notebook_task = {"notebook_path": path, "base_parameters": parameters or {}}
        return self.run({"notebook_task": notebook_task} | task)

    def script_task(self, code, *arguments):
        path = self.file(f"script{next(_numbers)}.py", code)
        return {"spark_python_task": {"python_file": path, "parameters": list(arguments)}}

    def run_script(self, code, *arguments, **task):
        return self.run(self.script_task(code, *arguments) | task)

    def cluster(self, **settings):
        return self.post("/api/2.1/clusters/create", CLUSTER | settings)["cluster_id"]


class Context:
    """A context of the Command Execution API."""

    def __init__(self, w, cluster_id, language=CommandLanguage.PYTHON):
        self.api, self.language = w.command_execution, language
        context = self.api.create_and_wait(cluster_id=cluster_id, language=language)
        self.ids = {"cluster_id": cluster_id, "context_id": context.id}

    def start(self, command, language=None):
        language = language or self.language
        return self.api.execute(command=command, language=language, **self.ids).command_id

    def status(self, command_id):
        return self.api.command_status(command_id=command_id, **self.ids)

    def wait(self, command_id):
        until(lambda: self.status(command_id).status.value in ("Finished", "Cancelled", "Error"))
        return self.status(command_id)

    def run(self, command, language=None):
        return self.wait(self.start(command, language)).results
