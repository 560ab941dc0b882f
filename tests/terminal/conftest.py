import pytest

from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.store import sync
from tests.support.terminals import stand_ins


@pytest.fixture
def agents(home):
    return stand_ins(home)


@pytest.fixture
def dashboard(home, agents):
    ClaudeSession(home, "the-source", cwd=home.path).prompt("Round the cart.").reply().save()
    sync()
    with dashboard_of(home, agents) as running:
        yield running
