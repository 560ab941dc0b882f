"""Puts a finding's details into words, for the terminal, the dashboard and the sinks alike."""

import os

from ..account import account_name
from .decoding import Json
from .finding import Finding
from .text import one_line

_LONGEST_VALUE = 500


def details(finding: Finding) -> list[str]:
    """Return one line of plain text for each detail. The caller must escape it for its medium."""
    return [f"{label}: {value}" for label, value in labelled_details(finding)]


def labelled_details(finding: Finding) -> list[tuple[str, str]]:
    """Return the label and the text of each detail that the finding has."""
    values = {
        "Outcome": finding.outcome,
        "Total": total_in_words(finding),
        "User": finding.user,
        "Host": finding.host,
        "Project": finding.project,
        "Handoff": _handoff(finding.handoff) if finding.handoff else None,
        "Status": None if finding.status == "open" else finding.status,
        "Note": finding.note,
    }
    return [(label, one_line(text, _LONGEST_VALUE)) for label, text in values.items() if text]


def sender_of(finding: Finding) -> str | None:
    """Return `USER@HOST`, or None if the finding is this account's, on this machine."""
    is_here = finding.host == os.uname().nodename and finding.user in (None, account_name())
    if is_here or not finding.host:
        return None
    return one_line("@".join(filter(None, (finding.user, finding.host))), _LONGEST_VALUE)


def total_in_words(finding: Finding) -> str | None:
    """Return what a threshold's events came to, or None for another kind of finding."""
    if finding.total is None:
        return None
    count = finding.event_count or 0
    events = f"{count:,} event{'' if count == 1 else 's'}"
    return events if finding.total == count else f"{_number(finding.total)} from {events}"


def _handoff(fields: Json) -> str:
    """Name the source and say whether the handoff is verified, then list the other fields."""
    rest = dict(fields)
    source = f"from {rest.pop('source_harness', '')} {rest.pop('source_session_id', '')}"
    words = [source, "verified" if rest.pop("verified", False) else "not verified"]
    # Paths go last, so that a long one cannot push the short fields off the end of the line.
    for name, value in sorted(rest.items(), key=lambda item: "/" in str(item[1])):
        words.append(f"{name}={_value(value)}")
    return ", ".join(words)


def _value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return _number(value) if isinstance(value, float) else str(value)


def _number(value: float) -> str:
    return f"{value:.2g}" if abs(value) < 0.1 else f"{value:,.2f}".removesuffix(".00")
