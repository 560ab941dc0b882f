"""The SQL that creates the store's tables and views."""

from pathlib import Path
from string import Template

# Each file may use what the files before it create.
_VIEW_FILES = ("facts.sql", "costs.sql", "views.sql", "chains.sql")
_RELATIONS = {"ancestors": "before", "descendants": "after"}


def tables_sql() -> str:
    return _read("schema.sql")


def views_sql() -> str:
    """Return the SQL of every view and macro. The two macros that walk links know of none yet."""
    walks = (walk_sql(name, "'{}'") for name in _RELATIONS)
    return "".join([*map(_read, _VIEW_FILES), *walks])


def view_query(name: str) -> str:
    """Return the query that defines a view."""
    return views_sql().partition(f" VIEW {name} AS ")[2].partition(";\n")[0]


def walk_sql(name: str, graph: str, more_columns: str = "") -> str:
    """Return the SQL that defines `ancestors` or `descendants`, given the graph as a literal."""
    return Template(_read("walk.sql")).substitute(
        name=name, relation=_RELATIONS[name], graph=graph, more_columns=more_columns
    )


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
