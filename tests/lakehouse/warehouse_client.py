"""Runs SQL through the SDK's Statement Execution API."""

import json
from pathlib import Path

import pyarrow as pa
from databricks.sdk.service.sql import StatementResponse, StatementState
from deltalake import DeltaTable, QueryBuilder

from harness import eventually

# It would take days, in little memory.
ENDLESS = "SELECT max(id % 1000) FROM range(1000000000000000)"
UNFINISHED = (StatementState.PENDING, StatementState.RUNNING)


class Sql:
    """`sql("SELECT 1")` gives the rows, and fails the test if the statement fails."""

    def __init__(self, w, **settings):
        self.w = w
        name = f"test-{len(list(w.warehouses.list()))}"
        self.warehouse_id = w.warehouses.create(name=name, cluster_size="Small", **settings).id

    def __call__(self, statement, **options):
        return self.succeed(statement, **options).result.data_array or []

    def records(self, statement, **options):
        """The rows, each as a dict by column name."""
        response = self.succeed(statement, **options)
        names = [column.name for column in response.manifest.schema.columns]
        return [dict(zip(names, row, strict=True)) for row in response.result.data_array or []]

    def column(self, statement, name, **options):
        return [record[name] for record in self.records(statement, **options)]

    def types(self, statement):
        columns = self.succeed(statement).manifest.schema.columns
        return {column.name: column.type_text for column in columns}

    def execute(self, statement, **options):
        options.setdefault("wait_timeout", "50s")
        return self.w.statement_execution.execute_statement(statement, self.warehouse_id, **options)

    def succeed(self, statement, **options):
        response = self.execute(statement, **options)
        assert response.status.state == StatementState.SUCCEEDED, response.status
        return response

    def error(self, statement, **options):
        """The message of a statement that must fail."""
        response = self.execute(statement, **options)
        assert response.status.state == StatementState.FAILED, response
        return response.status.error.message

    def counts(self, statement):
        """The one row that a write answers with, by column."""
        response = self.succeed(statement)
        [row] = response.result.data_array
        columns = response.manifest.schema.columns
        return {column.name: int(count) for column, count in zip(columns, row, strict=True)}

    def text(self, rows):
        """The sorted rows of a table or a query, as in `1 a, 2 None`."""
        rows = self(f"SELECT * FROM ({rows}) ORDER BY ALL NULLS LAST")
        return ", ".join(" ".join(map(str, row)) for row in rows)

    def start(self, statement):
        """The id of a statement that has been left running."""
        statement_id = self.execute(statement, wait_timeout="0s").statement_id
        self.poll(statement_id, unless=[StatementState.PENDING])
        return statement_id

    def poll(self, statement_id, unless=UNFINISHED):
        def answer():
            response = self.w.statement_execution.get_statement(statement_id)
            return None if response.status.state in unless else response

        return eventually(answer)

    def folder(self, table):
        """The folder of a table of `main.default`."""
        return folder_of(self.w.tables.get(f"main.default.{table}"))


class Session(Sql):
    """Runs statements in one session, which the SDK's typed calls cannot name."""

    def __init__(self, w):
        super().__init__(w)
        self.ids = {"warehouse_id": self.warehouse_id}
        self.ids |= w.api_client.do("POST", "/api/2.0/sql/sessions", body=self.ids)

    def execute(self, statement, **options):
        body = {"statement": statement, "wait_timeout": "50s"} | self.ids | options
        response = self.w.api_client.do("POST", "/api/2.0/sql/statements", body=body)
        return StatementResponse.from_dict(response)


def log_entry(folder, version):
    return folder / "_delta_log" / f"{version:020}.json"


def actions(folder, version, kind):
    lines = map(json.loads, log_entry(folder, version).read_text("utf-8").splitlines())
    return [line[kind] for line in lines if kind in line]


def read_with_deltalake(folder, version=None):
    """The rows as dicts, by the reader that knows column mapping and deletion vectors."""
    query = QueryBuilder().register("t", DeltaTable(folder, version=version))
    return pa.table(query.execute("SELECT * FROM t").read_all()).to_pylist()


def files_under(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def folder_of(table_info):
    return Path(table_info.storage_location.removeprefix("file://"))
