"""Transcripts that are cut short, replaced and moved while they are being read."""

import shutil

import pytest

from tests.faults.plans import Plan, Run
from tests.faults.rows import rows_of
from tests.faults.scenes import large_transcripts, transcripts
from tests.support.doctor import failures

pytestmark = pytest.mark.faults

# Each leaves a file whose first lines are the original's, since Beacon rightly keeps whatever else
# it reads. Half of one ends in mid-line.
HALF = '$(( $(wc -c < "$FILE") / 2 ))'
KEEPING_ITS_TIME = 'touch -r "$FILE" "$FILE.time" && {} && touch -r "$FILE.time" "$FILE"'
FAULTS = {
    "truncated": KEEPING_ITS_TIME.format(f'truncate -s {HALF} "$FILE"'),
    "emptied": KEEPING_ITS_TIME.format(': > "$FILE"'),
    "replaced": KEEPING_ITS_TIME.format(
        f'head -c {HALF} "$FILE" > "$FILE.new" && mv "$FILE.new" "$FILE"'
    ),
    "moved": 'mv "$FILE" "$FILE.away"',
}
# It was true when it was raised, and an alert is never taken back.
SOURCE_NOT_FOUND = "'rule_id': beacon-handoff-unknown-source"
SUBAGENTS_NAME = "agent-*.meta.json"


def sources_in(home):
    return sorted(
        path
        for pattern in ("*.jsonl", "*.jsonl.zst", "*.json", "*.db")
        for path in home.path.glob(f".*/**/{pattern}")
        if not path.is_relative_to(home.beacon_folder)
    )


@pytest.mark.parametrize("fault", FAULTS)
def test_a_file_that_changes_under_its_reader_is_whole_once_it_is_back(
    scene_of, fault, tmp_path, chance, tally
):
    scene = scene_of(chance.choice([transcripts, transcripts, large_transcripts]))
    home = scene.copy(tmp_path)
    originals = shutil.copytree(home.path, tmp_path / "originals")
    sources = sources_in(home)
    victims = {
        str(path): chance.choice([0, chance.randrange(path.stat().st_size)])
        for path in chance.sample(sources, len(sources) // 3)
    }
    run = Run(home, "sync", plan=Plan(shell=FAULTS[fault], sources=victims)).outlive()
    assert run.code in (0, 1)
    assert run.strikes
    tally.injected(f"a file {fault} during a read", run.strikes)
    if run.code:
        said = failures(home)
        assert any(str(path) in run.errors and str(path) in said for path in sources), said
    for path in sources:
        if str(path) in victims:
            shutil.copy2(originals / path.relative_to(home.path), path)
            for ending in ("time", "away"):
                path.with_name(f"{path.name}.{ending}").unlink(missing_ok=True)
    scene.judge(home, tally, may_add=SOURCE_NOT_FOUND)


def test_a_rollout_that_is_archived_under_its_reader_counts_once(scene_of, tmp_path, chance, tally):
    scene = scene_of(transcripts)
    home = scene.copy(tmp_path)
    victims = {
        str(path): chance.choice([0, chance.randrange(path.stat().st_size)])
        for path in sorted(home.path.glob(".codex/sessions/**/*.jsonl"))
    }
    plan = Plan(shell='mv "$FILE" .codex/archived_sessions', sources=victims)
    run = Run(home, "sync", plan=plan).succeed()
    assert run.strikes
    tally.injected("a file moved during a read", run.strikes)
    scene.judge(home, tally, may_add=SOURCE_NOT_FOUND)


def test_a_subagent_gets_its_name_once_the_file_that_holds_it_is_back(scene_of, tmp_path):
    scene = scene_of(transcripts)
    home = scene.copy(tmp_path)
    names = {path: path.read_bytes() for path in home.path.rglob(SUBAGENTS_NAME)}
    for path in names:
        path.write_bytes(b"")
    Run(home, "sync").succeed()
    for path, content in names.items():
        path.write_bytes(content)
    Run(home, "sync").succeed()
    assert rows_of(home) == scene.expected
