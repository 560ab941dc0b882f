"""Reads a span of the store's changes as Polars frames, in the shape of the fleet's files."""

# The annotations of Polars name NumPy, which is not installed.
# pyright: reportUnknownMemberType=false

import os
from collections.abc import Callable

import msgspec
import polars as pl

from ...core.model.event import without_text
from ...store.change_feed import Span, touch_sessions
from ...store.database import Database
from ...store.frames import read_frame
from ..strip_text import DROPPED, program_of
from .layout import KEYS, columns_of
from .sent_costs import SentCosts

_SESSION = ["harness", "session_id"]


def read_events(store: Database, span: Span, *, keeps_text: bool) -> pl.DataFrame:
    """Return the changed events. The caller must have chosen a span that fits in memory."""
    dropped = () if keeps_text else DROPPED["events"]
    stored = {column.name for column in store.columns("events")}
    listed = ", ".join(
        f'"{name}"::{kind} AS "{name}"'
        if name in stored and name not in dropped
        else f'NULL::{kind} AS "{name}"'
        for name, kind in columns_of(store, "events").items()
    )
    events = read_frame(store, f"SELECT {listed} FROM events WHERE {span.has_event()}")
    if not keeps_text:
        events = events.with_columns(
            _mapped(events["command"], program_of),
            _mapped(events["attributes"], _attributes_without_text),
        )
    return events if events["revision"].is_sorted() else events.sort("revision")


def read_summaries(
    store: Database, span: Span, sent: SentCosts, *, keeps_text: bool
) -> dict[str, pl.DataFrame]:
    """Return the rows of every table but `events`."""
    span.note_sessions(store)
    costs = sent.changed(store, span)
    # New prices change a session's cost without touching any of its events.
    touch_sessions(store, costs.filter(~pl.col("is_new")).select(_SESSION).unique().to_dicts())
    sessions = _with_withdrawn(store, "sessions", span.sessions(), span.withdrawn_sessions())
    links = _with_withdrawn(store, "links", span.links(), span.withdrawn_links())
    alerts = read_frame(store, span.alerts())
    if not keeps_text:
        sessions = sessions.drop(DROPPED["sessions"])
        alerts = alerts.drop(DROPPED["alerts"]).with_columns(reason="reason_without_text")
    hosts = _hosts(store, span)
    frames = {
        "costs": costs,
        "sessions": _with_host(sessions, hosts, _SESSION),
        "links": _with_host(links, hosts, ["target_harness", "target_session_id"]),
        "alerts": _with_host(alerts, hosts, _SESSION),
    }
    return {table: _shaped(store, table, frame) for table, frame in frames.items()}


def _mapped(column: pl.Series, change: Callable[[str], str | None]) -> pl.Series:
    """Call the function once for each distinct value, so that both paths strip text with it."""
    old = column.drop_nulls().unique()
    new = pl.Series([change(value) for value in old], dtype=pl.String)
    return column.replace_strict(old, new, default=None, return_dtype=pl.String)


def _attributes_without_text(attributes: str) -> str | None:
    kept = without_text(msgspec.json.decode(attributes) or {})
    return msgspec.json.encode(kept).decode() if kept else None


def _with_withdrawn(store: Database, table: str, rows_sql: str, keys_sql: str) -> pl.DataFrame:
    """Add a row that withdraws each key that is gone. Files never change, so a row must say so."""
    rows = read_frame(store, rows_sql)
    gone = read_frame(store, keys_sql).join(rows, on=KEYS[table].split(", "), how="anti")
    return pl.concat([rows, gone.with_columns(is_withdrawn=True)], how="diagonal")


def _hosts(store: Database, span: Span) -> pl.DataFrame:
    """Return each session's host, which only its events name. A hub forwards others' sessions.

    Channels can disagree about the host's name, so the best channel's latest event decides.
    """
    return read_frame(
        store,
        f"""SELECT harness, session_id, nullif(arg_min(host, (road, -revision)), '') AS host
        FROM events
        WHERE session_id IN (
            SELECT session_id FROM touched UNION SELECT session_id FROM ({span.alerts()})
        )
        GROUP BY ALL""",
    )


def _with_host(rows: pl.DataFrame, hosts: pl.DataFrame, session: list[str]) -> pl.DataFrame:
    return (
        rows.drop("host", strict=False)
        .join(hosts, left_on=session, right_on=_SESSION, how="left", maintain_order="left")
        .with_columns(pl.col("host").fill_null(os.uname().nodename))
    )


def _shaped(store: Database, table: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Give the rows the columns of the table's files. A column that they lack is NULL."""
    listed = ", ".join(f'NULL::{kind} AS "{n}"' for n, kind in columns_of(store, table).items())
    empty = read_frame(store, f"SELECT {listed} LIMIT 0")
    return pl.concat([empty, rows], how="diagonal_relaxed").select(empty.columns).cast(empty.schema)
