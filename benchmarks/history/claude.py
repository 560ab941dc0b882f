"""Writes sessions in Claude Code's transcript format."""

import re
from pathlib import Path
from typing import Any

from .session import Json, Session, Todos, diff


class ClaudeSession(Session):
    harness = "claude_code"
    version = "2.1.358"
    models = ("claude-opus-4-7", "claude-sonnet-4-6", "claude-sonnet-4-6")
    bills_cache_writes = True
    parent: str | None = None
    prompt_id = ""

    def new_id(self) -> str:
        return self.text.uuid4()

    def path(self) -> Path:
        return Path(".claude/projects", re.sub(r"[^A-Za-z0-9]", "-", self.cwd), f"{self.id}.jsonl")

    def record(self, kind: str, **fields: Any) -> None:
        own = self.text.uuid4()
        self.emit(
            {
                "parentUuid": self.parent,
                "isSidechain": False,
                "type": kind,
                **fields,
                "uuid": own,
                "timestamp": self.stamp(),
                "userType": "external",
                "entrypoint": "cli",
                "cwd": self.cwd,
                "sessionId": self.id,
                "version": self.version,
                "gitBranch": self.branch,
            }
        )
        self.parent = own

    def note(self, kind: str, **fields: Any) -> None:
        """Write a bookkeeping record, which stands outside the chain of uuids."""
        self.emit({"type": kind, "sessionId": self.id, **fields})

    def attach(self, kind: str, reminder: str, **fields: Any) -> None:
        rendered = [{"content": f"<system-reminder>\n{reminder}\n</system-reminder>"}]
        self.record("attachment", attachment={"type": kind, **fields}, rendered=rendered)

    def assistant(self, last: Json, result: str = "") -> None:
        """Write one API message as a record per block, each repeating its id and usage."""
        blocks = [last]
        calls_tool = last["type"] == "tool_use"
        if calls_tool and self.rng.random() < 0.4:
            blocks.insert(0, {"type": "text", "text": self.text.prose(1)})
        if self.rng.random() < 0.4:
            thought = {"thinking": self.text.prose(5), "signature": self.text.blob(600)}
            blocks.insert(0, {"type": "thinking", **thought})
        usage = self.bill(str(last), result)
        message_id, request_id = f"msg_01{self.text.token(22)}", f"req_011{self.text.token(21)}"
        request = self.text.uuid4()
        self.note(
            "api-request",
            id=request,
            timestamp=self.stamp(),
            querySource="repl_main_thread",
            params={"model": self.model, "max_tokens": 128_000, "thinking": {"type": "adaptive"}},
            tail=[self.rng.randbytes(32).hex() for _ in range(2)],
            requestDigest=self.rng.randbytes(32).hex(),
        )
        for index, block in enumerate(blocks):
            message = {
                "id": message_id,
                "type": "message",
                "role": "assistant",
                "model": self.model,
                "content": [block],
                "stop_reason": "tool_use" if calls_tool else "end_turn",
                "stop_sequence": None,
                "usage": {
                    "input_tokens": usage.input,
                    "cache_creation_input_tokens": usage.cache_write,
                    "cache_read_input_tokens": usage.cache_read,
                    "output_tokens": usage.output,
                    "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                    "service_tier": "standard",
                    "cache_creation": {
                        "ephemeral_1h_input_tokens": 0,
                        "ephemeral_5m_input_tokens": usage.cache_write,
                    },
                    "speed": "standard",
                },
            }
            self.record(
                "assistant",
                message=message,
                apiBlockIndex=index,
                requestId=request_id,
                requestRef=request,
            )

    def tool(self, name: str, args: Json, result: str, detail: Any, **flags: bool) -> None:
        call = f"toolu_01{self.text.token(22)}"
        self.assistant({"type": "tool_use", "id": call, "name": name, "input": args}, result)
        if name in ("Edit", "Write"):
            self.note("call-started", timestamp=self.stamp(), toolUseId=call, name=name, input=args)
        block = {"tool_use_id": call, "type": "tool_result", "content": result, **flags}
        self.record(
            "user",
            promptId=self.prompt_id,
            message={"role": "user", "content": [block]},
            toolUseResult=detail,
            sourceToolAssistantUUID=self.parent,
        )

    def write_prompt(self, prompt: str) -> None:
        first, self.prompt_id = not self.prompt_id, self.text.uuid4()
        message = {"role": "user", "content": prompt}
        typed = {"permissionMode": "default", "promptSource": "typed"}
        self.record("user", promptId=self.prompt_id, message=message, **typed)
        snapshot: Json = {
            "messageId": self.parent,
            "trackedFileBackups": {},
            "timestamp": self.stamp(),
        }
        self.emit(
            {
                "type": "file-history-snapshot",
                "messageId": self.parent,
                "snapshot": snapshot,
                "isSnapshotUpdate": False,
            }
        )
        if first:
            today = f"{self.now:%Y-%m-%d}"
            self.attach("date", f"Today's date is {today}.", date=today)
            self.attach("skill_listing", self.text.prose(30))
        self.note("last-prompt", lastPrompt=prompt[:200], leafUuid=self.parent)

    def write_command(self, command: str, output: str, exit_code: int) -> None:
        args = {"command": command, "description": self.text.fill(["Check the {a} {b}"])}
        if exit_code:
            result = f"Exit code {exit_code}\n{output}"
            self.tool("Bash", args, result, f"Error: {result}", is_error=True)
        else:
            detail = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
            self.tool("Bash", args, output, detail, is_error=False)

    def write_change(self, name: str, old: list[str], new: list[str], at: int) -> None:
        path, before, after = f"{self.cwd}/{name}", "\n".join(old), "\n".join(new)
        detail: Json = {"filePath": path, "structuredPatch": [], "originalFile": None}
        if not old:
            detail.update(type="create", content=after)
            result = f"File created successfully at: {path}"
            self.tool("Write", {"file_path": path, "content": after}, result, detail)
            return
        hunk = {"oldStart": at + 1, "oldLines": len(old), "newStart": at + 1, "newLines": len(new)}
        detail.update(
            oldString=before,
            newString=after,
            originalFile="\n".join(self.project.files[name]),
            structuredPatch=[{**hunk, "lines": diff(old, new)}],
            userModified=False,
            replaceAll=False,
        )
        args = {"replace_all": False, "file_path": path, "old_string": before, "new_string": after}
        self.tool("Edit", args, f"The file {path} has been updated successfully.", detail)

    def write_compaction(self, summary: str) -> None:
        previous, self.parent = self.parent, None
        self.record(
            "system",
            subtype="compact_boundary",
            content="Conversation compacted",
            logicalParentUuid=previous,
            compactMetadata={"trigger": "auto", "preTokens": self.cached},
        )
        lead = (
            "This session is being continued from a previous conversation that ran out of context."
        )
        message = {"role": "user", "content": f"{lead}\n\nSummary:\n{summary}"}
        self.record("user", message=message, isVisibleInTranscriptOnly=True, isCompactSummary=True)

    def read(self, name: str) -> None:
        path, lines = f"{self.cwd}/{name}", self.project.files[name]
        numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(lines, 1))
        span = {"numLines": len(lines), "startLine": 1, "totalLines": len(lines)}
        detail = {"type": "text", "file": {"filePath": path, "content": "\n".join(lines), **span}}
        self.tool("Read", {"file_path": path}, numbered, detail)

    def plan(self, todos: Todos) -> None:
        items = [{"content": what, "status": state, "activeForm": what} for what, state in todos]
        detail = {"oldTodos": [], "newTodos": items}
        self.tool("TodoWrite", {"todos": items}, "Todos have been modified successfully.", detail)

    def reply(self, message: str) -> None:
        self.assistant({"type": "text", "text": message})
        duration = self.rng.randrange(5_000, 300_000)
        self.record("system", subtype="turn_duration", durationMs=duration, isMeta=False)

    def hit_rate_limit(self) -> None:
        message = {
            "id": self.text.uuid4(),
            "type": "message",
            "role": "assistant",
            "model": "<synthetic>",
            "content": [{"type": "text", "text": "You've hit your limit · resets 5pm (UTC)"}],
            "stop_reason": "stop_sequence",
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        self.record("assistant", message=message, error="rate_limit", isApiErrorMessage=True)
