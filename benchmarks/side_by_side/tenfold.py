"""Does each kind of work at one size and at ten times that, each on a fresh server.

A ratio of 10 or less means that time or memory grows no faster than the work.
"""

import argparse
import time
from collections.abc import Callable

import fixtures
from client import UC, Client, expect
from server import Server
from workloads import fetch_arrow, timed

RUNS = "/api/2.2/jobs/runs"


def tables(api: Client, count: int) -> None:
    """Create them, list them over REST and in SQL, and reset."""
    for number in range(count):
        api.execute(f"CREATE TABLE c.s.t{number} (id BIGINT, name STRING)")
    listed = api.pages(f"{UC}/tables?catalog_name=c&schema_name=s&max_results=50", "tables")
    expect(len(list(listed)), count)
    described = "SELECT count(*) FROM c.information_schema.columns WHERE table_schema = 's'"
    expect(api.rows(described), [[str(2 * count)]])
    fixtures.reset(api)


def commits(api: Client, count: int) -> None:
    """Insert a row at a time, then read the table and its history."""
    api.execute(fixtures.CREATE_SMALL)
    for key in range(count):
        api.execute(fixtures.insert_one(key))
    expect(len(api.rows(fixtures.SELECT_SMALL)), count)
    expect(len(api.rows("DESCRIBE HISTORY c.s.t")), count + 1)


def files(api: Client, count: int) -> None:
    """Upload them to a volume, list them, and read them all in SQL."""
    url = fixtures.volume(api)
    folder = url[url.index("/Volumes") :]
    for number in range(count):
        api.call("PUT", f"{url}/{number}.csv", b"id\n%d\n" % number)
    listed = api.pages(f"/api/2.0/fs/directories{folder}?page_size=1000", "contents")
    expect(len(list(listed)), count)
    read = f"SELECT count(id) FROM read_files('{folder}', format => 'csv')"
    expect(api.rows(read), [[str(count)]])


def rows(api: Client, count: int) -> None:
    """Store them, aggregate them, and fetch them as Arrow."""
    api.execute(fixtures.create_big(count))
    expect(api.rows(fixtures.AGGREGATE), fixtures.aggregate_answer(count))
    fetch_arrow(api)


def runs(api: Client, count: int) -> None:
    """Run a job of one condition, which needs no process, and list the runs."""
    task = {"task_key": "a", "condition_task": {"left": "1", "op": "EQUAL_TO", "right": "1"}}
    for _ in range(count):
        run = api.call("POST", f"{RUNS}/submit", {"tasks": [task]}).json()["run_id"]
        while "result_state" not in api.call("GET", f"{RUNS}/get?run_id={run}").json()["state"]:
            time.sleep(0.0005)
    expect(len(list(api.pages(f"{RUNS}/list?limit=25", "runs"))), count)


SIZES: dict[Callable[[Client, int], None], int] = {
    tables: 500,
    commits: 500,
    files: 1000,
    rows: 1_000_000,
    runs: 300,
}


def measure(command: str, work: Callable[[Client, int], None], count: int) -> tuple[float, float]:
    """Milliseconds, and the peak of memory in MB."""
    with Server(command) as server:
        api = server.client()
        fixtures.namespace(api)
        # DuckDB's opening would flatter the ratio.
        api.rows("SELECT id FROM range(1)")
        return timed(work, api, count)[0], server.peak_rss_mb()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", required=True, metavar="CMD")
    command = parser.parse_args().server
    for work, count in SIZES.items():
        (ms, mb), (more_ms, more_mb) = (measure(command, work, it) for it in (count, 10 * count))
        print(
            f"{count:,} {work.__name__}: {ms:,.0f} ms and {mb:.0f} MB; "
            f"tenfold: {more_ms / ms:.1f} times the time, {more_mb / mb:.1f} times the memory",
            flush=True,
        )


if __name__ == "__main__":
    main()
