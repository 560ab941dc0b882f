import pytest

from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.remote import behind_proxy
from tests.support.store import sync
from tests.support.terminals import stand_ins


@pytest.fixture
def site(home):
    ClaudeSession(home, "the-source", cwd=home.path).prompt("Round the cart.").reply().save()
    sync()
    with dashboard_of(home, stand_ins(home)) as running:
        yield running


@pytest.fixture
def remote(home, site):
    with behind_proxy(home, site) as origin:
        yield origin


@pytest.fixture
def handle(home, site):
    return site.json("/api/launch", {"to": "claude", "project": str(home.path)})["handle"]
