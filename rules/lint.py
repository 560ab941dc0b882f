"""Runs a rule's own tests, through the same table, SQL and correlation that a sync uses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from ..core.config.validation import suggestion
from ..core.errors import BeaconError
from ..core.model.agent_beacon_schema import DERIVED, FIELD_TYPES
from ..core.model.event import HANDOFF, Event
from ..core.model.from_agent_beacon import flattened, from_agent_beacon
from ..core.model.handoff_graph import Graph
from ..core.model.ids import derive_id
from ..store import Database
from ..store.connection import empty_store
from .advice import rule_warnings
from .compiler import compile_rule
from .correlation import Hit, find_matches
from .document import Document
from .engine import hits_of
from .files import RuleFile
from .library import duplicate_id_error
from .lineage import first_of_each
from .model import Compiled, Fixture, NewerSpec
from .threshold import grouped, times_reached

Redact = Callable[[str], str]
Clean = Callable[[Event], Event]


class Verdict(NamedTuple):
    """The result of linting one rule file."""

    outcome: Literal["ok", "FAIL", "SKIP"]
    file: RuleFile
    rule_id: str | None
    detail: str
    warnings: Sequence[str] = ()


class Linter:
    """A runner of rules' tests, with an empty store of its own."""

    def __init__(self, redact: Redact, clean: Clean) -> None:
        """Take the function that redacts a text, and the one that prepares an event for storing."""
        self._redact, self._clean = redact, clean
        self._database: Database = empty_store()

    def lint(self, files: Iterable[RuleFile]) -> Iterator[Verdict]:
        origins: dict[str, str] = {}
        for file in files:
            rule_id = None
            try:
                document = Document(file.origin, file.text())
                rule_id = document.rule.id
                if origins.setdefault(rule_id, file.origin) != file.origin:
                    raise duplicate_id_error(rule_id, file.origin, origins[rule_id])
                warnings = self._test(document)
                yield Verdict("ok", file, rule_id, f"{len(document.rule.tests)} tests", warnings)
            except BeaconError as error:
                outcome = "SKIP" if isinstance(error, NewerSpec) else "FAIL"
                yield Verdict(outcome, file, rule_id, str(error))

    def _test(self, document: Document) -> list[str]:
        """Run the rule's tests. Raise an error if one fails, and otherwise return the warnings."""
        rule, compiled = document.rule, compile_rule(document)
        written = [self._events(document, number) for number in range(len(rule.tests))]
        for number, (test, matched) in enumerate(self._run(compiled, rule.tests, written)):
            if matched != (test.verdict == "match"):
                did = "matched" if matched else "did not match"
                cause = f'the test "{test.name}" expects {test.verdict}, but the rule {did}.'
                # A warning, such as that of a misspelt action, often says why.
                cause = " ".join([cause, *rule_warnings(document)])
                raise document.error(["tests", str(number)], cause)
        if rule.status == "stable" and len({test.verdict for test in rule.tests}) < 2:
            cause = "a stable rule needs a match test and a no_match test. Add the missing one."
            raise document.error(["tests"], cause)
        stored = [[self._clean(msgspec.structs.replace(e)) for e in events] for events in written]
        changed = [
            document.error(
                ["tests", str(number)],
                f'the test "{test.name}" has the other verdict once its events are redacted and '
                "cut, as stored events are. Match the label or [REDACTED], or use "
                "e.content.redacted.",
            )
            for number, (test, matched) in enumerate(
                self._run(compiled, rule.tests, stored) if stored != written else ()
            )
            if matched != (test.verdict == "match")
        ]
        return [*rule_warnings(document), *map(str, changed), *_field_warnings(document)]

    def _events(self, document: Document, number: int) -> list[Event]:
        """Convert the events of the test with that number."""
        events: list[Event] = []
        for position, given in enumerate(document.rule.tests[number].events):
            try:
                event = from_agent_beacon(given, self._redact)
            except ValueError as error:
                raise document.error(
                    ["tests", str(number), "events", str(position)], f"{error}."
                ) from None
            event.position = event.position or position
            event.event_id = event.fact_id = derive_id(str(number), str(position))
            events.append(event)
        return events

    def _run(
        self, rule: Compiled, tests: list[Fixture], events_of: list[list[Event]]
    ) -> Iterator[tuple[Fixture, bool]]:
        """Yield each test, with whether the rule matched its events."""
        self._database.run("DELETE FROM events")
        rows = [msgspec.to_builtins(event) for events in events_of for event in events]
        self._database.insert("events", [row | {"revision": 1, "digest": 0} for row in rows])
        hits = hits_of(self._database, [rule], "true")[rule.id]
        for test, events in zip(tests, events_of, strict=True):
            event_ids = {event.event_id for event in events}
            # A test names its sessions by id alone, whichever runtimes its events name.
            test_hits = [
                hit._replace(session=("", hit.session[1]))
                for hit in hits
                if hit.event_id in event_ids
            ]
            matches = _reaches_threshold if rule.at_least else _has_match
            yield test, matches(rule, test_hits, events)


def _has_match(rule: Compiled, hits: list[Hit], events: list[Event]) -> bool:
    parents = _graph_of(events).parents
    return bool(find_matches(rule, hits, lambda key: Graph.tree_from(key, parents).keys()))


def _reaches_threshold(rule: Compiled, hits: list[Hit], events: list[Event]) -> bool:
    """Return whether a group reaches the threshold. Events that name no session share one."""
    chains = first_of_each(_graph_of(e for e in events if e.kind != "context").groups())
    hits = [hit._replace(session=("", hit.session[1] or "unnamed")) for hit in hits]
    groups = grouped(rule, hits, lambda session: chains.get(session, session))
    return any(any(times_reached(rule, group)) for group in groups.values())


def _graph_of(events: Iterable[Event]) -> Graph:
    """Return the links that the `session.handoff` events of a test make."""
    links = (
        (("", event.source_session_id), ("", event.session_id))
        for event in events
        if event.action == HANDOFF and event.source_session_id
    )
    return Graph(links, {})


def _field_warnings(document: Document) -> Iterator[str]:
    """Yield a warning for each field in the tests' events that is ignored."""
    for number, test in enumerate(document.rule.tests):
        for name in dict.fromkeys(name for event in test.events for name in flattened(event)):
            if name not in FIELD_TYPES or name in DERIVED:
                hint = "" if name in DERIVED else suggestion(name, FIELD_TYPES, max_listed=0)
                warning = f'the test "{test.name}" gives "{name}", which is ignored. {hint}'
                yield str(document.error(["tests", str(number)], warning.strip()))
