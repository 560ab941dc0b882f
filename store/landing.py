"""Merging a batch into the tables, inside one transaction."""

import glob
import os

from ..core.config import Config
from .barring import turn_away
from .batch import LARGEST_EVENT, StagedBatch
from .database import Column, Database, quoted
from .facts import choose_facts
from .lineage import rebuild_lineage, touches_a_cycle
from .pricing import price_models
from .sessions import merge_sessions

_SET_BY_THE_STORE = (
    *("revision", "digest", "is_fact", "reader_version"),
    *("source_known", "source_directory", "handoff_depth"),
)


def land(database: Database, batch: StagedBatch, config: Config) -> dict[str, int]:
    _load_incoming(database, batch.path)
    sessions = turn_away(database, batch.sessions, config.capture.exclude)
    changed = _merge_incoming(database) if batch.events else {}
    merge_sessions(database, sessions)
    if changed:
        _mark_superseded(database)
        choose_facts(database)
        price_models(database, batch.models, config.prices)
        if batch.has_links or touches_a_cycle(database, sessions):
            rebuild_lineage(database)
    database.run("DROP TABLE incoming")
    return changed


def _load_incoming(database: Database, path: str) -> None:
    given = [c for c in database.columns("events") if c.name not in _SET_BY_THE_STORE]
    types = ", ".join(f"{quoted(column.name)}: {quoted(column.type)}" for column in given)
    # A machine that is renamed has not changed its history.
    content = ", ".join(f'"{column.name}"' for column in given if column.name != "host")
    database.run(
        f"""
        CREATE TEMP TABLE incoming AS
        SELECT {", ".join(map(Column.or_default, given))}, hash({content}) AS digest
        FROM read_json(
            $path, format = 'newline_delimited', columns = {{{types}}}, hive_partitioning = false,
            maximum_object_size = {LARGEST_EVENT + 1}
        )
        """,
        path=glob.escape(path),
    )


def _merge_incoming(database: Database) -> dict[str, int]:
    database.run(
        """
        CREATE OR REPLACE TEMP TABLE known AS
        SELECT
            event_id,
            old.digest = new.digest
                OR (old.action = 'session.handoff' AND old.position < new.position) AS stands
        FROM events AS old JOIN incoming AS new USING (event_id)
        """
    )
    ((standing, outdated),) = database.run(
        "SELECT count(*) FILTER (stands), count(*) FILTER (NOT stands) FROM known"
    )
    if standing:
        database.run(
            "DELETE FROM incoming WHERE event_id IN (SELECT event_id FROM known WHERE stands)"
        )
    if outdated:
        database.run(
            "DELETE FROM events WHERE event_id IN (SELECT event_id FROM known WHERE NOT stands)"
        )
    database.revise(
        """
        INSERT INTO events BY NAME
        SELECT
            * REPLACE (coalesce(host, $host) AS host), $revision + row_number() OVER () AS revision
        FROM incoming
        """,
        host=os.uname().nodename,
    )
    return dict(database.run("SELECT harness, count(*) FROM incoming GROUP BY harness"))


def _mark_superseded(database: Database) -> None:
    """Flag what a rewind took back, whichever of the two was stored first."""
    rewinds = """
        SELECT harness, session_id, timestamp, position, rewound_to FROM events
        WHERE rewound_to IS NOT NULL AND session_id IN (SELECT session_id FROM incoming)
    """
    if not database.run(f"{rewinds} LIMIT 1"):
        return
    database.revise(
        f"""
        UPDATE events SET superseded = true, revision = $revision + taken_back.number
        FROM (
            SELECT event_id, row_number() OVER () AS number
            FROM events AS e SEMI JOIN ({rewinds}) AS r
                ON r.harness = e.harness AND r.session_id = e.session_id
                AND e.position >= r.rewound_to
                AND (e.timestamp, e.position) < (r.timestamp, r.position)
            WHERE NOT e.superseded AND e.road = 0
        ) AS taken_back
        WHERE events.event_id = taken_back.event_id
        """
    )
