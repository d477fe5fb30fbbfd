"""Start one emulator on loopback, watch its process tree and stop it by pid (Linux only)."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from client import HOST, Client, Failure

MEMORY_LIMIT_MB = 5000
READY_TIMEOUT_S = 60
STOP_GRACE_S = 5


class EarlyExit(Failure):
    """The command ended before it reported ready."""

    def __init__(self, status: int, log: str) -> None:
        super().__init__(f"exit status {status}: {log.strip()[-200:]}")
        self.status = status


class Server:
    """`with Server("minilake") as server:` runs the command until the block ends."""

    def __init__(
        self, command: str, env: Mapping[str, str] | None = None, data_dir: Path | None = None
    ) -> None:
        self.command = command
        self.env = dict(env or {})
        self.home = tempfile.TemporaryDirectory(prefix="minilake-", ignore_cleanup_errors=True)
        self.data_dir = data_dir or Path(self.home.name, "data")
        self.log = Path(self.home.name, "server.log")
        self.port = 0
        self.started_at = 0.0  # on the time.perf_counter clock
        self.ready_s = 0.0
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop(kill=True)
            self.home.cleanup()
            raise
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.stop(kill=error_type is not None)
        self.home.cleanup()

    def start(self) -> None:
        """Launch on a free port and wait until ready. A restart reopens the same data dir."""
        with socket.create_server((HOST, 0)) as probe:
            self.port = probe.getsockname()[1]
        self.data_dir.mkdir(exist_ok=True)
        env = {key: value for key, value in os.environ.items() if not key.startswith("MINILAKE_")}
        env["MINILAKE_DATA_DIR"] = str(self.data_dir)
        # These two keep the Python peer from fetching an extension and calling Docker as it starts.
        env["MINILAKE_DUCKDB_EXTENSION_DIR"] = self.home.name
        env["MINILAKE_SPARK_PREWARM"] = "0"
        program, *arguments = shlex.split(self.command)
        program = (
            os.path.abspath(program) if "/" in program else program
        )  # the server runs in its temp folder
        argv = [program, *arguments, "--host", HOST, "--port", str(self.port)]
        with self.log.open("ab") as log:
            self.started_at = time.perf_counter()
            self.process = subprocess.Popen(
                argv,
                cwd=self.home.name,
                env=env | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        threading.Thread(target=self._guard_memory, args=(self.process,), daemon=True).start()
        while not self._ready():
            waited = time.perf_counter() - self.started_at
            if not self.alive():
                raise EarlyExit(self.process.returncode, self.log.read_text(errors="replace"))
            if waited > READY_TIMEOUT_S:
                raise Failure(f"not ready after {READY_TIMEOUT_S} s")
            time.sleep(max(0.001, waited / 100))
        self.ready_s = time.perf_counter() - self.started_at

    def stop(self, kill: bool = False) -> None:
        """Send SIGTERM (SIGKILL if `kill`, or after the grace period) to the process group."""
        if self.process is None:
            return
        try:
            if not kill:
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(self.process.pid, signal.SIGTERM)
                    self.process.wait(STOP_GRACE_S)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def client(self, timeout: float = 60) -> Client:
        return Client(self.port, timeout)

    def rss_mb(self) -> float:
        return self._memory_mb("VmRSS:")

    def peak_rss_mb(self) -> float:
        """Sum of each live process's high-water mark."""
        return self._memory_mb("VmHWM:")

    def cpu_s(self) -> float:
        ticks = sum(int(stat[11]) + int(stat[12]) for stat in self._tree().values())
        return ticks / os.sysconf("SC_CLK_TCK")

    def _ready(self) -> bool:
        try:
            return self.client(timeout=1).send("GET", "/_minilake/ready").status == 200
        except Failure:
            return False

    def _tree(self) -> dict[int, list[bytes]]:
        """Map the pids of the server and its descendants to their stat fields from the third."""
        process, stats = self.process, {}
        for entry in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{entry}/stat", "rb") as stat:
                stats[int(entry)] = stat.read().rpartition(b")")[2].split()
        pids = [process.pid] if process and process.pid in stats else []
        for parent in pids:
            pids += [pid for pid, fields in stats.items() if fields and int(fields[1]) == parent]
        return {pid: stats[pid] for pid in pids}

    def _memory_mb(self, field: str) -> float:
        kib = 0
        for pid in self._tree():
            with suppress(OSError), open(f"/proc/{pid}/status") as status:
                kib += sum(int(line.split()[1]) for line in status if line.startswith(field))
        return kib * 1024 / 1e6

    def _guard_memory(self, process: subprocess.Popen[bytes]) -> None:
        while process.returncode is None:
            time.sleep(0.25)
            if self.rss_mb() > MEMORY_LIMIT_MB and process.poll() is None:
                print(f"killing pid {process.pid}: over {MEMORY_LIMIT_MB} MB", file=sys.stderr)
                os.killpg(process.pid, signal.SIGKILL)
