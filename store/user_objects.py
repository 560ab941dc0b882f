"""Describe the tables, views and macros that a user has added to a store."""

from functools import cache

from .connection import empty_store
from .database import Database
from .migrations import FORMAT

_Name = tuple[str, str, str]
"""An object's kind, schema and name."""

_OBJECTS = """
    WITH objects AS (
        SELECT 'table' AS kind, database_name, schema_name, table_name AS name, sql AS definition
        FROM duckdb_tables()
        UNION ALL SELECT 'view', database_name, schema_name, view_name, sql
        FROM duckdb_views() WHERE NOT internal
        UNION ALL SELECT 'macro', database_name, schema_name, function_name,
            concat(parameters::VARCHAR, macro_definition)
        FROM duckdb_functions() WHERE NOT internal
        UNION ALL SELECT 'sequence', database_name, schema_name, sequence_name, sql
        FROM duckdb_sequences()
        UNION ALL SELECT 'type', database_name, schema_name, type_name,
            concat(logical_type, labels::VARCHAR)
        FROM duckdb_types() WHERE NOT internal
    )
    SELECT kind, schema_name, name, list(definition ORDER BY definition) FROM objects
    WHERE database_name = current_database() GROUP BY ALL
"""


def user_objects(database: Database) -> dict[_Name, object]:
    """Return the definition of each of the user's objects, and for a table a hash of its rows."""
    found: dict[_Name, object] = {}
    for kind, schema, name, definition in database.run(_OBJECTS):
        # An older format had other objects in its internal schema, and `lineage` was a table.
        is_ours = schema == "internal" or (schema, name) == ("main", "lineage")
        is_older = is_ours and database.format < FORMAT
        if (kind, schema, name) not in _beacons_own() and not is_older:
            content = _hash_rows(database, schema, name) if kind == "table" else None
            found[kind, schema, name] = definition, content
    return found


@cache
def _beacons_own() -> set[_Name]:
    database = empty_store()
    with database.connection:
        return {(kind, schema, name) for kind, schema, name, _ in database.run(_OBJECTS)}


def _hash_rows(database: Database, *names: str) -> object:
    parts = (database.value("SELECT current_database()"), *names)
    table = ".".join('"' + part.replace('"', '""') + '"' for part in parts)
    return database.run(f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM {table}")
