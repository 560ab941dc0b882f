import json
import shutil
import subprocess
import time
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import pytest

from beacon.core.fs import spool
from beacon.core.fs.layout import spool_folder
from beacon.core.model.event import Event
from beacon.ingest.payloads import items_of
from beacon.runtimes.base.skip_counts import SkipCounts
from tests.support.recordings import lay_recordings

FIXTURES = Path(__file__).parents[2] / "fixtures/hooks"
MARKER = "[beacon-handoff from=codex_cli session=01a2abd9-2db0-7342-8617-b4be23cf7d5e]"


def recorded(name):
    return (FIXTURES / f"{name}.jsonl").read_bytes().splitlines()


def events(name, *payloads, tally=None):
    raw = [p if isinstance(p, bytes) else json.dumps(p).encode() for p in payloads]
    now, tally = datetime.now(UTC), tally or SkipCounts()
    items = [item for payload in raw for item in items_of(f"hooks {name}", payload, now, tally)]
    return [item for item in items if isinstance(item, Event)]


def pick(found, action, *fields):
    return [tuple(getattr(e, field) for field in fields) for e in found if e.action == action]


def submitted(text):
    return {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text}


def test_claude_commands_have_their_verdict_and_their_own_session():
    tally = SkipCounts()
    found = events("claude", *recorded("claude"), tally=tally)
    assert pick(found, "command.executed", "command", "exit_code", "output") == [
        ("git branch --show-current", 0, "feature/cart"),
        ("sh check.sh", 3, "1 check failed: rounding"),
        ("grep -q zebra cart.py", None, ""),
        ("wc -l cart.py", 0, "2 cart.py"),
    ]
    assert pick(found, "command.executed", "session_id")[-1] == ("ad6933aba855eb4c5",)
    assert pick(found, "approval.requested", "command") == [("touch refused.txt",)]
    assert pick(found, "approval.denied", "attributes") == [
        ({"approval.required": True, "approval.decision": "denied", "approval.reason": "user"},)
    ]
    assert tally == SkipCounts(dropped=4)


def test_codex_gives_patches_and_usage_and_no_invented_exit_code():
    found = events("codex", *recorded("codex"))
    assert pick(found, "file.modified", "file_path", "file_operation") == [
        ("/home/dev/shop/rounding.py", "create"),
        ("/home/dev/shop/cart.py", "modify"),
    ]
    assert pick(found, "token.usage", "input_tokens", "cache_read_tokens") == [(3350, 6350)]
    assert set(pick(found, "command.executed", "exit_code")) == {(None,)}


@pytest.mark.parametrize("start", ["<task-notification>", "/model ", "[SYSTEM] "])
def test_what_no_person_asked_is_no_prompt(start):
    assert events("claude", submitted(start + MARKER)) == []


def test_a_prompt_may_begin_with_a_path():
    assert pick(events("claude", submitted("/etc/hosts is wrong")), "prompt.submitted", "delegated")


def test_opencode_gives_failures_and_tells_a_task_from_a_prompt():
    found = events("opencode", *recorded("opencode"))
    assert [c for (c,) in pick(found, "command.executed", "exit_code")] == [0, 3, 0, 0, 0]
    assert pick(found, "tool.failed", "file_path") == [("/home/dev2/shop/README.md",)]
    assert pick(found, "token.usage", "input_tokens", "output_tokens") == [(800, 30)]
    assert [d for (d,) in pick(found, "prompt.submitted", "delegated")] == [0, 0, 0, 1, 0]


@pytest.mark.parametrize(("reply", "action"), [("once", "allowed"), ("reject", "denied")])
def test_an_answer_to_opencode_is_an_approval(reply, action):
    about = {"sessionID": "s", "requestID": "per_1", "reply": reply}
    event = {"type": "permission.replied", "properties": about}
    (found,) = events("opencode", {"hook": "event", "input": {"event": event}})
    assert found.action == f"approval.{action}"


def test_clines_file_hooks_give_commands_and_not_its_reminder():
    found = events("cline", *recorded("cline-files"))
    assert [e.action for e in found] == ["session.started", "tool.invoked", "command.executed"]


@pytest.mark.parametrize("name", ["claude", "codex", "opencode", "cline"])
@pytest.mark.parametrize("payload", [b"", b"{", b"[]", b"{}", b"\xff", b"[" * 100_000], ids=len)
def test_a_payload_of_no_use_is_refused(name, payload):
    with pytest.raises(ValueError, match="not a payload"):
        events(name, payload)


def test_a_bad_line_does_not_cost_the_others():
    tally = SkipCounts()
    assert len(events("codex", b"{\n" + recorded("codex")[1], tally=tally)) == 1
    assert tally == SkipCounts(malformed=1)


def test_hooks_that_come_late_and_twice_add_nothing_to_a_sync(home):
    counted = """SELECT session_id, action, count(*) AS n FROM facts WHERE action IN (
        'prompt.submitted', 'command.executed', 'file.modified', 'session.handoff', 'token.usage'
    ) GROUP BY ALL ORDER BY ALL"""
    lay_recordings(home)
    home.run("sync")
    alone = home.query(counted)
    for name in ("claude", "codex") * 2:
        for payload in recorded(name):
            spool.put(f"hooks {name}", payload)
    home.run("sync")
    assert home.query(counted) == alone
    links = home.query("SELECT list_sort(collection_methods) AS ways FROM handoffs")
    assert [link["ways"] for link in links if link["ways"] != ["poll"]] == [["hook", "poll"]] * 2


DRIVERS = {
    "opencode": """const hooks = await plugin.Beacon({ directory: "/work" })
        for (const c of calls) results.push(await hooks[c.hook](c.input, c.output))""",
    "cline": """for (const { hook, arg } of calls)
        if (hook === "setup") plugin.default.setup({}, arg.ctx)
        else results.push(await plugin.default.hooks[hook](arg))""",
}
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


def drive_plugin(home, name, command, calls):
    source = (files(f"beacon.runtimes.{name}") / "plugin.js").read_text()
    source = source.replace('"@BEACON_HOOK@"', json.dumps([command, name]))
    home.write("plugin.mjs", source.replace('"@BEACON_ENV@"', "{}"))
    driver = f"""import * as plugin from "./plugin.mjs"
        const calls = [{b",".join(calls).decode()}], results = []
        {DRIVERS[name]}
        console.log(results.every((result) => result === undefined))"""
    done = subprocess.run(["node", home.write("driver.mjs", driver)], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"true\n", b"")


@needs_node
@pytest.mark.parametrize(("name", "unsent"), [("opencode", 2), ("cline", 1)])
def test_a_plugin_sends_all_that_its_calls_hold(home, name, unsent):
    calls = recorded(name)
    drive_plugin(home, name, "beacon-hook", calls)
    deadline = time.monotonic() + 30
    while len(spool.entries()) < len(calls) - unsent and time.monotonic() < deadline:
        time.sleep(0.05)
    entries = (Path(spool_folder(), entry).read_bytes() for entry in spool.entries())
    sent = events(name, *(entry.partition(b"\n")[2] for entry in entries))
    whole = events(name, b"\n".join(calls))
    assert {(e.fact_id, e.delegated) for e in sent} == {(e.fact_id, e.delegated) for e in whole}
    assert {e.directory for e in sent} == {"/home/dev2/shop"}


@needs_node
@pytest.mark.parametrize("name", DRIVERS)
def test_a_plugin_whose_program_is_gone_does_not_disturb_the_agent(home, name):
    drive_plugin(home, name, str(home.path / "gone"), recorded(name))
