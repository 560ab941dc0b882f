"""Writes a Claude Code transcript: `ClaudeSession(home, "c1").prompt("Hi").reply("Hello").save()`.

Only `reply` spends tokens, so that a test can add them up.
"""

import re

from tests.support.transcript import START, Transcript


class ClaudeSession(Transcript):
    harness = "claude_code"

    def __init__(
        self,
        home,
        session_id="claude-1",
        *,
        cwd="/home/dev/shop",
        start=START,
        model="claude-sonnet-4-5",
        branch="main",
        root=None,
    ):
        """`root` stands for `CLAUDE_CONFIG_DIR`."""
        super().__init__(home, session_id, cwd, start, model, branch)
        self.root = root or self.home / ".claude"
        folder = re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
        self.path = self.root / "projects" / folder / f"{session_id}.jsonl"
        self.last_uuid = None
        self._identity = {"sessionId": session_id, "isSidechain": False}
        self._prompt_id = None
        self._before_prompts = []

    def record(self, kind, **fields):
        """A record of the conversation, which follows the last one."""
        parent, self.last_uuid = self.last_uuid, self._new_id("uuid-")
        return self.raw(
            {
                "parentUuid": parent,
                "type": kind,
                "uuid": self.last_uuid,
                "timestamp": self._tick(),
                "cwd": self.cwd,
                "version": "2.1.358",
                "gitBranch": self.branch,
                **self._identity,
                **fields,
            }
        )

    def user(self, content, **fields):
        message = {"role": "user", "content": content}
        return self.record("user", message=message, promptId=self._prompt_id, **fields)

    def assistant(self, block, *, message_id=None, usage=None, **fields):
        message_id = message_id or self._new_id("msg_")
        message = {"id": message_id, "role": "assistant", "model": self.model, "content": [block]}
        fields = {"requestId": f"req_{message_id}", **fields}
        return self.record("assistant", message=message | {"usage": usage or {}}, **fields)

    def prompt(self, text):
        self._before_prompts.append(self.last_uuid)
        self._prompt_id = self._new_id("prompt-")
        return self.user(text, promptSource="typed")

    def queued(self, text, **fields):
        """A prompt typed while Claude was busy."""
        queued = {"type": "queued_command", "commandMode": "prompt", "origin": {"kind": "human"}}
        return self.record("attachment", attachment=queued | {"prompt": text} | fields)

    def queue(self, operation, content=None, **fields):
        """An operation on the queue of what was typed while Claude was busy."""
        record = {"type": "queue-operation", "operation": operation, "timestamp": self._tick()}
        given = {} if content is None else {"content": content}
        return self.raw(record | {"sessionId": self.id} | given | fields)

    def reply(self, text="Done.", *, input=100, output=20, cache_read=0, cache_write=0, **fields):
        usage = {
            "input_tokens": input,
            "output_tokens": output,
            "cache_read_input_tokens": cache_read,
            "cache_creation_input_tokens": cache_write,
        }
        return self.assistant({"type": "text", "text": text}, usage=usage, **fields)

    def think(self, text):
        return self.assistant({"type": "thinking", "thinking": text, "signature": "bW9jaw=="})

    def tool(self, name, arguments, output="", *, failed=False, **fields):
        call_id = self._new_id("toolu_")
        self.assistant({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        return self.user([result | {"is_error": failed}], **fields)

    def command(self, command, output="", *, exit_code=0):
        detail = {"stdout": output, "stderr": "", "interrupted": False}
        if exit_code:
            output = f"Exit code {exit_code}\n{output}"
            detail = f"Error: {output}"
        arguments = {"command": command}
        return self.tool("Bash", arguments, output, failed=bool(exit_code), toolUseResult=detail)

    def read(self, path, content="text"):
        return self.tool("Read", {"file_path": self._whole(path)}, content)

    def write(self, path, content="text"):
        arguments = {"file_path": self._whole(path), "content": content}
        return self.tool("Write", arguments, "File created", toolUseResult={"type": "create"})

    def edit(self, path, old="old", new="new"):
        arguments = {"file_path": self._whole(path), "old_string": old, "new_string": new}
        return self.tool("Edit", arguments, "The file has been updated")

    def mcp(self, server, tool, arguments, output="", *, failed=False):
        blocks = [{"type": "text", "text": output}]
        name = f"mcp__{server}__{tool}"
        return self.tool(name, arguments, blocks, failed=failed, toolUseResult=blocks)

    def todos(self, *items):
        """Each item is `(text, status)`."""
        todos = [{"content": text, "status": status} for text, status in items]
        return self.tool("TodoWrite", {"todos": todos}, "Todos have been modified")

    def compact(self, summary):
        self.record("system", subtype="compact_boundary", parentUuid=None)
        return self.user(summary, isCompactSummary=True)

    def title(self, title):
        return self.raw({"type": "custom-title", "customTitle": title, "sessionId": self.id})

    def rewind(self, turns=1):
        """The next prompt takes the place of the last `turns`."""
        self.last_uuid = self._before_prompts[-turns]
        del self._before_prompts[-turns:]
        return self

    def subagent(self, agent_id, task):
        child = self._child(agent_id)
        child.path = self.path.with_suffix("") / "subagents" / f"agent-{agent_id}.jsonl"
        child._identity = {**self._identity, "isSidechain": True, "agentId": agent_id}
        return child.user(task)

    def fork(self, session_id, mark="requestSessionId"):
        """`mark` is the field by which the copies name this session, or None."""
        child = self._child(session_id)
        for record in self.records:
            origin = {}
            if mark == "requestSessionId" and record["type"] == "assistant":
                origin = {mark: self.id}
            elif mark == "forkedFrom" and "uuid" in record:
                origin = {mark: {"sessionId": self.id, "messageUuid": record["uuid"]}}
            child.raw({**origin, **record, "sessionId": session_id})
        child.last_uuid = self.last_uuid
        return child

    def _child(self, session_id):
        settings = {"cwd": self.cwd, "model": self.model, "branch": self.branch, "root": self.root}
        return ClaudeSession(self.home, session_id, start=self.time, **settings)

    def _whole(self, path):
        return path if path.startswith("/") else f"{self.cwd}/{path}"
