"""Git folders over a local remote, and Git credentials."""

import os
import subprocess

import pytest
from databricks.sdk.errors import (
    BadRequest,
    InvalidParameterValue,
    NotImplemented,
    PermissionDenied,
    ResourceAlreadyExists,
    ResourceDoesNotExist,
)
from databricks.sdk.service.workspace import (
    ImportFormat,
    ObjectType,
    RepoAccessControlRequest,
    RepoPermissionLevel,
    SparseCheckout,
    SparseCheckoutUpdate,
)
from principals import new_caller
from wire_checks import assert_holds, refused

PATH = "/Repos/dev@example.com/project"
NOTEBOOK = "# Databricks notebook source\nprint(1)\n"


class Remote:
    def __init__(self, folder):
        self.folder, self.url = folder, folder.as_uri()
        folder.mkdir()
        self.git("init", "--initial-branch=trunk")

    def git(self, *arguments):
        identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", *identity, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=env, text=True).strip()

    def commit(self, files, removed=()):
        for name in removed:
            self.git("rm", "-r", name)
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content)
        self.git("add", "--all")
        self.git("commit", "--message=Change")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def remote(tmp_path):
    remote = Remote(tmp_path / "my project.git")
    remote.first = remote.commit({"job.py": NOTEBOOK, "lib/a.py": "a", "docs/deep/b.md": "b"})
    return remote


def files(w, folder=PATH):
    paths = [item.path for item in w.workspace.list(folder, recursive=True)]
    return {it.removeprefix(f"{folder}/"): w.workspace.download(it).read().decode() for it in paths}


def edit(w, name, content):
    w.workspace.upload(f"{PATH}/{name}", content.encode(), format=ImportFormat.AUTO, overwrite=True)


def test_a_repo_is_cloned_into_the_tree(w, remote):
    repo = w.repos.create(remote.url, "GITHUB", path=PATH)
    expected = {"url": remote.url, "provider": "gitHub", "path": PATH, "branch": "trunk"}
    for answer in (repo, w.repos.get(repo.id), *w.repos.list()):
        assert answer.as_dict() == expected | {"id": repo.id, "head_commit_id": remote.first}
    status = w.workspace.get_status(PATH)
    assert (status.object_type, status.object_id) == (ObjectType.REPO, repo.id)
    assert files(w) == {"job": NOTEBOOK, "lib/a.py": "a", "docs/deep/b.md": "b"}
    refused(ResourceAlreadyExists, w.repos.create, remote.url, "gitHub", path=PATH)
    w.repos.delete(repo.id)
    refused(ResourceDoesNotExist, w.workspace.get_status, PATH)
    for call in (w.repos.get, w.repos.delete, w.repos.get_permissions):
        refused(ResourceDoesNotExist, call, repo.id)
    refused(ResourceDoesNotExist, w.repos.update, repo.id, branch="trunk")
    at_home = w.repos.create(str(remote.folder), "gitLab")
    assert at_home.path == "/Users/dev@example.com/my project.git"
    w.workspace.delete(at_home.path, recursive=True)
    refused(ResourceDoesNotExist, w.repos.get, at_home.id)


def test_an_update_follows_a_branch_or_a_tag(w, remote):
    repo = w.repos.create(remote.url, "gitHub", path=PATH)
    before, notebook = files(w), w.workspace.get_status(f"{PATH}/job").object_id
    remote.git("tag", "--annotate", "--message=One", "v1")
    remote.git("switch", "--quiet", "--create", "topic/x")
    second = remote.commit({"job.py": NOTEBOOK + "2", "lib": "now a file"}, ["lib", "docs"])
    w.repos.update(repo.id, branch="topic/x")
    assert_holds(w.repos.get(repo.id), {"branch": "topic/x", "head_commit_id": second})
    assert files(w) == {"job": NOTEBOOK + "2", "lib": "now a file"}
    assert [item.object_id for item in w.workspace.list(PATH)][::2] == [notebook]
    w.repos.update(repo.id, tag="v1")
    at_tag = w.repos.get(repo.id)
    assert (at_tag.branch, at_tag.head_commit_id, files(w)) == (None, remote.first, before)
    for name in ("v1", "--upload-pack=false", "trunk:other", "*"):
        refused(BadRequest, w.repos.update, repo.id, branch=name, match="does not exist")
    refused(InvalidParameterValue, w.repos.update, repo.id)
    refused(InvalidParameterValue, w.repos.update, repo.id, branch="trunk", tag="v1")


def test_uncommitted_changes_are_kept_unless_discarded(w, remote):
    repo = w.repos.create(remote.url, "gitHub", path=PATH)
    edit(w, "lib/a.py", "mine")
    edit(w, "notes.txt", "mine")
    second = remote.commit({"docs/deep/b.md": "theirs"})
    w.repos.update(repo.id, branch="trunk")
    kept = {"job": NOTEBOOK, "lib/a.py": "mine", "notes.txt": "mine", "docs/deep/b.md": "theirs"}
    assert files(w) == kept
    remote.commit({"lib/a.py": "theirs"}, ["docs"])
    refused(BadRequest, w.repos.update, repo.id, branch="trunk", match="lib/a.py")
    assert (files(w), w.repos.get(repo.id).head_commit_id) == (kept, second)
    w.repos.update(repo.id, branch="trunk", dangerously_force_discard_all=True)
    assert files(w) == {"job": NOTEBOOK, "lib/a.py": "theirs"}


def test_a_sparse_checkout_has_the_top_files_and_its_folders(w, remote):
    repo = w.repos.create(remote.url, "gitHub", path=PATH, sparse_checkout=SparseCheckout(["lib"]))
    assert set(files(w)) == {"job", "lib/a.py"}
    change = {"branch": "trunk", "sparse_checkout": SparseCheckoutUpdate(["docs/deep"])}
    w.repos.update(repo.id, **change)
    assert w.repos.get(repo.id).sparse_checkout.patterns == ["docs/deep"]
    assert set(files(w)) == {"job", "docs/deep/b.md"}
    refused(
        InvalidParameterValue, w.repos.update, w.repos.create(remote.url, "gitHub").id, **change
    )


def test_a_link_is_checked_out_as_text(w, remote, tmp_path):
    (tmp_path / "private").write_text("private")
    (remote.folder / "link").symlink_to(tmp_path / "private")
    remote.commit({"broken.ipynb": "{"})
    w.repos.create(remote.url, "gitHub", path=PATH)
    assert_holds(files(w), {"link": str(tmp_path / "private"), "broken.ipynb": "{"})


def test_repos_page_and_filter(w, tmp_path):
    empty = Remote(tmp_path / "empty")
    paths = [f"{PATH}{number:02}" for number in range(21)]
    for path in [*paths, "/Shared/project"]:
        w.repos.create(empty.url, "gitHub", path=path)
    assert [repo.path for repo in w.repos.list()] == paths
    assert [repo.path for repo in w.repos.list(path_prefix=f"/Workspace{PATH}2")] == paths[20:]
    assert [repo.path for repo in w.repos.list(path_prefix="/Shared")] == ["/Shared/project"]


def test_bad_clones_leave_nothing(w, server, remote, tmp_path):
    marker = tmp_path / "ran"
    for url in ("", "relative", f"--upload-pack=touch {marker}", f"ext::touch {marker}"):
        refused(InvalidParameterValue, w.repos.create, url, "gitHub", path=PATH)
    assert not marker.exists()
    refused(NotImplemented, w.repos.create, f"{server.url}/a.git", "gitHub", match="network")
    refused(BadRequest, w.repos.create, tmp_path.as_uri(), "gitHub", path=PATH, match="Git failed")
    refused(InvalidParameterValue, w.repos.create, remote.url, "svn")
    refused(InvalidParameterValue, w.repos.create, remote.url, "gitHub", git_credential_id=1)
    refused(InvalidParameterValue, w.repos.create, remote.url, "gitHub", path="/Repos/project")
    refused(ResourceDoesNotExist, w.repos.create, remote.url, "gitHub", path="/Repos/no/project")
    w.repos.create(remote.url, "gitHub", path="/Shared/outer")
    refused(InvalidParameterValue, w.repos.create, remote.url, "gitHub", path="/Shared/outer/inner")
    remote.commit({"job/file": "clashes with the notebook"})
    refused(ResourceAlreadyExists, w.repos.create, remote.url, "gitHub", path=PATH, match="job")
    assert list(w.workspace.list("/Repos")) == [] and len(files(w, "/Shared/outer")) == 3


def test_gits_own_configuration_can_point_a_url_at_a_mirror(start_server, remote, tmp_path):
    url, config = "https://git.invalid/project.git", tmp_path / "gitconfig"
    config.write_text(f'[url "{remote.url}"]\ninsteadOf = {url}\n')
    w = start_server(env={"GIT_CONFIG_GLOBAL": config}).client()
    assert_holds(w.repos.create(url, "gitHub"), {"url": url, "head_commit_id": remote.first})


def test_callers_who_cannot_run_code_clone_only_from_allowed_paths(start_server, remote, tmp_path):
    allowed = tmp_path / "allowed"
    allowed.mkdir()
    inside = Remote(allowed / "inside.git")
    inside.commit({"a.txt": "a"})
    (allowed / "link").symlink_to(remote.folder)
    w = start_server("--job-executor", "docker", "--allow-path", allowed).client()
    above = f"{allowed.as_uri()}/%2e%2e/{remote.folder.name}"
    for url in (remote.url, str(remote.folder), above, str(allowed / "link")):
        refused(PermissionDenied, w.repos.create, url, "github", path=PATH, match="--allow-path")
    w.repos.create(inside.url, "github", path=PATH)
    assert files(w) == {"a.txt": "a"}


def test_a_repos_permissions_reach_its_notebooks(w, remote):
    repo = str(w.repos.create(remote.url, "gitHub", path=PATH).id)
    for change, level in [
        (w.repos.set_permissions, "CAN_READ"),
        (w.repos.update_permissions, "CAN_RUN"),
    ]:
        entry = RepoAccessControlRequest(
            group_name="users", permission_level=RepoPermissionLevel(level)
        )
        assert change(repo, access_control_list=[entry]) == w.repos.get_permissions(repo)
    assert len(w.repos.get_permission_levels(repo).permission_levels) == 4
    notebook = str(w.workspace.get_status(f"{PATH}/job").object_id)
    entries = w.permissions.get("notebooks", notebook).access_control_list
    [[held]] = [entry.all_permissions for entry in entries if entry.group_name == "users"]
    assert (held.permission_level.value, held.inherited) == ("CAN_RUN", True)


def test_a_credential_reads_back_without_its_token(w, remote):
    api = w.git_credentials
    sent = {
        "git_provider": "gitHub",
        "git_username": "dev",
        "git_email": "a@example.com",
        "name": "n",
    }
    created = api.create(**sent, personal_access_token="token")
    id = created.credential_id
    for answer in (created, api.get(id), *api.list()):
        assert answer.as_dict() == sent | {"credential_id": id, "is_default_for_provider": True}
    w.repos.create(remote.url, "gitHub", git_credential_id=id)
    api.update(id, "github", git_username="other")
    assert_holds(api.get(id), sent | {"git_username": "other"})
    refused(ResourceAlreadyExists, api.create, "gitLab", name="n")
    refused(InvalidParameterValue, api.create, "svn")
    refused(InvalidParameterValue, api.create, "gitLab", name="n" * 101)
    refused(InvalidParameterValue, api.update, id, "gitLab")
    api.delete(id)
    for call in (api.get, api.delete, lambda id: api.update(id, "gitHub")):
        refused(ResourceDoesNotExist, call, id)


def test_each_provider_has_one_default_credential(w):
    api = w.git_credentials

    def defaults():
        return [it.credential_id for it in api.list() if it.is_default_for_provider]

    first, second, third = (api.create(it).credential_id for it in ("gitHub", "gitHub", "gitLab"))
    assert defaults() == [first, third]
    api.update(second, "gitHub", is_default_for_provider=True)
    assert defaults() == [second, third]
    refused(InvalidParameterValue, api.update, second, "gitHub", is_default_for_provider=False)
    api.delete(second)
    assert defaults() == [first, third]
    for _ in range(8):
        api.create("gitHub")
    refused(BadRequest, api.create, "gitHub", match="at most 10")


def test_credentials_belong_to_one_principal(w, server):
    robot, as_robot = new_caller(server)
    id = w.git_credentials.create("gitHub", principal_id=int(robot.id)).credential_id
    assert [it.credential_id for it in as_robot.git_credentials.list()] == [id]
    assert list(w.git_credentials.list()) == []
    refused(ResourceDoesNotExist, w.git_credentials.get, id)
    refused(ResourceDoesNotExist, w.git_credentials.list, principal_id=1)
    other = int(new_caller(server, "other")[0].id)
    refused(PermissionDenied, as_robot.git_credentials.list, principal_id=other)
