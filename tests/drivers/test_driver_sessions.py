"""Sessions through Thrift: their state, their paths, and every way in which they end."""

import threading

import pytest
from databricks.sdk.service.compute import State
from databricks.sdk.service.sql import QueryStatus
from databricks.sql.backend.types import CommandState
from databricks.sql.exc import DatabaseError, RequestError, ServerOperationError
from databricks.sql.thrift_api.TCLIService import ttypes
from driver_client import ENDLESS, Thrift, Warehouse, run

from harness import eventually

INVALID_HANDLE = ttypes.TStatusCode.INVALID_HANDLE_STATUS
ON_DISK = "SELECT repeat('a', 1000) FROM range(3000)"


def test_each_session_has_its_own_state(warehouse, cursor):
    cursor.execute("CREATE CATALOG c")
    options = {"catalog": "c", "schema": "later", "session_configuration": {"timezone": "+02:00"}}
    with warehouse.connect(**options) as connection, connection.cursor() as other:
        other.execute("CREATE SCHEMA later")
        other.execute("DECLARE v = 7")
        other.execute("CREATE TEMPORARY VIEW t AS SELECT 1 a")
        where = "SELECT current_catalog(), current_schema(), current_timezone()"
        assert run(other, f"{where}, v, a FROM t") == [("c", "later", "+02:00", 7, 1)]
        assert run(cursor, where) == [("main", "default", "UTC")]
        for statement in ("SELECT v", "TABLE t"):
            with pytest.raises(ServerOperationError, match=r"UNRESOLVED|NOT_FOUND"):
                cursor.execute(statement)
        assert warehouse.session_count() == 2
    assert warehouse.session_count() == 1


def test_a_bad_setting_opens_no_session(warehouse):
    with pytest.raises(DatabaseError, match="CONFIG_NOT_AVAILABLE"):
        warehouse.connect(session_configuration={"nope": "1"})
    assert warehouse.session_count() == 0


def test_statements_are_in_the_history_with_their_tags(warehouse):
    with warehouse.connect(query_tags={"team": "a"}) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT 1", query_tags={"job": "x:y"})
        (query,) = warehouse.history()
        assert (query.query_id, query.status) == (cursor.query_id, QueryStatus.FINISHED)
    assert {tag.key: tag.value for tag in query.query_tags} == {"team": "a", "job": "x:y"}


def test_a_statement_can_run_in_the_background(cursor):
    cursor.execute_async("SELECT count(*) FROM range(1000)")
    eventually(lambda: not cursor.is_query_pending())
    cursor.get_async_execution_result()
    assert cursor.fetchone()[0] == 1000

    cursor.execute_async(ENDLESS)
    assert cursor.is_query_pending()
    cursor.cancel()
    assert cursor.get_query_state() == CommandState.CANCELLED


def test_another_thread_can_cancel(warehouse, cursor):
    def cancel():
        eventually(lambda: cursor.active_command_id)
        cursor.cancel()

    canceller = threading.Thread(target=cancel)
    canceller.start()
    with pytest.raises(DatabaseError, match="OPERATION_CANCELED"):
        cursor.execute(ENDLESS)
    canceller.join()
    assert warehouse.history()[0].status == QueryStatus.CANCELED
    assert run(cursor, "SELECT 1") == [(1,)]


def test_a_query_timeout_fails_the_statement(thrift):
    status = thrift.call("ExecuteStatement", statement=ENDLESS, queryTimeout=1).status
    assert "QUERY_EXECUTION_TIMEOUT_EXCEEDED" in status.errorMessage


def result_files(server):
    return list(server.folder.glob("**/scratch/*/0"))


def test_closing_frees_results_and_spoils_handles(server, warehouse, thrift):
    first, second = thrift.execute(ON_DISK), thrift.execute(ON_DISK)
    running = thrift.execute(ENDLESS, runAsync=True)
    assert len(result_files(server)) == 2
    thrift.on(first, "CloseOperation")
    assert len(result_files(server)) == 1
    assert thrift.on(first, "FetchResults", maxRows=1).status.statusCode == INVALID_HANDLE
    assert thrift.on(first, "GetOperationStatus").status.statusCode == INVALID_HANDLE

    assert thrift.call("CloseSession").status.statusCode == 0
    assert result_files(server) == []
    assert warehouse.history()[0].status == QueryStatus.CANCELED
    for method in ("GetOperationStatus", "GetResultSetMetadata", "CancelOperation"):
        for operation in (second, running):
            assert thrift.on(operation, method).status.statusCode == INVALID_HANDLE
    for method in ("CloseSession", "GetCatalogs"):
        assert thrift.call(method).status.statusCode == INVALID_HANDLE


def test_a_client_that_vanishes_leaks_nothing(start_server):
    server = start_server("--session-timeout", "3")
    warehouse = Warehouse(server)
    busy, vanished = Thrift(warehouse), Thrift(warehouse)

    def keep_busy():
        assert busy.call("GetInfo", infoType=17).status.statusCode == 0

    stored = vanished.execute(ON_DISK, runAsync=True)
    eventually(lambda: keep_busy() or vanished.on(stored, "GetOperationStatus").operationState == 2)
    assert len(result_files(server)) == 1
    vanished.execute(ENDLESS, runAsync=True)
    eventually(lambda: keep_busy() or not result_files(server))
    assert warehouse.session_count() == 1
    eventually(lambda: warehouse.history()[0].status == QueryStatus.CANCELED)
    assert vanished.call("GetCatalogs").status.statusCode == INVALID_HANDLE


def test_stopping_the_warehouse_ends_its_sessions(warehouse, cursor):
    warehouse.w.warehouses.stop(warehouse.id)
    with pytest.raises(DatabaseError, match="Invalid SessionHandle"):
        cursor.execute("SELECT 1")
    with warehouse.connect() as connection:
        assert run(connection.cursor(), "SELECT 1") == [(1,)]


def test_every_path_of_a_warehouse(warehouse):
    advertised = warehouse.w.warehouses.get(warehouse.id).odbc_params.path
    for path in (f"{advertised}?o=1", f"/sql/1.0/endpoints/{warehouse.id}", f"/x:443{advertised}"):
        with warehouse.connect(path) as connection:
            assert run(connection.cursor(), "SELECT 1") == [(1,)]
    for path in ("/sql/1.0/warehouses/nope", "/sql/protocolv1/o/1/nope"):
        with pytest.raises(RequestError, match="nope"):
            warehouse.connect(path)


def test_a_cluster_serves_sql_and_starts_for_it(warehouse):
    clusters = warehouse.w.clusters
    version, conf = clusters.select_spark_version(), {"spark.sql.session.timeZone": "+01:00"}
    node = clusters.select_node_type()
    cluster = clusters.create(version, node_type_id=node, num_workers=1, spark_conf=conf).cluster_id
    clusters.delete(cluster)
    with warehouse.connect(f"/sql/protocolv1/o/1/{cluster}") as connection:
        cursor, key = connection.cursor(), "spark.databricks.clusterUsageTags.sparkVersion"
        assert clusters.get(cluster).state == State.RUNNING
        assert run(cursor, f"SET {key}") == [(key, version)]
        assert run(cursor, "SELECT current_timezone()") == [("+01:00",)]
        with pytest.raises(ServerOperationError, match="NOT_IMPLEMENTED"):
            cursor.execute("SET spark.sql.caseSensitive = true")
        clusters.restart(cluster)
        with pytest.raises(DatabaseError, match="Invalid SessionHandle"):
            cursor.execute("SELECT 1")


def test_a_driver_acts_as_its_token_s_owner(start_server):
    warehouse = Warehouse(start_server("--enforce-grants"))
    robot = warehouse.w.service_principals.create(display_name="robot").application_id
    token = warehouse.w.token_management.create_obo_token(robot).token_value
    admin = Thrift(warehouse)
    for made in ("CATALOG c", "TABLE c.default.t AS SELECT 1 a", "VOLUME c.default.v"):
        operation = admin.execute(f"CREATE {made}")
    with warehouse.connect(token=token) as connection, connection.cursor() as cursor:
        assert run(cursor, "SELECT current_user()") == [(robot,)]
        assert cursor.tables("c", "default").fetchall() == []
        admin.execute(f"GRANT USE CATALOG, USE SCHEMA, READ VOLUME ON CATALOG c TO `{robot}`")
        for statement in ("TABLE c.default.t", "REMOVE '/Volumes/c/default/v/a'"):
            with pytest.raises(ServerOperationError, match="INSUFFICIENT_PERMISSIONS"):
                cursor.execute(statement)

    admin.transport.setCustomHeaders({"Authorization": f"Bearer {token}"})
    assert admin.call("GetCatalogs").status.statusCode == INVALID_HANDLE
    assert admin.on(operation, "FetchResults", maxRows=1).status.statusCode == INVALID_HANDLE
