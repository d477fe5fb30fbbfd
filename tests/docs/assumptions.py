"""What a page's examples take for granted, and what must hold after them, as Python.

The scripts that run the pages get these as text, before and after the page's own blocks.
"""

# As on the SDK's page.
CLIENT = """
from databricks.sdk import WorkspaceClient
w = WorkspaceClient(host="http://127.0.0.1:8000", token="dev")
warehouse_id = w.warehouses.create(name="pages", cluster_size="Small").id

def sql(statement):
    answer = w.statement_execution.execute_statement(statement, warehouse_id, wait_timeout="50s")
    assert answer.status.state.value == "SUCCEEDED", answer.status
    return answer.result.data_array
"""

LANDING = """
import io
sql("CREATE CATALOG shop")
sql("CREATE SCHEMA shop.sales")
sql("CREATE VOLUME shop.sales.landing")

def land(path, text):
    w.files.upload(f"/Volumes/shop/sales/{path}", io.BytesIO(text.encode()))
"""

BEFORE = {
    "README.md": "",
    "sdk.md": "",
    "mlflow.md": "",
    "drivers.md": CLIENT
    + """
import os, pathlib, databricks.sql
sql("CREATE VOLUME landing")
pathlib.Path("a.csv").write_text("moved")
path, url = f"/sql/1.0/warehouses/{warehouse_id}", w.config.host
options = {"staging_allowed_local_path": os.getcwd(), "enable_telemetry": False}
options |= {"_connection_uri": url + path, "_port": 8000}
connection = databricks.sql.connect(url, path, "dev", **options)
sql = connection.cursor().execute
""",
    "files.md": CLIENT
    + LANDING
    + """
land("landing/a.csv", "id,name\\n1,Ana\\n")
sql("CREATE EXTERNAL VOLUME shop.sales.events LOCATION 's3://events/2024'")
land("events/a.json", '{"a": 1}')
sql("CREATE TABLE bronze")
""",
    "unity-catalog.md": CLIENT
    + """
import json, pathlib, mlflow
mlflow.set_tracking_uri("databricks")
model_uri = str(pathlib.Path("model").absolute())
columns = json.dumps([{"type": "double", "name": "x"}])
model = {"flavors": {}, "signature": {"inputs": columns, "outputs": columns}}
pathlib.Path(model_uri).mkdir()
pathlib.Path(model_uri, "MLmodel").write_text(json.dumps(model))
""",
}

AFTER = {
    "catalog.md": """
sql("INSERT INTO orders (placed) VALUES ('2024-01-02 03:04:05')")
print(sql("SELECT id, status, day FROM orders"))  # prints [['1', 'new', '2024-01-02']]
""",
    "drivers.md": """
print(pathlib.Path("b.csv").read_text())  # prints moved
print(list(w.files.list_directory_contents("/Volumes/main/default/landing")))  # prints []
connection.close()
""",
    "files.md": """print(sql("TABLE bronze"))  # prints [['1', 'Ana']]""",
    "unity-catalog.md": """
print(w.external_locations.get("landing").credential_name)  # prints lake
print(w.catalogs.get("prod").isolation_mode.value)  # prints ISOLATED
print(w.model_versions.get_by_alias("main.default.churn", "champion").version)  # prints 1
""",
}
