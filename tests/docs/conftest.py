import pytest

from manual import Reader


@pytest.fixture
def reader(binary, server, tmp_path):
    return Reader(binary, server, tmp_path)
