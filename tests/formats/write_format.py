"""Writes the stored state of this version, which every later version must open.

    PYTHONPATH=tests:tests/lakehouse python tests/formats/write_format.py

Run it once, when the format's number is raised. It makes `format-<number>/`, with a `--persist`
folder, an exported snapshot, and what the API said of them. Never change an older one.
"""

import base64
import io
import json
import lzma
import shutil
import tempfile
from pathlib import Path

from warehouse_client import Sql, folder_of

from harness import Server, eventually, find_binary

CATALOG = "/api/2.1/unity-catalog"
SCIM = "/api/2.0/preview/scim/v2"
MLFLOW = "/api/2.0/mlflow"
NOTEBOOK = "# Databricks notebook source\nprint('kept')\n"
# These follow from the place of the data folder, the server's port, or the time of a file.
NOT_STORED = {"storage_location", "odbc_params", "modified_at"}

STATEMENTS = """
    CREATE CATALOG shop COMMENT 'A catalog';
    CREATE SCHEMA shop.sales WITH DBPROPERTIES (team = 'data');
    CREATE TABLE shop.sales.orders (id INT NOT NULL, amount DECIMAL(9, 2), day DATE)
        PARTITIONED BY (day)
        TBLPROPERTIES ('delta.checkpointInterval' = '3', 'delta.enableChangeDataFeed' = 'true');
    INSERT INTO shop.sales.orders VALUES (1, 1.5, '2024-01-01'), (2, 2.5, '2024-01-02');
    UPDATE shop.sales.orders SET amount = 10 WHERE id = 1;
    ALTER TABLE shop.sales.orders ADD CONSTRAINT positive CHECK (amount > 0);
    INSERT INTO shop.sales.orders VALUES (3, 4, NULL);
    CREATE TABLE shop.sales.kinds TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS
        SELECT 'é' AS old, array(1) AS list, map('k', true) AS pairs, struct(1.5D AS x) AS nested,
            TIMESTAMP'2024-01-02 03:04:05' AS moment, parse_json('{"a":1}') AS anything;
    ALTER TABLE shop.sales.kinds RENAME COLUMN old TO `new name`;
    CREATE TABLE shop.sales.outer LOCATION 's3://bucket/outer' AS SELECT 7 AS id;
    CREATE FUNCTION shop.sales.doubled(x DECIMAL(19, 2)) RETURN x * 2;
    CREATE VIEW shop.sales.total AS
        SELECT shop.sales.doubled(sum(amount)) AS n FROM shop.sales.orders;
    CREATE VOLUME shop.sales.landing;
    CREATE VOLUME shop.sales.unused;
    GRANT SELECT ON TABLE shop.sales.orders TO `ada@example.com`
"""


def fill(w):
    """Makes one of many kinds of thing, and returns the paths at which the API describes them."""
    paths = []

    def post(route, /, **body):
        return w.api_client.do("POST", route, body=body)

    user = post(f"{SCIM}/Users", userName="ada@example.com")["id"]
    group = post(f"{SCIM}/Groups", displayName="analysts", members=[{"value": user}])["id"]
    robot = post(f"{SCIM}/ServicePrincipals", displayName="robot")["id"]
    post("/api/2.0/token/create", comment="kept")
    paths += [f"{SCIM}/Users/{user}", f"{SCIM}/Groups/{group}", f"{SCIM}/ServicePrincipals/{robot}"]
    paths += ["/api/2.0/token/list"]

    sql = Sql(w)
    for statement in STATEMENTS.split(";"):
        sql(statement.strip())
    eventually(
        (folder_of(w.tables.get("shop.sales.orders")) / "_delta_log/_last_checkpoint").exists
    )
    post(f"{CATALOG}/models", catalog_name="shop", schema_name="sales", name="forecast")
    paths += [f"/api/2.0/sql/warehouses/{sql.warehouse_id}", f"{CATALOG}/catalogs/shop"]
    paths += [f"{CATALOG}/schemas/shop.sales", f"{CATALOG}/permissions/table/shop.sales.orders"]
    paths += [f"{CATALOG}/tables/shop.sales.{name}" for name in ("orders", "kinds", "total")]
    paths += [f"{CATALOG}/volumes/shop.sales.landing", f"{CATALOG}/functions/shop.sales.doubled"]
    paths += [f"{CATALOG}/models/shop.sales.forecast"]

    w.files.upload("/Volumes/shop/sales/landing/a.txt", io.BytesIO(b"in a volume"))
    w.dbfs.upload("/FileStore/a.txt", io.BytesIO(b"on DBFS"))
    source = base64.b64encode(NOTEBOOK.encode()).decode()
    post("/api/2.0/workspace/import", path="/Shared/report", language="PYTHON", content=source)
    post("/api/2.0/secrets/scopes/create", scope="vault")
    post("/api/2.0/secrets/put", scope="vault", key="password", string_value="not-a-real-secret")
    paths += ["/api/2.0/workspace/get-status?path=/Shared/report"]
    paths += ["/api/2.0/secrets/list?scope=vault", "/api/2.0/secrets/acls/list?scope=vault"]

    machine = {"node_type_id": w.clusters.select_node_type()}
    version = w.clusters.select_spark_version()
    cluster = post("/api/2.1/clusters/create", spark_version=version, num_workers=1, **machine)
    pool = post("/api/2.0/instance-pools/create", instance_pool_name="pool", **machine)
    policy = post("/api/2.0/policies/clusters/create", name="policy", definition="{}")
    paths += [f"/api/2.1/clusters/get?cluster_id={cluster['cluster_id']}"]
    paths += [f"/api/2.0/instance-pools/get?instance_pool_id={pool['instance_pool_id']}"]
    paths += [f"/api/2.0/policies/clusters/get?policy_id={policy['policy_id']}"]

    task = {"task_key": "check", "condition_task": {"left": "1", "op": "EQUAL_TO", "right": "1"}}
    job = post("/api/2.2/jobs/create", name="nightly", tasks=[task])["job_id"]
    run = w.jobs.run_now(job).result().run_id
    paths += [f"/api/2.2/jobs/get?job_id={job}", f"/api/2.2/jobs/runs/get?run_id={run}"]
    paths += [f"/api/2.0/permissions/jobs/{job}"]

    query = {"display_name": "saved", "query_text": "SELECT 1", "warehouse_id": sql.warehouse_id}
    paths += [f"/api/2.0/sql/queries/{post('/api/2.0/sql/queries', query=query)['id']}"]
    experiment = post(f"{MLFLOW}/experiments/create", name="/Shared/trial")["experiment_id"]
    trial = post(f"{MLFLOW}/runs/create", experiment_id=experiment)["run"]["info"]["run_id"]
    post(f"{MLFLOW}/runs/log-metric", run_id=trial, key="loss", value=0.5, timestamp=1)
    return [*paths, f"{MLFLOW}/runs/get?run_id={trial}"]


def stored_part(fields):
    """Run pages and the like name the server's port."""
    return {
        name: value
        for name, value in fields.items()
        if name not in NOT_STORED and "127.0.0.1" not in (value if isinstance(value, str) else "")
    }


def main(scratch):
    server = Server(find_binary(), scratch, ["--persist", "--data-dir", "data"])
    try:
        paths = fill(server.client())
        answers = {path: server.request("GET", path) for path in paths}
        for answer in answers.values():
            answer.raise_for_status()
        server.request("POST", "/_minilake/snapshots", json={"name": "base"}).raise_for_status()
        exported = server.request("GET", "/_minilake/snapshots/base/export").content
    finally:
        server.stop()
    number = (server.data_dir / "format").read_text().split()[1]
    target = Path(__file__).with_name(f"format-{number}")
    target.mkdir()
    shutil.copytree(server.data_dir, target / "data")
    (target / "snapshot.tar.xz").write_bytes(lzma.compress(exported))
    answers = {path: answer.json(object_hook=stored_part) for path, answer in answers.items()}
    lines = [json.dumps(pair) + "\n" for pair in answers.items()]
    (target / "answers.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
