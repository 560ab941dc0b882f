"""The SQL that creates the store's tables and views."""

from pathlib import Path


def sql_file(name: str) -> str:
    """Return the text of `schema.sql` or `views.sql`."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
