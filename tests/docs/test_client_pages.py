"""The blocks of the README and of the clients' pages that need a client of their own."""

import json
import re

import pytest

from harness import ROOT, TIMEOUT
from manual import block, blocks
from mcp_client import over_stdio


@pytest.mark.full
def test_the_quickstart_in_a_new_environment(reader):
    reader.follow([block("README.md", "python3 -m venv")], timeout=TIMEOUT * 3)


def test_the_cli_s_profile_signs_the_sdk_in(reader):
    (reader.folder / "profiles").write_text(reader.localized(block("cli.md", "[minilake]").text))
    del reader.env["DATABRICKS_HOST"], reader.env["DATABRICKS_TOKEN"]
    program = """
from databricks.sdk import WorkspaceClient
w = WorkspaceClient(profile="minilake", config_file="profiles")
print(w.current_user.me().user_name)  # prints dev@example.com
"""
    reader.follow([], after=program)


def test_the_tests_of_the_pytest_page_pass_with_its_settings(reader, binary):
    tests = "\n".join(it.text for it in blocks("pytest.md", "python"))
    (reader.folder / "test_page.py").write_text(tests)
    (reader.folder / "pytest.ini").write_text(block("pytest.md", "[pytest]").text)
    (reader.folder / "tests/seeds").mkdir(parents=True)
    (reader.folder / "tests/seeds/people.csv").write_text("name\nAna\n")
    reader.env |= {"MINILAKE_BINARY": str(binary), "PYTHONPATH": str(ROOT / "python")}
    assert "2 passed" in reader.shell("python -m pytest -p minilake_rs.plugin test_page.py")


def test_the_three_calls_of_the_mcp_page(binary, tmp_path):
    calls, answer = block("mcp.md", "setup_fixture").text.split("→")
    with over_stdio(binary, tmp_path) as agent:
        parsed = re.findall(r"(?ms)^(\w+) +(\{.*?\})\s*(?=^\w|\Z)", calls)
        results = [agent(tool, **json.loads(arguments)) for tool, arguments in parsed]
    assert len(results) == 3
    assert {"rows": results[-1]["rows"]} == json.loads(f"{{{answer}}}")
