"""Prepare each item for the store: find its links, redact its secrets, and truncate its text."""

import os
from functools import cache, lru_cache, partial
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import replace

from ..core.account import account_name
from ..core.config.settings import Capture, load_config
from ..core.fs.folders import matching_folder
from ..core.model.decoding import Json, as_object
from ..core.model.event import HANDOFF, PROMPT, REDACTED, Event, Item, Session, without_text
from ..core.model.links import CONTINUATION
from ..core.model.marker import BRIEF_ID
from ..core.model.text import one_line
from ..core.projects.checkouts import find_checkout, remote_of
from ..core.projects.remotes import normalized_remote, project_of_remote
from ..store.titles import TITLE_LENGTH, title_from
from .links.stated import links_of
from .redaction import Redactor
from .truncation import LONG, SHORT, fits, truncate, truncate_cleanly, truncate_json

_FREE_TEXT = {
    "prompt_text": LONG,
    "message_text": LONG,
    "command": LONG,
    "output": SHORT,
    "diff": SHORT,
    "tool_input": SHORT,
}
_SHORT_MESSAGES = ("agent.reasoning",)
_NAMES = (
    "directory",
    "branch",
    "model",
    "harness_version",
    "tool_name",
    "file_path",
    "mcp_server",
    "mcp_tool",
    "project",
    "repository",
    "source_project",
    "source_repository",
)
REDACTED_FIELDS = (*_FREE_TEXT, *_NAMES, "source_session_id", "user", "attributes", "redacted")
_MAX_NAMES_REMEMBERED = 50_000
_free_text_of = attrgetter(*_FREE_TEXT)
_names_of = attrgetter(*_NAMES)
_built_in_redactor = cache(Redactor)


class Pipeline:
    """The steps that every item goes through, set up from the user's `[capture]` settings."""

    def __init__(self, capture: Capture, *, truncates: bool = True) -> None:
        self._truncates = truncates
        self._keeps_text = capture.retention == "full"
        self._redactor = Redactor.configured(capture)
        self.excluded_by = cache(partial(matching_folder, patterns=capture.exclude))
        self._checkout_of = lru_cache(_MAX_NAMES_REMEMBERED)(find_checkout)
        self._clean_names: set[str | None] = {None}
        self._host = os.uname().nodename
        self._account = self._clean_name(account_name())

    @classmethod
    def for_reading(cls, *, truncates: bool = True) -> "Pipeline":
        """Return a pipeline for text that is shown and not stored.

        The user's redaction patterns apply, but the retention setting does not.
        """
        given = load_config().capture
        capture = Capture(redact_patterns=given.redact_patterns, redact_allow=given.redact_allow)
        return cls(capture, truncates=truncates)

    def process(self, item: Item) -> list[Item]:
        """Return what may be stored of `item`.

        An event also gives the links that it states, and a prompt suggests a title.
        """
        if isinstance(item, Session):
            return [self._clean_session(item)]
        if item.user is not None:
            item.user = self._clean_name(item.user)
        elif not item.host or item.host == self._host:
            item.user = self._account
        if item.action == HANDOFF and not item.evidence:
            # An older Beacon, or an imported log, knows only markers.
            item.evidence, item.kind = "marker", item.kind or CONTINUATION
        if item.action != PROMPT or item.withdrawn:
            if item.output and (links := links_of(item)):
                return [self._clean_event(event) for event in (item, *links)]
            return [self._clean_event(item)]
        if not item.delegated:
            # An older Beacon, or an imported log, names no kind.
            item.prompt_kind = item.prompt_kind or "typed"
        events = [self._clean_event(event) for event in (item, *links_of(item))]
        return [*events, title_from(item.session, item.prompt_text, item.position)]

    def clean_alert(self, row: Json) -> Json:
        """Return what may be stored of an alert that another machine raised."""
        if not self._keeps_text:
            row = row | {"reason": row.get("reason_without_text") or row.get("title"), "note": None}
        return row | {
            field: truncate_cleanly(self.redact(text), LONG, self.redact)
            for field in ("title", "reason", "reason_without_text", "note")
            if isinstance(text := row.get(field), str)
        }

    def redact(self, text: str) -> str:
        return self._redactor.redact(text)

    def redact_project(
        self, project: str | None, repository: str | None
    ) -> tuple[str | None, str | None]:
        """Redact both. A pattern may fit only the repository, as the project is in lower case."""
        clean = self._clean_name(repository)
        if repository and clean and project == project_of_remote(repository):
            project = project_of_remote(clean)
        return self._clean_name(project), clean

    def redacted_again(self, stored: Event) -> Event:
        """Return a copy of a stored event, redacted with the current patterns."""
        event = replace(stored, attributes=None, user=self._clean_name(stored.user))
        arguments = as_object(stored.tool_input)
        if (clean := self._clean_json(event, arguments)) != arguments:
            event.tool_input = clean
        event.attributes = self._clean_json(self._clean_event(event), stored.attributes)
        event.brief_id = stored.brief_id
        return event

    def _clean_session(self, session: Session) -> Session:
        title = session.title if self._keeps_text else None
        session.title = title and one_line(self._redactor.redact(title), TITLE_LENGTH)
        remote = normalized_remote(session.repository)
        if session.source_path:  # Only a transcript shows that the folder is on this machine.
            remote = remote_of(session.directory, self._checkout_of(session.directory), remote)
        session.project, session.repository = self.redact_project(session.project, remote)
        session.directory = self._clean_directory(session.directory)
        session.branch = self._clean_name(session.branch)
        return session

    def _clean_event(self, event: Event) -> Event:
        if event.repository:  # It was forwarded or imported, or is being redacted again.
            remote = normalized_remote(event.repository)
            event.project, event.repository = self.redact_project(event.project, remote)
            event.redacted |= event.repository != remote
        if not self._clean_names.issuperset(names := _names_of(event)):
            for field, name in zip(_NAMES, names, strict=True):
                cleaner = self._clean_directory if field == "directory" else self._clean_name
                setattr(event, field, clean := cleaner(name))
                event.redacted |= clean != name and REDACTED in (clean or "")
        if event.source_session_id:
            # A pattern of the user's that happens to fit an id must not break the link.
            event.source_session_id = truncate(
                _built_in_redactor().redact(event.source_session_id), SHORT
            )
        secrets: set[bytes] = set()
        if event.tool_input is not None and not isinstance(event.tool_input, str):
            arguments = self._clean_json(event, event.tool_input, secrets)
            event.tool_input = msgspec.json.encode(arguments).decode()
        if event.attributes:
            event.attributes = self._clean_attributes(event, event.attributes) or None
        # Most events have one short text with no secret in it, and need no more work.
        text = "\n".join(filter(None, _free_text_of(event)))
        if not text:
            return event
        if "beacon-brief" in text and (brief := BRIEF_ID.search(text)):
            event.brief_id = brief[1]
        if secrets or not fits(text, SHORT) or self._redactor.may_hold_secret(text):
            self._redact_text(event, secrets)
            self._cut_text(event)
        elif not self._keeps_text:
            self._cut_text(event)
        return event

    def _clean_directory(self, name: str | None) -> str | None:
        """Redact a directory, unless it is excluded: the store must recognise it to drop it."""
        clean = self._clean_name(name)
        return name if clean != name and self.excluded_by(name) else clean

    def _clean_name(self, name: str | None) -> str | None:
        """Redact and truncate a short field, and remember the values that needed neither."""
        if name is None or name in self._clean_names:
            return name
        clean = truncate_cleanly(self.redact(name), SHORT, self.redact)
        if clean == name and len(self._clean_names) < _MAX_NAMES_REMEMBERED:
            self._clean_names.add(name)
        return clean

    def _clean_attributes(self, event: Event, given: Json) -> Json:
        if not self._keeps_text:
            given = without_text(given)
        clean: Json = self._clean_json(event, given)
        if len(msgspec.json.encode(clean)) <= SHORT:
            return clean
        kept = truncate_json(clean, LONG, self.redact)
        event.truncated |= kept != clean
        return kept

    def _clean_json(self, event: Event, value: Any, secrets: set[bytes] | None = None) -> Any:
        """Return a JSON value without its secrets, and flag the event if that changed it."""
        try:
            if not self._redactor.json_may_hold_secret(value):
                return value
            clean = self._redactor.redact_json(value, found=secrets)
        except RecursionError:
            event.truncated = True
            return {}
        event.redacted |= clean != value
        return clean

    def _redact_text(self, event: Event, secrets: set[bytes]) -> None:
        texts = _texts_of(event)
        clean = self._redactor.redact_together(list(texts.values()), secrets)
        event.redacted |= clean != list(texts.values())
        for field, text in zip(texts, clean, strict=True):
            setattr(event, field, text)

    def _cut_text(self, event: Event) -> None:
        for field, text in _texts_of(event).items():
            limit = SHORT if event.action in _SHORT_MESSAGES else _FREE_TEXT[field]
            kept = truncate_cleanly(text, limit, self.redact) if self._truncates else text
            event.truncated |= kept is not text
            setattr(event, field, kept if self._keeps_text else None)


def _texts_of(event: Event) -> dict[str, str]:
    return {name: text for name in _FREE_TEXT if (text := getattr(event, name))}
