"""Writes sessions in two generations of Codex's rollout format."""

import json
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from .session import Json, Project, Session, Todos, diff
from .text import Text


class CodexSession(Session):
    """Codex 0.120: tools are called directly, and events repeat the messages."""

    harness = "codex_cli"
    version = "0.120.0"
    models = ("gpt-5.5", "gpt-5.4")
    bills_cache_writes = False
    turn_id = ""

    def __init__(self, text: Text, project: Project, start: datetime) -> None:
        super().__init__(text, project, start)
        self.total: Counter[str] = Counter()
        self.record(
            "session_meta",
            id=self.id,
            timestamp=self.stamp(),
            cwd=self.cwd,
            originator="codex-tui",
            cli_version=self.version,
            source="cli",
            model_provider="openai",
            base_instructions={"text": "You are a coding agent. Work carefully.\n" * 350},
            git={"commit_hash": self.rng.randbytes(20).hex(), "branch": self.branch},
        )

    def new_id(self) -> str:
        return self.text.uuid7(self.start)

    def path(self) -> Path:
        name = f"{self.start:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        return Path(".codex/sessions", name)

    def record(self, kind: str, **payload: Any) -> None:
        self.emit({"timestamp": self.stamp(), "type": kind, "payload": payload})

    def event(self, kind: str, **fields: Any) -> None:
        self.record("event_msg", type=kind, **fields)

    def item(self, kind: str, **fields: Any) -> None:
        self.record("response_item", type=kind, **fields)

    def message(self, role: str, text: str, **fields: Any) -> None:
        kind = "output_text" if role == "assistant" else "input_text"
        self.item("message", role=role, content=[{"type": kind, "text": text}], **fields)

    def echo_prompt(self, text: str) -> None:
        self.event("user_message", message=text, images=[], local_images=[], text_elements=[])

    def echo_thought(self, text: str) -> None:
        self.event("agent_reasoning", text=text)

    def echo_reply(self, text: str) -> None:
        self.event("agent_message", message=text, phase="final_answer", memory_citation=None)

    def think(self) -> None:
        if self.rng.random() < 0.6:
            thought = self.text.prose(2)
            self.echo_thought(thought)
            summary = [{"type": "summary_text", "text": thought}]
            self.item(
                "reasoning", summary=summary, content=None, encrypted_content=self.text.blob(900)
            )

    def spend(self, produced: str, result: str = "") -> dict[str, int]:
        usage = self.bill(produced, result)
        last = {
            "input_tokens": usage.input + usage.cache_read,
            "cached_input_tokens": usage.cache_read,
            "output_tokens": usage.output,
            "reasoning_output_tokens": usage.output // 3,
            "total_tokens": usage.input + usage.cache_read + usage.output,
        }
        self.total.update(last)
        self.counts["reasoning_tokens"] += last["reasoning_output_tokens"]
        return last

    def count_tokens(self, last: dict[str, int]) -> None:
        info = {
            "total_token_usage": dict(self.total),
            "last_token_usage": last,
            "model_context_window": 258_400,
        }
        limits = {"limit_id": "codex", "primary": None, "secondary": None, "credits": None}
        for _ in range(2 if self.rng.random() < 0.2 else 1):  # the event is sometimes repeated
            self.event("token_count", info=info, rate_limits=limits)

    def function(self, name: str, args: Json, output: str) -> None:
        call, arguments = f"call_{self.text.token(24)}", json.dumps(args)
        self.think()
        self.item("function_call", name=name, arguments=arguments, call_id=call)
        self.item("function_call_output", call_id=call, output=output)
        self.count_tokens(self.spend(arguments, output))

    def write_prompt(self, prompt: str) -> None:
        first = not self.turn_id
        self.turn_id = self.text.uuid7(self.now)
        self.event("task_started", turn_id=self.turn_id, model_context_window=258_400)
        if first:
            rules = "<permissions instructions>\nworkspace-write\n</permissions instructions>"
            self.message("developer", rules)
            place = f"  <cwd>{self.cwd}</cwd>\n  <shell>bash</shell>"
            self.message("user", f"<environment_context>\n{place}\n</environment_context>")
        self.record(
            "turn_context",
            turn_id=self.turn_id,
            cwd=self.cwd,
            approval_policy="on-request",
            sandbox_policy={"type": "workspace-write", "network_access": False},
            model=self.model,
        )
        self.message("user", prompt)
        self.echo_prompt(prompt)

    def write_command(self, command: str, output: str, exit_code: int) -> None:
        header = (
            f"Chunk ID: {self.rng.randbytes(3).hex()}\n"
            f"Wall time: {self.rng.random() * 4:.4f} seconds\n"
            f"Process exited with code {exit_code}\n"
            f"Original token count: {len(output) // 4}\nOutput:\n"
        )
        self.function("exec_command", {"cmd": command, "workdir": self.cwd}, header + output)

    def write_change(self, name: str, old: list[str], new: list[str], at: int) -> None:
        call, (patch, done) = f"call_{self.text.token(24)}", patch_and_receipt(name, old, new)
        output = json.dumps({"output": done, "metadata": {"exit_code": 0, "duration_seconds": 0.0}})
        self.think()
        self.item(
            "custom_tool_call", status="completed", call_id=call, name="apply_patch", input=patch
        )
        self.item("custom_tool_call_output", call_id=call, output=output)
        self.count_tokens(self.spend(patch, output))

    def write_compaction(self, summary: str) -> None:
        self.record("compacted", message=summary)

    def read(self, name: str) -> None:
        self.command(f"sed -n '1,400p' {name}", "\n".join(self.project.files[name][:400]))

    def plan(self, todos: Todos) -> None:
        steps = [{"step": what, "status": state} for what, state in todos]
        self.function("update_plan", {"plan": steps}, "Plan updated")

    def reply(self, message: str) -> None:
        self.think()
        self.echo_reply(message)
        self.message("assistant", message, phase="final_answer")
        self.count_tokens(self.spend(message))
        self.event("task_complete", turn_id=self.turn_id, last_agent_message=message)

    def hit_rate_limit(self) -> None:
        self.event(
            "error", message="You've hit your usage limit.", codex_error_info="usage_limit_exceeded"
        )
        self.event("task_complete", turn_id=self.turn_id, last_agent_message=None)


class CodexScriptSession(CodexSession):
    """Codex 0.177: tools are called from scripts, and `item_completed` tells what they did."""

    version = "0.177.3"

    def record(self, kind: str, **payload: Any) -> None:
        if kind == "session_meta":
            payload.update(session_id=self.id, thread_source="user", history_mode="paginated")
        ordinal = len(self.lines)
        self.emit({"timestamp": self.stamp(), "ordinal": ordinal, "type": kind, "payload": payload})

    def item(self, kind: str, **fields: Any) -> None:
        turn = {"turn_id": self.turn_id}
        super().item(kind, **fields, internal_chat_message_metadata_passthrough=turn)

    def completed(self, kind: str, **fields: Any) -> None:
        millis = int(self.now.timestamp() * 1000)
        self.event(
            "item_completed",
            thread_id=self.id,
            turn_id=self.turn_id,
            item={"type": kind, "id": self.text.uuid7(self.now), **fields},
            started_at_ms=millis,
            completed_at_ms=millis,
        )

    def echo_prompt(self, text: str) -> None:
        self.completed("UserMessage", content=[{"type": "text", "text": text, "text_elements": []}])

    def echo_thought(self, text: str) -> None:
        self.completed("Reasoning", summary_text=[text], raw_content=[])

    def echo_reply(self, text: str) -> None:
        self.completed(
            "AgentMessage", content=[{"type": "Text", "text": text}], phase="final_answer"
        )

    def spend(self, produced: str, result: str = "") -> dict[str, int]:
        last = super().spend(produced, result)
        self.record(
            "token_usage_record",
            thread_id=self.id,
            turn_id=self.turn_id,
            session_id=self.id,
            response_id=f"resp_{self.rng.randbytes(24).hex()}",
            model=self.model,
            usage=last,
            thread_token_usage=dict(self.total),
        )
        return last

    def script(self, tool: str, argument: Any, result: Json, kind: str = "", **fields: Any) -> None:
        """Call one tool from a script; `kind` and `fields` make its `item_completed` event."""
        call, printed = f"call_{self.text.token(24)}", json.dumps(result, separators=(",", ":"))
        source = f"text(await tools.{tool}({json.dumps(argument)}));"
        self.think()
        self.item("custom_tool_call", status="completed", call_id=call, name="exec", input=source)
        last = self.spend(source, printed)
        if kind:
            self.completed(kind, **fields)
        parts = ("Script completed\nWall time 0.1 seconds\nOutput:\n", printed)
        output = [{"type": "input_text", "text": part} for part in parts]
        self.item("custom_tool_call_output", call_id=call, output=output)
        self.count_tokens(last)

    def write_command(self, command: str, output: str, exit_code: int) -> None:
        result = {
            "chunk_id": self.rng.randbytes(3).hex(),
            "wall_time_seconds": 0.1,
            "exit_code": exit_code,
            "original_token_count": len(output) // 4,
            "output": output,
        }
        self.script(
            "exec_command",
            {"cmd": command},
            result,
            "CommandExecution",
            command=["/bin/bash", "-lc", command],
            cwd=self.project.root.as_uri(),
            parsed_cmd=[{"type": "unknown", "cmd": command}],
            source="unified_exec_startup",
            status="failed" if exit_code else "completed",
            aggregated_output=output,
            exit_code=exit_code,
            duration={"secs": 0, "nanos": 100_000_000},
        )

    def write_change(self, name: str, old: list[str], new: list[str], at: int) -> None:
        patch, done = patch_and_receipt(name, old, new)
        change: Json = {"type": "add", "content": "\n".join([*new, ""])}
        if old:
            hunk = [f"@@ -{at + 1},{len(old)} +{at + 1},{len(new)} @@", *diff(old, new), ""]
            change = {"type": "update", "unified_diff": "\n".join(hunk), "move_path": None}
        changes = {f"{self.cwd}/{name}": change}
        self.script(
            "apply_patch",
            patch,
            {},
            "FileChange",
            changes=changes,
            status="completed",
            stdout=done,
            stderr="",
        )

    def write_compaction(self, summary: str) -> None:
        super().write_compaction(summary)
        self.completed("ContextCompaction")

    def plan(self, todos: Todos) -> None:
        steps = [{"step": what, "status": state} for what, state in todos]
        self.script("update_plan", {"plan": steps}, {})


def patch_and_receipt(name: str, old: list[str], new: list[str]) -> tuple[str, str]:
    head = f"*** Update File: {name}\n@@" if old else f"*** Add File: {name}"
    patch = "\n".join(["*** Begin Patch", head, *diff(old, new), "*** End Patch", ""])
    return patch, f"Success. Updated the following files:\n{'M' if old else 'A'} {name}\n"
