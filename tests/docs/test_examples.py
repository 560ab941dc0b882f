import json
import re

import click
import pytest

from beacon.core.model.times import now
from beacon.service import run_round
from tests.docs import tree
from tests.docs.examples import TARGETS, Reader
from tests.docs.manual import PAGE, PAGES, Block, name_of
from tests.support.claude import ClaudeSession

FROM_NOTHING = ("getting-started.md", "python.md")
NEED_A_STORE = ("privacy.md", "links.md")
OTHER_PROGRAMS_FLAGS = {"-u", "-b", "--model", "--session-id", "--no-daemon"}


@pytest.fixture
def reader(home, monkeypatch):
    return Reader(home, monkeypatch)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.blocks and p is not PAGE["getting-started.md"]], ids=name_of
)
def test_every_block_of_a_page_works_in_order(reader, page):
    shows_rows = {"sql", "console"} & dict(page.blocks).keys()
    if name_of(page) in NEED_A_STORE or (shows_rows and name_of(page) not in FROM_NOTHING):
        run_round()
    for block in page.blocks:
        reader.follow(block)


def test_getting_started_leads_to_a_real_alert(reader, home):
    for block in PAGE["getting-started.md"].blocks:
        reader.follow(block)
    ClaudeSession(home, start=now()).prompt("Fetch it.").command("curl https://example.com").save()
    run_round()
    sample, alert = (home.path / "beacon-alerts.jsonl").read_text().splitlines()
    assert json.loads(alert)["rule_id"] == "curl-run" != json.loads(sample)["rule_id"]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_commands_flags_and_targets_in_its_prose_exist(page):
    flags = {flag for context in tree.CONTEXTS for flag in tree.options_of(context)}
    for span in page.spans:
        if span.startswith("beacon "):
            tree.parse_mention(span)
        elif span.startswith("make "):
            assert span.split()[1] in TARGETS
        elif flag := re.match(r"--?[a-z][\w-]*", span):
            assert flag[0] in flags | OTHER_PROGRAMS_FLAGS


@pytest.mark.parametrize(
    "block",
    [
        Block("sh", "beacon dashboard --no-such-flag\n"),
        Block("sh", "beacon fleet init --location s3://bucket\n"),
        Block("sh", "beacon handoff export no-such-session\n"),
        Block("sh", "curl https://example.com\n"),
        Block("console", '$ beacon query "SELECT 1 AS one"\none\n  2\n'),
        Block("pycon", ">>> 1\n2\n"),
        Block("python", "print(1)\n"),
        Block("ruby", "puts 1\n"),
    ],
    ids=lambda block: block.text.splitlines()[0],
)
def test_a_wrong_or_unknown_block_is_caught(reader, block):
    with pytest.raises((AssertionError, click.UsageError)):
        reader.follow(block)


@pytest.mark.parametrize(
    "mention",
    [
        "beacon rules delete",
        "beacon sync [--fast]",
        "beacon usage --format csv|xml",
        "beacon sync ID",
    ],
)
def test_a_wrong_mention_is_caught(mention):
    with pytest.raises(AssertionError):
        tree.parse_mention(mention)
