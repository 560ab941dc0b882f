"""Defines the OTLP attribute names that a sending Beacon and a receiving one agree on."""

import os

from ..fs.layout import beacon_home
from .ids import fingerprint

SENDER = "beacon.sender"
"""The resource attribute that marks a Beacon's records."""
KIND = "beacon.record"
SESSION_FIELDS = (
    "harness",
    "session_id",
    "title",
    "directory",
    "branch",
    "parent_session_id",
    "relation",
    "project",
    "repository",
)

_GENAI_NAMES = {
    "harness": "gen_ai.agent.name",
    "session_id": "gen_ai.conversation.id",
    "model": "gen_ai.request.model",
    "tool_name": "gen_ai.tool.name",
    "call_id": "gen_ai.tool.call.id",
    "tool_input": "gen_ai.tool.call.arguments",
    "output": "gen_ai.tool.call.result",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cache_read_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cache_write_tokens": "gen_ai.usage.cache_creation.input_tokens",
}


def attribute_name(field: str) -> str:
    """Return the OTLP attribute that carries a field of an event or a session."""
    return _GENAI_NAMES.get(field) or f"beacon.{field}"


def this_sender() -> str:
    """Return an id for this installation, which is the value of the `SENDER` attribute."""
    home = beacon_home().resolve()
    return fingerprint(f"{os.uname().nodename} {home} {home.exists() and home.stat().st_ino}")
