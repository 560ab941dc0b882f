"""Keeping a change to history from raising or sending alerts about it."""

from collections.abc import Collection, Generator
from contextlib import contextmanager
from pathlib import Path

from ...core.fs.layout import state_folder
from ...core.fs.state import State, load_state, save_state
from ...store import Database


class _Told(State):
    alert_ids: set[str] = set()


@contextmanager
def unseen_by_rules(database: Database) -> Generator[None]:
    """A changed row takes a new revision, and a rule that came after it would take it for news."""
    oldest = database.value("SELECT min(revision) FROM internal.rule_progress")
    newest = database.value(
        "SELECT coalesce(max(revision), 0) FROM events WHERE revision > $oldest", oldest=oldest
    )
    yield
    # A rule that is behind must still see what it has not.
    database.run(
        "UPDATE internal.rule_progress SET revision = $now WHERE revision >= $newest",
        now=database.revision,
        newest=newest,
    )


def alert_ids(database: Database) -> set[str]:
    return {each for (each,) in database.run("SELECT alert_id::VARCHAR FROM internal.alerts")}


def already_told() -> set[str]:
    """The alerts that a restore took out of the store. They are raised again, but not sent."""
    return load_state(_told_path(), _Told).alert_ids


def note_as_told(ids: Collection[str]) -> None:
    if ids:
        save_state(_told_path(), _Told(alert_ids={*already_told(), *ids}))


def _told_path() -> Path:
    return state_folder() / "told.json"
