"""The workloads. Each yields checked samples step by step, so two servers can take turns."""

import os
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from statistics import mean, median
from typing import Any, TypeVar
from urllib.parse import urlsplit

import fixtures
from arrow_stream import first_column
from client import HOST, UC, Client, expect, require
from flood import requests_per_second
from server import Server

T = TypeVar("T")
Samples = Generator[dict[str, float], None, None]  # each key is a label that ends in its unit
PAUSE: dict[str, float] = {}


@dataclass(frozen=True)
class Size:
    slow: int = 5  # samples of a step that takes seconds
    medium: int = 30
    fast: int = 300
    seconds: float = 1.0
    inserts: int = 500
    rows: int = 1_000_000
    megabytes: int = 100
    objects: int = 10_000
    timeout: float = 60


QUICK = Size(
    slow=1,
    medium=5,
    fast=50,
    seconds=0.3,
    inserts=150,
    rows=100_000,
    megabytes=10,
    objects=300,
    timeout=9,
)


def timed(action: Callable[..., T], *args: Any) -> tuple[float, T]:
    started = time.perf_counter()
    result = action(*args)
    return (time.perf_counter() - started) * 1000, result


def startup(command: str, size: Size) -> Samples:
    for _ in range(size.slow):
        with Server(command) as server:
            api = server.client(size.timeout)
            fixtures.warehouse(api)
            expect(api.rows("SELECT 1"), [["1"]])
            first_answer_ms = (time.perf_counter() - server.started_at) * 1000
        yield {
            "start to ready, ms": server.ready_s * 1000,
            "start to first SQL answer, ms": first_answer_ms,
        }


def idle_rss(command: str, size: Size) -> Samples:
    with Server(command) as server:
        time.sleep(size.seconds)
        yield {"idle RSS, MB": server.rss_mb()}
        fixtures.cycle(server.client(size.timeout))
        time.sleep(size.seconds)
        yield {"idle RSS after one cycle, MB": server.rss_mb()}


def files(command: str, size: Size) -> Samples:
    content, name = os.urandom(size.megabytes * 1_000_000), f"{size.megabytes} MB file"
    with Server(command) as server:
        api = server.client(size.timeout)
        fixtures.namespace(api)
        path = f"{fixtures.volume(api)}/blob"
        for _ in range(size.slow):
            upload_ms, _reply = timed(api.call, "PUT", f"{path}?overwrite=true", content)
            download_ms, reply = timed(api.call, "GET", path)
            require(reply.body == content, "the download differs from the upload")
            yield {f"{name} upload, ms": upload_ms, f"{name} download, ms": download_ms}
        yield {f"{name} peak RSS, MB": server.peak_rss_mb()}


def metadata(api: Client, size: Size) -> Samples:
    fixtures.namespace(api)
    path = f"{UC}/catalogs/c"
    for _ in range(size.fast):
        ms, reply = timed(api.call, "GET", path)
        expect(reply.json().get("name"), "c")
        yield {"metadata GET, ms": ms}
    for _ in range(size.slow):
        yield {
            "metadata GET on 8 connections, per s": requests_per_second(api, path, 8, size.seconds)
        }


def reset(api: Client, size: Size) -> Samples:
    for _ in range(size.medium):
        fixtures.small_table(api)
        ms, _none = timed(fixtures.reset, api)
        expect(api.send("GET", f"{UC}/catalogs/c").status, 404)
        yield {"reset after a small fixture, ms": ms}


def cycle(api: Client, size: Size) -> Samples:
    for _ in range(size.medium):
        yield {"test cycle, ms": timed(fixtures.cycle, api)[0]}


def select_1(api: Client, size: Size) -> Samples:
    fixtures.warehouse(api)
    for _ in range(size.fast):
        ms, rows = timed(api.rows, "SELECT 1")
        expect(rows, [["1"]])
        yield {"SELECT 1, ms": ms}


def insert(api: Client, size: Size) -> Samples:
    fixtures.empty_table(api)
    for key in range(size.medium):
        yield {"one-row INSERT, ms": timed(api.execute, fixtures.insert_one(key))[0]}
    expect(api.rows(fixtures.SELECT_SMALL), [[str(key), "row"] for key in range(size.medium)])


def insert_growth(api: Client, size: Size) -> Samples:
    """The nth INSERT is the median of the 21 around it. Two tables alternate, to share noise."""
    fixtures.empty_table(api)
    api.execute("CREATE TABLE c.s.young (id BIGINT, name STRING)")
    times: dict[str, list[float]] = {"t": [], "young": []}
    for table in ["t"] * (size.inserts - 11) + ["young"] * 39 + ["t", "young"] * 21:
        times[table].append(timed(api.execute, fixtures.insert_one(len(times[table]), table))[0])
        yield PAUSE
    for table, taken in times.items():
        expect(
            api.rows(f"SELECT id FROM c.s.{table} ORDER BY id"),
            [[str(key)] for key in range(len(taken))],
        )
    early, late = median(times["young"][-21:]), median(times["t"][-21:])
    yield {
        "50th INSERT, ms": early,
        f"{size.inserts}th INSERT, ms": late,
        "INSERT growth, x": late / early,
        "mean INSERT with any compaction, ms": mean(times["t"]),
    }


def aggregate(api: Client, size: Size) -> Samples:
    fixtures.big_table(api, size.rows)
    wanted = fixtures.aggregate_answer(size.rows)
    for _ in range(size.medium):
        ms, rows = timed(api.rows, fixtures.AGGREGATE)
        expect(rows, wanted)
        yield {f"aggregate over {size.rows:,} rows, ms": ms}


def fetch_arrow(api: Client) -> list[bytes]:
    chunk = api.execute(fixtures.SELECT_BIG, format="ARROW_STREAM", disposition="EXTERNAL_LINKS")
    streams = []
    while True:
        for link in chunk["external_links"]:
            url = urlsplit(link["external_link"])
            require(
                url.hostname in (HOST, "localhost") and url.port == api.port,
                "a link leads off the server",
            )
            streams.append(api.call("GET", url._replace(scheme="", netloc="").geturl()).body)
        if not (following := chunk["external_links"][-1].get("next_chunk_internal_link")):
            return streams
        chunk = api.call("GET", following).json()


def arrow(api: Client, size: Size) -> Samples:
    fixtures.big_table(api, size.rows)
    for _ in range(size.slow):
        ms, streams = timed(fetch_arrow, api)
        ids = sorted(key for stream in streams for key in first_column(stream))
        require(
            ids == list(range(size.rows)),
            f"the {len(ids):,} ids fetched are not those of the table",
        )
        yield {f"{size.rows:,} rows as Arrow links, ms": ms}


def listing(api: Client, size: Size) -> Samples:
    """List the schemas of one catalog, following every page."""
    api.call("POST", f"{UC}/catalogs", {"name": "c"})
    path = f"{UC}/schemas?catalog_name=c&max_results=0"
    names = [schema["name"] for schema in api.pages(path, "schemas")]
    medians = []
    for count in (size.objects // 10, size.objects):
        while len(names) < count:
            names.append(f"s{len(names):05}")
            api.call("POST", f"{UC}/schemas", {"name": names[-1], "catalog_name": "c"})
        yield PAUSE
        times = []
        for _ in range(size.medium):
            ms, listed = timed(lambda: list(api.pages(path, "schemas")))
            require(
                sorted(schema["name"] for schema in listed) == sorted(names),
                "the listing is not what was created",
            )
            times.append(ms)
            yield {f"list {count:,} schemas, ms": ms}
        medians.append(median(times))
    yield {"listing growth for tenfold, x": medians[1] / medians[0]}


# The first group starts servers of its own. The second is given one that was just reset.
COLD: dict[str, Callable[[str, Size], Samples]] = {
    w.__name__: w for w in (startup, idle_rss, files)
}
WARM: dict[str, Callable[[Client, Size], Samples]] = {
    w.__name__: w
    for w in (metadata, reset, cycle, select_1, insert, insert_growth, aggregate, arrow, listing)
}
