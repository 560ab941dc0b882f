"""Finds the session that the user means by an id, or by the start of one."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from ..errors import BeaconError
from .event import SessionKey
from .text import one_line

SHORTEST_PREFIX = 6
_MAX_LISTED = 10


def matching(wanted: str, sessions: Iterable[SessionKey]) -> list[SessionKey]:
    """Return the sessions with exactly that id, or else those that start with it.

    A prefix matches only if it has at least `SHORTEST_PREFIX` characters.
    """
    starting = sorted(key for key in sessions if key[1].startswith(wanted))
    exact = [key for key in starting if key[1] == wanted]
    return exact or (starting if len(wanted) >= SHORTEST_PREFIX else [])


def require_one(
    wanted: str, titles: Mapping[SessionKey, str | None], *, if_ids_are_equal: str = "Add --harness"
) -> SessionKey:
    """Return the one session that matches, or raise an error that lists the likely ones."""
    found = matching(wanted, titles)
    if len(found) == 1:
        return found[0]
    if found:
        advice = if_ids_are_equal if found[0][1] == found[-1][1] else "Give more of the id"
        raise BeaconError(
            f'"{wanted}" matches {len(found)} sessions. {advice}:{_listing(found, titles)}'
        )
    if near := [key for key in titles if wanted and key[1].startswith(wanted)]:
        raise BeaconError(
            f'"{wanted}" is too short. Give {SHORTEST_PREFIX} or more characters of the id:'
            + _listing(near, titles)
        )
    starts = {key[1][: len(wanted)]: key for key in titles}
    near = [starts[start] for start in get_close_matches(wanted, starts)] or list(titles)
    hint = f" Perhaps one of these:{_listing(near, titles)}" if near else " There are none yet."
    raise BeaconError(f'no session has an id that starts with "{wanted}".{hint}')


def short_ids(ids: Iterable[str], shortest: int = 8) -> dict[str, str]:
    """Return, for each id, a prefix that no other id has."""
    ordered = sorted(set(ids))
    short: dict[str, str] = {}
    for at, full_id in enumerate(ordered):
        neighbours = ordered[max(at - 1, 0) : at] + ordered[at + 1 : at + 2]
        length = shortest
        while length < len(full_id) and any(
            other.startswith(full_id[:length]) for other in neighbours
        ):
            length += 1
        short[full_id] = full_id[:length]
    return short


def _listing(keys: list[SessionKey], titles: Mapping[SessionKey, str | None]) -> str:
    lines = [f"{key[1]}  {key[0]}  {one_line(titles[key] or '', 60)}" for key in keys]
    more = [f"and {len(lines) - _MAX_LISTED} more"] if len(lines) > _MAX_LISTED else []
    return "".join(f"\n  {line.rstrip()}" for line in lines[:_MAX_LISTED] + more)
