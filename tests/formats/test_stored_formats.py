"""Whatever an earlier version stored, this one opens, reads in full and writes to."""

import io
import json
import lzma
import shutil
from pathlib import Path

import pytest
from warehouse_client import Sql, folder_of, read_with_deltalake
from wire_checks import assert_holds

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
SALES = {"catalog": "shop", "schema": "sales"}


def check_reads(server, stored):
    for path, known in map(json.loads, (stored / "answers.jsonl").read_text().splitlines()):
        assert_holds(server.request("GET", path).json(), known, path)
    w = server.client()
    sql = Sql(w)
    for query, rows in {
        "SELECT * FROM orders ORDER BY id": [
            ["1", "10.00", "2024-01-01"],
            ["2", "2.50", "2024-01-02"],
            ["3", "4.00", None],
        ],
        "SELECT sum(amount) FROM orders VERSION AS OF 1": [["4.00"]],
        "SELECT count(*) FROM table_changes('orders', 2, 2)": [["2"]],
        "SELECT * FROM total": [["33.00"]],
        "SELECT * FROM shop.sales.outer": [["7"]],
        "SELECT `new name`, list[0], pairs.k, nested.x, hour(moment), anything:a::INT FROM kinds": [
            ["é", "1", "true", "1.5", "3", "1"]
        ],
        "SELECT secret('vault', 'password') = 'not-a-real-secret'": [["true"]],
        "LIST '/Volumes/shop/sales/unused'": [],
    }.items():
        assert sql(query, **SALES) == rows, query
    assert sql.column("DESCRIBE HISTORY orders", "version", **SALES) == list("43210")
    assert w.files.download("/Volumes/shop/sales/landing/a.txt").contents.read() == b"in a volume"
    assert w.dbfs.download("/FileStore/a.txt").read() == b"on DBFS"
    assert b"print('kept')" in w.workspace.download("/Shared/report").read()


def check_writes(server):
    w = server.client()
    sql = Sql(w)
    assert "positive" in sql.error("INSERT INTO orders VALUES (4, -1, NULL)", **SALES)
    sql("INSERT INTO orders VALUES (4, 1, NULL)", **SALES)
    sql("DELETE FROM orders WHERE id = 1", **SALES)
    rows = read_with_deltalake(folder_of(w.tables.get("shop.sales.orders")))
    assert sorted(row["id"] for row in rows) == [2, 3, 4]
    w.files.upload("/Volumes/shop/sales/unused/b.txt", io.BytesIO(b"new"))
    w.workspace.mkdirs("/Shared/new")
    [job] = w.jobs.list(name="nightly")
    w.jobs.run_now(job.job_id)
    assert len(list(w.jobs.list_runs(job_id=job.job_id))) == 2


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_persisted_folder_and_its_snapshot(start_server, tmp_path, stored):
    options = ["--persist", "--data-dir", shutil.copytree(stored / "data", tmp_path / "data")]
    server = start_server(*options)
    check_reads(server, stored)
    check_writes(server)
    server.kill()

    server = start_server(*options)
    assert Sql(server.client())("SELECT * FROM total", **SALES) == [["15.00"]]
    server.request("POST", "/_minilake/snapshots/base/restore").raise_for_status()
    check_reads(server, stored)


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_an_exported_snapshot(start_server, stored):
    server, exported = start_server(), lzma.decompress((stored / "snapshot.tar.xz").read_bytes())
    server.request("POST", "/_minilake/snapshots/old/import", data=exported).raise_for_status()
    server.request("POST", "/_minilake/snapshots/old/restore").raise_for_status()
    check_reads(server, stored)
    check_writes(server)


def test_the_format_of_this_version_is_among_them(start_server):
    written = start_server("--persist", "--data-dir", "data").data_dir / "format"
    assert written.read_text() in [(path / "data/format").read_text() for path in FORMATS]
