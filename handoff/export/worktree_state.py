"""How the working tree differs now from when the session left it."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...core.model.text import printable
from ...ingest.redaction import Redactor
from ..brief.history import History
from ..brief.markdown import code
from ..brief.work import changed_files
from ..git import status_of

_MAX_NAMED = 5
_SLACK_SECONDS = 5


def tree_now(history: History) -> list[str]:
    directory = history.session.directory
    if not directory:
        return ["The session's directory is not on record. Ask the user where the work is."]
    if not os.path.isdir(directory):
        return ["The session's directory no longer exists. Ask the user where the work is now."]
    return _repository(history, Path(directory)) + _own_files(history)


def _repository(history: History, directory: Path) -> list[str]:
    status = status_of(directory)
    if not status:
        return ["The directory is not in a git repository that could be read."]
    redact = Redactor.configured().redact
    now, *uncommitted = (redact(printable(name)) for name in (status.branch, *status.uncommitted))
    then = next((event.branch for event in reversed(history.events) if event.branch), None)
    branch = f"The branch is now {code(now, 100)}"
    if then:
        is_same = then == now or (then, now) == ("HEAD", "(detached)")
        branch += ", as it was." if is_same else f"; the session was on {code(then, 100)}."
    changes = _named("Uncommitted now", uncommitted) or ["The working tree is clean."]
    return [branch if then else f"{branch}.", *changes]


def _own_files(history: History) -> list[str]:
    gone: list[str] = []
    touched: list[str] = []
    ended = history.updated_at.timestamp() + _SLACK_SECONDS if history.updated_at else 0
    for file in changed_files(history.events):
        try:
            if os.stat(os.path.expanduser(file.path)).st_mtime > ended:
                touched.append(file.path)
        except (OSError, ValueError):
            if file.operations[-1] != "delete":
                gone.append(file.path)
    return [
        *_named("Changed by the session and missing now", gone),
        *_named("Changed by the session and again since", touched),
    ]


def _named(label: str, paths: Sequence[str]) -> list[str]:
    names = ", ".join(code(path, 100) for path in paths[-_MAX_NAMED:])
    more = f" and {len(paths) - _MAX_NAMED} more" if len(paths) > _MAX_NAMED else ""
    return [f"{label}: {names}{more}."] if paths else []
