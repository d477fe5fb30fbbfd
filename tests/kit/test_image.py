"""The image without an engine: its scripts lay it out in a folder, and its settings start it.

The server runs as a user who owns nothing but /data and a home, in a network namespace of its own.
"""

import contextlib
import json
import os
import pwd
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from installing import QUICKSTART, QUICKSTART_OUTPUT, TOUR, run

from harness import ROOT, TIMEOUT, eventually

# That of Debian's image.
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CLIENT = {"DATABRICKS_HOST": "http://127.0.0.1:8000", "DATABRICKS_TOKEN": "dev"}
SERVICES = yaml.safe_load((ROOT / "examples/compose/compose.yaml").read_text())["services"]


def instructions(target):
    """Each keyword of a stage of the Dockerfile with its text, after those of the stage's base."""
    stages = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        keyword, _, text = line.partition(" ")
        if keyword == "FROM":
            base, name = text.split(" AS ")
            stage = stages[name] = list(stages.get(base, []))
        elif keyword.isupper():
            stage.append((keyword, text))
    return stages[target]


class Container:
    """A target of the Dockerfile, with its paths below `root`."""

    def __init__(self, target, root, network):
        self.root, self.network = root, network
        self.last = dict(instructions(target))
        self.variables = {"PATH": PATH, "HOME": f"{root}{self.last['WORKDIR']}"}
        for text in (text for keyword, text in instructions(target) if keyword == "ENV"):
            for name, value in (pair.split("=", 1) for pair in shlex.split(text)):
                value = f"{root}{value}" if value.startswith("/") else value
                self.variables[name] = value.replace("$PATH", self.variables["PATH"])

        self.user = []
        own = [Path(f"{root}{self.last[keyword]}") for keyword in ("VOLUME", "WORKDIR")]
        for folder in own:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.user = [f"--setuid={nobody.pw_uid}", f"--setgid={nobody.pw_gid}"]
            for folder in own:
                os.chown(folder, nobody.pw_uid, nobody.pw_gid)

    def command(self, words):
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        return [*self.network, *self.user, "env", "-i", "-C", self.root, *variables, *words]

    def is_healthy(self):
        check = json.loads(self.last["HEALTHCHECK"].partition(" CMD ")[2])
        return subprocess.run(self.command(check), capture_output=True).returncode == 0

    @contextlib.contextmanager
    def running(self, *arguments):
        command = self.command([*json.loads(self.last["ENTRYPOINT"]), *arguments])
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                eventually(lambda: server.poll() is not None or self.is_healthy())
                assert server.poll() is None
                assert Path(f"/proc/{server.pid}").stat().st_uid != 0
                yield
            finally:
                server.terminate()
            assert server.wait(TIMEOUT) == 0

    def call(self, *client):
        return run(*self.network, *client, **CLIENT)


@pytest.fixture(scope="module")
def root(binary):
    # Other users cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        run(ROOT / "docker/stage", binary, f"{folder}/opt/minilake")
        yield Path(folder)


@pytest.mark.parametrize("target", ["slim", "full"])
def test_the_last_user_is_not_root(target):
    assert dict(instructions(target))["USER"] == "1000:1000"


def test_the_slim_image_serves_the_compose_example(root, offline):
    container = Container("slim", root, offline)
    url = SERVICES["app"]["environment"]["DATABRICKS_HOST"]
    status_for_host = (
        "import http.client, sys; server = http.client.HTTPConnection('127.0.0.1', 8000); "
        "server.request('GET', '/ui/', headers={'Host': sys.argv[1]}); "
        "print(server.getresponse().status)"
    )
    with container.running(*SERVICES["minilake"]["command"]):
        assert container.call(sys.executable, QUICKSTART) == QUICKSTART_OUTPUT
        for host, status in [(url.removeprefix("http://"), "200\n"), ("other:8000", "403\n")]:
            assert container.call(sys.executable, "-c", status_for_host, host) == status
    assert list(root.glob("data/storage/*/tables/*/_delta_log"))


def test_the_health_check_follows_the_port_and_needs_no_token(root, offline):
    container = Container("slim", root, offline)
    container.variables |= {"MINILAKE_PORT": "9000", "MINILAKE_TOKEN": "secret"}
    with container.running("--tls"):
        assert container.is_healthy()
    assert not container.is_healthy()


def test_it_is_not_healthy_while_the_seeds_load(root, offline):
    container = Container("slim", root, offline)
    (root / "seeds").mkdir()
    (root / "seeds/endless.sql").write_text("SELECT max(hash(id)) FROM range(1000000000000)")
    listens = container.command(["bash", "-c", ": <> /dev/tcp/127.0.0.1/8000"])
    with subprocess.Popen(container.command(["minilake", "--init", "seeds"])) as server:
        try:
            eventually(lambda: subprocess.run(listens, capture_output=True).returncode == 0)
            assert not container.is_healthy()
            assert server.poll() is None
        finally:
            server.kill()


@pytest.mark.full
def test_the_full_image_runs_a_job_and_jupyterlab(root, offline):
    container = Container("full", root, offline)
    python = shutil.which("python3", path=PATH)
    is_fit = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))"
    if not python or subprocess.run([python, "-c", is_fit]).returncode:
        pytest.skip("the system has no Python 3.11 with venv, as the image has")
    spark = container.variables["MINILAKE_SPARK_DIR"]
    run(ROOT / "docker/add-spark", PATH=container.variables["PATH"], MINILAKE_SPARK_DIR=spark)
    with container.running():
        job, jupyter = container.call(*TOUR, "job", "jupyter").splitlines()
    assert job.startswith(f"10 by {spark}/")
    assert jupyter == "Python (minilake)"
