"""Search the stored text. The commands, the dashboard and the MCP server all search from here."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from ...core.errors import BeaconError
from ...core.model.event import SessionKey
from ...core.model.times import to_store_time
from ..database import Database, Row
from ..events import column_by_id
from ..paging import PAGE_BYTES, bytes_in, pages_of
from .search_hits import add_snippet, most_relevant_first, one_for_each_call
from .search_terms import Term, side_by_side, terms_of

Field = Literal["prompts", "messages", "commands", "outputs", "diffs", "paths"]
Sort = Literal["newest", "relevance"]
FIELDS: tuple[Field, ...] = get_args(Field)

# A tool's input is JSON that may have been cut, so it cannot be parsed. An escaped backslash is
# put aside first, so that the `\n` in `C:\\new` is not taken for a line break.
_TOOL_INPUT = r"""if(contains(tool_input, '\'), replace(replace(regexp_replace(replace(
    tool_input, '\\', chr(1)), '\\[nrt]', chr(10), 'g'), '\"', '"'), chr(1), '\'), tool_input)"""
_CALL = "coalesce(command, file_path, tool_name)"
_TEXTS: tuple[tuple[Field, str], ...] = (
    ("prompts", "prompt_text"),
    ("messages", "message_text"),
    ("commands", "command"),
    ("paths", "file_path"),
    ("commands", _TOOL_INPUT),
    ("diffs", "diff"),
    ("outputs", "output"),
)
# What people said and what failed is more often the answer than a file that was merely read.
_HEAVIEST = 4
_WEIGHT = f"""CASE
    WHEN failed OR (action IN ('prompt.submitted', 'agent.message') AND NOT delegated)
        THEN {_HEAVIEST}
    WHEN action IN ('command.executed', 'file.modified') THEN 2
    WHEN action = 'file.read' THEN 0 ELSE 1 END"""
_NEWEST_FIRST = "timestamp DESC, position DESC, event_id"
_ROWS_FOR_EACH_HIT = 4
"""A call has several rows, so more rows are fetched than hits are wanted."""
_FEWEST_RANKED_ROWS = 200
_MAX_COMPARED_TERMS = 12
_COMPARED_ROWS = 2000
_MAX_BYTES_SORTED = 8192
"""A row with more text than this is sorted without it, and its text is loaded afterwards."""
_PUBLIC_KEYS = (
    *("event_id", "timestamp", "harness", "session_id", "title", "directory", "action"),
    *("context", "field", "call", "failed", "host"),
)


class Place(NamedTuple):
    """Everything that is in one of these projects, or in one of these folders or below it."""

    projects: Collection[str] = ()
    folders: Collection[str] = ()


class Query(NamedTuple):
    """What to search for, and where. Both ends of the period are included."""

    text: str = ""
    fields: Collection[Field] = FIELDS
    is_regex: bool = False
    harness: str | None = None
    place: Place | None = None
    since: datetime | None = None
    until: datetime | None = None
    session_id: str | None = None

    def terms(self) -> list[Term]:
        return terms_of(self.text, is_regex=self.is_regex)


def parse_fields(text: str) -> tuple[Field, ...]:
    """Parse a list such as `prompts,outputs`. A name may lack its final s."""
    names = {name.strip().lower().removesuffix("s") + "s": name for name in text.split(",")}
    if unknown := [given for name, given in names.items() if name not in FIELDS]:
        raise BeaconError(f'cannot search in "{unknown[0]}". Choose from {", ".join(FIELDS)}.')
    return tuple(field for field in FIELDS if field in names)


def search(
    database: Database, query: Query, *, sort: Sort = "newest", limit: int = 20
) -> list[Row]:
    """Return the prompts, messages and tool calls that have all the terms. A limit of 0 is none."""
    matcher = _Matcher(database, query)
    order, wanted = _NEWEST_FIRST, limit * _ROWS_FOR_EACH_HIT
    if sort == "relevance":
        order = f"{matcher.closeness()} + weight DESC, {order}"
        wanted = wanted and max(wanted, _FEWEST_RANKED_ROWS)
    while True:
        is_common = sort == "relevance" and _is_often_said(database, query, wanted)
        found = matcher.has_all(matcher.ranks_high() if is_common else None)
        # DuckDB skips the text of rows that are older than the oldest it has kept, so a search
        # for a common word reads little. A window function or a join here would prevent that.
        condition = f"{found} ORDER BY {order} LIMIT {wanted or 'NULL'}"
        rows = matcher.rows(condition, wanted)
        hits = one_for_each_call(rows)
        if not wanted or len(rows) < wanted or len(hits) > limit:
            break
        wanted *= _ROWS_FOR_EACH_HIT
    if sort == "relevance":
        hits = most_relevant_first(matcher.with_snippets(hits))[: limit or None]
    else:
        hits = matcher.with_snippets(hits[: limit or None])
    return _as_hits(database, hits)


def _is_often_said(database: Database, query: Query, times: int) -> bool:
    """Return whether that many prompts and messages of the highest weight have all the terms.

    They are a small part of the text, so this is quick. If they fill the ranking, a lighter row can
    enter it only by having the terms side by side, which spares most rows most of their tests.
    """
    fields = [field for field in query.fields if field in ("prompts", "messages")]
    if not fields or not times:
        return False
    matcher = _Matcher(database, query._replace(fields=fields))
    found = matcher.has_all(f"{_WEIGHT} = {_HEAVIEST}")
    return len(matcher.run(f"SELECT true FROM events WHERE {found} LIMIT {times}")) == times


class SessionHits:
    """The sessions in which `search` finds something, in `keys`."""

    def __init__(self, database: Database, query: Query) -> None:
        self._database, self._matcher = database, _Matcher(database, query)
        rows = self._matcher.run(
            f"""SELECT harness, session_id,
                arg_max(rowid, (timestamp, position, action), {_ROWS_FOR_EACH_HIT})
            FROM events WHERE {self._matcher.has_all()} GROUP BY ALL"""
        )
        self._newest: dict[SessionKey, list[int]] = {(row[0], row[1]): row[2] for row in rows}
        self.keys = self._newest.keys()

    def newest(self, keys: Sequence[SessionKey]) -> dict[SessionKey, Row]:
        """Return the hit that `search` lists first in each of these sessions that has one."""
        numbers = [str(number) for key in keys for number in self._newest.get(key, ())]
        condition = f"rowid IN ({', '.join(numbers) or 'NULL'}) ORDER BY {_NEWEST_FIRST}"
        hits = one_for_each_call(self._matcher.rows(condition, len(numbers)))
        firsts = {(hit["harness"], hit["session_id"]): hit for hit in reversed(hits)}
        rows = self._matcher.with_snippets(list(firsts.values()))
        return {(hit["harness"], hit["session_id"]): hit for hit in _as_hits(self._database, rows)}


def terms_found_together(database: Database, query: Query) -> list[Term]:
    """Return the longest of the terms, with as many others as a recent row has beside it.

    The list is empty if no row has the longest term.
    """
    matcher = _Matcher(database, query)
    terms = matcher.terms[:_MAX_COMPARED_TERMS]
    others = "".join(f", ({matcher.has(term)}) IS TRUE" for term in terms[1:])
    rows = matcher.run(
        f"""SELECT DISTINCT * FROM (
            SELECT true{others} FROM events
            WHERE {matcher.in_scope()} AND ({matcher.has(terms[0])})
            ORDER BY timestamp DESC LIMIT {_COMPARED_ROWS}
        )"""
    )
    found = [[term for term, has in zip(terms, row, strict=True) if has] for row in sorted(rows)]
    best = max(found, key=lambda some: sum(len(term.text) for term in some), default=list[Term]())
    return [term for term in query.terms() if term in best]


class _Matcher:
    """Writes a query's conditions as SQL on `events`, and collects their parameters."""

    def __init__(self, database: Database, query: Query) -> None:
        self._database, self._query = database, query
        self._texts = [(field, sql) for field, sql in _TEXTS if field in query.fields]
        self._values: dict[str, object] = {}
        # The longest term is likely to be the rarest, and spares the most rows the other tests.
        self.terms = sorted(query.terms(), key=lambda term: -len(term.text))
        self._patterns = [term.compiled() for term in self.terms]
        if query.is_regex:
            self._check_with_duckdb(self.terms[0])

    def has(self, term: Term) -> str:
        pattern = self._parameter(term.pattern)
        test = f"regexp_matches(TEXT, {pattern})"
        if term.needs_non_ascii:
            # RE2 cannot skip ahead to such a letter in either case, so ASCII text is ruled out.
            test = f"if(strlen(TEXT) > length(TEXT), {test}, false)"
        tests = {sql: test.replace("TEXT", sql) for _, sql in self._texts}
        if term.word and _TOOL_INPUT in tests:
            # Undoing the escapes is slower than searching, so the text is searched as it is first.
            has_word = f"regexp_matches(tool_input, {self._parameter(term.word)})"
            tests[_TOOL_INPUT] = f"if({has_word}, {tests[_TOOL_INPUT]}, false)"
        return " OR ".join(tests.values())

    def has_all(self, only_if: str | None = None) -> str:
        """Return the condition for a hit. `only_if` is a further one, which is tested first."""
        first, *others = (f"({self.has(term)})" for term in self.terms)
        # With a plain AND, DuckDB would choose which term to look for first.
        found = f"if({first}, {' AND '.join(others)}, false)" if others else first
        return f"{self.in_scope()} AND {f'if({only_if}, {found}, false)' if only_if else found}"

    def ranks_high(self) -> str:
        """Return the condition that a row has the highest weight, or more points than that."""
        return f"{self.closeness()} + {_WEIGHT} >= {_HEAVIEST}"

    def closeness(self) -> str:
        """Return the SQL for the points that a row gets if it has the terms side by side."""
        terms = self._query.terms()[:_MAX_COMPARED_TERMS]
        return f"if({self.has(side_by_side(terms))}, 5, 0)" if len(terms) > 1 else "0"

    def in_scope(self) -> str:
        query, value = self._query, self._parameter
        conditions = ["is_fact", "action <> 'agent.reasoning'", "session_id <> ''"]
        if query.harness:
            conditions.append(f"harness = {value(query.harness)}")
        if query.session_id:
            conditions.append(f"session_id = {value(query.session_id)}")
        if query.since:
            conditions.append(f"timestamp >= {value(to_store_time(query.since))}")
        if query.until:
            conditions.append(f"timestamp <= {value(to_store_time(query.until))}")
        if query.place:
            places = [f"project = {value(name)}" for name in query.place.projects] + [
                f"starts_with(nfc_normalize(directory) || '/', nfc_normalize({value(folder)}))"
                for folder in (f"{folder.rstrip('/')}/" for folder in query.place.folders)
            ]
            conditions.append(f"({' OR '.join(places) or 'false'})")
        return " AND ".join(conditions)

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        return self._database.run(sql, **self._used_in(sql))

    def rows(self, condition: str, most: int) -> list[Row]:
        """Return the matching rows, of which there are at `most` so many, or any number for 0."""
        room = min(_MAX_BYTES_SORTED, PAGE_BYTES // most) if most else 0
        size = bytes_in(
            [_CALL, *(sql.replace(_TOOL_INPUT, "tool_input") for _, sql in self._texts)]
        )
        sql = f"""SELECT event_id, timestamp, harness, session_id, directory, action, call_id,
            failed, tool_name, {_WEIGHT} AS weight,
            if({f"{size} <= {room}" if room else "false"}, {self._list_of_texts()}, NULL) AS texts
            FROM events WHERE {condition}"""
        return self._database.rows(sql, **self._used_in(sql))

    def with_snippets(self, rows: list[Row]) -> list[Row]:
        """Replace the texts of each row with what a hit shows of them, and its score."""
        for row, (call, *texts) in self._with_texts(rows):
            named = zip((field for field, _ in self._texts), texts, strict=True)
            present = [(field, text) for field, text in named if text is not None]
            add_snippet(row, call, present, self._patterns)
        return rows

    def _with_texts(self, rows: list[Row]) -> Iterator[tuple[Row, list[Any]]]:
        """Yield each row with its texts, and load those that it lacks a page at a time."""

        def id_if_lacking(row: Row) -> list[str]:
            return [] if row["texts"] else [str(row["event_id"])]

        for page in pages_of(self._database, rows, id_if_lacking):
            ids = [event_id for row in page for event_id in id_if_lacking(row)]
            loaded = column_by_id(self._database, self._list_of_texts(), ids)
            for row in page:
                yield row, row.pop("texts") or loaded[str(row["event_id"])]

    def _list_of_texts(self) -> str:
        return f"[{', '.join([_CALL, *(sql for _, sql in self._texts)])}]"

    def _parameter(self, value: object) -> str:
        name = f"p{len(self._values)}_"
        self._values[name] = value
        return f"${name}"

    def _used_in(self, sql: str) -> dict[str, object]:
        """Return the parameters that the SQL names, since DuckDB refuses any others."""
        return {name: value for name, value in self._values.items() if f"${name}" in sql}

    def _check_with_duckdb(self, term: Term) -> None:
        """Refuse what only DuckDB's older RE2 rejects, which would look like a broken store."""
        from ..engine import InvalidInputException

        try:
            self._database.run("SELECT regexp_matches('', $pattern)", pattern=term.pattern)
        except InvalidInputException as error:
            raise term.invalid(str(error).removeprefix("Invalid Input Error: ")) from None


def _as_hits(database: Database, rows: list[Row]) -> list[Row]:
    """Give the rows the keys of `beacon search --json`."""
    sessions = database.run(
        """SELECT harness, session_id, title FROM internal.sessions
        WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))""",
        ids=list({row["session_id"] for row in rows}),
    )
    titles = {(harness, session_id): title for harness, session_id, title in sessions}
    hosts = column_by_id(database, "host", [str(row["event_id"]) for row in rows])
    for row in rows:
        row["host"] = hosts[str(row["event_id"])]
        row["title"] = titles.get((row["harness"], row["session_id"]))
    return [{key: row[key] for key in _PUBLIC_KEYS} for row in rows]
