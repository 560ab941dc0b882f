"""Fetch pages of sessions and of their events, for display on a screen."""

from collections import Counter, defaultdict
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

from ...core.errors import BeaconError
from ...core.fs.folders import is_within
from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.session_lookup import require_one
from ...core.model.times import to_store_time
from ..database import Database, Row
from ..events import events_by_id
from . import cache
from .search import FIELDS, Query, SessionHits

_HIDDEN_ACTIONS = [ev.STARTED, ev.USAGE, ev.RUNNING_COST, ev.INVOKED, ev.REWOUND]
_key_of = itemgetter("harness", "session_id")


class SessionsPage(NamedTuple):
    rows: list[Row]
    total: int
    """The number of sessions on all the pages."""
    subagents: int
    """The number of subagents that match, whether they are listed or not."""


def sessions_page(
    database: Database, query: Query, offset: int, limit: int | None, *, subagents: bool
) -> SessionsPage:
    """Return a page of matching sessions, newest first.

    If the query has text, each session has its newest `hit`, which is None if only its title or
    its id matches.
    """
    found = [row for row in cache.sessions(database).values() if _is_in_scope(row, query)]
    hits = None
    if query.text.strip():
        # The sessions above are already the place's.
        hits, is_named = SessionHits(database, query._replace(place=None)), _name_test(query)
        found = [row for row in found if _key_of(row) in hits.keys or is_named(row)]
    others = [row for row in found if row["relation"] != "subagent"]
    listed = found if subagents else others
    listed.sort(key=itemgetter("updated_at", "session_id", "harness"), reverse=True)
    rows = listed[offset : limit and offset + limit]
    if hits:
        newest = hits.newest(list(map(_key_of, rows)))
        rows = [row | {"hit": newest.get(_key_of(row))} for row in rows]
    return SessionsPage(_with_link_counts(database, rows), len(listed), len(found) - len(others))


def with_known_costs(database: Database, rows: list[Row]) -> list[Row]:
    """Add each session's `tokens`, and `known_usd`, the cost of its calls that have a price."""
    rows = [row | {"tokens": sum(row[column] for column in ev.TOKEN_COLUMNS)} for row in rows]
    known: dict[SessionKey, float] = defaultdict(float)
    if any(row["tokens"] and row["cost_usd"] is None for row in rows):
        for used in cache.usage_by_quarter_hour(database):
            known[used["harness"], used["session_id"]] += used["cost_usd"] or 0
    return [
        row | {"known_usd": row["cost_usd"] or known[row["harness"], row["session_id"]]}
        for row in rows
    ]


def _is_in_scope(session: Row, query: Query) -> bool:
    place = query.place
    return (
        query.harness in (None, session["harness"])
        and session["updated_at"] >= to_store_time(query.since)
        and (not query.until or session["started_at"] <= to_store_time(query.until))
        and (
            not place
            or session["project"] in place.projects
            or session["directory"] in place.projects
            or is_within(session["directory"], place.folders)
        )
    )


def _name_test(query: Query) -> Callable[[Row], bool]:
    """Return a test of whether a session's title has all the terms, or its id starts so."""
    patterns = [term.compiled() for term in query.terms()]
    return lambda session: (
        query.fields == FIELDS
        and (
            session["session_id"].lower().startswith(query.text.lower())
            or all(pattern.search((session["title"] or "").encode()) for pattern in patterns)
        )
    )


def _with_link_counts(database: Database, rows: list[Row]) -> list[Row]:
    links = cache.links(database)
    arriving = Counter((link["target_harness"], link["target_session_id"]) for link in links)
    leaving = Counter((link["source_harness"], link["source_session_id"]) for link in links)
    return [
        row | {"links_in": arriving[key], "links_out": leaving[key]}
        for row in rows
        for key in [(row["harness"], row["session_id"])]
    ]


def undone_prompts(database: Database) -> Counter[SessionKey]:
    """Count the prompts that were taken back, which the view `sessions` includes in `prompts`."""
    return Counter(
        database.run(
            f"SELECT harness, session_id FROM facts WHERE superseded AND action = '{ev.PROMPT}'"
        )
    )


def filter_choices(database: Database) -> tuple[list[str], list[str]]:
    """Return the runtimes and the projects that the store has."""
    rows = cache.sessions(database).values()
    projects = {row["project"] for row in rows if row["project"]}
    return sorted({row["harness"] for row in rows}), sorted(projects)


def project_names(database: Database) -> list[str]:
    """Return the names of the stored projects, without computing any session's totals."""
    rows = database.run("SELECT DISTINCT project FROM internal.sessions WHERE project <> ''")
    return sorted(project for (project,) in rows)


def session_folders(database: Database) -> dict[str, str]:
    """Map each folder in which a session began to its project, in order of project."""
    rows = cache.sessions(database).values()
    pairs = {(r["project"] or r["directory"], r["directory"]) for r in rows if r["directory"]}
    return {directory: project for project, directory in sorted(pairs)}


def stored_session(database: Database, wanted: str, harness: str | None) -> SessionKey:
    """Find the one stored session whose id starts with `wanted`, or raise an error."""
    titles = {
        key: row["title"]
        for key, row in cache.sessions(database).items()
        if key[1].startswith(wanted) and harness in (None, key[0])
    }
    if not titles:
        raise BeaconError(
            f"no stored session{f' of {harness}' if harness else ''} has an id that starts with "
            f'"{wanted}". Check the id, or run `beacon sync` if the session is new.'
        )
    return require_one(wanted, titles)


def timeline_page(
    database: Database, key: SessionKey, offset: int, limit: int
) -> tuple[list[Event], int]:
    """Return a page of the session's events, without bookkeeping ones, and their total number."""
    chosen = database.run(
        """SELECT event_id::VARCHAR, count(*) OVER () FROM facts
        WHERE harness = $harness AND session_id = $id AND NOT list_contains($unshown, action)
        -- Each channel numbers its own positions, so only time can order a mix of channels.
        ORDER BY if(min(road) OVER () < max(road) OVER (), timestamp, NULL), position, timestamp
        LIMIT $limit OFFSET $offset""",
        harness=key[0],
        id=key[1],
        unshown=_HIDDEN_ACTIONS,
        limit=limit,
        offset=offset,
    )
    if offset and not chosen:
        return [], timeline_page(database, key, 0, 1)[1]
    events = events_by_id(database, [row[0] for row in chosen])
    return [events[row[0]] for row in chosen], chosen[0][1] if chosen else 0


def files_of(database: Database, key: SessionKey) -> list[Row]:
    """Return the files that the session changed, the most often changed first."""
    return database.rows(
        """SELECT file_path, count(*) AS changes, arg_max(file_operation, position) AS operation
        FROM facts WHERE harness = $harness AND session_id = $id AND action = 'file.modified'
        GROUP BY ALL ORDER BY changes DESC, file_path""",
        harness=key[0],
        id=key[1],
    )


def children_of(database: Database, key: SessionKey) -> list[Row]:
    """Return the session's subagents and forks."""
    return database.rows(
        """SELECT harness, session_id, title, relation FROM internal.sessions
        WHERE harness = $harness AND parent_session_id = $id ORDER BY session_id""",
        harness=key[0],
        id=key[1],
    )


def one_session(database: Database, key: SessionKey) -> Row:
    """Return the session's row of `sessions`, with the number of links into and out of it."""
    if not (row := cache.sessions(database).get(key)):
        raise BeaconError(f"the session {key[1]} has no events yet. Run `beacon sync`.")
    return _with_link_counts(database, [row])[0]
