"""Lists the sessions that a page's header points to."""

from ...core.model.event import HANDOFF, Session, SessionKey
from ...store import Database
from ...store.queries.conversation import links_of_session
from ..brief.history import History
from .finding import Finder
from .page import Relative, Role


def stored_relatives(finder: Finder, database: Database, session: Session) -> list[Relative]:
    """Return the session's parent, its links both ways, its forks and its subagents."""
    found = _parent(finder, session)
    for link in links_of_session(database, session.key):
        source = link["source_harness"], link["source_session_id"]
        target = link["target_harness"], link["target_session_id"]
        role, key = ("after", target) if source == session.key else ("before", source)
        found.append(_relative(finder, role, key, link["kind"], link["evidence"]))
    children = (each for each in finder.stored.values() if each.parent_session_id == session.key[1])
    for child in sorted(children, key=lambda each: each.key):
        if child.harness == session.harness and not finder.why_hidden(child):
            role, kind = ("after", "fork") if child.relation == "fork" else ("subagent", None)
            found.append(_relative(finder, role, child.key, kind))
    return found


def stated_relatives(finder: Finder, history: History) -> list[Relative]:
    """Return the parent and the links that the transcript of an unsynced session names."""
    return _parent(finder, history.session) + [
        _relative(finder, "after", link.session, link.kind, link.evidence)
        if link.source == history.key
        else _relative(finder, "before", link.source, link.kind, link.evidence)
        for link in history.of(HANDOFF)
    ]


def _parent(finder: Finder, session: Session) -> list[Relative]:
    if not session.parent_session_id:
        return []
    role, kind = ("before", "fork") if session.relation == "fork" else ("parent", None)
    return [_relative(finder, role, (session.harness, session.parent_session_id), kind)]


def _relative(
    finder: Finder, role: Role, key: SessionKey, kind: str | None, evidence: str | None = None
) -> Relative:
    return Relative(role, *key, finder.title_of(key), kind, evidence)
