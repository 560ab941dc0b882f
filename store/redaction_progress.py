"""Record which version of the built-in patterns all of the store's text has been through."""

from ..core.model.redaction_version import PATTERNS_VERSION
from .database import Database


def lacks_new_patterns(database: Database) -> bool:
    return database.value("SELECT patterns_version FROM internal.store") < PATTERNS_VERSION


def mark_redacted(database: Database) -> None:
    database.run("UPDATE internal.store SET patterns_version = $now", now=PATTERNS_VERSION)
