"""The scripts, workflows and Compose files, by their own linters."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT

COMPOSE = ROOT / "examples/compose"


@pytest.fixture(scope="module")
def lint():
    """`lint("shellcheck", file)` gives what it prints, and fails the test if it finds a fault."""
    folder = subprocess.check_output([ROOT / "scripts/lint-tools"], text=True).strip()
    path = os.pathsep.join(filter(None, [folder, os.environ["PATH"]]))

    def run(tool, *arguments, text=None, **variables):
        if not shutil.which(tool, path=path):
            pytest.skip(f"there is no {tool}, and no micromamba to install it")
        env = os.environ | {"PATH": path} | variables
        done = subprocess.run(
            [tool, *arguments], cwd=ROOT, env=env, input=text, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_scripts(lint):
    files = [file for folder in (".ci", "docker", "scripts") for file in (ROOT / folder).iterdir()]
    scripts = [file for file in files if file.read_text().startswith("#!/usr/bin/env bash")]
    lint("shellcheck", *scripts)


def test_the_commands_in_the_dockerfile(lint):
    text = (ROOT / "Dockerfile").read_text()
    commands = re.findall(r"^RUN (?:--\S+ )*((?:.*\\\n)*.*)", text, re.MULTILINE)
    assert len(commands) == text.count("\nRUN ")
    lint("shellcheck", "--shell=sh", "-", text="\n".join(commands))


def test_the_workflows(lint):
    lint("actionlint", *ROOT.glob(".github/workflows/*.yml"))


def test_the_workflow_in_the_manual(lint):
    [workflow] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
    lint("actionlint", "-", text=workflow)


@pytest.mark.parametrize("names", [["compose.yaml"], ["compose.yaml", "task-containers.yaml"]])
def test_compose_builds_a_target_and_publishes_on_loopback_alone(lint, names):
    files = [f"--file={COMPOSE / name}" for name in names]
    config = lint("docker-compose", *files, "config", "--format=json", DOCKER_GID="999")
    services = json.loads(config)["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"]
    build = services["minilake"]["build"]
    assert build["context"] == str(ROOT)
    assert f" AS {build['target']}\n" in (ROOT / "Dockerfile").read_text()
