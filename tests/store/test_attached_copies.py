"""A copy answers the same under any name, also while another store is the current database."""

import shutil

import pytest

from beacon.store.queries.schema_docs import public_schema
from tests.support.claude import ClaudeSession
from tests.support.clients import VERSIONS, Client
from tests.support.codex import CodexSession
from tests.support.store import sync
from tests.support.transcript import marker


def answers(version, setup, names):
    with Client(":memory:", version=version) as client:
        client.run(setup)
        return [
            client.run(f"SELECT COLUMNS(*)::VARCHAR FROM {name} ORDER BY ALL") for name in names
        ]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("copy", ["snapshot", "file"])
def test_every_view_and_macro_answers_from_its_own_copy(home, version, copy):
    ClaudeSession(home, "first").prompt("Go.").reply().save()
    sync()
    shutil.copy(home.store, "older.duckdb")
    second = CodexSession(home, "second").prompt(marker("claude", "first")).reply().save()
    second.subagent("helper", "Look.").reply().save()
    ClaudeSession(home, "third").prompt(marker("codex", "second")).reply().save()
    sync()
    if copy == "snapshot":
        home.run("query", "--snapshot", "newer.duckdb")
    else:
        shutil.copy(home.store, "newer.duckdb")

    names = sorted({row["table"].replace("(id)", "('sec')") for row in public_schema()})
    attach = "ATTACH 'newer.duckdb' AS \"My copy\" (READ_ONLY);"
    expected = answers("newest", f'{attach} USE "My copy"', names)
    assert all(expected)
    qualified = [f'"My copy".{name}' for name in names]
    assert answers(version, attach, qualified) == expected
    beside_another = f"{attach} ATTACH 'older.duckdb' AS beacon (READ_ONLY); USE beacon"
    assert answers(version, beside_another, qualified) == expected
