"""A result is never in memory as a whole, however few its rows."""

import re
import sys
from pathlib import Path

import pytest
from warehouse_client import Sql


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells a process's peak memory.")
def test_large_rows_of_many_files_are_streamed(start_server):
    server = start_server()

    def peak_bytes():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10

    files, row_bytes = 200, 3_000_000
    sql = Sql(server.client())
    sql(f"CREATE TABLE t PARTITIONED BY (id) AS SELECT id, 'x' AS letter FROM range({files})")
    # The kernel then forgets the peak of that write.
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    before = peak_bytes()
    answer = sql.succeed(f"SELECT repeat(letter, {row_bytes}) FROM t", byte_limit=100)
    assert answer.manifest.truncated
    assert peak_bytes() - before < files * row_bytes / 2
