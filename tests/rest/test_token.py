"""`--token`: who gets in, and where no token is needed."""

import secrets

import pytest
import requests
from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.service.sql import Disposition
from routes import every_route
from warehouse_client import Sql

TOKEN = "s3cret"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}
SIGNED = [
    "GET /sql-results/1/1",
    *(f"{verb} /sql-staging/1" for verb in ("GET", "PUT", "DELETE")),
    *(f"{verb} /mlflow-artifacts" for verb in ("GET", "PUT")),
]


@pytest.fixture
def server(start_server):
    return start_server(env={"MINILAKE_TOKEN": TOKEN})


def test_only_the_token_and_issued_ones_get_in(server):
    w = server.client(TOKEN)
    issued = w.tokens.create()
    assert server.client(issued.token_value).current_user.me().id == w.current_user.me().id
    w.tokens.delete(issued.token_info.token_id)
    for token in ("dev", TOKEN + "x", TOKEN[:-1], issued.token_value):
        with pytest.raises(errors.Unauthenticated):
            server.client(token).current_user.me()
    assert server.request("GET", "/api/2.1/clusters/list", auth=("token", TOKEN)).ok
    assert server.request("GET", "/api/2.1/clusters/list", auth=("a", "b")).status_code == 401
    assert TOKEN not in server.log()


def test_every_route_is_closed_but_discovery_and_signed_links(server):
    opened = {
        " ".join(route)
        for route in every_route(server, ADMIN)
        if server.request(*route, headers={"Authorization": "Bearer wrong"}).status_code != 401
    }
    assert opened == {
        "GET /",
        "GET /ui",
        "GET /ui/",
        "GET /_minilake/health",
        "GET /_minilake/ready",
        "GET /.well-known/databricks-config",
        "GET /oidc/.well-known/oauth-authorization-server",
        "GET /oidc/accounts/1/.well-known/oauth-authorization-server",
        "POST /oidc/v1/token",
        "POST /oidc/accounts/1/v1/token",
        *SIGNED,
    }


def test_no_signed_route_takes_a_guess(server):
    query = {"location": "dbfs:/a", "expires": 2**40, "signature": "guess"}
    for route in SIGNED:
        answer = server.request(*route.split(), params=query)
        assert answer.status_code == 403, (route, answer.text)


def test_listening_beyond_loopback_is_warned_of(server, start_server):
    exposed = start_server("--host", "0.0.0.0", "--token", secrets.token_hex())
    assert (exposed.stop(), server.stop()) == (0, 0)
    assert "warning: anyone who can reach 0.0.0.0 with the token" in exposed.log()
    assert "warning" not in server.log()


def test_a_service_principal_signs_in_without_the_token(server):
    w = server.client(TOKEN)
    robot = w.service_principals.create(display_name="robot")
    secret = w.service_principal_secrets_proxy.create(robot.id).secret
    client = WorkspaceClient(host=server.url, client_id=robot.application_id, client_secret=secret)
    assert client.current_user.me().id == robot.id


def test_a_result_link_needs_its_signature_and_no_token(server):
    w = server.client(TOKEN)
    warehouse = w.warehouses.create(name="adhoc", cluster_size="Small")
    answer = w.statement_execution.execute_statement(
        "SELECT 7", warehouse.id, disposition=Disposition.EXTERNAL_LINKS
    )
    link = answer.result.external_links[0].external_link
    assert requests.get(link).json() == [["7"]]
    assert requests.get(link + "0").status_code == 403


def test_no_secret_reaches_the_log_the_journal_or_the_history(server):
    w, value = server.client(TOKEN), "not-a-real-secret"
    issued = w.tokens.create().token_value
    w.secrets.create_scope("vault")
    put = {"scope": "vault", "key": "k", "string_value": value}
    w.secrets.put_secret(**put)
    server.request("POST", "/api/2.0/secrets/put", params=put, headers=ADMIN)
    server.request("POST", "/api/2.0/secrets/put", json=put | {"bytes_value": "!"}, headers=ADMIN)
    server.request("GET", "/api/2.1/clusters/list", params={"access_token": issued}, headers=ADMIN)
    sql = Sql(server.client(issued))
    error = sql.error("SELECT secret('vault', 'k')::INT")
    link = sql.succeed("SELECT 1", disposition=Disposition.EXTERNAL_LINKS).result.external_links[0]
    requests.get(link.external_link).raise_for_status()

    journal = server.request("GET", "/_minilake/requests", headers=ADMIN).text
    history = server.request("GET", "/api/2.0/sql/history/queries", headers=ADMIN).text
    assert "/sql-results/" in journal
    assert "CAST_INVALID_INPUT" in history
    for secret in (TOKEN, issued, value, link.external_link.split("signature=")[1]):
        assert secret not in server.log() + journal + history + error
