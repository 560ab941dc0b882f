"""`beacon mcp` through the SDK's own client, and its entry in the agents' settings."""

import json
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.types import Implementation

from beacon.core.model.times import now
from beacon.deploy.capture import manage
from beacon.deploy.capture.agents import AGENTS
from beacon.deploy.capture.inspection import inspect
from beacon.handoff.export.issued_briefs import history
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import sync

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def converse(home, talk, command="beacon", args=("mcp",), env=None, name="claude-code"):
    async def run():
        server = StdioServerParameters(command=command, args=list(args), env=env, cwd=home.path)
        client = Implementation(name=name, version="1")
        async with stdio_client(server) as pipes, ClientSession(*pipes, client_info=client) as to:
            await to.initialize()

            async def call(name, fails=False, meta=None, **arguments):
                result = await to.call_tool(name, arguments, meta=meta)
                texts = [block.text for block in result.content]
                assert result.is_error == fails, texts
                return texts

            await talk(call)

    anyio.run(run)


def install(extras=("mcp",)):
    return manage.install(
        list(AGENTS), "none", (None, None), start=False, extras=extras, dry_run=False
    )


def test_a_served_brief_gives_a_verified_link_and_its_messages_can_be_read_whole(home):
    output = "line of output\n" * 9000
    source = CodexSession(home, "codex-1", cwd=home.path).prompt("Round the total.")
    source.command("pytest", f"{output}{SECRET}").reply("Half done.").save()

    async def talk(call):
        text, about = await call("continue_session", session_id="codex-1", carry="full")
        about = json.loads(about)
        assert text.startswith(f"<!-- beacon-brief {about['brief_id']} -->\n")
        assert about["estimate"]["target"] == "claude_code"
        assert not list(home.path.rglob("*.md"))

        tag = text.split("assistant [msg ")[1][:12]
        [body] = await call("get_session_message", session_id="codex-1", message_id=tag)
        assert output in body
        assert SECRET not in body
        assert [body] == await call("get_session_message", session_id="codex-1", index=1)

        taker = ClaudeSession(home, cwd=home.path, start=now().isoformat()).prompt("Go on.")
        taker.mcp("beacon", "continue_session", {}, text).save()
        sync()
        [chain] = json.loads(*await call("get_lineage", session_id="codex-1"))
        links = [(link["target_session_id"], link["verified"]) for link in chain["links"]]
        assert links == [(taker.id, True)]
        found = json.loads(*await call("search_sessions", query="ROUND THE", tool="codex"))
        assert [match["session_id"] for match in found] == ["codex-1"]
        wanted = {"query": "the round", "fields": ["prompts"], "sort": "relevance", "until": "now"}
        assert json.loads(*await call("search_sessions", **wanted)) == home.json(
            "search", "the round", "--in", "prompts", "--sort", "relevance", "--until", "now"
        )

        for name, arguments, message in [
            ("continue_session", {}, "session_id or latest"),
            ("search_sessions", {"query": "(", "regex": True}, "not a valid regular expression"),
            ("continue_session", {"session_id": "nowhere"}, "nowhere"),
            ("continue_session", {"latest": True, "project_root": "/none"}, "no other session"),
            ("continue_session", {"session_id": "codex-1", "fork_message": 0}, "from 1"),
            ("get_session_message", {"session_id": "codex-1", "index": -1}, "has 2 messages"),
            ("get_session_message", {"session_id": "codex-1", "message_id": "x"}, 'message "x"'),
        ]:
            assert message in (await call(name, fails=True, **arguments))[0]

    converse(home, talk)
    assert [(entry.lane, entry.path) for entry in history([])] == [("mcp", None)]


def test_the_installed_server_never_takes_its_caller_for_the_latest_session(home):
    CodexSession(home, "codex-1", start="2025-01-06T09:00:00Z").prompt("Go.").reply().save()
    caller = ClaudeSession(home).prompt("Carry on.").save()
    install()

    async def talk(call):
        async def latest(**more):
            text, about = await call("continue_session", latest=True, write_file=True, **more)
            assert Path(json.loads(about)["path"]).read_text() == text
            return json.loads(about)["estimate"]["session"]["id"]

        assert await latest() == caller.id
        assert await latest(meta={"threadId": caller.id}) == "codex-1"
        name = "mcp__beacon__continue_session"
        caller.assistant({"type": "tool_use", "id": "t1", "name": name, "input": {}})
        caller.save()
        assert await latest() == "codex-1"

    entry = json.loads((home.path / ".claude.json").read_text())["mcpServers"]["beacon"]
    converse(home, talk, entry["command"], entry["args"], entry["env"], name="unknown")
    assert {entry.target_harness for entry in history([])} == {"claude_code"}


def test_the_server_is_registered_on_request_and_uninstall_restores_every_byte(home):
    before = {
        ".claude.json": '{\n  "numStartups": 3\n}',
        ".codex/config.toml": '# Mine\n[mcp_servers.docs]\ncommand = "docs"\n',
        ".gemini/settings.json": '{"mcpServers": {"beacon": {"command": "lighthouse"}}}',
    }
    for name, text in before.items():
        home.write(name, text)
    install(extras=())
    assert not [part for part in inspect() if part.kind == "mcp"]

    assert "left alone" in home.run("endpoint", "install", "--mcp", "--service", "none").stderr
    states = {part.harness: part.state for part in inspect() if part.kind == "mcp"}
    assert states == dict.fromkeys(["claude_code", "codex_cli", "opencode"], "installed")
    servers = tomllib.loads((home.path / ".codex/config.toml").read_text())["mcp_servers"]
    assert servers["beacon"]["args"] == ["mcp", "--harness", "codex"]
    assert not install().changes

    manage.uninstall(list(AGENTS), dry_run=False)
    assert {name: (home.path / name).read_text() for name in before} == before
    assert not (home.path / ".config").exists()


def test_a_moved_folder_gets_the_entry_and_loses_it_once_the_variable_is_unset(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.path / "moved"))
    install()
    assert list(home.path.rglob(".claude.json")) == [home.path / "moved/.claude.json"]
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    manage.uninstall(list(AGENTS), dry_run=False)
    assert not (home.path / "moved").exists()


@pytest.mark.parametrize(
    "text",
    [
        "",
        '[mcp_servers.a]\ncommand = "a"\n\n# UI\n[tui]\nx = 1\n\n[mcp_servers.b]\ncommand = "b"\n',
        '[mcp_servers]\na = { command = "a" }\n',
        'mcp_servers = { a = { command = "a" } }\n',
        'mcp_servers.a.command = "a"\nmodel = "m"\n',
    ],
)
def test_any_layout_of_a_toml_list_of_servers_is_given_back(home, text):
    config = home.write(".codex/config.toml", text)
    install()
    assert "beacon" in tomllib.loads(config.read_text())["mcp_servers"]
    manage.uninstall(list(AGENTS), dry_run=False)
    assert config.read_text() == text
