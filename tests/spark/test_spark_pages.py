"""The examples of the pages about Spark. They are here to share this folder's warm JVMs."""

import pytest
from lab import DEADLINE
from warehouse_client import Sql

from manual import Reader, block, blocks


@pytest.fixture
def reader(binary, spark_server, tmp_path):
    return Reader(binary, spark_server, tmp_path)


def test_the_notebook_of_the_spark_page(reader):
    client = "from databricks.sdk import WorkspaceClient\nw = WorkspaceClient()"
    reader.follow(blocks("spark.md"), before=client, timeout=DEADLINE)


def test_the_session_of_the_connect_page(reader, spark_setup):
    reader.follow(blocks("spark-connect.md"), python=spark_setup["python"], timeout=DEADLINE)


@pytest.mark.full
def test_the_cell_of_the_tables_page(lab):
    lab.file("a.csv", "day,status\n1,test\n2,paid\n", lab.volume)
    cell = block("spark-tables.md", "DeltaTable").text
    cell = cell.replace("/Volumes/shop/sales/landing", lab.volume).replace("shop.sales", lab.schema)
    assert lab.run_notebook(cell).state == "SUCCESS"
    assert Sql(lab.w)(f"SELECT day, status FROM {lab.schema}.orders") == [["2", "paid"]]
