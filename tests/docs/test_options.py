"""docs/configuration.md has every command, flag, variable and default of `minilake --help`."""

import json
import re
import subprocess

import pytest

from harness import environment
from manual import read, table

PAGE = "configuration.md"


@pytest.fixture(scope="module")
def help_text(binary):
    return subprocess.check_output([binary, "--help"], env=environment(), text=True)


def test_every_option_has_its_row(help_text):
    entries = re.split(r"(?m)^ {2,6}(?=--)", help_text)
    entries = [" ".join(it.split()) for it in entries]
    options = {it.split()[0]: it for it in entries[1:] if "[env: " in it}
    rows = {row[0].strip("`"): row for row in table(PAGE, "Options") if row[0] != "none"}
    assert len(options) > 30
    assert rows.keys() == options.keys()
    for flag, entry in options.items():
        _, variable, default, _ = rows[flag]
        assert variable.strip("`") == re.search(r"\[env: (\w+)", entry)[1]
        # A default of several words is prose.
        if value := re.search(r"\[default: (\S+)\]", entry):
            assert default.strip("`") == value[1], flag


def test_every_command_is_named(help_text):
    commands = re.findall(r"(?m)^  (\w+) ", help_text.split("Commands:")[1].split("\n\n")[0])
    assert set(commands) - set(re.findall(r"`minilake (\w+)`", read(PAGE))) == {"help"}


def test_every_route_of_the_control_plane_is_named(binary):
    paths = json.loads(subprocess.check_output([binary, "openapi"]))["paths"]
    named = re.findall(r"/_minilake/[^`]+", str(table(PAGE, "The control plane")))
    assert paths
    assert [path for path in paths if not path.startswith(tuple(named))] == []
