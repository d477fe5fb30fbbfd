"""A reset, a save and a restore while clients of every kind are at work."""

import base64
import itertools
import json
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import requests
from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.THttpClient import THttpClient
from warehouse_client import ENDLESS, Sql

from harness import TIMEOUT, eventually

CATALOG = "/api/2.1/unity-catalog"
STATEMENTS = "/api/2.0/sql/statements"
WAREHOUSES = "/api/2.0/sql/warehouses"
VOLUMES = "/api/2.0/fs/files/Volumes/main/default"
ROUNDS = 12
# It fails, and then waits a day for its retry.
LINGERING_TASK = {
    "task_key": "wait",
    "condition_task": {"left": "not a number", "op": "LESS_THAN", "right": "1"},
    "max_retries": 1,
    "min_retry_interval_millis": 86_400_000,
}


class OvertakenError(Exception):
    """A reset took away something that an earlier call had made."""


class Client:
    """Plain HTTP, because the SDK would hide a 500 behind a retry."""

    def __init__(self, server):
        self.url, self.http = server.url, requests.Session()

    def call(self, method, path, **options):
        answer = self.http.request(method, self.url + path, timeout=TIMEOUT, **options)
        assert answer.status_code < 500, f"{method} {path}: {answer.text}"
        assert "INTERNAL_ERROR" not in answer.text, f"{method} {path}: {answer.text}"
        if not answer.ok:
            raise OvertakenError
        return answer

    def post(self, path, /, **body):
        return self.call("POST", path, json=body).json()

    def warehouse(self):
        return self.post(WAREHOUSES, name=new_name(), cluster_size="Small")["id"]

    def sql(self, warehouse_id, text, wait="50s"):
        return self.post(STATEMENTS, warehouse_id=warehouse_id, statement=text, wait_timeout=wait)

    def open_session(self, warehouse_id):
        """A function that runs a statement in a new Thrift session."""
        transport = THttpClient(f"{self.url}/sql/1.0/warehouses/{warehouse_id}")
        thrift = TCLIService.Client(TBinaryProtocol(transport))

        def call(method, **fields):
            try:
                return getattr(thrift, method)(getattr(ttypes, f"T{method}Req")(**fields))
            except Exception:
                # The client reads any refusal's body as a Thrift message.
                assert 400 <= transport.code < 500
                raise OvertakenError from None

        session = call("OpenSession", client_protocol_i64=0xA509).sessionHandle
        if not session:
            raise OvertakenError
        return lambda text: call("ExecuteStatement", sessionHandle=session, statement=text)

    def write_rows(self):
        warehouse_id, table = self.warehouse(), new_name()
        self.sql(warehouse_id, f"CREATE TABLE {table} AS SELECT id FROM range(1000)")
        self.sql(warehouse_id, f"UPDATE {table} SET id = -id")

    def write_metadata(self):
        name = new_name()
        self.post(f"{CATALOG}/schemas", catalog_name="main", name=name)
        self.post("/api/2.0/secrets/scopes/create", scope=name)

    def upload(self):
        name, volume = new_name(), {"catalog_name": "main", "schema_name": "default"}
        self.post(f"{CATALOG}/volumes", **volume, name=name, volume_type="MANAGED")
        self.call("PUT", f"{VOLUMES}/{name}/a", data=bytes(1 << 20))

    def write_files(self):
        name, content = new_name(), base64.b64encode(bytes(100_000)).decode()
        self.post("/api/2.0/workspace/import", path=f"/{name}", content=content, format="AUTO")
        self.call("GET", "/api/2.0/workspace/export", params={"path": f"/{name}"})
        self.post("/api/2.0/dbfs/put", path=f"/{name}", contents=content)

    def use_a_session(self):
        run = self.open_session(self.warehouse())
        for text in ("CREATE TEMPORARY VIEW v AS SELECT 1 AS id", "SELECT * FROM v"):
            assert "INTERNAL_ERROR" not in str(run(text))

    def leave_work_running(self):
        self.post("/api/2.2/jobs/runs/submit", tasks=[LINGERING_TASK])
        warehouse_id = self.warehouse()
        statement_id = self.sql(warehouse_id, ENDLESS, "0s")["statement_id"]
        self.post(f"{STATEMENTS}/{statement_id}/cancel")


def new_name():
    return f"n{uuid.uuid4().hex}"


@contextmanager
def under_load(server):
    """Gives a function that waits until one more piece of work has ended, each time another."""
    kinds = [
        Client.write_rows,
        Client.write_metadata,
        Client.upload,
        Client.write_files,
        Client.use_a_session,
        Client.leave_work_running,
    ]
    done, counts, turns = threading.Event(), Counter(), itertools.cycle(enumerate(kinds))

    def repeat(work):
        client = Client(server)
        while not done.wait(0.005):
            try:
                work(client)
                counts[work] += 1
            except OvertakenError:
                pass

    def progress():
        index, work = next(turns)
        before = counts[work]
        eventually(lambda: counts[work] > before or running[index].done())

    with ThreadPoolExecutor(len(kinds)) as pool:
        running = [pool.submit(repeat, work) for work in kinds]
        try:
            yield progress
        finally:
            done.set()
        [future.result() for future in running]


def contents(server):
    w = server.client()
    return {
        "schemas": sorted(schema.name for schema in w.schemas.list("main")),
        "tables": [table.name for table in w.tables.list("main", "default")],
        "volumes": [volume.name for volume in w.volumes.list("main", "default")],
        "scopes": [scope.name for scope in w.secrets.list_scopes()],
        "files": [entry.path for entry in (*w.workspace.list("/"), *w.dbfs.list("/"))],
        "warehouses": [warehouse.name for warehouse in w.warehouses.list()],
        "runs": [run.run_id for run in w.jobs.list_runs()],
    }


def folders(server):
    return [*server.data_dir.glob("state/*-????????????????"), *server.data_dir.glob("storage/*-*")]


def control(server, route, **body):
    answer = server.request("POST", f"/_minilake/{route}", json=body)
    assert answer.ok, answer.text


@pytest.mark.parametrize(
    ("route", "options"), [("reset", []), ("snapshots/base/restore", ["--persist"])]
)
def test_no_call_fails_and_nothing_is_left(start_server, route, options):
    server = start_server("--data-dir", "data", *options)
    if route != "reset":
        Sql(server.client())("CREATE TABLE kept AS SELECT 1 AS id")
        control(server, "snapshots", name="base")
    before = contents(server)
    with under_load(server) as progress:
        for _ in range(ROUNDS):
            progress()
            control(server, route)
    control(server, route)
    assert contents(server) == before
    eventually(lambda: len({folder.name for folder in folders(server)}) == 1)
    assert "panicked" not in server.log()


def test_a_snapshot_that_is_saved_under_load_opens(start_server):
    server = start_server()
    with under_load(server) as progress:
        for number in range(4):
            progress()
            control(server, "snapshots", name=f"s{number}")
    for number in range(4):
        control(server, f"snapshots/s{number}/restore")
        sql = Sql(server.client())
        for table in contents(server)["tables"]:
            assert sql(f"SELECT abs(sum(id)) FROM {table}") == [["499500"]]
        for volume in contents(server)["volumes"]:
            files = sql(f"LIST '/Volumes/main/default/{volume}'")
            assert {int(size) for _, _, size, _ in files} <= {1 << 20}
        assert not list(sql.w.jobs.list_runs(active_only=True))


def test_sessions_statements_runs_and_faults_are_cleared(server, w):
    client = Client(server)
    warehouse_id = client.warehouse()
    in_session = client.open_session(warehouse_id)
    client.post("/api/2.2/jobs/runs/submit", tasks=[LINGERING_TASK])
    control(server, "faults", operation="Jobs.*", status=503)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(Client(server).sql, warehouse_id, ENDLESS)
        eventually(lambda: w.query_history.list().res)
        server.reset()
        assert waiting.result()["status"]["state"] == "CANCELED"
    assert server.request("GET", "/_minilake/requests").json() == {"requests": []}
    assert server.request("GET", "/_minilake/faults").json() == {"faults": []}
    assert not w.query_history.list().res
    assert not list(w.jobs.list_runs())
    with pytest.raises(OvertakenError):
        in_session("SELECT 1")


@pytest.mark.parametrize(
    ("request_line", "body", "status"),
    [
        (f"PUT {VOLUMES}/v/a", {}, b"204"),
        ("POST /api/2.0/workspace-files/import-file/Shared/a", {}, b"200"),
        (f"POST {CATALOG}/schemas", {"catalog_name": "main", "name": "late"}, b"200"),
    ],
)
def test_a_slow_call_ends_in_the_workspace_that_it_began_in(server, w, request_line, body, status):
    before, body = contents(server), json.dumps(body).encode()
    Sql(w)("CREATE VOLUME v")
    head = f"Host: localhost\r\nContent-Length: {len(body)}\r\nExpect: 100-continue"
    with server.connect() as connection, connection.makefile("rb") as answer:
        connection.sendall(f"{request_line} HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert b"100 Continue" in answer.readline() + answer.readline()
        connection.sendall(body[:1])
        server.reset()
        assert contents(server) == before
        connection.sendall(body[1:])
        assert answer.readline().split()[1] == status
    assert contents(server) == before
    assert not list(w.workspace.list("/Shared"))
