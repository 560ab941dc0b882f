"""Compares a store with what the history that was synced into it is known to hold."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]
Query = Callable[[str], list[Json]]
"""Runs SQL, and returns the rows as `beacon query --format json` gives them."""

_COUNTS = (
    "prompts",
    "commands",
    "failed_commands",
    "file_changes",
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
)


def differences(truth: Json, query: Query) -> list[str]:
    """Return a line for each way in which the store differs from `truth`."""
    return [*wrong_counts(truth, query), *wrong_links(truth, query), *leaked_secrets(truth, query)]


def wrong_counts(truth: Json, query: Query) -> Iterator[str]:
    rows = query(f"select harness, session_id, {', '.join(_COUNTS)} from sessions")
    totals = {name: sum(row[name] or 0 for row in rows) for name in _COUNTS}
    yield from _compared("in all", {"sessions": len(rows), **totals}, truth["totals"])
    stored = {f"{row['harness']} {row['session_id']}": row for row in rows}
    written = {f"{session['harness']} {session['id']}": session for session in truth["sessions"]}
    for name in sorted(stored.keys() | written.keys()):
        if name not in stored:
            yield f"{name}: missing"
        elif name not in written:
            yield f"{name}: no such session was written"
        else:
            counts = {count: stored[name][count] or 0 for count in _COUNTS}
            yield from _compared(name, counts, written[name])


def wrong_links(truth: Json, query: Query) -> Iterator[str]:
    rows = query(
        "select source_harness, source_session_id, target_harness as harness, "
        "target_session_id as session_id from handoffs"
    )
    shape = "{source_harness} {source_session_id} -> {harness} {session_id}"
    stored = Counter(map(shape.format_map, rows))
    written = Counter(map(shape.format_map, truth["links"]))
    yield from (f"missing link {link}" for link in written - stored)
    yield from (f"extra link {link}" for link in stored - written)


def leaked_secrets(truth: Json, query: Query) -> Iterator[str]:
    """Search every column of every table, public or not, for the planted secrets."""
    secrets = {secret["value"]: secret for secret in truth["secrets"]}
    pattern = "|".join(map(re.escape, secrets)).replace("'", "''")
    tables = query("select database_name, schema_name, table_name from duckdb_tables()")
    if not tables:
        yield "no table is visible, so none was searched for secrets"
    for table in tables:
        name = ".".join('"' + part.replace('"', '""') + '"' for part in table.values())
        found = query(
            f"select distinct unnest(regexp_extract_all(whole_row::varchar, '{pattern}')) as value "
            f"from {name} as whole_row"
        )
        for secret in (secrets[row["value"]] for row in found):
            yield "{} holds the {kind} in the {where} of {session_id}".format(name, **secret)


def _compared(subject: str, stored: Json, written: Json) -> Iterator[str]:
    for name, count in stored.items():
        if count != written.get(name, 0):
            yield f"{subject}: {name} is {count:,}, not {written.get(name, 0):,}"
