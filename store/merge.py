"""Merge a batch into the tables, inside one transaction."""

from ..core.config.settings import Config
from ..core.model.event import Session
from .batch import StagedBatch
from .corrections import correct, note_rewritten
from .database import Database
from .deduplication import choose_facts
from .foreign_alerts import keep_alerts
from .incoming import load_incoming, merge_incoming
from .lineage import decide_kinds, rebuild_lineage, touches_a_cycle
from .pricing import price_models
from .projects import copy_to_events
from .sessions import merge_sessions, title_by_first_prompt
from .tombstones import apply_tombstones
from .traces import join_traces


def merge_batch(database: Database, batch: StagedBatch, config: Config) -> dict[str, int]:
    """Merge the batch, and return how many events of each harness were new or changed."""
    load_incoming(database, batch)
    sessions, joined = join_traces(database, batch.sessions)
    sessions = apply_tombstones(database, sessions, config.capture)
    note_rewritten(database, batch.poll.rewritten)
    stores_text = config.capture.retention == "full"
    merge_sessions(database, sessions)
    changed = merge_incoming(database, stores_text=stores_text) if batch.events else {}
    if joined:
        copy_to_events(database, [session_id for _, session_id in joined])
        title_by_first_prompt(database, joined)
    correct(database, batch.poll, stores_text=stores_text)
    if changed:
        settle_incoming(database, batch, sessions, config)
    database.run("DROP TABLE incoming")
    keep_alerts(database, batch.alerts, origin=None)
    return changed


def settle_incoming(
    database: Database, batch: StagedBatch, sessions: list[Session], config: Config
) -> None:
    """Update all that follows from the rows which have just moved from `incoming` to `events`."""
    _mark_superseded(database)
    choose_facts(database)
    price_models(database, batch.models, config.prices)
    if batch.has_links:
        decide_kinds(database)
    if batch.has_links or touches_a_cycle(database, sessions):
        rebuild_lineage(database)


def _mark_superseded(database: Database) -> None:
    """Flag the events that a rewind undid, whether they or the rewind were stored first."""
    rewinds = """
        SELECT harness, session_id, timestamp, position, rewound_to FROM events
        WHERE rewound_to IS NOT NULL AND withdrawn IS NULL
            AND session_id IN (SELECT session_id FROM incoming)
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
