"""A home with the recordings and fixtures of every channel, and the fields that they fill."""

from collections import defaultdict

from beacon.core.fs import spool
from beacon.rules.fields import fields
from tests.ingest.hooks import test_mapping as hooks
from tests.ingest.otlp import test_genai as genai
from tests.ingest.otlp import test_mappers as otlp
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.recordings import CASES, lay_case
from tests.support.store import rows, sync
from tests.support.transcript import marker


def sync_every_channel(home):
    for name in CASES:
        lay_case(home, name)
    for path in hooks.FIXTURES.glob("*.jsonl"):
        for payload in hooks.recorded(path.stem):
            spool.put(f"hooks {path.stem.removesuffix('-files')}", payload)
    for path in otlp.FIXTURES.iterdir():
        spool.put(*otlp.recorded(path.name))
    spool.put(*otlp.request("traces", genai.CHAT, genai.ROOT))
    _hand_off(home)
    assert not sync().problems


def _hand_off(home):
    """Add what the recordings lack: a remote, a secret, a fork's copies and a handoff."""
    home.write("shop/.git/HEAD", "")
    config = home.write("shop/.git/config", '[remote "origin"]\nurl = git@github.com:acme/shop\n')
    shop = config.parents[1]
    first = ClaudeSession(home, "first", cwd=shop).prompt("Round the cart.")
    first.read(".env", "API_TOKEN=abcdefgh12345678")
    first.mcp("docs", "search", {"query": "cents"}, "Use cents.").reply().save()
    first.fork("fork", mark=None).prompt("Try another way.").reply().save()
    second = CodexSession(home, "second", cwd=shop, start=first.time)
    second.prompt(f"Carry on. {marker('claude', first.id)}").reply().save()


def filled_fields():
    """Return the channel and action of the events that have each field. A false value counts."""
    counts = ", ".join(
        f"bool_or(nullif({field.nullable}::VARCHAR, '') IS NOT NULL)" for field in fields().values()
    )
    filled = defaultdict(set)
    for channel, action, *found in rows(
        f"SELECT collection_method, action, {counts} FROM events GROUP BY 1, 2"
    ):
        for name, is_filled in zip(fields(), found, strict=True):
            if is_filled:
                filled[name].add((channel, action))
    return dict(filled)
