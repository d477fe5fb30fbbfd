"""The container runner, against a double of the Docker Engine API that runs the real runtime."""

import json
import os
import secrets
import subprocess
import tempfile
from pathlib import Path

import pytest
import requests
from docker_double import GATEWAY, Engine
from job_client import Jobs, condition, latest, state, task
from wire_checks import CLUSTER

from harness import environment, eventually

IMAGE = "spark-for-tests"
WAITS = """
import os, time
print(os.environ["DATABRICKS_HOST"], os.environ["DATABRICKS_TOKEN"])
time.sleep(3600)
"""


@pytest.fixture
def engine():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(Path(folder, "docker.sock"), {IMAGE})
        yield engine
        engine.close()


@pytest.fixture
def start(start_server, engine, tmp_path):
    def start(*arguments, **variables):
        ours = {
            "DOCKER_HOST": engine.host,
            "MINILAKE_JOB_EXECUTOR": "docker",
            "MINILAKE_SPARK_IMAGE": IMAGE,
        }
        server = start_server("--data-dir", tmp_path / "data", *arguments, env=ours | variables)
        j = Jobs(server.client(variables.get("MINILAKE_TOKEN", "dev")))
        j.server = server
        return j

    return start


def script(j, text, *parameters, name="main", **cluster):
    fields = {
        "python_file": j.upload(f"/Workspace/Shared/{name}.py", text),
        "parameters": parameters,
    }
    return {"spark_python_task": fields, "new_cluster": CLUSTER | cluster}


def start_waiting(j, **fields):
    """A run whose container has spoken, and the host and token that it was given."""
    run_id = j.start(j.create(task("a", **script(j, WAITS), **fields)))
    return run_id, *eventually(lambda: j.output(j.get(run_id), "a").logs).split()


def test_a_task_runs_in_a_container(start, engine, tmp_path):
    (allowed := tmp_path / "allowed").mkdir()
    j = start("--allow-path", allowed)
    j.w.secrets.create_scope("s")
    j.w.secrets.put_secret("s", "k", string_value="hunter2")
    text = """
import os, sys
from databricks.sdk import WorkspaceClient
from databricks.sdk.runtime import dbutils
print(sys.argv[1:], os.environ["KEY"], len(os.environ["KEY"]), os.environ["DATABRICKS_TOKEN"])
print(WorkspaceClient().current_user.me().user_name, file=sys.stderr)
dbutils.jobs.taskValues.set("n", [1])
"""
    hostile = "$(touch x); `id` 'a b'"
    fields = script(j, text, hostile, spark_env_vars={"KEY": "{{secrets/s/k}}"})
    run = j.run(
        task("a", **fields), task("b", "a", **condition("{{tasks.a.values.n}}", right="[1]"))
    )
    output = j.output(run, "a")
    assert state(run)[1] == "SUCCESS", output
    assert output.logs.splitlines() == [f"{[hostile]} [REDACTED] 7 [REDACTED]", "dev@example.com"]
    assert latest(run)["b"].condition_task.outcome == "true"

    [config] = [container.config for container in engine.created]
    mounts = [(it["Type"], it["Source"], it["Target"]) for it in config["HostConfig"]["Mounts"]]
    assert mounts == [("bind", str(it), str(it)) for it in (tmp_path / "data", allowed)]
    assert config["User"] == f"{os.getuid()}:{os.getgid()}"
    assert not any(private in json.dumps(config) for private in ("hunter2", "touch", "dkea"))
    assert not engine.containers and not Path(config["WorkingDir"]).exists()


def test_failures_come_back(start, engine):
    j = start()
    j.upload("/Shared/nb.py", "# Databricks notebook source\ndbutils.notebook.exit('bye')")
    run = j.run(
        task("raises", **script(j, "raise ValueError('no rows')", name="raises")),
        task("killed", **script(j, "import os; os.kill(os.getpid(), 9)", name="killed")),
        task("quits", **script(j, "import os; os._exit(0)", name="quits")),
        task("chatty", **script(j, "print('x' * 6_000_000); print('end')", name="chatty")),
        task("notebook", notebook_task={"notebook_path": "/Shared/nb"}),
    )
    raised, chatty = j.output(run, "raises"), j.output(run, "chatty")
    assert raised.error == "ValueError: no rows" and "raises.py" in raised.error_trace
    assert "code 137" in j.output(run, "killed").error
    assert "before the task had ended" in j.output(run, "quits").error
    assert (len(chatty.logs), chatty.logs[-4:], chatty.logs_truncated) == (5 << 20, "end\n", True)
    assert j.output(run, "notebook").notebook_output.result == "bye"
    assert not engine.containers


def test_the_bridge_takes_only_live_task_tokens(start):
    j = start()
    run_id, host, token = start_waiting(j)
    assert host.startswith(f"http://{GATEWAY}:")

    def status(token, path="/api/2.0/preview/scim/v2/Me"):
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return session.get(host + path, headers=headers).status_code

    personal = j.w.tokens.create().token_value
    assert [status(it) for it in (token, None, "dev", personal)] == [200, 401, 401, 401]
    assert status(token, "/_minilake/health") == status(token, "/jupyter/lab") == 403
    j.w.jobs.cancel_run(run_id)
    j.wait(run_id)
    assert status(token) == 401


@pytest.mark.parametrize("how", ["cancel", "timeout", "reset", "stop"])
def test_no_container_is_left(start, engine, how):
    j = start()
    if how == "timeout":
        run = j.run(task("a", **script(j, WAITS), timeout_seconds=3))
        assert state(run.tasks[0])[1] == "TIMEDOUT"
    elif how == "cancel":
        j.w.jobs.cancel_run(run_id := start_waiting(j)[0])
        assert state(j.wait(run_id))[1] == "CANCELED"
    else:
        start_waiting(j)
        getattr(j.server, how)()
    [container] = engine.created
    assert engine.killed == [container.id] and not engine.containers and not container.is_running


def test_a_restart_removes_what_a_kill_left(start, engine):
    j = start("--persist")
    run_id, _, token = start_waiting(j)
    j.server.kill()
    foreign = engine.create("other", engine.created[0].config | {"Labels": {}})
    j = start("--persist")
    eventually(lambda: list(engine.containers) == [foreign.id])
    assert state(j.get(run_id)) == ("INTERNAL_ERROR", "FAILED")
    headers = {"Authorization": f"Bearer {token}"}
    assert j.server.request("GET", "/api/2.2/jobs/list", headers=headers).status_code == 403


@pytest.mark.parametrize("kind", ["volume", "bind", "none"])
def test_minilake_itself_in_a_container(start, engine, tmp_path, kind):
    engine.volumes.add("lake")
    mounts = {
        "volume": [{"Type": "volume", "Name": "lake", "Source": "/var/lib/docker/volumes/lake"}],
        "bind": [{"Type": "bind", "Source": str(tmp_path.parent)}],
        "none": [],
    }
    engine.others["self"] = {
        "Mounts": [it | {"Destination": str(tmp_path), "RW": True} for it in mounts[kind]],
        "NetworkSettings": {"Networks": {"compose": {"IPAddress": "127.0.0.3"}}},
    }
    j = start(MINILAKE_OWN_CONTAINER="self")
    run = j.run(task("a", **script(j, "import os; print(os.environ['DATABRICKS_HOST'])")))
    if kind == "none":
        assert "on no volume" in run.state.state_message and not engine.created
        return
    assert j.output(run, "a").logs.startswith("http://127.0.0.3:")
    host = engine.created[0].config["HostConfig"]
    source = "lake" if kind == "volume" else str(tmp_path.parent)
    assert host["Mounts"] == [
        {"Type": kind, "Source": source, "Target": str(tmp_path), "ReadOnly": False}
    ]
    assert host["NetworkMode"] == "compose"


def test_docker_desktop_reaches_the_host_by_name(start, engine):
    engine.info["OperatingSystem"] = "Docker Desktop"
    j = start()
    run = j.run(task("a", **script(j, "import os; print(os.environ['DATABRICKS_HOST'])")))
    assert j.output(run, "a").logs.startswith("http://host.docker.internal:")


def test_what_is_missing_is_named(start, engine, tmp_path):
    def message(j):
        run = j.run(task("a", **script(j, "")))
        j.server.stop()
        return run.state.state_message

    assert "docker pull absent" in message(start("--spark-image", "absent"))
    nowhere = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    assert "Start Docker" in message(start(**nowhere))
    no_spark = {"MINILAKE_JOB_EXECUTOR": "auto", "MINILAKE_SPARK_DIR": tmp_path / "absent"}
    assert "minilake setup spark" in message(start(**nowhere, **no_spark))


@pytest.mark.parametrize(("host", "containers"), [("127.0.0.1", 0), ("0.0.0.0", 1)])
def test_auto_takes_a_local_spark_only_on_loopback(start, engine, local_spark, host, containers):
    j = start("--host", host, MINILAKE_JOB_EXECUTOR="auto", MINILAKE_TOKEN=secrets.token_hex())
    assert state(j.run(task("a", **script(j, ""))))[1] == "SUCCESS"
    assert len(engine.created) == containers


@pytest.fixture
def local_spark(binary):
    check = subprocess.run([binary, "setup", "spark", "--check"], capture_output=True)
    if check.returncode != 0:
        pytest.skip("needs `minilake setup spark`")
    return Path(json.loads(check.stdout)["python"])


def write_a_table_with_spark(j):
    j.rows("CREATE TABLE source AS SELECT 21 AS n")
    code = "spark.table('source').selectExpr('n * 2 AS n').write.saveAsTable('target')"
    j.upload("/Shared/nb.py", f"# Databricks notebook source\n{code}")
    run = j.run(task("a", notebook_task={"notebook_path": "/Shared/nb"}))
    assert state(run)[1] == "SUCCESS", j.output(run, "a")
    assert j.rows("SELECT * FROM target") == [["42"]]


@pytest.mark.full
def test_the_command_line_suits_the_real_spark_submit(start, engine, local_spark):
    engine.spark_submit = local_spark.with_name("spark-submit")
    engine.variables = {
        "PATH": f"{local_spark.parent}:{os.environ['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    write_a_table_with_spark(start())


@pytest.mark.skipif(
    os.environ.get("MINILAKE_TEST_DOCKER") != "1",
    reason="needs a Docker engine with the Spark image: set MINILAKE_TEST_DOCKER=1",
)
def test_a_real_engine(start_server, local_spark):
    def containers(run):
        label = f"label=minilake.run-id={run.tasks[0].run_id}"
        return subprocess.check_output(["docker", "ps", "--all", "--quiet", "--filter", label])

    j = Jobs(start_server("--job-executor", "docker").client())
    write_a_table_with_spark(j)
    run_id, *_ = start_waiting(j)
    assert containers(j.get(run_id))
    j.w.jobs.cancel_run(run_id)
    assert not containers(j.wait(run_id))


@pytest.mark.parametrize(("image", "said"), [(IMAGE, f"with {IMAGE}"), ("new", "docker pull new")])
def test_doctor_says_whether_the_engine_has_the_image(binary, engine, image, said):
    command = [binary, "doctor", "--spark-image", image]
    variables = environment({"DOCKER_HOST": engine.host})
    assert said in subprocess.check_output(command, env=variables, text=True)
