"""Tell which project a folder or a session is in, without a sync."""

import os
from collections.abc import Callable
from functools import cache, cached_property

from ..core import log
from ..core.errors import BeaconError
from ..core.fs.layout import store_path
from ..core.model.event import Session, SessionKey
from ..core.projects.checkouts import find_checkout, real_folder, remote_of
from ..core.projects.inference import Inference, Place
from ..store import Database, reading
from ..store.projects import local_places
from ..store.sessions import every_session


class ProjectFinder:
    """Asks the disk about a folder that exists, and opens the store only for one that is gone."""

    def __init__(
        self, on_warning: Callable[[str], None] | None = None, database: Database | None = None
    ) -> None:
        self._on_warning, self._database = on_warning, database
        self._checkout_of = cache(find_checkout)

    def project_of(self, session: Session) -> str | None:
        """Return the project of a session on this machine."""
        directory = session.directory
        if directory and os.path.isdir(directory):
            checkout = self._checkout_of(directory)
            if checkout or not session.repository:
                return checkout.project if checkout else real_folder(directory)
        stored = self.stored_session(session.key)
        return (stored and stored.project) or self._inferred(directory, session.repository)

    def project_of_folder(self, folder: str) -> str | None:
        return self.project_of(Session(harness="", session_id="", directory=folder))

    def stored_names(self, folder: str) -> set[str]:
        """Return each name that stored sessions may have for the folder's project.

        There are several if it is redacted, or if its remote has changed since the last sync.
        """
        checkout = self._checkout_of(folder)
        names = [self.project_of_folder(folder), checkout and checkout.root]
        redacted = [name and self._redact(name) for name in names]
        return set(filter(None, (*names, *redacted, self._inferred(folder, None))))

    def stored_session(self, key: SessionKey) -> Session | None:
        return self._stored[0].get(key)

    def _inferred(self, directory: str | None, recorded: str | None) -> str | None:
        checkout = self._checkout_of(directory)
        texts = (directory, checkout and checkout.root, remote_of(directory, checkout, recorded))
        place = Place(*(text and self._redact(text) for text in texts))
        return self._stored[1].project_of(place).name

    @cached_property
    def _redact(self) -> Callable[[str], str]:
        from ..ingest.redaction import Redactor

        return Redactor.configured().redact

    @cached_property
    def _stored(self) -> tuple[dict[SessionKey, Session], Inference]:
        """What the store knows. One that cannot be read gives a warning, and knows nothing."""
        try:
            if self._database:
                return _load(self._database)
            if store_path().exists():
                with reading() as database:
                    return _load(database)
        except BeaconError as error:
            log.failure("cannot read the projects in the store", error)
            if self._on_warning:
                self._on_warning(str(error))
        return {}, Inference({})


def _load(database: Database) -> tuple[dict[SessionKey, Session], Inference]:
    sessions = {session.key: session for session, _ in every_session(database)}
    return sessions, Inference(local_places(database))
