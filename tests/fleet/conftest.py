import os
from pathlib import Path

import pytest

from tests.fleet.cluster import cluster

# Read now, since each test's environment is emptied.
PROGRAMS = os.environ.get("FLEET_ENV")


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    assert PROGRAMS, "run `make test-fleet`"
    with cluster(Path(PROGRAMS), tmp_path_factory.mktemp("cluster")):
        yield
