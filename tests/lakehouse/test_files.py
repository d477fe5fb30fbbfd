"""The Files API, through the SDK and through plain HTTP."""

import io
import os
import random
from pathlib import Path

import pytest
from databricks.sdk.errors import AlreadyExists, BadRequest, NotFound, ResourceConflict
from warehouse_client import files_under

from harness import eventually

FILES = "/api/2.0/fs/files"
DIRECTORIES = "/api/2.0/fs/directories"


def read(w, path):
    return w.files.download(path).contents.read()


def names(w, path, **options):
    return [entry.name for entry in w.files.list_directory_contents(path, **options)]


@pytest.mark.parametrize("name", ["a.csv", "x/y/z", "é 100%+#?.txt", "%2e%2e/[a]*", "a:b\\c"])
@pytest.mark.parametrize("contents", [b"", bytes(range(256)) * 3000], ids=["empty", "bytes"])
def test_a_file_comes_back_as_it_went(w, volume, name, contents):
    path = volume.put(name, contents)
    assert read(w, path) == contents
    metadata = w.files.get_metadata(path)
    assert int(metadata.content_length) == len(contents)
    assert metadata.content_type == "application/octet-stream"
    assert metadata.last_modified.endswith(" GMT")
    w.files.delete(path)
    for call in (w.files.download, w.files.get_metadata, w.files.delete):
        with pytest.raises(NotFound):
            call(path)


def test_an_upload_overwrites_unless_told_not_to(w, volume):
    path = volume.put("a", "old")
    with pytest.raises(AlreadyExists):
        w.files.upload(path, io.BytesIO(b"x" * 5_000_000), overwrite=False)
    assert read(w, path) == b"old"
    w.files.upload(path, io.BytesIO(b"new"))
    assert read(w, path) == b"new"


def test_directories(w, volume):
    for _ in range(2):
        w.files.create_directory(f"{volume}/a/b/")
    file = volume.put("a/file", "12345")
    w.files.get_directory_metadata(f"{volume}/a/b")
    folder, listed = w.files.list_directory_contents(f"{volume}/a")
    assert folder.as_dict() == {"name": "b", "path": f"{volume}/a/b/", "is_directory": True}
    assert (listed.path, listed.file_size, listed.is_directory) == (file, 5, False)
    assert listed.last_modified > 1_700_000_000_000

    for refused in (f"{volume}/a", f"{volume}"):
        with pytest.raises(BadRequest):
            w.files.delete_directory(refused)
    w.files.delete_directory(f"{volume}/a/b")
    assert names(w, f"{volume}/a") == ["file"]
    for call in (w.files.get_directory_metadata, w.files.delete_directory, lambda p: names(w, p)):
        for missing in (f"{volume}/a/b", file):
            with pytest.raises(NotFound):
                call(missing)


def test_a_path_is_a_file_or_a_directory(w, volume):
    file = volume.put("folder/file", "kept")
    for path in ("folder", "folder/file/below", ""):
        with pytest.raises(ResourceConflict):
            volume.put(path, "x")
    with pytest.raises(ResourceConflict):
        w.files.create_directory(file)
    for call in (w.files.download, w.files.delete):
        with pytest.raises(NotFound):
            call(f"{volume}/folder")
    assert read(w, file) == b"kept"


def test_a_listing_is_paged(server, w, volume):
    expected = [f"{number:04}" for number in range(1003)]
    for name in expected:
        (volume.folder / name).touch()
    assert names(w, volume.path) == names(w, volume.path, page_size=400) == expected
    page = server.request("GET", f"{DIRECTORIES}{volume}").json()
    assert len(page["contents"]) == 1000
    w.files.create_directory(f"{volume}/other")
    token = {"page_token": page["next_page_token"]}
    assert server.request("GET", f"{DIRECTORIES}{volume}/other", params=token).status_code == 400


@pytest.mark.parametrize(
    ("wanted", "status", "contents", "content_range"),
    [
        ("bytes=2-4", 206, b"234", "bytes 2-4/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=8-18446744073709551615", 206, b"89", "bytes 8-9/10"),
        ("bytes=5-2", 200, b"0123456789", None),
        ("lines=1-2", 200, b"0123456789", None),
        ("bytes=10-", 416, None, None),
    ],
)
def test_ranges(server, volume, wanted, status, contents, content_range):
    path = volume.put("digits", "0123456789")
    response = server.request("GET", FILES + path, headers={"Range": wanted})
    assert (response.status_code, response.headers.get("Content-Range")) == (status, content_range)
    assert contents in (None, response.content)


def test_a_download_may_demand_an_unchanged_file(server, w, volume):
    path = volume.put("a", "x")
    os.utime(volume.folder / "a", (0, 1_700_000_000.5))
    headers = {"If-Unmodified-Since": w.files.get_metadata(path).last_modified}
    assert server.request("GET", FILES + path, headers=headers).status_code == 200
    volume.put("a", "y")
    assert server.request("GET", FILES + path, headers=headers).status_code == 412


@pytest.mark.parametrize("parallel", [False, True])
def test_the_sdks_large_transfers(server, w, volume, tmp_path, parallel):
    contents = random.Random(1).randbytes(1 << 20) * 51 + b"end"
    (tmp_path / "up").write_bytes(contents)
    already_logged = len(server.log())
    w.files.upload_from(f"{volume}/large", str(tmp_path / "up"), use_parallel=parallel)
    w.files.download_to(f"{volume}/large", str(tmp_path / "down"), use_parallel=parallel)
    assert (tmp_path / "down").read_bytes() == contents
    assert " 501 " not in server.log()[already_logged:]


def test_an_upload_of_unknown_length(server, w, volume):
    response = server.request("PUT", f"{FILES}{volume}/a", data=iter([b"one", b"two"]))
    assert (response.status_code, read(w, f"{volume}/a")) == (204, b"onetwo")


def test_an_upload_that_is_cut_short_changes_nothing(server, w, volume):
    path = volume.put("a", "old")
    storage = Path(volume.folder).parents[1]
    with server.connect() as connection:
        head = f"PUT {FILES}{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
        connection.sendall(head.encode() + b"half")
        eventually(lambda: len(files_under(storage)) == 2)
        assert (read(w, path), names(w, volume.path)) == (b"old", ["a"])
    eventually(lambda: len(files_under(storage)) == 1)
    assert read(w, path) == b"old"


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(server, w, volume):
    with server.connect() as connection:
        length = f"Content-Length: {(5 << 30) + 1}"
        connection.sendall(
            f"PUT {FILES}{volume}/a HTTP/1.1\r\nHost: localhost\r\n{length}\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert names(w, volume.path) == []


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/tmp/a", 400),
        ("/Volumes/main/default", 400),
        ("/Volumes/main/default/landing/..%2F..%2Fa", 400),
        ("/Volumes/main/default/landing/a%00b", 400),
        ("/Volumes/main/default/landing/" + "a" * 256, 400),
        ("/Volumes/main/default/missing/a", 404),
        ("/Volumes/missing/default/landing/a", 404),
        ("/Workspace/Users/a", 501),
    ],
)
def test_a_bad_path_is_refused(server, volume, path, status):
    assert server.request("PUT", FILES + path, data=b"x").status_code == status
    assert files_under(volume.folder.parents[1]) == []
