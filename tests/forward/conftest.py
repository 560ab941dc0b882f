from contextlib import ExitStack

import pytest

from beacon.forward.sinks import delivery
from tests.forward.backlog import senders
from tests.support.waiting import eventually
from tests.support.webhook import Webhook


@pytest.fixture
def webhooks():
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Webhook(**settings))


@pytest.fixture(autouse=True)
def no_sender_is_left(home):
    """A background sender ends by itself once its sink has gone."""
    yield
    (home.beacon_folder / "config.toml").unlink(missing_ok=True)
    eventually(lambda: not senders(home))


@pytest.fixture
def hook(webhooks):
    return webhooks()


@pytest.fixture
def impatient(monkeypatch):
    """A short deadline. One test of `beacon sync` waits the real one out."""
    monkeypatch.setattr(delivery, "TIMEOUT_SECONDS", 0.8)
