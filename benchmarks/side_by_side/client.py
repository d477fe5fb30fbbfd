"""A keep-alive client for the few Databricks calls that the measurements need."""

import http.client
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

HOST = "127.0.0.1"
UC = "/api/2.1/unity-catalog"
STATEMENTS = "/api/2.0/sql/statements"
WAREHOUSES = "/api/2.0/sql/warehouses"
FILES = "/api/2.0/fs/files"
HEADERS = {"Authorization": "Bearer local", "Content-Type": "application/json"}
BINARY = {"Content-Type": "application/octet-stream"}
MAX_IDLE_S = 2  # servers drop idle connections; reconnecting first avoids ever resending a write

Json = dict[str, Any]


class Failure(Exception):
    """The server gave a wrong answer or none."""


class NoAnswer(Failure):
    """The connection failed or timed out."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def expect(got: object, wanted: object) -> None:
    if got != wanted:
        if isinstance(got, list) and isinstance(wanted, list) and len(got) == len(wanted):
            got, wanted = next(pair for pair in zip(got, wanted, strict=True) if pair[0] != pair[1])
        raise Failure(f"got {got!r:.100}, wanted {wanted!r:.100}")


def describe(error: Exception) -> str:
    text = str(error) if isinstance(error, Failure) else repr(error)
    return " ".join(text.split())[:400]


class Reply(NamedTuple):
    status: int
    body: bytes

    def json(self) -> Json:
        """The body as an object, or an empty one if it is anything else."""
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(self.body), dict):
                return parsed
        return {}

    def refused(self) -> bool:
        """Whether this is a Databricks-shaped 4xx or a FAILED statement with a message."""
        body = self.json()
        if 400 <= self.status < 500:
            return all(isinstance(body.get(key), str) for key in ("error_code", "message"))
        status = body.get("status")
        failed = self.status == 200 and isinstance(status, dict) and status.get("state") == "FAILED"
        return failed and "message" in (body["status"].get("error") or {})


class Client:
    def __init__(self, port: int, timeout: float = 60) -> None:
        self.port = port
        self.timeout = timeout
        self.warehouse = ""
        self.connection = http.client.HTTPConnection(HOST, port, timeout=timeout)
        self.last_used = 0.0

    def fork(self, timeout: float | None = None) -> "Client":
        """Another connection to the same server and warehouse."""
        other = Client(self.port, timeout or self.timeout)
        other.warehouse = self.warehouse
        return other

    def send(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """One request, with the path sent exactly as given, whatever the status."""
        payload = json.dumps(body).encode() if isinstance(body, dict) else body
        if time.monotonic() - self.last_used > MAX_IDLE_S:
            self.connection.close()
        try:
            with suppress(
                BrokenPipeError, ConnectionResetError
            ):  # a refusal may precede the end of a big body
                self.connection.request(method, path, payload, {**HEADERS, **(headers or {})})
            response = self.connection.getresponse()
            reply = Reply(response.status, response.read())
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            reason = (
                f"no answer within {self.timeout} s"
                if isinstance(error, TimeoutError)
                else type(error).__name__
            )
            raise NoAnswer(f"{method} {path:.60}: {reason}") from error
        self.last_used = time.monotonic() if reply.status < 400 else 0.0
        return reply

    def call(self, method: str, path: str, body: Json | bytes | None = None) -> Reply:
        """One request that has to succeed."""
        reply = self.send(method, path, body, BINARY if isinstance(body, bytes) else None)
        if not 200 <= reply.status < 300:
            raise Failure(
                f"{method} {path:.60}: HTTP {reply.status} "
                f"{reply.body[:200].decode(errors='replace')}"
            )
        return reply

    def pages(self, path: str, key: str) -> Iterator[Json]:
        """Every item of a listing; `path` must already have a query string."""
        page = self.call("GET", path).json()
        yield from page.get(key) or []
        while token := page.get("next_page_token"):
            page = self.call("GET", f"{path}&page_token={quote(token, safe='')}").json()
            yield from page.get(key) or []

    def submit(self, sql: str, **options: Any) -> Reply:
        body = {"warehouse_id": self.warehouse, "statement": sql, "wait_timeout": "30s"}
        return self.send("POST", STATEMENTS, body | options)

    def settle(self, reply: Reply) -> tuple[Reply, Json]:
        """Poll until the statement in `reply` has ended; return the last reply and its body."""
        deadline = time.monotonic() + self.timeout
        while (body := reply.json()).get("status", {}).get("state") in ("PENDING", "RUNNING"):
            if time.monotonic() > deadline:
                raise NoAnswer(f"statement still running after {self.timeout} s")
            time.sleep(0.005)
            reply = self.send("GET", f"{STATEMENTS}/{body['statement_id']}")
        return reply, body

    def execute(self, sql: str, **options: Any) -> Json:
        """Run a statement that has to succeed and return its first result chunk."""
        reply, body = self.settle(self.submit(sql, **options))
        if body.get("status", {}).get("state") != "SUCCEEDED":
            raise Failure(
                f"{sql:.50}: HTTP {reply.status} {reply.body[:200].decode(errors='replace')}"
            )
        return body.get("result") or {}

    def rows(self, sql: str, **options: Any) -> list[list[str]]:
        """All rows as text, since Databricks sends numbers as strings and the peer does not."""
        chunks = [self.execute(sql, **options)]
        while link := chunks[-1].get("next_chunk_internal_link"):
            chunks.append(self.call("GET", link).json())
        return [
            [str(cell) for cell in row] for chunk in chunks for row in chunk.get("data_array") or []
        ]
