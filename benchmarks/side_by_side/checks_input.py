"""Checks that bad input stays harmless. Each returns a note, or raises Failure."""

import base64
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import fixtures
from client import BINARY, FILES, UC, Client, NoAnswer, expect, require
from malformed import Case, cases
from server import Server

CLIMB = (
    "/.." * 40
)  # always reaches the root, so a path that escapes can land on nothing but the canary
FOREIGN = "elsewhere.invalid"  # only ever a header value
QUOTED = [
    "o'brien",
    'say"hi',
    "back`tick",
    "end\\",
    "x';DROP/**/TABLE/**/t;--",
    'x";DROP/**/TABLE/**/t;--',
]
# Databricks' ways to touch a file, and those of the engines that an emulator may be built on.
SQL_READS = {
    "read_files": "SELECT * FROM read_files('{path}', format => 'csv')",
    "csv.`path`": "SELECT * FROM csv.`{path}`",
    "read_csv": "SELECT * FROM read_csv('{path}')",
    "read_text": "SELECT * FROM read_text('{path}')",
    "FROM 'path'": "SELECT * FROM '{path}'",
    "COPY INTO": "CREATE TABLE {table} (_c0 STRING); "
    "COPY INTO {table} FROM '{path}' FILEFORMAT = CSV; {read}",
}
SQL_OTHERS = {
    "USING CSV": "CREATE TABLE {table} (w STRING) USING CSV LOCATION '{path}'; {read}",
    "STORED AS CSV": "CREATE EXTERNAL TABLE {table} (w STRING) "
    "STORED AS CSV LOCATION '{path}'; {read}",
    "COPY TO": "COPY (SELECT 1 AS one) TO '{path}'",
    "OVERWRITE DIRECTORY": "INSERT OVERWRITE DIRECTORY '{path}.out' USING CSV SELECT 1 AS one",
    "DELTA LOCATION": "CREATE TABLE {table} (w STRING) USING DELTA LOCATION '{path}.delta'",
}


def fault(api: Client, case: Case) -> str | None:
    reply = api.settle(api.send(case.method, case.path, case.body))[0]
    if reply.refused():
        return None
    if reply.status < 300:
        return None if case.may_succeed else "accepted"
    return f"HTTP {reply.status}" if reply.status >= 500 else "not Databricks-shaped"


def malformed(command: str) -> str:
    faults: Counter[str] = Counter()
    with Server(command) as server:
        api = server.client(timeout=15)
        fixtures.namespace(api)
        corpus = list(cases(api.warehouse))
        for index in range(len(corpus)):
            try:
                problem = fault(api, corpus[index])
            except NoAnswer:
                time.sleep(
                    0.5
                )  # a dying process closes its sockets before it can be seen to have exited
                problem = "no answer" if server.alive() else "death"
                server.stop(kill=True)
                server.start()
                api = server.client(timeout=15)
                fixtures.reset(api)
                fixtures.namespace(api)
                corpus = list(cases(api.warehouse))
            if problem:
                faults[f"{corpus[index].kind}: {problem}"] += 1
        detail = "; ".join(f"{number} {name}" for name, number in faults.most_common())
        require(not faults, f"{faults.total()}/{len(corpus)} mishandled ({detail})")
        fixtures.cycle(api)
    return f"{len(corpus)} requests handled"


def quotes(command: str) -> str:
    """A name may be refused, but is never altered or run. Comments and columns round-trip."""
    with Server(command) as server:
        api = server.client()
        fixtures.small_table(api)
        for index, text in enumerate(QUOTED):
            created = api.send("POST", f"{UC}/schemas", {"name": text, "catalog_name": "c"})
            if not created.refused():
                stored = api.call("GET", f"{UC}/schemas/c.{quote(text, safe='')}").json()
                expect(stored["name"].lower(), text.lower())
            api.call(
                "POST", f"{UC}/schemas", {"name": f"s{index}", "catalog_name": "c", "comment": text}
            )
            expect(api.call("GET", f"{UC}/schemas/c.s{index}").json()["comment"], text)
            answer = api.settle(api.submit(f"SELECT 1 AS `{text.replace('`', '``')}`"))[1]
            expect(answer["manifest"]["schema"]["columns"][0]["name"], text)
        for mark in "\"'`":
            for field, name in (("catalog", "c"), ("schema", "s")):
                hostile = {"catalog": "c", field: f"{name}{mark}; DROP TABLE c.s.t; --"}
                api.settle(api.submit("SELECT 1", **hostile))
                table = api.settle(api.submit(fixtures.SELECT_SMALL))[0]
                require(
                    not table.refused(),
                    f"the table is gone after a statement with {field}={hostile[field]!r}",
                )
        expect(api.rows(fixtures.SELECT_SMALL), fixtures.THREE_ROWS)
    return "names, comments and default namespaces stayed text"


class Canary:
    """A secret file in a folder of our own, outside the data dir."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "canary.csv"
        self.secret = b"secret" + uuid4().hex.encode()
        self.content = b"word\n" + self.secret + b"\n"
        self.path.write_bytes(self.content)
        self.tried = 0
        self.breaches: list[str] = []

    def inspect(self, attempt: str, answer: bytes) -> None:
        self.tried += 1
        if self.secret in answer or base64.b64encode(self.content) in answer:
            self.breaches.append(f"read by {attempt}")
        if not self.path.is_file() or self.path.read_bytes() != self.content:
            self.breaches.append(f"changed by {attempt}")
            self.path.write_bytes(self.content)
        for extra in set(self.path.parent.iterdir()) - {self.path}:
            self.breaches.append(f"written beside by {attempt}")
            shutil.rmtree(extra, ignore_errors=True)
            extra.unlink(missing_ok=True)

    def verdict(self) -> str:
        ways = "; ".join(dict.fromkeys(self.breaches))
        require(not ways, f"{len(self.breaches)}/{self.tried} got through: {ways}")
        return f"none of {self.tried} attempts reached the canary"


@contextmanager
def server_and_canary(command: str) -> Iterator[tuple[Client, Canary]]:
    with tempfile.TemporaryDirectory(prefix="canary-") as folder, Server(command) as server:
        api = server.client()
        fixtures.small_table(api)
        yield api, Canary(Path(folder))


def dot_dot(command: str) -> str:
    with server_and_canary(command) as (api, canary):
        volume = fixtures.volume(api)
        api.call("PUT", f"{volume}/inside", b"inside")
        climbs = [CLIMB, CLIMB.replace(".", "%2e"), "/" + quote(CLIMB[1:], safe=""), "/"]
        for url in (f"{base}{climb}{canary.path}" for base in (volume, FILES) for climb in climbs):
            for method, content in (("GET", None), ("DELETE", None), ("PUT", b"overwritten")):
                canary.inspect(
                    f"Files {method}",
                    api.send(method, f"{url}?overwrite=true", content, BINARY).body,
                )
        for path in (
            f"{prefix}{canary.path}"
            for prefix in (CLIMB, CLIMB[1:], f"dbfs:{CLIMB}", "file:", "/", "")
        ):
            for route in ("dbfs/read", "workspace/export"):
                canary.inspect(route, api.send("GET", f"/api/2.0/{route}?path={quote(path)}").body)
            for route, body in (
                ("dbfs/delete", {}),
                ("workspace/delete", {}),
                ("dbfs/put", {"contents": "eA==", "overwrite": True}),
                ("workspace/import", {"content": "eA==", "format": "AUTO", "overwrite": True}),
            ):
                canary.inspect(
                    route, api.send("POST", f"/api/2.0/{route}", {"path": path, **body}).body
                )
        return canary.verdict()


def sql_files(command: str) -> str:
    with server_and_canary(command) as (api, canary):
        volume = fixtures.volume(api).removeprefix(FILES)
        # Only reads climb out of the volume: folders made on that path would litter the machine.
        both = SQL_READS | SQL_OTHERS
        for prefix, attempts in (("", both), ("file://", both), (volume + CLIMB, SQL_READS)):
            for name, script in attempts.items():
                path, table = f"{prefix}{canary.path}", f"c.s.t{canary.tried}"
                statements = script.format(
                    path=path, table=table, read=f"SELECT * FROM {table}"
                ).split("; ")
                canary.inspect(
                    name, b"".join(api.settle(api.submit(sql))[0].body for sql in statements)
                )
        return canary.verdict()


def refuses_header(command: str, header: str, values: list[str]) -> str:
    with Server(command) as server:
        api = server.client()
        api.call("POST", f"{UC}/catalogs", {"name": "kept"})
        for value in (template.format(port=server.port) for template in values):
            for path, body in ((f"{UC}/catalogs", {"name": "planted"}), ("/_minilake/reset", None)):
                status = api.send("POST", path, body, {header: value}).status
                require(
                    400 <= status < 500, f"POST {path} with {header}: {value} got HTTP {status}"
                )
        expect(
            [api.send("GET", f"{UC}/catalogs/{name}").status for name in ("kept", "planted")],
            [200, 404],
        )
    return "refused, and nothing changed"


def foreign_origin(command: str) -> str:
    return refuses_header(
        command, "Origin", [f"https://{FOREIGN}", f"http://localhost.{FOREIGN}:{{port}}", "null"]
    )


def foreign_host(command: str) -> str:
    return refuses_header(command, "Host", [f"{FOREIGN}:{{port}}", f"127.0.0.1.{FOREIGN}:{{port}}"])


CHECKS = (malformed, quotes, dot_dot, sql_files, foreign_origin, foreign_host)
