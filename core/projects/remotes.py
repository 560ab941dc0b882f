"""Gives the many spellings of a git remote one form, which holds no credentials."""

import posixpath
import re

from ..regex import lazy_regex

_MAX_LENGTH = 2000
# A password may hold any character, so everything up to the last `@` is dropped. Only the `@` that
# begins a folder's name, as in `/@scope/`, is a part of the path.
_USER = r"(?:.*[^/]@|[^/]*:.*@|@)?"
_HOST = r"(?P<host>\[[\da-fA-F:.]+\]|[\w.-]+)"
_URL = lazy_regex(rf"[\w+.-]+://{_USER}{_HOST}(?::\d*)?(?P<path>/[^?#]*)?(?:[?#].*)?")
_SCP = lazy_regex(rf"(?:[^/]*@)?{_HOST}:(?P<path>[^@?#]*)")
_NORMALIZED = lazy_regex(r"[\w[][\w.[\]-]*(?:/[^:?#]+)?")
_REDACTED = "[REDACTED]"


def normalized_remote(remote: str | None) -> str | None:
    """Return `host/path`, or a local remote's absolute path. Return None for any other text."""
    if not remote or len(remote) > _MAX_LENGTH or not (remote := remote.strip()).isprintable():
        return None
    # A remote helper's name comes first, as in `gcrypt::https://host/path`.
    remote = re.sub(r"^\w+::(?=[\w+.-]+://)", "", remote).removeprefix("file://")
    if remote.startswith("/"):
        return posixpath.normpath(remote).removesuffix("/.git") or None
    found = (_URL if "://" in remote else _SCP).fullmatch(remote)
    if not found or "::" in remote.partition("[")[0]:
        return remote if _NORMALIZED.fullmatch(remote) else None
    host = re.sub(r"^(?:ssh|altssh|www)\.(?=.+\.)", "", found["host"].lower())
    path = (found["path"] or "").strip("/").removesuffix(".git").rstrip("/")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}".rstrip("/")


def project_of_remote(remote: str) -> str:
    """Return the project's name. It is in lower case, since hosts ignore the case of a path."""
    if remote.startswith("/"):
        return remote
    return _REDACTED.join(part.lower() for part in remote.split(_REDACTED))


def have_one_name(remote: str, other: str) -> bool:
    """Return whether two remotes end alike, as they do after a move to another owner or host."""
    return posixpath.basename(remote).lower() == posixpath.basename(other).lower()
