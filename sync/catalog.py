"""List the sessions in the runtimes' own files, and those that only Beacon's store still has."""

import heapq
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from functools import cached_property, partial, reduce
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ..core import log
from ..core.errors import BeaconError
from ..core.fs.folders import is_within
from ..core.fs.layout import pull_folder, store_path
from ..core.model.event import Session, SessionKey
from ..core.model.session_lookup import matching, require_one, short_ids
from ..core.model.times import as_utc
from ..runtimes.base.reader import Source
from ..runtimes.base.spec import Runtime
from ..runtimes.registry import BY_HARNESS, RUNTIMES, reader_of
from ..store import reading
from ..store.pulled_sessions import pulled_sessions
from ..store.sessions import source_paths
from ..store.titles import source_in_title
from ..store.tombstone_backup import Forgotten
from .here import Here
from .latest import Condition, Latest, choose_latest
from .listing import describe_session, updated_at
from .project_finder import ProjectFinder
from .targets import Target

if TYPE_CHECKING:
    from ..ingest.pipeline import Pipeline

LATEST = "latest"
_MAX_HOPS = 20
_MAX_TITLES = 200
_MAX_OPENED_BLINDLY = 200
"""After this many transcripts, it is quicker to ask the store where each session began."""


class Entry(msgspec.Struct, omit_defaults=True, kw_only=True):
    """One session in a listing, in agent-beacon's JSON shape."""

    harness: str
    id: str
    title: str | None = None
    directory: str | None = None
    branch: str | None = None
    source_path: str | None = None
    store: str | None = None
    updated_at: datetime | None
    subagent: bool = False
    parent_id: str | None = None
    archived: bool = False
    host: str | None = None
    """The machine that it ran on, if it was pulled from another."""

    @classmethod
    def of(
        cls,
        session: Session,
        updated_at: datetime | None,
        *,
        archived: bool,
        host: str | None = None,
    ) -> "Entry":
        return cls(
            harness=session.harness,
            id=session.session_id,
            title=session.title,
            directory=session.directory,
            branch=session.branch,
            source_path=None if archived else session.source_path,
            updated_at=updated_at and as_utc(updated_at),
            subagent=session.relation == "subagent",
            parent_id=session.parent_session_id,
            archived=archived,
            host=host,
        )


class Catalog:
    """A read-only view of every session. It adds what it cannot read to `warnings`.

    `on_latest` is given a sentence that says which session `latest` was taken for.
    """

    def __init__(
        self,
        roots: Mapping[str, Path] | None = None,
        on_latest: Callable[[str], None] | None = None,
    ) -> None:
        self._roots, self._on_latest = roots or {}, on_latest
        self._described: dict[SessionKey, Session] = {}
        self._updated_at: dict[SessionKey, datetime] = {}
        self._sources: dict[str, dict[SessionKey, list[Source]]] = {}
        self._keys_by_path: dict[str | None, SessionKey] = {}
        self.forgotten = Forgotten.load()
        self.warnings: list[str] = []
        self.projects = ProjectFinder(self.warnings.append)

    def sources(self, harness: str | None = None) -> dict[SessionKey, list[Source]]:
        """Return each session that a runtime still has, with its files."""
        runtimes = (runtime for runtime in RUNTIMES if harness in (None, runtime.harness))
        return {
            key: files for runtime in runtimes for key, files in self._discover(runtime).items()
        }

    def _discover(self, runtime: Runtime) -> dict[SessionKey, list[Source]]:
        if runtime.harness not in self._sources:
            by_session = self._sources[runtime.harness] = {}
            root = Target.of(runtime, self._roots.get(runtime.harness)).root
            with log.timed(f"{runtime.harness}: discovery under {root}"):
                for source in reader_of(runtime).discover(runtime.harness, root, self.warnings):
                    key = (source.harness, source.session_id)
                    if source.is_transcript and key not in self.forgotten.sessions:
                        by_session.setdefault(key, []).append(source)
                        self._keys_by_path[source.key] = key
        return self._sources[runtime.harness]

    def key_in_sources(self, stored: Session) -> SessionKey | None:
        """Return the key under which `sources` has a stored session, or None if its files are gone.

        That key comes from the file's name. A file that was renamed, or was saved under the name of
        its session's parent, holds a session with another id.
        """
        runtime = BY_HARNESS.get(stored.harness)
        if runtime and stored.key in self._discover(runtime):
            return stored.key
        key = self._keys_by_path.get(stored.source_path)
        return key if key and self._session(key).key == stored.key else None

    def entries(
        self,
        *,
        harness: str | None = None,
        folders: Collection[str] = (),
        subagents: bool = False,
        archived: bool = False,
        limit: int = 0,
        where: Condition | None = None,
    ) -> list[Entry]:
        """List sessions, newest first. `folders` keeps those that began in or below one of them."""

        def is_wanted(entry: Entry) -> bool:
            is_below = not folders or is_within(entry.directory, folders)
            is_forgotten = (entry.harness, entry.parent_id) in self.forgotten.sessions
            return is_below and (not entry.subagent or (subagents and not is_forgotten))

        lister = self._only_stored if archived else self._pulled
        found = [entry for entry, _ in lister(harness, where)]
        live = (entry for entry, _ in self._live(harness, where))
        newest_first = heapq.merge(live, found, key=_order)
        return list(islice(filter(is_wanted, newest_first), limit or None))

    def entry(self, key: SessionKey) -> Entry | None:
        """Return the session with exactly this id, if its runtime has it."""
        return self._entry(key) if key in self.sources(key[0]) else None

    def here(self, folder: str | None = None) -> Here:
        return Here(self.projects, folder)

    def latest(
        self, harness: str | None, folder: str | None = None, skip: Condition | None = None
    ) -> Latest:
        """Choose the session that `latest` means in `folder`, or else in the current folder."""

        def search(
            harness: str | None, skip: Condition | None, where: Condition
        ) -> Iterator[Session]:
            # Unless this machine pulls, the store is opened only if no transcript will do.
            for lister in (self._live_or_pulled, self._only_stored):
                for entry, session in lister(harness, where):
                    if not entry.subagent and not (skip and skip(session)):
                        yield session

        candidates, everything = partial(search, harness, skip), partial(search, None, None)
        chosen = choose_latest(self.here(folder), candidates, everything, is_named=bool(folder))
        if self._on_latest:
            self._on_latest(str(chosen))
        return chosen

    def resolve(self, wanted: str, harness: str | None = None) -> SessionKey:
        """Find the session with this id or unique prefix, or the one that `latest` means.

        The runtimes' own files are searched first, and then Beacon's store.
        """
        if wanted.lower() == LATEST:
            return self._source_key(Entry.of(self.latest(harness).session, None, archived=False))
        present = self.sources(harness)
        pulled = {s.key: s.title for _, s in self._pulled(harness, None)}
        if len(found := matching(wanted, [*present, *pulled])) == 1:
            return found[0]
        titles = pulled if found else {(e.harness, e.id): e.title for e in self._archive(harness)}
        if not found and len(archived := matching(wanted, titles)) == 1:
            return archived[0]
        newest = sorted(
            present.keys() & set(found or present), key=self._last_activity, reverse=True
        )
        opened = {key: self._entry(key) for key in newest[:_MAX_TITLES]}
        listed = {(entry.harness, entry.id): entry for entry in opened.values()}
        titles |= {key: entry.title for key, entry in listed.items()}
        key = require_one(wanted, titles | dict.fromkeys(newest[_MAX_TITLES:]))
        return self._source_key(listed[key]) if key in listed else key

    def short_ids(self, *, archived: bool) -> dict[str, str]:
        """Map each session's id to a short prefix that `resolve` accepts for that session alone."""
        stored = [e.id for e, _ in (self._stored if archived else self._pulled(None, None))]
        return short_ids([*(key[1] for key in self.sources()), *stored])

    def _source_key(self, entry: Entry) -> SessionKey:
        """Return the entry's key in `sources`. It differs from its id if the file was renamed."""
        key, present = (entry.harness, entry.id), self.sources(entry.harness)
        holders = (k for k, files in present.items() if files[-1].path == entry.source_path)
        return key if key in present else next(holders, key)

    @cached_property
    def _pipeline(self) -> "Pipeline":
        # The redactor is slow to import, and finding a session by its id does not need it.
        from ..ingest.pipeline import Pipeline

        return Pipeline.for_reading()

    def _live(
        self, harness: str | None, where: Condition | None
    ) -> Iterator[tuple[Entry, Session]]:
        """Yield the sessions that have transcripts, newest first. Each is opened only in turn."""
        by_age = sorted((-self._last_activity(k).timestamp(), k) for k in self.sources(harness))
        for number, (_, key) in enumerate(by_age):
            if where and number >= _MAX_OPENED_BLINDLY:
                stored = self.projects.stored_session(key)
                if stored and stored.directory and not where(stored):
                    continue
            if not where or where(self._session(key)):
                yield self._entry(key), self._session(key)

    def _only_stored(
        self, harness: str | None, where: Condition | None
    ) -> Iterator[tuple[Entry, Session]]:
        """Yield the sessions that only the store still has, newest first."""
        for entry, session in sorted(self._stored, key=lambda pair: _order(pair[0])):
            is_gone = harness in (None, entry.harness) and not self.key_in_sources(session)
            if is_gone and (not where or where(session)):
                yield entry, session

    def _pulled(
        self, harness: str | None, where: Condition | None
    ) -> Iterator[tuple[Entry, Session]]:
        """Yield the sessions of other machines, newest first."""
        if pull_folder().exists():
            yield from (pair for pair in self._only_stored(harness, where) if pair[0].host)

    def _live_or_pulled(
        self, harness: str | None, where: Condition | None
    ) -> Iterator[tuple[Entry, Session]]:
        both = self._live(harness, where), self._pulled(harness, where)
        return heapq.merge(*both, key=lambda pair: _order(pair[0]))

    def _last_activity(self, key: SessionKey) -> datetime:
        if key not in self._updated_at:
            self._updated_at[key] = max(map(updated_at, self._sources[key[0]][key]))
        return self._updated_at[key]

    def _session(self, key: SessionKey) -> Session:
        if key not in self._described:
            sources = self._sources[key[0]][key]
            sessions = (describe_session(each, self._pipeline, self.warnings) for each in sources)
            self._described[key] = reduce(Session.merged, sessions)
        return self._described[key]

    def _entry(self, key: SessionKey) -> Entry:
        entry = Entry.of(self._session(key), self._last_activity(key), archived=False)
        entry.store = self._sources[key[0]][key][-1].store
        entry.title = self._inherited_title(entry.title) or entry.title
        return entry

    def _inherited_title(self, title: str | None) -> str | None:
        """Return the task's title, if this one only names the session that it was taken from."""
        for _ in range(_MAX_HOPS):
            source = source_in_title(title)
            if not source or source not in self.sources(source[0]):
                break
            title = self._session(source).title
        return None if source_in_title(title) else title

    def _archive(self, harness: str | None) -> list[Entry]:
        return [entry for entry, _ in self._stored if harness in (None, entry.harness)]

    @cached_property
    def _stored(self) -> list[tuple[Entry, Session]]:
        """The sessions in Beacon's store. A store that cannot be read gives a warning and none."""
        try:
            if not store_path().exists():
                return []
            with reading() as database:
                rows = database.rows(
                    """SELECT harness, session_id, title, directory, branch, parent_session_id,
                        relation, updated_at, project, repository, host
                    FROM sessions"""
                )
                pulled, paths = pulled_sessions(database), source_paths(database)
        except BeaconError as error:
            log.failure("cannot list the sessions in the store", error)
            self.warnings.append(str(error))
            return []
        for row in rows:
            row["source_path"] = paths.get((row["harness"], row["session_id"]))
        return [
            (Entry.of(session, row["updated_at"], archived=True, host=host), session)
            for session, row in zip(msgspec.convert(rows, list[Session]), rows, strict=True)
            for host in [row["host"] if session.key in pulled else None]
        ]


def _order(entry: Entry) -> tuple[float, str, str]:
    """Return the sort key that puts the newest entry first."""
    return -entry.updated_at.timestamp() if entry.updated_at else 0, entry.harness, entry.id
