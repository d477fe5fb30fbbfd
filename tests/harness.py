"""Runs the `minilake` binary for tests."""

import json
import os
import select
import signal
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import requests
from databricks.sdk import WorkspaceClient
from databricks.sdk.config import Config

ROOT = Path(__file__).resolve().parents[1]

# Only there to end a test that hangs; no test measures time.
TIMEOUT = 120

# The log of each server that was started, by which a whole run knows what its tests reached.
LOGS = []


def find_binary():
    """`MINILAKE_BINARY`, or else what `cargo build` made."""
    path = os.environ.get("MINILAKE_BINARY")
    if not path:
        command = ["cargo", "metadata", "--no-deps", "--format-version=1"]
        target = json.loads(subprocess.check_output(command, cwd=ROOT))["target_directory"]
        path = Path(target, "debug", "minilake")
    assert Path(path).is_file(), f"{path} is missing: run `cargo build`, or set MINILAKE_BINARY"
    return Path(path).resolve()


def environment(extra=None):
    """This process's variables without any `MINILAKE_*`, and with a free port as the default."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MINILAKE_")}
    # `auto` would look for the developer's own Docker engine.
    defaults = {"MINILAKE_PORT": "0", "MINILAKE_JOB_EXECUTOR": "subprocess"}
    return kept | defaults | {name: str(value) for name, value in (extra or {}).items()}


def eventually(probe, timeout=TIMEOUT):
    """The first true answer of `probe`."""
    deadline = time.monotonic() + timeout
    while not (answer := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return answer


class Server:
    """A running server. `folder` is its working folder, and holds its log and temporary files."""

    def __init__(self, binary, folder, arguments=(), env=None):
        arguments = [str(argument) for argument in arguments]
        self.folder = folder
        self.data_dir = None
        if "--data-dir" in arguments:
            self.data_dir = folder / arguments[arguments.index("--data-dir") + 1]
        self._session = requests.Session()
        LOGS.append(folder / "server.log")
        with open(folder / "server.log", "wb") as log:
            self.process = subprocess.Popen(
                [binary, *arguments],
                cwd=folder,
                env=environment({"TMPDIR": folder} | (env or {})),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        has_spoken, _, _ = select.select([self.process.stdout], [], [], TIMEOUT)
        banner = self.process.stdout.readline() if has_spoken else ""
        if not banner:
            self.kill()
            raise AssertionError(f"the server did not start: {self.log()}")
        self.url = banner.split()[-1]
        self.port = urlsplit(self.url).port

    def client(self, token="dev"):
        # By default the SDK retries a dead server for five minutes.
        config = Config(host=self.url, token=token, auth_type="pat", retry_timeout_seconds=10)
        return WorkspaceClient(config=config)

    def request(self, method, path, **options):
        """A plain HTTP call, with the options of `requests`."""
        return self._session.request(method, self.url + path, timeout=TIMEOUT, **options)

    def connect(self):
        """A socket, for requests that no client library would send."""
        return socket.create_connection((urlsplit(self.url).hostname, self.port), TIMEOUT)

    def reset(self):
        self.request("POST", "/_minilake/reset").raise_for_status()

    def log(self):
        return (self.folder / "server.log").read_text("utf-8")

    def stop(self, how=signal.SIGTERM):
        """Signals the server, and returns its exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(TIMEOUT)
        finally:
            self.process.kill()
            self.process.stdout.close()
            self._session.close()

    def kill(self):
        self.stop(signal.SIGKILL)
