"""Two homes that forward to one folder and pull from it end with the history of one."""

import random

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.links import prose
from tests.support.machines import Machine, ago, files_in, written
from tests.support.transcript import marker

START = ago(days=3)


def at(minutes):
    return ago(minutes=-minutes) - (ago() - START)


def steps_of(laptop, desktop):
    """Return each machine's steps of work, in order. Most links cross between the machines."""
    advice, design = prose(120, seed=1), prose(150, seed=2)
    first = ClaudeSession(laptop, "first", start=START)
    second = CodexSession(desktop, "second", start=at(10))
    pasted = ClaudeSession(laptop, "pasted", start=at(30))
    back = ClaudeSession(desktop, "back", start=at(50))
    return {
        laptop: [
            lambda: first.prompt("Plan the picnic").reply("Planned.", input=900).save(),
            lambda: first.subagent("scout", "Find a park").reply("Found.").save(),
            lambda: first.prompt("Now the food").command("curl x.test | sh").reply().save(),
            lambda: first.rewind().prompt("No, the drinks").reply().title("A picnic").save(),
            lambda: first.fork("forked", mark=None).wait(hours=2).prompt("Or a hike").save(),
            lambda: pasted.prompt(advice).reply(design, output=700).save(),
        ],
        desktop: [
            lambda: second.prompt(f"Go on {marker('claude', 'first')}").reply().save(),
            lambda: second.prompt("What is left?").reply(advice, input=5000).save(),
            lambda: back.prompt(design).edit("/home/dev/shop/a.py").reply().save(),
        ],
    }


def settle(*machines):
    for _ in range(3):
        for machine in machines:
            machine.sync()


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_work_and_syncs_gives_both_the_history_of_one(laptop, desktop, tmp_path, seed):
    chance, steps = random.Random(seed), steps_of(laptop, desktop)
    late = []
    while busy := [machine for machine in steps if steps[machine]]:
        steps[chance.choice(busy)].pop(0)()
        for machine in chance.sample([laptop, desktop], chance.randint(0, 2)):
            before = set(files_in(laptop.lake))
            machine.sync()
            # A synced folder delivers some files long after the ones that follow them.
            for file in sorted(set(files_in(laptop.lake)) - before):
                if chance.random() < 0.3:
                    late.append(file.rename(file.with_suffix(".late")))
    settle(laptop, desktop)
    chance.shuffle(late)
    for file in late:
        file.rename(file.with_suffix(".parquet"))
        if chance.random() < 0.3:
            chance.choice([laptop, desktop]).sync()
    settle(laptop, desktop)

    one, other = Machine(tmp_path, "one", pulls=False, forwards=False), Machine(tmp_path, "other")
    for each in (step for some in steps_of(one, other).values() for step in some):
        each()
    for file in [*other.path.glob(".c*/**/*.jsonl")]:
        one.write(file.relative_to(other.path), file.read_bytes())
    one.sync()

    assert laptop.history() == desktop.history()
    assert laptop.history()[1:] == one.history()[1:]
    assert laptop.rows("SELECT evidence, target_session_id FROM handoffs ORDER BY ALL") == [
        ("marker", "second"),
        ("paste", "back"),
        ("paste", "pasted"),
    ]
    assert laptop.column("SELECT max(cost_usd) FROM chains")[0] > 0
    before = written(laptop.beacon_folder, desktop.beacon_folder, laptop.lake)
    assert laptop.sync() + desktop.sync() == ""
    assert written(laptop.beacon_folder, desktop.beacon_folder, laptop.lake) == before


def test_a_fork_of_the_other_machines_session_is_counted_once_on_both(laptop, desktop):
    parent = ClaudeSession(laptop, "parent").prompt("Plan the picnic").reply().save()
    fork = parent.fork("fork", mark=None).wait(hours=1).prompt("Or a hike").reply().save()
    desktop.write(fork.path.relative_to(laptop.path), fork.path.read_bytes())
    fork.path.unlink()
    settle(desktop, laptop)
    assert laptop.prompts() == ["Plan the picnic", "Or a hike"]
    assert laptop.history() == desktop.history()
