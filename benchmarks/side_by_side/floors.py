"""Time the benchmark's SQL on in-process DuckDB, with no HTTP in the way."""

import os
import tempfile
from collections.abc import Callable
from statistics import median
from typing import Any

import duckdb
import fixtures
from client import expect
from workloads import Size, timed


def measure(database: str, size: Size) -> dict[str, float]:
    def rows(sql: str) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in db.execute(sql).fetchall()]

    def typical(count: int, action: Callable[[], Any], wanted: object) -> float:
        samples = [timed(action) for _ in range(count)]
        expect([answer for _, answer in samples], [wanted] * count)
        return median(ms for ms, _ in samples)

    def cycle() -> list[list[str]]:
        for sql in (
            "DROP SCHEMA IF EXISTS c.s CASCADE",
            "CREATE SCHEMA c.s",
            fixtures.CREATE_SMALL,
        ):
            db.execute(sql)
        db.execute(fixtures.INSERT_THREE)
        return rows(fixtures.SELECT_SMALL)

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.execute(f"ATTACH '{database}' AS c")
        figures = {"SQL of a test cycle": typical(size.medium, cycle, fixtures.THREE_ROWS)}
        figures["SELECT 1"] = typical(size.fast, lambda: rows("SELECT 1"), [["1"]])
        times = [timed(db.execute, fixtures.insert_one(key))[0] for key in range(size.inserts + 10)]
        expect(rows("SELECT count(*) FROM c.s.t"), [[str(len(times) + 3)]])
        figures["one-row INSERT"] = median(times[: size.medium])
        figures["50th INSERT"], figures["500th INSERT"] = median(times[39:60]), median(times[-21:])
        db.execute(fixtures.create_big(size.rows))
        answer = fixtures.aggregate_answer(size.rows)
        figures["aggregate"] = typical(size.medium, lambda: rows(fixtures.AGGREGATE), answer)
        figures["rows as Arrow"] = typical(
            size.slow, lambda: db.sql(fixtures.SELECT_BIG).to_arrow_table().num_rows, size.rows
        )
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        on_disk, in_memory = measure(f"{folder}/c.duckdb", Size()), measure(":memory:", Size())
    print(f"{f'DuckDB {duckdb.__version__}, ms':24}{'on disk':>10}{'in memory':>10}")
    for label in on_disk:
        print(f"{label:24}{on_disk[label]:10.3g}{in_memory[label]:10.3g}")
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
