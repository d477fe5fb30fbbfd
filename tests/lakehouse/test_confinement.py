"""A task can put a symbolic link anywhere in the workspace. No API follows one out of it."""

import io
import shutil
import tarfile

import pytest
from databricks.sdk.errors import PermissionDenied
from warehouse_client import log_entry

PRIVATE = "private"


@pytest.fixture
def outside(tmp_path):
    """A folder that the server was not given."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "a.csv").write_text(f"word\n{PRIVATE}\n")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def replace_with_link(path, outside):
    path.symlink_to(shutil.move(path, outside))


@pytest.mark.parametrize(
    "statement",
    [
        "COPY INTO t FROM '{link}' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')",
        "CREATE TABLE u LOCATION '{link}/u' AS SELECT 1 AS id",
        "CREATE TABLE u USING CSV LOCATION '{link}'",
        "CREATE TABLE u DEEP CLONE t LOCATION '{link}/u'",
        "CREATE EXTERNAL VOLUME u LOCATION '{link}'",
        "SELECT * FROM read_files('{link}/*.csv')",
        "SELECT * FROM delta.`{link}`",
        "LIST '{link}'",
    ],
)
def test_sql_follows_no_link(sql, volume, outside, statement):
    sql("CREATE TABLE t (word STRING)")
    bucket = volume.folder.parents[1] / "cloud" / "s3" / "bucket"
    bucket.mkdir(parents=True)
    (bucket / "link").symlink_to(outside)
    before = contents(outside)
    assert "outside the workspace" in sql.error(statement.format(link="s3://bucket/link"))
    assert contents(outside) == before


def test_dbfs_and_the_files_api_follow_no_link(w, volume, outside):
    w.dbfs.mkdirs("/own")
    for folder in (volume.folder.parents[1] / "dbfs" / "own", volume.folder):
        (folder / "link").symlink_to(outside)
    before = contents(outside)
    for call in (
        lambda: w.dbfs.read("/own/link/a.csv"),
        lambda: w.dbfs.put("/own/link/b", contents="eA=="),
        lambda: w.dbfs.create("/own/link/b"),
        lambda: w.dbfs.move("/own/link/a.csv", "/taken"),
        lambda: w.api_client.do("POST", "/api/2.0/dbfs/delete", body={"path": "/own/link/a.csv"}),
        lambda: w.api_client.do("GET", "/dbfs/own/link/a.csv"),
        lambda: w.files.delete(f"{volume}/link/a.csv"),
        lambda: w.files.create_directory(f"{volume}/link/new"),
        lambda: list(w.files.list_directory_contents(f"{volume}/link")),
    ):
        with pytest.raises(PermissionDenied):
            call()
    w.api_client.do("POST", "/api/2.0/dbfs/delete", body={"path": "/own", "recursive": True})
    w.volumes.delete("main.default.landing")
    assert contents(outside) == before


@pytest.mark.parametrize("part", ["_delta_log", "entry", "data", "partition"])
def test_a_table_follows_no_link(sql, outside, part):
    sql(f"CREATE TABLE t PARTITIONED BY (p) AS SELECT '{PRIVATE}' AS word, 1 AS p")
    table = shutil.copytree(sql.folder("t"), sql.folder("t").parents[1] / "cloud/s3/bucket/t")
    parts = {
        "_delta_log": table / "_delta_log",
        "entry": log_entry(table, 0),
        "data": next(table.glob("p=1/*.parquet")),
        "partition": table / "p=1",
    }
    replace_with_link(parts[part], outside)
    before = contents(outside)
    for statement in ("SELECT * FROM {}", "UPDATE {} SET word = 'new'", "VACUUM {}"):
        assert PRIVATE not in sql.error(statement.format("delta.`s3://bucket/t`"))
    assert contents(outside) == before


def test_a_known_table_commits_through_no_link(sql, outside):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    sql("SELECT * FROM t")
    replace_with_link(sql.folder("t") / "_delta_log", outside)
    before = contents(outside)
    assert "outside the workspace" in sql.error("INSERT INTO t VALUES (2)")
    assert contents(outside) == before


def test_a_snapshot_and_a_reset_follow_no_link(start_server, outside):
    server = start_server("--data-dir", "data")
    w = server.client()
    w.dbfs.mkdirs("/own")
    w.workspace.mkdirs("/own")
    for folder in server.data_dir.glob("*/*/*/own"):
        (folder / "folder").symlink_to(outside)
        (folder / "file").symlink_to(outside / "a.csv")
    assert len([path for path in server.data_dir.glob("*/*/*/own/*") if path.is_symlink()]) == 4
    before = contents(outside)
    assert server.request("POST", "/_minilake/snapshots", json={"name": "s"}).ok
    exported = server.request("GET", "/_minilake/snapshots/s/export").content
    with tarfile.open(fileobj=io.BytesIO(exported)) as archive:
        assert not [name for name in archive.getnames() if "/own/" in name]
    server.reset()
    assert server.stop() == 0
    assert contents(outside) == before
