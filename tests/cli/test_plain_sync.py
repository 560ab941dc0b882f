"""A sync with no options, which is what a schedule runs, skips the parser of arguments."""

import subprocess

import pytest

from tests.support.claude import ClaudeSession
from tests.support.store import prompts


@pytest.mark.parametrize("command", [["sync"], ["endpoint", "claude", "sync"]])
def test_with_nothing_new_it_loads_none_of_the_slow_modules(home, command, monkeypatch):
    ClaudeSession(home).prompt("one").save()
    home.run(*command)
    assert prompts() == ["one"]
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = subprocess.run(["beacon", *command], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "msgspec" in loaded
    assert not loaded & {"click", "duckdb", "hashlib", "inspect"}


def test_a_name_that_is_no_runtime_gets_the_parsers_error(home):
    assert "No such command" in home.run("endpoint", "nothing", "sync", code=1).stderr
