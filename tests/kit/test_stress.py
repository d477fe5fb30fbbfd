"""The checks of `benchmarks/side_by_side/stress.py`, each on servers of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

STRESS = Path(__file__).parents[2] / "benchmarks" / "side_by_side" / "stress.py"


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_every_stress_check_holds(binary):
    command = [sys.executable, STRESS, "--server", f"{binary} --job-executor subprocess"]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=1200)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
