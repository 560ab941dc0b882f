"""Briefs of a generated history, against the truth about it."""

import pytest

from benchmarks.history import write_history
from benchmarks.probes import brief_differences
from tests.handoff.briefs import run_here
from tests.support.home import Home

pytestmark = pytest.mark.slow


def run(home, command, *arguments):
    return run_here(home, *arguments) if command == "handoff" else Home(home).run(command).stdout


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    return folder, write_history(folder, 5)


def test_briefs_hold_each_probes_facts_and_no_secret_with_or_without_transcripts(history):
    folder, truth = history
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert list(brief_differences(folder, truth, run)) == []
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_the_check_notices_a_lost_fact_a_wrongly_open_command_and_a_leak(history):
    folder, truth = history
    probe, secret = truth["probes"][0], truth["secrets"][0]
    probe = probe | {"constraint": "Never said.", "fixed_command": probe["failing_command"]}
    altered = truth | {"probes": [probe], "secrets": [secret | {"value": "for staging"}]}
    found = "\n".join(brief_differences(folder, altered, run))
    for words in (": Requests lacks", "two handoffs on", "holds the fixed_", "full holds the"):
        assert found.count(words) == 2
