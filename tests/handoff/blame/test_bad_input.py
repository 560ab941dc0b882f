"""What `beacon blame` does with bad targets, and with repositories that configure programs."""

import os
import sys

import pytest

from tests.handoff.blame.shop import code
from tests.support.store import sync

TAX = code("tax")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("abcdef12", "does not name one commit"),
        ("", "does not name one commit"),
        ("HEAD..HEAD", "does not name one commit"),
        ("HEAD^{tree}", "does not name one commit"),
        ("--output=written", "does not name one commit"),
        ("--all", "does not name one commit"),
        ("cart.py", "Add the number of a line"),
        ("cart.py:7", "has no line 7. Give a line from 1 to 6"),
        ("cart.py:0", "has no line 0"),
        ("gone.py:1", "cannot read gone.py"),
        ("logo.png:1", "binary file"),
        ("pipe:1", "not a regular file"),
        ("../loose.py:1", "not in a git repository"),
    ],
)
def test_a_bad_target_gets_one_message(home, shop, target, message):
    shop.commit({"cart.py": TAX, "logo.png": b"\0", "../loose.py": TAX})
    os.mkfifo(shop.root / "pipe")
    done = home.run("blame", "--json", "--", target, cwd=shop.root, code=1)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not done.stdout
    assert not (shop.root / "written").exists()


def test_a_folder_that_is_no_repository_and_a_missing_git_each_get_one_message(home, shop):
    assert "is not in a git repository" in home.run("blame", "HEAD", code=1).stderr
    done = home.run(
        "blame", "HEAD", cwd=shop.root, env={"PATH": os.path.dirname(sys.executable)}, code=1
    )
    assert "cannot run git" in done.stderr


def test_escape_sequences_never_reach_the_terminal(home, shop):
    name = "cart\x1b[2J.py"
    shop.session("writer", "Add \x1b]0;title\x07tax\x9b2J.").write(name, TAX).save()
    shop.commit({name: TAX}, "Add \x1b[31mtax")
    sync()
    for arguments in (["HEAD"], ["HEAD", "--json"], [f"{name}:1"]):
        text = home.run("blame", *arguments, cwd=shop.root).stdout
        assert "writer" in text
        assert text.replace("\n", "").isprintable()
    assert "\x1b" not in home.run("blame", f"{name}:99", cwd=shop.root, code=1).stderr


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def program(home):
    """A program that leaves the file `ran` in the home."""
    path = home.write("program", f"#!/bin/sh\ntouch {home.path}/ran\n")
    path.chmod(0o755)
    return path


def test_the_repository_is_only_read_and_none_of_its_programs_runs(home, shop, program):
    shop.session("writer").write("cart.py", TAX).save()
    shop.commit({"cart.py": TAX, ".gitattributes": "*.py filter=own diff=own\n"})
    shop.write({"cart.py": TAX + "by_hand = True\n"})
    settings = """core.fsmonitor core.pager pager.blame pager.diff-tree diff.external gpg.program
        diff.own.command diff.own.textconv filter.own.clean filter.own.smudge filter.own.process"""
    for name in settings.split():
        shop.git("config", name, str(program))
    for name in ("filter.own.required", "log.showSignature", "diff.noprefix"):
        shop.git("config", name, "true")
    shop.git("config", "color.ui", "always")
    shop.git("config", "blame.ignoreRevsFile", "missing")
    for hook in ("post-index-change", "reference-transaction"):
        (shop.root / ".git/hooks" / hook).symlink_to(program)
    before = snapshot(shop.root)

    assert shop.named() == shop.named("cart.py:1") == [("writer", "lines")]
    assert shop.named("cart.py:7") == []
    assert not (home.path / "ran").exists()
    assert snapshot(shop.root) == before
    shop.git("diff", check=False)
    assert (home.path / "ran").exists()


def test_a_partial_clone_fetches_nothing_and_is_matched_by_the_files_that_it_has(
    home, shop, program
):
    shop.session("writer").write("cart.py", TAX).save()
    shop.commit({"cart.py": TAX, "data.txt": code("row", 999)})
    shop.commit({"data.txt": code("row", 998)})
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "--bare", "--filter=blob:limit=9k", shop.root.as_uri(), "../partial")
    shop.root = home.path / "partial"
    shop.git("config", "remote.origin.uploadpack", str(program))

    assert shop.named("HEAD~") == [("writer", "lines")]
    assert "partial clone" in home.run("blame", "HEAD", cwd=shop.root, code=1).stderr
    assert not (home.path / "ran").exists()
