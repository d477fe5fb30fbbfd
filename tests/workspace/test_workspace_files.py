"""The workspace's tree as the CLI, tasks and SQL reach it, and its permissions."""

import io
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests
from databricks.sdk.errors import InvalidParameterValue, ResourceAlreadyExists, ResourceDoesNotExist
from databricks.sdk.service.workspace import (
    ImportFormat,
    Language,
    ObjectType,
    WorkspaceObjectAccessControlRequest,
    WorkspaceObjectPermissionLevel,
)
from warehouse_client import Sql
from wire_checks import refused

from harness import eventually

AUTO = ImportFormat.AUTO
NOTEBOOK = b"# Databricks notebook source\nprint(1)\n"


def import_file(server, path, content, overwrite="false"):
    url = f"{server.url}/api/2.0/workspace-files/import-file/{quote(path.lstrip('/'), safe='')}"
    return requests.post(url, params={"overwrite": overwrite}, data=content, timeout=120)


@pytest.fixture
def root(w, server):
    """The folder in which tasks see the tree."""
    w.workspace.mkdirs("/Shared")

    def only_root():
        found = list(server.data_dir.glob("state/*/Workspace"))
        return found[0] if len(found) == 1 else None

    return eventually(only_root)


def test_the_cli_writes_and_reads_files(w, server):
    assert import_file(server, "/Workspace/Shared/a/f.txt", b"1").status_code == 404
    w.workspace.mkdirs("/Shared/a")
    assert import_file(server, "/Workspace/Shared/a/f.txt", b"").ok
    assert import_file(server, "/Shared/a/f.txt", b"2").status_code == 409
    assert import_file(server, "/Shared/a/f.txt", b"3", "true").ok
    assert import_file(server, "/Shared/a/n.py", NOTEBOOK).ok
    again = import_file(server, "/Shared/a/n.py", NOTEBOOK)
    assert again.status_code == 400 and "already exists." in again.text

    def get(path):
        return server.request("GET", f"/api/2.0/workspace-files/{path}")

    assert (get("Shared/a/f.txt").content, get("Shared%2Fa%2Fn").content) == (b"3", NOTEBOOK)
    statuses = [get(path).status_code for path in ("Shared/a/n.py", "Shared", "..%2Fworkspace.db")]
    assert statuses == [404, 400, 400]


def test_one_of_many_takes_a_lock_file(w, server):
    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(lambda n: import_file(server, "/Shared/lock", str(n)), range(12))
    statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200] + [409] * 11
    assert w.workspace.download("/Shared/lock").read().decode() == str(statuses.index(200))


def test_what_a_task_changes_on_disk_shows_in_the_api(w, root):
    w.workspace.upload("/Shared/n.py", NOTEBOOK, format=AUTO)
    assert (root / "Shared/n").read_bytes() == NOTEBOOK
    (root / "Shared/n").unlink()
    (root / "Shared/n").mkdir()
    (root / "Shared/n/out.txt").write_text("done")
    assert w.workspace.get_status("/Shared/n").object_type == ObjectType.DIRECTORY
    [file] = w.workspace.list("/Shared/n")
    assert w.workspace.get_status(file.path) == file and file.size == 4


def test_a_link_leads_nowhere(w, root, tmp_path):
    (tmp_path / "private.csv").write_text("a\n1")
    (root / "Shared/link").symlink_to(tmp_path)
    assert list(w.workspace.list("/Shared")) == []
    refused(ResourceDoesNotExist, w.workspace.export, "/Shared/link/private.csv")
    refused(ResourceDoesNotExist, w.workspace.upload, "/Shared/link/new", b"", format=AUTO)
    refused(ResourceAlreadyExists, w.workspace.mkdirs, "/Shared/link/new")
    error = Sql(w).error("SELECT * FROM csv.`/Workspace/Shared/link/private.csv`")
    assert "INSUFFICIENT_PERMISSIONS" in error
    assert [path.name for path in tmp_path.iterdir()] == ["private.csv"]


def test_sql_reads_workspace_files_by_their_workspace_path_alone(w, root):
    parquet = io.BytesIO()
    pq.write_table(pa.table({"a": [7]}), parquet)
    w.workspace.upload("/Shared/t.parquet", parquet.getvalue(), format=AUTO)
    w.workspace.upload("/Shared/t.json", b'{"a": 8}', format=AUTO)
    sql = Sql(w)
    assert sql("SELECT a FROM parquet.`file:/Workspace/Shared/t.parquet`") == [["7"]]
    assert sql("SELECT a FROM read_files('/Workspace/Shared/*.json')") == [["8"]]
    assert "INSUFFICIENT_PERMISSIONS" in sql.error(f"SELECT * FROM json.`{root}/Shared/t.json`")
    assert "Workspace" in sql.error("CREATE TABLE t (a INT) LOCATION '/Workspace/Shared/t'")


def test_objects_and_secrets_survive_a_kill_and_not_a_reset(start_server, tmp_path):
    arguments = ("--persist", "--reveal-secrets", "--data-dir", tmp_path / "data")
    first = start_server(*arguments)
    w = first.client()
    w.workspace.upload("/Shared/n", b"1", language=Language.SQL)
    w.secrets.create_scope("s")
    w.secrets.put_secret("s", "k", string_value="kept")
    before, handle = w.workspace.get_status("/Shared/n"), w.dbfs.create("/half").handle
    first.kill()
    second = start_server(*arguments)
    w = second.client()
    assert w.workspace.get_status("/Shared/n") == before
    assert w.dbutils.secrets.get("s", "k") == "kept"
    refused(ResourceDoesNotExist, w.dbfs.close, handle)
    second.reset()
    assert list(w.workspace.list("/Shared")) == list(w.secrets.list_scopes()) == []


def entries(permissions):
    return {
        (entry.user_name or entry.group_name, it.permission_level.value, source)
        for entry in permissions.access_control_list
        for it in entry.all_permissions
        for source in it.inherited_from_object or [None]
    }


def grant(group, level):
    level = WorkspaceObjectPermissionLevel(level)
    return [WorkspaceObjectAccessControlRequest(group_name=group, permission_level=level)]


@pytest.mark.parametrize(
    ("kind", "name", "noun"),
    [("notebooks", "n", "notebook"), ("files", "f", "file"), ("directories", "d", "directory")],
)
def test_permissions_are_inherited_from_folders(w, kind, name, noun):
    w.groups.create(display_name="team")
    w.workspace.mkdirs("/top/inner/d")
    w.workspace.upload("/top/inner/n.py", NOTEBOOK, format=AUTO)
    w.workspace.upload("/top/inner/f", b"", format=AUTO)
    top, inner, own = (
        str(w.workspace.get_status(path).object_id)
        for path in ("/top", "/top/inner", f"/top/inner/{name}")
    )
    w.workspace.set_permissions("directories", top, access_control_list=grant("team", "CAN_READ"))
    w.workspace.update_permissions(kind, own, access_control_list=grant("team", "CAN_RUN"))
    permissions = w.workspace.get_permissions(kind, own)
    assert (permissions.object_id, permissions.object_type) == (f"/{kind}/{own}", noun)
    assert entries(permissions) == {
        ("dev@example.com", "CAN_MANAGE", None),
        ("dev@example.com", "CAN_MANAGE", f"/directories/{inner}"),
        ("team", "CAN_RUN", None),
        ("team", "CAN_READ", f"/directories/{top}"),
        ("admins", "CAN_MANAGE", "/directories/"),
    }
    assert len(w.workspace.get_permission_levels(kind, own).permission_levels) == 4
    refused(ResourceDoesNotExist, w.workspace.get_permissions, "repos", own)
    refused(InvalidParameterValue, w.workspace.get_permissions, kind, "top")
    w.workspace.delete("/top", recursive=True)
    refused(ResourceDoesNotExist, w.workspace.get_permissions, kind, own)


def test_a_home_is_its_owners_and_shared_is_everyones(w):
    w.users.create(user_name="analyst@example.com")
    for path, manager in [
        ("/Users/analyst@example.com", "analyst@example.com"),
        ("/Shared", "users"),
    ]:
        folder = str(w.workspace.get_status(path).object_id)
        assert (manager, "CAN_MANAGE", None) in entries(w.permissions.get("directories", folder))
