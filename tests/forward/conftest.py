from contextlib import ExitStack

import pytest

from beacon.forward.sinks import delivery
from tests.support.webhook import Webhook


@pytest.fixture
def webhooks():
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Webhook(**settings))


@pytest.fixture
def hook(webhooks):
    return webhooks()


@pytest.fixture
def impatient(monkeypatch):
    """A short deadline. One test of `beacon sync` waits the real one out."""
    monkeypatch.setattr(delivery, "TIMEOUT_SECONDS", 0.8)
