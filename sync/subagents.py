"""Find the subagents of the sessions that a poll reads because links lead to them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ..core import log
from ..core.fs.layout import subagent_parents_path
from ..core.fs.state import CacheFile, load_state, save_state
from ..core.model.event import Session
from ..runtimes.base.reader import Source
from ..runtimes.base.spec import Runtime
from ..runtimes.registry import reader_of


class _Parents(CacheFile, kw_only=True):
    """The session that spawned each source, so that each source is looked into only once."""

    version: int = 1
    by_session: dict[str, str] = {}
    """The parent's id, which is empty for a session that is not a subagent."""


def with_subagents(runtime: Runtime, sources: Sequence[Source], ids: Collection[str]) -> set[str]:
    """Return these session ids, and those of their subagents at any depth."""
    wanted = set(ids)
    if wanted.isdisjoint(source.session_id for source in sources):
        return wanted
    children: dict[str, list[str]] = defaultdict(list)
    for session_id, parent in _parents(runtime, sources).items():
        children[parent].append(session_id)
    waiting = list(wanted)
    while waiting:
        new = set(children.pop(waiting.pop(), ())) - wanted
        wanted |= new
        waiting += new
    return wanted


def _parents(runtime: Runtime, sources: Sequence[Source]) -> dict[str, str]:
    path = subagent_parents_path(runtime.name)
    known, parents = load_state(path, _Parents).by_session, dict[str, str]()
    for source in sources:
        if source.is_transcript:
            key = source.session_id
            parent = known[key] if key in known else _parent_of(runtime, source)
            if parent is not None:
                parents[key] = parent
    if parents != known:
        save_state(path, _Parents(by_session=parents))
    return parents


def _parent_of(runtime: Runtime, source: Source) -> str | None:
    """Return the parent's id, "" if there is none, or None if the source does not tell yet."""
    parent = None
    try:
        for item in reader_of(runtime).glance(source):
            if not isinstance(item, Session):
                parent = ""
            elif item.relation == "subagent" and item.parent_session_id:
                return item.parent_session_id
    except Exception as error:  # A session that nobody asked for must not fail the sync.
        log.failure(f"cannot find the parent of {source.key}", error)
    return parent
