"""The objects and Databricks SQL that the benchmark, the stress checks and the floors share."""

from uuid import uuid4

from client import FILES, UC, WAREHOUSES, Client, expect

CREATE_SMALL = "CREATE TABLE c.s.t (id BIGINT, name STRING)"
INSERT_THREE = "INSERT INTO c.s.t VALUES (1, 'one'), (2, 'two'), (3, 'three')"
SELECT_SMALL = "SELECT id, name FROM c.s.t ORDER BY id"
THREE_ROWS = [["1", "one"], ["2", "two"], ["3", "three"]]
AGGREGATE = (
    "SELECT bucket, count(*), sum(id), max(name) FROM c.s.big GROUP BY bucket ORDER BY bucket"
)
SELECT_BIG = "SELECT id, bucket, name FROM c.s.big"


def insert_one(key: int, table: str = "t") -> str:
    return f"INSERT INTO c.s.{table} VALUES ({key}, 'row')"


def create_big(rows: int) -> str:
    return (
        "CREATE TABLE c.s.big AS SELECT id, id % 10 AS bucket, "
        "concat('name-', CAST(id % 1000 AS STRING)) AS name "
        f"FROM range({rows}) AS r(id)"
    )


def aggregate_answer(rows: int) -> list[list[str]]:
    """What AGGREGATE returns when `rows` is a multiple of 1,000."""
    return [
        [str(b), str(rows // 10), str(sum(range(b, rows, 10))), f"name-{990 + b}"]
        for b in range(10)
    ]


def reset(api: Client) -> None:
    api.call("POST", "/_minilake/reset")


def warehouse(api: Client) -> None:
    api.warehouse = api.call("POST", WAREHOUSES, {"name": "w", "cluster_size": "2X-Small"}).json()[
        "id"
    ]


def namespace(api: Client) -> None:
    """Catalog c, schema c.s and a warehouse."""
    api.call("POST", f"{UC}/catalogs", {"name": "c"})
    api.call("POST", f"{UC}/schemas", {"name": "s", "catalog_name": "c"})
    warehouse(api)


def empty_table(api: Client) -> None:
    namespace(api)
    api.execute(CREATE_SMALL)


def small_table(api: Client) -> None:
    empty_table(api)
    api.execute(INSERT_THREE)


def big_table(api: Client, rows: int) -> None:
    namespace(api)
    api.execute(create_big(rows))


def volume(api: Client) -> str:
    """Create a volume in c.s and return its Files API path."""
    name = f"v{uuid4().hex[:8]}"
    api.call(
        "POST",
        f"{UC}/volumes",
        {"name": name, "catalog_name": "c", "schema_name": "s", "volume_type": "MANAGED"},
    )
    return f"{FILES}/Volumes/c/s/{name}"


def cycle(api: Client) -> None:
    """What one test of a user's suite does."""
    reset(api)
    small_table(api)
    expect(api.rows(SELECT_SMALL), THREE_ROWS)
