"""Words an alert for Slack and for desktop notifications. Whatever it quotes stays plain text."""

import re
from collections.abc import Callable
from html import escape

from ...core.model.decoding import Json
from ...core.model.finding import Finding
from ...core.model.text import one_line
from ...core.model.times import iso
from ...core.model.to_agent_beacon import summary_value

# Slack takes 3,000 characters in a section and 50 blocks, and escaping can turn one character into
# five.
_MAX_SECTION_LENGTH = 500
_MAX_STEPS = 10
_ZERO_WIDTH_SPACE = "\u200b"
_APPLESCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def slack_message(alert: Finding) -> Json:
    lines = [
        _headline(alert),
        alert.reason,
        *map(summary_value, alert.events[-_MAX_STEPS:]),
        f"{iso(alert.timestamp)}, rule {alert.rule_id}, {alert.harness} {alert.session_id}",
        f"beacon alerts show {alert.alert_id}",
    ]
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


def _escape_for_slack(text: str) -> str:
    """Return the text as one line in which Slack finds no markup, mention or link."""
    escaped = escape(one_line(text, _MAX_SECTION_LENGTH), quote=False)
    return re.sub(r"[@#](?=\w)|:(?=//)", rf"\g<0>{_ZERO_WIDTH_SPACE}", escaped)


def _headline(alert: Finding) -> str:
    return one_line(f"Beacon {alert.severity} alert: {alert.title}", 150)


def _summary(alert: Finding) -> str:
    return one_line(f"{alert.harness}: {''.join(map(summary_value, alert.events[-1:]))}", 200)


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
