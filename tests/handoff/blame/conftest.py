import pytest

from tests.handoff.blame.shop import Shop


@pytest.fixture
def shop(home):
    return Shop(home)
