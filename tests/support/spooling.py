"""Input by the live channels, put where the hook and the receivers put it."""

import json

from beacon.core.fs import spool
from tests.support.server import log_request


def hook_prompt(session_id, prompt, cwd="/home/dev/shop"):
    hook = {"hook_event_name": "UserPromptSubmit", "session_id": session_id, "cwd": str(cwd)}
    spool.put("hooks claude", json.dumps(hook | {"prompt": prompt}).encode())


def otlp_prompt(session_id, prompt):
    """As Claude Code sends it, with no directory."""
    request = log_request("claude_code.user_prompt", session=session_id, service="claude-code")
    (record,) = request["resourceLogs"][0]["scopeLogs"][0]["logRecords"]
    for key, text in {"event.name": "user_prompt", "prompt": prompt}.items():
        record["attributes"].append({"key": key, "value": {"stringValue": text}})
    spool.put("otlp logs json", json.dumps(request).encode())
