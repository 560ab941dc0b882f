"""Which sessions `beacon blame COMMIT` names."""

import json

import pytest

from beacon.core.model.text import money
from tests.handoff.blame.shop import code
from tests.handoff.test_mcp import converse
from tests.support.codex import CodexSession
from tests.support.store import sync
from tests.support.transcript import marker

TAX, FEE = code("tax"), code("fee")


def test_the_answer_has_the_prompt_and_the_cost_of_the_chain_in_the_command_and_over_mcp(
    home, shop
):
    first = shop.session("planner", kind=CodexSession).reply().save()
    second = shop.session("writer", marker(first.harness, first.id), start=first.time)
    second.prompt("Charge tax on every order in the cart.").reply("Shall I?").prompt("yes please")
    second.write("cart.py", TAX).prompt("Now tidy the changelog for the release.").reply().save()
    commit = shop.commit({"cart.py": TAX})
    sync()

    [found] = answer = home.json("blame", commit[:8], cwd=shop.root)
    [chain] = json.loads(home.run("handoff", "lineage", "--format", "json").stdout)
    assert (found["harness"], found["session_id"]) == ("claude_code", "writer")
    assert (found["lines"], found["evidence"], found["commit"]) == (6, "lines", commit)
    assert found["prompt"] == "yes please"
    assert found["earlier_prompt"] == "Charge tax on every order in the cart."
    assert found["chain"] == chain
    text = home.run("blame", "HEAD", cwd=shop.root).stdout
    assert "it wrote 6 of 6 lines" in text
    assert f"2 sessions, {money(chain['cost_usd'])}" in text
    assert "codex_cli planner" in text

    async def talk(call):
        assert (
            json.loads(*await call("blame", target="HEAD", project_root=str(shop.root))) == answer
        )
        [error] = await call("blame", fails=True, target="a\0b")
        assert "NUL" in error

    converse(home, talk)


def test_an_unknown_cost_is_not_shown_as_nothing(home, shop):
    shop.session("writer", model="homemade-1").write("cart.py", TAX).reply().save()
    shop.commit({"cart.py": TAX})
    assert shop.blame()[0].chain.cost_usd is None
    assert "price unknown" in home.run("blame", "HEAD", cwd=shop.root).stdout


def test_a_cost_that_is_partly_known_says_so(home, shop):
    session = shop.session("writer").write("cart.py", TAX).reply()
    session.model = "homemade-1"
    session.reply().save()
    shop.commit({"cart.py": TAX})
    assert shop.blame()[0].chain.cost_usd > 0
    assert "unpriced tokens" in home.run("blame", "HEAD", cwd=shop.root).stdout


def test_a_squash_in_a_clone_elsewhere_names_each_session_with_the_largest_first(shop):
    shop.session("small", cwd="/srv/other").write("src/fee.py", code("fee", 4)).save()
    shop.session("large", kind=CodexSession, cwd="/opt/copy").write("src/tax.py", TAX).save()
    shop.commit({"src/fee.py": code("fee", 4), "src/tax.py": TAX}, at="2026-12-09T10:00:00Z")
    assert [(a.session_id, a.lines) for a in shop.blame()] == [("large", 6), ("small", 4)]


@pytest.mark.parametrize(
    "name", ["renamed.py", "lib/cart.py", 'a "b"\tç\\ [x].py', "with space.py", "-n"]
)
def test_a_file_is_matched_after_a_rename_a_formatter_and_new_line_endings(shop, name):
    shop.session("writer").write("cart.py", TAX).save()
    shop.commit({name: TAX.replace(" = ", "=").replace("\n", "\r\n")})
    assert shop.named() == shop.named(f"{name}:2") == [("writer", "lines")]


def test_nobody_is_named_for_a_copy_a_later_edit_a_failed_edit_or_a_few_lines(home, shop):
    shop.session("other-project", cwd="/srv/other").write("sums.py", TAX).save()
    shop.session("original").write("original.py", TAX).save()
    shop.commit({"original.py": TAX})
    shop.session("too-late", start="2026-12-01T11:00:00Z").write("cart.py", TAX).save()
    write = {"file_path": f"{shop.root}/cart.py", "content": TAX}
    shop.session("refused").tool("Write", write, "No.", failed=True).save()
    shop.session("few").write("fee.py", code("fee", 1)).save()
    shop.commit({"cart.py": TAX, "fee.py": FEE}, "Add tax\n\nSession: other-project")
    assert shop.named() == []
    assert home.json("blame", "HEAD", cwd=shop.root) == []


def test_lines_that_the_file_already_had_do_not_name_their_first_writer(shop):
    shop.session("first").write("test_cart.py", TAX).save()
    shop.commit({"test_cart.py": TAX})
    shop.commit({"test_cart.py": TAX + code("fee", 1) + TAX})
    assert shop.named() == []


def test_context_and_a_rewrite_of_the_whole_file_take_no_lines_from_their_writer(shop):
    shop.session("writer").write("cart.py", TAX).save()
    later = shop.session("later", start="2026-12-01T09:30:00Z")
    later.edit("cart.py", TAX, TAX + code("fee", 2))
    whole = {"file_path": f"{shop.root}/cart.py", "content": TAX + code("fee", 3)}
    later.tool("Write", whole, toolUseResult={"type": "update"}).save()
    shop.commit({"cart.py": whole["content"]})
    assert [(a.session_id, a.lines) for a in shop.blame()] == [("writer", 6), ("later", 3)]


def test_of_two_sessions_that_wrote_the_same_lines_the_last_before_the_commit_is_named(shop):
    for name, start in (("dropped", "09:00:00"), ("kept", "09:59:58.5"), ("after", "10:00:30")):
        shop.session(name, start=f"2026-12-01T{start}Z").write("cart.py", TAX).save()
    shop.commit({"cart.py": TAX})
    assert shop.named() == [("kept", "lines")]


def test_a_subagents_edit_names_the_session_that_it_worked_for(shop):
    parent = shop.session("parent", "Have somebody add the tax to the cart.").reply()
    parent.subagent("helper", "Write cart.py.").write("cart.py", TAX).save()
    parent.wait(minutes=5).prompt("Thanks, and now something else entirely.").save()
    shop.commit({"cart.py": TAX})
    [found] = shop.blame()
    assert (found.session_id, found.prompt) == ("parent", "Have somebody add the tax to the cart.")
    assert len(found.subagents) == 1


@pytest.mark.parametrize(
    ("command", "is_written"),
    [
        ("cd src && cat > cart.py <<'EOF'\n{}EOF\npytest", True),
        ('cat <<END | tee -a "./src/cart.py"\n{}END', True),
        ("python3 - <<'PY'\nopen('src/cart.py', 'w').write('''{}''')\nPY", True),
        ("python3 - <<'PY'\nprint(open('src/cart.py').read() == '''{}''')\nPY", False),
        ("cd src; apply_patch <<'EOF'\n*** Add File: cart.py\n+{1}\nEOF", True),
        ("cat > notes.txt <<'EOF'\nsrc/cart.py\n{}EOF", False),
    ],
)
def test_a_here_document_counts_if_it_writes_the_file(shop, command, is_written):
    shop.session("shell").command(command.format(TAX, TAX.replace("\n", "\n+"))).save()
    shop.commit({"src/cart.py": TAX})
    assert shop.named() == [("shell", "lines")] * is_written


def test_generated_and_binary_files_do_not_hide_the_session(shop):
    shop.session("writer").write("cart.py", TAX).save()
    generated = "// Code generated by a tool. DO NOT EDIT.\n" + code("stub", 99)
    others = {"uv.lock": code("pin", 99), "api.go": generated, "logo.png": b"\0\1" * 99}
    shop.commit({"cart.py": TAX} | others)
    assert [(a.lines, a.compared_lines) for a in shop.blame()] == [(6, 6)]


def test_a_commit_that_only_deletes_names_the_session_that_deleted(shop):
    shop.session("writer").write("cart.py", TAX + FEE).save()
    shop.commit({"cart.py": TAX + FEE})
    shop.session("remover").edit("cart.py", TAX + FEE, FEE).save()
    shop.commit({"cart.py": FEE})
    assert shop.named() == [("remover", "removed")]
    shop.commit({"cart.py": ""})
    assert shop.named() == []


def test_a_short_change_needs_both_its_old_and_its_new_text(shop):
    shop.commit({"limits.py": "most = 3\n"})
    shop.session("right").edit("limits.py", "most = 3", "most = 5").save()
    shop.session("wrong").wait(minutes=1).edit("limits.py", "most = 4", "most = 5").save()
    shop.commit({"limits.py": "most = 5\n"})
    assert shop.named() == shop.named("limits.py:1") == [("right", "lines")]


def test_a_merge_has_only_the_lines_that_resolved_its_conflict(shop):
    shop.commit({"cart.py": "pass\n"})
    shop.git("switch", "-c", "side")
    shop.session("sider").write("side.py", code("side")).save()
    shop.commit({"cart.py": TAX, "side.py": code("side")})
    shop.git("switch", "main")
    shop.commit({"cart.py": FEE})
    shop.git("merge", "side", check=False)
    shop.session("resolver").write("cart.py", FEE + code("both", 2)).save()
    shop.commit({"cart.py": FEE + code("both", 2)})
    assert [(a.session_id, a.lines) for a in shop.blame()] == [("resolver", 2)]
    assert shop.named("cart.py:8") == [("resolver", "lines")]


def test_the_session_that_made_the_commit_is_named_also_after_a_rebase(shop):
    subject = "Shrink the logo"
    commit = shop.commit({"logo.png": b"\0"}, subject, at="2026-12-01T09:00:01Z")
    shop.session("reader").command("git log --oneline", f"{commit[:7]} {subject}").save()
    assert shop.named() == []
    made = f"[main (root-commit) {commit[:7]}] {subject}"
    shop.session("committer").command("git commit -F message", made).save()
    assert shop.named() == [("committer", "commit")]
    shop.git("commit", "--amend", "--no-edit")
    assert shop.blame()[0].commit != commit
    assert shop.named() == [("committer", "commit")]
