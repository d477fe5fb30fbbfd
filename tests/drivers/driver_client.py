"""The Python connector on a warehouse of a test's server, and Thrift calls that it never makes."""

from databricks import sql
from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.THttpClient import THttpClient

ENDLESS = "SELECT sum(hash(a.id, b.id)) FROM range(10000000) a, range(10000000) b"


class Warehouse:
    def __init__(self, server, token="dev"):
        self.server, self.token, self.w = server, token, server.client(token)
        self.id = self.w.warehouses.create(name="drivers", cluster_size="Small").id
        self.path = f"/sql/1.0/warehouses/{self.id}"

    def connect(self, path=None, token=None, **options):
        path = path or self.path
        return sql.connect(
            "http://127.0.0.1",
            path,
            token or self.token,
            _connection_uri=self.server.url + path,
            _port=self.server.port,
            enable_telemetry=False,
            **options,
        )

    def session_count(self):
        return self.w.warehouses.get(self.id).num_active_sessions

    def history(self):
        return self.w.query_history.list().res or []


class Thrift:
    """A session of the connector's generated client."""

    def __init__(self, warehouse, **request):
        self.transport = THttpClient(warehouse.server.url + warehouse.path)
        self.client = TCLIService.Client(TBinaryProtocol(self.transport))
        request = request or {"client_protocol_i64": 0xA509}
        self.opened = self.client.OpenSession(ttypes.TOpenSessionReq(**request))
        self.session = self.opened.sessionHandle

    def call(self, method, **fields):
        """A call that takes the session."""
        request = getattr(ttypes, f"T{method}Req")(sessionHandle=self.session, **fields)
        return getattr(self.client, method)(request)

    def on(self, operation, method, **fields):
        """A call that takes an operation."""
        request = getattr(ttypes, f"T{method}Req")(operationHandle=operation, **fields)
        return getattr(self.client, method)(request)

    def execute(self, statement, **fields):
        answer = self.call("ExecuteStatement", statement=statement, **fields)
        assert answer.status.statusCode == 0, answer.status
        return answer.operationHandle

    def rows(self, method, **fields):
        """The result of a metadata call, as dictionaries."""
        answer = self.call(method, getDirectResults=ttypes.TSparkGetDirectResults(10**6), **fields)
        assert answer.status.statusCode == 0, answer.status
        names = [it.columnName for it in answer.directResults.resultSetMetadata.schema.columns]
        columns = map(cells, answer.directResults.resultSet.results.columns)
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def cells(column):
    (held,) = [it for it in vars(column).values() if it]
    return [
        None if held.nulls[row // 8] >> row % 8 & 1 else it for row, it in enumerate(held.values)
    ]


def run(cursor, statement, parameters=None):
    return [tuple(row) for row in cursor.execute(statement, parameters).fetchall()]
