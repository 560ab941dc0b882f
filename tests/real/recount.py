"""Counts prompts, commands, file changes and tokens in raw transcripts, to check the store.

    HOME=A_SCRATCH_HOME python -m tests.real.recount

It shares no code with the readers, and its rules are kept simple on purpose. So a difference is a
place to look: either the reader or this count may be wrong. Run `beacon sync` first.
"""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

MEASURES = ("prompts", "commands", "file_changes", "tokens")
STORED = """SELECT harness, session_id, prompts, commands, file_changes,
    input_tokens + output_tokens + cache_read_tokens + cache_write_tokens AS tokens FROM sessions"""
CLAUDE_TOKENS = ("input", "output", "cache_read_input", "cache_creation_input")
CLAUDE_REFUSALS = ("The user doesn't", "<tool_use_error>", "Permission ", "This command requires")
PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ", re.MULTILINE)


def records(path):
    for line in path.read_text(errors="replace").split("\n"):
        try:
            yield json.loads(line)
        except ValueError:
            continue


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text(content):
    return "\n".join(block.get("text", "") for block in blocks(content))


def count_claude(path, count, seen):
    tools, replies, queue = {}, {}, []
    for record in records(path):
        kind, message = record.get("type"), record.get("message") or {}
        if (uuid := record.get("uuid")) and (uuid in seen or seen.add(uuid)):
            continue
        if kind == "queue-operation":
            if record["operation"] == "enqueue":
                queue.append(text(record.get("content")))
            elif record["operation"] == "popAll":
                queue.clear()
            elif queue:
                said = record.get("content") if record.get("content") in queue else queue[0]
                queue.remove(said)
                count["prompts"] += record["operation"] == "remove" and not said.startswith("<")
        elif kind == "assistant":
            tools |= {b["id"]: b["name"] for b in message["content"] if b["type"] == "tool_use"}
            usage = message.get("usage") or {}
            spent = sum(usage.get(f"{name}_tokens") or 0 for name in CLAUDE_TOKENS)
            replies[message.get("id")] = max(replies.get(message.get("id"), 0), spent)
        elif kind == "user" and not record.get("isMeta") and not record.get("isCompactSummary"):
            count_claude_user(blocks(message["content"]), tools, count)
    count["tokens"] += sum(replies.values())


def count_claude_user(content, tools, count):
    for result in (block for block in content if block["type"] == "tool_result"):
        tool, said = tools.get(result["tool_use_id"]), text(result.get("content"))
        failed = bool(result.get("is_error"))
        count["commands"] += tool == "Bash" and not (failed and said.startswith(CLAUDE_REFUSALS))
        count["file_changes"] += tool in ("Edit", "MultiEdit", "Write") and not failed
        count["prompts"] += failed and "the user said:" in said
        count["prompts"] += tool == "AskUserQuestion" and not failed
    said = text(content).strip()
    count["commands"] += said.startswith("<bash-input>")
    # A skill or a custom command puts its message first, and a built-in command its name.
    is_markup = said.startswith(("<", "[Request interrupted"))
    count["prompts"] += said.startswith("<command-message>") or (bool(said) and not is_markup)


def count_codex(path, count, seen):
    calls, total, is_copy = {}, None, False
    for record in records(path):
        payload = record.get("payload", record)
        kind, name = payload.get("type"), payload.get("name")
        if kind == "task_started":
            is_copy = payload["turn_id"] in seen
            seen.add(payload["turn_id"])
        info = payload.get("info") or {}
        is_new_total = info.get("total_token_usage", total) != total
        total = info.get("total_token_usage", total)
        if is_copy:
            continue
        if is_new_total:
            last = info["last_token_usage"]
            count["tokens"] += last["input_tokens"] + last["output_tokens"]
        elif kind == "user_message" or (payload.get("item") or {}).get("type") == "UserMessage":
            count["prompts"] += 1
        elif kind == "message" and "payload" not in record and payload["role"] == "user":
            count["prompts"] += not text(payload["content"]).startswith("<")
        elif kind == "agent_message" and "NEW_TASK" in text(payload.get("content")):
            count["prompts"] += 1
        elif kind in ("function_call", "custom_tool_call"):
            calls[payload["call_id"]] = name, payload.get("arguments") or payload.get("input")
        elif kind == "patch_apply_end" and payload["call_id"] not in calls and payload["success"]:
            count["file_changes"] += len(payload["changes"])
        elif kind in ("function_call_output", "custom_tool_call_output"):
            count_codex_call(*calls.get(payload["call_id"], ("", "")), payload["output"], count)


def count_codex_call(name, given, output, count):
    if name in ("exec_command", "shell", "shell_command"):
        count["commands"] += not str(output).startswith(("exec_command failed", "failed to parse"))
    elif name == "write_stdin":
        count["commands"] += bool(re.search(r"\w", json.loads(given).get("chars", "")))
    elif name == "exec":
        count["commands"] += given.count("tools.exec_command(")
    elif name == "apply_patch" and "Success" in str(output):
        count["file_changes"] += len(PATCHED_FILE.findall(given))


def count_pi(path, count, _):
    for record in records(path):
        message = record.get("message") or {}
        role, tool, usage = message.get("role"), message.get("toolName"), message.get("usage") or {}
        count["prompts"] += role == "user"
        count["commands"] += role == "bashExecution" or tool == "bash"
        count["file_changes"] += tool in ("edit", "write") and not message.get("isError")
        count["tokens"] += sum(
            usage.get(n, 0) for n in ("input", "output", "cacheRead", "cacheWrite")
        )


def count_gemini(path, count, _):
    messages = {record["id"]: record for record in records(path) if "id" in record}
    for message in messages.values():
        said = text(message.get("content")).strip() if message["type"] == "user" else ""
        count["prompts"] += bool(said) and not said.startswith("<")
        count["tokens"] += (message.get("tokens") or {}).get("total", 0)
        for call in message.get("toolCalls", []):
            ran = call["status"] == "success"
            count["commands"] += ran and call["name"] == "run_shell_command"
            count["file_changes"] += ran and call["name"] in ("write_file", "replace")


def count_copilot(path, count, _):
    tools, totals, replies = {}, 0, 0
    for record in records(path):
        kind, data = record["type"], record["data"]
        count["prompts"] += (
            kind == "user.message" and not data.get("source") and bool(data["content"])
        )
        if "toolName" in data:
            tools[data["toolCallId"]] = data["toolName"]
        elif kind == "tool.execution_complete":
            count["commands"] += tools.get(data["toolCallId"]) in ("bash", "local_shell")
            count["file_changes"] += tools.get(data["toolCallId"]) in ("create", "edit")
        elif kind == "assistant.message":
            replies += data.get("outputTokens", 0)
        elif kind == "session.shutdown":
            used = [metrics["usage"] for metrics in data.get("modelMetrics", {}).values()]
            totals, replies = sum(u["inputTokens"] + u["outputTokens"] for u in used), 0
    count["tokens"] += totals + replies


def codex_id(path):
    header = next(records(path))
    return header.get("payload", header)["id"]


RUNTIMES = {
    "claude_code": (
        ".claude/projects",
        count_claude,
        lambda path: path.stem.removeprefix("agent-"),
    ),
    "codex_cli": (".codex/sessions", count_codex, codex_id),
    "pi_cli": (".pi/agent/sessions", count_pi, lambda path: path.stem.partition("_")[2]),
    "gemini_cli": (".gemini/tmp", count_gemini, lambda path: next(records(path))["sessionId"]),
    "copilot_cli": (".copilot/session-state", count_copilot, lambda path: path.parent.name),
}


def main():
    beacon = Path(sys.executable).with_name("beacon")
    answer = subprocess.check_output([beacon, "query", STORED, "--format", "json"])
    stored = {(row["harness"], row["session_id"]): row for row in json.loads(answer)}
    for harness, (folder, count_file, id_of) in RUNTIMES.items():
        counts, seen = defaultdict(Counter), set()
        for path in sorted((Path.home() / folder).rglob("*.jsonl")):
            count_file(path, counts[id_of(path)], seen)
        sums = Counter()
        for session_id, count in counts.items():
            row = stored.get((harness, session_id), Counter())
            for measure in MEASURES:
                sums.update({("raw", measure): count[measure], ("stored", measure): row[measure]})
                if count[measure] != row[measure]:
                    print(f"  {session_id} {measure}: raw {count[measure]}, stored {row[measure]}")
        totals = (f"{m} {sums['raw', m]:,} raw, {sums['stored', m]:,} stored" for m in MEASURES)
        print(f"{harness}, {len(counts)} sessions: {'; '.join(totals)}")


if __name__ == "__main__":
    main()
