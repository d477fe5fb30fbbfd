"""Tokens, client secrets, and signing in by OAuth."""

import pytest
from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.common.types.fieldmask import FieldMask
from databricks.sdk.errors import BadRequest, NotFound, PermissionDenied, ResourceDoesNotExist
from databricks.sdk.service.settings import PublicTokenInfo, TokenInfo
from principals import ACCOUNT_ID, account_client, new_caller, patch

from harness import eventually

ME = "/api/2.0/preview/scim/v2/Me"
GRANT = {"grant_type": "client_credentials", "scope": "all-apis"}


def is_refused(server, token):
    return (
        server.request("GET", ME, headers={"Authorization": f"Bearer {token}"}).status_code == 403
    )


def test_the_life_of_a_token(server, w):
    made = w.tokens.create(comment="ci", lifetime_seconds=600)
    info = made.token_info
    assert (info.comment, info.expiry_time - info.creation_time) == ("ci", 600_000)
    assert list(w.tokens.list()) == [info]
    assert server.client(made.token_value).current_user.me() == w.current_user.me()
    w.tokens.update(info.token_id, PublicTokenInfo(comment="cd"), FieldMask(["comment"]))
    assert [token.comment for token in w.tokens.list()] == ["cd"]

    w.tokens.delete(info.token_id)
    assert is_refused(server, made.token_value)
    with pytest.raises(ResourceDoesNotExist):
        w.tokens.delete(info.token_id)


def test_an_expired_token_is_refused_and_not_listed(server, w):
    token = w.tokens.create(lifetime_seconds=1).token_value
    eventually(lambda: is_refused(server, token))
    assert list(w.tokens.list()) == list(w.token_management.list()) == []


@pytest.mark.parametrize("how", ["deactivated", "deleted", "reset"])
def test_a_token_ends_with_its_owner(server, w, how):
    robot, client = new_caller(server)
    assert not is_refused(server, client.config.token)
    {
        "deactivated": lambda: patch(w.service_principals, robot.id, "replace", "active", "false"),
        "deleted": lambda: w.service_principals.delete(robot.id),
        "reset": server.reset,
    }[how]()
    with pytest.raises(PermissionDenied):
        client.current_user.me()


def test_any_other_token_is_the_admin(server, w):
    assert server.client("dapi" + "0" * 32).current_user.me() == w.current_user.me()


def test_bad_tokens(w):
    for lifetime in (-5, 2**62):
        with pytest.raises(BadRequest):
            w.tokens.create(lifetime_seconds=lifetime)
    with pytest.raises(errors.NotImplemented):
        w.tokens.create(scopes=["sql"])
    with pytest.raises(NotFound):
        w.token_management.create_obo_token("nobody")


def test_admins_manage_everyones_tokens(server, w):
    api, (robot, client) = w.token_management, new_caller(server)
    own = client.tokens.create().token_info.token_id
    assert (len(list(client.tokens.list())), list(w.tokens.list())) == (2, [])
    assert [token.token_id for token in api.list(created_by_id=int(robot.id))] == [own]
    (on_behalf,) = api.list(created_by_username="dev@example.com")
    assert on_behalf.owner_id == int(robot.id)
    with pytest.raises(NotFound):
        w.tokens.delete(own)

    api.update_token_management(own, TokenInfo(comment="seen"), FieldMask(["comment"]))
    assert api.get(own).token_info.comment == "seen"
    api.delete(own)
    with pytest.raises(NotFound):
        api.get(own)


@pytest.mark.parametrize("level", ["workspace", "account"])
def test_client_secrets(server, w, level):
    account = account_client(server).service_principal_secrets
    api = account if level == "account" else w.service_principal_secrets_proxy
    robot = w.service_principals.create(display_name="robot").id
    made = [api.create(robot, lifetime="3600s") for _ in range(5)]
    assert made[0].create_time < made[0].expire_time
    assert [one.id for one in api.list(robot, page_size=2)] == sorted(one.id for one in made)
    with pytest.raises(BadRequest, match="at most 5"):
        api.create(robot)

    api.delete(robot, made[0].id)
    with pytest.raises(BadRequest, match="lifetime"):
        api.create(robot, lifetime="soon")
    for missing in (lambda: api.delete(robot, made[0].id), lambda: api.create("404")):
        with pytest.raises(NotFound):
            missing()


def test_the_sdk_signs_in_by_oauth_m2m(server, w):
    robot = w.service_principals.create(display_name="robot")
    secret = w.service_principal_secrets_proxy.create(robot.id)
    login = {"client_id": robot.application_id, "client_secret": secret.secret}
    client = WorkspaceClient(host=server.url, auth_type="oauth-m2m", **login)
    assert client.current_user.me().id == robot.id
    assert is_refused(server, secret.secret)

    w.service_principal_secrets_proxy.delete(robot.id, secret.id)
    response = server.request("POST", "/oidc/v1/token", data=GRANT | login)
    assert (response.status_code, response.json()["error"]) == (401, "invalid_client")


def test_signing_in_to_the_account_needs_no_workspace(server):
    account = account_client(server)
    robot = account.service_principals.create(display_name="robot")
    login = (robot.application_id, account.service_principal_secrets.create(robot.id).secret)
    discovery = f"/oidc/accounts/{ACCOUNT_ID}/.well-known/oauth-authorization-server"
    endpoint = server.request("GET", discovery).json()["token_endpoint"].removeprefix(server.url)
    token = server.request("POST", endpoint, data=GRANT, auth=login).json()["access_token"]
    assert is_refused(server, token)
    assert server.request("POST", "/oidc/v1/token", data=GRANT, auth=login).status_code == 401
