"""A web page must not be able to use the server."""

import subprocess

import pytest
from routes import every_route

HEALTH = "/_minilake/health"
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket"}

FOREIGN_HOSTS = [
    "evil.example",
    "evil.example:8000",
    "localhost.evil.example",
    "127.0.0.1.evil.example",
    "evillocalhost",
    "localhost@evil.example",
    "evil.example@localhost",
    "localhost:80@evil.example",
    "localhost:evil.example",
    "localhost/evil.example",
    "localhost, evil.example",
    "[::1].evil.example",
    "[2001:db8::1]",
    "192.0.2.1",
    "0.0.0.0",
    "l\xf6calhost",
    "",
]


def status(server, **headers):
    return server.request("GET", HEALTH, headers=headers).status_code


@pytest.mark.parametrize("header", [{"Host": "evil.example"}, {"Origin": "https://evil.example"}])
def test_every_route_is_guarded(shared_server, header):
    for route in every_route(shared_server):
        response = shared_server.request(*route, headers=header | UPGRADE)
        assert response.status_code == 403, route
        assert route[0] == "HEAD" or "--allow-host" in response.json()["message"], route


@pytest.mark.parametrize("header", ["Host: evil.example", "Origin: https://evil.example"])
def test_tls_and_http_2_are_guarded_too(start_server, header):
    server = start_server("--tls", "--data-dir", "data")
    certificate = server.process.stdout.readline().split()[-1]
    secure = server.url.replace("http:", "https:")
    for url, version in [
        (server.url, "--http2-prior-knowledge"),
        (secure, "--http2"),
        (secure, "--http1.1"),
    ]:
        for path in (HEALTH, "/spark.connect.SparkConnectService/Config"):
            command = ["curl", "-sS", "--cacert", certificate, version, "-H", header, url + path]
            assert "--allow-host" in subprocess.check_output(command, cwd=server.folder, text=True)


@pytest.mark.parametrize(
    ("site", "mode", "expected"),
    [
        ("cross-site", "no-cors", 403),
        ("cross-site", "navigate", 200),
        ("same-site", "no-cors", 200),
    ],
)
def test_another_site_may_link_but_not_embed(shared_server, site, mode, expected):
    assert status(shared_server, **{"Sec-Fetch-Site": site, "Sec-Fetch-Mode": mode}) == expected


@pytest.mark.parametrize("host", FOREIGN_HOSTS)
def test_look_alikes_are_foreign(shared_server, host):
    assert status(shared_server, Host=host) == 403
    assert status(shared_server, Origin=f"http://{host}") == 403


@pytest.mark.parametrize("origin", ["null", "file://", "localhost", "ftp://localhost", ""])
def test_an_origin_that_is_no_web_address_is_foreign(shared_server, origin):
    assert status(shared_server, Origin=origin) == 403


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "localhost.", "127.0.0.2", "[::1]:9"])
def test_loopback_names_pass(shared_server, host):
    assert status(shared_server, Host=host, Origin=f"http://{host}") == 200


@pytest.mark.parametrize(
    "head",
    [
        f"GET {HEALTH} HTTP/1.0",
        f"GET {HEALTH} HTTP/1.1\r\nHost: localhost\r\nHost: evil.example",
        f"GET http://evil.example{HEALTH} HTTP/1.1\r\nHost: localhost",
    ],
)
def test_a_missing_or_second_host_is_refused(shared_server, head):
    with shared_server.connect() as connection:
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.makefile("rb").readline().split()[1] == b"403"


@pytest.mark.parametrize(
    ("arguments", "env"),
    [
        (["--allow-host", "Lake.Test", "--allow-host", "2001:db8::1"], {}),
        ([], {"MINILAKE_ALLOW_HOSTS": "lake.test:8000, [2001:db8::1],"}),
    ],
)
def test_allowed_hosts_pass_and_nothing_like_them(start_server, arguments, env):
    server = start_server(*arguments, env=env)
    for host in ["lake.test", "lake.test:1", "[2001:db8::1]:1", "localhost"]:
        assert status(server, Host=host, Origin=f"https://{host}") == 200
    for host in ["a.lake.test", "lake.test.evil.example", ""]:
        assert status(server, Host=host) == 403
