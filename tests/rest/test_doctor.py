"""`minilake doctor`, completions, and the settings of the Python emulator."""

import re
import subprocess

import pytest

from harness import TIMEOUT, environment


def output(*command, env=None):
    return subprocess.check_output(command, env=environment(env), text=True, timeout=TIMEOUT)


def test_doctor_says_what_is_missing_and_how_to_get_it(binary, server, tmp_path):
    bare = {
        "MINILAKE_SPARK_DIR": tmp_path,
        "JAVA_HOME": tmp_path,
        "DOCKER_HOST": f"unix://{tmp_path}/no-engine",
    }
    lines = output(binary, "doctor", "--port", str(server.port), env=bare).splitlines()
    report = {part: (state, rest) for state, part, rest in (it.split(None, 2) for it in lines)}
    assert report.pop("Python")[0] == "ok"
    assert {state for state, _ in report.values()} == {"missing"}
    for part, advice in {
        "Port": "--port 0",
        "Java": " install ",
        "Spark": "minilake setup spark",
        "Jupyter": "minilake setup jupyter",
        "Docker": "DOCKER_HOST",
    }.items():
        assert advice in report[part][1]


def test_doctor_does_not_pass_a_java_that_is_too_new_for_spark(binary, tmp_path):
    java = tmp_path / "bin/java"
    java.parent.mkdir()
    java.write_text("""#!/bin/sh\necho 'openjdk version "25.0.1"' >&2""")
    java.chmod(0o755)
    variables = {"JAVA_HOME": tmp_path, "DOCKER_HOST": f"unix://{tmp_path}/no-engine"}
    assert re.search("missing +Java .* is 25.0.1", output(binary, "doctor", env=variables))


@pytest.mark.parametrize(
    ("command", "shown", "hidden"),
    [
        ("", "--mcp-max-rows", "--reload"),
        ("run", "--persist", "--reload"),
        ("doctor", "--port", "--persist"),
        ("coverage", "--markdown", "--port"),
        ("setup spark", "--check", "--port"),
    ],
)
def test_a_commands_help_has_the_options_that_it_uses(binary, command, shown, hidden):
    text = output(binary, *command.split(), "--help", env={"MINILAKE_TOKEN": "hunter2"})
    assert shown in text
    assert hidden not in text
    assert "hunter2" not in text


def test_bash_completes_an_option(binary):
    script = output(binary, "completions", "bash")
    script += "COMP_WORDS=(minilake --pers); COMP_CWORD=1; _minilake minilake --pers minilake\n"
    assert output("bash", "-c", script + 'echo "${COMPREPLY[@]}"') == "--persist\n"


def test_a_retired_setting_says_what_replaces_it(start_server):
    server = start_server("--reload", env={"MINILAKE_SNAPSHOT_PATH": "x", "MINILAKE_SERVICES": ""})
    snapshot, reload = server.log().splitlines()
    assert snapshot.startswith("warning: MINILAKE_SNAPSHOT_PATH has no effect: --persist")
    assert reload.startswith("warning: --reload has no effect")
