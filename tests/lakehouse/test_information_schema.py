"""`information_schema`, in each catalog and in `system`."""

import pytest
from databricks.sdk import errors
from databricks.sdk.service.catalog import CatalogType
from warehouse_client import log_entry

from harness import eventually

OURS = "WHERE table_schema <> 'information_schema'"


def test_it_is_listed_where_databricks_lists_it(sql, w):
    assert [schema.name for schema in w.schemas.list("system")] == ["information_schema"]
    assert w.catalogs.get("system").catalog_type == CatalogType.SYSTEM_CATALOG
    names = [table.name for table in w.tables.list("main", "information_schema", max_results=5)]
    assert names == sorted(names) == sql.column("SHOW TABLES IN information_schema", "tableName")
    assert names == sql.column("SELECT * FROM information_schema.tables ORDER BY 3", "table_name")
    assert sql("DESCRIBE information_schema.catalog_tags")[0] == ["catalog_name", "string", None]
    assert sql("SELECT catalog_name FROM catalogs", schema="information_schema") == [["main"]]


def test_every_view_can_be_read_with_something_in_it(sql, volume):
    sql("CREATE TABLE p (id INT NOT NULL PRIMARY KEY)")
    sql("CREATE TABLE t (a INT REFERENCES p)")
    sql("CREATE FUNCTION f(x INT) RETURNS TABLE (a INT) RETURN SELECT x")
    for target in ["CATALOG main", "SCHEMA default", "TABLE t", "TABLE t ALTER COLUMN a"]:
        sql(f"ALTER {target} SET TAGS ('k' = 'v')")
    sql("GRANT ALL PRIVILEGES ON CATALOG main TO `account users`")
    views = sql.column("SHOW TABLES IN information_schema", "tableName")
    empty = [view for view in views if not sql(f"SELECT * FROM information_schema.{view}")]
    assert empty == ["check_constraints", "column_masks", "row_filters", "volume_tags"]
    tags = sql("SELECT * FROM system.information_schema.column_tags")
    assert tags == [["main", "default", "t", "a", "k", "v"]]


def test_a_catalog_sees_itself_and_system_sees_all(sql):
    sql("CREATE CATALOG shop COMMENT 'mine'")
    for catalog in ["main", "shop", "hive_metastore"]:
        sql(f"CREATE TABLE {catalog}.default.t (a INT)")
    query = f"SELECT table_catalog FROM {{}}.Information_Schema.Tables {OURS} ORDER BY 1"
    assert sql(query.format("shop")) == [["shop"]]
    assert sql(query.format("system")) == [["main"], ["shop"]]
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in sql.error(query.format("hive_metastore"))
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in sql.error(query.format("nope"))
    assert sql("SELECT comment FROM shop.information_schema.catalogs") == [["mine"]]
    assert sql("TABLE system.information_schema.information_schema_catalog_name") == [["system"]]


def test_tables_views_and_columns(sql):
    sql(
        "CREATE TABLE t (id BIGINT NOT NULL COMMENT 'key', d DECIMAL(10,2), s ARRAY<INT>, p DATE)"
        " PARTITIONED BY (p) COMMENT 'about'"
    )
    sql("CREATE VIEW v AS SELECT id FROM t")
    assert sql(
        "SELECT table_name, table_type, data_source_format, comment, table_owner = current_user(),"
        " last_altered BETWEEN now() - INTERVAL 1 HOUR AND now()"
        f" FROM information_schema.tables {OURS} ORDER BY 1"
    ) == [
        ["t", "MANAGED", "DELTA", "about", "true", "true"],
        ["v", "VIEW", "UNKNOWN_DATA_SOURCE_FORMAT", None, "true", "true"],
    ]
    assert sql(f"SELECT view_definition FROM information_schema.views {OURS}") == [
        ["SELECT id FROM t"]
    ]
    assert sql(
        "SELECT ordinal_position, column_name, is_nullable, data_type, full_data_type,"
        " numeric_scale, partition_index, c.comment"
        " FROM information_schema.columns c JOIN information_schema.tables"
        " USING (table_catalog, table_schema, table_name) WHERE table_type = 'MANAGED' ORDER BY 1"
    ) == [
        ["0", "id", "NO", "LONG", "bigint", "0", None, "key"],
        ["1", "d", "YES", "DECIMAL", "decimal(10,2)", "2", None, None],
        ["2", "s", "YES", "ARRAY", "array<int>", None, None, None],
        ["3", "p", "YES", "DATE", "date", None, "0", None],
    ]


def test_a_foreign_key_leads_to_its_primary_key(sql):
    sql("CREATE TABLE p (a INT NOT NULL, b INT NOT NULL, CONSTRAINT pk PRIMARY KEY (a, b))")
    sql("CREATE TABLE t (x INT, y INT, CONSTRAINT fk FOREIGN KEY (x, y) REFERENCES p)")
    here = {"schema": "information_schema"}
    kinds = "SELECT constraint_name, table_name, constraint_type FROM table_constraints ORDER BY 1"
    assert sql(kinds, **here) == [["fk", "t", "FOREIGN KEY"], ["pk", "p", "PRIMARY KEY"]]
    assert sql(
        "SELECT f.ordinal_position, f.column_name, p.table_name, p.column_name"
        " FROM key_column_usage f JOIN referential_constraints r USING (constraint_name)"
        " JOIN key_column_usage p ON p.constraint_name = r.unique_constraint_name"
        " AND p.ordinal_position = f.position_in_unique_constraint ORDER BY 1",
        **here,
    ) == [["1", "x", "p", "a"], ["2", "y", "p", "b"]]
    used = (
        "SELECT table_name, column_name FROM constraint_column_usage WHERE constraint_name = 'fk'"
    )
    assert sql(f"{used} ORDER BY 2", **here) == [["p", "a"], ["p", "b"]]


def test_routines_and_volumes(sql, volume):
    sql("CREATE FUNCTION f(x INT, y STRING DEFAULT 'a') RETURNS BIGINT RETURN x + 1")
    assert sql(
        "SELECT routine_name, r.full_data_type, routine_definition, parameter_name,"
        " parameter_default FROM information_schema.routines r JOIN information_schema.parameters"
        " USING (specific_name) ORDER BY ordinal_position"
    ) == [["f", "bigint", "x + 1", "x", None], ["f", "bigint", "x + 1", "y", "'a'"]]
    volumes = sql("SELECT volume_name, volume_type FROM information_schema.volumes")
    assert volumes == [["landing", "MANAGED"]]


def test_a_damaged_log_hides_no_other_table(sql):
    sql("CREATE TABLE good (a INT)")
    sql("CREATE TABLE bad (b INT)")
    log_entry(sql.folder("bad"), 1).write_text("{ not json", "utf-8")
    assert sql(f"SELECT table_name FROM information_schema.tables {OURS} ORDER BY 1") == [
        ["bad"],
        ["good"],
    ]
    assert sql(f"SELECT column_name FROM information_schema.columns {OURS}") == [["a"]]
    assert sql.column("SHOW TABLES", "tableName") == ["bad", "good"]
    assert "00000000000000000001.json" in sql.error("DESCRIBE bad")


def test_it_is_read_only(sql, w):
    for statement in [
        "CREATE TABLE information_schema.t (a INT)",
        "CREATE OR REPLACE VIEW information_schema.tables AS SELECT 1 AS a",
        "CREATE FUNCTION information_schema.f() RETURN 1",
        "DROP VIEW information_schema.tables",
        "DROP SCHEMA information_schema CASCADE",
        "COMMENT ON SCHEMA information_schema IS 'mine'",
        "CREATE SCHEMA system.s",
        "DROP CATALOG system CASCADE",
    ]:
        assert "[INSUFFICIENT_PERMISSIONS]" in sql.error(statement), statement
    assert "EXPECT_TABLE_NOT_VIEW" in sql.error(
        "INSERT INTO information_schema.catalog_tags VALUES (1, 2, 3)"
    )
    with pytest.raises(errors.PermissionDenied):
        w.catalogs.update("system", new_name="mine")


def test_what_is_absent_is_refused_by_name(sql):
    for name in [
        "information_schema.connection_privileges",
        "information_schema.shares",
        "system.billing",
    ]:
        table = f"{name}.usage" if name.startswith("system") else name
        message = sql.error(f"SELECT * FROM {table}")
        assert "[NOT_IMPLEMENTED]" in message
        assert name in message
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in sql.error("SELECT * FROM information_schema.nope")


def test_a_write_counts_as_an_alteration(sql):
    query = "SELECT unix_millis(last_altered) FROM information_schema.tables WHERE table_name = 'w'"
    sql("CREATE TABLE w (a INT)")
    created = int(sql(query)[0][0])
    # A file's time is coarser than the clock.
    eventually(lambda: sql("INSERT INTO w VALUES (1)") and int(sql(query)[0][0]) > created)
