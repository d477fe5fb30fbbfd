"""Every block of the README and of the users' pages runs, or is named here with the reason."""

import re

import pytest
from assumptions import AFTER, BEFORE, CLIENT

from harness import ROOT
from manual import block, blocks

# Their commands are the project's own scripts and benchmarks, or tests/kit runs them.
NOT_FOR_USERS = {"development.md", "install.md", "oracle.md", "performance.md", "specs.md"}
PAGES = ["README.md", *sorted({it.name for it in ROOT.glob("docs/*.md")} - NOT_FOR_USERS)]

SLOW = {"unity-catalog.md"}

NO_CLI = "the tests have no Databricks CLI; tests/deploy replays its calls"
# A block is named by its page and by some words that only it has.
NOT_RUN = {
    ("README.md", "cargo run"): "scripts/test builds the binary that every test starts",
    ("README.md", "scripts/test"): "it is what runs this test",
    ("cli.md", "databricks current-user me"): NO_CLI,
    ("cli.md", "targets:"): NO_CLI,
    ("cli.md", "scripts/deploy-tools"): NO_CLI,
    ("jobs.md", "docker pull"): "the tests have no Docker engine; tests/jobs has a double",
    ("jupyter.md", "minilake setup jupyter"): "scripts/test runs it before the tests",
    ("mcp.md", "claude mcp add"): "the tests have no Claude Code, and use the official MCP client",
    ("spark-tables.md", "minilake setup spark"): "scripts/test sets Spark up before the tests",
    (
        "terraform.md",
        "terraform init",
    ): "the tests have no provider; tests/deploy replays its calls",
    ("workspace.md", "git config --global"): "it would change the developer's own settings",
}
# These need more than a shell and a Python, and the file named runs them.
RUN_BY = {
    ("README.md", "python3 -m venv"): "docs/test_client_pages.py",
    ("cli.md", "[minilake]"): "docs/test_client_pages.py",
    ("dbt.md", "type: databricks"): "dbt/test_example.py",
    ("drivers.md", "from databricks import sql"): "drivers/test_other_drivers.py",
    ("drivers.md", "import sqlalchemy"): "drivers/test_sqlalchemy.py",
    ("drivers.md", "DBSQLClient"): "drivers/test_other_drivers.py",
    ("drivers.md", "DriverManager"): "drivers/test_other_drivers.py",
    ("pytest.md", "def test_totals"): "docs/test_client_pages.py",
    ("pytest.md", "[pytest]"): "docs/test_client_pages.py",
    ("pytest.md", "minilake_snapshot"): "docs/test_client_pages.py",
    ("spark-connect.md", "SparkSession"): "spark/test_spark_pages.py",
    ("spark-tables.md", "DeltaTable"): "spark/test_spark_pages.py",
    ("spark.md", "submit_and_wait"): "spark/test_spark_pages.py",
}


def plain_blocks(page):
    """Those that no table above names. `text` is output or a layout, and no command."""
    named = [words for its_page, words in NOT_RUN | RUN_BY if its_page == page]
    found = [it for it in blocks(page) if it.language != "text"]
    return [it for it in found if not any(words in it.text for words in named)]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.full] if page in SLOW else [])
        for page in PAGES
        if plain_blocks(page)
    ],
)
def test_the_page_does_what_it_says(reader, page):
    logged_before = len(reader.server.log())
    reader.follow(plain_blocks(page), BEFORE.get(page, CLIENT), AFTER.get(page, ""))
    # curl exits with 0 whatever the status.
    failures = re.findall(r"/_minilake\S* [45]\d\d", reader.server.log()[logged_before:])
    assert failures == []


@pytest.mark.parametrize(("page", "words"), NOT_RUN)
def test_a_block_that_cannot_run_here(page, words):
    assert block(page, words)
    pytest.skip(f"{page}, `{words}`: {NOT_RUN[page, words]}")


def test_the_other_blocks_are_read_by_the_test_that_is_named():
    for (page, words), test in RUN_BY.items():
        assert block(page, words)
        assert f'"{page}"' in (ROOT / "tests" / test).read_text(), (page, test)


def test_a_wrong_claim_is_noticed(reader):
    with pytest.raises(AssertionError, match="5 is not in"):
        reader.follow([], after="print(15)  # prints 5")
