"""Writes the inputs that the fuzzers start from into FOLDER/sql and FOLDER/thrift."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

ROOT = Path(__file__).parent.parent
WRITES = [
    "INSERT INTO t (id, a, b) VALUES (1, DEFAULT, 'x'), (2, 3, NULL)",
    "INSERT OVERWRITE t PARTITION (d = '2020-01-01') BY NAME SELECT 1 AS id",
    "INSERT INTO t REPLACE WHERE d > DATE'2020-01-01' SELECT * FROM u",
    "UPDATE t SET a = a + 1, s.f = 2 WHERE id IN (SELECT id FROM u)",
    "DELETE FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.id = t.id)",
    "MERGE WITH SCHEMA EVOLUTION INTO t USING u ON t.id = u.id WHEN MATCHED AND u.a > 0 THEN "
    "UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE",
    "CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, b STRING DEFAULT 'x' COMMENT 'c') "
    "USING DELTA CLUSTER BY (id) TBLPROPERTIES ('a' = 'b')",
    "ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0)",
    "CREATE FUNCTION f(x INT DEFAULT 1) RETURNS TABLE (y INT) RETURN SELECT x",
    "COPY INTO t FROM '/Volumes/c/s/v' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')",
    "GRANT SELECT, MODIFY ON TABLE t TO `account users`",
    "RESTORE TABLE t TO VERSION AS OF 1",
    "DESCRIBE TABLE EXTENDED t",
    "SHOW TABLES IN s LIKE 'a*'",
]


def statements() -> Iterator[bytes]:
    yield from (text.encode() for text in WRITES)
    for file in sorted(ROOT.glob("tests/sql/cases/*.jsonl")):
        for line in file.read_bytes().splitlines():
            yield json.loads(line)["sql"].encode(errors="replace")


def calls() -> Iterator[bytes]:
    """Each method as the Python connector spells it, with the marks of `targets/thrift.rs`."""
    session = ttypes.TSessionHandle(ttypes.THandleIdentifier(b"SESSION-HANDLE-0", b"secret"))
    statement = ttypes.THandleIdentifier(b"STATEMENT-HANDLE", b"secret")
    operation = ttypes.TOperationHandle(statement, 0, True)
    direct = {"sessionHandle": session, "getDirectResults": ttypes.TSparkGetDirectResults(2, 999)}
    names = {**direct, "catalogName": "main", "schemaName": "def%"}
    items = [ttypes.TSparkParameterValueArg("INT", "1")]
    parameters = [
        ttypes.TSparkParameter(None, "a", "INT", ttypes.TSparkParameterValue("1")),
        ttypes.TSparkParameter(None, "b", "ARRAY", None, items),
    ]
    namespace = ttypes.TNamespace("main", "default")

    yield call("OpenSession", client_protocol_i64=0xA507, initialNamespace=namespace)
    yield call("OpenSession", client_protocol=9, configuration={"timezone": "UTC"}, getInfos=[17])
    yield call("CloseSession", sessionHandle=session)
    yield call("GetInfo", sessionHandle=session, infoType=17)
    for text in ["SELECT :a, :b", "INSERT INTO t VALUES (1, 'a')", "SET a = 1", "SHOW TABLES"]:
        run = {**direct, "statement": text, "parameters": parameters, "resultRowLimit": 5}
        types = ttypes.TSparkArrowTypes(True, True, True, True)
        yield call("ExecuteStatement", **run, confOverlay={"query_tags": "a:b"}, queryTimeout=1)
        yield call("ExecuteStatement", **run, canReadArrowResult=True, useArrowNativeTypes=types)
    for method in [
        "GetOperationStatus",
        "GetResultSetMetadata",
        "CancelOperation",
        "CloseOperation",
    ]:
        yield call(method, operationHandle=operation)
    for rows in range(1, 3):
        yield call("FetchResults", operationHandle=operation, maxRows=rows, startRowOffset=1)
    for method in ["GetTypeInfo", "GetCatalogs", "GetTableTypes"]:
        yield call(method, **direct)
    yield call("GetSchemas", **names)
    yield call("GetTables", **names, tableName="_", tableTypes=["TABLE"])
    yield call("GetColumns", **names, tableName="t", columnName="%")
    yield call("GetFunctions", **names, functionName="ab%")
    yield call("GetPrimaryKeys", **names, tableName="t")
    yield call("GetCrossReference", **direct, parentCatalogName="main", foreignTableName="t")


def call(method: str, **fields: Any) -> bytes:
    buffer = TMemoryBuffer()
    client: Any = TCLIService.Client
    send = getattr(client(TBinaryProtocol(buffer)), f"send_{method}")
    send(getattr(ttypes, f"T{method}Req")(**fields))
    return bytes(buffer.getvalue())


if __name__ == "__main__":
    for target, inputs in [("sql", statements()), ("thrift", calls())]:
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(content)
