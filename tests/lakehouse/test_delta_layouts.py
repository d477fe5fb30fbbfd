"""Partitions, column mapping, deletion vectors and checkpoints, whoever wrote them."""

import json
import shutil
import tarfile
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from warehouse_client import actions, log_entry, read_with_deltalake

from harness import eventually

MAPPED = ["mapped_by_name", "mapped_by_id"]
CHECKPOINTED = ["checkpoint_classic", "checkpoint_v2_json", "checkpoint_v2_parquet"]
MOMENT = datetime(2024, 1, 2, 3, 4, 5, 678901)

# A type, a literal, and the value in Python.
PARTITIONS = [
    ("BOOLEAN", "false", False),
    ("TINYINT", "-128", -128),
    ("BIGINT", "9223372036854775807", 2**63 - 1),
    ("FLOAT", "1.5", 1.5),
    ("DOUBLE", "1e20", 1e20),
    ("DECIMAL(10,2)", "12.50", Decimal("12.50")),
    ("STRING", "'../a b=%2F+é:*?[\\''", "../a b=%2F+é:*?['"),
    ("STRING", "'NULL'", "NULL"),
    ("DATE", "DATE '2024-02-29'", date(2024, 2, 29)),
    ("TIMESTAMP", f"TIMESTAMP '{MOMENT}'", MOMENT.replace(tzinfo=UTC)),
    ("TIMESTAMP_NTZ", f"TIMESTAMP_NTZ '{MOMENT}'", MOMENT),
]


class SparkTable:
    """One of the tables that `fixtures/record.py` made. It prints as its name in SQL."""

    def __init__(self, volume, name):
        with tarfile.open(Path(__file__).with_name("fixtures") / "spark_tables.tar.xz") as archive:
            archive.extractall(volume.folder, filter="data")
        self.folder = volume.folder / name
        self.name = f"delta.`{volume}/{name}`"
        self.answers = json.loads((self.folder / "_answers.json").read_text("utf-8"))
        self.rows = self.answers["versions"][-1]

    def __str__(self):
        return self.name


def as_json(sql, source):
    return sorted(row for [row] in sql(f"SELECT to_json(struct(*)) FROM {source}"))


def rewrite_entry(folder, version, edit):
    entry = log_entry(folder, version)
    lines = [json.loads(line) for line in entry.read_text("utf-8").splitlines()]
    for line in lines:
        if "add" in line:
            edit(line["add"])
    entry.write_text("\n".join(map(json.dumps, lines)))


@pytest.mark.parametrize("name", ["vectors", "partitions", *MAPPED, *CHECKPOINTED])
def test_every_version_reads_as_spark_read_it(sql, volume, name):
    table = SparkTable(volume, name)
    for version, rows in enumerate(table.answers["versions"]):
        assert as_json(sql, f"{table} VERSION AS OF {version}") == rows


@pytest.mark.parametrize("name", ["vectors", "partitions", *MAPPED, *CHECKPOINTED])
def test_what_spark_wrote_can_be_added_to_compacted_and_cloned(sql, volume, name):
    table = SparkTable(volume, name)
    sql(f"CREATE TABLE copy DEEP CLONE {table}")
    sql(f"INSERT INTO {table} SELECT * FROM copy")
    sql(f"OPTIMIZE {table}")
    assert as_json(sql, table) == sorted(table.rows * 2)
    assert len(read_with_deltalake(table.folder)) == 2 * len(table.rows)
    assert len(read_with_deltalake(sql.folder("copy"))) == len(table.rows)


@pytest.mark.parametrize("name", CHECKPOINTED)
def test_a_cleaned_up_log_starts_at_its_checkpoint(sql, volume, name):
    table = SparkTable(volume, name)
    for version in (0, 1):
        log_entry(table.folder, version).unlink()
    assert as_json(sql, table) == table.rows
    assert "[2, 3]" in sql.error(f"SELECT * FROM {table} VERSION AS OF 1")


def test_a_checkpoint_may_have_columns_that_we_do_not_need(sql, volume):
    table = SparkTable(volume, "checkpoint_classic")
    [checkpoint] = table.folder.glob("_delta_log/*.checkpoint.parquet")
    rows = pq.read_table(checkpoint)
    info = pa.nulls(len(rows), pa.struct({"timestamp": pa.timestamp("us", "UTC")}))
    pq.write_table(rows.append_column("commitInfo", info), checkpoint)
    log_entry(table.folder, 0).unlink()
    assert as_json(sql, table) == table.rows


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "lz4", "brotli"])
def test_a_checkpoint_in_any_codec(sql, volume, codec):
    table = SparkTable(volume, "checkpoint_classic")
    [checkpoint] = table.folder.glob("_delta_log/*.checkpoint.parquet")
    pq.write_table(pq.read_table(checkpoint), checkpoint, compression=codec)
    log_entry(table.folder, 0).unlink()
    assert as_json(sql, table) == table.rows


def test_a_checkpoint_in_parts_counts_only_when_whole(sql, volume):
    table = SparkTable(volume, "checkpoint_classic")
    [whole] = table.folder.glob("_delta_log/*.checkpoint.parquet")
    rows = pq.read_table(whole)
    whole.unlink()
    first, second = (whole.with_suffix(f".{part:010}.{2:010}.parquet") for part in (1, 2))
    pq.write_table(rows[:3], first)
    assert as_json(sql, f"{table}@v2") == table.answers["versions"][2]
    pq.write_table(rows[3:], second)
    log_entry(table.folder, 0).unlink()
    assert as_json(sql, f"{table}@v2") == table.answers["versions"][2]


def test_the_changes_of_deletion_vectors_are_sparks(sql, volume):
    table = SparkTable(volume, "vectors")
    changes = f"(SELECT * EXCEPT (_commit_timestamp) FROM table_changes('{table}', 0))"
    assert as_json(sql, changes) == table.answers["changes"]


def test_a_rewrite_brings_no_deleted_row_back(sql, volume):
    table = SparkTable(volume, "vectors")
    assert sql(f"DELETE FROM {table} WHERE id <= 2") == [["2"]]
    assert sql(f"UPDATE {table} SET v = 'ours' WHERE id BETWEEN 3 AND 5") == [["1"]]
    assert sorted(row["id"] for row in read_with_deltalake(table.folder)) == [5, 6, 7, 8, 9, 10, 11]
    assert sql(f"SELECT id, _change_type FROM table_changes('{table}', 6) ORDER BY ALL") == [
        ["1", "delete"],
        ["2", "delete"],
        ["5", "update_postimage"],
        ["5", "update_preimage"],
    ]


def test_a_deleted_row_cannot_fail_a_query(sql, volume):
    table = SparkTable(volume, "vectors")
    assert sql(f"SELECT count(*) FROM {table} WHERE 1 / id > 0") == [[str(len(table.rows))]]


def test_a_clone_holds_its_deletion_vectors_inline(sql, volume):
    table = SparkTable(volume, "vectors")
    sql(f"CREATE TABLE t SHALLOW CLONE {table}")
    shutil.rmtree(table.folder)
    assert {add["deletionVector"]["storageType"] for add in actions(sql.folder("t"), 0, "add")} == {
        "i"
    }
    assert as_json(sql, "t") == table.rows


def test_vacuum_keeps_the_deletion_vectors_in_use(sql, volume):
    table = SparkTable(volume, "vectors")
    sql(f"ALTER TABLE {table} SET TBLPROPERTIES (delta.deletedFileRetentionDuration = '0 hours')")
    sql(f"VACUUM {table}")
    assert len(list(table.folder.glob("deletion_vector_*"))) == 1
    assert as_json(sql, table) == table.rows


def test_a_damaged_or_missing_deletion_vector_is_named(sql, volume):
    table = SparkTable(volume, "vectors")
    vectors = list(table.folder.glob("deletion_vector_*"))
    for file in vectors:
        file.write_bytes(file.read_bytes()[:-6] + b"damage")
    assert "deletion_vector_" in sql.error(f"SELECT * FROM {table}")
    for file in vectors:
        file.unlink()
    assert "deletion_vector_" in sql.error(f"SELECT * FROM {table}")


def test_mapping_by_id_ignores_the_names_in_a_file(sql):
    sql("CREATE TABLE t (a INT, b INT) TBLPROPERTIES (delta.columnMapping.mode = 'id')")
    sql("INSERT INTO t VALUES (1, 2)")
    [file] = sql.folder("t").glob("*.parquet")
    rows = pq.read_table(file)
    first, second = rows.schema
    swapped = pa.schema([first.with_name(second.name), second.with_name(first.name)])
    pq.write_table(pa.table(rows.columns, schema=swapped), file)
    assert sql("SELECT a, b FROM t WHERE a = 1") == [["1", "2"]]


@pytest.mark.parametrize(
    ("column", "change", "expected"),
    [
        ("STRUCT<x: INT>", "s", '{"y":null}'),
        ("ARRAY<STRUCT<x: INT>>", "s.element", '[{"y":null}]'),
    ],
)
def test_a_struct_whose_fields_were_all_replaced(sql, column, change, expected):
    sql(f"CREATE TABLE t (s {column}) TBLPROPERTIES (delta.columnMapping.mode = 'name')")
    sql(f"INSERT INTO t SELECT {'array(struct(1))' if 'ARRAY' in column else 'struct(1)'}")
    sql(f"ALTER TABLE t ADD COLUMN {change}.y INT")
    sql(f"ALTER TABLE t DROP COLUMN {change}.x")
    assert sql("SELECT s FROM t") == [[expected]]


@pytest.mark.parametrize(("ty", "literal", "value"), PARTITIONS)
def test_partition_values_go_both_ways(sql, ty, literal, value):
    sql(f"CREATE TABLE t (p {ty}, n INT) PARTITIONED BY (p)")
    sql(f"INSERT INTO t SELECT {literal}, 1 UNION ALL SELECT NULL, 2")
    theirs = DeltaTable(sql.folder("t")).to_pyarrow_dataset().to_table().sort_by("n")
    assert theirs["p"].to_pylist() == [value, None]
    write_deltalake(sql.folder("t"), theirs, mode="append")
    assert sql(f"SELECT n FROM t WHERE p = {literal}") == [["1"], ["1"]]
    assert sql("SELECT n FROM t WHERE p IS NULL") == [["2"], ["2"]]
    sql("INSERT OVERWRITE t VALUES (NULL, 3)")
    assert read_with_deltalake(sql.folder("t")) == [{"p": None, "n": 3}]


def test_an_empty_partition_value_is_null(sql):
    sql("CREATE TABLE t (id INT, p STRING, q STRING NOT NULL) PARTITIONED BY (p, q)")
    sql("INSERT INTO t VALUES (1, '', 'q')")
    assert "NOT_NULL" in sql.error("INSERT INTO t VALUES (2, 'p', 'q'), (3, 'p', '')")
    assert sql("SELECT * FROM t") == [["1", None, "q"]]
    assert len(list(sql.folder("t").rglob("*.parquet"))) == 1


def test_many_partitions_and_long_values(sql):
    sql("""CREATE TABLE t PARTITIONED BY (b, a) AS
           SELECT id % 150 AS a, id AS part, repeat('é', 200) AS b FROM range(30000)""")
    assert sql("SELECT count(DISTINCT a), count_if(a = part % 150), max(length(b)) FROM t") == [
        ["150", "30000", "200"]
    ]


def test_nested_columns_that_deltalake_evolved(sql, volume):
    first = [{"id": 1, "s": {"a": 1}, "l": [{"a": 1}]}]
    second = [{"id": 2, "s": {"b": "x", "a": 2}, "l": [{"b": "y", "a": 3}], "file_index": 7}]
    write_deltalake(volume.folder / "t", pa.Table.from_pylist(first))
    write_deltalake(
        volume.folder / "t", pa.Table.from_pylist(second), mode="append", schema_mode="merge"
    )
    assert sql(
        f"SELECT s.a, s.b, l[0].a, l[0].b, file_index FROM delta.`{volume}/t` ORDER BY id"
    ) == [
        ["1", None, "1", None, None],
        ["2", "x", "3", "y", "7"],
    ]


@pytest.mark.parametrize(
    "condition",
    [
        "p = 2",
        "upper(p) IN ('2', '3')",
        "id > 1",
        "2 <= id AND s <> ''",
        "id = 2 OR s > 'x'",
        "d > DATE '2024-01-01'",
    ],
)
def test_files_that_cannot_match_are_not_opened(sql, condition):
    sql("CREATE TABLE t (id INT, s STRING, d DATE, p INT) PARTITIONED BY (p)")
    sql("INSERT INTO t VALUES (1, 'a', '2024-01-01', 1), (2, 'b', '2024-01-02', 2)")
    [file] = sql.folder("t").glob("p=1/*")
    file.write_bytes(b"not parquet")
    assert sql(f"SELECT id FROM t WHERE {condition}") == [["2"]]


def test_skipping_agrees_with_reading_everything(sql):
    sql(
        """CREATE TABLE t PARTITIONED BY (p) AS
           SELECT nullif(id, 4) AS id, nullif(id DIV 3, 2) AS p FROM range(12)"""
    )
    conditions = [f"id {op} {n}" for op in ("=", "<", "<=", ">", ">=", "<>") for n in (2, 3)]
    for condition in [*conditions, "NOT id > 3", "p IS NULL OR id < 1", "id <=> NULL", "id > p"]:
        expected = sql(f"SELECT count_if({condition}) FROM t")
        assert sql(f"SELECT count(*) FROM t WHERE {condition}") == expected, condition
    outer = "SELECT count(*) FROM range(12) r LEFT JOIN t ON r.id = t.id WHERE t.p IS NULL"
    assert sql(outer) == [["4"]]


def test_an_absolute_path_is_followed_only_inside_storage(sql, tmp_path):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    folder = sql.folder("t")
    [file] = folder.glob("*.parquet")
    moved = file.rename(folder / "a b%.parquet")
    rewrite_entry(folder, 0, lambda add: add.update(path=moved.as_uri()))
    assert sql("SELECT * FROM t") == [["1"]]
    outside = Path(shutil.copy(moved, tmp_path))
    rewrite_entry(folder, 0, lambda add: add.update(path=outside.as_uri()))
    assert "outside the workspace's storage" in sql.error("SELECT * FROM t")


def test_our_checkpoints_stand_in_for_the_log(sql):
    sql("""CREATE TABLE t (id INT, p STRING) PARTITIONED BY (p) COMMENT 'kept'
           TBLPROPERTIES (delta.checkpointInterval = 3, delta.enableDeletionVectors = true)""")
    sql("INSERT INTO t VALUES (0, 'gone')")
    sql("INSERT OVERWRITE t VALUES (1, 'a b')")
    sql("INSERT INTO t VALUES (2, NULL)")
    folder = sql.folder("t")
    eventually((folder / "_delta_log" / "_last_checkpoint").exists)
    for version in range(3):
        log_entry(folder, version).unlink()
    sql("INSERT INTO t VALUES (3, 'c')")
    assert sql("SELECT * FROM t VERSION AS OF 3 ORDER BY id") == [["1", "a b"], ["2", None]]
    assert sorted(row["id"] for row in read_with_deltalake(folder)) == [1, 2, 3]
    assert DeltaTable(folder).metadata().description == "kept"
    [checkpoint] = folder.glob("_delta_log/*.checkpoint.parquet")
    assert len(pq.read_table(checkpoint)["remove"].drop_null()) == 1
    checkpoint.write_bytes(b"not parquet")
    assert checkpoint.name in sql.error("SELECT * FROM t VERSION AS OF 3")


@pytest.mark.parametrize(
    ("definition", "versions", "feature"),
    [
        ("(id INT)", (1, 2), "appendOnly"),
        ("(id INT) TBLPROPERTIES (delta.enableChangeDataFeed = true)", (1, 4), "changeDataFeed"),
        ("(id INT, n INT GENERATED ALWAYS AS (id + 1))", (1, 4), "generatedColumns"),
        ("(id INT) TBLPROPERTIES (delta.columnMapping.mode = 'name')", (2, 5), "columnMapping"),
        ("(id BIGINT GENERATED ALWAYS AS IDENTITY)", (1, 6), "identityColumns"),
        ("(id INT) CLUSTER BY (id)", (1, 7), "clustering"),
        ("(id ARRAY<TIMESTAMP_NTZ>)", (3, 7), "timestampNtz"),
        ("(id INT) TBLPROPERTIES (delta.enableDeletionVectors = true)", (3, 7), "deletionVectors"),
    ],
)
def test_the_protocol_follows_the_definition(sql, definition, versions, feature):
    sql(f"CREATE TABLE t {definition}")
    protocol = DeltaTable(sql.folder("t")).protocol()
    assert (protocol.min_reader_version, protocol.min_writer_version) == versions
    assert feature in json.loads(sql.column("DESCRIBE DETAIL t", "tableFeatures")[0])
