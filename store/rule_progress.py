"""Record how far each rule has read, and which events are too old to send alerts about."""

from collections.abc import Collection, Generator, Mapping
from contextlib import contextmanager
from datetime import datetime

from ..core.model.links import KINDS
from .database import Database
from .lineage import load_graph
from .sessions import IN_SESSIONS, session_parameters


def load_rule_progress(database: Database) -> dict[str, int]:
    """Return the last revision that each rule has seen."""
    return dict(database.run("FROM internal.rule_progress"))


def save_rule_progress(database: Database, progress: Mapping[str, int]) -> None:
    database.run("DELETE FROM internal.rule_progress")
    rows = [{"rule_id": rule_id, "revision": revision} for rule_id, revision in progress.items()]
    database.insert("internal.rule_progress", rows)


@contextmanager
def hidden_from_rules(database: Database) -> Generator[None]:
    """Hide the block's changes from the rules.

    A changed row takes a new revision, so a rule would otherwise treat it as a new event.
    """
    oldest = database.value("SELECT min(revision) FROM internal.rule_progress")
    newest = database.value(
        "SELECT coalesce(max(revision), 0) FROM events WHERE revision > $oldest", oldest=oldest
    )
    yield
    # A rule that was already behind stays there, so that it still sees the events it had missed.
    database.run(
        "UPDATE internal.rule_progress SET revision = $now WHERE revision >= $newest",
        now=database.revision,
        newest=newest,
    )


def finish_first_imports(database: Database, harnesses: Collection[str]) -> set[str]:
    """Record that these runtimes have been read in full, and return those recorded earlier."""
    before = {harness for (harness,) in database.run("SELECT harness FROM internal.imported")}
    database.insert("internal.imported", [{"harness": new} for new in set(harnesses) - before])
    return before


def uncovered_among(database: Database, event_ids: list[str]) -> set[str]:
    """Return those of the events that a newer reader found in old records."""
    if not event_ids:
        return set()
    found = database.run(
        """SELECT event_id::VARCHAR FROM internal.uncovered
        WHERE event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)""",
        ids=event_ids,
    )
    return {event_id for (event_id,) in found}


def behind_old_links(database: Database, event_ids: list[str], seen_until: int) -> set[str]:
    """Return those of the events that are not new, and that an old link now joins to others."""
    if not event_ids:
        return set()
    targets = database.run(
        """SELECT harness, session_id FROM events
        WHERE action = 'session.handoff' AND event_id IN (FROM internal.uncovered)"""
    )
    if not targets:
        return set()
    joined = load_graph(database, KINDS).with_relatives(targets)
    found = database.run(
        f"""SELECT event_id::VARCHAR FROM events
        WHERE event_id IN (SELECT unnest($ids::VARCHAR[])::UUID) AND {IN_SESSIONS}
            AND revision <= $seen_until""",
        ids=event_ids,
        seen_until=seen_until,
        **session_parameters(joined),
    )
    return {event_id for (event_id,) in found}


def quiet_after_a_pull(
    database: Database,
    event_ids: list[str],
    seen_until: int,
    old_until: datetime,
    notifying: Collection[str],
) -> set[str]:
    """Return those of the events on which this machine sends no alert, because of a pull.

    A pulled event is left to its own machine, unless it is recent and from a store in `notifying`.
    Pulled rows can also make a rule match in a session of this machine that is long over.
    """
    if not event_ids:
        return set()
    found = database.run(
        """SELECT event_id::VARCHAR FROM events
        WHERE event_id IN (SELECT unnest($ids::VARCHAR[])::UUID) AND CASE
            WHEN origin IS NOT NULL
            THEN timestamp < $old_until OR NOT list_contains($notifying::VARCHAR[], origin)
            ELSE timestamp < $old_until
                AND EXISTS (FROM events WHERE revision > $seen_until AND origin IS NOT NULL)
                AND session_id NOT IN (
                    SELECT session_id FROM events
                    WHERE revision > $seen_until AND origin IS NULL AND action <> 'session.handoff'
                )
        END""",
        ids=event_ids,
        seen_until=seen_until,
        old_until=old_until,
        notifying=list(notifying),
    )
    return {event_id for (event_id,) in found}


def clear_uncovered(database: Database) -> None:
    """Empty the list of events that a newer reader found in old records."""
    database.run("DELETE FROM internal.uncovered")
