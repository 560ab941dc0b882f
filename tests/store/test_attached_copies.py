"""A copy answers the same under any name, also while another store is the current database."""

import json
import shutil
import subprocess
import sys

import pytest

from beacon.store.queries.schema_docs import public_schema
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import sync
from tests.support.transcript import marker

CLIENT = """
import duckdb, json, sys
setup, names = json.load(sys.stdin)
connection = duckdb.connect()
connection.execute(setup)
read = "SELECT COLUMNS(*)::VARCHAR FROM {} ORDER BY ALL"
print(json.dumps([connection.execute(read.format(name)).fetchall() for name in names]))
"""


def answers(python, setup, names):
    given = json.dumps([setup, names])
    done = subprocess.run([python, "-c", CLIENT], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("python", [sys.executable])
@pytest.mark.parametrize("copy", ["snapshot", "file"])
def test_every_view_and_macro_answers_from_its_own_copy(home, python, copy):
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
    expected = answers(sys.executable, f'{attach} USE "My copy"', names)
    assert all(expected)
    qualified = [f'"My copy".{name}' for name in names]
    assert answers(python, attach, qualified) == expected
    beside_another = f"{attach} ATTACH 'older.duckdb' AS beacon (READ_ONLY); USE beacon"
    assert answers(python, beside_another, qualified) == expected
