"""Convert a line of agent-beacon's log to Beacon's own events."""

import posixpath

from ..core.model import channels
from ..core.model import event as ev
from ..core.model.decoding import Json, as_list, as_object, as_text
from ..core.model.event import Event, Item, Session, category_of
from ..core.model.from_agent_beacon import leaves, typed_fields
from ..core.model.ids import UNSHARED, event_ids, fingerprint
from ..core.model.times import parse_timestamp
from ..core.model.to_agent_beacon import COLUMN_OF, CONSTANTS
from ..runtimes.names import harness_name

_CHANNELS = {
    each.method: each
    for each in (channels.POLL, channels.HOOK, channels.PLUGIN, channels.OTLP_LOGS)
}
_OUR_ACTIONS = {"file.created": ev.MODIFIED, "agent.response": ev.MESSAGE}
_DERIVED_COLUMNS = (
    "verified",
    "event_id",
    "category",
    "source_known",
    "source_directory",
    "handoff_depth",
)
_USAGE_COLUMNS = (*ev.TOKEN_COLUMNS, "cache_write_1h_tokens", "reasoning_tokens")


def items_of(line: Json) -> list[Item]:
    """Return the session and the events of one line. Raise `ValueError` if it is no event."""
    given = typed_fields(line)
    time = parse_timestamp(given.pop("timestamp", None))
    if not (time and given.get("event.action") and given.get("harness.name")):
        raise ValueError("not an event of agent-beacon's")
    key = given.get("event.id") or fingerprint(str(line))
    columns = {column: given[name] for name, column in COLUMN_OF.items() if name in given}
    # The user stays an attribute too, so that importing a line again changes no stored row.
    given = {k: v for k, v in given.items() if k not in COLUMN_OF or k == "user.name"}
    for column in _DERIVED_COLUMNS:
        columns.pop(column, None)
    method = columns.pop("collection_method", "hook")
    channel = channels.Channel(
        method, _CHANNELS.get(method, channels.OTLP_LOGS).rank + channels.IMPORTED
    )
    harness, session_id = harness_name(columns.pop("harness")), columns.pop("session_id", "")
    stated: str = columns.pop("action")
    usage = {column: columns.pop(column) for column in _USAGE_COLUMNS if column in columns}
    _move_into_columns(stated, given, columns)

    def make_event(action: str, shared: str, fields: Json) -> Event:
        # A link is also found in its prompt, and the two must be one row.
        own_key = shared if action == ev.HANDOFF else key
        ids = event_ids(channel, harness, session_id, action, own_key, shared)
        return Event(
            event_id=ids[0],
            fact_id=ids[1],
            timestamp=time,
            action=action,
            category=category_of(action),
            harness=harness,
            collection_method=method,
            road=channel.rank,
            session_id=session_id,
            position=round(time.timestamp() * 1e6),
            **fields,
        )

    action = _OUR_ACTIONS.get(stated, stated)
    place: Json = {name: columns.get(name) for name in ("directory", "branch")}
    items: list[Item] = [Session(harness=harness, session_id=session_id, **place)]
    if usage:
        # Beacon keeps usage in a row of its own, whichever event agent-beacon attached it to.
        context = place | {name: columns.get(name) for name in ("model", "host", "user")}
        items.append(
            make_event(ev.USAGE, UNSHARED, context | dict.fromkeys(ev.TOKEN_COLUMNS, 0) | usage)
        )
    is_self_link = (columns.get("source_harness"), columns.get("source_session_id")) == (
        harness,
        session_id,
    )
    if action != ev.USAGE and not is_self_link:
        rest = {name: value for name, value in given.items() if name not in CONSTANTS}
        fields = columns | {"attributes": rest or None}
        items.append(make_event(action, _shared_id(action, columns), fields))
    return items


def _move_into_columns(action: str, given: Json, columns: Json) -> None:
    """Move the fields that Beacon has columns for from `given` into `columns`."""
    command, path = given.pop("tool.command", None), given.pop("tool.path", None)
    columns.setdefault("command", command)
    if path := columns.get("file_path", path):
        columns["file_path"] = posixpath.join(columns.get("directory", ""), path)
    result = "\n".join(leaves(given.pop("gen_ai.tool.call.result", None)))
    columns["output"] = given.pop("command.output", None) or result or None
    columns["tool_input"] = given.pop("gen_ai.tool.call.arguments", None)
    columns["failed"] = action == ev.FAILED or bool(columns.get("exit_code"))
    messages = as_list(given.pop("gen_ai.output.messages", None))
    parts = (part for message in messages for part in as_list(as_object(message).get("parts")))
    if text := "\n".join(filter(None, (as_text(as_object(p).get("content")) for p in parts))):
        columns["message_text"] = text
    if action == "file.created":
        columns["file_operation"] = "create"
    if action == ev.HANDOFF:
        columns["source_harness"] = harness_name(columns["source_harness"])
    given.pop("sequence", None)


def _shared_id(action: str, columns: Json) -> str:
    """Return the id by which the other channels know the same action."""
    if action == ev.HANDOFF:
        return f"{columns['source_harness']} {columns['source_session_id']}"
    if action == ev.MODIFIED and columns.get("call_id"):
        return f"{columns['call_id']}\0{columns.get('file_path')}"
    shared = {ev.PROMPT: columns.get("turn_id"), ev.STARTED: "start"}
    return shared.get(action, columns.get("call_id")) or UNSHARED
