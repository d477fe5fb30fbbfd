"""Reads the fenced blocks of the README and of docs/, and runs them as a reader would.

No block meets the default port: `8000` is rewritten to the port of the test's server, and the
`minilake` on the block's PATH picks a free one.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, TIMEOUT, environment

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
CLAIM = re.compile(r"# prints (.+)")
COMMAND = """#!/bin/sh
if [ "$1" = env ]; then export MINILAKE_PORT={port}; fi
exec {binary} "$@"
"""


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    text: str


def read(page):
    return (ROOT / ("" if page == "README.md" else "docs") / page).read_text("utf-8")


def blocks(page, *languages):
    found = [Block(page, *match) for match in FENCE.findall(read(page))]
    return [block for block in found if block.language in languages or not languages]


def block(page, words):
    """The one block of the page that has these words."""
    [found] = [it for it in blocks(page) if words in it.text]
    return found


def table(page, heading):
    """The cells of each row of the tables under a heading."""
    section = read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"(?m)^\|(.*)\|$(?!\n\|---)", section)
    return [[cell.strip() for cell in row.split("|")] for row in rows if not row.startswith("---")]


class Reader:
    """Someone with a terminal in an empty folder, and a server that is running."""

    def __init__(self, binary, server, folder):
        self.server, self.folder = server, folder
        command = folder / "bin/minilake"
        command.parent.mkdir()
        command.write_text(COMMAND.format(port=server.port, binary=shlex.quote(str(binary))))
        command.chmod(0o755)
        (folder / "examples").symlink_to(ROOT / "examples")
        path = [command.parent, Path(sys.executable).parent, os.environ["PATH"]]
        variables = {
            "PATH": os.pathsep.join(map(str, path)),
            "DATABRICKS_HOST": server.url,
            "DATABRICKS_TOKEN": "dev",
            "MLFLOW_DISABLE_TELEMETRY": "true",
        }
        self.env = environment(variables)
        # Without bytecode, each page would compile the SDK anew.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)

    def localized(self, text):
        return re.sub(r"\b8000\b", str(self.server.port), text)

    def follow(self, blocks, before="", after="", python=sys.executable, timeout=TIMEOUT):
        """Runs the shell blocks and then, as one program in that shell, those of Python and SQL.

        `before` and `after` are more of that program; SQL goes to its function `sql`. Each comment
        `# prints …` must hold, in order.
        """
        shell = [it.text for it in blocks if it.language == "sh"]
        program = [as_python(it) for it in blocks if it.language != "sh"]
        if program or after:
            source = "\n".join([before, *program, after])
            (self.folder / "page.py").write_text(self.localized(source))
            shell.append(f"{shlex.quote(str(python))} page.py")
        printed = rest = self.shell("\n".join(shell), timeout)
        for claim in CLAIM.findall("\n".join([*shell, *program, after])):
            # A claim is a whole word, so that 5 does not pass for 15.
            found = re.search(rf"(?<![\w.]){re.escape(claim)}(?!\w)", rest)
            assert found, f"{claim} is not in:\n{printed}"
            rest = rest[found.end() :]

    def shell(self, script, timeout=TIMEOUT):
        done = subprocess.run(
            ["bash", "-ec", self.localized(script)],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def as_python(block):
    if block.language == "sql":
        return "\n".join(f"sql({it!r})" for it in block.text.split(";\n") if it.strip())
    assert block.language == "python", f"add this block to tests/docs/test_examples.py: {block}"
    return block.text
