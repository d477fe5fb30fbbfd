"""schemathesis over every implemented operation: no 500, no hang, no answer outside its schema."""

import json
import os
import subprocess
from collections import Counter

import pytest
from warehouse_client import Sql

from harness import ROOT

# Raise them for a longer search.
EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "4")
SEED = os.environ.get("FUZZ_SEED", "1")


@pytest.mark.full
def test_no_generated_request_breaks_the_server(start_server, tmp_path):
    # With no Spark to be found, a generated task runs nothing and installs nothing.
    server = start_server("--job-executor", "subprocess", env={"MINILAKE_SPARK_DIR": tmp_path})
    w = server.client()
    sql = Sql(w)
    sql("CREATE TABLE t AS SELECT 1 AS id")
    node_type = w.clusters.select_node_type()
    known = {
        "catalog_name": "main",
        "schema_name": "default",
        "full_name": "main.default.t",
        "path": "/Shared",
        "warehouse_id": sql.warehouse_id,
        "node_type_id": node_type,
        "spark_version": w.clusters.select_spark_version(),
        "user_name": w.current_user.me().user_name,
    }
    folder = subprocess.check_output([ROOT / "scripts/python-env", "schemathesis"], text=True)
    suite = ROOT / "tests/clients/schemathesis_suite.py"
    command = [f"{folder.strip()}/bin/python", suite, server.url, ROOT / "specs", EXAMPLES, SEED]
    output = subprocess.check_output(command, input=json.dumps(known), text=True, cwd=tmp_path)
    report = json.loads(output)
    by_operation = {name: Counter(counts) for name, counts in report["statuses"].items()}
    statuses = sum(by_operation.values(), Counter())
    succeeded = [name for name, counts in by_operation.items() if counts["200"]]
    print(f"{statuses.total()} requests to {len(by_operation)} operations: {dict(statuses)}")
    print(f"{len(succeeded)} operations answered 200")
    assert not report["findings"], "\n".join(map(": ".join, report["findings"].items()))
    assert len(succeeded) > len(by_operation) / 4
    assert "panicked" not in server.log()
