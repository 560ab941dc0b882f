"""Writes a Codex rollout: `CodexSession(home, "x1").prompt("Hi").reply("Hello").save()`.

Only `reply` spends tokens, so that a test can add them up. Its `input` is without the cache.
"""

import json
from collections import Counter

from tests.support.transcript import START, Transcript


class CodexSession(Transcript):
    harness = "codex_cli"

    def __init__(
        self,
        home,
        session_id="codex-1",
        *,
        cwd="/home/dev/shop",
        start=START,
        model="gpt-5",
        branch="main",
        root=None,
        layout="paginated",
        ordinal=0,
        **header,
    ):
        """`root` stands for `CODEX_HOME`. The older layouts are `legacy` and `bare`."""
        super().__init__(home, session_id, cwd, start, model, branch)
        self.root, self.layout, self.ordinal = root or self.home / ".codex", layout, ordinal
        name = f"{self.time:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{session_id}.jsonl"
        self.path = self.root / "sessions" / name
        self.turn_id = None
        self.total = Counter()
        self._turn_starts = []
        header = {"id": session_id, "timestamp": self._tick(), "git": {"branch": branch}, **header}
        if layout == "bare":
            self.raw(header).raw({"record_type": "state"})
            self._message("user", f"<environment_context><cwd>{cwd}</cwd></environment_context>")
        else:
            version = "0.177.3" if layout == "paginated" else "0.120.0"
            usual = {"cwd": self.cwd, "cli_version": version, "source": "cli"}
            mode = {"history_mode": layout} if layout == "paginated" else {}
            self.record("session_meta", **usual | mode | header)

    def record(self, kind, /, **payload):
        if self.layout == "bare":
            return self.raw(payload) if kind == "response_item" else self
        ordinal = {"ordinal": self.ordinal} if self.layout == "paginated" else {}
        self.ordinal += 1
        return self.raw({"timestamp": self._tick(), **ordinal, "type": kind, "payload": payload})

    def event(self, kind, /, **payload):
        return self.record("event_msg", type=kind, **payload)

    def response(self, kind, /, **payload):
        return self.record("response_item", type=kind, **payload)

    def item(self, kind, /, *, turn_id=None, **fields):
        item = {"type": kind, "id": self._new_id("item-"), **fields}
        return self.event("item_completed", turn_id=turn_id or self.turn_id, item=item)

    def prompt(self, text):
        self._turn_starts.append(self.ordinal)
        self.turn_id = self._new_id("")
        self.event("task_started", turn_id=self.turn_id)
        self.record("turn_context", turn_id=self.turn_id, cwd=self.cwd, model=self.model)
        return self.queued(text)

    def queued(self, text):
        """A prompt that joins the turn that is running."""
        self._message("user", text)
        if self.layout == "paginated":
            return self.item("UserMessage", content=[{"type": "text", "text": text}])
        return self.event("user_message", message=text)

    def reply(self, text="Done.", *, input=100, output=20, cache_read=0, cache_write=0):
        usage = {
            "input_tokens": input + cache_read + cache_write,
            "cached_input_tokens": cache_read,
            "cache_write_input_tokens": cache_write,
            "output_tokens": output,
            "reasoning_output_tokens": output // 4,
        }
        if self.layout == "paginated":
            self.item("AgentMessage", content=[{"type": "Text", "text": text}])
            self._message("assistant", text)
            ids = {"turn_id": self.turn_id, "response_id": self._new_id("resp_")}
            self.record("token_usage_record", model=self.model, usage=usage, **ids)
        else:
            self.event("agent_message", message=text)._message("assistant", text)
        self.total.update(usage)
        info = {"total_token_usage": dict(self.total), "last_token_usage": usage}
        return self.event("token_count", info=info)

    def think(self, *parts):
        if self.layout == "paginated":
            self.item("Reasoning", summary_text=parts)
        for text in parts if self.layout == "legacy" else ():
            self.event("agent_reasoning", text=text)
        summary = [{"type": "summary_text", "text": text} for text in parts]
        return self.response("reasoning", summary=summary)

    def tool(self, name, arguments, output="", *, item=None, **fields):
        """`arguments` is text for a custom tool. `item` is what a paginated rollout adds."""
        call_id = self._new_id("call_")
        if isinstance(arguments, str):
            kind, given = "custom_tool_call", {"input": arguments}
        else:
            kind, given = "function_call", {"arguments": json.dumps(arguments)}
        self.response(kind, name=name, call_id=call_id, **given, **fields)
        if item and self.layout == "paginated":
            self.item(item.pop("type"), id=call_id, **item)
        return self.response(f"{kind}_output", call_id=call_id, output=output)

    def command(self, command, output="", *, exit_code=0, **fields):
        argv = ["/bin/bash", "-lc", command]
        if self.layout == "bare":
            return self.tool("shell", {"command": argv}, _with_metadata(output, exit_code))
        item = {"type": "CommandExecution", "command": argv, "aggregated_output": output}
        item |= {"exit_code": exit_code, "status": "failed" if exit_code else "completed"}
        told = f"Wall time: 0.1 seconds\nProcess exited with code {exit_code}\nOutput:\n{output}"
        return self.tool("exec_command", {"cmd": command}, told, item=item | fields)

    def script(self, source, *printed, status="completed", during=()):
        """A code-mode call. `during` holds the events that Codex writes while the script runs."""
        call_id = self._new_id("call_")
        self.response("custom_tool_call", name="exec", call_id=call_id, input=source)
        for event in during:
            self.record("event_msg", **event)
        output = script_output(status, *printed)
        return self.response("custom_tool_call_output", call_id=call_id, output=output)

    def read(self, path, content="text"):
        """Codex reads with a command, so this counts as one too."""
        return self.command(f"cat {path}", content, parsed_cmd=[{"type": "read", "path": path}])

    def write(self, path, content="text"):
        return self._patch("Add", path, "+" + content.replace("\n", "\n+"), content=content)

    def edit(self, path, old="old", new="new"):
        return self._patch("Update", path, f"-{old}\n+{new}", unified_diff=f"-{old}\n+{new}")

    def mcp(self, server, tool, arguments, output="", *, failed=False):
        item = {"type": "McpToolCall", "server": server, "tool": tool, "arguments": arguments}
        item["result"] = {"content": [{"type": "text", "text": output}], "isError": failed}
        item["status"] = "failed" if failed else "completed"
        return self.tool(tool, arguments, output, item=item, namespace=f"mcp__{server}")

    def todos(self, *items):
        """Each item is `(text, status)`."""
        plan = [{"step": text, "status": status} for text, status in items]
        return self.tool("update_plan", {"plan": plan}, "Plan updated")

    def compact(self, summary):
        return self.record("compacted", message=summary, replacement_history=[])

    def title(self, title):
        """Written at once, since names are kept in an index beside the rollouts."""
        self.root.mkdir(parents=True, exist_ok=True)
        with (self.root / "session_index.jsonl").open("a") as index:
            print(json.dumps({"id": self.id, "thread_name": title}), file=index)
        return self

    def rewind(self, turns=1):
        """Takes back the last `turns`. A paginated session goes on in the file that is returned."""
        end = self._turn_starts[-turns]
        del self._turn_starts[-turns:]
        if self.layout != "paginated":
            return self.event("thread_rolled_back", num_turns=turns)
        base = {"thread_id": self.id, "end_ordinal_exclusive": end}
        rest = self._child(self.id, ordinal=end, history_base=base)
        rest.path = rest.path.with_stem(f"{rest.path.stem}_{self.ordinal}")
        return rest

    def fork(self, session_id):
        if self.layout != "paginated":
            return self._copied_into(self._child(session_id, forked_from_id=self.id))
        base = {"thread_id": self.id, "end_ordinal_exclusive": self.ordinal}
        header = {"forked_from_id": self.id, "history_base": base}
        return self._child(session_id, ordinal=self.ordinal, **header)

    def subagent(self, session_id, task):
        header = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": self.id}}}}
        if self.layout == "paginated":
            header["subagent_history_start_ordinal"] = len(self.records) + 1
        return self._copied_into(self._child(session_id, **header)).prompt(task)

    def _child(self, session_id, **header):
        settings = {"cwd": self.cwd, "model": self.model, "branch": self.branch, "root": self.root}
        child = CodexSession(
            self.home, session_id, start=self.time, layout=self.layout, **settings, **header
        )
        child.total = self.total.copy()
        return child

    def _copied_into(self, child):
        for record in self.records:
            child.record(record["type"], **record["payload"])
        return child

    def _new_id(self, prefix):
        return f"{prefix}{self.time:%Y%m%d%H%M%S}-{self.id}-{len(self.records)}"

    def _message(self, role, text):
        kind = "input_text" if role == "user" else "output_text"
        return self.response("message", role=role, content=[{"type": kind, "text": text}])

    def _patch(self, verb, path, body, **change):
        patch = f"*** Begin Patch\n*** {verb} File: {path}\n{body}\n*** End Patch\n"
        whole = path if path.startswith("/") else f"{self.cwd}/{path}"
        changes = {whole: {"type": verb.lower(), **change}}
        item = {"type": "FileChange", "changes": changes, "status": "completed"}
        return self.tool("apply_patch", patch, _with_metadata("Success.", 0), item=item)


def script_output(status, *printed):
    header = f"Script {status}\nWall time 0.1 seconds\nOutput:\n"
    return [{"type": "input_text", "text": text} for text in (header, *printed)]


def _with_metadata(output, exit_code):
    metadata = {"exit_code": exit_code, "duration_seconds": 0.1}
    return json.dumps({"output": output, "metadata": metadata})
