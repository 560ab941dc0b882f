"""Runs the server, which receives OTLP, drains the spool, watches the runtimes and alerts."""

import os
import threading
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from datetime import datetime, timedelta
from pathlib import Path

from ..core import log
from ..core.config.settings import load_config
from ..core.errors import BeaconError, reason
from ..core.fs import spool
from ..core.fs.textfile import read_text
from ..core.model.decoding import Json
from ..core.model.times import iso, now
from ..ingest.otlp.listening import until_signalled
from ..ingest.otlp.server import Listening, receiving
from ..sync.drain_spool import totals
from .dashboard import run_until_stopped, serving_dashboard
from .round import Round, found_targets
from .watch import watch

_INTERVAL = timedelta(minutes=1)
_SHUTDOWN_SECONDS = 10


class _RoundThread(threading.Thread):
    """A thread that runs the rounds, apart from the receivers.

    The receivers only write to the spool, so they keep answering whatever happens to the store.
    """

    def __init__(self, on_round: Callable[[Round | BeaconError], None], *, syncs: bool) -> None:
        super().__init__(daemon=True)
        self._on_round, self._syncs = on_round, syncs
        self.stopping = threading.Event()
        self._last_commit: datetime | None = None
        self._last_error: str | None = None

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                for outcome in watch(
                    found_targets if self._syncs else list, _INTERVAL, self.stopping
                ):
                    self._record_outcome(outcome)
            except Exception as error:  # Receiving must go on, and the next round may do better.
                log.failure("a round failed", error)
                is_expected = isinstance(error, BeaconError)
                self._record_outcome(
                    error if is_expected else BeaconError(f"a round failed: {reason(error)}.")
                )
                self.stopping.wait(2)

    def _record_outcome(self, outcome: Round | BeaconError) -> None:
        self._last_error = None if isinstance(outcome, Round) else str(outcome)
        if isinstance(outcome, Round) and outcome.events_emitted:
            self._last_commit = now()
        # The server's output often goes to the disk that is full, and rounds must survive that.
        try:
            self._on_round(outcome)
        except OSError as error:
            log.failure("a round could not be reported", error)

    def health(self) -> Json:
        """Return the report that `/healthz` serves."""
        waiting, counted = spool.entries(), totals()
        return {
            "status": "degraded" if self._last_error else "ok",
            "queue_depth": len(waiting),
            "queue_bytes": sum(map(spool.size_of, waiting)),
            "last_commit": self._last_commit and iso(self._last_commit),
            "last_error": self._last_error,
            "dropped_records": counted.dropped_records,
            "malformed_records": counted.malformed_records,
            "set_aside": counted.set_aside,
        }


def receiver_token(token_file: Path | None) -> str | None:
    """Return the bearer token that senders must give, from the file or else the environment."""
    token = read_text(token_file) if token_file else os.environ.get("BEACON_OTLP_TOKEN", "")
    if token_file and not token.strip():
        raise BeaconError(f"{token_file} is empty. Write the token in it, or drop --token-file.")
    return token.strip() or None


def serve(
    listening: Listening,
    on_ready: Callable[[Listening, str | None], None],
    on_round: Callable[[Round | BeaconError], None],
    on_stop: Callable[[int], None],
    *,
    syncs: bool = True,
    dashboard_port: int | None = None,
) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` is given the ports and the dashboard's URL."""
    load_config()
    rounds = _RoundThread(on_round, syncs=syncs)

    async def run() -> None:
        stop = until_signalled()
        async with receiving(listening, rounds.health) as bound, AsyncExitStack() as stack:
            url = None
            try:
                if dashboard_port is not None:
                    url = await stack.enter_async_context(
                        serving_dashboard(dashboard_port, "--dashboard-port", on_stop)
                    )
            except BeaconError as error:
                # Capture goes on even if the dashboard cannot start.
                log.failure("the dashboard could not start", error)
                on_round(error)
            rounds.start()
            on_ready(bound, url)
            await stop.wait()

    try:
        run_until_stopped(run())
    finally:
        rounds.stopping.set()
        with suppress(RuntimeError):
            rounds.join(_SHUTDOWN_SECONDS)
    if rounds.is_alive():
        # A round can safely stop at any point, but a normal exit aborts if it is inside DuckDB.
        os._exit(0)
