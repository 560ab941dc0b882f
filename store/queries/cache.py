"""Cache each session's totals in this process, and refresh them by revision.

Computing the totals scans every event. With the cache, a page that is reloaded while a sync adds a
few events pays only for the sessions that changed. Callers must not modify the rows.
"""

import threading
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from weakref import WeakKeyDictionary

from ...core.fs.layout import store_path
from ...core.model.event import TOKEN_COLUMNS, SessionKey
from ..database import Database, Row
from ..stamp import Stamp
from .chain_cache import ChainCache, Chains
from .view_over_rows import SPENDING, view_over

# DuckDB pushes an equality all the way down to a view's scans, but not an IN list. So a changed id
# is fetched by itself. Planning takes half of that time, so for more, the whole query is faster.
_MAX_ONE_BY_ONE = 1


class _CachedQuery:
    """A query's rows, grouped by id, of which only the changed groups are fetched again."""

    def __init__(self, query: str, id_column: str, changes: str) -> None:
        """Take the query, and the SQL `changes` that lists the ids changed since `$revision`."""
        self._query, self._id_column, self._changes = query, id_column, changes
        self._lock = threading.Lock()
        self._rows: dict[str, list[Row]] = {}
        self._key: object = None
        self._revision = 0

    def rows(self, database: Database) -> list[Row]:
        return [row for rows in self.by_id(database).values() for row in rows]

    def by_id(self, database: Database) -> dict[str, list[Row]]:
        key = _key_of(database)
        with self._lock:
            is_known = key == self._key and database.revision >= self._revision
            changed = is_known and self._changed_ids(database)
            if changed is False or len(changed) > _MAX_ONE_BY_ONE:
                fresh: dict[str, list[Row]] = defaultdict(list)
                for row in database.rows(self._query):
                    fresh[row[self._id_column]].append(row)
                self._rows = dict(fresh)
            elif changed:
                self._rows = self._rows | {each: self._one(database, each) for (each,) in changed}
            self._key, self._revision = key, database.revision
            return self._rows

    def _one(self, database: Database, wanted: str) -> list[Row]:
        return database.rows(f"FROM ({self._query}) WHERE {self._id_column} = $id", id=wanted)

    def _changed_ids(self, database: Database) -> list[tuple[str]]:
        if database.revision == self._revision:
            return []
        return database.run(self._changes, revision=self._revision)


class _CachedSessions(_CachedQuery):
    def _one(self, database: Database, wanted: str) -> list[Row]:
        spent = _USAGE.by_id(database).get(wanted, ())
        return view_over(database, "sessions", wanted, usage=(SPENDING, spent))


_keys: WeakKeyDictionary[Database, object] = WeakKeyDictionary()


def _key_of(database: Database) -> object:
    """Return the cache's key. The store cannot change while it is open for reading."""
    if database not in _keys:
        _keys[database] = _cache_key(database)
    return _keys[database]


def _cache_key(database: Database) -> object:
    """Return a value that changes when rows are deleted or repriced, which takes no revision.

    The stand-in session of an OTLP trace is deleted when the trace's real session becomes known.
    """
    inode = None
    with suppress(OSError):
        inode = store_path().stat().st_ino
    marks = """SELECT store_id, (SELECT sum(hash(p)) FROM internal.prices AS p),
        (SELECT sum(hash(b)) FROM internal.tombstones AS b),
        (SELECT count(*) FROM internal.traces) FROM internal.store"""
    return inode, Stamp.load().epoch, database.run(marks)


_CHANGED = "SELECT DISTINCT session_id FROM events WHERE revision > $revision"
_CHANGED_WITH_COSTS = f"""
    WITH changed AS MATERIALIZED (
        {_CHANGED} UNION SELECT session_id FROM internal.sessions WHERE revision > $revision
    )
    FROM changed
    UNION SELECT affected_id FROM internal.cost_dependencies SEMI JOIN changed USING (session_id)
"""
_SESSIONS = _CachedSessions("FROM sessions", "session_id", _CHANGED_WITH_COSTS)
_LINKS = _CachedQuery(
    "FROM handoffs", "target_session_id", f"{_CHANGED} AND action = 'session.handoff'"
)
_USAGE = _CachedQuery(
    f"""SELECT harness, session_id, model, project, cost_source,
        time_bucket(INTERVAL 15 MINUTE, timestamp) AS quarter,
        min(timestamp) AS timestamp, max(timestamp) AS last_at,
        internal.total_cost(cost_usd) AS cost_usd,
        {", ".join(f"sum({column})::BIGINT AS {column}" for column in TOKEN_COLUMNS)}
    FROM usage GROUP BY harness, session_id, model, project, cost_source, quarter""",
    "session_id",
    # Other events matter only where a running total is divided among the calls.
    f"""{_CHANGED} AND action = 'token.usage'
    UNION SELECT affected_id FROM internal.cost_dependencies WHERE session_id IN (
        {_CHANGED} UNION SELECT session_id FROM internal.sessions WHERE revision > $revision
    )""",
)


def sessions(database: Database) -> dict[SessionKey, Row]:
    """Return the rows of the view `sessions`."""
    return {(row["harness"], row["session_id"]): row for row in _SESSIONS.rows(database)}


def links(database: Database) -> list[Row]:
    """Return the rows of the view `handoffs`, oldest first."""
    order = ("linked_at", "target_session_id", "source_session_id")
    return sorted(_LINKS.rows(database), key=lambda row: [row[column] for column in order])


def usage_by_quarter_hour(database: Database) -> list[Row]:
    """Return the sums of the view `usage` for each session, model and quarter of an hour.

    Calls without a price have no `cost_source`, so they are summed apart from the others.
    """
    return _USAGE.rows(database)


_CHAINS = ChainCache()


def chains(database: Database, wanted: Collection[SessionKey]) -> Chains:
    """Return every session's root, and the rows of the wanted sessions' chains."""
    usage = _USAGE.by_id(database)
    return _CHAINS.current(database, sessions(database), links(database), usage, wanted)
