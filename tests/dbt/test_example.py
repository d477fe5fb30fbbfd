"""examples/dbt, by the commands of its README and with the manual's profile."""

import re
import textwrap

from dbt_client import EXAMPLE

from manual import block


def test_the_readme_builds_twice_and_makes_the_docs(dbt):
    dbt.copy(EXAMPLE)
    start, *steps = re.findall("```sh\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.DOTALL)
    assert start == "minilake --tls\n"
    printed = dbt.shell("".join(steps))
    assert printed.count("Concurrency: 4 threads") == 3
    assert printed.count("PASS=16 WARN=0 ERROR=0 SKIP=0") == 2
    assert not re.search(r" (4|5)\d\d ", dbt.server.log())

    def rows(columns, table):
        return dbt.sql.text(f"SELECT {columns} FROM bikes.{table}")

    assert rows("ride_id, fare", "rides") == "1 1.50, 2 3.00, 3 1.50, 4 5.50, 5 1.50, 6 None"
    assert rows("ride_id, day(loaded_on)", "departures") == "1 2, 2 2, 3 2, 4 2, 5 3, 6 3"
    assert rows("day(day), rides, takings", "daily_takings") == "1 2 4.50, 2 2 7.00, 3 2 1.50"
    assert rows("name, docks, rides", "stations") == (
        "Harbour 12 2, Old Mill 10 1, St Mary's Square 16 3"
    )
    assert rows("station_id, docks, date(dbt_valid_to)", "station_history") == (
        "1 12 None, 2 8 2025-03-03, 2 16 None, 3 10 None"
    )
    for table, operation in [
        ("rides", "MERGE"),
        ("departures", "WRITE"),
        ("daily_takings", "WRITE"),
    ]:
        assert operation in dbt.sql.column(f"DESCRIBE HISTORY bikes.{table}", "operation")

    catalog = dbt.artifact("catalog")
    assert catalog["errors"] is None
    assert len(catalog["nodes"]) == 9
    table, view = (catalog["nodes"][f"model.bikes.{it}"] for it in ["rides", "stg_stations"])
    assert (table["metadata"]["type"], view["metadata"]["type"]) == ("table", "view")
    assert table["columns"]["fare"]["type"] == "decimal(8,2)"
    # The adapter's pattern for a comment takes in the lines that follow it.
    assert table["metadata"]["comment"].startswith("One row for each ride, with its fare.\n")

    for name, comment, column, column_comment in [
        ("rides", "One row for each ride, with its fare.", "fare", "Empty until the ride's end."),
        ("stg_stations", "Each station's latest record.", "docks", "How many bicycles it holds."),
    ]:
        info = dbt.sql.w.tables.get(f"main.bikes.{name}")
        assert info.comment == comment
        assert {it.name: it.comment for it in info.columns if it.comment} == {
            column: column_comment
        }


def test_the_manual_s_profile_connects(dbt):
    dbt.copy(EXAMPLE)
    output = block("dbt.md", "type: databricks").text.replace("8000", str(dbt.server.port))
    output = textwrap.indent(output.replace("WAREHOUSE_ID", dbt.sql.warehouse_id), " " * 6)
    profile = f"bikes:\n  target: dev\n  outputs:\n    dev:\n{output}"
    (dbt.folder / "profiles.yml").write_text(profile)
    assert "Connection test: [OK connection ok]" in dbt("debug --connection --no-use-colors")
