"""Answers `beacon rules show`, lists exceptions, and says what a new one would do."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec

from ..core.config.timezone import zone
from ..core.errors import BeaconError
from ..core.fs.layout import exceptions_path
from ..core.model.finding import STATUSES
from ..core.model.times import as_utc, now, parse_duration, parse_end, to_store_time
from ..store import Database, reading
from .advice import condition_warnings
from .document import Document
from .exception_sql import RuleException, excepted_sql
from .files import rule_files
from .library import load_installed

_CONDITION_KEYS = ("match", "correlation", "threshold")


class ListedException(msgspec.Struct):
    id: str
    rule_id: str
    condition: str
    why: str
    until: datetime | None
    state: str
    """One of active, lapsed and broken."""
    problem: str | None
    path: str
    line: int


class Fired(msgspec.Struct):
    """How often a rule has raised an alert, by the times of the alerts' events."""

    total: int
    last_24_hours: int
    last_7_days: int
    last: datetime | None
    by_status: dict[str, int]


class ShownRule(NamedTuple):
    rule: dict[str, Any]
    """The keys of the rule's file but its tests, with where it is from and whether it is on."""
    exceptions: list[ListedException]
    fired: Fired
    warnings: list[str]


class Effect(msgspec.Struct):
    """What an exception would have done to the stored alerts of its rule."""

    warnings: list[str]
    alerts: int | None = None
    """The number of the rule's stored alerts, or None if the store could not be read."""
    excepted: int | None = None
    """How many of them have an event that the exception covers."""


def show_rule(rule_id: str) -> ShownRule:
    library = load_installed()
    installed = library.require(rule_id)
    (file,) = rule_files(Path(installed.origin))
    written = msgspec.to_builtins(Document(file.origin, file.text()).rule)
    del written["tests"]
    source = "built-in" if installed.is_built_in else "added"
    rule = written | {"enabled": installed.enabled, "source": source, "path": installed.origin}
    with reading() as database:
        fired = _fired(database, rule_id)
    exceptions = [listed(each) for each in library.exceptions.of(rule_id)]
    return ShownRule(rule, exceptions, fired, library.exceptions.warnings([rule_id]))


def condition_text(rule: dict[str, Any]) -> str:
    """Return the conditions of a rule that `show_rule` gave."""
    return "\n".join(_outline({key: rule.get(key) for key in _CONDITION_KEYS}))


def _outline(table: dict[str, Any]) -> Iterator[str]:
    """Yield the lines of a rule's conditions, laid out as in its file but without quoting."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield f"{key}:"
            yield from (f"  {line}" for line in _outline(cast(dict[str, Any], value)))
        elif isinstance(value, list):
            yield f"{key}:"
            for member in cast(list[dict[str, Any]], value):
                for number, line in enumerate(_outline(member)):
                    yield f"{'    ' if number else '  - '}{line}"
        elif isinstance(value, str) and "\n" in value.strip():
            yield f"{key}: |"
            yield from (f"  {line}" for line in value.strip().split("\n"))
        elif isinstance(value, str):
            yield f"{key}: {value.strip()}"
        elif value is not None:
            yield f"{key}: {str(value).lower().removesuffix('.0')}"


def parse_until(text: str) -> datetime:
    """Parse a duration from now, or a date or time. A date includes the whole day."""
    if text.strip().lower() == "tomorrow":
        return parse_end("today", zone()) + timedelta(days=1)
    try:
        return now() + parse_duration(re.sub(r"(?i)^\s*(?:in |\+)", "", text))
    except OverflowError:
        raise BeaconError("that is too far away. Leave it out to set no end.") from None
    except BeaconError:
        return parse_end(text, zone())


def list_exceptions(rule_id: str | None = None) -> tuple[list[ListedException], list[str]]:
    """Return the exceptions of one rule or of all, and warnings about those that are skipped."""
    library = load_installed()
    exceptions = library.exceptions
    if rule_id is None:
        return list(map(listed, exceptions.entries)), exceptions.warnings()
    if not (found := exceptions.of(rule_id)):
        library.require(rule_id)
    return list(map(listed, found)), exceptions.warnings([rule_id])


def listed(each: RuleException) -> ListedException:
    has_lapsed = each.until and each.until < now()
    state = "broken" if each.problem else "lapsed" if has_lapsed else "active"
    given = each.id, each.rule, each.condition, each.why, each.until
    return ListedException(*given, state, each.problem, str(exceptions_path()), each.line)


def effect_of(exception: RuleException, *, is_saved: bool = True) -> Effect:
    """Try a new exception on the store. It may be saved by now, so a failure is only a warning."""
    effect = Effect(condition_warnings(exception.condition))
    if exception.until and exception.until < now():
        effect.warnings.append("its end is in the past, so it covers only events up to then.")
    try:
        with reading() as database:
            effect.alerts, effect.excepted = _count_excepted(database, exception)
            if _is_always_true(database, exception):
                undo = f" To undo this, run: beacon rules exceptions --remove {exception.id}"
                effect.warnings.append(
                    f"the condition is true of every event, so it silences {exception.rule}."
                    + (undo if is_saved else "")
                )
    except BeaconError as error:
        effect.warnings.append(f"it could not be tried on the stored alerts: {error}")
    return effect


def _count_excepted(database: Database, exception: RuleException) -> tuple[int, int]:
    ((alerts, excepted),) = database.run(
        f"""WITH evidence AS (
            SELECT alert_id, unnest(event_ids) AS event_id FROM alerts WHERE rule_id = $rule
        ), excepted AS (
            SELECT event_id FROM events WHERE {excepted_sql([exception])}
        )
        SELECT
            count(DISTINCT alert_id),
            count(DISTINCT alert_id) FILTER (event_id IN (FROM excepted))
        FROM evidence""",
        rule=exception.rule,
    )
    return alerts, excepted


def _is_always_true(database: Database, exception: RuleException) -> bool:
    """Return whether the condition is `true` by itself, or holds for every stored event."""
    if not (condition := exception.compiled):
        return False
    if condition.is_constant:
        return bool(database.value(f"SELECT {condition.sql}"))
    others = f"SELECT 1 FROM events WHERE NOT coalesce({condition.sql}, false) LIMIT 1"
    return bool(database.run("SELECT 1 FROM events LIMIT 1")) and not database.run(others)


def _fired(database: Database, rule_id: str) -> Fired:
    rows = database.run(
        """SELECT
            status, count(*), count(*) FILTER (timestamp >= $day),
            count(*) FILTER (timestamp >= $week), max(timestamp)
        FROM alerts WHERE rule_id = $rule GROUP BY status""",
        rule=rule_id,
        day=to_store_time(now() - timedelta(days=1)),
        week=to_store_time(now() - timedelta(days=7)),
    )
    total, day, week = (sum(row[column] for row in rows) for column in (1, 2, 3))
    last = max((as_utc(row[4]) for row in rows), default=None)
    return Fired(total, day, week, last, dict.fromkeys(STATUSES, 0) | {r[0]: r[1] for r in rows})
