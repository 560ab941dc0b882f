"""Look at the folders of the sessions that a round has stored, and settle every project."""

from ..core.projects.checkouts import find_checkout, remote_of
from ..core.projects.inference import Place
from ..ingest.redaction import Redactor
from ..store import Database
from ..store.projects import follow_moved_remotes, infer_projects, settle_places, unsettled_places


def settle_projects(database: Database) -> None:
    """Give each new session a project, and correct the older ones by what the new ones show."""
    if not (places := unsettled_places(database)):
        return
    redact = Redactor.configured().redact
    found: dict[Place, Place | None] = {}
    current_remotes: dict[str, str] = {}
    for place, is_local in places.items():
        if place.directory and not is_local:
            found[place] = None
        elif checkout := find_checkout(place.directory):
            root, remote = redact(checkout.root), checkout.remote and redact(checkout.remote)
            remote_then = remote_of(place.directory, checkout._replace(remote=remote), place.remote)
            found[place] = Place(place.directory, root, remote_then)
            current_remotes |= {root: remote} if remote else {}
        else:
            found[place] = place
    settle_places(database, found)
    follow_moved_remotes(database, current_remotes)
    infer_projects(database)
