"""Checks of concurrency, durability and endurance. Each returns a note, or raises Failure."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count

import fixtures
from client import STATEMENTS, UC, Client, Failure, NoAnswer, describe, expect, require
from server import EarlyExit, Server

PERSIST = {"MINILAKE_PERSIST": "1"}
PROMPT_S = 5
LONG_QUERY = (
    "SELECT count(*) FROM c.s.big a CROSS JOIN c.s.big b WHERE (a.id * 31 + b.id) % 1000003 = 7"
)


def stored_keys(api: Client) -> list[int]:
    return [int(row[0]) for row in api.rows(fixtures.SELECT_SMALL)]


def require_busy(server: Server) -> None:
    before = server.cpu_s()
    time.sleep(1)
    require(
        server.cpu_s() - before > 0.1, "the long query is not using the CPU, so nothing was tested"
    )


def require_idle(server: Server) -> None:
    for _ in range(PROMPT_S):
        before = server.cpu_s()
        time.sleep(1)
        if server.cpu_s() - before < 0.05:
            return
    raise Failure(f"the query still uses the CPU {PROMPT_S} s later")


def concurrent_writers(command: str) -> str:
    def write(writer: int) -> list[int]:
        own, acknowledged = api.fork(), []
        for key in range(writer * 25, writer * 25 + 25):
            reply, body = own.settle(own.submit(fixtures.insert_one(key)))
            if body.get("status", {}).get("state") == "SUCCEEDED":
                acknowledged.append(key)
            else:
                require(reply.refused(), f"an INSERT got HTTP {reply.status}")
        return acknowledged

    with Server(command) as server, ThreadPoolExecutor(16) as pool:
        api = server.client()
        fixtures.empty_table(api)
        acknowledged = [key for keys in pool.map(write, range(16)) for key in keys]
        stored = stored_keys(api)
    note = f"{len(acknowledged)}/400 rows acknowledged, {len(stored)} stored"
    require(stored == acknowledged and len(acknowledged) >= 200, note)
    return note


def kill_9(command: str) -> str:
    def write_until_dead(kind: str, write: Callable[[Client, int], object]) -> None:
        own = api.fork()
        with suppress(NoAnswer):
            for key in count():
                write(own, key)
                acknowledged[kind].append(key)

    acknowledged: dict[str, list[int]] = {"catalogs": [], "files": [], "rows": []}
    with ThreadPoolExecutor(3) as pool, Server(command, PERSIST) as server:
        api = server.client()
        fixtures.empty_table(api)
        folder = fixtures.volume(api)
        writes: dict[str, Callable[[Client, int], object]] = {
            "catalogs": lambda own, key: own.call("POST", f"{UC}/catalogs", {"name": f"k{key}"}),
            "files": lambda own, key: own.call("PUT", f"{folder}/{key}", b"%d;" % key * 1000),
            "rows": lambda own, key: own.execute(fixtures.insert_one(key)),
        }
        writers = [pool.submit(write_until_dead, *item) for item in writes.items()]
        while min(map(len, acknowledged.values())) < 25 and not any(
            writer.done() for writer in writers
        ):
            time.sleep(0.01)
        server.stop(kill=True)
        for writer in writers:
            writer.result()
        require(
            min(map(len, acknowledged.values())) >= 25,
            "the server stopped answering before the kill",
        )

        server.start()
        # The warehouse was acknowledged too, and Databricks would refuse a second of its name.
        warehouse, api = api.warehouse, server.client()
        api.warehouse = warehouse
        rows, remark = set(), ""
        try:
            rows = set(stored_keys(api))
        except Failure as error:
            remark = f"; {describe(error)}"
        survived: dict[str, Callable[[int], bool]] = {
            "catalogs": lambda key: api.send("GET", f"{UC}/catalogs/k{key}").status == 200,
            "files": lambda key: api.send("GET", f"{folder}/{key}").body == b"%d;" % key * 1000,
            "rows": lambda key: key in rows,
        }
        lost = {
            kind: sum(not survived[kind](key) for key in keys)
            for kind, keys in acknowledged.items()
        }
    note = (
        "lost "
        + ", ".join(f"{lost[kind]}/{len(keys)} {kind}" for kind, keys in acknowledged.items())
        + remark
    )
    require(not any(lost.values()), note)
    return note


def reset_during_query(command: str) -> str:
    with ThreadPoolExecutor(1) as pool, Server(command) as server:
        api = server.client()
        fixtures.big_table(api, 1_000_000)
        waiting = pool.submit(api.fork().submit, LONG_QUERY)
        require_busy(server)
        api = api.fork(PROMPT_S)
        fixtures.reset(api)
        expect(api.send("GET", f"{UC}/catalogs/c").status, 404)
        require(
            wait([waiting], PROMPT_S).done, "the query's caller is still waiting after the reset"
        )
        require(waiting.result().status < 500, "the interrupted caller got a 5xx")
        require_idle(server)
        fixtures.cycle(api)
    return "the query stopped and the next test cycle passed"


def cancel(command: str) -> str:
    with Server(command) as server:
        api = server.client()
        fixtures.big_table(api, 1_000_000)
        api = api.fork(PROMPT_S)
        path = f"{STATEMENTS}/{api.submit(LONG_QUERY, wait_timeout='0s').json()['statement_id']}"
        require_busy(server)
        api.call("GET", "/_minilake/health")
        expect(api.rows("SELECT 1"), [["1"]])
        api.call("POST", f"{path}/cancel")
        expect(api.settle(api.call("GET", path))[1]["status"]["state"], "CANCELED")
        require_idle(server)
        expect(api.rows("SELECT 1"), [["1"]])
    return "responsive during the query, idle after the cancel"


def second_server(command: str) -> str:
    with Server(command, PERSIST) as first:
        api = first.client()
        fixtures.small_table(api)
        try:
            with Server(command, PERSIST, first.data_dir):
                raise Failure("a second server became ready on the same data dir")
        except EarlyExit as refusal:
            require(refusal.status > 0, f"the second server did not exit with an error: {refusal}")
        expect(api.rows(fixtures.SELECT_SMALL), fixtures.THREE_ROWS)
    return "the second exited with an error and the first kept its rows"


def flat_rss(command: str) -> str:
    """After 30 cycles of warm-up, 300 more may add 10 MB or 10%, whichever is more."""
    with Server(command) as server:
        api, readings = server.client(), []
        for cycles in (30, 300):
            for _ in range(cycles):
                fixtures.cycle(api)
            readings.append(server.rss_mb())
    before, after = readings
    note = f"{before:.0f} MB, then {after:.0f} MB after 300 cycles"
    require(after - before <= max(10, before / 10), note)
    return note


CHECKS = (concurrent_writers, kill_9, reset_during_query, cancel, second_server, flat_rss)
