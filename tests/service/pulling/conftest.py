import pytest

from tests.support.machines import Machine


@pytest.fixture
def laptop(tmp_path):
    return Machine(tmp_path, "laptop")


@pytest.fixture
def desktop(tmp_path):
    return Machine(tmp_path, "desktop")
