"""A Hermes database, made from its format: there is no recording of one."""

import json

from tests.support.opencode import change

SESSIONS = """id TEXT PRIMARY KEY, cwd, title, model, parent_session_id, started_at, ended_at,
    end_reason, input_tokens, output_tokens, cache_read_tokens, model_config, estimated_cost_usd"""
MESSAGES = """id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, role, content, tool_calls,
    tool_call_id, timestamp, active DEFAULT 1, compacted DEFAULT 0"""


class HermesSession:
    def __init__(self, home, session_id="h1", **columns):
        self.database, self.id, self.clock = home.path / ".hermes/state.db", session_id, 1.79e9
        self.database.parent.mkdir(exist_ok=True)
        change(self.database, f"CREATE TABLE IF NOT EXISTS sessions ({SESSIONS})")
        change(self.database, f"CREATE TABLE IF NOT EXISTS messages ({MESSAGES})")
        usual = {"cwd": "/home/dev/shop", "model": "nous/hermes-4", "started_at": self.clock}
        self._insert("sessions", id=session_id, **usual | columns)

    def say(self, role, content, **columns):
        self.clock += 1.5
        row = {"session_id": self.id, "role": role, "content": content, "timestamp": self.clock}
        self._insert("messages", **row | columns)
        return self

    def call(self, name, arguments, result):
        call_id = f"call_{self.clock}"
        asked = {"id": call_id, "function": {"name": name, "arguments": json.dumps(arguments)}}
        self.say("assistant", None, tool_calls=json.dumps([asked]))
        return self.say("tool", json.dumps(result), tool_call_id=call_id)

    def used(self, model, task="", **counts):
        columns = "session_id, model, task, input_tokens, output_tokens, estimated_cost_usd"
        change(self.database, f"CREATE TABLE IF NOT EXISTS session_model_usage ({columns})")
        self._insert("session_model_usage", session_id=self.id, model=model, task=task, **counts)
        return self

    def _insert(self, table, **row):
        marks = ", ".join("?" * len(row))
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
        change(self.database, sql, *row.values())
