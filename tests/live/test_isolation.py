"""The rig's guard. It starts no agent, so it runs with the ordinary tests."""

import socket

import pytest

from tests.live.rig.terminal import Terminal


def test_no_program_is_started_where_there_is_a_network(home, monkeypatch):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])

    with pytest.raises(RuntimeError, match=r"loopback only.*eth0"):
        Terminal(["true"], home.path, home.environment())
