"""The check that keeps a real agent away from the network."""

import socket


def require_isolation():
    if reachable := [name for _, name in socket.if_nameindex() if name != "lo"]:
        raise RuntimeError(
            f"Real agents run with loopback only, and this process has {', '.join(reachable)}. "
            "Use `make test-live`."
        )
