"""Each flag, variable and control route of the Python emulator works, or gets a warning.

tests/agent/test_mcp_tools.py does the same for its MCP tools, resources and prompts.
"""

import re
import socket
import subprocess

import pytest
import requests
from wire_checks import CLUSTER

from harness import TIMEOUT, environment
from manual import table
from mcp_client import over_http

PAGE = "migrating.md"
FLAGS = "--port --host --reload --tls --https-port --ssl-certfile --ssl-keyfile"
VARIABLES = """
DATA_DIR PORT BIND_HOST HOST PERSIST SNAPSHOT_PATH SERVICES VERBOSE DEV_CORS
STATEMENT_CACHE_SIZE DUCKDB_MEMORY_LIMIT DUCKDB_EXTENSION_DIR
TLS HTTPS_PORT TLS_SAN SSL_CERTFILE SSL_KEYFILE
CLUSTER_START_DELAY CLUSTER_TERMINATE_DELAY JOB_EXECUTOR SPARK_IMAGE SPARK_PREWARM
DOCKER_NETWORK DOCKER_VOLUME DELTA_PACKAGE IVY_SEED
MCP MCP_PATH MCP_ALLOWED_HOSTS MCP_MAX_ROWS MCP_MAX_LOG_CHARS
NOTEBOOK NOTEBOOK_PATH NOTEBOOK_PORT NOTEBOOK_DIR
"""
SERVICES = """
identity scim tokens dbfs files sql_statements sql_warehouses saved_queries alerts preview_sql
unity_catalog grants workspace clusters cluster_policies instance_pools jobs secrets permissions
workspace_admin catchall
"""
KEPT = re.findall("`([^`]+)`", str(table(PAGE, "Settings that keep working")))
RETIRED = {name.strip("`"): why for name, why in table(PAGE, "Settings that have no effect")}


def prefixed(**variables):
    return {f"MINILAKE_{name}": value for name, value in variables.items()}


def https_of(server):
    """The URL and the certificate, from the second line that the server prints."""
    words = server.process.stdout.readline().split()
    return words[2], words[-1]


def test_the_page_has_every_setting():
    settings = [*FLAGS.split(), *(f"MINILAKE_{name}" for name in VARIABLES.split())]
    assert sorted([*KEPT, *RETIRED]) == sorted(settings)


def test_the_kept_settings_are_options_of_ours(binary):
    help_text = subprocess.check_output([binary, "--help"], env=environment(), text=True)
    assert set(KEPT) - set(re.findall(r"[-\w]+", help_text)) == set()


@pytest.mark.parametrize("command", [[], ["run", "true"], ["mcp"]], ids=str)
def test_each_retired_setting_gets_the_page_s_warning(binary, start_server, tmp_path, command):
    variables = {name: "1" for name in RETIRED if name != "--reload"}
    if command:
        log = subprocess.run(
            [binary, "--reload", *command],
            env=environment(variables | {"TMPDIR": tmp_path}),
            input="",
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        ).stderr
    else:
        log = start_server("--reload", env=variables).log()
    warnings = dict(re.findall(r"warning: (\S+) has no effect: (.*)", log.replace("`", "")))
    assert warnings == {name: why.replace("`", "") for name, why in RETIRED.items()}


@pytest.mark.parametrize("on", ["1", "true", "yes"])
def test_the_switches_take_each_spelling(start_server, tmp_path, on):
    variables = prefixed(PERSIST=on, TLS=on, MCP=on, DATA_DIR=tmp_path / "data")
    first = start_server(env=variables)
    url, certificate = https_of(first)
    assert requests.get(f"{url}/_minilake/health", verify=certificate, timeout=TIMEOUT).ok
    with over_http(first) as agent:
        agent("create_catalog", name="kept")
    first.stop()
    assert start_server(env=variables).client().catalogs.get("kept")


def test_the_variables_of_https(start_server, tmp_path):
    first = start_server(env=prefixed(TLS=1, TLS_SAN="lake,10.1.2.3", DATA_DIR=tmp_path / "data"))
    _, certificate = https_of(first)
    assert first.request("GET", "/_minilake/health", headers={"Host": "lake"}).ok

    key = certificate.removesuffix(".pem") + ".key"
    own = prefixed(HTTPS_PORT=0, SSL_CERTFILE=certificate, SSL_KEYFILE=key)
    second = start_server(env=own | prefixed(BIND_HOST="127.0.0.1"))
    url, served = https_of(second)
    assert served == certificate and not url.endswith(f":{second.port}")
    assert requests.get(f"{url}/_minilake/health", verify=certificate, timeout=TIMEOUT).ok


def test_tls_on_a_fixed_port_says_how_to_get_8443(start_server, tmp_path):
    # Bound and not listening, it keeps the port from others, and lets the server have it.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        server = start_server("--tls", env=prefixed(PORT=port, DATA_DIR=tmp_path / "data"))
    assert server.port == port
    assert "--https-port 8443" in server.log()


def test_the_variables_of_mcp_and_of_clusters(start_server):
    mcp = prefixed(MCP=1, MCP_PATH="/agent", MCP_ALLOWED_HOSTS="lake:*,db:8000", MCP_MAX_ROWS=2)
    server = start_server(
        env=mcp | prefixed(CLUSTER_START_DELAY=600, CLUSTER_TERMINATE_DELAY=600.5)
    )
    for host in ["lake:1", "db:8000"]:
        assert server.request("GET", "/_minilake/health", headers={"Host": host}).ok
    with over_http(server, "/agent") as agent:
        assert len(agent.rows("SELECT * FROM range(5)")) == 2
        created = server.request("POST", "/api/2.1/clusters/create", json=CLUSTER).json()
        assert agent("get_cluster", **created)["state"] == "PENDING"
        agent("terminate_cluster", **created)
        assert agent("get_cluster", **created)["state"] == "TERMINATING"


def test_the_control_routes_have_their_fields(server, w):
    def get(name):
        return server.request("GET", f"/_minilake/{name}").json()

    assert get("health")["status"] == "ok"
    assert get("ready")["ready"] is True and get("ready")["message"]
    registered = {name: it["registered"] for name, it in get("services")["services"].items()}
    assert registered == dict.fromkeys(SERVICES.split(), True)
    for query in ["", "?full=false", "?full=true"]:
        w.catalogs.create("gone")
        assert server.request("POST", f"/_minilake/reset{query}").json()["message"]
        assert "gone" not in [catalog.name for catalog in w.catalogs.list()]
