from tests.support.claude import ClaudeSession


def test_the_demo_shows_a_chain_and_touches_nothing_of_the_users(home):
    ClaudeSession(home, "the-users-own").prompt("Private work.").save()
    before = sorted(home.path.rglob("*"))
    moved = {"BEACON_HOME": f"{home.path}/mine", "CLAUDE_CONFIG_DIR": f"{home.path}/.claude"}
    shown = home.run("demo", env=moved).stdout
    assert "└─ codex_cli 01a2abd9" in shown
    assert "   └─ claude_code 0f14b196" in shown
    assert "via pasted text, inferred" in shown
    assert "FROM lineage" in shown
    assert "@deploy.env" in shown.partition("$ beacon alerts show")[2]
    assert "Private work." not in shown
    assert sorted(home.path.rglob("*")) == before
    brief = shown.partition("$ rm ~/.claude/projects/")[2]
    assert "<!-- beacon-brief " in brief
    assert "this brief comes from Beacon's archive" in brief
    assert "Still failing: `sh check.sh`" in brief
