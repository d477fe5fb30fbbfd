"""What the tests of the wheel and of the image share."""

import re
import subprocess
import sys
from pathlib import Path

from harness import ROOT, environment

QUICKSTART = ROOT / "examples/quickstart.py"
QUICKSTART_OUTPUT = "[['Ana', '459.90']]\n"
TOUR = ["env", f"PYTHONPATH={ROOT / 'tests'}", sys.executable, Path(__file__).with_name("tour.py")]


def run(*command, cwd="/", **variables):
    """What the command prints. Nothing of the checkout's or of cargo's is on its search paths."""
    env = environment({"LD_LIBRARY_PATH": "", "PYTHONPATH": ""} | variables)
    return subprocess.check_output(command, cwd=cwd, env=env, text=True)


def duckdb_library(binary):
    return Path(re.search(r"=> (.*/libduckdb\.so)", run("ldd", binary))[1]).resolve()
