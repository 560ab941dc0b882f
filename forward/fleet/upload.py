"""The `parquet` destination. For each batch, it writes one new file to each table that has rows."""

import os
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile

import duckdb
from msgspec.structs import asdict

from ...core.config.destinations import ParquetForward
from ...core.errors import BeaconError, reason
from ...core.fs.atomic import scratch_suffix
from ...core.fs.layout import state_folder
from ...core.fs.state import CacheFile, load_state, save_state
from ...core.model.event import SessionKey
from ...core.model.times import now
from ...store import reading
from ...store.change_feed import Changes
from ...store.database import Row, quoted
from ..checkpoints import checkpoint_path
from ..protocol import Destination, Unavailable
from ..shutdown import allowing_exit
from .layout import PARQUET_OPTIONS, machine_folder, new_name, workspace
from .locations import open_location


class _LastWritten(CacheFile, kw_only=True):
    """The `written_at` of this destination's latest batch."""

    version: int = 1
    at: datetime | None = None


def open_destination(forward: ParquetForward) -> Destination:
    return ParquetDestination(forward)


class ParquetDestination:
    """A folder or a bucket that receives this machine's rows."""

    batch_size = 20_000

    def __init__(self, forward: ParquetForward) -> None:
        self._location = open_location(forward.location)
        self._last_written = checkpoint_path(forward).with_suffix(".written")
        self._database = workspace()

    def send(self, changes: Changes) -> None:
        moment = now()
        shared = {"store_id": changes.store_id, "revision": changes.until}
        shared |= {"written_at": self._next_write_time(moment)}
        for table, rows in _tables(changes).items():
            if rows:
                folder = f"{machine_folder(table, changes.store_id)}/day={moment.date()}"
                self._write(table, [shared | row for row in rows], f"{folder}/{new_name(moment)}")

    def probe(self) -> None:
        with reading() as store:
            store_id = store.store_id()
        # Query engines ignore a name that starts with an underscore.
        key = f"{machine_folder('events', store_id)}/_probe"
        with NamedTemporaryFile(dir=state_folder(), suffix=scratch_suffix()) as empty:
            self._location.put(key, Path(empty.name))
        with suppress(BeaconError):  # A machine need not be allowed to delete.
            self._location.delete([key])

    def close(self) -> None:
        self._database.connection.close()

    def _next_write_time(self, moment: datetime) -> datetime:
        """Return a time after the last batch's, even if the clock was set back.

        Readers take the copy of a row that was written last.
        """
        if last := load_state(self._last_written, _LastWritten).at:
            moment = max(moment, last + timedelta(microseconds=1))
        save_state(self._last_written, _LastWritten(at=moment))
        return moment

    def _write(self, table: str, rows: list[Row], key: str) -> None:
        with NamedTemporaryFile(dir=state_folder(), suffix=scratch_suffix()) as file:
            try:
                self._database.run(
                    f"CREATE OR REPLACE TABLE fleet.{table} AS FROM fleet.{table} LIMIT 0"
                )
                self._database.insert(f"fleet.{table}", rows)
                self._database.run(
                    f"COPY fleet.{table} TO {quoted(file.name)} "
                    f"({PARQUET_OPTIONS}, USE_TMP_FILE false)"
                )
            except duckdb.Error as error:
                raise Unavailable(f"cannot make a Parquet file: {reason(error)}") from error
            with allowing_exit():
                self._location.put(key, Path(file.name))


def _tables(changes: Changes) -> dict[str, list[Row]]:
    """Return the batch's rows for each table."""
    hosts = _hosts(changes)

    def with_host(rows: list[Row], end: str = "") -> list[Row]:
        return [
            row | {"host": hosts.get((row[f"{end}harness"], row[f"{end}session_id"])) or this_host}
            for row in rows
        ]

    this_host = os.uname().nodename
    return {
        "events": [
            asdict(each.event) | {"revision": each.revision, "is_fact": each.is_fact}
            for each in changes.events
        ],
        "sessions": with_host(changes.sessions + _as_withdrawn(changes.withdrawn_sessions)),
        "links": with_host(changes.links + _as_withdrawn(changes.withdrawn_links), "target_"),
        "alerts": with_host(changes.alerts),
    }


def _as_withdrawn(keys: list[Row]) -> list[Row]:
    """Return rows that withdraw these keys. Files never change, so a later row has to say so."""
    return [key | {"is_withdrawn": True} for key in keys]


def _hosts(changes: Changes) -> dict[SessionKey, str | None]:
    """Return each session's host, which only its events name. A hub forwards others' sessions.

    Channels can disagree about the host's name, so the best channel's latest event decides.
    """
    session_ids = {row["session_id"] for row in changes.sessions + changes.alerts}
    session_ids |= {each.event.session_id for each in changes.events}
    with reading() as store:
        found = store.run(
            """SELECT harness, session_id, arg_min(host, (road, -revision)) FROM events
            WHERE session_id IN (SELECT unnest($ids::VARCHAR[])) GROUP BY ALL""",
            ids=list(session_ids),
        )
    return {(harness, session_id): host for harness, session_id, host in found}
