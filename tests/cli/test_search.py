"""`beacon search` and `beacon sessions`, and that the dashboard finds the same things."""

import os
import pty
import re
import shlex
from contextlib import suppress
from urllib.parse import urlencode

from beacon.store import reading
from beacon.store.queries.search import Query, search
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.dashboard import dashboard_of
from tests.support.store import sync


def hits(text, sort="newest", limit=20, **query):
    with reading() as database:
        return search(database, Query(text, **query), sort=sort, limit=limit)


def contexts(text, **options):
    return [hit["context"] for hit in hits(text, **options)]


def on_a_terminal(home, *args):
    ours, theirs = pty.openpty()
    shown = b""
    with home.start(*args, stdout=theirs, env={"NO_COLOR": ""}), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def test_search_finds_every_kind_of_text_once_each_newest_first(home):
    session = ClaudeSession(home).prompt("x" * 200 + " CAFÉ " + "y" * 200).think("café")
    session.reply("A café").command("grep café", "café").edit("café.py").command("ls", "a café")
    session.edit("menu.py", new="café").tool("WebSearch", {"query": "café"})
    call = {"type": "tool_use", "id": "hung", "name": "Bash", "input": {"command": "serve café"}}
    session.assistant(call).save()
    sync()
    found = home.json("search", "Café")
    assert [(hit["action"], hit["field"]) for hit in found] == [
        ("tool.invoked", "commands"),
        ("tool.completed", "commands"),
        ("file.modified", "diffs"),
        ("command.executed", "outputs"),
        ("file.modified", "paths"),
        ("command.executed", "commands"),
        ("agent.message", "messages"),
        ("prompt.submitted", "prompts"),
    ]
    assert found[-1]["context"] == f"…{'x' * 59} CAFÉ {'y' * 59}…"
    assert (found[3]["call"], found[3]["context"]) == ("ls", "a café")
    narrowed = home.json("search", "café", "--in", "diffs,prompt", "--in", "outputs")
    assert [hit["field"] for hit in narrowed] == ["diffs", "outputs", "outputs", "prompts"]
    assert "Choose from prompts, " in home.run("search", "x", "--in", "logs", code=1).stderr


def test_words_match_in_any_order_and_a_phrase_only_in_its_own(home):
    session = (
        ClaudeSession(home).prompt("No such\n  table: orders").prompt("table? no, such orders")
    )
    session.prompt("no orders").save()
    sync()
    assert len(hits("ORDERS such table")) == 2
    assert contexts('orders "no such table"') == ["No such\n  table: orders"]
    for arguments, expected in [(["table", "such"], 2), (["table such"], 2), (["no such", "t"], 1)]:
        assert len(home.json("search", *arguments)) == expected


def test_the_snippet_shows_words_that_are_far_apart_or_in_different_parts_of_a_call(home):
    ClaudeSession(home).command("make lint", f"first {'é ' * 300} second").save()
    sync()
    (context,) = contexts("second lint first")
    assert re.fullmatch(r"first é.* … .*é +second … make lint", context)
    assert len(context) < 200


def test_search_takes_its_text_literally(home):
    said = """it's 100% (a_b) \\d name="x" $p0_ ОШИБКА 表 --force"""
    ClaudeSession(home).prompt(said).prompt("other axb").save()
    sync()
    for text in ("'", "%", "_", "a_b", "(a", "\\d", '"', 'name="x"', "$p0_", "ошибка", "表", said):
        assert len(hits(text)) == 1, text
    assert len(home.json("search", "x", "name")) == 1
    assert "--force" in home.run("search", "--", "--force").stdout
    assert home.run("search", ".*").stdout == "Nothing matches.\n"
    assert "not UTF-8" in home.run("search", "\udcff", code=1).stderr


def test_a_tools_input_is_searched_as_its_text_and_not_as_json_escapes(home):
    ClaudeSession(home).tool("Note", {"text": 'say "hi"\nice C:\\new\tend'}).save()
    sync()
    for text in ('"say "hi"\nice"', '"hi" ice', "C:\\new", '"new end"'):
        assert len(hits(text)) == 1, text
    assert hits("nice") == hits("\\\\") == []


def test_a_regex_matches_by_line_and_an_invalid_one_gets_one_message(home):
    ClaudeSession(home).command("make", "built\nError E1234\ndone").prompt("error Exxxx").save()
    sync()
    assert [hit["call"] for hit in home.json("search", "--regex", r"^error E\d+$")] == ["make"]
    for command in ("search", "sessions"):
        for pattern in ("(a", "a(?=b)", "*", r"(a)\1"):
            error = home.run(command, "--regex", pattern, code=1).stderr
            assert error.startswith(f'error: "{pattern}" is not a valid regular expression')
            assert error.count("\n") == 1


def test_a_call_with_many_rows_is_one_hit_and_does_not_use_up_the_limit(home):
    session = CodexSession(home).prompt("The old cart")
    files = "".join(f"*** Add File: cart{number}.py\n+x\n" for number in range(30))
    session.command(f"apply_patch <<'E'\n*** Begin Patch\n{files}*** End Patch\nE").save()
    sync()
    assert [hit["action"] for hit in hits("cart", limit=2)][1:] == ["prompt.submitted"]


def test_a_script_is_not_listed_beside_the_command_that_it_ran(home):
    source = 'const r = await tools.exec_command({cmd: "make weed"}); text(r.output);'
    CodexSession(home).prompt("Go").script(source, "weed done").save()
    sync()
    assert [hit["action"] for hit in hits("weed")] == ["command.executed"]


def test_relevance_puts_an_old_failure_above_newer_text_that_merely_has_the_words(home):
    old = ClaudeSession(home, "old", start="2026-01-01")
    old.command("git commit", "fatal: the lock file exists", exit_code=1).save()
    new = ClaudeSession(home, "new", start="2026-03-01")
    for number in range(250):
        new.read(f"{number}.py", f"exists\n{'filler ' * 30}\nfile\nblocked")
    new.save()
    sync()
    assert {hit["session_id"] for hit in hits("lock file exists")} == {"new"}
    best = home.json("search", "lock file exists", "--sort", "relevance")[0]
    assert (best["session_id"], best["failed"]) == ("old", True)


def test_relevance_finds_the_words_side_by_side_among_many_prompts_that_have_them_apart(home):
    old = ClaudeSession(home, "old", start="2026-01-01")
    old.command("cat log", "the lock file exists").save()
    new = ClaudeSession(home, "new", start="2026-03-01")
    for number in range(250):
        new.prompt(f"file {number} {'filler ' * 30} lock")
    new.save()
    sync()
    found = home.json("search", "lock file", "--sort", "relevance")
    assert [hit["action"] for hit in found] == ["command.executed", *["prompt.submitted"] * 19]


def test_search_and_sessions_are_narrowed_by_runtime_project_time_and_number(home):
    shop = home.write("shop/file", "").parent
    ClaudeSession(home, "a", cwd=shop / "src", start="2026-01-01").prompt("find").save()
    ClaudeSession(home, "b", cwd=f"{shop}ping", start="2026-02-01T15:00").prompt("find").save()
    CodexSession(home, "c", cwd=shop, start="2026-03-01").prompt("find").save()
    sync()
    for flags, expected in [
        ("--harness claude --limit 0", "ba"),
        ("--here", "ca"),
        (f"--project {shop}", "ca"),
        ("--project shopping", "b"),
        ("--since 2026-02-01", "cb"),
        ("--until 2026-02-01", "ba"),
        ("--until 2026-02-01T00:00", "a"),
        ("--limit 1", "c"),
    ]:
        for command in (["search", "find"], ["sessions"]):
            found = home.json(*command, *flags.split(), cwd=shop)
            assert "".join(row["session_id"] for row in found) == expected, (command, flags)
    assert f"mean {shop}ping?" in home.run("sessions", "--project", "shoping", code=1).stderr
    assert "Swap" in home.run("sessions", "--since", "1d", "--until", "7d", code=1).stderr


def test_sessions_leaves_out_subagents_unless_asked_and_takes_words(home):
    parent = ClaudeSession(home, "parent").prompt("Tidy up").command("ls", "weeds").title("Garden")
    parent.save()
    parent.subagent("helper", "Pull the weeds").save()
    sync()
    assert [row["session_id"] for row in home.json("sessions")] == ["parent"]
    assert len(home.json("sessions", "weeds", "--subagents")) == 2
    assert home.json("sessions", "weeds")[0]["hit"]["field"] == "outputs"
    assert home.json("sessions", "garden")[0]["hit"] is None
    assert home.json("sessions", "weeds", "--in", "diffs") == []
    assert re.search(r"parent +claude_code .* Garden", home.run("sessions").stdout)


def test_when_nothing_matches_the_advice_is_a_search_that_does(home):
    assert "beacon sync" in home.run("search", "x").stderr
    ClaudeSession(home).command("make", "connection refused by redis").save()
    sync()
    done = home.run("search", "how did I fix the redis connection refusal?")
    assert done.stdout == "Nothing matches.\n"
    _, *better = shlex.split(done.stderr.splitlines()[-1])
    assert better[-1] == "redis connection"
    assert len(home.json(*better)) == 1
    assert 'nothing has "conection"' in home.run("search", "redis conection").stderr
    assert "filters" in home.run("search", "redis", "--in", "prompts").stderr


def test_a_terminal_gets_hits_by_session_with_their_ids_and_none_of_their_escapes(home):
    trap = "\x1b[2J\x1b]0;title\x07\x9b31m\x08\u202e"
    first = ClaudeSession(home, "first", cwd=f"/{trap}").prompt(f"weed {trap}").title(f"One{trap}")
    ClaudeSession(home, "second", start=first.time).prompt("Go").reply("weed").save()
    first.reply().reply().reply().command(f"ls {trap}", f"{trap} weed").save()
    sync()
    shown = on_a_terminal(home, "search", "weed")
    assert "\x1b[1mweed\x1b[0m" in shown
    plain = re.sub(r"\x1b\[[01]m", "", shown)
    assert not re.search("[\x1b\x07\x08\x9b\u202e]", plain)
    newest, other, oldest = (str(hit["event_id"])[:8] for hit in hits("weed"))
    starts = re.findall(r"(?m)^ {0,2}(\w+)  ", plain)
    assert starts == ["first", newest, oldest, "second", other]
    assert f"beacon show first --around {newest}" in plain


def test_the_dashboard_finds_the_sessions_that_the_command_finds(home):
    ClaudeSession(home, "a").prompt("Go").command("make", "<b>disk</b>\nis full").save()
    ClaudeSession(home, "b").prompt("Go").read("disk.txt", "full").save()
    ClaudeSession(home, "c").prompt("Go").tool("WebSearch", {"query": "full disk"}).save()
    sync()
    with dashboard_of(home) as dashboard:
        for parameters, flags, expected in [
            ({"q": "full disk"}, [], "abc"),
            ({"q": '"full disk"'}, [], "c"),
            ({"q": "disk", "in": "paths"}, ["--in", "paths"], "b"),
            ({"q": "^is f", "regex": 1}, ["--regex"], "a"),
        ]:
            listed = dashboard.json(f"/api/sessions?{urlencode(parameters)}")["sessions"]
            found = home.json("search", parameters["q"], *flags)
            assert "".join(sorted(hit["session_id"] for hit in found)) == expected
            assert sorted((row["hit"] for row in listed), key=str) == sorted(found, key=str)
        assert "&lt;b&gt;<mark>disk</mark>" in dashboard.ask("/?q=full+disk").text
        refused = dashboard.ask("/?q=(&regex=1")
        assert (refused.status, "not a valid regular" in refused.text) == (400, True)
