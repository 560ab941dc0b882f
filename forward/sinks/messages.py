"""Words an alert for Slack and for desktop notifications. Whatever it quotes stays plain text."""

import re
from collections.abc import Callable
from html import escape

from ...core.model.decoding import Json
from ...core.model.finding import Finding
from ...core.model.finding_text import details
from ...core.model.text import one_line
from ...core.model.times import iso
from ...core.model.to_agent_beacon import summary_value
from .folding import Digest, Group, counted

# Slack takes 3,000 characters in a section and 50 blocks, and escaping can turn one character into
# five.
_MAX_SECTION_LENGTH = 500
_MAX_STEPS = 10
_MAX_RULES = 40
_MAX_SUMMARY_LENGTH = 200
_ZERO_WIDTH_SPACE = "\u200b"
_APPLESCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def slack_message(alert: Finding) -> Json:
    lines = _digest_lines(alert) if isinstance(alert, Digest) else _alert_lines(alert)
    texts = filter(None, map(_escape_for_slack, lines))
    return {
        # Slack links a bare domain here, which it does not do in a plain_text block.
        "text": re.sub(r"\.(?=\w)", f".{_ZERO_WIDTH_SPACE}", _escape_for_slack(_headline(alert))),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}}
            for text in texts
        ],
    }


def _alert_lines(alert: Finding) -> list[str]:
    return [
        _headline(alert),
        alert.reason,
        *map(summary_value, alert.events[-_MAX_STEPS:]),
        *_repeats(alert),
        *details(alert),
        f"{iso(alert.timestamp)}, rule {alert.rule_id}, {alert.harness} {alert.session_id}",
        f"beacon alerts show {alert.alert_id}",
    ]


def _repeats(alert: Finding) -> list[str]:
    if not isinstance(alert, Group) or alert.count == 1:
        return []
    since = iso(alert.first_timestamp)
    return [f"This is the latest of {alert.count:,} alerts in this session since {since}."]


def _digest_lines(digest: Digest) -> list[str]:
    left_out = len(digest.rules) - _MAX_RULES
    return [
        _headline(digest),
        *(
            f"{rule.severity}: {counted(rule.count, 'alert')} in "
            f"{counted(rule.sessions, 'session')}, rule {rule.rule_id}: {rule.title}"
            for rule in digest.rules[:_MAX_RULES]
        ),
        *([f"And {counted(left_out, 'more rule')}."] if left_out > 0 else []),
        f"From {iso(digest.first_timestamp)} to {iso(digest.timestamp)}",
        f"beacon alerts --since {iso(digest.first_timestamp)}",
    ]


def _escape_for_slack(text: str) -> str:
    """Return the text as one line in which Slack finds no markup, mention or link."""
    escaped = escape(one_line(text, _MAX_SECTION_LENGTH), quote=False)
    return re.sub(r"[@#](?=\w)|:(?=//)", rf"\g<0>{_ZERO_WIDTH_SPACE}", escaped)


def _headline(alert: Finding) -> str:
    if isinstance(alert, Digest):
        return f"Beacon digest: {alert.title}"
    count = f" ({alert.count:,} times)" if isinstance(alert, Group) and alert.count > 1 else ""
    return one_line(f"Beacon {alert.severity} alert{count}: {alert.title}", 150)


def _summary(alert: Finding) -> str:
    if isinstance(alert, Digest):
        return one_line(alert.reason, _MAX_SUMMARY_LENGTH)
    what = f"{alert.harness}: {''.join(map(summary_value, alert.events[-1:]))}"
    parts = (what, "; ".join(details(alert)))
    return " | ".join(one_line(part, _MAX_SUMMARY_LENGTH) for part in parts if part)


def _notify_send(alert: Finding) -> list[str]:
    # The body is markup, and notify-send expands backslash escapes in it first.
    body = escape(_summary(alert), quote=False).replace("\\", "\\\\")
    return ["--app-name=Beacon", "--", _headline(alert), body]


def _osascript(alert: Finding) -> list[str]:
    script = (word for line in _APPLESCRIPT for word in ("-e", line))
    return [*script, "--", _headline(alert), _summary(alert)]


DESKTOP_COMMANDS: dict[str, Callable[[Finding], list[str]]] = {
    "notify-send": _notify_send,
    "osascript": _osascript,
}
"""For each notification program, the function that builds its arguments."""
