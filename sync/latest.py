"""Choose the session that `latest` stands for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..core.errors import BeaconError
from ..core.model.event import Session
from ..core.model.text import one_line
from ..core.projects.usual_folders import is_shared
from .here import Here

Condition = Callable[[Session], bool]
Search = Callable[[Condition], Iterable[Session]]
"""A function that lists the sessions which meet a condition, the best first."""


class NoLatest(BeaconError):
    """There is no session that `latest` could mean."""


class Latest(NamedTuple):
    """The chosen session, and words that say among which sessions it is the newest."""

    session: Session
    among: str

    def __str__(self) -> str:
        session = self.session
        title = f', "{one_line(session.title, 60)}"' if session.title else ""
        place = f", in {session.directory}" if session.directory else ""
        chosen = f"{session.harness} {session.session_id}{title}{place}"
        return one_line(f"latest is {chosen}. It is the newest {self.among}.")


def choose_latest(here: Here, candidates: Search, everything: Search, *, is_named: bool) -> Latest:
    """Return the newest candidate in the worktree, or else in the project.

    Outside any project it is the newest of all, or the newest below a folder that the user named.
    A folder that is not in a repository is a project if any session of `everything` began in it.
    """
    steps: list[tuple[Condition, str]] = [
        (here.shares_worktree, "in this worktree" if here.is_in_repository else "in this folder"),
        (here.holds if is_named else here.shares_project, f"in the project {here.project}"),
    ]
    for condition, among in steps:
        for session in candidates(condition):
            return Latest(session, among)
    is_known = here.is_in_repository or any(everything(here.shares_project))
    if is_named or (is_known and not is_shared(here.folder)):
        raise NoLatest(
            f"no session of the project {here.project} can be taken for `latest`. "
            "Name one by its id: `beacon handoff list` shows the sessions of every project."
        )
    for session in candidates(lambda _: True):
        return Latest(session, "of all, since this folder is in no known project")
    raise NoLatest("there is no session yet. `beacon status` shows where Beacon looks.")
