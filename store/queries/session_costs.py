"""Sum what one session cost, alone and with its subagents, as `beacon usage --by session` does."""

from collections import defaultdict
from typing import NamedTuple

from ...core.model.cost_sources import common_source
from ...core.model.event import TOKEN_COLUMNS, SessionKey
from ..database import Database, Row
from . import cache


class Cost(NamedTuple):
    dollars: float | None
    """The cost of the calls that have a price, or None if none has."""
    unpriced_tokens: int
    source: str | None


class SessionCosts(NamedTuple):
    own: Cost
    with_subagents: Cost
    subagents: int
    """How many subagents the session has, at any depth."""


def session_costs(database: Database, key: SessionKey) -> SessionCosts:
    sessions = cache.sessions(database)
    hired: dict[SessionKey, list[SessionKey]] = defaultdict(list)
    for child, row in sessions.items():
        if row["relation"] == "subagent" and child != key:
            hired[child[0], row["parent_session_id"]].append(child)
    family = [key]
    for member in family:
        family += hired[member]
    rows = [sessions[member] | {"unpriced_tokens": 0} for member in family]
    if any(row["cost_usd"] is None and any(row[c] for c in TOKEN_COLUMNS) for row in rows):
        # A row of `sessions` has no cost at all if a single call has no price.
        rows = _partly_priced(database, family)
    own = [row for row in rows if row["session_id"] == key[1]]
    return SessionCosts(_sum(own), _sum(rows), len(family) - 1)


def _partly_priced(database: Database, family: list[SessionKey]) -> list[Row]:
    # DuckDB pushes an equality down to the view's scans, but not a list.
    is_alone = len(family) == 1
    return database.rows(
        f"""SELECT session_id, internal.total_cost(cost_usd) AS cost_usd,
            internal.common_source(cost_source) AS cost_source,
            coalesce(sum({" + ".join(TOKEN_COLUMNS)}) FILTER (cost_usd IS NULL), 0)::BIGINT
                AS unpriced_tokens
        FROM usage WHERE harness = $harness
            AND {"session_id = $ids" if is_alone else "list_contains($ids, session_id)"}
        GROUP BY session_id""",
        harness=family[0][0],
        ids=family[0][1] if is_alone else [session_id for _, session_id in family],
    )


def _sum(rows: list[Row]) -> Cost:
    priced = [row for row in rows if row["cost_usd"] is not None]
    return Cost(
        sum(row["cost_usd"] for row in priced) if priced else None,
        sum(row["unpriced_tokens"] for row in rows),
        common_source({row["cost_source"] for row in priced}),
    )
