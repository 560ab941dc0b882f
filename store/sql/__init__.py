"""The SQL that creates the store's tables and views."""

from pathlib import Path

# Each file may use what the files before it create.
_VIEW_FILES = ("facts.sql", "costs.sql", "views.sql", "chains.sql")


def tables_sql() -> str:
    return _read("schema.sql")


def views_sql() -> str:
    return "".join(map(_read, _VIEW_FILES))


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
