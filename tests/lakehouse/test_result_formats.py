"""Results by link, in each format."""

import base64
import csv
import io
import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
import requests
from databricks.sdk.service.sql import Disposition, Format
from warehouse_client import files_under

from harness import TIMEOUT, eventually

# 24 MB, so three chunks.
LARGE = "SELECT id, repeat('x', 1000) AS text FROM range(24000) ORDER BY id"


def by_link(sql, statement, format, **options):
    return sql.succeed(statement, disposition=Disposition.EXTERNAL_LINKS, format=format, **options)


def fetch(result, **options):
    return requests.get(result.external_links[0].external_link, timeout=TIMEOUT, **options)


def arrow(content):
    table = pa.ipc.open_stream(content).read_all()
    table.validate(full=True)
    return table


def rows_of(content, format):
    if format == Format.ARROW_STREAM:
        return [[str(cell) for cell in row.values()] for row in arrow(content).to_pylist()]
    if format == Format.CSV:
        return list(csv.reader(io.StringIO(content.decode(), newline="")))
    return json.loads(content)


@pytest.mark.parametrize("format", list(Format))
def test_chunks_can_be_fetched_in_any_order(w, sql, format):
    response = by_link(sql, LARGE, format)
    manifest, rows = response.manifest, []
    assert (manifest.format, manifest.total_chunk_count) == (format, 3)
    assert manifest.total_byte_count == sum(chunk.byte_count for chunk in manifest.chunks)
    for chunk in reversed(manifest.chunks):
        index = chunk.chunk_index
        result = w.statement_execution.get_statement_result_chunk_n(response.statement_id, index)
        (link,), content = result.external_links, fetch(result).content
        assert chunk.as_dict().items() <= link.as_dict().items()
        assert link.next_chunk_index == {0: 1, 1: 2}.get(index)
        found = rows_of(content, format)
        if (format, index) == (Format.CSV, 0):
            assert found.pop(0) == ["id", "text"]
        assert (len(content), len(found)) == (link.byte_count, link.row_count)
        assert found[0][0] == str(link.row_offset)
        rows = found + rows
    assert rows == [[str(id), "x" * 1000] for id in range(24000)]


ARROW_TYPES = [
    ("true", pa.bool_(), True),
    ("-1Y", pa.int8(), -1),
    ("2S", pa.int16(), 2),
    ("3", pa.int32(), 3),
    ("4L", pa.int64(), 4),
    ("1.5F", pa.float32(), 1.5),
    ("0.1D", pa.float64(), 0.1),
    ("CAST(-1.5 AS DECIMAL(30,2))", pa.decimal128(30, 2), Decimal("-1.50")),
    ("'é'", pa.string(), "é"),
    ("X'00FF'", pa.binary(), b"\x00\xff"),
    ("DATE '1969-12-31'", pa.date32(), date(1969, 12, 31)),
    ("TIMESTAMP '2024-01-02'", pa.timestamp("us", "Etc/UTC"), datetime(2024, 1, 2, tzinfo=UTC)),
    ("TIMESTAMP_NTZ '2024-01-02 03:04:05'", pa.timestamp("us"), datetime(2024, 1, 2, 3, 4, 5)),
    ("INTERVAL 2 DAYS", pa.duration("us"), timedelta(days=2)),
    ("make_interval(0, 1, 0, 2)", pa.month_day_nano_interval(), (1, 2, 0)),
    ("NULL", pa.null(), None),
    ("parse_json('[1]')", pa.string(), "[1]"),
    ("array(1, NULL)", pa.list_(pa.int32()), [1, None]),
    ("map('a', array(1))", pa.map_(pa.string(), pa.list_(pa.int32())), [("a", [1])]),
    ("named_struct('a', 1)", pa.struct([("a", pa.int32())]), {"a": 1}),
    ("struct()", pa.struct([]), {}),
]


@pytest.mark.parametrize(("expression", "arrow_type", "value"), ARROW_TYPES)
def test_arrow_types(sql, expression, arrow_type, value):
    statement = f"SELECT if(id = 1, NULL, {expression}) AS c FROM range(3) ORDER BY id"
    response = by_link(sql, statement, Format.ARROW_STREAM)
    table = arrow(fetch(response.result).content)
    assert (table["c"].type, table["c"].to_pylist()) == (arrow_type, [value, None, value])
    spelled = table.field("c").metadata[b"Spark:DataType:SqlName"].decode()
    assert spelled == response.manifest.schema.columns[0].type_text


def test_arrow_keeps_repeated_names_and_sparks_json_type(sql):
    response = by_link(sql, "SELECT 1L AS a, INTERVAL 1 YEAR AS a", Format.ARROW_STREAM)
    schema = arrow(fetch(response.result).content).schema
    assert (schema.names, str(schema.types[1])) == (["a", "a"], "month_interval")
    assert schema.field(0).metadata[b"Spark:DataType:JsonType"] == b'"long"'


def test_csv_quotes_what_would_be_misread(sql):
    statement = """SELECT NULL AS `a,b`, 'null' c, '' d, 'x"\\ny' e, array(1, 2) f"""
    content = fetch(by_link(sql, statement, Format.CSV).result).text
    assert content == '"a,b",c,d,e,f\nnull,"null","","x""\ny","[""1"",""2""]"\n'


@pytest.mark.parametrize("format", list(Format))
def test_limits_cut_an_endless_result(sql, format):
    endless = "SELECT id FROM range(1000000000000)"
    by_rows = by_link(sql, endless, format, row_limit=7).manifest
    assert (by_rows.total_row_count, by_rows.truncated) == (7, True)
    by_bytes = by_link(sql, endless, format, byte_limit=100_000).manifest
    assert by_bytes.truncated
    assert by_bytes.total_byte_count == pytest.approx(100_000, rel=0.05)


@pytest.mark.parametrize("statement", ["SELECT 1 WHERE false", "CREATE SCHEMA s"])
def test_no_rows_means_no_links(sql, statement):
    response = by_link(sql, statement, Format.ARROW_STREAM)
    assert (response.manifest.total_chunk_count, response.result.as_dict()) == (0, {})


def test_a_link_is_signed_and_needs_no_token(server, sql):
    result = by_link(sql, "SELECT 1", Format.JSON_ARRAY).result
    link = result.external_links[0]
    assert fetch(result).json() == [["1"]]
    assert datetime.fromisoformat(link.expiration) <= datetime.now(UTC) + timedelta(minutes=15)
    assert fetch(result, headers={"Authorization": "Bearer dev"}).json() == [["1"]]
    path = link.external_link.removeprefix(server.url)
    for edited in [path + "0", path.replace("/0?", "/1?"), path.replace("expires=", "expires=9")]:
        assert server.request("GET", edited).status_code == 403


def test_a_link_names_the_host_that_the_client_used(server, sql):
    path = f"/api/2.0/sql/statements/{by_link(sql, 'SELECT 1', Format.CSV).statement_id}"
    reply = server.request("GET", path, headers={"Host": f"localhost:{server.port}"}).json()
    link = reply["result"]["external_links"][0]["external_link"]
    assert link.startswith(f"http://localhost:{server.port}/")


def test_files_last_only_as_long_as_their_result(w, server, sql):
    def spilled():
        return [file for file in files_under(server.data_dir / "storage") if file.name.isdigit()]

    eventually(lambda: not spilled())
    response = by_link(sql, LARGE, Format.CSV)
    assert len(spilled()) == 3
    w.api_client.do("DELETE", f"/api/2.0/sql/statements/{response.statement_id}")
    assert (spilled(), fetch(response.result).status_code) == ([], 404)
    assert sql.poll(response.statement_id).status.state.value == "CLOSED"
    late_failure = "SELECT repeat('x', 1000), 1 / (id - 20000) FROM range(24000)"
    assert "DIVIDE_BY_ZERO" in sql.error(late_failure, disposition=Disposition.EXTERNAL_LINKS)
    assert spilled() == []


def test_the_hybrid_disposition_goes_by_size(w, sql):
    def result(statement):
        body = {"statement": statement, "warehouse_id": sql.warehouse_id, "wait_timeout": "50s"}
        body |= {"disposition": "INLINE_OR_EXTERNAL_LINKS", "format": "ARROW_STREAM"}
        body |= {"result_compression": "LZ4_FRAME"}
        return w.api_client.do("POST", "/api/2.0/sql/statements/", body=body)["result"]

    assert arrow(base64.b64decode(result("SELECT 1 AS a")["attachment"])).to_pydict() == {"a": [1]}
    assert list(result(LARGE)) == ["external_links"]
