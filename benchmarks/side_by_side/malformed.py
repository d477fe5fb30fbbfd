"""The corpus of malformed requests. It needs catalog c, schema c.s and a warehouse."""

import json
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from client import FILES, STATEMENTS, UC, WAREHOUSES, Json

DEPTH = 10_000
NOT_JSON_OBJECTS = [
    b"{",
    b'{"name":',
    b'{"name":"x",}',
    b"{'name':'x'}",
    b"[]",
    b'"x"',
    b"7",
    b"\xff\xfe\x00",
    b"\0",
]
WRONG_TYPES = [{"a": {"b": 1}}, [[1], [2]], [{"a": None}, 1]]
HUGE_NUMBERS = [str(2**63), str(2**64), str(-(2**63) - 1), "9" * 400, "9" * 5000, "1e999"]
ODD_NAMES = [
    "",
    " ",
    "\0",
    "a\nb",
    "\u202eabc",
    "\ud800",
    "\U0001f986",
    "e\u0301",
    "\u0130\u00df",
    "\ufeff",
    "%",
    "é" * 300,
]
BAD_SQL = [
    "",
    ";",
    "SELEC 1",
    "SELECT",
    "SELECT '",
    "SELECT `",
    "SELECT /*",
    "SELECT (1",
    "SELECT 1 FROM",
    "\0",
]
EXTREME_SQL = [
    "SELECT " + "(" * DEPTH + "1" + ")" * DEPTH,
    "SELECT " + "(" * DEPTH,
    "SELECT " + "abs(" * DEPTH + "1" + ")" * DEPTH,
    "SELECT " + "NOT " * DEPTH + "true",
    "SELECT 1" + " + 1" * DEPTH,
    "SELECT * FROM (" * DEPTH + "SELECT 1" + ")" * DEPTH,
    "SELECT CAST(NULL AS " + "ARRAY<" * DEPTH + "INT" + ">" * DEPTH + ")",
    "SELECT " + "9" * 5000,
    "SELECT 9223372036854775807 + 1",
    "SELECT CAST('NaN' AS DOUBLE), 1e999",
    "SELECT 1 LIMIT 99999999999999999999",
]


class Case(NamedTuple):
    kind: str
    method: str
    path: str
    body: Json | bytes | None = None
    may_succeed: bool = (
        False  # odd but arguably legal: only a 5xx, a shapeless error, a hang or death counts
    )


def with_raw(body: Json, key: str, raw: str) -> bytes:
    """`body` as JSON, with literal text as the value of `key`."""
    return json.dumps(body | {key: "<raw>"}).replace('"<raw>"', raw).encode()


def cases(warehouse: str) -> Iterator[Case]:
    statement = {"statement": "SELECT 1", "warehouse_id": warehouse}
    valid: dict[str, Json] = {  # the first key of each names the object
        f"{UC}/catalogs": {"name": "x", "comment": "x"},
        f"{UC}/schemas": {"name": "x", "catalog_name": "c"},
        f"{UC}/volumes": {
            "name": "x",
            "catalog_name": "c",
            "schema_name": "s",
            "volume_type": "MANAGED",
        },
        WAREHOUSES: {"name": "x", "cluster_size": "2X-Small"},
        STATEMENTS: statement,
        "/api/2.0/secrets/scopes/create": {"scope": "x"},
        "/api/2.0/workspace/mkdirs": {"path": "/x"},
        "/api/2.0/dbfs/mkdirs": {"path": "/x"},
    }
    for path, body in valid.items():
        first = next(iter(body))
        yield from (Case("bad JSON", "POST", path, raw) for raw in NOT_JSON_OBJECTS)
        yield from (
            Case("wrong type", "POST", path, body | {key: wrong})
            for key in body
            for wrong in WRONG_TYPES
        )
        for raw in (
            "[" * DEPTH + "]" * DEPTH,
            '{"a":' * DEPTH + "1" + "}" * DEPTH,
            "[" * 100 * DEPTH,
        ):
            yield Case("deep JSON", "POST", path, with_raw(body, first, raw))
        prefix = {"path": "/", "statement": "SELECT 1 AS `"}.get(first, "")
        for name in ODD_NAMES:
            text = prefix + name + ("`" if first == "statement" else "")
            yield Case("odd name", "POST", path, body | {first: text}, may_succeed=True)
    for name in ODD_NAMES[1:]:
        for path in (
            f"{UC}/catalogs/",
            f"{UC}/tables/c.s.",
            f"{STATEMENTS}/",
            f"{FILES}/Volumes/c/s/none/",
        ):
            yield Case(
                "odd name", "GET", path + quote(name, errors="surrogatepass"), may_succeed=True
            )
    for path in (
        f"{UC}/catalogs",
        f"{UC}/schemas?catalog_name=c",
        WAREHOUSES,
        "/api/2.0/secrets/scopes/list",
    ):
        yield Case("listing after odd names", "GET", path, may_succeed=True)
    for number in HUGE_NUMBERS:
        yield Case(
            "huge number", "POST", WAREHOUSES, with_raw(valid[WAREHOUSES], "auto_stop_mins", number)
        )
        yield Case("huge number", "POST", STATEMENTS, with_raw(statement, "row_limit", number))
        yield Case("huge number", "GET", f"{UC}/catalogs?max_results={number}")
        yield Case("huge number", "GET", f"/api/2.2/jobs/get?job_id={number}")
    yield from (
        Case("bad SQL", "POST", STATEMENTS, statement | {"statement": sql}) for sql in BAD_SQL
    )
    for sql in EXTREME_SQL:
        yield Case(
            "extreme SQL", "POST", STATEMENTS, statement | {"statement": sql}, may_succeed=True
        )
    padding = "x" * 32_000_000  # twice the 16 MiB that Databricks allows a statement
    yield Case("oversized", "POST", STATEMENTS, statement | {"statement": f"SELECT 1 -- {padding}"})
    yield Case("oversized", "POST", f"{UC}/catalogs", {"name": "padded", "comment": padding})
    yield Case("oversized", "POST", WAREHOUSES, valid[WAREHOUSES] | {"name": padding})
