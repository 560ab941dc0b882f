"""Keeps the rows of `chain_sessions` and `chains`, and computes again only those that changed.

Most of the time that these two views take is spent in `sessions` and `usage`, whose rows are
already cached. So their own SQL is run here over those rows.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping
from operator import is_
from typing import NamedTuple

from ...core.model.event import SessionKey
from ..database import Database, Row
from .view_over_rows import KEY, SPENDING, view_over

_PLACE = KEY | {"started_at": "TIMESTAMP", "relation": "VARCHAR", "parent_session_id": "VARCHAR"}
_DESCRIPTION = _PLACE | {"updated_at": "TIMESTAMP", "title": "VARCHAR", "project": "VARCHAR"}
_MEMBER = {"root_harness": "VARCHAR", "root_session_id": "VARCHAR"} | KEY


class Chains(NamedTuple):
    """What the views `chain_sessions` and `chains` hold."""

    roots: dict[SessionKey, SessionKey]
    """The root of each session's chain."""
    rows: dict[SessionKey, Row]
    """The row of each wanted chain, by its root."""


class ChainCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._structure: object = None
        self._roots: dict[SessionKey, SessionKey] = {}
        self._members: dict[SessionKey, list[SessionKey]] = {}
        self._rows: dict[SessionKey, Row] = {}
        self._made_from: dict[SessionKey, list[Row | None]] = {}

    def current(
        self,
        database: Database,
        sessions: Mapping[SessionKey, Row],
        links: list[Row],
        usage: Mapping[str, list[Row]],
        wanted: Collection[SessionKey],
    ) -> Chains:
        """Return every session's root, and the rows of the wanted sessions' chains.

        `usage` is by session id. A session whose usage may have changed must come as a new row.
        """
        places = {key: [row[column] for column in _PLACE] for key, row in sessions.items()}
        with self._lock:
            if (places, links) != self._structure:
                self._group(database, sessions)
                self._structure = places, links
            members = {
                root: [sessions.get(key) for key in self._members[root]]
                for root in {self._roots[key] for key in wanted if key in self._roots}
            }
            if stale := {root: rows for root, rows in members.items() if self._is_new(root, rows)}:
                self._add_up(database, stale, usage)
            return Chains(self._roots, {root: self._rows[root] for root in members})

    def _is_new(self, root: SessionKey, rows: list[Row | None]) -> bool:
        return root not in self._made_from or not all(map(is_, rows, self._made_from[root]))

    def _group(self, database: Database, sessions: Mapping[SessionKey, Row]) -> None:
        found = view_over(database, "chain_sessions", sessions=(_PLACE, sessions.values()))
        self._roots = {(row["harness"], row["session_id"]): _root_of(row) for row in found}
        self._members, self._rows, self._made_from = defaultdict(list), {}, {}
        for key, root in self._roots.items():
            self._members[root].append(key)

    def _add_up(
        self,
        database: Database,
        chains: dict[SessionKey, list[Row | None]],
        usage: Mapping[str, list[Row]],
    ) -> None:
        members = [
            dict(zip(_MEMBER, (*root, *key), strict=True))
            for root in chains
            for key in self._members[root]
        ]
        stored = [row for rows in chains.values() for row in rows if row]
        spent = [
            row for each in {row["session_id"] for row in stored} for row in usage.get(each, ())
        ]
        found = view_over(
            database,
            "chains",
            chain_sessions=(_MEMBER, members),
            sessions=(_DESCRIPTION, stored),
            usage=(SPENDING, spent),
        )
        self._rows |= {_root_of(row): row for row in found}
        self._made_from |= chains


def _root_of(row: Row) -> SessionKey:
    return row["root_harness"], row["root_session_id"]
